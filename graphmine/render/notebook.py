"""How patterns, results, hierarchies, dictionaries and diffs look in a notebook."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import NamedTuple

from graphmine.analyses.nest.api import nest
from graphmine.errors import GraphmineError
from graphmine.model.graph import Graph
from graphmine.patterns.definition import Definition
from graphmine.patterns.dictionary import COLUMNS as DICTIONARY_COLUMNS
from graphmine.patterns.dictionary import Dictionary
from graphmine.patterns.dictionary import rows_of as pattern_rows
from graphmine.patterns.diff import Diff, Row, rows_of
from graphmine.patterns.hierarchy import Hierarchy
from graphmine.patterns.result import COLUMNS, Result, row_of
from graphmine.render.page.document import to_html
from graphmine.render.page.drawing import Drawing, colours, operator_node
from graphmine.render.page.exports import first_screen
from graphmine.render.page.svg import to_svg
from graphmine.render.plot.api import export, plot_dictionary
from graphmine.render.screens.folding import fold_hierarchy, fold_with_costs
from graphmine.render.screens.grouping import MOST_BOXES, MOST_EDGES
from graphmine.render.terminal.dictionary import GRAPH_COLUMNS, graph_rows, headline
from graphmine.render.terminal.diff import heading_lines, note_lines, sentence, short_paths
from graphmine.render.terminal.result import heading
from graphmine.render.terminal.tables import shorten_scopes
from graphmine.text import as_markup, plural

_ROWS, _BEST_PATTERNS = 30, 10


class _Coloured(NamedTuple):
    """A pattern's name in a table, after a square of its colour."""

    name: str
    colour: str


def pattern_picture(pattern: Definition) -> str:
    """Return a pattern as SVG. One that is too large to lay out is folded first."""
    edges = Counter((source, target) for source, _, target, _ in pattern.edges)
    if pattern.size > MOST_BOXES or len(edges) > MOST_EDGES:
        graph = Graph.from_networkx(pattern.to_networkx())
        return to_svg(first_screen(fold_hierarchy(nest(graph))))
    nodes = [operator_node(op) for op in pattern.ops]
    for node in nodes:
        if node.role == "operator":
            node.role, node.hue = "pattern", pattern.id
    return to_svg(Drawing(nodes, dict(edges)))


def result_tables(result: Result) -> str:
    """Return the metrics and the best patterns as HTML."""
    metrics = asdict(result.metrics)
    listed = [row_of(result, pattern) for pattern in result.patterns[:_ROWS]]
    short = shorten_scopes(row[-1] for row in listed)
    rows = [
        (number, _Coloured(name, colours(number)[1]), *counts, short[scope])
        for number, name, *counts, scope in listed
    ]
    parts = [
        f"<p><b>{as_markup(heading(result))}</b></p>",
        _table(metrics, [list(metrics.values())]),
        _table(COLUMNS, rows) if rows else "<p>Nothing repeats.</p>",
        _more(len(result.patterns) - _ROWS, "pattern"),
    ]
    return f"<div>{''.join(parts)}</div>"


def dictionary_display(dictionary: Dictionary) -> str:
    """Return the lengths, the clustered map, the best patterns and the graphs as HTML."""
    title, lengths = map(as_markup, headline(dictionary))
    try:
        figure = plot_dictionary(dictionary)
    except GraphmineError as error:  # matplotlib is an extra
        picture = f"<p>{as_markup(str(error))}</p>"
    else:
        content = b64encode(export(figure, "map.png")).decode()
        picture = (
            f'<img alt="graphs by patterns" width="{figure.get_figwidth() * 100:.0f}" '
            f'style="max-width:100%" src="data:image/png;base64,{content}">'
        )
    best = pattern_rows(dictionary)[:_BEST_PATTERNS]
    parts = [
        f"<p><b>{title}</b><br>{lengths}</p>",
        picture,
        _table(DICTIONARY_COLUMNS, best) if best else "",
        _more(len(dictionary.patterns) - _BEST_PATTERNS, "pattern"),
        _table(GRAPH_COLUMNS, graph_rows(dictionary)),
    ]
    return f"<div>{''.join(parts)}</div>"


def diff_table(change: Diff) -> str:
    """Return the totals and the folded changes as HTML."""
    title, counts = map(as_markup, heading_lines(change))
    rows = rows_of(change)
    cells = [
        (row.count, sentence(row), *(("", "", "") if row.follows else _place(row)))
        for row in rows[:_ROWS]
    ]
    parts = [f"<p><b>{title}</b><br>{counts}</p>"]
    if rows:
        parts.append(_table(["count", "change", "block", "phase", "where"], cells))
    if rows and rows[0].notes:
        parts.append(f"<p>{'<br>'.join(map(as_markup, note_lines(rows[0])))}</p>")
    parts.append(_more(len(rows) - _ROWS, "row"))
    return f"<div>{''.join(parts)}</div>"


def _place(row: Row) -> tuple[str, str, str]:
    return row.block, row.phase, short_paths(row.where)


def inline_page(hierarchy: Hierarchy) -> str:
    """Return the page in a frame that keeps it apart from the notebook.

    A notebook that is not trusted drops the frame, and shows the text within it.
    """
    document = (
        to_html(fold_with_costs(hierarchy))
        .replace("&", "&amp;")
        .replace("'", "&#39;")
        .replace("<", "&lt;")
    )
    return (
        '<div><iframe sandbox="allow-scripts allow-downloads" title="graphmine" '
        f"style=\"width:100%;height:720px;border:1px solid #d9dee6\" srcdoc='{document}'>"
        f"{as_markup(hierarchy.graph.name)}: trust this notebook, or run the cell, to see the page."
        "</iframe></div>"
    )


def _table(headers: Iterable[str], rows: Sequence[Sequence[object]]) -> str:
    """Return some rows as a table, in which numbers align right and all else left."""
    sides = ["right" if isinstance(value, int | float) else "left" for value in rows[0]]

    def row(tag: str, values: Iterable[object]) -> str:
        cells = zip(sides, map(_cell, values), strict=True)
        return "".join(f'<{tag} style="text-align:{side}">{text}</{tag}>' for side, text in cells)

    body = "".join(f"<tr>{row('td', each)}</tr>" for each in rows)
    return f"<table><thead><tr>{row('th', headers)}</tr></thead><tbody>{body}</tbody></table>"


def _cell(value: object) -> str:
    if isinstance(value, _Coloured):
        return f'<span style="color:{value.colour}">■</span> {as_markup(value.name)}'
    if isinstance(value, str):
        return as_markup(value)
    return f"{value:,.3f}" if isinstance(value, float) else f"{value:,}"


def _more(left: int, noun: str) -> str:
    """Return a line about the rows that a table leaves out, if any."""
    more = f"<p>and {plural(left, f'more {noun}')} (<code>to_frame()</code> has them all)</p>"
    return more * (left > 0)
