"""A CP-even scalar and a CP-odd one that couple to tops as ξ m_t/v: their widths."""

import math
from typing import Literal

Parity = Literal["even", "odd"]

PARITIES: tuple[Parity, Parity] = ("even", "odd")
TOP_MASS, VEV = 173.0, 246.22
LIGHTEST = 360.0  # at the threshold, a fixed width and on-shell tops describe nothing


def pair_width(
    parity: Parity, mass: float, coupling: float = 1, fermion: float = TOP_MASS, colours: int = 3
) -> float:
    """N_c ξ² m_f² M βⁿ / (8π v²), with n = 3 for a CP-even scalar and 1 for a CP-odd one.

    >>> round(pair_width("even", 600), 1), round(pair_width("odd", 600), 1)
    (19.3, 28.9)
    """
    speed = math.sqrt(max(1 - (2 * fermion / mass) ** 2, 0))
    power = 3 if parity == "even" else 1
    return colours * (coupling * fermion / VEV) ** 2 * mass * speed**power / (8 * math.pi)


def largest_coupling(parity: Parity, mass: float, width: float) -> float:
    """Above it, the width to tops alone would exceed the total, which is `width` times the mass."""
    return math.sqrt(width * mass / pair_width(parity, mass))
