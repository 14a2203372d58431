"""Folding equal changes into rows, by block and phase, with causes before their effects."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphmine.analyses.diff.explain import Finding, Pairs, value_text
from graphmine.analyses.diff.joint import Joint
from graphmine.analyses.diff.layers import connected_parts, place_operators
from graphmine.analyses.diff.values import Pair, Values, is_weight
from graphmine.analyses.diff.verdict import Verdict
from graphmine.ir.columns import encode
from graphmine.ir.selection import PHASES
from graphmine.ir.store import NO_PORT
from graphmine.ir.walks import reach
from graphmine.model.graph import model_of
from graphmine.patterns.diff import (
    ADDED,
    REMOVED,
    REPLACED,
    RETURNED,
    VALUES,
    WHOLE,
    Note,
    Place,
    Row,
    values_total,
)
from graphmine.text import plural

_MOST_TYPES = 6  # that a row names
_MOST_SPELLED = 8  # elements of a constant
_NOWHERE = Place("", "", "")  # of a tensor that is only returned


class Change(NamedTuple):
    finding: Finding
    op: str
    place: Place
    nodes: list[int]  # of both graphs


def fold_changes(joint: Joint, verdict: Verdict, values: Values) -> list[Row]:
    if verdict.same and not values.differing:
        return []
    place = place_operators(joint, verdict)
    changes = [*_regions(joint, verdict, place), *_pairs(joint, verdict, place)]
    for node, each in place.items():
        each.sizes[node >= joint.split] += 1
    order = {each: at for at, each in enumerate(dict.fromkeys(map(place.get, sorted(place))))}
    changes.sort(key=lambda change: (order.get(change.place, len(order)), change.nodes[:1]))

    rows: dict[tuple[object, ...], Row] = {}
    types: dict[int, Counter[str]] = defaultdict(Counter)
    for (change, detail, follows), op, each, nodes in changes:
        key = (
            (change, "", detail, "", "")
            if follows
            else (change, op, detail, each.block, each.phase)
        )
        row = rows.setdefault(key, Row(*key, follows))
        row.places.append(each)
        types[id(row)][op] += 1
        went = [joint.names[node] for node in nodes if node < joint.split]
        row.cases.append((went, [joint.names[node] for node in nodes if node >= joint.split]))
    for row in rows.values():
        row.places = list(dict.fromkeys(row.places))
        if row.follows:  # effects are folded across types, blocks and phases
            counts = types[id(row)]
            row.op = _count_types(counts) if len(counts) > 1 else min(counts)
    first = {key: at for at, key in enumerate(dict.fromkeys(row.section for row in rows.values()))}

    def rank(row: Row) -> tuple[int, ...]:
        phase = (*PHASES, "").index(row.phase)
        return row.follows, phase, not row.block, first[row.section]

    of_values = [_value_row(joint, verdict, values, place)] if values.differing else []
    return [*of_values, *sorted(rows.values(), key=rank)]


def _pairs(joint: Joint, verdict: Verdict, place: dict[int, Place]) -> Iterator[Change]:
    pairs, types, outside = Pairs(joint, verdict), joint.sides[0].types, Place("", "", "")
    for a in np.flatnonzero(verdict.changed[: joint.split]).tolist():
        finding = pairs.explain(a)
        if finding.change == RETURNED:
            yield Change(finding, "graph" if a == joint.mains[0] else "function", outside, [])
        else:
            yield Change(finding, types[a], place[a], [a, verdict.partner.item(a)])


def _regions(joint: Joint, verdict: Verdict, place: dict[int, Place]) -> Iterator[Change]:
    """Yield each connected part that went or came, and each whole layer.

    What went and what came are one replacement if one port reads both. It takes one `place`.
    """
    members = defaultdict(list)
    for node in sorted(place):
        members[place[node]].append(node)
    rest = verdict.unmatched.copy()
    for each, nodes in members.items():
        if (
            each.block
            and rest[nodes].all()
            and (nodes[0] < joint.split) == (nodes[-1] < joint.split)
        ):
            rest[nodes] = False
            finding = Finding(REMOVED if nodes[0] < joint.split else ADDED, WHOLE)
            yield Change(finding, each.block, each, nodes)

    # A part may straddle two places, as a fused operator does. A longer one is cut.
    home = encode(place.get(node) for node in range(len(joint))).codes
    for part in connected_parts(joint, rest):
        if len(set(home[part])) <= 2 and len(part) <= _MOST_TYPES:
            home[part] = home[part[0]]
    types = joint.types
    for nodes in _join_replacements(joint, verdict, connected_parts(joint, rest, home)):
        went = [node for node in nodes if node < joint.split]
        came = nodes[len(went) :]
        each = place[nodes[0]]
        if went:
            place |= dict.fromkeys(came, each)
        old, new = (_count_types(Counter(types[node] for node in side)) for side in (went, came))
        finding = (
            Finding(REPLACED, f"by {new}")
            if went and came
            else Finding(REMOVED if went else ADDED, _position(joint, types, nodes))
        )
        yield Change(finding, old or new, each, nodes)


def _position(joint: Joint, types: list[str], nodes: list[int]) -> str:
    """Say what a part's first operator reads, and to which type it converts that, if it does."""
    first = joint.split * (nodes[0] >= joint.split)
    operators = model_of(joint.sides[bool(first)].graph).operators
    read = operators.operands[nodes[0] - first]
    if not read:
        readers = operators.target[operators.outward.of(nodes[-1] - first)][:1] + first
        return "".join(f"before {types[reader]}" for reader in readers)
    store, node = joint.stored(nodes[0])
    text = f"after {types[read[0][0] + first]}"
    if len(nodes) == 1 and len(edges := store.inputs(node)):
        old, new = store.carried(edges[0]), store.outputs[node]
        if old and new and old[0].dtype and new[0].dtype and old[0].dtype != new[0].dtype:
            text += f", to {new[0].dtype}"
    return text


