"""The `simulate` stage: which integrations and chunks are due, and running them on all cores."""

import functools
import json
import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from pathlib import Path

from fourtop.errors import ConfigError
from fourtop.presets.detectors import detector_cards, with_sourced_cards
from fourtop.runtime import progress
from fourtop.runtime.cluster import Cluster
from fourtop.simulation import cards, gridpack
from fourtop.simulation.chunk import FAILED_LOG, Chunk, ChunkOrder, check_detector
from fourtop.simulation.programs import Generators, Workshop, workshop
from fourtop.simulation.recipe import SampleRecipe, model_files
from fourtop.simulation.record import write_record
from fourtop.simulation.user_model import for_its_model, placeholders
from fourtop.storage.code_versions import file_digest
from fourtop.storage.run_folder import RunFolder, Step

REVISION = 1
"""Stands for the code in the stamps of integrations and chunks, so that no upgrade costs users
their events unless it must. Raise it when the same recipe comes to give other events."""

_Job = tuple[ChunkOrder, Callable[[bytes, Chunk], None]]
"""A chunk to make, and what keeps it."""


def record_step(recipe: SampleRecipe) -> Step:
    """What later stages know of a sample. They may run where there are no generators or trees."""
    settings = [_plain(recipe), recipe.sample.events, recipe.sample.k_factor]
    return Step("simulate", recipe.name, settings, None, [f"samples/{recipe.name}/sample.json"])


def _plain(recipe: SampleRecipe) -> list[dict[str, object]]:
    """Files go by their names here, and by their contents among a step's inputs."""
    hard, shower = (
        {key: value.name if isinstance(value, Path) else value for key, value in asdict(x).items()}
        for x in (recipe.hard, recipe.shower)
    )
    if not recipe.shower.branches:
        del shower["branches"]  # so that it changes no stamp of a run that does without it
    return [hard, shower]


def simulate(
    recipes: Sequence[SampleRecipe],
    generators: Generators,
    folder: RunFolder,
    chunk_events: int,
    threads: int,
    find_cluster: Callable[[], Cluster | None] = lambda: None,
) -> None:
    """Integrations run here, and chunks on the cluster if there is one."""
    samples = [_SampleWork(recipe, generators, folder) for recipe in recipes]
    plans = [sample.plan(chunk_events) for sample in samples]
    if working := [sample for sample, (_, due) in zip(samples, plans, strict=True) if due]:
        working[0].check_detector()  # all have the same
    jobs: list[_Job] = []
    for sample, (sizes, due) in zip(samples, plans, strict=True):
        sample.integrate(threads)
        jobs += [(sample.order(i, sizes[i]), functools.partial(sample.keep, i)) for i in due]
    if jobs:
        with progress.bar(f"simulate {sum(order.events for order, _ in jobs):,} events") as report:
            if cluster := find_cluster():
                _run_on(cluster, jobs, report)
            else:
                _run_together(jobs, threads, report)
    for sample, (sizes, _) in zip(samples, plans, strict=True):
        sample.record(len(sizes))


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


