"""Measure `frequent`, `scopes` and the filters: `python experiments/benchmark_frequent.py`.

Times are CPU times on `graphs/bert_pretrain.pb`, medians, in plain reads (see
`timing.py`). Each includes loading the file, and none includes compiling.
"""

import warnings
from functools import partial

from timing import BERT, best, in_turns

from graphmine import GraphmineWarning, frequent, load, scopes


def main() -> None:
    warnings.simplefilter("ignore", GraphmineWarning)
    works = {
        "scopes": lambda: scopes(BERT),
        "--dataflow": lambda: load(BERT).dataflow(),
        "--phase forward": lambda: load(BERT).phase("forward"),
    }
    for size in 5, 8, 12:
        work = partial(frequent, BERT, max_nodes=size)
        works[f"frequent --max {size}, {work().attrs['candidates']:,} candidates"] = work
    figures = in_turns({name: partial(best, work, 1) for name, work in works.items()}, 7)
    for name, (seconds, reads) in figures.items():
        print(f"{name}: {seconds:.3f} s, {reads:.1f} plain reads")


if __name__ == "__main__":
    main()
