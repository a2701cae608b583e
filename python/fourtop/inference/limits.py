"""Intervals and contours of the coefficients, from any test statistic."""

import functools
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fourtop.errors import times_as_many
from fourtop.inference.contours import Contour, TooThinError
from fourtop.inference.intervals import (
    THRESHOLDS,
    Scan,
    Threshold,
    finite_ends,
    union,
)
from fourtop.inference.likelihood import P_VALUE_MIN, Likelihood
from fourtop.inference.rate_model import RateModel
from fourtop.inference.resampling import spread
from fourtop.inference.templates import Templates
from fourtop.results.records import Bands, Coverage, Interval
from fourtop.theory.coefficients import Point

Floats = NDArray[np.float64]
Plane = tuple[str, str]


class Statistic(Protocol):
    @property
    def model(self) -> RateModel: ...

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

    intervals: dict[str, Limit]
    contours: dict[Plane, Contour | None] = field(default_factory=dict)  # None if refused
    derived: dict[str, Limit] = field(default_factory=dict)  # on functions of the coefficients


def groups(templates: Templates, names: Sequence[str]) -> list[tuple[str, ...]]:
    """The coefficients that can vary together: all, or else as many of one power as can."""
    if templates.determines(names):
        return [tuple(names)] if names else []
    found: list[tuple[str, ...]] = []
    for name in names:
        for index, group in enumerate(found):
            powers = {templates.coefficients[each].power for each in (*group, name)}
            if len(powers) == 1 and templates.determines([*group, name]):
                found[index] = (*group, name)
                break
        else:
            found.append((name,))
    return found


class Profile:
    """A statistic along one of its parameters, with any others at their best."""

    def __init__(self, statistic: Statistic, index: int = 0) -> None:
        self.statistic, self.index = statistic, index
        self._fit = functools.cache(self._fit_others)

    @functools.cached_property
    def anchors(self) -> list[float]:
        """Where the deviance may come back down."""
        statistic, index = self.statistic, self.index
        values = [statistic.model.standard[index], *statistic.minima[:, index]]
        alike = functools.partial(statistic.model.values_with_the_same_rate, statistic.templates)
        return list({other for value in values for other in alike(float(value), index)})

    @functools.cached_property
    def scan(self) -> Scan:
        model, index = self.statistic.model, self.index
        return Scan(self.deviance, self.anchors, model.reach(index), model.unit(index))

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
        found, points = likelihood.profiled([[value] * size], np.arange(size) != self.index)
        return float(found[0]), points[0]


@dataclass(frozen=True)
class LimitFinder:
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
            lack += f"; simulate {times_as_many(effective, needed)}" if effective > 0 else ""
            return Limit(scan.curve(), None, effective, thresholds, refusal=lack)
        errors = _errors(profile, finite_ends(intervals[95]), thresholds[95])
        return Limit(scan.curve(), intervals, effective, thresholds, errors)

    def contour(self, statistic: Statistic, alone: Mapping[str, Limit]) -> Contour | None:
        """Of the statistic's two coefficients, whose own scans give a first box."""
        if statistic.p_value < P_VALUE_MIN:
            return None
        model, box = statistic.model, []
        for index, (name, best) in enumerate(zip(model.names, statistic.minima.T, strict=True)):
            values, deviances = map(np.array, alone[name].curve)
            allowed = np.append(values[deviances < 2 * THRESHOLDS[95]], best)
            margin = 0.1 * max(float(np.ptp(allowed)), 1e-2 * model.unit(index))
            box.append([allowed.min() - margin, allowed.max() + margin])
        try:
            contour = Contour(statistic.deviance, np.array(box), model.bounds[1])
        except TooThinError:
            return None
        points = map(model.point, [statistic.minima[0], *contour.some_vertices(95)])
        is_sound = min(map(self.effective_events, points)) >= self.effective_events_min
        return contour if is_sound else None


def _errors(profile: Profile, ends: list[float], threshold: Threshold) -> dict[float, float]:
    """How far each end moves with the simulated events: the deviance's spread, over its slope."""
    if not (ends and profile.statistic.templates.replicas):
        return {}
    roots = np.sqrt(profile.statistic.resampled(list(map(profile.interests, ends))))
    slopes = [profile.scan.steepness(end, threshold) for end in ends]
    return dict(zip(ends, (spread(roots) / slopes).tolist(), strict=True))
