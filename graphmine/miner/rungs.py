"""What is done at each size limit: grow the solution, try some restarts, and improve the best."""

import numpy as np

from graphmine.miner.cover import LOOSE, copy_places, place
from graphmine.miner.dag import Dag
from graphmine.miner.jit import Array, Entry, Record, inlined, record
from graphmine.miner.ranking import LARGE_FIRST, OPENINGS, SMALL_FIRST
from graphmine.miner.search import Workspace, improve

RUNG = record(limit=np.int64, restarts=np.int64, polish=np.int64, work=np.int64)  # see `schedule`


@Entry
def ascend(
    dag: Dag,
    space: Workspace,
    best: Array,
    length: int,
    rungs: Array,
    runs: Array,
    stop: np.ndarray,
) -> int:
    """Take `best`, of description length `length`, up some rungs, and return its new length.

    Before and after, the run's `work` is what has been done beyond the budgets so far.
    """
    run = runs[0]
    for index in range(len(rungs)):
        rung = rungs[index]
        run.max_nodes = rung.limit
        for attempt in range(-1 if length < len(best) else 0, rung.restarts + 1):
            if 0 <= attempt < rung.restarts:  # seeded alike at all limits, to be lucky alike
                places, opening, work, run.seed = space.rival, attempt, rung.polish, attempt
                for op in range(len(places)):
                    place(places, op, LOOSE, op, 0)
            else:  # first one round that only grows, and last all the work that is left
                places, opening, run.seed = best, 0, rung.limit
                work = 0 if attempt < 0 else max(rung.work - run.work, 0)
            outcome = improve(dag, space, places, _style(opening, run), work, run, stop)
            if outcome <= length:
                length = outcome
                copy_places(places, best)
            if stop[0]:
                return length
        run.work = max(run.work - rung.work, 0)
    return length


@inlined
def _style(opening: int, run: Record) -> int:
    flags = OPENINGS[opening % len(OPENINGS)]
    if run.max_nodes < 2 * run.min_nodes:  # two pieces too small to keep may not fit together
        flags = flags & ~SMALL_FIRST | LARGE_FIRST
    return flags
