import numpy as np
import pytest

from graphmine import GraphmineError
from graphmine.readers import limits
from tests.readers.samples import load_bytes, operands, operators

onnx = pytest.importorskip("onnx", reason="needs the onnx extra")
pytestmark = pytest.mark.filterwarnings("error")

SAMPLE = """
<ir_version: 10, opset_import: ["" : 18, "local" : 1, "com.microsoft" : 1]>
net (float[batch, 4] x, bool flag, float[4] w) => (float[batch, 2] y)
  <float[4] w = {1, 2, 3, 4}, float[batch, 2] right, float[unk__7] sum> {
  ["/block/add/Add"] sum = Add(x, w)
  [split] left, right = Split<axis = 1, num_outputs = 2>(sum)
  top = Constant<value = float {6}>()
  ints = Constant<value_ints = [2, 2]>()
  [low] floor = Clip(left, top, "")
  [high] ceiling = Clip(right, "", top)
  [ones] filled = ConstantOfShape<value = float[1] {1}>(ints)
  [first] once = local.Scale<by = 2.0>(floor)
  [second] twice = local.Scale<by = 3.0>(once)
  fused = com.microsoft.Gelu(twice)
  [choose] y = If(flag) <
    then_branch = yes () => (float[] out) {
      [loop] out = Loop(top, "", fused) <
        body = step (int64 i, bool go, float[] v) => (bool go, float[] u) {
          [inner] u = Mul(v, right)
        }
      >
    },
    else_branch = no () => (float[] out) { [other] out = Sub(ceiling, top) }
  >
}
<domain: "local", opset_import: ["" : 18]>
Scale <by> (a) => (b) {
  k = Constant<value_float: float = @by>()
  [times] b = Mul(a, k)
}
"""


def sample():
    return onnx.parser.parse_model(SAMPLE)


def read(folder, model):
    return load_bytes(folder, model.SerializeToString()).to_networkx()


def wrap(nodes):
    x = onnx.helper.make_tensor_value_info("x", 1, [])
    return onnx.helper.make_graph(nodes, "net", [x], [])


@pytest.fixture
def dag(tmp_path):
    return read(tmp_path, sample())


def test_initializers_and_constants_are_inputs_and_not_operators(dag):
    assert len(operators(dag)) == 13
    assert operands(dag, "/block/add/Add") == {0: "x", 1: "w"}
    assert [dag.nodes[name]["kind"] for name in ("w", "top")] == ["parameter", "constant"]
    assert (dag.nodes["top"]["attrs"], dag.nodes["top"]["outputs"]) == ({}, (("float32", ()),))
    assert dag.nodes["ints"]["attrs"] == {"value": (2, 2)}


def test_outputs_types_and_attributes(dag):
    assert dag.nodes["split"]["outputs"] == ((None, None), ("float32", ("batch", 2)))
    assert dag.nodes["split"]["attrs"] == {"axis": 1, "num_outputs": 2}
    assert [dag.edges["split", reader, 0]["output"] for reader in ("low", "high")] == [0, 1]
    assert dag.nodes["/block/add/Add"]["outputs"] == (("float32", (None,)),)
    assert dag.nodes["ones"]["attrs"]["value"]["values"] == (1.0,)
    assert dag.nodes["fused"]["op"] == "com.microsoft.Gelu"


def test_an_omitted_input_keeps_its_port_free(dag):
    assert (operands(dag, "low"), dag.nodes["low"]["attrs"]) == ({0: "split", 1: "top"}, {})
    assert operands(dag, "high") == {0: "split", 2: "top"}
    assert dag.nodes["high"]["attrs"] == {"omitted_inputs": (1,)}


def test_a_local_function_is_stored_once(dag):
    assert dag.nodes["first"]["callee"] == dag.nodes["second"]["callee"] == "local.Scale"
    assert [n for n, data in operators(dag).items() if data["function"] == "local.Scale"] == [
        "times"
    ]
    assert dag.nodes["k"]["attrs"] == {"value": "@by"}


def test_what_bodies_capture_feeds_the_calling_node(dag):
    assert dag.nodes["choose"]["callee"] == "choose/then_branch|choose/else_branch"
    assert dag.nodes["inner"]["function"] == dag.nodes["loop"]["callee"] == "loop/body"
    assert operands(dag, "choose") == {0: "flag", 1: "top", 2: "fused", 3: "split", 4: "high"}
    assert dag.edges["split", "choose", 0]["output"] == 1
    assert operands(dag, "loop")[3] == "choose/then_branch:right"
    assert dag.nodes[operands(dag, "inner")[1]]["outputs"] == (("float32", ("batch", 2)),)
    assert all(dag.nodes[s]["function"] == dag.nodes[t]["function"] for s, t in dag.edges())


