"""Intervals and contours of the Wilson coefficients, from any test statistic."""

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fourtop.inference.contours import Region
from fourtop.inference.intervals import REACH, THRESHOLDS, Interval, Scan, Threshold, finite_ends
from fourtop.inference.likelihood import Likelihood
from fourtop.inference.signal_model import EffectiveEvents, SignalModel
from fourtop.theory.coefficients import CONTACT, YUKAWA, Coefficient, Point
from fourtop.theory.morphing import Morphing

Floats = NDArray[np.float64]
Plane = tuple[Coefficient, Coefficient]

_PROFILE_STARTS = 16


class Statistic(Protocol):
    @property
    def model(self) -> SignalModel: ...

    @property
    def minima(self) -> Floats: ...

    def deviance(self, values: ArrayLike) -> Floats: ...


@dataclass(frozen=True)
class Limit:
    curve: tuple[list[float], list[float]]
    intervals: dict[int, list[Interval]] | None  # by level in percent; None if refused
    effective_events: float
    thresholds: Mapping[int, Threshold] = field(default_factory=lambda: THRESHOLDS)

    def at(self, level: int) -> list[Interval] | None:
        return None if self.intervals is None else self.intervals[level]

    @property
    def ends(self) -> list[float]:
        """The finite ones of the 95% intervals."""
        return finite_ends(self.at(95) or [])


@dataclass(frozen=True)
class Limits:
    """By one method, at one luminosity."""

    intervals: dict[Coefficient, Limit]
    regions: dict[Plane, Region | None] = field(default_factory=dict)  # None if refused


def planes(names: Sequence[Coefficient]) -> list[Plane]:
    """Each pair of contact coefficients, and the Yukawa plane."""
    pairs = [*itertools.combinations(CONTACT, 2), YUKAWA]
    return [pair for pair in pairs if set(pair) <= set(names)]


def groups(morphing: Morphing, names: Sequence[Coefficient]) -> list[tuple[Coefficient, ...]]:
    """The coefficients that can vary together: all, or else those of a kind, or else each alone."""
    if morphing.determines(names):
        return [tuple(names)] if names else []
    kinds = (tuple(name for name in names if name in kind) for kind in (CONTACT, YUKAWA))
    return [
        group
        for kind in filter(None, kinds)
        for group in ([kind] if morphing.determines(kind) else [(name,) for name in kind])
    ]


def _anchors(statistic: Statistic, index: int) -> list[float]:
    """Where a scan of this coefficient may come back down."""
    values = [0.0, *statistic.minima[:, index].tolist()]
    return list({mimic for value in values for mimic in statistic.model.mimics(value, index)})


@dataclass(frozen=True)
class Finder:
    """Refuses what rests on too few morphing events."""

    effective_events: EffectiveEvents
    effective_events_min: float

    def limit(
        self,
        statistic: Statistic,
        thresholds_for: Callable[[Scan], Mapping[int, Threshold]] = lambda _: THRESHOLDS,
    ) -> Limit:
        """Of the statistic's one coefficient."""
        anchors = _anchors(statistic, 0)
        scan = Scan(lambda value: float(statistic.deviance([[value]])[0]), anchors)
        return self._checked(scan, thresholds_for(scan), lambda end: statistic.model.point([end]))

    def profiled(self, likelihood: Likelihood, name: Coefficient) -> Limit:
        """With the likelihood's other coefficients free."""
        model, index = likelihood.model, likelihood.model.names.index(name)
        free = likelihood.free([other != name for other in model.names])
        starts = np.vstack(
            [
                likelihood.at_nominal(likelihood.minima[:1]),
                likelihood.spread_starts(_PROFILE_STARTS),
            ]
        )

        @functools.cache
        def fit(value: float) -> tuple[float, Floats]:
            starts[:, index] = value
            return likelihood.lowest(starts, free)

        anchors = _anchors(likelihood, index)
        scan = Scan(lambda value: float(likelihood.above_best(fit(value)[0])), anchors)
        size = len(model.names)
        return self._checked(scan, THRESHOLDS, lambda end: model.point(fit(end)[1][:size]))

    def region(self, statistic: Statistic, alone: Mapping[Coefficient, Limit]) -> Region | None:
        """Of the statistic's two coefficients, whose own scans give a first box."""
        box = []
        for name, best in zip(statistic.model.names, statistic.minima.T, strict=True):
            values, deviances = map(np.array, alone[name].curve)
            allowed = np.append(values[deviances < 2 * THRESHOLDS[95]], best)
            margin = 0.1 * max(float(np.ptp(allowed)), 1e-2)
            box.append([allowed.min() - margin, allowed.max() + margin])
        region = Region(statistic.deviance, np.clip(box, -REACH, REACH))
        points = map(statistic.model.point, [statistic.minima[0], *region.some_vertices(95)])
        is_sound = min(map(self.effective_events, points)) >= self.effective_events_min
        return region if is_sound else None

    def _checked(
        self, scan: Scan, thresholds: Mapping[int, Threshold], point_at: Callable[[float], Point]
    ) -> Limit:
        intervals = {level: scan.intervals(threshold) for level, threshold in thresholds.items()}
        ends = finite_ends(itertools.chain(*intervals.values()))
        effective = min(self.effective_events(point_at(end)) for end in ends or [0.0])
        is_sound = effective >= self.effective_events_min
        return Limit(scan.curve(), intervals if is_sound else None, effective, thresholds)
