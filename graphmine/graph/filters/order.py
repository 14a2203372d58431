"""The order-only edges that stand for paths through removed operators."""

from collections.abc import Iterator

import numpy as np

from graphmine.graph.filters.walk import adjacency, reach
from graphmine.graph.store import OPERATOR, Edges, Store


def order_edges(store: Store, edges: Edges, keep: np.ndarray) -> np.ndarray:
    """Return the fewest edges that, with `edges`, order the kept operators as `store` does.

    They are the transitive reduction's edges that are not data edges, so the answer is unique.
    One pass carries two bit sets of kept operators down the graph: a node's `nearest` kept
    ancestors, and those `behind` them. Only operators that can start an order edge get a bit.
    """
    size = len(store)
    source, target = store.precedence()
    inner = store.kind[source] == OPERATOR
    source, target = source[inner], target[inner]
    before = adjacency(size, target, source)
    data = keep[edges.source]
    operands = adjacency(size, edges.target[data], edges.source[data])

    relevant = np.zeros(size, bool)  # a path that leads to no kept operator orders nothing
    relevant[list(reach(before, np.flatnonzero(keep).tolist()))] = True
    source, target = source[relevant[target]], target[relevant[target]]
    tracked = np.zeros(size, bool)
    tracked[source[~keep[target]]] = True
    tracked[store.order_edges[:, 0]] = True
    order = store.topological_order
    owners = order[(tracked & keep)[order]].tolist()
    bit = {node: place for place, node in enumerate(owners)}

    kept = keep.tolist()
    unread = np.bincount(source, minlength=size).tolist()
    nearest, behind = [0] * size, [0] * size
    found: list[int] = []
    for node in order[relevant[order]].tolist():
        near = far = 0
        for earlier in before[node]:
            near |= 1 << bit[earlier] if earlier in bit else nearest[earlier]
            far |= behind[earlier]
            unread[earlier] -= 1
            if not unread[earlier]:
                nearest[earlier] = behind[earlier] = 0
        if kept[node]:
            for operand in operands[node]:
                if operand in bit:
                    far |= 1 << bit[operand]
            everything = near | far
            for place in _places(everything ^ far):
                found += (owners[place], node)
            near, far = 0, everything
        if unread[node]:
            nearest[node], behind[node] = near ^ (near & far), far
    return np.array(found, np.int32).reshape(-1, 2)


def _places(bits: int) -> Iterator[int]:
    while bits:
        place = bits.bit_length() - 1
        yield place
        bits ^= 1 << place
