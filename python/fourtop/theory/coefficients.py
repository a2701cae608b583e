"""A coefficient is any parameter that is zero in the SM, and in which rates are polynomials."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

REACH = 16 * math.pi**2  # A coupling that is this many times its natural size is not perturbative.

Point = Mapping[str, float]
"""Parameters that are left out are zero."""


@dataclass(frozen=True)
class Coefficient:
    """The keys of [coefficients.NAME], with the defaults filled in."""

    name: str
    power: int = 2  # the highest in the rate
    step: float = 1.0  # a value that changes the rate markedly
    reach: float = REACH  # of a scan, to either side
    changes_shape: bool = True
    mirror: float | None = None  # the value at which the coupling that it shifts vanishes
    group: str = ""
    label: str = ""
    unit: str = ""


def moved_by(points: Iterable[Point]) -> list[str]:
    """The parameters that are not zero at some point, in the order in which they first come."""
    return list(dict.fromkeys(name for point in points for name in point if point[name]))


def describe(point: Point) -> str:
    return ", ".join(f"{name} = {value:g}" for name, value in point.items()) or "the SM point"
