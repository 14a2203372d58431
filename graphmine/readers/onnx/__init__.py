"""ONNX models. Reading one needs the `onnx` extra; recognising one does not."""

from graphmine.errors import GraphError
from graphmine.ir.store import Store
from graphmine.readers.onnx.external import locations
from graphmine.readers.protobuf.wire import SIZED, VARINT, peek_file
from graphmine.readers.reader import Reader, Source

_ONNX_NUMBERS = (1, 5)  # the fields of a model that are not strings or messages


def _recognises(head: bytes) -> bool:
    fields = peek_file(head)
    if not all(f.type == (VARINT if f.number in _ONNX_NUMBERS else SIZED) for f in fields):
        return False
    numbers = {field.number for field in fields}
    if 1 in numbers:  # a long doc string (6) may push the graph (7) out of sight
        return bool(numbers & {6, 7})
    return any(field.number == 7 and field.content[:1] == b"\n" for field in fields)


def _read(source: Source) -> Store:
    try:
        from graphmine.readers.onnx.model import read
    except ImportError:
        extra = 'pip install onnx onnx-ir onnx-shape-inference, or ".[onnx]" in a clone'
        raise GraphError(f"reading ONNX needs an extra: {extra}") from None
    return read(source.content(), source.warn, source.origin)


READER = Reader("ONNX", (".onnx",), _recognises, _read, data_files=locations)
