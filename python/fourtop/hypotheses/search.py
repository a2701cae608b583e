"""What the searches share: one discriminant, its bins, and tests of a change to the SM."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Analysis
from fourtop.config.responses import scaling_of, varied_by
from fourtop.inference import asymptotics
from fourtop.inference.binning import choose_bins
from fourtop.inference.counting import Count, WorkingPoints
from fourtop.inference.estimates import with_estimates
from fourtop.inference.filling import Filler
from fourtop.inference.likelihood import P_VALUE_MIN, Likelihood
from fourtop.inference.measurement import with_extrapolation
from fourtop.inference.rate_model import RateModel
from fourtop.inference.scored import ScoredEvents, ScoredSample, by_name, pooled
from fourtop.inference.templates import Templates
from fourtop.results.records import OBSERVED, ClsLimit, Levels, number_key
from fourtop.theory.coefficients import Point
from fourtop.theory.polynomials import scale_at

Floats = NDArray[np.float64]
ALL_REGIONS = "all regions"
_TINY = 1e-12


@dataclass(frozen=True)
class Change:
    """From the SM: as factors on the weights' points, and as the point for every `scaling`."""

    mixture: Floats
    point: Point = field(default_factory=dict)


@dataclass(frozen=True)
class TestedChange:
    """All that another program needs to repeat one test."""

    templates: Templates
    model: RateModel
    luminosity: float
    counts: Floats


@dataclass(frozen=True)
class Significances:
    """Each by its method."""

    values: dict[str, float | None]
    errors: dict[str, float | None]


def _discriminating(
    analysis: Analysis, samples: list[ScoredSample], excess: Callable[[Floats], Floats]
) -> Callable[[ScoredSample], ScoredSample]:
    """New physics over all of the SM is its ratio to the SM signal, which the axis has learned,
    times that signal's share of the SM, which the score has. Both learned from balanced classes."""
    n_regions = len(analysis.selection.signal_regions)
    signal, background = (
        np.bincount(events.summary["signal_region"], events.weights, n_regions)
        if analysis.channels
        else np.full(n_regions, events.weights.sum())
        for events in (pooled(samples, "signal"), pooled(samples, "background", "template"))
    )

    def scored(sample: ScoredSample) -> ScoredSample:
        region = sample.summary["signal_region"]
        tops, others = sample.scores * signal[region], (1 - sample.scores) * background[region]
        odds = sample.axis / np.maximum(1 - sample.axis, _TINY)
        return replace(sample, scores=excess(odds) * tops / (tops + others))

    return scored


