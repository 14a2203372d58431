"""Parameters, calls and selections: nothing counts twice, and nothing is left out."""

import math

import pytest

import graphmine
from graphmine import GraphmineWarning, costs
from graphmine.analyses.costs.api import ledger_of
from graphmine.analyses.costs.ledger import Cost
from graphmine.model.graph import model_of
from tests.analyses.costs.support import FIXTURES, single
from tests.dags import parse

LENET = 6 * 25 + 16 * 6 * 25 + 401 * 120 + 121 * 84 + 85 * 10  # its convolutions have no bias
PRODUCT = 2 * 4**3


def squares(text):
    """A graph in which every value is a 4 x 4 matrix."""
    dag = parse(text)
    for node in dag.nodes.values():
        node["outputs"] = [("float32", (4, 4))]
    return graphmine.Graph.from_networkx(dag)


@pytest.fixture
def model(tmp_path):
    """Saves a model that is given in ONNX's text syntax."""
    onnx = pytest.importorskip("onnx", reason="needs the onnx extra")

    def save(text):
        header = '<ir_version: 10, opset_import: ["": 18, "my": 1]>'
        onnx.save(onnx.parser.parse_model(header + text), tmp_path / "model.onnx")
        return graphmine.load(tmp_path / "model.onnx")

    return save


def test_inputs_and_optimizer_state_are_no_parameters(real):
    for graph in real("lenet"), real("lenet").dataflow(), FIXTURES / "lenet_ms1.pb":
        assert costs(graph).parameters.sum() == LENET
    assert costs(real("lenet").phase("optimizer")).parameters.sum() == LENET


def test_running_statistics_are_no_parameters(real):
    dag = real("resnet50").dataflow().to_networkx()
    updates = [name for name, op in dag.nodes(data="op") if op == "ApplyMomentum"]
    trained = [source for source, _, port in dag.in_edges(updates, data="port") if port == 0]
    elements = sum(math.prod(dag.nodes[name]["outputs"][0][1]) for name in trained)
    assert costs(real("resnet50")).parameters.sum() == elements


def test_a_tied_weight_counts_once_in_any_total():
    graph = squares("a = MatMul(x, net.w); b = MatMul(a, net.w); c = MatMul(b, net.v)")
    assert costs(graph).parameters.to_dict() == {"a": 16, "b": 0, "c": 16}
    ledger = ledger_of(graph)
    assert [ledger.named(names).parameters.value for names in ("b", "ab", "bc")] == [16, 16, 32]


def test_a_selection_keeps_the_rows_of_the_whole(real):
    whole = costs(real("resnet50"))
    part = costs(
        real("resnet50").dataflow().phase("forward").repair_scopes().select(include="*/layer2-*")
    )
    assert part.parameters.sum() > 0
    assert part.equals(whole.loc[part.index])


def test_a_call_counts_its_body_and_a_body_all_its_runs():
    graph = squares(
        "a = Call(x) calls f; b = Call(a) calls f; c = Call(b) calls g\n"
        "f1 = Call(p) in f calls g; f2 = Call(f1) in f calls g; g1 = MatMul(q, q) in g"
    )
    frame, ledger = costs(graph), ledger_of(graph)
    assert frame.flops["g1"] == frame.flops.sum() == ledger.whole.flops.value == 5 * PRODUCT
    assert frame.bytes.sum() == 5 * 64
    for names, runs in (["a"], 2), (["c"], 1), (["f1"], 2), (["a", "f1"], 3), (["a", "g1"], 5):
        assert ledger.named(names).flops == Cost(runs * PRODUCT)


def test_a_recursive_call_counts_per_turn():
    graph = squares("a = Call(x) calls f; f1 = MatMul(p, p) in f; f2 = Call(f1) in f calls f")
    with pytest.warns(GraphmineWarning, match="how often a loop turns"):
        assert ledger_of(graph).named("a").flops.varies == (0, 0, PRODUCT, PRODUCT)


@pytest.mark.parametrize("name", ["branches.ir", "branches.mindir", "branches_early.ir"])
def test_weights_are_followed_into_branches(name):
    whole = ledger_of(graphmine.load(FIXTURES / name)).whole
    assert whole.parameters == Cost(2 * (4 + 2))
    assert whole.flops == Cost(8)  # whichever branch is taken


