"""Which stored tensors are a model's trained weights, which are buffers, and who reads them.

Only what the forward pass computes with is either. That leaves out an optimizer's state.

1. Stated: a `.pt2` says which are parameters. So does dynamo's ONNX, which also says of which
   parameters it made a tensor by folding.
2. Derived, in a training step: the weights are what its optimizer writes.
3. Derived, from the ports that read it: a filter is a weight, and a running mean is a buffer.
4. Guessed, for a plain operand such as the bias of an `Add`, and for a constant: see `learned`.

A setting, such as an axis, an epsilon or one scale of quantisation, is neither.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from graphmine.ir.facts import WEIGHT
from graphmine.ir.store import CONSTANT, PARAMETER, Store
from graphmine.ir.table import BOOKKEEPING, Dialect, Kind, Port, Trait
from graphmine.ir.table.sizes import unpacked_elements
from graphmine.model.basis import Basis
from graphmine.model.bodies import Run
from graphmine.model.dataflow import Dataflow
from graphmine.model.learned import Guess, is_literal
from graphmine.model.phases import FORWARD, OPTIMIZER

_NO_FLOAT = re.compile(r"bool|string|u?int\d+")
_MOST_SETTINGS = 8  # elements of a list of axes, sizes or pads


class Tensors(NamedTuple):
    """Stored tensors and their readers, all by their nodes in the store."""

    weights: dict[int, Basis]
    buffers: dict[int, Basis]
    read: dict[int, set[int]]  # by each operator, also as a call, a closure or a copy of them
    packed: dict[int, int | None]  # the elements of each weight that is stored as bytes
    lost: list[int]  # forward calls whose inputs anf_ir has dropped, and which may read any
    is_complete: bool  # the optimizer shows all weights, so that lost calls read no others


class _Uses(NamedTuple):
    """How a graph uses its stored tensors."""

    read: dict[int, set[int]]  # by each operator
    roles: dict[int, set[Port]]  # of the ports that read each tensor in the forward pass
    updated: set[int]  # by the optimizer
    quantised: dict[int, int]  # each one that an operator with scales reads, with that operator


def classify_tensors(
    store: Store, dataflow: Dataflow, runs: list[Run], in_phase: Callable[[int], np.ndarray]
) -> Tensors:
    """Return the weights and the buffers of a whole graph."""
    uses = _find_uses(store, dataflow, runs, in_phase)
    roles = uses.roles
    lost = _lost_calls(store, in_phase(OPTIMIZER))
    optimised = _optimised(store, dataflow, uses) if lost else set()
    for tensor in optimised:
        roles.setdefault(tensor, {Port.DATA})  # a lost call reads it, if nothing else does
    is_step = any(not {Port.WEIGHT, Port.DATA}.isdisjoint(roles.get(t, ())) for t in uses.updated)
    guess = Guess(store, (tensor for tensor in roles if Port.WEIGHT in roles[tensor]))

    found = Tensors({}, {}, {}, {}, lost, bool(optimised))
    for tensor in sorted(roles):
        is_trained, basis = _judge(store, tensor, uses, is_step, guess)
        if is_trained:
            found.weights[tensor] = basis
        elif not _is_setting(store, tensor, roles[tensor]):
            found.buffers[tensor] = basis
    for tensor, node in uses.quantised.items():
        if tensor in found.weights and _dtype(store, tensor) == "uint8":
            size = count_elements(store, tensor)
            found.packed[tensor] = size and unpacked_elements(
                store.op[node], store.attrs[node], size
            )
    known = found.weights.keys() | found.buffers.keys()
    found.read.update((node, own) for node, some in uses.read.items() if (own := some & known))
    return found


def count_elements(store: Store, tensor: int) -> int | None:
    """Return how many elements a stored tensor has, if the file says."""
    shape = store.type_of(tensor).shape
    sizes = [size for size in shape or () if isinstance(size, int) and size >= 0]
    return None if shape is None or len(sizes) < len(shape) else math.prod(sizes)


def _find_uses(
    store: Store, dataflow: Dataflow, runs: list[Run], in_phase: Callable[[int], np.ndarray]
) -> _Uses:
    source, output, target, port, _ = dataflow.edges
    stands_for = _follow(store, dataflow, runs)
    reads = np.isin(source, list(stands_for)) & ~store.has_kind(*BOOKKEEPING - {Kind.PACK})[target]
    reads &= ~dataflow.removed[target]
    hands_on = store.has_kind(Kind.CLOSURE) | _converts(store)
    hands_on[[run.node for run in runs]] = True
    computes, updates = in_phase(FORWARD), in_phase(OPTIMIZER)
    # What is multiplied by a scale that was measured at run time is a scale too.
    rescales = np.zeros(len(store), bool)
    rescales[target[store.has_trait(Trait.QUANTISES)[source] & (output == 1)]] = True

    uses = _Uses(defaultdict(set), defaultdict(set), set(), {})
    for maker, node, at in np.column_stack([source, target, port])[reads].tolist():
        tensors, entry = stands_for[maker], store.entries[node]
        uses.read[node] |= tensors
        role = entry.role(at)
        if role is Port.DATA and rescales[node] and entry.kind is Kind.ELEMENTWISE:
            role = Port.SCALE
        elif entry.traits & Trait.COMPARES or (at == 0 and entry.traits & Trait.SHAPE_ONLY):
            role = Port.SETTING
        has_scales = entry.other_ports is Port.SCALE or Port.SCALE in entry.ports
        if has_scales and role in (Port.WEIGHT, Port.DATA):
            uses.quantised.update(dict.fromkeys(tensors, node))
        if updates[node] and role is Port.WRITTEN:
            uses.updated.update(tensors)
        elif computes[node] and not (hands_on[node] and (at <= 0 or entry.kind is not Kind.CAST)):
            for tensor in tensors:
                uses.roles[tensor].add(role)
    _read_through_closures(store, dataflow, runs, uses.read)
    return uses


def _read_through_closures(
    store: Store, dataflow: Dataflow, runs: list[Run], read: dict[int, set[int]]
) -> None:
    """Add to each call of a closure the tensors that the closure holds, and its body reads.

    The backward call of a shared body gets its weights so, from the forward call that made it.
    """
    source = dataflow.edges.source
    in_body: dict[str | None, set[int]] = defaultdict(set)
    for node in read if runs else ():
        in_body[store.function[node]] |= read[node]
    for node, body, _ in reversed(runs):  # those in a body come first
        is_indirect = store.callee[node] is None and store.entries[node].kind is Kind.CALL
        makers = [source.item(edge) for edge in store.inputs(node)[-1:] if is_indirect]
        for maker in makers:  # the list grows
            if store.entries[maker].kind in (Kind.SWITCH, Kind.PACK):
                makers += [source.item(edge) for edge in store.inputs(maker)]
            elif store.kind[maker] == PARAMETER:  # it stands for the closures of all calls
                read[node] |= in_body[body]
            else:
                read[node] |= in_body[body] & read[maker]
        in_body[store.function[node]] |= read[node]


def _lost_calls(store: Store, updates: np.ndarray) -> list[int]:
    """Return the calls whose inputs anf_ir has dropped, unless they only run the optimizer.

    They do if each has a choice of the optimizer's bodies left over, which nothing else reads.
    """
    lost = store.has_kind(Kind.CALL) & (np.diff(store.edge_start) == 0) & ~updates
    is_unread = np.bincount(store.edges.source, minlength=len(store)) == 0
    choices = store.has_kind(Kind.SWITCH) & is_unread & updates
    return np.flatnonzero(lost).tolist() if lost.sum() > choices.sum() else []


def _optimised(store: Store, dataflow: Dataflow, uses: _Uses) -> set[int]:
    """Return the tensors that an optimizer trains, without the moments that it also writes."""
    source, _, target, port, _ = dataflow.edges
    return uses.updated.intersection(
        source[store.has_kind(Kind.UPDATE)[target] & (port == 0)].tolist()
    )


def _judge(
    store: Store, tensor: int, uses: _Uses, is_step: bool, guess: Guess
) -> tuple[bool, Basis]:
    """Tell whether a tensor that the forward pass reads is trained."""
    facts, roles, dtype = store.facts[tensor], uses.roles[tensor], _dtype(store, tensor)
    if facts.trained is not None:
        return facts.trained, Basis.STATED
    if not roles.isdisjoint({Port.STATISTIC, Port.SCALE}):
        return False, Basis.DERIVED
    if _NO_FLOAT.fullmatch(dtype):
        is_narrow = dtype.endswith(("int2", "int4", "int8", "int16"))
        is_weight = tensor in uses.quantised or (is_narrow and Port.WEIGHT in roles)
        is_operand = Port.DATA in roles and count_elements(store, tensor) != 1
        return is_weight and (Port.WEIGHT in roles or is_operand), Basis.DERIVED
    if is_step:
        return tensor in uses.updated, Basis.DERIVED
    if facts.made_from is not None:
        return bool(facts.made_from), Basis.STATED
    if roles.isdisjoint({Port.WEIGHT, Port.DATA}) or Port.WRITTEN in roles:
        return False, Basis.DERIVED
    return guess.is_trained(tensor, Port.WEIGHT in roles)


def _is_setting(store: Store, tensor: int, roles: set[Port]) -> bool:
    """Tell whether a tensor that is not trained is too small for a table, and is no module's.

    Only ONNX's exporters turn buffers into constants. Elsewhere a constant is part of the code.
    """
    if store.kind[tensor] == CONSTANT and store.dialect is not Dialect.ONNX:
        return True
    name = store.names[tensor]
    is_named = "." in name and store.kind[tensor] != CONSTANT and not is_literal(store, tensor)
    if store.facts[tensor].trained is not None or (is_named and Port.SCALE not in roles):
        return False
    return fits_a_setting(store, tensor, is_list=roles == {Port.SETTING})


def fits_a_setting(store: Store, tensor: int, is_list: bool = False) -> bool:
    """Tell whether a tensor is one number or a short list. Only integers need no `is_list`."""
    size = count_elements(store, tensor)
    is_list = is_list or _dtype(store, tensor) in ("int32", "int64")
    return size is not None and size <= (_MOST_SETTINGS if is_list else 1)


def _dtype(store: Store, tensor: int) -> str:
    return store.type_of(tensor).dtype or ""


def _converts(store: Store) -> np.ndarray:
    """Return which nodes give their first operand in another shape or type, or as it is."""
    same = store.has_kind(Kind.VIEW, Kind.CAST) | store.has_trait(Trait.IDENTITY | Trait.TRANSPOSE)
    return same & ~store.has_trait(Trait.SHAPE_ONLY)


def _stored(store: Store, dataflow: Dataflow) -> np.ndarray:
    """Return which nodes are stored tensors.

    anf_ir does not say. There they are what is loaded or updated, or has a dot in its name.
    """
    source, _, target, port, _ = dataflow.edges
    owns = store.has_trait(Trait.LOADS) | store.has_kind(Kind.UPDATE, Kind.ASSIGN)
    is_used_so = np.zeros(len(store), bool)
    is_used_so[source[owns[target] & (port == 0)]] = True
    unmarked = (store.kind == PARAMETER) & store.facts.where(lambda facts: facts.role is None)
    is_used_so[[node for node in np.flatnonzero(unmarked) if "." in store.names[node]]] = True
    is_tensor = store.outputs.where(lambda types: types and len(types) == 1 and types[0].shape)
    is_constant = (store.kind == CONSTANT) & is_tensor
    return store.facts.where(lambda f: f.role == WEIGHT) | unmarked & is_used_so | is_constant


def _follow(store: Store, dataflow: Dataflow, runs: list[Run]) -> dict[int, set[int]]:
    """Return the stored tensors that a node is, converts, or receives as a body's parameter."""
    takers = defaultdict(list)
    for giver, taker in _handovers(store, dataflow, runs):
        takers[giver].append(taker)
    stands_for: dict[int, set[int]] = defaultdict(set)
    pending = [(node, node) for node in np.flatnonzero(_stored(store, dataflow)).tolist()]
    for node, tensor in pending:  # the list grows
        if tensor not in stands_for[node]:
            stands_for[node].add(tensor)
            pending += [(taker, tensor) for taker in takers.get(node, ())]
    return stands_for


