"""The weight of an event at any coefficients, from its weights at a few points."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fourtop.errors import MorphingError
from fourtop.theory.coefficients import Coefficient, Point, describe
from fourtop.theory.polynomial_fit import PolynomialFit
from fourtop.theory.polynomials import Basis, monomials

Floats = NDArray[np.float64]
_FAR_STEPS = 8  # A higher power than was declared cannot hide out there.


class Weighting(Protocol):
    """What the weights of a sample's events say of its rate, under any hypothesis."""

    @property
    def standard(self) -> Floats:
        """The factors on the weights that give the SM's."""

    def check(self, weights: Floats) -> None:
        """Raises MorphingError if spare points contradict the rest, as misordered ones do."""


class Morphing:
    """The least-squares polynomial through the points, solved once for all events.

    The weight at a point is `weights @ mixture(point)`, with a column for each listed point. It
    depends on `coefficients`, and on no others. It is the same when those of one group that have a
    mirror are all reflected about it.

    >>> morphing = Morphing([{}, {"c": 1}, {"c": -1}], [Coefficient("c")])
    >>> round(float([1, 4, 0] @ morphing.mixture({"c": 2})), 6)  # (1 + c)²
    9.0
    """

    def __init__(self, points: Sequence[Point], coefficients: Sequence[Coefficient]) -> None:
        self.points, self.coefficients = points, {each.name: each for each in coefficients}
        self._centres = np.array([each.mirror or 0 for each in coefficients], float)
        self._exponents = Basis(coefficients).exponents
        for group in {each.group for each in coefficients}:
            reflected = [each.group == group and each.mirror is not None for each in coefficients]
            self._exponents = self._exponents[self._exponents[:, reflected].sum(axis=1) % 2 == 0]
        self._fit = PolynomialFit(list(map(self._terms_at, points)))

    def _terms_at(self, point: Point) -> Floats:
        values = [point.get(name, 0) for name in self.coefficients]
        return monomials(self._exponents, values - self._centres)

    def mixture(self, point: Point) -> Floats:
        """Raises MorphingError if the point needs a term that the listed ones leave open."""
        if (mixture := self._fit.mixture(self._terms_at(point))) is None:
            raise MorphingError(f"the points do not determine the rate at {describe(point)}")
        return mixture

    @property
    def standard(self) -> Floats:
        return self.mixture({})

    def terms(self, basis: Basis) -> Floats:
        """A mixture for each monomial. Raises MorphingError if the points leave one open."""
        rows = np.zeros((len(basis.exponents), len(self._exponents)))
        for row, exponents in zip(rows, basis.exponents.tolist(), strict=True):
            powers = {name: n for name, n in zip(basis.names, exponents, strict=True) if n}
            if powers.keys() <= self.coefficients.keys():
                row[:] = self._expanded([powers.get(name, 0) for name in self.coefficients])
        if (mixtures := self._fit.mixture(rows)) is None:
            raise MorphingError(f"the points do not let {' and '.join(basis.names)} vary together")
        return mixtures

    def _expanded(self, powers: list[int]) -> Floats:
        """How much of one monomial each of our terms has, which are powers about the mirrors."""
        left = self._exponents - np.array(powers, np.int64)
        found = np.zeros(len(left))
        for row in np.flatnonzero(np.all((left == 0) | (left > 0) & (self._centres != 0), axis=1)):
            ways = math.prod(map(math.comb, self._exponents[row].tolist(), powers))
            found[row] = ways * np.prod((-self._centres) ** left[row])
        return found

    def determines(self, names: Sequence[str]) -> bool:
        """Whether these can vary together."""
        try:
            self.terms(Basis([self.coefficients[n] for n in names if n in self.coefficients]))
        except MorphingError:
            return False
        return True

    def leading_term(self, name: str) -> Floats:
        """The mixture of a coefficient's highest power; zero if the rate does not depend on it."""
        return np.asarray(self.terms(Basis([self.coefficients.get(name, Coefficient(name))]))[-1])

    def require_scan(self, name: str) -> None:
        """Raises MorphingError unless every value of this one coefficient is determined."""
        if not self.determines([name]):
            count = self.coefficients[name].power + 1 if name in self.coefficients else 1
            raise MorphingError(
                f"the points do not determine the dependence on {name}; give {count} values of it "
                "(0 counts) with the rest at zero, or its lower power in `powers`, or leave it out "
                "of fit.coefficients"
            )

    def check(self, weights: Floats) -> None:
        require_one_polynomial(self._fit, self.points, weights)


def require_one_polynomial(fit: PolynomialFit, points: Sequence[Point], weights: Floats) -> None:
    if (worst := fit.misfit(weights)) is not None:
        raise MorphingError(
            f"the events' weights do not lie on one polynomial, least of all entry {worst} "
            f"({describe(points[worst]):.200}); are the points in the order of Weight.Weight, and "
            "are each coefficient's `power` and the sample's `mirrored` right?"
        )


def choose_points(coefficients: Sequence[Coefficient]) -> list[dict[str, float]]:
    """A point for each term of the polynomial, and two more that check it."""
    near = {c.name: round(c.step * (-0.7, 0.5, 0.3)[i % 3], 12) for i, c in enumerate(coefficients)}
    far = {c.name: c.step * _FAR_STEPS for c in coefficients}
    return [*Basis(coefficients).points, near, far]


def choose_generation_point(coefficients: Sequence[Coefficient]) -> dict[str, float]:
    """Each that changes the shape has events of its own there, and the SM keeps a share of them."""
    shaping = [each for each in coefficients if each.changes_shape]
    share = min(2 / math.sqrt(len(shaping) or 1), 1)
    return {each.name: round(each.step * share, 12) for each in shaping}
