"""The miner's data structures against naive versions. Here, kernels run as plain Python."""

import heapq
import random
from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pytest

import graphmine
from graphmine.ir.labels import describe
from graphmine.ir.values import canonical
from graphmine.kernels import forest, heap, pairs, quotient, rings, topological
from graphmine.kernels.certify import certify
from graphmine.kernels.cover import gain, new_cover, new_places
from graphmine.kernels.run import new_stamp
from graphmine.model.graph import model_of
from graphmine.patterns.metrics import saving
from tests.dags import parse, random_dag
from tests.kernels.support import edges_of, lowered, network

pytestmark = pytest.mark.filterwarnings("ignore:overflow encountered")  # hashes wrap around


def members(ring, head):
    item = ring[head].next
    while item != head:
        yield int(item)
        item = ring[item].next


def test_heap_against_heapq():
    draw, ours, length, theirs = random.Random(0), np.zeros(500, heap.ENTRY), 0, []
    for item in range(500):
        if theirs and draw.random() < 0.4:
            assert ours[0].priority == -heapq.heappop(theirs)
            length = heap.pop(ours, length)
        else:
            priority = draw.randrange(50)
            heapq.heappush(theirs, -priority)
            length = heap.push(ours, length, priority, item)
    assert length == len(theirs)


def test_rings_against_a_list():
    draw, ring, expected = random.Random(0), np.zeros(21, quotient.HALF), []
    rings.clear(ring, 20)
    for _ in range(200):
        item = draw.randrange(20)
        if item in expected:
            rings.remove(ring, item)
            expected.remove(item)
        else:
            rings.append(ring, 20, item)
            expected.append(item)
        assert list(members(ring, 20)) == expected


@pytest.mark.parametrize("seed", range(8))
def test_lowering_keeps_the_edges_and_never_overstates_a_span(seed):
    given = random_dag(seed)
    dag, names = lowered(given)
    edges, number = edges_of(dag), list(map(int, names))
    assert Counter((number[s], number[t]) for s, t, *_ in edges) == Counter(given.edges())
    plain = nx.DiGraph((source, target) for source, target, *_ in edges)
    for source, target, _, span in edges:
        between = nx.descendants(plain, source) & nx.ancestors(plain, target)
        assert source < target
        assert span <= len(between) + 2


@pytest.mark.parametrize("seed", range(8))
def test_merging_agrees_with_networkx_on_cycles_and_keeps_the_order(seed):
    draw, dag = random.Random(seed), lowered(random_dag(seed))[0]
    net, _, run = network(dag)
    model = nx.DiGraph((source, target) for source, target, *_ in edges_of(dag))
    moved, merged = np.zeros(len(dag.ops), np.int32), 0

    def links_from(node):
        halves = members(net.halves, quotient.ring_of(net.links, node, quotient.OUT))
        return {int(net.halves[half].far): half >> 1 for half in halves}

    for symbol in range(len(dag.ops)):
        if not model.edges:
            break
        source, target = draw.choice(list(model.edges))
        link = links_from(source)[target]
        detour = any(nx.has_path(model, via, target) for via in model[source] if via != target)
        if topological.can_contract(net, link, moved, run, True):
            assert not detour
            quotient.contract(net, link, symbol, new_stamp(run))
            nx.contracted_nodes(model, source, target, self_loops=False, copy=False)
            merged += 1
        else:
            assert detour or model.number_of_edges() > 64  # only a long search may give up
        assert all(set(links_from(node)) == set(model[node]) for node in model)
        assert all(net.clusters[s].rank < net.clusters[t].rank for s, t in model.edges)
    assert merged


@pytest.mark.parametrize("seed", range(8))
def test_links_share_a_key_exactly_where_labels_and_wires_are_equal(seed):
    dag = lowered(random_dag(seed))[0]
    net, links, run = network(dag)
    table = pairs.new_pairs(len(net.links))
    pairs.reset(table)
    batch = np.arange(links, dtype=np.int32)
    symbols = np.zeros(len(dag.ops), forest.SYMBOL)
    made = pairs.register(net, symbols, table, batch, links, run)
    found = [list(members(table.ring, pairs.ring_of_key(table, key))) for key in batch[:made]]
    wires, expected = defaultdict(list), defaultdict(list)
    for source, target, wire, _ in edges_of(dag):
        wires[source, target] += [wire] * (wire >= 0)
    for link in range(links):
        target, source = net.halves["far"][2 * link : 2 * link + 2]
        one, other = dag.ops[source], dag.ops[target]
        if wires[source, target] and one.region == other.region >= 0 and net.links[link].span <= 2:
            expected[one.label, other.label, *wires[source, target]].append(link)
    assert sorted(found) == sorted(expected.values())
    assert (table.table == -1).all()


@pytest.mark.parametrize(
    ("ports", "operands", "groups"),
    [
        (True, "d, e", 1),
        (True, "e, d", 0),
        (True, "d, w", 0),
        (False, "e, d", 1),
        (False, "d, d", 0),
    ],
)
def test_certify_drops_what_a_colliding_hash_would_propose(ports, operands, groups):
    dag, names = lowered(
        parse(f"a = A(); b = B(a); c = C(a, b); d = A(); e = B(d); f = C({operands})", ports)
    )
    number, places = np.argsort(names), new_places(6)
    places["group"] = 0
    places["head"][number] = number[[0, 0, 0, 3, 3, 3]]
    places["position"][number] = [0, 1, 2, 0, 1, 2]
    assert certify(dag, places, new_cover(6), np.zeros(6, np.int32)) == groups


@pytest.mark.parametrize("mode", ["structure", "detailed"])
def test_labels_are_equal_exactly_where_descriptions_are(real, mode):
    for graph in real("mobilenetv2"), graphmine.Graph.from_networkx(random_dag(3)):
        store, labels = model_of(graph).store, model_of(graph).labels(mode)
        both = {
            (labels[n], canonical([store.op[n], describe(store, n, mode)])) for n in store.operators
        }
        assert len(both) == len({label for label, _ in both}) == len({text for _, text in both})


def test_the_compiled_objective_is_the_reported_one():
    for size, count in np.ndindex(40, 40):
        assert gain(size, count) == saving(count, size)
