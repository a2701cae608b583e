"""The heavy neutral scalars H and A of the type II two-Higgs-doublet model, at leading order."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from fourtop.theory.scalar import TOP_MASS, Parity, pair_width

Z_MASS, TAU_MASS = 91.19, 1.777
_B_MASS_AT_Z, _ALPHA_S_AT_Z = 2.86, 0.118
SCALARS: dict[str, Parity] = {"H": "even", "A": "odd"}


class Couplings(NamedTuple):
    """Over the SM Higgs boson's."""

    h: float
    H: float
    A: float


def top_couplings(tan_beta: float, cos_beta_alpha: float = 0) -> Couplings:
    """The BSM paper's Eq. 11.

    >>> top_couplings(2)
    Couplings(h=1.0, H=-0.5, A=0.5)
    """
    cos, sin = cos_beta_alpha, math.sqrt(1 - cos_beta_alpha**2)
    return Couplings(sin + cos / tan_beta, cos - sin / tan_beta, 1 / tan_beta)


def down_couplings(tan_beta: float, cos_beta_alpha: float = 0) -> Couplings:
    """To b quarks and τ leptons."""
    cos, sin = cos_beta_alpha, math.sqrt(1 - cos_beta_alpha**2)
    return Couplings(sin - cos * tan_beta, cos + sin * tan_beta, tan_beta)


def b_mass(scale: float) -> float:
    """The running mass at one loop, above the top's mass. The pole mass would treble the width."""
    mass, alpha, start = _B_MASS_AT_Z, _ALPHA_S_AT_Z, Z_MASS
    for flavours, end in ((5, TOP_MASS), (6, scale)):
        beta = 33 - 2 * flavours
        fall = 1 / (1 + alpha * beta / (6 * math.pi) * math.log(end / start))
        mass, alpha, start = mass * fall ** (12 / beta), alpha * fall, end
    return mass


@dataclass(frozen=True)
class AlignedPoint:
    """cos(β − α) = 0 and one mass for H, A and H±, so that no decay to bosons is open."""

    mass: float
    tan_beta: float

    def coupling(self, scalar: str) -> float:
        return float(getattr(top_couplings(self.tan_beta), scalar))

    def partial_widths(self, scalar: str) -> dict[str, float]:
        parity, down = SCALARS[scalar], getattr(down_couplings(self.tan_beta), scalar)
        return {
            "tt": pair_width(parity, self.mass, self.coupling(scalar)),
            "bb": pair_width(parity, self.mass, down, b_mass(self.mass)),
            "tautau": pair_width(parity, self.mass, down, TAU_MASS, colours=1),
        }

    def width(self, scalar: str) -> float:
        return sum(self.partial_widths(scalar).values())

    def branching_ratios(self, scalar: str) -> dict[str, float]:
        return {key: part / self.width(scalar) for key, part in self.partial_widths(scalar).items()}
