"""The work for a sample that MadGraph generates: its integration, and how many chunks it needs."""

import math
import shutil
import sys
from typing import override

from fourtop.config import EventGoal
from fourtop.config.samples import EVENTS_MAX
from fourtop.errors import ConfigError
from fourtop.presets.processes import TypicalCost
from fourtop.runtime import progress
from fourtop.simulation import gridpack
from fourtop.simulation.chunk import Chunk, ChunkOrder
from fourtop.simulation.integration_cache import cached_integration, keep_integration
from fourtop.simulation.programs import Generators
from fourtop.simulation.recipe import SampleRecipe, model_files
from fourtop.simulation.sample_work import REVISION, SampleWork, record_step
from fourtop.simulation.selected import SelectedSums
from fourtop.simulation.user_model import for_its_model, placeholders
from fourtop.storage.code_versions import file_digest
from fourtop.storage.run_folder import RunFolder, Step

_FIRST_CHUNKS = 2
_LARGEST_GROWTH = 10  # of a sample in one round, since few selected events tell little
_HOPELESS_EVENTS = 50_000  # without a selected one
_EFFECTIVE_SHARE = 0.6  # of the selected events, typically


class ProcessWork(SampleWork):
    _recipe: SampleRecipe

    def __init__(
        self, asked: SampleRecipe, generators: Generators, folder: RunFolder, chunk_events: int
    ) -> None:
        recipe = for_its_model(asked, generators.madgraph)
        self._placeholders, densities = placeholders(recipe), gridpack.densities_of(recipe)
        files = [*model_files(recipe), *([densities.grid, densities.info] if densities else [])]
        model = [generators.versions["madgraph"], *map(file_digest, files), *self._placeholders]
        super().__init__(recipe, generators, folder, model)
        self._record_step = record_step(asked)
        self._chunk_events = chunk_events

        names = gridpack.PACK, gridpack.INTEGRAL, *gridpack.CARDS
        outputs = [f"{self._home}/madgraph/{name}" for name in names]
        settings = recipe.hard_settings()
        self._integration = Step("integrate", recipe.name, settings, model, outputs, REVISION)
        # A gridpack holds programs, which need the libraries that they were built with.
        built_with = [str(generators.madgraph), sys.prefix]
        self._cached = cached_integration(
            [settings | {"seed": None}, model, recipe.process.survey, REVISION, built_with]
        )

    @override
    def is_prepared(self) -> bool:
        return self._folder.is_done(self._integration)

    @override
    def prepare(self, threads: int) -> None:
        if self.is_prepared():
            return
        if self._placeholders:
            progress.note(
                f"{self._recipe.place}: {len(self._placeholders)} couplings that the model has on "
                f"as placeholders are set to zero, such as {self._placeholders[0]}"
            )
        with self._folder.producing(self._integration) as staging:
            target = staging / self._home / "madgraph"
            if self._cached.is_dir():
                shutil.copytree(self._cached, target, dirs_exist_ok=True)
                progress.note(f"{self._integration.label}: reused from {self._cached.parent}")
                return
            with progress.bar(self._integration.label) as report, self._workshop() as shop:
                generators = self._generators
                gridpack.build_gridpack(self._recipe, generators, shop, threads, target, report)
            keep_integration(target, self._cached)

    @override
    def _orders(self) -> list[ChunkOrder]:
        asked = self._recipe.sample.events
        sizes = self._sizes_for(asked) if isinstance(asked, EventGoal) else self._sizes_of(asked)
        return [self._order(index, size) for index, size in enumerate(sizes)]

    def _sizes_of(self, events: int) -> list[int]:
        """A finished chunk keeps its size."""
        sizes: list[int] = []
        while events:
            finished = self._finished_events(len(sizes))
            fits = finished is not None and finished <= events
            sizes.append(finished if finished and fits else min(self._chunk_events, events))
            events -= sizes[-1]
        return sizes

    def _finished_toward(self, goal: EventGoal) -> tuple[list[int], float]:
        """The sizes of the fewest first chunks that reach it, or of all that are finished, and
        their effective events. So the sample does not depend on how many chunks ran at once."""
        sizes, sums = list[int](), SelectedSums()
        while sums.effective < goal.effective and (size := self._finished_events(len(sizes))):
            sums += self._selected_in(len(sizes))
            sizes.append(size)
        return sizes, sums.effective

    def _sizes_for(self, goal: EventGoal) -> list[int]:
        sizes, effective = self._finished_toward(goal)
        made = sum(sizes)
        if effective >= goal.effective:
            return sizes
        needed = made * goal.effective / effective if effective else math.inf
        if made >= _HOPELESS_EVENTS and needed > EVENTS_MAX:
            raise ConfigError(
                f"{self._recipe.place}.events: {made:,} hard events gave {effective:.3g} effective "
                f"selected ones, so {goal.effective:,} need over {EVENTS_MAX:,}; ask for fewer"
            )
        more = math.ceil((min(needed, _LARGEST_GROWTH * made) - made) / self._chunk_events)
        indices = range(len(sizes), len(sizes) + (max(more, 1) if made else _FIRST_CHUNKS))
        return [*sizes, *(self._finished_events(i) or self._chunk_events for i in indices)]

    @override
    def _expected_events(self) -> int:
        goal, planned = self._recipe.sample.events, super()._expected_events()
        if not isinstance(goal, EventGoal):
            return planned
        sizes, effective = self._finished_toward(goal)
        typical = _EFFECTIVE_SHARE * (self._typical_cost().selected_share or 0)
        share = effective / sum(sizes) if effective else typical
        return max(planned, round(goal.effective / share) if share else 0)

    @override
    def _integral(self, chunks: list[Chunk]) -> gridpack.Integral:
        return gridpack.Integral.load(self._folder.path / self._integration.outputs[1])

    @override
    def _own_cards(self) -> list[str]:
        return [f"madgraph/{name}" for name in gridpack.CARDS]

    @override
    def _typical_cost(self) -> TypicalCost:
        recipe = self._recipe
        is_usual = recipe.cuts.name == "cms" and recipe.shower.is_weighted
        return recipe.process.typical_cost(recipe.sample.extra_jets, knows_share=is_usual)

    @override
    def _preparing_seconds(self) -> float:
        return 0 if self._cached.is_dir() else self._typical_cost().integration_seconds
