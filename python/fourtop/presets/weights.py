"""The default points of a sample with weights, and the scale variations of every sample."""

import itertools
from collections.abc import Sequence

from fourtop.theory.coefficients import Parameter

Values = dict[Parameter, float]

GENERATION_POINT: Values = {"ctt": 1.0, "cQQ1": 1.0, "cQt1": -1.5, "cQt8": 3.0}
"""Each contact term gives about half the SM rate here, so every chirality has events in the tail.
The Yukawa terms have the SM's shape, and need no events of their own."""

_STEPS: Values = {name: abs(value) for name, value in GENERATION_POINT.items()}
# With the SM, these fix the nine terms in a_t and b_t; the first three, the mixed terms.
# Of the sets tried, this one magnifies the weights' rounding least.
_YUKAWA = [(8, -24), (-16, 16), (-16, -16), (8, 8), (16, 32), (0, -24), (-8, 32), (0, 24)]
_SPARE: list[Values] = [
    {"ctt": 0.5, "cQQ1": -0.7, "cQt1": 2.0, "cQt8": -4.0},
    {"ctt": -0.6, "cQQ1": 0.4, "cQt1": 1.0, "cQt8": 2.0, "ctHRe": -6.0, "ctHIm": 7.0},
]

_HHAT = 0.1  # doubles the rate, so there are events both of the SM's shape and of Ĥ²'s
_MASSES = [500, 600, 700, 800, 900, 1000]
_WIDTHS = [0.025, 0.05, 0.1, 0.2, 0.4]  # over the mass
_COUPLINGS: list[Values] = [
    *({name: value} for name in ("xiEven", "xiA") for value in (1.0, 2.0)),
    {"xiEven": 1.0, "xiA": 1.0},
]

SCALE_FACTORS = [[0.5, 0.5], [0.5, 1.0], [1.0, 0.5], [1.0, 2.0], [2.0, 1.0], [2.0, 2.0]]
"""Of the renormalisation and the factorisation scale."""


def default_points(role: str, masses: Sequence[float] | None = None) -> list[Values]:
    if role == "morphing":
        return morphing_points()
    if role == "hhat":
        return [{}, {"Hhat": _HHAT}, {"Hhat": -_HHAT}, {"Hhat": 2 * _HHAT}]
    grid = list(itertools.product(sorted(masses or _MASSES), _WIDTHS, _COUPLINGS))
    points = [{"MS": float(m), "WS": round(m * width, 6), **xi} for m, width, xi in grid]
    return [{}, *points, points[0] | {"xiEven": 1.5, "xiA": 0.5}]  # the last checks the rest


def generation_point(role: str, points: Sequence[Values]) -> Values:
    """One scalar sample serves every mass, so its peak is as wide as their range."""
    varied = {name for point in points for name in point}
    if role != "scalar":
        defaults: Values = GENERATION_POINT | {"Hhat": _HHAT}
        return {name: value for name, value in defaults.items() if name in varied}
    masses = [point["MS"] for point in points if "MS" in point]
    mass = (min(masses) + max(masses)) / 2
    width = max(0.9 * (max(masses) - min(masses)), 0.15 * mass)
    # The peak's rate goes as ξ⁴ / (Γ M²), roughly. This makes it a few times the SM's.
    coupling = round(2.3 * (width / 450 * (mass / 750) ** 2) ** 0.25, 2)
    return {"MS": mass, "WS": width, "xiEven": coupling, "xiA": coupling}


def morphing_points() -> list[Values]:
    """35 points for the 35 terms of the whole polynomial, and two more that check it."""
    steps = _STEPS.items()
    yukawa = [_nonzero({"ctHRe": real, "ctHIm": imaginary}) for real, imaginary in _YUKAWA]
    return [
        {},
        *({name: sign * step} for name, step in steps for sign in (1, -1)),
        *(dict(pair) for pair in itertools.combinations(steps, 2)),
        *yukawa,
        *(point | {name: step} for point in yukawa[:3] for name, step in steps),
        *_SPARE,
    ]


def _nonzero(point: Values) -> Values:
    return {name: float(value) for name, value in point.items() if value}
