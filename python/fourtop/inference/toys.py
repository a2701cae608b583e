"""Pseudo-experiments for one parameter: thresholds of its intervals, their coverage, and bands."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from fourtop.errors import FitError
from fourtop.inference.intervals import THRESHOLDS, Scan, Threshold, finite_ends, threshold_at
from fourtop.inference.likelihood import Likelihood
from fourtop.inference.limits import Limit, Profile
from fourtop.results.records import Bands, Coverage

Floats = NDArray[np.float64]

_SHARES = {68: math.erf(1 / math.sqrt(2)), 95: 0.95}
_BRACKETS = *THRESHOLDS.values(), 6.0
_FAILED_SHARE_MAX = 0.002
_BLOCK = 4096
_NEAR_MIRROR = 0.061  # as a share of its distance from the SM
_TOLERANCE = 3e-4  # of a toy's fits: it moves a deviance by about 0.001
_BAND_SHARES = special.ndtr(np.arange(-2, 3))
_BAND_LEVELS = np.square([0.2, 0.5, 0.9, 1.3, 1.7, 2.1, 2.6, 3.2, 3.9, 4.7])


def draw(
    likelihood: Likelihood,
    point: Floats,
    gammas: Floats | float,
    count: int,
    rng: np.random.Generator,
) -> Floats:
    """Data sets: the counts fluctuate, and so does the centre of every constraint."""
    means = likelihood.evaluate(point).means(gammas)
    nuisances = point[len(likelihood.model.standard) :]
    return np.hstack(
        [
            rng.poisson(means, (count, len(means))).astype(float),
            rng.normal(gammas, likelihood.errors, (count, *likelihood.errors.shape)).reshape(
                count, -1
            ),
            rng.normal(nuisances, 1, (count, len(nuisances))),
        ]
    )


def _blocks(data: Floats) -> list[Floats]:
    return np.split(data, range(_BLOCK, len(data), _BLOCK))


def _lowest(
    likelihood: Likelihood, points: Floats, starts: Floats, free: ArrayLike, data: Floats
) -> tuple[Floats, Floats]:
    """Each data set's best fit from its own point, moved to each start. NaN moves nothing."""
    best, found = np.full(len(data), np.nan), points.copy()
    for start in starts:
        moved = np.c_[
            np.where(np.isnan(start), points[:, : len(start)], start), points[:, len(start) :]
        ]
        values, reached = likelihood.attempt(moved, likelihood.free(free), data, _TOLERANCE)
        is_better = ~(values >= best) & ~np.isnan(values)
        best[is_better], found[is_better] = values[is_better], reached[is_better]
    return best, found


def deviances(
    likelihood: Likelihood, point: Floats, data: Floats, starts: ArrayLike, index: int = 0
) -> Floats:
    """Each data set's −2 ΔlnL at the point's value of one parameter, with any other profiled.

    `starts` has values of the parameters of interest on every branch of the rate. The point itself
    stands for the nearest.
    """
    model = likelihood.model
    size = len(model.standard)
    rows, is_other = np.reshape(starts, (-1, size)), np.arange(size) != index
    others = rows[np.argsort(np.abs(rows - point[:size]).sum(axis=1))[1:]]
    own = np.full((1, size), np.nan)
    held = np.vstack([own, np.where(is_other, others, np.nan)]) if size > 1 else own
    if model.mirror is not None and abs(point[0] / model.mirror - 1) < _NEAR_MIRROR:
        own = np.array([[model.mirror * (1 - _NEAR_MIRROR)]])  # The mirror itself has no slope.
    found = []
    for block in _blocks(data):
        fixed, points = _lowest(likelihood, np.tile(point, (len(block), 1)), held, is_other, block)
        best, _ = _lowest(likelihood, points, np.vstack([own, others]), True, block)
        found.append(np.maximum(fixed - best, 0))
    values: Floats = np.concatenate(found)
    if np.isnan(values).mean() > _FAILED_SHARE_MAX:
        name, value = next(iter(model.point(point[:size]).items()))
        raise FitError(
            f"fit.toys: the fits of {np.isnan(values).sum()} toys at {name} = {value:.3g} did not "
            "converge; try a larger fit.effective_background_min"
        )
    return values[~np.isnan(values)]


def _unmirrored(profile: Profile, values: ArrayLike) -> Floats:
    """Only those on the SM's side of the mirror, if there is one; they stand for the rest."""
    mirror, values = profile.statistic.model.mirror, np.asarray(values, float)
    return values if mirror is None else values[values <= mirror]


def _starts(profile: Profile) -> ArrayLike:
    """The ends of the intervals serve for one coefficient: there is one on every branch."""
    model = profile.statistic.model
    if len(model.standard) > 1:
        return [model.standard, np.ones(len(model.standard))]
    ends = _unmirrored(profile, finite_ends(profile.scan.intervals(THRESHOLDS[95])))
    return np.append(ends, model.mirror / 2) if model.mirror and len(ends) < 2 else ends


