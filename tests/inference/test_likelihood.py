import math

import numpy as np
import pytest
from scipy import optimize

from fourtop.config import Fit
from fourtop.inference.likelihood import Likelihood
from fourtop.inference.measurement import count_significances
from fourtop.inference.templates import Background, Templates

CERTAIN = Fit(**{name: 0 for name in Fit.model_fields if name.endswith("uncertainty")})


def one_bin(s, b, variance):
    return Templates(
        np.array([s]), [Background("b", False, False, np.array([b]))], np.array([variance])
    )


@pytest.mark.parametrize(("s", "b"), [(0.7, 0.4), (6.5, 11.25), (30_000.0, 2_000.0)])
def test_one_bin_without_uncertainties_gives_the_counting_formula(s, b):
    wanted = math.sqrt(2 * ((s + b) * math.log(1 + s / b) - s))
    significance = Likelihood(one_bin(s, b, 1e-10 * b), 1, CERTAIN).significance()
    assert significance == pytest.approx(wanted, 1e-4)
    assert count_significances(s, b)["asimov"] == pytest.approx(wanted)


def test_one_bin_with_a_gaussian_background_has_a_closed_form():
    s, b, variance = 7.3, 10.6, 4.0
    half = (b - variance) / 2
    fitted = half + math.sqrt(half**2 + (s + b) * variance)
    q = 2 * ((s + b) * math.log((s + b) / fitted) + fitted - s - b) + (fitted - b) ** 2 / variance
    assert Likelihood(one_bin(s, b, variance), 1, CERTAIN).significance() ** 2 == pytest.approx(
        q, 1e-4
    )


def random_templates(seed):
    rng = np.random.default_rng(seed)
    parts = [
        Background(name, bool(b), bool(j), rng.exponential(0.01, 6) * np.geomspace(0.1, 10, 6))
        for name in ("ttW", "ttH")
        for b in (0, 1)
        for j in (0, 1)
    ]
    return Templates(rng.uniform(0.01, 0.05, 6), parts, (0.15 * sum(p.bins for p in parts)) ** 2)


def literal_deviance(templates, luminosity, signal, tth):
    data = luminosity * (templates.signal + templates.background)
    errors = np.sqrt(templates.background_variance) / templates.background

    def deviance(pulls):
        lumi, sig, ttw, tth_rate, many_b, many_j = pulls[:6]
        background = sum(
            p.bins
            * (1.5**ttw if p.sample == "ttW" else tth * 1.5**tth_rate)
            * 1.5 ** (many_b * p.many_b_jets + many_j * p.many_jets)
            for p in templates.backgrounds
        )
        mean = luminosity * 1.02**lumi * (1.2**sig * signal + (1 + errors * pulls[6:]) * background)
        return 2 * np.sum(mean - data + data * np.log(data / mean)) + pulls @ pulls

    return optimize.minimize(deviance, np.zeros(12), bounds=[(-6, 6)] * 12, tol=1e-13).fun


@pytest.mark.parametrize(("seed", "luminosity"), [(0, 140), (1, 3000), (6, 100_000)])
def test_it_matches_a_literal_likelihood(seed, luminosity):
    templates = random_templates(seed)
    likelihood = Likelihood(templates, luminosity, Fit(), ["ttH"])
    for strength, tth in [(0, 1), (0.6, 1), (1, 1), (1.5, 1), (1, 0), (1.3, 2)]:
        signal = strength * templates.signal
        wanted = literal_deviance(templates, luminosity, signal, tth)
        assert likelihood.deviance(signal, tth) == pytest.approx(wanted, rel=2e-4, abs=2e-4)


def test_significance_falls_as_an_uncertainty_grows():
    templates = random_templates(2)
    values = [
        Likelihood(templates, 140, Fit(background_uncertainty=u)).significance()
        for u in (0, 0.2, 1)
    ]
    assert values[0] > values[1] > values[2]


def test_a_signal_far_beyond_the_data_still_converges():
    templates = random_templates(6)
    assert Likelihood(templates, 3000, Fit(), ["ttH"]).deviance(3000 * templates.signal, 20) > 100
