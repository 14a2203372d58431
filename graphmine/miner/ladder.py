"""Raising the size limit in stages, each starting from the solution of the one before."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from graphmine.miner.cover import LOOSE, new_places
from graphmine.miner.dag import Dag
from graphmine.miner.jit import Array
from graphmine.miner.run import RUN
from graphmine.miner.search import improve, new_workspace


class Solution(NamedTuple):
    """Each pattern is an array of operators, with a row per instance and a column per position."""

    patterns: list[np.ndarray]
    seconds: float


def solve(
    dag: Dag,
    limits: Sequence[int],
    min_nodes: int,
    min_instances: int,
    thorough: bool,
    stop: np.ndarray,
    break_even: bool = False,
) -> Iterator[Solution]:
    """Yield a solution for each of the ascending size `limits`."""
    space = new_workspace(dag)
    size = len(dag.ops)
    for limit in limits:
        began = time.perf_counter()
        runs = np.zeros(1, RUN)
        runs["max_nodes"], runs["min_nodes"] = min(limit, size), min(min_nodes, size + 1)
        runs["min_instances"] = min(min_instances, size + 1)
        runs["labels"] = dag.ops["label"].max(initial=0) + 1
        runs["bonus"] = break_even
        runs["p"][0, :8] = [-1, -1, 0, 3, 50, 300, 70, 0]
        best = new_places(size)
        if size:
            budget = min(4000 * size, 20_000_000) * (10 if thorough else 1)
            improve(dag, space, best, 1, budget, runs, stop)
        yield Solution(_patterns(dag, best), time.perf_counter() - began)


def _patterns(dag: Dag, places: Array) -> list[np.ndarray]:
    """Return the instances in the `Problem`'s numbers, with positions in topological order."""
    ops = np.flatnonzero(places["group"] != LOOSE)
    group, head, position = (places[field][ops] for field in ("group", "head", "position"))
    order = np.lexsort((position, head, group))
    starts = np.flatnonzero(np.diff(group[order])) + 1
    patterns = []
    for members in np.split(ops[order], starts) if len(ops) else ():
        table = members.reshape(-1, places["position"][members[-1]] + 1)
        table = table[np.argsort(table.min(axis=1))]
        patterns.append(dag.ops["given"][table[:, np.argsort(table[0])]])
    return patterns
