"""Running a `Team` in a worker process, which has one pipe to the main process.

| direction | message | meaning |
|---|---|---|
| down | a `Job`, and whether to send each row at once | start a thread that leads a new team |
| down | `None` | start a thread that joins that team |
| down | the pipe's end | exit at once: the sweep is over, or the main process was killed |
| up | a list | `Warning`s, the `Source` once it is read, and a `_Row` for each finished row |
| up | the pipe's end | the process has died |

The processes are loky's, which do not run the user's main script again.
"""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial
from itertools import chain
from multiprocessing.connection import Connection
from typing import Any, NoReturn, Self

import numpy as np
from joblib.externals.loky.backend import get_context

from graphmine.files import naming
from graphmine.kernels.jit import new_stop
from graphmine.options import Options
from graphmine.sweep.settings import into_batches
from graphmine.sweep.sources import Source
from graphmine.sweep.work import Deliver, Job, Outcome, Team, warm_up

_FLUSH_SECONDS = 0.5  # rows go up together, since each message costs the main process time
_DIED = "its worker process died; is memory short?"

# An `Outcome` with the index of its setting in the job, which takes far less time to unpickle.
_Row = tuple[int, tuple[float, ...], str | None, str | None]


class Worker:
    """A process that starts when it is first needed, and again after it has died.

    One thread owns it, in a `with` block. Any other may call `send` and `kill`.
    """

    def __init__(self) -> None:
        self._process: Any = None
        self._pipe: Any = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def connect(self) -> Connection:
        """Return the pipe to the process, having started it if there is none."""
        if self._process is None:
            _keep_ctrl_c_from_children()
            with naming(sys.executable, "start a worker process (try fewer --jobs)"):
                self._pipe, theirs = multiprocessing.Pipe()
                with theirs:
                    env = {"OPENBLAS_NUM_THREADS": "1"}  # or each starts a thread per core
                    process = get_context("loky").Process(target=serve, args=(theirs,), env=env)
                    process.start()
            self._process = process
            warm_up()  # compiles here, once, rather than in every process
        return self._pipe

    def send(self, pipe: Connection, message: tuple[Job, bool] | None) -> None:
        """Send `message` down a pipe that `connect` gave, unless its process has ended."""
        with self._lock, contextlib.suppress(OSError):
            pipe.send(message)

    def kill(self) -> None:
        """Make the process exit, so that the owner stops waiting for it."""
        if process := self._process:
            process.terminate()

    def end(self) -> None:
        """End the process, busy or not, and wait until it is gone."""
        if self._process is not None:
            with self._lock:
                self._pipe.close()
            self._process.join()
            self._process = None


def _keep_ctrl_c_from_children() -> None:
    """Block SIGINT in this thread, and so in the processes that it starts, from their outset."""
    if sys.platform != "win32":
        for method in ("spawn", "loky"):
            get_context(method).Lock()  # starts its resource tracker, which would unblock SIGINT
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


class RemoteTeam:
    """Stands for a `Team` in the process of `worker`, and has the same two methods."""

    def __init__(self, job: Job, deliver: Deliver, stop: np.ndarray, worker: Worker) -> None:
        self._job, self._deliver, self._stop, self._worker = job, deliver, stop, worker
        self._missing = dict.fromkeys(job.settings)
        self._first_pipe: Future[Connection] = Future()
        self._ended = threading.Event()

    def lead(self) -> None:
        """Have the job done, and deliver its rows.

        If the process dies, another does the rest on one thread, and sends each row at once. From
        then on, a death fails the row in hand, or all rows if the file was still being read.
        """
        try:
            self._attempt()
            while self._missing and not self._stop[0]:
                was_read = self._attempt()
                if self._missing and not self._stop[0]:
                    left = list(self._missing)
                    for options in into_batches(left)[0][:1] if was_read else left:
                        self._finish(Outcome(options, error=_DIED))
        finally:
            self._ended.set()
            self._first_pipe.cancel()  # if no process could start

    def join(self) -> None:
        """Give the team one more thread, and wait until the job is done."""
        self._first_pipe.add_done_callback(self._add_thread)
        self._ended.wait()

    def _add_thread(self, pipe: Future[Connection]) -> None:
        if not pipe.cancelled():
            self._worker.send(pipe.result(), None)

    def _attempt(self) -> bool:
        """Deliver rows until none is missing or the process dies. Tell whether it read the file."""
        pipe, was_read = self._worker.connect(), False
        is_retry = self._first_pipe.done()
        settings = list(self._missing)
        self._worker.send(pipe, (self._job._replace(settings=settings), is_retry))
        if not is_retry:
            self._first_pipe.set_result(pipe)
        messages = chain.from_iterable(_messages(pipe))
        while self._missing and not self._stop[0]:
            match message := next(messages, None):
                case (index, figures, result, error):
                    self._finish(Outcome(settings[index], figures, result, error))
                case Source():
                    vars(self._job.source).update(vars(message))
                    was_read = True
                case Warning():
                    warnings.warn(message, stacklevel=1)
                case None:
                    self._worker.end()
                    break
        return was_read

    def _finish(self, outcome: Outcome) -> None:
        del self._missing[outcome.options]
        self._deliver(self._job.source, outcome)


def _messages(pipe: Connection) -> Iterator[Any]:
    """Yield what arrives on `pipe` until its other end is closed."""
    with contextlib.suppress(EOFError, OSError):
        while True:
            yield pipe.recv()


def serve(pipe: Connection) -> NoReturn:
    """Be a worker process. It exits without any cleaning up, since unloading numba is slow."""
    news: deque[Source | _Row | Warning | str] = deque()
    lock, at_once = threading.Lock(), False

    def flush() -> None:
        with lock:
            if news:
                pipe.send([news.popleft() for _ in range(len(news))])

    def keep_flushing() -> None:
        while True:
            time.sleep(_FLUSH_SECONDS)
            flush()

    def report(item: Source | _Row | Warning | str) -> None:
        news.append(item)
        if at_once:
            flush()

    def report_row(indices: dict[Options, int], _: Source, outcome: Outcome) -> None:
        report((indices[outcome.options], *outcome[1:]))

    def lead(team: Team, source: Source) -> None:
        graph = source.load()
        report(source)
        team.mine(graph)
        flush()

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.showwarning = lambda message, *_, **__: report(message)
    threading.excepthook = lambda _: os._exit(1)  # or the main process would wait for ever
    threading.Thread(target=keep_flushing, daemon=True).start()
    for message in _messages(pipe):
        if message is not None:
            job, at_once = message
            indices = {options: index for index, options in enumerate(job.settings)}
            team = Team(job, partial(report_row, indices), new_stop())
            threading.Thread(target=lead, args=(team, job.source), daemon=True).start()
        else:
            threading.Thread(target=team.join, daemon=True).start()
    os._exit(0)
