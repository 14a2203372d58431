"""The search: undo part of the solution, merge again, and keep the best."""

from typing import NamedTuple

import numpy as np

from graphmine.miner.clusters import Net, connect, gather, new_net
from graphmine.miner.cover import (
    Cover,
    copy_places,
    description_length,
    new_cover,
    new_places,
    tabulate,
)
from graphmine.miner.cut import apply_cut, choose_cut
from graphmine.miner.dag import Dag
from graphmine.miner.embed import Plan, new_plan
from graphmine.miner.forest import Forest, new_forest, plant
from graphmine.miner.heap import ENTRY
from graphmine.miner.jit import Array, Record, inlined, kernel
from graphmine.miner.match import Buckets, match_loose, new_buckets
from graphmine.miner.merge import Agenda, merge_all, new_agenda
from graphmine.miner.order import rank_clusters
from graphmine.miner.ranking import draw_flags, salted
from graphmine.miner.run import below
from graphmine.miner.shake import SHARD, shake
from graphmine.miner.unite import unite

_SLACK = 0.025  # a round may lose this share at first, and nothing at the end
_WORK_TO_REMERGE = 100  # per operator: a group that would use up the budget is split, not dissolved


class Workspace(NamedTuple):
    """All the memory of one search. What it holds between searches affects no result."""

    rival: Array  # the places of a restart
    current: Cover
    trial: Cover
    net: Net
    agenda: Agenda
    forest: Forest
    plan: Plan
    buckets: Buckets
    shards: Array
    shapes: Array


def new_workspace(dag: Dag) -> Workspace:
    size, edges = len(dag.ops), len(dag.arcs) // 2
    return Workspace(
        new_places(size),
        new_cover(size),
        new_cover(size),
        new_net(size, edges),
        new_agenda(size, edges),
        new_forest(size),
        new_plan(size),
        new_buckets(size),
        np.empty(size, SHARD),
        np.empty(size, ENTRY),
    )


@inlined
def improve(
    dag: Dag, space: Workspace, best: Array, flags: int, work: int, run: Record, stop: np.ndarray
) -> int:
    """Improve the valid solution `best` in place, and return its description length.

    The first round undoes nothing and merges in the style `flags`. More follow while `work` lasts.
    """
    current, trial = space.current, space.trial
    deadline = run.work + work
    copy_places(best, current.places)
    total = tabulate(current)
    length = shortest = description_length(current, total)
    copy_places(best, trial.places)
    while True:
        groups = _settle(dag, trial, space, run)
        match_loose(dag, trial, groups, space.plan, space.buckets, run)
        count, links = _build(dag, trial.places, space.net, run)
        if count >= 0:
            plant(space.forest, space.net.clusters, count, run.labels + groups)
            merge_all(space.net, links, space.agenda, space.forest, salted(flags, run), run, stop)
            choose_cut(space.forest, space.agenda.moved, run)
            apply_cut(space.forest, space.net, count, trial.places, run)
            groups = _settle(dag, trial, space, run)
            outcome = description_length(trial, groups)
            if outcome < shortest:
                copy_places(trial.places, best)
                shortest = outcome
            slack = _SLACK * length * max(deadline - run.work, 0) / max(work, 1)
            if outcome <= length + below(run, 1 + int(slack)):
                current, trial, total, length = trial, current, groups, outcome
        if run.work >= deadline or stop[0]:
            return shortest
        copy_places(current.places, trial.places)
        if total:
            shake(dag, current, total, trial.places, space.shards, work // _WORK_TO_REMERGE, run)
        flags = draw_flags(run)


@inlined
def _build(dag: Dag, places: Array, net: Net, run: Record) -> tuple[int, int]:
    """Fold `places` into clusters, releasing instances that close cycles.

    Returns the numbers of clusters and links, or -1 for both if cycles remain after a few tries.
    """
    for _ in range(4):
        count = gather(dag, places, net, run)
        links = connect(dag, places, net, count)
        run.work += 4 * len(places) + len(dag.arcs) // 2 + 8 * (count + links) + 200
        if rank_clusters(places, net, count, run):
            return count, links
    return -1, -1


@kernel
def _settle(dag: Dag, cover: Cover, space: Workspace, run: Record) -> int:
    """Tabulate a cover with its isomorphic groups united, and return the number of groups."""
    total = tabulate(cover)
    if unite(dag, cover, total, space.plan, space.shapes, run):
        total = tabulate(cover)
    run.work += 3 * len(cover.places)
    return total
