"""From the messages of ONNX to a store. External weights are not opened here."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import onnx

from graphmine.errors import GraphError
from graphmine.ir.facts import INPUT, NO_FACTS, WEIGHT, Facts
from graphmine.ir.store import Store
from graphmine.ir.table import CONSTANT_OP, Dialect
from graphmine.ir.table.defaults import implied_attrs
from graphmine.ir.table.opsets import opset_attrs
from graphmine.ir.tensors import InMemory, TensorData, encode_elements
from graphmine.ir.values import Attrs, Outputs, TensorType
from graphmine.readers import limits
from graphmine.readers.bodies import Body, Node, constant, link, parameter
from graphmine.readers.onnx.defaults import function_defaults, schema_defaults
from graphmine.readers.onnx.inference import with_shapes
from graphmine.readers.onnx.origins import origin as node_origin
from graphmine.readers.onnx.origins import state_traced_calls, stored_facts
from graphmine.readers.onnx.tensors import StoredTensors
from graphmine.readers.onnx.values import (
    UNKNOWN,
    decode_constant,
    decode_type,
    decode_value,
    small_values,
    tensor_type,
)
from graphmine.readers.origin import Origin
from graphmine.readers.protobuf.schema import decoding, named, names, text, texts

_WHAT = "ONNX model"
_STANDARD_DOMAINS = ("", "ai.onnx")

_Leaves = dict[
    str, tuple[Facts, Outputs, TensorData | None]
]  # the inputs and initializers of a body


def read(
    data: bytes,
    warn: Callable[[str], None],
    origin: Origin | None,
    lent: Mapping[str, TensorData] | None = None,
) -> Store:
    """Return the main graph, the local functions and the `If` and `Loop` bodies of a model.

    `origin` is the file that holds `data`. Without one, large tensors have no values. A model in
    memory has no folder for external tensors: `lent` holds those that it has, by their location.
    """
    with decoding(_WHAT):
        model = onnx.ModelProto.FromString(data)
        leaves = {each.name for each in model.graph.input}
        leaves |= {each.name for each in model.graph.initializer}
        if not (model.graph.node or any(each.name in leaves for each in model.graph.output)):
            raise GraphError(f"the {_WHAT} holds no graph")
        if model.ir_version >= 3 and not model.opset_import:  # they follow the graph in the file
            if model.producer_name == "MindSpore":
                raise GraphError("this is MindIR from before MindSpore 1.1, or truncated ONNX")
            raise GraphError(f"the {_WHAT} is truncated or damaged: it names no operator set")
        if model.training_info:
            warn("the graphs in its training_info are left out; only the inference graph is read")
        limits.check_nodes(len(model.graph.node))
        tensors = StoredTensors(model, origin, len(data), lent) if origin else None
        return replace(convert(with_shapes(model), tensors), reread=origin.read if origin else None)


def convert(model: Any, tensors: StoredTensors | None = None) -> Store:
    """Return the store of a parsed model, with the shapes that it states."""
    return link(_Converter(model, tensors).bodies, _WHAT, Dialect.ONNX)


class _Converter:
    def __init__(self, model: Any, tensors: StoredTensors | None) -> None:
        self.bodies: list[Body] = []
        self._tensors = tensors
        self._size = 0
        functions = {_qualified(each, each.name): each for each in model.functions}
        self._functions = {name: function_defaults(each) for name, each in functions.items()}
        self._versions = _versions(model)
        self._bound: Attrs = {}  # the defaults of the function that is being read
        self._taken = set(functions)
        self._add_graph(None, model.graph, depth=0)
        for name, function in functions.items():
            self._versions = _versions(model) | _versions(function)
            self._bound = self._functions[name]
            types = _types(function.value_info)
            inputs = _inputs({key: types.get(key, UNKNOWN) for key in texts(function.input)})
            self._add_body(name, inputs, function.node, types, 0, texts(function.output))

    def _add_graph(self, name: str | None, graph: Any, depth: int) -> None:
        if depth > limits.MAX_BODY_DEPTH:
            raise GraphError(f"bodies are nested deeper than the limit of {limits.MAX_BODY_DEPTH}")
        leaves = _inputs({key: decode_type(each.type) for key, each in named(graph.input)})
        stored = [(key, each, small_values(each)) for key, each in named(graph.initializer)]
        stored += [
            (text(each.values.name), each, small_values(each)) for each in graph.sparse_initializer
        ]
        noted = stored_facts(graph)
        for key, tensor, values in stored:  # one that is an input too keeps its position
            position = leaves[key][0].position if key in leaves else None
            leaves[key] = (
                noted.get(key, NO_FACTS)._replace(values=values, role=WEIGHT, position=position),
                (tensor_type(tensor),),
                self._data(tensor),
            )
        types = _types([*graph.output, *graph.value_info])
        types |= {
            key: outputs[0]
            for key, (_, outputs, _) in leaves.items()
            if outputs and key not in types
        }
        self._add_body(name, leaves, graph.node, types, depth, names(graph.output))

    def _add_body(
        self,
        name: str | None,
        leaves: _Leaves,
        nodes: Any,
        types: dict[str, TensorType],
        depth: int,
        returned: list[str],
    ) -> None:
        self._size += len(nodes)
        limits.check_nodes(self._size)
        body = Body(name)
        self.bodies.append(body)
        prefix = f"{name}:" if name else ""
        body.nodes += [
            parameter(prefix + value, value, facts, outputs)._replace(data=data)
            for value, (facts, outputs, data) in leaves.items()
        ]
        node_names = names(nodes)
        given = set(node_names)
        for node_name, node in zip(node_names, nodes, strict=True):
            results = texts(node.output[:])
            if _is_constant(node):
                leaf = self._constant(results[0], node.attribute[0])
                body.nodes.append(leaf._replace(name=node_name or leaf.name))
                continue
            # An unnamed node goes by its first output, under which other tools show it too.
            label = node_name or next((r for r in results if r and r not in given), "")
            body.nodes.append(self._operator(node, label, types, depth))
        body.nodes = state_traced_calls(body.nodes)
        own = body.defined()  # only a nested body can return a captured value
        body.returned = [value for value in returned if depth or value in own]

    def _data(self, tensor: Any) -> TensorData | None:
        return self._tensors.data(tensor) if self._tensors else None

    def _constant(self, value: str, attribute: Any) -> Node:
        attrs, outputs, values = decode_constant(attribute, self._bound)
        data = None
        if not attrs:
            data = self._data(attribute.t if attribute.HasField("t") else attribute.sparse_tensor)
        elif outputs and values is None and (attribute.ints or attribute.floats):  # a long list
            content = encode_elements(attrs["value"], outputs[0].dtype)
            data = InMemory(content) if content else None
        return constant(value, attrs, outputs, values)._replace(data=data)

    def _operator(self, node: Any, name: str, types: dict[str, TensorType], depth: int) -> Node:
        if not node.op_type:
            raise GraphError(f"the {_WHAT} is damaged: node {name!r} has no type")
        attrs: Attrs = {}
        uses: list[str] = []
        bodies = {}
        for attribute in node.attribute[:]:
            key = text(attribute.name)
            if graphs := [attribute.g] if attribute.HasField("g") else attribute.graphs:
                bodies[key] = graphs
            else:
                attrs[key] = decode_value(attribute, self._bound)
        for key in sorted(bodies, reverse=True):  # then before else, whatever the file's order
            for graph in bodies[key]:
                uses.append(self._new_name(f"{name or text(node.op_type)}/{key}"))
                self._add_graph(uses[-1], graph, depth + 1)
        inputs, results = texts(node.input[:]), _trimmed(texts(node.output[:]))
        inputs = inputs if uses else _trimmed(inputs)  # captured values take the following ports
        if "" in inputs:  # or else Clip(x, min) and Clip(x, "", max) would look alike
            attrs["omitted_inputs"] = tuple(port for port, value in enumerate(inputs) if not value)
        op = _qualified(node, node.op_type)
        is_call = op in self._functions
        if is_call:
            attrs = self._functions[op] | attrs
        else:
            domain = "" if node.domain in _STANDARD_DOMAINS else text(node.domain)
            version = self._versions.get(domain, 0)
            attrs = schema_defaults(text(node.op_type), domain, version) | attrs
            read = [types.get(value, UNKNOWN) for value in inputs[:2]]
            attrs = implied_attrs(op, attrs, read) | attrs
            attrs |= opset_attrs(op, domain, version, attrs, read)
        scope, facts = node_origin(node, name)
        return Node(
            name,
            text(node.op_type) if is_call else op,
            results,
            tuple(types.get(value, UNKNOWN) for value in results),
            scope=scope,
            attrs=attrs,
            inputs=inputs,
            callee="|".join([op] * is_call + uses) or None,
            uses=uses,
            facts=facts,
        )

    def _new_name(self, name: str) -> str:
        while name in self._taken:
            name += f"#{len(self._taken)}"
        self._taken.add(name)
        return name


def _inputs(types: dict[str, TensorType]) -> _Leaves:
    numbered = enumerate(types.items())
    return {key: (Facts(role=INPUT, position=at), (each,), None) for at, (key, each) in numbered}


def _versions(owner: Any) -> dict[str, int]:
    """Return the version of each operator set that a model or a function imports."""
    return {
        "" if each.domain in _STANDARD_DOMAINS else text(each.domain): each.version
        for each in owner.opset_import
    }


def _is_constant(node: Any) -> bool:
    standard = node.op_type == CONSTANT_OP and node.domain in _STANDARD_DOMAINS
    return bool(standard and node.attribute and node.output and not node.input)


def _qualified(owner: Any, name: str) -> str:
    """Return the name of a node's type or of a function, as ONNX's text syntax writes it."""
    domain = "" if owner.domain in _STANDARD_DOMAINS else f"{text(owner.domain)}."
    return domain + text(name) + (f":{text(owner.overload)}" if owner.overload else "")


def _types(values: Iterable[Any]) -> dict[str, TensorType]:
    typed = [each for each in values if each.type.WhichOneof("value")]
    return {name: decode_type(each.type) for name, each in named(typed)}


def _trimmed(values: list[str]) -> list[str]:
    """Omitted values at the end may be written or not."""
    while values and not values[-1]:
        values.pop()
    return values
