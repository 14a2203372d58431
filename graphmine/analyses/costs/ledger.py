"""The costs of a graph's operators, kept so that any set of them is totalled quickly."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain, compress
from operator import mul
from typing import NamedTuple

from graphmine.analyses.costs.calls import UNSELECTED, Calls, Span, sum_by_function
from graphmine.analyses.costs.timing import Timing
from graphmine.ir.operators import OperatorGraph


class Cost(NamedTuple):
    """A sum of costs."""

    value: float  # of the known parts; whole, except for seconds
    partial: bool = False  # some parts are unknown, so that the truth may be more
    varies: Span | None = None  # if it depends on a run. `value` is then its most, in one turn

    @property
    def exact(self) -> float | None:
        """The value, if it is the whole truth."""
        return None if self.partial or self.varies else self.value

    def times(self, factor: float) -> "Cost":
        return Cost(self.value * factor, self.partial, self.varies and self.varies.times(factor))


def _within(spans: Iterable[Span], partial: bool) -> Cost:
    """Return the sum of some costs, given their bounds."""
    span = reduce(Span.plus, spans, Span())
    varies = span.least != span.most or span.most_per_turn
    return Cost(span.most + span.most_per_turn, partial, span if varies else None)


class Total(NamedTuple):
    """What some operators cost in one step."""

    flops: Cost
    parameters: Cost
    bytes: Cost
    seconds: Cost | None  # None without a profile


def add_totals(totals: Iterable[Total]) -> Total:
    """Return the plain sum of some totals: what they share counts for each."""

    def add(column: tuple[Cost, ...]) -> Cost:
        value, partial, varies = zip(*column, strict=True)
        if not any(varies):
            return Cost(sum(value), any(partial))
        return _within((c.varies or Span(c.value, c.value) for c in column), any(partial))

    flops, parameters, sizes, seconds = zip(*totals, strict=True)
    return Total(add(flops), add(parameters), add(sizes), None if None in seconds else add(seconds))


class Weights(NamedTuple):
    """The weights, or the buffers, by their nodes in the whole graph's store, and their readers."""

    elements: dict[int, int | None]
    read: dict[int, set[int]]  # by each operator that reads any; forward ones come first
    inner: dict[int, set[int]]  # the same, for those that are stored in a body
    # A call whose inputs are lost stands for what it reads, with no number of elements. If all
    # tensors are known even so, these are they, and it adds nothing to them.
    every: frozenset[int] | None = None

    def read_by(self, ops: Iterable[int], called: Iterable[int] = ()) -> set[int]:
        """Return the tensors that `ops` read, and those stored in the bodies of `called` ones."""
        found = {tensor for op in self.read.keys() & ops for tensor in self.read[op]}
        return found.union(*(self.inner[op] for op in self.inner.keys() & called))

    def elements_of(self, tensors: Iterable[int]) -> Cost:
        """Return the elements of some tensors."""
        tensors = list(tensors)
        if self.every and self.every.issubset(tensors):
            tensors = [tensor for tensor in tensors if tensor in self.every]
        sizes = [self.elements[tensor] for tensor in tensors]
        return Cost(sum(filter(None, sizes)), None in sizes)

    def at_first_readers(self, operators: int) -> list[int | None]:
        """Return for each operator the elements of the tensors that it is the first to read."""
        first = {tensor: op for op, tensors in reversed(self.read.items()) for tensor in tensors}
        if self.every and self.every.issubset(first):
            first = {tensor: first[tensor] for tensor in self.every}
        amounts: list[int | None] = [0] * operators
        for tensor, op in first.items():
            size, so_far = self.elements[tensor], amounts[op]
            amounts[op] = None if size is None or so_far is None else so_far + size
        return amounts


