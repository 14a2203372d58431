"""The reader of MindSpore's anf_ir format (`.pb`, `.meta`)."""

from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from graphmine.errors import GraphError
from graphmine.graph.builder import check, unique_names
from graphmine.graph.store import (
    CONSTANT,
    OPERATOR,
    PARAMETER,
    Column,
    Edges,
    Store,
    encode,
    uniform,
)
from graphmine.graph.values import Attrs
from graphmine.readers.anf_values import decode_constant, decode_outputs, decode_value
from graphmine.readers.schema import message


def read(data: bytes) -> Store:
    """Return the graph in an anf_ir model. Raises `GraphError` if `data` is anything else."""
    try:
        graph = message("anf_ir", "Model").FromString(data).graph
        if not graph.outputs:
            raise GraphError("not a MindSpore anf_ir graph")
        return check(_convert(graph))
    except (DecodeError, UnicodeDecodeError):
        raise GraphError("truncated, or not a MindSpore anf_ir graph") from None


def _convert(graph: Any) -> Store:
    """Lay the nodes out as constants, parameters, operators: that is a topological order."""
    constants = [decode_constant(entry.value) for entry in graph.constants]
    keys = [entry.key for entry in graph.constants] + [each.name for each in graph.parameters]
    first = len(keys)
    names = keys.copy()
    ops = ["Constant"] * len(constants) + ["Parameter"] * len(graph.parameters)
    scopes = [""] * first
    attrs: list[tuple[bytes, ...]] = [()] * first
    types = [b""] * len(constants) + [each.type for each in graph.parameters]
    arity = [0] * first
    references: list[str] = []
    for node in graph.nodes:
        keys.append(node.name)
        names.append(node.full_name)
        ops.append(node.op)
        scopes.append(node.scope)
        attrs.append(tuple(node.attributes[:]))
        types.append(node.type)
        inputs = node.inputs[:]
        arity.append(len(inputs))
        for reference in inputs:
            references.append(reference.name)

    size = len(keys)
    index = dict(zip(keys, range(size), strict=True))
    try:
        source = np.array([index[key] for key in references], np.int32)
    except KeyError as error:
        raise GraphError(f"an operator reads {error.args[0]!r}, which the file lacks") from None
    target = np.repeat(np.arange(size, dtype=np.int32), arity)
    port = (np.arange(len(target)) - np.searchsorted(target, target)).astype(np.int32)

    raw_attrs, raw_types = encode(attrs), encode(types)
    parsed = [message("anf_ir", "Type").FromString(each) for each in raw_types.values]
    is_tuple = np.array([each.HasField("sequence") for each in parsed], bool)[raw_types.codes]
    kind = np.repeat(
        np.array([CONSTANT, PARAMETER, OPERATOR], np.int8),
        [len(constants), first - len(constants), size - first],
    )
    return Store(
        names=unique_names(names, ops),
        kind=kind,
        op=encode(ops),
        scope=encode(scopes),
        attrs=_after([a for a, _ in constants], raw_attrs, map(_decode_attrs, raw_attrs.values)),
        outputs=_after([o for _, o in constants], raw_types, map(decode_outputs, parsed)),
        function=uniform(None, size),
        callee=uniform(None, size),
        minable=kind == OPERATOR,
        edges=Edges(source, np.zeros_like(source), target, port, is_tuple[source]),
        order_edges=np.empty((0, 2), np.int32),
    )


def _after(leading: list[Any], raw: Column[Any], decoded: Any) -> Column[Any]:
    """Return the decoded column, with `leading` as the values of the first nodes."""
    codes = raw.codes + len(leading)
    codes[: len(leading)] = np.arange(len(leading))
    return Column(codes, [*leading, *decoded])


def _decode_attrs(attributes: tuple[bytes, ...]) -> Attrs:
    entries = map(message("anf_ir", "Entry").FromString, attributes)
    return {entry.key: decode_value(entry.value) for entry in entries}
