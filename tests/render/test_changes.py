"""The page of a diff."""

import networkx as nx
import pytest

import graphmine
from graphmine.cli.main import main
from graphmine.model.graph import model_of
from graphmine.render.page.changes import diff_to_html, overlay
from graphmine.render.page.document import Entry, Marks
from graphmine.render.screens.folding import fold_hierarchy
from tests.analyses.diff.test_alignment import edited
from tests.analyses.diff.test_report import ALEXNET, LENET, layers
from tests.dags import GRAPHS, inputs, operators, random_dag
from tests.render.models import odd_layers, page_data


@pytest.fixture(scope="module")
def changes():
    unrelated = ((random_dag(seed, 100), random_dag(seed + 1, 90)) for seed in range(6))
    return [
        graphmine.diff(*pair) for pair in (*map(edited, range(25)), *unrelated, (ALEXNET, LENET))
    ]


def test_the_overlay_keeps_the_second_graph_and_folds_at_every_level(changes):
    for change in changes:
        hierarchy, renamed = overlay(change)
        graph, ghosts = hierarchy.graph, [renamed[name] for name in change.removed]
        assert sorted(operators(graph)) == sorted([*operators(change.b), *ghosts])
        dag, own = graph.to_networkx(), change.b.to_networkx()
        assert nx.utils.graphs_equal(nx.MultiDiGraph(dag.subgraph(own), name=own.name), own)
        for name in change.removed[:3]:
            assert len(inputs(graph, renamed[name])) == len(inputs(change.a, name))
        for parent in {block.parent for block in hierarchy.blocks}:
            inner = [block for block in hierarchy.blocks if block.parent == parent]
            box = {name: block.id for block in inner for name in block.operators}
            assert parent is None or box.keys() <= set(hierarchy.blocks[parent].operators)
            ends = ((box.get(u, u), box.get(v, v)) for u, v in dag.edges())
            assert nx.is_directed_acyclic_graph(nx.DiGraph((u, v) for u, v in ends if u != v))


def test_every_difference_is_marked_and_listed(changes):
    for change in changes[::4]:
        marks = page_data(diff_to_html(change))["marks"]
        kinds = [kind for _, kind, _ in marks["operators"]]
        for kind in ("removed", "added", "changed"):
            assert kinds.count(kind) == len(getattr(change, kind))
        assert [len(each["members"]) for each in marks["entries"]] == [*change.to_frame()["count"]]


def test_removed_operators_lie_in_their_own_layers():
    change = graphmine.diff(layers(), layers("Norm MatMul Pow Tanh Mul MatMul Norm"))
    hierarchy, renamed = overlay(change)
    where = {name: b.module for b in hierarchy.blocks if b.module for name in b.operators}
    assert [where[renamed[name]] for name in change.removed] == [
        f"net.layers.{n}" for n in range(6)
    ]


@pytest.mark.filterwarnings("error")
def test_nothing_is_warned_of_the_overlay():
    change = graphmine.diff(layers(), layers(widths={3: "batch"}))
    with pytest.warns(graphmine.GraphmineWarning, match="shapes are dynamic"):
        model_of(overlay(change)[0].graph).labels("detailed")
    assert page_data(diff_to_html(change))["marks"]["entries"]


def test_the_list_leads_to_a_removed_operator(page, tmp_path):
    from tests.render.browsing import counter, expect, press

    change = graphmine.diff(layers(), layers("MatMul Norm MatMul Pow Mul MatMul Norm"))
    change.save(path := tmp_path / "diff.html")
    page.goto(path.as_uri())
    expect(page.locator(".box.changed .tag")).to_have_text(["−6", "~6"])
    page.locator("#entries li", has_text="removed Tanh after Pow").click()
    expect(page.locator(".box.removed .title")).to_have_text("Tanh")
    expect(page.locator("#details")).to_contain_text("net/layers.0")
    press(page, "Enter")
    assert counter(page) == "occurrence 1 of 0–5"
    expect(page.locator("#details")).to_contain_text("net/layers.1")