def test_a_backward_call_reads_the_weights_that_its_closure_holds():
    graph = graphmine.load(FIXTURES / "lazy.mindir")
    ledger, model = ledger_of(graph), model_of(graph)
    calls = [model.store.names[run.node] for run in model.runs]
    layer = 4 * 32 * 32 + 3 * 32 * 64 + 2 * 32
    assert [ledger.named([call]).parameters for call in calls] == [Cost(layer)] * 8
    assert ledger.named(calls[4:]).parameters == Cost(4 * layer)
    assert ledger.named([calls[0], calls[-1]]).parameters == Cost(layer)  # the same layer's


def test_a_call_of_a_chosen_branch_reads_the_weights_of_all_branches():
    graph = graphmine.load(FIXTURES / "branches.mindir")
    model = model_of(graph)
    call = model.store.names[model.runs[0].node]
    assert ledger_of(graph).named([call]).parameters == Cost(2 * (4 + 2))


def test_results_that_anf_ir_gives_no_shape_are_as_large_as_their_operands(real):
    graph = real("resnet50")
    table, types = costs(graph), dict(graph.to_networkx().nodes(data="op"))
    sizes = table.bytes.groupby(types).sum()
    channels = 1660  # of all normalisations, which each return an image and four statistics
    assert sizes["BatchNorm"] == sizes["Conv2D"] + 4 * 4 * channels
    assert table.bytes.sum(skipna=False) == 3_883_304
    # The plan leaves out views, what the optimizer writes, the loss, and the unread batch means.
    other = sizes[["Flatten", "Reshape", "ApplyMomentum", "AssignAdd"]].sum() + 4 + 4 * channels
    assert graphmine.frequent(graph, plan=True, top=1).attrs["bytes"] == table.bytes.sum() - other
    table = costs(real("bert_finetune"))
    updates = table.bytes[table.index.str.contains("/AdamWeightDecay-op")]
    assert updates.sum(skipna=False) == 3 * 4 * table.parameters.sum()  # with two moments each


def test_a_lower_bound_has_all_outputs_of_known_size():
    graph = graphmine.Graph.from_networkx(single("TopK", [(9,)], [(3,), ("k",)]))
    assert ledger_of(graph).whole.bytes == Cost(3 * 4, partial=True)
    assert costs(graph).bytes.isna()["y"]


def test_a_lost_body_leaves_the_flops_open():
    with pytest.warns(GraphmineWarning) as caught:
        whole = ledger_of(graphmine.load(FIXTURES / "control_flow.pb")).whole
    assert "calls of an unknown body: Call (4)" in str(caught[-1].message)
    assert whole.flops.partial
    assert whole.parameters == Cost(5 * (256 + 16) + 32 + 2)  # the optimizer shows them all


def test_an_exporters_constants_are_no_parameters(model):
    graph = model("""g (float[1, 2] x) => (float[2] y)
        <float[2, 2] val_1 = {1, 2, 3, 4}, float[2] b = {1, 2}, float eps = {1},
         float[2] val_2 = {1, 2}, int64[1] to = {2}> {
        w = Identity(val_1)  m = MatMul(x, w)  n = MatMul(m, val_1)  a = Add(n, b)
        e = Add(a, eps)  s = Mul(e, val_2)  y = Reshape(s, to) }""")
    assert costs(graph).parameters.sum() == 4 + 2
    assert ledger_of(graph).named("m").parameters.value == 4


def test_each_branch_of_an_if_reads_its_own_weights(model):
    graph = model("""g (float[1, 2] x, bool c) => (float[1, 2] y)
        <float[2, 2] w = {1, 2, 3, 4}, float[2] b = {1, 2}> {
        y = If(c) <then_branch = t () => (float[1, 2] m) { m = MatMul(x, w) },
                   else_branch = e () => (float[1, 2] a) { a = Add(b, x) }> }""")
    with pytest.warns(GraphmineWarning, match="which branches"):
        ledger = ledger_of(graph)
    assert [ledger.named(name).parameters.value for name in "may"] == [4, 2, 6]
    assert ledger.named("y").flops.varies == (0, 8, 0, 0)


def test_dims_reach_sizes_that_the_file_does_not_name(model, tmp_path):
    graph = model("""g (float[batch, 1, n] x, float[2, 1, 3] w) => (float[?, ?, ?] y) {
        c = Conv(x, w)  y = Relu(c) }""")
    assert costs(graph, dims={"batch": 8, "n": 7}).flops["c"] == 2 * 8 * 2 * 5 * 3
    (tmp_path / "model.onnx").unlink()
    with pytest.warns(GraphmineWarning, match="unknown.*has changed or gone"):
        assert costs(graph, dims={"batch": 4, "n": 7}).flops.isna()["c"]