def thresholds(
    likelihood: Likelihood, profile: Profile, count: int, seed: Sequence[int]
) -> dict[int, Threshold]:
    """Neyman's construction, with the nuisances at their fit to the data for each value."""
    values, starts, quantiles = _deciding_values(profile), _starts(profile), []
    interests = likelihood.at_nominal(list(map(profile.interests, values)))
    _, points = likelihood.minimise(interests, likelihood.free(False))
    for number, point in enumerate(points):
        rng = np.random.default_rng([*seed, number])
        data = draw(likelihood, point, likelihood.evaluate(point).gammas, count, rng)
        found = deviances(likelihood, point, data, starts, profile.index)
        quantiles.append(np.quantile(found, [*_SHARES.values()]))
    if (mirror := likelihood.model.mirror) is not None:
        values, quantiles = np.r_[values, 2 * mirror - values[::-1]], quantiles + quantiles[::-1]
    return {
        level: (values, row) for level, row in zip(_SHARES, np.transpose(quantiles), strict=True)
    }


def _deciding_values(profile: Profile) -> Floats:
    """Those between which an interval can end: near each threshold, on low peaks, and the SM.

    A bound of the parameter and a mirror count as peaks.
    """
    scan, model = profile.scan, profile.statistic.model
    ends = [end for level in _BRACKETS for end in finite_ends(scan.intervals(level))]
    values, scanned = map(np.array, scan.curve())
    heights = _BRACKETS[0] / 2, _BRACKETS[-1]
    from scipy.signal import find_peaks  # It takes most of a second, and few commands need it.

    peaks = values[find_peaks(np.pad(scanned, 1), heights, prominence=0.1)[0] - 1]
    if model.mirror is not None:
        peaks = np.where(np.abs(peaks / model.mirror - 1) < _NEAR_MIRROR, model.mirror, peaks)
    return _unmirrored(profile, np.unique([model.standard[profile.index], *ends, *peaks]))


def coverage(
    likelihood: Likelihood, profile: Profile, limit: Limit, count: int, seed: Sequence[int]
) -> Iterator[Coverage]:
    """At the SM point and at each end of the 95% intervals, with the nuisances nominal."""
    starts, standard = _starts(profile), likelihood.model.standard
    truths = [standard, *map(profile.interests, _unmirrored(profile, limit.ends))]
    for number, point in enumerate(likelihood.at_nominal(truths)):
        data = draw(likelihood, point, 1, count, np.random.default_rng([*seed, number]))
        values, value = (
            deviances(likelihood, point, data, starts, profile.index),
            point[profile.index],
        )
        ours, wilks = threshold_at(limit.thresholds[95], value), THRESHOLDS[95]
        error = math.sqrt(0.95 * 0.05 / len(values))
        share, wilks_share = (float(np.mean(values <= level)) for level in (ours, wilks))
        yield Coverage(value=value, share=share, wilks_share=wilks_share, error=error)


def bands(
    likelihood: Likelihood, profile: Profile, limit: Limit, count: int, seed: Sequence[int]
) -> Bands:
    """How the outermost ends of one coefficient's 95% intervals vary between SM experiments."""
    model, held = likelihood.model, likelihood.free(False)
    far = Scan(profile.deviance, profile.anchors, model.reach(0), model.unit(0), _BAND_LEVELS[-1])
    crossings = (end for level in _BAND_LEVELS for end in finite_ends(far.intervals(level)))
    scanned, _ = far.curve()
    centre = [] if model.mirror is None else [model.mirror]
    grid = _unmirrored(profile, np.unique([scanned[0], scanned[-1], 0.0, *centre, *crossings]))
    _, starts = likelihood.minimise(likelihood.at_nominal(grid[:, None]), held)
    data = draw(likelihood, likelihood.at_nominal([0.0]), 1, count, np.random.default_rng(seed))

    fits = [
        likelihood.attempt(np.tile(start, (count, 1)), held, data, _TOLERANCE) for start in starts
    ]
    values = np.nan_to_num([own for own, _ in fits], nan=np.inf)
    nearest = np.array([points for _, points in fits])[values.argmin(axis=0), np.arange(count)]
    best = likelihood.attempt(nearest, likelihood.free(True), data, _TOLERANCE)[0]
    levels = np.sqrt([threshold_at(limit.thresholds[95], value) for value in grid])
    excess = np.sqrt(values - np.fmin(best, values.min(axis=0))) - levels[:, None]
    lower = _first_crossings(grid, excess)
    if model.mirror is None:
        upper = -_first_crossings(-grid[::-1], excess[::-1])
    else:
        upper = 2 * model.mirror - lower

    def quantiles(ends: Floats, shares: Floats) -> list[float | None]:
        found = np.nanquantile(ends, shares, method="nearest")
        return [float(end) if np.isfinite(end) else None for end in found]

    return Bands(lower=quantiles(lower, _BAND_SHARES[::-1]), upper=quantiles(upper, _BAND_SHARES))


def _first_crossings(grid: Floats, excess: Floats) -> Floats:
    """Where each column first falls below zero; −∞ if it starts there, NaN if it never does."""
    after = np.argmax(excess < 0, axis=0)
    high, low = (np.take_along_axis(excess, rows[None], 0)[0] for rows in (after - 1, after))
    with np.errstate(invalid="ignore", divide="ignore"):
        ends = grid[after] + (grid[after - 1] - grid[after]) * low / (low - high)
    return np.where(after > 0, ends, np.where(excess[0] < 0, -np.inf, np.nan))
