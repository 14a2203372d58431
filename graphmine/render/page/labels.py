"""From a screen to a drawing: the text of each box, and the edges between boxes."""

import re
from collections import Counter
from collections.abc import Sequence

from graphmine.analyses.costs.ledger import Total
from graphmine.ir.table import Trait, is_silent
from graphmine.patterns.naming import summarise_types
from graphmine.render.costs import HEADINGS, figures, format_figure
from graphmine.render.page.drawing import Drawing, Line, Node, clip, clip_start, operator_node
from graphmine.render.screens.boxes import Box, count_edges
from graphmine.render.screens.folding import (
    BODY,
    OPERATOR,
    Folding,
    Part,
    common_title,
    span,
    within,
)
from graphmine.render.screens.grouping import stack_by_label
from graphmine.render.screens.planner import LANES, Screen
from graphmine.render.terminal.pattern import format_types

_WIDE, _NARROW = 44, 28  # characters in a line
_ABREAST = 3  # so many large boxes side by side in a lane are drawn narrow, as are more in all
_LAYER = 16  # operators. A smaller block on its own does not say how it differs
NOUNS = {"parameters": " params", "flops": " FLOPs", "bytes": "", "seconds": ""}


class Labeller:
    """Labels the boxes of the screens of one folding."""

    def __init__(self, folding: Folding, has_marks: bool = False) -> None:
        self._has_marks = has_marks
        self._folding, self._model, self._ledger = folding, folding.model, folding.ledger
        self._types = folding.types
        whole = figures(self._ledger.whole) if self._ledger else {}
        self.columns = [each for each in NOUNS if each in whole and whole[each].value]  # of costs

    def draw(self, screen: Screen) -> Drawing:
        """Return a node for each box, in order."""
        edges = self._edges(screen)
        width = _NARROW if _is_wide(screen.boxes, edges) else _WIDE
        nodes = [self._node(box, screen, width) for box in screen.boxes]
        if len({box.lane for box in screen.boxes}) > 1:
            is_training = any(0 < box.lane < len(LANES) - 1 for box in screen.boxes)
            for node, box in zip(nodes, screen.boxes, strict=True):
                node.lane = LANES[box.lane] if box.lane or is_training else "main graph"
        return Drawing(nodes, edges)

    def _edges(self, screen: Screen) -> dict[tuple[int, int], int]:
        """Return how many values pass between two boxes, or 0 where an edge only keeps an order.

        Between two blocks an order is left out, as it would put their branches in a row.
        """
        inputs, boxes = self._model.inputs, screen.boxes
        edges = dict(count_edges(inputs.values, boxes))
        if inputs.all is not inputs.values:
            # Copies of a block have the same data edges, but their order-only edges may differ.
            orders = count_edges(inputs.data if screen.is_shared else inputs.all, boxes)
            shown = ((a, b) for a, b in orders if boxes[a].is_operator or boxes[b].is_operator)
            edges = dict.fromkeys(shown, 0) | edges
        return dict(sorted(edges.items()))

    def _node(self, box: Box, screen: Screen, width: int) -> Node:
        if box.is_operator:
            node = self._operator(box, screen)
        else:
            node = (
                self._group(box, screen, width) if box.inside else self._block(box, screen, width)
            )
            columns = ["operators", *self.columns]
            costs = self._costs(box, columns)
            if width == _NARROW and len(costs[0].text) > width:
                costs = self._costs(box, columns[:2], columns[2:])
            if self._has_marks:  # room for a diff's two sizes
                costs[0] = costs[0]._replace(text=f"{len(box.ops):,} → {costs[0].text}")
            node.lines += costs
        node.operators, node.is_scattered = len(box.ops), box.is_scattered
        if box.is_scattered:
            node.lines.append(Line("text", "in many places"))
        return node

    def _costs(self, box: Box, *lines: list[str]) -> list[Line]:
        """Return a line of figures for each list of columns, unless all its figures are 0."""
        total = self._ledger.total(box.ops) if self._ledger and self.columns else None
        texts = {" ".join(columns): cost_text(total, len(box.ops), columns) for columns in lines}
        return [Line("note", text, fill=fill) for fill, text in texts.items() if text]

    def _block(self, box: Box, screen: Screen, width: int) -> Node:
        """Return the node of a stack of blocks: title, path, types, and how copies differ."""
        copies, first = box.copies, box.copies[0]
        usual = min(copies, key=lambda part: bool(part.difference))
        title, summary = common_title(copies), usual.summary
        if self._folding.result is not None and first.kind != BODY:
            path = span([part.module.rpartition("/")[2] for part in copies])
        else:
            path = span([within(part, screen.part) for part in copies])
            path += _calls(copies, screen) * bool(path)
        if first.kind == BODY:
            title, summary = clip_start(title, width), self._contents(box.ops, first.children)
            path = first.children[0].module if len(first.children) == 1 else ""
        elif not (title or summary):
            summary = summarise_types([self._types[op] for op in usual.ops])
        lines = _heading(title, path, summary, width)
        if odd := _differences(copies):
            lines.append(Line("odd", clip(odd, width + 4)))
        assert first.family is not None
        node = Node("module" if first.family.hue is None else "pattern", lines, len(copies))
        node.hue, node.pattern = first.family.hue, usual.pattern
        node.odd = [at for at, part in enumerate(copies) if part.difference]
        node.has_strip = len(copies) > 1 and (self._has_marks or bool(node.odd))
        return node

    def _group(self, box: Box, screen: Screen, width: int) -> Node:
        """Return the node of a group. An interleaved one is named after its main stack."""
        assert box.inside is not None
        parts = [part for each in box.inside.boxes for part in each.copies]
        kinds = stack_by_label(box.inside, self._model.inputs.values) if box.is_interleaved else []
        main = max(kinds, key=self._prominence, default=None)
        if main is None or main.is_scattered:
            paths = [within(part, screen.part) for part in parts]
            path = span(paths) if paths and all(paths) and self._folding.result is None else ""
            return Node("group", _heading(box.title, path, self._contents(box.ops, parts), width))
        first = main.copies[0]
        title = self._types[first.ops[0]] if first.kind == OPERATOR else first.title
        lines = _heading(title, "", first.summary, width)
        lines.append(Line("text", f"in turns with {len(box.ops) - len(main.ops):,} other ops"))
        hue = first.family.hue if first.family else None
        return Node("group" if hue is None else "pattern", lines, len(main.copies), hue=hue)

    def _prominence(self, box: Box) -> tuple[bool, int]:
        """Return a key that ranks stacks by size, with bookkeeping last."""
        is_telling = not box.is_operator or not is_silent(self._types[box.ops[0]])
        return is_telling, len(box.ops)

    def _contents(self, ops: Sequence[int], parts: Sequence[Part]) -> str:
        """Name the blocks that make up most of some operators, or else their types."""
        named = [part for part in parts if part.title and part.kind != BODY]
        if 2 * sum(len(part.ops) for part in named) > len(ops):
            return summarise_types([part.title for part in named])
        return summarise_types([self._types[op] for op in sorted(ops)])

    def _operator(self, box: Box, screen: Screen) -> Node:
        """Return an operator's node: its type, path, weight, callee, shape and costs."""
        store, op = self._model.store, box.ops[0]
        stored, node = self._model.operators.node.item(op), operator_node(self._types[op])
        node.copies, columns = len(box.ops), self.columns
        if box.copies[0].module and (path := span([within(p, screen.part) for p in box.copies])):
            node.lines[0] = node.lines[0]._replace(aside=clip_start(path, _NARROW))
        if node.copies == 1:
            if weight := self._weight_of(stored, screen):
                if Trait.LOADS in store.entries[stored].traits:
                    node.role, node.lines = "weight", []
                node.lines.append(Line("text", clip_start(weight), fill="weight"))
            if (callee := store.callee[stored]) not in (None, self._types[op]):
                node.lines.append(Line("text", clip_start(str(callee)), fill="callee"))
            outputs = store.outputs[stored]
            if outputs and outputs[0].shape is not None and node.role != "bookkeeping":
                size = [line.text for line in self._costs(box, ["bytes"]) if "?" not in line.text]
                text = " · ".join([clip(format_types(outputs[:1])), *size])
                node.lines.append(Line("shape", text, fill="shape"))
                columns = [each for each in columns if each != "bytes"]
        if node.role == "operator" and columns:
            node.lines += self._costs(box, columns)
        return node

    def _weight_of(self, node: int, screen: Screen) -> str:
        """Return the first weight that a node of the store reads, as a path from the screen."""
        names = self._folding.weights_of(node)
        if not names:
            return ""
        home = screen.part.home
        more = f" +{len(names) - 1}" * (len(names) > 1)
        return names[0].removeprefix(f"{home.module}." if home else "") + more


