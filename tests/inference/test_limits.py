import dataclasses
import functools

import numpy as np
import pytest
from scipy import stats

from fourtop.config import Analysis
from fourtop.hypotheses.smeft.experiment import Experiment
from fourtop.hypotheses.smeft.paper import ChiSquare
from fourtop.inference import toys
from fourtop.inference.contours import Contour
from fourtop.inference.limits import Profile, groups
from fourtop.inference.rate_model import RateModel
from fourtop.presets.coefficients import USUAL, YUKAWA, usual_points
from support import templates as models
from support.templates import CONTACT


def methods(templates, name="ctt", luminosity=140, counts=None, threads=2):
    """With the default settings."""
    sample = {"role": "morphing", "files": ["x"], "cross_section": 1, "weights": usual_points()}
    analysis = Analysis(samples={"eft": sample}, fit={"coefficients": [name]})
    found = Experiment(analysis, templates, models.TRUSTING, luminosity, counts, threads).methods()
    return {method: limits.intervals[name] for method, limits in found.items()}


def test_limits_loosen_as_the_uncertainties_grow():
    found = [methods(models.random_templates(3, size), luminosity=1000) for size in (0.1, 1, 2)]
    for method in ("likelihood", "wilks", "linear"):
        tight, usual, loose = (np.abs(each[method].ends) for each in found)
        assert np.all(tight < usual)
        assert np.all(usual < loose)


def test_limits_do_not_change_when_a_bin_is_split_into_halves():
    def split(array):
        return np.concatenate([array[..., :1] / 2, array[..., :1] / 2, array[..., 1:]], axis=-1)

    whole = models.random_templates(4)
    # Half the events have a relative error that is √2 times larger.
    errors = np.r_[[2**0.5 * whole.change_errors[0]] * 2, whole.change_errors[1:]]
    halves = dataclasses.replace(whole.mapped(split), change_errors=errors)
    before, after = methods(whole), methods(halves)
    assert after["wilks"].ends == pytest.approx(before["wilks"].ends, 1e-4)
    assert after["likelihood"].ends == pytest.approx(before["likelihood"].ends, 0.05)  # other toys


def one_bin(rate, background=50.0):
    points = [{"ctt": value} for value in (0, 1, -1)]
    at_points = np.array([[[rate(point["ctt"])]] for point in points])
    return models.responding(models.counting(rate(0), background), points, at_points)


def test_both_islands_come_back():
    found = methods(one_bin(lambda c: 10 + 20 * (c - 3) ** 2), luminosity=1)
    for method in ("likelihood", "wilks"):
        (a, b), (c, d) = found[method].intervals[95]
        assert a < 0 < b < 3 < c < 6 < d
        assert (a + d, b + c) == pytest.approx((6, 6), abs=0.05)
    assert len(found["linear"].intervals[95]) == 1
    mirrored = np.ravel(methods(models.random_templates(1), "ctHRe", 3000)["wilks"].intervals[95])
    assert len(mirrored) == 4
    assert mirrored + mirrored[::-1] == pytest.approx(2 / 0.061, 1e-3)


def test_observed_limits_lie_about_the_best_fit():
    found = methods(one_bin(lambda c: 10 + 100 * c * c), luminosity=1, counts=np.array([460.0]))
    assert np.mean(found["likelihood"].intervals[68], axis=1) == pytest.approx([-2, 2], abs=0.02)


def test_toys_give_a_chi_square_for_a_linear_rate_and_half_of_one_at_a_quadratic_minimum():
    for rate, survival in [(lambda c: 2000 + 300 * c, 1), (lambda c: 2000 + 300 * c * c, 0.5)]:
        templates = dataclasses.replace(
            one_bin(rate), backgrounds=models.counting(0, 2000, 900, r=1.02).backgrounds
        )
        likelihood = models.likelihood(templates, ["ctt"], 1)
        point = likelihood.at_nominal([0.0])
        data = toys.draw(likelihood, point, 1, 6000, np.random.default_rng(0))
        values = toys.deviances(likelihood, point, data, [-1, 1])
        for level in (0.3, 1, 3.84):
            wanted = survival * stats.chi2(1).sf(level)
            assert np.mean(values > level) == pytest.approx(wanted, abs=4 * np.sqrt(wanted / 6000))


def test_thresholds_from_toys_cover_and_repeat_on_any_number_of_threads():
    templates = models.random_templates(5)
    limit = methods(templates)["likelihood"]
    assert methods(templates, threads=1)["likelihood"].ends == limit.ends
    likelihood = models.likelihood(templates, ["ctt"])
    standard, *ends = toys.coverage(likelihood, Profile(likelihood), limit, 4000, [7])
    assert [end.share for end in ends] == pytest.approx([0.95, 0.95], abs=0.02)
    assert standard.share > 0.93


