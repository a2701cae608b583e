"""Samples joined with a tagger's scores."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Split, Template
from fourtop.errors import ConfigError, DataError
from fourtop.inference.systematics import Ratios
from fourtop.selection.samples import SelectedSample
from fourtop.training import folds
from fourtop.training.scores import Scores


@dataclass(frozen=True)
class ScoredSample:
    """The events that have a score, weighted (in fb) to stand for the whole sample.

    Besides the roles of the analysis file there are "data", and "template" for the user's estimate
    of a background.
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
        columns = {name: getattr(self, name)[chosen] for name in _COLUMNS}
        ratios = {name: pair[:, chosen] for name, pair in self.ratios.items()}
        return replace(self, ratios=ratios, **columns)

    def in_channel(self, channel: int | None) -> "ScoredSample":
        """By the index of its region; None stands for all."""
        return self if channel is None else self.where(self.summary["region"] == channel)


_COLUMNS = [column.name for column in fields(ScoredSample)][2:-1]


def _rows(sample: SelectedSample, scores: Scores) -> NDArray[np.void]:
    rows = scores.samples[sample.name]
    if not np.array_equal(rows["key"], sample.events.keys):
        raise DataError(
            f"samples.{sample.name}: its scores are of other events; run `fourtop train`"
        )
    return rows


def join(
    sample: SelectedSample, scores: Scores, axis: Scores | None, split: Split, ratios: Ratios
) -> ScoredSample:
    """Without a learned axis, the second is H_T."""
    rows = _rows(sample, scores)
    second = _rows(sample, axis)["score"] if axis else sample.summary["ht"]
    scored = rows["fold"] != folds.UNSCORED
    rows, share = rows[scored], 1 if sample.role == "data" else folds.scored_share(split)
    return ScoredSample(
        sample.name,
        sample.role,
        rows["score"],
        second[scored],
        rows["score"] >= np.take(scores.thresholds, rows["fold"]),
        sample.summary[scored],
        sample.weights[scored] / share,
        sample.point_weights[scored] / share,
        sample.four_top_mass[scored],
        rows["key"],
        {name: pair[:, scored] for name, pair in ratios.items()},
    )


def pooled(samples: list[ScoredSample], *roles: str) -> ScoredSample:
    """All the samples of these roles as one, without their variations."""
    chosen = [sample for sample in samples if sample.role in roles]
    joined: dict[str, Any] = {c: np.concatenate([getattr(s, c) for s in chosen]) for c in _COLUMNS}
    return replace(chosen[0], name=roles[0], ratios={}, **joined)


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
