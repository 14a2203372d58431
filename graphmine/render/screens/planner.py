"""Planning every screen of a view: which blocks it draws open, its boxes, and what they open onto.

Copies that are equal inside share one screen. For that, `number_operators` gives every screen, box
and copy a range of operators, so that copies differ only in where their range starts.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from graphmine.ir.selection import PHASES
from graphmine.model.model import Model
from graphmine.render.screens.boxes import Box, BoxGraph
from graphmine.render.screens.folding import BLOCK, BODY, OPERATOR, Folding, Part
from graphmine.render.screens.grouping import (
    cut_to_size,
    group_between_landmarks,
    group_interleaved,
    stack_by_label,
    stack_copies,
)
from graphmine.text import plural

LANES = (*PHASES, "function bodies")
_BODIES = len(PHASES)
_FIRST_ROOM = 10  # the boxes that each lane of the first screen should have, if there are several
_ROOM = 60  # those that any other screen should have
_FEW_BODIES = 10  # more are one box on the first screen
_FEW = 3  # boxes that are not worth a screen of their own; and copies that may be drawn open
_LAYER = 4  # the fewest operators of what a stage repeats
_MOST_ROWS = 24  # stacks and blocks that opening stages may lead to, in one phase


@dataclass(eq=False)
class Screen:
    """The boxes of a part, or of a group within it."""

    boxes: list[Box]
    part: Part
    is_shared: bool = False  # whether it may serve copies of the part too
    opens: dict[Part | Box, Screen] = field(default_factory=dict)  # for each copy, and each group

    @property
    def size(self) -> int:
        return sum(len(box.ops) for box in self.boxes)


class Planner:
    """Plans the screens of one folding."""

    def __init__(self, folding: Folding) -> None:
        self._folding, self._model = folding, folding.model
        self._reads, nodes = self._model.inputs.values, self._model.operators.node
        self._labels = self._model.labels(folding.options.isomorphism)[nodes].tolist()
        self._functions = self._model.store.function.take(nodes).tolist()

    def first(self) -> Screen:
        """Return the screen of the whole graph."""
        dag = stack_copies(self._into_lanes(self._boxes_of(self._folding.root)), self._reads)
        bodies = [index for index, box in enumerate(dag.boxes) if box.lane == _BODIES]
        if len(bodies) > _FEW_BODIES:
            title = plural(len(bodies), "function")
            dag = dag.replace([(bodies, dag.group(bodies, title=title))])
        has_lanes = len({box.lane for box in dag.boxes}) > 1
        return Screen(self._shrink(dag, _FIRST_ROOM * (2 - has_lanes)), self._folding.root)

    def all(self) -> list[Screen]:
        """Return the first screen and all that it leads to."""
        screens = [self.first()]
        shared: dict[Hashable, Screen] = {}
        for screen in screens:
            for box in screen.boxes:
                if box.inside is not None:
                    boxes = self._inner(box.inside, box.is_interleaved)
                    screen.opens[box] = Screen(boxes, screen.part, screen.is_shared)
                    screens.append(screen.opens[box])
                for part in box.copies if not box.is_operator else ():
                    key = part if part.interior is None else part.interior
                    if key not in shared:
                        boxes = self._inner(stack_copies(self._boxes_of(part), self._reads))
                        shared[key] = Screen(boxes, part, screen.is_shared or key is not part)
                        screens.append(shared[key])
                    screen.opens[part] = shared[key]
        return screens

    def _boxes_of(self, part: Part) -> BoxGraph:
        """Return a box for each part on a part's screen."""
        parts = _contents(part, self._model) if self._folding.result is None else part.open()
        boxes = [Box(each.ops, 0, [each], self._label(each)) for each in parts]
        return BoxGraph.of(boxes, self._model.inputs.all)

    def _label(self, part: Part) -> Hashable:
        """Return what is equal for parts that may share a stack. Each stage has its own stacks."""
        function = self._functions[part.ops[0]]
        if part.kind == OPERATOR:
            return function, self._labels[part.ops[0]]
        is_class = not part.summary
        return function, part.family, part.title * is_class, part.parent and part.parent.home

    def _into_lanes(self, dag: BoxGraph) -> BoxGraph:
        """Put each box in the lane of its phase, and function bodies in a lane of their own.

        An instance of several phases takes the latest that it reads from. If a quarter of all
        operators are then in the wrong lane, the phases get no lanes.
        """
        phase, strays = self._model.phases.of.tolist(), 0
        for box, earlier in zip(dag.boxes, dag.before, strict=True):
            if box.copies[0].kind != BODY:
                phases = [phase[op] for op in box.ops]
                latest = max([min(phases), *(dag.boxes[far].lane for far in earlier)])
                box.lane = min(latest, max(phases))
                strays += len(phases) - phases.count(box.lane)
        has_lanes = 4 * strays <= len(phase)
        for box in dag.boxes:
            box.lane = _BODIES if box.copies[0].kind == BODY else box.lane * has_lanes
        return dag.sorted()

    def _shrink(self, dag: BoxGraph, room: int) -> list[Box]:
        """Return the boxes after grouping, if there are more than `room`."""
        if len(dag) > room:
            dag = group_between_landmarks(group_interleaved(dag), room)
        return cut_to_size(dag, self._model).boxes

    def _inner(self, dag: BoxGraph, is_interleaved: bool = False) -> list[Box]:
        """Return the boxes of any screen but the first. A lone group is drawn open."""
        if not is_interleaved:
            boxes = self._shrink(dag, _ROOM)
            if len(boxes) != 1 or boxes[0].inside is None:
                return boxes
            dag = boxes[0].inside
        return stack_by_label(dag, self._reads)


