"""The passes that find repeats among a group's children, with the merging engine."""

from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterator
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from graphmine.analyses.lowering import compiled_walk, lower, lower_edges
from graphmine.analyses.nest.copies import mark_copies
from graphmine.analyses.nest.families import LAYER_WORK
from graphmine.analyses.nest.passes import NAMED, number_families
from graphmine.analyses.nest.policy import Merges, merge
from graphmine.analyses.nest.tree import Context, Group, Reason
from graphmine.analyses.nest.trunk import trunk_of
from graphmine.analyses.regions import common_regions
from graphmine.ir.columns import distinct_rows, encode, number_rows
from graphmine.ir.operators import NO_OPERATOR, ORDER_ONLY, OperatorGraph, post_order
from graphmine.ir.walks import Lists
from graphmine.model.flow import value_edges

# Repeats are sought in a module of so many parts: if it is flat and occurs once; and in any case.
_FEW_PARTS, _MANY_PARTS = 8, 40
_LONGEST_ROW = 128  # more parts than this in one group are folded into stretches

Item = Group | int  # a child, or a loose operator


class _Rules(NamedTuple):
    """What one call of the engine is told."""

    reason: Reason  # of the groups that it makes
    joins: np.ndarray  # per edge: whether a merge may follow it
    regions: np.ndarray  # per operator: only equal ones merge, and negative ones never
    label: Callable[[Item], Hashable]
    are_alike: Callable[[list[Item], list[Item]], bool]  # whether two clusters are near-copies


def merge_repeats(root: Group, context: Context) -> Group:
    """Group what repeats where the modules say little. Near-copies count as equal here.

    Types and wiring decide, whatever the mode. Light forks within any other module are dropped.
    """
    named = [g for g in root.below() if g.reason not in (Reason.PHASE, Reason.UNIT)]
    family = number_families(named, context)
    parents, closed = _open_groups(root, context, family)
    every_other = {half for parent in parents for half in _second_halves(parent, context, family)}
    structure = context.model.labels("structure")[context.operators.node].tolist()

    def label(item: Item) -> Hashable:
        if not isinstance(item, Group):
            return structure[item]
        if item.reason is Reason.CALL:
            return structure[item.subject]
        if item.reason is not Reason.UNIT:
            return family[item], item in every_other
        served = context.number.item(item.subject)
        return structure[served if served in item.ops else item.ops[-1]]

    def heavy_parts(item: Item) -> int:
        if not isinstance(item, Group):
            return 0
        if item.reason is Reason.MERGE:
            return sum(map(heavy_parts, item.children))
        return context.profile(item).work >= LAYER_WORK

    def are_alike(*halves: list[Item]) -> bool:
        """Tell whether two layers, each of several large parts, are near-copies."""
        if any(sum(map(heavy_parts, half)) < 2 for half in halves):
            return False
        one, other = (context.profiler.of(flatten(half)) for half in halves)
        return one.resembles(other)

    rules = _Rules(Reason.MERGE, _trunk_edges(context), _regions(context), label, are_alike)
    light = {g for g in closed if g.reason is Reason.FORK and context.profile(g).work < LAYER_WORK}
    return _merge_children(root, parents, context, rules, dropped=light)


def fold_long_rows(root: Group, context: Context) -> Group:
    """Fold up whatever still repeats in a group of very many parts, along any data edge."""
    crowded = [group for group in root.walk() if group.parts() > _LONGEST_ROW]
    if not crowded:
        return root
    labels = context.labels.tolist()

    def label(item: Item) -> Hashable:
        if not isinstance(item, Group) or len(item.ops) == 1:
            return labels[ops_of(item)[0]]
        return (item.copy.pattern,) if item.copy else item

    joins = context.operators.wire != ORDER_ONLY
    rules = _Rules(Reason.STRETCH, joins, context.regions, label, lambda *_: False)
    root = _merge_children(root, crowded, context, rules)
    sizes = {len(group.ops) for group in root.walk() if group.reason is Reason.STRETCH}
    root = mark_copies(root, context, sizes) if sizes else root
    return root.without(lambda group: group.reason is Reason.STRETCH and group.copy is None)


def _open_groups(
    root: Group, context: Context, family: dict[Group, int]
) -> tuple[list[Group], set[Group]]:
    """Return the groups in which to seek repeats, and the children of all others."""
    relatives, parents, closed = Counter(family.values()), [], set[Group]()
    for group in root.below():
        if group.reason in NAMED:
            parts = group.parts()
            is_open = parts >= _MANY_PARTS
            if _FEW_PARTS <= parts < _MANY_PARTS and relatives[family[group]] == 1:
                inner = (context.profile(c).work for c in group.children if c.reason in NAMED)
                named = sum(work for work in inner if work >= LAYER_WORK)
                is_open = 2 * named < context.profile(group).work
        else:
            is_open = group.reason is not Reason.UNIT and group not in closed
        if is_open:
            parents.append(group)
        else:
            closed.update(group.children)
    return parents, closed


def _second_halves(parent: Group, context: Context, family: dict[Group, int]) -> Iterator[Group]:
    """Yield every other one of two near-copies that strictly take turns, as in MLP-Mixer."""
    forks = [child for child in parent.children if child.reason is Reason.FORK]
    for _, members in groupby(forks if len(forks) >= 4 else (), family.get):
        row = list(members)
        profiles = list(map(context.profile, row))
        if len(row) >= 4 and profiles[0] is not profiles[1] and profiles[2:] == profiles[:-2]:
            yield from row[1::2]