def _handovers(store: Store, dataflow: Dataflow, runs: list[Run]) -> Iterator[tuple[int, int]]:
    """Yield each node whose value another takes, unchanged or converted, with that other."""
    source, _, target, port, _ = dataflow.edges

    def operands(node: int) -> list[int]:
        return [source.item(edge) for edge in store.inputs(node)]

    def bind(givers: list[int], takers: list[int], from_end: bool) -> Iterator[tuple[int, int]]:
        step = -1 if from_end else 1
        return zip(givers[::step], takers[::step], strict=False)

    first = _converts(store)[target] & (port <= 0)
    yield from zip(source[first].tolist(), target[first].tolist(), strict=True)
    captured: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for name, function in store.functions.items() if runs else ():
        for node in function.passers:
            if store.entries[node].kind is Kind.CLOSURE:
                yield from bind(operands(node)[1:], function.parameters, False)
        for node in function.users:
            for taker in function.captured:
                captured[node][store.names[taker].removeprefix(f"{name}:")].append(taker)
    for node, values in captured.items():  # they follow its own inputs, each once for all bodies
        edges = [e for e in store.inputs(node) if store.kind[store.edges.source[e]] != CONSTANT]
        for edge, takers in zip(reversed(edges), reversed(values.values()), strict=False):
            yield from ((source.item(edge), taker) for taker in takers)
    for node, body, varies in runs:
        function = store.functions[body]
        if store.callee[node] is not None:  # a branch or a loop first takes what steers it
            yield from bind(operands(node), function.parameters, varies and not function.captured)
        elif store.entries[node].kind is Kind.CALL:
            # Its function comes last, and may have been given the first inputs already.
            yield from bind(operands(node)[:-1], function.parameters, True)
