"""One sample's chunks and record in the run's folder, wherever its hard events are from."""

import json
import shutil
import threading
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from pathlib import Path

from fourtop.config import EventGoal, SimulatedSample
from fourtop.errors import ConfigError
from fourtop.presets.detectors import OWN_DETECTORS, detector_cards, with_sourced_cards
from fourtop.presets.processes import TypicalCost
from fourtop.runtime import progress
from fourtop.simulation.chunk import FAILED_LOG, Chunk, ChunkOrder, check_detector
from fourtop.simulation.forecast import Forecast
from fourtop.simulation.gridpack import Integral
from fourtop.simulation.programs import Generators, Workshop, workshop
from fourtop.simulation.recipe import AnyRecipe, shower_settings
from fourtop.simulation.record import write_record
from fourtop.simulation.selected import SelectedSums
from fourtop.storage.code_versions import file_digest
from fourtop.storage.run_folder import RunFolder, Step

REVISION = 1
"""Stands for the code in the stamps of integrations and chunks, so that no upgrade costs users
their events unless it must. Raise it when the same recipe comes to give other physics."""

_CHUNKS_TO_MEASURE = 5
_BYTES_PER_EVENT, _BYTES_PER_WEIGHT = 500, 4


def record_step(recipe: AnyRecipe) -> Step:
    """What later stages know of a sample. They may run where there are no generators or trees."""
    sample = recipe.sample
    size: object = sample.events if isinstance(sample, SimulatedSample) else sample.cross_section
    if isinstance(size, EventGoal):
        size = [size.effective, recipe.cuts.model_dump()]
    shower = shower_settings(replace(recipe.shower, is_weighted=False))
    settings = [[recipe.hard_settings(), shower], size, sample.k_factor]
    settings += [sample.sampling] * bool(sample.sampling)
    return Step("simulate", recipe.name, settings, None, [f"samples/{recipe.name}/sample.json"])


