"""Choosing the copies that become functions."""

import warnings
from collections import defaultdict
from collections.abc import Sequence

import onnx
import onnx_ir as ir

from graphmine.analyses.nest.api import nest
from graphmine.analyses.outline.functions import Copy, make_function
from graphmine.analyses.outline.names import Names, function_name
from graphmine.analyses.outline.nodes import (
    constant_of,
    graph_of,
    graphs_within,
    pins_within,
    sort,
    with_bodies,
)
from graphmine.analyses.outline.source import Source
from graphmine.errors import GraphmineWarning
from graphmine.ir.constants import compared_tensors
from graphmine.ir.table import CONSTANT_OP
from graphmine.model.graph import model_of
from graphmine.patterns.hierarchy import STRETCH, Block
from graphmine.patterns.metrics import saving

_FUNCTIONS_SINCE, _FUNCTION_TYPES_SINCE = 8, 10  # IR versions


class Rewriter:
    """Gives a source's model `functions`, in a `domain` that it did not use."""

    def __init__(self, source: Source) -> None:
        self._source, self._model = source, source.model
        used = [*self._model.opset_imports, *(key[0] for key in self._model.functions)]
        self.domain = Names(used).take("graphmine")
        self.functions: list[ir.Function] = []
        self._names = Names()
        self._calls: list[ir.Node] = []
        self._settings = _settings(source)
        values = (value for node in self._model.graph for value in node.outputs if value.uses())
        self._states_types = all(value.type or constant_of(value) for value in values)
        self._modules: dict[ir.Node, str] = {}  # of the innermost call that each node went into
        # The model's own functions stay as they are, and so do the copies that a call has replaced.
        own = (node for function in self._model.functions.values() for node in function)
        self._closed = set(with_bodies(own))
        self._obstacles = {
            node: cause for node in with_bodies(self._model.graph) if (cause := _obstacle(node))
        }

    def fold_blocks(self) -> None:
        """Make a function of each pattern of `nest`, the largest first."""
        nodes, patterns = self._source.nodes, defaultdict(list)
        causes: set[str] = set()
        for block in nest(self._source.graph).blocks:
            if block.pattern is not None and block.evidence != STRETCH:
                patterns[block.pattern].append(block)
        for blocks in sorted(patterns.values(), key=lambda blocks: -len(blocks[0].operators)):
            members = {block.id: [nodes[name] for name in block.operators] for block in blocks}
            left = [block for block in blocks if self._is_open(members[block.id])]
            stuck = {n for b in left for n in members[b.id] if n in self._obstacles}
            causes |= {self._obstacles[node] for node in stuck}
            kept = set(map(self._first_custom, {graph_of(members[block.id][0]) for block in left}))
            kept |= stuck
            left = [block for block in left if kept.isdisjoint(members[block.id])]
            copies = [self._copy(block, members[block.id]) for block in left]
            modules = {copy: block.module for copy, block in zip(copies, left, strict=True)}
            for group in _by_wiring(copies):
                # A module that is left once in a function's body is still a repeated block.
                module, first = modules[group[0]], group[0].nodes
                is_shorter = saving(len(group), len(first)) > 0
                if is_shorter or (module and (len(group) > 1 or first[0] in self._modules)):
                    self._fold(group, function_name(blocks))
                    self._modules |= dict.fromkeys(first, module or "")
        self._finish()
        for cause in sorted(causes):
            message = f"{self._source.path}: blocks stay as they are where {cause}"
            warnings.warn(message, GraphmineWarning, stacklevel=4)

    def _is_open(self, nodes: Sequence[ir.Node]) -> bool:
        graph = nodes[0].graph
        return (
            len(nodes) > 1
            and self._closed.isdisjoint(nodes)
            and all(node.graph is graph for node in nodes)
        )

    def _first_custom(self, graph: ir.Graph) -> ir.Node | None:
        """Return the operator that must stay in `graph` for `onnx.checker` to pass it.

        ONNX infers no types after an operator that it has no schema for, and excuses their lack
        only in that operator's own graph. Types that the main graph states need no excuse.
        """
        if graph is self._model.graph and self._states_types:
            return None
        for node in graph:
            is_call = node.domain == self.domain or node.op_identifier() in self._model.functions
            if not (is_call or onnx.defs.has(node.op_type, node.domain)):
                return node
        return None

    def _copy(self, block: Block, nodes: Sequence[ir.Node]) -> Copy:
        return Copy(nodes, self._source.results(block.operators), self._call_name(block, nodes))

    def _call_name(self, block: Block, nodes: Sequence[ir.Node]) -> str:
        """Within a function, a module's path starts from that function's module."""
        module, around = block.module or "", self._modules.get(nodes[0])
        if around is None:
            return module
        is_below = around and module.startswith((f"{around}.", f"{around}/"))
        return module[len(around) + 1 :] if is_below else ""

    def _fold(self, copies: list[Copy], stem: str) -> None:
        function, calls = make_function(copies, self.domain, self._names.take(stem), self._settings)
        self._closed.update(node for copy in copies[1:] for node in copy.all_nodes)
        self.functions.append(function)
        self._calls += calls

    def _finish(self) -> None:
        """Make the model valid again."""
        model = self._model
        if not self.functions:
            return
        model.ir_version = max(model.ir_version, _FUNCTIONS_SINCE)
        model.opset_imports[self.domain] = 1
        versions = {"": model.opset_imports.get("ai.onnx"), **model.opset_imports}
        for function in reversed(self.functions):  # callees first
            model.functions[function.identifier()] = function
            for domain in sorted({node.domain for node in with_bodies(function)}):
                if (version := versions.get(domain)) is not None:
                    function.opset_imports[domain] = version
            if model.ir_version < _FUNCTION_TYPES_SINCE:
                for value in (*function.inputs, *(v for node in function for v in node.outputs)):
                    value.type = value.shape = value.doc_string = None
        calls = dict.fromkeys(call for call in self._calls if call not in self._closed)
        sort(model)
        for graph in set(map(graph_of, calls)):
            names = Names(node.name for node in graph if node not in calls)
            for call in [node for node in graph if node in calls]:
                call.name = names.take(call.name or call.op_type)


def _obstacle(node: ir.Node) -> str | None:
    """Return why a node cannot move into a function, if it cannot."""
    if any(each.overload for each in with_bodies([node])):
        return "they call an overloaded function, which onnxruntime cannot do from a function"
    if pins_within(node):
        return "a body has a quantization_annotation, which holds for that copy alone"
    return None


def _by_wiring(copies: list[Copy]) -> list[list[Copy]]:
    """Copies may still differ in which outputs they omit, or within their bodies."""
    groups = defaultdict(list)
    for copy in copies:
        groups[copy.wiring()].append(copy)
    return list(groups.values())


def _settings(source: Source) -> set[ir.Value]:
    """Return the initializers that are no weights, and that a `Constant` of this opset can hold."""
    if (version := source.model.opset_imports.get("")) is None:
        return set()
    allowed = onnx.defs.get_schema(CONSTANT_OP, version).type_constraints[0].allowed_type_strs
    store = model_of(source.graph).store
    read = {store.names[store.edges.source[edge]] for edge in compared_tensors(store)}
    return {
        value
        for graph in graphs_within(source.model.graph)
        for name, value in graph.initializers.items()
        if name in read and value.dtype and f"tensor({value.dtype.name.lower()})" in allowed
    }
