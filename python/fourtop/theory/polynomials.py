"""The monomials, in some of the Wilson coefficients, that a four-top rate can have."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fourtop.theory.coefficients import CONTACT, Coefficient, Point, degree

Floats = NDArray[np.float64]

_YUKAWA_STEP = 10.0


def monomials(exponents: NDArray[np.int64], values: ArrayLike) -> Floats:
    """A row for each row of values, and a column for each row of exponents."""
    return np.asarray(np.prod(np.asarray(values, float)[..., None, :] ** exponents, axis=-1))


class Basis:
    """The constant comes first. A polynomial is fixed by its values at `points`.

    >>> Basis(["ctt"]).coefficients_of(lambda point: (1 + 3 * point["ctt"]) ** 2).round(9)
    array([1., 6., 9.])
    """

    def __init__(self, names: Sequence[Coefficient]) -> None:
        degrees = [degree(name) for name in names]
        candidates = itertools.product(*(range(d + 1) for d in degrees))
        kept = sorted((e for e in candidates if np.divide(e, degrees).sum() <= 1), key=sum)
        self.exponents = np.array(kept, dtype=np.int64)
        values = self.exponents * [1.0 if name in CONTACT else _YUKAWA_STEP for name in names]
        self.points: list[Point] = [dict(zip(names, row, strict=True)) for row in values.tolist()]
        # Column p is the polynomial that is 1 at point p, and 0 at the others.
        self.lagrange: Floats = np.linalg.inv(monomials(self.exponents, values)).astype(float)

    def coefficients_of(self, function: Callable[[Point], ArrayLike]) -> Floats:
        """The first index is the monomial's."""
        return np.tensordot(self.lagrange, np.array(list(map(function, self.points))), axes=1)
