"""Samples joined with a tagger's scores."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Analysis, Split, Template
from fourtop.errors import ConfigError, DataError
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

    def with_estimates(self, analysis: Analysis) -> list[ScoredSample]:
        """The samples, and the user's own backgrounds."""
        estimates = (from_template(*named, self.samples) for named in analysis.templates.items())
        return [*self.samples, *estimates]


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


def pooled(samples: Iterable[ScoredSample], *roles: str) -> ScoredSample:
    """The events of these roles in the signal regions, without their variations and points."""
    chosen = [
        replace(sample, point_weights=sample.point_weights[:, :0], ratios={}).in_channel()
        for sample in samples
        if sample.role in roles
    ]
    joined: dict[str, Any] = {c: np.concatenate([getattr(s, c) for s in chosen]) for c in _COLUMNS}
    return replace(chosen[0], name=roles[0], **joined)


def from_template(name: str, template: Template, samples: list[ScoredSample]) -> ScoredSample:
    """Simulated backgrounds, reweighted to the user's rate in each range of the score."""
    alike = [s for s in samples if not template.like or s.name in template.like]
    events = pooled(alike, "background")
    ranges, wanted = np.digitize(events.scores, template.score_edges), np.array(template.rates)
    simulated = np.bincount(ranges, events.weights, len(wanted))
    if len(empty := np.flatnonzero((wanted > 0) & (simulated <= 0))):
        raise ConfigError(
            f"templates.{name}.rates[{empty[0]}]: no simulated background has such a score, so "
            "nothing gives the rest of its shape; join that range to its neighbour"
        )
    factors = np.divide(wanted, simulated, out=np.zeros_like(wanted), where=simulated > 0)
    return replace(events, name=name, role="template", weights=events.weights * factors[ranges])
