"""The compiled census. A *candidate* is a connected, convex set with one final operator, its root.

1. `list_candidates` grows each from its root, by adding producers in falling topological order. So
   each set is met once, and every step on the way to a convex set is convex too. A new operator
   breaks convexity exactly if it has an edge to an ancestor of the root that is not in the set.
2. `classify` sorts the candidates into patterns. A hash proposes one, and the matcher decides.
3. `tally` counts, for each pattern, what fusing its occurrences would give.
"""

from typing import NamedTuple

import numpy as np

from graphmine.analyses.frequent.network import Network
from graphmine.ir.walks import Lists
from graphmine.kernels.cover import PLACE
from graphmine.kernels.critical_path import CriticalPath, fewest_between, find_critical_path
from graphmine.kernels.dag import ARC, OP, Dag
from graphmine.kernels.jit import Array, Entry, Hash, Int, Record, kernel
from graphmine.kernels.matching import FOUND, Plan, embed, make_plan, new_plan
from graphmine.kernels.refinement import COLOUR, enough_rounds, refine_colours
from graphmine.kernels.run import RUN
from graphmine.model.sizes import UNKNOWN

NOBODY = -1  # pads a row, and ends a list
_BATCH = 62  # roots whose ancestors are found together, one bit each
_UNLIMITED = 1 << 62


class _Ancestry(NamedTuple):
    """Which operators lead to a batch of roots, found only as far back as anyone asks."""

    roots: np.ndarray  # per operator: a bit for each root that it is or leads to
    first: np.ndarray  # per operator: its first edge to an operator with `roots`
    following: np.ndarray  # per edge: the next such edge from the same operator
    head: np.ndarray  # per edge: its target
    touched: np.ndarray  # the operators with `roots`
    state: np.ndarray  # the next operator to sweep, and the length of `touched`
    path: CriticalPath
    second: np.ndarray  # per operator: the second earliest that it has an edge to


class _Search(NamedTuple):
    """The set that is being grown."""

    members: np.ndarray  # the set, in falling order
    below: np.ndarray  # per size: only operators below this are still to be tried
    inside: np.ndarray  # per operator: whether it is a member


def list_candidates(
    network: Network, sizes: tuple[int, int], rows: np.ndarray, limit: int, stop: np.ndarray
) -> int:
    """Count the candidates within `sizes`, up to one above `limit`, and fill `rows` with them.

    `rows` is int32, and may have no rows. Candidates come in the order of their roots, root first.
    """
    operators, edges = len(network.label), len(network.before.items)
    ancestry = _Ancestry(
        roots=np.zeros(operators, np.int64),
        first=np.full(operators, NOBODY, np.int64),
        following=np.zeros(edges, np.int64),
        head=np.zeros(edges, np.int64),
        touched=np.zeros(operators, np.int64),
        state=np.zeros(2, np.int64),
        path=find_critical_path(*network.before),
        second=second_successors(network.before),
    )
    search = _Search(*(np.zeros(size, np.int64) for size in (sizes[1], sizes[1] + 1, operators)))
    return int(_list(network, ancestry, search, sizes[0], rows, limit, stop))


def second_successors(before: Lists) -> np.ndarray:
    """Return the second earliest operator that each has an edge to, or else their number."""
    size = len(before.start) - 1
    source, target = before.items, np.repeat(np.arange(size), np.diff(before.start))
    first, second = np.full((2, size), size, np.int64)
    np.minimum.at(first, source, target)
    later = target > first[source]
    np.minimum.at(second, source[later], target[later])
    return second


@Entry
def _list(
    network: Network,
    ancestry: _Ancestry,
    search: _Search,
    smallest: int,
    rows: np.ndarray,
    limit: int,
    stop: np.ndarray,
) -> int:
    """Do the work of `list_candidates`: a depth-first search from each root."""
    members, below, inside = search
    count = 0
    for root in range(len(network.label)):
        if root % _BATCH == 0:
            _start_batch(ancestry, root)
        members[0], below[1], inside[root] = root, root, 1
        size = 1
        while size:
            node = _next_producer(network, search, size) if size < len(members) else NOBODY
            if node == NOBODY:
                size -= 1
                inside[members[size]] = 0
                continue
            below[size] = node
            if fewest_between(ancestry.path, node, root) > size + 1:
                continue
            if not _stays_convex(network, ancestry, inside, node, root):
                continue
            members[size], inside[node] = node, 1
            size += 1
            below[size] = node
            if size >= smallest:
                if count < len(rows):
                    for place in range(len(members)):
                        rows[count, place] = members[place] if place < size else NOBODY
                count += 1
            if count > limit or stop[0]:
                return count
    return count


