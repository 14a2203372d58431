"""Tracing each edge back through bookkeeping, to the node that makes its value."""

from typing import NamedTuple

import numpy as np

from graphmine.ir.columns import Column
from graphmine.ir.store import CONSTANT, OPERATOR, Edges, Store
from graphmine.ir.table import BOOKKEEPING, Kind, Trait
from graphmine.ir.table.mindspore import FIRST_STATES
from graphmine.ir.values import Outputs


class Dataflow(NamedTuple):
    """A graph's values, seen through its bookkeeping."""

    edges: Edges  # the store's edges, one for one, each starting where its value was made
    removed: np.ndarray  # bool: bookkeeping that no remaining operator needs for a value
    outputs: Column[Outputs]  # the store's, with the shapes that only removed getters knew
    origin: np.ndarray  # the node that makes each node's value: itself, unless it passes one on
    returned: list[list[tuple[int, int, bool]]]  # each returned value, traced; a tuple as its items


class _Value(NamedTuple):
    source: int
    output: int
    whole: bool
    picked: bool = False  # already one item of a tuple; an edge cannot name an item of that


def trace_dataflow(store: Store) -> Dataflow:
    """Trace every edge back to the node that makes its value."""
    order = store.topological_order
    tracer = _Tracer(store)
    for node in order[store.has_kind(*BOOKKEEPING - {Kind.PACK})[order]].tolist():
        tracer.visit(node)

    removed = np.zeros(len(store), bool)
    removed[list(tracer.passed)] = True
    origin = np.arange(len(store))
    origin[list(tracer.passed)] = [value.source for value in tracer.passed.values()]
    source, output, target, port, whole = store.edges
    source, output, whole = source.copy(), output.copy(), whole.copy()
    moved = np.flatnonzero(removed[source])
    if len(moved):
        values = [tracer.value(edge) for edge in moved.tolist()]
        source[moved], output[moved], whole[moved], _ = zip(*values, strict=True)

    # A tuple goes if it has consumers and all of them go. One without is the graph's result.
    tuples = store.has_kind(Kind.PACK)
    tuples &= np.bincount(store.precedence()[0], minlength=len(store)) > 0
    needed = np.zeros(len(store), bool)
    needed[source[~(removed | tuples)[target]]] = True
    for node in order[tuples[order]][::-1].tolist():
        if needed[node]:
            needed[source[store.edge_start[node] : store.edge_start[node + 1]]] = True
    edges = Edges(source, output, target, port, whole)
    outputs = _learn_shapes(store, tracer.passed)
    returned = [tracer.items(*row) for row in store.returned.rows()]
    return Dataflow(edges, removed | tuples & ~needed, outputs, origin, returned)


def _learn_shapes(store: Store, passed: dict[int, _Value]) -> Column[Outputs]:
    """anf_ir gives no shapes inside a tuple's type: only the getter of an item has its shape."""
    codes, values = store.outputs.codes.copy(), list(store.outputs.values)
    getters = (node for node, value in passed.items() if value.picked)
    for node in sorted(getters, key=store.names.__getitem__):
        source, item, _, _ = passed[node]
        own, known = values[codes[node]], values[codes[source]]
        if not (own and known and len(own) == 1 and item < len(known)):
            continue
        if known[item].shape is None and own[0].shape is not None:
            codes[source] = len(values)
            values.append((*known[:item], own[0], *known[item + 1 :]))
    return Column(codes, values).recode(values)


class _Tracer:
    """Finds the value of each bookkeeping operator. They must be visited in topological order."""

    def __init__(self, store: Store) -> None:
        self.passed: dict[int, _Value] = {}  # a node that passes nothing on maps to itself
        self._store = store
        self._entry = store.entries.tolist()
        self._kind, self._is_ordered = store.kind.tolist(), store.is_ordered.tolist()
        self._start = store.edge_start.tolist()
        self._source, self._output, _, self._port, self._whole = (a.tolist() for a in store.edges)

    def visit(self, node: int) -> None:
        kind = self._entry[node].kind
        operands = self._operands(node)
        value: _Value | None
        if kind is Kind.ORDER:
            value = self._first_state(node)
        elif operands is None:
            value = None
        elif 0 not in operands:
            value = _Value(node, 0, False)
        elif kind is Kind.PASS or 1 not in operands:
            value = self.value(operands[0])
        else:
            value = self._pick(self.value(operands[0]), self._constant(operands[1]))
        if value is not None:
            self.passed[node] = value

    def value(self, edge: int) -> _Value:
        """Return what travels along an edge whose source has been visited."""
        return self._trace(self._source[edge], self._output[edge], self._whole[edge])

    def items(self, node: int, output: int, whole: bool) -> list[tuple[int, int, bool]]:
        """Return where an output is made. For a tuple, return where its items are, depth first."""
        found, opened = [], set()
        stack = [self._trace(node, output, whole)]
        while stack:
            value = stack.pop()
            source = value.source
            if self._entry[source].kind is not Kind.PACK:
                found.append((source, value.output, value.whole))
            elif source not in opened:  # tuples that share tuples could unfold exponentially
                opened.add(source)
                stack += map(self.value, reversed(self._store.inputs(source)))
        return found

    def _trace(self, source: int, output: int, whole: bool) -> _Value:
        value = self.passed.get(source)
        if value is None:
            return _Value(source, output, whole)
        return (self._pick(value, output) or value) if output else value

    def _operands(self, node: int) -> dict[int, int] | None:
        """Return the edge at each port. Without ports, infer them, or return `None`."""
        edges = range(self._start[node], self._start[node + 1])
        if self._is_ordered[node]:
            return {self._port[edge]: edge for edge in edges}
        if self._entry[node].kind is Kind.UNPACK:
            second = [edge for edge in edges if type(self._constant(edge)) is int]
        else:
            second = [edge for edge in edges if self._is_state(edge)]
        first = [edge for edge in edges if edge not in second]
        if len(first) > 1:
            return None
        return {port: found[0] for port, found in enumerate((first, second)) if len(found) == 1}

    def _constant(self, edge: int) -> object:
        source = self.value(edge).source
        return self._store.attrs[source].get("value") if self._kind[source] == CONSTANT else None

    def _is_state(self, edge: int) -> bool:
        constant = self._constant(edge)
        return self._entry[self._source[edge]].kind is Kind.ORDER or (
            isinstance(constant, str) and constant in FIRST_STATES
        )

    def _first_state(self, node: int) -> _Value:
        """Return the state that a chain starts from, so that its consumers get equal labels."""
        edge = self._start[node]
        if self._entry[node].traits & Trait.THREADS_STATE and edge < self._start[node + 1]:
            value = self.value(edge)
            if self._port[edge] == 0 and self._kind[value.source] != OPERATOR:
                return value
        return _Value(node, 0, False)

    def _pick(self, value: _Value, index: object) -> _Value | None:
        """Return one item of a tuple, or `None` if no edge can stand for it."""
        if type(index) is not int or value.picked or value.output:
            return None
        source = value.source
        if self._entry[source].kind is Kind.PACK and self._is_ordered[source]:
            items = self._operands(source) or {}
            edge = items.get(index + len(items) if index < 0 else index)
            return None if edge is None else self.value(edge)
        outputs = self._store.outputs[source]
        if index < 0 and outputs and value.whole:
            index += len(outputs)
        return _Value(source, index, False, picked=True) if 0 <= index < 2**31 else None
