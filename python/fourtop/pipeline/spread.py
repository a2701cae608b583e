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
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, BrokenExecutor, ProcessPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch

from fourtop.config import Analysis
from fourtop.config.recipes import Recipe
from fourtop.errors import ClusterError
from fourtop.pipeline.costs import training_effort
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
_POLL_SECONDS = 0.25


class _Job(NamedTuple):
    network: int
    fold: int
    member: int


@dataclass(frozen=True)
class Work:
    analysis: Analysis
    run: Path
    due: list[tuple[ModelPlan, Path]]  # and the folder of its checkpoints
    selected: dict[str, int]  # the events of each sample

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

    def efforts(self) -> list[float]:
        """Of each job, since a member of one model may take a hundred times that of another."""
        whole = [training_effort(self.analysis, network, self.selected) for network, _ in self.due]
        networks = [job.network for job in self.jobs()]
        return [whole[index] / networks.count(index) for index in networks]

    def share_out(self, seconds: float, busy: dict[_Job, float]) -> dict[str, float]:
        """Among the models, by the time that their jobs took. So the steps' times add up."""
        shares = {network.name: 0.0 for network, _ in self.due}
        for job, own in busy.items():
            shares[self.due[job.network][0].name] += seconds * own / sum(busy.values())
        return shares

    def count_processes(self, threads: int) -> int:
        recipes, jobs = [recipe for _, recipe in self._designs()], self.jobs()
        n_events = sum(self.selected.values())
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

    def do(self, job: _Job, report: progress.Report) -> float:
        """Gives the seconds that it took."""
        start = time.monotonic()
        network, checkpoints = self._work.due[job.network]
        if job.network not in self._problems:
            self._problems.clear()  # before the next takes its memory
            self._problems[job.network] = self._problem(network)
        problem = self._problems[job.network]
        task = problem.task(job.fold, Checkpoint(checkpoints), report)
        fit_member(problem.design, problem.examples, task, job.member)
        report(1)  # It may have stopped early, or have been finished before.
        return time.monotonic() - start


_helpers: list[tuple[_Helper, Any]] = []  # the one of this process, and each job's share done


def _start(work: Work, places: Any, shares: Any, threads: int) -> None:
    def end_with_the_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it
    threading.Thread(target=end_with_the_parent, daemon=True).start()
    _helpers.append((_Helper(work, places.get(), threads), shares))


def _do(index: int, job: _Job) -> float:
    helper, shares = _helpers[0]
    return helper.do(job, functools.partial(shares.__setitem__, index))


def _share_done(efforts: Sequence[float], shares: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(efforts, shares, strict=True)) / (sum(efforts) or 1)


def train_ahead(work: Work, threads: int) -> dict[str, float]:
    """Gives the seconds that each model has had. Does nothing where one process is best."""
    has_ranks, start = torchrun_rank() is not None, time.monotonic()
    count = int(os.environ["WORLD_SIZE"]) if has_ranks else work.count_processes(threads)
    if count < 2 and not has_ranks:
        return {}
    with progress.bar(f"train, {count} processes", transient=True) as report:
        if has_ranks:
            busy = join_ranks(work, threads, report)
        else:
            busy = _in_processes(work, count, threads, report)
    return work.share_out(time.monotonic() - start, busy)


def _in_processes(
    work: Work, count: int, threads: int, report: progress.Report
) -> dict[_Job, float]:
    context, others = multiprocessing.get_context("spawn"), set(multiprocessing.active_children())
    places = context.SimpleQueue()
    for place in range(count):
        places.put(place)
    jobs, efforts = work.jobs(), work.efforts()
    shares = context.RawArray("d", len(jobs))
    arguments = work, places, shares, max(threads // count, 1)
    with ProcessPoolExecutor(count, context, _start, arguments) as pool:
        try:
            futures = [pool.submit(_do, *each) for each in enumerate(jobs)]
            running = set(futures)
            while running:
                done, running = wait(running, _POLL_SECONDS, FIRST_EXCEPTION)
                for future in done:
                    future.result()
                report(_share_done(efforts, shares[:]))
            return {job: future.result() for job, future in zip(jobs, futures, strict=True)}
        except BrokenExecutor:
            raise ClusterError(
                "a training process was killed, perhaps for memory; finished epochs are kept, "
                "and cluster.training_processes sets their number"
            ) from None
        finally:
            for process in set(multiprocessing.active_children()) - others:
                process.kill()


def join_ranks(
    work: Work | None, threads: int, report: progress.Report = progress.ignore
) -> dict[_Job, float]:
    """Rank 0 has the work, and the others get it here. All must see the run's folder.

    A rank's own jobs are like the others', so they stand for all in its progress and its seconds.
    """
    ranks, box = torch.distributed, [work]
    ranks.init_process_group("gloo", timeout=_PATIENCE)
    ranks.broadcast_object_list(box)
    assert box[0]
    share = max(threads // int(os.environ["LOCAL_WORLD_SIZE"]), 1)
    helper = _Helper(box[0], int(os.environ["LOCAL_RANK"]), share)
    own = slice(ranks.get_rank(), None, ranks.get_world_size())
    jobs, efforts = box[0].jobs()[own], box[0].efforts()[own]
    shares = [0.0] * len(jobs)

    def advance(index: int, done: float) -> None:
        shares[index] = done
        report(_share_done(efforts, shares))

    busy = {job: helper.do(job, functools.partial(advance, i)) for i, job in enumerate(jobs)}
    ranks.barrier()
    return busy


def leave_ranks() -> None:
    """All ranks end together, since a node's agent waits only 300 s for those of the others."""
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()
