"""Reading and writing whole files, with errors that name the file.

Every output is written by `Outputs`, which holds the rule that a command destroys nothing that it
was not told to replace.
"""

import contextlib
import filecmp
import os
import re
import shutil
import sys
import time
import uuid
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple, Self

from graphmine.errors import GraphmineError, GraphmineWarning, OptionError

PathLike = str | os.PathLike[str]
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/")
_TEMPORARY = re.compile(r"\.graphmine-[0-9a-f]{32}(?:-(?P<process>[0-9]{1,9}))?\.tmp")
PAGE_SUFFIXES = (".html", ".htm")
# Suffixes that promise a format. Any other, such as `.txt` or `.out`, leaves it open.
_FORMATS = {
    *(".ckpt", ".ir", ".meta", ".mindir", ".onnx", ".pb", ".pt", ".pt2", ".pth", ".safetensors"),
    *(".dot", ".gexf", ".gml", ".graphml", ".gv", ".xml"),
    *(".htm", ".html", ".jpeg", ".jpg", ".pdf", ".png", ".svg"),
    *(".csv", ".feather", ".json", ".jsonl", ".ods", ".parquet", ".tsv", ".xls", ".xlsx"),
    *(".h5", ".npy", ".npz", ".pickle", ".pkl"),
    *(".bz2", ".gz", ".tar", ".xz", ".zip", ".zst"),
}


def is_path(value: object) -> bool:
    """Tell whether `value` could name a file."""
    text = os.fspath(value) if isinstance(value, str | os.PathLike) else ""
    return bool(text) and "\0" not in text


