"""Every interval in which a deviance stays below a threshold."""

import math
from collections.abc import Callable, Iterable

import numpy as np
from scipy import optimize

THRESHOLDS = {68: 1.0, 95: 3.84}
REACH = 16 * math.pi**2  # TeV⁻²; a coefficient beyond this is not perturbative

Interval = tuple[float | None, float | None]
"""None is an end that the scan did not find."""

_FAR = 12.0  # the scan goes outward until the deviance passes this
_GRID_POINTS = 41


class Scan:
    """Samples `deviance` well enough to find each crossing of the thresholds.

    `minima` are the values near which it may come back down, the best fit among them.
    """

    def __init__(self, deviance: Callable[[float], float], minima: Iterable[float]) -> None:
        self._deviance = deviance
        self._known: dict[float, float] = {}
        anchors = [value for value in minima if abs(value) < REACH]
        low, high = self._edge(min(anchors), -1), self._edge(max(anchors), 1)
        for value in (*np.linspace(low, high, _GRID_POINTS), *anchors):
            self._at(value)
        self._refine_turns(1e-3 * (high - low) / _GRID_POINTS)

    def curve(self) -> tuple[list[float], list[float]]:
        values = sorted(self._known)
        return values, [self._known[value] for value in values]

    def intervals(self, threshold: float) -> list[Interval]:
        values, deviances = self.curve()
        inside = np.array(deviances) < threshold
        ends: list[float | None] = [None] if inside[0] else []
        for i in np.flatnonzero(np.diff(inside)):
            a, b = values[i : i + 2]
            ends.append(
                optimize.brentq(lambda c: self._at(c) - threshold, a, b, xtol=1e-6, rtol=1e-4)
            )
        if inside[-1]:
            ends.append(None)
        return list(zip(ends[::2], ends[1::2], strict=True))

    def _at(self, value: float) -> float:
        value = float(value)
        if value not in self._known:
            self._known[value] = self._deviance(value)
        return self._known[value]

    def _edge(self, start: float, direction: int) -> float:
        step = 0.1
        while abs(value := start + direction * step) < REACH:
            if self._at(value) > _FAR:
                return value
            step *= 1.6
        return direction * REACH

    def _refine_turns(self, tolerance: float) -> None:
        """A dip or a peak may cross a threshold between two points of the grid."""
        values, deviances = self.curve()
        for i in range(1, len(values) - 1):
            before, here, after = deviances[i - 1 : i + 2]
            is_dip = min(THRESHOLDS.values()) <= here < min(before, after)
            is_peak = max(before, after) < here < max(THRESHOLDS.values())
            if is_dip or is_peak:
                optimize.minimize_scalar(
                    lambda c, sign: sign * self._at(c),
                    args=(1 if is_dip else -1,),
                    bounds=(values[i - 1], values[i + 1]),
                    options={"xatol": tolerance},
                )
