"""Re-Pair on a DAG: merge the best-ranked kind of pair everywhere, until none repeats."""

from typing import NamedTuple

import numpy as np

from graphmine.miner import heap
from graphmine.miner.chains import divide_runs
from graphmine.miner.clusters import IN, OUT, Net, contract, ring_of
from graphmine.miner.forest import Forest, add_class, log_merge
from graphmine.miner.jit import Array, Bool, Hash, Int, Record, inlined, kernel
from graphmine.miner.order import make_room
from graphmine.miner.pairs import (
    Pairs,
    discard,
    new_pairs,
    register,
    reset,
    ring_of_key,
    unregister,
)
from graphmine.miner.ranking import NOISY, RUNS_LAST, priority
from graphmine.miner.run import mix, new_stamp

_TRUST = 6
_PATIENCE = 600  # work allowed per cluster and link. Only hubs that keep merging get near it


class Agenda(NamedTuple):
    """The merges on offer, and scratch space."""

    pairs: Pairs
    queue: Array  # a heap of keys. Priorities are checked when they come to the top
    batch: np.ndarray  # links to key
    chosen: np.ndarray  # links to merge along
    moved: np.ndarray  # for `make_room`


def new_agenda(size: int, edges: int) -> Agenda:
    pairs = new_pairs(edges)
    return Agenda(
        pairs,
        np.empty(len(pairs.keys), heap.ENTRY),
        np.empty(edges, np.int32),
        np.empty(size, np.int32),
        np.empty(size, np.int32),
    )


@kernel
def merge_all(
    net: Net, links: int, agenda: Agenda, forest: Forest, style: int, run: Record, stop: np.ndarray
) -> None:
    """Merge clusters, ranking pairs in the given `style`, and log the merges in `forest`."""
    pairs, queue = agenda.pairs, agenda.queue
    reset(pairs)
    for link in range(links):
        agenda.batch[link] = link
    deadline = run.work + _PATIENCE * (links + len(net.clusters))
    pending, length = links, Int(0)
    while run.work < deadline and not stop[0]:
        made = register(net, forest.classes, pairs, agenda.batch, pending, run) if pending else 0
        for index in range(made):
            key = Int(agenda.batch[index])
            count = Int(pairs.keys[key].count)
            if count < run.min_instances:
                discard(net.links, pairs, key)
            else:
                rank = priority(forest, pairs.keys[key], count, style)
                length = heap.push(queue, length, rank, key)
        if length == 0:
            break
        key, pending = queue[0].item, 0
        length = heap.pop(queue, length)
        run.work += 20
        count = Int(pairs.keys[key].count)
        rival = queue[0].priority if length else -1
        if count >= run.min_instances and priority(forest, pairs.keys[key], count, style) >= rival:
            count = _choose(net, agenda, key, style, run)
        if count < run.min_instances:
            discard(net.links, pairs, key)
            continue
        rank = priority(forest, pairs.keys[key], count, style)
        if rank < rival:
            length = heap.push(queue, length, rank, key)
            continue
        if style & RUNS_LAST and divide_runs(net, pairs, forest, key, run):
            count = _choose(net, agenda, key, style, run)
        kind = add_class(forest, pairs.keys[key].source, pairs.keys[key].target)
        discard(net.links, pairs, key)
        pending = _merge_chosen(net, agenda, count, forest, kind, run)


@kernel
def _choose(net: Net, agenda: Agenda, key: int, style: int, run: Record) -> int:
    """List links of a key that share no cluster, and return how many.

    They are searched for cycles unless the first few are all free of them. Merging checks each.
    """
    pairs, clusters = agenda.pairs, net.clusters
    head = ring_of_key(pairs, key)
    link, count, stamp = Int(pairs.ring[head].next), 0, new_stamp(run)
    # Pairing off a whole class would leave none of it to make a third, so some styles leave gaps.
    trust, gaps = 0, style & NOISY != 0 and pairs.keys[key].source == pairs.keys[key].target
    while link != head:
        source = clusters[net.halves[2 * link + IN].far]
        target = clusters[net.halves[2 * link + OUT].far]
        skipped = gaps and mix(link, style) >> Hash(63) != 0
        if source.taken != stamp and target.taken != stamp and not skipped:
            if trust >= _TRUST or make_room(net, link, agenda.moved, run, Bool(False)):
                trust += 1
                source.taken = target.taken = stamp
                agenda.chosen[count] = link
                count += 1
            else:
                trust = -len(clusters)
                unregister(net.links, pairs, link)
        link = Int(pairs.ring[link].next)
        run.work += 4
    return count


@inlined
def _merge_chosen(
    net: Net, agenda: Agenda, count: int, forest: Forest, kind: int, run: Record
) -> int:
    """Merge along the chosen links. Put the new clusters' links in the batch; return how many."""
    halves, first = net.halves, forest.counts[0].merges
    for index in range(count):
        link = Int(agenda.chosen[index])
        if not make_room(net, link, agenda.moved, run, Bool(True)):
            continue
        source, target = halves[2 * link + IN].far, halves[2 * link + OUT].far
        for end in range(4):
            head = ring_of(net.links, source if end < 2 else target, end & 1)
            half = halves[head].next
            while half != head:
                unregister(net.links, agenda.pairs, half >> 1)
                half = halves[half].next
                run.work += 4
        contract(net, link, kind, new_stamp(run))
        log_merge(forest, source, target, kind)
        run.work += 16
    pending = 0
    for index in range(2 * first, 2 * forest.counts[0].merges):
        head = ring_of(net.links, forest.merges[index >> 1].source, index & 1)
        half = halves[head].next
        while half != head:
            if index & 1 == IN or net.clusters[halves[half].far].kind != kind:
                agenda.batch[pending] = half >> 1
                pending += 1
            half = halves[half].next
    return pending
