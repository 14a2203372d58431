"""Drawing a sweep's table: a row of three panels per graph."""

from __future__ import annotations

import io
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphmine.errors import GraphmineError, GraphmineWarning, OptionError
from graphmine.files import PathLike, naming, write_atomically
from graphmine.reports.tables import shorten_scope

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = ("pdf", "png", "svg")
MAX_GRAPHS = 40
_PANELS = {
    "description_length": "Description length",
    "compression_ratio": "Compression ratio",
    "seconds": "Mining time (ms)",
}
_LINE_KEYS = ["isomorphism", "scope_boundary"]
_FIXED = ("min_nodes", "min_instances", "scope_depth", "effort")
_SELECTED = ("dataflow", "phase", "include", "exclude")
# Lines differ in marker and dash as well as colour, for print and for colour-blind readers.
_MODES = {"structure": ("#0072b2", "o", 5.0), "detailed": ("#d55e00", "s", 3.2)}
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # names come from files
    "text.usetex": False,
}
_EXPORT: Any = {"pdf.fonttype": 42, "svg.hashsalt": "graphmine"}  # as publishers ask; repeatable


def plot_grid(table: pd.DataFrame | PathLike, *, output: PathLike | None = None) -> Figure:
    """Draw each graph's description length, compression ratio and time against `max_nodes`.

    There is a line for each mode and boundary. It shows the smallest `min_nodes` and
    `min_instances` in the table, and a band behind it spans all their values. To draw others,
    filter the table first. Failed rows are left out.

    Parameters
    ----------
    table
        What `grid` returned, or the path of its CSV file.
    output
        A `.pdf`, `.png` or `.svg` file to write.

    Raises
    ------
    GraphmineError
        If matplotlib is missing, or the table is not a grid's or has no finished row.

    Warns
    -----
    GraphmineWarning
        If the table has more than 40 graphs; the first 40 are drawn.
    """
    check_plot(output)
    import matplotlib

    rows = _finished_rows(table)
    with matplotlib.rc_context(_STYLE):
        figure = _draw(rows)
    if output is not None:
        content = io.BytesIO()
        with matplotlib.rc_context(_STYLE | _EXPORT), warnings.catch_warnings(record=True) as seen:
            warnings.simplefilter("always")
            figure.savefig(content, format=_format(output), dpi=200)
        if any("missing from" in str(each.message) for each in seen):
            message = "matplotlib's font lacks characters of a graph's name; set its font.family"
            warnings.warn(f"{output}: {message}", GraphmineWarning, stacklevel=2)
        write_atomically(output, content.getvalue())
    return figure


def check_plot(output: PathLike | None) -> None:
    """Raise now if matplotlib is missing, or the name of `output` tells no format."""
    if output is not None and _format(output) not in FORMATS:
        raise OptionError(f"{output}: a plot's name must end in .{', .'.join(FORMATS)}")
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise GraphmineError(
            'plots need matplotlib: pip install matplotlib, or ".[plot]" in a clone'
        ) from None


def _format(output: PathLike) -> str:
    return Path(output).suffix[1:].lower()


def _finished_rows(table: Any) -> pd.DataFrame:
    import pandas as pd

    where = "the table"
    if isinstance(table, str | os.PathLike):
        where = str(table)
        try:
            with naming(table, "read"), Path(table).open("rb") as stream:
                table = pd.read_csv(
                    stream, converters={"graph": lambda name: name.removeprefix("'")}
                )
        except ValueError:
            raise GraphmineError(f"{where}: not a CSV table") from None
    if not isinstance(table, pd.DataFrame):
        raise OptionError(f"expected a grid table or its path, not {type(table).__name__}")
    for column in ("graph", *_LINE_KEYS, "max_nodes", *_PANELS):
        if column not in table:
            raise GraphmineError(f"{where}: not a grid table: it has no column {column!r}")
    rows = table.dropna(subset=list(_PANELS)).reset_index(drop=True)
    if rows.empty:
        raise GraphmineError(f"{where}: there is no finished row to draw")
    try:
        rows = rows.astype(dict.fromkeys(["max_nodes", *_PANELS], float))
    except ValueError:
        raise GraphmineError(
            f"{where}: not a grid table: it has text in place of figures"
        ) from None
    rows["seconds"] *= 1000
    return rows.fillna({"max_nodes": float("inf")})