def test_a_body_may_only_return_a_captured_value(tmp_path):
    body = onnx.helper.make_graph([], "b", [], [onnx.helper.make_empty_tensor_value_info("a")])
    branch = onnx.helper.make_node("If", ["x"], ["y"], then_branch=body, else_branch=body)
    model = onnx.helper.make_model(wrap([branch, onnx.helper.make_node("Neg", ["x"], ["a"])]))
    assert operands(read(tmp_path, model), "y") == {0: "x", 1: "a"}


def test_names_may_be_missing_repeated_or_those_of_values(tmp_path):
    names = {"a": "", "b": "a", "c": "x", "d": "x", "层": ""}
    nodes = [onnx.helper.make_node("Neg", ["x"], [out], name) for out, name in names.items()]
    dag = read(tmp_path, onnx.helper.make_model(wrap(nodes)))
    assert list(operators(dag)) == ["Neg", "a", "x", "x#2", "层"]


@pytest.mark.parametrize(
    ("name", "metadata", "scope"),
    [
        ("/layers.0/fc/Gemm", {}, "layers.0/fc"),
        ("Gemm_3", {}, ""),
        ("n", {"pkg.torch.onnx.name_scopes": "['', 'a.0', 'a.0.fc', 'linear']"}, "a.0/fc"),
        ("n", {"namespace": ": Net/a.0: Block/a.0.fc: Linear/linear: aten.linear"}, "a.0/fc"),
    ],
)
def test_scopes(tmp_path, name, metadata, scope):
    node = onnx.helper.make_node("Neg", ["x"], ["y"], name)
    for key, value in metadata.items():
        node.metadata_props.add(key=key, value=value)
    assert read(tmp_path, onnx.helper.make_model(wrap([node]))).nodes[name]["scope"] == scope


def test_external_weights_need_not_exist(tmp_path):
    model = sample()
    weight = model.graph.initializer[0]
    weight.CopyFrom(onnx.numpy_helper.from_array(np.ones(1, np.float32), "w"))
    onnx.external_data_helper.set_external_data(weight, "absent.data")
    weight.ClearField("raw_data")
    weight.dims[:] = [2**20, 2**20]
    model.graph.node[6].attribute[0].t.CopyFrom(weight)
    assert read(tmp_path, model).nodes["w"]["outputs"] == (("float32", (2**20, 2**20)),)


def test_a_model_cut_after_its_graph_or_lacking_a_value_is_refused(tmp_path):
    model = sample()
    del model.graph.node[0]
    with pytest.raises(GraphmineError, match="lacks the input 'sum'"):
        read(tmp_path, model)
    model.ClearField("opset_import")
    with pytest.raises(GraphmineError, match="truncated"):
        read(tmp_path, model)


def test_bodies_nest_up_to_the_limit(tmp_path):
    def nested(depth):
        model = onnx.helper.make_model(wrap([]))
        graph = model.graph
        for _ in range(depth):
            graph = graph.node.add(op_type="Loop").attribute.add(name="body").g
        graph.node.add(op_type="Neg", input=["x"])
        return model

    assert (
        len(operators(read(tmp_path, nested(limits.MAX_BODY_DEPTH)))) == limits.MAX_BODY_DEPTH + 1
    )
    with pytest.raises(GraphmineError, match="deeper than the limit"):
        read(tmp_path, nested(limits.MAX_BODY_DEPTH + 1))


def test_onnx_in_other_forms_is_named(tmp_path):
    graph = onnx.parser.parse_graph("g (float[1] x) => (float[1] y) { y = Neg(x) }")
    model = onnx.helper.make_model(graph)
    for content, cause in [
        (graph.SerializeToString(), "an ONNX graph without its model"),
        (onnx.printer.to_text(model).encode(), "ONNX in text form"),
        (onnx.serialization.registry.get("json").serialize_proto(model), "a JSON file"),
    ]:
        with pytest.raises(GraphmineError, match=cause):
            load_bytes(tmp_path, content)


def test_a_model_without_nodes_must_return_an_input(tmp_path):
    model = onnx.helper.make_model(onnx.parser.parse_graph("g (float[1] x) => (float[1] x) {}"))
    assert len(load_bytes(tmp_path, model.SerializeToString())) == 0
    model.graph.output[0].name = "y"
    with pytest.raises(GraphmineError, match="holds no graph"):
        load_bytes(tmp_path, model.SerializeToString())
