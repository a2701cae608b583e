"""A small version of examples/from-nothing.toml."""

import itertools
import json
import re
from pathlib import Path

import numpy as np
import pytest

from support.templates import morphing

pytestmark = pytest.mark.generators

EXAMPLE = Path(__file__).parents[2] / "examples" / "from-nothing.toml"
# In fb, from SMEFTsim, with errors of up to 4%.
LINEAR = {"ctt": -1.60, "cQQ1": -1.86, "cQt1": 0.99, "cQt8": -0.39}
QUADRATIC = [5.56, 0.98, -0.96, 0.34, 5.41, -0.95, 0.34, 1.83, -0.107, 0.441]


@pytest.fixture(scope="module")
def run(tmp_path_factory, fourtop, simulate):
    text = re.sub(r"\[samples\.tt[WZ]\][^\[]*", "", EXAMPLE.read_text())
    sizes = iter([2000, 2500, 2000])
    text = re.sub(r"(?m)^events = .*", lambda _: f"events = {next(sizes)}", text)
    # The tests of the weights use every event of the four-top samples.
    text = text.replace('process = "tttt"', 'process = "tttt"\nsampling = "plain"')
    text = text.replace("[140, 3000]", "[140]")
    folder = tmp_path_factory.mktemp("nothing")
    (folder / "analysis.toml").write_text(text)
    fourtop("run", folder / "analysis.toml", "--out", folder / "out")
    return json.loads((folder / "out/results.json").read_text()), simulate(text, folder)


def test_it_ends_in_limits(run):
    results, samples = run
    assert samples["tttt"].record["cross_section"] == pytest.approx(9.56, 0.05)
    assert samples["ttH"].record["cross_section"] == pytest.approx(400, 0.05)
    # The bundled samples, made with the stock programs, give 33.8 and 104.
    assert results["yields"]["tttt"] == pytest.approx(33.8, 0.2)
    assert results["yields"]["ttH"] == pytest.approx(104, 0.3)
    limits = results["taggers"]["hgnn"]["limits"]["140"]
    assert list(limits) == [*LINEAR, "ctHRe", "ctHIm"]
    assert limits["ctt"] == [pytest.approx([-1.1, 1.3], abs=0.4)]
    cut = results["taggers"]["hgnn"]["mass_cuts"]["2500"]["coverage"]
    assert np.mean([point["share"] for points in cut.values() for point in points]) > 0.94
    assert not any("Check its normalisation" in note for note in results["notes"])


@pytest.fixture(scope="module")
def weights_at(run):
    """Of each event, without the steering's efficiency."""
    eft = run[1]["tttt_eft"]
    points = eft.record["weights"]
    weights = eft.fb_at[:, : len(points)] / eft.record["filter_efficiency"]
    return lambda **point: weights @ morphing(points).mixture(point)


def assert_sum(weights, expected):
    error = np.hypot(np.sqrt(len(weights) * weights.var()), 0.04 * expected)
    assert weights.sum() == pytest.approx(expected, abs=3.5 * error)
    assert 3.5 * error < abs(expected)


def test_the_rate_depends_on_the_coefficients_as_in_smeftsim(weights_at):
    standard = weights_at()
    assert_sum(standard, 9.5)
    for name, expected in LINEAR.items():
        assert_sum((weights_at(**{name: 1}) - weights_at(**{name: -1})) / 2, expected)
    pairs = itertools.combinations_with_replacement(LINEAR, 2)
    for (a, b), expected in zip(pairs, QUADRATIC, strict=True):
        if a == b:
            term = (weights_at(**{a: 1}) + weights_at(**{a: -1})) / 2 - standard
        else:
            term = (
                weights_at(**{a: 1, b: 1}) - weights_at(**{a: 1}) - weights_at(**{b: 1}) + standard
            )
        assert_sum(term, expected)
    for a, b in [(0, 0), (2, 0), (0, 1), (1, 1)]:
        yukawa = 9.90 - 1.55 * a**2 + 2.82 * b**2 + 1.11 * a**4 + 2.66 * a**2 * b**2 + 1.74 * b**4
        assert_sum(weights_at(ctHRe=(1 - a) / 0.061, ctHIm=-b / 0.061), yukawa)


def lepton_pt(simulated):
    """The mean over an event's prompt electrons and muons, or 0."""
    particles = simulated.particles
    leptons = particles[(abs(particles.PID) == 11) | (abs(particles.PID) == 13)]
    pts = np.hypot(leptons.Px, leptons.Py)
    return np.array([np.mean(event) if event else 0 for event in pts.to_list()])


def ht(simulated):
    return np.sum(simulated.leaves["Jet.PT"], axis=1).to_numpy()


def mean_and_error(values, weights):
    mean = np.average(values, weights=weights)
    return mean, np.linalg.norm(weights * (values - mean)) / weights.sum()


@pytest.mark.parametrize("observable", [ht, lepton_pt])
def test_reweighting_to_the_sm_gives_what_generating_it_does(run, weights_at, observable):
    eft, standard = run[1]["tttt_eft"], run[1]["tttt"]
    generated, error = mean_and_error(observable(standard), standard.fb)
    reweighted, other_error = mean_and_error(observable(eft), weights_at())
    tolerance = 3.5 * np.hypot(error, other_error)
    assert reweighted == pytest.approx(generated, abs=tolerance)
    assert observable(eft).mean() > generated + tolerance


def test_right_handed_tops_give_harder_leptons_than_left_handed_ones(run, weights_at):
    pts = lepton_pt(run[1]["tttt_eft"])
    right, left = (np.average(pts, weights=weights_at(**{name: 100})) for name in ("ctt", "cQQ1"))
    assert right > 1.2 * left
