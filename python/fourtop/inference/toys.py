"""Pseudo-experiments for one coefficient: thresholds of its intervals, and their coverage."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from fourtop.errors import FitError
from fourtop.inference.intervals import THRESHOLDS, Scan, Threshold, finite_ends, threshold_at
from fourtop.inference.likelihood import Likelihood
from fourtop.inference.limits import Limit

Floats = NDArray[np.float64]

_SHARES = {68: math.erf(1 / math.sqrt(2)), 95: 0.95}
_BRACKETS = *THRESHOLDS.values(), 6.0
_FAILED_SHARE_MAX = 0.002
_BLOCK = 4096


@dataclass(frozen=True)
class Coverage:
    value: float  # the coefficient's true one
    share: float  # of the toys whose 95% set holds it
    wilks_share: float  # the same, had the threshold been 3.84
    error: float


def draw(
    likelihood: Likelihood, point: Floats, gammas: Floats, count: int, rng: np.random.Generator
) -> Floats:
    """Data sets: the counts fluctuate, and so does the centre of every constraint."""
    truth = likelihood.evaluate(point)
    shape, nuisances = (count, len(gammas)), point[len(likelihood.model.standard) :]
    return np.hstack(
        [
            rng.poisson(truth.signal + gammas * truth.background, shape),
            rng.normal(gammas, likelihood.errors, shape),
            rng.normal(nuisances, 1, (count, len(nuisances))),
        ]
    )


def deviances(likelihood: Likelihood, point: Floats, data: Floats, starts: list[float]) -> Floats:
    """Each data set's −2 ΔlnL at the point's coefficient, against the best fit from `starts`.

    The ends of the intervals serve: there is one on every branch of the rate. The point itself
    stands for the nearest.
    """
    found = []
    for block in np.split(data, range(_BLOCK, len(data), _BLOCK)):
        first = np.tile(point, (len(block), 1))
        fixed, points = likelihood.attempt(first, likelihood.free(False), block)
        best = np.full(len(block), np.nan)
        for start in [point[0], *sorted(starts, key=lambda other: abs(other - point[0]))[1:]]:
            points[:, 0] = start
            best = np.fmin(best, likelihood.attempt(points, likelihood.free(True), block)[0])
        found.append(np.maximum(fixed - best, 0))
    values: Floats = np.concatenate(found)
    if np.isnan(values).mean() > _FAILED_SHARE_MAX:
        raise FitError(
            f"fit.toys: the fits of {np.isnan(values).sum()} toys at {likelihood.model.names[0]} = "
            f"{point[0]:.3g} did not converge; try a larger fit.effective_background_min"
        )
    return values[~np.isnan(values)]


def thresholds(
    likelihood: Likelihood, scan: Scan, count: int, seed: Sequence[int]
) -> dict[int, Threshold]:
    """Neyman's construction, with the nuisances at their fit to the data for each value."""
    starts = finite_ends(scan.intervals(THRESHOLDS[95]))
    values = _deciding_values(scan)
    _, points = likelihood.minimise(likelihood.at_nominal(values[:, None]), likelihood.free(False))
    quantiles = []
    for index, point in enumerate(points):
        rng = np.random.default_rng([*seed, index])
        data = draw(likelihood, point, likelihood.evaluate(point).gammas, count, rng)
        quantiles.append(
            np.quantile(deviances(likelihood, point, data, starts), [*_SHARES.values()])
        )
    return {
        level: (values, row) for level, row in zip(_SHARES, np.transpose(quantiles), strict=True)
    }


def _deciding_values(scan: Scan) -> Floats:
    """Those between which an interval can end: near each threshold, on low peaks, and the SM."""
    ends = [end for level in _BRACKETS for end in finite_ends(scan.intervals(level))]
    values, scanned = map(np.array, scan.curve())
    peaks = signal.find_peaks(scanned, height=(_BRACKETS[0] / 2, _BRACKETS[-1]), prominence=0.1)[0]
    return np.unique([0.0, *ends, *values[peaks]])


def coverage(
    likelihood: Likelihood, limit: Limit, count: int, seed: Sequence[int]
) -> list[Coverage]:
    """At the SM point and at each end of the 95% intervals, with the nuisances nominal."""
    found = []
    for index, value in enumerate([0.0, *limit.ends]):
        point, rng = likelihood.at_nominal([value]), np.random.default_rng([*seed, index])
        data = draw(likelihood, point, np.ones(len(likelihood.errors)), count, rng)
        values = deviances(likelihood, point, data, limit.ends)
        ours, wilks = threshold_at(limit.thresholds[95], value), THRESHOLDS[95]
        error = math.sqrt(0.95 * 0.05 / len(values))
        found.append(
            Coverage(value, float(np.mean(values < ours)), float(np.mean(values < wilks)), error)
        )
    return found
