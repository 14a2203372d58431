"""Dividing long runs of one class into pieces of the best length.

Left alone, merging only doubles a run: to 32 operators where 36 are allowed, or 8 where 10 is best.
"""

from graphmine.miner.clusters import IN, OUT, Net
from graphmine.miner.forest import Forest
from graphmine.miner.jit import Int, Record, inlined, kernel
from graphmine.miner.pairs import Pairs, ring_of_key, unregister
from graphmine.miner.run import new_stamp


@kernel
def divide_runs(net: Net, pairs: Pairs, forest: Forest, key: int, run: Record) -> bool:
    """If a key chains a class to itself, bar the links between pieces; return whether it did."""
    chained = pairs.keys[key]
    kind = forest.classes[chained.source]
    if chained.source != chained.target or kind.divided:
        return False
    copies = _best_piece(chained.count + 1, kind.size, run)
    if copies < 3:
        return False
    kind.divided = 1
    head, stamp = ring_of_key(pairs, key), new_stamp(run)
    link = Int(pairs.ring[head].next)
    while link != head:  # links come roughly in topological order
        source = net.clusters[net.halves[2 * link + IN].far]
        target = net.clusters[net.halves[2 * link + OUT].far]
        target.mark, target.cursor = stamp, source.cursor + 1 if source.mark == stamp else 1
        if target.cursor % copies == 0:
            net.links[link].span = run.max_nodes + 1
            unregister(net.links, pairs, link)
        link = Int(pairs.ring[link].next)
    return True


@inlined
def _best_piece(length: int, size: int, run: Record) -> int:
    """Return how many clusters of `size` a pattern should hold to describe one run most briefly."""
    best, least = 1, size + length
    for copies in range(2, min(run.max_nodes // size, length // run.min_instances) + 1):
        rest = length % copies
        cost = copies * size + length // copies + min(rest * size, rest + size)
        if cost < least and copies * size >= run.min_nodes:
            best, least = copies, cost
    return best
