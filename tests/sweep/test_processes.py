"""Sweeps in which files go to worker processes."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import SimpleNamespace

import pytest
from joblib.externals.loky.backend.process import LokyProcess

import graphmine
from graphmine import GraphmineWarning
from graphmine.model import gathering
from graphmine.sweep import local, processes, work
from graphmine.sweep.journal import Journal
from tests.dags import GRAPHS, chain
from tests.sweep.support import ENVIRONMENT, FEW, FEW_FLAGS, journalled, read, wait_until


@pytest.fixture
def spawned(zoo, monkeypatch):
    """Makes two workers and the zoo enough for processes, and lists those that start."""
    for number in range(4):
        shutil.copyfile(zoo / "lenet.pb", zoo / f"lenet{number}.pb")
    monkeypatch.setattr(local, "PROCESSES_FROM", 2)
    monkeypatch.setattr(local, "PROCESS_BYTES", 0)
    children, start = [], BaseProcess.start

    def spy(process):
        start(process)
        children.append(process)

    monkeypatch.setattr(BaseProcess, "start", spy)
    yield children
    wait_until(lambda: not any(child.is_alive() for child in children), 10)


@pytest.fixture
def started(spawned, monkeypatch):
    """The same with forked workers, for tests of what workers do and not of how they start."""
    if sys.platform == "linux":
        from tests.sweep.forked import Context

        monkeypatch.setenv("PYTHONPATH", ENVIRONMENT["PYTHONPATH"])  # for the server
        monkeypatch.setattr(processes, "get_context", lambda _: Context())
    return spawned


def test_processes_give_the_same_rows_warnings_and_files(zoo, cli, spawned, mined, monkeypatch):
    def require_one_thread():
        assert os.environ["OPENBLAS_NUM_THREADS"] == "1"

    prepare_processes(monkeypatch, require_one_thread)
    shutil.copyfile(GRAPHS / "resnet50.pb", zoo / "resnet50.pb")
    (zoo / "broken.pb").touch()
    (zoo / "windows.pb").write_bytes((zoo / "lenet.pb").read_bytes().replace(b"\n", b"\r\n"))
    flags = "--graphs", "zoo", *FEW_FLAGS, "--min", "4"
    expected = cli(*flags, "--jobs", "1", "-o", "one.csv", "--results", "one")
    assert not spawned
    mined.clear()
    status, _, err = cli(*flags, "--jobs", "2", "--results", "two")
    assert (len(spawned), mined) == (2, [])
    assert (status, err) == expected[::2]
    assert "repaired" in err
    assert read() == read("one.csv")
    one, two = (
        {file.relative_to(root): file.read_bytes() for file in Path(root).rglob("*.json")}
        for root in ("one", "two")
    )
    assert one == two
    assert "32 reused" in cli(*flags, "--jobs", "1", "--resume")[1]


@pytest.mark.parametrize(
    ("sizes", "cores", "expected"),
    [
        ([3_400_000, 700_000, 600_000, 500_000, 30_000, 20_000], 32, False),
        ([200_000_000], 32, False),
        ([200_000_000] * 2, 32, True),
        ([20_000] * 100, 8, True),
        ([20_000] * 100, 7, False),
    ],
)
def test_processes_start_only_for_a_large_sweep_on_many_cores(sizes, cores, expected):
    jobs = [work.Job(SimpleNamespace(weight=size, is_file=True), [], False) for size in sizes]
    assert local.processes_pay(jobs, cores) == expected


def test_graphs_in_memory_stay_in_this_process(zoo, started, mined):
    table = graphmine.grid([zoo / "lenet.pb", chain()], **FEW, jobs=2)
    assert table.graph_size.tolist() == [76, 76, 13, 13]
    assert ({name for name, _ in mined}, len(started)) == ({"graph"}, 1)


def prepare_processes(monkeypatch, change):
    """Have each worker process call `change` first."""
    serve = processes.serve
    monkeypatch.setattr(processes, "serve", lambda pipe: change() or serve(pipe))


def test_idle_cores_join_the_last_graph_in_its_process(zoo, started, monkeypatch):
    def need_three_threads():
        from graphmine.analyses.mine import solve

        everyone, searchers = threading.Barrier(3, timeout=120), set()

        def spy(dag, *arguments, run_stages=solve.run_stages):
            if len(dag.ops) == 105 and threading.current_thread() not in searchers:  # AlexNet
                searchers.add(threading.current_thread())
                everyone.wait()
            return run_stages(dag, *arguments)

        solve.run_stages = spy

    prepare_processes(monkeypatch, need_three_threads)
    table = graphmine.grid([zoo / "alexnet.pb", zoo / "lenet.pb"], **FEW, jobs=3)
    assert (table.error.isna().all(), len(started)) == (True, 2)


@pytest.mark.parametrize("once", [True, False])
def test_a_file_whose_reader_dies_is_read_once_more(zoo, started, monkeypatch, once):
    def die_reading():
        def load(path, op, load=gathering.load):
            if path.name == "lenet.pb" and not (once and Path("died").exists()):
                Path("died").touch()
                os._exit(9)
            return load(path, op=op)

        gathering.load = load

    prepare_processes(monkeypatch, die_reading)
    with contextlib.nullcontext() if once else pytest.warns(match="2 rows failed.*process died"):
        table = graphmine.grid([zoo / "alexnet.pb", zoo / "lenet.pb"], **FEW, jobs=2)
    assert table.graph_size.fillna(0).tolist() == [105, 105, 76 * once, 76 * once]
    assert Path("died").exists()
    assert len(started) <= 3


def sabotage(monkeypatch, once):
    """Make processes die at one row of one graph."""

    def die_mining():
        def conclude(graph, options, *rest, conclude=work._conclude):
            is_spared = once and Path("died").exists()
            if (graph.name, options.max_nodes) == ("lenet1.pb", 8) and not is_spared:
                Path("died").touch()
                os._exit(9)
            return conclude(graph, options, *rest)

        work._conclude = conclude

    prepare_processes(monkeypatch, die_mining)


def test_a_process_that_dies_once_costs_nothing(zoo, started, monkeypatch):
    sabotage(monkeypatch, once=True)
    assert graphmine.grid(zoo, **FEW, jobs=2).error.isna().all()
    assert Path("died").exists()


def test_a_setting_that_always_kills_its_process_fails_alone(zoo, started, monkeypatch):
    sabotage(monkeypatch, once=False)
    with pytest.warns(GraphmineWarning, match="1 row failed: lenet1.pb: its worker process died"):
        table = graphmine.grid(zoo, **FEW | {"max_nodes": [4, 8, 12]}, jobs=2)
    assert table[table.description_length.isna()].max_nodes.tolist() == [8]


def test_an_error_in_the_parent_ends_the_processes(zoo, started, monkeypatch):
    def full(journal, entry):
        raise graphmine.GraphmineError("the disk is full")

    monkeypatch.setattr(Journal, "add", full)
    with pytest.raises(graphmine.GraphmineError, match="disk is full"):
        graphmine.grid(zoo, jobs=2, output="grid.csv")
    assert started


def test_a_process_that_cannot_start_is_an_error(zoo, spawned, monkeypatch):
    def refuse(process):
        raise BlockingIOError(11, "Resource temporarily unavailable")

    monkeypatch.setattr(LokyProcess, "start", refuse)
    with pytest.raises(graphmine.GraphmineError, match="try fewer --jobs"):
        graphmine.grid(zoo, **FEW, jobs=8)


# The command line, with processes that never finish one graph.
STALLING = """
import signal, threading
from graphmine.cli.main import run
from graphmine.sweep import local, processes, work

