"""Placing each gradient with its *origin*, the forward operator that it differentiates.

1. The origin is named by the gradient, or has the weights and forward values that it reads.
2. Otherwise it is the nearest operator of the right type next to a neighbouring gradient's origin.
3. A sum of gradients has no origin. It lies in the module that holds its terms.
4. Any other gradient goes with the one that it reads, or else with those that read it.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from graphmine.ir import scopes
from graphmine.ir.table import Kind, Trait
from graphmine.ir.tree import Tree
from graphmine.model.flow import Flow
from graphmine.model.modules.tree import Call
from graphmine.model.phases import FORWARD, GRADIENT_ATTR

_ORIGIN_ATTR = "unique_id"  # of a forward operator; its gradients' `GRADIENT_ATTR` repeats it
_MOST_SEARCHED = 48  # forward operators, for one gradient
_MOST_CALLS = 256  # of one module, to choose among
_MOST_CONSUMERS = 16  # a value with more is shared by all layers, and points to none


def place_backward(
    values: Flow, phase: list[int], calls: Tree[Call], place: list[int], ops: list[int]
) -> set[int]:
    """Set the call in `place` for the working backward `ops`. Return those that have an origin."""

    def nearness(one: int, other: int) -> int:
        return calls.depth[calls.common(place[one], place[other])]

    origin = _Origins(values, phase, ops).find(nearness) if ops else {}
    placed: set[int] = set()
    for op in ops:
        terms = [each for each in values.producers[op] if each in placed]
        saved = [each for each in values.producers[op] if phase[each] == FORWARD]
        if op in origin:
            place[op] = place[origin[op]]
        elif terms and len(saved) > 2:  # a fused gradient of several operators
            place[op] = calls.common_of([place[each] for each in saved])
        elif len(terms) > 1 and values.entry[op].traits & Trait.SUM:
            place[op] = calls.common_of([place[_speaker(values, placed, each)] for each in terms])
        elif terms:
            place[op] = place[_guide(values, origin, terms)]
        else:
            continue
        placed.add(op)
    for op in reversed(ops):  # what a gradient only needs, such as a tensor of ones
        if op not in placed and (users := [place[u] for u in values.consumers[op] if u in placed]):
            place[op] = calls.common_of(users)
            placed.add(op)
        elif op not in origin and len(values.producers[op]) > 1:
            _sink_sum(values, calls, place, placed, op)
    return set(origin)


def _sink_sum(values: Flow, calls: Tree[Call], place: list[int], placed: set[int], op: int) -> None:
    """Keep a sum within a module that holds both one of its terms and all that it feeds."""
    if users := [place[each] for each in values.consumers[op] if each in placed]:
        after = calls.common_of(users)
        around = (
            calls.common(place[each], after) for each in values.producers[op] if each in placed
        )
        inner = max(around, key=calls.depth.__getitem__, default=place[op])
        place[op] = inner if calls.holds(place[op], inner) else place[op]


def _guide(values: Flow, origin: dict[int, int], terms: list[int]) -> int:
    """Return the gradient that one without an origin goes with. After a sum, that is a sibling."""
    guide = next((each for each in terms if each in origin), terms[-1])
    siblings = (
        values.consumers[guide][:_MOST_CONSUMERS] if values.entry[guide].traits & Trait.SUM else ()
    )
    return next((origin[each] for each in siblings if each in origin), guide)


def _speaker(values: Flow, placed: set[int], term: int) -> int:
    """Return the operator whose module counts for a term of a sum: its first reader, or itself.

    A term that others read first comes along a residual path.
    """
    readers = values.consumers[term][:_MOST_CONSUMERS]
    return next((each for each in readers if each in placed and values.consumers[each]), term)


def _origin_types(values: Flow, op: int, scope: str) -> frozenset[str]:
    """Return the types that a gradient's origin may have, as far as its scope or its type tells."""
    if rule := scopes.differentiated_type(scope):
        return frozenset([_packet(rule)])
    own = [values.type[op]] if scopes.is_recomputed(scope) else []
    return frozenset(map(_packet, values.entry[op].gradient_of or own))


def _packet(op: str) -> str:
    """Return a type without ATen's overload, and in lower case, as rules spell it differently."""
    return ".".join(op.split(".")[:2]).lower()


