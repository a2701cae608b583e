"""The `simulate` stage: runs the integrations and chunks that are due, on all cores."""

import functools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from fourtop.runtime import progress
from fourtop.runtime.cluster import Cluster
from fourtop.simulation.chunk import Chunk, ChunkOrder
from fourtop.simulation.forecast import Forecast
from fourtop.simulation.from_files import HepMcWork, LesHouchesWork
from fourtop.simulation.from_process import ProcessWork
from fourtop.simulation.programs import Generators
from fourtop.simulation.recipe import AnyRecipe, SampleRecipe
from fourtop.simulation.sample_work import SampleWork
from fourtop.storage.run_folder import RunFolder

_Job = tuple[ChunkOrder, Callable[[bytes, Chunk], None]]
"""A chunk to make, and what keeps it."""


def _work_for(
    recipe: AnyRecipe, generators: Generators, folder: RunFolder, chunk_events: int
) -> SampleWork:
    if isinstance(recipe, SampleRecipe):
        return ProcessWork(recipe, generators, folder, chunk_events)
    kind = LesHouchesWork if recipe.sample.lhe else HepMcWork
    return kind(recipe, generators, folder, chunk_events)


def forecast(
    recipes: Sequence[AnyRecipe], generators: Generators, folder: RunFolder, chunk_events: int
) -> list[Forecast]:
    """It changes nothing."""
    return [_work_for(recipe, generators, folder, chunk_events).forecast() for recipe in recipes]


def simulate(
    recipes: Sequence[AnyRecipe],
    generators: Generators,
    folder: RunFolder,
    chunk_events: int,
    threads: int,
    find_cluster: Callable[[], Cluster | None] = lambda: None,
) -> None:
    """Integrations run here, and chunks on the cluster if there is one."""
    samples = [_work_for(recipe, generators, folder, chunk_events) for recipe in recipes]
    if working := [sample for sample in samples if not sample.is_prepared() or sample.due()]:
        working[0].check_detector()  # all have the same
    for sample in samples:
        sample.prepare(threads)
    # A sample that asks for effective events learns from each round how many more it needs.
    while jobs := [
        (order, functools.partial(sample.keep, index))
        for sample in samples
        for index, order in sample.due().items()
    ]:
        with progress.bar(f"simulate {sum(order.events for order, _ in jobs):,} events") as report:
            if cluster := find_cluster():
                _run_on(cluster, [*jobs], report)
            else:
                _run_together([*jobs], threads, report)
    for sample in samples:
        sample.record()


def _run_on(cluster: Cluster, jobs: list[_Job], report: progress.Report) -> None:
    fill, orders = (
        functools.partial(ChunkOrder.fill, cancel=cluster.stop),
        [order for order, _ in jobs],
    )
    for count, (index, made) in enumerate(cluster.map(fill, orders), start=1):
        jobs[index][1](*made)
        report(count / len(jobs))


def _run_together(jobs: list[_Job], threads: int, report: progress.Report) -> None:
    """The first failure stops the rest."""
    done, total = [0.0] * len(jobs), sum(order.events for order, _ in jobs)
    cancel = threading.Event()

    def run(index: int) -> None:
        order, keep = jobs[index]

        def advance(share: float) -> None:
            done[index] = share * order.events
            report(sum(done) / total)

        keep(*order.fill(cancel, advance))
        advance(1)

    with ThreadPoolExecutor(threads) as pool:
        try:
            futures = [pool.submit(run, index) for index in range(len(jobs))]
            for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                future.result()
        finally:
            cancel.set()
            pool.shutdown(cancel_futures=True)
