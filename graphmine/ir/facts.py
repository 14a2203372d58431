"""What only some files say about a node.

To add a fact, give `Facts` a field and `PARSERS` a line, and set it in the readers. The store,
selections, networkx and GraphML then carry it.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphmine.ir.selection import PHASES

MAX_VALUES = 64  # a tensor of more elements is known by its type alone
ROLES = INPUT, WEIGHT, CAPTURED = ("input", "weight", "captured")

Values = tuple[bool | int | float | str, ...]


class Frame(NamedTuple):
    """One call on the Python stack that made an operator. What the file omits is empty."""

    file: str
    line: int
    function: str
    code: str


class Facts(NamedTuple):
    """The facts of one node. Each is `None` where the file does not give it."""

    values: Values | None = None  # the elements of a small tensor, flat, in row-major order
    role: str | None = None  # of a parameter: one of `ROLES`. `WEIGHT` means stored in the file
    position: int | None = None  # among its function's inputs, or else its captured values
    classes: tuple[str | None, ...] | None = None  # of each segment of its scope
    frames: tuple[Frame, ...] | None = None  # outermost first
    phase: str | None = None  # one of `PHASES`. The loss and the gradients are enough to tell all
    # Of an operator whose bodies share captured values: for those of each body in turn, which of
    # the operator's captured inputs it is.
    captures: tuple[int, ...] | None = None
    trained: bool | None = None  # of a stored tensor: a parameter of the model, and no buffer
    # For each segment of the scope, the path of its module in the model, and which of that
    # module's calls made the operator, from 0. Empty `paths` state that it lies in no module.
    paths: tuple[str, ...] | None = None
    calls: tuple[int | None, ...] | None = None
    rewritten: bool | None = None  # an optimiser made it of several, and kept the modules of one
    # Of a tensor that an exporter made by folding constants: the parameters that went into it.
    made_from: tuple[str, ...] | None = None
    example: tuple[int, ...] | None = None  # of an input of dynamic sizes: its shape at export


NO_FACTS = Facts()


def is_small(shape: Sequence[int]) -> bool:
    """Tell whether the values of a tensor of this shape are kept."""
    return min(shape, default=0) >= 0 and math.prod(shape) <= MAX_VALUES


def flat_values(array: np.ndarray) -> Values:
    """Return a numeric array as `Facts.values`. A complex element gives two numbers.

    A 32-bit float is given as it was typed, as in attributes.

    >>> flat_values(np.array([[0.1], [2]], np.float32))
    (0.1, 2.0)
    """
    flat = array.ravel()
    if flat.dtype.kind == "c":
        flat = flat.view(flat.real.dtype)
    return tuple(map(float, map(str, flat)) if flat.dtype == np.float32 else flat.tolist())


def _checked(value: Any, *types: type) -> Any:
    if not isinstance(value, types):
        raise TypeError
    return value


def _items(value: Any, *types: type) -> tuple[Any, ...]:
    return tuple(_checked(item, *types) for item in _checked(value, list))


def _frame(fields: list[Any]) -> Frame:
    return Frame(*map(_checked, fields, (str, int, str, str)))


# Each rebuilds a fact from JSON data, or raises `TypeError` or `ValueError`.
PARSERS: dict[str, Callable[[Any], Any]] = {
    "values": lambda value: _items(value, int, float, str),
    "role": lambda value: ROLES[ROLES.index(value)],
    "position": lambda value: _checked(value, int),
    "classes": lambda value: _items(value, str, type(None)),
    "frames": lambda value: tuple(map(_frame, _items(value, list))),
    "phase": lambda value: PHASES[PHASES.index(value)],
    "captures": lambda value: _items(value, int),
    "trained": lambda value: _checked(value, bool),
    "paths": lambda value: _items(value, str),
    "calls": lambda value: _items(value, int, type(None)),
    "rewritten": lambda value: _checked(value, bool),
    "made_from": lambda value: _items(value, str),
    "example": lambda value: _items(value, int),
}