def _contents(part: Part, model: Model) -> list[Part]:
    """Return the parts on a part's screen, which shows the model's layers and not its wrappers."""
    phase, by_phase, bodies = model.phases.of, defaultdict(list), []
    for each in part.open():
        if each.kind == BODY:
            bodies.append(each)
        else:
            by_phase[phase.item(each.ops[0])].append(each)
    is_alone = len(by_phase) == 1
    return [p for parts in by_phase.values() for p in _open_up(parts, is_alone, model)] + bodies


def _open_up(parts: list[Part], is_alone: bool, model: Model) -> list[Part]:
    """Replace tiny blocks, wrappers and stages by what they hold, until none is left.

    The parts are of one phase, and `is_alone` says that the screen has no other.
    """
    total = sum(len(part.ops) for part in parts)

    def is_wrapper(part: Part) -> bool:
        """A wrapper is most of its phase, or a good share of it around some stages."""
        share, is_structured = len(part.ops) / total, _is_most_of(part.children, part)
        if share > 0.85 or (share > 0.5 and len(parts) <= _FEW):
            return is_structured or is_alone
        return share > 0.25 and _is_most_of(
            [child for child in part.children if _is_stage(child, 2 * _LAYER, model)], part
        )

    def are_wrapper_calls(calls: list[Part]) -> bool:
        """Tell whether a few calls of one module hold nearly all layers, as two steps do."""
        is_most = sum(len(part.ops) for part in calls) > 0.85 * total
        return len(calls) <= _FEW and is_most and all(_holds_layers(part, model) for part in calls)

    while True:
        blocks = [part for part in parts if part.kind == BLOCK]
        copies = Counter(part.family for part in blocks)
        rare = [part for part in blocks if copies[part.family] <= _FEW]
        opened = {
            *(part for part in blocks if len(part.ops) == 1),
            *(part for part in rare if len(part.ops) <= _FEW and not part.title),
            *(part for part in rare if copies[part.family] == 1 and is_wrapper(part)),
            *(part for calls in _by_module(rare) if are_wrapper_calls(calls) for part in calls),
        } or set(_stages_to_open(blocks, rare, model))
        if not opened:
            return parts
        parts = [p for part in parts for p in (part.open() if part in opened else [part])]


