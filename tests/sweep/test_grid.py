"""`graphmine.grid`: its rows, its inputs and how it shares out the work."""

import gc
import shutil
import threading
import weakref
from dataclasses import asdict, fields
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest

import graphmine
from graphmine import GraphmineError, GraphmineWarning
from graphmine.analyses import lowering
from graphmine.analyses.mine import solve
from graphmine.model import gathering
from graphmine.options import Options
from graphmine.sweep import api, work
from graphmine.sweep.settings import expand, into_batches
from tests.dags import GRAPHS, chain
from tests.sweep.support import FEW


def options_of(row):
    swept = [each.name for each in fields(Options) if each.name != "commutative"]
    return {name: None if pd.isna(row[name]) else row[name] for name in swept}


@cache
def metrics_of(graph, **options):
    return asdict(graphmine.mine(graph, **options).metrics)


def assert_rows_equal_mine(table, graph):
    for row in table.to_dict("records"):
        metrics = metrics_of(graph, **options_of(row))
        assert {name: row[name] for name in metrics} == metrics


def test_the_default_grid_has_the_documented_columns_and_order(real):
    table = graphmine.grid(GRAPHS / "lenet.pb")
    assert " ".join(table.columns) == (
        "graph isomorphism scope_boundary max_nodes min_nodes min_instances seconds graph_size "
        "patterns mean_instances mean_size mdl compression_ratio folded_size description_length "
        "error scope_depth effort dataflow phase include exclude repair_scopes graphmine sha256"
    )
    lists = ["structure", "detailed"], [True, False], [24, 36, 48], [3, 4, 5], [2, 3, 4]
    assert list(table.iloc[:, :6].itertuples(index=False)) == list(product(["lenet.pb"], *lists))
    assert table.error.isna().all()
    assert (table.seconds >= 0).all()
    assert_rows_equal_mine(table, real("lenet"))


@pytest.mark.parametrize("jobs", [1, 2, 16])
def test_rows_that_share_work_equal_mine_whatever_the_jobs(real, jobs):
    limits = [36, None, 5, 13, 24]
    table = graphmine.grid(real("resnet50"), **FEW | {"max_nodes": limits}, jobs=jobs)
    assert table.max_nodes.fillna(0).tolist() == [limit or 0 for limit in limits]
    assert table.description_length.nunique() > 2
    assert_rows_equal_mine(table, real("resnet50"))


def test_effort_depth_and_selection_reach_the_miner_and_their_columns(real):
    table = graphmine.grid(
        GRAPHS / "alexnet.pb",
        **FEW | {"scope_boundary": [True, False], "max_nodes": 8},
        scope_depth=[1, None],
        effort="high",
        dataflow=True,
        phase="forward",
        exclude="*loss*",
    )
    assert table.scope_boundary.tolist() == [True, True, False]
    assert table.scope_depth.fillna(0).tolist() == [1, 0, 0]
    last = table.iloc[-1]
    assert last["effort":"phase"].tolist() == ["high", True, "forward"]
    assert (last.include, last.exclude) == (None, '["*loss*"]')
    part = real("alexnet").dataflow().phase("forward").select(exclude="*loss*")
    assert_rows_equal_mine(table, part)


def test_a_graph_keeps_the_selection_that_it_has(real):
    table = graphmine.grid(real("alexnet").dataflow(), **FEW, phase="forward")
    assert table.dataflow.all()
    assert set(table.graph_size) == {len(real("alexnet").dataflow().phase("forward"))}


def test_paths_graphs_and_dags_mix_and_get_distinct_names(zoo, real):
    given = [chain(), zoo, real("lenet"), chain("AB"), chain("", "empty")]
    table = graphmine.grid(given, **FEW).drop_duplicates("graph")
    names = ["graph", "alexnet.pb", "lenet.pb", "lenet.pb (2)", "graph (2)", "empty"]
    assert table.graph.tolist() == names
    assert table.graph_size.tolist() == [13, 105, 76, 76, 2, 0]
    named = graphmine.grid({"a": zoo / "lenet.pb", "b": chain()}, **FEW)
    assert named.graph.tolist() == ["a", "a", "b", "b"]


def test_names_have_only_the_folders_that_tell_them_apart(zoo):
    for folder in ("a/v1", "b/v1", "b/v2"):
        (zoo / folder).mkdir(parents=True)
        shutil.copy(zoo / "lenet.pb", zoo / folder / "网络.PB")
    names = graphmine.grid([zoo, zoo / "lenet.pb"], **FEW).graph.unique().tolist()
    assert names == ["a/v1/网络.PB", "alexnet.pb", "b/v1/网络.PB", "v2/网络.PB", "lenet.pb"]