def _heading(title: str, path: str, summary: str, width: int) -> list[Line]:
    """Return a title with its path, then the types; without a title, the types stand for one."""
    if "+" in title or not title:
        rows = [Line("title", clip(row)) for row in _wrap_types(title or summary, width - 6, 2)]
        return rows + [Line("path", clip_start(path, width))] * bool(path)
    title, path = clip(title), clip_start(path, width) * (path != title)
    lines = [Line("title", title), Line("path", path)]
    if not path or len(title) + len(path) < width:
        lines = [Line("title", title, path)]
    return lines + [
        Line("text", clip(row, width + 4)) for row in _wrap_types(summary, width, 1) if row
    ]


def _is_wide(boxes: Sequence[Box], edges: dict[tuple[int, int], int]) -> bool:
    """Tell whether many boxes, other than operators, lie side by side."""
    depth = [0] * len(boxes)
    for source, target in edges:
        if source < target and boxes[source].lane == boxes[target].lane:
            depth[target] = max(depth[target], depth[source] + 1)
    large = (at for at, box in enumerate(boxes) if not box.is_operator)
    rows = Counter((boxes[at].lane, depth[at]) for at in large)
    widest = {lane: count for (lane, _), count in reversed(rows.most_common())}.values()
    return _ABREAST in widest or sum(widest) > _ABREAST


