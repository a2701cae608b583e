"""A sample's events in the regions, normalised to its cross section."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fourtop import _core
from fourtop.config import Analysis, Input, Sample
from fourtop.config.responses import weighting_of
from fourtop.errors import DataError
from fourtop.selection.cutflow import CutFlow
from fourtop.selection.events import Events
from fourtop.selection.events_file import EventsFile
from fourtop.selection.ragged import take_rows
from fourtop.selection.stored_weights import StoredWeights
from fourtop.selection.variations import varied

_SAME_WEIGHT = 0.01  # A weight that was computed again may differ from the nominal one by this.


@dataclass(frozen=True)
class Inclusive:
    """Every event of a sample, before any cut. The weights sum to cross sections, in fb."""

    point_weights: NDArray[np.float64]
    top_pair_masses: NDArray[np.float32]

    def cross_section(self, mixture: NDArray[np.float64]) -> list[float]:
        """And its error from the number of events."""
        weights = self.point_weights @ mixture
        return [float(weights.sum()), float(math.sqrt(len(weights)) * weights.std())]


@dataclass(frozen=True)
class SelectedSample:
    """Events are sorted by key. Weights are in fb: times a luminosity, they are expected events."""

    name: str
    role: str
    events: Events
    summary: NDArray[np.void]  # as cpp/event/summary.hpp
    weights: NDArray[np.float64]  # of a signal or a background, at the SM point
    point_weights: NDArray[np.float64]  # a column for each morphing point
    cutflow: CutFlow
    fb_per_weight: float
    four_top_mass: NDArray[np.float64]
    jet_flavours: NDArray[np.int32]  # for each of `events.jets`
    scale_ratios: NDArray[np.float64]  # to Event.Weight; a row for each of `scale_weights`
    weight_ratios: dict[int, NDArray[np.float64]]  # to Event.Weight, by entry of Weight.Weight
    inclusive: Inclusive | None = None  # if it `needs_every_event`, and its files lack no event
    cross_section: float | None = None  # the SM's, with the K-factor, where it is known
    notes: list[str] = field(default_factory=list)  # on how its files were read
    has_tags: bool = True  # whether any jet of its files has one
    heaviest_origin: Callable[[], str] = str  # the file and entry of its largest weight

    @property
    def usual_weight(self) -> float:
        """The mean size, in the files' units."""
        return float(np.abs(self.weights).mean() / self.fb_per_weight) if len(self.weights) else 0

    @property
    def is_expected(self) -> bool:
        """Whether it is a part of what the SM expects."""
        return self.role in ("signal", "background")


def load_samples(
    analysis: Analysis,
    paths: dict[str, Path],
    variation: _core.Variation | None = None,
    has_control: bool = True,
) -> list[SelectedSample]:
    """The samples in order of name, so that no result depends on their order in the file."""
    samples = [
        load_sample(analysis, name, EventsFile(paths[name]), variation, has_control)
        for name in sorted(analysis.samples)
    ]
    counted = [sample for sample in samples if sample.is_expected]
    for a, b in itertools.combinations(counted, 2):
        if shared := len(np.intersect1d(a.events.keys, b.events.keys, assume_unique=True)):
            raise DataError(
                f"samples.{a.name}.files and samples.{b.name}.files have {shared} selected events "
                "in common; each event belongs to one sample"
            )
    return samples


def load_data(analysis: Analysis, path: Path, has_control: bool = True) -> SelectedSample:
    """Every event weighs 1."""
    listed = Sample(
        role="background",
        files=analysis.data_files,
        cross_section=1,
        sum_of_weights=1,
        input=Input(nominal_weight=0),
    )
    alone = Analysis(samples={"data": listed}, selection=analysis.selection)
    data = load_sample(alone, "data", EventsFile(path), has_control=has_control)
    return replace(data, role="data", weights=np.ones(len(data.events)))


def _varied_entries(analysis: Analysis, name: str) -> dict[int, str]:
    """The entries of Weight.Weight that the user's variations read, and the key that says so."""
    return {
        entry: f"systematics.weights.{key}"
        for key, variation in analysis.systematics.weights.items()
        for entry in (variation.up, variation.down)
        if name in variation.samples and entry is not None
    }