def test_values_come_in_any_container_and_count_once():
    expected = expand(max_nodes=[4, 8])
    for values in ([4, 8, 4], range(4, 9, 4), {8, 4}, np.array([4, 8]), pd.Series([4, 8])):
        assert expand(max_nodes=values) == expected
    assert {each.max_nodes for each in expand(max_nodes=None)} == {None}
    assert {each.min_nodes for each in expand(max_nodes=np.int64(4))} == {3, 4}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_nodes": 2}, "every min_nodes"),
        ({"max_nodes": []}, "at least one value"),
        ({"max_nodes": "24,36"}, "whole number"),
        ({"max_nodes": [24, 0]}, "at least 1"),
        ({"min_instances": [2, 1]}, "at least 2"),
        ({"scope_boundary": "off"}, "True or False"),
        ({"scope_boundary": False, "scope_depth": 2}, "needs the scope boundary"),
        ({"isomorphism": ["structure", "exact"]}, "structure or detailed"),
        ({"effort": ["default", "high"]}, "default or high"),
        ({"jobs": 0}, "at least 1"),
        ({"jobs": 2, "scheduler": "tcp://host:8786"}, "no effect"),
        ({"resume": True}, "needs the table's file"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(GraphmineError, match=message):
        graphmine.grid(chain(), **options)


@pytest.mark.parametrize("graphs", [[], "", 3, None, "missing.pb"])
def test_wrong_graphs_are_refused(zoo, graphs):
    with pytest.raises(GraphmineError):
        graphmine.grid(graphs)


def test_a_failing_setting_costs_only_its_own_row(mined, monkeypatch):
    solve_all = work.solve_all

    def flawed(graph, settings, stop, spread=map):
        for options, solution in zip(settings, solve_all(graph, settings, stop), strict=True):
            if options.max_nodes == 4:
                raise MemoryError
            yield solution

    monkeypatch.setattr(work, "solve_all", flawed)
    with pytest.warns(GraphmineWarning, match="1 row failed: graph: out of memory"):
        table = graphmine.grid(chain(), **FEW | {"max_nodes": [3, 4, 5]}, jobs=1)
    assert table.error.fillna("").tolist() == ["", "out of memory", ""]
    assert table.description_length.fillna(0).tolist() == [10, 0, 8]


def test_each_graph_is_loaded_once_and_few_are_held(zoo, monkeypatch):
    for number in range(20):
        shutil.copy(zoo / "lenet.pb", zoo / f"{number}.pb")
    loads, alive, held = [], weakref.WeakSet(), []
    load, lock = gathering.load, threading.Lock()

    def spy(path, op):
        with lock:
            loads.append(path.name)
            alive.add(graph := load(path))
            held.append(len(alive))
        return graph

    monkeypatch.setattr(gathering, "load", spy)
    gc.disable()  # graphs must go at once, not at the next collection
    try:
        graphmine.grid(zoo, **FEW | {"min_instances": [2, 3, 4]}, jobs=3)
    finally:
        gc.enable()
    assert sorted(loads) == sorted(path.name for path in zoo.iterdir())
    assert max(held) <= 3


def test_threads_prepare_a_graph_once_for_each_mode_and_boundary(mined, monkeypatch):
    lower, calls = lowering.lower, []
    monkeypatch.setattr(lowering, "lower", lambda *given: calls.append(1) or lower(*given))
    graphmine.grid(GRAPHS / "resnet50.pb", max_nodes=3, min_nodes=3, jobs=12)
    assert len(calls) == 4


def test_the_largest_graph_goes_first(zoo, mined):
    graphmine.grid([zoo / "lenet.pb", chain(), zoo / "alexnet.pb"], **FEW, jobs=1)
    assert [name for name, _ in mined[::2]] == ["alexnet.pb", "lenet.pb", "graph"]


def test_settings_that_share_a_search_are_one_batch():
    settings = expand(min_nodes=[2, 3, 4, 5, 6])
    batches = into_batches(settings)
    assert sorted(map(len, batches)) == [9] * 4 + [36] * 4
    assert sorted(settings.index(each) for batch in batches for each in batch) == [*range(180)]
    assert all(batch == sorted(batch, key=lambda each: each.max_nodes) for batch in batches)


def test_one_graph_keeps_every_worker_busy(monkeypatch):
    work.warm_up()
    run_stages, everyone = solve.run_stages, threading.Barrier(32, timeout=60)
    searchers = set()

    def spy(*arguments):
        if threading.current_thread() not in searchers:
            searchers.add(threading.current_thread())
            everyone.wait()
        return run_stages(*arguments)

    monkeypatch.setattr(solve, "run_stages", spy)
    assert graphmine.grid(GRAPHS / "lenet.pb", jobs=32).error.isna().all()
    assert len(searchers) == 32


def test_cores_that_find_no_graph_left_join_the_last(zoo, monkeypatch):
    work.warm_up()
    run_stages, everyone = solve.run_stages, threading.Barrier(4, timeout=60)
    searchers = set()

    def spy(dag, *arguments):
        if len(dag.ops) == 105 and threading.current_thread() not in searchers:  # AlexNet
            searchers.add(threading.current_thread())
            everyone.wait()
        return run_stages(dag, *arguments)

    monkeypatch.setattr(solve, "run_stages", spy)
    table = graphmine.grid([zoo, *(chain() for _ in range(5))], **FEW, jobs=4)
    assert (len(searchers), table.error.isna().all()) == (4, True)


def test_jobs_default_to_the_usable_cores(monkeypatch):
    asked, run_locally = [], api.run_locally

    def spy(jobs, workers, *rest):
        asked.append(workers)
        run_locally(jobs, workers, *rest)

    monkeypatch.setattr(api, "run_locally", spy)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib counts it with affinity and cgroups
    graphmine.grid(chain(), **FEW)
    assert asked == [1]


def test_progress_is_drawn_only_for_someone_watching(capsys, monkeypatch):
    graphmine.grid(chain(), **FEW)
    assert "2/2" not in capsys.readouterr().err
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    graphmine.grid(chain(), **FEW)
    assert "2/2" in capsys.readouterr().err
    graphmine.grid(chain(), **FEW, progress=False)
    assert not capsys.readouterr().err


def test_the_largest_limit_stays_exact_beside_no_limit():
    setting = {"min_nodes": 3, "min_instances": 2, "jobs": 1}
    table = graphmine.grid(chain(), max_nodes=[None, 2**63 - 1], **setting)
    assert set(table.max_nodes.dropna()) == {2**63 - 1}
    with pytest.raises(GraphmineError, match="max_nodes is too large"):
        graphmine.grid(chain(), max_nodes=2**63, **setting)
