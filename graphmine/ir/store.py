"""The arrays behind a `Graph`: its nodes, its edges, and the functions that hold them."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from graphmine.errors import GraphError
from graphmine.ir.columns import Column, number_rows
from graphmine.ir.facts import CAPTURED, WEIGHT, Facts
from graphmine.ir.table import Dialect, Entry, Kind, Trait, lookup
from graphmine.ir.table.lookup import LEAF, likeliest_dialect, with_callee
from graphmine.ir.tensors import TensorData
from graphmine.ir.values import Attrs, Outputs, TensorType
from graphmine.ir.walks import adjacency

KINDS = ("operator", "parameter", "constant")
OPERATOR, PARAMETER, CONSTANT = range(3)
NO_PORT = -1


class Edges(NamedTuple):
    """Data edges, sorted by target and then port."""

    source: np.ndarray  # int32
    output: np.ndarray  # int32
    target: np.ndarray  # int32, always an operator
    port: np.ndarray  # int32; NO_PORT on each edge into an operator whose operands have no order
    whole: np.ndarray  # bool: carries all outputs of its source as one tuple (`output` is 0)


class Returned(NamedTuple):
    """The values that the main graph and the bodies return. Each function's are in order.

    A value belongs to the function that holds its node.
    """

    node: np.ndarray  # int32; may be a parameter or a constant
    output: np.ndarray  # int32
    whole: np.ndarray  # bool, as in `Edges`

    @classmethod
    def of(cls, rows: Iterable[tuple[int, int, bool]]) -> Returned:
        node, output, whole = np.array(list(rows), np.int32).reshape(-1, 3).T.copy()
        return cls(node, output, whole.astype(bool))

    def rows(self) -> list[tuple[int, int, bool]]:
        return list(zip(self.node.tolist(), self.output.tolist(), self.whole.tolist(), strict=True))


class Function(NamedTuple):
    """The main graph or a body. All lists hold node numbers.

    Where the file does not tell inputs from weights, `parameters` has both. A selection lacks the
    parameters that no operator reads, and adds the stand-ins for removed operators at the end.
    """

    operators: list[int]  # in topological order
    parameters: list[int]  # in signature order, without stored weights
    captured: list[int]  # the parameters that stand in for values of an enclosing function
    returned: Returned
    callers: list[int]  # the operators that name it as their callee
    passers: list[int]  # the operators that take it as a value, as `Partial` and `Switch` do

    @property
    def users(self) -> list[int]:
        """The operators that may cause it to run."""
        return self.callers + self.passers


@dataclass(frozen=True, eq=False)
class Store:
    """Nodes in columns and edges in arrays. Nodes come in any order; nothing is ever mutated.

    A constant's value is its attribute `value`. A tensor constant has none: the elements of a
    small one are in `facts`.
    """

    names: list[str]  # unique
    kind: np.ndarray  # int8: OPERATOR, PARAMETER or CONSTANT
    op: Column[str]
    scope: Column[str]
    attrs: Column[Attrs]
    outputs: Column[Outputs]
    function: Column[str | None]  # the body that holds the node; None in the main graph
    callee: Column[str | None]
    minable: np.ndarray  # bool: an operator that may join a pattern
    facts: Column[Facts]
    edges: Edges
    order_edges: np.ndarray  # int32, shape (n, 2): source and target of order-only edges
    returned: Returned  # empty where the file does not say
    whole: Store | None = None  # of a selection: the graph that has each function's whole body
    stated_dialect: Dialect | None = None  # by the reader; a networkx graph states none
    # By a node's name, where a stored tensor's values lie. A selection finds them in `whole`.
    tensors: Mapping[str, TensorData] = field(default_factory=dict)
    # Of an ONNX model, whose other sizes are worked out on request: gives its bytes again.
    reread: Callable[[], bytes] | None = None
    # bool: the nodes whose ports `without_order` took off. Only such a store mixes both sorts.
    commuting: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def derived(self) -> dict[Hashable, Any]:
        """What other modules of `ir/` have worked out from this store, and keep."""
        return {}

    @cached_property
    def operators(self) -> np.ndarray:
        return np.flatnonzero(self.kind == OPERATOR)

    @cached_property
    def index(self) -> dict[str, int]:
        """The node of each name."""
        return {name: node for node, name in enumerate(self.names)}

    @cached_property
    def edge_start(self) -> np.ndarray:
        """The inputs of node `i` are the edges `edge_start[i]:edge_start[i + 1]`."""
        return np.searchsorted(self.edges.target, np.arange(len(self) + 1))

    @cached_property
    def is_ordered(self) -> np.ndarray:
        """Which nodes tell their operands apart by port. The others take them in any order.

        Labels, wires and formulas all follow this.
        """
        portless = self.edges.target[self.edges.port == NO_PORT]
        return np.bincount(portless, minlength=len(self)) == 0

    @cached_property
    def is_returned(self) -> np.ndarray:
        """Which nodes have an output that the main graph or a body returns."""
        return np.bincount(self.returned.node, minlength=len(self)) > 0

    @cached_property
    def functions(self) -> dict[str | None, Function]:
        """The main graph, under `None`, and each body, under its name."""
        return _find_functions(self)

    @cached_property
    def dialect(self) -> Dialect:
        """The dialect that the reader stated, or else the one that knows most of the types."""
        if self.whole is not None:
            return self.whole.dialect
        if self.stated_dialect is not None:
            return self.stated_dialect
        plain = (self.kind == OPERATOR) & self.callee.where(lambda callee: callee is None)
        return likeliest_dialect({self.op.values[code] for code in np.unique(self.op.codes[plain])})

    @cached_property
    def entries(self) -> Column[Entry]:
        """What the operator table says of each node. Parameters and constants are `Kind.OTHER`.

        An operator that calls a function is `Kind.CALL` whatever its name, unless its type takes
        bodies, as control flow does. A graph that states no dialect may mix them.
        """
        mixed = (self if self.whole is None else self.whole).stated_dialect is None
        entries = [lookup(self.dialect, op, mixed=mixed) for op in self.op.values]
        by_type = Column(self.op.codes, entries)
        codes = np.where(self.kind == OPERATOR, self.op.codes, len(entries)).astype(np.int32)
        calls = self.callee.where(lambda callee: callee is not None)
        special = (calls | by_type.where(lambda entry: entry.arguments)) & (self.kind == OPERATOR)
        nodes = np.flatnonzero(special)
        rows = number_rows(*(each.codes[nodes] for each in (self.op, self.callee, self.attrs)))
        codes[nodes] = len(entries) + 1 + rows
        own = [
            by_type[node].with_arguments(self.attrs[node])
            if (callee := self.callee[node]) is None
            else with_callee(by_type[node], self.op[node], callee)
            for node in nodes[np.unique(rows, return_index=True)[1]].tolist()
        ]
        return Column(codes, [*entries, LEAF, *own])

    def has_kind(self, *kinds: Kind) -> np.ndarray:
        """Return which nodes are operators of one of these kinds."""
        return self.entries.where(lambda entry: entry.kind in kinds) & (self.kind == OPERATOR)

    def has_trait(self, trait: Trait) -> np.ndarray:
        """Return which nodes are operators with this trait, or with any of `a | b`."""
        return self.entries.where(lambda entry: entry.traits & trait)

    def type_of(self, node: int) -> TensorType:
        """Return the type of a node's first output. What the file does not state is `None`."""
        return (self.outputs[node] or [TensorType(None, None)])[0]

    def inputs(self, node: int) -> range:
        """Return the edges into `node`, in port order."""
        return range(self.edge_start[node], self.edge_start[node + 1])

    def carried(self, edge: int) -> Outputs:
        """Return the types of what travels along `edge`: one, or all of a tuple."""
        outputs = self.outputs[self.edges.source[edge]]
        if outputs is None or self.edges.whole[edge]:
            return outputs
        output = self.edges.output[edge]
        return outputs[output : output + 1] or None

    def precedence(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the sources and targets of all edges, data and order-only."""
        return (
            np.concatenate([self.edges.source, self.order_edges[:, 0]]),
            np.concatenate([self.edges.target, self.order_edges[:, 1]]),
        )

    @cached_property
    def topological_order(self) -> np.ndarray:
        """All nodes, each after its inputs (Kahn's algorithm). A cycle raises `GraphError`."""
        source, target = self.precedence()
        if (source < target).all():
            return np.arange(len(self))
        consumers = adjacency(len(self), source, target)
        waiting = np.bincount(target, minlength=len(self)).tolist()
        order = [node for node, count in enumerate(waiting) if not count]
        for node in order:
            for consumer in consumers[node]:
                waiting[consumer] -= 1
                if not waiting[consumer]:
                    order.append(consumer)
        if len(order) < len(self):
            raise GraphError(f"the graph has a cycle: {self._name_cycle(np.array(waiting) > 0)}")
        return np.array(order)

    def _name_cycle(self, stuck: np.ndarray) -> str:
        source, target = self.precedence()
        inside = stuck[source] & stuck[target]
        before = dict(zip(target[inside].tolist(), source[inside].tolist(), strict=True))
        walk: dict[int, int] = {}
        node = next(iter(before))
        while node not in walk:
            walk[node] = len(walk)
            node = before[node]
        names = [self.names[member] for member in reversed(list(walk)[walk[node] :])]
        if len(names) > 8:
            names[7:] = [f"({len(names) - 7} more)"]
        return " -> ".join([*names, names[0]])


def _find_functions(store: Store) -> dict[str | None, Function]:
    """Return each function that has a node, by name. The main graph is `None`, and always there."""
    owner, order = store.function.tolist(), store.topological_order
    rows: dict[str | None, list[tuple[int, int, bool]]] = {name: [] for name in [None, *owner]}
    for row in store.returned.rows():
        rows[owner[row[0]]].append(row)
    functions = {name: Function([], [], [], Returned.of(rows[name]), [], []) for name in rows}
    for node in order[store.kind[order] == OPERATOR].tolist():
        functions[owner[node]].operators.append(node)
    for node in _parameters(store):
        function = functions[owner[node]]
        is_captured = store.facts[node].role == CAPTURED
        (function.captured if is_captured else function.parameters).append(node)
    if len(functions) == 1:
        return functions
    for node in store.operators.tolist():
        if callee := store.callee[node]:
            for name in callees(callee, functions):
                if name in functions:
                    functions[name].callers.append(node)
    for node, name in dict.fromkeys(_text_operands(store)):
        if name in functions:
            functions[name].passers.append(node)
    return functions


def callees(callee: str, known: Container[str | None]) -> list[str]:
    """Return the functions that a `callee` names. An `If` has two."""
    return [callee] if callee in known else callee.split("|")


def function_in(store: Store, node: int) -> str:
    """Return the text of a constant, which for a function is its name. Else return `""`."""
    value = store.attrs[node].get("value") if store.kind[node] == CONSTANT else None
    return value if isinstance(value, str) else ""


def _parameters(store: Store) -> list[int]:
    """Return the parameters that have a position, by position, and then those of unknown role."""
    facts = {node: store.facts[node] for node in np.flatnonzero(store.kind == PARAMETER).tolist()}
    placed = sorted((f.position, node) for node, f in facts.items() if f.position is not None)
    unplaced = [node for node, f in facts.items() if f.position is None and f.role != WEIGHT]
    return [node for _, node in placed] + unplaced


def _text_operands(store: Store) -> Iterator[tuple[int, str]]:
    """Yield each operator with the text constants that it reads. A function's holds its name."""
    source, _, target, _, _ = store.edges
    for edge in np.flatnonzero(store.kind[source] == CONSTANT).tolist():
        if name := function_in(store, source[edge]):
            yield int(target[edge]), name
