"""Longest paths and dominators of a DAG. Each takes one pass, which numpy cannot do.

Both take each operator's predecessors and a topological order. Given the successors and the
reverse order, they look forward instead.
"""

import numpy as np

from graphmine.ir.walks import Lists
from graphmine.kernels.jit import Entry

END = -1  # what all sinks lead to, and all sources follow; it has the last slot of an array


def longest_paths(before: Lists, order: np.ndarray) -> np.ndarray:
    """Return the most edges on any path to each operator."""
    depth = np.zeros(len(before.start) - 1, np.int64)
    _longest_paths(*_arguments(before, order), depth)
    return depth


def dominators(before: Lists, order: np.ndarray) -> np.ndarray:
    """Return the last operator on every path to each, or `END`, which has a slot too.

    On a DAG, one pass of Cooper, Harvey and Kennedy's algorithm is enough. Jump pointers make each
    common ancestor logarithmic.
    """
    parent, depth, jump = (np.full(len(before.start), each, np.int64) for each in (END, 0, END))
    _dominators(*_arguments(before, order), parent, depth, jump)
    return parent


def _arguments(before: Lists, order: np.ndarray) -> list[np.ndarray]:
    return [np.array(each, np.int64) for each in (*before, order)]


@Entry
def _longest_paths(
    start: np.ndarray, before: np.ndarray, order: np.ndarray, depth: np.ndarray
) -> None:
    for op in order:
        for edge in range(start[op], start[op + 1]):
            depth[op] = max(depth[op], depth[before[edge]] + 1)


@Entry
def _dominators(
    start: np.ndarray,
    before: np.ndarray,
    order: np.ndarray,
    parent: np.ndarray,
    depth: np.ndarray,
    jump: np.ndarray,
) -> None:
    for op in order:
        one = before[start[op]] if start[op] < start[op + 1] else END
        for edge in range(start[op] + 1, start[op + 1]):
            other = before[edge]
            if depth[one] < depth[other]:
                one, other = other, one
            while depth[one] > depth[other]:
                one = jump[one] if depth[jump[one]] >= depth[other] else parent[one]
            while one != other:
                step = parent if jump[one] == jump[other] else jump
                one, other = step[one], step[other]
        parent[op], depth[op], far = one, depth[one] + 1, jump[one]
        jump[op] = jump[far] if depth[one] - depth[far] == depth[far] - depth[jump[far]] else one
