"""`graphmine.costs`, and `ledger_of` for reports that total the costs of blocks."""

from __future__ import annotations

import math
import warnings
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from graphmine.analyses.costs.calls import find_calls
from graphmine.analyses.costs.ledger import Ledger, Weights
from graphmine.analyses.costs.timing import Timing, match_profile
from graphmine.analyses.costs.work import FlopsRule, Gap, count_bytes, count_flops
from graphmine.collector import without_collections
from graphmine.errors import GraphmineError, GraphmineWarning, OptionError
from graphmine.files import PathLike, is_path
from graphmine.ir.store import Store
from graphmine.ir.table import Trait
from graphmine.model.graph import Graph, model_of
from graphmine.model.loading import GraphLike, as_graph
from graphmine.model.model import Model
from graphmine.model.phases import FORWARD
from graphmine.model.sizes import why_unsized, with_sizes
from graphmine.model.tensors import count_elements
from graphmine.model.tied import find_copies
from graphmine.readers.profiles import read_profile

if TYPE_CHECKING:
    import pandas as pd

WELL_MATCHED = 0.9  # below this share of a profile's time, the graph is likely the wrong one
_LISTED = 6


def costs(
    graph: GraphLike,
    profile: PathLike | None = None,
    dims: Mapping[str, int] | None = None,
    *,
    flops: Mapping[str, FlopsRule] | None = None,
) -> pd.DataFrame:
    """Return what each operator costs in one step. A column's sum is the cost of the graph.

    Parameters
    ----------
    graph
        A `Graph`, a path or a networkx DAG.
    profile
        MindSpore's `cpu_op_detail_info_N.csv` or `kernel_details.csv`, or onnxruntime's JSON.
    dims
        A number for each dynamic size, by name: `{"batch": 8}`.
    flops
        A rule for each of some operator types, such as custom ones. It takes the list of input
        shapes and the list of output shapes, and returns the FLOPs of one run, or `None`.

    Returns
    -------
    pandas.DataFrame
        Indexed by operator name. `flops` is twice the multiply-accumulates of a product or a
        convolution, and 0 for other operators. `parameters` counts each trained weight at its
        first reader, and `buffers` each other stored tensor, such as a running mean or a mask.
        `bytes` is the size of the outputs, and `seconds` comes from the profile. What
        cannot be known is missing. An operator in a body counts for all its runs, and its calls
        for nothing. Where only a run could tell how often, it counts for one turn, and the row of
        the branch or loop is missing. With a profile,
        `attrs` holds its `steps` and the share of it `matched`.

    Raises
    ------
    GraphmineError
        If the profile cannot be read, the graph has no size of a name in `dims`, or a rule fails.

    Examples
    --------
    >>> import networkx as nx
    >>> dag = nx.DiGraph([("x", "y", {"port": 0}), ("w", "y", {"port": 1})])
    >>> dag.add_node("x", op="Input", kind="parameter", outputs=[("float32", ("batch", 3))])
    >>> dag.add_node("w", op="Input", kind="parameter", outputs=[("float32", (3, 5))])
    >>> dag.add_node("y", op="MatMul", outputs=[("float32", ("batch", 5))])
    >>> costs(dag, dims={"batch": 2}).loc["y", ["flops", "bytes"]].tolist()
    [60, 40]
    """
    import pandas as pd

    with without_collections():
        ledger = ledger_of(as_graph(graph), profile, dims, flops)
    timed = ledger.timing.seconds if ledger.timing else {}

    def column(amounts: list[int | None]) -> pd.api.extensions.ExtensionArray:
        fits = sum(filter(None, amounts)) < 2**63
        return pd.array(amounts, "Int64" if fits else "Float64")

    ops, names = range(len(ledger.operators)), ledger.operators.store.names
    frame = pd.DataFrame(
        {
            "flops": column(ledger.rows("flops")),
            "parameters": column(ledger.weights.at_first_readers(len(ops))),
            "buffers": column(ledger.buffers.at_first_readers(len(ops))),
            "bytes": column(ledger.rows("bytes")),
            "seconds": np.array([timed.get(op, math.nan) for op in ops], float),
        },
        pd.Index([names[node] for node in ledger.operators.node.tolist()], name="operator"),
    )
    if ledger.timing:
        frame.attrs = {"matched": ledger.timing.matched, "steps": ledger.timing.steps}
    return frame


