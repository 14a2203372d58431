"""The passes that prune, name and order the tree of groups. Each returns a new tree."""

from collections import Counter
from collections.abc import Hashable
from itertools import islice

import numpy as np

from graphmine.analyses.nest.families import LAYER_WORK, find_families
from graphmine.analyses.nest.paths import longest_paths
from graphmine.analyses.nest.tree import Context, Group, Reason
from graphmine.ir.table import Kind
from graphmine.ir.walks import Lists
from graphmine.model.phases import OPTIMIZER

NAMED = (Reason.MODULE, Reason.CALL)  # such a group is a block, whatever it holds


def one_group_per_call(root: Group, context: Context) -> Group:
    """Let only the heaviest piece of a call that could not fold stand for the call, in each phase.

    Groups of nothing but bookkeeping go. Each piece of an optimizer is a call of it.
    """
    heaviest: dict[tuple[int, int], Group] = {}
    is_working, phase = context.is_working, context.phase
    modules = [group for group in root.walk() if group.reason is Reason.MODULE]
    idle = {group for group in modules if not any(map(is_working.__getitem__, group.ops))}
    lesser = set()
    for group in modules:
        if group not in idle and phase[group.ops[0]] != OPTIMIZER:
            rival = heaviest.setdefault((phase[group.ops[0]], group.subject), group)
            if rival is not group:
                light, heavy = sorted((group, rival), key=lambda each: context.profile(each).work)
                heaviest[phase[group.ops[0]], group.subject] = heavy
                lesser.add(light)

    def change(old: Group, inner: list[Group]) -> list[Group]:
        if old in lesser:
            return [Group(Reason.PIECE, old.ops, inner)]
        return inner if old in idle else [old.holding(inner)]

    return root.rebuild(change) if idle or lesser else root


def add_function_calls(root: Group, context: Context) -> Group:
    """Make a group of each call of a function that has several, unless it is a module's call."""
    store, node = context.model.store, context.operators.node
    is_call = store.has_kind(Kind.CALL) & store.callee.where(bool)
    callee = {op: store.callee[node[op]] for op in np.flatnonzero(is_call[node]).tolist()}
    counts = Counter(callee.values())
    calls = {op for op, name in callee.items() if counts[name] > 1}

    def change(old: Group, inner: list[Group]) -> list[Group]:
        if old.reason is Reason.MODULE and sum(map(context.is_working.__getitem__, old.ops)) == 1:
            return [old.without(lambda group: group.reason is Reason.CALL)]
        own = [Group(Reason.CALL, [op], subject=op) for op in old.loose() if op in calls]
        return [old.holding(sorted([*inner, *own], key=lambda g: g.ops[-1]) if own else inner)]

    return root.rebuild(change) if calls else root


def drop_cores(root: Group, context: Context) -> Group:
    """Drop a group that is no module, if its parent adds only a few minor operators to it."""
    cores = {
        child
        for group in root.walk()
        if group.reason not in (Reason.PHASE, Reason.UNIT)
        for child in group.children
        if child.reason in (Reason.FORK, Reason.MERGE)
        and 2 * len(child.ops) > len(group.ops)
        and context.profile(child).resembles(context.profile(group))
        and context.profile(child).products == context.profile(group).products
    }
    return root.without(cores.__contains__) if cores else root


def drop_scaffolding(root: Group, context: Context) -> Group:
    """Drop phases and units, and the light forks within a merged group or a module of few parts.

    Those only kept operators together for the merging.
    """
    light = {
        child
        for group in root.walk()
        if group.reason is Reason.MERGE
        for child in group.children
        if child.reason is Reason.FORK and context.profile(child).work < LAYER_WORK
    }
    return root.without(lambda g: g in light or g.reason in (Reason.PHASE, Reason.UNIT))


def drop_twins(root: Group, context: Context) -> Group:
    """Of groups with the same operators, keep the modules, or else the outermost."""
    twins = set()
    for group in root.below():
        if group.is_wrapper():
            (child,) = group.children
            if child.reason not in NAMED:
                twins.add(child)
            elif group.reason not in NAMED:
                twins.add(group)
    return root.without(twins.__contains__) if twins else root


def drop_unrepeated(root: Group, context: Context) -> Group:
    """Drop the light groups that have neither a name nor a copy."""
    return root.without(
        lambda g: g.copy is None and g.reason not in NAMED and context.profile(g).work < LAYER_WORK
    )


def order_children(root: Group, context: Context) -> Group:
    """Sort siblings by how deep their last working operator lies, which is the model's order.

    Within a phase, the main graph comes before the bodies, and a module's calls in their order.
    """
    whole = context.model.whole
    flow, size = whole.flow, len(whole.operators)
    depths = longest_paths(Lists.group(size, flow.target, flow.source), np.arange(size))
    depth = np.where(flow.is_working, depths, -1)[context.model.in_whole].tolist()
    in_body = context.model.store.function.where(bool)[context.operators.node].tolist()

    def end(group: Group) -> tuple[int, bool, int]:
        first = group.ops[0]
        return context.phase[first], in_body[first], max(map(depth.__getitem__, group.ops))

    return root.rebuild(
        lambda old, inner: [old.holding(sorted(inner, key=end) if len(inner) > 1 else inner)]
    )


def number_families(groups: list[Group], context: Context) -> dict[Group, int]:
    """Return a number for each of `groups`, equal for near-copies. Parents must come first."""
    index = {group: number for number, group in enumerate(groups)}
    outer = [-1] * len(groups)
    for group in groups:
        for child in group.children:
            if child in index:
                outer[index[child]] = index[group]
    members = [(context.profile(group), _sort(group, context)) for group in groups]
    return dict(zip(groups, find_families(members, outer), strict=True))


def _sort(group: Group, context: Context) -> Hashable:
    """Return a key that two groups must share to be in one family.

    It is their phase, their module's class and, for a stack of layers, their operator counts.
    """
    phase, is_stack = context.phase[group.ops[0]], False
    if len(group.children) > 1:
        least = LAYER_WORK * (2 if phase else 1)  # a product has two gradients
        profiles = map(context.profile, reversed(group.children))
        last_two = list(islice((each for each in profiles if each.work >= least), 2))
        is_stack = len(last_two) == 2 and last_two[0].resembles(last_two[1])
    return phase, context.class_of(group), is_stack and context.profile(group)
