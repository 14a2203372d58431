"""A model in onnx-ir: walking it, and comparing its constants.

A `quantization_annotation` names a tensor and its parameters, such as a scale, and a function can
hold none. So each of these values is *pinned*: it stays in its graph under its name, if need be as
the output of a call.
"""

import hashlib
from collections.abc import Hashable, Iterable, Iterator

import onnx_ir as ir

from graphmine.ir.table import CONSTANT_OP

_NAMES = "quant_parameter_tensor_names"  # the key of onnx-ir in `Value.meta`
_PARAMETERS = "graphmine.quantization_parameters"  # those as values; only pinned values have it


def bodies(node: ir.Node) -> list[ir.Graph]:
    """Return the graphs among a node's attributes, in the reader's order: then before else."""
    found: list[ir.Graph] = []
    for _, attr in sorted(node.attributes.items(), reverse=True):
        if is_body(attr):
            found += [attr.value] if attr.type == ir.AttributeType.GRAPH else attr.value
    return found


def graph_of(thing: ir.Node | ir.Value) -> ir.Graph:
    """Return the graph that holds a node or a value."""
    assert isinstance(thing.graph, ir.Graph)
    return thing.graph


def is_body(attr: ir.Attr) -> bool:
    """Tell whether an attribute holds graphs, as the branches of an `If` do."""
    return attr.type in (ir.AttributeType.GRAPH, ir.AttributeType.GRAPHS) and not attr.is_ref()


def graphs_within(graph: ir.Graph) -> Iterator[ir.Graph]:
    """Yield a graph, and then the bodies in it, depth first."""
    yield graph
    for node in graph:
        for body in bodies(node):
            yield from graphs_within(body)


def with_bodies(nodes: Iterable[ir.Node]) -> Iterator[ir.Node]:
    """Yield each node, followed by the nodes of its bodies."""
    for node in nodes:
        yield node
        for body in bodies(node):
            yield from with_bodies(body)


def values_within(node: ir.Node) -> list[ir.Value]:
    """Return the values that a node's bodies define, at any depth."""
    graphs = (graph for body in bodies(node) for graph in graphs_within(body))
    return [value for graph in graphs for value in _values(graph)]


def read_by(node: ir.Node) -> list[ir.Value]:
    """Return a node's inputs, and the outer values that its bodies capture."""
    own = set(values_within(node))
    read = dict.fromkeys(value for each in with_bodies([node]) for value in each.inputs)
    return [value for value in read if value is not None and value not in own]


def sort(model: ir.Model) -> None:
    """Put all nodes in topological order, moving as few as it takes."""
    model.graph.sort()
    for function in model.functions.values():
        function.sort()


def operators_of(model: ir.Model) -> list[ir.Node]:
    """Return the operators of all graphs and functions, in the order of the reader's store."""
    roots = [model.graph, *(function.graph for function in model.functions.values())]
    return [node for root in roots for node in operators_within(root)]


def operators_within(root: ir.Graph) -> list[ir.Node]:
    """Return the nodes of a graph and of its bodies, but for constants."""
    return [node for graph in graphs_within(root) for node in graph if not is_constant(node)]


def count_calls(graph: ir.Graph, functions: list[ir.Function]) -> dict[ir.Function, int]:
    """Return how many copies of each function there would be with all of them inlined."""
    counts, named = dict.fromkeys(functions, 0), {each.identifier(): each for each in functions}
    pending = [graph]
    while pending:
        for node in with_bodies(pending.pop()):
            if (function := named.get(node.op_identifier())) is not None:
                counts[function] += 1
                pending.append(function.graph)
    return counts


def is_constant(node: ir.Node) -> bool:
    """Tell whether a node is a well-formed `Constant`, which the reader counts as no operator."""
    is_whole = bool(node.attributes and node.outputs and not node.inputs)
    return (node.domain, node.op_type) == ("", CONSTANT_OP) and is_whole


def constant_of(value: ir.Value) -> ir.Attr | None:
    """Return the attribute of a `Constant` node for a value that no caller can change."""
    if (node := value.producer()) is not None:
        attr = next(iter(node.attributes.values())) if is_constant(node) else None
        return None if attr is None or attr.is_ref() else attr
    if value.const_value is None or value.is_graph_input():
        return None
    return ir.AttrTensor("value", value.const_value)


def content(attr: ir.Attr) -> Hashable:
    """Return a key that is equal for attributes of one type, bits and notes, by any name."""
    note = attr.doc_string or None
    if attr.is_ref():
        return attr.ref_attr_name
    if attr.type == ir.AttributeType.TENSOR:
        return tensor_content(attr.value), note
    if attr.type == ir.AttributeType.TENSORS:
        return tuple(map(tensor_content, attr.value)), note
    nameless = ir.Attr("", attr.type, attr.value, doc_string=note)
    return ir.serde.serialize_attribute(nameless).SerializeToString()


def tensor_content(tensor: ir.TensorProtocol | None) -> Hashable:
    """Return a key that equal tensors share. An external one is known by its place, unread."""
    if tensor is None:
        return None
    notes = tensor.doc_string or None, tuple(sorted(tensor.metadata_props.items()))
    described = tensor.dtype.name, str(tensor.shape), notes
    if isinstance(tensor, ir.ExternalTensor):
        return described, str(tensor.location), tensor.offset, tensor.length
    if tensor.dtype == ir.DataType.STRING:
        return described, tuple(ir.serde.serialize_tensor(tensor).string_data)
    return described, hashlib.sha256(tensor.tobytes()).digest()


def twin_of(value: ir.Value) -> ir.Value:
    """Return a new value with the name, type and notes of `value`."""
    twin = ir.Value(name=value.name, type=value.type, shape=value.shape)
    twin.doc_string = value.doc_string
    twin.metadata_props.update(value.metadata_props)
    twin.meta.update(value.meta)
    return twin


def pin_annotated(graph: ir.Graph, outer: dict[str | None, ir.Value] | None = None) -> None:
    """Pin the values that the annotations of a graph and its bodies name."""
    own = list(_values(graph))
    visible = (outer or {}) | {value.name: value for value in own}
    for value in own:
        if names := annotation(value):
            value.meta[_PARAMETERS] = [visible[name] for name in names.values() if name in visible]
            for parameter in parameters(value):
                parameter.meta.setdefault(_PARAMETERS, [])
    for node in graph:
        for body in bodies(node):
            pin_annotated(body, visible)


def is_pinned(value: ir.Value) -> bool:
    return _PARAMETERS in value.meta


def annotation(value: ir.Value) -> dict[str, str]:
    """Return the name of each parameter of a value's quantization, by its role."""
    return value.meta.get(_NAMES) or {}


def parameters(value: ir.Value) -> list[ir.Value]:
    """Return the values that a value's annotation names."""
    return value.meta.get(_PARAMETERS, [])


def pins_within(node: ir.Node) -> bool:
    """Tell whether a body of the node has a pinned value, for which no other copy can stand."""
    return any(map(is_pinned, values_within(node)))


def annotations(model: ir.Model) -> set[tuple[str | None, str, str, bool]]:
    """Return `(tensor, role, parameter, whether that exists)` for all outside functions."""
    values = [value for graph in graphs_within(model.graph) for value in _values(graph)]
    names = {value.name for value in values}
    return {
        (value.name, role, name, name in names)
        for value in values
        for role, name in annotation(value).items()
    }


def _values(graph: ir.Graph) -> Iterator[ir.Value]:
    yield from graph.inputs
    yield from graph.initializers.values()
    for node in graph:
        yield from node.outputs
