"""Everything that the likelihood gives on one data set."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Analysis
from fourtop.hypotheses.smeft import yukawa
from fourtop.inference import toys
from fourtop.inference.intervals import THRESHOLDS, Threshold, threshold_at
from fourtop.inference.likelihood import Likelihood
from fourtop.inference.limits import Finder, Limit, Limits, Plane, Profile, groups, planes
from fourtop.inference.signal_model import SignalModel
from fourtop.inference.templates import Templates
from fourtop.theory.coefficients import COEFFICIENTS, YUKAWA, YUKAWA_SHIFT, Coefficient
from fourtop.theory.morphing import Morphing

Floats = NDArray[np.float64]
Thresholds = Mapping[int, Threshold]

_FOR_THRESHOLDS, _FOR_COVERAGE, _FOR_BANDS = range(3)


def determined_planes(analysis: Analysis) -> list[Plane]:
    points = analysis.points("morphing")
    return [pair for pair in planes(analysis.coefficients) if Morphing(points).determines(pair)]


@dataclass(frozen=True)
class Experiment:
    analysis: Analysis
    templates: Templates
    finder: Finder
    luminosity: float
    counts: Floats | None  # None for Asimov data
    threads: int
    measures_coverage: bool = False
    errors_of: Callable[[Floats], Floats] | None = None  # each bin's, for a mixture of the points

    def methods(self) -> dict[str, Limits]:
        """`likelihood` is the default. Contours, `profiled` and `wilks` have Wilks' thresholds."""
        names, pairs = self.analysis.coefficients, determined_planes(self.analysis)
        default = self._with_planes(names, pairs, lambda model: model, self.counts is None)
        wilks = names if self.analysis.fit.thresholds == "toys" else []
        methods = {
            "likelihood": default,
            "wilks": Limits(
                {n: self.finder.limit(Profile(self._of(self._model(n)))) for n in wilks}
            ),
            "profiled": Limits(self._profiled(default.intervals)),
            "linear": Limits({name: self._linear(name) for name in names}),
        }
        if self.analysis.tth_samples:
            methods["four_tops_alone"] = self._with_planes(
                [name for name in names if name in YUKAWA],
                [pair for pair in pairs if pair == YUKAWA],
                SignalModel.without_tth,
            )
        return {name: limits for name, limits in methods.items() if limits.intervals}

    def each_alone(self) -> Limits:
        return self._with_planes(self.analysis.coefficients, [], lambda model: model)

    def _model(self, *names: Coefficient) -> SignalModel:
        return SignalModel.of(self.templates, names)

    def _of(self, model: SignalModel) -> Likelihood:
        return Likelihood(self.templates, model, self.luminosity, self.counts, self.threads)

    def _with_planes(
        self,
        names: Sequence[Coefficient],
        pairs: list[Plane],
        varied: Callable[[SignalModel], SignalModel],
        has_bands: bool = False,
    ) -> Limits:
        each = {name: self._of(varied(self._model(name))) for name in names}
        polar, squared, adjustments = None, None, {}
        if YUKAWA in determined_planes(self.analysis):
            polar = self._of(varied(yukawa.PolarModel.of_coupling(self.templates)))
            squared = self._limit(polar, yukawa.SIZE)
            adjustments["ctHRe"] = functools.partial(_no_stricter, polar, squared, each["ctHRe"])
        alone = {n: self._limit(each[n], 0, adjustments.get(n), has_bands) for n in names}
        regions = {p: self.finder.region(self._of(varied(self._model(*p))), alone) for p in pairs}
        if not (polar and squared):
            return Limits(alone, regions)
        couplings = (yukawa.linear_coupling(alone[name], i) for i, name in enumerate(YUKAWA))
        found = {"kappa_t": yukawa.size_limit(squared, *couplings)}
        if YUKAWA in pairs:
            found["f_CP"] = yukawa.share_limit(self._limit(polar, yukawa.SHARE))
        return Limits(alone, regions, found)

    def _limit(
        self,
        likelihood: Likelihood,
        index: int = 0,
        adjusted: Callable[[Thresholds], Thresholds] | None = None,
        has_bands: bool = False,
    ) -> Limit:
        fit, profile = self.analysis.fit, Profile(likelihood, index)
        names = likelihood.model.names
        number = COEFFICIENTS.index(names[index]) + len(COEFFICIENTS) * (len(names) - 1)

        def seed(purpose: int) -> Sequence[int]:
            return self.analysis.seed, purpose, number

        def thresholds(profile: Profile) -> Thresholds:
            if fit.thresholds == "wilks":
                return THRESHOLDS
            found = toys.thresholds(likelihood, profile, fit.toys, seed(_FOR_THRESHOLDS))
            return adjusted(found) if adjusted else found

        limit = self.finder.limit(profile, thresholds)
        if not (limit.intervals and fit.toys):
            return limit
        if self.measures_coverage:
            found = toys.coverage(likelihood, profile, limit, fit.toys, seed(_FOR_COVERAGE))
            limit = replace(limit, coverage=list(found))
        if has_bands:
            bands = toys.bands(likelihood, profile, limit, min(fit.toys, 1000), seed(_FOR_BANDS))
            limit = replace(limit, bands=bands)
        return limit

    def _linear(self, name: Coefficient) -> Limit:
        templates = self.templates
        model = self._model(name).linear(templates)
        if self.errors_of and templates.change_errors is not None:
            errors = self.errors_of(model.mixtures[1])
            replicas = [replace(replica, change_errors=errors) for replica in templates.replicas]
            templates = replace(templates, change_errors=errors, replicas=replicas)
        return self._limit(replace(self, templates=templates)._of(model))

    def _profiled(self, alone: Mapping[Coefficient, Limit]) -> dict[Coefficient, Limit]:
        found: dict[Coefficient, Limit] = {}
        for group in groups(Morphing(self.templates.points), self.analysis.coefficients):
            likelihood = self._of(self._model(*group))
            for index, name in enumerate(group if len(group) > 1 else ()):
                found[name] = self.finder.limit(Profile(likelihood, index)).including(alone[name])
        return found


def _no_stricter(
    polar: Likelihood, squared: Limit, even: Likelihood, thresholds: Thresholds
) -> Thresholds:
    """Those of ctHRe, raised to those of κ_t² where |a_t| < 1.

    κ_t = 0 is the single point a_t = b_t = 0, and the two limits must agree on it.
    """
    if squared.intervals is None:
        return thresholds
    offset, found = even.best[0] - polar.best[0], {}
    for level, own in thresholds.items():
        assert isinstance(own, tuple)
        values = np.union1d(own[0], [1 / YUKAWA_SHIFT])
        sizes = (1 - YUKAWA_SHIFT * values) ** 2
        others = [threshold_at(squared.thresholds[level], size) - offset for size in sizes]
        raised = np.where(sizes < 1 - 1e-9, others, 0)
        found[level] = values, np.maximum(np.interp(values, *own), raised)
    return found
