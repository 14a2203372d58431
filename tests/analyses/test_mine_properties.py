"""Seeded property tests, against `verify` and brute force."""

import csv
import random
import threading
from functools import cache
from itertools import product
from statistics import geometric_mean, mean

import networkx as nx
import pytest

import graphmine
from experiments.optimum import optimum, small_dag
from graphmine.analyses.mine import solve
from graphmine.analyses.mine.api import solve_all
from graphmine.kernels.jit import new_stop
from graphmine.options import Options
from tests.dags import GRAPHS, random_dag, real, shuffled

NAMES = sorted(path.stem for path in GRAPHS.glob("*.pb"))


def length(graph, **options):
    return graphmine.mine(graph, **options).metrics.description_length


@pytest.mark.parametrize("batch", range(10))
def test_results_on_random_dags_are_valid(batch):
    found = 0
    for seed in range(20 * batch, 20 * batch + 20):
        draw, graph = random.Random(seed), graphmine.Graph.from_networkx(random_dag(seed))
        boundary = draw.random() < 0.3
        result = graphmine.mine(
            graph,
            max_nodes=draw.choice([4, 5, 9, 36, None]),
            min_nodes=draw.randint(1, 4),
            min_instances=draw.randint(2, 3),
            scope_boundary=boundary,
            scope_depth=draw.choice([None, 2]) if boundary else None,
            isomorphism=draw.choice(["structure", "detailed"]),
        )
        graphmine.verify(graph, result)
        savings = [pattern.saving for pattern in result.patterns]
        assert savings == sorted(savings, reverse=True)
        assert all(saving > 0 for saving in savings)
        found += len(savings)
    assert found > 5


@pytest.mark.parametrize("ports", [True, False])
@pytest.mark.parametrize("seed", range(15))
def test_planted_repeats_are_found(seed, ports):
    draw = random.Random(seed)
    size, copies = draw.randint(4, 20), draw.randint(3, 9)
    block = [
        (
            draw.choice("ABCD"),
            [draw.randrange(node) for _ in range(draw.randint(1, 2) * bool(node))],
        )
        for node in range(size)
    ]
    dag = nx.MultiDiGraph()
    for copy in range(copies):
        dag.add_node(f"glue{copy}", op=f"Glue{copy}")
        if copy:
            dag.add_edge((copy - 1, draw.randrange(size)), f"glue{copy}", port=0 if ports else None)
        for node, (op, inputs) in enumerate(block):
            dag.add_node((copy, node), op=op)
            for port, source in enumerate([(copy, each) for each in inputs] or [f"glue{copy}"]):
                dag.add_edge(source, (copy, node), port=port if ports else None)
    assert length(shuffled(dag, seed, rename=True)) <= size + 2 * copies


def test_small_dags_come_close_to_the_optimum():
    dags = [small_dag(seed) for seed in range(25)]
    least = [optimum(dag) for dag in dags]
    gaps = [length(dag) / bound - 1 for dag, bound in zip(dags, least, strict=True)]
    assert sum(bound < len(dag) for dag, bound in zip(dags, least, strict=True)) > 5
    assert min(gaps) == 0
    assert mean(gaps) < 0.02


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("mode", ["structure", "detailed"])
@pytest.mark.parametrize("boundary", [True, False])
def test_results_on_real_graphs_are_valid(name, mode, boundary):
    result = graphmine.mine(real(name), isomorphism=mode, scope_boundary=boundary)
    graphmine.verify(real(name), result)
    assert result.patterns or len(real(name)) < 200


@cache
def lengths_by_limit(name):
    """Return a real graph's description length under each limit, with the boundary off."""
    limits = [8, 16, 20, 24, 30, 32, 36, 40, 48, 64, 100, None]
    frame = graphmine.grid(
        real(name),
        max_nodes=limits,
        min_nodes=3,
        min_instances=2,
        scope_boundary=False,
        isomorphism="structure",
    )
    return frame.description_length.set_axis([str(limit).lower() for limit in limits])


