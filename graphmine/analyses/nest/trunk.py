"""The trunk of a graph: what is left of its value graph once all that runs beside it is taken away.

A mask that every layer reads, the cast of a weight and the arithmetic of a reshape all hide where a
graph narrows to one value. So the trunk has no settings, no values that all layers share, and no
small branches that only feed in.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphmine.analyses.nest.paths import END, longest_paths
from graphmine.ir.columns import distinct_rows, number_rows
from graphmine.ir.table import PRODUCTS, Kind, Trait
from graphmine.ir.walks import Lists
from graphmine.model.flow import Flow
from graphmine.model.model import Model
from graphmine.model.tensors import fits_a_setting

_LARGEST_SIDE = 64  # operators; a larger branch is a trunk of its own

Served = dict[int, tuple[int, ...]]  # whom each operator serves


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
        return Trunk(holds, self.source[kept], self.target[kept], self.serves | serves, self.shared)


def trunk_of(model: Model) -> Trunk:
    """Return the trunk of a whole graph, found only once."""
    return model.derive("trunk", lambda: _find_trunk(model.flow, model.phases.of))


def _find_trunk(flow: Flow, phase: np.ndarray) -> Trunk:
    edges = np.stack([flow.source, flow.target])
    trunk = Trunk(np.array(flow.is_working, bool), flow.source, flow.target, {}, edges)
    store, node = flow.store, flow.operators.node
    reads_size = (store.has_kind(Kind.SIZE) & store.has_trait(Trait.SHAPE_ONLY))[node]
    crosses = phase[flow.source] != phase[flow.target]
    is_main = (np.bincount(flow.target[crosses], minlength=len(node)) > 0) & ~reads_size
    users = trunk.without_edges(crosses).after
    trunk = trunk.without_edges(crosses | reads_size[flow.target])  # a size makes no fork
    trunk = trunk.without_branches(_settings(flow, trunk, users, is_main))
    on_path = _critical_paths(trunk)
    trunk = trunk.without_edges(_shared(trunk, flow, on_path))
    trunk = trunk.without_branches(_settings(flow, trunk, users, is_main | on_path))
    trunk = trunk.without_branches(_side_inputs(trunk))
    is_dropped = trunk.before.find(flow.target, flow.source) < 0
    return replace(trunk, shared=edges[:, is_dropped & trunk.holds[edges].all(axis=0)])


def _shared(trunk: Trunk, flow: Flow, on_path: np.ndarray) -> np.ndarray:
    """Return which edges carry a value that all layers share, such as an attention mask.

    Operators of one type read such a value at two points of the critical path. If it is on that
    path itself, it takes three points, and a product among them, which sets it apart from the
    operand of a long formula.
    """
    store, node, source, target = flow.store, flow.operators.node, trunk.source, trunk.target
    types = store.op.recode(store.op.values).codes[node]
    products = np.cumsum(store.has_kind(*PRODUCTS)[node])  # up to each operator
    enters = _entrances(trunk, on_path)[target]
    counts = (enters != END) & ~(on_path[target] & trunk.is_next)
    use, point = number_rows(source, types[target]), enters[counts]
    way = number_rows(use[counts], types[point])
    points = np.bincount(distinct_rows(way, point)[0])[way]
    stages = np.bincount(distinct_rows(way, products[point])[0])[way]
    is_shared = np.where(on_path[source[counts]], (points > 2) & (stages > 1), points > 1)
    return np.isin(use, use[counts][is_shared])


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


def _settings(flow: Flow, trunk: Trunk, users: Lists, is_main: np.ndarray) -> Served:
    """Return the operators that need no value of the trunk and no weight, with their users.

    They compute with sizes, shared values and a few numbers, as for a reshape or a rotary table.
    `is_main` marks the operators that cannot be among them.
    """
    store, node = flow.operators.store, flow.operators.node
    may_be = trunk.holds & ((np.diff(store.edge_start) > 0) & ~store.has_kind(*PRODUCTS))[node]
    may_be[is_main] = False
    waiting = trunk.before.lengths()  # for producers that are no settings

    def reads_little(op: int) -> bool:
        fits = (fits_a_setting(store, each) for each in flow.parameters.get(op, ()))
        return flow.entry[op].kind is Kind.SIZE or all(fits)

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
        if served := [each for each in users.of(op) if each in serves or each not in found]:
            serves[op] = tuple(served)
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
