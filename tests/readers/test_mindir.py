import pytest

import graphmine
from graphmine import GraphmineError
from graphmine.readers import limits
from tests.readers.samples import FIXTURES, load_bytes, operands, operators, pb

pytestmark = pytest.mark.filterwarnings("error")
FLOAT32 = (2, 1)


def node(result, op, inputs=(), attributes=()):
    """As MindIR 1.1 writes one: its name is not its output's."""
    fields = (1, list(inputs)), (2, result), (3, f"[CNode]{result}"), (4, op), (5, list(attributes))
    return pb(*fields, (7, f"Default/{result}"))


def graph(name, nodes, inputs=(), output=None):
    values = [pb((1, each), (2, pb((1, [2, 3]), FLOAT32))) for each in inputs]
    return pb((1, nodes), (2, name), (5, values), (6, pb((1, output or f"{name}:result"))))


def model(main, *functions):
    return pb((1, "0.1.0"), (2, "MindSpore"), (5, "1.1.0"), (7, main), (8, list(functions)))


def wiring(dag):
    """Constants are named differently in the two formats, so they are told by their content."""

    def source(name):
        data = dag.nodes[name]
        return (data["attrs"], data["outputs"]) if data["kind"] == "constant" else name

    edges = dag.edges(data=True)
    return {(t, e["port"]): (source(s), e["output"], e.get("whole")) for s, t, e in edges}


def test_mindir_and_pb_of_one_network_agree():
    ours, theirs = (
        graphmine.load(FIXTURES / f"blocks.{s}").to_networkx() for s in ("mindir", "pb")
    )
    assert len(operators(ours)) == 35
    assert operators(ours).keys() == operators(theirs).keys()
    assert wiring(ours) == wiring(theirs)
    for name, data in operators(ours).items():
        other = theirs.nodes[name]
        assert (data["op"], data["scope"]) == (other["op"], other["scope"])
        ignored = {"pad_mode": None}  # a word in MindIR, a number in anf_ir
        assert data["attrs"] | ignored == other["attrs"] | ignored
        for mine, known in zip(data["outputs"], other["outputs"], strict=True):
            assert mine.dtype == known.dtype and known.shape in (None, mine.shape)


def test_each_body_is_stored_once_and_no_edge_leaves_it():
    dag = graphmine.load(FIXTURES / "branches.mindir").to_networkx()
    nodes = operators(dag).values()
    functions = {function for _, function in dag.nodes(data="function")}
    assert len(functions - {None}) >= 4
    assert [data["op"] for data in nodes].count("Tanh") == 2
    assert {data["callee"] for data in nodes} - {None} < functions
    assert all(dag.nodes[s]["function"] == dag.nodes[t]["function"] for s, t in dag.edges())
    for name, data in operators(dag).items():
        sources = [dag.nodes[source] for source in operands(dag, name).values()]
        if data["op"] == "Partial":
            assert dag.nodes[operands(dag, name)[0]]["attrs"]["value"] in functions
        if data["op"] == "Call" and data["callee"] is None:
            assert [source["op"] for source in sources] == ["Switch"]


def test_the_flat_values_and_types_of_early_versions(tmp_path):
    shapes = [pb((1, [size]), FLOAT32, (7, f"shape{size}")) for size in (1, 2)]
    attributes = [
        pb((12, shapes), (15, "shape:Tuple[shape1,shape2,],")),
        pb((1, "shape"), (10, [1, 2, 3]), (15, "scalar:Tuple[a,Tuple[b,c,],],"), (16, 7)),
        pb((1, "names"), (11, ["x"]), (15, "scalar:List[a,],"), (16, 8)),
        pb((1, "keep"), (3, 1), (15, "scalar:value0"), (16, 9)),
        pb((1, "rate"), (2, 0.1), (15, "scalar:value0"), (16, 1)),
        pb((1, "to"), (12, pb((2, 10))), (15, "type:value0"), (16, 19)),
    ]
    nodes = [
        node("u", "Constant", attributes=[pb((1, "value"), (15, "Monad:UMonad"))]),
        node("i", "Constant", attributes=[pb((3, 1), (15, "scalar:value0"), (16, 7))]),
        node("t", "Constant", attributes=[pb((12, pb((1, 4), FLOAT32, (9, bytes(16)))), (16, 19))]),
        node("pair", "Split", ["net:x", "u", "t"], attributes),
        node("out", "tuple_getitem", ["pair", "i"]),
    ]
    dag = load_bytes(tmp_path, model(graph("net", nodes, ["net:x"]))).to_networkx()
    split = dag.nodes["Default/pair"]
    expected = {"shape": (1, (2, 3)), "names": ("x",), "keep": True, "rate": 0.1, "to": "float16"}
    assert split["attrs"] == expected
    assert split["outputs"] == (("float32", (1,)), ("float32", (2,)))
    assert operands(dag, "Default/pair") == {0: "x", 1: "u", 2: "t"}
    assert [dag.nodes[name]["attrs"] for name in "uit"] == [{"value": "U"}, {"value": 1}, {}]
    assert dag.nodes["t"]["outputs"] == (("float32", (4,)),)
    assert dag.edges["Default/pair", "Default/out", 0]["whole"]


CLOSURES = model(
    graph("net", [node("a", "Neg", ["net:x"]), node("out", "REF::f", ["net:x"])], ["net:x"]),
    graph("f", [node("call", "REF::g")], ["f:y"]),
    graph("g", [node("sum", "Add", ["a", "f:y"]), node("again", "REF::g")]),
)


def test_captured_values_feed_the_calling_nodes(tmp_path):
    dag = load_bytes(tmp_path, CLOSURES).to_networkx()
    assert operands(dag, "Default/out") == {0: "x", 1: "Default/a"}
    assert operands(dag, "Default/call") == {0: "f:a", 1: "f:y"}
    assert operands(dag, "Default/sum") == operands(dag, "Default/again") == {0: "g:a", 1: "g:f:y"}
    assert dag.nodes["g:f:y"]["outputs"] == (("float32", (2, 3)),)
    assert [dag.nodes["Default/call"][key] for key in ("function", "callee")] == ["f", "g"]


def test_a_body_may_only_return_a_captured_value(tmp_path):
    main = graph("net", [node("a", "Neg", ["net:x"]), node("out", "REF::f")], ["net:x"])
    dag = load_bytes(tmp_path, model(main, graph("f", [], output="a"))).to_networkx()
    assert operands(dag, "Default/out") == {0: "Default/a"}


def test_too_many_captures_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CAPTURES", 2)
    with pytest.raises(GraphmineError, match="capture more values than the limit"):
        load_bytes(tmp_path, CLOSURES)


def test_a_file_cut_after_its_main_graph_is_refused(tmp_path):
    data = (FIXTURES / "blocks.mindir").read_bytes()
    for cut in (data[: data.rindex(b"\x50\x01\x62")], CLOSURES[: CLOSURES.index(b"REF::g") - 30]):
        with pytest.raises(GraphmineError, match="truncated"):
            load_bytes(tmp_path, cut)
