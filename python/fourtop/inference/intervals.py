"""Every interval in which a deviance stays below a threshold."""

import math
from collections.abc import Callable, Iterable, Mapping

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from fourtop.results.records import Interval
from fourtop.theory.coefficients import REACH

THRESHOLDS = {68: 1.0, 95: 3.84}
Threshold = float | tuple[NDArray[np.float64], NDArray[np.float64]]
"""A constant, or values of the coefficient and the threshold at each."""

Thresholds = Mapping[int, Threshold]
"""By the level, in per cent."""
_FAR = 12.0  # the scan goes outward until the deviance passes this
_GRID_POINTS = 41
_FLAT = 1e-3  # A lower peak is the noise of the fits.


def threshold_at(threshold: Threshold, value: float) -> float:
    return float(np.interp(value, *threshold)) if isinstance(threshold, tuple) else threshold


def finite_ends(intervals: Iterable[Interval]) -> list[float]:
    return [end for pair in intervals for end in pair if end is not None]


def union(first: Iterable[Interval], second: Iterable[Interval]) -> list[Interval]:
    pairs = sorted(
        (-math.inf if low is None else low, math.inf if high is None else high)
        for low, high in (*first, *second)
    )
    merged: list[list[float]] = []
    for low, high in pairs:
        if merged and low <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], high)
        else:
            merged.append([low, high])
    return [(None if a == -math.inf else a, None if b == math.inf else b) for a, b in merged]


class Scan:
    """Samples `deviance` well enough to find each crossing of the thresholds.

    `minima` are the values near which it may come back down, the best fit among them. The
    steps and tolerances suit limits of about one `unit` or more.
    """

    def __init__(
        self,
        deviance: Callable[[float], float],
        minima: Iterable[float],
        reach: tuple[float, float] = (-REACH, REACH),
        unit: float = 1.0,
        far: float = _FAR,
    ) -> None:
        self._deviance, self._reach, self._unit, self._far = deviance, reach, unit, far
        self._known: dict[float, float] = {}
        anchors = [value for value in minima if reach[0] <= value <= reach[1]] or [0.0]
        low, high = self._edge(min(anchors), -1), self._edge(max(anchors), 1)
        for value in (*np.linspace(low, high, _GRID_POINTS), *anchors):
            self._at(value)
        self._refine_turns(1e-3 * (high - low) / _GRID_POINTS)

    def curve(self) -> tuple[list[float], list[float]]:
        values = sorted(self._known)
        return values, [self._known[value] for value in values]

    def intervals(self, threshold: Threshold) -> list[Interval]:
        def excess(value: float) -> float:
            return self._at(value) - threshold_at(threshold, value)

        values = sorted(self._known)
        inside = np.array(list(map(excess, values))) < 0
        ends: list[float | None] = [None] if inside[0] else []
        for i in np.flatnonzero(np.diff(inside)):
            ends.append(
                optimize.brentq(excess, *values[i : i + 2], xtol=1e-6 * self._unit, rtol=1e-5)
            )
        if inside[-1]:
            ends.append(None)
        return list(zip(ends[::2], ends[1::2], strict=True))

    def steepness(self, value: float, threshold: Threshold) -> float:
        """How fast the root of the deviance crosses that of the threshold there."""
        step = 1e-3 * (max(self._known) - min(self._known))
        sides = np.clip([value - step, value + step], *self._reach)
        gaps = [math.sqrt(self._deviance(x)) - math.sqrt(threshold_at(threshold, x)) for x in sides]
        return max(
            abs((gaps[1] - gaps[0]) / float(sides[1] - sides[0])), 1 / max(self._reach[1], REACH)
        )

    def _at(self, value: float) -> float:
        value = float(value)
        if value not in self._known:
            self._known[value] = self._deviance(value)
        return self._known[value]

    def _edge(self, start: float, direction: int) -> float:
        step = 0.1 * self._unit
        while self._reach[0] < (value := start + direction * step) < self._reach[1]:
            if self._at(value) > self._far:
                return value
            step *= 1.6
        return self._reach[direction > 0]

    def _refine_turns(self, tolerance: float) -> None:
        """A dip or a peak may cross a threshold between two points of the grid."""
        values, deviances = self.curve()
        for i in range(1, len(values) - 1):
            before, here, after = deviances[i - 1 : i + 2]
            is_dip = min(THRESHOLDS.values()) <= here < min(before, after)
            is_peak = max(before, after, _FLAT) < here < max(THRESHOLDS.values())
            if is_dip or is_peak:
                optimize.minimize_scalar(
                    lambda c, sign: sign * self._at(c),
                    args=(1 if is_dip else -1,),
                    bounds=(values[i - 1], values[i + 1]),
                    options={"xatol": tolerance},
                )