def _regions(context: Context) -> np.ndarray:
    """Return the regions, with none for bookkeeping that lies outside the module that it serves.

    An exporter adds such copies and assertions to some layers only.
    """
    modules, regions = context.model.whole.modules, context.regions.copy()
    call, served = modules.call, modules.served
    apart = [op for op in served if len(served[op]) == 1 and call[op] != call[served[op][0]]]
    apart = [op for op in context.number[apart].tolist() if op != NO_OPERATOR]
    regions[apart] = -1
    return regions


def _trunk_edges(context: Context) -> np.ndarray:
    """Return which edges carry a value that not all layers share."""
    operators, shared = context.operators, context.number[trunk_of(context.model.whole).shared]
    producer, consumer = shared[:, (shared != NO_OPERATOR).all(0)]
    pairs = operators.source.astype(np.int64) * len(operators) + operators.target
    return value_edges(operators) & ~np.isin(pairs, producer * len(operators) + consumer)


def _merge_children(
    root: Group,
    parents: list[Group],
    context: Context,
    rules: _Rules,
    dropped: Container[Group] = (),
) -> Group:
    """Give `parents` a child for each cluster that is repeated. Repeats are counted over all."""
    siblings: list[list[Item]] = [[*parent.children, *parent.loose()] for parent in parents]
    items = list(chain.from_iterable(siblings))
    if not items:
        return root.without(dropped.__contains__)
    home = np.repeat(np.arange(len(parents)), list(map(len, siblings)))
    members = Lists.pack(list(map(ops_of, items)))
    graph = _skeleton(parents, items, members, home, context.operators, rules.joins)
    order = graph.node
    items = [items[index] for index in order.tolist()]
    home, members = home[order], members.select(order)
    labels = encode(map(rules.label, items)).codes  # by first appearance, as `lower` numbers them
    regions = common_regions(rules.regions[members.items], members.start)
    regions = np.where(regions >= 0, number_rows(home, np.maximum(regions, 0)), -1)
    work, each = np.zeros(labels.max() + 1), context.profiler.work[members.items]
    np.maximum.at(work, labels, np.add.reduceat(each, members.start[:-1]))
    dag = lower(graph, lower_edges(graph), labels, regions)
    merges = merge(dag, work, folds_rows=rules.reason is Reason.STRETCH)

    children: dict[Group, list[Group]] = {parent: [] for parent in parents}
    for number, cluster in _replay(items, merges, rules).items():
        children[parents[home[number]]] += [item for item in cluster if isinstance(item, Group)]
    for row in children.values():
        row.sort(key=lambda child: child.ops[-1])
    return root.regrown(children, dropped)


def ops_of(item: Item) -> list[int]:
    return item.ops if isinstance(item, Group) else [item]


def flatten(items: list[Item]) -> list[int]:
    return [op for item in items for op in ops_of(item)]


def _skeleton(
    parents: list[Group],
    items: list[Item],
    members: Lists,
    home: np.ndarray,
    operators: OperatorGraph,
    joins: np.ndarray,
) -> OperatorGraph:
    """Return the DAG of the items with the edges between siblings. Its nodes index `items`.

    An edge between two operators keeps its wire. Any other only says that its ends are joined.
    """
    held = Lists.pack([parent.ops for parent in parents])
    item = np.empty(len(held.items), np.int64)  # for each operator of each parent
    item[held.find(home[members.owners()], members.items)] = members.owners()
    edges, source, target = operators.edges_within(held)
    source, target = item[source], item[target]
    wire = np.where(joins[edges], operators.wire[edges], ORDER_ONLY)
    is_op = np.array([not isinstance(each, Group) for each in items])
    wire = np.where(is_op[source] & is_op[target], wire, np.minimum(wire, 0))
    apart = source != target
    target, wire, source = distinct_rows(target[apart], wire[apart], source[apart])

    last = members.items[members.start[1:] - 1]
    order = post_order(Lists.group(len(home), target, source), np.argsort(last), compiled_walk)
    place = np.argsort(order).astype(np.int32)
    edges = np.lexsort((wire, place[target]))
    ends = place[source[edges]], place[target[edges]]
    return OperatorGraph(operators.store, order, place, *ends, wire[edges].astype(np.int32), edges)


def _replay(items: list[Item], merges: Merges, rules: _Rules) -> dict[int, list[Item]]:
    """Return the items of each cluster, with a group for each symbol that is used in two places.

    Any other symbol was only a step on the way. Two near-copies in a row stay apart.
    """
    uses = Counter(dict(enumerate(merges.alive)))
    for halves in merges.halves.values():
        uses.update(set(halves))
    clusters = {number: [item] for number, item in enumerate(items)}
    sizes = [len(ops_of(item)) for item in items]
    is_row: dict[int, bool] = {}

    def close(cluster: list[Item]) -> list[Item]:
        if len(cluster) == 1:
            return cluster
        children = [item for item in cluster if isinstance(item, Group)]
        return [
            Group(rules.reason, sorted(flatten(cluster)), sorted(children, key=lambda c: c.ops[-1]))
        ]

    for source, target, symbol in merges.steps:
        first, second = clusters[source], clusters.pop(target)
        if symbol not in is_row:
            is_even = 3 * min(sizes[source], sizes[target]) > max(sizes[source], sizes[target])
            is_row[symbol] = is_even and rules.are_alike(first, second)
            is_row[symbol] |= any(is_row.get(half) for half in merges.halves[symbol])
        sizes[source] += sizes[target]
        if is_row[symbol]:
            first, second = (
                half if is_row.get(own) else close(half)
                for half, own in zip((first, second), merges.halves[symbol], strict=True)
            )
        larger, smaller = sorted((first, second), key=len, reverse=True)
        larger += smaller
        clusters[source] = close(larger) if uses[symbol] > 1 and not is_row[symbol] else larger
    return clusters
