"""The signal in each bin, as a polynomial in the parameters of interest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike, NDArray

from fourtop.inference.intervals import REACH
from fourtop.inference.templates import Templates
from fourtop.theory.coefficients import CONTACT, YUKAWA_SHIFT, Coefficient, Point, tth_scale
from fourtop.theory.morphing import Morphing
from fourtop.theory.polynomials import Basis, monomials

Floats = NDArray[np.float64]

_YUKAWA_SCALE = 16.0


@dataclass(frozen=True)
class SignalModel:
    """A multiple of the SM sample, plus a change that the morphing sample gives."""

    names: tuple[Coefficient, ...]  # none for the signal strength
    exponents: NDArray[np.int64]
    multiple: Floats  # a coefficient for each monomial
    mixtures: Floats  # for each monomial, the factors on the morphing sample's points
    tth: Floats  # the scale of ttH, a coefficient for each monomial
    standard: Floats  # the SM's values
    bounds: tuple[ArrayLike, ArrayLike]
    scales: Floats  # at which each changes the rate by about the SM's
    mirror: float | None = None  # a value of the one coefficient about which all rates are even

    @classmethod
    def of_strength(cls, templates: Templates) -> Self:
        exponents, mixtures = np.array([[0], [1]]), np.zeros((2, len(templates.points)))
        multiple, tth, one = np.array([0.0, 1.0]), np.array([1.0, 0.0]), np.ones(1)
        return cls((), exponents, multiple, mixtures, tth, one, (0, math.inf), one)

    @classmethod
    def of_change(cls, mixture: Floats, tth: float = 1) -> Self:
        """From the SM at 0 to a hypothesis at 1, which adds this mixture to the four tops."""
        exponents, mixtures = np.array([[0], [1]]), np.array([0 * mixture, mixture])
        multiple, scale = np.array([1.0, 0.0]), np.array([1, tth - 1], float)
        return cls((), exponents, multiple, mixtures, scale, np.zeros(1), (0, 1), np.ones(1))

    @classmethod
    def of(cls, templates: Templates, names: Sequence[Coefficient]) -> Self:
        """The SM sample's rate, plus the morphing sample's change from its own SM point.

        Raises MorphingError if its points leave a term open.
        """
        basis = Basis(names)
        mixtures = basis.coefficients_of(Morphing(templates.points).mixture)
        totals = mixtures @ templates.at_points[:, 0].sum(axis=1)
        mixtures[0] = 0
        scales = np.full(len(names), _YUKAWA_SCALE)
        for index, name in enumerate(names):
            square = totals[basis.exponents[:, index] == 2][0]
            if name in CONTACT and min(square, totals[0]) > 0:
                scales[index] = min(math.sqrt(totals[0] / square), REACH / 4)
        return cls(
            tuple(names),
            basis.exponents,
            np.eye(len(mixtures))[0],
            mixtures,
            basis.coefficients_of(tth_scale),
            np.zeros(len(names)),
            (-REACH, REACH),
            scales,
            1 / YUKAWA_SHIFT if tuple(names) == ("ctHRe",) else None,
        )

    def linear(self, templates: Templates) -> Self:
        """For one coefficient, it ends where the signal or ttH would have a negative rate."""
        kept = self.exponents.sum(axis=1) <= 1
        arrays = {n: getattr(self, n)[kept] for n in ("exponents", "multiple", "mixtures", "tth")}
        model = replace(self, mirror=None, **arrays)
        if len(self.names) > 1:
            return model
        rates = [model.signal(templates)[:, 0].sum(axis=1)]
        rates += [model.tth] * any(part.follows_tth for part in templates.backgrounds)
        roots = [-constant / slope for constant, slope in rates if slope]
        lower, upper = (min([REACH, *(s * x for x in roots if s * x > 0)]) for s in (-1, 1))
        return replace(model, bounds=(-lower, upper))

    def without_tth(self) -> Self:
        return replace(self, tth=np.eye(len(self.tth))[0])

    def point(self, values: ArrayLike) -> Point:
        return dict(zip(self.names, np.asarray(values).tolist(), strict=True))

    def reach(self, index: int) -> tuple[float, float]:
        low, high = (np.broadcast_to(end, len(self.standard))[index] for end in self.bounds)
        return float(low), float(high)

    def changes(self, templates: Templates) -> Floats:
        """`Process.bins` for each monomial."""
        if not self.mixtures.any():
            return np.zeros((len(self.exponents), *templates.signal.bins.shape))
        return np.tensordot(self.mixtures, templates.at_points, axes=1)

    def signal(self, templates: Templates) -> Floats:
        """The same, with the SM sample's part."""
        return self.changes(templates) + np.multiply.outer(self.multiple, templates.signal.bins)

    def rates(self, templates: Templates, values: ArrayLike) -> Floats:
        """The nominal bins, for each row of values. They stop at zero."""
        return np.maximum(monomials(self.exponents, values) @ self.signal(templates)[:, 0], 0)

    def mimics(self, templates: Templates, value: float = 0.0, index: int = 0) -> list[float]:
        """Where the total rate is as at this value of one coefficient, or comes nearest to that."""
        alone = self.exponents.sum(axis=1) == self.exponents[:, index]
        total = Polynomial(self.signal(templates)[alone, 0].sum(axis=1))
        slope = (total - total(value)) // Polynomial([-value, 1])
        return [value, *np.real(slope.trim().roots()).tolist()]
