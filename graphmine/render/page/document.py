"""The self-contained page: every screen planned beforehand, and the data to move among them."""

import base64
import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np

from graphmine.analyses.costs.ledger import Ledger
from graphmine.collector import without_collections
from graphmine.ir.columns import Column, encode
from graphmine.ir.facts import Frame
from graphmine.ir.frames import Origins, short_path
from graphmine.ir.selection import PHASES
from graphmine.ir.store import KINDS, OPERATOR
from graphmine.ir.table import Trait, entry_of
from graphmine.ir.values import plain
from graphmine.patterns.metrics import measure, saving
from graphmine.patterns.naming import summarise_types
from graphmine.render.costs import HEADINGS, cost_notes
from graphmine.render.page.drawing import colours, hue_degrees
from graphmine.render.page.labels import NOUNS, Labeller
from graphmine.render.page.layout import LINES, STACK, STRIP
from graphmine.render.page.pictures import describe_screens
from graphmine.render.page.svg import ARROW, asset
from graphmine.render.screens.folding import BODY, Family, Folding, Part
from graphmine.render.screens.planner import Planner, number_operators
from graphmine.render.terminal.nest import nest_settings
from graphmine.render.terminal.pattern import format_types
from graphmine.render.terminal.result import settings
from graphmine.text import as_markup, printable

# They share one scope. `main` comes last, as it starts the others.
_SCRIPTS = (
    *("dom", "graph", "ranges", "places", "parts", "costs", "marks", "diff"),
    *("labels", "layout", "lettering", "picture", "emphasis", "spread"),
    *("camera", "pointer", "save"),
    *("state", "moves", "twins", "stepper", "bar", "list", "details", "panel"),
    *("numbered", "search", "keys", "main"),
)
_LONGEST_VALUE = 300  # characters of an attribute


class Mark(NamedTuple):
    kind: Literal["added", "removed", "changed", "values", "uncompared"]
    note: str = ""  # shown with the operator


class Entry(NamedTuple):
    """A row of the list, such as one kind of change."""

    title: str
    times: int  # the count that the row shows
    operators: Sequence[str | Sequence[str]]  # for each occurrence, one name or several


@dataclass(frozen=True)
class Marks:
    """The operators that a report is about, and a list that leads to them.

    A marked operator's box has the colour of its kind, and its panel shows the note. Every box
    that holds marked operators, at any depth, says how many of each kind. A stack also flags its
    marked members, opens at the first of them, and links to the others.

    The entries are listed above the blocks, in the order given, under `heading`. A click or Enter
    leads to an entry's first occurrence, and again to the next; the arrows step through them too.

    Where the drawn graph is no real one, fold it without a ledger, so that no costs are shown.

    >>> marks = Marks({"a": Mark("changed", "axis 0 → 1")}, [Entry("Concat: axis", 1, ["a"])])
    """

    operators: Mapping[str, Mark] = field(default_factory=dict)
    entries: Sequence[Entry] = ()
    heading: str = ""  # it is shown even without entries
    files: tuple[str, str] | None = None  # of a diff: the removed operators', and the added ones'


def to_html(folding: Folding, marks: Marks | None = None) -> str:
    """Return the page. Its data is JSON, deflated and in Base64, so no name can end its element."""
    with without_collections():
        text = json.dumps(_page_data(folding, marks), separators=(",", ":"), check_circular=False)
    parts = {
        "title": as_markup(folding.graph.name),
        "picture": asset("picture.css"),
        "style": asset("page.css") + asset("canvas.css"),
        "arrow": ARROW,
        "data": base64.b64encode(zlib.compress(text.encode(), 4)).decode(),
        "script": "\n".join(asset(f"{name}.js") for name in _SCRIPTS),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda match: parts[match[1]], asset("page.html"))


