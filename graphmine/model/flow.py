"""The value graph: which operator computes with whose result, seen through all bookkeeping.

Operators have the numbers of `OperatorGraph`, which are a topological order.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphmine.ir.columns import distinct_rows
from graphmine.ir.facts import WEIGHT
from graphmine.ir.operators import ORDER_ONLY, OperatorGraph
from graphmine.ir.store import OPERATOR, PARAMETER, Store
from graphmine.ir.table import BOOKKEEPING, PRODUCTS, Entry, Kind, Trait
from graphmine.ir.walks import Lists, adjacency
from graphmine.model.dataflow import Dataflow

Sources = Sequence[Sequence[int]]  # for each operator, the source of each edge into it
_MOST_PREPARED = 8  # stored tensors that one fixed operator stands for


@dataclass(frozen=True, eq=False)
class Flow:
    """Each list has an item per operator.

    A *working* operator computes something. Any other only hands values on: bookkeeping, a
    closure, or the copy or transpose of a parameter. Only working ones produce and consume.
    """

    operators: OperatorGraph
    dataflow: Dataflow
    is_working: list[bool]
    source: np.ndarray  # per edge: its producer. Each pair comes once, sorted by target and source
    target: np.ndarray
    parameters: dict[int, list[int]]  # the inputs and stored tensors that an operator reads

    @property
    def store(self) -> Store:
        return self.operators.store

    @cached_property
    def type(self) -> list[str]:
        return self.store.op.take(self.operators.node).tolist()

    @cached_property
    def entry(self) -> list[Entry]:
        return self.store.entries.take(self.operators.node).tolist()

    @cached_property
    def producers(self) -> list[tuple[int, ...]]:
        return adjacency(len(self.operators), self.target, self.source)

    @cached_property
    def consumers(self) -> list[tuple[int, ...]]:
        return adjacency(len(self.operators), self.source, self.target)

    @cached_property
    def bound(self) -> dict[int, int]:
        """The node that a body's parameter stands for, where the body's only closure binds it."""
        return dict(_closed_over(self.store, self.dataflow))

    def among(self, nodes: np.ndarray) -> set[int]:
        """Return the operators that a mask over the store's nodes marks."""
        return set(np.flatnonzero(nodes[self.operators.node]).tolist())


def trace_flow(operators: OperatorGraph, dataflow: Dataflow) -> Flow:
    """Return the value graph of a whole graph."""
    store, number = operators.store, operators.number
    source, target = dataflow.edges.source, dataflow.edges.target
    reads_operator = np.bincount(target[store.kind[source] == OPERATOR], minlength=len(store)) > 0
    # In a body, a parameter is as likely an activation as a weight, so its transpose is work.
    is_copy = store.has_trait(Trait.IDENTITY)
    is_copy |= store.has_trait(Trait.TRANSPOSE) & ~store.function.where(bool)
    hands_on = store.has_kind(*BOOKKEEPING, Kind.CLOSURE) | is_copy & ~reads_operator
    is_working = (store.kind == OPERATOR) & ~hands_on
    source, target = _through_tuples(store, dataflow, is_working, hands_on)

    inner = is_working[source]
    consumer, producer = distinct_rows(number[target[inner]], number[source[inner]])
    parameters: dict[int, list[int]] = {}
    outer = store.kind[source] == PARAMETER
    for op, node in zip(number[target[outer]].tolist(), source[outer].tolist(), strict=True):
        parameters.setdefault(op, []).append(node)
    working = is_working[operators.node].tolist()
    return Flow(operators, dataflow, working, producer, consumer, parameters)


