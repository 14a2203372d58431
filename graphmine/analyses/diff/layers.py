"""Relating changes to the blocks of `nest`: which layers came or went, and where a change lies."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from graphmine.analyses.diff.joint import Joint
from graphmine.analyses.diff.verdict import FREE, Verdict
from graphmine.analyses.nest.api import nest
from graphmine.ir.selection import PHASES
from graphmine.ir.walks import Lists, components
from graphmine.model.graph import Graph, model_of
from graphmine.patterns.diff import Place
from graphmine.patterns.hierarchy import Block, Hierarchy, children_of, minor_blocks

LEAST_LAYER = 3  # operators


def blocks_of(graph: Graph) -> Hierarchy:
    """Return the graph's hierarchy, which is found only once."""
    return model_of(graph).derive("hierarchy", lambda: nest(graph))


def connected_parts(
    joint: Joint, unmatched: np.ndarray, home: np.ndarray | None = None
) -> list[list[int]]:
    """Return the connected components of the nodes in a mask, each as an ascending list.

    If `home` gives each node a number, only edges between nodes of one number count.
    """
    nodes = np.flatnonzero(unmatched)
    inner = unmatched[joint.source] & unmatched[joint.target]
    if home is not None:
        inner &= home[joint.source] == home[joint.target]
    ends = np.searchsorted(nodes, [joint.source[inner], joint.target[inner]])
    part = components(len(nodes), *ends)
    parts = Lists.group(count := part.max(initial=-1) + 1, part, nodes)
    return [parts.of(number) for number in range(count)]


def whole_layers(joint: Joint, verdict: Verdict) -> list[int]:
    """Return the operators of repeated blocks that could be the unmatched ones instead.

    In a run of equal layers, any stretch of one layer's length can go. This picks the forward
    layer that overlaps it most, and the backward one that reads most from that.
    """
    parts = connected_parts(joint, verdict.unmatched)
    chosen: list[int] = []
    for at in sorted({part[0] >= joint.split for part in parts if len(part) >= LEAST_LAYER}):
        side, first = joint.sides[at], joint.split * at
        operators = model_of(side.graph).operators
        wanted = verdict.unmatched[first : first + side.size]
        spare = Counter(side.labels[: side.size][wanted].tolist())
        taken = np.zeros(side.size, bool)
        for phase in PHASES[:2]:
            blocks = [block for block in _layers(blocks_of(side.graph)) if block.phase == phase]
            members = [operators.named(block.operators) for block in blocks]
            for ops in sorted(members, key=lambda ops: (-len(ops), -wanted[ops].sum())):
                needs = Counter(side.labels[ops].tolist()) if wanted[ops].any() else None
                if needs and needs <= spare and not taken[ops].any():
                    spare -= needs
                    taken[ops] = True
            wanted = np.bincount(operators.target[taken[operators.source]], minlength=side.size)
        chosen += (np.flatnonzero(taken) + first).tolist()
    return chosen


def _layers(hierarchy: Hierarchy) -> Iterator[Block]:
    """Yield the repeated blocks of all levels, except those that are only a stack of copies."""
    minor = minor_blocks(hierarchy)
    children = children_of(hierarchy, minor)
    for block in hierarchy.blocks:
        size = len(block.operators)
        if block.family is not None and block.id not in minor and size >= LEAST_LAYER:
            inner = [each for each in children[block.id] if len(each.operators) > 2 * LEAST_LAYER]
            is_stack = (
                len(inner) > 1
                and len({each.family for each in inner}) == 1
                and inner[0].family is not None
            )
            if not (is_stack and sum(len(each.operators) for each in inner) > 0.8 * size):
                yield block


def _own_places(graph: Graph) -> list[Place]:
    """Place each operator in its outermost repeated block, or else in its innermost module."""
    loose = [Place("", phase, "") for phase in PHASES]
    places = [loose[phase] for phase in model_of(graph).phases.of.tolist()]
    for block, place in _outer_blocks(blocks_of(graph)):
        for op in model_of(graph).operators.named(block.operators):
            places[op] = place
    return places


def _outer_blocks(hierarchy: Hierarchy) -> Iterator[tuple[Block, Place]]:
    """Yield the layers, after the modules that lie in none."""
    is_closed: dict[int | None, bool] = {None: False}  # it is a layer, or lies in one
    minor = minor_blocks(hierarchy)
    families, repeated = defaultdict(list), {block.id for block in _layers(hierarchy)}
    for block in hierarchy.blocks:
        is_closed[block.id] = is_closed[block.parent] or block.id in repeated
        if is_closed[block.id] and not is_closed[block.parent]:
            families[block.family].append(block)
        elif block.module is not None and not is_closed[block.id] and block.id not in minor:
            yield block, Place("", block.phase, block.module)
    for family in families.values():
        usual = next((block for block in family if not block.difference), family[0])
        for number, block in enumerate(family):
            if len(family) > 1:
                name = block.name if block.module else usual.name
                yield block, Place(name, block.phase, block.module or f"#{number}")
            elif block.module:  # its copies lie within layers
                yield block, Place("", block.phase, block.module)


def place_operators(joint: Joint, verdict: Verdict) -> dict[int, Place]:
    """Return the place of every operator of both graphs.

    One graph's blocks serve for both, since two graphs may not be cut alike: the one with scopes,
    or else the one with unmatched operators. The other's operators lie where their partners do.
    """
    has_scopes = [
        len(set(side.store.scope.take(side.node[: side.size]).tolist())) > 1 for side in joint.sides
    ]
    only_adds = not verdict.unmatched[: joint.split].any() and verdict.unmatched.any()
    lead = int(has_scopes[1] and (only_adds or not has_scopes[0]))
    first, other = joint.split * lead, joint.split * (1 - lead)
    place = dict(enumerate(_own_places(joint.sides[lead].graph), first))
    partner = verdict.partner.tolist()
    place |= {partner[node]: each for node, each in place.items() if partner[node] != FREE}

    parts = connected_parts(
        joint, verdict.unmatched & ((np.arange(len(joint)) >= joint.split) != lead)
    )
    if parts and (has_scopes[1 - lead] or max(map(len, parts)) >= LEAST_LAYER):
        members = defaultdict(list)
        for node, each in enumerate(_own_places(joint.sides[1 - lead].graph), other):
            members[each].append(node)
        for own, nodes in members.items():
            votes = Counter(place[node] for node in nodes if node in place)
            if own.block and not votes:  # a whole layer
                place |= dict.fromkeys(nodes, own)
            elif has_scopes[1 - lead] and own.path:
                usual = votes.most_common(1)[0][0] if votes else own
                place |= {node: usual for node in nodes if node not in place}
    _place_by_neighbours(joint, place, [node for part in parts for node in part], other)
    return place


def _place_by_neighbours(
    joint: Joint, place: dict[int, Place], nodes: list[int], first: int
) -> None:
    """Put an operator with its latest producer, or else with its first consumer."""
    graph = joint.sides[bool(first)].graph
    operators, waiting = model_of(graph).operators, sorted(set(nodes) - place.keys())
    for node in waiting:
        sources = operators.source[operators.inward.of(node - first)] + first
        if known := [each for each in sources.tolist() if each in place]:
            place[node] = place[max(known)]
    loose = [Place("", phase, "") for phase in PHASES]
    for node in (node for node in reversed(waiting) if node not in place):
        targets = operators.target[operators.outward.of(node - first)] + first
        place[node] = (
            place[targets.min()] if len(targets) else loose[model_of(graph).phases.of[node - first]]
        )