def ledger_of(
    graph: Graph,
    profile: PathLike | None = None,
    dims: Mapping[str, int] | None = None,
    rules: Mapping[str, FlopsRule] | None = None,
) -> Ledger:
    """Return the costs of a graph's operators, and warn of what cannot be known.

    They are judged on the whole graph, since a selection hides which inputs are weights.
    """
    if not isinstance(dims, Mapping | None) or not (profile is None or is_path(profile)):
        raise OptionError("profile must be a path, and dims a dict such as {'batch': 8}")
    rules = {} if rules is None else rules
    if not isinstance(rules, Mapping) or not all(map(callable, rules.values())):
        raise OptionError("flops must be a dict of a function for each operator type")
    model = model_of(graph)
    operators, flow, calls = model.operators, model.whole.dataflow, model.whole.runs
    store = with_sizes(model.whole, dims or {})
    nodes = operators.node.tolist()
    if model.selection:
        nodes = [store.index[operators.store.names[node]] for node in nodes]
    number = {node: op for op, node in enumerate(nodes)}

    has_body = store.callee.where(bool)
    has_body[[call.node for call in calls]] = True
    has_body &= ~store.has_trait(Trait.TAKES_BODIES)
    flops, gaps = count_flops(store, flow, has_body, rules)
    sizes, known_sizes = count_bytes(store, has_body)
    ledger = Ledger(
        operators,
        [flops[node] for node in nodes],
        [sizes[node] for node in nodes],
        [known_sizes[node] for node in nodes],
        _stored(model, store, nodes, trained=True),
        _stored(model, store, nodes, trained=False),
        find_calls(store, flow, calls, number),
        None if profile is None else _match(profile, store, number, graph.name),
    )
    unknown = [(store.op[node], gap) for node, gap in gaps.items() if node in number]
    unsized = [node for node, gap in gaps.items() if gap is Gap.SIZES and node in number]
    cause = why_unsized(model.whole, dims or {}, unsized) if unsized else ""
    for doubt in _doubts(ledger, unknown, cause):
        warnings.warn(f"{graph.name}: {doubt}", GraphmineWarning, stacklevel=3)
    return ledger


def _stored(model: Model, sized: Store, nodes: list[int], trained: bool) -> Weights:
    """Return the weights or the buffers that the selected operators, given by node, read."""
    tensors = model.whole.tensors
    wanted = tensors.weights if trained else tensors.buffers
    elements = {each: tensors.packed.get(each, count_elements(sized, each)) for each in wanted}
    given = tensors.read | {node: {node} for node in tensors.lost}
    if trained and (copies := _copies(model.whole)):
        given = {node: {copies.get(each, each) for each in own} for node, own in given.items()}
    every = frozenset(elements) if trained and tensors.is_complete and tensors.lost else None
    elements |= dict.fromkeys(tensors.lost)
    readers = np.argsort(model.phases.of != FORWARD, kind="stable").tolist()
    read = {op: own & elements.keys() for op in readers if (own := given.get(nodes[op]))}
    in_body = {weight for weight in elements if sized.function[weight] is not None}
    inner = {op: own for op, weights in read.items() if (own := weights & in_body)}
    return Weights(elements, {op: own for op, own in read.items() if own}, inner, every)


def _copies(whole: Model) -> dict[int, int]:
    try:
        return whole.derive("copies", lambda: find_copies(whole.store, whole.tensors.weights))
    except GraphmineError as error:
        message = f"a weight that is stored twice may count twice: {error}"
        warnings.warn(message, GraphmineWarning, stacklevel=5)
        return {}


def _match(path: PathLike, store: Store, number: Mapping[int, int], graph: str) -> Timing:
    """Return the time that a profile gives each selected operator. Warn if much fits none."""
    profile = read_profile(path)
    timing = match_profile(profile, store, number)
    if timing.matched < WELL_MATCHED:
        warnings.warn(
            f"{path}: only {timing.matched:.1%} of its time matches operators of {graph}; "
            + profile.belongs,
            GraphmineWarning,
            stacklevel=4,
        )
    return timing


def _doubts(ledger: Ledger, unknown: list[tuple[str, Gap]], unsized: str) -> list[str]:
    """Return a warning for each reason why FLOPs are unknown. `unsized` is why sizes are."""

    def listed(ops: list[str]) -> str:
        names = [f"{op} ({count:,})" for op, count in sorted(Counter(ops).items())]
        return ", ".join(names[:_LISTED] + ["…"] * (len(names) > _LISTED))

    advice = dict.fromkeys([Gap.TYPE, Gap.RULE], "; graphmine.costs(flops=...) can price them")
    if unsized:
        advice[Gap.SIZES] = f"; {unsized}"
    doubts = [
        f"FLOPs are unknown {gap.value}: {listed(ops)}{advice.get(gap, '')}"
        for gap in Gap
        if (ops := [op for op, cause in unknown if cause is gap])
    ]
    if ledger.calls.sites and ledger.whole.flops.varies:
        doubts.append("FLOPs depend on which branches are taken, or on how often a loop turns")
    return doubts
