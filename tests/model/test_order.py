from functools import reduce
from operator import or_

import networkx as nx
import pytest

from graphmine import Graph, GraphmineWarning
from graphmine.ir.selection import Selection
from graphmine.model import order_edges as order
from graphmine.model.graph import model_of, reselect
from tests.dags import operators, program, random_program, real, shuffled

pytestmark = pytest.mark.filterwarnings("ignore::graphmine.GraphmineWarning")

OPS = ["A", "B", "A", "B", "Load", "Depend", "UpdateState", "MakeTuple", "TupleGetItem"]


def reached(dag, among):
    """Return for each of the nodes `among` its descendants among them, as bits."""
    bit, below = {node: 1 << place for place, node in enumerate(sorted(among))}, {}
    for node in reversed(list(nx.topological_sort(dag))):
        below[node] = reduce(or_, (below[each] | bit.get(each, 0) for each in dag[node]), 0)
    return {node: below[node] for node in among}


def check_order(whole, part):
    """The same reachability among kept operators, and no order edge that could be spared."""
    kept, before, after = operators(part), whole.to_networkx(), part.to_networkx()
    assert reached(after, kept) == reached(before, kept)
    added = [(s, t) for s, t, only in after.edges(data="order_only") if only]
    reduction = nx.transitive_reduction(nx.DiGraph(after))
    assert all(reduction.has_edge(*e) and after.number_of_edges(*e) == 1 for e in added)


@pytest.mark.parametrize("seed", range(60))
def test_random_selections(seed):
    dag = random_program(seed, 40, OPS, scopes=["a", "a/b", "c"], ports=seed % 4 > 0)
    whole = Graph.from_networkx(dag)
    for selection in Selection(True), Selection(exclude="a"), Selection(True, exclude="a/b"):
        part = reselect(whole, selection)
        check_order(whole, part)
        assert Graph.from_networkx(part.to_networkx()).sha256 == part.sha256
        assert reselect(Graph.from_networkx(shuffled(dag, 1)), selection).sha256 == part.sha256


@pytest.mark.parametrize("name", ["lenet", "resnet50"])
def test_real_selections(name):
    whole = real(name)
    for part in whole.dataflow(), whole.phase("optimizer"), whole.select(exclude="*/conv2-*"):
        check_order(whole, part)


def test_a_chain_of_states_costs_one_edge_a_link():
    lines = ["u0 = UpdateState(U, x)"]
    for step in range(500):
        lines += [
            f"a{step} = Assign(w, x, u{step})",
            f"u{step + 1} = UpdateState(u{step}, a{step})",
        ]
    assert len(model_of(program("\n".join(lines)).dataflow()).store.order_edges) == 499


def hub(width):
    lines = [f"a{each} = Neg(x)" for each in range(width)]
    lines += [f"all = MakeTuple({', '.join(f'a{each}' for each in range(width))})"]
    lines += ["hub = UpdateState(U, all)"] + [f"b{n} = Assign(w, x, hub)" for n in range(width)]
    return program("\n".join(lines))


def test_a_hub_stays_only_where_its_pairs_are_too_many():
    assert len(model_of(hub(50).dataflow()).store.order_edges) == 50 * 50
    with pytest.warns(GraphmineWarning, match="1 of the removed operators stay.*'all'"):
        store = model_of(hub(1000).dataflow()).store
    assert (len(store.operators), store.minable.sum(), len(store.order_edges)) == (2001, 2000, 2000)


@pytest.mark.parametrize("seed", range(20))
def test_hubs_that_stay_keep_the_order_exact(seed, monkeypatch):
    monkeypatch.setattr(order, "MOST_EDGES", 0)
    monkeypatch.setattr(order, "WIDE", 1)
    dag = random_program(seed, 30, OPS, scopes=["a", "b"])
    dag.add_edges_from(hub(40).to_networkx().edges(data=True))
    dag.add_nodes_from(hub(40).to_networkx().nodes(data=True))
    whole = Graph.from_networkx(dag)
    with pytest.warns(GraphmineWarning, match="removed operators stay"):
        part = whole.dataflow().select(exclude="a")
    check_order(whole, part)
    assert Graph.from_networkx(part.to_networkx()).sha256 == part.sha256
    assert (
        reselect(Graph.from_networkx(shuffled(dag, 1)), model_of(part).selection).sha256
        == part.sha256
    )
