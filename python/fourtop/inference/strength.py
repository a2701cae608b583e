"""The fit of the SM signal strength: its error, the significance, and what the nuisances do."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from fourtop.errors import FitError
from fourtop.inference.likelihood import P_VALUE_MIN, Likelihood
from fourtop.inference.resampling import spread
from fourtop.inference.signal_model import SignalModel
from fourtop.inference.templates import Templates

Floats = NDArray[np.float64]

_STEP = 1e-4
_LARGEST = 1e6
_NEAR = 0.9  # of the significance that an endless simulation would give
_FACTORS = [digit * 10**power for power in range(5) for digit in (2, 3, 5, 10)]


@dataclass(frozen=True)
class Nuisance:
    name: str
    pull: float
    error: float
    impact: tuple[float, float]  # on the strength, of holding it one error up, and down


@dataclass(frozen=True)
class Goodness:
    events: float
    expected: float  # by the SM, before the fit
    deviance: float  # from the saturated model
    degrees_of_freedom: int
    p_value: float


@dataclass(frozen=True)
class Strength:
    value: float
    interval: tuple[float, float | None]  # at 68%
    significance: float
    nuisances: list[Nuisance]  # the largest impact first
    simulation_impact: float  # of all the bins' own nuisances, in quadrature
    correlations: Floats  # of the strength and `nuisances`
    counts: Floats
    fitted: dict[str, Floats]  # the events in each bin, of each sample and the signal
    fitted_errors: Floats  # of their sum
    significance_error: float | None  # from the simulation's statistics
    goodness: Goodness

    @property
    def fits(self) -> bool:
        return self.goodness.p_value >= P_VALUE_MIN


@dataclass(frozen=True)
class Shortage:
    """What the simulation's statistics cost the expected significance."""

    significance_without: float
    events_factor: float | None  # that would nearly remove it; None unless it is the largest cost


def fit_strength(templates: Templates, luminosity: float, counts: Floats | None) -> Strength:
    likelihood = Likelihood(templates, SignalModel.of_strength(templates), luminosity, counts)
    if not templates.signal.bins[0].any():
        raise FitError("the signal samples have no rate in any bin; add events")
    best = likelihood.best[1]
    covariance = _covariance(likelihood)
    errors = np.sqrt(np.diag(covariance))
    of_the_sm = replace(templates, change_factors=None).nuisances  # it has no EFT terms
    nuisances = {
        index: Nuisance(name, best[index], errors[index], _impact(likelihood, index, errors[index]))
        for index, name in enumerate(likelihood.nuisances, start=1)
        if name in of_the_sm
    }
    order = sorted(nuisances, key=lambda index: -np.abs(nuisances[index].impact).sum())

    without = Likelihood(templates.with_more_events(math.inf), likelihood.model, luminosity, counts)
    replicas = likelihood.resampled([[0]])
    totals = likelihood.counts.sum(), templates.asimov(luminosity).sum()
    return Strength(
        float(best[0]),
        _interval(likelihood),
        math.sqrt(likelihood.deviance([[0]])[0]),
        [nuisances[index] for index in order],
        math.sqrt(max(covariance[0, 0] - _covariance(without)[0, 0], 0)),
        (covariance / np.outer(errors, errors))[np.ix_([0, *order], [0, *order])],
        likelihood.counts,
        _fitted(templates, likelihood, luminosity),
        _fitted_errors(likelihood, covariance),
        float(spread(np.sqrt(replicas))[0]) if len(replicas) else None,
        Goodness(*totals, likelihood.best[0], likelihood.degrees_of_freedom, likelihood.p_value),
    )


def shortage(templates: Templates, luminosity: float) -> Shortage:
    model = SignalModel.of_strength(templates)

    def significance(factor: float = 1, held: int = 0) -> float:
        likelihood = Likelihood(templates.with_more_events(factor), model, luminosity)
        free = likelihood.free(False)
        free[held] = False
        return math.sqrt(max(likelihood.minimise(likelihood.at_nominal([[0]]), free)[0][0], 0))

    exact = significance(math.inf)
    others = [significance(held=1 + index) for index in range(len(templates.nuisances))]
    if significance() >= _NEAR * exact or max(others, default=0) > exact:
        return Shortage(exact, None)
    enough = (factor for factor in _FACTORS if significance(factor) >= _NEAR * exact)
    return Shortage(exact, next(enough, _FACTORS[-1]))


def _covariance(likelihood: Likelihood) -> Floats:
    best = likelihood.best[1]
    curvature = likelihood.evaluate(best).hessian / 2
    if best[0] == 0:  # against its bound, the strength follows no nuisance
        curvature[0] = curvature[:, 0] = 0
        curvature[0, 0] = (_interval(likelihood)[1] or _LARGEST) ** -2
    return np.asarray(np.linalg.inv(curvature), float)


def _interval(likelihood: Likelihood) -> tuple[float, float | None]:
    def excess(strength: float) -> float:
        return float(likelihood.deviance([[strength]])[0] - 1)

    best, step = float(likelihood.best[1][0]), 1.0
    low = optimize.brentq(excess, 0, best, xtol=1e-7) if excess(0) > 0 else 0.0
    while step < _LARGEST:
        if excess(best + step) > 0:
            return low, optimize.brentq(excess, best, best + step, xtol=1e-7)
        step *= 2
    return low, None


def _impact(likelihood: Likelihood, index: int, error: float) -> tuple[float, float]:
    free, starts = likelihood.free(True), np.tile(likelihood.best[1], (2, 1))
    free[index] = False
    starts[:, index] += [error, -error]
    up, down = likelihood.minimise(starts, free)[1][:, 0] - likelihood.best[1][0]
    return float(up), float(down)


def _fitted(templates: Templates, likelihood: Likelihood, luminosity: float) -> dict[str, Floats]:
    """A sample has the events that the background gains by doubling it."""
    point = likelihood.best[1]
    whole, fitted = likelihood.evaluate(point), {}
    for sample in dict.fromkeys(part.sample for part in templates.backgrounds):
        doubled = [
            replace(part, bins=part.bins * (1 + (part.sample == sample)))
            for part in templates.backgrounds
        ]
        other = Likelihood(replace(templates, backgrounds=doubled), likelihood.model, luminosity)
        fitted[sample] = whole.gammas[-1] * (other.evaluate(point).background - whole.background)
    return fitted | {"four tops": whole.counts - whole.gammas[-1] * whole.background}


def _fitted_errors(likelihood: Likelihood, covariance: Floats) -> Floats:
    point = likelihood.best[1]
    fitted = likelihood.evaluate(point)
    moved = [likelihood.evaluate(point + step).counts for step in _STEP * np.eye(len(point))]
    slopes = (np.array(moved) - fitted.counts) / _STEP
    # Those slopes have each γ at its minimum, about which it has a spread of its own.
    prior = ((likelihood.errors * fitted.parts) ** 2).sum(axis=0)
    own = prior / (1 + prior * likelihood.counts / fitted.counts.clip(1e-9) ** 2)
    return np.asarray(np.sqrt(np.einsum("ai,ab,bi->i", slopes, covariance, slopes) + own))
