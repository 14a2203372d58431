"""Measure `graphmine.load`: `python experiments/bench_readers.py [--operators N]`.

Times are CPU times, best of several, in plain reads. A plain read parses `graphs/bert_pretrain.pb`
with protobuf and fetches every node's name, type, scope, full name and input names in one loop.
Peak memory is that of a fresh process that loads one large file, and needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

import graphmine  # noqa: E402

BERT = ROOT / "graphs" / "bert_pretrain.pb"


def plain_model() -> Any:
    """Return the class of an anf_ir model whose nodes are messages, as in MindSpore's schema."""
    bindings = (ROOT / "graphmine" / "readers" / "schemas" / "anf_ir.binpb").read_bytes()
    (file,) = descriptor_pb2.FileDescriptorSet.FromString(bindings).file
    nodes = next(each for each in file.message_type if each.name == "Graph").field[0]
    nodes.type, nodes.type_name = nodes.TYPE_MESSAGE, ".graphmine.anf_ir.Node"
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("graphmine.anf_ir.Model"))


def plain_read(model: Any) -> None:
    for node in model.FromString(BERT.read_bytes()).graph.nodes:
        _ = node.name, node.op, node.scope, node.full_name, [each.name for each in node.inputs]


def best(work: Callable[[], object], rounds: int = 15) -> float:
    """Return the least CPU time of several runs."""
    times = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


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
    command = [sys.executable, __file__, *map(str, arguments)]
    return subprocess.check_output(command, env=os.environ | environment, text=True).split()


def report_load(path: Path, rounds: int) -> None:
    import resource

    sizes = []
    seconds = best(lambda: sizes.append(len(graphmine.load(path))), rounds)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(sizes[0], seconds, peak * (1 if sys.platform == "darwin" else 1024))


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

    model = plain_model()
    unit = best(lambda: plain_read(model))
    print(f"one plain read: {unit:.3f} s")
    print(f"load {BERT.name}: {best(lambda: graphmine.load(BERT)) / unit:.2f} plain reads")
    _, seconds, _ = run("--load", BERT, 15, PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION="python")
    print(f"the same with protobuf set as MindSpore sets it: {float(seconds) / unit:.2f}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.pb"
        run("--write", path, "--operators", options.operators)
        size, seconds, peak = map(float, run("--load", path, 1))
        print(
            f"load {size:,.0f} operators ({path.stat().st_size / 1e6:.0f} MB): "
            f"{seconds / unit:.0f} plain reads, peak memory {peak / 1e9:.2f} GB"
        )


if __name__ == "__main__":
    main()
