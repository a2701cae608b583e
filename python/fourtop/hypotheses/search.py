"""What all hypotheses share: one discriminant, its bins, and tests of a change to the SM."""

import functools
import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Analysis
from fourtop.hypotheses.measurement import Tagged, number_key
from fourtop.inference import asymptotics
from fourtop.inference.asymptotics import Levels
from fourtop.inference.binning import ChannelBinning, choose_bins
from fourtop.inference.counting import Count, WorkingPoints
from fourtop.inference.filling import fill_templates, morphing_events
from fourtop.inference.likelihood import P_VALUE_MIN, Likelihood
from fourtop.inference.resampling import spread
from fourtop.inference.scored import ScoredSample, pooled
from fourtop.inference.signal_model import SignalModel
from fourtop.inference.templates import Templates
from fourtop.output.exports.channel import Channel
from fourtop.output.exports.pyhf_json import search_workspace

Floats = NDArray[np.float64]
Json = dict[str, Any]

OBSERVED = "observed"  # among the luminosities
_TINY = 1e-12
_NEAR = 0.99


@dataclass(frozen=True)
class Study:
    """One hypothesis, with one tagger."""

    results: Json
    objects: dict[str, Any] = field(default_factory=dict)  # for histograms.root
    exports: dict[str, str] = field(default_factory=dict)  # the text of files, by name


@dataclass(frozen=True)
class Change:
    """From the SM: of four tops, as factors on the weights' points; and ttH's scale."""

    mixture: Floats
    tth: float = 1.0


def _discriminating(
    analysis: Analysis, samples: list[ScoredSample], excess: Callable[[Floats], Floats]
) -> Callable[[ScoredSample], ScoredSample]:
    """New physics over all of the SM is its ratio to SM four tops, which the axis has learned,
    times their share of the SM, which the score has. Both learned from balanced classes."""
    n_regions = len(analysis.selection.region_names)
    signal, background = (
        np.bincount(events.summary["region"], events.weights, n_regions)
        if analysis.channels
        else np.full(n_regions, events.weights.sum())
        for events in (pooled(samples, "signal"), pooled(samples, "background", "template"))
    )

    def scored(sample: ScoredSample) -> ScoredSample:
        region = sample.summary["region"]
        tops, others = sample.scores * signal[region], (1 - sample.scores) * background[region]
        odds = sample.axis / np.maximum(1 - sample.axis, _TINY)
        return replace(sample, scores=excess(odds) * tops / (tops + others))

    return scored


