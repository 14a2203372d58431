"""Sweeps in which whole files go to worker processes."""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import graphmine
from graphmine import GraphmineWarning
from graphmine.sweep import processes, runner
from graphmine.sweep.journal import Journal
from tests.conftest import GRAPHS
from tests.sweep.support import FEW, FEW_FLAGS, read


@pytest.fixture
def started(zoo, monkeypatch):
    """Makes two workers and the zoo enough for processes, and lists those that start."""
    for number in range(4):
        shutil.copyfile(zoo / "lenet.pb", zoo / f"lenet{number}.pb")
    monkeypatch.setattr(runner, "PROCESSES_FROM", 2)
    children, popen = [], subprocess.Popen

    def spy(*arguments, **keywords):
        children.append(popen(*arguments, **keywords))
        return children[-1]

    monkeypatch.setattr(subprocess, "Popen", spy)
    yield children
    assert all(child.returncode is not None for child in children)


def test_processes_give_the_same_rows_warnings_and_files(zoo, cli, started, mined):
    shutil.copyfile(GRAPHS / "resnet50.pb", zoo / "resnet50.pb")
    (zoo / "broken.pb").touch()
    (zoo / "windows.pb").write_bytes((zoo / "lenet.pb").read_bytes().replace(b"\n", b"\r\n"))
    flags = "--graphs", "zoo", *FEW_FLAGS, "--min", "4"
    expected = cli(*flags, "--jobs", "1", "-o", "one.csv", "--results", "one")
    assert not started
    mined.clear()
    status, _, err = cli(*flags, "--jobs", "2", "--results", "two")
    assert len(started) in (1, 2)
    assert {name for name, _ in mined} == {"resnet50.pb"}  # too large to leave to one core
    assert (status, err) == expected[::2]
    assert "repaired" in err
    assert read() == read("one.csv")
    one, two = (
        {file.relative_to(root): file.read_bytes() for file in Path(root).rglob("*.json")}
        for root in ("one", "two")
    )
    assert one == two
    assert "32 reused" in cli(*flags, "--jobs", "1", "--resume")[1]


def test_a_process_that_dies_costs_one_row(zoo, started, monkeypatch):
    dying = (
        "import os, sys; sys.path[:] = sys.argv[1:]\n"
        "from graphmine.sweep import processes, work\n"
        "conclude = work._conclude\n"
        "work._conclude = lambda graph, options, *rest: (\n"
        "    os._exit(9) if (graph.name, options.max_nodes) == ('lenet1.pb', 4)\n"
        "    else conclude(graph, options, *rest))\n"
        "processes.serve()"
    )
    monkeypatch.setattr(processes, "_START", dying)
    with pytest.warns(GraphmineWarning, match="1 row failed: lenet1.pb: its worker process died"):
        table = graphmine.grid(zoo, **FEW, jobs=2)
    assert table[table.description_length.isna()].max_nodes.tolist() == [4]


def test_an_error_in_the_parent_ends_the_processes(zoo, started, monkeypatch):
    def full(journal, entry):
        raise graphmine.GraphmineError("the disk is full")

    monkeypatch.setattr(Journal, "add", full)
    with pytest.raises(graphmine.GraphmineError, match="disk is full"):
        graphmine.grid(zoo, jobs=2, output="grid.csv")
    assert started


def test_a_process_ends_quietly_with_its_parent():
    command = [sys.executable, "-c", processes._START, *sys.path]
    ended = subprocess.run(command, input=b"", capture_output=True, timeout=120)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, b"", b"")


def test_a_process_ends_with_its_parent_amid_a_search():
    endless = (
        "import sys, threading; sys.path[:] = sys.argv[1:]\n"
        "from graphmine.sweep import processes\n"
        "def answer():\n"
        "    yield 'busy'\n"
        "    threading.Event().wait()\n"
        "processes._answer = answer\n"
        "processes.serve()"
    )
    command = [sys.executable, "-c", endless, *sys.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            processes._send(process.stdin, ())
            assert pickle.load(process.stdout) == "busy"
            process.stdin.close()
            assert process.wait(60) == 0
        finally:
            process.kill()