def test_real_graphs_reach_their_targets():
    with (GRAPHS.parent / "experiments" / "targets.csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if row["graph"].startswith("ms2/")]
    ratios = []
    for row in rows:
        name = row["graph"].removeprefix("ms2/").removesuffix(".pb")
        if row["scope_boundary"] == "on":
            found = length(real(name), max_nodes=int(row["max_nodes"]), scope_boundary=True)
        else:
            found = lengths_by_limit(name)[row["max_nodes"]]
        assert len(real(name)) == int(row["graph_size"])
        ratios.append(found / int(row["description_length"]))
    assert max(ratios) <= 1.05
    assert geometric_mean(ratios) <= 0.97


@pytest.mark.parametrize("name", NAMES)
def test_a_higher_limit_is_never_much_worse(name):
    lengths = lengths_by_limit(name)
    assert (lengths <= 1.03 * lengths.cummin()).all()


def worst_loss(graph, **settings):
    """Return the most by which a row of the grid is longer than a stricter one, as a ratio."""
    rows = list(graphmine.grid(graph, **settings).itertuples())
    return max(
        loose.description_length / strict.description_length
        for loose, strict in product(rows, repeat=2)
        if strict.min_nodes >= loose.min_nodes
        and strict.min_instances >= loose.min_instances
        and strict.max_nodes <= loose.max_nodes
        and strict.scope_boundary >= loose.scope_boundary
        and strict.isomorphism in (loose.isomorphism, "detailed")
    )


@pytest.mark.parametrize("name", ["lenet", "alexnet", "bert_finetune", "bert_pretrain"])
def test_no_row_is_much_longer_than_a_stricter_one(name):
    assert worst_loss(real(name)) <= 1.015


def test_no_row_loses_to_a_larger_minimum_size_on_a_large_graph():
    settings = {"min_instances": 2, "scope_boundary": False, "isomorphism": "structure"}
    assert worst_loss(real("bert_pretrain"), **settings) == 1


@pytest.mark.parametrize("name", ["lenet", "alexnet"])
def test_at_high_effort_no_row_is_longer_than_a_stricter_one(name):
    assert worst_loss(real(name), effort="high") == 1


def test_high_effort_uses_several_cores_and_gives_the_same_on_any_number(monkeypatch):
    run_stages, threads = solve.run_stages, set()

    def spy(*arguments):
        threads.add(threading.current_thread())
        return run_stages(*arguments)

    monkeypatch.setattr(solve, "run_stages", spy)
    graph, results = real("resnet50").dataflow().phase("forward"), []
    for cores in (1, 3, 16):
        threads.clear()
        monkeypatch.setattr("joblib.cpu_count", lambda cores=cores: cores)
        results.append(graphmine.mine(graph, effort="high").patterns)
        assert min(cores, 2) <= len(threads) <= cores
    assert results[0] == results[1] == results[2]


def test_high_effort_is_never_worse_and_sometimes_better():
    graphs = [real("resnet50"), *(random_dag(seed) for seed in range(6))]
    gains = [
        length(each, max_nodes=24) - length(each, max_nodes=24, effort="high") for each in graphs
    ]
    assert min(gains) >= 0
    assert max(gains) > 0


@pytest.mark.filterwarnings("ignore:.*shapes are unknown")
def test_the_patient_island_brings_the_default_close_to_high_effort():
    graph = graphmine.load(GRAPHS.parent / "tests" / "fixtures" / "blocks" / "mintvit.pb")
    result = graphmine.mine(graph)
    graphmine.verify(graph, result)
    default, high = result.metrics.description_length, length(graph, effort="high")
    assert high <= default <= 1.02 * high  # the nine short searches alone lose 3%
    assert length(graph, min_nodes=2) <= default


@pytest.mark.parametrize("name", ["alexnet", "bert_finetune", "bert_pretrain"])
def test_limits_that_share_work_get_what_they_would_alone(name):
    settings = [Options(max_nodes=limit) for limit in (5, 12, 22, 24, 30, 48, 70)]
    together = solve_all(real(name), settings, new_stop())
    for options, shared in zip(settings, together, strict=True):
        (alone,) = solve_all(real(name), [options], new_stop())
        assert [t.tolist() for t in shared.patterns] == [t.tolist() for t in alone.patterns]


@pytest.mark.parametrize("name", ["resnet50", "bert_finetune"])
def test_with_one_final_operator_neither_order_nor_names_change_the_metrics(name):
    other = shuffled(real(name).to_networkx(), 1, rename=True)
    assert graphmine.mine(other).metrics == graphmine.mine(real(name)).metrics


@pytest.mark.parametrize("seed", range(12))
def test_the_order_of_nodes_never_changes_the_result_file(seed, tmp_path):
    dag = random_dag(seed)
    graphmine.mine(dag).save(tmp_path / "a.json")
    graphmine.mine(shuffled(dag, seed)).save(tmp_path / "b.json")
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()