def _join_replacements(
    joint: Joint, verdict: Verdict, parts: list[list[int]]
) -> Iterator[list[int]]:
    part_of = {node: number for number, part in enumerate(parts) for node in part}
    inputs = np.bincount(joint.target, minlength=len(joint))
    edges = verdict.broken & verdict.unmatched[joint.source] & (joint.port >= NO_PORT)
    edges &= inputs[joint.target] == inputs[verdict.partner[joint.target]]  # else ports may shift
    read: dict[tuple[int, int], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for source, target, port in zip(
        *(each[edges].tolist() for each in (joint.source, joint.target, joint.port)), strict=True
    ):
        if source in part_of:
            pair = min(target, verdict.partner.item(target))
            read[pair, port][source >= joint.split].append(part_of[source])
    linked: list[list[int]] = [[] for _ in parts]
    for went, came in read.values():
        for one, other in zip(went, came, strict=False):
            linked[one].append(other)
            linked[other].append(one)
    seen: set[int] = set()
    for start in range(len(parts)):
        if start not in seen:
            seen |= (joined := reach(linked, [start]))
            yield sorted(node for number in joined for node in parts[number])


def _count_types(counts: Counter[str]) -> str:
    """Name types, the commonest first, in a way that does not depend on their order.

    >>> _count_types(Counter(["Pow", "Mul", "Add", "Mul"]))
    '2×Mul+Add+Pow'
    """
    ranked = sorted(counts, key=lambda op: (-counts[op], op))
    words = [op if counts[op] == 1 else f"{counts[op]}×{op}" for op in ranked[:_MOST_TYPES]]
    more = sum(counts[op] for op in ranked[_MOST_TYPES:])
    return "+".join(words + [plural(more, "other")] * bool(more))


def _value_row(joint: Joint, verdict: Verdict, values: Values, place: dict[int, Place]) -> Row:
    """Return the one row for all stored tensors that differ in value.

    Its notes give each changed constant, and then each block's largest change.
    """
    row = Row(VALUES, "", values_total(len(values.differing), values.compared), "", "", False)
    constants: dict[str, list[Place]] = defaultdict(list)
    weights: dict[str, list[tuple[Pair, float]]] = defaultdict(list)
    for pair, gap in sorted(values.differing, key=lambda each: _largest_first(each[1])):
        home = place.get(pair.uses[0].node, _NOWHERE)
        readers = [verdict.partner[node] for node, _ in pair.uses if joint.is_operator[node]]
        row.places.append(home)
        row.cases.append(([pair.a.name], [pair.b.name]))
        row.readers.append([joint.names[node] for node in readers])
        if is_weight(joint, pair):
            weights[f"{home.block} {home.path}" if home.path[:1] == "#" else home.path].append(
                (pair, gap)
            )
        else:
            constants[_constant_text(joint, pair, gap)].append(home)
    row.places = list(dict.fromkeys(row.places))
    for text, homes in constants.items():
        row.notes.append(Note(len(homes), text, [home.path for home in homes if home.path]))
    for path, ((pair, gap), *others) in weights.items():
        text = f"{path or 'outside blocks'}: {pair.a.name} {_by(gap)}"
        row.notes.append(Note(len(others) + 1, text, []))
    return row


def _largest_first(gap: float) -> float:
    return 1 if math.isnan(gap) else -gap


def _by(gap: float) -> str:
    return "differs" if math.isnan(gap) else f"differs by up to {gap:.3g}"


def _constant_text(joint: Joint, pair: Pair, gap: float) -> str:
    node, port = pair.uses[0]
    where = f"{joint.types[node]}: input" if joint.is_operator[node] else "output"
    where += f" {port}" * (port >= 0)
    old, new = pair.a.small_values(), pair.b.small_values()
    if not (old and new and len(old) <= _MOST_SPELLED):
        return f"{where}, {pair.a.name}, {_by(gap)}"
    texts = (value_text(each[0] if len(each) == 1 else list(each)) for each in (old, new))
    return f"{where} {' → '.join(texts)}"
