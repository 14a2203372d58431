"""Comparing the values of the stored tensors that two aligned graphs read at the same place."""

import hashlib
import warnings
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from graphmine.analyses.diff.joint import FUNCTION, Joint, Side
from graphmine.analyses.diff.stored import Tensor, stored_tensors
from graphmine.analyses.diff.verdict import FREE
from graphmine.errors import GraphmineWarning
from graphmine.ir.store import CONSTANT, NO_PORT
from graphmine.ir.table import PRODUCTS, Port, Trait
from graphmine.ir.table.equality import is_seed
from graphmine.ir.tensors import NotHeldError, decode_elements
from graphmine.ir.values import canonical
from graphmine.model.basis import Basis
from graphmine.model.graph import model_of
from graphmine.model.model import Model
from graphmine.model.tensors import count_elements

_UNKNOWN = float("nan")  # how far apart texts are, or numbers of a type that NumPy lacks


class Use(NamedTuple):
    """A place in A where a tensor is read: an operator's port, or a function's result."""

    node: int  # of the joint graph
    port: int


class Pair(NamedTuple):
    """Two tensors of one type, and the places where one is read in A and the other in B."""

    a: Tensor
    b: Tensor
    uses: list[Use]


class Values(NamedTuple):
    """What comparing gave."""

    compared: int  # pairs
    differing: list[tuple[Pair, float]]  # each with the largest difference of two elements
    not_held: list[Pair]  # one file or both lack their values


def compare_values(joint: Joint, partner: np.ndarray, ignore_weights: bool) -> Values:
    """Read each pair of tensors once, a block at a time."""
    compared, differing, not_held = 0, [], []
    reasons: list[str] = []
    for pair in _pairs(joint, partner):
        if ignore_weights and is_weight(joint, pair):
            continue
        try:
            largest = largest_difference(pair.a, pair.b)
        except NotHeldError as error:
            not_held.append(pair)
            reasons += error.args
        else:
            compared += 1
            differing += [] if largest is None else [(pair, largest)]
    if reasons:
        message = f"{reasons[0]}; its tensors are not compared"
        warnings.warn(message, GraphmineWarning, stacklevel=5)
    return Values(compared, differing, not_held)


def is_weight(joint: Joint, pair: Pair) -> bool:
    """Tell whether either tensor of a pair comes from training, and so is no part of the design.

    That is a weight of its model, or a buffer that is measured on data: a running mean, or a scale
    of quantisation. It is also any other parameter of a step, such as an optimizer's state.
    """
    sides = list(zip(joint.sides, (pair.a, pair.b), strict=True))
    if any(not each.is_held and each.store.kind[each.node] != CONSTANT for _, each in sides):
        return True  # a parameter without values: nothing can be overlooked
    held = [(model_of(side.graph).whole, each) for side, each in sides if each.is_held]
    if held and any(_is_measured(joint, use) for use in pair.uses):
        return True
    return any(_is_learned(whole, each) for whole, each in held)


def _is_learned(whole: Model, tensor: Tensor) -> bool:
    node, data = whole.store.index[tensor.name], tensor.data
    if (basis := whole.tensors.weights.get(node)) is not None:
        # A guess is too weak a reason to overlook one number, which may well be an epsilon.
        return basis is not Basis.GUESSED or count_elements(whole.store, node) != 1
    is_parameter = bool(whole.store.kind[node] != CONSTANT)
    return is_parameter and node not in whole.tensors.buffers and bool(data and data.is_trained)


def _is_measured(joint: Joint, use: Use) -> bool:
    """Tell whether a port takes a statistic, or a setting that quantisation has calibrated."""
    if not joint.is_operator[use.node] or use.port == NO_PORT:
        return False
    side = joint.sides[0]
    entry = side.store.entries[side.node[use.node]]
    role = entry.role(use.port)
    is_calibrated = entry.traits & (Trait.QUANTISES | Trait.DEQUANTISES) or entry.kind in PRODUCTS
    return role is Port.STATISTIC or (role is Port.SCALE and bool(is_calibrated))


def largest_difference(a: Tensor, b: Tensor) -> float | None:
    """Return how far two elements are apart at most, or `None` if all are equal.

    NaN equals NaN, and is infinitely far from any number. 0 and -0 differ, by 0.
    """
    small = [each.store.facts[each.node].values for each in (a, b)]
    if None not in small:
        if canonical(small[0]) == canonical(small[1]):
            return None
        arrays = [np.array(each) for each in small]
        is_numeric = all(each.dtype.kind in "biuf" for each in arrays)
        return _gap(*arrays) or 0.0 if is_numeric and len(set(map(len, arrays))) == 1 else _UNKNOWN
    gaps = []
    for ours, theirs in zip_longest(a.blocks(), b.blocks(), fillvalue=b""):
        if ours != theirs:
            x, y = (decode_elements(each, a.type.dtype) for each in (ours, theirs))
            if x is None or y is None or len(x) != len(y):
                return _UNKNOWN
            gaps.append(_gap(x, y))
    return max((gap for gap in gaps if gap is not None), default=None)


