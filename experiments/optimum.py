"""The shortest description of a small DAG by brute force, with none of the miner's code."""

import random
from collections.abc import Iterator
from itertools import combinations

import networkx as nx

Instance = frozenset[int]


def small_dag(seed: int) -> nx.MultiDiGraph:
    """Return a random DAG of 8 to 12 operators, with so few labels that much of it repeats."""
    draw = random.Random(seed)
    dag, types = nx.MultiDiGraph(), draw.choice(["A", "AB"])
    for node in range(draw.randint(8, 12)):
        dag.add_node(node, op=draw.choice(types))
        for port in range(draw.choice([1, 1, 1, 2]) if node else 0):
            dag.add_edge(draw.randrange(max(node - 3, 0), node), node, port=port)
    return dag


def optimum(dag: nx.MultiDiGraph, min_nodes: int = 3) -> int:
    """Return the least description length of any valid result under `structure`."""
    classes = [each for each in _classes(dag, min_nodes) if len(each) > 1]

    def most_saved(first: int, chosen: list[Instance]) -> int:
        used, saved = frozenset().union(*chosen), 0
        for index in range(first, len(classes)):
            for instances in _disjoint([each for each in classes[index] if not each & used]):
                count, size = len(instances), len(instances[0])
                saving = count * size - count - size
                if saving > 0 and _folds(dag, chosen + instances):
                    saved = max(saved, saving + most_saved(index + 1, chosen + instances))
        return saved

    return len(dag) - most_saved(0, [])


def _classes(dag: nx.MultiDiGraph, min_nodes: int) -> list[list[Instance]]:
    """Group all connected sets of up to half of the operators by isomorphism."""
    labelled = dag.copy()
    for node, data in labelled.nodes(data=True):
        data["label"] = data["op"], dag.in_degree(node)
    same_label = nx.isomorphism.categorical_node_match("label", None)
    same_ports = nx.isomorphism.categorical_multiedge_match("port", None)
    alike: dict[tuple, list[tuple[nx.MultiDiGraph, list[Instance]]]] = {}
    for size in range(min_nodes, len(dag) // 2 + 1):
        for nodes in combinations(dag, size):
            if not nx.is_weakly_connected(labelled.subgraph(nodes)):
                continue
            part = labelled.subgraph(nodes).copy()
            rough = sorted(
                (part.nodes[n]["label"], part.in_degree(n), part.degree(n)) for n in part
            )
            rivals = alike.setdefault(tuple(rough), [])
            for model, members in rivals:
                if nx.is_isomorphic(model, part, same_label, same_ports):
                    members.append(frozenset(nodes))
                    break
            else:
                rivals.append((part, [frozenset(nodes)]))
    return [members for rivals in alike.values() for _, members in rivals]


def _disjoint(instances: list[Instance]) -> Iterator[list[Instance]]:
    for index, first in enumerate(instances):
        yield [first]
        for rest in _disjoint([each for each in instances[index + 1 :] if not each & first]):
            yield [first, *rest]


def _folds(dag: nx.MultiDiGraph, instances: list[Instance]) -> bool:
    box = {node: min(each) for each in instances for node in each}
    ends = ((box.get(source, source), box.get(target, target)) for source, target in dag.edges())
    return nx.is_directed_acyclic_graph(nx.DiGraph(pair for pair in ends if pair[0] != pair[1]))
