"""Runs the compiled RDataFrame selection."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from fourtop import _core, formats, progress
from fourtop.config import Cuts
from fourtop.errors import DataError, MissingRootError
from fourtop.selection.cutflow import CutFlow, Row
from fourtop.selection.events_file import EventsFile
from fourtop.selection.inputs import check_delphes_files, name_for_root

try:
    import fourtop._root as _root
except ImportError as error:
    raise MissingRootError("reading Delphes files", error) from None

_POLL_SECONDS = 0.1


def count_events(
    paths: Sequence[Path],
    selection: _core.Selection,
    threads: int = 1,
    report: progress.Report = progress.ignore,
) -> CutFlow:
    """The cut flow of Delphes files, taken together."""
    names = check_delphes_files(paths)
    return _watch(lambda job: _root.count(names, selection, threads, job), report)


def write_events(
    paths: Sequence[Path],
    cuts: Cuts,
    target: Path,
    threads: int = 1,
    report: progress.Report = progress.ignore,
    keeps_all: bool = False,
) -> None:
    """Writes the events file of one sample: by default, those in or near a region."""
    names = check_delphes_files(paths)
    writer = _root.EventsWriter(name_for_root(target), cuts.compiled())
    store = functools.partial(_root.store, names, cuts.compiled(), keeps_all, writer, threads)
    flow = _watch(store, report)
    if flow.events == 0:
        raise DataError(f"{', '.join(names)}: no events at all; a sample needs some")
    metadata = {"files": names, "cuts": cuts.model_dump(), **flow.to_json()}
    writer.finish(formats.dumps("events", metadata))
    EventsFile(target).check()


def _watch(
    loop: Callable[[_root.Job], list[tuple[str, str, int, float]]], report: progress.Report
) -> CutFlow:
    """Runs the loop on another thread, so that this one shows progress and hears Ctrl-C."""
    job = _root.Job()
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(loop, job)
        try:
            while wait([future], _POLL_SECONDS).not_done:
                report(job.entries_done / max(job.entries_total, 1))
        finally:
            job.cancel()
    everything, *rows = (Row(*row) for row in future.result())
    return CutFlow(everything.events, everything.sum_of_weights, rows)
