"""Dynamic sizes as files write them: a name or a formula, such as `batch` or `2 * length`."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

NAME = re.compile(r"\b[^\W\d]\w*\b(?!\()")
_OPERATIONS: dict[Any, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: Fraction,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.Pow: lambda base, power: Fraction(base) ** range(9).index(power),  # a small whole power
    "max": max,
    "min": min,
    "mod": operator.mod,
    **dict.fromkeys(["floor", "floortoint"], math.floor),
    **dict.fromkeys(["ceiling", "ceiltoint"], math.ceil),
    **dict.fromkeys(["floordiv", "cleandiv"], operator.floordiv),
    "inttruediv": Fraction,
    "ceildiv": lambda a, b: -(-a // b),
}


def evaluate(formula: str, dims: Mapping[str, int]) -> int | None:
    """Return the value of a size, if `dims` settles it. The formula is parsed, never run.

    >>> evaluate("batch * floor((length + 1) / 2)", {"batch": 8, "length": 6})
    24
    """

    def value(node: ast.expr) -> Any:
        match node:
            case ast.Constant(int(number)):
                return number
            case ast.Name(name):
                return dims[name]
            case ast.UnaryOp(sign, operand):
                return _OPERATIONS[type(sign)](value(operand))
            case ast.BinOp(left, sign, right):
                return _OPERATIONS[type(sign)](value(left), value(right))
            case ast.Call(ast.Name(name), operands):
                return _OPERATIONS[name.lower()](*map(value, operands))
        raise ValueError

    if formula in dims:
        return dims[formula]
    try:
        size = value(ast.parse(formula.strip(), mode="eval").body)
    except (
        ArithmeticError,
        KeyError,
        MemoryError,
        RecursionError,
        SyntaxError,
        TypeError,
        ValueError,
    ):
        return None
    return int(size) if size >= 0 and size == int(size) else None


def names_in(size: str) -> list[str]:
    """Return the names in a formula, or the size itself if it is none, as `batch size` is."""
    names = NAME.findall(size)
    is_formula = any(evaluate(size, dict.fromkeys(names, n)) is not None for n in (1, 720720))
    return names if is_formula else [size]
