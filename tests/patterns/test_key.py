"""Keys and canonical forms, against networkx."""

import random
from collections import Counter
from itertools import combinations

import networkx as nx
import pytest

import graphmine
from graphmine import Pattern
from graphmine.ir import isomorphism, partition
from graphmine.ir.isomorphism import Shape, canonical_form, find_isomorphism
from tests.dags import repeat


def pattern_of(ops, edges):
    return Pattern(0, "", list(ops), list(edges), [], [])


def renumbered(pattern, rng):
    place = rng.sample(range(pattern.size), pattern.size)
    edges = [(place[s], output, place[t], port) for s, output, t, port in pattern.edges]
    ops = [op for _, op in sorted(zip(place, pattern.ops, strict=True))]
    return pattern_of(ops, rng.sample(edges, len(edges)))


def isomorphic(one, other):
    def wires(bundle):
        return Counter((data["port"], data["output"]) for data in bundle.values())

    return nx.is_isomorphic(one, other, dict.__eq__, lambda a, b: wires(a) == wires(b))


def incidence(graph):
    """An undirected graph as a portless DAG. If it is regular, colours tell nothing apart."""
    graph = nx.convert_node_labels_to_integers(graph)
    edges = [(end, 0, len(graph) + at, None) for at, ends in enumerate(graph.edges) for end in ends]
    return pattern_of("V" * len(graph) + "E" * len(graph.edges), edges)


@pytest.mark.parametrize("ports", [True, False])
@pytest.mark.parametrize("seed", range(6))
def test_keys_are_equal_exactly_for_isomorphic_patterns(seed, ports):
    rng, patterns = random.Random(seed), []
    for _ in range(60):
        edges = [
            (rng.randrange(target), int(rng.random() < 0.03), target, port if ports else None)
            for target in range(1, 5)
            for port in range(rng.choice([1, 1, 1, 2]))
        ]
        patterns.append(renumbered(pattern_of(rng.choices("AB", [20, 1], k=5), edges), rng))
    keys = [pattern.key for pattern in patterns]
    graphs = [pattern.to_networkx() for pattern in patterns]
    assert 1 < len(set(keys)) < len(keys)
    for one, other in combinations(range(len(keys)), 2):
        assert (keys[one] == keys[other]) == isomorphic(graphs[one], graphs[other])


@pytest.mark.parametrize("seed", range(6))
def test_regular_graphs(seed):
    rng = random.Random(seed)
    graphs = [nx.random_regular_graph(3, 10, seed=rng.randrange(10**6)) for _ in range(8)]
    keys = [renumbered(incidence(graph), rng).key for graph in graphs]
    for one, other in combinations(range(8), 2):
        assert (keys[one] == keys[other]) == nx.is_isomorphic(graphs[one], graphs[other])


def test_strongly_regular_graphs_with_equal_parameters_differ():
    rook = nx.cartesian_product(nx.complete_graph(4), nx.complete_graph(4))
    shrikhande = nx.Graph(
        ((x, y), ((x + dx) % 4, (y + dy) % 4))
        for x in range(4)
        for y in range(4)
        for dx, dy in [(0, 1), (1, 0), (1, 1)]
    )
    rng = random.Random(0)
    keys = [{renumbered(incidence(g), rng).key for _ in range(3)} for g in (rook, shrikhande)]
    assert [len(each) for each in keys] == [1, 1]
    assert keys[0] != keys[1]


SYMMETRIC = {
    "one cycle": lambda n: incidence(nx.cycle_graph(2 * n)),
    "two cycles": lambda n: incidence(nx.disjoint_union(nx.cycle_graph(n), nx.cycle_graph(n))),
    "star": lambda n: incidence(nx.star_graph(n)),
    "complete": lambda n: pattern_of(
        "A" * 2 * n, [(s, 0, n + t, None) for s in range(n) for t in range(n)]
    ),
}


@pytest.mark.parametrize("name", SYMMETRIC)
def test_symmetry_takes_few_refinements(name, monkeypatch):
    refined = []

    def counting(colours, edges):
        refined.append(len(colours))
        return partition.refine(colours, edges)

    monkeypatch.setattr(isomorphism, "refine", counting)
    pattern = SYMMETRIC[name](100)
    assert renumbered(pattern, random.Random(1)).key == pattern.key
    assert sum(refined) < 60 * pattern.size


def test_one_cycle_is_not_two():
    assert SYMMETRIC["one cycle"](50).key != SYMMETRIC["two cycles"](50).key


def test_a_crown_does_not_branch_at_every_level():
    crown = pattern_of(
        "A" * 24, [(s, 0, 12 + t, None) for s in range(12) for t in range(12) if s != t]
    )
    assert renumbered(crown, random.Random(0)).key == crown.key


@pytest.mark.parametrize("seed", range(10))
def test_an_isomorphism_that_is_found_is_one(seed):
    rng = random.Random(seed)
    pattern = incidence(nx.disjoint_union(nx.cycle_graph(6), nx.random_regular_graph(2, 6, seed)))
    one, other = (
        Shape(tuple(each.ops), tuple(sorted((s, t, 0) for s, _, t, _ in each.edges)))
        for each in (renumbered(pattern, rng), renumbered(pattern, rng))
    )
    assert other.permuted(find_isomorphism(one, other)) == one
    assert canonical_form(one) == canonical_form(other)


def test_keys_compare_across_graphs_and_survive_a_file(tmp_path):
    block = "c{i} = Conv(x{i}); n{i} = Norm(c{i}); r{i} = Act(n{i})"
    one, other = repeat(block, 3), repeat(f"z{{i}} = Other{{i}}(a, b, c); {block}", 5)
    nx.set_node_attributes(other, {node: {"k": 1} for node in other}, "attrs")
    result = graphmine.mine(one)
    result.save(tmp_path / "r.json")
    found = [result, graphmine.mine(other), graphmine.load_result(tmp_path / "r.json", one)]
    assert len({each.patterns[0].key for each in found}) == 1
    detailed = [graphmine.mine(each, isomorphism="detailed") for each in (one, other)]
    assert len({each.patterns[0].key for each in detailed}) == 2