def _sum_of_weights(name: str, sample: Sample, file: EventsFile, input: Input) -> float:
    files, generated = f"{', '.join(sample.files):.300}", file.metadata["generated_sum_of_weights"]
    entry = file.metadata["nominal"]
    if sample.sum_of_weights and entry is not None and input.nominal_weight is None:
        raise DataError(
            f"samples.{name}.sum_of_weights: in {files}, Event.Weight is a variation, and the "
            f"nominal weight is entry {entry} of Weight.Weight; give that one's sum, and "
            f"`nominal_weight = {entry}` in the sample's `input`"
        )
    if file.metadata["is_nanoaod"] and not sample.sum_of_weights and generated is None:
        raise DataError(
            f"samples.{name}: {files} lacks Runs.genEventSumw, so nothing shows what a skim has "
            "removed; give `sum_of_weights`, over all generated events"
        )
    total: float = sample.sum_of_weights or generated or file.cutflow.sum_of_weights
    if total <= 0:
        raise DataError(
            f"samples.{name}: the weights sum to {total:g} over {files}, so the events cannot be "
            "normalised; are they 0 or negated?"
        )
    return total


def _notes(sample: Sample, file: EventsFile, listed: StoredWeights, input: Input) -> Iterator[str]:
    if file.metadata["nominal"] is not None and input.nominal_weight is None:
        yield (
            f"its Event.Weight is a variation that HepMC 2 has sorted to the front, so entry "
            f"{file.metadata['nominal']} of Weight.Weight is taken as the nominal weight"
        )
    if sample.weight_header:
        yield from sample.weight_header.notes
    if listed.lacks_scales:
        yield "its files lack some of the generator's scale weights, which are taken as 1"
    if file.metadata["lacks_jet_id"] and input.columns.get("Jet.Id") != "":
        yield "its files have no Jet_jetId, so no jet is dropped for its identification"


def load_sample(
    analysis: Analysis,
    name: str,
    file: EventsFile,
    variation: _core.Variation | None = None,
    has_control: bool = True,
) -> SelectedSample:
    """With the events of the control regions, or without."""
    sample, entries = analysis.samples[name], _varied_entries(analysis, name)
    input, weighting = sample.input or analysis.input, weighting_of(analysis, name)
    total = _sum_of_weights(name, sample, file, input)
    scale = sample.cross_section * sample.k_factor * sample.filter_efficiency / total
    events = varied(file.events(), variation) if variation else file.events()
    summary = _core.summarise(events, analysis.selection.selection())
    order = np.argsort(events.keys)
    rows = order[summary["region" if has_control else "signal_region"][order] >= 0]
    listed = StoredWeights(name, sample, file, entries, weighting)

    inclusive = None
    stored = float(file.column("weight").sum(dtype=np.float64))
    if sample.needs_every_event and not variation and math.isclose(stored, total, rel_tol=1e-3):
        weights = listed.points(order) * (scale / sample.filter_efficiency)
        inclusive = Inclusive(weights, file.top_pair_masses()[order])

    nominal, points = file.column("weight")[rows].astype(np.float64), listed.points(rows)
    cross_section: float | None = sample.cross_section * sample.k_factor
    if weighting and sample.is_expected:
        generated, nominal = nominal, points @ weighting.standard
        if not np.allclose(nominal, generated, rtol=_SAME_WEIGHT, atol=0):
            cross_section = inclusive.cross_section(weighting.standard)[0] if inclusive else None
    return SelectedSample(
        name,
        sample.role,
        events.take(rows),
        summary[rows],
        scale * nominal,
        scale * points,
        file.cutflow,
        scale,
        file.column("four_top_mass")[rows].astype(np.float64),
        file.column("jet_flavour")[take_rows(events.jet_offsets, rows)[0]],
        listed.scale_ratios(rows),
        dict(zip(entries, listed.ratios(rows, list(entries)), strict=True)),
        inclusive,
        cross_section,
        list(_notes(sample, file, listed, input)),
        file.metadata["has_tags"],
        functools.partial(_origin, file.path, rows[np.argsort(np.abs(nominal))[-1:]]),
    )


def _origin(path: Path, rows: NDArray[np.int64]) -> str:
    return EventsFile(path).origin(rows[0])
