"""The rate of each process in each bin, as a polynomial in the parameters of interest."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike, NDArray

from fourtop.inference.templates import Component, Templates
from fourtop.theory.coefficients import Point
from fourtop.theory.polynomials import Basis, monomials, scale_at

Floats = NDArray[np.float64]
_LINE = np.array([[0], [1]])


@dataclass(frozen=True)
class RateModel:
    """Each SM sample times a polynomial, plus the changes that the samples with weights give."""

    names: tuple[str, ...]  # none for the signal strength
    exponents: NDArray[np.int64]
    standard: Floats  # the SM's values
    bounds: tuple[ArrayLike, ArrayLike]
    scales: Floats  # at which each changes the rate by about the SM's
    # By sample: a factor for each monomial. Any other sample keeps its SM rate.
    scalings: Mapping[str, Floats] = field(default_factory=dict)
    # By the sample that a response changes: for each monomial, the factors on its points.
    mixtures: Mapping[str, Floats] = field(default_factory=dict)
    mirror: float | None = None  # a value of the one coefficient about which all rates are even
    units: ArrayLike = 1.0  # Each parameter's scan is fine enough for a limit of this size.

    @classmethod
    def of_strength(cls, templates: Templates) -> Self:
        scalings = {part.sample: np.array([0.0, 1.0]) for part in templates.signals}
        return cls((), _LINE, np.ones(1), (0, math.inf), np.ones(1), scalings)

    @classmethod
    def of_signal(cls, templates: Templates, strength: float) -> Self:
        """From the backgrounds alone at 0, to this strength at 1."""
        scalings = {part.sample: np.array([0.0, strength]) for part in templates.signals}
        return cls((), _LINE, np.zeros(1), (0, 1), np.ones(1), scalings)

    @classmethod
    def of_change(cls, templates: Templates, mixture: Floats, point: Point | None = None) -> Self:
        """From the SM at 0 to a hypothesis at 1. It adds this mixture of the one response's
        points, and each scaling has its value at this point."""
        (response,) = templates.responses
        scalings = {
            part.sample: np.array([1, scale_at(part.scaling, point or {}) - 1], float)
            for part in templates.components
            if part.scaling
        }
        mixtures = {response.sample: np.array([0 * mixture, mixture])}
        return cls((), _LINE, np.zeros(1), (0, 1), np.ones(1), scalings, mixtures)

    @classmethod
    def of(cls, templates: Templates, names: Sequence[str]) -> Self:
        """Raises MorphingError if the points of some sample leave a term open."""
        coefficients = [templates.coefficients[name] for name in names]
        basis = Basis(coefficients)
        mixtures = {r.sample: r.morphing.terms(basis) for r in templates.responses if r.morphing}
        reach, steps = np.abs([[c.reach for c in coefficients], [c.step for c in coefficients]])

        totals, scales = np.zeros(len(basis.exponents)), steps.astype(float)
        for response in templates.responses:
            if templates.is_signal(response.sample):
                totals += mixtures[response.sample] @ response.at_points[:, 0].sum(axis=1)
            mixtures[response.sample][0] = 0
        for index in (i for i, each in enumerate(coefficients) if each.power == 2):
            if min(square := totals[basis.exponents[:, index] == 2][0], totals[0]) > 0:
                scales[index] = min(math.sqrt(totals[0] / square), reach[index] / 4)

        model = cls(
            tuple(names),
            basis.exponents,
            np.zeros(len(names)),
            (-reach, reach),
            scales,
            {p.sample: basis.terms_of(p.scaling) for p in templates.components if p.scaling},
            mixtures,
            units=np.minimum(steps, 1),
        )
        mirror = coefficients[0].mirror if len(names) == 1 else None
        is_even = mirror is not None and mirror > 0 and model._is_even_about(mirror)
        return replace(model, mirror=mirror) if is_even else model

    def _is_even_about(self, mirror: float) -> bool:
        distances = mirror * np.linspace(0.2, 1, len(self.exponents))[:, None]
        odd = monomials(self.exponents, mirror + distances)
        odd -= monomials(self.exponents, mirror - distances)
        polynomials = *self.scalings.values(), *self.mixtures.values()
        return all(np.abs(odd @ terms).max() < 1e-6 for terms in polynomials)

    def linear(self, templates: Templates) -> Self:
        """For one coefficient, it ends where some process would have a negative rate."""
        kept = self.exponents.sum(axis=1) <= 1
        scalings, mixtures = (
            {sample: terms[kept] for sample, terms in each.items()}
            for each in (self.scalings, self.mixtures)
        )
        model = replace(
            self, exponents=self.exponents[kept], scalings=scalings, mixtures=mixtures, mirror=None
        )
        if len(self.names) > 1:
            return model
        totals = (terms.sum(axis=1) for terms in model.by_sample(templates).values())
        roots = [-constant / slope for constant, slope in totals if slope]
        reach = self.reach(0)[1]
        lower, upper = (min([reach, *(s * x for x in roots if s * x > 0)]) for s in (-1, 1))
        return replace(model, bounds=(-lower, upper))

    def of_signals_alone(self, templates: Templates) -> Self:
        """Every background keeps its SM rate."""
        scalings, mixtures = (
            {sample: terms for sample, terms in each.items() if templates.is_signal(sample)}
            for each in (self.scalings, self.mixtures)
        )
        return replace(self, scalings=scalings, mixtures=mixtures)

    def point(self, values: ArrayLike) -> Point:
        return dict(zip(self.names, np.asarray(values).tolist(), strict=True))

    def reach(self, index: int) -> tuple[float, float]:
        low, high = (np.broadcast_to(end, len(self.standard))[index] for end in self.bounds)
        return float(low), float(high)

    def unit(self, index: int) -> float:
        return float(np.broadcast_to(self.units, len(self.standard))[index])

    def scaling_of(self, sample: str) -> Floats:
        return self.scalings.get(sample, np.eye(1, len(self.exponents))[0])

    def changes(self, templates: Templates) -> Iterator[tuple[int, Component]]:
        """What each response adds for each monomial, if anything."""
        for response in (r for r in templates.responses if r.sample in self.mixtures):
            for index, bins in enumerate(
                np.tensordot(self.mixtures[response.sample], response.at_points, 1)
            ):
                if bins.any():
                    yield index, templates.change(response, bins)

    def by_sample(self, templates: Templates) -> dict[str, Floats]:
        """The nominal bins of each signal and background, with a row for each monomial."""
        found: dict[str, Floats] = {}
        for part in templates.components:
            own = np.outer(self.scaling_of(part.sample), part.bins[0])
            found[part.sample] = found.get(part.sample, 0) + own
        for response in (r for r in templates.responses if r.sample in self.mixtures):
            own = self.mixtures[response.sample] @ response.at_points[:, 0]
            found[response.sample] = found.get(response.sample, 0) + own
        return found

    def signal(self, templates: Templates) -> Floats:
        """The same, for all signals together."""
        found = self.by_sample(templates)
        return np.asarray(sum(found[part.sample] for part in templates.signals))

    def signal_rates(self, templates: Templates, values: ArrayLike) -> Floats:
        """The nominal bins, for each row of values. They stop at zero."""
        return np.maximum(monomials(self.exponents, values) @ self.signal(templates), 0)

    def values_with_the_same_rate(
        self, templates: Templates, value: float = 0.0, index: int = 0
    ) -> list[float]:
        """Where the signal's total, or a background's, is as at this value of one coefficient, or
        comes nearest to that."""
        alone = self.exponents.sum(axis=1) == self.exponents[:, index]
        others = (x for n, x in self.by_sample(templates).items() if not templates.is_signal(n))
        found = [value]
        for terms in (self.signal(templates), *others):
            total = Polynomial(terms[alone].sum(axis=1))
            slope = (total - total(value)) // Polynomial([-value, 1])
            found += np.real(slope.trim().roots()).tolist()
        return found
