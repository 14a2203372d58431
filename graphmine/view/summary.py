"""Saying in a few words what a large set of operators does."""

from collections import Counter
from collections.abc import Sequence

from graphmine.result.naming import BOOKKEEPING

# Types that turn up in every model, from those that say something to those that say nothing.
_COMMONPLACE = (
    {"Add", "TensorAdd", "AddN", "Sub", "Mul", "Muls", "Div", "RealDiv", "Neg", "BiasAdd"}
    | {"BiasAddGrad", "DropoutGenMask", "Greater", "Less", "Equal", "Select", "Where"},
    {"Reshape", "Transpose", "Cast", "ExpandDims", "Squeeze", "Unsqueeze", "Shape", "Tile"},
    BOOKKEEPING,
)
_LETTERS = 64


def summarise_types(ops: Sequence[str]) -> str:
    """Name the types that say most, in order, in the form of `name_pattern`.

    That tells a flat result's small patterns apart. A whole layer is known by what it computes.

    >>> summarise_types(["Reshape", "MatMul", "Add", "Softmax", "MatMul", "Cast", "LayerNorm"])
    '2×MatMul+Add+Softmax+LayerNorm+…'
    """
    counts = Counter(ops)
    words = {op: op if count == 1 else f"{count}×{op}" for op, count in counts.items()}
    tiers = {op: sum(n * (op in each) for n, each in enumerate(_COMMONPLACE, 1)) for op in counts}
    named: list[str] = []
    for op in sorted(counts, key=lambda op: (tiers[op], -counts[op])):
        is_dull = tiers[op] > 0 and (len(named) >= 4 or (op in BOOKKEEPING and len(ops) > 3))
        if named and (is_dull or sum(len(words[each]) + 1 for each in [*named, op]) > _LETTERS):
            break
        named.append(op)
    return "+".join(
        [words[op] for op in counts if op in named] + ["…"] * (len(named) < len(counts))
    )
