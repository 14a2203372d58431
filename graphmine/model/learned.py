"""The guess whether a stored tensor was trained, for files that do not say and hold no optimizer.

It goes by the tensor's name and its first values. The values count only if those of the model's
sure weights look trained, as they do not when it is freshly initialised.
"""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from graphmine.errors import GraphmineError
from graphmine.ir.facts import MAX_VALUES
from graphmine.ir.store import CONSTANT, Store
from graphmine.ir.tensors import NotHeldError, decode_elements, element_size
from graphmine.model.basis import Basis

# What tools call a number or a table that the model's code spelled out.
_LITERAL = re.compile(r"^(val_|cst)\d+$|^ortshared_|^lifted_tensor|(^|[/.])Constant|_output_\d+$")
_LAYERS_OWN = re.compile(r"(^|\.)(weight|bias|gamma|beta)$")
_SURE_SAMPLES = 16


class Guess:
    """Judges the stored tensors of one graph, given those that ports for weights read."""

    def __init__(self, store: Store, at_weight_ports: Iterable[int]) -> None:
        self._store = store
        self._sure = [tensor for tensor in at_weight_ports if not is_literal(store, tensor)]

    def is_trained(self, tensor: int, at_weight_port: bool) -> tuple[bool, Basis]:
        """Tell whether a tensor of floats is trained, and whether the port alone settles that."""
        store, shape = self._store, self._store.type_of(tensor).shape
        name, is_number = store.names[tensor], shape is not None and set(shape) <= {1}
        if at_weight_port and not is_literal(store, tensor):
            return shape != (), Basis.DERIVED
        if store.kind[tensor] == CONSTANT:  # a weight only where the others are constants too
            kinds = self._sure_kinds
            if kinds - {CONSTANT} or not (kinds or at_weight_port):
                return False, Basis.GUESSED
        if is_literal(store, tensor):
            values = first_values(store, tensor)
            if values is None:
                return at_weight_port and not is_number, Basis.GUESSED
            is_filled = is_number or (len(shape or ()) < 2 and len(np.unique(values)) == 1)
            can_tell = at_weight_port or self._values_tell or not _is_plain(values)
            return not is_filled and can_tell and not self._is_table(tensor), Basis.GUESSED
        if _LAYERS_OWN.search(name) and len(shape or ()) < 2:
            return True, Basis.GUESSED
        if is_number and "." not in name and not self._values_tell:
            return False, Basis.GUESSED  # more likely an epsilon
        return not self._is_table(tensor), Basis.GUESSED

    def _is_table(self, tensor: int) -> bool:
        values = first_values(self._store, tensor)
        return values is not None and _is_plain(values) and self._values_tell

    @cached_property
    def _sure_kinds(self) -> set[int]:
        return set(self._store.kind[self._sure].tolist())

    @cached_property
    def _values_tell(self) -> bool:
        """Whether the sure weights look trained. Vectors go first, as they start as 0 or 1."""
        store = self._store
        shapes = {tensor: store.type_of(tensor).shape or () for tensor in self._sure}
        chosen = sorted(shapes, key=lambda tensor: (len(shapes[tensor]), store.names[tensor]))
        samples = [first_values(store, tensor) for tensor in chosen[:_SURE_SAMPLES]]
        verdicts = [_is_plain(values) for values in samples if values is not None]
        return bool(verdicts) and not any(verdicts)


def is_literal(store: Store, tensor: int) -> bool:
    """Tell whether a tensor has a name that a tool made up for a constant."""
    return bool(_LITERAL.search(store.names[tensor]))


def first_values(store: Store, tensor: int) -> np.ndarray | None:
    """Return up to 64 first elements of a tensor of floats, if they can be had."""
    dtype = store.type_of(tensor).dtype
    data, values = store.tensors.get(store.names[tensor]), store.facts[tensor].values
    if "float" not in (dtype or ""):
        return None
    if values:
        return np.array(values, np.float32)
    try:
        start = next(data.pieces(), b"") if data else b""
    except (NotHeldError, GraphmineError):
        return None
    found = decode_elements(start[: MAX_VALUES * (element_size(dtype) or 0)], dtype)
    return found.astype(np.float32) if found is not None and found.size else None


def _is_plain(values: np.ndarray) -> bool:
    """Tell whether numbers look typed or computed, as in a mask or a table of sines.

    That is if an eighth of them are exactly 0, 1 or -1, or if all have at most 4 digits.

    >>> [_is_plain(np.float32(each)) for each in ([0.485, 0.456], [0, 0.841471], [0.813164])]
    [True, True, False]
    """
    is_short = np.array([float(f"{each:.4g}") for each in values.tolist()], np.float32) == values
    return bool(np.isin(values, (0, 1, -1)).mean() >= 1 / 8 or is_short.all())
