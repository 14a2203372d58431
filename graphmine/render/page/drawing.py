"""What a picture holds: labelled nodes and counted edges, with no geometry yet."""

import colorsys
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from graphmine.ir.table import is_silent
from graphmine.text import printable

_LONGEST = 40  # characters of a name in a box


class Line(NamedTuple):
    """A line of printable text. Its style is a key of `layout.LINES`."""

    style: str
    text: str
    aside: str = ""  # follows it, in lighter type
    fill: str = ""  # how the page works the text out for each copy; see `labels.js`


@dataclass(slots=True)
class Node:
    """A box as it is drawn."""

    role: str  # operator, bookkeeping, weight, pattern, module, group; or stub, an input or output
    lines: list[Line]
    copies: int = 1
    odd: list[int] = field(default_factory=list)  # the copies that differ from their family
    has_strip: bool = False  # a row of small squares, one for each copy
    pattern: int | None = None
    hue: int | None = None
    lane: str = ""
    operators: int = 1  # in all copies
    is_scattered: bool = False  # its copies are neither a row nor side by side

    @property
    def is_stack(self) -> bool:
        return self.copies > 1 and not self.is_scattered


@dataclass
class Drawing:
    nodes: list[Node]
    edges: dict[tuple[int, int], int] = field(default_factory=dict)  # data edges; 0: order only


def operator_node(op: str) -> Node:
    """Return the node of an operator of some type."""
    role, title = _role_and_title(op)
    return Node(role, [title])


@lru_cache(maxsize=65536)
def _role_and_title(op: str) -> tuple[str, Line]:
    return "bookkeeping" if is_silent(op) else "operator", Line("title", clip(op))


def hue_degrees(number: int) -> int:
    """Return a family's hue. Hues step by the golden angle, so that neighbours differ."""
    return round(360 * (0.58 + 0.381966 * number)) % 360


def colours(number: int | None) -> tuple[str, str]:
    """Return the fill and the stroke of a family."""
    if number is None:
        return "#ffffff", "#5b6675"
    hue = hue_degrees(number) / 360
    fill, stroke = (
        "#" + bytes(round(255 * each) for each in colorsys.hls_to_rgb(hue, *tone)).hex()
        for tone in ((0.89, 0.75), (0.34, 0.6))
    )
    return fill, stroke


def clip(text: str, longest: int = _LONGEST) -> str:
    """Return a line of a label. Control characters are escaped here, before it is measured."""
    text = printable(text)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def clip_start(text: str, longest: int = _LONGEST) -> str:
    """The same for a path, whose end says most. It is cut after a dot, if one is near.

    >>> clip_start("bert.encoder.layers.0", 19), clip_start("bert.encoder.layers.0", 15)
    ('…encoder.layers.0', '…coder.layers.0')
    """
    text = printable(text)
    if len(text) <= longest:
        return text
    end = text[1 - longest :]
    return "…" + end[end.find(".", 0, 5) + 1 :]
