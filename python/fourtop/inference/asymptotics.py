"""Discovery significances and CLs, by the asymptotic formulae of arXiv:1007.1727."""

import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from fourtop.inference.likelihood import Likelihood
from fourtop.inference.resampling import spread
from fourtop.results.records import ClsLimit, Levels

Floats = NDArray[np.float64]

ALPHA = 0.05
_BANDS = np.arange(-2, 3)  # in σ, from the tightest limit to the loosest
_STEP = 1.5
_NEAR = 0.99


def _asimov_deviance(likelihood: Likelihood, truth: Floats, tested: float, fitted: bool) -> float:
    """On the data that the point `truth` expects, with the bins' nuisances `fitted` or at 1."""
    found = likelihood.evaluate(truth)
    gammas = found.gammas if fitted else np.ones_like(found.gammas)
    data = np.r_[found.means(gammas), gammas.ravel(), truth[1:]][None]
    starts = np.array([truth, [tested, *truth[1:]]])
    values, _ = likelihood.minimise(starts, likelihood.free(False), data)
    return max(float(values[1] - values[0]), 0)


def discovery_significance(likelihood: Likelihood, strength: float = 1) -> float:
    """The median, against a strength of zero, if this one is true."""
    return math.sqrt(_asimov_deviance(likelihood, likelihood.at_nominal([strength]), 0, False))


def discovery_error(likelihood: Likelihood, strength: float = 1) -> float | None:
    """Of that significance, from the simulation's statistics."""
    found = [discovery_significance(other, strength) for other in likelihood.replicas()]
    return float(spread(found)) if found else None


def cls(likelihood: Likelihood) -> Levels:
    """Of 1 against 0 in a model's one parameter, by q̃. On data, the bands follow the fit at 0."""
    ends, held = likelihood.at_nominal([[0], [1]]), likelihood.free(False)
    if likelihood.is_asimov:
        return Levels(expected=_expected(_asimov_deviance(likelihood, ends[0], 1, False)))
    values, points = likelihood.minimise(ends, held)
    asimov = _asimov_deviance(likelihood, points[0], 1, True)
    q = max(values[1] - min(likelihood.lowest(points, likelihood.free(True))[0], values[0]), 0)
    if asimov == 0:
        return Levels(expected=_expected(asimov), observed=1.0)
    pull = math.sqrt(q) if q <= asimov else (q + asimov) / (2 * math.sqrt(asimov))
    observed = special.log_ndtr(-pull) - special.log_ndtr(math.sqrt(asimov) - pull)
    return Levels(expected=_expected(asimov), observed=math.exp(observed))


def _expected(asimov: float) -> list[float | None]:
    return list((special.ndtr(_BANDS - math.sqrt(asimov)) / special.ndtr(_BANDS)).tolist())


def upper_limits(cls_at: Callable[[float], Levels], start: float, largest: float) -> Levels:
    """For each level, the largest value with CLs ≥ 5%; None if `largest` has that.

    Above `start`, CLs must only fall. Below it, destructive interference may exclude an island.
    """

    @functools.cache
    def levels(value: float) -> list[float | None]:
        return cls_at(value).every

    def limit(index: int) -> float | None:
        def excess(value: float) -> float:
            return (levels(value)[index] or 0) - ALPHA

        high = min(start, largest)
        if levels(high)[index] is None:
            return None
        while excess(high) >= 0:
            if high == largest:
                return None
            high = min(high * _STEP, largest)
        while excess(high / _STEP) < 0:
            high /= _STEP
        return float(optimize.brentq(excess, high / _STEP, high, rtol=1e-4))

    *expected, observed = map(limit, range(len(_BANDS) + 1))
    return Levels(expected=expected, observed=observed)


def with_error(limits: Levels, expected_at: Callable[[float], Likelihood | None]) -> ClsLimit:
    """The median's, from the simulation: the spread of its test, over the test's slope."""

    def pull(likelihood: Likelihood) -> float:
        return math.sqrt(_asimov_deviance(likelihood, likelihood.at_nominal([0]), 1, False))

    median, error = limits.median, None
    if median and (here := expected_at(median)) and (near := expected_at(_NEAR * median)):
        slope = abs(pull(here) - pull(near)) / ((1 - _NEAR) * median)
        pulls = list(map(pull, here.replicas()))
        error = float(spread(pulls)) / slope if pulls else None
    return ClsLimit(**dict(limits), error=error)


def rising_to(
    significance: Callable[[float], float], wanted: float, low: float, high: float
) -> float | None:
    """The value between `low` and `high` at which it reaches that; None if it does not."""
    if significance(low) >= wanted:
        return low
    while low < high:
        low, before = min(4 * low, high), low
        if significance(low) >= wanted:
            return float(
                optimize.brentq(lambda x: significance(x) - wanted, before, low, rtol=1e-4)
            )
    return None
