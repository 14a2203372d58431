"""The report of `scopes`."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import takewhile
from typing import TYPE_CHECKING

from graphmine.analyses.scopes.api import Scope, Survey
from graphmine.render.terminal.tables import shorten_scopes, table, wrap
from graphmine.text import plural

if TYPE_CHECKING:
    import pandas as pd

_WIDTH = 76  # of the column of scopes


def scopes_lines(found: Survey, frame: pd.DataFrame, listed: int | None) -> list[str]:
    """Return the table of `scopes`, naming `listed` scopes a class, and then the odd siblings."""
    if not found.scopes:
        return ["The graph has no scopes."]
    if frame.empty:
        return [f"No two scopes are copies of one another, among {plural(found.scopes, 'scope')}."]
    numbers = ["class", "depth", "size", "count"]
    members = [_members(paths, listed) for paths in frame["scopes"]]
    short = shorten_scopes((shared for shared, _ in members), _WIDTH)
    rows = []
    for row, (shared, names) in zip(frame.to_dict("records"), members, strict=True):
        first, *more = [short[shared], *names] if shared else names
        rows.append([*(row[name] for name in numbers), first])
        rows += [[*[None] * len(numbers), line] for line in more]
    lines = table([*numbers, "scopes"], rows).splitlines()
    if listed is not None and frame["count"].max() > listed:
        lines.append("(--list all names every scope)")
    if found.oddities:
        lines += ["", "Siblings of one cell type that differ:"]
    for parents, remarks in _remarks(found).items():
        shared, names = _members([parent or "the top level" for parent in parents], listed)
        each = f"each of {len(parents):,} scopes: " * (len(parents) > 1)
        first, *more = [shared, *names] if shared else names
        lines += ["", f"in {each}{first}", *(f"   {line}" for line in more), *remarks]
    return lines


def _remarks(found: Survey) -> dict[tuple[str, ...], list[str]]:
    """Return the lines about odd siblings, each remark once, under all the parents that it fits."""
    number = {group: place for place, group in enumerate(found.classes)}
    parents = defaultdict(list)
    for odd, usual, difference in found.oddities:
        sides = (f"{_names(side)} (class {number[side[0].equal_to]})" for side in (odd, usual))
        parents[", unlike ".join(sides), difference].append(odd[0].path.rpartition("/")[0])
    remarks: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for (sides_text, difference), paths in parents.items():
        explanation = [f"    {line}" for line in wrap(difference, 96)]
        remarks[tuple(paths)] += [f"  {sides_text}", *explanation]
    return remarks


def _members(paths: list[str], listed: int | None) -> tuple[str, list[str]]:
    """Return what some scopes share, if anything, and the lines that tell them apart.

    >>> _members(["net/0/fc", "net/1/fc", "net/head/0/fc"], 2)
    ('net/*/fc', ['* = 0, 1 and 1 more'])
    """
    if len(paths) == 1:
        return paths[0], []
    split = [path.split("/") for path in paths]
    spare = min(map(len, split)) - 1
    head = _shared_start(split)[:spare]
    tail = _shared_start([each[::-1] for each in split])[: spare - len(head)][::-1]
    names = ["/".join(each[len(head) : len(each) - len(tail)]) for each in split[:listed]]
    rest = f" and {len(paths) - len(names):,} more" if len(names) < len(paths) else ""
    if not head and not tail:
        return "", _lines(", ".join(names) + rest)
    return "/".join([*head, "*", *tail]), _lines(f"* = {', '.join(names)}{rest}")


def _lines(listing: str) -> list[str]:
    """Break a list of scopes after commas, and a scope that is still too long after slashes."""
    lines = []
    for line in wrap(listing, _WIDTH):
        first, *rest = re.split("(?<=/)", line)
        lines.append(first)
        for segment in rest:
            if len(lines[-1]) + len(segment) > _WIDTH:
                lines.append("    ")
            lines[-1] += segment
    return lines


def _shared_start(paths: list[list[str]]) -> list[str]:
    levels = takewhile(lambda level: len(set(level)) == 1, zip(*paths, strict=False))
    return [level[0] for level in levels]


def _names(siblings: list[Scope]) -> str:
    names = [scope.path.rpartition("/")[2] for scope in siblings]
    return " and ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1:,} more"
