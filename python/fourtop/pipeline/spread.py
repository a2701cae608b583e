"""Shares the members of all folds and models among processes, GPUs or torchrun's ranks.

Each leaves a finished checkpoint, which the ordinary training then finds and only has to load.
"""

import datetime
import functools
import itertools
import multiprocessing
import os
import signal
import threading
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch

from fourtop.config import Analysis
from fourtop.config.recipes import Recipe
from fourtop.errors import ClusterError
from fourtop.pipeline.networks import ModelPlan, torchrun_rank
from fourtop.pipeline.variants import load_variant
from fourtop.runtime import progress
from fourtop.selection.samples import SelectedSample
from fourtop.storage import layout
from fourtop.taggers.cross_fit import Problem, fit_member, tagger_design, tagger_problem
from fourtop.taggers.ratios import ratio_design, ratio_problem
from fourtop.training.bundle import Design
from fourtop.training.checkpoints import Checkpoint
from fourtop.training.labels import Labelled

_WORTH_A_PROCESS = 1_000_000  # events, times epochs: what its start costs
# A batch system gives about 2 GB to a core, and each process builds all its hypergraphs.
_EVENTS_PER_CORE = 100_000
_PATIENCE = datetime.timedelta(days=30)


class _Job(NamedTuple):
    network: int
    fold: int
    member: int


@dataclass(frozen=True)
class Work:
    analysis: Analysis
    run: Path
    due: list[tuple[ModelPlan, Path]]  # and the folder of its checkpoints

    def _designs(self) -> list[tuple[Design, Recipe]]:
        return [
            tagger_design(self.analysis, n.task)
            if isinstance(n.task, str)
            else ratio_design(self.analysis, n.task)
            for n, _ in self.due
        ]

    @property
    def wants_gpus(self) -> bool:
        return any(recipe.device == "cuda" for _, recipe in self._designs())

    def jobs(self) -> list[_Job]:
        return [
            _Job(index, *place)
            for index, (design, recipe) in enumerate(self._designs())
            for place in itertools.product(range(design.n_folds), range(recipe.members))
        ]

    def count_processes(self, n_events: int, threads: int) -> int:
        recipes, jobs = [recipe for _, recipe in self._designs()], self.jobs()
        if given := self.analysis.cluster.training_processes:
            return min(given, len(jobs))
        if self.wants_gpus:
            return min(torch.cuda.device_count(), len(jobs))
        passes = n_events * sum(recipes[job.network].epochs for job in jobs)
        fitting = threads * _EVENTS_PER_CORE // max(n_events, 1)
        return min(threads, len(jobs), fitting, passes // _WORTH_A_PROCESS)


class _Helper:
    def __init__(self, work: Work, place: int, threads: int) -> None:
        torch.set_num_threads(threads)
        if work.wants_gpus and torch.cuda.is_available():
            torch.cuda.set_device(place % torch.cuda.device_count())
        self._work = work
        self._problems: dict[int, Problem] = {}

    @functools.cached_property
    def _samples(self) -> list[SelectedSample]:
        return load_variant(self._work.analysis, self._work.run, layout.NOMINAL, has_control=False)

    def _problem(self, network: ModelPlan) -> Problem:
        analysis = self._work.analysis
        if not isinstance(network.task, str):
            return ratio_problem(analysis, network.task, self._samples)
        data = Labelled.of(self._samples, analysis.split, analysis.channels)
        return tagger_problem(analysis, network.task, data)

    def do(self, job: _Job) -> None:
        network, checkpoints = self._work.due[job.network]
        if job.network not in self._problems:
            self._problems.clear()  # before the next takes its memory
            self._problems[job.network] = self._problem(network)
        problem = self._problems[job.network]
        task = problem.task(job.fold, Checkpoint(checkpoints), progress.ignore)
        fit_member(problem.design, problem.examples, task, job.member)


_helpers: list[_Helper] = []  # the one of this process


def _start(work: Work, places: Any, threads: int) -> None:
    def end_with_the_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it
    threading.Thread(target=end_with_the_parent, daemon=True).start()
    _helpers.append(_Helper(work, places.get(), threads))


def _do(job: _Job) -> None:
    _helpers[0].do(job)


def train_ahead(work: Work, n_events: int, threads: int) -> None:
    """Does nothing where one process is best."""
    if torchrun_rank() is not None:
        return join_ranks(work, threads)
    if (count := work.count_processes(n_events, threads)) < 2:
        return None
    context, others = multiprocessing.get_context("spawn"), set(multiprocessing.active_children())
    places = context.SimpleQueue()
    for place in range(count):
        places.put(place)
    arguments = work, places, max(threads // count, 1)
    with (
        progress.bar(f"train, {count} processes", transient=True) as report,
        ProcessPoolExecutor(count, context, _start, arguments) as pool,
    ):
        try:
            futures = [pool.submit(_do, job) for job in work.jobs()]
            for done, future in enumerate(as_completed(futures), start=1):
                future.result()
                report(done / len(futures))
        except BrokenExecutor:
            raise ClusterError(
                "a training process was killed, perhaps for memory; finished epochs are kept, "
                "and cluster.training_processes sets their number"
            ) from None
        finally:
            for process in set(multiprocessing.active_children()) - others:
                process.kill()
    return None


def join_ranks(work: Work | None, threads: int) -> None:
    """Rank 0 has the work, and the others get it here. All must see the run's folder."""
    ranks, box = torch.distributed, [work]
    ranks.init_process_group("gloo", timeout=_PATIENCE)
    ranks.broadcast_object_list(box)
    assert box[0]
    share = max(threads // int(os.environ["LOCAL_WORLD_SIZE"]), 1)
    helper = _Helper(box[0], int(os.environ["LOCAL_RANK"]), share)
    for job in box[0].jobs()[ranks.get_rank() :: ranks.get_world_size()]:
        helper.do(job)
    ranks.barrier()


def leave_ranks() -> None:
    """All ranks end together, since a node's agent waits only 300 s for those of the others."""
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()
