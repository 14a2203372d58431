"""Editing networkx graphs at random, and judging a diff by applying it."""

import random

import networkx as nx

from tests.dags import shuffled


def is_operator(dag, node):
    return dag.nodes[node].get("kind", "operator") == "operator"


def operators_of(dag):
    return [node for node in dag if is_operator(dag, node)]


def anonymous(dag, seed):
    """Return a shuffled copy without names or scopes, and each new name's old one."""
    random.Random(seed).shuffle(order := list(dag))
    names = {node: f"{seed}:{number}" for number, node in enumerate(order)}
    copy = shuffled(nx.relabel_nodes(dag, names), seed)
    nx.set_node_attributes(copy, "", "scope")
    return copy, {new: old for old, new in names.items()}


def reconnect(dag, edge, source):
    data = dag.edges[edge]
    dag.remove_edge(*edge)
    dag.add_edge(source, edge[1], **data)


def insert(dag, after, op, readers=None):
    """Put an operator between one and the first few of its readers, or all of them."""
    name = f"new{len(dag)}after{after}"
    edges = [edge for edge in dag.out_edges(after, keys=True) if not dag.edges[edge].get("output")]
    dag.add_node(name, op=op, function=dag.nodes[after].get("function"))
    for edge in edges[:readers]:
        reconnect(dag, edge, name)
    has_ports = any(port is not None for *_, port in dag.edges(data="port"))
    dag.add_edge(after, name, port=0 if has_ports else None)
    return name


def edit(dag, draw):
    """Insert, delete, retype or rewire an operator, or give it another attribute."""
    node = draw.choice(operators_of(dag))
    inputs = [e for e in dag.in_edges(node, keys=True) if not dag.edges[e].get("order_only")]
    kind = draw.choice(["insert", "delete", "retype", "rewire", "attribute"])
    if kind == "insert":
        insert(dag, node, draw.choice("ABCX"), draw.choice([1, None]))
    elif kind == "delete" and inputs and is_operator(dag, inputs[0][0]):
        for edge in list(dag.out_edges(node, keys=True)):
            reconnect(dag, edge, inputs[0][0])
        dag.remove_node(node)
    elif kind == "rewire" and inputs:
        later = nx.descendants(dag, node) | {node}
        reconnect(dag, draw.choice(inputs), draw.choice([n for n in dag if n not in later]))
    elif kind == "attribute":
        dag.nodes[node]["attrs"] = {"k": draw.randrange(2, 5)}
    else:
        dag.nodes[node]["op"] = draw.choice("ABCY")


def plain(graph, mode):
    """Return what a mode compares, as a `DiGraph` with one `label` on each node and edge."""
    dag, result = graph.to_networkx(), nx.DiGraph()
    for node in operators_of(dag):
        data, constants, inputs = dag.nodes[node], [], 0
        result.add_node(node)
        for source, _, edge in dag.in_edges(node, data=True):
            inputs += not edge.get("order_only")
            if dag.nodes[source]["kind"] == "constant":
                constants.append((edge["port"], dag.nodes[source]["attrs"]))
                continue
            wires = result.get_edge_data(source, node, {}).get("label", [])
            result.add_edge(
                source, node, label=sorted([*wires, f"{edge['port']} {edge['output']}"])
            )
        details = (data["attrs"], sorted(map(str, constants))) if mode == "detailed" else ()
        result.nodes[node]["label"] = data["op"], inputs, data["function"], details
    return result


def are_isomorphic(one, other):
    return nx.is_isomorphic(one, other, node_match=dict.__eq__, edge_match=dict.__eq__)


def check(change):
    """Apply a diff to its first graph, and require the second. Parameters must pair one to one."""
    a, b = (plain(graph, change.isomorphism) for graph in (change.a, change.b))
    for dag, names in (
        (a, [*change.matched, *change.removed]),
        (b, [*change.matched.values(), *change.added]),
    ):
        assert sorted(names) == sorted(node for node, label in dag.nodes(data="label") if label)
    assert set(change.changed) <= change.matched.keys()
    assert change.same == (not (change.changed or change.removed or change.added))

    kept = change.matched.keys() - set(change.changed)
    name = change.matched | {node: ("removed", node) for node in change.removed}
    for node in kept:  # what an unchanged operator reads tells how the parameters correspond
        ours, theirs = (
            sorted(
                (edge["label"], each) for each, edge in dag.pred[at].items() if not dag.nodes[each]
            )
            for dag, at in ((a, node), (b, name[node]))
        )
        for (_, one), (_, other) in zip(ours, theirs, strict=True):
            assert name.setdefault(one, other) == other
    assert len(set(name.values())) == len(name)
    applied = nx.DiGraph()
    applied.add_nodes_from(node for node, data in b.nodes(data=True) if not data)
    for node in kept:
        applied.add_node(name[node], **a.nodes[node])
        applied.add_edges_from(
            (name[each], name[node], edge) for each, edge in a.pred[node].items()
        )
    for node in [*change.added, *map(name.get, change.changed)]:
        applied.add_node(node, **b.nodes[node])
        applied.add_edges_from(b.in_edges(node, data=True))
    assert nx.utils.graphs_equal(applied, b)
