"""Telling a graph's format from the first bytes of its file."""

import codecs
import enum
import re

from graphmine.readers import records
from graphmine.readers.wire import SIZED, VARINT, Field, is_text, peek, tags

HEAD = 65536  # so many bytes are enough to tell


class Format(enum.Enum):
    """The formats that there is a reader for."""

    ANF_MODEL = enum.auto()
    ANF_GRAPH = enum.auto()  # without the model around it
    EVENTS = enum.auto()
    MINDIR = enum.auto()
    ONNX = enum.auto()
    GRAPHML = enum.auto()


_ANF_MODEL_TAGS = {(1, VARINT), (3, VARINT), (2, SIZED), (4, SIZED), (5, SIZED)}
_ONNX_NUMBERS = (1, 5)  # the fields of an ONNX model that are not strings or messages


def sniff(head: bytes) -> Format | None:
    """Return the format of a file that starts with `head`, or `None` if it is no graph."""
    if records.starts_with_record(head):
        return None if records.is_tensorboard(head) else Format.EVENTS
    if re.match(r"\s*<.*?(?<=[<:])graphml[\s>/]", as_text(head), re.DOTALL) and not _is_page(head):
        return Format.GRAPHML
    fields = peek(head)
    if not fields or not re.search(rb"[\0-\x08\x0e-\x1a]", head):  # text can pass for fields
        return None
    if _is_mindir(fields):
        return Format.MINDIR
    if _is_onnx(fields):
        return Format.ONNX
    if set(tags(fields)) <= _ANF_MODEL_TAGS and any(
        field.number == 4 and is_anf_graph(field.content) for field in fields
    ):
        return Format.ANF_MODEL
    return Format.ANF_GRAPH if is_anf_graph(head) else None


def is_anf_graph(head: bytes) -> bool:
    """Tell whether `head` starts an anf_ir graph: with a node, or with all that follows nodes."""
    fields = peek(head)
    if not all(field.type == SIZED and field.number <= 5 for field in fields):
        return False
    nodes = [field.content for field in fields if field.number == 1 and field.content]
    if nodes:
        return _is_anf_node(peek(nodes[0]))
    return any(field.number == 4 and _is_reference(field.content) for field in fields)


def has_windows_newlines(data: bytes) -> bool:
    """Tell whether every LF follows a CR, which is never so in a healthy binary graph."""
    return 0 < data.count(b"\n") == data.count(b"\r\n")


def as_text(head: bytes, errors: str = "replace") -> str:
    """Return `head` as text, without its byte order mark."""
    wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return head.decode("utf-16" if wide else "utf-8-sig", errors)


def _is_page(head: bytes) -> bool:
    return bool(re.match(r"\s*<(!doctype )?html", as_text(head), re.IGNORECASE))


def _is_mindir(fields: list[Field]) -> bool:
    versioned = fields[0].number == 1 and re.fullmatch(rb"[0-9][0-9.]*", fields[0].content)
    return bool(versioned) and any(field.tag in ((2, SIZED), (7, SIZED)) for field in fields)


def _is_onnx(fields: list[Field]) -> bool:
    if not all(f.type == (VARINT if f.number in _ONNX_NUMBERS else SIZED) for f in fields):
        return False
    numbers = {field.number for field in fields}
    if 1 in numbers:  # a long doc string (6) may push the graph (7) out of sight
        return bool(numbers & {6, 7})
    return any(field.number == 7 and field.content[:1] == b"\n" for field in fields)


def _is_anf_node(fields: list[Field]) -> bool:
    if not fields or fields[0].type != SIZED:
        return False
    if fields[0].number == 1:
        return _is_reference(fields[0].content)
    # A node without inputs starts with its name, if it has one, and its type.
    return any(field.number == 3 and is_text(field.content) for field in fields[:2])


def _is_reference(data: bytes) -> bool:
    fields = peek(data)
    return tags(fields[:1]) == [(1, SIZED)] and is_text(fields[0].content)
