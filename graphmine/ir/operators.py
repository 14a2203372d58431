"""The operator graph: a graph's operators and the edges among them, as every analysis reads it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from graphmine.ir.columns import number_rows
from graphmine.ir.ranking import rank_nodes
from graphmine.ir.store import OPERATOR, Store
from graphmine.ir.walks import Lists

ORDER_ONLY = -1  # the wire of an edge that carries no value
NO_OPERATOR = -1  # the number of a parameter or a constant
Walk = Callable[..., int]  # `walk_back`, compiled or not


@dataclass(frozen=True, eq=False)
class OperatorGraph:
    """Operators are numbered from 0 in a topological order that keeps neighbours close.

    The order of nodes in the file has no bearing on it, and names only choose between symmetric
    operators. Edges, order-only ones too, are sorted by target and then by wire. Parameters and
    constants are left out: the store has them.
    """

    store: Store
    node: np.ndarray  # per operator: its node in the store
    number: np.ndarray  # per node of the store: its operator, or NO_OPERATOR
    source: np.ndarray  # per edge, int32: its producer
    target: np.ndarray  # its consumer
    wire: np.ndarray  # equal, within this graph, where both port and output are; or ORDER_ONLY
    stored: np.ndarray  # its index in `store.precedence()`, and for a data edge in `store.edges`

    def __len__(self) -> int:
        return len(self.node)

    @cached_property
    def inward(self) -> Lists:
        """The edges into each operator."""
        return Lists.group(len(self), self.target, np.arange(len(self.target), dtype=np.int32))

    @cached_property
    def outward(self) -> Lists:
        """The edges out of each operator."""
        return Lists.group(len(self), self.source, np.arange(len(self.source), dtype=np.int32))

    @cached_property
    def returned(self) -> dict[int, list[int]]:
        """The outputs that the graph or a body returns, for each operator that has any."""
        outputs: dict[int, list[int]] = {}
        for node, output, _ in self.store.returned.rows():
            if self.number[node] != NO_OPERATOR:
                outputs.setdefault(self.number.item(node), []).append(output)
        return outputs

    def named(self, names: Iterable[str]) -> list[int]:
        """Return the operators that have these names."""
        return list(map(self._numbers.__getitem__, map(self.store.index.__getitem__, names)))

    @cached_property
    def _numbers(self) -> list[int]:
        return self.number.tolist()

    def edges_within(self, members: Lists) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the edges within each ascending list of operators, sorted by target.

        With them come their sources and their targets, as indices into `members.items`.
        """
        inward = self.inward.select(members.items)
        target = inward.owners()
        source = members.find(members.owners()[target], self.source[inward.items])
        within = source >= 0
        return inward.items[within], source[within], target[within]

    def renumber(self, labels: np.ndarray) -> np.ndarray:
        """Number the store's labels from 0 by their first operator. Other nodes get 0."""
        _, first, inverse = np.unique(labels[self.node], return_index=True, return_inverse=True)
        renumbered = np.zeros(len(labels), np.int32)
        renumbered[self.node] = np.argsort(np.argsort(first))[inverse]
        return renumbered

    @cached_property
    def operands(self) -> list[tuple[tuple[int, int], ...]]:
        """The producer and the wire of each data edge into each operator, for Python's loops."""
        data = self.wire != ORDER_ONLY
        pairs = tuple(zip(self.source[data].tolist(), self.wire[data].tolist(), strict=True))
        bounds = np.searchsorted(self.target[data], np.arange(len(self) + 1)).tolist()
        return [pairs[start:end] for start, end in pairwise(bounds)]


def operator_graph(store: Store, walk: Walk) -> OperatorGraph:
    """Number the operators by a depth-first walk from the sinks, taking inputs in port order.

    Where ports leave a choice, `rank_nodes` decides.
    """
    source, target = store.precedence()
    wire = np.full(len(source), ORDER_ONLY, np.int32)
    wire[: len(store.edges.port)] = number_wires(store.edges.port, store.edges.output)
    stored = np.flatnonzero(store.kind[source] == OPERATOR)
    is_sink = (store.kind == OPERATOR) & (np.bincount(source, minlength=len(store)) == 0)
    sinks = np.flatnonzero(is_sink)
    if len(sinks) > 1 or len(store.order_edges) or not store.is_ordered.all():
        rank = rank_nodes(store, wire)
        sinks = sinks[np.argsort(rank[sinks])]
        stored = stored[np.lexsort((rank[source[stored]], wire[stored], target[stored]))]

    node = post_order(Lists.group(len(store), target[stored], source[stored]), sinks, walk)
    number = np.full(len(store), NO_OPERATOR, np.int32)
    number[node] = np.arange(len(node))
    stored = stored[np.argsort(number[target[stored]], kind="stable")]
    ends = number[source[stored]], number[target[stored]]
    return OperatorGraph(store, node, number, *ends, wire[stored], stored)


def number_wires(port: np.ndarray, output: np.ndarray) -> np.ndarray:
    """Return a number for each edge, which rises with its port and then its output."""
    port = port.astype(np.int64) - port.min(initial=0)
    wire = port * (int(output.max(initial=0)) + 1) + output
    return wire if wire.max(initial=0) < 2**31 else number_rows(wire)


def post_order(producers: Lists, sinks: np.ndarray, walk: Walk) -> np.ndarray:
    """Return the nodes that lead to `sinks`, each after its producers."""
    following = producers.start[:-1].copy()
    path, order = np.empty_like(following), np.empty_like(following)
    arrays = *producers, sinks, following, path, order
    return order[: walk(*(array.data for array in arrays))]  # Python indexes memoryviews faster


def walk_back(start: Any, items: Any, sinks: Any, following: Any, path: Any, order: Any) -> int:
    """Fill `order`, and return its length. An analysis that has numba loaded compiles this.

    `following` has each node's next input to visit, or -1 once the node is done.
    """
    done = 0
    for sink in sinks:
        path[0], depth = sink, int(following[sink] >= 0)
        while depth:
            node = path[depth - 1]
            at, end = following[node], start[node + 1]
            while at < end and following[items[at]] < 0:
                at += 1
            if at < end:
                following[node], path[depth] = at + 1, items[at]
                depth += 1
            else:
                following[node], order[done] = -1, node
                done += 1
                depth -= 1
    return done
