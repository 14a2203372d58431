"""The operator table: all facts about particular operator types. No other module names one.

It is closed: a type that it lacks is of `Kind.UNKNOWN`. A graph's entries are `Store.entries`.
"""

from graphmine.ir.table.entry import BOOKKEEPING, PRODUCTS, Dialect, Entry, Kind, Port, Trait
from graphmine.ir.table.lookup import entry_of, is_known, is_named_after, is_silent, lookup
from graphmine.ir.table.mindspore import CALL
from graphmine.ir.table.onnx import CONSTANT_OP

__all__ = [
    "BOOKKEEPING",
    "CALL",
    "CONSTANT_OP",
    "PRODUCTS",
    "Dialect",
    "Entry",
    "Kind",
    "Port",
    "Trait",
    "entry_of",
    "is_known",
    "is_named_after",
    "is_silent",
    "lookup",
]
