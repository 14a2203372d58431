"""Names and scopes that tell a reader what a pattern is."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from graphmine.graph.equality import TUPLE_GETTERS
from graphmine.graph.store import Store

# Operators that compute nothing, and so say little about a pattern.
BOOKKEEPING = TUPLE_GETTERS | {
    *("Load", "UpdateState", "Depend", "ControlDepend", "MakeTuple", "make_tuple", "Identity"),
}
_TYPES_NAMED = 4
_SAMPLE = 64  # instances looked at for a typical scope


def count_types(store: Store) -> Counter[str]:
    """Return how many operators of each type the graph has."""
    counts = np.bincount(store.op.codes[store.operators], minlength=len(store.op.values))
    totals: Counter[str] = Counter()
    for op, count in zip(store.op.values, counts.tolist(), strict=True):
        totals[op] += count
    return totals


def name_pattern(ops: Sequence[str], totals: Mapping[str, int]) -> str:
    """Name operators by their types, in order. Of many, name those that set them apart.

    A type is telling if it is frequent among `ops` and rare in the graph, as counted in `totals`.

    >>> name_pattern(["Conv2D", "BatchNorm", "ReLU"], {})
    'Conv2D+BatchNorm+ReLU'
    >>> name_pattern(["Load", "Conv2D", "ReLU", "Load", "Conv2D", "ReLU"], {})
    '2×Conv2D+2×ReLU+…'
    """
    counts = Counter(ops)
    computing = [op for op in counts if op not in BOOKKEEPING]
    candidates = computing if computing and len(ops) > _TYPES_NAMED else list(counts)
    candidates.sort(key=lambda op: -(counts[op] ** 1.5) / max(totals.get(op, 1), 1))
    named = [op for op in counts if op in candidates[:_TYPES_NAMED]]
    parts = [op if counts[op] == 1 else f"{counts[op]}×{op}" for op in named]
    return "+".join(parts + ["…"] * (len(named) < len(counts)))


def distinct(names: Iterable[str]) -> list[str]:
    """Number the second and later uses of a name.

    >>> distinct(["a", "b", "a"])
    ['a', 'b', 'a #2']
    """
    uses: Counter[str] = Counter()
    numbered = []
    for name in names:
        uses[name] += 1
        numbered.append(name if uses[name] == 1 else f"{name} #{uses[name]}")
    return numbered


def main_scope(store: Store, nodes: Sequence[int]) -> str:
    """Return the deepest scope that holds most of `nodes`, bookkeeping aside."""
    computing = [node for node in nodes if store.op[node] not in BOOKKEEPING]
    paths = [store.scope[node].split("/") for node in computing or nodes]
    prefix: list[str] = []
    total = len(paths)
    while paths := [path for path in paths if len(path) > len(prefix)]:
        segment, count = Counter(path[len(prefix)] for path in paths).most_common(1)[0]
        if prefix and 2 * count <= total:
            break
        total = total if prefix else count  # the first segment only tells the pass
        paths = [path for path in paths if path[len(prefix)] == segment]
        prefix.append(segment)
    return "/".join(prefix)


def typical_scope(store: Store, instances: Sequence[Sequence[str]]) -> str:
    """Return the commonest `main_scope` of a pattern's instances; of equals, the first."""
    sample = instances[:: len(instances) // _SAMPLE + 1]
    scopes = Counter(main_scope(store, [store.index[name] for name in names]) for names in sample)
    return scopes.most_common(1)[0][0] if scopes else ""
