"""Replacing copies by calls of one function.

The first copy's nodes become the function's body, so the blocks within it can be replaced next, in
the same way. What a copy reads is therefore taken from the model as it is by then, not from the
file's graph: a constant may have become an input of the function around it, and two constants one.

The body keeps only the names, types and notes that hold for all its copies.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from copy import deepcopy
from typing import NamedTuple

import onnx_ir as ir

from graphmine.analyses.outline.names import Names, shared_ending
from graphmine.analyses.outline.nodes import (
    bodies,
    constant_of,
    content,
    graph_of,
    is_body,
    is_pinned,
    tensor_content,
    twin_of,
    with_bodies,
)
from graphmine.ir.facts import MAX_VALUES
from graphmine.ir.table import CONSTANT_OP

_Noted = ir.Node | ir.Value | ir.Graph


class Copy:
    """One copy of a block: some nodes of one graph, which a call named `name` may replace.

    `results` are its values that others need, as `Source.results` gives them.
    """

    def __init__(self, nodes: Sequence[ir.Node], results: Iterable[ir.Value], name: str) -> None:
        self.nodes, self.results, self.name = nodes, set(results), name
        self.all_nodes = list(with_bodies(nodes))
        self.bodies = [body for node in self.all_nodes for body in bodies(node)]
        self.values = [value for node in self.all_nodes for value in node.outputs]
        self.values += [v for b in self.bodies for v in (*b.inputs, *b.initializers.values())]

    def wiring(self) -> Hashable:
        """Return a key that copies must share to call one function.

        It holds all that an input or an attribute of the function cannot vary.
        """
        number: dict[ir.Value | None, int] = {v: place for place, v in enumerate(self.values)}
        number[None] = -1
        nodes = [
            (
                node.op_identifier(),
                tuple(number.get(value) for value in _trimmed(node.inputs)),
                tuple(place for place, value in enumerate(node.outputs) if value.name),
                tuple(attr.name for attr in node.attributes.values() if is_body(attr)),
            )
            for node in self.all_nodes
        ]
        graphs = [
            (
                len(body),
                tuple(str(value.type) for value in (*body.inputs, *body.outputs)),
                tuple(number.get(value, value) for value in body.outputs),
                tuple(tensor_content(value.const_value) for value in body.initializers.values()),
            )
            for body in self.bodies
        ]
        return *nodes, *graphs, tuple(len(node.outputs) for node in self.all_nodes)


def _trimmed(inputs: Sequence[ir.Value | None]) -> Sequence[ir.Value | None]:
    """Return the inputs without the omitted ones at their end."""
    return inputs[: max((n for n, value in enumerate(inputs, 1) if value is not None), default=0)]


class _Operand(NamedTuple):
    """What the copies read from outside in the same places."""

    values: tuple[ir.Value, ...]  # one per copy
    readers: list[tuple[ir.Node, int]]  # in the first copy, with the port


def make_function(
    copies: Sequence[Copy], domain: str, name: str, settings: set[ir.Value]
) -> tuple[ir.Function, list[ir.Node]]:
    """Replace copies of one wiring by calls. Return the function and the calls, unsorted.

    `settings` are the initializers that are no weights, and so may move into the function.
    """
    first = copies[0]
    names = Names(value.name for value in first.values if value.is_initializer())
    last = [place for place, v in enumerate(first.values) if v.producer() is first.nodes[-1]]
    returned = sorted({at for c in copies for at, v in enumerate(c.values) if v in c.results})
    returned = returned or [place for place in last if first.values[place].name]  # dead code
    operands = _operands(copies)
    inputs, constants, passed = _bind(operands, copies, settings, names)
    parameters, arguments = _lift_attributes(copies)

    calls = []
    for row, copy in enumerate(copies):
        results = [copy.values[place] for place in returned]
        call = ir.Node(
            domain,
            name,
            [each.values[row] for each in passed],
            arguments[row],
            outputs=[twin_of(value) for value in results],
            name=copy.name,
        )
        calls.append(call)
    for copy, call in zip(copies, calls, strict=True):  # only now, as calls read one another
        inside, graph = set(copy.all_nodes), graph_of(copy.nodes[0])
        for place, result in zip(returned, call.outputs, strict=True):
            _redirect(copy.values[place], result, inside)
        graph.insert_after(copy.nodes[-1], call)
        graph.remove(copy.nodes)
    generalise(copies, names)
    for copy in copies[1:]:
        for node in copy.all_nodes:
            node.resize_inputs(0)
    _drop_unused(value for operand in operands for value in operand.values)
    outputs = [first.values[place] for place in returned]
    graph = ir.Graph(inputs, outputs, nodes=[*constants, *first.nodes], name=name)
    return ir.Function(domain, name, graph=graph, attributes=parameters), calls


def _operands(copies: Sequence[Copy]) -> list[_Operand]:
    """Return what the copies read from outside.

    Two ports share an operand only if they read one value in every copy.
    """
    readers, own = defaultdict(list), {None, *copies[0].values}
    for nodes in zip(*(copy.all_nodes for copy in copies), strict=True):
        for port, value in enumerate(nodes[0].inputs):
            if value not in own:
                readers[tuple(node.inputs[port] for node in nodes)].append((nodes[0], port))
    return [_Operand(*each) for each in readers.items()]


def _bind(
    operands: list[_Operand], copies: Sequence[Copy], settings: set[ir.Value], names: Names
) -> tuple[list[ir.Value], list[ir.Node], list[_Operand]]:
    """Let the first copy read new inputs and constants. Return those, and the inputs' operands."""
    inside = {node for copy in copies for node in copy.all_nodes}
    inputs, passed = [], []
    constants: dict[Hashable, ir.Node] = {}
    merged: dict[ir.Node, list[ir.Value]] = defaultdict(list)  # the values that each stands for
    for operand in operands:
        if (attr := _equal_constant(operand.values, settings, inside)) is None:
            source = new_input(operand.values, copies, names)
            inputs.append(source)
            passed.append(operand)
        else:
            if (key := (attr.name, content(attr))) not in constants:
                name = names.take("constant")
                outputs = [ir.Value(name=name)]
                constants[key] = ir.Node("", CONSTANT_OP, [], [attr], outputs=outputs, name=name)
            source = constants[key].outputs[0]
            merged[constants[key]] += operand.values
        for node, port in operand.readers:
            node.replace_input_with(port, source)
    for node, values in merged.items():
        describe_constant(node, values)
    return inputs, list(constants.values()), passed


