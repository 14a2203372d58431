"""Placing a drawing with Graphviz. It is given sizes and numbers only, never a name."""

import math
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from graphmine.render.page.drawing import Drawing, Line, Node
from graphmine.render.page.graphviz import find_dot

Dot = Callable[[str], bytes]
Point = tuple[float, float]
Rect = tuple[float, float, float, float]  # left, top, width, height

# For each style of line: its height, and the width to allow for a common character.
LINES = {"title": (16, 7.7), "text": (14, 6.6)} | dict.fromkeys(
    ("path", "note", "odd", "shape"), (13, 6.1)
)
STACK = 6  # how far the copies behind a box stick out
STRIP = 9  # the height of a stack's row of squares
_MARGIN, _HEADING, _GAP = 12, 24, 16
_TALL = 800  # lanes that are taller than a window start at the top together


@dataclass
class Layout:
    """Geometry in pixels, from the top left."""

    width: float = 0
    height: float = 0
    nodes: dict[int, Rect] = field(default_factory=dict)
    edges: dict[tuple[int, int], list[Point]] = field(default_factory=dict)  # cubic Béziers
    lanes: dict[str, Rect] = field(default_factory=dict)


def lay_out(drawing: Drawing, dot: Dot | None = None) -> Layout:
    """Lay out each lane alone and set them side by side. The backward pass flows upwards."""
    counts = Counter(node.lane for node in drawing.nodes)
    spacing = 0.45 if max(counts.values(), default=0) <= 7 else 0.24  # inches between rows
    lanes = {name: _lane(drawing, name, spacing, dot or find_dot()) for name in counts}
    heading = _HEADING * any(lanes)
    tallest = max((lane.height for lane in lanes.values()), default=0)
    whole = Layout(height=tallest + heading + 2 * _MARGIN)
    for name, lane in lanes.items():
        whole.width += _GAP * bool(whole.nodes)
        width = max(lane.width, 130 * bool(name)) + 2 * _MARGIN
        dx = whole.width + (width - lane.width) / 2
        dy = heading + _MARGIN + (tallest - lane.height) / 2 * (tallest < _TALL)
        whole.nodes |= {key: (x + dx, y + dy, w, h) for key, (x, y, w, h) in lane.nodes.items()}
        whole.edges |= {key: [(x + dx, y + dy) for x, y in way] for key, way in lane.edges.items()}
        if name:
            whole.lanes[name] = whole.width, 0, width, whole.height
        whole.width += width
    for source, target in drawing.edges.keys() - whole.edges.keys():
        whole.edges[source, target] = _bridge(whole.nodes[source], whole.nodes[target])
    return whole


def badge_width(node: Node) -> float:
    return 10 + 11 * len(f"×{node.copies}") if node.copies > 1 else 0


def box_size(node: Node) -> Point:
    """Return a box's size. Widths come in steps, so that similar screens share a layout."""
    width = max(map(line_width, node.lines)) + 16 + badge_width(node)
    height = sum(LINES[line.style][0] for line in node.lines) + STRIP * node.has_strip
    stack = STACK * node.is_stack
    return 8 * math.ceil(width / 8) + stack, height + 8 + stack


def line_width(line: Line) -> float:
    """Return a line's width, with room to spare if other copies fill it otherwise."""
    own = LINES[line.style][1] * (_columns(line.text) + 2 * bool(line.fill))
    return own + (LINES["path"][1] * _columns(line.aside) + 6 if line.aside else 0)


@lru_cache(maxsize=65536)
def _columns(text: str) -> float:
    """Estimate a text's width in common characters, since the reader's font is not known."""
    return sum(
        0.55 if char in " ·,.[]fijlrt" else 1.25 if char.isupper() or char in "mw…" else 1
        for char in text
    ) + sum(unicodedata.east_asian_width(char) in "WF" for char in text)


def _lane(drawing: Drawing, name: str, spacing: float, dot: Dot) -> Layout:
    """Return the layout that Graphviz gives the nodes of one lane."""
    sizes = {key: box_size(node) for key, node in enumerate(drawing.nodes) if node.lane == name}
    edges = [ends for ends in drawing.edges if ends[0] in sizes and ends[1] in sizes]
    statements = [
        f"nodesep=0.2 ranksep={spacing} nslimit=8 mclimit=0.5",
        f"rankdir={'BT' if name == 'backward' else 'TB'}",
        'node [shape=box label="" fixedsize=true] edge [dir=none]',
        *(f"{key} [width={w / 72:.3f} height={h / 72:.3f}]" for key, (w, h) in sizes.items()),
        *(f"{source} -> {target}" for source, target in [*edges, *_stagger(list(sizes), edges)]),
    ]
    plain = dot("\n".join(["strict digraph {", *statements, "}"]))
    layout = Layout()
    for line in plain.decode().replace("\\\n", "").splitlines():
        word, *fields = line.split()
        if word == "graph":
            layout.width, layout.height = (72 * float(each) for each in fields[1:3])
        elif word == "node":
            x, y, width, height = (72 * float(each) for each in fields[1:5])
            layout.nodes[int(fields[0])] = (
                x - width / 2,
                layout.height - y - height / 2,
                width,
                height,
            )
        elif word == "edge" and (ends := (int(fields[0]), int(fields[1]))) in drawing.edges:
            way, top = map(float, fields[3 : 3 + 2 * int(fields[2])]), layout.height
            layout.edges[ends] = [(72 * x, top - 72 * y) for x, y in zip(way, way, strict=True)]
    return layout


def _stagger(nodes: list[int], edges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return unseen edges that stack the nodes with no edge, which would form one long row."""
    joined = {end for ends in edges for end in ends}
    alone = [node for node in nodes if node not in joined]
    across = max(1, round(len(alone) ** 0.5 / 2))
    return list(zip(alone, alone[across:], strict=False))


def _bridge(source: Rect, target: Rect) -> list[Point]:
    """Return a curve between the facing sides of two boxes in different lanes."""
    goes_right = source[0] < target[0]
    start = source[0] + source[2] * goes_right, source[1] + source[3] / 2
    end = target[0] + target[2] * (not goes_right), target[1] + target[3] / 2
    middle = (start[0] + end[0]) / 2
    return [start, (middle, start[1]), (middle, end[1]), end]
