"""Filling in the shapes that an ONNX file does not state, with ONNX's own inference."""

import math
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

import onnx

from graphmine.ir.table import CONSTANT_OP

MOST_ELEMENTS = 1024  # of a tensor that inference may read; larger ones hold no shapes
_MOST_CALLED = 1_000_000  # operators, as inference goes through a function anew for each call


def with_shapes(model: Any) -> Any:
    """Return the model with inferred shapes, or as it is if it has all or inference fails.

    This empties the model's large initializers. No other file is opened.
    """
    graphs = list(_graphs(model.graph))
    if all(map(_states_shapes, graphs)) or not can_follow_calls(model):
        return model
    try:
        for graph in graphs:
            _sort(graph)
            for tensor in graph.initializer:
                if math.prod(tensor.dims) > MOST_ELEMENTS:
                    _empty(tensor)
        return onnx.shape_inference.infer_shapes(model, data_prop=True)
    except (CycleError, onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
        return model
    except (ValueError, RuntimeError, IndexError, MemoryError):  # as C++ errors arrive
        return model


def can_follow_calls(model: Any) -> bool:
    """Tell whether a model's functions are free of recursion, and small enough once inlined."""
    try:
        return _called_size(model) <= _MOST_CALLED
    except CycleError:
        return False


def in_order(graph: Any) -> list[int]:
    """Return the positions of a graph's or a function's nodes, in topological order."""
    makers: dict[str, int] = {}
    for index, node in enumerate(graph.node):
        for value in filter(None, node.output):
            makers.setdefault(value, index)
    needs = {
        index: [makers[value] for value in _reads(node) if value in makers]
        for index, node in enumerate(graph.node)
    }
    if any(maker > index for index, before in needs.items() for maker in before):
        return list(TopologicalSorter(needs).static_order())
    return list(needs)


def _bodies(node: Any) -> list[Any]:
    return [g for each in node.attribute for g in ([each.g] if each.HasField("g") else each.graphs)]


def _graphs(graph: Any) -> Iterator[Any]:
    """Yield a graph or a function after the graphs inside it."""
    for node in graph.node:
        for body in _bodies(node):
            yield from _graphs(body)
    yield graph


def _states_shapes(graph: Any) -> bool:
    stated = {""} | {
        each.name
        for each in (*graph.value_info, *graph.output)
        if each.type.tensor_type.HasField("shape")
    }
    return all(node.op_type == CONSTANT_OP or stated.issuperset(node.output) for node in graph.node)


def _called_size(model: Any) -> int:
    """Return the operators of the largest function, once inlined. Recursion raises `CycleError`."""
    calls: dict[Any, list[Any]] = {}
    for function in model.functions:
        calls[function.domain, function.name, function.overload] = [
            (node.domain, node.op_type, node.overload)
            for graph in _graphs(function)
            for node in graph.node
        ]
    sizes: dict[Any, int] = {}
    for name in TopologicalSorter(calls).static_order():
        sizes[name] = 1 + sum(sizes[callee] for callee in calls.get(name, ()))
    return max(sizes.values(), default=0)


def _sort(graph: Any) -> None:
    """Put the nodes in topological order, which inference takes for granted."""
    if (order := in_order(graph)) != sorted(order):
        nodes = [graph.node[index].SerializeToString() for index in order]
        del graph.node[:]
        graph.node.extend(map(onnx.NodeProto.FromString, nodes))


def _reads(node: Any) -> list[str]:
    values = list(node.input)
    for body in _bodies(node):
        own = {each.name for each in (*body.input, *body.initializer)}
        own.update(value for inner in body.node for value in inner.output)
        read = [value for inner in body.node for value in _reads(inner)]
        values += [v for v in (*read, *(each.name for each in body.output)) if v not in own]
    return values


def _empty(tensor: Any) -> None:
    """Inference copies the model twice, so leave it only the type of a weight."""
    for field in tensor.DESCRIPTOR.fields:
        if field.name.endswith("_data"):
            tensor.ClearField(field.name)
    tensor.data_location = onnx.TensorProto.EXTERNAL
