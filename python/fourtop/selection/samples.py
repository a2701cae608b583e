"""A sample's events in the signal regions, normalised to its cross section."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fourtop import _core
from fourtop.config import HYPOTHESES, Analysis, Sample
from fourtop.errors import DataError
from fourtop.ragged import take_rows
from fourtop.selection.cutflow import CutFlow
from fourtop.selection.events import Events
from fourtop.selection.events_file import EventsFile
from fourtop.selection.stored_weights import StoredWeights
from fourtop.selection.variations import with_scaled_jets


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
    summary: NDArray[np.void]  # region, n_jets, n_b_jets, ht
    weights: NDArray[np.float64]
    point_weights: NDArray[np.float64]  # a column for each morphing point
    cutflow: CutFlow
    fb_per_weight: float
    four_top_mass: NDArray[np.float64]
    jet_flavours: NDArray[np.int32]  # for each of `events.jets`
    scale_ratios: NDArray[np.float64]  # to Event.Weight; a row for each of `scale_weights`
    weight_ratios: dict[int, NDArray[np.float64]]  # to Event.Weight, by entry of Weight.Weight
    inclusive: Inclusive | None = None  # of a hypothesis's sample, if its files lack no event

    @property
    def is_expected(self) -> bool:
        """Whether it is a part of what the SM expects."""
        return self.role in ("signal", "background")


def load_samples(
    analysis: Analysis, paths: dict[str, Path], jet_scale: float = 1
) -> list[SelectedSample]:
    """The samples in order of name, so that no result depends on their order in the file."""
    selection = analysis.selection.selection()
    samples = [
        load_sample(
            name, sample, EventsFile(paths[name]), selection, jet_scale, _varied(analysis, name)
        )
        for name, sample in sorted(analysis.samples.items())
    ]
    counted = [sample for sample in samples if sample.is_expected]
    for a, b in itertools.combinations(counted, 2):
        if shared := len(np.intersect1d(a.events.keys, b.events.keys, assume_unique=True)):
            raise DataError(
                f"samples.{a.name}.files and samples.{b.name}.files have {shared} selected events "
                "in common; each event belongs to one sample"
            )
    return samples


def load_data(analysis: Analysis, path: Path) -> SelectedSample:
    """Every event weighs 1."""
    listed = Sample(role="background", files=analysis.data_files, cross_section=1, sum_of_weights=1)
    data = load_sample("data", listed, EventsFile(path), analysis.selection.selection())
    return replace(data, role="data", weights=np.ones(len(data.events)))


def _varied(analysis: Analysis, name: str) -> dict[int, str]:
    """The entries of Weight.Weight that the user's variations read, and the key that says so."""
    return {
        entry: f"systematics.weights.{key}"
        for key, variation in analysis.systematics.weights.items()
        for entry in (variation.up, variation.down)
        if name in variation.samples and entry is not None
    }


def load_sample(
    name: str,
    sample: Sample,
    file: EventsFile,
    selection: _core.Selection,
    jet_scale: float = 1,
    varied: Mapping[int, str] = {},
) -> SelectedSample:
    total = sample.sum_of_weights or file.metadata["generated_sum_of_weights"]
    total = total or file.cutflow.sum_of_weights
    if total <= 0:
        raise DataError(
            f"samples.{name}: Event.Weight sums to {total:g} over {', '.join(sample.files):.300}, "
            "so the events cannot be normalised; give `sum_of_weights`"
        )
    scale = sample.cross_section * sample.k_factor * sample.filter_efficiency / total
    events = file.events() if jet_scale == 1 else with_scaled_jets(file.events(), jet_scale)
    summary = _core.summarise(events, selection)
    order = np.argsort(events.keys)
    rows, listed = order[summary["region"][order] >= 0], StoredWeights(name, sample, file, varied)
    inclusive = None
    stored = float(file.column("weight").sum(dtype=np.float64))
    if sample.role in HYPOTHESES and jet_scale == 1 and math.isclose(stored, total, rel_tol=1e-3):
        weights = listed.points(order) * (scale / sample.filter_efficiency)
        inclusive = Inclusive(weights, file.top_pair_masses()[order])
    return SelectedSample(
        name,
        sample.role,
        events.take(rows),
        summary[rows],
        scale * file.column("weight")[rows].astype(np.float64),
        scale * listed.points(rows),
        file.cutflow,
        scale,
        file.column("four_top_mass")[rows].astype(np.float64),
        file.column("jet_flavour")[take_rows(events.jet_offsets, rows)[0]],
        listed.scale_ratios(rows),
        dict(zip(varied, listed.ratios(rows, np.array(list(varied), np.int64)), strict=True)),
        inclusive,
    )
