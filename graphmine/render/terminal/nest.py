"""A hierarchy as a tree, like a framework's summary of a model."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, count, groupby

from graphmine.analyses.costs.ledger import Ledger
from graphmine.analyses.nest.advice import Advice
from graphmine.ir.selection import PHASES
from graphmine.model.graph import Graph, model_of
from graphmine.options import Options
from graphmine.patterns.hierarchy import (
    MODULE,
    STRETCH,
    Block,
    Hierarchy,
    children_of,
)
from graphmine.render.costs import cost_notes
from graphmine.render.terminal.costs import copies_cells, cost_headings
from graphmine.render.terminal.tables import clip, table, wrap
from graphmine.text import plural

_ROOM = 22  # rows for one phase, unless a depth is asked for
_MOST_SIBLINGS = 16
_SMALL = 12  # operators; a block of fewer is opened only on request
_NAME, _PATH, _LISTED, _LINE, _WIDTH = 44, 30, 24, 100, 120  # characters


@dataclass(eq=False)
class Row:
    """A line of the table: siblings of one family, and the lines under it."""

    blocks: list[Block]
    rows: list["Row"] = field(default_factory=list)  # within its commonest block, once opened
    outer: str = ""  # the path of the module around it
    hidden: int = 0  # further rows in there
    copies: list[Block] = field(default_factory=list)  # see `_find_copies`
    is_body: bool = False  # it is outermost in a function
    sharers: set[str | None] = field(default_factory=set)  # the paths of the layers that call that

    @property
    def name(self) -> str:
        return "body: " * self.is_body + self.usual.name

    @property
    def usual(self) -> Block:
        variants = Counter(block.difference for block in self.blocks)
        return max(
            self.blocks, key=lambda block: (variants[block.difference], not block.difference)
        )

    @property
    def operators(self) -> int:
        return sum(len(block.operators) for block in self.blocks)


def nest_settings(graph: Graph, options: Options) -> str:
    """Return the options and the selection that a hierarchy was made with."""
    parts = [
        options.isomorphism,
        "scope boundary on" * options.scope_boundary,
        f"scope depth {options.scope_depth}" * bool(options.scope_depth),
        model_of(graph).selection.describe(),
    ]
    return ", ".join(filter(None, parts))


def tree_lines(
    hierarchy: Hierarchy, depth: int | None = None, ledger: Ledger | None = None
) -> list[str]:
    """Return the tree down to `depth`, or else with its largest blocks opened as far as fits."""
    patterns = len({block.pattern for block in hierarchy.blocks} - {None})
    sizes = [
        (len(hierarchy.graph), "operator"),
        (len(hierarchy.blocks), "block"),
        (patterns, "pattern"),
    ]
    heading = f"{hierarchy.graph.name}: {nest_settings(hierarchy.graph, hierarchy.options)}"
    lines = [heading, ", ".join(plural(*each) for each in sizes), ""]
    if not hierarchy.blocks:
        return [*lines, "The graph has no modules, and nothing repeats."]
    stretches = {block.id for block in hierarchy.blocks if block.evidence == STRETCH}
    children = children_of(hierarchy, stretches)
    store, whole = model_of(hierarchy.graph).store, model_of(hierarchy.graph).whole
    shown: list[tuple[Row, str]] = []
    notes: dict[int, list[str]] = defaultdict(list)  # the lines above each row
    for phase in PHASES:
        top = Row([])
        _open(top, [block for block in children[None] if block.phase == phase], depth)
        _expand(top, children, depth)
        _find_copies(top, children)
        for each in top.rows:
            if (function := store.function[store.index[each.usual.operators[0]]]) is not None:
                each.is_body = True
                each.sharers = {whole.modules.paths[module] for module in whole.sharers[function]}
        notes[len(shown)] += [f"{phase}:"] * bool(top.rows)
        for row, indent, under in _flatten(top, ""):
            if isinstance(row, int):
                notes[len(shown)].append(f"{indent}and {plural(row, 'more row')}")
            else:
                shown.append((row, indent))
                notes[len(shown)] += (under + each for each in _differences(row))
    body = _table(shown, ledger)
    lines += body[:2]
    for index, line in enumerate(body[2:]):
        lines += [*notes[index], line]
    lines += [
        *notes[len(shown)],
        "",
        "ops: operators in one block. id: of the one shown. --depth N opens N levels.",
    ]
    if ledger:
        lines.append("Costs are of one block, on average; shares are of all its copies together.")
        lines += ["A body counts for all calls of it."] * bool(ledger.calls.made)
        lines += cost_notes(ledger)
    return lines


def _table(shown: list[tuple[Row, str]], ledger: Ledger | None) -> list[str]:
    """Names and paths get the room that the numbers leave."""
    headers = ["block", "count", "ops", *(cost_headings(ledger.whole) if ledger else ()), "id"]
    numbers = [
        [
            len(row.blocks),
            len(row.usual.operators),
            *(copies_cells(ledger, [each.operators for each in row.copies]) if ledger else ()),
            row.usual.id,
        ]
        for row, _ in shown
    ]
    room = _WIDTH - len(table(headers[1:], numbers).partition("\n")[0]) - 4
    paths = [_path(row) for row, _ in shown]
    longest = max((len(indent + row.name) for row, indent in shown), default=0)
    for_path = min(max([8, *map(len, paths)]), max(room // 3, room - longest, 8), _PATH)
    for_name = min(room - for_path, _NAME)
    cells = [
        [
            indent + _short_name(row.name, max(for_name - len(indent), 12)),
            *own,
            _fitted(path, for_path),
        ]
        for (row, indent), own, path in zip(shown, numbers, paths, strict=True)
    ]
    return table([*headers, "module"], cells).splitlines()


def advice_lines(advice: Advice) -> list[str]:
    bodies = "one body" if advice.bodies == 1 else f"{advice.bodies} bodies"
    return [
        f"Mark {advice.cell}.__init__ with @lazy_inline: {advice.calls:,} calls share {bodies},",
        f"leaving about {advice.left:,} of {advice.operators:,} operators in the whole graph.",
    ]


def _open(row: Row, blocks: list[Block], depth: int | None) -> None:
    """Give a row for each run of one family. If those are too many, give one for each family."""

    def family(block: Block) -> tuple[int | None, int | None]:
        return block.family, block.id if block.family is None else None

    row.rows = [Row(list(run)) for _, run in groupby(blocks, family)]
    if len(row.rows) > _MOST_SIBLINGS:
        members = defaultdict(list)
        for block in blocks:
            members[family(block)].append(block)
        row.rows = [Row(each) for each in members.values()]
    for inner in row.rows:
        inner.outer = (row.blocks and row.usual.module) or row.outer
    if depth is None:  # a few operators that happen to repeat say little beside whole modules
        least = min(_SMALL, sum(each.operators for each in row.rows) / 10)
        row.rows = [
            each for each in row.rows if each.usual.evidence == MODULE or each.operators >= least
        ]
    if depth is None and len(row.rows) > _MOST_SIBLINGS:
        largest = set(heapq.nlargest(_MOST_SIBLINGS, row.rows, lambda each: each.operators))
        row.hidden = len(row.rows) - len(largest)
        row.rows = [each for each in row.rows if each in largest]


def _expand(top: Row, children: dict[int | None, list[Block]], depth: int | None) -> None:
    """Open rows, those with most operators first. Within a repeated block, only one copy counts."""
    ticket, total = count(), len(top.rows)
    queue = [(-len(row.usual.operators), next(ticket), 1, row) for row in top.rows]
    heapq.heapify(queue)
    while queue:
        _, _, level, row = heapq.heappop(queue)
        if level == depth or (depth is None and len(row.usual.operators) < _SMALL):
            continue
        _open(row, children[row.usual.id], depth)
        if depth is None and total + len(row.rows) > _ROOM:
            row.rows, row.hidden = [], 0
            if total > _ROOM // 2:
                return
        total += len(row.rows)
        for inner in row.rows:
            heapq.heappush(queue, (-len(inner.usual.operators), next(ticket), level + 1, inner))


def _flatten(parent: Row, indent: str) -> Iterator[tuple[Row | int, str, str]]:
    """Yield each row, or a number of hidden ones, with the lines to its left and below that."""
    for row in parent.rows:
        is_last = row is parent.rows[-1] and not parent.hidden
        branch, below = ("└ ", "  ") if is_last else ("├ ", "│ ")
        if not parent.blocks:
            branch = below = ""
        yield row, indent + branch, indent + below + ("│ " if row.rows else "  ")
        yield from _flatten(row, indent + below)
    if parent.hidden:
        yield parent.hidden, indent + "└ " * bool(parent.blocks), ""


def _find_copies(parent: Row, children: dict[int | None, list[Block]]) -> None:
    """Give each row its blocks, and those in their place in every other copy of the rows above."""

    def places(outer: Block) -> Iterator[tuple[object, Block]]:
        seen: Counter[object] = Counter()
        for block in children[outer.id]:
            kind = block.module.rpartition(".")[2] if block.module else block.family
            seen[kind] += 1
            yield (kind, seen[kind]), block

    alike = defaultdict(list)
    for outer in parent.copies if parent.rows else ():
        for place, block in places(outer):
            alike[place].append(block)
    copies = {block.id: blocks for blocks in alike.values() for block in blocks}
    for row in parent.rows:
        row.copies = [copy for block in row.blocks for copy in copies.get(block.id, [block])]
        _find_copies(row, children)


def _path(row: Row) -> str:
    """Give a few short names in full, and other rows by their first and last."""
    paths = [(block.module or "").removeprefix(f"{row.outer}.") for block in row.blocks]
    paths = [_for_all_layers(path, row.sharers) for path in paths]
    first, *rest = dict.fromkeys(paths if all(paths) else paths[:1])
    rest = [path.removeprefix(first.rpartition(".")[0] + ".") for path in rest]
    listed = ", ".join([first, *rest])
    if rest and (len(listed) > _LISTED or rest[-1].isdigit()):
        return f"{first} to {rest[-1]}"
    return listed


def _short_name(name: str, width: int) -> str:
    """Return a name in `width` characters. A list of types ends with a whole one, if one fits.

    >>> _short_name("Conv2D+BatchNorm+ReLU", 20), _short_name("BertEncoderCell", 12)
    ('Conv2D+BatchNorm+…', 'BertEncoder…')
    """
    whole, plus, _ = name[: width - 1].rpartition("+")
    return f"{whole}+…" if plus and len(name) > width else clip(name, width)


def _for_all_layers(path: str, sharers: set[str | None]) -> str:
    """Return a path with a star for each layer that shares its body with others.

    >>> _for_all_layers("layers.0.mlp", {"layers.0", "layers.1"})
    'layers.*.mlp'
    """
    names = path.split(".")
    ends = accumulate(names, "{}.{}".format)
    return ".".join("*" if end in sharers else name for name, end in zip(names, ends, strict=True))


def _fitted(path: str, width: int) -> str:
    """Return a row's paths in `width` characters: only the first if that fits, or else their end.

    >>> _fitted("query_layer to value_layer", 18), _fitted("encoder.layers.0 to 11", 16)
    ('query_layer to …', '….layers.0 to 11')
    """
    if len(path) <= width:
        return path
    first, to, last = path.partition(" to ")
    if to and not last.isdigit() and len(first) + len(" to …") <= width:
        return f"{first} to …"
    return "…" + path[1 - width :]


def _differences(row: Row) -> Iterator[str]:
    """Yield what sets some blocks of a row apart from the commonest of their family."""
    members = defaultdict(list)
    for block in row.blocks:
        members[block.difference].append(block)
    odd = [text for text in members if text]
    for text in odd[:4] if len(members) > 1 else ():
        alone = members[text][0].module if len(members[text]) == 1 else None
        which = f" ({'.'.join(alone.split('.')[-2:])})" if alone else ""
        if alone and sum(block.module == alone for block in row.blocks) > 1:
            which = f" (call {members[text][0].call})"
        yield from wrap(f"{len(members[text]):,} of {len(row.blocks):,}{which}: {text}", _LINE - 24)
    if len(odd) > 4:
        yield f"and {plural(len(odd) - 4, 'more variant')} (-o stores them all)"
