"""Repaired scopes, on real training steps and on small graphs whose true scopes are known."""

import warnings

import pytest

import graphmine
from graphmine import Graph, GraphmineWarning
from graphmine.cli.main import main
from tests.dags import GRAPHS, real, repeat
from tests.readers.samples import FIXTURES

LAYER = """
    n{i} = Norm(s{p}, layers.{i}.norm.weight) @Default/layers/{i}-Block/norm
    m{i} = MatMul(n{i}, layers.{i}.fc.weight) @Default/layers/{i}-Block/fc
    a{i} = Act(m{i}) @Default/layers/{i}-Block/act
    o{i} = MatMul(a{i}, layers.{i}.out.weight) @Default/layers/{i}-Block/out
    s{i} = Add(o{i}, s{p}) @Default/layers/{i}-Block
"""


def layers():
    dag = repeat(LAYER, 4)
    dag.add_node("s0", kind="operator", op="Embed", scope="Default/embed")
    dag.add_node("head", op="Head", scope="Default/head")
    dag.add_edge("s4", "head", port=0)
    return dag


def scopes_of(graph):
    nodes = graph.to_networkx().nodes(data=True)
    return {name: data["scope"] for name, data in nodes if data["kind"] == "operator"}


@pytest.mark.parametrize("collapsed", ["", "a", "s", "m", "as", "mos", "amos"])
def test_scopes_collapsed_onto_the_first_layer_come_back(collapsed):
    dag = layers()
    true = scopes_of(Graph.from_networkx(dag))
    for name in (f"{letter}{layer}" for letter in collapsed for layer in range(1, 5)):
        dag.nodes[name]["scope"] = true[f"{name[0]}1"]
    assert scopes_of(Graph.from_networkx(dag).repair_scopes()) == true


def test_erased_scopes_come_from_the_weights():
    dag = layers()
    for name in dag:
        dag.nodes[name]["scope"] = ""
    found = scopes_of(Graph.from_networkx(dag).repair_scopes())
    assert [found[f"m{layer}"] for layer in range(1, 5)] == [f"layers.{i}/fc" for i in range(1, 5)]
    assert [found[f"{op}{i}"] for i in (1, 2, 3) for op in "as"] == [
        f"layers.{i}" for i in (1, 2, 3) for _ in "as"
    ]


@pytest.mark.parametrize("phase", ["forward", "backward"])
@pytest.mark.parametrize("dataflow", [True, False])
def test_bert_has_one_class_of_twelve_layers(phase, dataflow):
    graph = real("bert_finetune").repair_scopes().phase(phase)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        table = graphmine.scopes(graph.dataflow() if dataflow else graph)
    assert table[table.cell == "BertEncoderCell"]["count"].tolist() == [12]


def test_each_gradient_of_a_batch_norm_lies_with_the_one_whose_weight_it_reads():
    dag = real("resnet50").dataflow().repair_scopes().to_networkx()
    scopes = {}
    for name, op in dag.nodes(data="op"):
        if op == "BatchNormGrad":
            (gamma,) = (each for each in dag.predecessors(name) if each.endswith(".gamma"))
            (forward,) = (each for each in dag[gamma] if dag.nodes[each]["op"] == "BatchNorm")
            scopes[dag.nodes[name]["scope"]] = dag.nodes[forward]["scope"]
    assert len(scopes) == 53
    assert all(own == f"Gradients/{forward}/Grad_BatchNorm" for own, forward in scopes.items())


def test_only_scopes_change_and_the_order_of_filters_does_not_matter():
    graph, glob = real("resnet50"), "Gradients/*/layer2-*"
    before, after = graph.to_networkx(), graph.repair_scopes().to_networkx()
    assert list(before.edges(data=True)) == list(after.edges(data=True))
    assert dict(before.nodes(data="op")) == dict(after.nodes(data="op"))
    with pytest.warns(GraphmineWarning, match="collapsed.*--repair-scopes"):
        picked = graph.select(include=glob)
    assert picked.repair_scopes().sha256 == graph.repair_scopes().select(include=glob).sha256
    types = [op for _, op in picked.repair_scopes().to_networkx().nodes(data="op")]
    assert types.count("BatchNormGrad") == 13


def test_a_result_records_the_flag(tmp_path, capsys):
    graph, path = str(GRAPHS / "resnet50.pb"), str(tmp_path / "result.json")
    assert main(["mine", graph, "--repair-scopes", "--scope-boundary", "on", "-o", path]) == 0
    assert "scopes repaired" in capsys.readouterr().out
    assert main(["verify", graph, path]) == 0
    table = graphmine.grid(graph, max_nodes=36, min_nodes=3, min_instances=2, repair_scopes=True)
    stored = graphmine.load_result(path, graph).metrics.description_length
    assert table.repair_scopes.all() and table.description_length[0] == stored


def test_modules_are_found_through_the_calls_of_a_lazy_inline_step(capsys):
    hierarchy = graphmine.nest(FIXTURES / "lazy.mindir")
    nodes = hierarchy.graph.to_networkx().nodes
    layers = [block for block in hierarchy.blocks if block.name == "Block"]
    calls = [b for b in layers if any(nodes[name]["op"] == "Call" for name in b.operators)]
    assert [b.module for b in calls] == [f"layers.{i}" for i in (0, 1, 2, 3, 3, 2, 1, 0)]
    for body, per_weight in zip((b for b in layers if b not in calls), (1, 2), strict=True):
        inner = [
            b for b in hierarchy.blocks if b.name == "Lin" and b.operators[0] in body.operators
        ]
        products = [sum(nodes[name]["op"] == "MatMul" for name in b.operators) for b in inner]
        assert products == [per_weight] * 7
    assert main(["nest", str(FIXTURES / "lazy.mindir")]) == 0
    bodies = [line for line in capsys.readouterr().out.splitlines() if "body: Block" in line]
    assert [line.split()[-1] for line in bodies] == ["layers.*"] * 2