def serve(pipe, serve=processes.serve):
    def stall(graph, *rest, mine_batch=work.mine_batch):
        if graph.name == "lenet3.pb":
            open("stalled", "w").close()
            threading.Event().wait()
        return mine_batch(graph, *rest)

    work.mine_batch = stall
    serve(pipe)

processes.serve = serve
local.PROCESSES_FROM, local.PROCESS_BYTES = 2, 0
signal.signal(signal.SIGINT, signal.default_int_handler)
run()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("how", ["Ctrl-C", "kill -9"])
def test_idle_and_busy_processes_end_quietly_with_their_parent(zoo, spawned, how):
    command = [sys.executable, "-c", STALLING, "grid", "--graphs", "zoo", *FEW_FLAGS, "--jobs", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=ENVIRONMENT, start_new_session=True, **pipes) as parent:
        try:
            wait_until(lambda: journalled() == 10 and Path("stalled").exists())
            if how == "Ctrl-C":
                os.killpg(parent.pid, signal.SIGINT)
            else:
                parent.kill()
            out, err = parent.communicate(timeout=60)  # the pipes stay open while a worker lives
        finally:
            with contextlib.suppress(OSError):
                os.killpg(parent.pid, signal.SIGKILL)
    assert (out, journalled()) == ("", 10)
    if how == "Ctrl-C":
        kept = "10 of 12 rows are kept; add --resume to do the rest"
        assert (parent.returncode, err) == (130, f"\ngraphmine: {kept}\ngraphmine: interrupted\n")
    else:
        assert not err
