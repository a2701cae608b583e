"""Intervals and contours of the Wilson coefficients, from any test statistic."""

import functools
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fourtop.inference.contours import Region
from fourtop.inference.intervals import (
    REACH,
    THRESHOLDS,
    Interval,
    Scan,
    Threshold,
    finite_ends,
    union,
)
from fourtop.inference.likelihood import P_VALUE_MIN, Likelihood
from fourtop.inference.resampling import spread
from fourtop.inference.signal_model import SignalModel
from fourtop.inference.templates import Templates
from fourtop.theory.coefficients import CONTACT, YUKAWA, Coefficient, Point
from fourtop.theory.morphing import Morphing

Floats = NDArray[np.float64]
Plane = tuple[Coefficient, Coefficient]

_PROFILE_STARTS = 16


class Statistic(Protocol):
    @property
    def model(self) -> SignalModel: ...

    @property
    def templates(self) -> Templates: ...

    @property
    def minima(self) -> Floats: ...

    @property
    def p_value(self) -> float: ...

    def deviance(self, values: ArrayLike) -> Floats: ...

    def resampled(self, values: ArrayLike) -> Floats:
        """The deviance on each replica of the templates, in a row for each."""


@dataclass(frozen=True)
class Coverage:
    value: float  # the parameter's true one
    share: float  # of the toys whose 95% set holds it
    wilks_share: float  # the same, had the threshold been 3.84
    error: float


class Bands(NamedTuple):
    """Each outermost end in SM experiments: from the tightest at −2σ to +2σ. None is no limit."""

    lower: list[float | None]
    upper: list[float | None]


@dataclass(frozen=True)
class Limit:
    curve: tuple[list[float], list[float]]
    intervals: dict[int, list[Interval]] | None  # by level in percent; None if refused
    effective_events: float
    thresholds: Mapping[int, Threshold] = field(default_factory=lambda: THRESHOLDS)
    errors: dict[float, float] = field(default_factory=dict)  # of the ends, from the simulation
    refusal: str | None = None
    coverage: list[Coverage] = field(default_factory=list)
    bands: Bands | None = None

    def at(self, level: int) -> list[Interval] | None:
        return None if self.intervals is None else self.intervals[level]

    @property
    def ends(self) -> list[float]:
        """The finite ones of the 95% intervals."""
        return finite_ends(self.at(95) or [])

    def including(self, other: "Limit") -> "Limit":
        """With all that the other allows too. Thresholds differ between statistics, so a limit
        with more parameters free could otherwise exclude what one with fewer allows."""
        if self.intervals is None or other.intervals is None:
            return self
        both = {level: union(own, other.intervals[level]) for level, own in self.intervals.items()}
        return replace(self, intervals=both, errors=other.errors | self.errors)


@dataclass(frozen=True)
class Limits:
    """By one method, at one luminosity."""

    intervals: dict[Coefficient, Limit]
    regions: dict[Plane, Region | None] = field(default_factory=dict)  # None if refused
    polar: dict[str, Limit] = field(default_factory=dict)  # of kappa_t and f_CP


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


class Profile:
    """A statistic along one of its parameters, with any others at their best."""

    def __init__(self, statistic: Statistic, index: int = 0) -> None:
        self.statistic, self.index = statistic, index
        self._fit = functools.cache(self._fit_others)

    @functools.cached_property
    def anchors(self) -> list[float]:
        """Where the deviance may come back down."""
        statistic, index = self.statistic, self.index
        mimics = functools.partial(statistic.model.mimics, statistic.templates, index=index)
        values = [statistic.model.standard[index], *statistic.minima[:, index]]
        return list({mimic for value in values for mimic in mimics(float(value))})

    @functools.cached_property
    def scan(self) -> Scan:
        return Scan(self.deviance, self.anchors, self.statistic.model.reach(self.index))

    def deviance(self, value: float) -> float:
        return self._fit(value)[0]

    def interests(self, value: float) -> Floats:
        """All the parameters of interest there."""
        return self._fit(value)[1]

    def _fit_others(self, value: float) -> tuple[float, Floats]:
        likelihood, size = self.statistic, len(self.statistic.model.standard)
        if size == 1:
            return float(likelihood.deviance([[value]])[0]), np.array([value])
        assert isinstance(likelihood, Likelihood)
        best = likelihood.at_nominal(likelihood.minima[:1])
        starts = np.vstack([best, likelihood.spread_starts(_PROFILE_STARTS)])
        starts[:, self.index] = value
        lowest, point = likelihood.lowest(starts, likelihood.free(np.arange(size) != self.index))
        return float(likelihood.above_best(lowest)), point[:size]


@dataclass(frozen=True)
class Finder:
    """Refuses what rests on too few morphing events, or on a model that does not fit the data."""

    effective_events: Callable[[Point], float]
    effective_events_min: float

    def limit(
        self,
        profile: Profile,
        thresholds_for: Callable[[Profile], Mapping[int, Threshold]] = lambda _: THRESHOLDS,
    ) -> Limit:
        statistic = profile.statistic
        if statistic.p_value < P_VALUE_MIN:
            return Limit(([], []), None, 0.0, refusal=f"fits with p < {P_VALUE_MIN:g}")
        scan, thresholds = profile.scan, thresholds_for(profile)
        intervals = {level: scan.intervals(threshold) for level, threshold in thresholds.items()}
        ends = finite_ends(itertools.chain(*intervals.values()))
        points = list(map(profile.interests, ends)) or [statistic.model.standard]
        effective = min(self.effective_events(statistic.model.point(each)) for each in points)
        if effective < self.effective_events_min:
            needed = self.effective_events_min
            lack = f"{math.floor(effective)} of the {needed:g} effective morphing events needed"
            return Limit(scan.curve(), None, effective, thresholds, refusal=lack)
        errors = _errors(profile, finite_ends(intervals[95]), thresholds[95])
        return Limit(scan.curve(), intervals, effective, thresholds, errors)

    def region(self, statistic: Statistic, alone: Mapping[Coefficient, Limit]) -> Region | None:
        """Of the statistic's two coefficients, whose own scans give a first box."""
        if statistic.p_value < P_VALUE_MIN:
            return None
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


def _errors(profile: Profile, ends: list[float], threshold: Threshold) -> dict[float, float]:
    """How far each end moves with the simulated events: the deviance's spread, over its slope."""
    if not (ends and profile.statistic.templates.replicas):
        return {}
    roots = np.sqrt(profile.statistic.resampled(list(map(profile.interests, ends))))
    slopes = [profile.scan.steepness(end, threshold) for end in ends]
    return dict(zip(ends, (spread(roots) / slopes).tolist(), strict=True))
