"""`grid`, and a whole sweep: reusing the journal, mining the other rows, and writing the table."""

from __future__ import annotations

import contextlib
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from joblib import cpu_count

from graphmine.errors import GraphmineError, GraphmineWarning, OptionError
from graphmine.files import Outputs, PathLike, is_path, is_same_file, remove_leftovers
from graphmine.ir.selection import Selection, as_globs
from graphmine.model.gathering import NamedGraph, files_of, gather
from graphmine.model.loading import GraphLike, parts_of
from graphmine.options import Options, check_jobs
from graphmine.progress import progress_bar
from graphmine.sweep.archive import Archive
from graphmine.sweep.journal import ROW, Entry, Journal, recall
from graphmine.sweep.local import run_locally
from graphmine.sweep.settings import AXES, expand
from graphmine.sweep.sources import Source
from graphmine.sweep.table import HEADER, Table, is_of_this_version, is_same_sweep
from graphmine.sweep.work import Job, Outcome

if TYPE_CHECKING:
    import pandas as pd


def grid(
    graphs: GraphLike | Iterable[GraphLike] | Mapping[str, GraphLike],
    *,
    max_nodes: int | Iterable[int | None] | None = AXES["max_nodes"],
    min_nodes: int | Iterable[int] = AXES["min_nodes"],
    min_instances: int | Iterable[int] = AXES["min_instances"],
    scope_boundary: bool | Iterable[bool] = AXES["scope_boundary"],
    scope_depth: int | Iterable[int | None] | None = None,
    isomorphism: str | Iterable[str] = AXES["isomorphism"],
    effort: str = "default",
    dataflow: bool = False,
    phase: str | None = None,
    include: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    repair_scopes: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    output: PathLike | None = None,
    resume: bool = False,
    results: PathLike | None = None,
    progress: bool | None = None,
    text_ir: bool = False,
) -> pd.DataFrame:
    """Mine every graph with every combination of settings, and return a row for each.

    A row's figures are those of `mine`. One that fails has `error` filled, and the rest go on.

    Parameters
    ----------
    graphs
        Files, folders, `Graph`s or networkx DAGs: one, several, or a mapping that names each graph.
    max_nodes, min_nodes, min_instances, scope_boundary, scope_depth, isomorphism
        One value or several, as `mine` takes them. Combinations with `min_nodes` above `max_nodes`
        are skipped, and `scope_depth` applies where the boundary is on.
    effort
        One value for all rows.
    dataflow, phase, include, exclude
        The part of each graph to mine; see `Graph.dataflow`, `Graph.phase` and `Graph.select`.
    repair_scopes
        Whether to mine with the scopes of `Graph.repair_scopes`.
    jobs
        The number of workers; by default, the cores that this process may use.
    scheduler
        The address of a Dask scheduler, such as `"tcp://host:8786"`, whose workers do the mining.
    output
        A CSV file for the complete table. Rows go to `<output>.journal` as they finish.
    resume
        Take from that journal the rows that it has already.
    results
        A folder for each row's result file.
    progress
        Whether to draw a progress bar; by default, in a terminal or a notebook.
    text_ir
        Whether to take MindSpore's text IR in folders too, in the order of its passes.

    Raises
    ------
    GraphmineError
        If an option is out of range, a path is missing or unwritable, none of the files named can
        be read, or the cluster cannot be used.

    Warns
    -----
    GraphmineWarning
        If a folder holds unrelated files, or rows failed.

    Examples
    --------
    >>> import networkx as nx
    >>> ops = ["Input"] + ["Conv", "Norm", "Drop", "Act"] * 3
    >>> dag = nx.path_graph(len(ops), nx.DiGraph)
    >>> nx.set_node_attributes(dag, dict(enumerate(ops)), "op")
    >>> table = grid(dag, max_nodes=[3, 4], min_nodes=3, min_instances=2, progress=False)
    >>> table.groupby("max_nodes").description_length.min().to_dict()
    {3: 10, 4: 8}
    """
    settings = expand(
        max_nodes=max_nodes,
        min_nodes=min_nodes,
        min_instances=min_instances,
        scope_boundary=scope_boundary,
        scope_depth=scope_depth,
        isomorphism=isomorphism,
        effort=effort,
    )
    globs = as_globs(include, "include"), as_globs(exclude, "exclude")
    gathered = gather(graphs, Selection(dataflow, phase, *globs, repair_scopes), text_ir=text_ir)
    table = Sweep(
        gathered,
        settings,
        jobs=jobs,
        scheduler=scheduler,
        output=output,
        resume=resume,
        results=results,
    ).run(progress)
    for line in table.failures():
        warnings.warn(line, GraphmineWarning, stacklevel=2)
    return table.to_frame()


