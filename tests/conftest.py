"""What all tests share: the real graphs, and the code, which is compiled once for all processes."""

import compileall
import gc
import os
import subprocess
import sys
from functools import cache

import pytest

import graphmine
from graphmine.cli import main
from tests import dags

ROOT = dags.GRAPHS.parent

FIRST_RUN = """
import gc, os; gc.disable()
from graphmine import find, frequent, load, load_dictionary, mine, nest
graph = load("graphs/lenet.pb")
{}
os._exit(0)  # without freeing the compiler's millions of objects
"""
# Together these call every compiled entry. Each takes about half of the time to compile.
FIRST_CALLS = [
    "mine(graph); nest(graph)",
    "frequent(graph, maximal=True); find('ReLU(*)', graph); "
    "mine(graph, dictionary=load_dictionary('tests/results/dictionaries/v1-small.json'))",
]
compiling = []


def pytest_configure():
    # Child processes import this copy of the package, not an installed one, and share its caches.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.getenv("PYTHONPATH")]))
    gc.set_threshold(200_000)  # by default, looking for garbage takes a tenth of the time
    main.build_parser = cache(main.build_parser)  # for a thousand command lines


def pytest_collection_modifyitems(items):
    """Start with forks, which cost least while a process is small, and with the longest tests."""
    items.sort(key=lambda item: item.path.name not in ("test_faults.py", "test_processes.py"))


def pytest_collection_finish():
    gc.freeze()  # the modules and the tests stay, so no search for garbage need go through them


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Fill the caches while the workers start, or else each of them would compile everything."""
    if not os.environ.get("NUMBA_DISABLE_JIT"):
        for calls in FIRST_CALLS:
            code = FIRST_RUN.format(calls)
            compiling.append(subprocess.Popen([sys.executable, "-c", code], cwd=ROOT))
    compileall.compile_dir(ROOT / "graphmine", quiet=2)  # even under PYTHONDONTWRITEBYTECODE


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_node_collection_finished():
    """Hold the tests back until the kernels are compiled."""
    for process in compiling:
        process.wait()


@pytest.fixture(scope="module", autouse=True)
def _spare_the_survivors():
    """Nor need it go through the graphs that a module has cached."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def real():
    """Loads one of `graphs/` by its stem, once."""
    return dags.real


@pytest.fixture(scope="session")
def nested(real):
    """Nests one of `graphs/`, or its forward dataflow, once."""

    @cache
    def nest_once(name, forward=False):
        return graphmine.nest(real(name).dataflow().phase("forward") if forward else real(name))

    return nest_once
