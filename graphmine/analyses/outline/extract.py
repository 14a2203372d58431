"""One block as a model of its own."""

import warnings

import onnx
import onnx_ir as ir
from onnx_ir.passes.common import RemoveUnusedFunctionsPass

from graphmine.analyses.nest.api import nest
from graphmine.analyses.outline.nodes import (
    graphs_within,
    parameters,
    read_by,
    twin_of,
    values_within,
    with_bodies,
)
from graphmine.analyses.outline.source import Source
from graphmine.errors import GraphError, GraphmineWarning, OptionError
from graphmine.text import plural

_UNLISTED_WEIGHTS_SINCE = 4  # the IR version from which an initializer need not be an input


def cut_out(source: Source, number: int) -> None:
    """Reduce the source's model to one block of `nest`, with its weights."""
    model, blocks = source.model, nest(source.graph).blocks
    if number >= len(blocks):
        has = plural(len(blocks), "block")
        raise OptionError(f"{source.path}: no block {number}; `graphmine nest` finds {has}")
    block = blocks[number]
    members = [source.nodes[name] for name in block.operators]
    graphs = list(graphs_within(model.graph))
    if not set(graphs).issuperset(node.graph for node in members):
        raise OptionError(f"{source.path}: block {number} lies in a local function")
    _infer_types(source)

    order = list(with_bodies(model.graph))
    fixed = _fixed_values(order, graphs)
    outputs = source.results(block.operators)
    outputs = outputs or [value for value in members[-1].outputs if value.name]
    read: dict[ir.Value, None] = {}
    for node in members:  # the list grows by what prepares the block's weights and constants
        for value in _needed(node):
            producer = value.producer()
            if value not in read and value in fixed and producer is not None:
                members.append(producer)
            read[value] = None
    kept = set(members)
    outer = [value for value in read if value.producer() not in kept]
    inputs = [value for value in outer if value not in fixed]
    _check_types(source, number, inputs, outputs)

    for graph in graphs:
        if kept.intersection(graph) or any(value.graph is graph for value in outer):
            graph.inputs.clear()
            graph.outputs.clear()
            graph.initializers.clear()
            graph.remove(list(graph))
    for node in set(order).difference(with_bodies(kept)):
        node.resize_inputs(0)
    model.graph = ir.Graph(
        [_as_input(value) for value in inputs],
        outputs,
        nodes=[node for node in order if node in kept],
        initializers=[value for value in outer if value in fixed],
        opset_imports=dict(model.opset_imports),
        name=block.module or block.name,
    )
    model.ir_version = max(model.ir_version, _UNLISTED_WEIGHTS_SINCE)
    RemoveUnusedFunctionsPass()(model)


def _needed(node: ir.Node) -> list[ir.Value]:
    """Return the outer values that a node reads, or that an annotation of its values names."""
    own = [*node.outputs, *values_within(node)]
    values = [*own, *read_by(node)]
    for value in values:  # the list grows
        values += [each for each in parameters(value) if each not in values]
    return values[len(own) :]


def _fixed_values(order: list[ir.Node], graphs: list[ir.Graph]) -> set[ir.Value]:
    """Return the values that depend on no input."""
    fixed = {value for graph in graphs for value in graph.initializers.values()}
    for node in order:
        if fixed.issuperset(read_by(node)):
            fixed.update(node.outputs)
    return fixed


def _as_input(value: ir.Value) -> ir.Value:
    new = twin_of(value)
    value.replace_all_uses_with(new)
    return new


def _infer_types(source: Source) -> None:
    try:
        inferred = onnx.shape_inference.infer_shapes(source.original, data_prop=True)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
        return
    twins = with_bodies(ir.from_proto(inferred).graph)
    for node, twin in zip(with_bodies(source.model.graph), twins, strict=True):
        for value, typed in zip(node.outputs, twin.outputs, strict=False):
            value.type, value.shape = typed.type, typed.shape


def _check_types(
    source: Source, number: int, inputs: list[ir.Value], outputs: list[ir.Value]
) -> None:
    for value in inputs:
        if value.type is None:
            raise GraphError(
                f"{source.path}: block {number} reads {value.name!r}, "
                "whose type the file does not state and ONNX cannot infer"
            )
    if vague := [value.name for value in (*inputs, *outputs) if value.shape is None]:
        warnings.warn(
            f"{source.path}: the rank of {vague[0]!r} is unknown, "
            "so onnx.checker will refuse the block's model, though onnxruntime runs it",
            GraphmineWarning,
            stacklevel=4,
        )
