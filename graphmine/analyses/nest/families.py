"""Telling which groups are near-copies, by the operators that they hold.

An operator's *work* says how much it counts: 4 for a product or a convolution, 1/8 for a change of
layout, nothing for bookkeeping, and 1 for any other.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from graphmine.ir.columns import encode
from graphmine.ir.operators import OperatorGraph
from graphmine.ir.table import PRODUCTS, Entry, Kind, Trait

LAYER_WORK = 8.0  # from here on, a block is more than a few operators that go together
_PRODUCT_WORK = 4.0
_LAYOUT = (Kind.VIEW, Kind.COPY, Kind.CAST, Kind.SIZE, Kind.FILL)
_ALIKE = 0.68  # of the heavier one's work must be shared
_HELD = 0.9  # of a block's work must be in one that only adds to it
_RIVALS = 12  # families to compare with, for each of a group's heaviest types


def work_of(entry: Entry) -> float:
    if entry.traits & Trait.SILENT:
        return 0.0
    return _PRODUCT_WORK if entry.kind in PRODUCTS else 0.125 if entry.kind in _LAYOUT else 1.0


@dataclass(eq=False, slots=True)
class Profile:
    """The work of some operators. Those with equal counts of each type share one profile."""

    shares: dict[int, float]  # by type
    products: dict[int, int]  # how many there are, by type
    work: float

    def likeness(self, other: "Profile") -> float:
        """Return the share of the heavier one's work that both have."""
        shared = sum(min(share, other.shares.get(op, 0)) for op, share in self.shares.items())
        return shared / max(self.work, other.work, 1)

    def resembles(self, other: "Profile") -> bool:
        return min(self.work, other.work) >= LAYER_WORK and self.likeness(other) >= _ALIKE

    def is_extended_by(self, other: "Profile") -> bool:
        """Tell whether `other` at most doubles this block, and with no product: by a mask, say."""
        return (
            bool(self.products)
            and self.products == other.products
            and other.work <= 2 * self.work
            and self.likeness(other) * other.work >= _HELD * self.work
        )


class Profiler:
    """Gives the profile of any operators of one graph."""

    def __init__(self, operators: OperatorGraph) -> None:
        store = operators.store
        self.work = np.array(list(map(work_of, store.entries.values)))[store.entries.codes]
        self.work = self.work[operators.node]  # per operator
        types = encode(store.op.take(operators.node).tolist()).codes
        self._work = dict(zip(types.tolist(), self.work.tolist(), strict=True))
        self._types = types.tolist()
        self._by_list: dict[int, tuple[list[int], Profile]] = {}
        self._by_types: dict[Hashable, Profile] = {}

    def of(self, ops: list[int]) -> Profile:
        if (known := self._by_list.get(id(ops))) is None:  # holding the list keeps its id unique
            types = tuple(map(self._types.__getitem__, ops))  # copies mostly list theirs alike
            if types not in self._by_types:
                self._by_types[types] = self._count(types)
            known = self._by_list[id(ops)] = ops, self._by_types[types]
        return known[1]

    def _count(self, types: tuple[int, ...]) -> Profile:
        work = self._work
        counts = sorted(pair for pair in Counter(types).items() if work[pair[0]])
        shares = {op: work[op] * count for op, count in counts}
        products = {op: count for op, count in counts if work[op] == _PRODUCT_WORK}
        profile = Profile(shares, products, sum(shares.values()))
        return self._by_types.setdefault(frozenset(counts), profile)


def find_families(members: Sequence[tuple[Profile, Hashable]], outer: Sequence[int]) -> list[int]:
    """Return a family for each group. Only groups of one sort can share one.

    `members` has each group's profile and sort, and `outer` the index of its parent, or -1.
    From the heaviest down, each joins the family whose founder it resembles most, or founds one.
    No family holds both a group and a part of it.
    """
    distinct = encode(members)
    kind = distinct.codes.tolist()  # equal members are of one kind, and are placed together
    profiles = [profile for profile, _ in distinct.values]
    variety = [len(profile.shares) for profile, _ in members]
    related, seen = defaultdict(set), set()
    for index, parent in enumerate(outer):
        own = kind[index]
        while parent >= 0 and variety[parent] <= 2 * variety[index] + 2:
            if (own, parent) in seen:  # and so are all further out
                break
            seen.add((own, parent))
            if kind[parent] != own:
                related[own].add(kind[parent])
                related[kind[parent]].add(own)
            parent = outer[parent]
    family = [0] * len(profiles)
    founders: list[tuple[Profile, set[int]]] = []
    by_type: dict[tuple[Hashable, int], list[int]] = defaultdict(list)
    for member in sorted(range(len(profiles)), key=lambda each: -profiles[each].work):
        profile, sort = distinct.values[member]
        heaviest = sorted(profile.shares, key=profile.shares.__getitem__)[-3:]
        keys = [(sort, op) for op in heaviest if profile.work >= LAYER_WORK]
        rivals = [
            rival
            for rival in sorted({each for key in keys for each in by_type[key][-_RIVALS:]})
            if (profile.resembles(founders[rival][0]) or profile.is_extended_by(founders[rival][0]))
            and related[member].isdisjoint(founders[rival][1])
        ]
        if rivals:
            family[member] = max(rivals, key=lambda rival: profile.likeness(founders[rival][0]))
            founders[family[member]][1].add(member)
        else:
            family[member] = len(founders)
            for key in keys:
                by_type[key].append(len(founders))
            founders.append((profile, {member}))
    return [family[each] for each in kind]
