"""The flags that several commands share."""

from __future__ import annotations

import argparse
import re
import unicodedata
from collections.abc import Callable
from dataclasses import fields, replace
from typing import TYPE_CHECKING, TypeVar

from graphmine.errors import OptionError
from graphmine.files import Outputs, PathLike
from graphmine.ir.selection import PHASES, Selection
from graphmine.options import EFFORTS, MODES, Options

if TYPE_CHECKING:
    from graphmine.analyses.costs.ledger import Ledger
    from graphmine.model.graph import Graph

T = TypeVar("T")
COSTS = ("flops", "parameters", "bytes", "seconds")
_NOT_GIVEN = object()
_SWITCHES = {"on": True, "true": True, "off": False, "false": False}


def _word(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower()


def integer(text: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]{1,18}", _word(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(_word(text))


def limit(text: str) -> int | None:
    """A whole number, or `none`."""
    return None if _word(text) == "none" else integer(text)


def rows(text: str) -> int | None:
    """A positive number, or `all`."""
    if _word(text) == "all":
        return None
    if integer(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number or 'all'")
    return integer(text)


def switch(text: str) -> bool:
    if _word(text) not in _SWITCHES:
        raise argparse.ArgumentTypeError(f"{text!r} is not on or off")
    return _SWITCHES[_word(text)]


def dimension(text: str) -> tuple[str, int]:
    """`NAME=SIZE`. The name keeps its case."""
    name, _, size = text.replace("\uff1d", "=").rpartition("=")
    if not name.strip():
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=SIZE, as in batch=8")
    return name.strip(), integer(size)


def output_file(text: str) -> str:
    """A path, for a command that cannot write to `-`."""
    if text == "-":
        raise argparse.ArgumentTypeError("this command writes to a file, not to standard output")
    return text


def check_output(path: str, *inputs: PathLike | None) -> None:
    """Raise before any work if `path` cannot be written, or an input consists of that file."""
    from graphmine.model.loading import parts_of

    Outputs(parts_of(*inputs)).check(path)


def choice(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if _word(text) not in choices:
            raise argparse.ArgumentTypeError(f"{text!r} is not {' or '.join(choices)}")
        return _word(text)

    return parse


def list_of(parse: Callable[[str], T]) -> Callable[[str], list[T]]:
    """Values apart by commas or spaces, full-width ones too.

    >>> list_of(limit)("24， 36 none")
    [24, 36, None]
    """

    def parse_all(text: str) -> list[T]:
        items = re.findall(r"[^,、\s]+", _word(text))
        if not items:
            raise argparse.ArgumentTypeError("the list is empty")
        return [parse(item) for item in items]

    return parse_all


def add_graph(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", metavar="GRAPH", help="a graph file; its content tells the format")
    add_op(parser)


def add_op(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--op",
        default="op",
        metavar="NAME",
        help="in GraphML, the node attribute with the operator's type (default: op)",
    )


def add_text_ir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--text-ir",
        action="store_true",
        help="in folders, take MindSpore's text IR too, in the order of its passes",
    )


def add_isomorphism(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--isomorphism",
        type=choice(*MODES),
        default=Options.isomorphism,
        metavar="MODE",
        help="structure: types and wiring (default); detailed: also attributes, shapes, constants",
    )


def add_commutative(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--commutative",
        action="store_true",
        help="match the operands of Add, Mul and their like in any order",
    )


def add_scope_boundary(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scope-boundary",
        type=switch,
        default=Options.scope_boundary,
        metavar="on|off",
        help="keep each instance within one scope (default: off)",
    )


def add_scope_depth(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scope-depth",
        type=integer,
        metavar="K",
        help="with the boundary on, compare only the first K segments of each scope",
    )


def add_effort(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--effort",
        type=choice(*EFFORTS),
        default=Options.effort,
        metavar="default|high",
        help="high searches about ten times as long, or more on large graphs, and is never worse",
    )


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `Options`, which `options_of` reads."""
    for flag, field, parse, meaning in (
        ("--max", "max_nodes", limit, "most operators in a pattern, or none"),
        ("--min", "min_nodes", integer, "fewest operators in a pattern"),
        ("--min-instances", "min_instances", integer, "fewest instances of a pattern"),
    ):
        parser.add_argument(
            flag,
            dest=field,
            type=parse,
            metavar="N",
            help=f"{meaning} (default: {getattr(Options, field)})",
        )
    add_scope_boundary(parser)
    add_scope_depth(parser)
    add_isomorphism(parser)
    add_commutative(parser)
    add_effort(parser)
    parser.set_defaults(**{field.name: _NOT_GIVEN for field in fields(Options)})


def options_of(args: argparse.Namespace, learnt: Options | None = None) -> Options:
    """Return the options given, and for the others those of a dictionary or the defaults."""
    values = {field.name: getattr(args, field.name) for field in fields(Options)}
    given = {name: value for name, value in values.items() if value is not _NOT_GIVEN}
    return replace(replace(learnt or Options(), effort=Options.effort), **given)


def add_top(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument(
        "--top", type=rows, default=20, metavar="N|all", help=f"{what} to list (default: 20)"
    )


def add_costs(parser: argparse.ArgumentParser, on_request: bool = True) -> None:
    group = parser.add_argument_group("costs")
    if on_request:
        meaning = "show FLOPs, parameters and more; so do --profile and --dim"
        group.add_argument("--costs", action="store_true", help=meaning)
    group.add_argument(
        "--profile",
        metavar="FILE",
        help="show time too, from MindSpore's CPU or Ascend profile, or onnxruntime's",
    )
    group.add_argument(
        "--dim",
        type=dimension,
        action="append",
        default=[],
        metavar="NAME=SIZE",
        help="fix a dynamic size, as in batch=8 (may be repeated)",
    )


def add_cost_sort(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sort",
        type=choice(*COSTS),
        metavar="COST",
        help=f"show costs, and list patterns by {', '.join(COSTS)} rather than by saving",
    )


def wants_costs(args: argparse.Namespace, sort: str | None) -> bool:
    """Tell whether the flags of `add_costs`, or sorting by this cost, ask for costs."""
    if sort == "seconds" and args.profile is None:
        raise OptionError("--sort seconds needs --profile")
    return bool(args.costs or args.profile is not None or args.dim or sort)


def ledger_for(graph: Graph, args: argparse.Namespace) -> Ledger:
    """Return a graph's costs under the flags of `add_costs`."""
    from graphmine.analyses.costs.api import ledger_of

    return ledger_of(graph, args.profile, dict(args.dim))


def add_selection(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("selection")
    group.add_argument(
        "--dataflow",
        action="store_true",
        help="remove bookkeeping such as Load, UpdateState and TupleGetItem",
    )
    group.add_argument(
        "--phase", type=choice(*PHASES), metavar="PHASE", help=f"keep one of {', '.join(PHASES)}"
    )
    group.add_argument(
        "--repair-scopes",
        action="store_true",
        help="give each operator the scope of the module that it really belongs to",
    )
    for flag, verb in (("--include", "keep only"), ("--exclude", "drop")):
        group.add_argument(
            flag,
            action="append",
            default=[],
            metavar="GLOB",
            help=f"{verb} operators whose scope matches (may be repeated)",
        )


def selection_of(args: argparse.Namespace) -> Selection:
    return Selection(args.dataflow, args.phase, args.include, args.exclude, args.repair_scopes)


def load_selected(path: str, args: argparse.Namespace) -> Graph:
    """Load a graph and apply the flags of `add_selection`."""
    from graphmine.model.graph import reselect
    from graphmine.model.loading import load

    selection = selection_of(args)
    return reselect(load(path, op=args.op), selection)
