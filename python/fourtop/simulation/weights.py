"""The default points of a morphing sample, and the scale variations of every sample."""

import itertools

from fourtop.theory.coefficients import Coefficient

Values = dict[Coefficient, float]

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

SCALE_FACTORS = [[0.5, 0.5], [0.5, 1.0], [1.0, 0.5], [1.0, 2.0], [2.0, 1.0], [2.0, 2.0]]
"""Of the renormalisation and the factorisation scale."""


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