class _Origins:
    def __init__(self, values: Flow, phase: list[int], ops: list[int]) -> None:
        self._values, self._phase, self._ops = values, phase, ops
        own = values.store.scope.take(values.operators.node[ops]).tolist()
        keys = list(zip((values.type[op] for op in ops), own, strict=True))
        example = dict(zip(keys, ops, strict=True))
        wanted = {key: _origin_types(values, op, key[1]) for key, op in example.items()}
        self._wanted = {op: wanted[key] for op, key in zip(ops, keys, strict=True)}
        self._recomputed = {op for op, s in zip(ops, own, strict=True) if scopes.is_recomputed(s)}
        packets = {op: _packet(op) for op in values.store.op.values}
        self._type = [packets[each] for each in values.type]
        self._users: dict[int, list[int]] = defaultdict(list)  # of each weight, in the forward pass
        for op, weights in values.parameters.items():
            for weight in weights if phase[op] == FORWARD else ():
                self._users[weight].append(op)

    def find(self, nearness: Callable[[int, int], int]) -> dict[int, int]:
        """Return the origin of each operator that has one.

        `nearness` says how deep the call lies that holds two forward operators.
        """
        values, wanted = self._values, self._wanted
        origin = self._stated()
        doubtful = {}
        for op in self._ops:
            if op not in origin and (found := self._candidates(op)):
                if len(found) == 1:
                    origin[op] = found[0]
                else:
                    doubtful[op] = found
        for op, found in doubtful.items():  # the gradients of one operator read one gradient
            siblings = (s for p in values.producers[op] if p in wanted for s in self._few(p))
            if (
                shared := next((origin[s] for s in siblings if origin.get(s) in found), None)
            ) is not None:
                origin[op] = shared
        for op in reversed(self._ops):
            if op not in origin and wanted[op] and op not in self._recomputed:
                self._follow(op, origin, values.consumers[op], values.consumers, doubtful.get(op))
        # A weight's gradient comes last, and is best told by the others that read its operand.
        ends = [op for op in self._ops if not any(each in wanted for each in values.consumers[op])]
        is_end = set(ends)
        for op in [op for op in self._ops if op not in is_end] + ends:
            if op in origin or not (wanted[op] or op in doubtful):
                continue
            among, near = doubtful.get(op), self._through_sums(op, origin)
            if among and (known := [origin[each] for each in near if each in origin]):
                depth = {each: sum(nearness(each, other) for other in known) for each in among}
                among = [each for each in among if depth[each] == max(depth.values())]
            if among or op in is_end:
                others = [s for p in values.producers[op] if p in wanted for s in self._few(p)]
                self._beside(op, origin, others, among)
            if op not in origin:
                onward = values.consumers if op in self._recomputed else values.producers
                self._follow(op, origin, near, onward, among)
            if among and near:
                origin.setdefault(op, among[-1])
        return origin

    def _stated(self) -> dict[int, int]:
        """Return the origins that the file names, where no two operators share that name."""
        operators = self._values.operators
        attrs = operators.store.attrs.take(operators.node)
        holders = defaultdict(list)
        for op in attrs.where(lambda each: _ORIGIN_ATTR in each).nonzero()[0].tolist():
            if self._is_forward(op):
                holders[str(attrs[op][_ORIGIN_ATTR])].append(op)
        named = (
            (op, holders.get(str(attrs[op].get(GRADIENT_ATTR)))) for op in self._ops if holders
        )
        return {op: found[0] for op, found in named if found and len(found) == 1}

    def _is_forward(self, op: int) -> bool:
        return self._phase[op] == FORWARD and self._values.is_working[op]

    def _few(self, op: int) -> tuple[int, ...]:
        consumers = self._values.consumers[op]
        return consumers if len(consumers) <= _MOST_CONSUMERS else ()

    def _candidates(self, op: int) -> list[int]:
        """Return the forward operators that take or make all that `op` reads of their pass."""
        values, phase = self._values, self._phase
        if (
            values.entry[op].kind is Kind.CALL
        ):  # it runs the function that its forward call returned
            calls = (each for each in values.producers[op] if values.entry[each].kind is Kind.CALL)
            return [each for each in calls if phase[each] == FORWARD]
        read = [values.bound.get(node, node) for node in values.parameters.get(op, ())]
        choices = [self._users.get(weight, ()) for weight in read]
        choices = [each for each in choices if 0 < len(each) <= _MOST_CALLS]
        saved = (values.operators.number.item(node) for node in read)
        for producer in (*values.producers[op], *(each for each in saved if each >= 0)):
            if phase[producer] == FORWARD and (consumers := self._few(producer)):
                choices.append([producer, *(each for each in consumers if phase[each] == FORWARD)])
        if not choices:
            return []
        found = [each for each in choices[0] if all(each in other for other in choices[1:])]
        typed = [each for each in found if self._type[each] in self._wanted[op]]
        if typed or self._wanted[op]:
            return typed or found * (len(found) == 1)
        return found  # the last is the likeliest: a gradient mostly reads its origin's input

    def _beside(
        self, op: int, origin: dict[int, int], siblings: list[int], among: list[int] | None
    ) -> None:
        """Take a sibling's origin, or a user of that, as a bias follows its product."""
        for known in (origin[each] for each in siblings if each in origin):
            for each in (known, *self._few(known)):
                fits = each in among if among else self._type[each] in self._wanted[op]
                if fits and self._is_forward(each):
                    origin[op] = each
                    return

    def _through_sums(self, op: int, origin: dict[int, int]) -> list[int]:
        producers = self._values.producers
        near = [each for each in producers[op] if each in self._wanted]
        return near + [far for each in near if each not in origin for far in producers[each][:8]]

    def _follow(
        self,
        op: int,
        origin: dict[int, int],
        neighbours: Sequence[int],
        onward: list[tuple[int, ...]],
        among: list[int] | None,
    ) -> None:
        """Search breadth first from the origins of some neighbours for that of `op`."""
        wanted = self._wanted
        known = [each for each in neighbours[:_MOST_CONSUMERS] if each in origin and each in wanted]
        queue = list(dict.fromkeys(origin[each] for each in known))
        # An operator of the same type as its neighbour is a step further, not part of its rule.
        passed = {origin[each] for each in known if self._type[each] == self._type[op]}
        seen = set(queue)
        for here in queue:
            fits = here in among if among else self._type[here] in wanted[op]
            if fits and here not in passed:
                origin[op] = here
                return
            if len(queue) < _MOST_SEARCHED:
                fresh = [
                    e
                    for e in onward[here][:_MOST_CONSUMERS]
                    if e not in seen and self._is_forward(e)
                ]
                queue += fresh
                seen.update(fresh)