def _equal_constant(
    values: Sequence[ir.Value], settings: set[ir.Value], inside: set[ir.Node]
) -> ir.Attr | None:
    """Return the constant that all of `values` are. A large one is never stored twice."""
    keys, attr = set(), None
    for value in dict.fromkeys(values):
        if (attr := constant_of(value)) is None or isinstance(attr.value, ir.ExternalTensor):
            return None
        if is_pinned(value) or (value.producer() is None and value not in settings):
            return None
        is_large = attr.type == ir.AttributeType.TENSOR and attr.value.size > MAX_VALUES
        if is_large and not inside.issuperset(value.consumers()):
            return None
        keys.add((attr.name, content(attr)))
    return attr if len(keys) == 1 else None


def _lift_attributes(copies: Sequence[Copy]) -> tuple[list[ir.Attr], list[list[ir.Attr]]]:
    """Make the attributes that differ the function's. Return those, and what each call sets.

    A call omits what its copy did, which leaves the operator's default.
    """
    parameters: dict[Hashable, ir.Attr] = {}
    arguments: list[list[ir.Attr]] = [[] for _ in copies]
    names = Names()
    for nodes in zip(*(copy.all_nodes for copy in copies), strict=True):
        given = {a.name: a for node in nodes for a in node.attributes.values() if not is_body(a)}
        for name, sample in given.items():
            attrs = [node.attributes.get(name) for node in nodes]
            keys = tuple(None if attr is None else content(attr) for attr in attrs)
            if len(set(keys)) == 1 and not sample.is_ref():
                continue
            if (key := (name, keys)) not in parameters:
                new = names.take(name)
                parameters[key] = ir.Attr(new, sample.type, None)
                for attr, listed in zip(attrs, arguments, strict=True):
                    if attr is not None:
                        listed.append(_renamed(attr, new))
            nodes[0].attributes[name] = ir.RefAttr(name, parameters[key].name, sample.type)
    return list(parameters.values()), arguments


def _renamed(attr: ir.Attr, name: str) -> ir.Attr:
    return ir.Attr(name, attr.type, attr.value, attr.ref_attr_name, doc_string=attr.doc_string)


def _redirect(old: ir.Value, new: ir.Value, inside: set[ir.Node]) -> None:
    """Let all but the nodes `inside` read `new`."""
    for node, port in old.uses():
        if node not in inside:
            node.replace_input_with(port, new)
    if old.is_graph_output():
        outputs = graph_of(old).outputs
        for place in [place for place, value in enumerate(outputs) if value is old]:
            outputs[place] = new


