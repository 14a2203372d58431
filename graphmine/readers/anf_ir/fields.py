"""The nodes of an anf_ir graph as columns, read without a Python step for each node.

Protobuf merges messages that are joined end to end. A batch of nodes therefore parses as a single
`Nodes` message, in which each field is a column. A marker after each node shows where its inputs
and its attributes end.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from graphmine.ir.columns import Column, encode
from graphmine.ir.table import CONSTANT_OP
from graphmine.readers.protobuf.schema import message, texts

_BATCH = 4096
_CONTROL_EDGE = 1
_MARKER = b"\x0a\x02\x0a\x00" + b"\x2a\x00"  # an input without a name, and an empty attribute


class NodeFields(NamedTuple):
    """Constants, then parameters, then operators."""

    keys: Column[Any]  # what inputs refer to; code 0 is the empty key. Not decoded
    names: list[str]
    ops: Column[str]
    scopes: Column[str]
    types: Column[bytes]
    attrs: Column[tuple[bytes, ...]]
    wanted: np.ndarray  # for each input, a code of `keys`
    consumer: np.ndarray  # for each input, the node that has it
    is_control: np.ndarray


class _Batch(NamedTuple):
    """Some nodes. In `inputs` and `attributes`, an empty entry follows those of each node."""

    keys: list[Any]
    names: list[Any]
    ops: list[Any]
    scopes: list[Any]
    types: list[bytes]
    attributes: list[bytes]
    inputs: list[Any]
    control: Sequence[int] = ()  # the positions of control edges in `inputs`


class _Encoder:
    """Builds a column in batches, so that a million equal scopes never exist at once."""

    def __init__(self, first: Any) -> None:
        self.index: dict[Any, int] = defaultdict(count(1).__next__, {first: 0})
        self._codes: list[np.ndarray] = []

    def encode(self, items: list[Any]) -> np.ndarray:
        return np.fromiter(map(self.index.__getitem__, items), np.int32, len(items))

    def extend(self, items: list[Any]) -> None:
        self._codes.append(self.encode(items))

    def finish(self) -> Column[Any]:
        return Column(np.concatenate(self._codes), list(self.index))


def read_fields(graph: Any) -> NodeFields:
    """Return the fields of all nodes of a `Graph` message."""
    keys, ops, scopes = _Encoder(""), _Encoder(CONSTANT_OP), _Encoder("")
    types, attributes = _Encoder(b""), _Encoder(b"")
    names: list[Any] = []
    inputs, control = [], []
    for batch in _batches(graph):
        names += batch.names
        keys.extend(batch.keys)
        ops.extend(batch.ops)
        scopes.extend(batch.scopes)
        types.extend(batch.types)
        attributes.extend(batch.attributes)
        inputs.append(keys.encode(batch.inputs))
        control.append(np.zeros(len(batch.inputs), bool))
        control[-1][list(batch.control)] = True
    wanted = np.concatenate(inputs)
    real = wanted != 0
    return NodeFields(
        keys.finish(),
        texts(names),
        _decoded(ops.finish()),
        _decoded(scopes.finish()),
        types.finish(),
        _group(attributes.finish()),
        wanted[real],
        np.cumsum(~real, dtype=np.int32)[real],
        np.concatenate(control)[real],
    )


def _decoded(column: Column[Any]) -> Column[str]:
    return Column(column.codes, texts(column.values))


def _batches(graph: Any) -> Iterator[_Batch]:
    yield _leaves(CONSTANT_OP, [(each.key, b"") for each in graph.constants])
    yield _leaves("Parameter", [(each.name, each.type) for each in graph.parameters])
    for start in range(0, len(graph.nodes), _BATCH):
        nodes = graph.nodes[start : start + _BATCH]
        yield _all_at_once(nodes) or _one_by_one(nodes)


def _leaves(op: str, leaves: list[tuple[Any, bytes]]) -> _Batch:
    keys, types, size = [key for key, _ in leaves], [each for _, each in leaves], len(leaves)
    return _Batch(keys, keys, [op] * size, [""] * size, types, [b""] * size, [""] * size)


def _all_at_once(nodes: list[bytes]) -> _Batch | None:
    """Return the batch, unless a missing field or a control edge keeps the columns out of step."""
    joined = message("anf_ir", "Nodes").FromString(_MARKER.join(nodes) + _MARKER)
    blank = [""] * len(nodes)  # for a field that no node has
    columns = [
        each[:] or blank for each in (joined.names, joined.full_names, joined.ops, joined.scopes)
    ]
    types = joined.types[:] or [b""] * len(nodes)
    attributes, inputs = joined.attributes[:], joined.inputs.names[:]
    sizes = {*map(len, columns), len(types), attributes.count(b""), inputs.count("")}
    if sizes != {len(nodes)} or _CONTROL_EDGE in joined.inputs.types[:]:
        return None
    keys, names, ops, scopes = columns
    return _Batch(keys, names, ops, scopes, types, attributes, inputs)


def _one_by_one(nodes: list[bytes]) -> _Batch:
    control: list[int] = []
    batch = _Batch([], [], [], [], [], [], [], control)
    for node in map(message("anf_ir", "Node").FromString, nodes):
        fields = node.name, node.full_name, node.op, node.scope, node.type
        for column, value in zip(batch[:5], fields, strict=True):
            column.append(value)
        batch.attributes.extend([*filter(None, node.attributes), b""])
        for reference in node.inputs:
            if not reference.name:
                raise DecodeError("an input has no name")
            if reference.type == _CONTROL_EDGE:
                control.append(len(batch.inputs))
            batch.inputs.append(reference.name)
        batch.inputs.append("")
    return batch


def _group(attributes: Column[bytes]) -> Column[tuple[bytes, ...]]:
    """Split one row of attributes into those of each node, which end with an empty one."""
    packed = attributes.codes.tobytes()
    ends = (np.flatnonzero(attributes.codes == 0) + 1) * attributes.codes.itemsize
    groups = encode(packed[start:end] for start, end in pairwise([0, *ends.tolist()]))
    codes = (np.frombuffer(group, np.int32)[:-1].tolist() for group in groups.values)
    return Column(groups.codes, [tuple(attributes.values[c] for c in group) for group in codes])