@contextlib.contextmanager
def naming(path: PathLike, action: str) -> Iterator[None]:
    """Turn an `OSError` into a one-line error about `path`."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise GraphmineError(f"cannot {action} {path!r}: it is not a path")
    try:
        yield
    except OSError as error:
        cause = error.strerror or str(error)
        raise GraphmineError(f"{path}: cannot {action}: {cause[:1].lower()}{cause[1:]}") from None


def read_bytes(path: PathLike) -> bytes:
    """Return the content of a file."""
    with naming(path, "read"):
        return Path(path).read_bytes()


def check_output(path: PathLike, *inputs: PathLike) -> None:
    """Raise before any work is done if `path` cannot be written, or is one of the inputs."""
    Outputs(inputs).check(path)


def check_suffix(path: PathLike, *written: str) -> None:
    """Raise if a name promises another format than those `written`, which are given as suffixes."""
    suffix = Path(path).suffix.lower()
    if suffix in _FORMATS and suffix not in written:
        names = " or ".join(written)
        raise OptionError(f"{path}: this command writes {names}, not {suffix}; change the name")


def is_same_file(first: PathLike, second: PathLike) -> bool:
    """Tell whether two paths lead to one file, by hard or symbolic links. It need not exist."""
    return not _identities(first).isdisjoint(_identities(second))


def write_atomically(path: PathLike, content: bytes | str, inputs: Iterable[PathLike] = ()) -> None:
    """Write one file that the user named, as `Outputs.replace` does."""
    with Outputs(inputs) as outputs:
        outputs.replace(path, content)


class _Staged(NamedTuple):
    """A complete file under a temporary name."""

    path: PathLike  # as messages name it
    temporary: Path
    target: Path
    way: Literal["replace", "displace", "add"]  # the method of `Outputs` that says how it lands


class Outputs:
    """The files that one command writes. They change together when the `with` ends, or not at all.

    Each is first written whole under a temporary name, and then all are renamed, in the order
    given. After a kill, each name has its old content or all of the new. Text is UTF-8.

    No output may be one of `inputs`, by any name or link. Methods raise `GraphmineError`.
    """

    def __init__(self, inputs: Iterable[PathLike] = ()) -> None:
        self._inputs = {identity for each in inputs for identity in _identities(each)}
        self._staged: list[_Staged] = []
        self._temporaries: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None:
                self._commit()
        finally:
            for temporary in self._temporaries:
                with contextlib.suppress(OSError):
                    temporary.unlink()

    def check(self, path: PathLike) -> None:
        """Raise now if `path` is an input, or lacks its folder or the permission to write."""
        with naming(path, "write"):
            self.refuse_input(path)
            if is_stream(path):
                Path(path).stat()  # a descriptor may be closed
            else:
                probe = _temporary_beside(_target(path))
                probe.touch()
                probe.unlink()

    def refuse_input(self, path: PathLike) -> None:
        """Raise if `path` is one of the inputs."""
        if self._is_input(path):
            raise OptionError(f"{path}: the output would overwrite an input")

    def replace(self, path: PathLike, content: bytes | str) -> None:
        """Write to a name that the user gave, in place of the file there or at its links' end."""
        with naming(path, "write"):
            self.refuse_input(path)
            if is_stream(path):
                with Path(path).open("ab") as stream:
                    stream.write(_encoded(content))
                return
            target = _target(path)
            temporary = self._write_beside(target, [_encoded(content)])
            if target.is_file():
                shutil.copymode(target, temporary)
            self._staged.append(_Staged(path, temporary, target, "replace"))

    def displace(
        self, path: PathLike, content: bytes | str, is_own: Callable[[bytes], bool] | None = None
    ) -> None:
        """Write to a default name, and move the file that has it aside, with a warning.

        The same command's earlier output is replaced instead. `is_own` tells that from the file's
        content, which by default must equal the new.
        """
        data = _encoded(content)
        with naming(path, "write"):
            self.refuse_input(path)
            if not Path(path).is_file() or _holds(Path(path), is_own or data.__eq__):
                self.replace(path, data)
            else:
                temporary = self._write_beside(Path(path), [data])
                self._staged.append(_Staged(path, temporary, Path(path), "displace"))

    def add(self, path: Path, chunks: Iterable[bytes]) -> Path:
        """Write a data file, on which others may come to depend, and return the name that it gets.

        That is the first of `a.data`, `a.2.data` and so on that is free, or is a plain file with
        these very bytes. No file is ever replaced.
        """
        with naming(path, "write"):
            temporary = self._write_beside(path, chunks)
            for name in _numbered(path, "", "."):
                if not os.path.lexists(name) and not self._is_input(name):
                    self._staged.append(_Staged(name, temporary, name, "add"))
                    break
                if _is_plain_copy(name, temporary):
                    break
        return name

    def _is_input(self, path: PathLike) -> bool:
        return not self._inputs.isdisjoint(_identities(path))

    def _write_beside(self, target: Path, chunks: Iterable[bytes]) -> Path:
        self._temporaries.append(temporary := _temporary_beside(target))
        with temporary.open("wb") as stream:
            stream.writelines(chunks)
            stream.flush()
            os.fsync(stream.fileno())
        return temporary

    def _commit(self) -> None:
        """Rename all files. If that fails before the last one is in place, put back the others."""
        undo: list[Callable[[], object]] = []
        moved: dict[PathLike, Path] = {}
        try:
            for file in self._staged:
                with naming(file.path, "write"):
                    if file.way == "displace":
                        moved[file.path] = _move_aside(file.target)
                        undo.append(partial(moved[file.path].replace, file.target))
                    self._rename(file, undo)
        except BaseException:
            for step in reversed(undo):
                with contextlib.suppress(OSError):
                    step()
            raise
        for path, aside in moved.items():
            _warn_of_move(path, aside)

    def _rename(self, file: _Staged, undo: list[Callable[[], object]]) -> None:
        """Give one file its name, and add to `undo` what takes that back."""
        step: Callable[[], object] = file.target.unlink
        is_last = file is self._staged[-1]
        if file.way == "replace" and file.target.exists() and not is_last:
            self._temporaries.append(backup := _temporary_beside(file.target))
            shutil.copy2(file.target, backup)
            step = partial(backup.replace, file.target)
        try:
            (_move_to_free if file.way == "add" else os.replace)(file.temporary, file.target)
        finally:  # Ctrl-C may come just after the rename
            if not file.temporary.exists():
                undo[:] = [] if is_last else [*undo, step]