class Sweep:
    """A sweep that is ready to run. It takes the keywords of `grid`.

    Making one checks the options and the paths to write, so that no mistake shows only after the
    mining. `is_default` says that the user did not choose `output`, so another file there is
    moved aside.
    """

    def __init__(
        self,
        graphs: Sequence[NamedGraph],
        settings: Sequence[Options],
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        output: PathLike | None = None,
        is_default: bool = False,
        resume: bool = False,
        results: PathLike | None = None,
    ) -> None:
        if jobs is not None and scheduler is not None:
            raise OptionError("jobs (--jobs) has no effect with a scheduler, whose workers decide")
        _check_paths(output, results)
        sources = [Source(**vars(graph)) for graph in graphs]
        self.table = Table(sources, settings)
        self.reused = 0  # rows that came from the journal
        self.journal_path = None if output is None else _journal_beside(Path(output))
        self._workers = check_jobs(jobs) or cpu_count()
        self._scheduler = scheduler
        self._output, self._is_default = output, is_default
        self._resume = resume
        if resume and self.journal_path is None:
            raise OptionError("resume (--resume) needs the table's file as output (-o)")
        self.outputs = _SweepOutputs(graphs)
        self._archive = None if results is None else Archive(results, sources, self.outputs)
        if output is not None:
            self.outputs.check(output)  # which may lie in the folder just made
        if self.journal_path is not None:
            self.outputs.refuse_input(self.journal_path)
        self._journal: Journal | None = None
        self._count: Callable[[], object] | None = None  # `None` while no row is wanted
        self._lock = threading.Lock()

    def run(self, progress: bool | None = None, finish: Callable[[], None] | None = None) -> Table:
        """Fill the table, and write it if there is an output.

        `finish` is called when the table is full. What it gives to `outputs` lands with the table.
        """
        complete = False
        self._journal = None if self.journal_path is None else Journal(self.journal_path)
        try:
            beside = [self.journal_path.parent] if self.journal_path else []
            remove_leftovers([*beside, *(self._archive.folders if self._archive else ())])
            if self._journal and self._resume:
                recall(self.table, self._journal, self._archive)
                self.reused = self.table.finished
            with self.outputs:
                if self.reused < len(self.table):
                    self._mine(progress)
                if self._journal:
                    self._journal.flush()
                self._require_a_graph()
                if finish:
                    finish()
                if self._output is not None:
                    self._write_table(self._output)
            complete = True
        finally:
            if self._journal:
                self._journal.close(forget_older=complete and not self._resume)
        return self.table

    def _write_table(self, path: PathLike) -> None:
        """Write the table. A file there that the user may not mean to lose is moved aside."""
        new = self.table.to_csv()
        if self._is_default:
            self.outputs.displace(path, new, lambda old: is_same_sweep(old, new, self._resume))
        elif self._resume:
            target = Path(path).resolve() if Path(path).is_symlink() else path
            self.outputs.displace(target, new, lambda old: not old or is_of_this_version(old))
        else:
            self.outputs.replace(path, new)

    def _mine(self, progress: bool | None) -> None:
        """Fill the missing rows. The largest graphs go first, so that none is left for the end."""
        keep = self._archive is not None
        jobs = [
            Job(source, missing, keep)
            for source in sorted(self.table.sources, key=lambda source: -source.weight)
            if (missing := self.table.missing(source))
        ]
        if self._scheduler is None:
            with self._accepting(progress):
                run_locally(jobs, min(self._workers, len(self.table) - self.reused), self._deliver)
        else:
            from graphmine.sweep.cluster import connect

            with connect(self._scheduler) as cluster, self._accepting(progress):
                cluster.run(jobs, self._deliver)

    @contextlib.contextmanager
    def _accepting(self, progress: bool | None) -> Iterator[None]:
        """Show the progress bar, and let `_deliver` take rows until the block ends.

        Threads can outlive an interrupted sweep by a moment, and their rows are then dropped.
        """
        with progress_bar(len(self.table), "row", progress, self.reused) as self._count:
            try:
                yield
            finally:
                with self._lock:
                    self._count = None

    def _deliver(self, source: Source, outcome: Outcome) -> None:
        """Put a finished row in the folder of results, the journal and the table."""
        options, figures, text, error = outcome
        digest = None
        if self._archive and text is not None:
            digest = self._archive.save(source, options, text)
        with self._lock:
            if self._count is None:
                return
            if error is not None:
                self.table.fail(source, options, error)
            else:
                if self._journal and source.key:
                    self._journal.add(Entry(source.key, source.sha256, options, figures, digest))
                self.table.fill(source, options, figures)
            self._count()

    def _require_a_graph(self) -> None:
        """Raise if the user named only files, no folder, and none of them could be read."""
        sources = self.table.sources
        if all(source.is_explicit and source.failure for source in sources):
            raise GraphmineError(sources[0].about(str(sources[0].failure)))


class _SweepOutputs(Outputs):
    """Outputs that look for the graphs' data files only when a file is at stake.

    Finding their names reads every model, on one core. That is needless for an output whose name
    is free, or holds the table or the journal of a sweep.
    """

    def __init__(self, graphs: Sequence[NamedGraph]) -> None:
        super().__init__(files_of(graphs))
        self._graphs = graphs

    @cached_property
    def _guarding_all_parts(self) -> Outputs:
        return Outputs(parts_of(*(graph.origin for graph in self._graphs)))

    def refuse_input(self, path: PathLike) -> None:
        """Raise if `path` is a graph's file, or one that holds its weights."""
        super().refuse_input(path)
        if os.path.isfile(path) and not _is_from_a_sweep(path):  # noqa: PTH113 - never raises
            self._guarding_all_parts.refuse_input(path)


def _is_from_a_sweep(file: PathLike) -> bool:
    """Tell whether a file starts as a table or a journal does."""
    try:
        with Path(file).open("rb") as stream:
            head = stream.read(len(HEADER))
    except OSError:
        return False
    return head == HEADER or bool(ROW.match(head))


def _check_paths(output: PathLike | None, results: PathLike | None) -> None:
    for option, path in (("output (-o)", output), ("results (--results)", results)):
        if path is not None and not is_path(path):
            raise OptionError(f"{option} must be a path, not {path!r}")
    if output and results and is_same_file(output, results):
        raise OptionError(f"{output}: the table and the folder of results need different names")


def _journal_beside(output: Path) -> Path | None:
    """Return the path of the table's journal, or `None` if `output` is a device or a pipe."""
    if output.absolute().parent in (Path("/dev"), Path("/dev/fd")):
        return None
    if os.path.exists(output) and not os.path.isfile(output):  # noqa: PTH110, PTH113 - never raise
        return None
    return Path(f"{output}.journal")
