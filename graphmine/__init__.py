"""Find the repeated subgraphs of deep-learning computation graphs."""

from importlib import import_module as _import_module

from graphmine.errors import GraphmineError, GraphmineWarning, InvalidResultError
from graphmine.version import __version__

# Each name is imported on first use, so that `import graphmine` and `graphmine --help` are instant.
_HOMES = {
    "Graph": "graph.graph",
    "Pattern": "result.pattern",
    "Result": "result.result",
    "grid": "sweep.api",
    "load": "readers.load",
    "load_result": "result.reading",
    "mine": "mining",
    "plot_grid": "sweep.plot",
    "verify": "verification",
}

__all__ = ["GraphmineError", "GraphmineWarning", "InvalidResultError", "__version__", *_HOMES]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'graphmine' has no attribute {name!r}")
    globals()[name] = getattr(_import_module(f"graphmine.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
