"""Measure `graphmine grid`: `python experiments/benchmark_sweep.py [FOLDER]`.

Times are the best of several rounds. Those on the clock need idle cores; those in CPU time hardly
do. A plain read is defined in `timing.py`. Needs Linux or macOS.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import joblib
import numba
import pandas as pd
from timing import GRAPHMINE, ROOT, best, plain_read

import graphmine
from graphmine.kernels.jit import Entry
from graphmine.sweep import local, processes, work

COMMAND = [*GRAPHMINE, "grid"]
CORES = 32  # to project for
PARTS = ("clock", "serial", "interrupt", "memory")
LENET = ROOT / "graphs" / "lenet.pb"


class Usage(NamedTuple):
    """What a process took."""

    clock: float
    cpu: float
    peak: int  # bytes


def run_process(*arguments: object) -> Usage:
    """Run the command. A small parent starts it, as a child's peak memory counts its parent's."""
    measure = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "run = subprocess.run(sys.argv[1:], capture_output=True, text=True);"
        "run.returncode and sys.exit(run.stderr);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    command = [sys.executable, "-c", measure, *COMMAND, *map(str, arguments)]
    clock, cpu, peak = map(float, subprocess.check_output(command).split())
    return Usage(clock, cpu, int(peak) * (1 if sys.platform == "darwin" else 1024))


def time_sweep(graphs: Path, output: Path, jobs: int, timer: Callable[[], float]) -> float:
    """Return the time of a warm sweep: loading, mining, the journal and the table."""
    Path(f"{output}.journal").unlink(missing_ok=True)
    began = timer()
    graphmine.grid(graphs, jobs=jobs, output=output, progress=False)
    return timer() - began


@numba.njit(nogil=True, _nrt=False)
def do_nothing(*arguments: Any) -> None:
    pass


@dataclass
class Split:
    """Where the CPU time for one graph goes."""

    job: work.Job
    python: float = 0.0  # outside the kernels, and so with the GIL
    kernels: float = 0.0
    spans: list[float] = field(default_factory=list)  # of that, each batch's longest chain


def split_cpu_time(graphs: Path, output: Path) -> tuple[float, list[Split]]:
    """Return the CPU time of a sweep on one thread, and each graph's part of it.

    Only the kernels are known to release the GIL. Handing them their arguments does not, and is
    timed by handing the same to a kernel that does nothing.
    """
    splits: list[Split] = []
    probes: list[float] = []
    call, lead, mine_batch = Entry.__call__, work.Team.lead, work.mine_batch

    def timed_call(entry: Entry, *arguments: Any) -> Any:
        began = time.thread_time()
        do_nothing(*arguments)
        probes.append(time.thread_time() - began)
        result = call(entry, *arguments)
        spent = time.thread_time() - began
        splits[-1].python -= spent - probes[-1]
        splits[-1].kernels += spent - 2 * probes[-1]
        return result

    def timed_lead(team: work.Team) -> None:
        splits.append(Split(team._job))
        began = time.thread_time()
        lead(team)
        splits[-1].python += time.thread_time() - began

    def timed_map(search: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
        longest = 0.0
        for task in tasks:
            began = splits[-1].kernels
            yield search(task)
            longest = max(longest, splits[-1].kernels - began)
        splits[-1].spans[-1] += longest

    def timed_batch(*arguments: Any) -> Iterator[work.Outcome]:
        splits[-1].spans.append(0.0)
        return mine_batch(*arguments[:-1], timed_map)

    with (
        mock.patch.object(Entry, "__call__", timed_call),
        mock.patch.object(work.Team, "lead", timed_lead),
        mock.patch.object(work, "mine_batch", timed_batch),
    ):
        return time_sweep(graphs, output, 1, time.process_time) - sum(probes), splits


@dataclass
class Running:
    """A graph in a simulated sweep: the seconds of work that it has left, and its cores."""

    python: float
    kernels: float
    chain: float  # the part of the kernels' time that one batch must do in a row
    cores: int = 1

    def seconds_left(self) -> float:
        """Python comes first, on one core. The kernels take Graham's bound."""
        return self.python + self.kernels * (self.chain + (1 - self.chain) / self.cores)

    def advance(self, seconds: float) -> None:
        if seconds > self.python:
            self.kernels *= 1 - (seconds - self.python) / (self.seconds_left() - self.python)
        self.python = max(self.python - seconds, 0)


def schedule(splits: list[Split], in_processes: bool) -> float:
    """Return the time that the graphs take on `CORES` cores, beside what is serial.

    As in a real sweep, a free core takes the next graph, or else joins the one with fewest cores.
    """
    waiting = deque(
        Running(in_processes * each.python, each.kernels, max(each.spans) / each.kernels)
        for each in splits
        if each.kernels > 0
    )
    running: list[Running] = []
    free, now = CORES, 0.0
    while waiting or running:
        for _ in range(free):
            if waiting:
                running.append(waiting.popleft())
            else:
                min(running, key=lambda each: each.cores).cores += 1
        running.sort(key=Running.seconds_left, reverse=True)
        finished = running.pop()
        for each in running:
            each.advance(finished.seconds_left())
        free, now = finished.cores, now + finished.seconds_left()
    return now


def amdahl(share: float) -> float:
    return 1 / (share + (1 - share) / CORES)


