"""Raising the size limit in stages, each starting from the solution of the one before."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from graphmine.miner import schedule
from graphmine.miner.certify import certify
from graphmine.miner.cover import clone, new_places
from graphmine.miner.dag import Dag
from graphmine.miner.jit import Array
from graphmine.miner.ranking import LARGE_FIRST, OPENINGS, SMALL_FIRST
from graphmine.miner.run import RUN
from graphmine.miner.search import Workspace, improve, new_workspace

_POLISHED = 0.3  # of a thorough rung's work goes into its restarts before they are judged


class Solution(NamedTuple):
    """Each pattern is an array of operators, with a row per instance and a column per position."""

    patterns: list[np.ndarray]
    seconds: float  # that finding it alone would take


class _State(NamedTuple):
    places: Array
    length: int
    debt: int  # work done beyond the budget so far
    seconds: float


class _Search(NamedTuple):
    dag: Dag
    space: Workspace
    run: Array  # the one record that each rung starts from
    stop: np.ndarray


def solve(
    dag: Dag,
    limits: Sequence[int],
    min_nodes: int,
    min_instances: int,
    thorough: bool,
    stop: np.ndarray,
) -> Iterator[Solution]:
    """Yield a solution for each of the ascending size `limits`, as it would be found alone."""
    size = len(dag.ops)
    run = np.zeros(1, RUN)
    run["min_nodes"], run["min_instances"] = min(min_nodes, size + 1), min(min_instances, size + 2)
    run["labels"] = dag.ops["label"].max(initial=-1) + 1
    search = _Search(dag, new_workspace(dag), run, stop)
    climbs = [_climb(search, limits, each) for each in ([False, True] if thorough else [False])]
    for states in zip(*climbs, strict=True):
        began = time.perf_counter()
        patterns = _patterns(search, min(states, key=lambda state: state.length).places)
        yield Solution(patterns, sum(each.seconds for each in states) + time.perf_counter() - began)


def _climb(search: _Search, limits: Sequence[int], thorough: bool) -> Iterator[_State]:
    size = len(search.dag.ops)
    start = _State(new_places(size), size, 0, 0.0)
    climbed: list[tuple[schedule.Rung, _State]] = []
    for limit in limits:
        route = schedule.route(size, int(search.run[0].min_nodes), min(limit, size), thorough)
        while [rung for rung, _ in climbed] != route[: len(climbed)]:
            climbed.pop()
        for rung in route[len(climbed) :]:
            state = climbed[-1][1] if climbed else start
            climbed.append((rung, _step(search, state, rung, thorough)))
        yield climbed[-1][1]


def _step(search: _Search, state: _State, rung: schedule.Rung, thorough: bool) -> _State:
    """Let the solution grow into a higher limit, try some restarts, and improve the best."""
    began = time.perf_counter()
    runs = search.run.copy()
    runs["max_nodes"], runs["work"] = rung.limit, state.debt

    def searched(places: Array, opening: int, work: int, seed: int) -> tuple[int, Array]:
        runs["seed"], flags = seed, OPENINGS[opening % len(OPENINGS)]
        if rung.limit < 2 * runs[0].min_nodes:  # two pieces too small to keep may not fit together
            flags = flags & ~SMALL_FIRST | LARGE_FIRST
        return improve(search.dag, search.space, places, flags, work, runs, search.stop), places

    size = len(state.places)
    length, best = state.length, clone(state.places)
    if length < size:
        length, best = searched(best, 0, 0, rung.limit)
    polish = int(_POLISHED * rung.work / rung.restarts) if thorough else 0
    for restart in range(rung.restarts):  # seeded alike at all limits, so that they are lucky alike
        rival = searched(new_places(size), restart, polish, restart)
        if rival[0] <= length:
            length, best = rival
    length, best = searched(best, 0, max(rung.work - int(runs[0].work), 0), rung.limit)
    debt = max(int(runs[0].work) - rung.work, 0)
    return _State(best, length, debt, state.seconds + time.perf_counter() - began)


def _patterns(search: _Search, places: Array) -> list[np.ndarray]:
    """Return the instances in the `Problem`'s numbers, with positions in topological order."""
    cover = search.space.trial
    total = certify(search.dag, places, cover, np.zeros(len(places), np.int32))
    patterns = []
    for size, count, start in cover.groups[:total].tolist():
        table = cover.members[start : start + size * count].reshape(count, size)
        table = table[np.argsort(table.min(axis=1))]
        patterns.append(search.dag.ops["given"][table[:, np.argsort(table[0])]])
    return patterns