class Search:
    def __init__(
        self,
        analysis: Analysis,
        tagged: Tagged,
        role: str,
        shape: Floats,
        excess: Callable[[Floats], Floats] = lambda odds: odds,
        ht_min: float = 0,
    ) -> None:
        """The axis of `tagged` is the hypothesis's tagger, and `excess` turns its odds into new
        physics over SM four tops. The bins hold equal shares of the positive mixture `shape`."""
        everything = tagged.with_estimates(analysis)
        scored = _discriminating(analysis, everything, excess)

        def prepared(samples: list[ScoredSample]) -> list[ScoredSample]:
            return [
                replace(scored(s), role="morphing" if s.role == role else s.role).where(
                    s.summary["ht"] > ht_min
                )
                for s in samples
                if s.role in (role, "signal", "background", "template", "data")
            ]

        self._analysis, self._samples = analysis, prepared(everything)
        self.weighted = pooled(self._samples, "morphing")
        self.standard = pooled(self._samples, "signal", "background", "template")
        self._new = replace(self.weighted, weights=self.weighted.point_weights @ shape)
        self._simulated = pooled(self._samples, "background")
        changes = {"score_bins": analysis.fit.hypothesis_bins, "ht_edges": []}
        settings = analysis.fit.model_copy(update=changes)
        self._binning = choose_bins(self._new, self._simulated, settings, analysis.channels)
        shifted = tagged.shifted and (prepared(tagged.shifted[0]), prepared(tagged.shifted[1]))
        self._templates = fill_templates(
            analysis, self._samples, self._binning, shifted, leading=[shape]
        )
        self._events = morphing_events(self._samples, self._binning, self._templates)
        self.data_sets: dict[str, tuple[float, Floats | None]] = {
            number_key(at): (at, None) for at in analysis.luminosities
        }
        if analysis.data and tagged.data:
            (data,) = prepared([tagged.data])
            counts = self._binning.matrix(data) @ data.weights
            self.data_sets[OBSERVED] = analysis.data.luminosity, counts
        self.p_value = self._best_p_value(shape) if OBSERVED in self.data_sets else None
        self._working_points = functools.cache(self._find_working_points)

    def _best_p_value(self, shape: Floats) -> float:
        """Of the SM with any amount of this shape on top."""
        scaled = shape * self.four_top_rate / max(self.rate(shape), np.finfo(float).tiny)
        model = replace(SignalModel.of_change(scaled), bounds=(0, math.inf))
        return Likelihood(self._templates, model, *self.data_sets[OBSERVED]).p_value

    def gives_limits(self, data_set: str) -> bool:
        """Not on data that the model does not fit."""
        return data_set != OBSERVED or (self.p_value or 0) >= P_VALUE_MIN

    def channels(self) -> Iterator[tuple[str, int | None]]:
        """The name and index of each, and then of all together."""
        yield from ((name, index) for index, name in enumerate(self._analysis.channels))
        yield "all regions", None

    def rate(self, mixture: Floats) -> float:
        """In all bins, in fb."""
        return float(self._templates.at_points[:, 0].sum(axis=1) @ mixture)

    @property
    def four_top_rate(self) -> float:
        return float(self._templates.signal.bins[0].sum())

    def effective_events(self, mixture: Floats) -> float:
        return self._events.effective(mixture, mixture)

    def is_sound(self, mixture: Floats) -> bool:
        return self.effective_events(mixture) >= self._analysis.fit.effective_morphing_min

    def _rows(self, channel: int | None) -> slice:
        if channel is not None and isinstance(self._binning, ChannelBinning):
            return self._binning.rows(channel)
        return slice(None)

    def _bins(self, change: Change, templates: Templates) -> Floats:
        return np.tensordot(change.mixture, templates.at_points, axes=1)

    def _likelihood(
        self, change: Change, luminosity: float, counts: Floats | None, channel: int | None
    ) -> Likelihood:
        rows = self._rows(channel)
        templates = self._templates if channel is None else self._templates.take(rows)
        model = SignalModel.of_change(change.mixture, change.tth)
        return Likelihood(templates, model, luminosity, None if counts is None else counts[rows])

    def cls(self, change: Change, data_set: str, channel: int | None = None) -> Levels:
        return asymptotics.cls(self._likelihood(change, *self.data_sets[data_set], channel))

    def significance(self, change: Change, luminosity: float, channel: int | None = None) -> float:
        likelihood = self._likelihood(change, luminosity, None, channel)
        return asymptotics.discovery_significance(likelihood)

    def limit_error(
        self, change_at: Callable[[float], Change | None], limit: float | None, data_set: str
    ) -> float | None:
        """Of the median expected limit, from the simulation: its test's spread over its slope."""
        if not limit or not (at := change_at(limit)) or not (near := change_at(_NEAR * limit)):
            return None
        luminosity = self.data_sets[data_set][0]
        here, there = (self._likelihood(each, luminosity, None, None) for each in (at, near))
        rise = np.sqrt(here.deviance([[1]])) - np.sqrt(there.deviance([[1]]))
        return float(spread(np.sqrt(here.resampled([[1]])))[0] * (1 - _NEAR) * limit / abs(rise[0]))

    def _find_working_points(self, channel: int | None) -> WorkingPoints:
        events = self._new.in_channel(channel), self._simulated.in_channel(channel)
        return WorkingPoints(*events, self._analysis.fit.effective_background_min)

    def count(self, change: Change, luminosity: float, channel: int | None = None) -> Count:
        """At the best cut. The background has the SM's four tops."""
        points, weighted = self._working_points(channel), self.weighted.in_channel(channel)
        signal = points.passing(weighted, weighted.point_weights @ change.mixture)
        for sample in (s for s in self._samples if s.name in self._analysis.tth_samples):
            own = sample.in_channel(channel)
            signal = signal + points.passing(own, (change.tth - 1) * own.weights)
        return points.best(signal, points.passing(self.standard.in_channel(channel)), luminosity)

    def significances(self, change: Change, luminosity: float, channel: int | None = None) -> Json:
        """`significance` and `significance_errors`, each by method."""
        count = self.count(change, luminosity, channel)
        likelihood = self._likelihood(change, luminosity, None, channel)
        value = asymptotics.discovery_significance(likelihood)
        error = asymptotics.discovery_error(likelihood)
        return {
            "significance": {"counting": count.significance, "profiled": value},
            "significance_errors": {"counting": count.error, "profiled": error},
        }

    def workspace(self, change: Change, data_set: str) -> str:
        """For pyhf, whose `mu` is 1 at this change."""
        templates, (luminosity, counts) = self._templates, self.data_sets[data_set]
        counts = templates.asimov(luminosity) if counts is None else counts
        channel = Channel(templates, luminosity, counts)
        return json.dumps(search_workspace(channel, self._bins(change, templates), change.tth))
