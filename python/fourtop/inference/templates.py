"""The expected rate of each process in each bin, in fb, and what is uncertain about it."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Analysis
from fourtop.inference.scored import ScoredSample
from fourtop.selection.variations import cuts_before_scaling
from fourtop.theory.coefficients import Point

Floats = NDArray[np.float64]
Shifted = tuple[list[ScoredSample], list[ScoredSample]]
"""The samples with their jets scaled up, and down."""

JET_SCALE = "jet energy scale"


class Bins(Protocol):
    def matrix(self, sample: ScoredSample) -> Any:
        """Sparse, with a row for each bin and a 1 for each event in it."""


@dataclass(frozen=True)
class Process:
    """Events that share their nuisance parameters."""

    name: str
    sample: str
    bins: Floats  # rows: the nominal, then each of `Templates.shapes` up, then each down
    variance: Floats  # from the simulation's statistics
    factors: dict[str, float]  # on the rate, at one standard deviation of each nuisance
    follows_tth: bool = False


@dataclass(frozen=True)
class Templates:
    signal: Process
    backgrounds: list[Process]
    shapes: list[str] = field(default_factory=list)
    points: Sequence[Point] = ()
    at_points: Floats = field(default_factory=lambda: np.empty(0))  # the morphing sample's `bins`

    @property
    def background(self) -> Floats:
        return np.asarray(np.sum([part.bins[0] for part in self.backgrounds], axis=0))

    @property
    def background_variance(self) -> Floats:
        return np.asarray(np.sum([part.variance for part in self.backgrounds], axis=0))

    @property
    def nuisances(self) -> list[str]:
        """Without those of the bins' own statistics."""
        rates = (name for part in (self.signal, *self.backgrounds) for name in part.factors)
        return [*self.shapes, *dict.fromkeys(rates)]

    def asimov(self, luminosity: float) -> Floats:
        return np.asarray(luminosity * (self.signal.bins[0] + self.background))

    def take(self, rows: slice) -> "Templates":
        """Only these bins."""
        signal, *backgrounds = (
            replace(part, bins=part.bins[:, rows], variance=part.variance[rows])
            for part in (self.signal, *self.backgrounds)
        )
        at_points = self.at_points[..., rows]
        return replace(self, signal=signal, backgrounds=backgrounds, at_points=at_points)

    def shapes_of(self, process: Process) -> Iterator[tuple[str, Floats, Floats]]:
        """Each that changes the process, with its bins up and down."""
        nominal, count = process.bins[0], len(self.shapes)
        for index, name in enumerate(self.shapes):
            up, down = process.bins[1 + index], process.bins[1 + count + index]
            if np.any(up != nominal) or np.any(down != nominal):
                yield name, up, down


def fill_templates(
    analysis: Analysis,
    samples: list[ScoredSample],
    binning: Bins,
    shifted: Shifted | None = None,
    mass_max: float = math.inf,
) -> Templates:
    """The morphing sample's events above `mass_max` are left out."""
    names = dict.fromkeys(name for sample in samples for name in sample.ratios)
    filler = _Filler(analysis, binning, [JET_SCALE] * bool(shifted) + list(names), shifted)
    by_role = {
        role: [sample for sample in samples if sample.role == role]
        for role in ("signal", "background", "template", "morphing")
    }
    backgrounds = filler.backgrounds(by_role["background"])
    backgrounds += map(filler.template, by_role["template"])
    signal = filler.signal(by_role["signal"])
    if not by_role["morphing"]:
        return Templates(signal, backgrounds, filler.shapes)
    (morphing,) = by_role["morphing"]
    points = analysis.samples[morphing.name].weights
    return Templates(
        signal, backgrounds, filler.shapes, points, filler.at_points(morphing, mass_max)
    )


