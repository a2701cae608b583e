"""The work for a sample that starts from the user's Les Houches or HepMC files."""

import math
from dataclasses import replace
from typing import override

from fourtop.errors import ConfigError
from fourtop.presets.processes import TypicalCost
from fourtop.runtime import progress
from fourtop.simulation import supplied
from fourtop.simulation.chunk import Chunk, ChunkOrder
from fourtop.simulation.gridpack import INTEGRAL, Integral
from fourtop.simulation.programs import Generators
from fourtop.simulation.recipe import SuppliedRecipe
from fourtop.simulation.sample_work import REVISION, SampleWork
from fourtop.storage.inputs import fingerprint
from fourtop.storage.run_folder import RunFolder, Step

_DETECTOR_SECONDS = 0.008  # for an event, with its reading


class LesHouchesWork(SampleWork):
    _recipe: SuppliedRecipe

    def __init__(
        self, recipe: SuppliedRecipe, generators: Generators, folder: RunFolder, chunk_events: int
    ) -> None:
        self._files, self._chunk_events = supplied.files_of(recipe), chunk_events
        source = [*map(fingerprint, self._files), chunk_events]
        super().__init__(recipe, generators, folder, source)
        self._parts = f"{self._home}/lhe"
        outputs = [f"{self._parts}/{name}" for name in (supplied.PARTS, INTEGRAL)]
        settings = [recipe.hard_settings(), recipe.sample.cross_section is None]
        self._split = Step("split", recipe.name, settings, source, outputs, REVISION)

    @override
    def is_prepared(self) -> bool:
        return self._folder.is_done(self._split)

    @override
    def prepare(self, threads: int) -> None:
        if self.is_prepared():
            return
        with self._folder.producing(self._split) as staging, progress.bar(self._split.label) as bar:
            target = staging / self._parts
            supplied.split_les_houches(self._recipe, self._files, self._chunk_events, target, bar)

    @override
    def _orders(self) -> list[ChunkOrder]:
        parts = supplied.load_parts(self._folder.path / self._parts) if self.is_prepared() else []
        return [replace(self._order(i, part.events), part=part) for i, part in enumerate(parts)]

    @override
    def _expected_events(self) -> int:
        return super()._expected_events() or sum(map(supplied.guess_events, self._files))

    @override
    def _integral(self, chunks: list[Chunk]) -> Integral:
        stated = Integral.load(self._folder.path / self._parts / INTEGRAL)
        given = self._recipe.sample.cross_section
        return replace(stated, unmatched=[given, 0] if given else None)


class HepMcWork(SampleWork):
    _recipe: SuppliedRecipe

    def __init__(
        self, recipe: SuppliedRecipe, generators: Generators, folder: RunFolder, _chunk_events: int
    ) -> None:
        files = supplied.files_of(recipe)
        super().__init__(recipe, generators, folder, list(map(fingerprint, files)))
        self._parts = [supplied.hepmc_part(recipe, path) for path in files]

    @override
    def is_prepared(self) -> bool:
        return True

    @override
    def prepare(self, threads: int) -> None:
        pass

    @override
    def _orders(self) -> list[ChunkOrder]:
        return [
            replace(self._order(i, each.events), part=each) for i, each in enumerate(self._parts)
        ]

    @override
    def _typical_cost(self) -> TypicalCost:
        return TypicalCost(event_seconds=_DETECTOR_SECONDS)

    @override
    def _integral(self, chunks: list[Chunk]) -> Integral:
        if given := self._recipe.sample.cross_section:
            return Integral(given, 0, None, None)
        stated = [chunk.cross_section for chunk in chunks]
        if not all(0 < each < math.inf for each in stated):
            raise ConfigError(
                f"{self._recipe.files_place}: the files state no cross section; give the sample's "
                "`cross_section`"
            )
        supplied.require_one_process(self._recipe, stated)
        events = [chunk.hard_events for chunk in chunks]
        return Integral(math.sumprod(events, stated) / sum(events), 0, None, None)
