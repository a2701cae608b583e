"""The signal in each bin, as a polynomial in the parameters of interest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike, NDArray

from fourtop.inference.intervals import REACH
from fourtop.inference.templates import Templates
from fourtop.theory.coefficients import CONTACT, Coefficient, Point, tth_scale
from fourtop.theory.morphing import Morphing
from fourtop.theory.polynomials import Basis, monomials

Floats = NDArray[np.float64]

_YUKAWA_SCALE = 16.0


@dataclass(frozen=True)
class SignalModel:
    names: tuple[Coefficient, ...]  # none for the signal strength
    exponents: NDArray[np.int64]
    signal: Floats  # `Process.bins` for each monomial
    tth: Floats  # the scale of ttH, a coefficient for each monomial
    standard: Floats  # the SM's values
    bounds: tuple[float, float]
    scales: Floats  # at which each changes the rate by about the SM's

    @classmethod
    def of_strength(cls, templates: Templates) -> "SignalModel":
        signal = np.array([0 * templates.signal.bins, templates.signal.bins])
        exponents, one = np.array([[0], [1]]), np.ones(1)
        return cls((), exponents, signal, np.array([1.0, 0.0]), one, (0, math.inf), one)

    @classmethod
    def of_change(cls, templates: Templates, change: Floats, tth: float = 1) -> "SignalModel":
        """From the SM at 0 to a hypothesis at 1, which adds `change` to the four tops' bins."""
        signal, scale = np.array([templates.signal.bins, change]), np.array([1, tth - 1], float)
        return cls((), np.array([[0], [1]]), signal, scale, np.zeros(1), (0, 1), np.ones(1))

    @classmethod
    def of(cls, templates: Templates, names: Sequence[Coefficient]) -> "SignalModel":
        """The SM sample's rate, plus the morphing sample's change from its own SM point.

        Raises MorphingError if its points leave a term open.
        """
        basis = Basis(names)
        mixtures = basis.coefficients_of(Morphing(templates.points).mixture)
        signal = np.tensordot(mixtures, templates.at_points, axes=1)
        totals = signal[:, 0].sum(axis=1)
        signal[0] = templates.signal.bins
        scales = np.full(len(names), _YUKAWA_SCALE)
        for index, name in enumerate(names):
            square = totals[basis.exponents[:, index] == 2][0]
            if name in CONTACT and min(square, totals[0]) > 0:
                scales[index] = min(math.sqrt(totals[0] / square), REACH / 4)
        tth, standard = basis.coefficients_of(tth_scale), np.zeros(len(names))
        return cls(tuple(names), basis.exponents, signal, tth, standard, (-REACH, REACH), scales)

    def linear(self) -> "SignalModel":
        kept = self.exponents.sum(axis=1) <= 1
        return replace(
            self, exponents=self.exponents[kept], signal=self.signal[kept], tth=self.tth[kept]
        )

    def without_tth(self) -> "SignalModel":
        return replace(self, tth=np.eye(len(self.tth))[0])

    def point(self, values: ArrayLike) -> Point:
        return dict(zip(self.names, np.asarray(values).tolist(), strict=True))

    def rates(self, values: ArrayLike) -> Floats:
        """The nominal bins, for each row of values. They stop at zero."""
        return np.maximum(monomials(self.exponents, values) @ self.signal[:, 0], 0)

    def mimics(self, value: float = 0.0, index: int = 0) -> list[float]:
        """Where the total rate is as at this value of one coefficient, or comes nearest to that."""
        alone = self.exponents.sum(axis=1) == self.exponents[:, index]
        total = Polynomial(self.signal[alone, 0].sum(axis=1))
        slope = (total - total(value)) // Polynomial([-value, 1])
        return [value, *np.real(slope.trim().roots()).tolist()]


class EffectiveEvents:
    """(Σw)² / Σw² of morphing events, weighted to a point."""

    def __init__(self, points: Sequence[Point], weights: Floats) -> None:
        self._morphing = Morphing(points)
        self._sums, self._products = weights.sum(axis=0), weights.T @ weights

    def __call__(self, point: Point) -> float:
        mixture = self._morphing.mixture(point)
        squares = mixture @ self._products @ mixture
        return float((mixture @ self._sums) ** 2 / squares) if squares > 0 else 0.0
