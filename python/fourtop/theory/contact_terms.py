"""The part of an event's rate that grows as the square of the contact coefficients."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fourtop.theory.coefficients import CONTACT, Coefficient
from fourtop.theory.morphing import Morphing


def quadratic_shares(
    point_weights: NDArray[np.float64], morphing: Morphing, coefficients: Iterable[Coefficient]
) -> NDArray[np.float64]:
    """Each event's share of the c² term, averaged over the contact operators among these."""
    shares = []
    for name in coefficients:
        if name in CONTACT:
            up, down = (morphing.mixture({name: value}) for value in (1, -1))
            term = point_weights @ ((up + down) / 2 - morphing.mixture({}))
            shares.append(term / term.sum())
    return np.asarray(np.mean(shares, axis=0))
