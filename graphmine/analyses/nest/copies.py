"""Telling which groups are exact copies, and lining up their operators."""

from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from graphmine.analyses.nest.tree import Context, Copy, Group, Reason
from graphmine.analyses.regions import common_regions
from graphmine.ir.columns import number_rows
from graphmine.ir.isomorphism import Shape, find_isomorphism, group_isomorphic, is_connected
from graphmine.ir.operators import ORDER_ONLY, OperatorGraph
from graphmine.ir.walks import Lists
from graphmine.model.phases import BACKWARD


class _Layout(NamedTuple):
    """A `Shape` as bytes of int32, which are much quicker to make and to compare."""

    colours: bytes
    edges: bytes

    def shape(self) -> Shape:
        colours, edges = (np.frombuffer(each, np.int32) for each in self)
        rows = sorted(zip(*edges.reshape(-1, 3).T.tolist(), strict=True))
        return Shape(tuple(colours.tolist()), tuple(rows))


def mark_copies(root: Group, context: Context, sizes: Container[int] | None = None) -> Group:
    """Mark the groups that are isomorphic to another and lie in one region, or those of `sizes`.

    A copy must be connected, unless it is a module's backward pass: there a weight's gradient may
    share only its inputs with the rest. Of a wrapper and its only child, the wrapper is the copy.
    """
    operators, labels, regions = context.operators, context.labels, context.regions
    groups = root.below()
    wrapped = {group.children[0] for group in groups if group.is_wrapper()}
    first = 1 + max((group.copy.pattern for group in groups if group.copy), default=-1)
    groups = [g for g in groups if len(g.ops) > 1 and (sizes is None or len(g.ops) in sizes)]
    groups = sorted((g for g in groups if g not in wrapped), key=lambda group: group.ops[-1])
    groups = list(compress(groups, _may_have_copies(groups, labels, regions)))
    layouts: dict[_Layout, list[Group]] = defaultdict(list)
    for group, layout in zip(groups, _layouts(groups, operators, labels), strict=True):
        layouts[layout].append(group)

    shapes = [layout.shape() for layout in layouts]
    classes: dict[int, dict[Group, list[int]]] = defaultdict(dict)
    for alike, shape, model in zip(layouts.values(), shapes, group_isomorphic(shapes), strict=True):
        image = find_isomorphism(shapes[model], shape) or []
        classes[model] |= {group: [group.ops[at] for at in image] for group in alike}

    def is_gradient(group: Group) -> bool:
        return group.reason is Reason.MODULE and context.phase[group.ops[0]] == BACKWARD

    return root.with_copies(
        {
            group: Copy(first + model, ops)
            for model, copies in classes.items()
            if len(copies) > 1 and (any(map(is_gradient, copies)) or is_connected(shapes[model]))
            for group, ops in copies.items()
        }
    )


def _may_have_copies(groups: list[Group], labels: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """Return which groups lie in one region, and seem to have the same labels as another."""
    start, ops = Lists.pack([group.ops for group in groups])
    noise = np.random.default_rng(0).integers(1 << 40, size=labels.max(initial=0) + 1)[labels]
    sums = number_rows(np.add.reduceat(noise[ops], start[:-1]))
    return (np.bincount(sums)[sums] > 1) & (common_regions(regions[ops], start) >= 0)


def _layouts(
    groups: list[Group], operators: OperatorGraph, labels: np.ndarray
) -> Iterator[_Layout]:
    members = Lists.pack([group.ops for group in groups])
    position = np.arange(len(members.items)) - members.start[members.owners()]
    edges, source, target = operators.edges_within(members)
    wire = operators.wire[edges]
    is_data = wire != ORDER_ONLY
    rows = np.stack([position[source], position[target], wire], axis=1, dtype=np.int32)[is_data]
    colours = labels[members.items].astype(np.int32)
    bounds = members.start.tolist(), np.searchsorted(target[is_data], members.start).tolist()
    for (op, row), (next_op, next_row) in pairwise(zip(*bounds, strict=True)):
        yield _Layout(colours[op:next_op].tobytes(), rows[row:next_row].tobytes())
