"""Loading a graph from whatever the user has."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from graphmine.errors import GraphError
from graphmine.files import PathLike, read_bytes
from graphmine.graph.graph import Graph
from graphmine.readers import anf_ir

if TYPE_CHECKING:
    import networkx as nx

GraphLike: TypeAlias = "Graph | PathLike | nx.DiGraph"


def load(path: PathLike) -> Graph:
    """Read the graph in a file.

    Raises
    ------
    GraphmineError
        If the file is missing, empty, truncated or not a graph.
    """
    data = read_bytes(path)
    try:
        if not data:
            raise GraphError("the file is empty")
        return Graph(anf_ir.read(data), Path(path).name)
    except GraphError as error:
        raise GraphError(f"{path}: {error}") from None


def as_graph(graph: GraphLike) -> Graph:
    """Return a `Graph` for a `Graph`, a path or a networkx DAG."""
    if isinstance(graph, Graph):
        return graph
    if isinstance(graph, str | os.PathLike):
        return load(graph)
    return Graph.from_networkx(graph)
