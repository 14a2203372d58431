"""How much searching to do at each size limit.

The search for a limit climbs through the rungs below it, which do not depend on that limit. So it
passes through the very solutions that those lower limits would give, and cannot end worse.
"""

from functools import lru_cache
from typing import NamedTuple


class Rung(NamedTuple):
    limit: int  # the most operators in a pattern
    restarts: int  # how often to merge from nothing
    polish: int  # work to spend on each restart before it is judged
    work: int  # to spend in all; the restarts are made regardless


# For each limit, its per cent of the budget.
_RUNGS = {24: 42, 36: 33, 48: 25, 64: 70, 96: 40, 128: 30, 256: 30, 1024: 30, 1 << 30: 40}
_LOW_RUNGS = {3: 2, 4: 3, 6: 3, 8: 4, 12: 6, 16: 8, 20: 8}
_SMALL_RUNGS = _LOW_RUNGS | {5: 2, 7: 2, 32: 12}
_SMALL = 10_000  # up to this many operators, a graph can afford those rungs too
_TINY = 300  # up to here, every search gets about as far as it can
_HUGE = 250_000  # from here, a restart takes seconds, and each rung makes only one

_RESTARTS = 2
_THOROUGH_WORK, _THOROUGH_RESTARTS = 14, 4  # factors
_POLISHED = 0.3  # of a thorough rung's work goes into its restarts


@lru_cache
def route(size: int, min_nodes: int, limit: int, thorough: bool) -> tuple[Rung, ...]:
    """Return the steps to `limit` for a graph of `size` operators."""
    shares = {}
    if size <= _SMALL:
        shares = _SMALL_RUNGS
    elif limit < min(_RUNGS):  # too dear to pass through on the way up, but worth more as a goal
        shares = {height: 4 * share for height, share in _LOW_RUNGS.items()}
    shares = shares | _RUNGS
    if min(height for height in shares if height >= min_nodes) < 2 * min_nodes:
        shares = {min_nodes: 10} | shares  # a larger piece may leave a rest too small to keep
    enough = max(48, size // 2)  # no higher limit allows more
    steps: list[Rung] = []
    for height, share in sorted(shares.items()):
        if height > limit and limit < enough:
            break
        if height >= min_nodes:
            steps.append(_rung(height, share, size, thorough))
            if height >= enough:
                break
    if not steps or steps[-1].limit < min(limit, size // 2):
        # Between rungs, only grow and restart: a lucky search here could beat the next rung.
        steps.append(_rung(limit, 0 if steps and size > _TINY else 60, size, thorough))
    return tuple(steps)


def _rung(limit: int, share: int, size: int, thorough: bool) -> Rung:
    budget = min(max(8_000 * size, 3_000_000), 11_000_000 + 600 * size, 17_000_000)
    if thorough:
        restarts, work = _RESTARTS * _THOROUGH_RESTARTS, budget * share * _THOROUGH_WORK // 100
        return Rung(limit, restarts, int(_POLISHED * work / restarts), work)
    # Above 36, a second restart would take a large graph past twice the time of reading it. The
    # limits from 49 on are not asked for by default, and get it back.
    hurried = size >= _HUGE or (size > _SMALL and 36 < limit <= 48)
    return Rung(limit, 1 if hurried else _RESTARTS, 0, budget * share // 100)
