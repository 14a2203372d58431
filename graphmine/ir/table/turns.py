"""How often a loop runs its body, where the file settles that."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from graphmine.ir.table.flops.rule import Product, Shape
from graphmine.ir.values import Attrs


class Loop(NamedTuple):
    """An operator and one of its bodies."""

    op: Product  # its constants include tensors of one known element
    body: str
    arguments: Sequence[Shape | None]  # of the body, without captured values
    never_stops: bool  # the body's first result is true, or is its second argument


def count_turns(op: str, loop: Loop) -> int | None:
    """Return how often one run of an operator of this type runs the body, or `None`."""
    with suppress(LookupError, TypeError, ValueError):
        return _RULES[op](loop)
    return None


def elements_of(
    op: str, attrs: Attrs, shape: Shape | None, operands: Sequence[Sequence[Any] | None]
) -> Sequence[Any] | None:
    """Return the result of an operator through which an exporter makes a size a trip count.

    `shape` is that of the first operand, and `operands` has the elements of each, if known.

    >>> elements_of("Shape", {}, (9, 2), [None]), elements_of("Gather", {}, (2,), [(9, 2), (0,)])
    ((9, 2), [9])
    """
    if op == "Shape" and shape is not None:
        return shape[attrs.get("start") : attrs.get("end")]
    first, second, *_ = [*operands, None, None]
    if op == "Gather" and first and second and len(shape or ()) == 1:
        return [first[at] for at in second] if set(second) <= set(range(len(first))) else None
    is_whole = all(isinstance(each, int) for each in first or ())
    return first if op in ("Identity", "Squeeze", "Reshape", "Cast") and is_whole else None


def _loop(loop: Loop) -> int | None:
    """Exporters write a `while` loop with the largest count there is."""
    op = loop.op
    is_counted = loop.never_stops and (not op.has(1) or op.constants[1]) and op.constants[0] < 2**62
    return max(op.constants[0], 0) if is_counted else None


def _scan(loop: Loop) -> int | None:
    """Return the length of the last input's scanned axis, unless the form is operator set 8's."""
    last, axis = len(loop.arguments) - 1, (loop.op.attrs.get("scan_input_axes") or [0])[-1]
    sizes = list(loop.op.inputs[last])
    turns = sizes.pop(axis)
    is_onnx = loop.op.has(0) and "num_scan_inputs" in loop.op.attrs  # MindSpore has a `Scan` too
    return turns if is_onnx and loop.arguments[last] in (None, tuple(sizes)) else None


def _first_axis(argument: str) -> Callable[[Loop], int]:
    """Return a rule that gives the first axis of a list's first tensor, named as in `%2`."""
    return lambda loop: loop.op.inputs[int(loop.op.attrs[argument][0][1:])][0]


def _search(loop: Loop) -> int | None:
    """Return 1 for a body that runs once. The decoder runs for each token, however many."""
    return 1 if loop.body.endswith(("/encoder", "/init_decoder")) else None


_SEARCHES = "BeamSearch GreedySearch Sampling WhisperBeamSearch"
_RULES: dict[str, Callable[[Loop], int | None]] = {
    "Loop": _loop,
    "Scan": _scan,
    "higher_order.scan": _first_axis("arg2"),
    "higher_order.map_impl": _first_axis("arg1"),
    **{f"com.microsoft.{name}": _search for name in _SEARCHES.split()},
}
