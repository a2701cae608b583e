"""The models that an analysis trains, and what each depends on. No torch."""

import os
from dataclasses import dataclass

from fourtop.config import Analysis, Tagger
from fourtop.config.recipes import recipe_for
from fourtop.storage.layout import AXIS, at_mass
from fourtop.theory.coefficients import CONTACT
from fourtop.theory.scalar import ScalarMorphing

_NORMALISATION = {"role", "cross_section", "k_factor", "filter_efficiency", "sum_of_weights"}


@dataclass(frozen=True)
class Network:
    name: str
    tagger: Tagger | None  # None for one of training/ratios.py
    settings: list[object]
    masses: tuple[float, ...] = ()  # at which it scores the events, if it reads one

    @property
    def scores(self) -> dict[str, float | None]:
        """The name of each set of its scores, and its mass."""
        return {at_mass(self.name, mass): mass for mass in self.masses} or {self.name: None}


def torchrun_rank() -> int | None:
    """None outside torchrun. Rank 0 runs the stages, and the others only help to train."""
    return int(os.environ["RANK"]) if "TORCHELASTIC_RUN_ID" in os.environ else None


def training_settings(analysis: Analysis, tagger: Tagger, **changes: float) -> list[object]:
    return [
        analysis.model_dump(include={"seed", "hypergraph", "split"}),
        recipe_for(analysis, tagger).model_dump() | changes,
        {
            name: None if sample.weights else sample.model_dump(include=_NORMALISATION)
            for name, sample in sorted(analysis.samples.items())
        },
    ]


def networks(analysis: Analysis) -> list[Network]:
    def ratio(name: str, role: str, own: object, *masses: float) -> Network:
        sample = analysis.samples[analysis.named(role)[0]].model_dump(exclude={"files"})
        return Network(name, None, [*training_settings(analysis, "hgnn"), sample, own], masses)

    found = [Network(name, name, training_settings(analysis, name)) for name in analysis.taggers]
    if analysis.learns_axis:
        found.append(ratio(AXIS, "morphing", [c for c in analysis.coefficients if c in CONTACT]))
    if analysis.named("hhat"):
        found.append(ratio("hhat", "hhat", analysis.hhat.model_dump()))
    if analysis.named("scalar"):
        masses = ScalarMorphing(analysis.points("scalar")).masses
        found.append(ratio("scalar", "scalar", analysis.scalar.benchmark_width, *masses))
    return found
