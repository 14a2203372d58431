import networkx as nx
import pytest

from graphmine import Graph
from graphmine.graph.selection import Selection
from tests.selection.programs import operators, program, random_dag, real, shuffled

pytestmark = pytest.mark.filterwarnings("ignore::graphmine.GraphmineWarning")

OPS = ["A", "B", "A", "B", "Load", "Depend", "UpdateState", "MakeTuple", "TupleGetItem"]


def check_order(whole, part):
    """The same reachability among kept operators, and no order edge that could be spared."""
    kept, before, after = operators(part), whole.to_networkx(), part.to_networkx()
    for node in kept:
        assert nx.descendants(after, node) & kept == nx.descendants(before, node) & kept
    order = [(s, t) for s, t, only in after.edges(data="order_only") if only]
    reduction = nx.transitive_reduction(nx.DiGraph(after))
    assert all(reduction.has_edge(*e) and after.number_of_edges(*e) == 1 for e in order)


@pytest.mark.parametrize("seed", range(60))
def test_random_selections(seed):
    dag = random_dag(seed, 40, OPS, scopes=["a", "a/b", "c"], ports=seed % 4 > 0)
    whole = Graph.from_networkx(dag)
    for selection in Selection(True), Selection(exclude="a"), Selection(True, exclude="a/b"):
        part = whole._select(selection)
        check_order(whole, part)
        assert Graph.from_networkx(part.to_networkx()).sha256 == part.sha256
        assert Graph.from_networkx(shuffled(dag, 1))._select(selection).sha256 == part.sha256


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
    assert len(program("\n".join(lines)).dataflow()._store.order_edges) == 499
