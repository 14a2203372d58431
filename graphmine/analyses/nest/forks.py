"""The regions of a trunk that have a single entry and a single exit, such as residual blocks."""

import heapq
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from graphmine.analyses.nest.families import work_of
from graphmine.analyses.nest.paths import END, dominators
from graphmine.analyses.nest.trunk import Trunk
from graphmine.ir.table import PRODUCTS
from graphmine.model.flow import Flow

_FEWEST_PRODUCTS = 3  # a shorter branch would match any stack of convolutions
_LONGEST_BRANCH = 24  # steps

Step = tuple[str, bool, bool]  # a type, whether it stands for a whole fork, and is a product


class Forks(NamedTuple):
    entry: dict[int, int]  # by each region's last operator: the one before the region
    within: np.ndarray  # the exit of the innermost region around each operator or its own


def find_forks(trunk: Trunk, flow: Flow) -> Forks:
    """Return the forks, and the plain paths that are a residual block without its shortcut.

    A fork runs from a value to the first operator that all its paths meet in, if all paths to that
    operator come through the value.
    """
    ops, is_join = trunk.ops, trunk.before.lengths() > 1
    earlier = dominators(trunk.before, ops).tolist()
    onward = dominators(trunk.after, ops[::-1]).tolist()
    joins = np.flatnonzero(is_join).tolist()
    entry = {op: earlier[op] for op in joins if onward[earlier[op]] == op}
    entry |= dict(_Branches(trunk, flow, is_join.tolist(), earlier, onward).bare_copies(entry))
    entry |= dict(_forks_beside_shortcuts(trunk, entry, onward))
    within = [END] * len(onward)
    for op in ops[::-1].tolist() if entry else ():
        around = onward[op] if onward[op] in entry else within[onward[op]]
        while around != END and entry[around] == op:
            around = within[around]
        within[op] = around
    return Forks(entry, np.array(within[:END], np.int64))


def _forks_beside_shortcuts(
    trunk: Trunk, forks: dict[int, int], onward: list[int]
) -> Iterator[tuple[int, int]]:
    """Yield the exit and the entry of each fork that starts where its residual block does.

    That is a post-norm layer's attention: its input feeds three projections, and the shortcut too.
    """
    fan_out = trunk.after.lengths()
    for join, entry in forks.items():
        if fan_out[entry] > 2 and join in (heads := trunk.after.of(entry)):
            heads.remove(join)  # the others ascend, and so are a heap
            while len(heads) > 1:
                if (op := heapq.heappop(heads)) != heads[0]:
                    heapq.heappush(heads, onward[op])
            if heads[0] != join:
                yield heads[0], entry


class _Branches(NamedTuple):
    """Where its shapes change, an inverted residual block has no shortcut, and so no fork."""

    trunk: Trunk
    flow: Flow
    is_join: list[bool]
    earlier: list[int]  # each operator's dominator
    onward: list[int]  # and post-dominator

    def bare_copies(self, forks: dict[int, int]) -> Iterator[tuple[int, int]]:
        """Yield the exit and the entry of each path that has the steps of a residual branch."""
        branches = set()
        taken: set[int] = set()
        products = list(accumulate(each.kind in PRODUCTS for each in self.flow.entry))  # up to each
        for join, entry in forks.items():
            if products[join] - products[entry] < _FEWEST_PRODUCTS:
                continue
            if len(sides := self.trunk.before.of(join)) == 2 and entry in sides:
                last = sides[sides[0] == entry]
                steps = next((s for s, start in self._paths(last) if start == entry), ())
                if sum(is_product for _, _, is_product in steps) >= _FEWEST_PRODUCTS:
                    branches.add(steps)
                    taken.update(self._span(last, entry))
        ends = {steps[0][:2] for steps in branches}
        for op in self.trunk.ops[::-1].tolist() if branches else ():
            if (self.flow.type[op], False) in ends and op not in taken and op not in forks:
                found = [start for steps, start in self._paths(op) if steps in branches]
                if found and taken.isdisjoint(span := list(self._span(op, found[-1]))):
                    taken.update(span)
                    yield op, found[-1]

    def _paths(self, op: int) -> Iterator[tuple[tuple[Step, ...], int]]:
        """Yield the steps of ever longer paths back from `op`, with the operator before each."""
        steps: tuple[Step, ...] = ()
        for _ in range(_LONGEST_BRANCH):
            start, is_join = self.earlier[op], self.is_join[op]
            is_only_way = self.onward[start] == op
            if start == END or (is_join and not is_only_way):
                return
            if is_join or work_of(self.flow.entry[op]) >= 1:  # padding and reshaping may differ
                steps += ((self.flow.type[op], is_join, self.flow.entry[op].kind in PRODUCTS),)
            yield steps, start
            if not is_only_way:
                return
            op = start

    def _span(self, op: int, entry: int) -> Iterator[int]:
        while op != entry:
            yield op
            op = self.earlier[op]
