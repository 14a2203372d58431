"""The graph of a `ModelProto` or an onnx-ir model that lives in this process.

The file's reader is given a *skeleton*: the model's bytes, with an external tensor in place of each
large one. The location of that stands for the values, which stay in the model.
"""

import math
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import onnx

from graphmine.ir.store import Store
from graphmine.ir.table import CONSTANT_OP
from graphmine.ir.tensors import NotHeldError, TensorData
from graphmine.readers.borrowed import Absent, Borrowed
from graphmine.readers.onnx.inference import MOST_ELEMENTS
from graphmine.readers.onnx.model import read
from graphmine.readers.onnx.tensors import listed_pieces
from graphmine.readers.origin import Origin

_Lent = dict[str, TensorData]  # by location
_HOLDERS = ("graph", "functions", "node", "attribute", "g", "graphs")  # fields that lead to tensors
_SIZES = (onnx.TensorProto.INT32, onnx.TensorProto.INT64)  # inference follows such constants


def read_model(model: Any, name: str, warn: Callable[[str], None]) -> Store:
    """Return the store of a model, which is left as it was."""
    lent: _Lent = {}
    proto = model if isinstance(model, onnx.ModelProto) else _to_proto(model, lent)
    skeleton = onnx.ModelProto()
    _copy(proto, skeleton, lent)
    data = skeleton.SerializeToString()
    return read(data, warn, Origin(Path(name), (0, 0, 0), data), lent)


def _copy(source: Any, target: Any, lent: _Lent) -> None:
    """Copy a model or a part of one, but for the values of large initializers and constants."""
    for field, value in source.ListFields():
        copy = getattr(target, field.name)
        if field.name == "initializer":
            copy.extend(_light(each, lent) for each in value)
        elif field.name == "attribute" and getattr(source, "op_type", "") == CONSTANT_OP:
            for each in value:
                if each.HasField("t") and each.t.data_type not in _SIZES:
                    copy.add(name=each.name, type=each.type, t=_light(each.t, lent))
                else:
                    copy.append(each)
        elif field.name in _HOLDERS and field.message_type:
            is_list = hasattr(copy, "add")
            for each in value if is_list else [value]:
                _copy(each, copy.add() if is_list else copy, lent)
        elif hasattr(copy, "MergeFrom"):
            copy.MergeFrom(value)
        else:
            setattr(target, field.name, value)


def _light(tensor: Any, lent: _Lent) -> Any:
    """Return a small or external tensor as it is, and a stand-in for any other."""
    if tensor.data_location or math.prod(tensor.dims) <= MOST_ELEMENTS:
        return tensor
    light = onnx.TensorProto(name=tensor.name, data_type=tensor.data_type, dims=tensor.dims)
    light.data_location = onnx.TensorProto.EXTERNAL
    location = _lend(tensor.name, partial(_proto_pieces, tensor), lent)
    light.external_data.add(key="location", value=location)
    return light


def _to_proto(model: Any, lent: _Lent) -> Any:
    """Return an onnx-ir model as a `ModelProto` with stand-ins for its large initializers."""
    import onnx_ir as ir

    tensors = {
        value: tensor
        for graph in model.graphs()
        for value in graph.initializers.values()
        if (tensor := value.const_value) is not None
        and (tensor.size > MOST_ELEMENTS or isinstance(tensor, ir.ExternalTensor))
    }
    try:
        for value, tensor in tensors.items():
            is_watched = not isinstance(tensor, ir.ExternalTensor | ir.LazyTensor)
            location = _lend(value.name, partial(_ir_pieces, tensor), lent, is_watched)
            value.const_value = ir.ExternalTensor(
                location, None, None, tensor.dtype, shape=tensor.shape.copy(), name=value.name
            )
        return ir.to_proto(model)
    finally:
        for value, tensor in tensors.items():
            value.const_value = tensor


def _lend(
    name: str, pieces: Callable[[], Iterator[bytes]], lent: _Lent, is_watched: bool = True
) -> str:
    """Add a tensor to `lent`, and return its location, which is no file's name."""

    def checksums() -> tuple[int, ...]:
        return tuple(map(zlib.crc32, pieces())) if is_watched else ()

    location = f"\0{len(lent)}"
    try:
        lent[location] = Borrowed(name, pieces, checksums)
    except NotHeldError:
        lent[location] = Absent()
    return location


def _proto_pieces(tensor: Any) -> Iterator[bytes]:
    try:
        yield from [raw] if (raw := tensor.raw_data) else listed_pieces(tensor)
    except (KeyError, TypeError, ValueError):
        raise NotHeldError(f"the values of {tensor.name!r} are damaged") from None


def _ir_pieces(tensor: Any) -> Iterator[bytes]:
    import onnx_ir as ir

    try:
        if tensor.dtype == ir.DataType.STRING:
            yield from listed_pieces(ir.to_proto(tensor))
        else:
            yield tensor.tobytes()
    except (OSError, RuntimeError, TypeError, ValueError) as error:  # a file is gone, or it is fake
        raise NotHeldError(f"cannot read {tensor.name!r}: {error}") from None
