"""Fills the templates from scored events."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Analysis
from fourtop.inference import resampling
from fourtop.inference.morphing_events import MorphingEvents
from fourtop.inference.resampling import Bins
from fourtop.inference.scored import ScoredSample, pooled
from fourtop.inference.templates import Process, Templates
from fourtop.selection.variations import cuts_before_scaling
from fourtop.theory.morphing import Morphing

Floats = NDArray[np.float64]
Shifted = tuple[list[ScoredSample], list[ScoredSample]]
"""The samples with their jets scaled up, and down."""

JET_SCALE = "jet energy scale"


def fill_templates(
    analysis: Analysis,
    samples: list[ScoredSample],
    binning: Bins,
    shifted: Shifted | None = None,
    mass_max: float = math.inf,
    leading: Sequence[Floats] | None = None,
) -> Templates:
    """The morphing sample's events above `mass_max` are left out.

    The change from the SM has the statistical errors of the `leading` mixtures of that sample's
    points; by default, of each coefficient's highest power.
    """
    names = dict.fromkeys(name for sample in samples for name in sample.ratios)
    shapes = [JET_SCALE] * bool(shifted) + list(names)
    grouped = _Filler(analysis, resampling.Grouped(binning), shapes, shifted).all(samples, mass_max)
    weights = np.c_[np.ones(resampling.GROUPS), resampling.group_weights(analysis.seed)]
    stacked = grouped.mapped(lambda x: x.reshape(*x.shape[:-1], -1, len(weights)) @ weights)
    nominal, *replicas = (
        stacked.mapped(lambda x, i=index: x[..., i].copy())  # type: ignore[misc]
        for index in range(weights.shape[1])
    )
    errors = None
    if nominal.points and analysis.fit.signal_statistics:
        leading = Morphing(nominal.points).leading_terms() if leading is None else leading
        errors = morphing_events(samples, binning, nominal, mass_max).errors(leading)

    def finished(templates: Templates) -> Templates:
        # The user's own estimates are no simulation, and so do not fluctuate.
        parts = zip(templates.backgrounds, nominal.backgrounds, strict=True)
        backgrounds = [fixed if own.sample in analysis.templates else own for own, fixed in parts]
        bins = np.where(templates.signal.bins[0] > 0, templates.signal.bins, 0)
        return replace(
            templates,
            signal=replace(templates.signal, bins=bins),
            backgrounds=_sharing_the_jet_scale(analysis, backgrounds) if shifted else backgrounds,
            change_errors=errors,
        ).without_negative_bins()

    return replace(finished(nominal), replicas=list(map(finished, replicas)))


def morphing_events(
    samples: list[ScoredSample], binning: Bins, templates: Templates, mass_max: float = math.inf
) -> MorphingEvents:
    events = pooled(samples, "morphing")
    events = events.where(~(events.four_top_mass > mass_max))
    return MorphingEvents(events.point_weights, binning.matrix(events), templates.asimov(1))


def _sharing_the_jet_scale(analysis: Analysis, backgrounds: list[Process]) -> list[Process]:
    """A few events that cross an edge would swamp a small process, so all share one change."""
    total = np.sum([p.bins for p in backgrounds if p.sample not in analysis.templates], axis=0)
    share = np.divide(total[1] - total[0], total[0], out=0 * total[0], where=total[0] > 0)

    def shared(part: Process) -> Process:
        bins = part.bins.copy()
        bins[1], bins[1 + len(bins) // 2] = bins[0] * (1 + share), bins[0] * (1 - share)
        return replace(part, bins=bins)

    return [part if part.sample in analysis.templates else shared(part) for part in backgrounds]


@dataclass(frozen=True)
class _Filler:
    """All that it gives is a sum over events, so that groups of them can be added up later."""

    analysis: Analysis
    binning: Bins
    shapes: list[str]
    shifted: Shifted | None

    def all(self, samples: list[ScoredSample], mass_max: float) -> Templates:
        signals, simulated, estimates, weighted = (
            [sample for sample in samples if sample.role == role]
            for role in ("signal", "background", "template", "morphing")
        )
        backgrounds = [process for sample in simulated for process in self._split(sample)]
        backgrounds += map(self._template, estimates)
        templates = Templates(self._signal(signals), backgrounds, self.shapes)
        for sample in weighted:
            listed, own = self.analysis.samples[sample.name], self.analysis.fit.eft_uncertainty
            templates = replace(
                templates, points=listed.weights, at_points=self._at_points(sample, mass_max)
            )
            if listed.role == "morphing":
                factors = self._factors(signals[0].name, {"EFT rate": own})
                templates = replace(templates, change_factors=factors)
        return templates

    def _signal(self, samples: list[ScoredSample]) -> Process:
        pairs = [(sample, self.binning.matrix(sample)) for sample in samples]
        bins = sum(self._bins(sample, matrix, sample.weights) for sample, matrix in pairs)
        change = sum(self._jet_change(sample, lambda s: s.weights) for sample in samples)
        squares = sum(matrix @ sample.weights**2 for sample, matrix in pairs)
        fit = self.analysis.fit
        factors = self._factors(samples[0].name, {"signal rate": fit.signal_uncertainty})
        variance = np.asarray(squares) * fit.signal_statistics
        return Process("signal", "signal", self._with_jet_change(bins, change), variance, factors)

    def _at_points(self, sample: ScoredSample, mass_max: float) -> Floats:
        def weights_of(events: ScoredSample) -> Floats:
            return events.point_weights * ~(events.four_top_mass > mass_max)[:, None]

        bins = self._bins(sample, self.binning.matrix(sample), weights_of(sample))
        return np.moveaxis(self._with_jet_change(bins, self._jet_change(sample, weights_of)), 2, 0)

    def _template(self, sample: ScoredSample) -> Process:
        bins = self._bins(sample, self.binning.matrix(sample), sample.weights)
        own = {f"{sample.name} rate": self.analysis.templates[sample.name].uncertainty}
        factors = self._factors(sample.name, own)
        return Process(sample.name, sample.name, bins, np.zeros(bins.shape[1]), factors)

    def _split(self, sample: ScoredSample) -> Iterator[Process]:
        """The first process has the whole sample's change with the jet scale, for now."""
        fit = self.analysis.fit
        tails = {
            f"{fit.many_b_jets}+ b jets": fit.many_b_jets_uncertainty,
            f"{fit.many_jets}+ jets": fit.many_jets_uncertainty,
        }
        counts = sample.summary["n_b_jets"], sample.summary["n_jets"]
        in_tails = np.column_stack(counts) >= [fit.many_b_jets, fit.many_jets]
        matrix = self.binning.matrix(sample)
        change = self._jet_change(sample, lambda s: s.weights)
        for pattern in itertools.product((False, True), repeat=2):
            weights = sample.weights * np.all(in_tails == pattern, axis=1)
            if not weights.any():
                continue
            own = dict(itertools.compress(tails.items(), pattern))
            yield Process(
                ", ".join([sample.name, *own]),
                sample.name,
                self._with_jet_change(self._bins(sample, matrix, weights), change),
                matrix @ weights**2,
                self._factors(
                    sample.name, {f"{sample.name} rate": fit.background_uncertainty} | own
                ),
                sample.name in self.analysis.tth_samples,
            )
            change = 0.0

    def _factors(self, sample: str, own: dict[str, float]) -> dict[str, float]:
        rates = self.analysis.systematics.rates
        sizes = {"luminosity": self.analysis.fit.luminosity_uncertainty} | own
        sizes |= {name: rate.uncertainty for name, rate in rates.items() if sample in rate.samples}
        return {name: 1 + size for name, size in sizes.items() if size}

    def _bins(self, sample: ScoredSample, matrix: Any, weights: Floats) -> Any:
        """The rows of `Process.bins`. Any columns of the weights come last."""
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
