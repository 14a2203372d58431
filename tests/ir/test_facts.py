"""What a graph knows besides its nodes and edges."""

import io
import json
import struct

import networkx as nx
import numpy as np
import pytest

import graphmine
from graphmine import Graph, GraphmineError
from graphmine.ir.digest import content_digest
from graphmine.ir.facts import PARSERS, Facts, Frame
from graphmine.model.graph import model_of
from tests.readers import test_mindir as mindir
from tests.readers.samples import FIXTURES, LENET, load_bytes, pb


@pytest.fixture
def onnx():
    return pytest.importorskip("onnx", reason="needs the onnx extra")


@pytest.fixture
def model(onnx):
    """The ONNX sample, with metadata as PyTorch's two exporters write it."""
    from tests.readers.test_onnx import sample

    model = sample()
    add, split = model.graph.node[:2]
    noted = {
        "name_scopes": "['', 'layers.0', 'layers.0.a/b', 'add']",
        "class_hierarchy": "['m.Net', 'm.Block', 'torch.nn.Linear', 'aten.add.Tensor']",
        "stack_trace": 'File "net.py", line 9, in forward\n    y = f(x)\n        ^^^^\n'
        '  File "<string>", line 1, in f\n  File "lib.py", line 20, in g\n    return x + w',
    }
    for key, value in noted.items():
        add.metadata_props.add(key=f"pkg.torch.onnx.{key}", value=value)
    split.doc_string = "lib.py(20): g\nnet.py(9): forward\n"
    return model


def store_of(folder, model):
    return model_of(load_bytes(folder, model.SerializeToString())).store


def facts(store, name):
    return store.facts[store.index[name]]


def table(store):
    """Return the table of functions, with names for node numbers."""

    def named(nodes):
        return [store.names[node] for node in nodes]

    return {
        name: {
            "operators": set(named(each.operators)),
            "parameters": named(each.parameters),
            "captured": named(each.captured),
            "returned": [(store.names[node], *rest) for node, *rest in each.returned.rows()],
            "callers": set(named(each.callers)),
            "passers": set(named(each.passers)),
        }
        for name, each in store.functions.items()
    }


def returned_types(graph):
    store = model_of(graph).store
    return [store.op[node] for node in store.functions[None].returned.node]


def test_the_functions_of_an_onnx_model(tmp_path, model):
    model.graph.output.add(name="right")
    model.graph.output.add(name="x")
    store = store_of(tmp_path, model)
    found = table(store)
    assert found[None]["returned"] == [("choose", 0, False), ("split", 1, False), ("x", 0, False)]
    assert found[None]["parameters"] == ["x", "flag", "w"]
    assert found["local.Scale"] == {
        "operators": {"times"},
        "parameters": ["local.Scale:a"],
        "captured": [],
        "returned": [("times", 0, False)],
        "callers": {"first", "second"},
        "passers": set(),
    }
    body = found["loop/body"]
    assert body["parameters"] == ["loop/body:i", "loop/body:go", "loop/body:v"]
    assert body["captured"] == ["loop/body:right"]
    assert body["returned"] == [("loop/body:go", 0, False), ("inner", 0, False)]
    assert found["choose/else_branch"]["callers"] == {"choose"}
    marked = {store.names[node] for node in np.flatnonzero(store.is_returned)}
    assert marked == {"choose", "split", "x", "times", "loop/body:go", "inner", "loop", "other"}
    assert [facts(store, name).role for name in ("x", "w")] == ["input", "weight"]


def test_the_functions_of_a_mindir_model():
    store = model_of(graphmine.load(FIXTURES / "branches.mindir")).store
    bodies = [each for name, each in store.functions.items() if name]
    assert len(bodies) == 5
    assert all(each.users and len(each.returned.node) == 1 for each in bodies)
    assert [store.op[node] for each in bodies for node in each.passers] == ["Partial"] * 4
    assert {store.op[node] for each in bodies for node in each.callers} == {"Call"}
    assert table(store)[None]["parameters"] == ["x"]
    assert facts(store, "yes.weight").role == "weight"


