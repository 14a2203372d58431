"""The rules of a valid result, one check each."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import chain, combinations
from typing import Any, NamedTuple

import networkx as nx

from graphmine.errors import GraphmineError, InvalidResultError
from graphmine.ir.scopes import scope_prefix
from graphmine.ir.table import lookup
from graphmine.ir.values import canonical
from graphmine.model.graph import Graph, model_of, unselected
from graphmine.model.loading import as_graph
from graphmine.options import Options
from graphmine.patterns.dictionary import DetachedResult, Dictionary
from graphmine.patterns.hierarchy import MODULE, Hierarchy
from graphmine.patterns.metrics import Metrics
from graphmine.patterns.origin import Origin, part_by_digest
from graphmine.patterns.pattern import Pattern
from graphmine.patterns.reading import attach, attach_all
from graphmine.patterns.result import Result
from graphmine.patterns.soundness import check_blocks, check_definitions, check_patterns
from graphmine.verification import blocks, nesting
from graphmine.verification.commuting import forget_order
from graphmine.verification.equality import Equality, data_inputs
from graphmine.verification.labels import Label, differences, label_agrees, misstated
from graphmine.verification.shapes import isomorphic, outline, shape_of
from graphmine.version import RULES


class MendedRuleError(InvalidResultError):
    """A stored file breaks today's rules, but none of those under which it was written."""


class _Case(NamedTuple):
    """What the checks read."""

    patterns: list[Pattern]
    options: Options
    dag: nx.MultiDiGraph
    equality: Equality
    is_relabelled: bool  # the patterns were stored under other rules
    is_reread: bool  # and those read or selected the graph in another way
    is_rewired: bool  # and their dataflow may have given it other edges


class _Mended(str):
    """A violation that was none under the rules by which the result was mined."""


def _excused(violation: str, is_mended: bool) -> str:
    return _Mended(violation) if is_mended else violation


def verify(graph: Any, result: Result | Hierarchy | Dictionary) -> None:
    """Check rules 1 to 6 of a valid result and its metrics, or those of a hierarchy or dictionary.

    For a dictionary, `graph` is all its graphs, as `learn` takes them. They may have other names.

    Raises
    ------
    InvalidResultError
        Naming the first violation, or saying that the result belongs to another graph.
        The message says if a stored file fails only because a rule has been mended since.
    """
    if isinstance(result, Dictionary):
        _verify_dictionary(graph, result)
        return
    if isinstance(result, DetachedResult):
        result = attach(result, as_graph(graph))
    if not isinstance(result, Result | Hierarchy):
        raise GraphmineError(f"expected a Result, not {type(result).__name__}: see load_result")
    origin, graph = result._origin, as_graph(graph)
    if origin and model_of(graph).selection == origin.selection:  # it may have been widened
        graph = unselected(graph)
    graph = part_by_digest(graph, Origin.of(result.graph))
    if isinstance(result, Hierarchy):
        check_blocks(graph, result.blocks, result.patterns)
    check_patterns(graph, result.patterns)

    case = _case(graph, result)
    if isinstance(result, Hierarchy):
        checks = _hierarchy_checks(case, result)
    else:
        checks = _result_checks(case, result)
    mended = []
    if origin and origin.selection != model_of(graph).selection:
        mended.append(f"today's selection ({origin.selection.describe()}) lacks some instances")
    for name, violations in checks.items():
        for violation in violations:
            if not isinstance(violation, _Mended):
                raise InvalidResultError(f"{name}: {violation}")
            mended.append(f"{name}: {violation}")
    if origin and mended:
        raise MendedRuleError(f"{mended[0]}. {_why_mended(origin, result)}")


def _verify_dictionary(graphs: Any, dictionary: Dictionary) -> None:
    check_definitions(dictionary.patterns)
    results = attach_all(dictionary, graphs)
    for violation in nesting.violations(dictionary, results):
        raise InvalidResultError(violation)
    for name, result in results.items():
        try:
            verify(result.graph, result)
        except InvalidResultError as error:
            raise type(error)(f"{name}: {error}") from None


def _case(graph: Graph, result: Result | Hierarchy) -> _Case:
    dag, whole, origin = graph.to_networkx(), unselected(graph), result._origin
    needs_whole = whole is not graph and len(model_of(whole).store.functions) > 1
    whole_dag = whole.to_networkx() if needs_whole or result.options.commutative else dag
    if result.options.commutative:
        store = model_of(whole).store
        mixed = store.stated_dialect is None
        forget_order(dag, whole_dag, partial(lookup, store.dialect, mixed=mixed))
    equality = Equality(dag, whole_dag, result.options.isomorphism)
    is_reread = origin is not None and not origin.has_digest_of(graph)
    is_rewired = origin is not None and is_reread and origin.selection.dataflow
    return _Case(
        result.patterns, result.options, dag, equality, origin is not None, is_reread, is_rewired
    )


