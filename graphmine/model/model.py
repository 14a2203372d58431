"""`Model`: all that is known about one graph. Each fact is worked out on first use."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from graphmine.collector import without_collections
from graphmine.errors import GraphmineWarning
from graphmine.ir.commuting import find_commuting, without_order
from graphmine.ir.labels import label_nodes
from graphmine.ir.operators import NO_OPERATOR, OperatorGraph, Walk, operator_graph, walk_back
from graphmine.ir.selection import Selection
from graphmine.ir.shapes import warn_of_shapes
from graphmine.ir.store import Store
from graphmine.ir.table import Trait
from graphmine.model.basis import Basis
from graphmine.model.bodies import Run, find_runs
from graphmine.model.dataflow import Dataflow, trace_dataflow
from graphmine.model.flow import Flow, Inputs, direct_inputs, trace_flow
from graphmine.model.modules.find import find_modules
from graphmine.model.modules.forward import has_evidence
from graphmine.model.modules.repair import describe_collapse, main_scope, repair_scopes
from graphmine.model.modules.tree import Modules, may_be_collapsed
from graphmine.model.phases import FORWARD, Marks, Phases, find_marks, judge_phases
from graphmine.model.tensors import Tensors, classify_tensors

T = TypeVar("T")


class Model:
    """Get it from `model_of(graph)`. Nothing that it hands out may be changed.

    A selection has its own store and operators, but is a view of the model of its `whole` graph,
    and so never changes a phase, a module or a weight. Ask that one for `dataflow`, `flow`,
    `runs`, `tensors` and `modules`.
    """

    def __init__(self, store: Store, name: str) -> None:
        self.store, self.name = store, name
        self.selection = Selection()  # what was applied to `whole` to give this graph
        self._whole: Model | None = None
        self.file: tuple[Path, int] | None = None  # where it was read, and that file's mtime_ns
        self._derived: dict[Hashable, Any] = {}

    @property
    def whole(self) -> Model:
        """The model before any selection."""
        return self._whole or self

    def view(self, store: Store, selection: Selection) -> Model:
        """Return the model of a part of this whole graph."""
        part = Model(store, self.name)
        part.selection, part._whole = selection, self
        return part

    def derive(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return `compute()`, which is kept under `key` for as long as the graph lives."""
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]

    @property
    def operators(self) -> OperatorGraph:
        return self.number_operators(walk_back)

    def number_operators(self, walk: Walk) -> OperatorGraph:
        return self.derive("operators", lambda: operator_graph(self.store, walk))

    def labels(self, mode: str) -> np.ndarray:
        """Return a number per node of the store, equal where operators are equal under `mode`.

        They rise in the order of `operators`, so that the file's order sways no tie.
        """
        if mode == "detailed":
            warn_of_shapes(self.store, self.name)
        return self.derive(
            ("labels", mode), lambda: self.operators.renumber(label_nodes(self.store, mode))
        )

    def compared(self, commutative: bool) -> Model:
        """Return the graph as patterns match it: if `commutative`, without ports that commute.

        Nodes and operators have the same numbers there. Ask it only for `store`, `operators` and
        `labels`, since what a graph means depends on its true ports.
        """
        return (self._commuted or self) if commutative else self

    @cached_property
    def _commuted(self) -> Model | None:
        if not (commuting := find_commuting(self.store)).any():
            return None
        operators = without_order(self.operators, commuting)
        commuted = Model(operators.store, self.name)
        commuted._derived["operators"] = operators
        return commuted

    @cached_property
    def in_whole(self) -> np.ndarray:
        """The number of each operator among those of the whole graph."""
        if self._whole is None:
            return np.arange(len(self.operators))
        names = map(self.store.names.__getitem__, self.operators.node.tolist())
        return np.array(self._whole.operators.named(names), np.int64)

    @cached_property
    def numbers_of_whole(self) -> np.ndarray:
        """For each node of the whole graph's store, its number among `operators`, or -1."""
        if self._whole is None:
            return self.operators.number
        numbers = np.full(len(self._whole.store), NO_OPERATOR, np.int32)
        names = map(self.store.names.__getitem__, self.operators.node.tolist())
        numbers[list(map(self._whole.store.index.__getitem__, names))] = range(len(self.operators))
        return numbers

    @cached_property
    def inputs(self) -> Inputs:
        return direct_inputs(self.operators)

    @cached_property
    def dataflow(self) -> Dataflow:
        with without_collections():
            return trace_dataflow(self.store)

    @cached_property
    def flow(self) -> Flow:
        return trace_flow(self.operators, self.dataflow)

    @cached_property
    def runs(self) -> list[Run]:
        return find_runs(self.store, self.dataflow)

    @cached_property
    def marks(self) -> Marks:
        return find_marks(self.store, self.dataflow)

    @cached_property
    def phases(self) -> Phases:
        """The phase of each of `operators`, as judged on the whole graph."""
        marks = self.whole.marks
        if marks.all_forward:
            return Phases(np.full(len(self.store.operators), FORWARD), marks.basis, marks.doubts)
        if self._whole is None:
            with without_collections():
                return judge_phases(self.flow, marks)
        return self._whole.phases._replace(of=self._whole.phases.of[self.in_whole])

    def state_phases(self, phase: Mapping[str, int]) -> None:
        """Settle the phases of a new graph that is made of other graphs' operators, by name."""
        names = map(self.store.names.__getitem__, self.operators.node.tolist())
        self.phases = Phases(np.array([phase[name] for name in names], int), Basis.STATED, [])

    def in_phase(self, phase: int) -> np.ndarray:
        """Return which nodes of the store are operators of a phase."""
        nodes = self.operators.node if self.phases.of.any() else self.store.operators
        found = np.zeros(len(self.store), bool)
        found[nodes] = self.phases.of == phase
        return found

    @cached_property
    def tensors(self) -> Tensors:
        return classify_tensors(self.store, self.dataflow, self.runs, self.in_phase)

    @cached_property
    def modules(self) -> Modules:
        with without_collections():
            return find_modules(self.flow, self.phases.of)

    @cached_property
    def sharers(self) -> dict[str | None, set[int]]:
        """For each body, the modules that hold some calls of it but not all, as layers do."""
        modules, number = self.modules, self.operators.number
        some, every = defaultdict[str | None, set[int]](set), dict[str | None, set[int]]()
        for node, body, _ in self.runs:  # those of a body come before those in it
            home = self.store.function[node]
            around = set(modules.names.path(modules.module[number[node]]))
            certain = (around - some[home]) | every.get(home, set())
            some[body] |= around | some[home]
            every[body] = every.get(body, certain) & certain
        return defaultdict(set, {body: some[body] - every[body] for body in every})

    @cached_property
    def repaired(self) -> Store:
        """The store in which each operator's scope names its module."""
        if not has_evidence(self.store):
            return self.store
        return repair_scopes(self.flow, self.phases.of, self.modules)

    def scope_of(self, names: Iterable[str]) -> str:
        """Return the deepest repaired scope that holds nearly all of some operators.

        Bookkeeping has no say, unless there is nothing else.
        """
        whole = self.whole
        store, nodes = whole.repaired, list(map(whole.store.index.__getitem__, names))
        is_silent = whole.derive("silent", lambda: store.has_trait(Trait.SILENT).tolist())
        codes = store.scope.codes[[node for node in nodes if not is_silent[node]] or nodes].tolist()
        scopes = map(store.scope.values.__getitem__, codes)
        return whole.derive(("scope", *codes), lambda: main_scope(scopes))

    def warn_if_collapsed(self, nodes: np.ndarray, risk: str, stacklevel: int) -> None:
        """Warn if some of these nodes of the store have the scope of another copy."""
        if not may_be_collapsed(self.store.scope.values) or not has_evidence(self.store):
            return
        ops = self.operators.number[nodes].tolist()
        if case := describe_collapse(self.flow, self.phases.of, self.modules, ops):
            warnings.warn(
                f"{self.name}: scopes look collapsed onto one copy, so {risk}: {case}; "
                "--repair-scopes (graph.repair_scopes()) mends that",
                GraphmineWarning,
                stacklevel=stacklevel,
            )