def _through_tuples(
    store: Store, dataflow: Dataflow, is_working: np.ndarray, hands_on: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the edges into working operators, with the items of a tuple in its place.

    Whatever else the dataflow could not see through hands on all that it reads, as a tuple does.
    """
    edges = dataflow.edges
    source, target = edges.source[is_working[edges.target]], edges.target[is_working[edges.target]]
    is_packed = hands_on & ~dataflow.removed | store.has_kind(Kind.PACK)
    packed = is_packed[source]
    pending = list(zip(source[packed].tolist(), target[packed].tolist(), strict=True))
    seen, unpacked = set(pending), []
    for pack, consumer in pending:
        for item in edges.source[store.edge_start[pack] : store.edge_start[pack + 1]].tolist():
            if not is_packed[item]:
                unpacked.append((item, consumer))
            elif (item, consumer) not in seen:
                seen.add((item, consumer))
                pending.append((item, consumer))
    items, consumers = np.array(unpacked, np.int32).reshape(-1, 2).T
    return np.append(source[~packed], items), np.append(target[~packed], consumers)


def _closed_over(store: Store, dataflow: Dataflow) -> Iterator[tuple[int, int]]:
    source, entries = dataflow.edges.source, store.entries
    for function in store.functions.values() if store.has_kind(Kind.CLOSURE).any() else ():
        if len(function.passers) == 1 and entries[function.passers[0]].kind is Kind.CLOSURE:
            edges = store.inputs(function.passers[0])[1:]
            for parameter, edge in zip(function.parameters, edges, strict=False):
                node = source.item(edge)
                copied = store.inputs(node) if entries[node].traits & Trait.IDENTITY else ()
                yield parameter, source.item(copied[0]) if copied else node


class StoredReads(NamedTuple):
    """How some working operators read stored tensors."""

    fixed: Collection[int]  # those that no input leads to, such as the cast of a weight
    # The tensors that each other one reads, directly or through fixed ones. Only those count that
    # have a dotted name, or that a product reads.
    weights: dict[int, tuple[int, ...]]


def find_stored_reads(flow: Flow, ops: list[int]) -> StoredReads:
    """Return what `ops` read, given in topological order."""
    store = flow.store
    nodes = {node for op in ops for node in flow.parameters.get(op, ())}
    named = {node for node in nodes if "." in store.names[node] and "/" not in store.names[node]}
    stored = named | {node for node in nodes if store.facts[node].role == WEIGHT}
    has_input = (np.diff(store.edge_start) > 0)[flow.operators.node].tolist()
    fixed: dict[int, tuple[int, ...]] = {}
    weights = {}
    for op in ops if nodes else ():
        read, producers = flow.parameters.get(op, []), flow.producers[op]
        prepared = [fixed[each] for each in producers if each in fixed]
        if not (read or prepared) and (producers or not has_input[op]):
            continue
        own = [node for node in read if node in stored]
        all_read = (*own, *(node for each in prepared for node in each[:_MOST_PREPARED]))
        if len(own) == len(read) and len(prepared) == len(producers):
            fixed[op] = all_read
        elif found := [n for n in all_read if n in named or flow.entry[op].kind in PRODUCTS]:
            weights[op] = tuple(found)
    return StoredReads(fixed, weights)


def carries_value(store: Store) -> np.ndarray:
    """Return which data edges do more than keep an order or thread a state through."""
    source, _, target, port, _ = store.edges
    orders = store.has_kind(Kind.ORDER)
    waits = orders[target] | store.has_kind(Kind.PASS)[target] & (port > 0)
    is_waited_for = np.bincount(source[waits], minlength=len(store)) > 0
    is_read = np.bincount(source[~waits], minlength=len(store)) > 0
    only_orders = store.has_kind(Kind.PACK) & is_waited_for & ~is_read
    return ~(waits | orders[source] | only_orders[target])


def value_edges(operators: OperatorGraph) -> np.ndarray:
    """Return `carries_value` for the edges between operators."""
    store = operators.store
    return np.append(carries_value(store), np.zeros(len(store.order_edges), bool))[operators.stored]


class Inputs(NamedTuple):
    """The edges into each operator as the file has them, with bookkeeping left in."""

    values: Sources  # those that pass `carries_value`
    data: Sources  # also those of a state
    all: Sources  # also the order-only ones

    def read_by(self, ops: Sequence[int]) -> set[int]:
        """Return the operators whose values any of these read."""
        return {source for op in ops for source in self.values[op]}


def direct_inputs(operators: OperatorGraph) -> Inputs:
    """Return the inputs of a graph or a selection. Fields that are equal are one object."""
    size, source, target = len(operators), operators.source, operators.target
    every = adjacency(size, target, source)
    masks = value_edges(operators), operators.wire != ORDER_ONLY
    values, data = (every if m.all() else adjacency(size, target[m], source[m]) for m in masks)
    return Inputs(values, data, every)


def find_served(flow: Flow, phase: Sequence[int]) -> dict[int, tuple[int, ...]]:
    """Return the first and the last working operator of its own phase that each other one serves.

    A getter serves its producer, and whatever else hands on a value serves its consumers. The
    rest only keeps an order, and serves those that it waits for.
    """
    operators, served = flow.operators, dict[int, tuple[int, ...]]()
    idle = [op for op, works in enumerate(flow.is_working) if not works]
    if not idle:
        return served
    is_value = value_edges(operators)
    after = Lists.group(len(phase), operators.source[is_value], operators.target[is_value])
    before = Lists(operators.inward.start, operators.source)

    def serve(op: int, neighbours: list[int]) -> None:
        near = (other for other in neighbours if phase[other] == phase[op])
        found = [s for o in near for s in ((o,) if flow.is_working[o] else served.get(o, ()))]
        if found:
            served[op] = tuple(sorted({min(found), max(found)}))

    for op in reversed(idle):
        serve(op, after.of(op))
    for op in idle:
        if op not in served or flow.entry[op].kind is Kind.UNPACK:
            serve(op, [each for each in before.of(op) if flow.entry[each].kind is not Kind.ORDER])
    return served