def _drop_unused(values: Iterable[ir.Value]) -> None:
    """Remove the constants that have moved into the function."""
    for value in dict.fromkeys(values):
        if constant_of(value) is not None and not value.uses() and not value.is_graph_output():
            if (node := value.producer()) is not None:
                graph_of(node).remove(node)
            else:
                del graph_of(value).initializers[str(value.name)]


def generalise(copies: Sequence[Copy], names: Names) -> None:
    """Leave the first copy only the names, types and notes that all copies share.

    `names` are those that the function's values have taken.
    """
    node_names = Names(["constant"])
    for nodes in zip(*(copy.all_nodes for copy in copies), strict=True):
        nodes[0].name = node_names.take(_shared_name(nodes, copies) or nodes[0].op_type)
        _keep_shared_notes(nodes[0], nodes)
        for name, attr in nodes[0].attributes.items():
            if is_body(attr) and any(
                n.attributes[name].doc_string != attr.doc_string for n in nodes
            ):
                attr.doc_string = None
    for graphs in zip(*(copy.bodies for copy in copies), strict=True):
        if any(graph.name != graphs[0].name for graph in graphs):
            graphs[0].name = shared_ending(graph.name for graph in graphs) or "body"
        _keep_shared_notes(graphs[0], graphs)
    for values in zip(*(copy.values for copy in copies), strict=True):
        value, producer = values[0], values[0].producer()
        if value.name:
            if not value.is_initializer():  # a body's own, which is the same in all copies
                value.name = names.take(f"{producer.name}_output" if producer else "carried")
            _describe(value, values)


def new_input(values: Sequence[ir.Value], copies: Sequence[Copy], names: Names) -> ir.Value:
    """Return a function's input, for the value that each copy reads."""
    first = values[0]
    if any(value.producer() for value in values):
        name = ""
    elif first.is_initializer():  # exporters call many of them `val_7` or the like
        is_weight = first.shape and first.dtype and first.dtype.is_floating_point()
        name = shared_ending(value.name for value in values) or ("weight" if is_weight else "")
    else:
        name = _shared_name(values, copies)
    value = ir.Value(name=names.take(name or "input"))
    _describe(value, values)
    return value


def describe_constant(node: ir.Node, values: Sequence[ir.Value]) -> None:
    """Give a function's new `Constant` the notes of all the constants that it stands for."""
    _keep_shared_notes(node.outputs[0], values)
    producers = [producer for value in values if (producer := value.producer()) is not None]
    if len(producers) == len(values):
        _keep_shared_notes(node, producers)


def _shared_name(things: Sequence[ir.Node | ir.Value], copies: Sequence[Copy]) -> str:
    """Return the ending that the names share, without their modules and numbers such as `_7`."""
    names = [
        (thing.name or "").removeprefix(f"{copy.name}/").removeprefix(f"{copy.name}.")
        for thing, copy in zip(things, copies, strict=True)
    ]
    return shared_ending(re.sub(r"_\d+$", "", name) for name in names)


def _describe(value: ir.Value, copies: Sequence[ir.Value]) -> None:
    """Give `value` the type, the shape and the notes on which all `copies` agree."""
    kind, shape = copies[0].type, copies[0].shape
    denotations = set(map(_denotations, copies))
    value.type = kind if all(each.type == kind for each in copies) else None
    value.shape = shape if value.type and all(each.shape == shape for each in copies) else None
    if len(denotations) > 1:
        value.type = deepcopy(value.type)
        for level in _levels(value.type):
            level.denotation = None
        value.shape = None if value.shape is None else ir.Shape(value.shape.dims)
    _keep_shared_notes(value, copies)


def _denotations(value: ir.Value) -> tuple[str | None, ...]:
    """Return what a value's type and axes are said to mean, which their `==` overlooks."""
    axes = [] if value.shape is None else map(value.shape.get_denotation, range(len(value.shape)))
    return *(level.denotation for level in _levels(value.type)), *axes


def _levels(kind: ir.TypeProtocol | None) -> list[ir.TypeProtocol]:
    """Return a type, and that of its elements if it is a container, and so on."""
    if isinstance(kind, ir.SequenceType | ir.OptionalType):
        return [kind, *_levels(kind.elem_type)]
    return [] if kind is None else [kind]


def _keep_shared_notes(target: _Noted, copies: Sequence[_Noted]) -> None:
    """Give `target` the doc string and the metadata on which all `copies` agree."""
    first = copies[0]
    shared = {
        key: note
        for key, note in first.metadata_props.items()
        if all(each.metadata_props.get(key) == note for each in copies)
    }
    is_shared = all(each.doc_string == first.doc_string for each in copies)
    target.doc_string = first.doc_string if is_shared else None
    target.metadata_props.clear()
    target.metadata_props.update(shared)
