"""The settings of a grid. The command line imports this to start, so it imports nothing heavy."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from itertools import product
from math import inf
from typing import Any

from graphmine.analyses.mine.plan import island_of
from graphmine.errors import OptionError
from graphmine.options import MODES, Options

# The options that a grid varies, with their default values. Rows vary the last one fastest.
AXES: dict[str, tuple[Any, ...]] = {
    "isomorphism": MODES,
    "scope_boundary": (True, False),
    "max_nodes": (24, 36, 48),
    "min_nodes": (3, 4, 5),
    "min_instances": (2, 3, 4),
    "scope_depth": (None,),
}

Batch = list[Options]  # settings that share their search, by ascending `max_nodes`


def expand(effort: str = Options.effort, **axes: Any) -> list[Options]:
    """Return every combination of one or several values for each of `AXES`, in the table's order.

    >>> len(expand()), len(expand(max_nodes=4, scope_boundary=False))
    (108, 12)

    Raises
    ------
    OptionError
        If a value is out of range, or no combination is possible.
    """
    lists = {name: _values(name, axes.get(name, default)) for name, default in AXES.items()}
    for name in ("max_nodes", "scope_depth"):
        if any(value >= 2**63 for value in filter(None, lists[name])):
            raise OptionError(f"{name} is too large for the table; None (none) lifts the limit")
    if True not in lists["scope_boundary"]:
        for depth in lists["scope_depth"]:
            Options(scope_depth=depth)
    settings: dict[Options, None] = {}
    for values in product(*lists.values()):
        chosen = dict(zip(lists, values, strict=True))
        if not chosen["scope_boundary"]:
            chosen["scope_depth"] = None
        if chosen["min_nodes"] <= (chosen["max_nodes"] or inf):
            settings[Options(**chosen, effort=effort)] = None
    if not settings:
        raise OptionError("every min_nodes (--min) is above every max_nodes (--max)")
    return list(settings)


def _values(name: str, given: Any) -> list[Any]:
    """Return the checked values of one option."""
    if hasattr(given, "tolist"):  # numpy's and pandas' arrays and scalars
        given = given.tolist()
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    lenient = Options(max_nodes=None, min_nodes=1, scope_boundary=True)
    values = [
        getattr(replace(lenient, **{name: value}), name)
        for value in (given if several else [given])
    ]
    if not values:
        raise OptionError(f"{name} needs at least one value")
    if isinstance(given, Set):  # the order of rows must not depend on the hash seed
        values.sort(key=lambda value: (value is None, value))
    return values


def into_batches(settings: Sequence[Options]) -> list[Batch]:
    """Return `settings` in batches that share their searches, the likely slowest batch first."""
    groups: dict[tuple[Any, ...], Batch] = {}
    for each in sorted(settings, key=lambda each: each.max_nodes or inf):
        search = each.isomorphism, each.scope_boundary, each.scope_depth, island_of(each).leader
        groups.setdefault(search, []).append(each)
    return sorted(groups.values(), key=_length, reverse=True)


def _length(batch: Batch) -> tuple[Any, ...]:
    """Rank a batch by its likely time: the looser its limits, the more merges there are to try."""
    last = batch[-1]
    freedom = not last.scope_boundary, last.isomorphism == "structure"
    return last.max_nodes or inf, *freedom, len(batch), -last.min_instances
