"""Everything that the likelihood gives on one data set."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Analysis
from fourtop.inference import toys
from fourtop.inference.likelihood import Likelihood
from fourtop.inference.limits import Finder, Limit, Limits, Plane, groups, planes
from fourtop.inference.signal_model import SignalModel
from fourtop.inference.templates import Templates
from fourtop.theory.coefficients import COEFFICIENTS, YUKAWA, Coefficient
from fourtop.theory.morphing import Morphing

_FOR_THRESHOLDS, _FOR_COVERAGE = 0, 1


def determined_planes(analysis: Analysis) -> list[Plane]:
    points = analysis.points("morphing")
    return [pair for pair in planes(analysis.coefficients) if Morphing(points).determines(pair)]


@dataclass(frozen=True)
class Experiment:
    analysis: Analysis
    templates: Templates
    finder: Finder
    luminosity: float
    counts: NDArray[np.float64] | None  # None for Asimov data
    threads: int

    def methods(self) -> dict[str, Limits]:
        """`likelihood` is the default. Toys set its intervals and those of four tops alone."""
        wilks = self.each_alone()
        regions = {
            pair: self.finder.region(self._likelihood(self._model(*pair)), wilks)
            for pair in determined_planes(self.analysis)
        }
        methods = {
            "likelihood": Limits({name: self._limit(self._model(name)) for name in wilks}, regions),
            "wilks": Limits(wilks if self.analysis.fit.thresholds == "toys" else {}),
            "profiled": Limits(self._profiled()),
            "linear": Limits({name: self._wilks(self._model(name).linear()) for name in wilks}),
        }
        if self.analysis.tth_samples:
            methods["four_tops_alone"] = self._without_tth(YUKAWA in regions)
        return {name: limits for name, limits in methods.items() if limits.intervals}

    def each_alone(self) -> dict[Coefficient, Limit]:
        """By Wilks' thresholds."""
        return {name: self._wilks(self._model(name)) for name in self.analysis.coefficients}

    def coverage(self, name: Coefficient, limit: Limit) -> list[toys.Coverage]:
        likelihood, seed = self._likelihood(self._model(name)), self._seed(name, _FOR_COVERAGE)
        return toys.coverage(likelihood, limit, self.analysis.fit.toys, seed)

    def _model(self, *names: Coefficient) -> SignalModel:
        return SignalModel.of(self.templates, names)

    def _likelihood(self, model: SignalModel) -> Likelihood:
        return Likelihood(self.templates, model, self.luminosity, self.counts, self.threads)

    def _seed(self, name: Coefficient, purpose: int) -> Sequence[int]:
        return self.analysis.seed, purpose, COEFFICIENTS.index(name)

    def _wilks(self, model: SignalModel) -> Limit:
        return self.finder.limit(self._likelihood(model))

    def _limit(self, model: SignalModel) -> Limit:
        likelihood, fit = self._likelihood(model), self.analysis.fit
        if fit.thresholds == "wilks":
            return self.finder.limit(likelihood)
        seed = self._seed(model.names[0], _FOR_THRESHOLDS)
        from_toys = functools.partial(toys.thresholds, likelihood, count=fit.toys, seed=seed)
        return self.finder.limit(likelihood, from_toys)

    def _profiled(self) -> dict[Coefficient, Limit]:
        found: dict[Coefficient, Limit] = {}
        for group in groups(Morphing(self.templates.points), self.analysis.coefficients):
            if len(group) > 1:
                likelihood = self._likelihood(self._model(*group))
                found |= {name: self.finder.profiled(likelihood, name) for name in group}
        return found

    def _without_tth(self, with_plane: bool) -> Limits:
        names = [name for name in self.analysis.coefficients if name in YUKAWA]
        alone = {name: self._limit(self._model(name).without_tth()) for name in names}
        if not with_plane:
            return Limits(alone)
        likelihood = self._likelihood(self._model(*YUKAWA).without_tth())
        return Limits(alone, {YUKAWA: self.finder.region(likelihood, alone)})
