"""Intervals cover and agree with each other, and their errors are what other simulations give."""

import numpy as np
import pytest

from fourtop.config import Analysis
from fourtop.hypotheses.smeft.experiment import Experiment
from fourtop.inference.counting import count_significances
from fourtop.inference.rate_model import RateModel
from fourtop.inference.strength import fit_strength, shortage
from fourtop.presets.coefficients import YUKAWA, usual_points
from support import templates as models
from support.scored import measured, sample, samples, studied


def yukawa_methods(seed, luminosity, toys):
    sample = {"role": "morphing", "files": ["x"], "cross_section": 1, "weights": usual_points()}
    analysis = Analysis(samples={"eft": sample}, fit={"coefficients": [*YUKAWA], "toys": toys})
    templates = models.random_templates(seed)
    return Experiment(analysis, templates, models.TRUSTING, luminosity, None, 1, True).methods()


def holds(limit, value):
    return any(
        (low is None or low <= value) and (high is None or value <= high)
        for low, high in limit.intervals[95]
    )


def test_kappa_and_the_linear_limits_cover():
    methods = yukawa_methods(1, 140, 2000)
    for limit in (methods["likelihood"].derived["kappa_t"], methods["linear"].intervals["ctHRe"]):
        assert len(limit.coverage) > 1
        assert min(point.share for point in limit.coverage) > 0.93


def test_kappa_and_a_agree_on_a_coupling_of_zero():
    allowed = set()
    for luminosity in (1, 2, 4, 7, 10):
        found = yukawa_methods(1, luminosity, 200)["likelihood"]
        by_a, by_kappa = (
            holds(found.intervals["ctHRe"], 1 / 0.061),
            holds(found.derived["kappa_t"], 0),
        )
        assert by_a == by_kappa
        allowed.add(by_a)
    assert allowed == {True, False}


def test_the_linear_model_ends_where_a_rate_would_be_negative():
    templates = models.random_templates(0)
    model = RateModel.of(templates, ["ctHRe"]).linear(templates)
    assert 0 < np.max(model.bounds[1]) <= 1 / (2 * 0.061) + 1e-3  # where that of ttH would


def test_a_limit_with_a_mass_cut_has_thresholds_from_toys_and_covers():
    fit = {"mass_cuts": [2500], "thresholds": "toys", "toys": 3000}
    found = studied(measured(samples(), fit=fit))
    limit = found.mass_cuts["140"][2500].intervals["ctt"]
    assert np.ptp(limit.thresholds[95][1]) > 0.3
    assert min(point.share for point in limit.coverage) > 0.935


def test_the_simulations_errors_are_the_spread_of_independent_simulations():
    values, errors = [], []
    for seed in range(0, 120, 3):
        events = [
            sample("signal", 300, seed, rate=0.2),
            sample("background", 1000, seed + 1),
            sample("morphing", 300, seed + 2, rate=0.2),
        ]
        fit = {"score_bins": 3, "ht_edges": [], "mass_cuts": [], "paper_thresholds": []}
        found = measured(events, fit=fit, luminosities=[3000])
        strength = found.expected[0].strength
        limit = studied(found).methods["3000"]["likelihood"].intervals["ctt"]
        values.append([strength.significance, limit.ends[0]])
        errors.append([strength.significance_error, limit.errors[limit.ends[0]]])
    assert np.mean(errors, axis=0) == pytest.approx(np.std(values, axis=0), 0.35)


def test_the_events_that_a_note_asks_for_are_enough():
    templates = models.counting(30, 100, variance=400, rate=1.02)
    found = shortage(templates, 1)
    more = fit_strength(templates.with_more_events(found.events_factor), 1, None).significance
    assert 0.9 * found.significance_without <= more < found.significance_without
    assert shortage(models.counting(30, 100, variance=1, rate=1.5), 1).events_factor is None


def test_channels_are_combined_so_that_a_poor_one_costs_nothing():
    alone, both = count_significances([10], [10]), count_significances([10, 1], [10, 1000])
    assert both.asimov == pytest.approx(np.hypot(alone.asimov, 1000**-0.5), 1e-6)
