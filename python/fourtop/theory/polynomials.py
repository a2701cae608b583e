"""The monomials that a rate can have, and rates that are written out as polynomials."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fourtop.errors import MorphingError
from fourtop.theory.coefficients import Coefficient, Point

Floats = NDArray[np.float64]
Scaling = Mapping[str, float]
"""A rate over its SM value is 1 plus these terms, which are named as "a", "a*b" and "a^2"."""
_TERMS_MAX = 10_000


def monomials(exponents: NDArray[np.int64], values: ArrayLike) -> Floats:
    """A row for each row of values, and a column for each row of exponents."""
    return np.asarray(np.prod(np.asarray(values, float)[..., None, :] ** exponents, axis=-1))


def powers_in(term: str) -> Counter[str]:
    """The power of each coefficient in a term of a `Scaling`.

    >>> dict(powers_in("a^2 * b"))
    {'a': 2, 'b': 1}
    """
    powers: Counter[str] = Counter()
    for name, _, power in (factor.partition("^") for factor in term.split("*")):
        powers[name.strip()] += int(power or 1)
    return powers


def names_in(scaling: Scaling) -> list[str]:
    return list(dict.fromkeys(name for term in scaling for name in powers_in(term)))


def scale_at(scaling: Scaling, point: Point) -> float:
    """The rate over its SM value.

    >>> scale_at({"a": 2, "a^2": 1, "a*b": 5}, {"a": 3})
    16
    """
    return 1 + sum(
        factor * math.prod(point.get(name, 0) ** power for name, power in powers_in(term).items())
        for term, factor in scaling.items()
    )


def _exponents(costs: Sequence[int], budget: int) -> Iterator[tuple[int, ...]]:
    if not costs or budget < min(costs):
        yield (0,) * len(costs)
        return
    for first in range(budget // costs[0] + 1):
        yield from ((first, *rest) for rest in _exponents(costs[1:], budget - first * costs[0]))


class Basis:
    """The monomials in which the exponents, each over its coefficient's power, sum to 1 at most.

    The constant comes first. A polynomial is fixed by its values at `points`.

    >>> basis = Basis([Coefficient("c")])
    >>> (basis.lagrange @ [(1 + 3 * point.get("c", 0)) ** 2 for point in basis.points]).round(9)
    array([1., 6., 9.])
    """

    def __init__(self, coefficients: Sequence[Coefficient]) -> None:
        self.names = tuple(each.name for each in coefficients)
        self._steps = [abs(each.step) for each in coefficients]
        whole = math.lcm(*(each.power for each in coefficients))
        every = _exponents([whole // each.power for each in coefficients], whole)
        if len(kept := list(itertools.islice(every, _TERMS_MAX + 1))) > _TERMS_MAX:
            raise MorphingError(
                f"{len(coefficients)} coefficients give over {_TERMS_MAX:,} terms; take fewer"
            )
        self.exponents = np.array(sorted(kept[::-1], key=sum), dtype=np.int64)

    @property
    def _values(self) -> Floats:
        """The exponents 0, 1, 2, 3 and 4 stand for 0, 1, −1, 2 and −2 steps."""
        nodes = (self.exponents + 1) // 2 * np.where(self.exponents % 2, 1.0, -1.0)
        return np.asarray(nodes * self._steps)

    @property
    def points(self) -> list[dict[str, float]]:
        rows = (zip(self.names, row, strict=True) for row in self._values.tolist())
        return [{name: value for name, value in row if value} for row in rows]

    @functools.cached_property
    def lagrange(self) -> Floats:
        """Column p is the polynomial that is 1 at point p, and 0 at the others."""
        return np.linalg.inv(monomials(self.exponents, self._values)).astype(float)

    def terms_of(self, scaling: Scaling) -> Floats:
        """A factor for each monomial, with all other coefficients at zero."""
        found = np.zeros(len(self.exponents))
        found[0] = 1
        for term, factor in scaling.items():
            if (powers := powers_in(term)).keys() <= set(self.names):
                found[np.all(self.exponents == [powers[n] for n in self.names], axis=1)] += factor
        return found
