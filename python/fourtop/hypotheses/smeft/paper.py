"""The paper's Eqs. 18–21 as printed. Each event counts ten times, so its limits are too tight."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from fourtop.config import Analysis
from fourtop.inference.binning import equal_shares, membership
from fourtop.inference.filling import fill_templates
from fourtop.inference.limits import Finder, Limits, Plane, Profile
from fourtop.inference.scored import ScoredSample, pooled
from fourtop.inference.signal_model import SignalModel
from fourtop.inference.templates import Templates
from fourtop.theory.coefficients import Point
from fourtop.theory.morphing import Morphing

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
_SCANNED_PLANES: list[Plane] = [("ctt", "cQQ1"), ("cQt1", "cQt8")]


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
    """Σ (N(c) − N(0))² / (B + (εB)²), where B includes the SM's four tops."""

    templates: Templates
    model: SignalModel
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
        changes = self.model.rates(templates, values) - templates.signal.bins[0]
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
    finder: Finder

    @classmethod
    def at(cls, analysis: Analysis, samples: list[ScoredSample], threshold: float) -> "PaperMethod":
        plain = [replace(sample, ratios={}) for sample in samples]
        templates = fill_templates(analysis, plain, Histograms(pooled(plain, "signal"), threshold))
        events, morphing = pooled(samples, "morphing"), Morphing(templates.points)
        tagged = events.point_weights[events.scores > threshold]
        sums, products = tagged.sum(axis=0), tagged.T @ tagged

        def effective(point: Point) -> float:
            """Of all tagged events, since each is in one bin of every observable."""
            mixture = morphing.mixture(point)
            squares = mixture @ products @ mixture
            return float((mixture @ sums) ** 2 / squares) if squares > 0 else 0.0

        return cls(analysis, templates, Finder(effective, analysis.fit.effective_morphing_min))

    def limits(self, luminosity: float, planes: list[Plane]) -> Limits:
        def statistic(*names: Any) -> ChiSquare:
            model = SignalModel.of(self.templates, names)
            return ChiSquare(self.templates, model, luminosity, self.analysis.fit.paper_uncertainty)

        names = self.analysis.coefficients
        alone = {name: self.finder.limit(Profile(statistic(name))) for name in names}
        return Limits(alone, {pair: self.finder.region(statistic(*pair), alone) for pair in planes})


def scan_thresholds(
    analysis: Analysis, samples: list[ScoredSample], planes: list[Plane]
) -> dict[float, Limits]:
    """At the first luminosity, for each threshold that leaves some signal."""
    signal = pooled(samples, "signal")
    scanned = [plane for plane in _SCANNED_PLANES if plane in planes]
    return {
        threshold: PaperMethod.at(analysis, samples, threshold).limits(
            analysis.luminosities[0], scanned
        )
        for threshold in sorted(analysis.fit.paper_thresholds)
        if signal.weights[signal.scores > threshold].sum() > 0
    }


def extent(limits: Limits) -> float:
    """What the threshold minimises: the product of the 95% areas, or else of the lengths."""
    if limits.regions:
        return math.prod(region.area if region else math.inf for region in limits.regions.values())
    return math.prod(
        float(np.sum(np.diff(limit.ends)[::2])) if len(limit.ends) in (2, 4) else math.inf
        for limit in limits.intervals.values()
    )
