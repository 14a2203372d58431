"""The public face of a computation graph."""

from __future__ import annotations

from typing import TYPE_CHECKING

from graphmine.graph import convert
from graphmine.graph.labels import label_nodes
from graphmine.graph.store import Store

if TYPE_CHECKING:
    import networkx as nx
    import numpy as np


class Graph:
    """An immutable DAG of operators, parameters and constants.

    Get one from `graphmine.load` or `Graph.from_networkx`. `len(graph)` counts its operators.

    Examples
    --------
    >>> import networkx as nx
    >>> dag = nx.DiGraph([("conv", "act")])
    >>> nx.set_node_attributes(dag, {"conv": "Conv2D", "act": "ReLU"}, "op")
    >>> len(Graph.from_networkx(dag))
    2
    """

    def __init__(self, store: Store, name: str) -> None:
        self.name = name
        self._store = store
        self._label_cache: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self._store.operators)

    def __repr__(self) -> str:
        return f"<Graph {self.name!r}: {len(self):,} operators>"

    @property
    def sha256(self) -> str:
        """A digest of the content. The graph's name and the order of its nodes do not count."""
        return self._store.sha256

    def to_networkx(self) -> nx.MultiDiGraph:
        """Return a `MultiDiGraph` keyed by node name.

        Nodes have `kind`, `op`, `scope`, `attrs`, `outputs`, `function`, `callee` and `minable`.
        Edges have `port` and `output`, and `whole` or `order_only` where those are true.
        """
        graph = convert.to_networkx(self._store)
        graph.name = self.name
        return graph

    @classmethod
    def from_networkx(cls, graph: nx.DiGraph, *, op: str = "op") -> Graph:
        """The inverse of `to_networkx`. Only the node attribute named by `op` is required.

        Raises
        ------
        GraphmineError
            If the graph is undirected or has a cycle, an operator has no type, or only some
            edges have a port.
        """
        store = convert.from_networkx(graph, op)
        return cls(store, str(graph.name or "graph"))

    def _labels(self, mode: str) -> np.ndarray:
        """Return `label_nodes` of this graph, computed once."""
        if mode not in self._label_cache:
            self._label_cache[mode] = label_nodes(self._store, mode)
        return self._label_cache[mode]
