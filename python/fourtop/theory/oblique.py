"""Ĥ, the oblique correction to the Higgs propagator. It is linear in the amplitude."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fourtop.errors import MorphingError
from fourtop.theory.coefficients import Point
from fourtop.theory.morphing import require_one_polynomial
from fourtop.theory.polynomial_fit import PolynomialFit

Floats = NDArray[np.float64]


def tth_scale(hhat: float) -> float:
    return (1 - hhat) ** 2


class ObliqueMorphing:
    """A term's weight is `weights @ term`, with a column for each listed point.

    >>> morphing = ObliqueMorphing([{}, {"Hhat": 0.1}, {"Hhat": -0.1}])
    >>> round(float([1, 4, 0] @ morphing.change(0.2)), 6)  # (1 + 10 Ĥ)² − 1
    8.0
    """

    def __init__(self, points: Sequence[Point]) -> None:
        self._points = points
        self.fit = PolynomialFit(np.vander([p.get("Hhat", 0) for p in points], 3, True))
        if (terms := self.fit.mixture(np.eye(3))) is None:
            raise MorphingError("the rate is quadratic in Hhat; give three values of it (0 counts)")
        self.standard, self.linear, self.quadratic = terms

    def change(self, hhat: float) -> Floats:
        """From the SM."""
        return np.asarray(hhat * self.linear + hhat**2 * self.quadratic)

    def check(self, weights: Floats) -> None:
        require_one_polynomial(self.fit, self._points, weights)
