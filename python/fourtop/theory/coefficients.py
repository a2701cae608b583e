"""The parameters of weights. Wilson coefficients are C/Λ² in TeV⁻², with SMEFTsim's names."""

from collections.abc import Mapping
from typing import Literal

Coefficient = Literal["ctt", "cQQ1", "cQt1", "cQt8", "ctHRe", "ctHIm"]
CONTACT: tuple[Coefficient, ...] = ("ctt", "cQQ1", "cQt1", "cQt8")
YUKAWA: tuple[Coefficient, Coefficient] = ("ctHRe", "ctHIm")
COEFFICIENTS = (*CONTACT, *YUKAWA)

Parameter = Literal[Coefficient, "Hhat", "MS", "WS", "xiEven", "xiA"]
PARAMETERS: dict[str, tuple[Parameter, ...]] = {
    "morphing": COEFFICIENTS,
    "hhat": ("Hhat",),
    "scalar": ("MS", "WS", "xiEven", "xiA"),
}
"""By the role of a sample."""

Point = Mapping[Parameter, float]
"""Parameters that are left out are zero."""

YUKAWA_SHIFT = 0.061  # v³ / (√2 m_t), in TeV²
_CP_ODD_TTH_RATE = 0.44


def coefficients_in(point: Point) -> list[Coefficient]:
    return [name for name in point if name in COEFFICIENTS]


def degree(coefficient: Coefficient) -> int:
    """The power to which it enters the four-top rate. Higgs exchange has two Yukawa vertices."""
    return 2 if coefficient in CONTACT else 4


def yukawa(point: Point) -> tuple[float, float]:
    """The CP-even and CP-odd top couplings, a_t = 1 − 0.061 ctHRe and b_t = −0.061 ctHIm."""
    return 1 - YUKAWA_SHIFT * point.get("ctHRe", 0), -YUKAWA_SHIFT * point.get("ctHIm", 0)


def tth_scale(point: Point) -> float:
    """The ttH rate over its SM value, a_t² + 0.44 b_t²."""
    even, odd = yukawa(point)
    return even**2 + _CP_ODD_TTH_RATE * odd**2