@pytest.mark.parametrize("path", [LENET, FIXTURES / "lenet_ms1.pb"], ids=lambda path: path.name)
def test_a_training_step_returns_its_loss_in_every_selection_that_has_it(path):
    graph = graphmine.load(path)
    assert returned_types(graph) == ["Depend"]
    (loss,) = returned_types(graph.dataflow())
    assert loss in ("SparseSoftmaxCrossEntropyWithLogits", "ReduceMean")
    assert returned_types(graph.phase("forward")) == [loss]
    assert returned_types(graph.dataflow().phase("optimizer")) == []


def test_dataflow_opens_returned_tuples():
    dag = nx.MultiDiGraph()
    types = {"a": "Split", "b": "Neg", "item": "TupleGetItem", "all": "MakeTuple", "end": "Depend"}
    dag.add_nodes_from((name, {"op": op}) for name, op in types.items())
    dag.add_node("inner", op="MakeTuple")
    dag.add_node("one", kind="constant", attrs={"value": 1})
    operands = {"item": ["a", "one"], "inner": ["b", "item"], "all": ["inner", "b"], "end": ["all"]}
    for target, sources in operands.items():
        dag.add_edges_from((source, target, {"port": port}) for port, source in enumerate(sources))
    dag.nodes["end"]["graphmine_facts"] = '{"returned": [[0, 0, true]]}'
    store = model_of(Graph.from_networkx(dag).dataflow()).store
    assert table(store)[None]["returned"] == [("b", 0, False), ("a", 1, False), ("b", 0, False)]


@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize(
    ("dtype", "values", "expected"),
    [
        ("float32", [[1e-5, 2], [3, 4]], (1e-5, 2.0, 3.0, 4.0)),
        ("float16", 0.5, (0.5,)),
        ("int64", [-1, 2**62], (-1, 2**62)),
        ("bool", [True], (True,)),
        ("complex64", [1 + 2j], (1.0, 2.0)),
        ("int8", [], ()),
        ("int8", [7] * 64, (7,) * 64),
        ("int8", [7] * 65, None),
    ],
)
def test_small_onnx_tensors_however_spelled(tmp_path, onnx, model, raw, dtype, values, expected):
    array = np.array(values, dtype)
    tensor = onnx.numpy_helper.from_array(array, "w")
    if not raw:
        tensor = onnx.helper.make_tensor("w", tensor.data_type, array.shape, array.ravel())
    model.graph.initializer[0].CopyFrom(tensor)
    model.graph.node[2].attribute[0].t.CopyFrom(tensor)
    store = store_of(tmp_path, model)
    for name in ("w", "top", "choose/else_branch:top"):
        assert repr(facts(store, name).values) == repr(expected)
    assert facts(store, "ints").values == (2, 2)
    assert store.attrs[store.index["top"]] == {}


@pytest.mark.parametrize(
    ("dtype", "shape", "data", "expected"),
    [
        (1, [], struct.pack("<f", 1e-5), (1e-5,)),
        (7, [2, 1], struct.pack("<2q", -1, 8), (-1, 8)),
        (16, [1], b"\xc0\x3f", (1.5,)),
        (2, [65], bytes(65), None),
        (1, [2], bytes(5), None),
    ],
)
def test_small_mindir_tensors(tmp_path, dtype, shape, data, expected):
    value = pb((12, pb((1, shape), (2, dtype), (9, data))), (16, 17))
    nodes = [mindir.node("c", "Constant", (), [value]), mindir.node("m:result", "Neg", ["c"])]
    store = model_of(load_bytes(tmp_path, mindir.model(mindir.graph("m", nodes)))).store
    assert facts(store, "c").values == expected


