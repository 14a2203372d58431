"""A solution, finished or not: which instance of which group holds each operator."""

from typing import NamedTuple

import numpy as np

from graphmine.kernels.jit import Array, Int, Record, inlined, kernel, record

LOOSE = -1

PLACE = record(
    group=np.int32,  # LOOSE outside any instance
    head=np.int32,  # the operator at position 0 of its instance; itself if loose
    position=np.int32,
    instance=np.int32,  # for a head, after `index_groups`: which instance of its group it is
)
UNTESTED = -1  # the number of an instance that is new since `index_groups`, and may close a cycle

GROUP = record(size=np.int32, count=np.int32, start=np.int32)


class Cover(NamedTuple):
    """`places` is the solution. `index_groups` derives the rest from it."""

    places: Array
    groups: Array
    members: np.ndarray  # operators by group, then instance, then position
    dense: np.ndarray  # all -1 between calls: scratch for renumbering groups


def new_places(size: int) -> Array:
    """Return the places of a solution with no pattern."""
    places = np.zeros(size, PLACE)
    places["group"], places["head"] = LOOSE, np.arange(size, dtype=np.int32)
    return places


def clone(records: Array) -> Array:
    """Return a copy. As bytes, that is many times quicker than field by field."""
    return records.view(np.uint8).copy().view(records.dtype)


def new_cover(size: int) -> Cover:
    return Cover(
        new_places(size),
        np.empty(size, GROUP),
        np.empty(size, np.int32),
        np.full(3 * size, -1, np.int32),
    )


@inlined
def gain(size: int, count: int) -> int:
    """Return by how much a pattern shortens the description: `metrics.saving`, compiled."""
    return Int(size) * count - size - count


@kernel
def saving(run: Record, size: int, count: int) -> int:
    """Return what a pattern saves, or 0 if it does not pay or breaks a limit."""
    if size < run.min_nodes or count < run.min_instances:
        return 0
    return max(0, gain(size, count))


@inlined
def place(places: Array, op: int, group: int, head: int, position: int) -> None:
    places[op].group, places[op].head, places[op].position = group, head, position


@kernel
def copy_places(source: Array, target: Array) -> None:
    for op in range(len(source)):
        given, copy = source[op], target[op]
        copy.group, copy.head, copy.position = given.group, given.head, given.position


@kernel
def index_groups(cover: Cover) -> int:
    """Number the groups from 0, fill `groups` and `members`, and return how many there are."""
    places, groups, dense = cover.places, cover.groups, cover.dense
    total = 0
    for op in range(len(places)):
        here = places[op]
        if here.group == LOOSE:
            continue
        if dense[here.group] < 0:
            dense[here.group] = total
            groups[total].size, groups[total].count, groups[total].start = 0, 0, here.group
            total += 1
        here.group = dense[here.group]
        group = groups[here.group]
        group.size = max(group.size, here.position + 1)
        if here.position == 0:
            here.instance = group.count
            group.count += 1
    free = 0
    for number in range(total):
        group = groups[number]
        dense[group.start] = -1
        group.start = free
        free += group.size * group.count
    for op in range(len(places)):
        here = places[op]
        if here.group != LOOSE:
            group = groups[here.group]
            cover.members[group.start + places[here.head].instance * group.size + here.position] = (
                op
            )
    return total


@kernel
def dissolve(cover: Cover, group: Record, places: Array) -> None:
    """Make every operator of one of `cover`'s groups loose in `places`."""
    for index in range(group.start, group.start + group.size * group.count):
        op = cover.members[index]
        place(places, op, LOOSE, op, 0)


@kernel
def description_length(cover: Cover, total: int) -> int:
    """Return the description length of an indexed cover with `total` groups."""
    length = len(cover.places)
    for number in range(total):
        group = cover.groups[number]
        length -= gain(group.size, group.count)
    return length
