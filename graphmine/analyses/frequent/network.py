"""The operator graphs of one or more graphs, side by side, as the census kernels read them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphmine.analyses.costs.calls import find_calls
from graphmine.analyses.frequent.request import Request
from graphmine.analyses.regions import find_regions
from graphmine.errors import OptionError
from graphmine.ir.columns import number_rows
from graphmine.ir.labels import shared_labels
from graphmine.ir.operators import ORDER_ONLY, OperatorGraph
from graphmine.ir.walks import Lists
from graphmine.model.flow import value_edges
from graphmine.model.graph import Graph, model_of
from graphmine.model.intermediates import intermediates_of
from graphmine.model.model import Model
from graphmine.model.phases import FORWARD
from graphmine.model.sizes import UNKNOWN

MAX_PRODUCERS = 8  # an operator that reads more operators than this joins no candidate of a census


class Network(NamedTuple):
    """Each graph's operators are numbered on from the graph before. All arrays are int64."""

    label: np.ndarray  # equal where the operators are equal
    producers: Lists  # one per data edge, but only those that may share a candidate with the owner
    wire: np.ndarray  # for each item of `producers`: equal where both port and output are
    before: Lists  # the operators with an edge into each one, order-only edges included
    consumers: Lists
    returned: np.ndarray  # 1 where an output is returned, or read outside the selection
    tensors: Lists  # the tensors that each one makes, unless unselected operators need them
    users: Lists  # for each tensor, the operators that compute with it
    bytes: np.ndarray  # for each tensor, its size; -1 if unknown


class Origins(NamedTuple):
    """Where each operator of a `Network` came from."""

    graph: np.ndarray
    node: np.ndarray


class _Part(NamedTuple):
    """The arrays of one graph, or of all, in the network's numbers."""

    label: np.ndarray  # per operator
    returned: np.ndarray
    source: np.ndarray  # per edge
    target: np.ndarray
    is_data: np.ndarray
    joins: np.ndarray
    port: np.ndarray  # per edge that joins
    output: np.ndarray
    maker: np.ndarray  # per tensor
    bytes: np.ndarray
    is_needed: np.ndarray
    used: np.ndarray  # per use of a tensor
    user: np.ndarray


def build_network(graphs: Sequence[Graph], request: Request) -> tuple[Network, Origins]:
    """Lay the graphs side by side, with labels and wires that are comparable between them."""
    mode = request.isomorphism
    known: dict[str, int] = {}
    parts = []
    size = tensors = 0
    for each in map(model_of, graphs):
        compared = each.compared(request.commutative)
        operators, edges, labels = compared.operators, compared.store.edges, compared.labels(mode)
        label = labels[operators.node]
        if len(graphs) > 1:
            label = shared_labels(compared.store, operators.node, labels, mode, known)
        if request.inference and (each.phases.of != FORWARD).any():
            raise OptionError(
                f"{each.name} is a training step, so inference (--inference) needs "
                '--phase forward (graph.phase("forward"))'
            )
        joins = _joining_edges(operators, len(operators) if request.plan else MAX_PRODUCERS)
        if request.plan:  # a state only orders operators, and makes no kernel of them
            joins &= value_edges(operators)
        values = intermediates_of(each, request.inference, request.dims or {})
        if request.plan:  # it saves anew in each run of a body
            sizes = values.bytes * runs_of(each)[values.producer]
            is_known = (values.bytes != UNKNOWN) & (sizes < 2**53)
            values = values._replace(bytes=np.where(is_known, sizes, UNKNOWN).astype(np.int64))
        parts.append(
            _Part(
                label,
                each.store.is_returned[operators.node] | values.is_read_outside,
                *(size + operators.source, size + operators.target, operators.wire != ORDER_ONLY),
                *(
                    joins,
                    edges.port[operators.stored[joins]],
                    edges.output[operators.stored[joins]],
                ),
                *(size + values.producer, values.bytes, values.is_needed),
                *(tensors + values.value, size + values.user),
            )
        )
        size, tensors = size + len(operators), tensors + len(values.producer)

    whole = _Part(*(np.concatenate(column).astype(np.int64) for column in zip(*parts, strict=True)))
    source, target, joins, is_data = whole.source, whole.target, whole.joins > 0, whole.is_data > 0
    inner = np.flatnonzero(whole.is_needed == 0)
    network = Network(
        label=whole.label,
        producers=Lists.group(size, target[joins], source[joins]),
        wire=number_rows(whole.port + 1, whole.output).astype(np.int64),
        before=Lists.group(size, target, source),
        consumers=Lists.group(size, source[is_data], target[is_data]),
        returned=whole.returned,
        tensors=Lists.group(size, whole.maker[inner], inner),
        users=Lists.group(tensors, whole.used, whole.user),
        bytes=whole.bytes,
    )
    home = np.repeat(np.arange(len(graphs)), [len(graph) for graph in graphs])
    return network, Origins(
        home, np.concatenate([model_of(each).operators.node for each in graphs])
    )


def runs_of(model: Model) -> np.ndarray:
    """Return how often each operator runs in a step, as floats. An open loop has one turn."""
    whole, number = model.whole, model.numbers_of_whole
    if not whole.runs:
        return np.ones(len(model.operators))
    selected = {node: op for node, op in enumerate(number.tolist()) if op >= 0}
    runs = find_calls(whole.store, whole.dataflow, whole.runs, selected).runs
    homes = model.store.function.take(model.operators.node).tolist()
    return np.array([runs[home] for home in homes], float)


def _joining_edges(operators: OperatorGraph, widest: int) -> np.ndarray:
    """Return which edges may lie within a candidate, whose operators read at most `widest`."""
    source, target, is_data = operators.source, operators.target, operators.wire != ORDER_ONLY
    pairs = np.unique(target[is_data].astype(np.int64) * len(operators) + source[is_data])
    producers = np.bincount(pairs // max(len(operators), 1), minlength=len(operators))
    region = np.where(producers <= widest, find_regions(operators), -1)
    return is_data & (region[source] == region[target]) & (region[source] >= 0)
