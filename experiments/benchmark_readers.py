"""Measure `graphmine.load`: `python experiments/benchmark_readers.py [--operators N]`.

Times are CPU times, medians, in plain reads (see `timing.py`). Peak memory is that of a
fresh process that loads one large file.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from timing import BERT, best, in_turns, peak_bytes, plain_model, spawn

import graphmine


def write_large(path: Path, operators: int) -> None:
    """Write copies of BERT side by side, each under names and scopes of its own."""
    model = plain_model()
    source, large = model.FromString(BERT.read_bytes()), model(ir_version=1)
    for copy in range(-(-operators // len(source.graph.nodes))):
        part = model.FromString(BERT.read_bytes()).graph
        for node in part.nodes:
            node.scope, node.full_name = f"{copy}/{node.scope}", f"{copy}/{node.full_name}"
            for each in (node, *node.inputs):
                each.name = f"{copy}.{each.name}"
        for each in (*part.parameters, *part.outputs):
            each.name = f"{copy}.{each.name}"
        for entry in part.constants:
            entry.key = f"{copy}.{entry.key}"
        large.graph.MergeFrom(part)
    path.write_bytes(large.SerializeToString())


def run(*arguments: object, **environment: str) -> list[str]:
    """Run this script in a fresh process and return the words that it prints."""
    return spawn([sys.executable, __file__, *arguments], **environment).output.split()


def report_load(path: Path, rounds: int) -> None:
    sizes = []
    seconds = best(lambda: sizes.append(len(graphmine.load(path))), rounds)
    print(sizes[0], seconds, peak_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operators", type=int, default=1_000_000, help="in the large file")
    parser.add_argument("--load", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.load:
        return report_load(Path(options.load[0]), int(options.load[1]))
    if options.write:
        return write_large(options.write, options.operators)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.pb"
        run("--write", path, "--operators", options.operators)
        size, _, peak = map(float, run("--load", path, 1))
        large = f"{size:,.0f} operators, {path.stat().st_size / 1e6:.0f} MB"
        python = {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python"}
        timers = {
            BERT.name: lambda: float(run("--load", BERT, 15)[1]),
            "with protobuf as MindSpore sets it": lambda: float(
                run("--load", BERT, 15, **python)[1]
            ),
            large: lambda: float(run("--load", path, 1)[1]),
        }
        figures = in_turns(timers, 5)
    for name, (seconds, reads) in figures.items():
        print(f"{name}: {seconds:.3f} s, {reads:.1f} plain reads")
    print(f"peak memory with {large}: {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
