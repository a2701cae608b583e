"""A sample's events in the signal regions, normalised to its cross section."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fourtop import _core
from fourtop.config import Analysis, Sample
from fourtop.errors import DataError, MorphingError
from fourtop.selection.cutflow import CutFlow
from fourtop.selection.events import Events
from fourtop.selection.events_file import EventsFile
from fourtop.theory.morphing import Morphing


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


def load_samples(analysis: Analysis, paths: dict[str, Path]) -> list[SelectedSample]:
    """The samples in order of name, so that no result depends on their order in the file."""
    selection = analysis.selection.selection()
    samples = [
        load_sample(name, sample, EventsFile(paths[name]), selection)
        for name, sample in sorted(analysis.samples.items())
    ]
    counted = [sample for sample in samples if sample.role != "morphing"]
    for a, b in itertools.combinations(counted, 2):
        if shared := len(np.intersect1d(a.events.keys, b.events.keys, assume_unique=True)):
            raise DataError(
                f"samples.{a.name}.files and samples.{b.name}.files have {shared} selected events "
                "in common; each event belongs to one sample"
            )
    return samples


def load_sample(
    name: str, sample: Sample, file: EventsFile, selection: _core.Selection
) -> SelectedSample:
    total = sample.sum_of_weights or file.cutflow.sum_of_weights
    if total <= 0:
        raise DataError(
            f"samples.{name}: Event.Weight sums to {total:g} over {', '.join(sample.files)}, "
            "so the events cannot be normalised; give `sum_of_weights`"
        )
    scale = sample.cross_section * sample.k_factor * sample.filter_efficiency / total
    events = file.events()
    summary = _core.summarise(events, selection)
    rows = np.argsort(events.keys)
    rows = rows[summary["region"][rows] >= 0]
    return SelectedSample(
        name,
        sample.role,
        events.take(rows),
        summary[rows],
        scale * file.column("weight")[rows].astype(np.float64),
        scale * _point_weights(name, sample, file, rows),
        file.cutflow,
        scale,
    )


def _point_weights(
    name: str, sample: Sample, file: EventsFile, rows: NDArray[np.int64]
) -> NDArray[np.float64]:
    if not sample.weights:
        return np.empty((len(rows), 0))
    counts = file.column("n_weights")
    if len(wrong := np.flatnonzero(counts != len(sample.weights))):
        raise DataError(
            f"{file.origin(wrong[0])}: Weight.Weight has {counts[wrong[0]]} entries, but "
            f"samples.{name}.weights lists {len(sample.weights)} points; list one for each entry"
        )
    weights = file.column("weights").reshape(-1, len(sample.weights))[rows].astype(np.float64)
    try:
        Morphing(sample.weights).check(weights)
    except MorphingError as error:
        raise MorphingError(f"samples.{name}.weights: {error}") from None
    return weights