def _wrap_types(summary: str, columns: int, most: int) -> list[str]:
    """Return a summary of types as at most so many rows.

    >>> _wrap_types("2×MatMul+Softmax+LayerNorm+Add+…", 20, 2)
    ['2×MatMul · Softmax', 'LayerNorm · Add …']
    """
    rows: list[str] = []
    for word in summary.split("+"):
        if rows and word.startswith("…"):
            rows[-1] += f" {word}"
        elif rows and len(rows[-1]) + len(word) + 3 <= columns:
            rows[-1] += f" · {word}"
        else:
            rows.append(word)
    return rows if len(rows) <= most else [*rows[: most - 1], f"{rows[most - 1]} …"]


def _calls(parts: Sequence[Part], screen: Screen) -> str:
    """Return what follows a path to say which calls of a shared module some parts are.

    A screen that serves several copies can only count them.
    """
    calls = [part.call for part in parts]
    if None in calls:
        return ""
    if len(parts) > 1 and len({part.module for part in parts}) == 1:
        return f", {len(parts)} calls"
    return f", call {calls[0]}" * (len(set(calls)) == 1 and not screen.is_shared)


def _differences(copies: Sequence[Part]) -> str:
    """Return how many of a stack differ from their family, and the commonest way."""
    ways = Counter(part.difference for part in copies if part.difference)
    if not ways:
        return ""
    text = ways.most_common(1)[0][0]
    text = re.sub("^same operator[^;:,]*[;:] |^same operators, ", "", text)
    text = _telling_first(text)
    if len(copies) == 1:
        return f"unlike its family: {text}" * (len(copies[0].ops) >= _LAYER)
    odd = f"{ways.total()} of {len(copies)}"
    return f"{odd}: {text}" if len(ways) == 1 else f"{odd} differ, e.g. {text}"


def _telling_first(difference: str) -> str:
    """Put the counts of bookkeeping last, where a narrow box cuts them off.

    >>> _telling_first("+2 UpdateState, -2 TupleGetItem[1], +1 Conv2D")
    '+1 Conv2D, +2 UpdateState, -2 TupleGetItem[1]'
    """

    def counts_bookkeeping(item: str) -> bool:
        count = re.fullmatch(r"[+-][\d,]+ (\w+)(\[\d+\])?", item)
        return count is not None and is_silent(count[1])

    return ", ".join(sorted(difference.split(", "), key=counts_bookkeeping))


def cost_text(total: Total | None, operators: int, columns: Sequence[str]) -> str:
    """Return some figures of a box, leaving out those that are 0. `labels.js` does the same."""
    known = figures(total) if total else {}
    words = [f"{operators:,} op{'s' * (operators != 1)}"] * ("operators" in columns)
    for column in columns:
        if column in known and (known[column].value or known[column].partial):
            noun = NOUNS[column] or f" {HEADINGS[column]}" * (not known[column].value)
            words.append(format_figure(known[column], column) + noun)
    return " · ".join(words)
