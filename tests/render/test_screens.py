"""Screens are small and true, and together they show every operator exactly once."""

import random
from collections import Counter
from functools import cache
from itertools import accumulate, groupby, pairwise

import networkx as nx
import pytest

import graphmine
from graphmine import nest
from graphmine.model.graph import model_of
from graphmine.render.page.document import to_html
from graphmine.render.page.exports import first_screen
from graphmine.render.screens.folding import fold_hierarchy, fold_result, fold_with_costs
from graphmine.render.screens.planner import Planner
from tests.dags import GRAPHS, Net, random_dag, stack
from tests.render.models import odd_layers, page_data

FIXTURES = GRAPHS.parent / "tests" / "fixtures"


def levels(data):
    """Yield each screen with each range that it shows, as the copies of each box."""
    pending = [(0, 0)]
    for number, start in pending:
        screen, copies = data["screens"][number], []
        for box in (each for each in screen["boxes"] if "sizes" in each):
            bounds = list(accumulate(box["sizes"], initial=start))
            copies.append([range(*ends) for ends in pairwise(bounds)])
            pending += zip(box["opens"] or (), bounds, strict=False)
            start = bounds[-1]
        yield screen, copies


def check_page(folding):
    """Judge the screens of every copy, and not only the first, by the graph itself."""
    data, dag = page_data(to_html(folding)), folding.graph.to_networkx()
    (folders, codes), leaves = data["nodes"]["folder"], data["nodes"]["leaf"]
    names = [folders[code] + leaf for code, leaf in zip(codes, leaves, strict=True)]
    blocks = {tuple(ranges) for ranges, *_ in data["parts"]}
    reached = []
    for screen, copies in levels(data):
        assert len(screen["boxes"]) <= 120
        owner = {names[op]: at for at, box in enumerate(copies) for ops in box for op in ops}
        edges = Counter((owner.get(a), at) for b, at in owner.items() for a, _ in dag.in_edges(b))
        for source, target, count, *_ in screen["edges"]:
            assert max(source, target) >= len(copies) or edges[source, target] >= max(count, 1)
        for box, own in zip(screen["boxes"], copies, strict=False):
            if not box["opens"]:
                reached += (ops.start for ops in own)
                types = {dag.nodes[names[ops.start]]["op"] for ops in own}
                assert box["role"] == "weight" or types == {box["lines"][0][1]}
            elif not box["isGroup"]:
                assert blocks.issuperset((ops.start, ops.stop) for ops in own)
    assert sorted(reached) == list(range(len(folding.graph)))
    first = nx.DiGraph((source, target) for source, target, *_ in data["screens"][0]["edges"])
    assert nx.is_directed_acyclic_graph(first)
    return data


def titles(nodes):
    return [(node.lines[0].text, node.copies) for node in nodes]


folded = cache(fold_with_costs)  # several tests look at each real graph


def runs_of(hierarchy):
    return [(n.lane, n.copies) for n in first_screen(folded(hierarchy)).nodes if n.copies > 1]


@pytest.mark.parametrize(
    "name", ["lenet", "alexnet", "resnet50", "mobilenetv2", "bert_finetune", "bert_pretrain"]
)
def test_real_graphs(nested, name):
    data = check_page(folded(nested(name)))
    assert len(data["screens"][0]["boxes"]) <= 50


@pytest.mark.parametrize("name", ["lazy.mindir", "branches_early.ir", "pp_r0.pb"])
def test_graphs_with_calls_and_stages(name):
    check_page(fold_with_costs(nest(FIXTURES / name)))


