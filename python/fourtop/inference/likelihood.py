"""The binned profile likelihood, minimised many times at once by cpp/likelihood."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fourtop import _core
from fourtop.errors import FitError
from fourtop.inference.signal_model import SignalModel
from fourtop.inference.templates import Templates

Floats = NDArray[np.float64]

_CUSHION = 1e-3  # of a bin's nominal rate: below this, the stop at zero is rounded off
_RETRIES = 8
_STARTS = 48
_SLACK = 1e-3
_NEARLY_AS_GOOD = 8.0


@dataclass(frozen=True)
class Evaluation:
    deviance: float
    gradient: Floats
    hessian: Floats
    signal: Floats
    background: Floats  # before the bins' own nuisances
    gammas: Floats

    @property
    def counts(self) -> Floats:
        return self.signal + self.gammas * self.background


class Likelihood:
    """Poisson bins, on these counts or else on Asimov SM data. Bin i expects

        L (κ_s^θ sᵢ(c, θ) + γᵢ Σ_b κ_b^θ bᵢ(θ))

    where κ^θ is a product over the process's rate nuisances, and the shape nuisances move s and b
    between their templates. Each θ has a unit Gaussian constraint, and γᵢ is Gaussian about 1 with
    the simulation's error. A point lists the parameters of interest, then each θ.
    """

    def __init__(
        self,
        templates: Templates,
        model: SignalModel,
        luminosity: float,
        counts: Floats | None = None,
        threads: int = 1,
    ) -> None:
        self.model, self.nuisances = model, templates.nuisances
        self.errors = np.sqrt(templates.background_variance) / templates.background
        self.is_asimov = counts is None
        self._luminosity, self._threads = luminosity, threads
        self._n_interests, n_bins = len(model.standard), len(self.errors)
        counts = templates.asimov(luminosity) if counts is None else counts
        self.data = np.concatenate([counts, np.ones(n_bins), np.zeros(len(self.nuisances))])[None]

        processes, shapes = [templates.signal, *templates.backgrounds], len(templates.shapes)
        factors = [[part.factors.get(name, 1) for name in self.nuisances] for part in processes]
        # A strength has no constant term, and so no cushion, which would hold it at zero.
        rates = model.signal[0, 0], templates.background
        self._cushions = _CUSHION * luminosity * np.array(rates)
        self._compiled = _core.BinnedModel(
            self._n_interests,
            len(self.nuisances),
            shapes,
            n_bins,
            exponents=model.exponents,
            signal=luminosity * _odd_and_even(model.signal, shapes),
            tth=model.tth,
            backgrounds=luminosity * _odd_and_even([p.bins for p in processes[1:]], shapes),
            follows_tth=[part.follows_tth for part in templates.backgrounds],
            log_factors=np.log(factors),
            errors=self.errors,
            signal_cushions=self._cushions[0],
            background_cushions=self._cushions[1],
            lower=[model.bounds[0]] * self._n_interests,
            upper=[model.bounds[1]] * self._n_interests,
        )

    def evaluate(self, point: Floats) -> Evaluation:
        value, gradient, hessian, bins = self._compiled.evaluate(point, self.data)
        return Evaluation(value, gradient, hessian, *bins)

    def is_smooth_at(self, point: Floats) -> bool:
        """Whether no bin's signal or background has come to its stop at zero."""
        found = self.evaluate(point)
        is_clear = np.array([found.signal, found.background]) > self._cushions
        return bool(is_clear[1].all() and (is_clear[0].all() or not self.model.names))

    def at_nominal(self, values: ArrayLike) -> Floats:
        """A point for each row of values of the parameters of interest."""
        values = np.asarray(values, float)
        return np.concatenate([values, np.zeros((*values.shape[:-1], len(self.nuisances)))], -1)

    def free(self, interests: ArrayLike) -> NDArray[np.bool]:
        """A mask of every nuisance, and of the parameters of interest that these flags mark."""
        return np.concatenate(
            [np.broadcast_to(interests, self._n_interests), np.ones(len(self.nuisances))]
        ).astype(bool)

    def attempt(
        self, starts: Floats, free: NDArray[np.bool], data: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The minimum from each start, and its point. NaN where other starts have failed too."""
        data = self.data if data is None else data
        values, points = self._compiled.minimise(starts, free, data, self._threads)
        for retry in range(_RETRIES):
            if not len(failed := np.flatnonzero(np.isnan(values))):
                break
            steps = np.random.default_rng(retry).normal(0, 0.5, len(free)) * free
            steps[: self._n_interests] *= self.model.scales
            moved = starts[failed] + steps
            moved[:, : self._n_interests] = moved[:, : self._n_interests].clip(*self.model.bounds)
            sets = data[failed] if len(data) > 1 else data
            values[failed], points[failed] = self._compiled.minimise(
                moved, free, sets, self._threads
            )
        return values, points

    def minimise(
        self, starts: Floats, free: NDArray[np.bool], data: Floats | None = None
    ) -> tuple[Floats, Floats]:
        values, points = self.attempt(starts, free, data)
        if np.isnan(values).any():
            raise self._failure(f"did not converge from {1 + _RETRIES} starts")
        return values, points

    def lowest(self, starts: Floats, free: NDArray[np.bool]) -> tuple[float, Floats]:
        """The best of the minima from several starts."""
        values, points = self._ranked(starts, free)
        return float(values[0]), points[0]

    def _ranked(self, starts: Floats, free: NDArray[np.bool]) -> tuple[Floats, Floats]:
        values, points = self.attempt(starts, free)
        if np.isnan(values).all():
            raise self._failure(f"did not converge from {len(starts) * (1 + _RETRIES)} starts")
        order = np.argsort(values)[: np.isfinite(values).sum()]
        return values[order], points[order]

    def spread_starts(self, count: int) -> Floats:
        """The SM, and always the same others around it. A quadratic rate has several minima."""
        steps = np.random.default_rng(0).normal(size=(count, self._n_interests))
        steps[0] = 0
        values = self.model.standard + self.model.scales * steps
        return self.at_nominal(values.clip(*self.model.bounds))

    @functools.cached_property
    def _minima(self) -> tuple[Floats, Floats]:
        if self.is_asimov:
            return np.zeros(1), self.at_nominal([self.model.standard])
        return self._ranked(self.spread_starts(_STARTS), self.free(True))

    @property
    def best(self) -> tuple[float, Floats]:
        return float(self._minima[0][0]), self._minima[1][0]

    @property
    def minima(self) -> Floats:
        """The parameters of interest at the best fit, then at others that are nearly as good."""
        values, points = self._minima
        near = points[values < values[0] + _NEARLY_AS_GOOD, : self._n_interests]
        return near[np.sort(np.unique(near.round(2), axis=0, return_index=True)[1])]

    def above_best(self, values: ArrayLike) -> Floats:
        excess = np.asarray(values) - self.best[0]
        if np.any(excess < -_SLACK):
            raise self._failure("has a minimum that its starts did not lead to")
        return np.asarray(np.maximum(excess, 0))

    def deviance(self, values: ArrayLike) -> Floats:
        """−2 ln of the profile likelihood ratio, for each row of values."""
        return self.above_best(self.minimise(self.at_nominal(values), self.free(False))[0])

    def _failure(self, cause: str) -> FitError:
        return FitError(
            f"the fit of {', '.join(self.model.names) or 'the signal strength'} at "
            f"{self._luminosity:g} fb⁻¹ {cause}; try fewer bins, with a larger "
            "fit.effective_background_min"
        )


def _odd_and_even(histograms: ArrayLike, count: int) -> Floats:
    nominal, up, down = np.split(np.asarray(histograms), [1, 1 + count], axis=1)
    return np.concatenate([nominal, (up - down) / 2, (up + down) / 2 - nominal], axis=1)