class _SampleWork:
    def __init__(self, recipe: SampleRecipe, generators: Generators, folder: RunFolder) -> None:
        self._record_step, recipe = record_step(recipe), for_its_model(recipe, generators.madgraph)
        self._recipe, self._generators, self._folder = recipe, generators, folder
        self._home = f"samples/{recipe.name}"
        self._model = [generators.versions["madgraph"], *map(file_digest, model_files(recipe))]
        self._placeholders = placeholders(recipe)
        self._model += self._placeholders
        card, *own_cards = detector_cards(recipe.shower.detector, generators.stock_cards)
        try:
            self._detector_cards = [*with_sourced_cards(card), *own_cards]
        except OSError as error:
            raise ConfigError(
                f"{recipe.analysis_path}: simulation.detector: {error.filename}: "
                f'{error.strerror}; give "cms", "flat-btag" or a Delphes card'
            ) from None
        self._inputs = [self._model, generators.versions, *map(file_digest, self._detector_cards)]

    def _chunk_step(self, index: int) -> Step:
        outputs = [f"{self._home}/chunk{index:05}.root", f"{self._home}/counts/{index:05}.json"]
        subject = f"{self._recipe.name} {index}"
        return Step("chunk", subject, _plain(self._recipe), self._inputs, outputs, REVISION)

    def _counts(self, index: int) -> Chunk:
        return Chunk.load(self._folder.path / self._chunk_step(index).outputs[1])

    def plan(self, chunk_events: int) -> tuple[list[int], list[int]]:
        """Every chunk's size, and which are yet to be made. A finished one keeps its size."""
        sizes: list[int] = []
        due = []
        missing = self._recipe.sample.events
        while missing:
            index = len(sizes)
            if (
                self._folder.is_done(self._chunk_step(index))
                and self._counts(index).events <= missing
            ):
                sizes.append(self._counts(index).events)
            else:
                sizes.append(min(chunk_events, missing))
                due.append(index)
            missing -= sizes[-1]
        return sizes, due

    def _workshop(self) -> AbstractContextManager[Workshop]:
        log = self._folder.path / self._home / FAILED_LOG
        return workshop(self._recipe.place, log, threading.Event())

    def check_detector(self) -> None:
        if isinstance(self._recipe.shower.detector, Path) or self._recipe.shower.branches:
            with self._workshop() as shop:
                check_detector(self._recipe, self._generators, shop)

    def integrate(self, threads: int) -> None:
        names = gridpack.PACK, gridpack.INTEGRAL, *gridpack.CARDS
        outputs = [f"{self._home}/madgraph/{name}" for name in names]
        settings = _plain(self._recipe)[0]
        step = Step("integrate", self._recipe.name, settings, self._model, outputs, REVISION)
        if self._folder.is_done(step):
            return
        if self._placeholders:
            progress.note(
                f"{self._recipe.place}: {len(self._placeholders)} couplings that the model has on "
                f"as placeholders are set to zero, such as {self._placeholders[0]}"
            )
        with (
            self._folder.producing(step) as staging,
            progress.bar(step.label) as report,
            self._workshop() as shop,
        ):
            target = staging / self._home / "madgraph"
            gridpack.build_gridpack(self._recipe, self._generators, shop, threads, target, report)

    def order(self, index: int, events: int) -> ChunkOrder:
        home = (self._folder.path / self._home).absolute()
        return ChunkOrder(self._recipe, self._generators, home, events, self._recipe.seed(index))

    def keep(self, index: int, tree: bytes, chunk: Chunk) -> None:
        step = self._chunk_step(index)
        with self._folder.producing(step) as staging:
            (staging / step.outputs[0]).write_bytes(tree)
            (staging / step.outputs[1]).write_text(json.dumps(asdict(chunk)))

    def record(self, n_chunks: int) -> None:
        recipe, home = self._recipe, self._folder.path / self._home
        steps = [self._chunk_step(index) for index in range(n_chunks)]
        copies = {f"delphes/{i}-{card.name}": card for i, card in enumerate(self._detector_cards)}
        step = self._record_step
        step = replace(
            step,
            inputs=list(map(self._folder.output_digests, steps)),
            outputs=[*step.outputs, *(f"{self._home}/{name}" for name in ("pythia.cmnd", *copies))],
        )
        if self._folder.is_done(step):
            progress.skipped(step.label)
            return
        integral = gridpack.Integral.load(home / "madgraph" / gridpack.INTEGRAL)
        chunks = {Path(s.outputs[0]).name: self._counts(index) for index, s in enumerate(steps)}
        with self._folder.producing(step) as staging:
            target = staging / self._home
            for name, card in copies.items():
                shutil.copyfile(card, target / name)
            pythia = cards.pythia_card(recipe, recipe.seed(0), integral.matching)
            (target / "pythia.cmnd").write_text(pythia)
            names = [*(f"madgraph/{name}" for name in gridpack.CARDS), "pythia.cmnd", *copies]
            versions = self._generators.versions
            write_record(target / "sample.json", recipe, integral, chunks, names, versions)
        self._discard_outdated(n_chunks)

    def _discard_outdated(self, first: int) -> None:
        """Spare chunks are kept for a larger `events`, unless other settings made them."""
        for counts in (self._folder.path / self._home / "counts").glob("[0-9]" * 5 + ".json"):
            step = self._chunk_step(int(counts.stem))
            if int(counts.stem) >= first and not self._folder.is_done(step):
                self._folder.discard(step)
        (self._folder.path / self._home / FAILED_LOG).unlink(missing_ok=True)
