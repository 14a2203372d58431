"""Conversions between a `Store` and networkx."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

from graphmine.errors import GraphError
from graphmine.graph.builder import Builder
from graphmine.graph.store import KINDS, NO_PORT, OPERATOR, Store
from graphmine.graph.values import Outputs, TensorType

if TYPE_CHECKING:
    import networkx as nx


def node_data(store: Store, node: int) -> dict[str, Any]:
    """Return the networkx attributes of one node. Changing them does not touch the store."""
    attrs = store.attrs[node]
    return {
        "kind": KINDS[store.kind[node]],
        "op": store.op[node],
        "scope": store.scope[node],
        "attrs": copy.deepcopy(attrs) if attrs else {},
        "outputs": store.outputs[node],
        "function": store.function[node],
        "callee": store.callee[node],
        "minable": bool(store.minable[node]),
    }


def to_networkx(store: Store) -> nx.MultiDiGraph:
    """Return the store as a `MultiDiGraph` whose nodes are the names."""
    import networkx as nx

    graph = nx.MultiDiGraph()
    names = store.names
    graph.add_nodes_from((name, node_data(store, node)) for node, name in enumerate(names))
    for source, output, target, port, whole in zip(*(a.tolist() for a in store.edges), strict=True):
        data = {"port": None if port == NO_PORT else port, "output": output}
        graph.add_edge(names[source], names[target], **(data | {"whole": True} if whole else data))
    for source, target in store.order_edges.tolist():
        graph.add_edge(names[source], names[target], port=None, output=None, order_only=True)
    return graph


def from_networkx(graph: nx.DiGraph, op: str = "op") -> Store:
    """Return the store of a directed networkx graph whose attribute `op` holds the types."""
    import networkx as nx

    if not isinstance(graph, nx.DiGraph):
        raise GraphError(f"expected a networkx DiGraph or MultiDiGraph, not {type(graph).__name__}")
    builder = Builder()
    nodes = {key: _add_node(builder, key, data, op) for key, data in graph.nodes(data=True)}
    for source, target, data in graph.edges(data=True):
        if data.get("order_only"):
            builder.order(nodes[source], nodes[target])
            continue
        port, output = (_index(data, field, source, target) for field in ("port", "output"))
        builder.connect(nodes[source], nodes[target], port, output or 0, bool(data.get("whole")))
    return builder.finish()


def _add_node(builder: Builder, key: Any, data: Mapping[str, Any], op: str) -> int:
    def text(field: str) -> str | None:
        return None if data.get(field) is None else str(data[field])

    kind = text("kind") or KINDS[OPERATOR]
    if kind not in KINDS:
        raise GraphError(f"node {key!r} has kind {kind!r}; expected one of {', '.join(KINDS)}")
    if kind == KINDS[OPERATOR] and text(op) is None:
        raise GraphError(f"node {key!r} has no {op!r} attribute to give its operator type")
    attrs = data.get("attrs")
    if attrs is not None and not isinstance(attrs, Mapping):
        raise GraphError(f"node {key!r}: 'attrs' must be a dict, not {type(attrs).__name__}")
    return builder.add(
        str(key),
        text(op) or ("" if kind == KINDS[OPERATOR] else kind.capitalize()),
        kind=KINDS.index(kind),
        scope=text("scope") or "",
        attrs=copy.deepcopy(dict(attrs)) if attrs else None,
        outputs=_outputs(key, data.get("outputs")),
        function=text("function"),
        callee=text("callee"),
        minable=bool(data.get("minable", True)),
    )


def _outputs(key: Any, outputs: Any) -> Outputs:
    if outputs is None:
        return None
    try:
        return tuple(_tensor_type(output) for output in outputs)
    except (TypeError, ValueError, OverflowError):
        raise GraphError(f"node {key!r}: 'outputs' must be a list of (dtype, shape)") from None


def _tensor_type(output: Any) -> TensorType:
    if isinstance(output, Mapping):
        output = output.get("dtype"), output.get("shape")
    dtype, shape = (None, None) if output is None else output
    if isinstance(output, str) or isinstance(shape, str):
        raise TypeError
    if shape is not None:
        shape = tuple(
            size if size is None or isinstance(size, str) else int(size) for size in shape
        )
    return TensorType(None if dtype is None else str(dtype), shape)


def _index(data: Mapping[str, Any], field: str, source: Any, target: Any) -> int | None:
    value: Any = data.get(field)
    if value is None:
        return None
    if not (isinstance(value, Real) and 0 <= float(value) < 2**31 and float(value).is_integer()):
        raise GraphError(
            f"edge {source!r} -> {target!r} has {field} {value!r}; expected a whole number from 0"
        )
    return int(float(value))