@kernel
def _next_producer(network: Network, search: _Search, size: int) -> int:
    """Return the latest producer of the set that has not been tried at this size."""
    start, items = network.producers
    best = NOBODY
    for place in range(size):
        member = search.members[place]
        for edge in range(start[member], start[member + 1]):
            if best < items[edge] < search.below[size]:
                best = items[edge]
    return best


@kernel
def _start_batch(ancestry: _Ancestry, base: int) -> None:
    """Forget the last batch of roots, and begin the one that starts at operator `base`."""
    for place in range(ancestry.state[1]):
        ancestry.roots[ancestry.touched[place]] = 0
        ancestry.first[ancestry.touched[place]] = NOBODY
    size = min(_BATCH, len(ancestry.roots) - base)
    for place in range(size):
        ancestry.roots[base + place] = 1 << place
        ancestry.touched[place] = base + place
    ancestry.state[0], ancestry.state[1] = base + size - 1, size


@kernel
def _sweep_above(network: Network, ancestry: _Ancestry, node: int) -> None:
    """Push the roots of every operator after `node` back along its edges."""
    start, items = network.before
    roots, first, following, head, touched, state, _, _ = ancestry
    for later in range(state[0], node, -1):
        if roots[later]:
            for edge in range(start[later], start[later + 1]):
                earlier = items[edge]
                if not roots[earlier]:
                    touched[state[1]] = earlier
                    state[1] += 1
                roots[earlier] |= roots[later]
                following[edge], head[edge] = first[earlier], later
                first[earlier] = edge
    state[0] = min(state[0], node)


@kernel
def _stays_convex(
    network: Network, ancestry: _Ancestry, inside: np.ndarray, node: int, root: int
) -> bool:
    """Tell whether every path from `node` to `root` enters the set at once."""
    if ancestry.second[node] > root:  # only its edge into the set can lead to the root
        return True
    _sweep_above(network, ancestry, node)
    edge = ancestry.first[node]
    while edge != NOBODY:
        later = ancestry.head[edge]
        if not inside[later] and ancestry.roots[later] >> (root % _BATCH) & 1:
            return False
        edge = ancestry.following[edge]
    return True


class _Copy(NamedTuple):
    """One candidate as a graph of its own, all in one instance. Operator 0 is the final one."""

    dag: Dag  # each operator has an equal share of the arcs
    places: Array
    members: np.ndarray  # 0, 1, 2, ...
    colours: Array


class _Index(NamedTuple):
    """An open hash table of patterns."""

    slots: np.ndarray  # a pattern, or NOBODY
    hashes: np.ndarray  # per pattern
    example: np.ndarray  # per pattern: its first candidate


