"""Choosing the cut through the merge forest with the shortest description.

All clusters of a class have the same tree, so the choice is per class: keep its clusters whole, or
open them into their two parts. Any cut is acyclic, because every merge kept the graph so.
"""

import numpy as np

from graphmine.miner.clusters import Net
from graphmine.miner.cover import LOOSE, place, saving
from graphmine.miner.forest import LEAF, Forest
from graphmine.miner.jit import Array, Record, inlined, kernel

_SWEEPS = 3


@inlined
def choose_cut(forest: Forest, stack: np.ndarray, run: Record) -> None:
    """Set `whole` for each class, and `alive` to how many of its clusters the cut reaches."""
    classes, total = forest.classes, forest.counts[0].classes
    _estimate(classes, total, run)
    for number in range(total - 1, -1, -1):
        kind = classes[number]
        if not kind.whole:
            classes[kind.left].alive += kind.alive
            classes[kind.right].alive += kind.alive
    for _ in range(_SWEEPS):
        improved = False
        for number in range(total - 1, -1, -1):
            if classes[number].left != LEAF and classes[number].alive:
                if _toggle(classes, number, stack, run) > 0:
                    improved = True
                else:
                    _toggle(classes, number, stack, run)
        if not improved:
            break


@inlined
def _estimate(classes: Array, total: int, run: Record) -> None:
    """Decide from the leaves up, as if all clusters of a class shared the cost of its pattern."""
    for number in range(total):
        kind = classes[number]
        kind.price = kind.size - saving(run, kind.size, kind.made) / max(kind.made, 1)
        kind.whole = 1
        if kind.left != LEAF:
            parts = classes[kind.left].price + classes[kind.right].price
            if parts <= kind.price:
                kind.price, kind.whole = parts, 0


@kernel
def _toggle(classes: Array, number: int, stack: np.ndarray, run: Record) -> int:
    """Reverse the choice for one class, and return by how much the description shrinks."""
    kind = classes[number]
    kind.whole = 1 - kind.whole
    sign = 1 if kind.whole else -1
    gain = sign * saving(run, kind.size, kind.alive)
    stack[0], stack[1], depth = kind.left, kind.right, 2
    while depth:
        depth -= 1
        part = classes[stack[depth]]
        before = part.alive
        part.alive -= sign * kind.alive
        if part.whole:
            gain += saving(run, part.size, part.alive) - saving(run, part.size, before)
        else:
            stack[depth], stack[depth + 1] = part.left, part.right
            depth += 2
        run.work += 2
    return gain


@inlined
def apply_cut(forest: Forest, net: Net, count: int, places: Array, run: Record) -> None:
    """Rewrite `places`, from which `count` clusters were gathered, as the chosen cut.

    Undoes the merges, last first. Each cluster learns its instance's cluster (`caller`), its
    first position there (`cursor`), and the class of that instance (`kind`).
    """
    clusters, classes = net.clusters, forest.classes
    for number in range(count):
        clusters[number].caller = -1
    for index in range(forest.counts[0].merges - 1, -1, -1):
        merge = forest.merges[index]
        source, target, kind = clusters[merge.source], clusters[merge.target], classes[merge.kind]
        if source.caller < 0 and kind.whole:
            source.caller, source.cursor = merge.source, 0
        if source.caller < 0:
            source.kind = kind.left
        else:
            target.caller, target.kind = source.caller, source.kind
            target.cursor = source.cursor + classes[kind.left].size
    for number in range(count):
        cluster = clusters[number]
        if cluster.caller < 0:
            cluster.caller, cluster.cursor = number, 0
        if not saving(run, classes[cluster.kind].size, classes[cluster.kind].alive):
            cluster.kind = LOOSE
    for op in range(len(places)):
        cluster = clusters[net.unit[op]]
        if cluster.kind == LOOSE:
            place(places, op, LOOSE, op, 0)
        else:
            position = cluster.cursor + places[op].position
            place(places, op, cluster.kind, clusters[cluster.caller].head, position)
