"""What the weights of each role's sample stand for, and the points that it has by default."""

import itertools
from collections.abc import Sequence

from fourtop.hypotheses.scalar_morphing import ScalarMorphing
from fourtop.presets.values import CardValue
from fourtop.theory.coefficients import Coefficient, Point
from fourtop.theory.morphing import Morphing, Weighting

Values = dict[str, float]

# It doubles the rate, so there are events both of the SM's shape and of Ĥ²'s.
HHAT = Coefficient("Hhat", step=0.1)
PARAMETERS = {"hhat": (HHAT.name,), "scalar": ("MS", "WS", "xiEven", "xiA")}
"""By the role of a sample that stands for one model of new physics."""
# Half the sum of transverse masses. MadGraph's own scale for four tops knows nothing of the
# scalar's mass, and puts the resonance a quarter above the published cross sections.
RUN_CARDS: dict[str, dict[str, CardValue]] = {"scalar": {"dynamical_scale_choice": 3}}

_MASSES = [500, 600, 700, 800, 900, 1000]
_WIDTHS = [0.025, 0.05, 0.1, 0.2, 0.4]  # over the mass
_COUPLINGS: list[Values] = [
    *({name: value} for name in ("xiEven", "xiA") for value in (1.0, 2.0)),
    {"xiEven": 1.0, "xiA": 1.0},
]


def hhat_morphing(points: Sequence[Point]) -> Morphing:
    morphing = Morphing(points, [HHAT])
    morphing.require_scan(HHAT.name)
    return morphing


def weighting(role: str, points: Sequence[Point]) -> Weighting:
    """Raises MorphingError if the points do not suffice."""
    return hhat_morphing(points) if role == "hhat" else ScalarMorphing(points)


def default_points(role: str, masses: Sequence[float] | None = None) -> list[Values]:
    if role == "hhat":
        return [{}, *({HHAT.name: steps * HHAT.step} for steps in (1, -1, 2))]
    grid = list(itertools.product(sorted(masses or _MASSES), _WIDTHS, _COUPLINGS))
    points = [{"MS": float(m), "WS": round(m * width, 6), **xi} for m, width, xi in grid]
    return [{}, *points, points[0] | {"xiEven": 1.5, "xiA": 0.5}]  # the last checks the rest


def generation_point(role: str, points: Sequence[Point]) -> Values:
    """One scalar sample serves every mass, so its peak is as wide as their range."""
    if role == "hhat":
        return {HHAT.name: HHAT.step}
    masses = [point["MS"] for point in points if "MS" in point]
    mass = (min(masses) + max(masses)) / 2
    width = max(0.9 * (max(masses) - min(masses)), 0.15 * mass)
    # The peak's rate goes as ξ⁴ / (Γ M²), roughly. This makes it a few times the SM's.
    coupling = round(2.3 * (width / 450 * (mass / 750) ** 2) ** 0.25, 2)
    return {"MS": mass, "WS": width, "xiEven": coupling, "xiA": coupling}
