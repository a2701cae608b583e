"""Runs the compiled RDataFrame selection, here or on a cluster."""

import functools
import math
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

from fourtop import _core, formats, progress
from fourtop.cluster import Cluster
from fourtop.config import DELPHES, Cuts, Input
from fourtop.errors import DataError, MissingRootError
from fourtop.root_build import load_root_libraries
from fourtop.selection.cutflow import CutFlow, Tallies
from fourtop.selection.events_file import EventsFile
from fourtop.selection.inputs import Source, check_files, name_for_root

_WORK = "reading Delphes files"
load_root_libraries(_WORK)
try:
    import fourtop._root as _root
except ImportError as error:
    raise MissingRootError(_WORK, error) from None

Slice = tuple[str, int, int, int]
"""A file's name and number, its first entry, and the one after its last."""

_POLL_SECONDS = 0.1
_TASKS, _TASK_ENTRIES = 16, (2048, 500_000)


class Tree(NamedTuple):
    name: str
    entries: int
    n_weights: int
    generated_weight: float | None  # before any skim, where the file has it
    identity: str


def inspect(sources: Sequence[Source], input: Input = DELPHES) -> list[Tree]:
    """Opens every file, so that a bad one is refused before any work."""
    trees = [Tree(name, *_root.inspect(name, input.compiled())) for name in check_files(sources)]
    seen: dict[str, Source] = {}
    for source, tree in zip(sources, trees, strict=True):
        first = seen.get(tree.identity)
        if first and (isinstance(first, str) or isinstance(source, str)):
            raise DataError(f"{source}: already listed as {first}; list each file once")
        seen[tree.identity] = source
    return trees


def require_alike(trees: Sequence[Tree]) -> None:
    """Of one sample."""
    filled = [tree for tree in trees if tree.entries]
    for tree in filled:
        if tree.n_weights != filled[0].n_weights:
            raise DataError(
                f"{tree.name}, entry 0: has {tree.n_weights} weights, and {filled[0].name} has "
                f"{filled[0].n_weights}; the files of one sample must have the same ones"
            )
    skimmed = {tree.generated_weight is None: tree.name for tree in filled}
    if len(skimmed) > 1:
        raise DataError(f"{skimmed[True]}: lacks the Runs.genEventSumw that {skimmed[False]} has")


def count_events(
    sources: Sequence[Source],
    selection: _core.Selection,
    threads: int = 1,
    report: progress.Report = progress.ignore,
    input: Input = DELPHES,
) -> CutFlow:
    """The cut flow of the files, taken together."""
    slices = _slices(inspect(sources, input))
    count = functools.partial(_root.count, slices, input.compiled(), selection, threads)
    return CutFlow.of([_watch(count, report)])


def write_events(
    sources: Sequence[Source],
    cuts: Cuts,
    target: Path,
    threads: int = 1,
    report: progress.Report = progress.ignore,
    *,
    input: Input = DELPHES,
    keeps_all: bool = False,
    is_one_sample: bool = True,
    cluster: Cluster | None = None,
) -> None:
    """Writes an events file: by default, of those in or near a region."""
    input.require_bit(cuts.btag_bit)
    trees = inspect(sources, input)
    names, entries = [tree.name for tree in trees], sum(tree.entries for tree in trees)
    if entries == 0:
        raise DataError(f"{', '.join(names):.500}: no events at all; a sample needs some")
    if is_one_sample:
        require_alike(trees)
    generated = [tree.generated_weight for tree in trees if tree.generated_weight is not None]

    def metadata(parts: list[Tallies]) -> str:
        content = {"files": names, "cuts": cuts.model_dump(), **CutFlow.of(parts).to_json()}
        total = math.fsum(generated) if generated else None
        return formats.dumps("events", content | {"generated_sum_of_weights": total})

    store = _Store(input, cuts, keeps_all)
    if cluster:
        size = min(max(entries // _TASKS, _TASK_ENTRIES[0]), _TASK_ENTRIES[1])
        _store_on(cluster, store, _slices(trees, size), target, metadata, report)
    else:
        writer = _root.EventsWriter(name_for_root(target), cuts.compiled())
        writer.finish(metadata([store.run(_slices(trees), writer, threads, report)]))
    EventsFile(target).check()


def _slices(trees: Sequence[Tree], size: int = 2**62) -> list[Slice]:
    return [
        (tree.name, index, start, min(start + size, tree.entries))
        for index, tree in enumerate(trees)
        for start in range(0, tree.entries, size)
    ]


class _Store(NamedTuple):
    input: Input
    cuts: Cuts
    keeps_all: bool

    def run(
        self, slices: list[Slice], writer: _root.EventsWriter, threads: int, report: progress.Report
    ) -> Tallies:
        settings = self.input.compiled(), self.cuts.compiled(), self.keeps_all
        return _watch(functools.partial(_root.store, slices, *settings, writer, threads), report)

    def part(self, piece: Slice) -> tuple[Tallies, bytes]:
        """On a worker. It writes nothing into the run, where it could outlive it."""
        with tempfile.TemporaryDirectory(prefix="fourtop-") as folder:
            path = Path(folder, "part.root")
            writer = _root.EventsWriter(name_for_root(path), self.cuts.compiled())
            tallies = self.run([piece], writer, 1, progress.ignore)
            writer.finish("")
            return tallies, path.read_bytes()


def _store_on(
    cluster: Cluster,
    store: _Store,
    slices: list[Slice],
    target: Path,
    metadata: Callable[[list[Tallies]], str],
    report: progress.Report,
) -> None:
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        parts, counted = [Path(folder, f"{index}.root") for index in range(len(slices))], []
        for index, (tallies, content) in cluster.map(store.part, slices):
            parts[index].write_bytes(content)
            counted.append(tallies)
            report(len(counted) / len(slices))
        _root.merge(list(map(name_for_root, parts)), name_for_root(target), metadata(counted))


def _watch(loop: Callable[[_root.Job], Tallies], report: progress.Report) -> Tallies:
    """Runs the loop on another thread, so that this one shows progress and hears Ctrl-C."""
    job = _root.Job()
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(loop, job)
        try:
            while wait([future], _POLL_SECONDS).not_done:
                report(job.entries_done / max(job.entries_total, 1))
        finally:
            job.cancel()
    return future.result()