def test_what_was_not_compared_is_not_drawn_as_changed(page, tmp_path):
    from tests.render.browsing import expect

    graphmine.diff(LENET, LENET).save(path := tmp_path / "diff.html")
    page.goto(path.as_uri())
    expect(page.locator("#marks-title")).to_contain_text("not compared: ")
    expect(page.locator("#marks-title")).to_be_visible()
    expect(page.locator(".tag.uncompared").first).to_contain_text("?")
    expect(page.locator(".changed")).to_have_count(0)


@pytest.fixture(scope="module")
def edit(tmp_path_factory):
    """A diff in which each layer has two operators replaced by one, and its page's address."""
    a, b = layers(), layers("MatMul Norm MatMul Exp Mul MatMul Norm")
    change = graphmine.diff(a, b)
    change.a.name, change.b.name = "old.pb", "new.pb"
    change.save(path := tmp_path_factory.mktemp("diff") / "diff.html")
    return change, path.as_uri()


def test_the_page_gives_both_files_sizes_a_key_and_each_operators_file(page, edit):
    from tests.render.browsing import box, expect

    change, address = edit
    page.goto(address)
    before, after = len(change.a), len(change.b)
    expect(page.locator("#settings")).to_have_text(f"{before} → {after} operators · detailed")
    expect(box(page, "×6")).to_contain_text("48 → 42 ops")
    expect(page.locator("#patterns tbody tr").first).to_contain_text("48 → 42")
    expect(page.locator("#key li")).to_have_text(
        ["−only in old.pb", "+only in new.pb", "~changed, or holds changes"]
    )
    box(page, "×6").locator(".title").first.click()
    files = {
        "Tanh": "only in old.pb",
        "Exp": "only in new.pb",
        "Norm": "in both; shown as in new.pb",
    }
    for op, file in files.items():
        page.locator(f".box:has(.title:text-is('{op}'))").first.click()
        expect(page.locator("#details dt:text('file') + dd")).to_have_text(file)


def test_the_page_says_when_nothing_differs(page, tmp_path):
    from tests.render.browsing import expect

    model = GRAPHS.parent / "tests" / "fixtures" / "diff" / "epsilon_a.onnx"
    graphmine.diff(model, model).save(path := tmp_path / "diff.html")
    page.goto(path.as_uri())
    expect(page.locator("#marks-title")).to_have_text("The same")
    expect(page.locator("#marks-title")).to_be_in_viewport()
    expect(page.locator("#key li")).to_have_count(0)


def test_a_row_stays_under_the_pointer_wherever_it_lies(visit):
    from tests.render.browsing import expect, press

    graph = odd_layers(odd=())
    entries = [Entry(name, 1, [name]) for name in sorted(operators(graph))[:24]]
    page = visit(fold_hierarchy(graphmine.nest(graph)), Marks(entries=entries))
    for number in (0, 21, 23, 9):
        row = page.locator("#entries li").nth(number)
        before = row.bounding_box()
        row.click()
        expect(page.locator("#details dd").first).to_have_text(entries[number].title)
        assert row.bounding_box() == pytest.approx(before, abs=1)
        expect(row).to_be_in_viewport(ratio=0.9)
        press(page, "Escape")
        assert row.bounding_box() == pytest.approx(before, abs=1)


def test_the_selection_stays_when_a_box_is_left_and_opened(page, edit):
    from tests.render.browsing import box, expect

    page.goto(edit[1])
    page.locator("#entries li").first.click()
    page.click("#next")
    box(page, "Tanh").click()
    name = page.locator("#details dd").first.text_content()
    page.locator("#breadcrumb button").first.click()
    box(page, "×6").locator(".title").first.click()
    expect(page.locator("#breadcrumb")).to_contain_text("layers.1")
    expect(page.locator("#details dd").first).to_have_text(name)
    expect(page.locator(".box.selected .title")).to_have_text("Tanh")
    expect(page.locator("#entries li").first).to_have_class("row chosen")


@pytest.mark.parametrize(("other", "status"), [(LENET, 0), (ALEXNET, 1)])
def test_the_command_writes_the_page(tmp_path, other, status):
    assert main(["diff", str(LENET), str(other), "-o", str(tmp_path / "d.HTML")]) == status
    data = page_data((tmp_path / "d.HTML").read_text(encoding="utf-8"))
    assert data["name"] == f"lenet.pb → {other.name}"
    assert bool(data["marks"]["entries"]) == status
