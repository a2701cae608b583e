"""Samples joined with a tagger's scores."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Split
from fourtop.errors import DataError
from fourtop.inference.systematics import Ratios
from fourtop.selection.samples import SelectedSample
from fourtop.training import folds
from fourtop.training.scores import Scores


@dataclass(frozen=True)
class ScoredSample:
    """The events that enter the fit, weighted (in fb) to stand for the whole sample.

    Besides the roles of the analysis file there are "data", and "template" for the user's estimate
    of a background. An event in a control region has the score 0. Without a tagger, all others
    have 1.
    """

    name: str
    role: str
    scores: NDArray[np.float64]
    axis: NDArray[np.float64]  # the fit's second
    above_threshold: NDArray[np.bool]
    summary: NDArray[np.void]
    weights: NDArray[np.float64]
    point_weights: NDArray[np.float64]
    four_top_mass: NDArray[np.float64]
    keys: NDArray[np.uint64]
    ratios: Ratios = field(default_factory=dict)

    def where(self, chosen: NDArray[np.bool]) -> "ScoredSample":
        if chosen.all():
            return self
        columns = {name: getattr(self, name)[chosen] for name in _COLUMNS}
        ratios = {name: pair[:, chosen] for name, pair in self.ratios.items()}
        return replace(self, ratios=ratios, **columns)

    def nominal(self) -> "ScoredSample":
        """The same events, without the weights of their variations and points."""
        return replace(self, point_weights=self.point_weights[:, :0], ratios={})

    def in_channel(self, channel: int | None = None) -> "ScoredSample":
        """By its index among the signal regions; None stands for all of those."""
        regions = self.summary["signal_region"]
        return self.where(regions >= 0 if channel is None else regions == channel)


_COLUMNS = [column.name for column in fields(ScoredSample)][2:-1]
Varied = Mapping[str, tuple[list[ScoredSample], list[ScoredSample]]]
"""For each variation of objects: the samples with it up, and down."""


@dataclass(frozen=True)
class ScoredEvents:
    """All events, as one tagger sees them."""

    tagger: str
    scores: Scores | None
    samples: list[ScoredSample]
    varied: Varied = field(default_factory=dict)
    data: ScoredSample | None = None


def _rows(sample: SelectedSample, scores: Scores) -> NDArray[np.void]:
    rows = scores.samples[sample.name]
    if not np.array_equal(rows["key"], sample.events.keys[sample.summary["signal_region"] >= 0]):
        raise DataError(
            f"samples.{sample.name}: its scores are of other events; run `fourtop train`"
        )
    return rows


def join(
    sample: SelectedSample, scores: Scores | None, axis: Scores | None, split: Split, ratios: Ratios
) -> ScoredSample:
    """Without a learned axis, the second is H_T."""
    is_tagged, count = sample.summary["signal_region"] >= 0, len(sample.events)
    values, second = is_tagged.astype(float), sample.summary["ht"].copy()
    above, is_kept, shares = is_tagged.copy(), np.ones(count, bool), np.ones(count)
    if scores:
        rows = _rows(sample, scores)
        values[is_tagged] = rows["score"]
        above[is_tagged] = rows["score"] >= np.take(scores.thresholds, rows["fold"])
        is_kept[is_tagged] = rows["fold"] != folds.UNSCORED
        shares[is_tagged] = 1 if sample.role == "data" else folds.scored_share(split)
    if axis:
        second[~is_tagged], second[is_tagged] = 0, _rows(sample, axis)["score"]
    return ScoredSample(
        sample.name,
        sample.role,
        values,
        second,
        above,
        sample.summary,
        sample.weights / shares,
        sample.point_weights / shares[:, None] if np.any(shares != 1) else sample.point_weights,
        sample.four_top_mass,
        sample.events.keys,
        ratios,
    ).where(is_kept)


def by_name(samples: Iterable[ScoredSample], name: str) -> ScoredSample:
    return next(sample for sample in samples if sample.name == name)


def concatenated(samples: Sequence[ScoredSample]) -> ScoredSample:
    """Their events together. The samples must be `nominal`, since their points may differ."""
    joined: dict[str, Any] = {c: np.concatenate([getattr(s, c) for s in samples]) for c in _COLUMNS}
    return replace(samples[0], **joined)


def pooled(samples: Iterable[ScoredSample], *roles: str) -> ScoredSample:
    """The events of these roles in the signal regions, under the name of the first role."""
    chosen = [sample.nominal().in_channel() for sample in samples if sample.role in roles]
    return replace(concatenated(chosen), name=roles[0])
