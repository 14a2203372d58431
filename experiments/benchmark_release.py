"""Each command beside an earlier release: `python experiments/benchmark_release.py CHECKOUT`.

Commands run as processes, in CPU time. The releases take turns, and a ratio is the median of the
rounds' own ratios, so that a slow spell of a shared machine falls on both alike.
"""

import argparse
import compileall
import tempfile
from pathlib import Path
from statistics import median

from benchmark_nest import run
from timing import ROOT

from graphmine.render.terminal.tables import table

BERT, LLAMA = ROOT / "graphs" / "bert_pretrain.pb", ROOT / "tests/fixtures/onnx/llama.ts.onnx"
COMMANDS = {
    "mine": ["mine", BERT],
    "mine --phase": ["mine", BERT, "--dataflow", "--phase", "forward"],
    "nest": ["nest", BERT],
    "view": ["view", BERT, "-o", "page.html"],
    "frequent": ["frequent", BERT],
    "find": ["find", "BiasAdd(MatMul)", BERT],
    "scopes": ["scopes", BERT],
    "diff": ["diff", BERT, BERT, "--isomorphism", "detailed"],
    "nest, ONNX": ["nest", LLAMA],
    "outline": ["outline", LLAMA, "-o", "small.onnx"],
    "grid": ["grid", "--graphs", BERT.parent, "--max", "24,36,48", "-o", "grid.csv"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="a checkout of the earlier release")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    args = parser.parse_args()
    checkouts, rows = (args.release.resolve(), ROOT), []
    for each in checkouts:
        compileall.compile_dir(each / "graphmine", quiet=1)  # as installing does
    with tempfile.TemporaryDirectory() as folder:
        for name in args.only:
            _, *times = [  # the first round may compile
                [
                    run(Path(folder), *COMMANDS[name], PYTHONPATH=str(each)).seconds
                    for each in checkouts
                ]
                for _ in range(args.rounds + 1)
            ]
            ratio = median(now / before for before, now in times)
            rows.append([name, *map(median, zip(*times, strict=True)), ratio])
    print(table(["command", "earlier (s)", "now (s)", "ratio"], rows))


if __name__ == "__main__":
    main()
