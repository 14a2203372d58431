"""Opening the model to rewrite, and writing the result with its weights."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import onnx
import onnx_ir as ir
from google.protobuf.message import DecodeError, EncodeError

from graphmine.analyses.outline.fields import drop_repeats, unsupported
from graphmine.analyses.outline.nodes import (
    graphs_within,
    is_pinned,
    operators_of,
    pin_annotated,
    sort,
)
from graphmine.analyses.outline.weights import Weights
from graphmine.errors import GraphError, GraphmineError
from graphmine.files import Outputs, PathLike, read_bytes
from graphmine.model.graph import model_of
from graphmine.model.loading import load
from graphmine.patterns.boundary import find_crossing

_LIGHT = 1024  # elements. Shape inference reads no larger tensor

# Or else it prints a remark on each omitted output in a function.
logging.getLogger("onnx_ir").addHandler(logging.NullHandler())


class Source:
    """An ONNX file, as a `graph` to analyse and a `model` to change.

    `nodes` has the model's node for each operator's name, which the reader has made unique.
    Until `save`, large weights are stand-ins, so that copies such as `original` are cheap.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.graph = load(path)
        with refusing_damage(path):
            self.model, self._external = _parse(self.path)
            store = model_of(self.graph).store
            names = [store.names[node] for node in store.operators.tolist()]
            self.nodes = dict(zip(names, operators_of(self.model), strict=True))
            pin_annotated(self.model.graph)
            self._weights = _set_weights_aside(self.model)
            sort(self.model)
            self.original = ir.to_proto(self.model)

    def results(self, names: Sequence[str]) -> list[ir.Value]:
        """Return the values that some operators make for others, in the operators' order.

        Those are what the graph reads outside them, and what the model now returns or pins.
        """
        operators = model_of(self.graph).operators
        read = find_crossing(operators, operators.named(names)).outputs
        return [
            value
            for position, name in enumerate(names)
            for output, value in enumerate(self.nodes[name].outputs)
            if read.get((position, output)) or value.is_graph_output() or is_pinned(value)
        ]

    def save(self, output: PathLike, outputs: Outputs, *, may_share: bool) -> list[Path]:
        """Give the model to `outputs`, after its external weights. Return the files of those.

        With `may_share`, an output beside the input refers to the input's files.
        """
        for value, tensor in self._weights.items():
            value.const_value = tensor
        proto = ir.to_proto(self.model)
        drop_repeats(proto)
        data = self._external.place(proto, output, outputs, may_share)
        try:
            outputs.replace(output, proto.SerializeToString())
        except EncodeError:
            raise GraphmineError(f"{output}: the model would exceed protobuf's 2 GiB") from None
        return data


@contextmanager
def refusing_damage(path: PathLike) -> Iterator[None]:
    """onnx-ir is stricter than the reader, and finds some faults only on first use."""
    try:
        yield
    except GraphError:
        raise
    except (DecodeError, ir.serde.SerdeError, TypeError, ValueError) as error:
        raise GraphError(f"{path}: the model is damaged: {_cause(error)}") from None


def _set_weights_aside(model: ir.Model) -> dict[ir.Value, ir.TensorProtocol]:
    """Give each large initializer a stand-in of its own, and return the real tensors."""
    weights: dict[ir.Value, ir.TensorProtocol] = {}
    for graph in graphs_within(model.graph):
        for name, value in graph.initializers.items():
            if (tensor := value.const_value) is not None and tensor.size > _LIGHT:
                place, shape = len(weights), ir.Shape(tensor.shape.numpy())
                value.const_value = ir.ExternalTensor(
                    "", place, 0, tensor.dtype, shape=shape, name=name
                )
                weights[value] = tensor
    return weights


def _parse(path: Path) -> tuple[ir.Model, Weights]:
    proto = onnx.ModelProto.FromString(read_bytes(path))
    for what in unsupported(proto):
        raise GraphError(f"{path}: outline does not support a model with {what}")
    model = ir.serde.deserialize_model(proto)
    for each in proto.functions:  # onnx-ir reads no `value_info` for a function's inputs
        stated = {info.name: info for info in each.value_info}
        for value in model.functions[each.domain, each.name, each.overload].inputs:
            if value.name in stated:
                ir.serde.deserialize_value_info_proto(stated[value.name], value)
    return model, Weights(path, proto)


def _cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return " ".join(str(error).split())
