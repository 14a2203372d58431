"""From a proposal to a tree of groups in which every level folds into a DAG.

Where proposed groups lie on a cycle, bookkeeping gives way: a state that runs through all layers
says nothing about them. Only a cycle of working operators divides a group.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from graphmine.analyses.nest.proposal import Proposal
from graphmine.analyses.nest.tree import Context, Group, Reason
from graphmine.ir.columns import distinct_rows, number_rows
from graphmine.ir.walks import Lists, strong_components

_Parts = list[tuple[int, list[int]]]  # a group of the proposal with its operators; by their last
_Edges = list[tuple[int, int]]


def fold(proposal: Proposal, context: Context) -> Group:
    """Return the proposed groups of the selected operators, level by level."""
    tree, place = proposal.tree, proposal.place[context.model.in_whole]
    parent, depths = np.array(tree.parent), np.array(tree.depth)
    lineage = _ancestors(parent, depths)
    is_deeper = (np.bincount(parent[1:], minlength=len(parent)) > 0).tolist()
    root = Group(Reason.PHASE, list(range(len(place))))
    level, nodes, depth = [root], [0], 0
    while level:
        depth += 1
        members = Lists.pack([group.ops for group in level])
        part = lineage(place[members.items], depth)
        is_in_child = (depths[part] == depth) & (parent[part] == np.array(nodes)[members.owners()])
        part = np.where(is_in_child, part, ~members.items)
        parents, level, nodes = level, [], []
        for group, parts in zip(parents, _divide(context, members, part), strict=True):
            group.children = [
                Group(tree.label[n][0], ops, (), tree.label[n][1]) for n, ops in parts
            ]
            for (node, _), child in zip(parts, group.children, strict=True):
                if is_deeper[node]:
                    level.append(child)
                    nodes.append(node)
    return root


def _ancestors(parent: np.ndarray, depths: np.ndarray) -> Callable[[np.ndarray, int], np.ndarray]:
    """Return a function that gives the ancestors of some nodes at a depth, by jump pointers."""
    jumps = [parent]
    while 1 << len(jumps) <= depths.max():
        jumps.append(jumps[-1][jumps[-1]])

    def at_depth(nodes: np.ndarray, depth: int) -> np.ndarray:
        steps = np.maximum(depths[nodes] - depth, 0)
        for bit, jump in enumerate(jumps):
            nodes = np.where(steps >> bit & 1, jump[nodes], nodes)
        return nodes

    return at_depth


def _divide(context: Context, members: Lists, part: np.ndarray) -> list[_Parts]:
    """Return the parts of each list of operators, given the part of each of `members.items`.

    A negative part is an operator on its own. Mostly every edge leads to a part that ends later.
    Then there is no cycle, and all stay whole.
    """
    owner = members.owners()
    number, last = _number_parts(owner, part)
    _, source, target = context.operators.edges_within(members)
    is_doubtful = np.isin(owner[source], owner[source[last[source] > last[target]]])
    if is_doubtful.any():
        source, target = source[is_doubtful], target[is_doubtful]
        piece = np.zeros(len(part), np.int64)
        part = part.copy()
        for items, edges in _cycles(number, source, target):
            parts = dict(zip(items, part[items].tolist(), strict=True))
            is_working = {at: context.is_working[members.items[at]] for at in items}
            part[items] = ~members.items[items]
            for index, (own, held) in enumerate(_untangle(parts, is_working, edges)):
                part[held], piece[held] = own, index
        number, last = _number_parts(owner, part, piece)

    found: list[_Parts] = [[] for _ in members.start[1:]]
    ends = np.flatnonzero((last == np.arange(len(last))) & (part >= 0))
    start, ops = (
        each.tolist() for each in Lists.group(len(last), last, members.items).select(ends)
    )
    rows = zip(owner[ends].tolist(), part[ends].tolist(), pairwise(start), strict=True)
    for at, own, (low, high) in rows:
        found[at].append((own, ops[low:high]))
    return found


def _number_parts(owner: np.ndarray, part: np.ndarray, *more: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return for each item a number for its part, and the last item of that part."""
    number = number_rows(owner, part - part.min(initial=0), *more)
    last = np.zeros(len(number), np.int64)
    np.maximum.at(last, number, np.arange(len(number)))
    return number, last[number]


