"""The expected rate of each process in each bin, in fb, and what is uncertain about it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Projection
from fourtop.theory.coefficients import Coefficient
from fourtop.theory.morphing import Morphing
from fourtop.theory.polynomials import Scaling, names_in

Floats = NDArray[np.float64]
FREE_FACTOR = math.e
"""That of a free normalisation, whose nuisance is therefore its logarithm."""


@dataclass(frozen=True)
class Component:
    """Events of one sample that share their nuisance parameters."""

    name: str
    sample: str
    bins: Floats  # rows: the nominal, then each of `Templates.shapes` up, then each down
    variance: Floats  # from the simulation's statistics
    factors: dict[str, float]  # on the rate, at one standard deviation of each nuisance
    scaling: Scaling = field(default_factory=dict)


@dataclass(frozen=True)
class Response:
    """The rate of one process at the points of a sample's weights. It adds its change to the SM."""

    sample: str  # the signal or background that it changes
    at_points: Floats  # `Component.bins` for each
    factors: dict[str, float]  # on the change
    morphing: Morphing | None = None  # None where a hypothesis brings its own mixtures


def relative_errors(variance: Floats, rate: Floats) -> Floats:
    return np.divide(np.sqrt(variance), rate, out=np.zeros_like(variance), where=rate > 0)


@dataclass(frozen=True)
class Templates:
    signals: list[Component]
    backgrounds: list[Component]
    shapes: list[str] = field(default_factory=list)
    responses: Sequence[Response] = ()
    change_errors: Floats | None = None  # of the signals' change, relative, from its statistics
    coefficients: Mapping[str, Coefficient] = field(default_factory=dict)
    free: Mapping[str, str] = field(default_factory=dict)  # the nuisance of each floating sample
    projection: Projection | None = None
    replicas: Sequence["Templates"] = ()  # from resampled events

    @property
    def components(self) -> list[Component]:
        return [*self.signals, *self.backgrounds]

    @property
    def signal(self) -> Floats:
        return np.asarray(sum(part.bins[0] for part in self.signals))

    @property
    def signal_variance(self) -> Floats:
        return np.asarray(sum(part.variance for part in self.signals))

    @property
    def background(self) -> Floats:
        return np.asarray(sum(part.bins[0] for part in self.backgrounds))

    @property
    def background_variance(self) -> Floats:
        return np.asarray(sum(part.variance for part in self.backgrounds))

    @property
    def nuisances(self) -> list[str]:
        """Without those of the bins' own statistics."""
        factors = [p.factors for p in self.components] + [r.factors for r in self.responses]
        return [*self.shapes, *dict.fromkeys(name for own in factors for name in own)]

    def is_signal(self, sample: str) -> bool:
        return any(part.sample == sample for part in self.signals)

    def asimov(self, luminosity: float) -> Floats:
        return luminosity * (self.signal + self.background)

    def changed_by(self, coefficient: str) -> list[str]:
        """The samples whose rate depends on it."""
        found = [p.sample for p in self.components if coefficient in names_in(p.scaling)]
        found += [r.sample for r in self.responses if coefficient in _moved(r)]
        return list(dict.fromkeys(found))

    def determines(self, names: Sequence[str]) -> bool:
        """Whether these can vary together.

        If weights have some of one process's coefficients, and a formula others, nothing gives
        their products.
        """
        for response in self.responses:
            own = (p.scaling for p in self.components if p.sample == response.sample)
            is_scaled = any(set(names) & set(names_in(scaling)) for scaling in own)
            if is_scaled and set(names) & _moved(response):
                return False
        return all(r.morphing.determines(names) for r in self.responses if r.morphing)

    def change(self, response: Response, bins: Floats) -> Component:
        """This change of its process from the SM, with its uncertainties."""
        is_known = self.change_errors is not None and self.is_signal(response.sample)
        variance = np.square((self.change_errors if is_known else 0) * bins[0])
        name = f"{response.sample} change"
        return Component(name, response.sample, bins, variance, response.factors)

    def _with_components(self, function: Callable[[Component], Component]) -> "Templates":
        signals, backgrounds = (list(map(function, x)) for x in (self.signals, self.backgrounds))
        return replace(self, signals=signals, backgrounds=backgrounds)

    def mapped(self, function: Callable[[Floats], Floats]) -> "Templates":
        """With this done to every array, whose last axis is that of the bins."""
        return replace(
            self._with_components(
                lambda part: replace(
                    part, bins=function(part.bins), variance=function(part.variance)
                )
            ),
            responses=[replace(r, at_points=function(r.at_points)) for r in self.responses],
            change_errors=None if self.change_errors is None else function(self.change_errors),
            replicas=[replica.mapped(function) for replica in self.replicas],
        )

    def take(self, rows: Sequence[int]) -> "Templates":
        """Only these bins."""
        return self.mapped(lambda array: array[..., rows])

    def with_more_events(self, factor: float) -> "Templates":
        """As if that many times the events had given the same rates."""
        more = self._with_components(lambda part: replace(part, variance=part.variance / factor))
        return replace(more, replicas=())

    def without_signal_rates(self) -> "Templates":
        """Without the theory's uncertainties on those, which a measured cross section lacks."""

        def measured(part: Component) -> Component:
            own = SIGNAL_RATE, rate_nuisance(part.sample)
            return replace(part, factors={n: k for n, k in part.factors.items() if n not in own})

        replicas = [replica.without_signal_rates() for replica in self.replicas]
        return replace(self, signals=list(map(measured, self.signals)), replicas=replicas)

    def projected(self, luminosity: float) -> "Templates":
        """With the uncertainties that are left at this luminosity, and no replicas."""
        if not (projection := self.projection) or luminosity <= projection.from_luminosity:
            return self
        shares = {name: projection.share(name, luminosity) for name in self.nuisances}
        shares |= dict.fromkeys(self.free.values(), 1)
        of_rows = np.array([1, *[shares[name] for name in self.shapes] * 2])[:, None]

        def bins(rows: Floats) -> Floats:
            return np.asarray(rows[..., :1, :] + of_rows * (rows - rows[..., :1, :]))

        def factors(own: dict[str, float]) -> dict[str, float]:
            return {name: 1 + shares[name] * (factor - 1) for name, factor in own.items()}

        return replace(
            self._with_components(
                lambda p: replace(p, bins=bins(p.bins), factors=factors(p.factors))
            ),
            responses=[
                replace(r, at_points=bins(r.at_points), factors=factors(r.factors))
                for r in self.responses
            ],
            projection=None,
            replicas=(),
        )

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

    def shapes_of(self, part: Component) -> Iterator[tuple[str, Floats, Floats]]:
        """Each that changes the component, with its bins up and down."""
        nominal, count = part.bins[0], len(self.shapes)
        for index, name in enumerate(self.shapes):
            up, down = part.bins[1 + index], part.bins[1 + count + index]
            if np.any(up != nominal) or np.any(down != nominal):
                yield name, up, down


SIGNAL_RATE = "signal rate"


def rate_nuisance(sample: str) -> str:
    return f"{sample} rate"


def _moved(response: Response) -> set[str]:
    return set(response.morphing.coefficients) if response.morphing else set()


def _made_up_for(bins: Floats) -> Floats:
    """The positive ones along the first axis, scaled down to the sum of all."""
    positive, total = bins.clip(0), bins.sum(axis=0).clip(0)
    kept = np.divide(total, positive.sum(axis=0), out=np.zeros_like(total), where=total > 0)
    return np.asarray(positive * kept)