def move_aside(path: Path) -> None:
    """Give a file that is in the way a free name, with a warning."""
    with naming(path, "move aside"):
        _warn_of_move(path, _move_aside(path))


def remove_leftovers(folders: Iterable[Path]) -> None:
    """Remove the temporary files of processes that were killed while they wrote."""
    found = [
        file
        for folder in folders
        for file in folder.glob(".graphmine-*.tmp")
        if (match := _TEMPORARY.fullmatch(file.name)) and not _is_running(match["process"])
    ]
    if found:
        time.sleep(1)  # most that another machine is writing have their real names by then
    for file in found:
        with contextlib.suppress(OSError):
            file.unlink()


def write_out(content: bytes | str) -> None:
    """Write to standard output what `write_atomically` would to a file, whatever the locale."""
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(_encoded(content))
    else:
        sys.stdout.write(_encoded(content).decode())
    sys.stdout.flush()


def _encoded(content: bytes | str) -> bytes:
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def is_stream(path: PathLike) -> bool:
    """Tell whether `path` is a device or a pipe, which must be written to, never replaced."""
    file = Path(path)
    return file.is_char_device() or file.is_fifo() or str(file).startswith(_DESCRIPTORS)


def _identities(path: PathLike) -> set[Hashable]:
    """Return keys of which two paths share one exactly if they lead to the same file."""
    keys: set[Hashable] = set()
    with contextlib.suppress(OSError, ValueError):  # it is missing, or is no path
        keys.add(os.path.realpath(path))
        status = Path(path).stat()
        keys.add((status.st_dev, status.st_ino))
    return keys


def _holds(file: Path, is_wanted: Callable[[bytes], bool]) -> bool:
    try:
        return is_wanted(file.read_bytes())
    except OSError:
        return False


def _is_plain_copy(file: Path, original: Path) -> bool:
    """Tell whether a file has the bytes of `original` and is no link, which runtimes refuse."""
    try:
        is_plain = not file.is_symlink() and file.stat().st_nlink == 1
        return is_plain and filecmp.cmp(file, original, shallow=False)
    except OSError:
        return False


def _numbered(path: Path, mark: str, joint: str = "") -> Iterator[Path]:
    """Yield names with `mark` before the suffix, and from the second on, `joint` and a number."""
    for number in count(1):
        yield path.with_stem(path.stem + mark + (f"{joint}{number}" if number > 1 else ""))


def _move_aside(path: Path) -> Path:
    aside = next(name for name in _numbered(path, ".old") if not os.path.lexists(name))
    _move_to_free(path, aside)
    return aside


def _move_to_free(file: Path, name: Path) -> None:
    """Rename a file, but fail if another process has just taken the name."""
    name.touch(exist_ok=False)
    try:
        file.replace(name)
    finally:
        if os.path.lexists(file):
            name.unlink()


def _warn_of_move(path: PathLike, aside: Path) -> None:
    what = f"this is not the same command's earlier output, so it is kept as {aside.name}"
    warnings.warn(f"{path}: {what}", GraphmineWarning, stacklevel=2)


def _is_running(process: str | None) -> bool:
    if process is None or sys.platform == "win32":  # where `os.kill` cannot just ask
        return False
    try:
        os.kill(int(process), 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _target(path: PathLike) -> Path:
    """Return the file to replace: that at the end of any links."""
    target = Path(os.path.realpath(path))
    if target.is_dir() or str(path).endswith(("/", os.sep)):
        raise OSError("it is a folder")
    if target.is_symlink():
        raise OSError("its links form a loop")
    return target


def _temporary_beside(path: Path) -> Path:
    return path.parent / f".graphmine-{uuid.uuid4().hex}-{os.getpid()}.tmp"
