"""`graphmine grid`: flags, folders and outputs."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

import graphmine
from graphmine.render.records import as_text
from graphmine.sweep import api
from tests.dags import chain
from tests.sweep.support import FEW, FEW_FLAGS, parse, read


def test_the_table_and_the_summary(zoo, cli):
    status, out, err = cli("--graphs", "zoo/", "--max", "24,36,48")
    assert (status, err) == (0, "")
    written = pd.read_csv("grid.csv")
    assert len(written) == 216
    kept = written.columns[:15].drop("seconds")
    pd.testing.assert_frame_equal(written[kept], graphmine.grid(zoo)[kept])
    for name, shortest in written.groupby("graph").description_length.min().items():
        (line,) = [line for line in out.splitlines() if line.startswith(name)]
        assert line.split()[1] == str(shortest)
    assert "Wrote 216 rows (2 graphs × 108 settings) to grid.csv" in out


@pytest.mark.parametrize(
    "flags",
    [["12,16"], ["12, 16"], ["12,", "16"], ["12", ",", "16"], ["１２，16"], ["12", "--max", "16"]],
)
def test_lists_survive_spaces_and_full_width_commas(zoo, cli, flags):
    assert cli("--graphs", "zoo/lenet.pb", *FEW_FLAGS[2:], "--max", *flags)[0] == 0
    assert [row["max_nodes"] for row in read()] == ["12", "16"]


def test_the_other_options_have_a_column_each(zoo, cli):
    flags = "--max none --min 3 --min-instances 2 --isomorphism detailed --scope-boundary on"
    more = "--scope-depth 2 --effort high --dataflow --phase forward --include * --exclude *loss*"
    status, out, _ = cli("--graphs", "zoo/lenet.pb", *flags.split(), *more.split())
    (row,) = read()
    assert (status, row["max_nodes"], row["scope_boundary"]) == (0, "", "True")
    assert list(row.values())[-9:-3] == ["2", "high", "True", "forward", '["*"]', '["*loss*"]']
    assert out.splitlines()[4].split() == ["lenet.pb", row["description_length"]]


@pytest.mark.parametrize("flags", [[], ["--dataflow", "--repair-scopes"]])
def test_rows_end_with_the_version_and_the_digest_of_their_result_files(zoo, cli, flags):
    (zoo / "broken.pb").touch()
    cli("--graphs", "zoo", *FEW_FLAGS, *flags, "--results", "out")
    for row in read():
        stored = [json.loads(file.read_text()) for file in Path("out", row["graph"]).glob("*.json")]
        assert len(stored) == (0 if row["error"] else 2)
        assert {row["sha256"]} == ({each["graph"]["sha256"] for each in stored} or {""})
        assert (row["graphmine"], row["repair_scopes"]) == (graphmine.__version__, str(bool(flags)))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--max 2", "every min_nodes"),
        ("--max 24,x", "'x' is not a whole number"),
        ("--max ,", "empty"),
        ("--min-instances 1,2", "at least 2"),
        ("--effort default,high", "default or high"),
        ("--jobs 0", "at least 1"),
        ("--graphs nowhere", "nowhere: cannot read"),
        ("-o nowhere/grid.csv", "nowhere/grid.csv: cannot write"),
        ("-o zoo", "it is a folder"),
        ("-o zoo/lenet.pb", "overwrite an input"),
        ("-o - --resume", "needs the table's file"),
        ("--results zoo/lenet.pb", "not a folder"),
        ("--results zoo/lenet.pb/below", "cannot write"),
        ("--results grid.csv", "need different names"),
        ("--results=", "must be a path"),
        ("--output=", "must be a path"),
        ("--plot grid.txt", "must end in .pdf"),
    ],
)
def test_mistakes_get_one_line_before_any_work(zoo, cli, mined, flags, message):
    status, out, err = cli("--graphs", "zoo", *flags.split())
    assert (status, out, mined) == (2, "", [])
    assert message in err
    assert err.count("\n") == 1
    assert [path.name for path in Path().iterdir()] == ["zoo"]


def test_a_folder_with_unrelated_and_broken_files(zoo, cli):
    (zoo / "run").mkdir()
    (zoo / "run" / "net.ckpt").write_bytes(b"\n\x05hello")
    (zoo / "run" / "train.log").write_text("epoch 1\n")
    (zoo / "run" / "cut.pb").write_bytes((zoo / "lenet.pb").read_bytes()[:5000])
    status, out, err = cli("--graphs", "zoo", *FEW_FLAGS)
    assert status == 1
    skipped, failed = err.splitlines()
    assert skipped.endswith("skipped 2 unrelated files")
    assert "2 rows failed: zoo/run/cut.pb" in failed
    assert "2 failed" in out
    rows = read()
    assert [bool(row["error"]) for row in rows] == [False] * 4 + [True] * 2
    assert [bool(row["description_length"]) for row in rows] == [True] * 4 + [False] * 2


def test_naming_only_an_unreadable_file_is_an_input_error(zoo, cli):
    Path("empty.pb").touch()
    status, _, err = cli("--graphs", "empty.pb")
    assert (status, err) == (2, "graphmine: error: empty.pb: the file is empty\n")
    assert not list(Path().glob("grid*"))
    assert cli("--graphs", "empty.pb", "zoo", *FEW_FLAGS)[0] == 1


def test_standard_output_holds_the_table_alone(zoo, cli):
    status, out, err = cli("--graphs", "zoo", *FEW_FLAGS, "-o", "-")
    assert [path.name for path in Path().iterdir()] == ["zoo"]
    assert (status, "best setting" in err) == (0, True)
    cli("--graphs", "zoo", *FEW_FLAGS)
    assert parse(out) == read()


def test_a_device_gets_no_journal(zoo, cli):
    assert cli("--graphs", "zoo", *FEW_FLAGS, "-o", os.devnull, "--resume")[0] == 2
    assert cli("--graphs", "zoo", *FEW_FLAGS, "-o", os.devnull)[0] == 0


@pytest.mark.parametrize(
    "name", ["=1+1", "+a", "-a", "@a", " =a", "＝a", "007", "1-2", "TRUE", "'"]
)
def test_what_a_spreadsheet_would_evaluate_is_marked(name):
    assert as_text(name) == f"'{name}"


def test_odd_file_names_stay_text_on_one_line(zoo, cli):
    (zoo / "alexnet.pb").rename(zoo / '=SUM(1,2)"\n.pb')
    (zoo / "lenet.pb").rename(zoo / "网络.pb")
    Path("@bad.pb").touch()
    cli("--graphs", "zoo", "@bad.pb", *FEW_FLAGS)
    rows = read()[::2]
    assert [row["graph"] for row in rows] == ["'=SUM(1,2)\"\\n.pb", "网络.pb", "'@bad.pb"]
    assert rows[2]["error"].startswith("'@bad.pb")


def test_each_result_file_is_what_mine_saves(zoo, cli):
    assert cli("--graphs", "zoo", *FEW_FLAGS, "--dataflow", "--results", "out/all")[0] == 0
    assert len(list(Path("out/all").rglob("*.json"))) == 4
    for row in read():
        graph = graphmine.load(zoo / row["graph"]).dataflow()
        graphmine.mine(graph, max_nodes=int(row["max_nodes"])).save("expected.json")
        name = f"structure-off-max{row['max_nodes']}-min3-instances2-dataflow.json"
        kept = Path("out/all", row["graph"], name).read_bytes()
        assert kept == Path("expected.json").read_bytes()
        assert json.loads(kept)["metrics"]["description_length"] == int(row["description_length"])


def test_result_files_stay_in_their_folder_and_apart(zoo):
    shutil.copytree(zoo, "out")
    names = ["../up", "up", "UP", "a?", "a*", "..", "lenet.pb", "x" * 300]
    graphmine.grid(dict.fromkeys(names, chain()), **FEW, results="out")
    assert len(list(Path("out").rglob("*.json"))) == len(list(Path().rglob("*.json"))) == 16


def test_failures_tell_graphs_of_one_name_apart(zoo, cli):
    for name in ("a", "b"):
        Path(name).mkdir()
        shutil.copyfile(zoo / "lenet.pb", Path(name, "net.pb"))
    flags = *FEW_FLAGS, "--include", "nothing"
    first, second = cli("--graphs", "a", "b", *flags)[2].splitlines()
    assert "2 rows failed: a/net.pb: the selection" in first
    assert "2 rows failed: b/net.pb: the selection" in second
    with pytest.raises(graphmine.GraphmineError, match=r"^x: the graph has no backward"):
        graphmine.grid({"x": chain(), "y": chain()}, phase="backward")


def test_the_table_may_lie_in_a_new_folder_of_results(zoo, cli):
    assert cli("--graphs", "zoo", *FEW_FLAGS, "--results", "out", "-o", "out/grid.csv")[0] == 0
    assert len(read("out/grid.csv")) == 4


def test_a_blocked_subfolder_of_results_is_refused_before_any_work(zoo, mined):
    with pytest.raises(graphmine.GraphmineError, match=r"lenet\.pb: cannot write: it is not a f"):
        graphmine.grid({"lenet.pb/net": chain()}, results=zoo)
    assert not mined


@pytest.mark.parametrize("option", ["output", "results"])
@pytest.mark.parametrize("value", [True, b"out", "a\0"])
def test_an_output_that_is_no_path_is_refused(zoo, option, value):
    with pytest.raises(graphmine.GraphmineError, match=f"{option} .* must be a path"):
        graphmine.grid(chain(), **{option: value})


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_nodes": None},
        {"max_nodes": [4, None], "scope_boundary": [True, False], "scope_depth": [2, None]},
        {"exclude": ['a,"b"', "网\r"], "phase": "forward", "dataflow": True},
    ],
)
@pytest.mark.parametrize("other", ["alexnet.pb", "broken.pb"])
@pytest.mark.filterwarnings("ignore:.*(failed|matches)")
def test_the_file_and_the_journal_hold_what_pandas_and_json_write(zoo, options, other):
    (zoo / "broken.pb").touch()
    graphs = {'a,"b"': zoo / "lenet.pb", "": zoo / other}
    table = graphmine.grid(graphs, **FEW | options, output="grid.csv")
    assert Path("grid.csv").read_bytes() == table.to_csv(index=False, lineterminator="\n").encode()
    assert table.graph_size.dtype == ("Int64" if other == "broken.pb" else "int64")
    lines = Path("grid.csv.journal").read_text().splitlines()
    assert len(lines) == table.error.isna().sum()
    assert [json.dumps(json.loads(line), separators=(",", ":")) for line in lines] == lines


def test_models_are_searched_for_data_files_only_if_a_file_is_at_stake(zoo, cli, monkeypatch):
    searches = []
    monkeypatch.setattr(api, "parts_of", lambda *files: searches.append(files) or files)
    for _ in ("new files", "a sweep's own"):
        assert (cli("--graphs", "zoo", *FEW_FLAGS)[0], searches) == (0, [])
    Path("grid.csv").write_text("weights, perhaps")
    assert (cli("--graphs", "zoo", *FEW_FLAGS)[0], len(searches)) == (0, 1)
