"""The fit of the signal strength: its error, its limit, the significance, and the nuisances."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from fourtop.errors import FitError
from fourtop.inference.asymptotics import cls, upper_limits, with_error
from fourtop.inference.likelihood import P_VALUE_MIN, Likelihood
from fourtop.inference.rate_model import RateModel
from fourtop.inference.resampling import spread
from fourtop.inference.templates import Templates
from fourtop.results.records import (
    ClsLimit,
    Goodness,
    Normalisation,
    Nuisance,
    Shortage,
    StrengthFit,
)

Floats = NDArray[np.float64]

_STEP = 1e-4
_LARGEST = 1e6
_LARGEST_PULL = 3.0  # Only a free normalisation has a larger error, where the bins do not fix it.
_NEAR = 0.9  # of the significance that an endless simulation would give
_FACTORS = [digit * 10**power for power in range(5) for digit in (2, 3, 5, 10)]


@dataclass(frozen=True)
class Strength:
    value: float
    interval: tuple[float, float | None]  # at 68%
    significance: float
    significance_error: float | None  # from the simulation's statistics
    goodness: Goodness
    fit: StrengthFit

    @property
    def fits(self) -> bool:
        return self.goodness.p_value >= P_VALUE_MIN


def fit_strength(templates: Templates, luminosity: float, counts: Floats | None) -> Strength:
    if not templates.signal.any():
        raise FitError(
            "the signal samples have no rate in any bin, and need one event with a positive weight "
            "at least; raise `events` or add files"
        )
    likelihood = Likelihood(templates, RateModel.of_strength(templates), luminosity, counts)
    replicas = likelihood.resampled([[0]])
    return Strength(
        float(likelihood.best[1][0]),
        _interval(likelihood),
        math.sqrt(likelihood.deviance([[0]])[0]),
        float(spread(np.sqrt(replicas))[0]) if len(replicas) else None,
        Goodness(
            events=likelihood.counts.sum(),
            expected=templates.asimov(luminosity).sum(),
            deviance=likelihood.best[0],
            degrees_of_freedom=likelihood.degrees_of_freedom,
            p_value=likelihood.p_value,
        ),
        _described(likelihood, luminosity, counts),
    )


def _described(likelihood: Likelihood, luminosity: float, counts: Floats | None) -> StrengthFit:
    templates, best = likelihood.templates, likelihood.best[1]
    covariance = _covariance(likelihood)
    errors = np.sqrt(np.diag(covariance))
    places = {name: index for index, name in enumerate(likelihood.nuisances, start=1)}
    nuisances = {
        index: Nuisance(
            name=name,
            pull=best[index],
            error=errors[index],
            impact=_impact(likelihood, index, min(errors[index], _LARGEST_PULL)),
        )
        for name in replace(templates, responses=()).nuisances  # The SM has no EFT terms.
        for index in [places[name]]
    }
    order = sorted(nuisances, key=lambda index: -np.abs(nuisances[index].impact).sum())
    factors = {sample: math.exp(best[places[name]]) for sample, name in templates.free.items()}
    without = Likelihood(templates.with_more_events(math.inf), likelihood.model, luminosity, counts)
    correlations = (covariance / np.outer(errors, errors))[np.ix_([0, *order], [0, *order])]
    return StrengthFit(
        nuisances=[nuisances[index] for index in order],
        normalisations={
            sample: Normalisation(value=value, error=value * errors[places[templates.free[sample]]])
            for sample, value in factors.items()
        },
        simulation_impact=math.sqrt(max(covariance[0, 0] - _covariance(without)[0, 0], 0)),
        correlations=correlations.round(4).tolist(),
        counts=likelihood.counts.tolist(),
        fitted=_fitted(likelihood, luminosity),
        fitted_errors=_fitted_errors(likelihood, covariance).tolist(),
    )


def upper_limit(templates: Templates, luminosity: float, counts: Floats | None) -> ClsLimit:
    """On the strength, by CLs. The expected ones are for a world without the signal."""

    def likelihood(strength: float, data: Floats | None = None) -> Likelihood:
        return Likelihood(templates, RateModel.of_signal(templates, strength), luminosity, data)

    # It starts near the limit, wherever the signal's cross section puts that.
    signal, background = (luminosity * x for x in (templates.signal, templates.background))
    start = 2 / math.sqrt(np.sum(signal**2 / (1 + background)))
    found = upper_limits(lambda x: cls(likelihood(x, counts)), start, _LARGEST * start)
    return with_error(found, likelihood)


def shortage(templates: Templates, luminosity: float) -> Shortage:
    model = RateModel.of_strength(templates)

    def significance(factor: float = 1, held: int = 0) -> float:
        likelihood = Likelihood(templates.with_more_events(factor), model, luminosity)
        free = likelihood.free(False)
        free[held] = False
        return math.sqrt(max(likelihood.minimise(likelihood.at_nominal([[0]]), free)[0][0], 0))

    exact = significance(math.inf)
    others = [significance(held=1 + index) for index in range(len(templates.nuisances))]
    if significance() >= _NEAR * exact or max(others, default=0) > exact:
        return Shortage(significance_without=exact, events_factor=None)
    enough = (factor for factor in _FACTORS if significance(factor) >= _NEAR * exact)
    return Shortage(significance_without=exact, events_factor=next(enough, _FACTORS[-1]))


def _covariance(likelihood: Likelihood) -> Floats:
    best = likelihood.best[1]
    curvature = likelihood.evaluate(best).hessian / 2
    if best[0] == 0:  # against its bound, the strength follows no nuisance
        curvature[0] = curvature[:, 0] = 0
        curvature[0, 0] = (_interval(likelihood)[1] or _LARGEST) ** -2
    for name in likelihood.templates.free.values():  # Nothing else need make the matrix regular.
        index = 1 + likelihood.nuisances.index(name)
        curvature[index, index] += 1 / _LARGEST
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


def _fitted(likelihood: Likelihood, luminosity: float) -> dict[str, list[float]]:
    """A sample has the events that the fit gains by doubling it."""
    templates, model, point = likelihood.templates, likelihood.model, likelihood.best[1]
    whole, fitted = likelihood.evaluate(point), {}
    for sample in dict.fromkeys(p.sample for p in (*templates.backgrounds, *templates.signals)):
        doubled = replace(model, scalings={**model.scalings, sample: 2 * model.scaling_of(sample)})
        gain = Likelihood(templates, doubled, luminosity).evaluate(point).parts - whole.parts
        fitted[sample] = (whole.gammas * gain).sum(axis=0).tolist()
    return fitted


def _fitted_errors(likelihood: Likelihood, covariance: Floats) -> Floats:
    point = likelihood.best[1]
    fitted = likelihood.evaluate(point)
    moved = [likelihood.evaluate(point + step).counts for step in _STEP * np.eye(len(point))]
    slopes = (np.array(moved) - fitted.counts) / _STEP
    # Those slopes have each γ at its minimum, about which it has a spread of its own.
    prior = ((likelihood.errors * fitted.parts) ** 2).sum(axis=0)
    own = prior / (1 + prior * likelihood.counts / fitted.counts.clip(1e-9) ** 2)
    return np.asarray(np.sqrt(np.einsum("ai,ab,bi->i", slopes, covariance, slopes) + own))
