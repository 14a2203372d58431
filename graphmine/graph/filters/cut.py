"""Cutting a store down to some of its operators."""

from typing import TypeVar

import numpy as np

from graphmine.graph.filters.order import order_edges
from graphmine.graph.store import OPERATOR, PARAMETER, Column, Edges, Store

T = TypeVar("T")


def cut(store: Store, edges: Edges, keep: np.ndarray) -> Store:
    """Return the operators in `keep`, with the inputs that `edges` gives them.

    A removed operator that a kept one reads becomes a parameter of the same name and types, so
    kept operators have all their ports. What reached what among them is unchanged.
    """
    edges = Edges(*(column[keep[edges.target]] for column in edges))
    present = keep.copy()
    present[edges.source] = True
    nodes = np.flatnonzero(present)
    number = (np.cumsum(present) - 1).astype(np.int32)
    stand_in = (~keep & (store.kind == OPERATOR))[nodes]

    def take(column: Column[T], blank: T) -> Column[T]:
        codes = np.where(stand_in, len(column.values), column.codes[nodes]).astype(np.int32)
        return Column(codes, [*column.values, blank])

    return Store(
        names=[store.names[node] for node in nodes.tolist()],
        kind=np.where(stand_in, PARAMETER, store.kind[nodes]).astype(np.int8),
        op=take(store.op, "Parameter"),
        scope=take(store.scope, ""),
        attrs=take(store.attrs, {}),
        outputs=store.outputs.take(nodes),
        function=store.function.take(nodes),
        callee=take(store.callee, None),
        minable=store.minable[nodes] & ~stand_in,
        edges=edges._replace(source=number[edges.source], target=number[edges.target]),
        order_edges=number[order_edges(store, edges, keep)],
    )
