"""What a census must give, by brute force over networkx."""

from collections import Counter
from itertools import combinations

import networkx as nx


def data_graph(graph):
    """Return the operators, each with a `label`, and one edge a pair with all its `wires`."""
    dag = graph.to_networkx()
    data = nx.DiGraph()
    for node, fields in dag.nodes(data=True):
        if fields["kind"] == "operator":
            edges = [e for e in dag.in_edges(node, data=True) if not e[2].get("order_only")]
            data.add_node(node, label=(fields["op"], len(edges)), **fields)
    for source, target, fields in dag.edges(data=True):
        if source in data and not fields.get("order_only"):
            data.add_edge(source, target)
            wires = data.edges[source, target].setdefault("wires", Counter())
            wires[fields["port"], fields["output"]] += 1
    return data


def sort_into_classes(data, node_sets):
    classes = {}  # by a subgraph of each
    for nodes in node_sets:
        subgraph = data.subgraph(nodes).copy()
        for example, members in classes.items():
            if len(nodes) == len(example) and nx.is_isomorphic(
                subgraph,
                example,
                node_match=lambda a, b: a["label"] == b["label"],
                edge_match=lambda a, b: a["wires"] == b["wires"],
            ):
                members.append(nodes)
                break
        else:
            classes[subgraph] = [nodes]
    return list(classes.values())


def candidates(graph, data, largest):
    """Try every subset of the operators."""
    dag = graph.to_networkx()
    below = {node: nx.descendants(dag, node) for node in data}
    above = {node: nx.ancestors(dag, node) for node in data}
    readers = {node: set(data[node]) for node in data}
    for size in range(2, largest + 1):
        for nodes in map(frozenset, combinations(data, size)):
            # In a DAG, a set with one final operator is connected.
            if sum(nodes.isdisjoint(readers[node]) for node in nodes) == 1:
                after, before = (set().union(*(side[n] for n in nodes)) for side in (below, above))
                if after & before <= nodes:
                    yield nodes