def _by_module(parts: list[Part]) -> list[list[Part]]:
    """Return the calls among some parts, for each module that has several there."""
    calls = defaultdict(list)
    for part in parts:
        if part.call is not None:
            calls[part.module].append(part)
    return [each for each in calls.values() if len(each) > 1]


def _stages_to_open(blocks: list[Part], rare: list[Part], model: Model) -> list[Part]:
    """Return the stages among `rare`, and others in their module list; or none, if too many."""

    def module_list(part: Part) -> tuple[str, str]:
        return part.title, re.sub(r"\d+$", "", part.module)

    def count_rows(parts: list[Part]) -> int:
        return sum(1 for _ in groupby(parts, lambda part: (part.family, part.parent)))

    stages = [part for part in rare if _is_stage(part, _LAYER, model)]
    lists = {module_list(part) for part in stages if part.module[-1:].isdigit()}
    stages += [p for p in rare if p.children and module_list(p) in lists and p not in stages]
    rows = count_rows(blocks) + sum(count_rows(part.children) for part in stages)
    return stages if rows - count_rows(stages) <= _MOST_ROWS else []


def _is_stage(part: Part, least: int, model: Model) -> bool:
    """Tell whether a part is mostly a row of layers of one family, each of `least` operators."""
    layers = defaultdict(list)
    for child in part.children:
        if len(child.ops) >= least:
            layers[child.family].append(child)
    return any(
        len(row) > 1
        and _is_most_of(row, part)
        and not any(model.inputs.read_by(b.ops).isdisjoint(a.ops) for a, b in pairwise(row))
        for row in layers.values()
    )


def _holds_layers(part: Part, model: Model) -> bool:
    """Tell whether a part is a stage, or mostly stages at any depth."""
    return _is_stage(part, 2 * _LAYER, model) or _is_most_of(
        [child for child in part.children if _holds_layers(child, model)], part
    )


def _is_most_of(inner: list[Part], part: Part) -> bool:
    return 2 * sum(len(each.ops) for each in inner) > len(part.ops)


class Copy(NamedTuple):
    """One of the things that a box stands for."""

    ops: list[int]
    screen: Screen | None  # the one that it opens onto


class Numbering(NamedTuple):
    """The page's numbers for the operators."""

    order: list[int]  # the operators, by their new numbers
    starts: dict[Screen, list[int]]  # of each range that a screen shows


def copies_in(screen: Screen, box: Box) -> list[Copy]:
    """Return the copies in a stack, or a group as its own only copy."""
    if box.inside is not None:
        return [Copy(box.ops, screen.opens[box])]
    return [Copy(part.ops, screen.opens.get(part)) for part in box.copies]


def number_operators(screens: list[Screen]) -> Numbering:
    """Return an order in which each box of the screens of `Planner.all` is a range."""
    outermost_first = sorted(screens, key=lambda screen: -screen.size)
    orders: dict[Screen, list[int]] = {}
    positions: dict[Screen, list[int]] = {}  # the same, as positions in the screen's part

    def arrange(screen: Screen) -> Iterator[int]:
        for box in screen.boxes:
            for ops, inner in copies_in(screen, box):
                if inner is None:
                    yield from ops
                elif box.inside is not None or inner.part.ops is ops:
                    yield from orders[inner]
                else:
                    if inner not in positions:
                        position = {op: at for at, op in enumerate(inner.part.ops)}
                        positions[inner] = [position[op] for op in orders[inner]]
                    yield from map(ops.__getitem__, positions[inner])

    for screen in reversed(outermost_first):
        orders[screen] = list(arrange(screen))

    starts = defaultdict(list, {screens[0]: [0]})
    for screen in outermost_first:
        offset = 0
        for box in screen.boxes:
            for ops, inner in copies_in(screen, box):
                if inner is not None:
                    starts[inner] += [start + offset for start in starts[screen]]
                offset += len(ops)
    return Numbering(orders[screens[0]], starts)