def time_interrupt(graphs: Path, output: Path) -> float:
    """Return the time from Ctrl-C to the end of a process that is mining at high effort."""
    journal = Path(f"{output}.journal")
    journal.unlink(missing_ok=True)
    with subprocess.Popen(
        [*COMMAND, "--graphs", graphs, "--effort", "high", "-o", output],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (journal.exists() and journal.stat().st_size):
            time.sleep(0.05)
        began = time.perf_counter()
        process.send_signal(signal.SIGINT)
        process.wait()
    return time.perf_counter() - began


def peak_memory(files: int, jobs: int, folder: Path) -> int:
    """Return the peak memory of a one-setting sweep over copies of ResNet-50."""
    zoo = Path(tempfile.mkdtemp(dir=folder))
    first = shutil.copyfile(ROOT / "graphs" / "resnet50.pb", zoo / "0.pb")
    for number in range(1, files):
        (zoo / f"{number}.pb").hardlink_to(first)
    setting = "--max 8 --min 3 --min-instances 2 --scope-boundary off --isomorphism structure"
    output = folder / "zoo.csv"
    return run_process("--graphs", zoo, *setting.split(), "--jobs", jobs, "-o", output).peak


def report_clock(graphs: Path, output: Path, jobs: int, rounds: int) -> None:
    units, runs = [], []
    for _ in range(rounds):
        units.append(best(plain_read, 5))
        runs.append(run_process("--graphs", graphs, "--jobs", jobs, "-o", output))
    unit, clock, cpu = min(units), min(r.clock for r in runs), min(r.cpu for r in runs)
    print(
        f"the whole grid as a process, --jobs {jobs}: {clock:.1f} s, {clock / unit:.0f} plain "
        f"reads ({cpu / unit:.0f} of CPU time)"
    )
    seconds: dict[int, list[float]] = {1: [], jobs: []}
    tables = []
    for count in [1, jobs] * rounds:
        seconds[count].append(time_sweep(graphs, output, count, time.perf_counter))
        tables.append(pd.read_csv(output).drop(columns="seconds"))
        pd.testing.assert_frame_equal(tables[-1], tables[0], check_exact=True)
    one, many = min(seconds[1]), min(seconds[jobs])
    print(
        f"the sweep itself, {len(tables[0]):,} equal rows: {one:.1f} s with one job, "
        f"and {many:.1f} s with {jobs}, their start included: {one / many:.2f}×"
    )


def start_workers(count: int) -> None:
    for _ in range(count):
        with processes.Worker() as worker:
            worker.connect()
            worker.kill()


def time_main_process(graphs: Path, output: Path) -> float:
    """Return the main process's CPU time in a sweep by `CORES` worker processes.

    It wakes twice a second for each, so workers that had to wait for a core would add waking that
    a large machine never sees. So only one for each core mines, and the others just start and end.
    """
    mining = min(joblib.cpu_count(), CORES)
    with mock.patch.object(local, "PROCESSES_FROM", 1):
        seconds = time_sweep(graphs, output, mining, time.process_time)
    began = time.process_time()
    with ThreadPoolExecutor(1) as thread:  # starting a worker blocks Ctrl-C in its thread
        thread.submit(start_workers, CORES - mining).result()
    return seconds + time.process_time() - began


def report_serial(graphs: Path, output: Path, rounds: int) -> None:
    """Whatever the main process does outside the kernels counts as serial."""
    split_cpu_time(LENET, output)  # compiles `do_nothing`
    setting = {"max_nodes": 3, "min_instances": 2, "scope_boundary": False}
    graphmine.grid(graphs, **setting, progress=False)  # imports the readers, and caches the files
    total, splits = min((split_cpu_time(graphs, output) for _ in range(rounds)), key=lambda r: r[0])
    serial, start = total - sum(split.kernels for split in splits), 0.0
    print(f"{len(splits)} graphs on one thread: {total:.1f} s, {serial / total:.1%} with the GIL")
    in_processes = local.processes_pay([split.job for split in splits], CORES)
    if in_processes:
        serial = min(time_main_process(graphs, output) for _ in range(rounds))
        start = run_process("--graphs", LENET, "--max", 3, "--jobs", 1, "-o", output).cpu
    seconds = serial + start + schedule(splits, in_processes)
    print(
        f"on {CORES} cores, in {'processes' if in_processes else 'threads'}: {serial:.2f} s or "
        f"{serial / total:.2%} serial; projected {amdahl(serial / total):.1f}× by Amdahl's law, "
        f"{total / seconds:.1f}× by a schedule"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="?", type=Path, default=ROOT / "graphs", metavar="FOLDER")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=3, help="to take the best of")
    parser.add_argument("--jobs", type=int, default=2, help="to compare with one")
    parser.add_argument("--files", type=int, default=1000, help="for the memory test")
    options = parser.parse_args()
    warnings.simplefilter("ignore", graphmine.GraphmineWarning)
    print(f"{joblib.cpu_count()} usable cores, load average {os.getloadavg()[0]:.1f}")
    graphmine.grid(LENET, progress=False)  # compiles
    print(f"one plain read: {best(plain_read, 5):.3f} s")

    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "grid.csv"
        if "clock" in options.only:
            report_clock(options.graphs, output, options.jobs, options.rounds)
        if "serial" in options.only:
            report_serial(options.graphs, output, options.rounds)
        if "interrupt" in options.only:
            print(f"Ctrl-C to exit: {time_interrupt(options.graphs, output):.2f} s")
        for files in (10, options.files) if "memory" in options.only else ():
            peak = peak_memory(files, options.jobs, Path(folder))
            print(f"peak memory with {files:,} files: {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