def test_the_toys_starts_find_what_a_grid_finds():
    likelihood = models.likelihood(models.random_templates(2), ["cQt1"])
    ends = models.wilks_limit(likelihood).ends
    point = likelihood.at_nominal(ends[:1])
    data = toys.draw(likelihood, point, 1, 200, np.random.default_rng(0))
    from_grid = toys.deviances(likelihood, point, data, list(np.linspace(-6, 6, 25)))
    assert toys.deviances(likelihood, point, data, ends) == pytest.approx(from_grid, abs=0.01)


def test_the_linear_model_is_the_tangent():
    templates, amplitudes = models.random_templates(0), models.random_amplitudes(0)
    for name in ("cQt8", "ctHRe"):
        up, down = (models.rate(amplitudes, {name: step}) for step in (1e-4, -1e-4))
        wanted = models.rate(amplitudes, {}) + 2 * (up - down) / 2e-4
        assert RateModel.of(templates, [name]).linear(templates).signal_rates(
            templates, [2]
        ) == pytest.approx(wanted, 1e-5)


def test_four_tops_alone_leave_tth_at_its_sm_rate():
    templates = models.random_templates(0)
    alone = models.Likelihood(
        templates, RateModel.of(templates, ["ctHRe"]).of_signals_alone(templates), 140
    )
    signal = models.rate(models.random_amplitudes(0), {"ctHRe": -12})
    wanted = models.literal_deviance(templates, 140, signal, 1, templates.asimov(140))
    assert alone.deviance([[-12]])[0] == pytest.approx(wanted, 1e-4)


@functools.cache
def plane(names, luminosity):
    templates = models.random_templates(1)
    alone = {n: models.wilks_limit(models.likelihood(templates, [n], luminosity)) for n in names}
    likelihood = models.likelihood(templates, names, luminosity)
    return likelihood, alone, models.TRUSTING.contour(likelihood, alone)


@pytest.mark.parametrize("names", [("ctt", "cQt1"), YUKAWA])
def test_contours_lie_on_their_levels_and_hold_the_profiled_interval(names):
    likelihood, alone, contour = plane(names, 3000)
    for level, threshold in ((68, 2.30), (95, 5.99)):
        assert all(np.array_equal(line[0], line[-1]) for line in contour.lines[level])
        assert likelihood.deviance(np.concatenate(contour.lines[level])) == pytest.approx(
            threshold, 0.03
        )
    ends = models.wilks_limit(likelihood).ends
    assert ends[0] <= alone[names[0]].ends[0] + 1e-3
    others = np.linspace(*contour.box[1], 400)
    for end in ends:
        least = likelihood.deviance(np.c_[np.full(400, end), others]).min()
        assert least == pytest.approx(3.84, abs=0.01)


def test_a_ring_of_known_size_gives_its_area():
    def deviance(values):
        a, b = 1 - 0.061 * values[:, 0], -0.061 * values[:, 1]
        return ((a * a + b * b - 1) / 0.2) ** 2

    contour = Contour(deviance, np.array([[-1, 1], [-1, 1]]))
    assert len(contour.lines[95]) == 2
    assert contour.area == pytest.approx(np.pi * 0.4 * 5.99**0.5 / 0.061**2, 0.02)


def test_a_contour_that_never_closes_ends_at_the_reach():
    contour = Contour(lambda values: values[:, 0] ** 2, np.array([[-1, 1], [-1, 1]]))
    assert contour.box[1] == pytest.approx([-16 * np.pi**2, 16 * np.pi**2])
    assert sorted(line[0, 0] for line in contour.lines[95]) == pytest.approx([-2.447, 2.447], 1e-2)


def test_the_papers_chi_square_of_one_bin():
    templates = one_bin(lambda c: 10 + 4 * c * c)
    variance = 60 + 30**2
    ends = models.wilks_limit(ChiSquare(templates, RateModel.of(templates, ["ctt"]), 1, 0.5)).ends
    assert ends[1] == pytest.approx((3.84 * variance) ** 0.25 / 2, 1e-4)


def test_only_coefficients_that_the_points_mix_vary_together():
    points = usual_points()
    unmixed = [p for p in points if not (set(p) & set(CONTACT) and set(p) & set(YUKAWA))]

    def together(points, names):
        return groups(models.responding(models.counting(1, 1), points, []), names)

    assert together(points, USUAL) == [USUAL]
    assert together(unmixed, USUAL) == [CONTACT, YUKAWA]
    assert together(points[:5], CONTACT[:2]) == [("ctt",), ("cQQ1",)]
