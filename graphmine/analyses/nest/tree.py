"""The tree of groups that `nest`'s passes hand on, and what they may ask about its operators."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphmine.analyses.nest.families import Profile, Profiler
from graphmine.analyses.regions import find_regions
from graphmine.ir.operators import NO_OPERATOR, OperatorGraph
from graphmine.model.model import Model
from graphmine.options import Options


class Reason(Enum):
    """Why some operators are a group."""

    PHASE = auto()  # one phase of one function
    MODULE = auto()  # one call of a module
    CALL = auto()  # one call of a function that has several
    PIECE = auto()  # a part of a module's call that cannot fold with the rest of it
    FORK = auto()  # all that lies between a fork and its join
    UNIT = auto()  # one operator with those that only serve it
    MERGE = auto()  # the merging engine found it repeated
    STRETCH = auto()  # the same, in a row too long to list


class Copy(NamedTuple):
    """Says that a group is an exact copy of others."""

    pattern: int  # equal for all of them
    ops: list[int]  # position by position


@dataclass(eq=False, slots=True)
class Group:
    """Some operators that become a block. A pass makes new groups, and changes none."""

    reason: Reason
    ops: list[int]  # at any depth; ascending
    children: Sequence[Group] = ()
    subject: int = 0  # of a module, its call; of a unit, the operator that the others serve
    copy: Copy | None = None

    def walk(self) -> list[Group]:
        """Return this group and all within it, each before its children and its later siblings."""
        groups, stack = [], [self]
        while stack:
            groups.append(group := stack.pop())
            if group.children:
                stack += group.children[::-1]
        return groups

    def below(self) -> list[Group]:
        """Return the groups within this one, each before its children."""
        return self.walk()[1:]

    def parts(self) -> int:
        """Count the children and the operators that are in none."""
        return len(self.ops) + len(self.children) - sum(len(child.ops) for child in self.children)

    def loose(self) -> list[int]:
        """Return the operators that are in no child."""
        held = {op for child in self.children for op in child.ops}
        return [op for op in self.ops if op not in held] if held else self.ops

    def is_wrapper(self) -> bool:
        """Tell whether it has one child, which holds all its operators."""
        return len(self.children) == 1 and len(self.children[0].ops) == len(self.ops)

    def rebuild(self, change: Callable[[Group, list[Group]], Sequence[Group]]) -> Group:
        """Return a new tree, from the leaves up.

        `change` gets each old group with its new children, and returns what takes its place.
        """
        done: dict[Group, Sequence[Group]] = {}
        for group in reversed(self.walk()):
            inner = [new for old in group.children for new in done[old]] if group.children else []
            done[group] = change(group, inner)
        return done[self][0]

    def holding(self, children: list[Group]) -> Group:
        """Return this group with other children."""
        if children == self.children or not (children or self.children):
            return self
        return Group(self.reason, self.ops, children, self.subject, self.copy)

    def without(self, test: Callable[[Group], object]) -> Group:
        """Return the tree in which the children of each group that passes `test` take its place."""
        return self.rebuild(
            lambda old, inner: inner if old is not self and test(old) else [old.holding(inner)]
        )

    def regrown(self, children: dict[Group, list[Group]], dropped: Container[Group]) -> Group:
        """Return the tree in which some groups have other `children`, and some are `dropped`."""
        order = [self]
        for group in order:
            order += children.get(group, group.children)
        done: dict[Group, list[Group]] = {}
        for group in reversed(order):
            inner = [new for old in children.get(group, group.children) for new in done.pop(old)]
            done[group] = inner if group in dropped else [group.holding(inner)]
        return done[self][0]

    def with_copies(self, copies: dict[Group, Copy]) -> Group:
        return self.rebuild(
            lambda old, inner: [
                Group(old.reason, old.ops, inner, old.subject, copies[old])
                if old in copies
                else old.holding(inner)
            ]
        )


@dataclass(frozen=True, eq=False)
class Context:
    """The graph that is nested, as its model sees it. Lists have an item per selected operator."""

    model: Model
    options: Options

    @property
    def operators(self) -> OperatorGraph:
        return self.model.operators

    @cached_property
    def number(self) -> np.ndarray:
        """For each operator of the whole graph, its number in the selection, or `NO_OPERATOR`."""
        number = np.full(len(self.model.whole.operators), NO_OPERATOR)
        number[self.model.in_whole] = np.arange(len(self.operators))
        return number

    @cached_property
    def types(self) -> list[str]:
        return self.model.store.op.take(self.operators.node).tolist()

    @cached_property
    def phase(self) -> list[int]:
        return self.model.phases.of.tolist()

    @cached_property
    def is_working(self) -> list[bool]:
        return np.array(self.model.whole.flow.is_working, bool)[self.model.in_whole].tolist()

    @cached_property
    def labels(self) -> np.ndarray:
        return self.model.labels(self.options.isomorphism)[self.operators.node]

    @cached_property
    def regions(self) -> np.ndarray:
        return find_regions(self.operators, self.options.scope_boundary, self.options.scope_depth)

    @cached_property
    def profiler(self) -> Profiler:
        return Profiler(self.operators)

    def profile(self, group: Group) -> Profile:
        return self.profiler.of(group.ops)

    def module(self, group: Group) -> int:
        return self.model.whole.modules.calls.label[group.subject].module

    def class_of(self, group: Group) -> str | None:
        """Return the class of a group's module, if it is one and the file names it."""
        if group.reason is Reason.CALL:
            return self.types[group.subject]
        classes = self.model.whole.modules.names.classes
        return classes.get(self.module(group)) if group.reason is Reason.MODULE else None