def _cycles(
    number: np.ndarray, source: np.ndarray, target: np.ndarray
) -> Iterator[tuple[list[int], _Edges]]:
    """Yield the items and the edges of each strongly connected set of several parts."""
    apart = number[source] != number[target]
    tail, head = (
        each.tolist() for each in distinct_rows(number[source[apart]], number[target[apart]])
    )
    quotient: dict[int, list[int]] = {each: [] for each in tail + head}
    for earlier, later in zip(tail, head, strict=True):
        quotient[later].append(earlier)
    cycles = [each for each in strong_components(quotient) if len(each) > 1]
    component = np.full(len(number), -1)
    for index, parts in enumerate(cycles):
        component[parts] = index
    of = component[number]
    items = Lists.group(len(cycles), of[of >= 0], np.flatnonzero(of >= 0))
    inner = np.flatnonzero((of[source] == of[target]) & (of[source] >= 0))
    edges = Lists.group(len(cycles), of[source[inner]], inner)
    for index in range(len(cycles)):
        own = edges.of(index)
        yield items.of(index), list(zip(source[own].tolist(), target[own].tolist(), strict=True))


def _untangle(part: dict[int, int], is_working: dict[int, bool], edges: _Edges) -> _Parts:
    """Return parts that fold into a DAG, for operators in topological order whose parts do not.

    1. Sort the working operators of each part as one node, and all others as nodes of their own.
       Bookkeeping that lies between two operators of one part joins it.
    2. Divide the parts that still lie on a cycle.
    3. Give each part back the bookkeeping that can move to its place in that order.
    """
    before, after = defaultdict(list), defaultdict(list)
    for source, target in edges:
        before[target].append(source)
        after[source].append(target)
    node = {op: own if is_working[op] and own >= 0 else ~op for op, own in part.items()}
    members, quotient = defaultdict(list), dict[int, list[int]]()
    for op, own in node.items():
        members[own].append(op)
        quotient.setdefault(own, []).extend(map(node.__getitem__, before[op]))

    order: _Parts = []
    for nodes in strong_components(quotient):
        ops = sorted(op for each in nodes for op in members[each])
        working = {node[op] for op in ops if is_working[op]}
        if len(working) > 1:
            order += _pieces({op: part[op] for op in ops}, after)
        else:
            order.append((max(working, default=-1), ops))
    order = [(own if any(map(is_working.get, ops)) else -1, ops) for own, ops in order]
    _give_back(order, part, is_working, before, after)
    return [(own, sorted(ops)) for own, ops in order if own >= 0]


def _pieces(part: dict[int, int], after: dict[int, list[int]]) -> _Parts:
    """Return the parts in pieces, in a topological order.

    This is Kahn's sort of the parts. Where none is ready, the part with the earliest operator
    that another waits for gives up what it can.
    """
    waiting = dict.fromkeys(part, 0)
    foreign = dict.fromkeys(part.values(), 0)  # edges into each part from operators yet to go
    awaited = []
    for op, own in part.items():
        for consumer in after[op]:
            if (other := part.get(consumer)) is not None:
                waiting[consumer] += 1
                if other != own:
                    foreign[other] += 1
                    awaited.append(op)
    free = defaultdict(list)
    for op, count in waiting.items():
        if not count:
            free[part[op]].append(op)
    ready, stuck = [each for each, count in foreign.items() if not count], iter(awaited)
    found = []
    while waiting:
        own = ready.pop() if ready else part[next(op for op in stuck if op in waiting)]
        ops = free[own]
        for op in ops:
            del waiting[op]
            for consumer in after[op]:
                if (other := part.get(consumer)) is not None:
                    waiting[consumer] -= 1
                    if not waiting[consumer]:
                        free[other].append(consumer)
                    if other != own:
                        foreign[other] -= 1
                        if not foreign[other]:
                            ready.append(other)
        del free[own]
        found.append((own, ops))
    return found


def _give_back(
    order: _Parts,
    part: dict[int, int],
    is_working: dict[int, bool],
    before: dict[int, list[int]],
    after: dict[int, list[int]],
) -> None:
    """Add loose bookkeeping to a piece of its part that lies between its inputs and its users.

    What cannot join yet slides out of the way: first as late as it can, and then as early.
    """
    place: dict[int, float] = {op: at for at, (_, ops) in enumerate(order) for op in ops}
    pieces = defaultdict(list)
    for at, (own, _) in enumerate(order):
        pieces[own].append(at)
    loose = sorted(op for own, ops in order if own < 0 for op in ops if not is_working[op])
    for is_late, ops in ((True, loose[::-1]), (False, loose)):
        for op in ops:
            if op not in part:
                continue
            low = max(map(place.__getitem__, before[op]), default=-1)
            high = min(map(place.__getitem__, after[op]), default=len(order))
            fitting = [at for at in pieces.get(part[op], ()) if low <= at <= high and part[op] >= 0]
            if fitting:
                place[op] = at = fitting[-1 if after[op] else 0]
                order[at][1].append(op)
                del part[op]
            elif is_late:
                place[op] = max(place[op], high - 0.5 * (high % 1 == 0))
            else:
                place[op] = min(place[op], low + 0.5 * (low % 1 == 0))
