"""The ways to rank merges. No one of them wins everywhere, so the search draws among them."""

from graphmine.miner.forest import Forest
from graphmine.miner.jit import Hash, Int, Record, kernel
from graphmine.miner.run import below, mix

_TIE_BITS = 24


@kernel
def draw_style(run: Record) -> int:
    """Return a style: a score, a way to break its ties, and a salt, packed in one integer."""
    score = below(run, 4) if run.p[0] < 0 else run.p[0]
    tie = below(run, 4) if run.p[1] < 0 else run.p[1]
    return below(run, 1 << 20) << 4 | tie << 2 | score


@kernel
def priority(forest: Forest, key: Record, count: int, style: int) -> int:
    """Return a non-negative rank for merging `count` pairs of one key."""
    source, target = forest.classes[key.source], forest.classes[key.target]
    size = source.size + target.size
    noise = Int(mix(mix(key.source, key.target) + key.wiring, style) >> Hash(48))
    score, tie = style & 3, style >> 2 & 3
    if score == 0:
        value = 256 * count
    elif score == 1:
        value = count - size
        value += source.size if count >= source.alive and source.size > 1 else 0
        value += target.size if count >= target.alive and target.size > 1 else 0
        value += 1 << 24
    elif score == 2:
        value = 256 * count * count // max(source.alive, target.alive, count)
    else:
        value = count * (256 + (noise & 255))
    if tie == 0:
        order = 0
    elif tie == 1:
        order = min(size, 255)
    elif tie == 2:
        order = 255 - min(size, 255)
    else:
        order = 255 * count // max(source.alive, target.alive, count)
    return value << _TIE_BITS | order << 16 | noise
