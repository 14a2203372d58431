"""Compiling kernels, caching them on disk, and keeping them interruptible.

A `kernel` stays a plain Python function until an `Entry` that calls it is compiled. Kernels never
allocate, so they need no reference counting, which would otherwise cost more than they do.
"""

import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

from graphmine.kernels.cache_key import cache_key

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

Array = Any  # a one-dimensional array of records
Record = Any  # one element of such an array; assigning to its fields changes the array

# Casts. Each new mix of argument types compiles a kernel again, so large ones get `Int` only.
Int: Any = np.int64
Hash: Any = np.uint64
Bool: Any = np.bool_

_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,  # this and the next only save compile time
    "no_rewrites": True,
}
_FIRST_CALL = threading.Lock()
_NO_CACHE = (
    "compiled code cannot be saved, so every run compiles (up to half a minute); "
    "set NUMBA_CACHE_DIR to a writable folder with free space"
)


def kernel(function: F) -> F:
    """Make `function` callable from compiled code. It must not allocate."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: F) -> F:
    """Like `kernel`, for a one-liner or a helper with one caller. It saves compile time."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


class _Fields(np.void):  # type: ignore[misc]
    """A record in uncompiled code. It has a property for each name that `record` was given."""

    __slots__ = ()


def _field(name: str) -> property:
    """Return a property that reads a field as compiled code does: widened to 64 bits."""
    zero = Int(0)

    def read(fields: Record) -> Any:
        value = fields[name]
        return zero + value if type(value) is np.int32 else value

    def write(fields: Record, value: Any) -> None:
        fields[name] = value

    return property(read, write)


def record(**fields: Any) -> np.dtype:
    """Return a record type whose fields are attributes, compiled or not."""
    for name in fields:
        setattr(_Fields, name, _field(name))
    return np.dtype((_Fields, np.dtype(list(fields.items()), align=True)), align=True)


class Entry:
    """A kernel that Python calls: compiled on first use, cached on disk, and free of the GIL."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._compiled: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self._compiled is None:
            with _FIRST_CALL:
                self._compiled = self._compiled or self._compile(arguments)
        return self._compiled(*arguments)

    def _compile(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            return np.errstate(over="ignore")(self._function)
        signature = tuple(map(numba.typeof, arguments))
        compiled = numba.njit(nogil=True, **_OPTIONS)(self._function)
        key = cache_key(self._function)
        with _without_collections():
            try:
                compiled.enable_caching()
                compiled._cache._cache_file._source_stamp = key
                with event.install_listener("numba:compile", _FirstRun()):
                    _compile_cached(compiled, signature)
            except (RuntimeError, OSError, AttributeError):  # no folder can hold the cache
                _say_once(_NO_CACHE)
                if not compiled.signatures:
                    compiled = numba.njit(nogil=True, **_OPTIONS)(self._function)
                    compiled.compile(signature)
        return compiled


@contextmanager
def _without_collections() -> Iterator[None]:
    """Numba makes millions of objects and little garbage: looking for it is a tenth of the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _compile_cached(compiled: Any, signature: tuple[Any, ...]) -> None:
    try:
        compiled.compile(signature)
    except numba.core.errors.NumbaError:
        raise
    except Exception as error:  # a damaged cache file can raise anything: forget it, and retry
        if compiled.signatures:
            raise OSError("compiled, but not saved") from error
        compiled._cache.flush()
        compiled.compile(signature)


class _FirstRun(event.Listener):
    """Says why the first run is slow."""

    def on_start(self, event: Any) -> None:
        _say_once("compiling (first run only; up to half a minute)...")

    def on_end(self, event: Any) -> None:
        pass


@cache
def _say_once(message: str) -> None:
    print(f"graphmine: {message}", file=sys.stderr, flush=True)


def new_stop() -> np.ndarray:
    """Return a flag for kernels to poll: they return early once `stop[0]` is set."""
    return np.zeros(1, np.int8)


def interruptibly(work: Callable[[np.ndarray], T]) -> T:
    """Return `work(stop)`, run so that Ctrl-C is heard at once and sets `stop`.

    Python handles signals only between the main thread's bytecodes, so the work leaves that thread.
    """
    stop = new_stop()
    if threading.current_thread() is not threading.main_thread():
        return work(stop)
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work(stop))
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=run, daemon=True)
    try:
        thread.start()
        while thread.is_alive():
            thread.join(0.2)
    finally:
        stop[0] = 1
    if errors:
        raise errors[0]
    return results[0]
