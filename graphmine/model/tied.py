"""Weights that an exporter stored more than once, such as an embedding that is also the head."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from graphmine.ir.store import Store
from graphmine.ir.tensors import NotHeldError, decode_elements
from graphmine.model.learned import first_values, is_literal


def find_copies(store: Store, weights: Iterable[int]) -> dict[int, int]:
    """Return, for each matrix that only repeats another, that other.

    It is a copy if an exporter made it, and either says that it made both of the same parameters
    or it holds the other's values transposed. Equal values alone say nothing: layers may be clones.
    Raises `GraphmineError` if the file has changed since it was loaded.
    """
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for tensor in weights:
        if len(shape := store.type_of(tensor).shape or ()) == 2 and store.reread:
            groups[frozenset(shape)].append(tensor)
    copies: dict[int, int] = {}
    for group in groups.values():
        made = [tensor for tensor in group if _is_made(store, tensor)]
        own = [tensor for tensor in group if tensor not in made]
        by_source: dict[Hashable, list[int]] = defaultdict(list)
        for tensor in made:
            by_source[store.facts[tensor].made_from or tensor].append(tensor)
        for first, *others in by_source.values():
            copies |= {t: first for t in others if _is_copy(store, t, first, transposed=False)}
        by_start = {_start(store, tensor): tensor for tensor in own} if made else {}
        by_start.pop(None, None)
        for tensor in made if by_start else ():
            other = by_start.get(_start(store, tensor))
            if other is not None and _is_copy(store, tensor, other, transposed=True):
                copies[tensor] = other
    return copies


def _is_made(store: Store, tensor: int) -> bool:
    """Tell whether an exporter made a tensor: a model's own has no `::` in its name."""
    is_folded = store.facts[tensor].made_from is not None
    return is_folded or is_literal(store, tensor) or "::" in store.names[tensor]


def _start(store: Store, tensor: int) -> float | None:
    """Return the first element, which transposing leaves in its place."""
    values = first_values(store, tensor)
    return None if values is None else float(values[0])


def _is_copy(store: Store, a: int, b: int, transposed: bool) -> bool:
    first, second = _matrix(store, a), _matrix(store, b)
    if first is None or second is None or (first == first.flat[:1]).all():
        return False
    return np.array_equal(first, second.T if transposed else second)


def _matrix(store: Store, tensor: int) -> np.ndarray | None:
    data, types = store.tensors.get(store.names[tensor]), store.outputs[tensor]
    if data is None or not types:
        return None
    try:
        flat = decode_elements(b"".join(data.pieces()), types[0].dtype)
    except NotHeldError:
        return None
    shape: Any = types[0].shape
    return None if flat is None else flat.reshape(shape)
