"""Screens as the page stores them: laid out, with inputs, outputs and what each box opens onto."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from functools import lru_cache
from itertools import compress, islice, repeat
from typing import Any, NamedTuple

import numpy as np

from graphmine.ir.table import Trait
from graphmine.ir.walks import Lists
from graphmine.model.flow import value_edges
from graphmine.model.model import Model
from graphmine.render.page.drawing import Drawing, Line, Node, clip
from graphmine.render.page.graphviz import find_dot
from graphmine.render.page.labels import Labeller
from graphmine.render.page.layout import Layout, badge_width, box_size, lay_out
from graphmine.render.page.svg import count_position
from graphmine.render.screens.boxes import Box
from graphmine.render.screens.folding import Folding
from graphmine.render.screens.planner import Numbering, Screen, copies_in

_SAMPLE = 6  # the copies of a screen whose inputs and outputs get a place in its layout
_MOST = 8  # inputs drawn, and outputs
_PLACED = 2000  # the boxes that Graphviz lays out, as that takes longer than all else about a box

# Where a value is read or made: an operator's position on the screen, and which of its inputs
# reads the value, or None if it makes the value.
Use = tuple[int, int | None]
Value = tuple[Use, ...]  # a value that enters or leaves a screen, by its uses there


def describe_screens(
    screens: list[Screen], numbering: Numbering, labeller: Labeller, folding: Folding
) -> dict[str, Any]:
    """Return the screens, and the distinct boxes that they list by number, for `places.js`.

    Graphviz lays out the outermost screens. A large graph with few repeats has thousands more, of
    which few are ever opened, so `layout.js` lays out each of those when it is.
    """
    number = {screen: index for index, screen in enumerate(screens)}
    boundary, dot = _Boundary(folding.model), lru_cache(maxsize=512)(find_dot())
    distinct, described, drawn = _Boxes(), [], 0
    for screen in screens:
        starts, size = sorted(numbering.starts[screen]), screen.size
        chosen = sorted({starts[(len(starts) - 1) * n // (_SAMPLE - 1)] for n in range(_SAMPLE)})
        samples = [numbering.order[start : start + size] for start in chosen]
        values = [] if screen is screens[0] else boundary.of(samples)
        drawing = labeller.draw(screen)
        _add_values(drawing, screen, values, samples, folding)
        contents = [_contents(screen, box, number) for box in screen.boxes] + [None] * len(values)
        picture = {
            "shown": list(map(distinct.number, drawing.nodes, contents)),
            "values": values,
            "edges": [[*ends, count] for ends, count in drawing.edges.items()],
            "lanes": [],
        }
        if drawn <= _PLACED:
            _place(picture, drawing, lay_out(drawing, dot))
        drawn += len(drawing.nodes)
        described.append(picture)
    return {"screens": described, "boxes": distinct.described}


class _Contents(NamedTuple):
    """What a box stands for."""

    sizes: tuple[int, ...]  # the operators in each copy
    opens: tuple[int, ...] | None  # the screen of each copy
    is_group: bool = False


_ONE_OPERATOR = _Contents((1,), None)


def _contents(screen: Screen, box: Box, number: dict[Screen, int]) -> _Contents:
    if len(box.ops) == 1 and box.is_operator:
        return _ONE_OPERATOR
    copies = copies_in(screen, box)
    opens = tuple([number[each] for _, each in copies if each])
    return _Contents(tuple([len(ops) for ops, _ in copies]), opens or None, box.inside is not None)


class _Boxes:
    """Describes each distinct box once, however many screens have it."""

    def __init__(self) -> None:
        self.described: list[dict[str, Any]] = []
        self._numbers: dict[Hashable, int] = {}

    def number(self, node: Node, contents: _Contents | None) -> int:
        """Return a box's place in `described`. An input or an output has no contents."""
        look = node.role, node.lane, node.hue, node.copies, node.is_scattered, node.has_strip
        number = self._numbers.setdefault((look, contents, *node.lines), len(self.described))
        if number == len(self.described):
            box: dict[str, Any] = {
                "role": node.role,
                "size": box_size(node),
                "lines": node.lines,
                "lane": node.lane,
                "hue": node.hue,
                "count": node.copies,
                "isStack": node.is_stack,
                "badge": badge_width(node),
                "hasStrip": node.has_strip,
            }
            box.update(zip(("sizes", "opens", "isGroup"), contents or (), strict=False))
            self.described.append(box)
        return number


