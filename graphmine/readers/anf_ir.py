"""The reader of MindSpore's anf_ir format (`.pb`, `.meta`)."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from graphmine.errors import GraphError
from graphmine.graph.builder import check, unique_names
from graphmine.graph.equality import TUPLE_GETTERS
from graphmine.graph.store import CONSTANT, OPERATOR, PARAMETER, Column, Edges, Store, uniform
from graphmine.graph.values import Attrs
from graphmine.readers import limits
from graphmine.readers.anf_values import decode_constant, decode_outputs, decode_value
from graphmine.readers.schema import decoding, message, text, texts

CALL = "Call"  # the type of a MindSpore operator that calls a function
_CONTROL_EDGE = 1
_DEBUG_ATTRS = frozenset({"_datadump_original_names"})
_BATCH = 16384


def read(data: bytes, warn: Callable[[str], None], *, bare: bool = False) -> Store:
    """Return the graph in an anf_ir model, or in a `bare` graph message."""
    with decoding("anf_ir graph"):
        if bare:
            return convert(message("anf_ir", "Graph").FromString(data), warn)
        return convert(message("anf_ir", "Model").FromString(data).graph, warn)


class _Encoder:
    """Builds a column in batches, so that a million equal scopes never exist at once."""

    def __init__(self) -> None:
        self._index: dict[Any, int] = defaultdict(count().__next__)
        self._codes: list[np.ndarray] = []

    def extend(self, items: list[Any]) -> None:
        self._codes.append(np.fromiter(map(self._index.__getitem__, items), np.int32, len(items)))

    def finish(self) -> Column[Any]:
        return Column(np.concatenate(self._codes), list(self._index))


@dataclass
class _Table:
    """The fields of all nodes, as the file has them."""

    keys: list[Any] = field(default_factory=list)  # what inputs refer to
    names: list[Any] = field(default_factory=list)
    arity: list[int] = field(default_factory=list)
    ops: _Encoder = field(default_factory=_Encoder)
    scopes: _Encoder = field(default_factory=_Encoder)
    attrs: _Encoder = field(default_factory=_Encoder)
    types: _Encoder = field(default_factory=_Encoder)
    references: _Encoder = field(default_factory=_Encoder)

    def add_leaves(self, op: str, keys: list[Any], types: list[bytes]) -> None:
        self.keys += keys
        self.names += keys
        self.arity += [0] * len(keys)
        self.ops.extend([op] * len(keys))
        self.scopes.extend([""] * len(keys))
        self.attrs.extend([()] * len(keys))
        self.types.extend(types)
        self.references.extend([])

    def add_operators(self, nodes: Iterable[Any]) -> None:
        keys, names, arity = self.keys, self.names, self.arity
        ops, scopes, attrs, types, references = [], [], [], [], []
        for node in nodes:
            keys.append(node.name)
            names.append(node.full_name)
            ops.append(node.op)
            scopes.append(node.scope)
            attrs.append(tuple(node.attributes[:]))
            types.append(node.type)
            inputs = node.inputs[:]
            arity.append(len(inputs))
            references += inputs
        self.ops.extend(ops)
        self.scopes.extend(scopes)
        self.attrs.extend(attrs)
        self.types.extend(types)
        self.references.extend(references)


def convert(graph: Any, warn: Callable[[str], None]) -> Store:
    """Return the store of a `Graph` message: constants, then parameters, then operators."""
    counts = [len(graph.constants), len(graph.parameters), len(graph.nodes)]
    limits.check_nodes(sum(counts))
    if not graph.outputs:  # they follow the nodes in the file
        raise GraphError("the anf_ir graph is truncated or damaged: it has no output")
    table = _Table()
    table.add_leaves("Constant", [each.key for each in graph.constants], [b""] * counts[0])
    parameters = graph.parameters[:]
    table.add_leaves("Parameter", [p.name for p in parameters], [p.type for p in parameters])
    for start in range(0, counts[2], _BATCH):
        table.add_operators(graph.nodes[start : start + _BATCH])

    kind = np.repeat(np.array([CONSTANT, PARAMETER, OPERATOR], np.int8), counts)
    ops, scopes = table.ops.finish(), table.scopes.finish()
    # The call of a function is written as an empty node. Others know it by its number.
    lost = np.array([not op for op in ops.values], bool)[ops.codes]
    keys = texts(table.keys)
    for node in np.flatnonzero(lost).tolist():
        keys[node] = keys[node] or str(node - counts[0] - counts[1] + 1)
    if lost.any():
        warn(
            "function bodies are missing, as anf_ir drops all sub-graphs (calls without a body: "
            f"{lost.sum():,}); export MindIR to mine them too"
        )
    op = ops.recode(each or CALL for each in texts(ops.values))

    constants = [decode_constant(entry.value) for entry in graph.constants]
    attrs, types = table.attrs.finish(), table.types.finish()
    parsed = [message("anf_ir", "Type").FromString(each) for each in types.values]
    is_tuple = np.array([each.HasField("sequence") for each in parsed], bool)[types.codes]
    edges, order_edges = _wire(keys, table, is_tuple)
    order_edges = order_edges[kind[order_edges[:, 0]] == OPERATOR]  # other nodes are always ready
    if lost.any():  # a lost call has no type, but only a tuple is taken apart
        picks = np.array([each in TUPLE_GETTERS for each in op.values])[op.codes[edges.target]]
        tuples = edges.source[picks & (edges.port == 0) & lost[edges.source]]
        edges = edges._replace(whole=edges.whole | np.isin(edges.source, tuples))
    if not counts[2] and text(graph.outputs[0].name) not in keys:
        raise GraphError("the anf_ir graph is truncated or damaged: it lacks its output")
    store = Store(
        names=unique_names(texts(table.names), op),
        kind=kind,
        op=op,
        scope=scopes.recode(texts(scopes.values)),
        attrs=_after([each for each, _ in constants], attrs, map(_decode_attrs, attrs.values)),
        outputs=_after([each for _, each in constants], types, map(decode_outputs, parsed)),
        function=uniform(None, len(kind)),
        callee=uniform(None, len(kind)),
        minable=(kind == OPERATOR) & ~lost,
        edges=edges,
        order_edges=order_edges,
    )
    return check(store)


def _wire(keys: list[str], table: _Table, is_tuple: np.ndarray) -> tuple[Edges, np.ndarray]:
    """Return the data edges and the control edges, which take no port."""
    references = table.references.finish()
    names, is_control = _decode_references(references.values)
    target = np.repeat(np.arange(len(keys), dtype=np.int32), table.arity)
    source = _resolve(keys, Column(references.codes, names), target)
    control = is_control[references.codes]
    order_edges = np.stack([source[control], target[control]], axis=1)
    source, target = source[~control], target[~control]
    port = (np.arange(len(target)) - np.searchsorted(target, target)).astype(np.int32)
    return Edges(source, np.zeros_like(source), target, port, is_tuple[source]), order_edges


def _decode_references(references: Any) -> tuple[list[str], np.ndarray]:
    """Return the name in each `Reference`, and whether it is a control edge."""
    joined = message("anf_ir", "References").FromString(b"".join(references))
    if len(joined.names) == len(references) and _CONTROL_EDGE not in joined.types[:]:
        return texts(joined.names[:]), np.zeros(len(references), bool)
    parsed = [message("anf_ir", "Reference").FromString(each) for each in references]
    is_control = np.array([each.type == _CONTROL_EDGE for each in parsed], bool)
    return texts(each.name for each in parsed), is_control


def _resolve(keys: list[str], wanted: Column[str], target: np.ndarray) -> np.ndarray:
    """Return the node that each input names. Of several, that is the last before its reader."""
    index = dict(zip(keys, count()))
    repeats = len(index) < len(keys)
    index.pop("", None)
    try:
        source = np.array([index[key] for key in wanted.values], np.int32)[wanted.codes]
    except KeyError as error:
        raise GraphError(
            f"the anf_ir graph is truncated or damaged: it lacks the input {error.args[0]!r}"
        ) from None
    if repeats:
        holders = defaultdict(list)
        for node, key in enumerate(keys):
            holders[key].append(node)
        for edge in np.flatnonzero(source >= target).tolist():
            nodes = holders[wanted[edge]]
            source[edge] = nodes[bisect_left(nodes, target[edge]) - 1]
    return source


def _after(leading: list[Any], raw: Column[Any], decoded: Iterable[Any]) -> Column[Any]:
    """Return the decoded column, with `leading` as the values of the first nodes."""
    codes = raw.codes + len(leading)
    codes[: len(leading)] = np.arange(len(leading))
    return Column(codes, [*leading, *decoded])


def _decode_attrs(attributes: tuple[bytes, ...]) -> Attrs:
    entries = map(message("anf_ir", "Entry").FromString, attributes)
    return {text(e.key): decode_value(e.value) for e in entries if e.key not in _DEBUG_ATTRS}
