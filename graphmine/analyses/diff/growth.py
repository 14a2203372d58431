"""Growing an alignment from matched pairs along the edges, the surest step first.

Each step runs only when those before it have nothing left to match.

1. Where both nodes of a pair have just one neighbour of some type on some wire, those are matched.
2. The nearest free nodes of each type are paired, looking through a few free nodes so as to cross
   an insertion. Of the pairs whose neighbours all agree, the best is matched.
3. One tie among interchangeable neighbours is broken: see `Growth._break_tie`.
4. Of the other pairs of step 2, the best is matched. These lie at edits, and have waited until all
   around them is settled.
5. One branch of a hub is paired with a branch of its partner that looks the same.

So each choice among equals is followed to its end before the next is made.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from heapq import heappop, heappush
from itertools import count, product
from typing import NamedTuple

import numpy as np

from graphmine.analyses.diff.joint import MEMBER, Joint
from graphmine.analyses.diff.verdict import FREE
from graphmine.ir.columns import number_rows
from graphmine.ir.ranking import depths, hash_round, mix
from graphmine.ir.walks import Lists

GONE = -2  # the partner of a node that must stay unmatched
UP, DOWN = 0, 1  # towards producers, and towards consumers
_WIDE = 12  # a hub has more edges than this on one side. They say little about where a node is
_RADII = (1, 2, 4, 8)
_LOOK_THROUGH = 3  # free nodes that step 2 may pass
_CONE_STEPS = 30  # per node of the joint graph: the budget of all walks that break ties

Pair = tuple[int, int]  # a node of A and a node of B


class Neighbourhoods:
    """The neighbours of each node of the joint graph, and hashes of what lies further away.

    Each edge gives two *arcs*, one from each end. A node's arcs in one direction are its *slot*,
    numbered `2 * node + UP` or `2 * node + DOWN`. An argument is also joined to its parameter, so
    that what moved into a function is found there.
    """

    def __init__(self, joint: Joint) -> None:
        self.joint = joint
        kept = joint.port != MEMBER
        source, target = np.hstack([[joint.source[kept], joint.target[kept]], joint.bindings])
        wire = np.pad(joint.wire[kept] + 1, (0, joint.bindings.shape[1]))
        self.slot = np.concatenate([2 * target + UP, 2 * source + DOWN])  # per arc
        self.far, self.wire = np.concatenate([source, target]), np.concatenate([wire, wire])
        self.arcs = Lists.group(2 * len(joint), self.slot, np.arange(len(self.slot)))  # per slot
        self.is_wide = self.arcs.lengths() > _WIDE  # per slot

        # Hubs are cut off, so that an edit near one does not change the hashes of all its readers.
        narrow = ~self.is_wide[2 * target + UP] & ~self.is_wide[2 * source + DOWN]
        source, target, wire = source[narrow], target[narrow], wire[narrow]
        self.up = list(_cone_hashes(joint.type, source, target, wire))  # of ancestors, by radius
        self.down = list(_cone_hashes(joint.type, target, source, wire))  # of descendants
        self.around = [joint.label.astype(np.uint64)]  # of labels both ways, at radius 0 to 4
        for _ in range(4):
            self.around.append(hash_round(self.around[-1], source, target, wire))
        self.hashes = np.column_stack([*self.up, *self.down, *self.around])
        self.whole = mix(self.up[-1]) + mix(mix(self.down[-1])) + self.around[-1]  # of all these

    def unique_neighbours(self) -> tuple[Lists, np.ndarray]:
        """Return each node's neighbours that are alone of their type on their wire, and a hash.

        Two nodes with the same hash list corresponding neighbours in the same order.
        """
        arcs = np.flatnonzero(~self.is_wide[self.slot])
        slot, far = self.slot[arcs], self.far[arcs]
        key = number_rows(slot % 2, self.wire[arcs], self.joint.type[far])
        place = slot // 2 * (int(key.max(initial=0)) + 1) + key
        _, first, count = np.unique(place, return_index=True, return_counts=True)
        single = first[count == 1]
        total = mix(self.joint.type.astype(np.uint64) + np.uint64(2**40))
        np.add.at(total, slot[single] // 2, mix(key[single].astype(np.uint64)))
        return Lists.group(len(self.joint), slot[single] // 2, far[single]), total

    def context(self, partner: np.ndarray) -> np.ndarray:
        """Return a hash of each node's edges to matched pairs, or 0 if it has none."""
        arcs = np.flatnonzero(partner[self.far] >= 0)
        far = self.far[arcs]
        pair = np.minimum(far, partner[far]).astype(np.uint64)
        way = (2 * self.wire[arcs] + self.slot[arcs] % 2).astype(np.uint64)
        total = np.zeros(len(partner), np.uint64)
        np.add.at(total, self.slot[arcs] // 2, mix(mix(pair) + way))
        return total


def _cone_hashes(
    types: np.ndarray, source: np.ndarray, target: np.ndarray, wire: np.ndarray
) -> Iterator[np.ndarray]:
    """Yield, for each of `_RADII`, a hash of the types and wires that lead to each node."""
    colour, way = mix(types.astype(np.uint64)), mix(wire.astype(np.uint64) + np.uint64(2**40))
    for radius in range(1, _RADII[-1] + 1):
        seen = mix(colour[source] + way)
        colour = mix(colour)
        np.add.at(colour, target, seen)
        if radius in _RADII:
            yield colour


class Fit(NamedTuple):
    """How well two free nodes would go together."""

    score: float  # higher is better
    conflicts: float  # matched neighbours of one, whose partners are not near the other
    is_clean: bool  # labels and all neighbours agree, and one of those is matched


class _Group(NamedTuple):
    """Free nodes of one kind near a matched pair. If some look the same, they are a *tie*."""

    skipped: int  # free nodes that lie between them and the pair
    ours: list[int]  # in A
    theirs: list[int]  # in B


class Growth:
    """Build it once. For each attempt call `start`, and then `run`."""

    def __init__(self, near: Neighbourhoods) -> None:
        self.near, self.split, self.names = near, near.joint.split, near.joint.names
        # Python indexes memoryviews faster than arrays.
        (bounds, unique), outline = near.unique_neighbours()
        self._bounds, self._unique, self._outline = bounds.data, unique.data, outline.data
        self._start, self._is_wide = near.arcs.start.data, near.is_wide.data
        self._far, self._wire = near.far[near.arcs.items].data, near.wire[near.arcs.items].data
        self._type, self._label = near.joint.type.data, near.joint.label.data
        self._look, self._whole = near.around[2].data, near.whole.data
        self._is_hub = near.is_wide.reshape(-1, 2).any(axis=1).data
        self._ticket = count()  # of equally likely pairs, the first offered wins

    @cached_property
    def _depth(self) -> memoryview:
        """The length of the longest path to each node. Only ties need it."""
        sides = self.near.joint.sides
        return np.concatenate([np.append(depths(s.store), 0)[s.node] for s in sides]).data

    def start(self, partner: np.ndarray) -> None:
        """Begin with the pairs in `partner`, which is filled in as nodes are matched."""
        self._partners, self.partner = partner, partner.data
        self._twins: deque[Pair] = deque()  # for step 1: pairs that look exactly alike
        self._similar: list[tuple[int, int, int, int]] = []  # the others, in a heap
        self._fresh: list[int] = []  # the nodes of A that step 2 has not yet looked around
        self._clean: list[tuple[float, int, int, int]] = []  # the heap of step 2
        self._ties: list[tuple[int, int, int]] = []  # of step 3: direction, urgency, node of A
        self._doubtful: list[tuple[float, int, int, int]] = []  # of step 4
        self._hubs: deque[Iterator[Pair]] = deque()  # for step 5
        self._hubs_weighed: set[Pair] = set()
        self._budget = _CONE_STEPS * len(partner)
        for a in self._on_border(np.flatnonzero(partner[: self.split] >= 0)):
            self.match(a, self.partner[a])

    def offer(self, a: int, b: int) -> None:
        """Propose a pair for step 1."""
        heappush(self._similar, (-self._likeness(a, b), next(self._ticket), a, b))

    def match(self, a: int, b: int, unless_contradicted: bool = False) -> None:
        """Match a pair, and propose its unique neighbours for step 1."""
        partner, outline, whole, free = self.partner, self._outline, self._whole, []
        if outline[a] == outline[b]:  # else their unique neighbours do not correspond
            start, end, unique = self._bounds[a], self._bounds[a + 1], self._unique
            shift = self._bounds[b] - start
            for at in range(start, end):
                x, y = unique[at], unique[at + shift]
                if partner[x] == FREE == partner[y]:
                    free.append((x, y))
                elif unless_contradicted and partner[x] != y:
                    return
        partner[a], partner[b] = b, a
        self._fresh.append(a)
        for x, y in free:
            if outline[x] != outline[y] or self._is_hub[x]:  # a hub waits for its neighbours' votes
                continue
            if whole[x] == whole[y]:
                self._twins.append((x, y))
            else:
                self.offer(x, y)

    def run(self) -> None:
        """Match pairs until none is left."""
        partner, twins = self.partner, self._twins
        while True:
            while twins or self._similar:
                a, b = twins.popleft() if twins else heappop(self._similar)[2:]
                if partner[a] == FREE == partner[b]:
                    self.match(a, b, unless_contradicted=True)
            self._look_around()
            if not (
                self._match_best(self._clean)
                or self._break_tie()
                or self._match_best(self._doubtful)
                or self._enter_branch()
            ):
                return

    # Steps 2 and 4: the free nodes near matched ones

    def _look_around(self) -> None:
        """Queue the work of steps 2 to 5 around the pairs that were matched since the last call."""
        fresh, self._fresh = self._fresh, []
        if len(fresh) > len(self.partner) // 100:
            fresh = self._on_border(np.array(fresh))
        nearby: dict[Pair, int] = {}
        for a, way in product(fresh, (UP, DOWN)):
            if self._is_wide[2 * a + way] or self._is_wide[2 * self.partner[a] + way]:
                self._hubs.append(self._branches(a, way))
                continue
            pairs, ties = self._candidates(a, way)
            nearby |= pairs
            if ties:
                heappush(self._ties, (way, self._depth[a] * (1 if way == UP else -1), a))
        self._weigh(nearby)

    def _on_border(self, nodes: np.ndarray) -> list[int]:
        """Return those of `nodes` that have a free neighbour."""
        beside = np.zeros(len(self._partners), bool)
        beside[self.near.slot[self._partners[self.near.far] == FREE] // 2] = True
        return nodes[beside[nodes]].tolist()

    def _neighbours(self, node: int, way: int) -> memoryview:
        return self._far[self._start[2 * node + way] : self._start[2 * node + way + 1]]

    def _reach(self, node: int, way: int) -> dict[int, int]:
        """Return the nodes that a short walk through free ones reaches, with how many it passed."""
        found: dict[int, int] = {}
        front, partner = [node], self.partner
        for depth in range(_LOOK_THROUGH + 1):
            narrow = [each for each in front if not self._is_wide[2 * each + way]]
            new = [x for each in narrow for x in self._neighbours(each, way) if x not in found]
            found.update(dict.fromkeys(new, depth))
            front = [each for each in dict.fromkeys(new) if partner[each] == FREE]
            if not front or len(found) > 2 * _WIDE:
                break
        return found

    def _candidates(self, a: int, way: int) -> tuple[dict[Pair, int], list[_Group]]:
        """Pair the nearest free nodes of each label, and of each type, on one side of a match.

        Return those pairs, each with the number of free nodes passed, and apart from them the ties.
        """
        partner, look = self.partner, self._look
        ours = [x for x in self._neighbours(a, way) if partner[x] == FREE]
        theirs = ours and [y for y in self._neighbours(partner[a], way) if partner[y] == FREE]
        if not theirs:
            return {}, []
        looks = [look[node] for node in ours + theirs]
        if len(ours) == len(theirs) and len(set(looks)) == 1:  # no edit to look through
            return (
                ({(ours[0], theirs[0]): 0}, [])
                if len(ours) == 1
                else ({}, [_Group(0, ours, theirs)])
            )

        reached = self._reach(a, way), self._reach(partner[a], way)
        groups = list(self._nearest(reached, self._label))
        ties = [
            group
            for group in groups
            if any(len({look[node] for node in nodes}) < len(nodes) for nodes in group[1:])
        ]
        tied = {node for tie in ties for node in tie.ours + tie.theirs}
        return {
            pair: group.skipped
            for group in (*groups, *self._nearest(reached, self._type))
            for pair in product(group.ours, group.theirs)
            if tied.isdisjoint(pair)
        }, ties

    def _nearest(self, reached: Iterable[dict[int, int]], keys: memoryview) -> Iterator[_Group]:
        """Yield the nearest free nodes of each key that was reached in both graphs."""
        nearest: list[dict[int, tuple[int, list[int]]]] = [{}, {}]
        for found, nodes in zip(nearest, reached, strict=True):
            for node, depth in nodes.items():
                if self.partner[node] == FREE:
                    least, group = found.setdefault(keys[node], (depth, []))
                    group += [node] * (depth == least)
        for key, (depth, ours) in nearest[0].items():
            if key in nearest[1]:
                yield _Group(depth + nearest[1][key][0], ours, nearest[1][key][1])

    def _weigh(self, pairs: dict[Pair, int]) -> None:
        """Queue pairs by their fit, less a penalty for the free nodes passed on the way to them."""
        for (a, b), skipped in pairs.items():
            if self._is_hub[a] or self._is_hub[b]:  # each of its many neighbours proposes it
                if (a, b) in self._hubs_weighed:
                    continue
                self._hubs_weighed.add((a, b))
            if fit := self.fit(a, b):
                heap = self._clean if fit.is_clean else self._doubtful
                heappush(heap, (skipped / 4 - fit.score, next(self._ticket), a, b))

    def _match_best(self, heap: list[tuple[float, int, int, int]]) -> bool:
        """Match the best pair of a heap that still fits. Tell whether there was one."""
        while heap:
            _, _, a, b = heappop(heap)
            if self.partner[a] == FREE == self.partner[b] and self.fit(a, b):
                self.match(a, b)
                return True
        return False

    def fit(self, a: int, b: int) -> Fit | None:
        """Score a pair by its neighbours. Return `None` if some speak against it, and none for."""
        support = conflicts = doubts = 0.0
        partner, start, far, wire = self.partner, self._start, self._far, self._wire
        for way in (UP, DOWN):
            one, other = (
                {far[at]: wire[at] for at in range(start[slot], start[slot + 1])}
                for slot in (2 * a + way, 2 * b + way)
            )
            surplus: dict[int, int] = {}  # by type: free neighbours of `a`, less those of `b`
            bridges = 0  # neighbours that correspond only across free nodes
            for sign, ours, theirs, opposite in ((1, one, other, b), (-1, other, one, a)):
                beyond: dict[int, int] = {}
                for node, on in ours.items():
                    weight = 0.1 if self._is_wide[2 * node + 1 - way] else 1
                    if (twin := partner[node]) == FREE:
                        surplus[self._type[node]] = surplus.get(self._type[node], 0) + sign
                    elif twin in theirs:
                        support += weight * (1 if theirs[twin] == on else 0.8)
                    elif twin in (beyond := beyond or self._reach(opposite, way)):
                        support, bridges = support + 1.5 * weight, bridges + 1
                    else:
                        conflicts += weight
            if (unexplained := sum(map(abs, surplus.values())) - bridges) > 0:
                doubts += 0.75 * min(unexplained, 2)
        if conflicts > support and support < 1:
            return None
        likeness = self._likeness(a, b) / self.near.hashes.shape[1]
        doubts += self._label[a] != self._label[b]
        score = support - conflicts - doubts + 2 * likeness + (self.names[a] == self.names[b]) / 8
        return Fit(score, conflicts, support >= 1 and not (conflicts or doubts))

    def _likeness(self, a: int, b: int) -> int:
        """Return how many of the hashes of their neighbourhoods two nodes share."""
        if self._whole[a] == self._whole[b]:
            return self.near.hashes.shape[1]
        return int(np.count_nonzero(self.near.hashes[a] == self.near.hashes[b]))

    # Step 3: interchangeable neighbours

    def _break_tie(self) -> bool:
        """Match one pair of tied nodes. Tell whether anything was matched.

        Two choices that each look free can contradict each other far away, as in a butterfly. So
        ties among producers come first, the shallowest first, and are decided by the matched nodes
        that each candidate depends on. That matches all ancestors of what is matched. Only then is
        a tie among consumers broken, at the deepest node, where no earlier choice has a bearing.
        """
        while self._ties:
            way, _, a = self._ties[0]  # it stays queued until all its ties are broken
            pairs, ties = self._candidates(a, way)
            for tie in sorted(ties):
                fits = {pair: self.fit(*pair) for pair in product(tie.ours, tie.theirs)}
                if clean := {pair: fit.score for pair, fit in fits.items() if fit and fit.is_clean}:
                    agreement = self._agreement(tie, way)
                    self.match(*max(clean, key=lambda pair: (agreement[pair], clean[pair])))
                    return True
                pairs |= dict.fromkeys(fits, tie.skipped)
            heappop(self._ties)
            self._weigh(pairs)
            if self._match_best(self._clean):
                return True
        return False

    def _agreement(self, tie: _Group, way: int) -> Counter[Pair]:
        """Count, for each pair of a tie, the matches that both lead to, less those of only one."""
        many, few = sorted((tie.ours, tie.theirs), key=len, reverse=True)
        budget, partner = self._budget, self.partner
        one = self._matches_beyond(many, way, 0)
        other = self._matches_beyond(few, way, budget - self._budget if len(few) == 1 else 0)
        masks = Counter((mask, other[partner[x]]) for x, mask in one.items() if partner[x] in other)
        agreement: Counter[Pair] = Counter()
        for (ours, theirs), times in masks.items():
            for (i, x), (j, y) in product(enumerate(many), enumerate(few)):
                leading = (ours >> i & 1) + (theirs >> j & 1)
                agreement[min(x, y), max(x, y)] += times * (0, -1, 1)[leading]
        return agreement

    def _matches_beyond(self, nodes: list[int], way: int, least_steps: int) -> dict[int, int]:
        """Return the matched nodes that `nodes` lead to through free ones, with a bit for each.

        The walk goes by depth. It ends when all of `nodes` lead to all that is left to visit, since
        nothing further can tell them apart, but not before `least_steps`.
        """
        partner, depth = self.partner, self._depth
        sign, everyone = -1 if way == UP else 1, 2 ** len(nodes) - 1
        masks = {node: 1 << at for at, node in enumerate(nodes)}
        waiting = sorted((sign * depth[node], node) for node in nodes)
        unshared = {node for node in nodes if masks[node] != everyone}
        steps = 0
        while waiting and (unshared or steps < least_steps) and steps < self._budget:
            node = heappop(waiting)[1]
            unshared.discard(node)
            steps += 1
            for far in () if self._is_wide[2 * node + way] else self._neighbours(node, way):
                if far not in masks and partner[far] == FREE:
                    heappush(waiting, (sign * depth[far], far))
                    unshared.add(far)
                masks[far] = masks.get(far, 0) | masks[node]
                if masks[far] == everyone:
                    unshared.discard(far)
        self._budget -= steps
        return {node: mask for node, mask in masks.items() if partner[node] >= 0}

    # Step 5: the branches of hubs

    def _branches(self, a: int, way: int) -> Iterator[Pair]:
        """Pair the free neighbours of two matched hubs that look the same, on the same wire.

        If only one of the two is a hub, the other may have one just beyond an insertion.
        """
        partner, start = self.partner, self._start
        groups: dict[Pair, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, node in enumerate((a, partner[a])):
            beyond = [each for each in self._reach(node, way) if partner[each] == FREE]
            for hub in [each for each in beyond if self._is_wide[2 * each + way]] or [node]:
                for at in range(start[2 * hub + way], start[2 * hub + way + 1]):
                    if partner[far := self._far[at]] == FREE:
                        groups[self._wire[at], self._whole[far]][side].append(far)
        yield from self.in_order(groups.values())

    def in_order(self, groups: Iterable[tuple[list[int], list[int]]]) -> Iterator[Pair]:
        """Pair the nodes of A and B of each group that are still free, the smallest group first."""
        for group in sorted(groups, key=lambda group: len(group[0]) + len(group[1])):
            ours, theirs = ((x for x in nodes if self.partner[x] == FREE) for nodes in group)
            yield from zip(ours, theirs, strict=False)

    def _enter_branch(self) -> bool:
        """Match the first nodes of two branches of matched hubs. Tell whether any were left."""
        while self._hubs:
            for a, b in self._hubs[0]:
                if (fit := self.fit(a, b)) and not fit.conflicts:
                    self.match(a, b)
                    return True
            self._hubs.popleft()
        return False
