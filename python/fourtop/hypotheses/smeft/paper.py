"""The paper's Eqs. 18–21 as printed. Each event counts ten times, so its limits are too tight."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from fourtop.config import Analysis
from fourtop.inference.binning import equal_shares
from fourtop.inference.bins import membership
from fourtop.inference.filling import Filler
from fourtop.inference.limits import LimitFinder, Limits, Plane, Profile
from fourtop.inference.morphing_events import WeightedEvents
from fourtop.inference.rate_model import RateModel
from fourtop.inference.scored import ScoredSample, pooled
from fourtop.inference.templates import Templates

Floats = NDArray[np.float64]

OBSERVABLES = (
    "jet1_pt",
    "jet2_pt",
    "lepton1_pt",
    "lepton2_pt",
    "ht_with_leptons",
    "lepton_share",
    "met",
    "jets_distance",
    "leptons_distance",
    "jet_lepton_distance",
)
_BINS = 4


class Histograms:
    """Of each observable, in bins of equal SM signal, for the events above a score."""

    def __init__(self, signal: ScoredSample, threshold: float) -> None:
        self._threshold, tagged = threshold, signal.scores > threshold
        self._edges = {
            name: equal_shares(signal.summary[name][tagged], signal.weights[tagged], _BINS)
            for name in OBSERVABLES
        }

    def matrix(self, sample: ScoredSample) -> Any:
        tagged = sample.scores > self._threshold
        blocks = [
            membership(np.digitize(sample.summary[name], edges), _BINS, tagged)
            for name, edges in self._edges.items()
        ]
        return sparse.vstack(blocks, format="csc")


@dataclass(frozen=True)
class ChiSquare:
    """Σ (N(c) − N(0))² / (B + (εB)²), where B includes the SM signal and nothing else changes."""

    templates: Templates
    model: RateModel
    luminosity: float
    uncertainty: float
    p_value: float = 1.0  # it is for Asimov data

    @property
    def minima(self) -> Floats:
        return self.model.standard[None]

    def deviance(self, values: ArrayLike) -> Floats:
        templates, counts = self.templates, self.templates.asimov(self.luminosity)
        variance = counts + (self.uncertainty * counts) ** 2
        weights = np.divide(1, variance, out=np.zeros_like(counts), where=counts > 0)
        changes = self.model.signal_rates(templates, values) - templates.signal
        return np.asarray((self.luminosity * changes) ** 2 @ weights)

    def resampled(self, values: ArrayLike) -> Floats:
        return np.array(
            [replace(self, templates=t).deviance(values) for t in self.templates.replicas]
        )


@dataclass(frozen=True)
class PaperMethod:
    """At one threshold."""

    analysis: Analysis
    templates: Templates
    finder: LimitFinder

    @classmethod
    def at(cls, filler: Filler, threshold: float) -> "PaperMethod":
        plain = replace(filler, samples=[replace(s, ratios={}) for s in filler.samples], varied={})
        templates, events = plain.fill(Histograms(pooled(plain.samples, "signal"), threshold))
        # All tagged events count alike, since each is in one bin of every observable.
        tagged = {
            name: WeightedEvents(own.weights, own.matrix[:_BINS].sum(axis=0)[None])
            for name, own in events.events.items()
        }
        whole = replace(events, templates=events.templates.take([0]), events=tagged)
        finder = LimitFinder(whole.effective_at, filler.analysis.fit.effective_morphing_min)
        return cls(filler.analysis, templates, finder)

    def limits(self, luminosity: float, planes: list[Plane]) -> Limits:
        def statistic(*names: str) -> ChiSquare:
            model = RateModel.of(self.templates, names)
            return ChiSquare(self.templates, model, luminosity, self.analysis.fit.paper_uncertainty)

        templates = self.templates
        names = [
            n
            for n in self.analysis.scanned
            if any(map(templates.is_signal, templates.changed_by(n)))
        ]
        alone = {name: self.finder.limit(Profile(statistic(name))) for name in names}
        pairs = (pair for pair in planes if set(pair) <= set(names))
        return Limits(alone, {pair: self.finder.contour(statistic(*pair), alone) for pair in pairs})

    def scan(self, planes: list[Plane]) -> Limits:
        """At the first luminosity, in planes that have each shaping coefficient once at most."""
        left, chosen = set(self.analysis.shaping), []
        for pair in planes:
            if set(pair) <= left:
                left -= set(pair)
                chosen.append(pair)
        return self.limits(self.analysis.luminosities[0], chosen)


def at_each_threshold(filler: Filler) -> dict[float, PaperMethod]:
    """Those that leave some signal. Without a tagger there is none."""
    signal, analysis = pooled(filler.samples, "signal"), filler.analysis
    return {
        threshold: PaperMethod.at(filler, threshold)
        for threshold in sorted(analysis.fit.paper_thresholds)
        if analysis.taggers and signal.weights[signal.scores > threshold].sum() > 0
    }


def extent(limits: Limits) -> float:
    """What the threshold minimises: the product of the 95% areas, or else of the lengths."""
    if limits.contours:
        return math.prod(each.area if each else math.inf for each in limits.contours.values())
    return math.prod(
        float(np.sum(np.diff(limit.ends)[::2])) if len(limit.ends) in (2, 4) else math.inf
        for limit in limits.intervals.values()
    )
