"""The tables of `nest` and `scopes` fit a terminal, and no two of their rows read alike."""

import re

import pytest

from graphmine.analyses.costs.api import ledger_of
from graphmine.analyses.scopes.api import scopes
from graphmine.cli.main import main
from graphmine.render.terminal.nest import tree_lines
from tests.dags import GRAPHS

pytestmark = pytest.mark.filterwarnings("ignore::graphmine.errors.GraphmineWarning")


def test_updates_that_differ_only_in_their_bookkeeping_are_one_row(nested):
    hierarchy = nested("bert_finetune")
    updates = [b for b in hierarchy.blocks if b.phase == "optimizer" and len(b.operators) == 3]
    assert len({block.pattern for block in updates}) > 1
    lines = tree_lines(hierarchy, ledger=ledger_of(hierarchy.graph))
    (row,) = (line.split() for line in lines if "ClipByNorm" in line)
    assert row[1:4] == ["ClipByNorm+AdamWeightDecay+…", str(len(updates)), "3"]


def test_a_mean_has_no_part_of_a_parameter_or_a_byte(nested):
    hierarchy = nested("resnet50")
    lines = tree_lines(hierarchy, 9, ledger_of(hierarchy.graph))
    figures = re.findall(r" ≥?([\d.]+)(?: B)? +(?:-|[<>]?\d+%)", "\n".join(lines))
    assert len(figures) > 50 and all(figure.isdigit() for figure in figures)


@pytest.mark.parametrize("listed", ["3", "all"])
def test_long_scopes_are_broken_and_stay_whole(real, capsys, listed):
    path = str(GRAPHS / "bert_finetune.pb")
    assert main(["scopes", path, "--phase", "forward", "--list", listed]) == 0
    text = capsys.readouterr().out
    assert max(map(len, text.splitlines())) <= 120
    first = scopes(real("bert_finetune").phase("forward"))["scopes"][0][1]
    assert first.removeprefix("Default/network-BertCLS/") in re.sub(r"/\n +", "/", text)
