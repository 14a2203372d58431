"""Parsing the command line, running a command, and turning errors into one line."""

import argparse
import contextlib
import gc
import io
import os
import pkgutil
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from graphmine.cli import commands
from graphmine.errors import GraphmineError, GraphmineWarning, InvalidResultError
from graphmine.render.terminal.output import print_lines
from graphmine.version import __version__

_FIRST = ("grid", "nest", "view", "mine", "learn", "show", "verify")  # in the help
INVALID, UNUSABLE, INTERRUPTED, BROKEN_PIPE = 1, 2, 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        print_lines(f"{self.prog}: error: {message} (see --help)", file=sys.stderr)
        self.exit(UNUSABLE)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="graphmine",
        description="Find the repeated subgraphs of deep-learning computation graphs.",
        epilog="Exit status: 0 done; 1 invalid, failed rows, different or not found; 2 bad input.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"graphmine {__version__}")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in sorted(names, key=lambda name: (*_FIRST, name).index(name)):
        module = import_module(f"{commands.__name__}.{name}")
        text = module.__doc__ or ""
        command = choices.add_parser(
            name, help=text.partition("\n")[0], description=text, allow_abbrev=False
        )
        module.configure(command)
        command.set_defaults(execute=module.execute)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        args = build_parser().parse_args(arguments)
    except SystemExit as ending:
        return int(ending.code or 0)
    with warnings.catch_warnings():
        warnings.simplefilter("default", GraphmineWarning)
        warnings.showwarning = _show_warning
        try:
            return args.execute(args)
        except InvalidResultError as error:
            _say("invalid", error)
            return INVALID
        except GraphmineError as error:
            _say("error", error)
        except MemoryError:
            _say("error", "out of memory")
        return UNUSABLE


def run() -> NoReturn:
    """The console script."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(100_000)  # importing numba and reading a graph make little garbage
    try:
        status = main()
        print(end="", flush=True)
    except KeyboardInterrupt:
        print("\ngraphmine: interrupted", file=sys.stderr, flush=True)
        with contextlib.suppress(OSError):
            print(end="", flush=True)
        os._exit(INTERRUPTED)  # without waiting for a thread that is compiling
    except BrokenPipeError:  # the next command, such as `head`, has what it wanted
        os._exit(BROKEN_PIPE)
    except OSError as error:  # files are named where they are opened, so this is mostly stdout
        _say("error", f"{error.filename or 'standard output'}: {error.strerror or error}")
        os._exit(UNUSABLE)
    gc.freeze()  # or a last search for garbage takes a fifth of a short command
    sys.exit(status)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _say("warning", message)


def _say(level: str, message: object) -> None:
    print_lines(f"graphmine: {level}: {message}", file=sys.stderr)
