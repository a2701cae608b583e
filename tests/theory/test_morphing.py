import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourtop.errors import MorphingError
from fourtop.theory.coefficients import CONTACT, tth_scale
from fourtop.theory.morphing import Morphing

NAMES = [*CONTACT, "ctHRe", "ctHIm"]
RNG = np.random.default_rng(0)
AMPLITUDES = RNG.normal(size=(30, 8)) + 1j * RNG.normal(size=(30, 8))
POINTS = [
    dict(zip(NAMES, RNG.uniform(-1, 1, 6) * [2, 2, 3, 5, 15, 15], strict=True)) for _ in range(45)
]


def weights_at(point):
    """|amplitude|² of 30 events, with two Yukawa vertices in some diagrams."""
    a, b = 1 - 0.061 * point.get("ctHRe", 0), -0.061 * point.get("ctHIm", 0)
    return abs(AMPLITUDES @ [1, a * a, a * b, b * b, *(point.get(c, 0) for c in CONTACT)]) ** 2


def table(points):
    return np.array([weights_at(point) for point in points]).T


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from(NAMES), st.floats(-30, 30)))
def test_it_reproduces_a_squared_amplitude_anywhere(point):
    morphed = table(POINTS) @ Morphing(POINTS).mixture(point)
    np.testing.assert_allclose(morphed, weights_at(point), rtol=1e-6)


def test_an_undetermined_term_is_never_taken_as_zero():
    morphing = Morphing([{}, {"ctt": 1}, {"ctt": -1}, {"cQQ1": 1}, {"cQQ1": -1}, {"cQt1": 1}])
    morphing.require_scan("ctt")
    with pytest.raises(MorphingError, match="ctt = 1, cQQ1 = 1"):
        morphing.mixture({"ctt": 1, "cQQ1": 1})
    for name in ("cQt1", "cQt8"):
        with pytest.raises(MorphingError, match=f"dependence on {name}"):
            morphing.require_scan(name)


def test_three_points_do_not_fix_the_quartic_yukawa_dependence():
    with pytest.raises(MorphingError, match="dependence on ctHIm; give 5"):
        Morphing([{}, {"ctHIm": 8}, {"ctHIm": -8}]).require_scan("ctHIm")


def test_the_mirror_point_has_the_same_rates():
    mirror = {"ctHRe": 2 / 0.061}
    np.testing.assert_allclose(
        table(POINTS) @ Morphing(POINTS).mixture(mirror), weights_at({}), 1e-6
    )
    assert tth_scale(mirror) == pytest.approx(1)
    assert tth_scale({"ctHRe": 1 / 0.061, "ctHIm": 1 / 0.061}) == pytest.approx(0.44)


def test_points_in_the_wrong_order_are_noticed():
    Morphing(POINTS).check(table(POINTS))
    with pytest.raises(MorphingError, match="in the order of"):
        Morphing([POINTS[1], POINTS[0], *POINTS[2:]]).check(table(POINTS))
