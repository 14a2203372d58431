"""Linking a main graph and its function bodies, whose nodes refer to values by name.

No edge runs between two bodies. A value that a body captures feeds the node that uses the body, on
a port after that node's own, and a stand-in takes the value's place inside the body.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graphmine.errors import GraphError
from graphmine.ir.builder import Builder
from graphmine.ir.facts import CAPTURED, NO_FACTS, Facts, Values
from graphmine.ir.store import CONSTANT, OPERATOR, PARAMETER, Store
from graphmine.ir.table import CONSTANT_OP, Dialect
from graphmine.ir.tensors import TensorData
from graphmine.ir.values import Attrs, Outputs
from graphmine.readers import limits


class Node(NamedTuple):
    """A node of a body. An empty name among `inputs` or `results` is one that was omitted."""

    name: str
    op: str
    results: Sequence[str]  # the name of each output
    outputs: Outputs
    kind: int = OPERATOR
    scope: str = ""
    attrs: Attrs | None = None
    inputs: Sequence[str] = ()
    is_tuple: bool = False  # its one result holds all of `outputs`
    callee: str | None = None
    uses: Sequence[str] = ()  # the bodies that may capture values through this node
    facts: Facts = NO_FACTS
    data: TensorData | None = None  # of a stored tensor


@dataclass
class Body:
    """The main graph, which has no name, or a function."""

    name: str | None
    nodes: list[Node] = field(default_factory=list)
    returned: Sequence[str] = ()  # in order; a body may return a value that it captures

    def defined(self) -> set[str]:
        """Return the values that its nodes give, and the empty name of an omitted one."""
        return {"", *(value for node in self.nodes for value in node.results)}


def parameter(
    name: str, value: str, facts: Facts, outputs: Outputs, is_tuple: bool = False
) -> Node:
    """Return an input or weight that gives the value named `value`."""
    return Node(name, "Parameter", (value,), outputs, PARAMETER, is_tuple=is_tuple, facts=facts)


def constant(value: str, attrs: Attrs, outputs: Outputs, values: Values | None = None) -> Node:
    """Return a constant that gives the value named `value`."""
    return Node(value, CONSTANT_OP, (value,), outputs, CONSTANT, attrs=attrs, facts=Facts(values))


def link(bodies: Sequence[Body], what: str, dialect: Dialect) -> Store:
    """Return the store of all bodies. The main graph comes first; names must be unique."""
    limits.check_nodes(sum(len(body.nodes) for body in bodies))
    captures = _find_captures(bodies)
    _add_stand_ins(bodies, captures, what)
    builder = Builder(plain_attrs=True)
    numbers = [[0] * len(body.nodes) for body in bodies]
    for operators in (True, False):  # where two nodes share a name, the operator keeps it
        for body, number in zip(bodies, numbers, strict=True):
            for position, node in enumerate(body.nodes):
                if (node.kind == OPERATOR) == operators:
                    number[position] = _add(builder, node, body.name, captures)
    for body, number in zip(bodies, numbers, strict=True):
        _connect(builder, body, number, captures)
    return builder.finish(dialect)


def _find_captures(bodies: Sequence[Body]) -> dict[str | None, list[str]]:
    """Return the values that each body, or a body that it uses, reads without defining them."""
    defined = {b.name: b.defined() for b in bodies}
    users: dict[str | None, dict[str | None, None]] = defaultdict(dict)
    pending: list[tuple[str | None, str]] = []
    for body in bodies:
        own = defined[body.name]
        pending += [(body.name, value) for value in body.returned if value not in own]
        for node in body.nodes:
            pending += [(body.name, value) for value in node.inputs if value not in own]
            for used in node.uses:
                users[used][body.name] = None
    if len(bodies) * len(pending) > limits.MAX_CAPTURES:
        _count_captures(bodies, defined, pending)
    captures: dict[str | None, dict[str, None]] = {body.name: {} for body in bodies}
    for name, value in pending:  # the list grows, until a body defines the value
        if value not in captures[name]:
            captures[name][value] = None
            pending += [(user, value) for user in users[name] if value not in defined[user]]
            _check_captures(len(pending))
    _check_captures(sum(len(captures[u]) for b in bodies for node in b.nodes for u in node.uses))
    return {name: list(values) for name, values in captures.items()}


def _count_captures(
    bodies: Sequence[Body], defined: dict[str | None, set[str]], reads: list[tuple[str | None, str]]
) -> None:
    """Refuse too many captures early. Whole sets of them move far faster than single values."""
    import networkx as nx

    uses = nx.DiGraph(
        (b.name or "", used) for b in bodies for node in b.nodes for used in node.uses
    )
    found: dict[str | None, set[str]] = defaultdict(set)
    for name, value in reads:
        found[name].add(value)
    order = list(nx.dfs_postorder_nodes(uses))  # callees first, so only recursion needs more rounds
    before, total = -1, 0
    while total > before:
        before = total
        for user in order:
            own = found[user or None]
            for used in uses[user]:
                new = found[used] - defined[user or None]
                total -= len(own)
                own |= new
                total += len(own)
                _check_captures(total)
    _check_captures(sum(len(found[u]) for b in bodies for node in b.nodes for u in node.uses))


def _check_captures(count: int) -> None:
    if count > limits.MAX_CAPTURES:
        raise GraphError(f"bodies capture more values than the limit of {limits.MAX_CAPTURES:,}")


def _add_stand_ins(
    bodies: Sequence[Body], captures: dict[str | None, list[str]], what: str
) -> None:
    """Give each body a node for each value that it captures, described as its user knows it."""
    by_name = {body.name: body for body in bodies}
    ready = [body for body in bodies if not captures[body.name]]
    waiting = {name: values for name, values in captures.items() if values}
    for body in ready:
        if not waiting:
            return
        sources = {value: (n, i) for n in body.nodes for i, value in enumerate(n.results)}
        for used in [used for node in body.nodes for used in node.uses]:
            if used in waiting:
                stand_ins = [
                    _stand_in(used, position, value, *sources[value])
                    for position, value in enumerate(waiting.pop(used))
                ]
                by_name[used].nodes[:0] = stand_ins
                ready.append(by_name[used])
    for values in waiting.values():
        raise GraphError(f"the {what} is truncated or damaged: it lacks the input {values[0]!r}")


def _stand_in(function: str, position: int, value: str, source: Node, output: int) -> Node:
    name = f"{function}:{value}"
    if source.kind == CONSTANT:
        return source._replace(name=name)
    facts = Facts(source.facts.values, CAPTURED, position)
    if source.is_tuple or source.outputs is None:
        return parameter(name, value, facts, source.outputs, source.is_tuple)
    return parameter(name, value, facts, source.outputs[output : output + 1] or None)


def _add(
    builder: Builder, node: Node, function: str | None, captures: dict[str | None, list[str]]
) -> int:
    facts = node.facts
    if len(node.uses) > 1:
        ports: dict[str, int] = {}
        read = tuple(ports.setdefault(v, len(ports)) for used in node.uses for v in captures[used])
        facts = facts._replace(captures=read) if len(ports) < len(read) else facts
    return builder.add(
        node.name,
        node.op,
        kind=node.kind,
        scope=node.scope,
        attrs=node.attrs,
        outputs=node.outputs,
        function=function,
        callee=node.callee,
        facts=facts,
        data=node.data,
    )


def _connect(
    builder: Builder, body: Body, numbers: list[int], captures: dict[str | None, list[str]]
) -> None:
    """Add the edges of one body. A value defined twice is read from the latest definition."""
    definitions = [
        (value, (number, output, node.is_tuple))
        for node, number in zip(body.nodes, numbers, strict=True)
        for output, value in enumerate(node.results)
    ]
    sources = dict(reversed(definitions))
    is_redefined = len(sources) < len(definitions)
    for node, number in zip(body.nodes, numbers, strict=True):
        inputs = node.inputs
        if node.uses:
            captured = dict.fromkeys(v for used in node.uses for v in captures[used])
            if node.kind == OPERATOR:
                inputs = [*inputs, *captured]
            else:  # a function that is returned takes its captured values along
                body.returned = [*body.returned, *captured]
        for port, value in enumerate(inputs):
            if value:
                source, output, whole = sources[value]
                builder.connect(source, number, port, 0 if whole else output, whole)
        if is_redefined:
            sources |= {value: (number, i, node.is_tuple) for i, value in enumerate(node.results)}
    for value in filter(None, body.returned):
        source, output, whole = sources[value]
        builder.add_returned(source, 0 if whole else output, whole)