@dataclass(frozen=True, eq=False)
class Ledger:
    """Get it from `ledger_of`. Operators are numbered as in `model_of(graph).operators`."""

    operators: OperatorGraph
    flops: list[int | None]  # per operator, for one run
    bytes: list[int | None]
    known_bytes: list[int]  # where `bytes` is unknown, those of the outputs whose size is not
    weights: Weights
    buffers: Weights
    calls: Calls
    timing: Timing | None

    @cached_property
    def homes(self) -> list[str | None]:
        """The function that holds each operator."""
        return self.operators.store.function.take(self.operators.node).tolist()

    @cached_property
    def whole(self) -> Total:
        return self.total(range(len(self.operators)))

    def named(self, names: Iterable[str]) -> Total:
        """Return the total of the operators that have these names."""
        return self.total(self.operators.named(names))

    def total(self, ops: Iterable[int], with_bodies: bool = True) -> Total:
        """Return what these operators cost in one step.

        A call counts its body, unless `with_bodies` is off, and an operator in a body counts for
        all its runs. No run and no weight counts twice.
        """
        given = set(ops)
        callers = given if with_bodies else set()
        return self._total(self._counts(given, callers), given, callers)

    def rest(self, ops: Iterable[int]) -> tuple[list[int], Total]:
        """Return the operators with runs that `total(ops)` leaves out, and what those runs cost."""
        given = set(ops)
        taken, runs = self._counts(given, given), self.calls.runs
        left = {op: runs[home] - taken.get(op, 0) for op, home in enumerate(self.homes)}
        counts = {op: count for op, count in left.items() if count}
        return list(counts), self._total(counts, set(counts), set())

    def _total(self, counts: dict[int, int], given: set[int], callers: set[int]) -> Total:
        # A call reads the weights that it passes to its body, but not those stored in it.
        weights = self.weights.read_by(given, counts)
        return Total(
            self._sum("flops", counts, given, callers),
            self.weights.elements_of(weights),
            self._sum("bytes", counts, given, callers),
            None if self.timing is None else self._seconds(self.timing, counts),
        )

    def together_and_apart(self, copies: list[list[int]]) -> tuple[Total, Total]:
        """Return the total of some disjoint sets of operators, and the sum of their own totals."""
        together = self.total(chain.from_iterable(copies))
        if self.calls.made or self.calls.sites:
            return together, add_totals(map(self.total, copies))
        weights = chain.from_iterable(
            map(self.weights.read_by, copies)
        )  # nothing else can be shared
        return together, together._replace(parameters=self.weights.elements_of(weights))

    def buffer_total(self, ops: Iterable[int]) -> Cost:
        """Return the elements of the buffers that these operators read, each once."""
        given = set(ops)
        return self.buffers.elements_of(self.buffers.read_by(given, self._counts(given, given)))

    def rows(self, column: str) -> list[int | None]:
        """Return each operator's `flops` or `bytes` in one step, as `graphmine.costs` has them.

        Where that depends on a run, it is for one turn, and the branch or loop has `None`.
        """
        amounts, (_, runs, sites, recursive, _) = getattr(self, column), self.calls
        if set(runs.values()) == {1} and not sites:
            return amounts
        rows = [each and each * runs[home] for each, home in zip(amounts, self.homes, strict=True)]
        for op, _, bodies, is_choice in sites:
            for body, turns in bodies:
                is_open = is_choice or turns is None or body in recursive
                if is_open and any(self._wholes[column].get(body, ())):
                    called = {body, *self._caused(set(self._members[body]))}
                    inner = (each for name in called for each in self._members[name] if rows[each])
                    for each in inner if op == UNSELECTED else [op]:
                        rows[each] = None
        return rows

    @cached_property
    def _known(self) -> dict[str, Sequence[int | None]]:
        """For `flops` and `bytes`, what is known of each operator's cost."""
        return {"flops": self.flops, "bytes": self.known_bytes}

    @cached_property
    def _wholes(self) -> dict[str, dict[str | None, Span]]:
        """For `flops` and `bytes`, the cost of one run of each function."""
        ops = range(len(self.operators))
        return {
            column: self.calls.bounds(sum_by_function(amounts, self.homes, ops), (), {})
            for column, amounts in self._known.items()
        }

    @cached_property
    def _members(self) -> dict[str | None, list[int]]:
        members = defaultdict(list)
        for op, home in enumerate(self.homes):
            members[home].append(op)
        return members

    @cached_property
    def _callers(self) -> set[int]:
        return {op for op, _, _ in self.calls.made}

    def _caused(self, callers: set[int]) -> Counter[str | None]:
        """Return how often `callers` run each body, be it through other bodies."""
        runs_of, homes = self.calls.runs, self.homes
        caused: Counter[str | None] = Counter()
        for op, body, turns in () if self._callers.isdisjoint(callers) else self.calls.made:
            if runs := runs_of[homes[op]] if op in callers else caused[homes[op]]:
                caused[body] += runs * turns
        return caused

    def _counts(self, given: set[int], callers: set[int]) -> dict[int, int]:
        """Return how often each operator runs, among the given ones and all that `callers` call."""
        runs_of, homes, caused = self.calls.runs, self.homes, self._caused(callers)
        counts = {op: runs_of[homes[op]] for op in given}
        return {op: runs for body, runs in caused.items() for op in self._members[body]} | counts

    def _sum(self, column: str, counts: dict[int, int], given: set[int], callers: set[int]) -> Cost:
        amounts, exact = self._known[column], getattr(self, column)
        is_partial = None in map(exact.__getitem__, counts)
        if not self.calls.sites:
            own = [amounts[op] for op in counts]
            value = sum(map(mul, filter(None, own), compress(counts.values(), own)))
            return Cost(value, is_partial)
        sums = sum_by_function(amounts, self.homes, given)
        spans = self.calls.bounds(sums, callers, self._wholes[column])
        return _within((spans[name] for name in self.calls.roots & spans.keys()), is_partial)

    def _seconds(self, timing: Timing, counts: dict[int, int]) -> Cost:
        """Return the time of these runs.

        An operator that the profile lacks took none, unless some of its time is unmatched.
        """
        timed, runs = [op for op in counts if op in timing.seconds], self.calls.runs
        shares = (timing.seconds[op] * counts[op] / (runs[self.homes[op]] or 1) for op in timed)
        return Cost(math.fsum(shares), timing.matched < 1 and len(timed) < len(counts))
