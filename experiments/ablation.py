"""What each guess earns: `python experiments/ablation.py FOLDER [TEXT ...]`, on a corpus's folder.

Each guess is switched off in turn, and the development half is scored again. A guess about scopes
is judged by the calls that go wrong, and by the calls that seem to differ from others of their
class. One about structure is judged by the blocks found without names.
"""

import argparse
import statistics
import warnings
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
from architectures.answers import Answers
from architectures.score_calls import match_calls, share_found_without_names
from architectures.score_report import select

import graphmine
from graphmine.analyses.nest import api, passes
from graphmine.model.graph import model_of
from graphmine.render.terminal.tables import table

MODULES, NEST = "graphmine.model.modules", "graphmine.analyses.nest"


def giving(value: object) -> Callable[..., object]:
    return lambda *_, **__: value


def without_pass(dropped: Callable[..., object]) -> tuple[str, object]:
    return f"{NEST}.api.PASSES", tuple(each for each in api.PASSES if each is not dropped)


OF_SCOPES = {
    "joins": (f"{MODULES}.forward._Guesser.joined", giving([])),
    "like the first copy": (f"{MODULES}.forward._Guesser.transplant", giving(-1)),
    "leading operators": (f"{MODULES}.forward._Guesser._leads", giving(False)),
    "before another copy": (f"{MODULES}.forward._Guesser._leads_another", giving(False)),
    "between layers": (f"{MODULES}.forward._Guesser._is_between_layers", giving(False)),
    "nameless products": (f"{MODULES}.forward.sink_products", giving(None)),
    "gaps": (f"{MODULES}.forward.close_gaps", giving(None)),
    "shared values": (f"{MODULES}.forward.hoist_shared", lambda *_: set()),
    "cells with two names": (f"{MODULES}.owners._is_called_by", giving(False)),
    "loops": (f"{MODULES}.calls._Divider._is_loop", giving(False)),
}
OF_STRUCTURE = {
    "forks": (f"{NEST}.api.add_forks", lambda proposal, *_: proposal),
    "branches without a shortcut": (f"{NEST}.forks._Branches.bare_copies", giving(())),
    "forks beside a shortcut": (f"{NEST}.forks._forks_beside_shortcuts", giving(())),
    "shared edges": (f"{NEST}.trunk._shared", lambda trunk, *_: np.zeros(len(trunk.source), bool)),
    "settings": (f"{NEST}.trunk._settings", giving({})),
    "side inputs": (f"{NEST}.trunk._side_inputs", giving({})),
    "repeats": without_pass(api.merge_repeats),
    "halves that take turns": (f"{NEST}.repeats._second_halves", giving(())),
    "layers that only add": (f"{NEST}.families.Profile.is_extended_by", giving(False)),
    "cores": without_pass(passes.drop_cores),
}


def wrong_calls(answers: Answers) -> tuple[int, int]:
    """Count the calls that are not found or invented, and those said to differ from their like."""
    graph = graphmine.Graph(model_of(answers.graph).store, answers.graph.name)  # with a new model
    amiss = sum(
        len(calls) for kind, calls in match_calls(answers, graph).items() if kind != "found"
    )
    return amiss, sum(bool(b.difference and b.module) for b in graphmine.nest(graph).blocks)


def scores(answers: Answers, measure: Callable, guesses: dict) -> dict:
    found = {"none": measure(answers)}
    for name, (target, stand_in) in guesses.items() if found["none"] is not None else ():
        with patch(target, stand_in):
            found[name] = measure(answers)
    return found if found["none"] is not None else {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="TEXT", help="only paths that hold one")
    parser.add_argument("--only", choices=("scopes", "structure"))
    parser.add_argument("--guess", action="append", help="switch off only this; may be repeated")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    named, bare = [], []
    of_scopes, of_structure = (
        {name: each[name] for name in each if name in (args.guess or each)}
        for each in (OF_SCOPES, OF_STRUCTURE)
    )
    for name, truth in select(args.folder, args.names, "development").items():
        answers = Answers(args.folder / name, truth)
        if args.only != "structure" and truth["format"] != "pt2":  # that states every call
            named.append(scores(answers, wrong_calls, of_scopes))
        if args.only != "scopes":
            bare += filter(None, [scores(answers, share_found_without_names, of_structure)])
    if named:
        rows = [
            [off, sum(each[off][0] > 0 for each in named), *np.sum([e[off] for e in named], 0)]
            for off in named[0]
        ]
        headers = ["switched off", "graphs amiss", "calls amiss", "odd calls"]
        print(f"{len(named)} graphs\n{table(headers, rows)}")
    if bare:
        rows = [[off, f"{statistics.mean(each[off] for each in bare):.1%}"] for off in bare[0]]
        print(f"{len(bare)} graphs\n{table(['switched off', 'found without names'], rows)}")


if __name__ == "__main__":
    main()