def _result_checks(case: _Case, result: Result) -> dict[str, Iterator[str]]:
    """Return the violations of each rule, which are looked for only when asked for."""
    return {
        "rule 1": _limits(case, may_be_rare=result._is_from_dictionary),
        "rule 2": _instances_match(case),
        "rule 3": _disjoint(case),
        "rule 4": _acyclic(case),
        "rule 5": _patterns_differ(case),
        "rule 6": _scopes(case),
        "metrics": _metrics(case, result.metrics),
    }


def _hierarchy_checks(case: _Case, hierarchy: Hierarchy) -> dict[str, Iterator[str]]:
    """As `_result_checks`. Here patterns have any size, and may lie within each other."""
    options = replace(case.options, min_nodes=1, max_nodes=None, min_instances=2)
    gradients = {
        b.pattern for b in hierarchy.blocks if (b.phase, b.evidence) == ("backward", MODULE)
    }
    return {
        "rule 1": blocks.nested(hierarchy),
        "rule 2": (_excused(each, case.is_rewired) for each in blocks.acyclic(case.dag, hierarchy)),
        "rule 3": chain(
            blocks.patterns_are_blocks(hierarchy),
            _limits(case._replace(options=options), gradients),
            _instances_match(case),
            _patterns_differ(case),
            _scopes(case),
        ),
        "rule 4": blocks.families(hierarchy),
    }


def _why_mended(origin: Origin, result: Result | Hierarchy) -> str:
    if origin.rules > RULES:
        return (
            f"It fails only because graphmine {origin.release} wrote it under later rules: "
            "upgrade graphmine"
        )
    return (
        f"It fails only because a rule or selection has been mended since graphmine "
        f"{origin.release} wrote it: {'mine' if isinstance(result, Result) else 'nest'} "
        "the graph again"
    )


def _each_instance(case: _Case) -> Iterator[tuple[str, Pattern, list[str]]]:
    for pattern in case.patterns:
        for index, names in enumerate(pattern.instances):
            yield f"pattern {pattern.id}, instance {index}", pattern, names


def _limits(
    case: _Case, in_pieces: Container[int | None] = (), may_be_rare: bool = False
) -> Iterator[str]:
    options = case.options
    for pattern in case.patterns:
        where, count = f"pattern {pattern.id}", len(pattern.instances)
        if pattern.size < options.min_nodes:
            yield f"{where} has {pattern.size} operators, below min_nodes {options.min_nodes}"
        if options.max_nodes is not None and pattern.size > options.max_nodes:
            yield f"{where} has {pattern.size} operators, above max_nodes {options.max_nodes}"
        if count < options.min_instances and not may_be_rare:
            yield f"{where} has {count} instance(s), below min_instances {options.min_instances}"
        if pattern.id not in in_pieces and not nx.is_weakly_connected(pattern.to_networkx()):
            yield f"{where} is not connected"


def _instances_match(case: _Case) -> Iterator[str]:
    dag = case.dag
    for pattern in case.patterns:
        if len(pattern.labels) not in (0, pattern.size):
            count = len(pattern.labels)
            yield f"pattern {pattern.id} has {count} labels for {pattern.size} operators"
        models = [case.equality.label(name) for name in pattern.instances[0]]
        expected: Counter[tuple] = Counter(map(tuple, pattern.edges))
        for index, names in enumerate(pattern.instances):
            where = f"pattern {pattern.id}, instance {index}"
            for place, name in enumerate(names):
                for problem in _operator_matches(case, name, pattern, place, models[place]):
                    yield _excused(f"{where}: {name!r} {problem}", isinstance(problem, _Mended))
            if len({dag.nodes[name]["function"] for name in names}) > 1:
                yield f"{where} spans two functions"
            position = {name: number for number, name in enumerate(names)}
            found: Counter[tuple] = Counter(
                (position[source], edge["output"], position[name], edge["port"])
                for name in names
                for source, edge in data_inputs(dag, name)
                if source in position
            )
            lacking = expected - found
            for edge in lacking:
                yield _excused(f"{where} lacks the pattern's edge {list(edge)}", case.is_reread)
            for edge in found - expected:
                violation = f"{where} has the edge {list(edge)}, which the pattern lacks"
                is_call = dag.nodes[names[edge[2]]]["callee"] is not None
                has_moved = is_call and any(edge[:3] == each[:3] for each in lacking)
                yield _excused(violation, case.is_rewired or (case.is_reread and has_moved))


