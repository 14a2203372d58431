"""Measure `frequent`, `scopes` and the filters: `python experiments/benchmark_frequent.py`.

Times are CPU times on `graphs/bert_pretrain.pb`, best of several, in plain reads (see
`timing.py`). Each includes loading the file, and none includes compiling.
"""

import warnings

from timing import BERT, best, plain_read

from graphmine import GraphmineWarning, load
from graphmine.census.copies import scopes
from graphmine.census.fusion import frequent


def main() -> None:
    warnings.simplefilter("ignore", GraphmineWarning)
    unit = best(plain_read)
    print(f"one plain read: {unit:.3f} s")
    for size in 5, 8, 12:
        candidates = frequent(BERT, max_nodes=size).attrs["candidates"]
        seconds = best(lambda size=size: frequent(BERT, max_nodes=size), rounds=5)
        print(f"frequent --max {size}: {seconds / unit:.1f} plain reads, {candidates:,} candidates")
    for name, work in {
        "scopes": lambda: scopes(BERT),
        "--dataflow": lambda: load(BERT).dataflow(),
        "--phase forward": lambda: load(BERT).phase("forward"),
    }.items():
        print(f"{name}: {best(work, rounds=5) / unit:.1f} plain reads")


if __name__ == "__main__":
    main()
