"""The FLOPs and the output bytes of one run of each operator. `None` is unknown."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from enum import Enum
from itertools import pairwise
from typing import Any

import numpy as np

from graphmine.errors import OptionError
from graphmine.ir.columns import number_rows
from graphmine.ir.store import CONSTANT, NO_PORT, Store
from graphmine.ir.table import BOOKKEEPING, PRODUCTS, Dialect, Kind, Trait, lookup
from graphmine.ir.table.flops.rule import DependsOnDataError, Product, Shape
from graphmine.ir.walks import Lists
from graphmine.model.dataflow import Dataflow
from graphmine.model.sizes import known_bytes, output_bytes
from graphmine.options import whole_number

Amounts = list[int | None]  # per node of the store
FlopsRule = Callable[[list[Shape], list[Shape]], int | None]  # a user's: see `graphmine.costs`
_OPAQUE = (Kind.CALL, Kind.CONTROL, Kind.UNKNOWN)  # of unknown FLOPs, unless they have a body


class Gap(Enum):
    """Why the FLOPs of an operator are unknown."""

    TYPE = "for types that graphmine does not know"
    RULE = "for products that have no rule"
    DATA = "where they depend on the data"
    SIZES = "for lack of sizes"
    BODY = "for calls of an unknown body"


def count_flops(
    store: Store, flow: Dataflow, calls: np.ndarray, rules: Mapping[str, FlopsRule]
) -> tuple[Amounts, dict[int, Gap]]:
    """Return the FLOPs of each node, and the cause of each `None`. Sizes must be numbers.

    `calls` marks the operators whose work is counted in a body, and so is 0 here. `rules` come
    before the operator table's.
    """
    is_priced = store.op.where(rules.__contains__)
    for node in np.flatnonzero(is_priced & calls)[:1].tolist():
        raise OptionError(f"flops cannot price {store.op[node]}: it counts as its body")
    nodes = np.flatnonzero(
        store.has_kind(*PRODUCTS) | (store.has_kind(*_OPAQUE) & ~calls) | is_priced
    )
    flops: Amounts = [0] * len(store)
    gaps: dict[int, Gap] = {}
    known: dict[Hashable, int | Gap] = {}
    for node, key in zip(nodes.tolist(), _keys(store, flow, nodes), strict=True):
        if key not in known:
            rule = rules.get(store.op[node])
            known[key] = _priced(store, flow, node, rule) if rule else _counted(store, flow, node)
        if isinstance(count := known[key], Gap):
            flops[node], gaps[node] = None, count
        else:
            flops[node] = count
    return flops, gaps


def _counted(store: Store, flow: Dataflow, node: int) -> int | Gap:
    """Return an operator's FLOPs by the operator table."""
    entry = store.entries[node]
    if Trait.WRAPS in entry.traits:
        entry = lookup(Dialect.ATEN, str(store.attrs[node].get("arg0")))
    if entry.kind in _OPAQUE:
        return Gap.TYPE if entry.kind is Kind.UNKNOWN else Gap.BODY
    if entry.flops is None:
        return Gap.RULE if entry.kind in PRODUCTS else 0
    try:
        return 2 * entry.flops(product_of(store, flow, node))
    except DependsOnDataError:
        return Gap.DATA
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):  # or odd operands
        return Gap.SIZES


def _priced(store: Store, flow: Dataflow, node: int, rule: FlopsRule) -> int | Gap:
    """Return an operator's FLOPs by a user's rule, which is asked only if all sizes are known."""
    op, name = product_of(store, flow, node), f"the flops rule of {store.op[node]}"
    op = op._replace(inputs=dict.fromkeys(op.constants, ()) | dict(op.inputs))
    try:
        inputs = op.tensors(*filter(op.has, op.ports))
        outputs = [op.outputs[item] for item in range(len(store.outputs[node] or [None]))]
    except LookupError:
        return Gap.SIZES
    try:
        count = rule(inputs, outputs)
    except Exception as error:
        raise OptionError(f"{name} failed on {store.names[node]}: {error!r}") from error
    if isinstance(count, float) and count.is_integer():
        count = int(count)
    return Gap.DATA if count is None else whole_number(count, f"the result of {name}", 0)


def count_bytes(store: Store, calls: np.ndarray) -> tuple[Amounts, list[int]]:
    """Return the output bytes of each node, and those of just its outputs of known size.

    Bookkeeping and calls only hand on, and have 0.
    """
    idle = calls | store.has_kind(*BOOKKEEPING, Kind.CLOSURE, Kind.SWITCH)
    types, codes = [*store.outputs.values, ()], np.where(idle, -1, store.outputs.codes).tolist()
    exact, known = list(map(output_bytes, types)), list(map(known_bytes, types))
    return [exact[code] for code in codes], [known[code] for code in codes]


def _keys(store: Store, flow: Dataflow, nodes: np.ndarray) -> Iterator[Hashable]:
    """Yield for each node its type and all that `product_of` reads, so that copies count once."""
    start, edges = Lists(store.edge_start, np.arange(len(flow.edges.source))).select(nodes)
    maker, output, _, port, _ = (column[edges] for column in flow.edges)
    near, item, _, _, whole = (column[edges] for column in store.edges)
    types, attrs = store.outputs.codes, store.attrs.codes
    constant = np.where(store.kind[maker] == CONSTANT, attrs[maker] + 1, 0)
    facts = types[maker], output, port - NO_PORT, constant, types[near], item, whole
    operands = number_rows(*facts).tolist()
    own = number_rows(store.op.codes[nodes], types[nodes], attrs[nodes]).tolist()
    for key, (first, last) in zip(own, pairwise(start.tolist()), strict=True):
        yield key, *operands[first:last]


def product_of(store: Store, flow: Dataflow, node: int) -> Product:
    """Return the shapes, constants and attributes that an operator's FLOP rule reads."""
    source, output, _, port, _ = flow.edges
    inputs, constants, ports = {}, {}, []
    lists: dict[int, list[Shape]] = {}
    for edge in store.inputs(node):
        maker, at = source.item(edge), port.item(edge)
        ports.append(at)
        if store.kind[maker] == CONSTANT and "value" in store.attrs[maker]:
            constants[at] = store.attrs[maker]["value"]
        # The nearest type is the surest: a tuple's may lack the shapes of its items.
        near, far = shapes_of(store.carried(edge)), shapes_of(store.outputs[maker])
        if store.edges.whole[edge] and flow.edges.whole[edge]:
            items = len(store.outputs[maker] or ())
            lists |= {at: list(far.values())} if len(far) == items else {}
            continue
        shape = far.get(output.item(edge))
        if (shape := shape if store.edges.whole[edge] else near.get(0, shape)) is not None:
            inputs[at] = shape
    outputs = shapes_of(store.outputs[node])
    return Product(inputs, lists, outputs, constants, store.attrs[node], ports)


def shapes_of(outputs: Any) -> dict[int, Shape]:
    """Return the shape of each output whose sizes are all known, by the output's number."""
    shapes = enumerate(shape for _, shape in outputs or ())
    return {item: shape for item, shape in shapes if shape is not None and None not in shape}