def classify(network: Network, rows: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pattern of each candidate, and the first candidate of each pattern."""
    count, width = rows.shape
    edges = int(np.sort(np.diff(network.producers.start))[-width:].sum())  # in any one candidate
    new, old = (
        _Copy(
            Dag(np.zeros(width, OP), np.zeros(width * edges, ARC)),
            np.zeros(width, PLACE),
            np.arange(width, dtype=np.int32),
            np.zeros(width, COLOUR),
        )
        for _ in range(2)
    )
    slots = np.full(2 * count + 1, NOBODY, np.int32)
    index = _Index(slots, np.zeros(count, np.int32), np.zeros(count, np.int32))
    pattern, plan = np.zeros(count, np.int32), new_plan(width, edges)
    patterns = _classify(network, rows, index, (new, old), plan, pattern, np.zeros(1, RUN), stop)
    return pattern, index.example[:patterns].copy()


@Entry
def _classify(
    network: Network,
    rows: np.ndarray,
    index: _Index,
    copies: tuple[_Copy, _Copy],
    plan: Plan,
    pattern: np.ndarray,
    runs: Array,
    stop: np.ndarray,
) -> int:
    """Fill `pattern` and `index`, and return the number of patterns."""
    new, old = copies
    patterns, run = 0, runs[0]
    for row in range(len(rows)):
        if stop[0]:
            break
        size = _extract(network, rows[row], new)
        key = Int(_colour(new, size, run) >> Hash(33))
        slot = key % len(index.slots)
        while index.slots[slot] != NOBODY:
            known = index.slots[slot]
            if (
                index.hashes[known] == key
                and _extract(network, rows[index.example[known]], old) == size
                and _is_isomorphic(old, new, size, plan, run)
            ):
                break
            slot = (slot + 1) % len(index.slots)
        if index.slots[slot] == NOBODY:
            index.slots[slot], index.hashes[patterns], index.example[patterns] = patterns, key, row
            patterns += 1
        pattern[row] = index.slots[slot]
    return patterns


@kernel
def _extract(network: Network, row: np.ndarray, copy: _Copy) -> int:
    """Fill `copy` from a candidate, and return its size."""
    (start, items), (ops, arcs) = network.producers, copy.dag
    size = len(row)
    while row[size - 1] == NOBODY:
        size -= 1
    for consumer in range(size - 1, -1, -1):  # producers first
        op = ops[consumer]
        op.label = network.label[row[consumer]]
        op.first = op.middle = consumer * (len(arcs) // len(ops))
        for edge in range(start[row[consumer]], start[row[consumer] + 1]):
            for producer in range(consumer + 1, size):
                if row[producer] == items[edge]:
                    inward, outward = arcs[op.middle], arcs[ops[producer].last]
                    inward.far, outward.far = producer, consumer
                    inward.wire = outward.wire = network.wire[edge]
                    op.middle += 1
                    ops[producer].last += 1
        op.last = op.middle
    return size


@kernel
def _colour(copy: _Copy, size: int, run: Record) -> int:
    """Colour a candidate's operators, and return a hash that isomorphic candidates share."""
    members = copy.members[:size]
    return refine_colours(copy.dag, copy.places, members, copy.colours, enough_rounds(size), run)


@kernel
def _is_isomorphic(old: _Copy, new: _Copy, size: int, plan: Plan, run: Record) -> bool:
    """Tell whether two candidates are isomorphic. `new` must be coloured already."""
    _colour(old, size, run)
    final = Int(0)
    make_plan(old.dag, old.places, old.colours, plan, final, run)
    return embed(new.dag, new.places, new.colours, plan, size, final, Int(_UNLIMITED), run) == FOUND


class Tally(NamedTuple):
    """One number for each pattern."""

    occurrences: np.ndarray
    disjoint: np.ndarray  # occurrences that a greedy pick takes, earliest final operator first
    sealed: np.ndarray  # occurrences with no inner value returned, or read from outside
    bytes: np.ndarray  # of the tensors that never leave a picked occurrence; or UNKNOWN


def tally(network: Network, rows: np.ndarray, pattern: np.ndarray, stop: np.ndarray) -> Tally:
    """Return the counts of the patterns, given each candidate's pattern."""
    counts = Tally(*np.zeros((4, pattern.max(initial=-1) + 1), np.int64))
    marks = np.full((2, len(network.label)), NOBODY, np.int64)
    _tally(network, rows, pattern, np.argsort(pattern, kind="stable"), marks, counts, stop)
    return counts


@Entry
def _tally(
    network: Network,
    rows: np.ndarray,
    patterns: np.ndarray,
    by_pattern: np.ndarray,
    marks: np.ndarray,
    counts: Tally,
    stop: np.ndarray,
) -> None:
    """Fill `counts`. `by_pattern` lists the candidates, with those of a pattern together."""
    holder, picker = marks[0], marks[1]  # the last candidate and pattern to take each operator
    for row in by_pattern:
        if stop[0]:
            return
        pattern, size = patterns[row], 0
        free = sealed = True
        while size < rows.shape[1] and rows[row, size] != NOBODY:
            holder[rows[row, size]] = row
            free &= picker[rows[row, size]] != pattern
            size += 1
        for place in range(1, size):
            sealed &= not network.returned[rows[row, place]]
            sealed &= _all_held(network.consumers, rows[row, place], holder, row)
        counts.occurrences[pattern] += 1
        counts.sealed[pattern] += sealed
        if free:
            counts.disjoint[pattern] += 1
            for place in range(size):
                node = rows[row, place]
                picker[node] = pattern
                counts.bytes[pattern] = _add_inner(
                    network, node, holder, row, counts.bytes[pattern]
                )


@kernel
def _all_held(lists: Lists, owner: int, holder: np.ndarray, row: int) -> bool:
    """Tell whether all operators in the list of `owner` belong to candidate `row`."""
    item, end = lists.start[owner], lists.start[owner + 1]
    while item < end and holder[lists.items[item]] == row:
        item += 1
    return item == end


@kernel
def _add_inner(network: Network, node: int, holder: np.ndarray, row: int, total: int) -> int:
    """Return `total` plus the bytes of the tensors of `node` that only candidate `row` uses."""
    for item in range(network.tensors.start[node], network.tensors.start[node + 1]):
        tensor = network.tensors.items[item]
        if _all_held(network.users, tensor, holder, row):
            if total == UNKNOWN or network.bytes[tensor] == UNKNOWN:
                return UNKNOWN
            total += network.bytes[tensor]
    return total
