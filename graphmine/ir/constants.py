"""The values of small tensors that `detailed` compares."""

import re
from typing import Any

import numpy as np

from graphmine.ir.facts import Values
from graphmine.ir.store import CONSTANT, NO_PORT, OPERATOR, Store
from graphmine.ir.table import PRODUCTS, Dialect, Port, Trait, lookup
from graphmine.ir.values import TensorType, canonical

_TRAINABLE = re.compile(r"b?float|complex|u?int[248]$")  # narrow integers are quantised weights
_WEIGHT_NAME = re.compile(r"(?<![a-z])(weight|bias)$")
_MODULE_PATH = re.compile(r"(\w+\.)+[A-Za-z_]\w*")  # as PyTorch names a module's parameter


def tensor_value(store: Store, node: int, op: str = "", port: int = 0) -> Any:
    """Return a small tensor as `op` reads it on `port`: a number, or a flat list.

    Return `None` if it is a weight, or the file lacks its values.
    """
    values = store.facts[node].values
    if values is None or store.kind[node] == OPERATOR:
        return None
    tensor = store.type_of(node)
    name = None if store.kind[node] == CONSTANT else store.names[node]
    if guess_is_weight(op, port, tensor, values, name):
        return None
    return values[0] if tensor.shape == () and len(values) == 1 else list(values)


def compared_tensors(store: Store) -> dict[int, str]:
    """Return, by edge, a text for each tensor whose values count."""
    source, _, target, port, _ = store.edges
    known = store.facts.where(lambda facts: facts.values is not None)
    edges = np.flatnonzero(known[source])
    columns = source[edges], store.op.codes[target[edges]], port[edges]
    uses = list(zip(*(column.tolist() for column in columns), strict=True))
    texts = {}
    for node, op, number in set(uses):
        if (value := tensor_value(store, node, store.op.values[op], number)) is not None:
            texts[node, op, number] = canonical(value)
    return {e: texts[use] for e, use in zip(edges.tolist(), uses, strict=True) if use in texts}


def guess_is_weight(
    op: str, port: int, tensor: TensorType, values: Values, name: str | None
) -> bool:
    """Guess whether a small tensor that `op` reads on `port` is trained; see docs/definitions.md.

    `name` is that of a stored tensor, such as an ONNX initializer, and `None` for a constant. Ports
    have their roles in ONNX, the one format that stores weights and constants alike.

    >>> scalar = TensorType("float32", ())
    >>> guess_is_weight("Add", 1, scalar, (1e-05,), "layers.0.eps")
    False
    >>> guess_is_weight("Mul", 1, scalar, (0.8131642,), "layers.0.gate")
    True
    """
    entry = lookup(Dialect.ONNX, op)
    if port == NO_PORT and Trait.COMMUTES not in entry.traits:  # the operand's role is not known
        entry = lookup(Dialect.ONNX, "")
    role = entry.role(port)
    is_setting = role is Port.SETTING or Trait.COMPARES in entry.traits
    if is_setting or not _TRAINABLE.match(tensor.dtype or ""):
        return False
    is_calibrated = entry.traits & (Trait.QUANTISES | Trait.DEQUANTISES) or (
        role is Port.SCALE and entry.kind in PRODUCTS
    )
    if is_calibrated or role in (Port.WEIGHT, Port.STATISTIC):
        return True
    if name is None:
        return False
    name = name.rpartition(":")[2]  # in a body, the function's name comes first
    if len(values) != 1 or _WEIGHT_NAME.search(name):
        return True
    if Trait.SELECTS in entry.traits or _is_round(values[0], tensor.dtype):
        return False
    return bool(tensor.shape or _MODULE_PATH.fullmatch(name))


def _is_round(value: object, dtype: str | None) -> bool:
    """Tell whether a float has at most 4 significant digits, or fewer in 16 bits.

    A typed 1e-5 has, and a trained 0.8131642 has not.
    """
    if not isinstance(value, float) or not np.isfinite(value):
        return True
    digits, error = {"float16": (2, 2**-11), "bfloat16": (1, 2**-8)}.get(dtype or "", (4, 0))
    grain = 2**-25 * (dtype == "float16")  # its numbers near zero are evenly spaced
    return abs(float(f"{value:.{digits}g}") - value) <= max(error * abs(value), grain)
