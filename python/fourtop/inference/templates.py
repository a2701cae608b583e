"""The expected rate of each process in each bin, in fb, and what is uncertain about it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from fourtop.theory.coefficients import Point

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Process:
    """Events that share their nuisance parameters."""

    name: str
    sample: str
    bins: Floats  # rows: the nominal, then each of `Templates.shapes` up, then each down
    variance: Floats  # from the simulation's statistics
    factors: dict[str, float]  # on the rate, at one standard deviation of each nuisance
    follows_tth: bool = False


def relative_errors(variance: Floats, rate: Floats) -> Floats:
    return np.divide(np.sqrt(variance), rate, out=np.zeros_like(variance), where=rate > 0)


@dataclass(frozen=True)
class Templates:
    signal: Process
    backgrounds: list[Process]
    shapes: list[str] = field(default_factory=list)
    points: Sequence[Point] = ()
    at_points: Floats = field(default_factory=lambda: np.empty(0))  # the morphing sample's `bins`
    change_factors: dict[str, float] | None = None  # on its change from the SM; or the signal's
    change_errors: Floats | None = None  # of that change, relative, from its statistics
    replicas: Sequence["Templates"] = ()  # from resampled events

    @property
    def background(self) -> Floats:
        return np.asarray(np.sum([part.bins[0] for part in self.backgrounds], axis=0))

    @property
    def background_variance(self) -> Floats:
        return np.asarray(np.sum([part.variance for part in self.backgrounds], axis=0))

    @property
    def nuisances(self) -> list[str]:
        """Without those of the bins' own statistics."""
        rates = [name for part in (self.signal, *self.backgrounds) for name in part.factors]
        return [*self.shapes, *dict.fromkeys([*rates, *(self.change_factors or ())])]

    def asimov(self, luminosity: float) -> Floats:
        return np.asarray(luminosity * (self.signal.bins[0] + self.background))

    def change(self, bins: Floats) -> Process:
        """This change of the signal from the SM, with its uncertainties."""
        errors = 0 * bins[0] if self.change_errors is None else self.change_errors
        factors = self.signal.factors if self.change_factors is None else self.change_factors
        return Process("change", "signal", bins, (errors * bins[0]) ** 2, factors)

    def mapped(self, function: Callable[[Floats], Floats]) -> "Templates":
        """With this done to every array, whose last axis is that of the bins."""
        signal, *backgrounds = (
            replace(part, bins=function(part.bins), variance=function(part.variance))
            for part in (self.signal, *self.backgrounds)
        )
        return replace(
            self,
            signal=signal,
            backgrounds=backgrounds,
            at_points=function(self.at_points) if self.points else self.at_points,
            change_errors=None if self.change_errors is None else function(self.change_errors),
            replicas=[replica.mapped(function) for replica in self.replicas],
        )

    def take(self, rows: slice) -> "Templates":
        """Only these bins."""
        return self.mapped(lambda array: array[..., rows])

    def with_more_events(self, factor: float) -> "Templates":
        """As if that many times the events had given the same rates."""
        signal, *backgrounds = (
            replace(part, variance=part.variance / factor)
            for part in (self.signal, *self.backgrounds)
        )
        return replace(self, signal=signal, backgrounds=backgrounds, replicas=())

    def without_negative_bins(self) -> "Templates":
        """With each background that negative weights leave below zero in a bin raised to zero.

        Combine would do that itself. Here the others make up for it, first those of the same
        sample, so that the total stays.
        """
        bins = np.array([part.bins for part in self.backgrounds])
        if bins.min() >= 0:
            return self
        samples = np.array([part.sample for part in self.backgrounds])
        for own in (samples == name for name in dict.fromkeys(samples.tolist())):
            bins[own] = np.where(bins[own].sum(axis=0) >= 0, _made_up_for(bins[own]), bins[own])
        parts = zip(self.backgrounds, _made_up_for(bins), strict=True)
        return replace(self, backgrounds=[replace(part, bins=own) for part, own in parts])

    def shapes_of(self, process: Process) -> Iterator[tuple[str, Floats, Floats]]:
        """Each that changes the process, with its bins up and down."""
        nominal, count = process.bins[0], len(self.shapes)
        for index, name in enumerate(self.shapes):
            up, down = process.bins[1 + index], process.bins[1 + count + index]
            if np.any(up != nominal) or np.any(down != nominal):
                yield name, up, down


def _made_up_for(bins: Floats) -> Floats:
    """The positive ones along the first axis, scaled down to the sum of all."""
    positive, total = bins.clip(0), bins.sum(axis=0).clip(0)
    kept = np.divide(total, positive.sum(axis=0), out=np.zeros_like(total), where=total > 0)
    return np.asarray(positive * kept)
