"""Samples joined with a tagger's scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Split
from fourtop.errors import DataError
from fourtop.selection.samples import SelectedSample
from fourtop.training import folds
from fourtop.training.scores import Scores


@dataclass(frozen=True)
class ScoredSample:
    """The events that have a score, weighted (in fb) to stand for the whole sample."""

    name: str
    role: str
    scores: NDArray[np.float64]
    above_threshold: NDArray[np.bool]
    summary: NDArray[np.void]
    weights: NDArray[np.float64]
    point_weights: NDArray[np.float64]


def join(sample: SelectedSample, scores: Scores, split: Split) -> ScoredSample:
    rows = scores.samples[sample.name]
    if not np.array_equal(rows["key"], sample.events.keys):
        raise DataError(
            f"samples.{sample.name}: its scores are of other events; run `fourtop train`"
        )
    scored = rows["fold"] != folds.UNSCORED
    rows, share = rows[scored], folds.scored_share(split)
    return ScoredSample(
        sample.name,
        sample.role,
        rows["score"],
        rows["score"] >= np.take(scores.thresholds, rows["fold"]),
        sample.summary[scored],
        sample.weights[scored] / share,
        sample.point_weights[scored] / share,
    )


def pooled(samples: list[ScoredSample], role: str) -> ScoredSample:
    """All the samples of one role, as one."""
    chosen = [sample for sample in samples if sample.role == role]
    columns = "scores", "above_threshold", "summary", "weights", "point_weights"
    return ScoredSample(
        role, role, *(np.concatenate([getattr(s, c) for s in chosen]) for c in columns)
    )
