"""The table of a sweep: filling its rows, giving them as CSV or a frame, and comparing two CSVs."""

from __future__ import annotations

import csv
import io
import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from graphmine.options import Options
from graphmine.patterns.metrics import Metrics
from graphmine.render.records import as_text
from graphmine.sweep.sources import Source
from graphmine.text import plural
from graphmine.version import __version__

if TYPE_CHECKING:
    import pandas as pd

FIGURES: dict[str, Any] = {"seconds": float} | {each.name: each.type for each in fields(Metrics)}
_LEADING = ("isomorphism", "scope_boundary", "max_nodes", "min_nodes", "min_instances")
_TRAILING = ("scope_depth", "effort")
_SELECTION = ("dataflow", "phase", "include", "exclude", "repair_scopes")
_OF_GRAPH = (*_SELECTION, "graphmine", "sha256")
COLUMNS = ("graph", *_LEADING, *FIGURES, "error", *_TRAILING, *_OF_GRAPH)
HEADER = ",".join(COLUMNS).encode() + b"\n"
_OPTIONAL = ("max_nodes", "scope_depth")
_WHOLE_NUMBERS = (*_OPTIONAL, *(name for name in FIGURES if FIGURES[name] is int))
_FIGURE_CELLS = "".join("%d," if kind is int else "%r," for kind in FIGURES.values())

_Cells = tuple[str, ...]


class Table:
    """A row per graph and setting. The figures lie in one array, so a row takes only 72 bytes."""

    def __init__(self, sources: Sequence[Source], settings: Sequence[Options]) -> None:
        self.sources = sources
        self.settings = settings
        self._blocks = {source: number for number, source in enumerate(sources)}
        self._lines = {options: number for number, options in enumerate(settings)}
        self._figures = np.full((len(sources), len(settings), len(FIGURES)), np.nan)
        self._errors: dict[Source, dict[Options, str]] = {}

    def __len__(self) -> int:
        return len(self.sources) * len(self.settings)

    @property
    def finished(self) -> int:
        """The number of rows that have their figures."""
        return int(np.isfinite(self._figures[:, :, 0]).sum())

    def fill(self, source: Source, options: Options, figures: Sequence[float]) -> None:
        """Give a row its figures, in the order of `FIGURES`."""
        self._figures[self._blocks[source], self._lines[options]] = figures

    def fail(self, source: Source, options: Options, error: str) -> None:
        """Give a row an error in place of figures."""
        self._errors.setdefault(source, {})[options] = error

    def missing(self, source: Source) -> list[Options]:
        """Return the settings that have no figures for `source`."""
        seconds = self._figures[self._blocks[source], :, 0]
        return [self.settings[line] for line in np.flatnonzero(np.isnan(seconds)).tolist()]

    def failures(self) -> Iterator[str]:
        """Yield a warning for each graph with failed rows, giving their commonest error."""
        for source in self.sources:
            if errors := self._errors.get(source):
                counts = Counter(errors[options] for options in self.settings if options in errors)
                commonest = source.about(counts.most_common(1)[0][0])
                yield f"{plural(len(errors), 'row')} failed: {commonest}"

    def lengths(self) -> dict[str, np.ndarray]:
        """Return each graph's description length for each setting; NaN where the row failed."""
        lengths = self._figures[:, :, list(FIGURES).index("description_length")]
        return {source.name: each for source, each in zip(self.sources, lengths, strict=True)}

    def to_csv(self) -> bytes:
        """Return the content of the CSV file.

        This is serial work, so the cells of a graph and those of a setting are written only once.
        """
        leading = [_join(getattr(each, name) for name in _LEADING) for each in self.settings]
        trailing = [_join(getattr(each, name) for name in _TRAILING) for each in self.settings]
        lines = []
        for source, block in zip(self.sources, self._figures, strict=True):
            name, end = _join([as_text(source.name)]), _join(_describe(source))[:-1]
            rows = zip(self.settings, leading, block.tolist(), trailing, strict=True)
            for options, before, figures, after in rows:
                if math.isnan(figures[0]):
                    error = as_text(self._error(source, options) or "")
                    outcome = _join([None] * len(FIGURES) + [error])
                else:
                    outcome = _FIGURE_CELLS % tuple(figures) + ","
                lines.append(f"{name}{before}{outcome}{after}{end}\n")
        return HEADER + "".join(lines).encode(errors="backslashreplace")

    def to_frame(self) -> pd.DataFrame:
        """Return the table. A column of whole numbers with gaps is `Int64`."""
        import pandas as pd

        graphs = [[source.name, *_describe(source)] for source in self.sources]
        by_graph = pd.DataFrame(graphs, columns=["graph", *_OF_GRAPH])
        by_setting = pd.DataFrame(map(vars, self.settings))
        for name in _OPTIONAL:  # beside a gap, pandas would round them to floats
            by_setting[name] = pd.array([getattr(each, name) for each in self.settings], "Int64")
        blocks, lines = np.divmod(np.arange(len(self)), len(self.settings))
        columns = {name: column.array.take(blocks) for name, column in by_graph.items()}
        columns |= {name: column.array.take(lines) for name, column in by_setting.items()}
        columns |= zip(FIGURES, self._figures.reshape(len(self), -1).T, strict=True)
        columns["error"] = [self._error(*row) for row in product(self.sources, self.settings)]
        frame = pd.DataFrame(columns)[list(COLUMNS)]
        for name in _WHOLE_NUMBERS:
            frame[name] = frame[name].astype("Int64" if frame[name].hasnans else np.int64)
        return frame

    def _error(self, source: Source, options: Options) -> str | None:
        return self._errors[source].get(options) if source in self._errors else None


