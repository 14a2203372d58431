"""The regions that have a single entry and a single exit, such as residual blocks. They nest.

A mask that every layer reads, the cast of a weight and the arithmetic of a reshape all hide where a
graph narrows to one value. So regions are sought in its *trunk*: the value graph without settings,
without the values that all layers share, and without the small branches that only feed in.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from graphmine.analyses.nest.families import work_of
from graphmine.analyses.nest.paths import END, dominators, longest_paths
from graphmine.ir.columns import distinct_rows, number_rows
from graphmine.ir.operators import Lists
from graphmine.ir.table import PRODUCTS, Kind, Trait
from graphmine.model.flow import Flow
from graphmine.model.model import Model
from graphmine.model.tensors import MOST_SETTINGS, count_elements

_FEWEST_PRODUCTS = 3  # a shorter branch would match any stack of convolutions
_LONGEST_BRANCH = 24  # steps
_LARGEST_SIDE = 64  # operators; a larger branch is a trunk of its own

Step = tuple[str, bool, bool]  # a type, whether it stands for a whole fork, and is a product
Served = dict[int, tuple[int, ...]]  # whom each operator serves; it is listed after those


@dataclass(frozen=True, eq=False)
class Trunk:
    """Edges stay within one phase. They are sorted by target, and then by source."""

    holds: np.ndarray  # per operator of the graph: whether it is in the trunk
    source: np.ndarray
    target: np.ndarray
    serves: Served  # of the operators beside the trunk
    shared: np.ndarray  # a row of producers and one of consumers: the edges that it leaves out

    @cached_property
    def ops(self) -> np.ndarray:
        return np.flatnonzero(self.holds)

    @cached_property
    def before(self) -> Lists:
        return Lists.group(len(self.holds), self.target, self.source)

    @cached_property
    def after(self) -> Lists:
        return Lists.group(len(self.holds), self.source, self.target)

    @cached_property
    def depth(self) -> np.ndarray:
        return longest_paths(self.before, self.ops)

    @cached_property
    def is_next(self) -> np.ndarray:
        """Per edge: whether it ends a longest path to its target."""
        return self.depth[self.target] == self.depth[self.source] + 1

    def without_edges(self, dropped: np.ndarray) -> Trunk:
        return replace(self, source=self.source[~dropped], target=self.target[~dropped])

    def without_branches(self, serves: Served) -> Trunk:
        holds = self.holds.copy()
        holds[list(serves)] = False
        kept = holds[self.source] & holds[self.target]
        return Trunk(holds, self.source[kept], self.target[kept], serves | self.serves, self.shared)


def trunk_of(model: Model) -> Trunk:
    """Return the trunk of a whole graph, found only once."""
    return model.derive("trunk", lambda: _find_trunk(model.flow, model.phases.of))


def _find_trunk(flow: Flow, phase: np.ndarray) -> Trunk:
    types = flow.store.op.recode(flow.store.op.values).codes[flow.operators.node]
    edges = np.stack([flow.source, flow.target])
    trunk = Trunk(np.array(flow.is_working, bool), flow.source, flow.target, {}, edges)
    crosses = phase[flow.source] != phase[flow.target]
    is_main = np.bincount(flow.target[crosses], minlength=len(phase)) > 0  # and so is no setting
    trunk = trunk.without_edges(crosses)
    trunk = trunk.without_branches(_settings(flow, trunk, is_main))
    on_path = _critical_paths(trunk)
    trunk = trunk.without_edges(_shared(trunk, types, on_path))
    trunk = trunk.without_branches(_settings(flow, trunk, is_main | on_path))  # of shared values
    trunk = trunk.without_branches(_side_inputs(trunk))
    is_dropped = trunk.before.find(flow.target, flow.source) < 0
    return replace(trunk, shared=edges[:, is_dropped & trunk.holds[edges].all(axis=0)])


def _shared(trunk: Trunk, types: np.ndarray, on_path: np.ndarray) -> np.ndarray:
    """Return the edges of values that enter the critical path again and again, in the same way.

    That is three times at operators of one type; or twice, for a value from beside the path.
    """
    source, target = trunk.source, trunk.target
    enters = _entrances(trunk, on_path)[target]
    counts = (enters != END) & ~(on_path[target] & trunk.is_next)
    use = number_rows(source, types[target])
    way = number_rows(use[counts], types[enters[counts]])
    places = np.bincount(distinct_rows(way, enters[counts])[0])[way]
    return np.isin(use, use[counts][places > 1 + on_path[source[counts]]])


def _critical_paths(trunk: Trunk) -> np.ndarray:
    """Return which operators lie on the longest path to a sink, short spurs aside."""
    ops, first = np.unique(trunk.target[trunk.is_next], return_index=True)
    deepest = np.full(len(trunk.holds), END)  # of each operator's producers
    deepest[ops] = trunk.source[trunk.is_next][first]
    sinks = np.flatnonzero(trunk.holds & (trunk.after.lengths() == 0))
    on_path, back = np.zeros(len(deepest), bool), deepest.tolist()
    walked = bytearray(len(deepest))
    for op in sinks[np.argsort(-trunk.depth[sinks], kind="stable")].tolist():
        path = []
        while op != END and not walked[op]:
            path.append(op)
            walked[op], op = True, back[op]
        if op == END:
            on_path[path] = True
        elif len(path) >= _LARGEST_SIDE:
            on_path[[*path, op]] = True
    return on_path


def _entrances(trunk: Trunk, on_path: np.ndarray) -> np.ndarray:
    """Return the first operator of a critical path that each is or leads to, or `END`."""
    enters = np.where(on_path, np.arange(len(on_path)), END).tolist()
    depth = [*trunk.depth.tolist(), len(on_path)]  # `END` is the deepest
    beside = np.flatnonzero(~on_path[trunk.source])[::-1]
    for op, each in zip(trunk.source[beside].tolist(), trunk.target[beside].tolist(), strict=True):
        if depth[enters[each]] <= depth[enters[op]]:
            enters[op] = enters[each]
    return np.array(enters, np.int64)


def _settings(flow: Flow, trunk: Trunk, is_main: np.ndarray) -> Served:
    """Return the operators that need no value of the trunk and no weight, with their users.

    They compute with sizes, shared values and a few numbers, as for a reshape or a rotary table.
    Reading a value's size is no use of the value, and so makes no fork.
    """
    store, node = flow.operators.store, flow.operators.node
    reads_size = (store.has_kind(Kind.SIZE) & store.has_trait(Trait.SHAPE_ONLY))[node]
    may_be = trunk.holds & ((np.diff(store.edge_start) > 0) & ~store.has_kind(*PRODUCTS))[node]
    may_be &= reads_size | ~is_main
    waiting = trunk.before.lengths()  # for producers that are no settings
    waiting[reads_size] = 0

    def reads_little(op: int) -> bool:
        sizes = (count_elements(store, each) for each in flow.parameters.get(op, ()))
        return reads_size[op] or all(size is not None and size <= MOST_SETTINGS for size in sizes)

    found: set[int] = set()
    ready = np.flatnonzero(may_be & (waiting == 0))
    for _ in range(_LARGEST_SIDE):
        ready = np.fromiter(filter(reads_little, ready.tolist()), np.int64)
        found.update(ready.tolist())
        onward, edges = np.unique(trunk.after.of_all(ready), return_counts=True)
        waiting[onward] -= edges
        ready = onward[may_be[onward] & (waiting[onward] == 0)]
    serves: Served = {}
    for op in sorted(found, reverse=True):
        if users := [each for each in trunk.after.of(op) if each in serves or each not in found]:
            serves[op] = tuple(users)
    return serves


def _side_inputs(trunk: Trunk) -> Served:
    """Return the small branches that start from nothing and feed one operator, with that one."""
    source, target, depth = trunk.source, trunk.target, trunk.depth
    fan_in, fan_out = trunk.before.lengths(), trunk.after.lengths()

    def branch(root: int) -> list[int]:
        """Return an operator and its ancestors, if they are few and lead nowhere else."""
        ops = [root]
        for op in ops:
            if max(len(ops), fan_in[op]) > _LARGEST_SIDE:
                return []
            ops += [each for each in trunk.before.of(op) if each not in ops]
        return ops if sum(fan_out[op] - fan_in[op] for op in ops) == 1 else []

    joins = (fan_out[source] == 1) & (depth[source] < np.minimum(depth[target] - 1, _LARGEST_SIDE))
    serves: Served = {}
    for root, served in zip(
        source[joins][::-1].tolist(), target[joins][::-1].tolist(), strict=True
    ):
        if root not in serves:
            serves |= dict.fromkeys(branch(root), (served,))
    return serves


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
    within = [END] * len(onward)
    for op in ops[::-1].tolist() if entry else ():
        around = onward[op] if onward[op] in entry else within[onward[op]]
        while around != END and entry[around] == op:
            around = within[around]
        within[op] = around
    return Forks(entry, np.array(within[:END], np.int64))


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