def _draw(rows: pd.DataFrame) -> Figure:
    graphs = list(rows.groupby("graph", sort=False, observed=True))
    if len(graphs) > MAX_GRAPHS:
        message = f"drew the first {MAX_GRAPHS} of {len(graphs):,} graphs"
        warnings.warn(message, GraphmineWarning, stacklevel=3)
        del graphs[MAX_GRAPHS:]
    limits = sorted(set(rows["max_nodes"]))
    figure = _new_figure(figsize=(7.2, 0.9 + 1.45 * len(graphs)), layout="constrained")
    panels = figure.subplots(len(graphs), len(_PANELS), sharex=True, squeeze=False)
    lines = {}
    for (name, own), row in zip(graphs, panels, strict=True):
        for (column, label), axes in zip(_PANELS.items(), row, strict=True):
            for (mode, boundary), series in own.groupby(_LINE_KEYS, observed=True):
                line = _draw_series(axes, series, column, limits)
                lines[f"{mode}, boundary {'on' if boundary else 'off'}"] = line
            _dress(axes, column, label, limits)
        size = f", {int(own['graph_size'].iloc[0]):,} operators" if "graph_size" in own else ""
        title = row[0].set_title(shorten_scope(str(name), 70) + size, loc="left", weight="bold")
        title.set_in_layout(True)
    for axes in panels[-1]:
        axes.set_xlabel("Most operators in a pattern")
    labels = sorted(lines, key=lambda label: (not label.startswith("structure"), label))
    figure.legend(
        [lines[label] for label in labels],
        labels,
        loc="outside upper center",
        ncols=4,
        frameon=False,
        handlelength=2.8,
        columnspacing=1.2,
    )
    if note := _note(rows):
        figure.supxlabel(note, fontsize=7, color="0.3", wrap=True)
    figure.align_ylabels()
    return figure


def _new_figure(**options: Any) -> Figure:
    """Return a figure that pyplot does not hold, and that a notebook shows all the same."""
    from graphmine.sweep.figure import ShownFigure

    return ShownFigure(**options)


def _varied(rows: pd.DataFrame) -> list[str]:
    """Return the options, other than those on the axes and in the legend, with several values."""
    on = rows[rows["scope_boundary"].astype(bool)]
    return [
        column
        for column in (*_FIXED, *_SELECTED)
        if column in rows and (on if column == "scope_depth" else rows)[column].nunique(False) > 1
    ]


def _draw_series(axes: Axes, series: pd.DataFrame, column: str, limits: list[float]) -> Any:
    colour, marker, size = _MODES.get(series["isomorphism"].iloc[0], ("0.3", "^", 4.0))
    boundary = bool(series["scope_boundary"].iloc[0])
    ranked = series.sort_values(["max_nodes", *_varied(series)], na_position="first", kind="stable")
    values = ranked.groupby("max_nodes")[column]
    first = values.first()
    places = [_place(limit, limits) for limit in first.index]
    if len(places) > 1:
        axes.fill_between(places, values.min(), values.max(), color=colour, alpha=0.13, lw=0)
    else:
        axes.vlines(places, values.min(), values.max(), color=colour, alpha=0.25, lw=6)
    return axes.plot(
        places,
        first.to_numpy(),
        color=colour,
        marker=marker,
        markersize=size,
        markerfacecolor="white" if boundary else colour,
        linestyle="--" if boundary else "-",
        linewidth=1.2,
    )[0]


def _place(limit: float, limits: list[float]) -> float:
    """Return where a limit lies on the axis: no limit is a step beyond the largest."""
    if limit != float("inf"):
        return limit
    finite = limits[:-1] or [1.0]
    if _is_logarithmic(limits):
        return finite[-1] * 2
    return finite[-1] + max((finite[-1] - finite[0]) / min(max(len(finite) - 1, 1), 4), 1)


def _is_logarithmic(limits: list[float]) -> bool:
    finite = [limit for limit in limits if limit != float("inf")]
    return bool(finite) and finite[-1] >= 8 * finite[0]


def _dress(axes: Axes, column: str, label: str, limits: list[float]) -> None:
    from matplotlib.ticker import MaxNLocator

    if _is_logarithmic(limits):
        axes.set_xscale("log")
        axes.minorticks_off()
    ticks = limits[:: -(-len(limits) // 7) * -1][::-1]
    labels = ["none" if limit == float("inf") else f"{limit:.0f}" for limit in ticks]
    axes.set_xticks([_place(limit, limits) for limit in ticks], labels)
    axes.set_ylabel(label)
    axes.grid(axis="y", color="0.9", linewidth=0.6)
    axes.set_axisbelow(True)
    if column == "compression_ratio":
        axes.set_ylim(-0.04, 1.04)
    else:
        axes.set_ylim(0, 1.08 * axes.dataLim.ymax or 1)
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=column != "seconds"))
        axes.yaxis.set_major_formatter("{x:,.10g}")


def _note(rows: pd.DataFrame) -> str:
    """Say which values of the other options the lines and bands stand for."""
    varied = _varied(rows)
    if not varied:
        return ""
    return f"Lines: the smallest {' and '.join(varied)}. Bands: all their values."
