"""Measure `nest` and `view` beside `mine`: `python experiments/benchmark_nest.py`. Needs Linux.

Each command runs as a process, on the graphs of `synthetic.py`. Commands take turns, in CPU time,
and a ratio of two is the median of the rounds' own ratios.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import synthetic
from timing import GRAPHMINE, ROOT

from graphmine.render.terminal.tables import table

SHAPES = synthetic.SHAPES | {"each block twice": synthetic.twice, "few repeats": synthetic.varied}
SECTIONS = ("growth", "memory", "deep", "compiling")
SMALL, LARGE, HUGE = 20_000, 200_000, 1_000_000
LENET = ROOT / "graphs" / "lenet.pb"
Rows = Iterator[list[Any]]


class Usage(NamedTuple):
    seconds: float  # of CPU time, with that of its own children
    gigabytes: float  # at its peak


def run(scratch: Path, *arguments: object, **environment: str) -> Usage:
    command = [*GRAPHMINE, *map(str, arguments)]
    process = subprocess.Popen(
        command, cwd=scratch, env=os.environ | environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9)


def growth(shapes: list[str], rounds: int, scratch: Path) -> Rows:
    small, large = scratch / "small.pb", scratch / "large.pb"
    jobs = [("mine", large), ("nest", large), ("view", large), ("nest", small), ("view", small)]
    for command in ("mine", "view"):
        run(scratch, command, LENET)  # compiles
    for shape in shapes:
        synthetic.write(small, SHAPES[shape](SMALL))
        synthetic.write(large, SHAPES[shape](LARGE))
        times = [[run(scratch, *job).seconds for job in jobs] for _ in range(rounds)]
        figures = [
            [mine, nest / mine, view / mine, nest / small_nest, view / small_view]
            for mine, nest, view, small_nest, small_view in times
        ]
        yield [shape, *map(median, zip(*figures, strict=True))]


def memory(shapes: list[str], scratch: Path) -> Rows:
    huge = scratch / "huge.pb"
    for shape in shapes:
        synthetic.write(huge, SHAPES[shape](HUGE))
        yield [shape, *run(scratch, "nest", huge)]


def deep(rounds: int) -> Rows:
    """Time chains whose scopes nest ever deeper, in this process, without reading a file."""
    import networkx as nx

    import graphmine

    def seconds(command: Any, size: int, depth: int) -> float:
        dag = nx.path_graph(size, nx.DiGraph)
        for op, data in dag.nodes(data=True):
            levels = range(op * depth // size + 1)
            data.update(op="ABCD"[op % 4], scope="/".join(f"m{level}" for level in levels))
        graph, start = graphmine.Graph.from_networkx(dag), time.process_time()
        command(graph)
        return time.process_time() - start

    for name in ("scopes", "nest"):
        cases = [(2_000, 50), (2_000, 500), (20_000, 500)]
        command = getattr(graphmine, name)
        times = [min(seconds(command, *case) for _ in range(rounds + 1)) for case in cases]
        yield [name, times[2], times[2] / times[1], times[2] / times[0]]


def compiling(release: Path | None, rounds: int, scratch: Path) -> Rows:
    """Time each command on LeNet with an empty cache."""

    def first_run(*arguments: object, **environment: str) -> float:
        cache = tempfile.mkdtemp(dir=scratch)
        return run(scratch, *arguments, NUMBA_CACHE_DIR=cache, **environment).seconds

    jobs = {command: ([command, LENET], {}) for command in ("mine", "nest", "view", "frequent")}
    if release:
        jobs = {f"mine of {release}": (["mine", LENET], {"PYTHONPATH": str(release)})} | jobs
    times = [[first_run(*job, **extra) for job, extra in jobs.values()] for _ in range(rounds)]
    least = list(map(min, zip(*times, strict=True)))
    for name, seconds in zip(jobs, least, strict=True):
        yield [name, seconds, seconds / least[0]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--release", type=Path, help="another checkout, to compare first runs with")
    args = parser.parse_args()

    def show(title: str, headers: list[str], rows: Rows) -> None:
        print(f"\n{title}\n{table(headers, rows)}", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if "growth" in args.only:
            headers = ["shape", "mine (s)", "nest/mine", "view/mine", "nest grows", "view grows"]
            rows = growth(args.shapes, args.rounds, scratch)
            show(f"{LARGE:,} operators, and growth from {SMALL:,}", headers, rows)
        if "memory" in args.only:
            rows = memory(args.shapes, scratch)
            show(f"nest on {HUGE:,} operators", ["shape", "seconds", "peak GB"], rows)
        if "deep" in args.only:
            headers = ["command", "seconds", "over 2,000 operators", "over 2,000, and 50 deep"]
            show("20,000 operators in scopes 500 deep", headers, deep(args.rounds))
        if "compiling" in args.only:
            rows = compiling(args.release and args.release.resolve(), args.rounds, scratch)
            show("First runs", ["command", "seconds", "over the first row"], rows)


if __name__ == "__main__":
    main()
