"""Fills the templates from scored events."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Analysis
from fourtop.config.responses import morphing_of, scaling_of, varied_by
from fourtop.errors import ConfigError
from fourtop.inference import resampling
from fourtop.inference.morphing_events import Mixtures, MorphingEvents
from fourtop.inference.resampling import Bins
from fourtop.inference.scored import ScoredSample, Varied, by_name
from fourtop.inference.systematics import tails
from fourtop.inference.templates import (
    FREE_FACTOR,
    SIGNAL_RATE,
    Component,
    Response,
    Templates,
    rate_nuisance,
)
from fourtop.schema import FREE
from fourtop.selection.variations import needs_removed_events

Floats = NDArray[np.float64]
WeightsOf = Callable[[ScoredSample], Floats]


@dataclass(frozen=True)
class Filler:
    """Takes the same events into any bins."""

    analysis: Analysis
    samples: list[ScoredSample]
    varied: Varied = field(default_factory=dict)
    weighted: Sequence[str] = ()  # the samples whose weights give a response
    mass_max: float = math.inf  # Above it, the weights change nothing.

    def fill(
        self, binning: Bins, leading: Sequence[Mixtures] | None = None
    ) -> tuple[Templates, MorphingEvents]:
        """The signals' change from the SM has the statistical errors of the `leading` terms; by
        default, of each coefficient's highest power."""
        grouped = self._sums(resampling.Grouped(binning))
        weights = np.c_[np.ones(resampling.GROUPS), resampling.group_weights(self.analysis.seed)]
        stacked = grouped.mapped(lambda x: x.reshape(*x.shape[:-1], -1, len(weights)) @ weights)
        nominal, *replicas = (
            stacked.mapped(lambda x, i=index: x[..., i].copy())  # type: ignore[misc]
            for index in range(weights.shape[1])
        )
        below = [by_name(self.samples, name) for name in self.weighted]
        below = [sample.where(~(sample.four_top_mass > self.mass_max)) for sample in below]
        events, errors = MorphingEvents.of(nominal, below, binning), None
        if self.weighted and self.analysis.fit.signal_statistics:
            errors = events.errors(_leading_terms(nominal) if leading is None else leading)

        def finished(templates: Templates) -> Templates:
            # The user's own estimates are no simulation, and so do not fluctuate.
            parts = zip(templates.backgrounds, nominal.backgrounds, strict=True)
            backgrounds = [fixed if self._is_estimate(own) else own for own, fixed in parts]
            signals = [
                replace(p, bins=np.where(p.bins[0] > 0, p.bins, 0)) for p in templates.signals
            ]
            return replace(
                templates,
                signals=signals,
                backgrounds=self._sharing_object_variations(backgrounds),
                change_errors=errors,
            ).without_negative_bins()

        return replace(finished(nominal), replicas=list(map(finished, replicas))), events

    @property
    def _shapes(self) -> list[str]:
        return [*self.varied, *dict.fromkeys(n for sample in self.samples for n in sample.ratios)]

    def _is_estimate(self, part: Component) -> bool:
        return part.sample in self.analysis.templates

    def _sharing_object_variations(self, backgrounds: list[Component]) -> list[Component]:
        """A few events that cross an edge would swamp a small process, so all share one change."""
        total = np.sum([p.bins for p in backgrounds if not self._is_estimate(p)], axis=0)
        up = np.arange(1, 1 + len(self.varied))
        changes = total[up] - total[0]
        shares = np.divide(changes, total[0], out=0 * changes, where=total[0] > 0)

        def shared(part: Component) -> Component:
            bins = part.bins.copy()
            bins[up], bins[up + len(bins) // 2] = bins[0] * (1 + shares), bins[0] * (1 - shares)
            return replace(part, bins=bins)

        return [part if self._is_estimate(part) else shared(part) for part in backgrounds]

    def _sums(self, binning: Bins) -> Templates:
        """All its arrays are sums over events, so that groups of them can be added up later."""
        analysis = self.analysis
        signals, simulated, estimates = (
            [sample for sample in self.samples if sample.role == role]
            for role in ("signal", "background", "template")
        )
        backgrounds = [part for sample in simulated for part in self._split(sample, binning)]
        backgrounds += (self._estimate(sample, binning) for sample in estimates)
        floating = dict.fromkeys(
            p.sample for p in backgrounds if self._uncertainty(p.sample) == FREE
        )
        return Templates(
            [self._signal(sample, binning) for sample in signals],
            backgrounds,
            self._shapes,
            [self._response(by_name(self.samples, name), binning) for name in self.weighted],
            coefficients={name: analysis.coefficient(name) for name in analysis.moved_coefficients},
            free={name: rate_nuisance(name) for name in floating},
            projection=analysis.systematics.projection,
        )

    def _signal(self, sample: ScoredSample, binning: Bins) -> Component:
        matrix = binning.matrix(sample)
        bins = self._bins(sample, matrix, sample.weights)
        return Component(
            sample.name,
            sample.name,
            bins + self._object_changes(sample, binning, lambda s: s.weights),
            matrix @ sample.weights**2 * self.analysis.fit.signal_statistics,
            self._factors(sample.name, self._own_rate(sample.name)),
            scaling_of(self.analysis, sample.name),
        )

    def _response(self, sample: ScoredSample, binning: Bins) -> Response:
        def weights_of(events: ScoredSample) -> Floats:
            return events.point_weights * ~(events.four_top_mass > self.mass_max)[:, None]

        analysis, process = self.analysis, min(varied_by(self.analysis, sample.name))
        bins = self._bins(sample, binning.matrix(sample), weights_of(sample))
        at_points = np.moveaxis(bins + self._object_changes(sample, binning, weights_of), 2, 0)
        if sample.name not in analysis.weighted:
            return Response(process, at_points, self._factors(process, self._own_rate(process)))
        name = "EFT rate" if analysis.samples[process].role == "signal" else f"{process} EFT rate"
        factors = self._factors(process, {name: analysis.fit.eft_uncertainty})
        return Response(process, at_points, factors, morphing_of(analysis, sample.name))

    def _estimate(self, sample: ScoredSample, binning: Bins) -> Component:
        bins = self._bins(sample, binning.matrix(sample), sample.weights)
        factors = self._factors(sample.name, self._own_rate(sample.name))
        return Component(sample.name, sample.name, bins, np.zeros(bins.shape[1]), factors)

    def _split(self, sample: ScoredSample, binning: Bins) -> Iterator[Component]:
        """By the tails. The first part has the whole sample's changes with the objects, for now."""
        each, matrix = tails(self.analysis.fit), binning.matrix(sample)
        in_tails = np.column_stack([tail.holds(sample.summary) for tail in each])
        changes: Floats | float = self._object_changes(sample, binning, lambda s: s.weights)
        for pattern in itertools.product((False, True), repeat=len(each)):
            weights = sample.weights * np.all(in_tails == pattern, axis=1)
            if not weights.any():
                continue
            own = {tail.name: tail.uncertainty for tail in itertools.compress(each, pattern)}
            yield Component(
                ", ".join([sample.name, *own]),
                sample.name,
                self._bins(sample, matrix, weights) + changes,
                matrix @ weights**2,
                self._factors(sample.name, self._own_rate(sample.name) | own),
                scaling_of(self.analysis, sample.name),
            )
            changes = 0.0

    def _uncertainty(self, name: str) -> float | str | None:
        return (self.analysis.samples.get(name) or self.analysis.templates[name]).uncertainty

    def _own_rate(self, name: str) -> dict[str, float]:
        """Signals that have none of their own share one."""
        given, fit = self._uncertainty(name), self.analysis.fit
        if given is not None:
            return {rate_nuisance(name): FREE_FACTOR - 1 if given == FREE else float(given)}
        if self.analysis.samples[name].role == "signal":
            return {SIGNAL_RATE: fit.signal_uncertainty}
        return {rate_nuisance(name): fit.background_uncertainty}

    def _factors(self, sample: str, own: dict[str, float]) -> dict[str, float]:
        rates = self.analysis.systematics.rates
        sizes = {"luminosity": self.analysis.fit.luminosity_uncertainty} | own
        sizes |= {name: rate.uncertainty for name, rate in rates.items() if sample in rate.samples}
        return {name: 1 + size for name, size in sizes.items() if size}

    def _bins(self, sample: ScoredSample, matrix: Any, weights: Floats) -> Floats:
        """The rows of `Component.bins`. Any columns of the weights come last."""
        shapes = self._shapes
        rows = [matrix @ weights] * (1 + 2 * len(shapes))
        for name, pair in sample.ratios.items():
            for side, ratios in enumerate(pair):
                rows[1 + side * len(shapes) + shapes.index(name)] = matrix @ (weights.T * ratios).T
        return np.array(rows)

    def _object_changes(self, sample: ScoredSample, binning: Bins, weights_of: WeightsOf) -> Floats:
        """What the variations of objects add to those rows, mirrored between up and down.

        For a scale, what its two sides have in common is mostly noise; for a smearing, the rest is.
        """
        analysis, count = self.analysis, len(self._shapes)
        nominal = binning.matrix(sample) @ weights_of(sample)
        rows = np.zeros((1 + 2 * count, *nominal.shape))
        for index, (name, sides) in enumerate(self.varied.items(), start=1):
            variation, bounds = (
                analysis.systematics.all_objects[name],
                analysis.samples[sample.name],
            )
            events = (by_name(side, sample.name) for side in sides)
            up, down = (binning.matrix(each) @ weights_of(each) for each in events)
            if variation.smearing:
                rows[index] = (up + down) / 2 - nominal
            elif needs_removed_events(analysis.selection, variation, bounds.filter_bounds):
                rows[index] = nominal - down
            else:
                rows[index] = (up - down) / 2
            rows[index + count] = -rows[index]
        return rows


def _leading_terms(templates: Templates) -> Iterator[Mixtures]:
    morphings = {r.sample: r.morphing for r in templates.responses if r.morphing}
    for name in (name for name in templates.coefficients if templates.determines([name])):
        yield {sample: morphing.leading_term(name) for sample, morphing in morphings.items()}


def require_known_floors(templates: Templates) -> None:
    """The nuisances are known only once the templates are filled."""
    for name in templates.projection.floors if templates.projection else ():
        if name not in templates.nuisances:
            raise ConfigError(
                f"systematics.projection.floors: {name!r:.60} is none of the nuisances, which are "
                + ", ".join(map(repr, templates.nuisances))
            )
