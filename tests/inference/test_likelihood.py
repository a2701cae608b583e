import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourtop.errors import FitError
from fourtop.inference.counting import count_significances
from fourtop.inference.strength import fit_strength
from fourtop.presets.coefficients import USUAL
from support import templates as models


@pytest.mark.parametrize(("s", "b"), [(0.7, 0.4), (6.5, 11.25), (30_000.0, 2_000.0)])
def test_one_bin_without_uncertainties_gives_the_counting_formulas(s, b):
    wanted = math.sqrt(2 * ((s + b) * math.log(1 + s / b) - s))
    strength = fit_strength(models.counting(s, b), 1, None)
    assert strength.significance == pytest.approx(wanted, 1e-6)
    assert count_significances(s, b).asimov == pytest.approx(wanted)
    high = strength.interval[1] * s + b
    assert 2 * (high - s - b + (s + b) * math.log((s + b) / high)) == pytest.approx(1, 1e-3)
    assert strength.fit.fitted_errors == pytest.approx([math.sqrt(s + b)], 1e-3)


def test_one_bin_with_a_gaussian_background_has_a_closed_form():
    s, b, variance = 7.3, 10.6, 4.0
    half = (b - variance) / 2
    fitted = half + math.sqrt(half**2 + (s + b) * variance)
    q = 2 * ((s + b) * math.log((s + b) / fitted) + fitted - s - b) + (fitted - b) ** 2 / variance
    strength = fit_strength(models.counting(s, b, variance), 1, None)
    assert strength.significance**2 == pytest.approx(q, 1e-6)
    assert strength.fit.simulation_impact == pytest.approx(math.sqrt(variance) / s, 1e-6)


def test_one_bin_of_data_gives_its_strength_impact_and_correlation():
    s, b, n = 8.0, 20.0, 40
    strength = fit_strength(models.counting(s, b, rate=1.3), 1, np.array([n], float))
    (rate,), spread = strength.fit.nuisances, b * math.log(1.3)
    assert (strength.value, rate.pull, rate.error) == pytest.approx((2.5, 0, 1), abs=1e-3)
    assert rate.impact == pytest.approx((b * (1 - 1.3) / s, b * (1 - 1 / 1.3) / s), 1e-3)
    assert strength.fit.correlations[0][1] == pytest.approx(
        -spread / math.sqrt(n + spread**2), 1e-3
    )
    assert [sum(v) for v in strength.fit.fitted.values()] == pytest.approx([b, n - b], 1e-3)


@pytest.mark.parametrize("count", [0, 12])
def test_a_deficit_has_no_strength_and_no_significance(count):
    strength = fit_strength(models.counting(8, 20, 4, rate=1.3), 1, np.array([count], float))
    assert (strength.value, strength.interval[0]) == (0, 0)
    assert strength.significance < 1e-3 < strength.interval[1] < 1


@pytest.mark.parametrize(("seed", "luminosity"), [(0, 140), (1, 3000), (6, 30)])
def test_it_matches_a_literal_likelihood_at_any_coefficients(seed, luminosity):
    templates, rng = models.random_templates(seed), np.random.default_rng(seed)
    counts = rng.poisson(templates.asimov(luminosity)).astype(float)
    likelihood = models.likelihood(templates, USUAL, luminosity, counts)
    for values in rng.normal(0, [0.5, 0.5, 1, 2, 5, 5], (3, 6)):
        point = dict(zip(USUAL, values, strict=True))
        signal, (a, b) = models.rate(models.random_amplitudes(seed), point), models.yukawa(point)
        wanted = models.literal_deviance(
            templates, luminosity, signal, a * a + 0.44 * b * b, counts
        )
        assert likelihood.deviance([values])[0] + likelihood.best[0] == pytest.approx(wanted, 1e-5)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 1000), st.booleans())
def test_the_derivatives_are_those_of_the_deviance(seed, is_linear):
    templates, rng = models.random_templates(seed), np.random.default_rng(seed)
    counts = rng.poisson(templates.asimov(30)).astype(float)
    model = models.RateModel.of(templates, USUAL)
    likelihood = models.Likelihood(
        templates, model.linear(templates) if is_linear else model, 30, counts
    )
    point = rng.normal(0, 1, 6 + len(templates.nuisances))
    here = likelihood.evaluate(point)
    for index, step in enumerate(1e-6 * np.eye(len(point))):
        after, before = likelihood.evaluate(point + step), likelihood.evaluate(point - step)
        assert (after.deviance - before.deviance) / 2e-6 == pytest.approx(
            here.gradient[index], 1e-4, 1e-5
        )
        np.testing.assert_allclose(
            (after.gradient - before.gradient) / 2e-6, here.hessian[index], 1e-3, 1e-5
        )


def test_a_signal_far_beyond_the_data_still_converges():
    likelihood = models.likelihood(models.random_templates(6), ["ctt", "ctHRe"], 100_000)
    assert likelihood.deviance([[150, -150]])[0] > 100


def test_a_failed_fit_is_tried_from_elsewhere_and_never_reported(monkeypatch):
    likelihood = models.likelihood(models.random_templates(0), ["ctt"])
    wanted, compiled, starts = likelihood.deviance([[1.0]]), likelihood._compiled, []

    class Flaky:
        failures = 3

        def minimise(self, points, *rest):
            starts.append(tuple(points[0]))
            values, found = compiled.minimise(points, *rest)
            return values * (np.nan if len(starts) <= self.failures else 1), found

    monkeypatch.setattr(likelihood, "_compiled", Flaky())
    assert likelihood.deviance([[1.0]]) == pytest.approx(wanted, 1e-6)
    assert len(set(starts)) == 4
    Flaky.failures = 1000
    with pytest.raises(FitError, match="ctt at 140 fb⁻¹ did not converge"):
        likelihood.deviance([[1.0]])