def _page_data(folding: Folding, marks: Marks | None) -> dict[str, Any]:
    """Return all that the scripts read. Operators have the numbers of `number_operators`."""
    graph, result, ledger = folding.graph, folding.result, folding.ledger
    screens, labeller = Planner(folding).all(), Labeller(folding, bool(marks))
    numbering = number_operators(screens)
    options = nest_settings(graph, folding.options) if result is None else settings(result)
    order = np.array(numbering.order, np.int64)
    number = np.argsort(order).tolist()
    hues = {family.hue for family in folding.families if family.hue is not None}
    return {
        "name": printable(graph.name),
        "settings": printable(options),
        "isFlat": result is not None,
        "phaseSizes": Counter(PHASES[phase] for phase in folding.model.phases.of.tolist()),
        "nodes": _node_columns(folding, order),
        "costs": ledger and _cost_columns(ledger, order),
        "columns": [[each, HEADINGS[each], NOUNS[each]] for each in labeller.columns],
        "loaders": [
            op for op in folding.model.store.op.values if Trait.LOADS in entry_of(op).traits
        ],
        "notes": cost_notes(ledger) if ledger else [],
        **_describe_parts(folding, number),
        "marks": _describe_marks(marks or Marks(), folding, number),
        **describe_screens(screens, numbering, labeller, folding),
        "hues": {hue: [hue_degrees(hue), *colours(hue)] for hue in sorted(hues)},
        "geometry": {"lines": LINES, "stack": STACK, "strip": STRIP},
    }


def _node_columns(folding: Folding, order: np.ndarray) -> dict[str, Any]:
    """Return the graph: the operators in `order`, then the other nodes.

    A column that repeats is a list of values, and an index into it for each node.
    """
    store, edges = folding.model.store, folding.model.store.edges
    nodes = np.append(folding.model.operators.node[order], np.flatnonzero(store.kind != OPERATOR))
    number = np.argsort(nodes)
    by_consumer = np.argsort(number[edges.target], kind="stable")
    names = list(map(store.names.__getitem__, nodes.tolist()))
    splits = [name.rstrip("/").rfind("/") + 1 for name in names]
    folders = encode(name[:at] for name, at in zip(names, splits, strict=True))

    def pack(column: Column[Any], show: Callable[[Any], Any] = lambda value: value) -> list[Any]:
        used, codes = np.unique(column.codes[nodes], return_inverse=True)
        return [[show(column.values[code]) for code in used.tolist()], codes.tolist()]

    stacks = _source_stacks(folding)
    frames = {frame: at for at, frame in enumerate(dict.fromkeys(chain(*stacks.values)))}
    return {
        "operators": len(order),
        "folder": [folders.values, folders.codes.tolist()],
        "leaf": [name[at:] for name, at in zip(names, splits, strict=True)],
        "kind": pack(Column(store.kind, KINDS)),
        "op": pack(store.op),
        "scope": pack(store.scope),
        "function": pack(store.function),
        "callee": pack(store.callee),
        "outputs": pack(store.outputs, lambda types: [format_types((t,)) for t in types or ()]),
        "attrs": pack(store.attrs, lambda attrs: [[str(k), _show(v)] for k, v in attrs.items()]),
        "stack": pack(stacks, lambda stack: [frames[frame] for frame in stack]),
        "frames": [[f"{short_path(f.file)}:{f.line}", f.function, f.code] for f in frames],
        "arity": np.diff(store.edge_start)[nodes].tolist(),
        "source": number[edges.source[by_consumer]].tolist(),
        "output": edges.output[by_consumer].tolist(),
        "port": edges.port[by_consumer].tolist(),
        "weights": sorted(number[list(folding.weights)].tolist()),
        "calls": [[number.item(node), bodies] for node, bodies in folding.calls.items()],
    }


def _cost_columns(ledger: Ledger, order: np.ndarray) -> dict[str, Any]:
    """Return a ledger, for `costs.js` to total any operators as `Ledger.total` does."""
    ops, number = order.tolist(), np.argsort(order).tolist()
    timing, weights = ledger.timing, ledger.weights
    return {
        "flops": list(map(ledger.flops.__getitem__, ops)),
        "bytes": list(map(ledger.bytes.__getitem__, ops)),
        "knownBytes": {
            at: ledger.known_bytes[op] for at, op in enumerate(ops) if ledger.bytes[op] is None
        },
        "seconds": timing and list(map(timing.seconds.get, ops)),
        "isMatched": timing is None or timing.matched == 1,
        "elements": weights.elements,
        "read": {number[op]: sorted(each) for op, each in weights.read.items()},
        "inner": {number[op]: sorted(each) for op, each in weights.inner.items()},
        "calls": [[number[op], body, turns] for op, body, turns in ledger.calls.made],
        "runs": list(ledger.calls.runs.items()),
        "sites": [[op if op < 0 else number[op], *rest] for op, *rest in ledger.calls.sites],
        "recursive": sorted(ledger.calls.recursive, key=str),
        "roots": sorted(ledger.calls.roots, key=str),
    }


