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
from fourtop.errors import DataError, MorphingError
from fourtop.ragged import offsets_of, take_rows
from fourtop.selection.cutflow import CutFlow
from fourtop.selection.events import Events
from fourtop.selection.events_file import EventsFile
from fourtop.selection.variations import with_scaled_jets
from fourtop.theory.weighted import MORPHINGS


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
    """The entries of the sample's Weight.Weight that systematics read, and the key that says so."""
    sample, settings = analysis.samples[name], analysis.systematics
    scales = len(sample.weights) + np.arange(len(sample.scale_weights) * settings.scales)
    return dict.fromkeys(scales.tolist(), f"samples.{name}.scale_weights") | {
        entry: f"systematics.weights.{key}"
        for key, variation in settings.weights.items()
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
    total = sample.sum_of_weights or file.cutflow.sum_of_weights
    if total <= 0:
        raise DataError(
            f"samples.{name}: Event.Weight sums to {total:g} over {', '.join(sample.files)}, "
            "so the events cannot be normalised; give `sum_of_weights`"
        )
    scale = sample.cross_section * sample.k_factor * sample.filter_efficiency / total
    events = file.events() if jet_scale == 1 else with_scaled_jets(file.events(), jet_scale)
    summary = _core.summarise(events, selection)
    order = np.argsort(events.keys)
    rows, n_varied = order[summary["region"][order] >= 0], max(varied, default=-1) + 1
    inclusive = None
    stored = float(file.column("weight").sum(dtype=np.float64))
    if sample.role in HYPOTHESES and jet_scale == 1 and math.isclose(stored, total, rel_tol=1e-3):
        weights = _point_weights(name, sample, file, order, n_varied)
        weights *= scale / sample.filter_efficiency
        inclusive = Inclusive(weights, file.top_pair_masses()[order])
    return SelectedSample(
        name,
        sample.role,
        events.take(rows),
        summary[rows],
        scale * file.column("weight")[rows].astype(np.float64),
        scale * _point_weights(name, sample, file, rows, n_varied),
        file.cutflow,
        scale,
        file.column("four_top_mass")[rows].astype(np.float64),
        file.column("jet_flavour")[take_rows(events.jet_offsets, rows)[0]],
        _weight_ratios(file, rows, varied),
        inclusive,
    )


def _weight_ratios(
    file: EventsFile, rows: NDArray[np.int64], varied: Mapping[int, str]
) -> dict[int, NDArray[np.float64]]:
    if not varied:
        return {}
    counts, stored, own = file.column("n_weights"), file.column("weights"), file.column("weight")
    if len(short := np.flatnonzero(counts <= max(varied))):
        raise DataError(
            f"{file.origin(short[0])}: Weight.Weight has {counts[short[0]]} entries, but "
            f"{varied[max(varied)]} needs entry {max(varied)}, counted from 0"
        )
    starts, own = offsets_of(counts)[rows], own[rows].astype(np.float64)
    return {
        entry: np.divide(stored[starts + entry], own, out=np.ones(len(rows)), where=own != 0)
        for entry in varied
    }


def _point_weights(
    name: str, sample: Sample, file: EventsFile, rows: NDArray[np.int64], n_varied: int
) -> NDArray[np.float64]:
    if not sample.weights:
        return np.empty((len(rows), 0))
    counts = file.column("n_weights")
    n_points, n_scales = len(sample.weights), len(sample.scale_weights)
    # Entries beyond the listed ones are a mistake, unless the user's own variations name some.
    has_others = n_varied > n_points + n_scales
    if len(
        wrong := np.flatnonzero(counts < n_points if has_others else counts != n_points + n_scales)
    ):
        scales = f" and `scale_weights` {n_scales} more" if n_scales else ""
        raise DataError(
            f"{file.origin(wrong[0])}: Weight.Weight has {counts[wrong[0]]} entries, but "
            f"samples.{name}.weights lists {n_points} points{scales}; list one for each entry"
        )
    places = offsets_of(counts)[rows, None] + np.arange(n_points)
    weights: NDArray[np.float64] = file.column("weights")[places].astype(np.float64)
    try:
        MORPHINGS[sample.role](sample.weights).check(weights)
    except MorphingError as error:
        raise MorphingError(f"samples.{name}.weights: {error}") from None
    return weights
