"""The stored tensors of a graph, which `diff` aligns by place and only then compares by value."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from graphmine.ir.columns import Column, number_rows
from graphmine.ir.constants import guess_is_weight
from graphmine.ir.facts import CAPTURED, WEIGHT, Values, flat_values, is_small
from graphmine.ir.store import CONSTANT, OPERATOR, PARAMETER, Store
from graphmine.ir.table.defaults import with_defaults
from graphmine.ir.tensors import PIECE, NotHeldError, TensorData, decode_elements, encode_elements
from graphmine.ir.values import TensorType

_ROUND, _SEVERAL = (1.0,), (1.0, 1.0)  # stand in for values that must not count, or are too many


class Tensor(NamedTuple):
    """A weight or a constant. Its file may lack its values."""

    store: Store
    node: int

    @property
    def name(self) -> str:
        return self.store.names[self.node]

    @property
    def type(self) -> TensorType:
        return self.store.type_of(self.node)

    @property
    def data(self) -> TensorData | None:
        return (self.store.whole or self.store).tensors.get(self.name)

    @property
    def is_held(self) -> bool:
        """Whether its file has its values, or says where they lie."""
        return self.data is not None or self.store.facts[self.node].values is not None

    @property
    def is_small(self) -> bool:
        shape = self.type.shape
        sizes = [size if isinstance(size, int) else -1 for size in shape or ()]
        return shape is not None and is_small(sizes)

    def blocks(self) -> Iterator[bytes]:
        """Yield the elements in blocks of `PIECE` bytes, and the rest. May raise `NotHeldError`."""
        values = self.store.facts[self.node].values
        if values is not None and (content := encode_elements(values, self.type.dtype)) is not None:
            yield content
            return
        if self.data is None:
            raise NotHeldError
        pending = bytearray()
        for piece in self.data.pieces():
            if not pending and len(piece) == PIECE:
                yield piece
                continue
            pending += piece
            while len(pending) >= PIECE:
                yield bytes(pending[:PIECE])
                del pending[:PIECE]
        yield bytes(pending)

    def small_values(self) -> Values | None:
        """Return the elements of a small tensor, wherever they lie."""
        values = self.store.facts[self.node].values
        if values is not None or not self.is_small:
            return values
        try:
            array = decode_elements(b"".join(self.blocks()), self.type.dtype)
        except NotHeldError:
            return None
        return None if array is None else flat_values(array)


def stored_tensors(store: Store) -> np.ndarray:
    """Return which nodes are stored tensors. A parameter of unknown role may be one."""
    whole = store.whole or store
    found = store.facts.where(lambda facts: facts.role in (WEIGHT, None))
    found &= store.kind == PARAMETER
    if store.whole:  # leave out the stand-ins for operators that a selection removed
        for node in np.flatnonzero(found).tolist():
            found[node] = whole.kind[whole.index[store.names[node]]] != OPERATOR
    constants = store.attrs.where(lambda attrs: "value" not in attrs)
    constants &= store.outputs.where(lambda types: not types or types[0].dtype != "ref_key")
    constants |= store.facts.where(lambda facts: facts.values is not None)
    constants[[store.index[name] for name in whole.tensors if name in store.index]] = True
    return found | (constants & (store.kind == CONSTANT))


def is_constant(store: Store, node: int, op: str = "", port: int = 0) -> bool:
    """Tell whether `op` reads a constant on `port`, however the file spells it.

    A file may share or repeat constants at will, but not weights. Neither the tensor's values nor
    its name decide.
    """
    if store.kind[node] != PARAMETER:
        return bool(store.kind[node] == CONSTANT)
    tensor, facts = Tensor(store, node), store.facts[node]
    is_unstated = tensor.data is not None and tensor.data.is_trained is None and tensor.is_small
    if facts.role == CAPTURED or not (facts.values is not None or is_unstated):
        return False
    is_single = all(size == 1 for size in tensor.type.shape or ())
    return not guess_is_weight(op, port, tensor.type, _ROUND if is_single else _SEVERAL, "")


def constant_edges(store: Store) -> np.ndarray:
    """Return which edges carry a constant, as `is_constant` tells."""
    source, _, target, port, _ = store.edges
    found = store.kind[source] == CONSTANT
    test = cache(lambda node, op, port: is_constant(store, node, store.op.values[op], port))
    doubtful = store.facts.where(lambda facts: facts.role == WEIGHT or facts.values is not None)
    edges = np.flatnonzero(doubtful[source] & ~found)
    columns = source[edges], store.op.codes[target[edges]], port[edges]
    found[edges] = list(map(test, *(column.tolist() for column in columns)))
    return found


def without_values(store: Store) -> Store:
    """Return the store that `detailed` labels: with all defaults, and no tensor's values."""
    if "without values" not in store.derived:
        facts = [
            each._replace(values=None) if each.values is not None else each
            for each in store.facts.values
        ]
        store.derived["without values"] = replace(
            store,
            attrs=_spelled_attrs(store),
            facts=Column(store.facts.codes, facts),
            whole=store.whole and without_values(store.whole),
        )
    return store.derived["without values"]


def _spelled_attrs(store: Store) -> Column:
    inputs = np.diff(store.edge_start)
    is_tensor = stored_tensors(store) & (store.kind == CONSTANT)
    kinds = number_rows(store.op.codes, store.attrs.codes, inputs, is_tensor)
    values, codes = list(store.attrs.values), []
    for node in np.unique(kinds, return_index=True)[1].tolist():
        own = store.attrs[node]
        attrs = {} if is_tensor[node] else with_defaults(store.op[node], own, inputs.item(node))
        codes.append(store.attrs.codes[node] if attrs is own else len(values))
        values += [] if attrs is own else [attrs]
    return Column(np.array(codes, np.int32)[kinds], values)
