"""The steps from scopes to module calls: forward operators, their calls, then all others."""

from collections import Counter

import numpy as np

from graphmine.ir import scopes
from graphmine.ir.tree import ROOT, Tree
from graphmine.model.basis import Basis
from graphmine.model.flow import Flow, find_served, find_stored_reads
from graphmine.model.modules.backward import place_backward
from graphmine.model.modules.calls import find_calls
from graphmine.model.modules.forward import place_forward
from graphmine.model.modules.tree import ANY_CALL, Call, Modules, Names, read_scopes
from graphmine.model.phases import BACKWARD, FORWARD, OPTIMIZER


def find_modules(flow: Flow, phases: np.ndarray) -> Modules:
    """Return the module call that each operator of a whole graph belongs to."""
    is_working = np.array(flow.is_working, bool)
    forward, backward = (
        np.flatnonzero(is_working & (phases == p)).tolist() for p in (FORWARD, BACKWARD)
    )
    placement = read_scopes(flow.operators, find_stored_reads(flow, forward))
    phase = phases.tolist()
    names, as_scoped = placement.names, list(placement.module)
    guessed = place_forward(flow, placement, forward)
    calls, found = find_calls(flow, placement, forward, guessed)
    is_derived = found.keys() - guessed
    has_modules = len(set(found.values())) > 1
    if has_modules and placement.may_be_collapsed:
        _place_optimizer(
            names, placement.module, np.flatnonzero(phases == OPTIMIZER).tolist(), forward
        )
    call = _by_scope(flow, phase, names, placement.module, calls, found)
    if has_modules:
        is_derived |= place_backward(flow, phase, calls, call, backward)

    served = find_served(flow, phase)
    for op in np.flatnonzero(~is_working).tolist():
        around = [call[each] for each in served.get(op, ())]
        if placement.is_stated[op] or not placement.may_be_collapsed:
            around.append(_stated_call(calls, names, as_scoped[op], around))
        call[op] = calls.common_of(around) if around else call[op]
    module = [
        own if is_stated and not works else calls.label[each].module
        for own, each, is_stated, works in zip(
            as_scoped, call, placement.is_stated, flow.is_working, strict=True
        )
    ]
    basis = [Basis.GUESSED if each != ROOT else Basis.UNKNOWN for each in module]
    for op, is_stated in enumerate(placement.is_stated):
        if is_stated and module[op] == as_scoped[op]:
            basis[op] = Basis.STATED
        elif op in is_derived:
            basis[op] = Basis.DERIVED
    return Modules(names, calls, served, call, module, basis)


def _place_optimizer(names: Names, module: list[int], ops: list[int], forward: list[int]) -> None:
    """Move to the optimizer what has the scope of some layer, as much of its arithmetic does."""
    model = {ROOT}.union(*map(names.path, {module[op] for op in forward}))
    votes: Counter[int] = Counter()
    for each, count in Counter(module[op] for op in ops).items():
        named = (outer for outer in names.path(each) if scopes.is_optimizer(names.label[outer]))
        votes[next(named, ROOT)] += count
    del votes[ROOT]
    home = max(votes, key=lambda each: (votes[each], names.scope(each)), default=ROOT)
    strays = {each for each in model if not names.holds(each, home)} if home != ROOT else set()
    for op in ops:
        if module[op] in strays:
            module[op] = home


def _by_scope(
    flow: Flow,
    phase: list[int],
    names: Names,
    module: list[int],
    calls: Tree[Call],
    found: dict[int, int],
) -> list[int]:
    """Return a call for every operator. One that `found` lacks gets the only call of its module.

    If the module has several, it gets the call around them. An optimizer's operators get a call
    that stands for all of them.
    """
    counts = Counter(label[:2] for label in calls.label)
    known = {label[:2]: call for call, label in enumerate(calls.label)}

    def only_call(module: int, function: str | None, phase: int) -> int:
        call = ROOT
        for each in names.path(module):
            if counts[each, function] == 1:
                call = known[each, function]
            elif counts[each, function] == 0 or phase == OPTIMIZER:
                call = calls.child(
                    call, Call(each, function, ANY_CALL * (counts[each, function] > 1))
                )
            else:
                break
        return call

    functions = flow.store.function.take(flow.operators.node).tolist()
    keys = list(zip(module, functions, phase, strict=True))
    others = dict.fromkeys(key for op, key in enumerate(keys) if op not in found)
    default = {key: only_call(*key) for key in others}
    return [found[op] if op in found else default[key] for op, key in enumerate(keys)]


def _stated_call(calls: Tree[Call], names: Names, module: int, served: list[int]) -> int:
    """Return the innermost call around the `served` ones whose module is or holds `module`.

    So an assertion about a layer's input, which serves the layer before, lies in neither.
    """
    call = calls.common_of(served) if served else ROOT
    while not names.holds(calls.label[call].module, module):
        call = calls.parent[call]
    return call
