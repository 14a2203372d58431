"""The classes of clusters, and the log of the merges that made them."""

from typing import NamedTuple

import numpy as np

from graphmine.miner.jit import Array, Record, inlined, kernel, record

LEAF = -1

CLASS = record(
    price=np.float64,  # for `cut`: what one cluster of this class is estimated to cost
    left=np.int32,  # the classes that it was merged from; LEAF for a label or a group
    right=np.int32,
    size=np.int32,
    made=np.int32,  # how many of its clusters there ever were
    alive=np.int32,  # how many are not merged into a larger one; in `cut`, how many are reached
    divided=np.int32,  # whether it is, or was merged from, a class whose runs were divided
    whole=np.int32,  # for `cut`: whether its clusters stay whole
)
MERGE = record(source=np.int32, target=np.int32, kind=np.int32)
_COUNTS = record(classes=np.int64, merges=np.int64)


class Forest(NamedTuple):
    classes: Array  # each after those that it was merged from
    merges: Array
    counts: Array  # one record: how many of each are in use


def new_forest(size: int) -> Forest:
    return Forest(np.empty(3 * size, CLASS), np.empty(size, MERGE), np.zeros(1, _COUNTS))


@inlined
def plant(forest: Forest, clusters: Array, count: int, kinds: int) -> None:
    """Start with each of `count` clusters as a tree of its own."""
    forest.counts[0].classes, forest.counts[0].merges = kinds, 0
    for kind in range(kinds):
        _define(forest.classes[kind], LEAF, LEAF, 1)
    for number in range(count):
        leaf = forest.classes[clusters[number].kind]
        leaf.size = clusters[number].size
        leaf.made += 1
        leaf.alive += 1


@kernel
def _define(kind: Record, left: int, right: int, size: int) -> None:
    kind.left, kind.right, kind.size, kind.made, kind.alive = left, right, size, 0, 0
    kind.divided = 0


@inlined
def add_class(forest: Forest, left: int, right: int) -> int:
    kind = forest.counts[0].classes
    forest.counts[0].classes += 1
    size = forest.classes[left].size + forest.classes[right].size
    _define(forest.classes[kind], left, right, size)
    forest.classes[kind].divided = forest.classes[left].divided
    return kind


@inlined
def log_merge(forest: Forest, source: int, target: int, kind: int) -> None:
    merge = forest.merges[forest.counts[0].merges]
    merge.source, merge.target, merge.kind = source, target, kind
    forest.counts[0].merges += 1
    merged = forest.classes[kind]
    merged.made += 1
    merged.alive += 1
    forest.classes[merged.left].alive -= 1
    forest.classes[merged.right].alive -= 1
