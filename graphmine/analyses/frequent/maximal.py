"""Which patterns of a census occur anywhere outside the larger ones."""

import numpy as np

from graphmine.ir.walks import Lists
from graphmine.kernels.jit import Entry, interruptibly, kernel


def keep_maximal(rows: np.ndarray, pattern: np.ndarray, listed: np.ndarray) -> np.ndarray:
    """Return the `listed` patterns that have an occurrence within none of a larger listed one.

    Each row is a candidate's operators in falling order, padded with -1, and has a `pattern`.
    """
    kept = np.isin(pattern, listed)
    rows, pattern = rows[kept], pattern[kept]
    size = (rows >= 0).sum(axis=1)
    order = np.argsort(-size, kind="stable")
    rows, pattern, size = rows[order], pattern[order], size[order]
    holder = np.repeat(np.arange(len(rows), dtype=np.int32), size)
    holders = Lists.group(int(rows.max(initial=0)) + 1, rows[rows >= 0], holder)
    is_maximal = np.zeros(listed.max(initial=0) + 1, np.bool_)
    interruptibly(lambda stop: _mark(rows, pattern, size, holders, is_maximal, stop))
    return listed[is_maximal[listed]]


@Entry
def _mark(
    rows: np.ndarray,
    pattern: np.ndarray,
    size: np.ndarray,
    holders: Lists,
    is_maximal: np.ndarray,
    stop: np.ndarray,
) -> None:
    """Fill `is_maximal`. `holders` lists the rows that hold each operator, the largest first."""
    start, items = holders
    for row in range(len(rows)):
        if stop[0] or is_maximal[pattern[row]]:
            continue
        rarest = rows[row, 0]
        for op in rows[row, : size[row]]:
            if start[op + 1] - start[op] < start[rarest + 1] - start[rarest]:
                rarest = op
        at = start[rarest]  # the list holds the row itself, which ends the search
        while not _holds(rows[items[at]], rows[row], size[row]):
            at += 1
        is_maximal[pattern[row]] = size[items[at]] == size[row]


@kernel
def _holds(large: np.ndarray, small: np.ndarray, size: int) -> bool:
    """Tell whether a row holds the first `size` operators of another."""
    found = 0
    for op in large:
        if found < size and op == small[found]:
            found += 1
    return found == size
