"""The journal beside a table, which receives each row the moment it is finished."""

import contextlib
import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from graphmine.errors import GraphmineError
from graphmine.files import naming, write_atomically
from graphmine.options import Options
from graphmine.sweep.table import FIGURES

_SYNC_SECONDS = 1.0


class Entry(NamedTuple):
    """One finished row."""

    key: str  # of its `Source`
    options: Options
    figures: tuple[float, ...]
    result: str | None  # the digest of its result file, if one was written


class Journal:
    """A file of JSON lines that one sweep at a time appends to."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._synced = time.monotonic()
        with naming(path, "write"), contextlib.ExitStack() as undo:
            self._stream = undo.enter_context(path.open("a+b", buffering=0))
            self._claim()
            if self._stream.seek(0, os.SEEK_END):
                self._stream.seek(-1, os.SEEK_END)
                if self._stream.read(1) != b"\n":  # a line that a crash cut short
                    self._stream.write(b"\n")
            self._inherited = self._stream.tell()
            undo.pop_all()

    def _claim(self) -> None:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise GraphmineError(f"{self.path}: another sweep is writing this table") from None
            except OSError:  # a file system without locks
                pass

    def entries(self) -> Iterator[Entry]:
        """Yield the entries, oldest first. A damaged line costs only its own row."""
        with naming(self.path, "read"), self.path.open("rb") as stream:
            for line in stream:
                try:
                    data = json.loads(line)
                    figures = tuple(float(data["figures"][name]) for name in FIGURES)
                    yield Entry(
                        str(data["key"]), Options(**data["options"]), figures, data["result"]
                    )
                except (ValueError, KeyError, TypeError):
                    continue

    def add(self, entry: Entry) -> None:
        """Hand `entry` to the system, which keeps it even if this process is killed."""
        figures = dict(zip(FIGURES, entry.figures, strict=True))
        data = entry._asdict() | {"options": vars(entry.options), "figures": figures}
        line = json.dumps(data, separators=(",", ":")).encode() + b"\n"
        with naming(self.path, "write"):
            while line:
                line = line[self._stream.write(line) :]
            if time.monotonic() > self._synced + _SYNC_SECONDS:
                os.fsync(self._stream.fileno())
                self._synced = time.monotonic()

    def close(self, forget_older: bool = False) -> None:
        """End the journal, dropping what earlier sweeps wrote if `forget_older`."""
        with naming(self.path, "write"):
            with self._stream:
                empty = not self._stream.seek(0, os.SEEK_END)
                self._stream.seek(self._inherited)
                own = self._stream.read() if forget_older and self._inherited else None
            if empty:
                self.path.unlink(missing_ok=True)
            elif own:
                write_atomically(self.path, own)