def _add_values(
    drawing: Drawing,
    screen: Screen,
    values: list[Value],
    samples: list[list[int]],
    folding: Folding,
) -> None:
    """Add a node for each value that enters or leaves, wide enough for any of the copies."""
    nodes, store = folding.model.operators.node, folding.model.store
    box_at = [index for index, box in enumerate(screen.boxes) for _ in box.ops] if values else []
    for value in values:
        (position, operand), own = value[0], len(drawing.nodes)
        texts = ["output"]
        if operand is not None:
            inputs = (store.inputs(nodes[ops[position]])[operand:][:1] for ops in samples)
            texts = [_origin(store.edges.source.item(e), folding) for each in inputs for e in each]
        for position, _ in value:
            box = box_at[position]
            drawing.edges[(box, own) if operand is None else (own, box)] = 1
        drawing.nodes.append(Node("stub", [Line("shape", clip(max(texts, key=len)))]))


def _origin(node: int, folding: Folding) -> str:
    """Return the label of an input: the weight that it loads, or its producer's type."""
    store = folding.model.store
    weights = folding.weights_of(node)
    is_load = weights and Trait.LOADS in store.entries[node].traits
    return weights[0] if is_load else f"from {store.op[node]}"


def _place(picture: dict[str, Any], drawing: Drawing, layout: Layout) -> None:
    """Add a layout to a picture: its size and lanes, and where its boxes, edges and counts lie."""
    picture["size"] = [round(layout.width), round(layout.height)]
    picture["lanes"] = [[name, list(map(round, rect))] for name, rect in layout.lanes.items()]
    picture["rects"] = [list(map(round, layout.nodes[at])) for at in range(len(drawing.nodes))]
    for edge, (ends, count) in zip(picture["edges"], drawing.edges.items(), strict=True):
        edge += [_steps(layout.edges[ends]), count > 1 and count_position(drawing, layout, ends)]


def _steps(way: list[tuple[float, float]]) -> str:
    """Return a path in SVG's relative form, whose small numbers compress well."""
    points = [(round(x), round(y)) for x, y in way]
    curves = zip(points[::3], points[1::3], points[2::3], points[3::3], strict=False)
    steps = [
        f"{ax - x} {ay - y} {bx - x} {by - y} {cx - x} {cy - y}"
        for (x, y), (ax, ay), (bx, by), (cx, cy) in curves
    ]
    return f"M{points[0][0]} {points[0][1]}c{' '.join(steps)}"


class _Boundary:
    """Finds the values that enter and leave a screen."""

    def __init__(self, model: Model) -> None:
        self._operators = operators = model.operators
        phase, first = model.phases.of, model.store.edge_start[operators.node]
        self._is_value = value_edges(operators)
        self._operand = operators.stored - first[operators.target]
        self._is_local = phase[operators.source] == phase[operators.target]
        self._is_inside = np.zeros(len(operators), bool)  # scratch space

    def of(self, samples: Sequence[Sequence[int]]) -> list[Value]:
        """Return the inputs, then the outputs, of any of some copies, each given by position.

        Two uses are of one value if they read one operator in all copies.
        """
        operators = self._operators
        sources: dict[Use, list[tuple[int, int]]] = defaultdict(list)
        local: set[Use] = set()  # the uses whose other end is in the same phase
        made: set[Use] = set()
        for copy, ops in enumerate(map(np.array, samples)):
            positions, edges = self._crossing(ops, operators.inward, operators.source)
            uses: list[Use] = list(zip(positions, self._operand[edges].tolist(), strict=True))
            for use, source in zip(uses, operators.source[edges].tolist(), strict=True):
                sources[use].append((copy, source))
            local.update(compress(uses, self._is_local[edges].tolist()))
            positions, edges = self._crossing(ops, operators.outward, operators.target)
            made.update(uses := list(zip(positions, repeat(None))))
            local.update(compress(uses, self._is_local[edges].tolist()))
        uses_of = defaultdict(list)
        for use, read in sources.items():
            uses_of[tuple(read)].append(use)
        leaving = sorted(made, reverse=True)
        return _pick(uses_of.values(), local) + _pick(list(zip(leaving)), local)

    def _crossing(
        self, ops: np.ndarray, edges: Lists, far: np.ndarray
    ) -> tuple[list[int], np.ndarray]:
        """Return the near ends' positions, and the value edges whose far end is none of `ops`."""
        own = edges.select(ops)
        self._is_inside[ops] = True
        crossing = (self._is_value[own.items] & ~self._is_inside[far[own.items]]).nonzero()[0]
        self._is_inside[ops] = False
        return (own.start.searchsorted(crossing, "right") - 1).tolist(), own.items[crossing]


def _pick(values: Collection[Sequence[Use]], local: set[Use]) -> list[Value]:
    """Return the values to draw: those that have a `local` use, or all if they are few."""
    are_few = len(values) <= _MOST // 2
    drawn = (tuple(uses) for uses in values if are_few or not local.isdisjoint(uses))
    return list(islice(drawn, _MOST))
