"""The coefficients of coefficients.toml, and the points at which a sample has them by default."""

import itertools
import tomllib
from pathlib import Path
from typing import Any

from fourtop.theory.coefficients import Point

FILE = Path(__file__).with_suffix(".toml")
TABLES: dict[str, dict[str, Any]] = tomllib.loads(FILE.read_text(encoding="utf-8"))["coefficients"]
YUKAWA = "ctHRe", "ctHIm"
YUKAWA_SHIFT = 0.061  # v³ / (√2 m_t), in TeV²
_CONTACT = "ctt", "cQQ1", "cQt1", "cQt8"
USUAL = (*_CONTACT, *YUKAWA)
"""Those of a morphing sample that names none. In four tops, cQQ8 acts as a third of cQQ1."""
BENCHMARKS: list[Point] = [{"ctt": 2}, {"cQt1": 3}, {"ctHRe": -15}]

# With the SM, these fix the nine terms in a_t and b_t; the first three, the mixed terms.
# Of the sets tried, this one magnifies the weights' rounding least.
_YUKAWA_POINTS = [(8, -24), (-16, 16), (-16, -16), (8, 8), (16, 32), (0, -24), (-8, 32), (0, 24)]
_SPARE = [
    {"ctt": 0.5, "cQQ1": -0.7, "cQt1": 2.0, "cQt8": -4.0},
    {"ctt": -0.6, "cQQ1": 0.4, "cQt1": 1.0, "cQt8": 2.0, "ctHRe": -6.0, "ctHIm": 7.0},
]


def usual_points() -> list[dict[str, float]]:
    """35 points for the 35 terms that a mirrored rate has in USUAL, and two more that check it."""
    steps = [(name, abs(TABLES[name].get("step", 1.0))) for name in _CONTACT]
    yukawa = [
        {name: float(value) for name, value in zip(YUKAWA, pair, strict=True) if value}
        for pair in _YUKAWA_POINTS
    ]
    return [
        {},
        *({name: sign * step} for name, step in steps for sign in (1, -1)),
        *(dict(pair) for pair in itertools.combinations(steps, 2)),
        *yukawa,
        *(point | {name: step} for point in yukawa[:3] for name, step in steps),
        *_SPARE,
    ]
