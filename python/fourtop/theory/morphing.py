"""The weight of an event at any coefficients, from its weights at a few points."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fourtop.errors import MorphingError
from fourtop.theory.coefficients import COEFFICIENTS, CONTACT, Coefficient, Point, degree, yukawa
from fourtop.theory.polynomial_fit import PolynomialFit
from fourtop.theory.polynomials import Basis


def terms(point: Point) -> NDArray[np.float64]:
    """The products of two couplings of the amplitude A₀ + a²A₁ + abA₂ + b²A₃ + Σ cᵢAᵢ."""
    a, b = yukawa(point)
    couplings = np.array([1, a * a, a * b, b * b, *(point.get(name, 0) for name in CONTACT)])
    return np.outer(couplings, couplings)[np.triu_indices(len(couplings))]


class Morphing:
    """The least-squares polynomial through the points, solved once for all events.

    The weight at a point is `weights @ mixture(point)`, with a column for each listed point.

    >>> morphing = Morphing([{}, {"ctt": 1}, {"ctt": -1}])
    >>> round(float([1, 4, 0] @ morphing.mixture({"ctt": 2})), 6)  # (1 + c)²
    9.0
    """

    def __init__(self, points: Sequence[Point]) -> None:
        self._points = points
        self.fit = PolynomialFit(list(map(terms, points)))

    def mixture(self, point: Point) -> NDArray[np.float64]:
        """Raises MorphingError if the point needs a term that the listed ones leave open."""
        if (mixture := self.fit.mixture(terms(point))) is None:
            raise MorphingError(f"the points do not determine the rate at {_describe(point)}")
        return mixture

    @property
    def standard(self) -> NDArray[np.float64]:
        return self.mixture({})

    def determines(self, names: Sequence[Coefficient]) -> bool:
        """Whether these can vary together."""
        try:
            Basis(names).coefficients_of(self.mixture)
        except MorphingError:
            return False
        return True

    def leading_terms(self) -> list[NDArray[np.float64]]:
        """The mixture of the highest power of each coefficient that the points determine."""
        known = (name for name in COEFFICIENTS if self.determines([name]))
        return [Basis([name]).coefficients_of(self.mixture)[-1] for name in known]

    def require_scan(self, coefficient: Coefficient) -> None:
        """Raises MorphingError unless every value of this one coefficient is determined."""
        if not self.determines([coefficient]):
            raise MorphingError(
                f"the points do not determine the dependence on {coefficient}; give "
                f"{degree(coefficient) + 1} values of it (0 counts) with the rest at zero, or "
                "leave it out of fit.coefficients"
            )

    def check(self, weights: NDArray[np.float64]) -> None:
        """Raises MorphingError if spare points contradict the rest, as misordered ones do."""
        require_one_polynomial(self.fit, self._points, weights)


def require_one_polynomial(
    fit: PolynomialFit, points: Sequence[Point], weights: NDArray[np.float64]
) -> None:
    if (worst := fit.misfit(weights)) is not None:
        raise MorphingError(
            f"the events' weights do not lie on one polynomial, least of all entry {worst} "
            f"({_describe(points[worst])}); list the points in the order of Weight.Weight"
        )


def _describe(point: Point) -> str:
    return ", ".join(f"{name} = {value:g}" for name, value in point.items()) or "the SM point"
