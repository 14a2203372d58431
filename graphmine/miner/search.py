"""The search: undo part of the solution, merge again, and keep what is no worse."""

from typing import NamedTuple

import numpy as np

from graphmine.miner.certify import certify
from graphmine.miner.clusters import Net, connect, gather, new_net
from graphmine.miner.cover import (
    LOOSE,
    Cover,
    copy_places,
    description_length,
    new_cover,
    place,
    tabulate,
)
from graphmine.miner.cut import apply_cut, choose_cut
from graphmine.miner.dag import Dag
from graphmine.miner.embed import Plan, new_plan
from graphmine.miner.forest import Forest, new_forest, plant
from graphmine.miner.heap import ENTRY
from graphmine.miner.jit import Array, Entry, Record, kernel
from graphmine.miner.match import Buckets, match_loose, new_buckets
from graphmine.miner.merge import Agenda, merge_all, new_agenda
from graphmine.miner.order import rank_clusters
from graphmine.miner.ranking import draw_style
from graphmine.miner.run import below
from graphmine.miner.shake import SHARD, shake
from graphmine.miner.unite import unite


class Workspace(NamedTuple):
    """All the memory of one search. What it holds between searches affects no result."""

    current: Cover
    trial: Cover
    net: Net
    agenda: Agenda
    forest: Forest
    plan: Plan
    buckets: Buckets
    shards: Array
    shapes: Array
    tally: np.ndarray


def new_workspace(dag: Dag) -> Workspace:
    size, edges = len(dag.ops), len(dag.arcs) // 2
    return Workspace(
        new_cover(size),
        new_cover(size),
        new_net(size, edges),
        new_agenda(size, edges),
        new_forest(size),
        new_plan(size),
        new_buckets(size),
        np.empty(size, SHARD),
        np.empty(size, ENTRY),
        np.zeros(size, np.int32),
    )


@Entry
def improve(
    dag: Dag, space: Workspace, best: Array, fresh: int, budget: int, runs: Array, stop: np.ndarray
) -> int:
    """Improve the valid solution `best` in place, and return its description length."""
    run, current, trial = runs[0], space.current, space.trial
    deadline = run.work + budget
    copy_places(best, current.places)
    total = tabulate(current)
    length = shortest = description_length(current, total, run)
    rounds = 0
    while (rounds <= fresh or run.work < deadline) and not stop[0]:
        copy_places(current.places, trial.places)
        if 0 < rounds <= fresh or (rounds and total == 0):
            for op in range(len(best)):
                place(trial.places, op, LOOSE, op, 0)
        elif rounds:
            room = budget // run.p[5]
            shake(dag, current, total, trial.places, space.shards, room, run)
        rounds += 1
        kinds = run.labels + _settle(dag, trial, space, run)
        if below(run, 100) < run.p[6]:
            match_loose(dag, trial, kinds - run.labels, space.plan, space.buckets, run)
        for _ in range(4):
            count = gather(dag, trial.places, space.net, run)
            links = connect(dag, trial.places, space.net, count)
            acyclic = rank_clusters(trial.places, space.net, count, run)
            run.work += 4 * len(best) + len(dag.arcs) // 2 + 8 * (count + links) + 200
            if acyclic:
                break
        if not acyclic:
            continue
        plant(space.forest, space.net.clusters, count, kinds)
        merge_all(space.net, links, space.agenda, space.forest, draw_style(run), run, stop)
        choose_cut(space.forest, space.agenda.moved, run)
        apply_cut(space.forest, space.net, count, trial.places, run)
        groups = _settle(dag, trial, space, run)
        outcome = description_length(trial, groups, run)
        slack = below(
            run, 1 + length * run.p[7] * max(deadline - run.work, 0) // (1000 * budget + 1)
        )
        if outcome <= length + slack:
            if outcome <= shortest:
                if certify(dag, trial, groups, space.tally):
                    continue
                copy_places(trial.places, best)
                shortest = outcome
                run.work += 4 * len(best)
            current, trial, total, length = trial, current, groups, outcome
    run.p[15] += rounds
    return shortest


@kernel
def _settle(dag: Dag, cover: Cover, space: Workspace, run: Record) -> int:
    """Tabulate a cover with its isomorphic groups united, and return the number of groups."""
    total = tabulate(cover)
    if unite(dag, cover, total, space.plan, space.shapes, run):
        total = tabulate(cover)
    run.work += 3 * len(cover.places)
    return total
