"""The rate with a CP-even or a CP-odd scalar, from an event's weights at a few points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourtop.errors import MorphingError
from fourtop.theory.coefficients import Point
from fourtop.theory.morphing import require_one_polynomial
from fourtop.theory.polynomial_fit import PolynomialFit
from fourtop.theory.scalar import LIGHTEST, PARITIES, Parity

Floats = NDArray[np.float64]
_TERMS = 5  # besides the SM's, at one mass and width
_ROUNDING = 1e-3  # of a width as a user types it


class Terms(NamedTuple):
    """A scalar adds ξ² `interference` + ξ⁴ `resonance` to the SM's rate."""

    interference: Floats
    resonance: Floats

    def at(self, coupling: float) -> Floats:
        return coupling**2 * self.interference + coupling**4 * self.resonance


class ScalarMorphing:
    """A term's weight is `weights @ term`, with a column for each listed point.

    Widths are shares of the mass. Between the listed ones, and below them, the interference and
    the width times the resonance are straight lines: both have a finite limit at zero width.
    """

    def __init__(self, points: Sequence[Point]) -> None:
        self._points = points
        places = list(map(_place, points))
        self._places = sorted({place for place in places if place})
        if not self._places:
            raise MorphingError("no point has a coupling xiEven or xiA")
        design = np.zeros((len(points), 1 + _TERMS * len(self._places)))
        design[:, 0] = 1
        for row, point, place in zip(design, points, places, strict=True):
            if place:
                even, odd = point.get("xiEven", 0) ** 2, point.get("xiA", 0) ** 2
                row[self._columns(place)] = even, even**2, odd, odd**2, even * odd
        self.fit, each = PolynomialFit(design), np.eye(design.shape[1])
        self._terms = {place: self._solve(place, each) for place in self._places}
        self.standard = np.asarray(self.fit.mixture(each[0]))
        self.masses = sorted({mass for mass, _ in self._places})

    def _columns(self, place: tuple[float, float]) -> slice:
        first = 1 + _TERMS * self._places.index(place)
        return slice(first, first + _TERMS)

    def _solve(self, place: tuple[float, float], each: Floats) -> Floats:
        if (terms := self.fit.mixture(each[self._columns(place)])) is None:
            raise MorphingError(
                f"the points do not determine the rate at MS = {place[0]:g}, WS = {place[1]:g}; "
                "give the SM, two values of xiEven, two of xiA, and a point with both"
            )
        return terms

    def widths(self, mass: float) -> list[float]:
        return [total / mass for at, total in self._places if at == mass]

    def covers(self, mass: float, width: float) -> bool:
        widths = self.widths(mass)
        lowest = 0 if len(widths) > 1 else widths[0] * (1 - _ROUNDING)
        return lowest < width <= widths[-1] * (1 + _ROUNDING)

    def terms(self, parity: Parity, mass: float, width: float) -> Terms:
        interference, resonance = (2 * PARITIES.index(parity) + row for row in (0, 1))
        return Terms(self._at(mass, width, interference, 0), self._at(mass, width, resonance, 1))

    def cross_term(self, mass: float, width: float) -> Floats:
        """The two scalars' interference with each other, which goes as ξ_even² ξ_odd²."""
        return self._at(mass, max(width, self.widths(mass)[0]), _TERMS - 1, 0)

    def _at(self, mass: float, width: float, row: int, power: int) -> Floats:
        widths = self.widths(mass)
        if not self.covers(mass, width):
            raise MorphingError(
                f"at MS = {mass:g} the points do not reach a width of {width:.3g} of the mass; "
                f"they have {', '.join(f'{listed:.3g}' for listed in widths)}"
            )
        listed = [terms[row] for (at, _), terms in self._terms.items() if at == mass]
        if len(listed) == 1:
            return np.asarray(listed[0])
        i = int(np.clip(np.searchsorted(widths, width), 1, len(widths) - 1))
        low, high = (listed[j] * (widths[j] / width) ** power for j in (i - 1, i))
        return np.asarray(
            low + (high - low) * (width - widths[i - 1]) / (widths[i] - widths[i - 1])
        )

    def check(self, weights: Floats) -> None:
        require_one_polynomial(self.fit, self._points, weights)


def _place(point: Point) -> tuple[float, float] | None:
    """Its mass and total width, unless it is the SM."""
    if not (point.get("xiEven") or point.get("xiA")):
        return None
    if point.get("MS", 0) < LIGHTEST or point.get("WS", 0) <= 0:
        raise MorphingError(
            f"a point with a coupling needs a mass MS of {LIGHTEST:g} GeV or more, and a width WS"
        )
    return point["MS"], point["WS"]
