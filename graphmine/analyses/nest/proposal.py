"""Proposing which operators of a whole graph go together. Nothing is checked for cycles yet."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from graphmine.analyses.nest.forks import find_forks
from graphmine.analyses.nest.paths import END
from graphmine.analyses.nest.tree import Reason
from graphmine.analyses.nest.trunk import Trunk
from graphmine.ir.columns import distinct_rows, number_rows
from graphmine.ir.tree import ROOT, Tree
from graphmine.model.model import Model
from graphmine.model.modules.tree import LISTS
from graphmine.model.phases import OPTIMIZER

_DEEPEST = 8  # forks within forks


class Proposal(NamedTuple):
    """A tree of groups, and each operator's innermost one. A pass adds to the tree, or moves."""

    tree: Tree[tuple[Reason, int]]  # each group's reason and subject
    place: np.ndarray


def by_module_calls(model: Model) -> Proposal:
    """Return a group for each phase of each function, and in those for each call of a module.

    Lists and cells with neither class nor path get none, nor do the modules around all calls of
    a body. An optimizer is one module, since MindSpore's scopes within it mean little.
    """
    modules, tree = model.modules, Tree((Reason.PHASE, 0))
    names, calls = modules.names, modules.calls
    functions = model.store.function.take(model.operators.node)
    phases, call = model.phases.of, np.array(modules.call, np.int64)
    for usual, _ in Counter(call[phases == OPTIMIZER].tolist()).most_common(1):
        call[phases == OPTIMIZER] = usual
    around = _modules_around_bodies(model)
    known: dict[tuple[int, int], int] = {}

    def group(top: int, call: int, outer: int) -> int:
        missing = []
        while call != ROOT and (top, call) not in known:
            missing.append(call)
            call = calls.parent[call]
        found = known.get((top, call), top)
        for each in reversed(missing):
            module = calls.label[each].module
            is_named = module in names.classes or modules.paths[module] is not None
            is_outside = outer != ROOT and names.holds(module, outer)
            if is_named and names.classes.get(module) not in LISTS and not is_outside:
                found = tree.child(found, (Reason.MODULE, each))
            known[top, each] = found
        return found

    keys, places = (functions.codes, phases, call), []
    for function, phase, each in np.column_stack(distinct_rows(*keys)).tolist():
        top = tree.child(ROOT, (Reason.PHASE, 3 * function + phase))
        places.append(group(top, each, around.get(functions.values[function], ROOT)))
    return Proposal(tree, np.array(places, np.int64)[number_rows(*keys)])


def _modules_around_bodies(model: Model) -> dict[str | None, int]:
    """Return, for each body, the innermost module that holds all operators which run it."""
    names, module, number = model.modules.names, model.modules.module, model.operators.number
    around: dict[str | None, int] = {}
    for node, body, _ in model.runs:  # those of a body come before those in it
        own = module[number[node]]
        outer = around.get(model.store.function[node], own)
        around[body] = names.common_of([own, outer, around.get(body, own)])
    return around


def add_forks(proposal: Proposal, model: Model, trunk: Trunk) -> Proposal:
    """Add each region with a single entry and a single exit that lies directly in one module."""
    tree, place = proposal
    entry, within = find_forks(trunk, model.flow)
    exits = np.array(sorted(entry), np.int64)
    nested = np.column_stack([exits, within[exits], place[exits]]).tolist()
    divided = set(within[place != place[within]].tolist())
    for op, outer, _ in nested:
        if op in divided:
            divided.add(outer)
    regions: dict[int, tuple[int, int]] = {}  # an exit's group, and how many forks lie around it
    for op, outer, home in reversed(nested):
        if op not in divided:
            group, depth = regions.get(outer, (home, 0))
            if depth < _DEEPEST:
                group, depth = tree.child(group, (Reason.FORK, op)), depth + 1
            regions[op] = group, depth
    groups = np.full(len(place) + 1, END)  # by exit; the last slot is that of `END`
    groups[list(regions)] = [group for group, _ in regions.values()]
    inner = np.where(groups[:END] != END, groups[:END], groups[within])
    return Proposal(tree, np.where(inner != END, inner, place))


def add_units(proposal: Proposal, model: Model, trunk: Trunk) -> Proposal:
    """Group each operator with those of its module call that only serve it.

    Those are its bookkeeping and the branches beside the trunk. What serves several
    operators goes into the group around them.
    """
    tree, place = proposal.tree, proposal.place.tolist()
    call, phase = model.modules.call, model.phases.of.tolist()

    def is_with(op: int, other: int) -> bool:
        return call[op] == call[other] or phase[op] == OPTIMIZER

    serves: dict[int, int] = {}
    shared: dict[int, set[int]] = {}
    for op, served in (*sorted(trunk.serves.items(), reverse=True), *model.modules.served.items()):
        first, *more = users = {serves.get(each, each) for each in served}
        if more or first in shared:
            if _is_with_all(model, op, users):
                shared[op] = users
        elif is_with(op, first):
            serves[op] = first
    for op in set(serves.values()):
        place[op] = tree.child(place[op], (Reason.UNIT, op))
    for op, other in serves.items():
        place[op] = place[other]
    for op, users in shared.items():
        place[op] = tree.common_of(place[each] for each in users)
    return Proposal(tree, np.array(place, np.int64))


def _is_with_all(model: Model, op: int, served: set[int]) -> bool:
    modules = model.modules
    around = modules.calls.common_of(modules.call[each] for each in served)
    return around == modules.call[op] or model.phases.of[op] == OPTIMIZER