class Search:
    def __init__(
        self,
        analysis: Analysis,
        events: ScoredEvents,
        name: str,
        shape: Floats,
        excess: Callable[[Floats], Floats] = lambda odds: odds,
        ht_min: float = 0,
    ) -> None:
        """`name` is the sample with the weights. The axis of `events` is the hypothesis's tagger,
        and `excess` turns its odds into new physics over the SM signal. The bins hold equal shares
        of the positive mixture `shape`."""
        everything, cuts = with_estimates(analysis, events.samples), analysis.selection
        if cuts.control_regions:
            everything = with_extrapolation(analysis, everything)
        scored = _discriminating(analysis, everything, excess)

        def prepared(samples: list[ScoredSample]) -> list[ScoredSample]:
            return [
                scored(s).where((s.summary["ht"] > ht_min) | (s.summary["signal_region"] < 0))
                for s in samples
                if s.name == name or s.role in ("signal", "background", "template", "data")
            ]

        self._analysis, self._samples = analysis, prepared(everything)
        self._process = min(varied_by(analysis, name))
        self.weighted = by_name(self._samples, name).in_channel()
        self.standard = pooled(self._samples, "signal", "background", "template")
        self._new = replace(self.weighted, weights=self.weighted.point_weights @ shape)
        self._simulated = pooled(self._samples, "background")

        changes = {"score_bins": analysis.fit.hypothesis_bins, "ht_edges": []}
        settings = analysis.fit.model_copy(update=changes | {"split_lowest_bin": False})
        self._binning = choose_bins(self._new, self._simulated, settings, cuts, analysis.channels)
        varied = {key: (prepared(up), prepared(down)) for key, (up, down) in events.varied.items()}
        filler = Filler(analysis, self._samples, varied, [name])
        self._templates, self._events = filler.fill(self._binning, [{self._process: shape}])

        self.data_sets: dict[str, tuple[float, Floats | None]] = {
            number_key(at): (at, None) for at in analysis.luminosities
        }
        if analysis.data and events.data:
            (data,) = prepared([events.data])
            self.data_sets[OBSERVED] = (
                analysis.data.luminosity,
                self._binning.sum(data, data.weights),
            )
        self.p_value = self._best_p_value(shape) if OBSERVED in self.data_sets else None
        self._working_points = functools.cache(self._find_working_points)

    def _best_p_value(self, shape: Floats) -> float:
        """Of the SM with any amount of this shape on top."""
        scaled = shape * self.signal_rate / max(self.rate(shape), np.finfo(float).tiny)
        model = replace(RateModel.of_change(self._templates, scaled), bounds=(0, math.inf))
        return Likelihood(self._templates, model, *self.data_sets[OBSERVED]).p_value

    def gives_limits(self, data_set: str) -> bool:
        """Not on data that the model does not fit."""
        return data_set != OBSERVED or (self.p_value or 0) >= P_VALUE_MIN

    def channels(self) -> Iterator[tuple[str, int | None]]:
        """The name and index of each, and then of all together."""
        yield from ((name, index) for index, name in enumerate(self._analysis.channels))
        yield ALL_REGIONS, None

    def rate(self, mixture: Floats) -> float:
        """In all bins, in fb."""
        return float(self._templates.responses[0].at_points[:, 0].sum(axis=1) @ mixture)

    @property
    def signal_rate(self) -> float:
        return float(self._templates.signal.sum())

    def effective_events(self, mixture: Floats) -> float:
        return self._events.effective({self._process: mixture}, {self._process: mixture})

    def is_sound(self, mixture: Floats) -> bool:
        return self.effective_events(mixture) >= self._analysis.fit.effective_morphing_min

    def _likelihood(
        self, change: Change, luminosity: float, counts: Floats | None, channel: int | None = None
    ) -> Likelihood:
        """Only Asimov data can be taken by channel."""
        templates, analysis = self._templates, self._analysis
        if channel is not None:
            regions = analysis.channels[channel], *analysis.selection.control_regions
            templates = templates.take(
                [row for name in regions for row in self._binning.rows(name)]
            )
        model = RateModel.of_change(templates, change.mixture, change.point)
        return Likelihood(templates, model, luminosity, counts)

    def cls(self, change: Change, data_set: str) -> Levels:
        return asymptotics.cls(self._likelihood(change, *self.data_sets[data_set]))

    def significance(self, change: Change, luminosity: float) -> float:
        return asymptotics.discovery_significance(self._likelihood(change, luminosity, None))

    def with_error(
        self, limits: Levels, change_at: Callable[[float], Change | None], data_set: str
    ) -> ClsLimit:
        def expected_at(value: float) -> Likelihood | None:
            change = change_at(value)
            return self._likelihood(change, self.data_sets[data_set][0], None) if change else None

        return asymptotics.with_error(limits, expected_at)

    def _find_working_points(self, channel: int | None) -> WorkingPoints:
        events = self._new.in_channel(channel), self._simulated.in_channel(channel)
        return WorkingPoints(*events, self._analysis.fit.effective_background_min)

    def count(self, change: Change, luminosity: float, channel: int | None = None) -> Count:
        """At the best cut. The background has the SM signal."""
        points, weighted = self._working_points(channel), self.weighted.in_channel(channel)
        signal = points.passing(weighted, weighted.point_weights @ change.mixture)
        for sample in (s for s in self._samples if s.name in self._analysis.samples):
            if gain := scale_at(scaling_of(self._analysis, sample.name), change.point) - 1:
                own = sample.in_channel(channel)
                signal = signal + points.passing(own, gain * own.weights)
        return points.best(signal, points.passing(self.standard.in_channel(channel)), luminosity)

    def significances(
        self, change: Change, luminosity: float, channel: int | None = None
    ) -> Significances:
        count = self.count(change, luminosity, channel)
        likelihood = self._likelihood(change, luminosity, None, channel)
        value = asymptotics.discovery_significance(likelihood)
        return Significances(
            {"counting": count.significance, "profiled": value},
            {"counting": count.error, "profiled": asymptotics.discovery_error(likelihood)},
        )

    def tested(self, change: Change, data_set: str) -> TestedChange:
        likelihood = self._likelihood(change, *self.data_sets[data_set])
        templates, luminosity = replace(self._templates, replicas=()), self.data_sets[data_set][0]
        return TestedChange(templates, likelihood.model, luminosity, likelihood.counts)


def without_observed_limits(analysis: Analysis, subject: str) -> Iterator[str]:
    if analysis.data and analysis.data.counts:
        yield f"Limits on {subject} are only expected ones: their bins need data.files."
