"""The external weights of a rewritten model: shared with the input, or copied beside the output."""

import hashlib
import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import onnx
import onnx_ir as ir

from graphmine.analyses.outline.fields import DESCRIPTIONS, messages
from graphmine.errors import GraphError, OptionError
from graphmine.files import Outputs, PathLike, is_path, is_same_file, is_stream, naming
from graphmine.readers.onnx.external import data_file

_INLINE = 8192  # bytes. A tensor up to this size goes into the model
_CHUNK = 1 << 20  # bytes that are copied at a time
_PAGE, _LINE = 65536, 64  # a tensor over `_CHUNK` starts on a page, so that any system can map it


class _Span(NamedTuple):
    """Where the bytes of a tensor lie, as the input names it."""

    location: str
    offset: int
    length: int


class Weights:
    """The external tensors of the input, whose file is `path`."""

    def __init__(self, path: Path, model: onnx.ModelProto) -> None:
        self._path = path
        # onnx-ir keeps only the entries that make the span, and drops such as `checksum`.
        self._entries = {_span(tensor): _entries(tensor) for tensor in _external(model)}

    def place(
        self, model: onnx.ModelProto, output: PathLike, outputs: Outputs, may_share: bool
    ) -> list[Path]:
        """Let `model` find its weights from `output`, and return the files that hold them.

        With `may_share`, an output beside the input refers to the input's files.
        """
        folder, tensors = Path(output).parent, [(t, _span(t)) for t in _external(model)]
        for tensor, span in tensors:
            _set_entries(tensor, self._entries[span])
        locations = sorted({span.location for _, span in tensors})
        if tensors and _is_elsewhere(output):
            raise OptionError(
                f"{output}: a model with external weights needs a file of its own folder, "
                "not a device or a link to another folder"
            )
        if may_share and self._can_share(folder, locations):
            return [folder / location for location in locations]

        files = {location: data_file(self._path, location) for location in locations}
        large = [(tensor, span) for tensor, span in tensors if span.length > _INLINE]
        for tensor, span in tensors:
            if span.length <= _INLINE:
                tensor.raw_data = b"".join(self._read(files[span.location], span))
                tensor.ClearField("external_data")
                tensor.ClearField("data_location")
        return [self._copy(large, files, Path(f"{output}.data"), outputs)] if large else []

    def _can_share(self, folder: Path, locations: list[str]) -> bool:
        """Tell whether a model written to `folder` can use the input's data files as they are.

        Not in a hub's cache, whose links out of the folder serve only a model that is a link too.
        """
        is_cached = _is_elsewhere(self._path) and not all(
            is_path(location) and _real(folder / location).is_relative_to(_real(folder))
            for location in locations
        )
        return is_same_file(folder, self._path.parent) and not is_cached

    def _copy(
        self,
        tensors: list[tuple[onnx.TensorProto, _Span]],
        files: dict[str, Path],
        path: Path,
        outputs: Outputs,
    ) -> Path:
        """Stream the tensors into one file, point them there, and return its name."""
        if not path.name.isprintable():  # a location is UTF-8, which such a name may not be
            raise OptionError(f"{path}: external weights need a name of printable characters")
        offsets: dict[_Span, int] = {}
        has_checksum = any("checksum" in self._entries[span] for _, span in tensors)
        checksum = hashlib.sha1(usedforsecurity=False)  # of the whole file, as ONNX defines it

        def chunks() -> Iterator[bytes]:
            end = 0
            for span in dict.fromkeys(span for _, span in tensors):
                padding = -end % (_PAGE if span.length > _CHUNK else _LINE)
                offsets[span] = end + padding
                end += padding + span.length
                for chunk in chain([bytes(padding)], self._read(files[span.location], span)):
                    if has_checksum:
                        checksum.update(chunk)
                    yield chunk

        path = outputs.add(path, chunks())
        for tensor, span in tensors:
            entries = _entries(tensor)
            entries |= {"location": path.name, "offset": str(offsets[span])}
            entries["length"] = str(span.length)
            entries.pop("basepath", None)  # the input's folder
            if "checksum" in entries:
                entries["checksum"] = checksum.hexdigest()
            _set_entries(tensor, entries)
        return path

    def _read(self, file: Path, span: _Span) -> Iterator[bytes]:
        with naming(self._path.parent / span.location, "read"), file.open("rb") as stream:
            stream.seek(min(span.offset, file.stat().st_size))
            left = span.length
            while left and (chunk := stream.read(min(left, _CHUNK))):
                left -= len(chunk)
                yield chunk
        if left:
            cause = f"{span.location!r} is shorter than the model says"
            raise GraphError(f"{self._path}: cannot copy its weights: {cause}")


def _external(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    for message in messages(model, DESCRIPTIONS):
        if isinstance(message, onnx.TensorProto) and message.data_location == message.EXTERNAL:
            yield message


def _entries(tensor: onnx.TensorProto) -> dict[str, str]:
    return {entry.key: entry.value for entry in tensor.external_data}


def _set_entries(tensor: onnx.TensorProto, entries: dict[str, str]) -> None:
    tensor.ClearField("external_data")
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=value)


def _span(tensor: onnx.TensorProto) -> _Span:
    """Raises `ValueError` if the tensor's entries make none."""
    entries = _entries(tensor)
    if not all(isinstance(part, str) for entry in entries.items() for part in entry):
        raise ValueError(f"the external data of {tensor.name!r} is not named in UTF-8")
    length = int(entries.get("length", 0)) or ir.serde.TensorProtoTensor(tensor).nbytes
    span = _Span(entries.get("location", ""), int(entries.get("offset", 0)), length)
    if min(span.offset, span.length) < 0:
        raise ValueError(f"tensor {tensor.name!r} has a negative offset or length")
    return span


def _is_elsewhere(model: PathLike) -> bool:
    """Tell whether a model lies outside the folder that its name is in."""
    return is_stream(model) or _real(model).parent != _real(Path(model).parent)


def _real(path: PathLike) -> Path:
    return Path(os.path.realpath(path))
