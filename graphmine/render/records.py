"""Tables as files: CSV and JSON records."""

from __future__ import annotations

import csv
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from graphmine.files import PathLike, write_atomically

if TYPE_CHECKING:
    import pandas as pd

# What a spreadsheet would take for a formula, a number, a date or a truth value.
_NOT_TEXT = re.compile(r"\s*(['=+\-@#].*|[$(.]*\d[\d\s.,:/e%)+-]*|true|false)\s*", re.I | re.S)


def save_frame(frame: pd.DataFrame, path: PathLike) -> None:
    """Write a table without its index, as `save_records` does."""
    save_records(list(frame.columns), frame.to_dict("records"), path)


def save_records(columns: Sequence[str], records: list[dict[str, Any]], path: PathLike) -> None:
    """Write JSON records if `path` ends in `.json`, and else CSV."""
    if os.fspath(path).lower().endswith(".json"):
        write_atomically(path, json.dumps(records, indent=1, ensure_ascii=False) + "\n")
    else:
        write_atomically(path, to_csv(columns, records))


def to_csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> bytes:
    """Return UTF-8 in which a list is JSON, `None` is empty, and spreadsheets keep text as text."""
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append))  # ending in CRLF, it quotes a CR too
    writer.writerow(columns)
    writer.writerows([_cell(row[column]) for column in columns] for row in rows)
    return "".join(f"{line[:-2]}\n" for line in lines).encode(errors="backslashreplace")


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return as_text(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value


@lru_cache  # a table repeats a few words in many rows
def as_text(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would not leave as it is.

    >>> as_text("=1+1.pb"), as_text("1e5"), as_text("2024-net.pb")
    ("'=1+1.pb", "'1e5", '2024-net.pb')
    """
    return f"'{cell}" if _NOT_TEXT.fullmatch(unicodedata.normalize("NFKC", cell)) else cell