def _operator_matches(
    case: _Case, name: str, pattern: Pattern, place: int, model: Label
) -> Iterator[str]:
    """`model` is the label at that place in the first instance."""
    node, label, op = case.dag.nodes[name], case.equality.label(name), pattern.ops[place]
    first = case.dag.nodes[pattern.instances[0][place]]
    if node["op"] != op and (first["op"] != op or label["type"] != model["type"] or node is first):
        yield f"is a {node['op']}, not a {op}"
    if not node["minable"]:
        yield _excused("cannot be mined", case.is_reread)
    stated = pattern.labels[place] if pattern.labels else None
    was_equal = case.is_relabelled and label_agrees(stated, label | {"callee": node["callee"]})
    if stated is not None and not (was_equal or case.is_reread):
        for key in misstated(stated, label):
            yield f"differs from the pattern in its {key}"
    for key in differences(model, label):
        yield _excused(f"differs from the pattern in its {key}", was_equal)


def _disjoint(case: _Case) -> Iterator[str]:
    holder: dict[str, str] = {}
    for where, _, names in _each_instance(case):
        for name in names:
            if name in holder:
                yield f"{name!r} is in {holder[name]} and in {where}"
            holder[name] = where


def _acyclic(case: _Case) -> Iterator[str]:
    box = {name: (where,) for where, _, names in _each_instance(case) for name in names}
    ends = (
        (box.get(source, source), box.get(target, target)) for source, target in case.dag.edges()
    )
    folded = nx.DiGraph((source, target) for source, target in ends if source != target)
    if not nx.is_directed_acyclic_graph(folded):
        tangled = {
            node
            for part in nx.strongly_connected_components(folded)
            if len(part) > 1
            for node in part
        }
        tangle = nx.DiGraph(edge for edge in folded.edges if tangled.issuperset(edge))
        cycle = [source for source, _ in nx.find_cycle(tangle)]
        instances = [node[0] for node in cycle if isinstance(node, tuple)]
        yield _excused(
            f"folding closes a cycle through {'; '.join(instances[:4])}", case.is_rewired
        )


def _patterns_differ(case: _Case) -> Iterator[str]:
    def as_stated(pattern: Pattern) -> nx.DiGraph:
        labels = zip(pattern.ops, pattern.labels or [{}] * pattern.size, strict=True)
        return shape_of([canonical(each) for each in labels], pattern.edges)

    alike = defaultdict(list)
    for pattern in case.patterns:
        labels = [canonical(case.equality.label(name)) for name in pattern.instances[0]]
        shape = shape_of(labels, pattern.edges)
        alike[outline(shape)].append((pattern, shape))
    for shapes in alike.values():
        for (first, one), (second, other) in combinations(shapes, 2):
            if isomorphic(one, other):
                differed = case.is_relabelled and not isomorphic(
                    as_stated(first), as_stated(second)
                )
                yield _excused(f"patterns {first.id} and {second.id} are isomorphic", differed)


def _scopes(case: _Case) -> Iterator[str]:
    depth = case.options.scope_depth
    for where, _, names in _each_instance(case) if case.options.scope_boundary else ():
        scopes = sorted({scope_prefix(case.dag.nodes[name]["scope"], depth) for name in names})
        if len(scopes) > 1:
            violation = f"{where} lies in the scopes {scopes[0]!r} and {scopes[1]!r}"
            yield _excused(violation, case.is_reread)


def _metrics(case: _Case, metrics: Metrics) -> Iterator[str]:
    size = sum(kind == "operator" for _, kind in case.dag.nodes(data="kind"))
    then = metrics.graph_size
    if case.is_reread and then != size and 0 < then < 1e18:
        yield _Mended(f"graph_size is given as {then}, but is {size}")
        size = then
    instances = [names for _, _, names in _each_instance(case)]
    loose = size - sum(map(len, instances))
    defined, count = sum(pattern.size for pattern in case.patterns), len(case.patterns)
    mdl = size / max(defined + loose, 1) if size else 1
    expected = {
        "graph_size": size,
        "patterns": count,
        "mean_instances": len(instances) / max(count, 1),
        "mean_size": defined / max(count, 1),
        "mdl": mdl,
        "compression_ratio": 1 - 1 / mdl,
        "folded_size": len(instances) + loose,
        "description_length": defined + len(instances) + loose,
    }
    for name, stated in asdict(metrics).items():
        if abs(stated) > 1e18 or not math.isclose(stated, expected[name], abs_tol=1e-12):
            yield f"{name} is given as {stated}, but is {expected[name]}"