def alternating(steps, length):
    """Return a chain of distinct operators that passes through all three phases `steps` times."""
    dag = nx.path_graph(3 * steps * length, nx.DiGraph)
    nx.set_node_attributes(dag, {node: f"op{node}" for node in dag}, "op")
    graph = graphmine.Graph.from_networkx(dag)
    model_of(graph).state_phases({str(node): node // length % 3 for node in dag})
    return graph


@pytest.mark.parametrize("make", [lambda: alternating(2, 1), lambda: alternating(3, 60), None])
def test_an_operator_is_in_the_lane_of_its_phase_although_phases_alternate(make):
    graph = make() if make else graphmine.load(FIXTURES / "pp_r0.pb")
    folding, model = fold_hierarchy(nest(graph)), model_of(graph)
    phase = model.phases.of
    assert (phase[model.operators.source] > phase[model.operators.target]).any()
    check_page(folding)
    for box in Planner(folding).first().boxes:
        assert set(phase[box.ops]) == {box.lane}


def test_two_training_steps_pass_through_the_lanes_twice():
    nodes = first_screen(fold_hierarchy(nest(FIXTURES / "twosteps.pb"))).nodes
    lanes = [lane for lane, _ in groupby(node.lane for node in nodes)]
    assert lanes == ["forward", "backward", "optimizer"] * 2


def test_phases_that_alternate_very_often_still_give_small_screens():
    check_page(fold_result(graphmine.mine(alternating(100, 1))))


@pytest.mark.parametrize("seed", range(12))
def test_random_graphs(seed):
    dag = random_dag(seed, 400 if seed < 3 else None)
    check_page(fold_hierarchy(nest(dag)))
    check_page(fold_result(graphmine.mine(dag, min_nodes=2)))


def test_a_result_that_leaves_a_crowd(real):
    check_page(fold_result(graphmine.mine(real("bert_finetune"), max_nodes=3, scope_boundary=True)))


@pytest.mark.parametrize(
    "dag",
    [
        nx.path_graph(1500, nx.DiGraph),
        nx.empty_graph(300, nx.DiGraph),
        nx.DiGraph((a, b) for b in range(60) for a in range(b)),
        nx.DiGraph(),
    ],
    ids=["chain", "dust", "dense", "empty"],
)
def test_graphs_without_repeats(dag):
    nx.set_node_attributes(dag, {node: f"op{node}" for node in dag}, "op")
    data = check_page(fold_hierarchy(nest(dag)))
    assert all(len(screen["edges"]) <= 400 for screen in data["screens"])


def test_a_crowd_is_grouped_by_scope():
    net, rng = Net(), random.Random(0)
    x, sizes = net("in", scope="net/0"), [rng.randint(32, 38) for _ in range(5)]
    for part, size in enumerate(sizes):
        for index in range(size - (part == 0)):
            x = net(f"op{part}_{index}_", x, scope=f"net/{part}")
    nodes = first_screen(fold_hierarchy(nest(net.dag))).nodes
    assert [(node.lines[0].aside, node.operators) for node in nodes] == [
        (f"net.{part}", size) for part, size in enumerate(sizes)
    ]


def test_bert_is_three_runs(nested):
    assert runs_of(nested("bert_pretrain")) == [
        ("forward", 24),
        ("backward", 24),
        ("optimizer", 398),
    ]
    nodes = first_screen(folded(nested("bert_pretrain", forward=True))).nodes
    assert [node.lines[0][1] for node in nodes if node.copies == 24] == ["BertEncoderCell"]


def test_updates_that_differ_only_in_their_bookkeeping_are_one_stack(nested):
    assert runs_of(nested("bert_finetune"))[-1] == ("optimizer", 201)


def test_resnet_shows_its_four_stages(nested):
    assert [copies for _, copies in runs_of(nested("resnet50", forward=True))] == [3, 4, 6, 3]


def test_the_backward_pass_of_resnet_mirrors_the_forward_pass(nested):
    runs = [copies for lane, copies in runs_of(nested("resnet50")) if lane != "optimizer"]
    assert runs == [3, 4, 6, 3, 3, 6, 4, 3]


def test_a_long_run_is_one_box_although_the_hierarchy_folds_it():
    assert runs_of(nest(stack("residual", 300)[0])) == [("", 300)]


def test_parallel_copies_are_one_box_and_edges_are_counted():
    net = Net()
    x = net("in")
    net("join", *(net.chain(x, "a b c d") for _ in range(5)))
    drawing = first_screen(fold_hierarchy(nest(net.dag)))
    assert [node.copies for node in drawing.nodes] == [1, 5, 1]
    assert drawing.edges == {(0, 1): 5, (1, 2): 5}


def test_no_pattern_opens_onto_two_or_three_boxes(nested):
    for name in ("resnet50", "mobilenetv2", "bert_pretrain"):
        for screen in Planner(folded(nested(name, forward=True))).all():
            blocks = [box for box in screen.boxes if box.copies and box.copies[0].children]
            assert sum(len(box.copies) or 1 for box in screen.boxes) > 3 or not blocks


def test_near_copies_are_one_stack_that_says_how_they_differ():
    (layers,) = (n for n in first_screen(fold_hierarchy(nest(odd_layers()))).nodes if n.copies > 1)
    assert (layers.copies, layers.odd) == (6, [4])
    assert layers.lines[0][1:3] == ("layers", "net.layers.0–5")
    assert "1 of 6: +1 roll" in [line.text for line in layers.lines]


def test_backward_blocks_have_the_name_and_number_of_their_forward_ones(nested):
    hierarchy = nested("bert_finetune")
    families = [f for f in fold_hierarchy(hierarchy).families if f.title == "BertEncoderCell"]
    assert len(families) == 2 and families[0].hue == families[1].hue
    for family in families:
        assert [int(part.module.rpartition(".")[2]) for part in family.members] == list(range(12))
        instances = hierarchy.patterns[family.members[0].pattern].instances  # as `show` lists them
        assert instances == [part.block.operators for part in family.members]


def test_branches_are_never_stacked_as_a_row():
    """Weights' states chain these branches, as in MindSpore; values do not."""
    net = Net()
    x, state, ends = net("in"), net("UpdateState"), []
    for branch, depth in enumerate([1, 2, 3, 1]):
        y = x
        for unit in range(depth):
            scope = f"net/branch{branch}/{unit}"
            weight = net("Load", net("w", kind="parameter"), state, scope=scope)
            y = net(
                "act", net("norm", net("Conv2D", y, weight, scope=scope), scope=scope), scope=scope
            )
            state = net("UpdateState", state, y, scope=scope)
        ends.append(y)
    net("cat", *ends)
    drawing = first_screen(fold_hierarchy(nest(net.dag)))
    values = nx.DiGraph(ends for ends, count in drawing.edges.items() if count)
    (start,) = (at for at, title in enumerate(titles(drawing.nodes)) if title[0] == "in")
    assert sorted(drawing.nodes[at].operators for at in values[start]) == [5, 5, 10, 15]


def test_copies_that_take_turns_are_stacked_only_if_they_are_a_row():
    net = Net()
    x = net("in")
    for _ in range(40):
        x = net.chain(net("join", *(net.chain(x, "a b") for _ in range(2))), "c d e f g h")
    result = graphmine.mine(net.dag, min_nodes=2, max_nodes=2)
    _, turns, *_ = check_page(fold_result(result))["screens"]
    stacks = {(box["count"], box["isStack"]) for box in turns["boxes"] if box["count"] > 30}
    assert stacks == {(40, True), (80, False)}


def test_a_block_on_its_own_has_the_colour_of_its_class(nested):
    nodes = first_screen(folded(nested("mobilenetv2", forward=True))).nodes
    layers = [node for node in nodes if node.lines[0].text == "InvertedResidual"]
    assert [node.copies for node in layers] == [1, 16]
    assert layers[0].hue == layers[1].hue is not None


def test_a_page_with_few_repeats_is_small():
    dag = random_dag(1, 2500, [f"Type{each}" for each in range(300)], barriers=False)
    bare = len(to_html(fold_with_costs(nest(nx.DiGraph()))))
    assert len(to_html(fold_with_costs(nest(dag)))) - bare < 200 * len(dag)


def test_function_bodies_are_boxes_of_their_own():
    net = Net()
    net("Call", net("in"), callee="body")
    net("b", net("a", function="body"), function="body")
    folding = fold_hierarchy(nest(net.dag))
    check_page(folding)
    lanes = {node.lines[0][1]: node.lane for node in first_screen(folding).nodes}
    assert lanes == {"in": "main graph", "Call": "main graph", "body": "function bodies"}


def test_a_call_of_a_function_that_is_an_argument_has_its_possible_bodies():
    """The gradient of a loop is passed the gradient of each turn. MindSpore marks both with ◂."""
    nodes = page_data(to_html(fold_with_costs(nest(FIXTURES / "ctrl.mindir"))))["nodes"]
    bodies, (types, codes), (homes, places) = dict(nodes["calls"]), nodes["op"], nodes["function"]
    calls = [op for op, code in enumerate(codes) if types[code] == "Call"]
    assert all(bodies.get(op) for op in calls)
    inner = [op for op in calls if "◂" in (homes[places[op]] or "")]
    assert len(inner) == 3 and all("◂" in name for op in inner for name in bodies[op])


def test_a_body_with_edges_to_the_main_graph_stays_open():
    net = Net()
    net("c", net("b", net("a", function="body")), function="body")
    assert len(check_page(fold_hierarchy(nest(net.dag)))["screens"]) == 1


def test_modules_of_branches_form_runs_between_the_pools():
    net, unit = Net(), "conv norm act "
    x = net("in")
    for index in range(9):
        x = net("cat", *(net.chain(x, ops) for ops in (unit, unit * 2, unit * 3, f"pool {unit}")))
        x = net("shrink", x) if index in (1, 6) else x
    assert runs_of(nest(net.dag)) == [("", 2), ("", 5), ("", 2)]


def test_two_towers_stay_two_runs():
    net, ends = Net(), []
    mask = net("mask")
    for _ in range(2):
        x = net("in")
        for _ in range(12):
            x = net.pre_norm(x, mask)
        ends.append(net.chain(x, "norm pool"))
    net("loss", *ends)
    assert runs_of(nest(net.dag)) == [("", 12), ("", 12)]


@pytest.mark.parametrize("depth", [4, 7, 8])
@pytest.mark.parametrize("layer", ["dense act", "conv norm act"])
def test_a_short_run_of_small_layers_is_one_box(layer, depth):
    net = Net()
    net("out", net.chain(net("in"), f"{layer} " * depth))
    assert runs_of(nest(net.dag)) == [("", depth)]
