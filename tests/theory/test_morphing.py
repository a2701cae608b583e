import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourtop.errors import MorphingError
from fourtop.presets.scalings import TTH
from fourtop.theory.coefficients import Coefficient
from fourtop.theory.morphing import Morphing, choose_points
from fourtop.theory.polynomials import Basis, monomials, scale_at
from support.templates import CONTACT, morphing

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
    morphed = table(POINTS) @ morphing(POINTS).mixture(point)
    np.testing.assert_allclose(morphed, weights_at(point), rtol=1e-6)


def test_an_undetermined_term_is_never_taken_as_zero():
    few = morphing([{}, {"ctt": 1}, {"ctt": -1}, {"cQQ1": 1}, {"cQQ1": -1}, {"cQt1": 1}])
    few.require_scan("ctt")
    with pytest.raises(MorphingError, match="ctt = 1, cQQ1 = 1"):
        few.mixture({"ctt": 1, "cQQ1": 1})
    with pytest.raises(MorphingError, match="dependence on cQt1"):
        few.require_scan("cQt1")


def test_three_points_do_not_fix_the_quartic_yukawa_dependence():
    with pytest.raises(MorphingError, match="dependence on ctHIm; give 5"):
        morphing([{}, {"ctHIm": 8}, {"ctHIm": -8}]).require_scan("ctHIm")


def test_the_mirror_point_has_the_same_rates():
    mirror = {"ctHRe": 2 / 0.061}
    np.testing.assert_allclose(
        table(POINTS) @ morphing(POINTS).mixture(mirror), weights_at({}), 1e-6
    )
    assert scale_at(TTH, mirror) == pytest.approx(1)
    assert scale_at(TTH, {"ctHRe": 1 / 0.061, "ctHIm": 1 / 0.061}) == pytest.approx(0.44)


def test_points_in_the_wrong_order_are_noticed():
    morphing(POINTS).check(table(POINTS))
    with pytest.raises(MorphingError, match="in the order of"):
        morphing([POINTS[1], POINTS[0], *POINTS[2:]]).check(table(POINTS))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.tuples(st.sampled_from([2, 4]), st.floats(0.01, 100)), min_size=1, max_size=5))
def test_the_chosen_points_give_any_squared_amplitude_to_single_precision(kinds):
    coefficients = [Coefficient(f"c{i}", *kind) for i, kind in enumerate(kinds)]
    rng, steps = np.random.default_rng(0), np.array([each.step for each in coefficients])
    # A coefficient of the fourth power comes in up to two vertices of a diagram.
    twice = np.array([each.power == 4 for each in coefficients])
    constant, once, both = (
        rng.normal(),
        rng.normal(size=len(steps)),
        rng.normal(size=(len(steps),) * 2),
    )

    def rate(point):
        x = np.array([point.get(each.name, 0) for each in coefficients]) / steps
        return 1 + (constant + once @ x + (twice * x) @ both @ (twice * x)) ** 2

    points = choose_points(coefficients)
    stored, found = np.array(list(map(rate, points)), np.float32), Morphing(points, coefficients)
    values, basis = rng.uniform(-3, 3, len(steps)) * steps, Basis(coefficients)
    point = dict(zip(basis.names, values, strict=True))
    assert stored @ found.mixture(point) == pytest.approx(rate(point), 2e-3)
    by_terms = monomials(basis.exponents, values) @ found.terms(basis) @ stored
    assert by_terms == pytest.approx(rate(point), 2e-3)


def test_the_spare_points_show_a_power_that_was_declared_too_low():
    points = choose_points(declared := [Coefficient("a"), Coefficient("b")])
    weights = [[(1 + 0.1 * p.get("a", 0) + 0.01 * p.get("b", 0) ** 2) ** 2 for p in points]]
    with pytest.raises(MorphingError, match="each coefficient's `power`"):
        Morphing(points, declared).check(np.array(weights))
