"""The costs of a graph by module, operator type or phase: the rows of `graphmine costs`."""

from collections import defaultdict
from typing import Any, NamedTuple

from graphmine.analyses.costs.calls import Span
from graphmine.analyses.costs.ledger import Cost, Ledger, Total
from graphmine.ir.selection import PHASES
from graphmine.model.model import Model

ALL, NO_MODULE = "(all)", "(no module)"


class Group(NamedTuple):
    """Some operators, and what they cost in one step."""

    name: str
    operators: int
    costs: dict[str, Cost]  # by column; without a profile, there are no seconds
    depth: int = 0  # of a module, from 1. Its figures include those of the deeper ones
    kind: str | None = None  # a module's class, if the file states it


def group_costs(model: Model, ledger: Ledger, by: str) -> list[Group]:
    """Return the whole, and then a row for each `module`, `op` or `phase`.

    Modules come in the order of the graph, each before those in it, and types by their FLOPs.
    """
    whole = _group(ledger, ALL, list(range(len(ledger.operators))))
    if by == "module":
        return [whole, *_modules(model, ledger)]
    if by == "phase":
        keys = [PHASES[phase] for phase in model.phases.of.tolist()]
    else:
        keys = model.store.op.take(ledger.operators.node).tolist()
    members = defaultdict(list)
    for op, key in enumerate(keys):
        members[key].append(op)
    rows = [_group(ledger, key, ops, with_bodies=False) for key, ops in members.items()]
    if by == "phase":
        return [whole, *sorted(rows, key=lambda row: PHASES.index(row.name))]

    def rank(row: Group) -> tuple[Any, ...]:
        flops = row.costs["flops"]
        return -flops.value, not flops.partial, -row.costs["bytes"].value, row.name

    return [whole, *sorted(rows, key=rank)]


def _modules(model: Model, ledger: Ledger) -> list[Group]:
    """Return a row for each module, leaving out the cells that MindSpore wraps around a model.

    A body that several layers share has the scopes of the first. Its modules count for all those
    layers, and so stand beside them, as `layers.*.attention`. A last row has all that is in no
    module, so that the outermost rows add up to the whole.
    """
    modules, shared = model.whole.modules, model.whole.sharers
    own = defaultdict(list)
    for op, in_whole in enumerate(model.in_whole.tolist()):
        own[modules.module[in_whole], ledger.homes[op]].append(op)
    members, classes = defaultdict[str, list[int]](list), {}
    children = defaultdict[str | None, list[str]](list)
    for (module, home), ops in own.items():
        outer, real, shown = None, "", ""
        for each in modules.names.path(module):
            if (path := modules.paths[each]) is None:
                continue
            name = shown + path.removeprefix(real) if path.startswith(real) else path
            if each in shared[home]:
                real, shown = path, "".join(name.rpartition(".")[:2]) + "*"
            elif name != outer:
                if name not in members:
                    children[outer].append(name)
                members[name] += ops
                classes[name], outer = modules.names.classes.get(each), name
    rows, pending = [], [(name, 1) for name in reversed(children[None])]
    while pending:
        name, depth = pending.pop()
        rows.append(_group(ledger, name, members[name])._replace(depth=depth, kind=classes[name]))
        pending += [(child, depth + 1) for child in reversed(children[name])]
    inside = {op for name in children[None] for op in members[name]}
    if rows and (outside := len(ledger.operators) - len(inside)):
        rows.append(Group(NO_MODULE, outside, _columns(ledger, *ledger.rest(inside)), depth=1))
    return rows


def _group(ledger: Ledger, name: str, ops: list[int], with_bodies: bool = True) -> Group:
    return Group(name, len(ops), _columns(ledger, ops, ledger.total(ops, with_bodies)))


def _columns(ledger: Ledger, ops: list[int], total: Total) -> dict[str, Cost]:
    flops, parameters, sizes, seconds = total
    costs = {"flops": flops, "parameters": parameters, "buffers": ledger.buffer_total(ops)}
    return costs | {"bytes": sizes} | ({} if seconds is None else {"seconds": seconds})


def to_records(groups: list[Group], by: str) -> list[dict[str, Any]]:
    """Return the rows of a file. A figure is `None` unless it is exact; FLOPs have bounds too."""
    records = []
    for name, operators, costs, depth, kind in groups:
        flops = costs["flops"]
        span = flops.varies or Span(flops.value, flops.value)
        records.append(
            {by: name}
            | ({"class": kind, "depth": depth} if by == "module" else {})
            | {"operators": operators}
            | {column: each.exact for column, each in costs.items()}
            | {"flops_min": span.least, "flops_max": None if flops.partial else span.most}
            | {"flops_per_turn": None if flops.partial else span.most_per_turn}
        )
    return records