def _describe(source: Source) -> list[Any]:
    """Return the cells that end each row of a graph, for the columns `_OF_GRAPH`."""
    chosen = (getattr(source.selection, name) for name in _SELECTION)
    cells = [_globs(value) if isinstance(value, tuple) else value for value in chosen]
    return [*cells, __version__, source.sha256]


def _globs(globs: tuple[str, ...]) -> str | None:
    return json.dumps(globs, ensure_ascii=False) if globs else None


def _join(cells: Iterable[Any]) -> str:
    """Return a part of a CSV row, with a comma after each cell.

    >>> _join(["a,b", None, 3])
    '"a,b",,3,'
    """
    part = io.StringIO()
    csv.writer(part).writerow([*cells, None])
    return part.getvalue().removesuffix("\r\n")


def is_of_this_version(table: bytes) -> bool:
    """Tell whether this release wrote a table, and so could make its rows again."""
    return table.startswith(HEADER) and f",{__version__},".encode() in table


def is_same_sweep(old: bytes, new: bytes, may_widen: bool) -> bool:
    """Tell whether two tables have the same rows, or with `may_widen`, `new` has all of `old`.

    Timings may differ, and a row that failed in `old` may have any outcome in `new`.
    """
    before, after = _outcomes(old), _outcomes(new)
    if not before or not after or (before.keys() != after.keys() and not may_widen):
        return False
    return all(row in after and outcome in (None, after[row]) for row, outcome in before.items())


def _outcomes(table: bytes) -> dict[_Cells, _Cells | None] | None:
    """Map each row's graph and setting to its other cells but `seconds`, or `None` if it failed.

    Returns `None` for anything but a table with this release's columns.
    """
    outcome = [*FIGURES, "error", "sha256"]
    found: dict[_Cells, _Cells | None] = {}
    try:
        lines = csv.reader(io.StringIO(table.decode(), newline=""))
        if next(lines, None) != list(COLUMNS):
            return None
        for cells in lines:
            row = dict(zip(COLUMNS, cells, strict=True))
            seconds, *rest = (row.pop(column) for column in outcome)
            found[tuple(row.values())] = tuple(rest) if seconds else None
    except (csv.Error, ValueError):
        return None
    return found
