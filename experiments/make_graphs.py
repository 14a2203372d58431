"""Write the graphs in `graphs/` with MindSpore: `python experiments/make_graphs.py [NAME ...]`.

Needs the `mindspore` extra. Each training step is compiled for the CPU; nothing is executed.
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import mindspore as ms
from models import STEPS

GRAPHS = Path(__file__).resolve().parent.parent / "graphs"


def compile_step(name: str) -> bytes:
    """Return the anf_ir model of one network's training step."""
    ms.set_context(mode=ms.GRAPH_MODE)
    ms.set_device("CPU")
    cell, inputs = STEPS[name]()
    cell.set_train()
    cell.compile(*inputs)
    return cell.get_func_graph_proto()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(STEPS)}")
    parser.add_argument("-o", "--output", type=Path, default=GRAPHS, help="the folder to write to")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in STEPS]:
        parser.error(f"no network is named {unknown[0]!r}; choose from {', '.join(STEPS)}")
    names = options.names or list(STEPS)
    options.output.mkdir(parents=True, exist_ok=True)
    # MindSpore numbers operators with counters that live as long as the process. A fresh process
    # for each network makes its file independent of the others.
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for name, model in zip(names, pool.map(compile_step, names), strict=True):
            path = options.output / f"{name}.pb"
            path.write_bytes(model)
            print(f"{path}: {len(model):,} bytes", flush=True)


if __name__ == "__main__":
    main()
