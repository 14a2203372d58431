"""Adjacency lists, and what can be reached along them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np


class Lists(NamedTuple):
    """Many lists in two arrays: list `i` is `items[start[i] : start[i + 1]]`."""

    start: np.ndarray  # int64
    items: np.ndarray

    @classmethod
    def group(cls, size: int, owner: np.ndarray, items: np.ndarray) -> Lists:
        """Return `size` lists, with each item in that of its owner. Items keep their order."""
        start = np.zeros(size + 1, np.int64)
        np.cumsum(np.bincount(owner, minlength=size), out=start[1:])
        return cls(start, items[np.argsort(owner, kind="stable")])

    @classmethod
    def pack(cls, lists: Sequence[Sequence[int]]) -> Lists:
        start = np.cumsum([0, *map(len, lists)])
        return cls(start, np.fromiter(chain.from_iterable(lists), np.int32, start[-1]))

    def lengths(self) -> np.ndarray:
        return np.diff(self.start)

    def owners(self) -> np.ndarray:
        """Return the list that each item is in."""
        return np.repeat(np.arange(len(self.start) - 1, dtype=np.int64), self.lengths())

    def find(self, owners: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Return where each of `items` is in `self.items` within its owner's list, or else -1.

        Every list must ascend.
        """
        held, wanted = self.owners() << 32 | self.items, owners.astype(np.int64) << 32 | items
        at = np.searchsorted(held, wanted)
        return np.where(np.append(held, -1)[at] == wanted, at, -1)

    def select(self, owners: np.ndarray) -> Lists:
        """Return several of the lists."""
        lengths = self.start[owners + 1] - self.start[owners]
        start = np.append(0, np.cumsum(lengths))
        shift = np.repeat(self.start[owners] - start[:-1], lengths)
        return Lists(start, self.items[np.arange(len(shift)) + shift])

    def of_all(self, owners: np.ndarray) -> np.ndarray:
        """Return the items of several lists, one list after the other."""
        return self.select(owners).items

    def of(self, owner: int) -> list[int]:
        return self.items[self.start[owner] : self.start[owner + 1]].tolist()


def adjacency(size: int, tails: np.ndarray, heads: np.ndarray) -> list[tuple[int, ...]]:
    """Return, for each of `size` nodes, the heads of the edges whose tail it is.

    >>> adjacency(3, np.array([2, 0, 2]), np.array([0, 1, 1]))
    [(1,), (), (0, 1)]
    """
    lists = Lists.group(size, tails, heads)
    flat = tuple(lists.items.tolist())  # the garbage collector would keep scanning lists
    return [flat[start:end] for start, end in pairwise(lists.start.tolist())]


def reach(neighbours: Sequence[Sequence[int]], starts: Iterable[int]) -> set[int]:
    """Return `starts` and every node that they lead to."""
    queue = list(starts)
    seen = set(queue)
    for node in queue:
        for neighbour in neighbours[node]:
            if neighbour not in seen:
                seen.add(neighbour)
                queue.append(neighbour)
    return seen


def strong_components(before: Mapping[int, Sequence[int]]) -> list[list[int]]:
    """Return the strongly connected components in a topological order (Tarjan's algorithm).

    `before` has the predecessors of every node. networkx does the same, but takes longer to import
    and to set up than `nest` spends here.

    >>> strong_components({0: [2], 1: [], 2: [0, 1], 3: [0]})
    [[1], [0, 2], [3]]
    """
    found: list[list[int]] = []
    low: dict[
        int, float
    ] = {}  # the lowest place on the stack that a node reaches, until it is done
    stack: list[int] = []
    for root in before:
        path = [] if root in low else [(root, len(stack), iter(before[root]))]
        if path:
            low[root] = len(stack)
            stack.append(root)
        while path:
            node, place, others = path[-1]
            for other in others:
                if other not in low:
                    path.append((other, len(stack), iter(before[other])))
                    low[other] = len(stack)
                    stack.append(other)
                    break
                low[node] = min(low[node], low[other])
            else:
                path.pop()
                if low[node] == place:
                    found.append(stack[place:])
                    del stack[place:]
                    low.update(dict.fromkeys(found[-1], math.inf))
                elif path:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])
    return found


def components(size: int, tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """Number the connected components of `size` nodes from 0, in the order of their first nodes.

    Each round hangs every tree under the least tree that an edge joins it to, and flattens them.

    >>> components(5, np.array([4, 3]), np.array([2, 0])).tolist()
    [0, 1, 2, 0, 2]
    """
    root = np.arange(size)
    while len(tails):
        np.minimum.at(root, np.maximum(tails, heads), np.minimum(tails, heads))
        while not np.array_equal(above := root[root], root):
            root = above
        tails, heads = root[tails], root[heads]
        apart = tails != heads
        tails, heads = tails[apart], heads[apart]
    return (np.cumsum(root == np.arange(size)) - 1)[root]
