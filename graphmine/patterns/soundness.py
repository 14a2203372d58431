"""Checking that stored patterns and blocks can be shown at all. Validity is left to `verify`."""

from collections import Counter
from collections.abc import Sequence

from graphmine.errors import InvalidResultError
from graphmine.ir.isomorphism import Shape, is_connected
from graphmine.model.graph import Graph, model_of
from graphmine.patterns.dictionary import NestedPattern
from graphmine.patterns.hierarchy import Block
from graphmine.patterns.origin import is_operator
from graphmine.patterns.pattern import Pattern


def check_definitions(patterns: Sequence[NestedPattern]) -> None:
    """Raise `InvalidResultError` for nested patterns that could not be shown or applied."""
    names = Counter(pattern.name for pattern in patterns)
    for number, pattern in enumerate(patterns):
        where, size = f"pattern {number}", pattern.size
        if pattern.id != number:
            raise InvalidResultError(f"{where} has the id {pattern.id}")
        if names[pattern.name] > 1:
            raise InvalidResultError(f"{where} shares its name with another")
        if len(pattern.labels) != size or not all(0 <= e[0] < e[2] < size for e in pattern.edges):
            raise InvalidResultError(f"the edges or labels of {where} do not fit its ops")
        wiring = tuple((source, target, 0) for source, _, target, _ in pattern.edges)
        if size < 2 or not is_connected(Shape((0,) * size, wiring)):
            raise InvalidResultError(f"rule 1: {where} is not two or more connected operators")
        if sorted(at for _, positions in pattern.parts for at in positions) != list(range(size)):
            raise InvalidResultError(f"the parts of {where} are no partition of its positions")
        for part, positions in pattern.parts:
            if part is not None and not (0 <= part < len(patterns) and patterns[part].size < size):
                raise InvalidResultError(
                    f"{where} has the part {part}, which is no smaller pattern"
                )
            if len(positions) != (1 if part is None else patterns[part].size):
                raise InvalidResultError(f"{where} has a part of the wrong size, at {positions}")


def check_blocks(graph: Graph, blocks: Sequence[Block], patterns: Sequence[Pattern]) -> None:
    """Raise `InvalidResultError` for blocks that could not even be shown on `graph`."""
    store = model_of(graph).store
    for number, pattern in enumerate(patterns):
        if pattern.id != number:
            raise InvalidResultError(f"rule 3: pattern {number} has the id {pattern.id}")
    for number, block in enumerate(blocks):
        where = f"block {number}"
        if block.id != number:
            raise InvalidResultError(f"{where} has the id {block.id}")
        if block.parent is not None and not 0 <= block.parent < number:
            raise InvalidResultError(f"rule 1: {where} does not follow its parent, {block.parent}")
        if block.pattern is not None and not 0 <= block.pattern < len(patterns):
            raise InvalidResultError(f"rule 3: {where} has no such pattern as {block.pattern}")
        if not block.operators:
            raise InvalidResultError(f"rule 1: {where} has no operators")
        for name in block.operators:
            if not is_operator(store, name):
                raise InvalidResultError(f"rule 1: {where}: {name!r} is no operator of the graph")


def check_patterns(graph: Graph, patterns: Sequence[Pattern]) -> None:
    """Raise `InvalidResultError` for patterns that could not even be shown on `graph`."""
    for number, count in Counter(pattern.id for pattern in patterns).items():
        if count > 1:
            raise InvalidResultError(f"{count} patterns have the id {number}")
    for pattern in patterns:
        _check_pattern(graph, pattern)


def _check_pattern(graph: Graph, pattern: Pattern) -> None:
    store, where = model_of(graph).store, f"pattern {pattern.id}"
    if not pattern.ops or not pattern.instances:
        raise InvalidResultError(f"rule 1: {where} has no operators or no instances")
    for edge in pattern.edges:
        if not (0 <= edge[0] < pattern.size and 0 <= edge[2] < pattern.size):
            raise InvalidResultError(f"rule 2: {where} has the edge {list(edge)}, outside it")
    for index, names in enumerate(pattern.instances):
        if len(names) != pattern.size:
            raise InvalidResultError(
                f"rule 2: {where}, instance {index} has {len(names)} operators, not {pattern.size}"
            )
        for name in names:
            if not is_operator(store, name):
                raise InvalidResultError(
                    f"rule 2: {where}, instance {index}: {name!r} is no operator of the graph"
                )