def _gap(x: np.ndarray, y: np.ndarray) -> float | None:
    x, y = (each.view(each.real.dtype) for each in (x, y))  # a complex number is its two parts
    differs = x != y
    if x.dtype.kind == "f":
        differs |= np.signbit(x) != np.signbit(y)
        differs &= ~(np.isnan(x) & np.isnan(y))
    if not differs.any():
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        gap = float(np.abs(np.subtract(x, y, dtype=np.float64)).max(where=differs, initial=0))
    return np.inf if np.isnan(gap) else gap


def may_be_swapped(values: Values) -> bool:
    """Tell whether the tensors that differ are the same in both graphs, but for their places."""
    sides = zip(*((pair.a, pair.b) for pair, _ in values.differing), strict=True)
    return len(values.differing) > 1 and len({(*sorted(map(_digest, s)),) for s in sides}) == 1


def value_tags(side: Side, values: Values) -> dict[int, str]:
    """Return, for each node that reads a tensor equal to a differing one, a text for its values."""
    wanted = {_digest(pair.a) for pair, _ in values.differing}
    tags = {}
    for node, reads in _reads(side).items():
        digests = [(port, _digest(tensor)) for port, tensor in reads]
        tags[node] = canonical(sorted(each for each in digests if each[1] in wanted))
    return tags


def _digest(tensor: Tensor) -> str:
    """Return a digest of a tensor's first bytes, which is enough to guide the alignment."""
    try:
        return hashlib.sha256(next(tensor.blocks())).hexdigest()
    except NotHeldError:
        return canonical(tensor.store.facts[tensor.node].values)


def _reads(side: Side) -> dict[int, list[tuple[int, Tensor]]]:
    """Return the tensors, with their ports, that each operator reads or each function returns."""
    store, is_stored = side.store, stored_tensors(side.store)
    number = np.zeros(len(store), np.int64)
    number[side.node[: side.size]] = np.arange(side.size)
    found = defaultdict(list)
    source, _, target, port, _ = (each[is_stored[store.edges.source]] for each in store.edges)
    for tensor, node, at in zip(source.tolist(), target.tolist(), port.tolist(), strict=True):
        if not is_seed(store.op[node], at, len(store.inputs(node))):
            found[number.item(node)].append((at, Tensor(store, tensor)))
    for node, name in enumerate(side.functions, side.main):
        returned = store.functions[name].returned.node.tolist()
        found[node] = [(at, Tensor(store, n)) for at, n in enumerate(returned) if is_stored[n]]
    return found


def _pairs(joint: Joint, partner: np.ndarray) -> Iterator[Pair]:
    """Tensors of two types are no pair: what reads them has changed."""
    ours, theirs = map(_reads, joint.sides)
    uses: dict[tuple[Tensor, Tensor], list[Use]] = defaultdict(list)
    for node in sorted(ours):
        if partner[node] == FREE:
            continue
        reads = ours[node], theirs.get(partner.item(node) - joint.split, [])
        is_ordered = joint.compared.ports or joint.sides[0].node[node] == FUNCTION
        for port, a, b in _by_port(*reads) if is_ordered else _unordered(joint, partner, *reads):
            if a.type == b.type or None in (*a.type, *b.type):
                uses[a, b].append(Use(node, port))
    return (Pair(a, b, places) for (a, b), places in uses.items())


def _by_port(
    ours: list[tuple[int, Tensor]], theirs: list[tuple[int, Tensor]]
) -> list[tuple[int, Tensor, Tensor]]:
    other = dict(theirs)
    return [(port, tensor, other[port]) for port, tensor in ours if port in other]


def _unordered(
    joint: Joint, partner: np.ndarray, *reads: list[tuple[int, Tensor]]
) -> list[tuple[int, Tensor, Tensor]]:
    """Pair operands that have no order: by type, then weights as aligned, constants by value."""

    def key(tensor: Tensor, side: int) -> tuple[str, int, str]:
        node = joint.sides[side].parameters.get(tensor.node)
        in_a = FREE if node is None else partner.item(node + joint.split) if side else node
        return canonical(tensor.type), in_a, canonical(tensor.store.facts[tensor.node].values)

    ours = sorted((tensor for _, tensor in reads[0]), key=lambda tensor: key(tensor, 0))
    theirs = sorted((tensor for _, tensor in reads[1]), key=lambda tensor: key(tensor, 1))
    return [(NO_PORT, a, b) for a, b in zip(ours, theirs, strict=False)]
