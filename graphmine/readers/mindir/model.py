"""From the messages of MindIR to a store."""

from functools import cache
from typing import Any, NamedTuple

from graphmine.errors import GraphError
from graphmine.ir.facts import INPUT, WEIGHT, Facts
from graphmine.ir.store import Store
from graphmine.ir.table import CALL, CONSTANT_OP, Dialect
from graphmine.ir.values import Attrs, Outputs, TensorType
from graphmine.readers import limits
from graphmine.readers.bodies import Body, Node, constant, link, parameter
from graphmine.readers.mindir.tensors import StoredTensors
from graphmine.readers.mindir.values import (
    decode_constant,
    decode_type,
    decode_value,
    is_type,
    tensor_type,
)
from graphmine.readers.origin import Origin
from graphmine.readers.protobuf.schema import decoding, message, named, names, text, texts

_WHAT = "MindIR graph"
_REFERENCE = "REF::"
_BUILT_IN = ("MetaFuncGraph::", "ClassType::")  # references to things that no file holds


class _Attributes(NamedTuple):
    """What the attributes of an operator say."""

    attrs: Attrs
    outputs: Outputs
    is_tuple: bool


def read(data: bytes, origin: Origin | None = None) -> Store:
    """Return the main graph and the function bodies of a MindIR model.

    `origin` is the file that holds `data`. Without one, large tensors have no values.
    """
    with decoding(_WHAT):
        model = message("mindir", "Model").FromString(data)
        if not model.graph.outputs:
            raise GraphError(f"the {_WHAT} is truncated or damaged: it has no output")
        limits.check_nodes(sum(len(graph.nodes) for graph in (model.graph, *model.functions)))
        tensors = StoredTensors(origin, len(data)) if origin else None
        return link(_Converter(model, tensors).bodies(), _WHAT, Dialect.MINDSPORE)


class _Converter:
    def __init__(self, model: Any, tensors: StoredTensors | None) -> None:
        self._tensors = tensors
        self._indices = {name: index for index, name in enumerate(names(model.functions))}
        self._main = text(model.graph.name)
        self._graphs = dict(named([model.graph, *model.functions]))
        self._graphs[self._main] = model.graph
        self._primitives = {
            name: (text(each.op), tuple(each.attributes)) for name, each in named(model.primitives)
        }
        # The file has each constant once, in the first graph that reads it. Bodies are values too.
        function = (TensorType("function", None),)
        self._constants = {name: constant(name, {"value": name}, function) for name in self._graphs}
        self._attributes = cache(_decode_attributes)
        self._constant = cache(lambda data: decode_constant(_attribute(data)))

    def bodies(self) -> list[Body]:
        bodies = [self._body(name, graph) for name, graph in self._graphs.items()]
        defined = [body.defined() for body in bodies]
        capturable = set().union(*defined) - self._constants.keys()
        for body, own in zip(bodies, defined, strict=True):
            wanted = dict.fromkeys(value for node in body.nodes for value in node.inputs)
            wanted |= dict.fromkeys(body.returned)
            body.nodes += [
                self._constants[value]._replace(name=f"{body.name}:{value}" if body.name else value)
                for value in wanted
                if value not in own and value in self._constants
            ]
            body.returned = [
                value
                for value in body.returned
                if value in own or value in self._constants or (body.name and value in capturable)
            ]
        return bodies

    def _body(self, name: str, graph: Any) -> Body:
        is_main = name == self._main
        weight = Facts(role=WEIGHT)
        leaves = [
            (key, Facts(role=INPUT, position=position), *_input_type(each))
            for position, (key, each) in enumerate(named(graph.inputs))
        ]
        leaves += [(key, weight, (tensor_type(each),), False) for key, each in named(graph.weights)]
        leaves += [(key, weight, None, False) for key in names(graph.tables)]
        prefix = f"{name}:" if is_main else ""
        nodes = [parameter(leaf[0].removeprefix(prefix), *leaf) for leaf in leaves]
        function = None if is_main else self._indices[name]
        for index, each in enumerate(graph.weights):
            data = self._tensors.weight(function, index, each) if self._tensors else None
            nodes[len(graph.inputs) + index] = nodes[len(graph.inputs) + index]._replace(data=data)
        for index, node in enumerate(graph.nodes):
            results = texts(node.outputs[:]) or [text(node.name)]
            if node.op == CONSTANT_OP and not node.inputs:
                value = node.attributes[0] if node.attributes else b""
                attrs, outputs, values = self._constant(value)
                data = None
                if self._tensors and outputs and not attrs:
                    data = self._tensors.constant(function, index, outputs[0])
                nodes.append(constant(results[0], attrs, outputs, values)._replace(data=data))
                self._constants.setdefault(results[0], nodes[-1])
            else:
                nodes.append(self._operator(node, results))
        return Body(None if is_main else name, nodes, names(graph.outputs))

    def _operator(self, node: Any, results: list[str]) -> Node:
        op, inputs = text(node.op), texts(node.inputs[:])
        if not op:
            raise GraphError(f"the {_WHAT} is damaged: node {results[0]!r} has no type")
        shared: tuple[bytes, ...] = ()
        callee = None
        if op.startswith(_REFERENCE):
            target = op.removeprefix(_REFERENCE)
            if target in self._primitives:
                op, shared = self._primitives[target]
            elif target.startswith(_BUILT_IN):
                op = target.partition("::")[2]
            elif target in self._graphs:
                op, callee = CALL, target
            else:  # the function is a value, which becomes the last operand
                op = CALL
                inputs.append(target)
        used = [callee] if callee else []
        used += [value for value in inputs if value in self._graphs]
        name = text(node.full_name)
        decoded = self._attributes((*node.attributes[:], *shared))
        return Node(
            name,
            op,
            results,
            decoded.outputs,
            scope=name.rpartition("/")[0],
            attrs=decoded.attrs,
            inputs=inputs,
            is_tuple=decoded.is_tuple,
            callee=callee,
            uses=[each for each in used if each != self._main],
        )


def _attribute(data: bytes) -> Any:
    return message("mindir", "Attribute").FromString(data)


def _decode_attributes(attributes: tuple[bytes, ...]) -> _Attributes:
    """The type comes first, so an attribute of the operator may be named `shape` as well."""
    parsed = [_attribute(each) for each in attributes]
    typed = next((index for index, each in enumerate(parsed) if is_type(each)), None)
    outputs, is_tuple = (None, False) if typed is None else decode_type(parsed.pop(typed))
    return _Attributes(
        {name: decode_value(each) for name, each in named(parsed)}, outputs, is_tuple
    )


def _input_type(value: Any) -> tuple[Outputs, bool]:
    if value.tensors:
        return tuple(map(tensor_type, value.tensors)), len(value.tensors) > 1
    return decode_type(value.type) if value.HasField("type") else (None, False)
