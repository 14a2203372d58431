"""The cache of compiled kernels."""

import sys
from functools import cache
from importlib import import_module
from types import ModuleType

import numba
import pytest

from graphmine.kernels import jit
from graphmine.kernels.cache_key import cache_key
from tests.kernels.test_processes import finish, start


@pytest.fixture
def toy(tmp_path):
    """A package whose entry point calls a kernel in another file. Returns a way to run it."""
    (tmp_path / "toy").mkdir()
    header = "from graphmine.kernels.jit import Entry, kernel\n"
    (tmp_path / "toy" / "inner.py").write_text(f"{header}@kernel\ndef step(x): return x + 1\n")
    (tmp_path / "toy" / "outer.py").write_text(
        f"{header}from toy.inner import step\n@Entry\ndef entry(x): return step(x)\n"
    )
    code = (
        f"import sys; sys.path.append({str(tmp_path)!r}); from toy.outer import *; print(entry(1))"
    )
    settings = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    return lambda **environment: start(code, **settings | environment)


@pytest.fixture
def rerun(toy, tmp_path, monkeypatch, capsys):
    """Imports the toy anew and calls it, here. Returns the result and the error output."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))

    def run():
        monkeypatch.setattr(jit, "_say_once", cache(jit._say_once.__wrapped__))
        try:
            return import_module("toy.outer").entry(1), capsys.readouterr().err
        finally:
            for name in [name for name in sys.modules if name.split(".")[0] in ("toy", "facts")]:
                del sys.modules[name]

    return run


def test_the_cache_serves_racing_processes_and_follows_every_source(toy, rerun, tmp_path):
    racing = [finish(each) for each in [toy(), toy(), toy()]]
    assert [out for out, _ in racing] == ["2\n"] * 3
    assert any("compiling" in err for _, err in racing)
    assert rerun() == (2, "")
    inner = tmp_path / "toy" / "inner.py"
    inner.write_text(inner.read_text().replace("+ 1", "+ 5"))
    assert rerun()[0] == 6


def test_editing_a_constant_in_another_folder_recompiles(rerun, tmp_path):
    (tmp_path / "facts").mkdir()
    (constants := tmp_path / "facts" / "constants.py").write_text("STEP = 1\nUNUSED = 1\n")
    inner = tmp_path / "toy" / "inner.py"
    inner.write_text("from facts.constants import STEP\n" + inner.read_text().replace("1", "STEP"))
    assert rerun()[0] == 2
    constants.write_text("STEP = 1\nUNUSED = 2\n")
    assert rerun() == (2, "")
    constants.write_text("STEP = 5\nUNUSED = 2\n")
    assert rerun()[0] == 6


FACTS = """
import enum, typing, numpy as np
NUMBER = {n}
TUPLE = (0, (1, {n}))
ARRAY = np.arange(5000) * (np.arange(5000) != 2500 + {n})
RECORD = np.dtype([("field", "i{n}")])
class Kind(enum.IntEnum): FIRST = {n}
class Bundle(typing.NamedTuple): field{n}: int
def callee(): return NUMBER
def with_default(x=NUMBER): return x
def closing(x): return lambda: x
closure = closing(NUMBER)
"""


@pytest.mark.parametrize(
    "use",
    [
        *("NUMBER", "TUPLE", "ARRAY", "RECORD", "Kind.FIRST", "Bundle(0)", "facts.NUMBER"),
        *("callee()", "facts.callee()", "with_default()", "closure()", "(lambda: NUMBER)()"),
    ],
)
def test_the_key_follows_each_way_to_reach_a_constant(use):
    def key(number):
        facts = ModuleType("facts")
        exec(compile(FACTS.format(n=number), __file__, "exec"), vars(facts))
        return cache_key(
            eval(compile(f"lambda: {use}", __file__, "eval"), {**vars(facts), "facts": facts})
        )

    assert key(4) == key(4) != key(8)


def test_the_keys_of_all_entries_are_the_same_in_every_process():
    code = (
        "import gc, graphmine as g; g.mine, g.nest, g.find, g.frequent\n"
        "from graphmine.kernels.jit import Entry, cache_key\n"
        "print(*sorted(cache_key(e._function) for e in gc.get_objects() if type(e) is Entry))"
    )
    one, other = (finish(start(code, PYTHONHASHSEED=seed))[0].split() for seed in "12")
    assert one == other
    assert len(set(one)) > 10


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_rebuilt(rerun, tmp_path, suffix):
    rerun()
    (file,) = (tmp_path / "cache").rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:40])
    assert rerun()[0] == 2
    assert rerun() == (2, "")


def test_without_any_writable_folder_it_compiles_in_memory(toy, tmp_path):
    blocked = tmp_path / "toy" / "__pycache__"
    blocked.write_text("a file, so that no user can make a folder of it")
    places = dict.fromkeys(["NUMBA_CACHE_DIR", "HOME", "XDG_CACHE_HOME"], str(blocked))
    out, err = finish(toy(**places))
    assert (out, err.count("NUMBA_CACHE_DIR"), "first run" in err) == ("2\n", 1, False)
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_cache_that_cannot_be_written_after_compiling_is_reported(rerun, tmp_path):
    assert "NUMBA_CACHE_DIR" not in rerun()[1]
    (file,) = (tmp_path / "cache").rglob("*.nbc")
    file.unlink()
    file.mkdir()
    out, err = rerun()
    assert (out, err.count("NUMBA_CACHE_DIR")) == (2, 1)
