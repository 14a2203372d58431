"""Where the values of an ONNX model's initializers and constants lie."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import onnx

from graphmine.ir.table import CONSTANT_OP
from graphmine.ir.tensors import PIECE, NotHeldError, TensorData, byte_size, element_size
from graphmine.ir.values import TensorType
from graphmine.readers.borrowed import Absent
from graphmine.readers.onnx.values import tensor_type
from graphmine.readers.origin import DataFile, Origin
from graphmine.readers.protobuf.schema import text
from graphmine.readers.protobuf.spans import FieldPath, Located

# Numbers of fields in onnx.proto.
_GRAPH, _FUNCTIONS = 7, 25  # of a model
_NODES, _INITIALIZERS, _SPARSE_INITIALIZERS = 1, 5, 15  # of a graph
_FUNCTION_NODES, _ATTRIBUTES = 7, 5
_TENSOR, _BODY, _BODIES, _SPARSE_TENSOR = 5, 6, 11, 22  # of an attribute
_VALUES, _INDICES = 1, 2  # of a sparse tensor
_RAW = 9
_LIKE_RAW = {"float32": 4, "complex64": 4, "float64": 10, "complex128": 10}  # packed lists
_LISTS = {4, 5, 6, 7, 10, 11}
_MOST_SPARSE = 2**36  # elements, zeros included, that can be gone through


class _Inline(NamedTuple):
    model: Located
    path: FieldPath
    type: TensorType
    is_trained: None = None

    def pieces(self) -> Iterator[bytes]:
        message, origin, size = self.model.at(self.path), self.model.origin, byte_size(self.type)
        raw = [span for span in message.spans.get(_RAW, [])[-1:] if span[1]]
        if spans := raw or message.spans.get(_LIKE_RAW.get(str(self.type.dtype), 0)):
            if size not in (None, sum(length for _, length in spans)):
                raise origin.damaged()
            for span in spans:
                yield from origin.pieces(*span)
            return
        try:
            yield from listed_pieces(onnx.TensorProto.FromString(b"".join(message.pieces())))
        except (KeyError, TypeError, ValueError):
            raise origin.damaged() from None


def listed_pieces(tensor: Any) -> Iterator[bytes]:
    """Yield as bytes the values of a `TensorProto` that has them in a list."""
    if 0 in tensor.dims:
        return
    if not any(field.number in _LISTS for field, _ in tensor.ListFields()):
        raise NotHeldError
    if tensor.data_type == onnx.TensorProto.STRING:
        yield from (len(each).to_bytes(8, "little") + each for each in tensor.string_data)
    else:
        yield onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor)).raw_data


class _External(NamedTuple):
    origin: Origin
    file: DataFile
    entries: dict[str, str]
    type: TensorType
    is_trained: None = None

    def pieces(self) -> Iterator[bytes]:
        try:
            start, length = (int(self.entries.get(key) or 0) for key in ("offset", "length"))
        except ValueError:
            raise self.origin.damaged() from None
        size = byte_size(self.type)
        if length and size not in (None, length):
            raise self.origin.damaged()
        yield from self.file.pieces(start, length or size)


class _Sparse(NamedTuple):
    origin: Origin
    values: TensorData
    indices: TensorData
    type: TensorType
    is_flat: bool  # an index is one number, and not one for each axis
    is_trained: None = None

    def pieces(self) -> Iterator[bytes]:
        """Yield the dense tensor."""
        shape: Any = self.type.shape
        width, total = element_size(self.type.dtype), math.prod(shape)
        if width is None or total > _MOST_SPARSE:
            raise NotHeldError
        try:
            values = np.frombuffer(b"".join(self.values.pieces()), f"V{width}")
            places = np.frombuffer(b"".join(self.indices.pieces()), "<i8")
            axes = places.reshape(len(values), 1 if self.is_flat else len(shape)).T
            places = np.ravel_multi_index(tuple(axes), (total,) if self.is_flat else shape)
        except (TypeError, ValueError):
            raise self.origin.damaged() from None
        order = np.argsort(places, kind="stable")
        places, values = places[order], values[order]
        for start in range(0, total, PIECE // width):
            dense = np.zeros(min(PIECE // width, total - start), values.dtype)
            inside = slice(*np.searchsorted(places, [start, start + len(dense)]))
            dense[places[inside] - start] = values[inside]
            yield dense.tobytes()


class StoredTensors:
    """The data of each tensor of a model that has just been parsed.

    Shape inference copies the model, sorts its nodes and empties its weights. So each tensor is
    given a number, in its `doc_string`, by which `data` knows it afterwards.
    """

    def __init__(
        self, model: Any, origin: Origin, size: int, lent: Mapping[str, TensorData] | None
    ) -> None:
        self._lent = lent
        self._origin, self._model = origin, Located(origin, [(0, size)])
        self._data: dict[str, TensorData] = {}
        self._files: dict[str, DataFile] = {}
        self._add_graph(model.graph, ((_GRAPH, None),))
        for index, function in enumerate(model.functions):
            self._add_nodes(function.node, ((_FUNCTIONS, index),), _FUNCTION_NODES)

    def data(self, tensor: Any) -> TensorData:
        """Return the data of a dense or sparse initializer, or of a `Constant`'s tensor."""
        return self._data[_dense_part(tensor).doc_string]

    def _add_graph(self, graph: Any, path: FieldPath) -> None:
        for index, tensor in enumerate(graph.initializer):
            self._add(tensor, (*path, (_INITIALIZERS, index)))
        for index, tensor in enumerate(graph.sparse_initializer):
            self._add(tensor, (*path, (_SPARSE_INITIALIZERS, index)))
        self._add_nodes(graph.node, path, _NODES)

    def _add_nodes(self, nodes: Any, owner: FieldPath, field: int) -> None:
        for index, node in enumerate(nodes):
            is_constant = node.op_type == CONSTANT_OP
            for position, attribute in enumerate(node.attribute[:]):
                if not (is_constant or attribute.HasField("g") or attribute.graphs):
                    continue
                path = (*owner, (field, index), (_ATTRIBUTES, position))
                if attribute.HasField("t"):
                    self._add(attribute.t, (*path, (_TENSOR, None)))
                if attribute.HasField("sparse_tensor"):
                    self._add(attribute.sparse_tensor, (*path, (_SPARSE_TENSOR, None)))
                if attribute.HasField("g"):
                    self._add_graph(attribute.g, (*path, (_BODY, None)))
                for number, graph in enumerate(attribute.graphs):
                    self._add_graph(graph, (*path, (_BODIES, number)))

    def _add(self, tensor: Any, path: FieldPath) -> None:
        if isinstance(tensor, onnx.SparseTensorProto):
            values = self._dense(tensor.values, (*path, (_VALUES, None)))
            indices = self._dense(tensor.indices, (*path, (_INDICES, None)))
            is_flat = len(tensor.indices.dims) < 2
            data: TensorData = _Sparse(self._origin, values, indices, tensor_type(tensor), is_flat)
        else:
            data = self._dense(tensor, path)
        _dense_part(tensor).doc_string = number = str(len(self._data))
        self._data[number] = data

    def _dense(self, tensor: Any, path: FieldPath) -> TensorData:
        if not tensor.data_location:
            return _Inline(self._model, path, tensor_type(tensor))
        entries = {text(each.key): text(each.value) for each in tensor.external_data}
        location = entries.get("location", "")
        if self._lent is not None:
            return self._lent.get(location, Absent())
        if location not in self._files:
            self._files[location] = DataFile(self._origin.path, location)
        return _External(self._origin, self._files[location], entries, tensor_type(tensor))


def _dense_part(tensor: Any) -> Any:
    return tensor.values if isinstance(tensor, onnx.SparseTensorProto) else tensor
