"""The screens that the page lays out itself, judged beside Graphviz's layout of the same."""

import random

import networkx as nx
import pytest

import graphmine
from graphmine.render.page import pictures
from graphmine.render.screens.folding import fold_hierarchy, fold_result
from tests.dags import Net

# Shows each distinct screen, and returns its area, the crossings of its edges, and its faults.
SURVEY = """() => {
  const [levels, seen] = [[firstLevel()], new Set()];
  for (const outer of levels) outer.screen.boxes.forEach((box, index) => {
    const inner = enter(outer, index, 0);
    if (inner && !seen.has(inner.screen)) levels.push(inner), seen.add(inner.screen);
  });
  const holds = ([x, y, w, h], [a, b], by) => a > x - by && a < x + w + by && b > y - by && b < y + h + by;
  const side = ([a, b], [c, d], [x, y]) => Math.sign((c - a) * (y - b) - (d - b) * (x - a));
  return levels.slice(1).map(({ screen, path }) => {
    const isPlaced = "rects" in screen;
    show({ path });
    const rects = screen.boxes.map(({ rect }) => rect);
    const ways = screen.edges.map(([, , , d]) => {
      const line = makeSvg("path", { d }), length = line.getTotalLength();
      return [...Array(13).keys()].map((n) => line.getPointAtLength(length * n / 12)).map(({ x, y }) => [x, y]);
    });
    const faults = rects.flatMap(([x, y, w, h], at) => [
      !(holds([0, 0, ...screen.size], [x, y], 1) && holds([0, 0, ...screen.size], [x + w, y + h], 1)) && "outside",
      rects.slice(at + 1).some(([a, b, c, d]) => x < a + c && a < x + w && y < b + d && b < y + h) && "overlap",
      ways.flat().some((point) => holds(rects[at], point, -2)) && "an edge through a box",
    ]).concat(screen.edges.map(([from, to], at) => {
      return !(holds(rects[from], ways[at][0], 2) && holds(rects[to], ways[at][12], 2)) && "a loose end";
    }));
    const steps = ways.flatMap((way, edge) => way.slice(1).map((end, n) => [edge, way[n], end]));
    let crossings = 0;
    for (const [one, a, b] of steps) for (const [other, c, d] of steps) {
      crossings += one < other && side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0;
    }
    return { isPlaced, area: screen.size[0] * screen.size[1], crossings, faults: faults.filter(Boolean) };
  });
}"""  # noqa: E501


def irregular():
    dag, draw = nx.empty_graph(130, nx.DiGraph), random.Random(0)
    dag.add_edges_from((max(n - draw.randint(1, 12), 0), n) for n in [*range(1, 130)] * 2)
    nx.set_node_attributes(dag, {node: f"op{node}" for node in dag}, "op")
    return fold_hierarchy(graphmine.nest(dag))


def in_turns():
    """The kinds of box that take turns are joined in a cycle."""
    net = Net()
    x = net("in")
    for _ in range(40):
        x = net.chain(net("join", *(net.chain(x, "a b") for _ in range(2))), "c d e f g h")
    return fold_result(graphmine.mine(net.dag, min_nodes=2, max_nodes=2))


def dust():
    dag = nx.empty_graph(120, nx.DiGraph)
    nx.set_node_attributes(dag, {node: f"op{node}" for node in dag}, "op")
    return fold_hierarchy(graphmine.nest(dag))


@pytest.mark.parametrize("make", [irregular, in_turns, dust, None])
def test_the_page_lays_out_inner_screens_about_as_well(visit, nested, monkeypatch, make):
    folding = make() if make else fold_hierarchy(nested("bert_finetune"))
    theirs = visit(folding, None).evaluate(SURVEY)
    monkeypatch.setattr(pictures, "_PLACED", 0)
    ours = visit(folding, None).evaluate(SURVEY)
    assert {each["isPlaced"] for each in theirs} == {True} != {each["isPlaced"] for each in ours}
    assert [fault for each in ours for fault in each["faults"]] == []
    for figure in ("area", "crossings"):
        own, reference = (sum(each[figure] for each in survey) for survey in (ours, theirs))
        assert own <= 1.3 * reference + 3
