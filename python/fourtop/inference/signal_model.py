"""The signal in each bin as a function of the Wilson coefficients."""

from collections.abc import Sequence

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import NDArray

from fourtop.inference.binning import Binning
from fourtop.inference.scored import ScoredSample
from fourtop.theory.coefficients import Coefficient, Point, degree
from fourtop.theory.morphing import Morphing

Floats = NDArray[np.float64]


class SignalModel:
    """The SM sample's rate, plus the morphing sample's change from its own SM point."""

    def __init__(
        self, standard: Floats, sample: ScoredSample, points: Sequence[Point], binning: Binning
    ) -> None:
        self._standard = standard
        self._morphing = Morphing(points)
        self._weights = sample.point_weights
        self._binned = np.array([binning.sum(sample, column) for column in self._weights.T])

    def rates(self, point: Point) -> Floats:
        return np.maximum(self._standard + self._change(point), 0)

    def effective_events(self, point: Point) -> float:
        """(Σw)² / Σw² of the morphing events, weighted to the point."""
        weights = self._weights @ self._morphing.mixture(point)
        return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0

    def mimics(self, coefficient: Coefficient) -> list[float]:
        """The values at which the total rate comes back to the SM one, or nearly so."""
        values = 10.0 * np.arange(1, degree(coefficient) + 1)
        slopes = [self._change({coefficient: value}).sum() / value for value in values]
        roots = Polynomial.fit(values, slopes, len(values) - 1).trim().roots()
        return [0.0, *np.real(roots).tolist()]

    def _change(self, point: Point) -> Floats:
        mixture = self._morphing.mixture(point) - self._morphing.mixture({})
        return np.asarray(mixture @ self._binned)
