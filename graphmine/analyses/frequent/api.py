"""`graphmine.frequent`: an exact census of the small patterns that could be fused, or a plan."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import cycle
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from graphmine.analyses.costs.ledger import Ledger, Total, add_totals
from graphmine.analyses.frequent.census import NOBODY, Tally, classify, list_candidates, tally
from graphmine.analyses.frequent.maximal import keep_maximal
from graphmine.analyses.frequent.naming import formulas_of, keys_of, names_of
from graphmine.analyses.frequent.network import Network, Origins, build_network, runs_of
from graphmine.analyses.frequent.plan import choose_kernels
from graphmine.analyses.frequent.request import COSTS, Request
from graphmine.analyses.frequent.rules import kinds_of, roles_of
from graphmine.errors import OptionError
from graphmine.ir.selection import Selection
from graphmine.ir.shapes import warn_of_shapes
from graphmine.ir.walks import Lists
from graphmine.kernels.jit import interruptibly
from graphmine.model.gathering import gather, load_all
from graphmine.model.graph import Graph, model_of
from graphmine.model.loading import GraphLike
from graphmine.model.sizes import UNKNOWN, selected_with_sizes

if TYPE_CHECKING:
    import pandas as pd

MEMORY = 2**30  # bytes that the candidates of one request may take
_BOOKS = 112  # bytes kept about a candidate, besides its members, if each is a pattern of its own
_ROW = 1024  # bytes that one row of the table takes, roughly


class Census(NamedTuple):
    """Every candidate of some graphs, sorted into patterns."""

    origins: Origins
    rows: np.ndarray  # per candidate: its operators, the final one first, padded with NOBODY
    pattern: np.ndarray  # per candidate
    example: np.ndarray  # per pattern: its first candidate
    counts: Tally
    kind: np.ndarray  # per pattern: one of `KINDS`


def frequent(
    graphs: GraphLike | Iterable[GraphLike] | Mapping[str, GraphLike],
    *,
    max_nodes: int | Literal["auto"] | None = "auto",
    min_nodes: int = 2,
    min_instances: int | Literal["auto"] = "auto",
    isomorphism: str = "structure",
    commutative: bool = False,
    sort: str = "occurrences",
    top: int | None = 20,
    kind: str | Iterable[str] | None = None,
    maximal: bool = False,
    inference: bool = False,
    plan: bool = False,
    dims: Mapping[str, int] | None = None,
    text_ir: bool = False,
) -> pd.DataFrame:
    """Count every connected, convex pattern with a single final operator: the fusion candidates.

    Unlike those of `mine`, these patterns and their occurrences may overlap. An operator that
    reads more than 8 other operators joins none. With `plan`, choose instead the `top` kernels
    that save the most bytes, with disjoint instances.

    Parameters
    ----------
    graphs
        A `Graph`, a path or a networkx DAG; or several, in a folder, a list or a dict by name.
    max_nodes, min_nodes
        The sizes of the patterns, from 2 to 32 operators; `"auto"` is 5. A plan counts no views or
        bookkeeping, and there `"auto"` lets kernels be as long as the chains are.
    min_instances
        The fewest occurrences, in all graphs together. `"auto"` is 2, and 1 in a plan.
    isomorphism, commutative
        Which operators and operands are equal, as in `mine`.
    sort
        The column to rank by: `"occurrences"`, `"disjoint"`, `"sealed"`, `"bytes"` or `"size"`.
    top
        The number of rows to return; `None` for all.
    kind
        The kinds to list: `"elementwise"`, `"reduction"`, `"product"`, `"free"` or `"unfusable"`.
    maximal
        Whether to drop the patterns that only occur within larger ones of the table.
    inference
        Whether a value of `graph.phase("forward")` is saved though the backward pass reads it.
    plan
        Whether to return kernels in the order in which to write them.
    dims
        A number for each dynamic size, by name, as in `costs`.
    text_ir
        Whether to take MindSpore's text IR in folders too, in the order of its passes.

    Returns
    -------
    pandas.DataFrame
        One row a pattern: its formula (`pattern`), `size`, `occurrences`, how many of those a
        greedy pick takes without overlap (`disjoint`), how many have no inner value returned
        or read outside (`sealed`), the `bytes` that fusing the picked ones would save, the
        operators of one occurrence (`example`), its `kind`, and the `key` that an equal `Pattern`
        has. Several graphs add a column `in <name>` each, with its occurrences. `attrs` holds the
        numbers of `patterns` and `candidates` before `top`.

        A plan has `pattern`, `kind`, `size`, the `instances` as lists of operator names, the
        `launches` and `bytes` that they save, the cumulative `share` of all intermediate bytes
        (`attrs["bytes"]`), and `key`. Several graphs add `in <name>`, and the `graphs` that hold
        the instances.

    Raises
    ------
    GraphmineError
        If an option is out of range, or the candidates would not fit in 1 GiB.

    Examples
    --------
    >>> import networkx as nx
    >>> dag = nx.path_graph(7, create_using=nx.DiGraph)
    >>> nx.set_node_attributes(dag, dict(enumerate(["Input", *["Conv2D", "ReLU"] * 3])), "op")
    >>> frequent(dag, max_nodes=3, top=2)[["pattern", "occurrences", "disjoint"]]
                    pattern  occurrences  disjoint
    0          ReLU(Conv2D)            3         3
    1  Conv2D(ReLU(Conv2D))            2         1
    """
    request = Request(
        max_nodes=max_nodes,
        min_nodes=min_nodes,
        min_instances=min_instances,
        isomorphism=isomorphism,
        commutative=commutative,
        sort=sort,
        top=top,
        kind=kind,
        maximal=maximal,
        inference=inference,
        plan=plan,
        dims=dims,
    )
    named = load_all(gather(graphs, Selection(), text_ir=text_ir))
    if plan:
        table, origins, examples = plan_table(named, request)
    else:
        census, ranked = ranked_census(named, request)
        table, origins = to_table(census, named, ranked, request), census.origins
        examples = _examples(census, ranked[: request.top])
    keys = keys_of(list(named.values()), origins, examples, request)
    return table.assign(key=keys).astype({"key": str})


def plan_table(
    named: dict[str, Graph], request: Request
) -> tuple[pd.DataFrame, Origins, list[list[int]]]:
    """Return the plan as `frequent` documents it, but for keys, and an instance of each row."""
    import pandas as pd

    graphs = list(named.values())
    network, origins = build_network(graphs, request)
    total = None if UNKNOWN in network.bytes else int(network.bytes.sum())
    for graph in graphs if total is None else ():
        warn_of_shapes(selected_with_sizes(model_of(graph), request.dims or {}), graph.name)
    kernels = choose_kernels(network, roles_of(graphs, request), request)
    examples = [kernel.example for kernel in kernels]
    homes = [[origins.graph[each[0]] for each in kernel.instances] for kernel in kernels]
    instances = [[names_of(graphs, origins, each) for each in k.instances] for k in kernels]
    runs = np.concatenate([runs_of(model_of(graph)) for graph in graphs])
    launched = [sum(runs[each[0]] for each in kernel.instances) for kernel in kernels]
    size = np.array([kernel.size for kernel in kernels], np.int64)
    saved = np.array([kernel.bytes for kernel in kernels], np.int64)
    columns = {
        "pattern": pd.Series(formulas_of(graphs, origins, examples, request), dtype=str),
        "kind": pd.Series([kernel.kind for kernel in kernels], dtype=str),
        "size": size,
        "instances": pd.Series(instances, dtype=object),
        "launches": (size - 1) * np.array(launched, np.int64),
        "bytes": pd.arrays.IntegerArray(saved, saved == UNKNOWN),
        "share": pd.array(saved.cumsum() / total if total else [None] * len(saved), "Float64"),
    }
    if len(names := list(named)) > 1:
        for at, name in enumerate(names):
            columns[f"in {name}"] = np.array([each.count(at) for each in homes], np.int64)
        columns["graphs"] = pd.Series([[names[at] for at in each] for each in homes], dtype=object)
    table = pd.DataFrame(columns)
    table.attrs = {"bytes": total}
    return table, origins, examples


def plan_costs(table: pd.DataFrame, ledgers: dict[str, Ledger]) -> list[Total]:
    """Return what the operators of each kernel of a plan cost today. Ledgers are by graph."""
    totals = []
    for row in table.to_dict("records"):
        pairs = list(zip(row.get("graphs") or cycle(ledgers), row["instances"], strict=False))
        totals.append(
            add_totals(
                ledger.named(op for home, ops in pairs if home == name for op in ops)
                for name, ledger in ledgers.items()
            )
        )
    return totals


def ranked_census(named: dict[str, Graph], request: Request) -> tuple[Census, np.ndarray]:
    """Return the census, and its frequent patterns, best first."""
    for graph in named.values() if request.sort == "bytes" else ():
        warn_of_shapes(selected_with_sizes(model_of(graph), request.dims or {}), graph.name)
    census = take_census(list(named.values()), request)
    return census, _rank(census, request)


def to_table(
    census: Census, named: dict[str, Graph], ranked: np.ndarray, request: Request
) -> pd.DataFrame:
    """Return the `top` of the `ranked` patterns, as `frequent` documents them, but for keys."""
    if len(ranked[: request.top]) * _ROW > MEMORY:
        raise OptionError(f"{len(ranked):,} patterns are too many for one table; lower top (--top)")
    table = _to_frame(census, named, ranked[: request.top], request)
    table.attrs = {"patterns": len(ranked), "candidates": len(census.rows)}
    return table


def take_census(graphs: Sequence[Graph], request: Request) -> Census:
    """List, classify and count the candidates of the sizes asked for."""
    network, origins = build_network(graphs, request)
    role, sizes = roles_of(graphs, request), (request.min_nodes, request.largest)

    def work(stop: np.ndarray) -> Census:
        count = _count(network, sizes[1], stop)
        if count is None:
            raise OptionError(_refusal(graphs, network, sizes[1], stop))
        rows = np.empty((count, sizes[1]), np.int32)
        rows = rows[: list_candidates(network, sizes, rows, count, stop)]
        pattern, example = classify(network, rows, stop)
        kind = kinds_of(rows[example], role, network.producers.of)
        return Census(origins, rows, pattern, example, tally(network, rows, pattern, stop), kind)

    return interruptibly(work)


def _limit(largest: int) -> int:
    """Return how many candidates of up to `largest` operators fit in `MEMORY`."""
    return MEMORY // (4 * largest + _BOOKS)


def _count(network: Network, largest: int, stop: np.ndarray) -> int | None:
    """Count the candidates without storing any. Return `None` as soon as they are too many."""
    limit = _limit(largest)
    count = list_candidates(network, (2, largest), np.empty((0, largest), np.int32), limit, stop)
    return count if count <= limit else None


def _refusal(graphs: Sequence[Graph], network: Network, largest: int, stop: np.ndarray) -> str:
    """Return the error for too many candidates, with the largest size that would fit."""
    fits = 1
    while fits + 1 < largest and _count(network, fits + 1, stop) is not None:
        fits += 1
    where = graphs[0].name if len(graphs) == 1 else f"{len(graphs)} graphs"
    advice = f"use --max {fits} (max_nodes={fits}), or " if fits > 1 else ""
    return (
        f"{where}: over {_limit(largest):,} candidates of up to {largest} operators would not fit "
        f"in {MEMORY / 2**30:g} GiB; {advice}select less with --phase, --include or --exclude"
    )


def _rank(census: Census, request: Request) -> np.ndarray:
    """Return the frequent patterns, best first. Ties go to the commoner, larger, earlier one."""
    counts, sort = census.counts, request.sort
    kept = np.flatnonzero(counts.occurrences >= request.fewest)
    if request.kind is not None:
        kept = kept[np.isin(census.kind[kept], request.kinds)]
    if request.maximal:
        kept = keep_maximal(census.rows, census.pattern, kept)
    size = (census.rows != NOBODY).sum(axis=1, dtype=np.int8)[census.example[kept]]
    first = size if sort == "size" else getattr(counts, sort)[kept]
    return kept[np.lexsort((-size, -counts.occurrences[kept], -first))]


def _examples(census: Census, patterns: np.ndarray) -> list[list[int]]:
    """Return the first occurrence of each pattern, with its final operator last."""
    return [row[row != NOBODY][::-1].tolist() for row in census.rows[census.example[patterns]]]


def _to_frame(
    census: Census, named: dict[str, Graph], patterns: np.ndarray, request: Request
) -> pd.DataFrame:
    import pandas as pd

    graphs, origins, rows = list(named.values()), census.origins, _examples(census, patterns)
    examples = [names_of(graphs, origins, row) for row in rows]
    counts = Tally(*(column[patterns] for column in census.counts))
    columns = {
        "pattern": pd.Series(formulas_of(graphs, origins, rows, request), dtype=str),
        "size": np.array([len(example) for example in examples], np.int64),
        "occurrences": counts.occurrences,
        "disjoint": counts.disjoint,
        "sealed": counts.sealed,
        "bytes": pd.arrays.IntegerArray(counts.bytes, counts.bytes == UNKNOWN),
    }
    if len(named) > 1:
        roots = np.searchsorted(origins.graph, np.arange(len(named) + 1))
        bounds = np.searchsorted(census.rows[:, 0], roots.astype(np.int32))
        for name, start, end in zip(named, bounds, bounds[1:], strict=False):
            found = np.bincount(census.pattern[start:end], minlength=len(census.example))
            columns[f"in {name}"] = found[patterns]
    columns["example"] = pd.Series(examples, dtype=object)
    return pd.DataFrame(columns | {"kind": pd.Series(census.kind[patterns], dtype=str)})


def frequent_with_costs(
    named: dict[str, Graph], request: Request, ledgers: Sequence[Ledger], sort: str | None
) -> tuple[pd.DataFrame, list[Total]]:
    """Return the table, and a total for each row. `sort` is a field of `Total`, or `None`.

    Occurrences may overlap, but an operator counts once for a pattern.
    """
    census, ranked = ranked_census(named, request)
    occurrences = Lists.group(len(census.example), census.pattern, np.arange(len(census.rows)))
    graph, node = census.origins.graph, census.origins.node

    @cache
    def total(pattern: int) -> Total:
        members = census.rows[occurrences.of(pattern)]
        members = members[members != NOBODY]
        return add_totals(
            ledger.total(ledger.operators.number[node[members[graph[members] == at]]].tolist())
            for at, ledger in enumerate(ledgers)
        )

    if sort is not None:
        values = [getattr(total(pattern), sort).value for pattern in ranked.tolist()]
        ranked = ranked[np.argsort(-np.array(values, float), kind="stable")]
    table = to_table(census, named, ranked, request)
    return table, [total(pattern) for pattern in ranked[: request.top].tolist()]


def with_costs(table: pd.DataFrame, totals: Sequence[Total]) -> pd.DataFrame:
    """Return the table with a column for each cost. A sum that is not exact is missing."""
    import pandas as pd

    columns = {name: [getattr(total, name) for total in totals] for name in COSTS}
    cells = {
        name: pd.Series([each.exact for each in figures], dtype=object)
        for name, figures in columns.items()
        if figures and None not in figures
    }
    return table.assign(**cells)