def _show(value: Any) -> str:
    text = json.dumps(plain(value), ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "…"


def _source_stacks(folding: Folding) -> Column[tuple[Frame, ...]]:
    """Return each node's source frames that are of use to the author, innermost first."""
    store = folding.model.store
    stacks: list[tuple[Frame, ...]] = [()] * len(store.facts.values)
    if any(facts.frames for facts in store.facts.values):
        origins = Origins(store)
        codes, examples = np.unique(store.facts.codes, return_index=True)
        for code, node in zip(codes.tolist(), examples.tolist(), strict=True):
            stacks[code] = tuple(reversed(origins.of(node)))
    return store.facts.recode(stacks)


def ranges(ops: Sequence[int], number: Sequence[int]) -> list[int]:
    """Return the new numbers of some operators as the start and the end of each range, in turn.

    >>> ranges([0, 1, 3], number=[5, 4, 0, 9])
    [4, 6, 9, 10]
    """
    numbers = set(map(number.__getitem__, ops))
    if numbers and (end := max(numbers) + 1) - (start := min(numbers)) == len(numbers):
        return [start, end]
    return sorted(numbers ^ {each + 1 for each in numbers})


def _describe_parts(folding: Folding, number: Sequence[int]) -> dict[str, Any]:
    """Return the parts, each after the one around it; and their families, as rows of the list."""
    index = {part: at for at, part in enumerate(folding.parts)}
    parts = [
        [
            ranges(part.ops, number),
            part.parent and index.get(part.parent),
            part.name,
            part.module,
            part.difference,
            part.block and part.block.id,
            part.pattern,
            part.instance,
            part.call,
            part.counterpart and ranges(part.counterpart, number),
        ]
        for part in folding.parts
    ]
    metrics, counted = _metrics(folding)
    rows = [
        _row(family, folding) | {"members": [index[part] for part in family.members]}
        for family in folding.families
    ]
    return {"parts": parts, "rows": rows, "metrics": metrics, "counted": sorted(counted)}


def _describe_marks(marks: Marks, folding: Folding, number: Sequence[int]) -> dict[str, Any]:
    """Return the marked operators by number, and the ranges that each entry leads to."""
    named = folding.model.operators.named
    marked = zip(named(marks.operators), marks.operators.values(), strict=True)
    entries = [
        {
            "title": title,
            "count": count,
            "members": [
                ranges(named([e] if isinstance(e, str) else e), number) for e in found if e
            ],
        }
        for title, count, found in marks.entries
    ]
    return {
        "operators": sorted([number[op], *mark] for op, mark in marked),
        "entries": entries,
        "heading": marks.heading,
        "files": marks.files and list(map(printable, marks.files)),
    }


def _row(family: Family, folding: Folding) -> dict[str, Any]:
    """Return a family's row of the list, without its members."""
    usual = min(family.members, key=lambda part: bool(part.difference))
    patterns = sorted({part.pattern for part in family.members if part.pattern is not None})
    title, summary = family.title, usual.summary
    if not (title or summary):
        summary = summarise_types([folding.types[op] for op in usual.ops])
    return {
        "title": title,
        "summary": summary,
        "phase": PHASES[folding.model.phases.of[usual.ops[0]]],
        "isBody": usual.kind == BODY,
        "saving": saving(len(family.members), len(usual.ops)),
        "hue": family.hue,
        "patterns": patterns,
    }


def _metrics(folding: Folding) -> tuple[dict[str, float], set[int]]:
    """Return the metrics and their patterns. Of a hierarchy, the outermost instances count."""
    if folding.result is not None:
        return asdict(folding.result.metrics), {each.id for each in folding.result.patterns}
    uses: Counter[tuple[int, int]] = Counter()
    pending: list[Part] = [folding.root]
    for part in pending:
        if part.pattern is None:
            pending += part.children
        else:
            uses[part.pattern, len(part.ops)] += 1
    shapes = {pattern: (count, size) for (pattern, size), count in uses.items() if count > 1}
    return asdict(measure(len(folding.graph), list(shapes.values()))), set(shapes)
