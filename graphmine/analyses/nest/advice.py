"""Which MindSpore cell to mark `@lazy_inline`, so that its copies are compiled once.

MindSpore compiles one body for the calls that agree in their class, its constructor's arguments
and the types and shapes of their inputs. No file holds those arguments, so `_fingerprint` goes by
their effects.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from graphmine.ir.labels import label_nodes
from graphmine.ir.table import Kind, Trait
from graphmine.model.flow import StoredReads, find_stored_reads
from graphmine.model.graph import Graph, model_of
from graphmine.model.model import Model
from graphmine.model.modules.tree import LISTS, SEQUENCES, may_be_collapsed
from graphmine.model.phases import BACKWARD, FORWARD

WORTHWHILE = 0.85  # of the operators are left, at most
_BUILT_IN = LISTS | SEQUENCES | {"Dense", "Conv2d", "BatchNorm2d", "LayerNorm"}  # not the user's
_BUILT_IN |= {"TrainOneStepCell", "WithLossCell"}
_SIMPLIFIED = (Kind.VIEW, Kind.CAST, Kind.SIZE, Kind.FILL)  # merged with neighbours, or shared
_BODY_ENDS = 6  # the state, the closure and the tuples with which a pair of bodies returns


class Advice(NamedTuple):
    cell: str
    calls: int
    bodies: int
    left: int  # operators in all phases, with bookkeeping
    operators: int  # the same, as the graph is now


class _Call(NamedTuple):
    """The operators of one call of a cell, at any depth."""

    forward: list[int]
    backward: list[int]


def advise_lazy_inline(graph: Graph) -> Advice | None:
    """Return the class that would leave the fewest operators, if any is worth marking.

    The advice is for the whole graph, whatever part of it is selected.
    """
    model = model_of(graph).whole
    best = min(_choices(model), key=lambda advice: advice.left, default=None)
    return best if best and best.left <= WORTHWHILE * best.operators else None


def _choices(model: Model) -> Iterator[Advice]:
    """Yield what marking each class would leave."""
    store, size = model.store, len(model.operators)
    if not (size and may_be_collapsed(store.scope.values)):  # the scopes are not MindSpore's
        return
    flow = model.flow
    reads = find_stored_reads(flow, np.flatnonzero(flow.is_working).tolist())
    is_telling = ~store.has_kind(*_SIMPLIFIED)[model.operators.node]
    is_telling &= flow.is_working
    is_telling[list(reads.fixed)] = False
    labels = np.where(is_telling, label_nodes(store, "detailed")[model.operators.node], -1)
    for cell, calls in _inlined_calls(model).items():
        sharing: dict[Hashable, list[_Call]] = defaultdict(list)
        for call in calls:
            sharing[_fingerprint(model, reads, call, labels)].append(call)
        left = size + sum(_growth(model, reads, copies) for copies in sharing.values())
        yield Advice(cell, len(calls), len(sharing), left, size)


def _inlined_calls(model: Model) -> dict[str, list[_Call]]:
    """Return the calls of each of the user's classes, if two or more lie in the main graph."""
    tree, classes = model.modules.calls, model.modules.names.classes
    around: list[dict[str, _Call]] = [{}]  # for each call, the outermost of each class around it
    found: dict[str, list[_Call]] = defaultdict(list)
    for parent, (module, function, _) in zip(tree.parent[1:], tree.label[1:], strict=True):
        outer, cell = around[parent], classes.get(module)
        if cell and function is None and cell not in _BUILT_IN and cell not in outer:
            outer = outer | {cell: _Call([], [])}
            found[cell].append(outer[cell])
        around.append(outer)
    for op, (own, phase) in enumerate(
        zip(model.modules.call, model.phases.of.tolist(), strict=True)
    ):
        for call in around[own].values() if phase in (FORWARD, BACKWARD) else ():
            (call.forward if phase == FORWARD else call.backward).append(op)
    run = {cell: [call for call in calls if call.forward] for cell, calls in found.items()}
    return {cell: calls for cell, calls in run.items() if len(calls) > 1}


def _fingerprint(model: Model, reads: StoredReads, call: _Call, labels: np.ndarray) -> Hashable:
    """Return what is equal for calls that would share a body.

    That is their forward operators, with attributes and shapes, how many weights they read, and
    whether they must cast an input. Operators whose label is -1 have no say, and nor has how often
    one occurs: the compiler gives to the first copy what all copies compute alike.
    """
    flow, phase, inside = model.flow, model.phases.of, set(call.forward)
    casts_input = any(
        flow.entry[op].kind is Kind.CAST
        and op not in reads.fixed
        and inside.isdisjoint(flow.producers[op])
        and inside.issuperset(each for each in flow.consumers[op] if phase[each] == FORWARD)
        for op in inside
    )
    return frozenset(labels[call.forward].tolist()) - {-1}, len(_stored(reads, call)), casts_input


def _stored(reads: StoredReads, call: _Call) -> set[int]:
    """Return the stored tensors that a call reads, even where another call has prepared them."""
    return {tensor for op in call.forward for tensor in reads.weights.get(op, ())}


def _growth(model: Model, reads: StoredReads, copies: list[_Call]) -> int:
    """Return by how many operators the graph grows if some calls share a body.

    The body is as large as the average copy, and loads each of its stored tensors itself. Each
    copy leaves a call, a state and a getter for each result. Its gradient leaves a getter for the
    backward function, the call of that, and a getter for each input and each weight.
    """
    flow = model.flow
    inlined = [op for call in copies for op in (*call.forward, *call.backward)]
    entries = Counter(map(flow.entry.__getitem__, inlined))
    loads = sum(count for entry, count in entries.items() if entry.traits & Trait.LOADS)
    growth = (len(inlined) - loads) // len(copies) + _BODY_ENDS - len(inlined)
    growth += len(_stored(reads, copies[0]))
    for call in copies:
        inside = set(call.forward)
        stored = _stored(reads, call)
        growth += 2 + bool(stored)
        if call.backward:
            inputs = {source for op in inside for source in flow.producers[op]} - inside
            growth += 2 + len(inputs) + len(stored & model.tensors.weights.keys())
    return growth
