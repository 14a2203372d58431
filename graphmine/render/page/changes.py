"""The page of a diff: the second graph, with the removed operators of the first put back."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import dropwhile, filterfalse

import networkx as nx

from graphmine.analyses.diff.layers import blocks_of
from graphmine.errors import GraphmineWarning
from graphmine.ir.convert import node_data
from graphmine.model.graph import Graph, model_of
from graphmine.patterns.diff import VALUES, Diff, Row, rows_of, totals, uncompared_operators
from graphmine.patterns.hierarchy import STRETCH, Block, Hierarchy
from graphmine.render.page.document import Entry, Mark, Marks, to_html
from graphmine.render.screens.folding import fold_hierarchy
from graphmine.render.terminal.diff import sentence, short_paths

Path = tuple[int, ...]  # the blocks around an operator, from the outermost
_NEARLY = 0.95  # of the highest Jaccard index


def diff_to_html(change: Diff) -> str:
    """Return the page, with each operator that differs marked and each change listed."""
    hierarchy, renamed = overlay(change)
    added, removed = set(change.added), set(change.removed)
    marks = {
        name: Mark("uncompared", f"not compared: {', '.join(what)}")
        for name, what in uncompared_operators(change).items()
    }
    entries = []
    for row in rows_of(change):
        if row.change == VALUES:  # it comes first, so any other change takes the mark
            for (_, (tensor,)), readers in zip(row.cases, row.readers, strict=True):
                marks |= dict.fromkeys(readers, Mark("values", f"{tensor} differs in value"))
            entries.append(Entry(row.detail, row.count, row.readers))
            continue
        note = row.detail if row.follows else sentence(row)
        went = [[renamed[name] for name in a if name in removed] for a, _ in row.cases]
        marks |= {name: Mark("removed", note) for names in went for name in names}
        marks |= {name: Mark("added" if name in added else "changed", note) for name in row.b}
        cases = [[*names, *b] for names, (_, b) in zip(went, row.cases, strict=True)]
        entries.append(Entry(_title(row), row.count, cases))
    verdict, files = totals(change).capitalize(), (change.a.name, change.b.name)
    # The overlay is no graph of the user's, so nothing about it is worth a warning.
    with warnings.catch_warnings(action="ignore", category=GraphmineWarning):
        return to_html(fold_hierarchy(hierarchy), Marks(marks, entries, verdict, files))


def _title(row: Row) -> str:
    if row.follows:
        return f"as a result, {sentence(row)}"
    phase = row.phase * (row.phase != "forward")
    where = ", ".join(filter(None, dict.fromkeys([phase, short_paths(row.where)])))
    return sentence(row) + f" ({where})" * bool(where)


def overlay(change: Diff) -> tuple[Hierarchy, dict[str, str]]:
    """Return the blocks to draw, and the name there of each operator of the first graph."""
    dag = change.b.to_networkx()
    renamed = change.matched | {name: _add(dag, change.a, name) for name in change.removed}
    _move_into_functions(dag, change, renamed)
    blocks = (hierarchy := blocks_of(change.b)).blocks
    if change.removed:
        blocks = _put_back(change, hierarchy, renamed)
        _connect(dag, change, renamed, _paths(blocks))
    dag.name = f"{change.a.name} → {change.b.name}"
    graph = Graph.from_networkx(dag)
    phase = {renamed[name]: each for name, each in _phases(change.a)} | dict(_phases(change.b))
    model_of(graph).state_phases(phase)
    options = replace(hierarchy.options, isomorphism=change.isomorphism)
    return Hierarchy(graph, options, blocks, list), renamed


def _phases(graph: Graph) -> Iterator[tuple[str, int]]:
    names = map(model_of(graph).store.names.__getitem__, model_of(graph).operators.node.tolist())
    return zip(names, model_of(graph).phases.of.tolist(), strict=True)


def _add(dag: nx.MultiDiGraph, graph: Graph, name: str, **changes: object) -> str:
    """Copy a node of the first graph, under a name that is free."""
    store = model_of(graph).store
    data = node_data(store, store.index[name]) | {"callee": None} | changes
    while name in dag:
        name += "′"
    dag.add_node(name, **data)
    return name


def _move_into_functions(dag: nx.MultiDiGraph, change: Diff, renamed: dict[str, str]) -> None:
    """Put a removed operator into the function that most others of its own are now in."""
    store, votes = model_of(change.a).store, defaultdict[str | None, Counter[str | None]](Counter)
    for old, new in change.matched.items():
        votes[store.function[store.index[old]]][dag.nodes[new]["function"]] += 1
    for data in (dag.nodes[renamed[name]] for name in change.removed):
        if own := data["function"]:
            data["function"] = max(votes[own], key=votes[own].__getitem__, default=f"{own}′")


def _paths(blocks: list[Block]) -> dict[str, Path]:
    """Return the blocks around each operator, by its name."""
    paths: dict[str, Path] = defaultdict(tuple)
    for block in blocks:
        for name in block.operators:
            paths[name] += (block.id,)
    return paths


def _put_back(change: Diff, hierarchy: Hierarchy, renamed: dict[str, str]) -> list[Block]:
    """Return the blocks, with each removed operator in the one most like its own.

    A block that was removed as a whole is added as a whole.
    """
    blocks = [replace(block, operators=list(block.operators)) for block in hierarchy.blocks]
    paths, removed = _paths([b for b in blocks if b.evidence != STRETCH]), set(change.removed)
    sizes: dict[int | None, int] = {None: len(change.b)} | {b.id: len(b.operators) for b in blocks}

    def most_alike(names: list[str]) -> int | None:
        """Return the smallest block whose Jaccard index with these is nearly the highest."""
        shared = Counter(at for name in names for at in (None, *paths[renamed[name]]))
        likeness = {at: count / (len(names) + sizes[at] - count) for at, count in shared.items()}
        enough = _NEARLY * max(likeness.values())
        return min((at for at in likeness if likeness[at] >= enough), key=sizes.__getitem__)

    def apart(number: int | None) -> int | None:
        """Return a pattern or family number that the second graph does not use."""
        return None if number is None else len(sizes) + number

    image: dict[int | None, int | None] = {None: None}
    home: dict[str, int | None] = {}
    for old in blocks_of(change.a).blocks:
        kept = list(filterfalse(removed.__contains__, old.operators))
        image[old.id] = image[old.parent]
        if len(kept) == len(old.operators) or old.evidence == STRETCH:
            continue
        if kept:
            image[old.id] = most_alike(kept)
            home |= dict.fromkeys(removed.intersection(old.operators), image[old.id])
        else:
            new = replace(old, operators=[renamed[name] for name in old.operators])
            new.id, new.parent, new.counterpart = len(blocks), image[old.parent], None
            new.pattern, new.family = apart(old.pattern), apart(old.family)
            blocks.append(new)
            image[old.id] = new.id
    for name in change.removed:
        at = home.get(name)
        while at is not None:
            blocks[at].operators.append(renamed[name])
            blocks[at].pattern, at = None, blocks[at].parent
    return blocks


def _connect(
    dag: nx.MultiDiGraph, change: Diff, renamed: dict[str, str], paths: dict[str, Path]
) -> None:
    """Give removed operators their inputs, and order-only edges to the others that read them.

    An edge that would close a cycle at some level is left out, with a parameter in its place.
    """
    store, removed = model_of(change.a).store, set(change.removed)
    has_ports = model_of(change.b).store.is_ordered.all()
    source, output, target, _, whole = (each.tolist() for each in store.edges)
    edges = [
        (edge, store.names[source[edge]], store.names[target[edge]])
        for edge in range(len(source))
        if store.names[source[edge]] in removed or store.names[target[edge]] in removed
    ]

    def siblings(*ends: str) -> tuple[int | str, ...]:
        """Return the two blocks or operators of one level that an edge joins."""
        pairs = zip(*((*paths[name], name) for name in ends), strict=False)
        return next(dropwhile(lambda pair: pair[0] == pair[1], pairs))

    @cache
    def stand_in(old: str, function: str | None) -> str:
        kind = {"kind": "parameter", "minable": False} if old in renamed else {}
        return _add(dag, change.a, old, function=function, **kind)

    wanted = [(renamed[old], renamed[new]) for _, old, new in edges if old in renamed]
    levels = nx.DiGraph(siblings(*ends) for ends in [*dag.edges(), *wanted])
    parts = enumerate(nx.strongly_connected_components(levels))
    cycle = {node: number for number, part in parts for node in part}
    for edge, old, new in edges:
        ends = siblings(renamed[old], renamed[new]) if old in renamed else ()
        is_safe = len({cycle[end] for end in ends}) == 2
        if new in removed:
            read = renamed[old] if is_safe else stand_in(old, dag.nodes[renamed[new]]["function"])
            port = edge - store.inputs(target[edge]).start if has_ports else None
            dag.add_edge(read, renamed[new], port=port, output=output[edge], whole=whole[edge])
        elif is_safe:
            dag.add_edge(renamed[old], renamed[new], order_only=True)
