"""The weight of an event at any coefficients, from its weights at a few points."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fourtop.errors import MorphingError
from fourtop.theory.coefficients import CONTACT, Coefficient, Point, degree, yukawa
from fourtop.theory.polynomials import Basis

_RANK_TOLERANCE = 1e-10
_SPAN_TOLERANCE = 1e-7
_MISFIT_MAX = 0.01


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
        design = np.array([terms(point) for point in points])
        largest = np.abs(design).max(axis=0)
        self._scales = np.where(largest > 0, largest, 1)
        self._design = design / self._scales
        self._inverse = np.linalg.pinv(self._design, rcond=_RANK_TOLERANCE)

    def mixture(self, point: Point) -> NDArray[np.float64]:
        """Raises MorphingError if the point needs a term that the listed ones leave open."""
        wanted = terms(point) / self._scales
        mixture: NDArray[np.float64] = wanted @ self._inverse
        if np.abs(mixture @ self._design - wanted).max() > _SPAN_TOLERANCE * np.abs(wanted).max():
            raise MorphingError(f"the points do not determine the rate at {_describe(point)}")
        return mixture

    def determines(self, names: Sequence[Coefficient]) -> bool:
        """Whether these can vary together."""
        try:
            Basis(names).coefficients_of(self.mixture)
        except MorphingError:
            return False
        return True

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
        misfit = np.abs(weights @ (self._design @ self._inverse) - weights).sum(axis=0)
        size = np.abs(weights).sum(axis=0)
        if np.any(misfit > _MISFIT_MAX * size):
            worst = int(np.argmax(misfit - _MISFIT_MAX * size))
            raise MorphingError(
                f"the events' weights do not lie on one polynomial, least of all entry {worst} "
                f"({_describe(self._points[worst])}); list the points in the order of Weight.Weight"
            )


def _describe(point: Point) -> str:
    return ", ".join(f"{name} = {value:g}" for name, value in point.items()) or "the SM point"
