"""Find the repeated subgraphs of deep-learning computation graphs."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from graphmine.errors import GraphmineError, GraphmineWarning, InvalidResultError
from graphmine.version import __version__

if TYPE_CHECKING:
    from graphmine.census.copies import scopes as scopes
    from graphmine.census.fusion import frequent as frequent
    from graphmine.graph.graph import Graph as Graph
    from graphmine.mining import mine as mine
    from graphmine.readers.live import from_mindspore as from_mindspore
    from graphmine.readers.load import load as load
    from graphmine.result.pattern import Pattern as Pattern
    from graphmine.result.reading import load_result as load_result
    from graphmine.result.result import Result as Result
    from graphmine.sweep.api import grid as grid
    from graphmine.sweep.plot import plot_grid as plot_grid
    from graphmine.verification.rules import verify as verify
    from graphmine.view.hierarchy import Hierarchy as Hierarchy
    from graphmine.view.hierarchy import nest as nest

# Each name is imported on first use, so that `import graphmine` and `graphmine --help` are instant.
_HOMES = {
    "Graph": "graph.graph",
    "Hierarchy": "view.hierarchy",
    "Pattern": "result.pattern",
    "Result": "result.result",
    "frequent": "census.fusion",
    "from_mindspore": "readers.live",
    "grid": "sweep.api",
    "load": "readers.load",
    "load_result": "result.reading",
    "mine": "mining",
    "nest": "view.hierarchy",
    "plot_grid": "sweep.plot",
    "scopes": "census.copies",
    "verify": "verification.rules",
}

__all__ = ["GraphmineError", "GraphmineWarning", "InvalidResultError", "__version__", *_HOMES]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'graphmine' has no attribute {name!r}")
    globals()[name] = getattr(_import_module(f"graphmine.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
