import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourtop.errors import MorphingError
from fourtop.hypotheses.scalar_morphing import ScalarMorphing
from fourtop.hypotheses.two_higgs import change_at
from fourtop.hypotheses.weights import default_points
from fourtop.output.exports.slha import slha
from fourtop.theory.scalar import largest_coupling, pair_width
from fourtop.theory.two_higgs import AlignedPoint, b_mass, down_couplings, top_couplings
from support.new_physics import squared

POINTS = default_points("scalar", [500, 800])
MORPHING = ScalarMorphing(POINTS)
PAIR_MASSES = np.linspace(360, 1400, 20_001)
WEIGHTS = np.column_stack([squared(point, PAIR_MASSES, 0) for point in POINTS])


def added(**point):
    return squared(point, PAIR_MASSES, 0) - squared({}, PAIR_MASSES, 0)


@pytest.mark.parametrize(("parity", "power"), [("even", 3), ("odd", 1)])
def test_the_width_to_tops_in_terms_of_fermis_constant(parity, power):
    speed = math.sqrt(1 - 4 * 173**2 / 700**2)
    width = 3 * 1.1664e-5 * 173**2 * 700 * speed**power / (4 * math.sqrt(2) * math.pi)
    assert pair_width(parity, 700, 0.5) == pytest.approx(width / 4, 1e-4)
    assert pair_width(parity, 700, largest_coupling(parity, 700, 0.1)) == pytest.approx(70)


@settings(deadline=None, derandomize=True, max_examples=20)
@given(st.floats(0.1, 3), st.floats(0.1, 3), st.sampled_from([0.025, 0.1, 0.4]))
def test_at_a_listed_width_every_event_is_exact(even, odd, width):
    mixture = MORPHING.terms("even", 800, width).at(even) + MORPHING.terms("odd", 800, width).at(
        odd
    )
    mixture += (even * odd) ** 2 * MORPHING.cross_term(800, width)
    wanted = added(MS=800, WS=800 * width, xiEven=even, xiA=odd)
    np.testing.assert_allclose(WEIGHTS @ mixture, wanted, atol=1e-8)


@pytest.mark.parametrize("width", [0.002, 0.01, 0.035, 0.07, 0.15, 0.3])
def test_between_and_below_the_listed_widths_the_rate_holds(width):
    interference, resonance = (WEIGHTS.sum(axis=0) @ t for t in MORPHING.terms("odd", 500, width))
    one, two = (added(MS=500, WS=500 * width, xiA=coupling).sum() for coupling in (1, 2**0.5))
    assert resonance == pytest.approx(two / 2 - one, 0.01)
    assert interference == pytest.approx(2 * one - two / 2, 0.02)


def test_a_width_beyond_the_points_and_points_out_of_order_are_refused():
    with pytest.raises(MorphingError, match="do not reach a width of"):
        MORPHING.terms("even", 500, 0.5)
    MORPHING.check(WEIGHTS)
    with pytest.raises(MorphingError, match="do not lie on one polynomial"):
        MORPHING.check(WEIGHTS[:, ::-1])


@settings(derandomize=True)
@given(st.floats(0.2, 50), st.floats(-0.9, 0.9))
def test_couplings_in_terms_of_the_mixing_angles(tan_beta, cosine):
    beta = math.atan(tan_beta)
    alpha = beta - math.acos(cosine)
    up = np.array([math.cos(alpha), math.sin(alpha), math.cos(beta)]) / math.sin(beta)
    down = np.array([-math.sin(alpha), math.cos(alpha), math.sin(beta)]) / math.cos(beta)
    assert top_couplings(tan_beta, cosine) == pytest.approx(up, abs=1e-9)
    assert down_couplings(tan_beta, cosine) == pytest.approx(down, abs=1e-9)


def test_branching_ratios_turn_from_tops_to_b_quarks():
    assert b_mass(500) == pytest.approx(2.5, 0.03)
    assert AlignedPoint(600, 1).branching_ratios("A")["tt"] > 0.999
    high = AlignedPoint(600, 40).branching_ratios("H")
    assert high["bb"] / high["tautau"] == pytest.approx(3 * b_mass(600) ** 2 / 1.777**2, 1e-3)
    assert sum(high.values()) == pytest.approx(1)
    assert high["tt"] < 0.01


def test_each_scalar_of_the_model_has_its_own_width():
    point, total = AlignedPoint(500, 0.8), WEIGHTS.sum(axis=0)
    for scalar, key in (("H", "xiEven"), ("A", "xiA")):
        wanted = added(MS=500, WS=point.width(scalar), **{key: 1 / 0.8}).sum()
        assert total @ change_at(point, MORPHING, scalar) == pytest.approx(wanted, 0.01)
    assert change_at(AlignedPoint(800, 0.3), MORPHING, "HA") is None


def test_pythia_reads_an_exported_point(tmp_path):
    pythia8 = pytest.importorskip("pythia8")
    point = AlignedPoint(700, 9.0)
    (tmp_path / "point.slha").write_text(slha(point))
    pythia = pythia8.Pythia("", False)
    for line in (
        "Print:quiet = on",
        "ProcessLevel:all = off",
        f"SLHA:file = {tmp_path}/point.slha",
    ):
        pythia.readString(line)
    assert pythia.init()
    for scalar, code in (("H", 35), ("A", 36)):
        particle = pythia.particleData.particleDataEntryPtr(code)
        assert (particle.m0(), particle.mWidth()) == pytest.approx((700, point.width(scalar)))
        channels = map(particle.channel, range(particle.sizeChannels()))
        ratios = {channel.product(0): channel.bRatio() for channel in channels}
        assert [ratios[6], ratios[5], ratios[15]] == pytest.approx(
            list(point.branching_ratios(scalar).values())
        )