@dataclass(frozen=True)
class _Filler:
    analysis: Analysis
    binning: Bins
    shapes: list[str]
    shifted: Shifted | None

    def signal(self, samples: list[ScoredSample]) -> Process:
        bins = sum(self._bins(sample, sample.weights) for sample in samples)
        change = sum(self._jet_change(sample, lambda s: s.weights) for sample in samples)
        bins = self._with_jet_change(bins, change)
        bins[:, bins[0] <= 0] = 0
        own = {"signal rate": self.analysis.fit.signal_uncertainty}
        factors = self._factors(samples[0].name, own)
        return Process("signal", "signal", bins, np.zeros(bins.shape[1]), factors)

    def at_points(self, sample: ScoredSample, mass_max: float) -> Floats:
        def weights_of(events: ScoredSample) -> Floats:
            return events.point_weights * ~(events.four_top_mass > mass_max)[:, None]

        bins = self._bins(sample, weights_of(sample))
        return np.moveaxis(self._with_jet_change(bins, self._jet_change(sample, weights_of)), 2, 0)

    def backgrounds(self, samples: list[ScoredSample]) -> list[Process]:
        # A few events that cross an edge would swamp a small process, so all share one change.
        total = sum(self.binning.matrix(sample) @ sample.weights for sample in samples)
        change = sum(self._jet_change(sample, lambda s: s.weights) for sample in samples)
        share = np.divide(change, total, out=np.zeros_like(total), where=total > 0)
        return [process for sample in samples for process in self._split(sample, share)]

    def template(self, sample: ScoredSample) -> Process:
        bins = self._bins(sample, sample.weights)
        own = {f"{sample.name} rate": self.analysis.templates[sample.name].uncertainty}
        factors = self._factors(sample.name, own)
        return Process(sample.name, sample.name, bins, np.zeros(bins.shape[1]), factors)

    def _split(self, sample: ScoredSample, jet_share: Floats) -> Iterator[Process]:
        fit = self.analysis.fit
        tails = {
            f"{fit.many_b_jets}+ b jets": fit.many_b_jets_uncertainty,
            f"{fit.many_jets}+ jets": fit.many_jets_uncertainty,
        }
        counts = sample.summary["n_b_jets"], sample.summary["n_jets"]
        in_tails = np.column_stack(counts) >= [fit.many_b_jets, fit.many_jets]
        for pattern in itertools.product((False, True), repeat=2):
            weights = sample.weights * np.all(in_tails == pattern, axis=1)
            if not weights.any():
                continue
            own = dict(itertools.compress(tails.items(), pattern))
            bins = self._bins(sample, weights)
            yield Process(
                ", ".join([sample.name, *own]),
                sample.name,
                self._with_jet_change(bins, jet_share * bins[0]),
                self.binning.matrix(sample) @ weights**2,
                self._factors(
                    sample.name, {f"{sample.name} rate": fit.background_uncertainty} | own
                ),
                sample.name in self.analysis.tth_samples,
            )

    def _factors(self, sample: str, own: dict[str, float]) -> dict[str, float]:
        rates = self.analysis.systematics.rates
        sizes = {"luminosity": self.analysis.fit.luminosity_uncertainty} | own
        sizes |= {name: rate.uncertainty for name, rate in rates.items() if sample in rate.samples}
        return {name: 1 + size for name, size in sizes.items() if size}

    def _bins(self, sample: ScoredSample, weights: Floats) -> Any:
        """The rows of `Process.bins`. Any columns of the weights come last."""
        matrix = self.binning.matrix(sample)
        rows = [matrix @ weights] * (1 + 2 * len(self.shapes))
        for name, pair in sample.ratios.items():
            for side, ratios in enumerate(pair):
                row = 1 + side * len(self.shapes) + self.shapes.index(name)
                rows[row] = matrix @ (weights.T * ratios).T
        return np.array(rows)

    def _jet_change(self, sample: ScoredSample, weights_of: Any) -> Any:
        """Half of up less down: what the two have in common is mostly noise."""
        if not self.shifted:
            return 0.0
        up, down = (next(s for s in side if s.name == sample.name) for side in self.shifted)
        scale = 1 + self.analysis.systematics.jet_energy_scale
        needed = cuts_before_scaling(self.analysis.selection, scale)
        # Files that lack the softer jets can only be scaled down.
        is_one_sided = needed.looser_than(self.analysis.samples[sample.name].filter_bounds)
        high, low = (
            self.binning.matrix(s) @ weights_of(s) for s in (sample if is_one_sided else up, down)
        )
        return (high - low) / (1 if is_one_sided else 2)

    def _with_jet_change(self, bins: Any, change: Any) -> Floats:
        if self.shifted:
            bins[1] += change
            bins[1 + len(self.shapes)] -= change
        return np.asarray(bins)
