"""The journal beside a table: each finished row is appended to it, and `--resume` reads it back."""

import contextlib
import json
import os
import re
import sys
import threading
import time
import warnings
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from graphmine.errors import GraphmineError, GraphmineWarning
from graphmine.files import move_aside, naming, read_bytes, write_atomically
from graphmine.options import Options
from graphmine.sweep.archive import Archive
from graphmine.sweep.sources import Source, fingerprint
from graphmine.sweep.table import FIGURES, Table
from graphmine.text import plural

_BATCH_SECONDS = 0.5  # the rows of this long are written together
_SYNC_SECONDS = 1.0
ROW = re.compile(rb'\{"key":"[0-9a-f]{32}"')  # how every release starts a line
_FIGURES = ",".join(f'"{name}":%s' for name in FIGURES)


class Entry(NamedTuple):
    """One finished row."""

    key: str  # this and the next are those of its `Source`
    sha256: str | None
    options: Options
    figures: tuple[float, ...]
    result: str | None  # the digest of its result file, if one was written


class Journal:
    """A file of JSON lines that one sweep at a time appends to."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._synced = time.monotonic()
        with naming(path, "write"), contextlib.ExitStack() as undo:
            if _is_foreign(path):
                move_aside(path)
            self._stream = undo.enter_context(path.open("a+b", buffering=0))
            self._claim()
            if self._stream.seek(0, os.SEEK_END):
                self._stream.seek(-1, os.SEEK_END)
                if self._stream.read(1) != b"\n":  # a line that a crash cut short
                    self._stream.write(b"\n")
            self._inherited = self._stream.tell()
            undo.pop_all()
        self._waiting: deque[Entry] = deque()
        self._failure: GraphmineError | None = None
        self._turn, self._closing = threading.Lock(), threading.Event()
        self._writer = threading.Thread(target=self._keep_writing, daemon=True)
        self._writer.start()

    def _claim(self) -> None:
        """Lock the file, or raise if another sweep has."""
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise GraphmineError(f"{self.path}: another sweep is writing this table") from None
            except OSError:  # a file system without locks
                pass

    def entries(self) -> Iterator[Entry | None]:
        """Yield the entries, oldest first, with `None` for each that another miner made.

        A damaged line costs only its own row.
        """
        with naming(self.path, "read"), self.path.open("rb") as stream:
            for line in stream:
                try:
                    data = json.loads(line)
                    figures = tuple(float(data["figures"][name]) for name in FIGURES)
                    if data.get("miner") != fingerprint():  # release 0.1.0 names none
                        yield None
                        continue
                    key, sha256 = str(data["key"]), str(data["sha256"])
                    yield Entry(key, sha256, Options(**data["options"]), figures, data["result"])
                except (ValueError, KeyError, TypeError):
                    continue

    def add(self, entry: Entry) -> None:
        """Queue `entry` to be written. Raises `GraphmineError` if an earlier write has failed."""
        if self._failure:
            raise self._failure
        self._waiting.append(entry)

    def flush(self) -> None:
        """Hand the waiting entries to the system, which keeps them if this process is killed."""
        with self._turn:
            if self._failure:
                raise self._failure
            try:
                self._write([self._waiting.popleft() for _ in range(len(self._waiting))])
            except GraphmineError as failure:
                self._failure = failure
                raise

    def _keep_writing(self) -> None:
        with contextlib.suppress(GraphmineError):  # the next `add` or `flush` raises it
            while not self._closing.wait(_BATCH_SECONDS):
                self.flush()

    def _write(self, entries: list[Entry]) -> None:
        lines = "".join(map(_line, entries)).encode()
        with naming(self.path, "write"):
            while lines:
                lines = lines[self._stream.write(lines) :]
            if entries and time.monotonic() > self._synced + _SYNC_SECONDS:
                os.fsync(self._stream.fileno())
                self._synced = time.monotonic()

    def close(self, forget_older: bool = False) -> None:
        """End the journal, dropping the rows that this sweep did again if `forget_older`."""
        self._closing.set()
        with naming(self.path, "write"):
            with self._stream:
                self._writer.join()
                if not self._failure:
                    self.flush()
                empty = not self._stream.seek(0, os.SEEK_END)
            if empty:
                self.path.unlink(missing_ok=True)
        if forget_older and self._inherited:
            with contextlib.suppress(GraphmineError):  # a longer journal is as good
                lines = read_bytes(self.path).splitlines(keepends=True)
                latest = {line.partition(b',"figures":')[0]: line for line in lines}
                write_atomically(self.path, b"".join(latest.values()))


def _is_foreign(path: Path) -> bool:
    """Tell whether the file at a journal's name is something else: it has content, but no row."""
    if not path.is_file() or not path.stat().st_size:
        return False
    with path.open("rb") as stream:
        return not any(map(ROW.match, stream))


def _line(entry: Entry) -> str:
    """Return an entry as JSON. This is serial work, and a template is quicker than an encoder."""
    key, sha256, options, figures, result = entry
    return (
        f'{{"key":"{key}","sha256":{_digest(sha256)},"options":{_encode(options)},'
        f'"figures":{{{_FIGURES % figures}}},"result":{_digest(result)},'
        f'"miner":"{fingerprint()}"}}\n'
    )


def _digest(digest: str | None) -> str:
    return "null" if digest is None else f'"{digest}"'


@cache
def _encode(options: Options) -> str:
    return json.dumps(vars(options), separators=(",", ":"))


def recall(table: Table, journal: Journal, archive: Archive | None) -> None:
    """Fill the rows that the journal has, and that `archive`, if there is one, has files for."""
    owners: dict[str | None, list[Source]] = defaultdict(list)
    for source in table.sources:
        owners[source.key].append(source)
    wanted = set(table.settings)
    foreign = 0  # rows of other miners since this one last wrote
    for entry in journal.entries():
        foreign = 0 if entry else foreign + 1
        if entry and entry.options in wanted:
            for source in owners.get(entry.key, ()):
                if not archive or archive.holds(source, entry.options, entry.result):
                    table.fill(source, entry.options, entry.figures)
                    source.sha256 = entry.sha256
    if foreign and table.finished < len(table):
        what = f"not reusing {plural(foreign, 'row')} that another version of graphmine mined"
        warnings.warn(f"{journal.path}: {what}", GraphmineWarning, stacklevel=4)