class SampleWork(ABC):
    """`source` stands for the hard events among each chunk's inputs."""

    def __init__(
        self, recipe: AnyRecipe, generators: Generators, folder: RunFolder, source: object
    ) -> None:
        self._recipe, self._generators, self._folder = recipe, generators, folder
        self._record_step = record_step(recipe)
        self._home = f"samples/{recipe.name}"
        card, *own_cards = detector_cards(recipe.shower.detector, generators.stock_cards)
        try:
            self._detector_cards = [*with_sourced_cards(card), *own_cards]
        except OSError as error:
            ours = ", ".join(map(json.dumps, OWN_DETECTORS))
            raise ConfigError(
                f"{recipe.analysis_path}: simulation.detector: {error.filename}: "
                f"{error.strerror}; give {ours} or a Delphes card"
            ) from None
        self._inputs = [source, generators.versions, *map(file_digest, self._detector_cards)]
        # Looking at a chunk reads all of it, so what is found is kept.
        self._finished: dict[int, int | None] = {}
        self._selected: dict[int, SelectedSums] = {}

    @abstractmethod
    def is_prepared(self) -> bool: ...

    @abstractmethod
    def prepare(self, threads: int) -> None:
        """Does what must come before any chunk, unless it is done."""

    @abstractmethod
    def _orders(self) -> list[ChunkOrder]:
        """Of all chunks, as far as is known yet."""

    @abstractmethod
    def _integral(self, chunks: list[Chunk]) -> Integral: ...

    def _own_cards(self) -> list[str]:
        """Those that `prepare` has left, from the sample's folder."""
        return []

    def _typical_cost(self) -> TypicalCost:
        return TypicalCost()

    def _preparing_seconds(self) -> float:
        return 0

    def _expected_events(self) -> int:
        """The hard events of the whole sample."""
        return sum(order.events for order in self._orders())

    def due(self) -> dict[int, ChunkOrder]:
        orders = enumerate(self._orders())
        return {i: order for i, order in orders if self._finished_events(i) != order.events}

    def _order(self, index: int, events: int) -> ChunkOrder:
        home = (self._folder.path / self._home).absolute()
        return ChunkOrder(self._recipe, self._generators, home, events, self._recipe.seed(index))

    def _step_with(self, index: int, is_weighted: bool) -> Step:
        outputs = [f"{self._home}/chunk{index:05}.root", f"{self._home}/counts/{index:05}.json"]
        shower = shower_settings(replace(self._recipe.shower, is_weighted=is_weighted))
        subject, settings = f"{self._recipe.name} {index}", [self._recipe.hard_settings(), shower]
        return Step("chunk", subject, settings, self._inputs, outputs, REVISION)

    def _is_finished(self, index: int) -> bool:
        """Plain and weighted chunks mix without bias, so either will do unless one is asked for."""
        usual = self._recipe.shower.is_weighted
        kinds = [usual] if self._recipe.sample.sampling else dict.fromkeys([usual, False])
        return any(self._folder.is_done(self._step_with(index, kind)) for kind in kinds)

    def _paths(self, index: int) -> list[Path]:
        """Of a chunk's tree and its counts."""
        return [self._folder.path / name for name in self._step_with(index, False).outputs]

    def _finished_events(self, index: int) -> int | None:
        if index not in self._finished:
            is_finished = self._is_finished(index)
            self._finished[index] = (
                Chunk.load(self._paths(index)[1]).events if is_finished else None
            )
        return self._finished[index]

    def _selected_in(self, index: int) -> SelectedSums:
        if index not in self._selected:
            self._selected[index] = SelectedSums.of_tree(self._paths(index)[0], self._recipe.cuts)
        return self._selected[index]

    def _workshop(self) -> AbstractContextManager[Workshop]:
        log = self._folder.path / self._home / FAILED_LOG
        return workshop(self._recipe.place, log, threading.Event())

    def check_detector(self) -> None:
        if isinstance(self._recipe.shower.detector, Path) or self._recipe.shower.branches:
            with self._workshop() as shop:
                check_detector(self._recipe, self._generators, shop)

    def keep(self, index: int, tree: bytes, chunk: Chunk) -> None:
        step = self._step_with(index, chunk.is_weighted)
        with self._folder.producing(step) as staging:
            (staging / step.outputs[0]).write_bytes(tree)
            (staging / step.outputs[1]).write_text(json.dumps(asdict(chunk)))
        self._finished[index] = chunk.events

    def _card_copies(self) -> dict[str, Path]:
        return {f"delphes/{i}-{card.name}": card for i, card in enumerate(self._detector_cards)}

    def _whole_record_step(self, n_chunks: int) -> Step:
        steps = (self._step_with(index, False) for index in range(n_chunks))
        cards = (f"{self._home}/{name}" for name in ("pythia.cmnd", *self._card_copies()))
        return replace(
            self._record_step,
            inputs=list(map(self._folder.output_digests, steps)),
            outputs=[*self._record_step.outputs, *cards],
        )

    def record(self) -> None:
        orders = self._orders()
        step = self._whole_record_step(len(orders))
        if self._folder.is_done(step):
            progress.skipped(step.label)
            return
        paths = map(self._paths, range(len(orders)))
        chunks = {tree.name: Chunk.load(counts) for tree, counts in paths}
        integral = self._integral(list(chunks.values()))
        with self._folder.producing(step) as staging:
            target = staging / self._home
            for name, card in self._card_copies().items():
                shutil.copyfile(card, target / name)
            (target / "pythia.cmnd").write_text(orders[0].pythia_card())
            cards = [*self._own_cards(), "pythia.cmnd", *self._card_copies()]
            versions = self._generators.versions
            write_record(target / "sample.json", self._recipe, integral, chunks, cards, versions)
        self._discard_outdated(len(orders))

    def _discard_outdated(self, first: int) -> None:
        """Spare chunks are kept for a larger `events`, unless other settings made them."""
        for counts in (self._folder.path / self._home / "counts").glob("[0-9]" * 5 + ".json"):
            index = int(counts.stem)
            if index >= first and not self._is_finished(index):
                self._folder.discard(self._step_with(index, False))
        (self._folder.path / self._home / FAILED_LOG).unlink(missing_ok=True)

    def forecast(self) -> Forecast:
        is_prepared, orders, due = self.is_prepared(), self._orders(), self.due()
        finished = [index for index in range(len(orders)) if index not in due]
        total = self._expected_events()
        missing = total - sum(orders[index].events for index in finished)
        cost = self._typical_cost()
        seconds, share = cost.event_seconds, cost.selected_share
        size: float = _BYTES_PER_EVENT + _BYTES_PER_WEIGHT * len(self._recipe.shower.points)
        if measured := finished[-_CHUNKS_TO_MEASURE:]:
            chunks = [Chunk.load(self._paths(index)[1]) for index in measured]
            events = sum(chunk.events for chunk in chunks)
            seconds = sum(chunk.seconds for chunk in chunks) / events or seconds
            size = sum(self._paths(index)[0].stat().st_size for index in measured) / events
            share = sum(self._selected_in(index).events for index in measured) / events
        is_whole = is_prepared and not due
        return Forecast(
            self._recipe.name,
            integrates=not is_prepared and self._preparing_seconds() > 0,
            events=missing,
            core_seconds=missing * seconds + (0 if is_prepared else self._preparing_seconds()),
            megabytes=1e-6 * missing * size,
            selected=None if share is None else share * total,
            is_measured=bool(measured),
            is_due=not (is_whole and self._folder.is_done(self._whole_record_step(len(orders)))),
        )