def test_classes_and_frames_from_pytorch(tmp_path, model):
    store = store_of(tmp_path, model)
    add = store.index["/block/add/Add"]
    assert store.scope[add] == "layers.0/a/b"
    assert store.facts[add].classes == ("Block", None, "Linear")
    assert not facts(store, "split").classes
    assert store.facts[add].frames == (
        Frame("net.py", 9, "forward", "y = f(x)"),
        Frame("<string>", 1, "f", ""),
        Frame("lib.py", 20, "g", "return x + w"),
    )
    assert facts(store, "split").frames == (("net.py", 9, "forward", ""), ("lib.py", 20, "g", ""))


def test_classes_from_mindspore_scopes():
    model = model_of(graphmine.load(LENET))
    names, module = model.modules.names, model.modules.module
    convolutions = np.flatnonzero(model.store.op.where("Conv2D".__eq__)[model.operators.node])
    found = {tuple(map(names.classes.get, names.path(module[op]))) for op in convolutions}
    assert found == {(None, "WithLossCell", "LeNet5", "Conv2d")}


def test_a_selection_keeps_the_facts_of_what_it_keeps(tmp_path, model):
    graph = load_bytes(tmp_path, model.SerializeToString())
    whole, part = model_of(graph).store, model_of(graph.select(include="layers.0")).store
    assert {name: facts(part, name) for name in part.names} == {
        name: facts(whole, name) for name in ("/block/add/Add", "x", "w")
    }
    rest = model_of(graph.select(exclude="layers.0")).store
    assert facts(rest, "/block/add/Add") == Facts()
    assert table(rest)["local.Scale"] == table(whole)["local.Scale"]
    # A selection has no node for a parameter that no operator reads.
    assert table(rest)["loop/body"]["parameters"] == ["loop/body:v"]
    assert facts(rest, "loop/body:v").position == 2


@pytest.mark.parametrize("name", ["blocks.pb", "branches.mindir", "onnx"])
def test_facts_survive_networkx_and_graphml_in_any_order(tmp_path, request, name):
    if name == "onnx":
        graph = load_bytes(tmp_path, request.getfixturevalue("model").SerializeToString())
    else:
        graph = graphmine.load(FIXTURES / name)
    dag, written = nx.MultiDiGraph(), graph.to_networkx()
    dag.add_nodes_from(reversed(list(written.nodes(data=True))))
    dag.add_edges_from(written.edges(data=True))
    copies = [Graph.from_networkx(dag)]
    for _, data in dag.nodes(data=True):
        data |= {key: json.dumps(data[key]) for key in ("attrs", "outputs")}
        for key in [key for key, value in data.items() if value is None]:
            del data[key]
    nx.write_graphml(dag, stream := io.BytesIO())
    copies.append(load_bytes(tmp_path, stream.getvalue()))
    original = model_of(graph).store
    for store in (model_of(copy).store for copy in copies):
        assert all(repr(facts(store, n)) == repr(facts(original, n)) for n in original.names)
        mine, theirs = table(store), table(original)
        if name == "blocks.pb":  # anf_ir states no signature
            mine[None]["parameters"].reverse()
        assert mine == theirs
    for _, data in written.nodes(data=True):
        data.pop("graphmine_facts", None)
    assert Graph.from_networkx(written).sha256 == content_digest(original, facts=False)
    assert all(copy.sha256 == graph.sha256 for copy in copies)


def test_every_fact_can_be_read_back():
    assert tuple(PARSERS) == Facts._fields


@pytest.mark.parametrize(
    "text",
    [
        3,
        "{",
        "[]",
        '{"role": "x"}',
        '{"values": [[1]]}',
        '{"frames": [["a"]]}',
        '{"returned": [1]}',
    ],
)
def test_damaged_facts_are_refused(text):
    dag = nx.DiGraph()
    dag.add_node("a", op="Neg", graphmine_facts=text)
    with pytest.raises(GraphmineError, match="node 'a': 'graphmine_facts' must be JSON text"):
        Graph.from_networkx(dag)
