import dataclasses
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from fourtop.config import Cuts, Fit
from fourtop.errors import ConfigError, FitError
from fourtop.hypotheses.smeft import paper
from fourtop.inference.binning import choose_bins
from fourtop.inference.filling import Filler
from fourtop.inference.morphing_events import MorphingEvents, WeightedEvents
from fourtop.inference.rate_model import RateModel
from support import templates as models
from support.scored import analysis, measured, sample, samples, studied


def choose_binning(signal, background, edges=None, **keys):
    return choose_bins(signal, background, Fit(**keys), Cuts(), learned_edges=edges)


def test_with_plenty_of_background_there_are_ten_equal_slices_and_a_split_lowest_bin():
    signal = sample("signal", 5000)
    binning = choose_binning(signal, sample("background", 100_000))
    lower_edges = [each.described()["score"][0] for each in binning.bins]
    slices = np.bincount(
        np.unique(lower_edges, return_inverse=True)[1], binning.sum(signal, signal.weights)
    )
    assert slices == pytest.approx([0.1] * 10, abs=1e-3)
    assert binning.bins[1].described()["ht"] == [1000, 1500]
    assert len(binning) == 29 + 4
    tails = [(b.described()["n_b_jets"], b.described()["n_jets"]) for b in binning.bins[-4:]]
    assert tails == [(b, j) for b in ([3, None], [0, 3]) for j in ([7, None], [0, 7])]


def test_the_split_brings_a_nuisance_that_grows_with_the_score_in_each_tail():
    events = samples()
    templates, background = measured(events).templates, events[1]
    changes = [row for part in templates.backgrounds for row in templates.shapes_of(part)]
    up = sum(up.sum() for name, up, _ in changes if name == "7+ jets, extrapolation")
    tail = background.summary["n_jets"] >= 7
    assert up == pytest.approx(background.weights[tail] @ 1.2 ** background.scores[tail])
    assert measured(events, fit={"split_lowest_bin": False}).templates.shapes == []


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(60, 3000), st.integers(0, 1000), st.sampled_from([0, 1]))
def test_every_bin_has_ten_effective_background_events(count, seed, spread):
    signal, background = (
        sample("signal", 500, seed, spread),
        sample("background", count, seed, spread),
    )
    binning = choose_binning(signal, background)
    templates = Filler(analysis(), [signal, background]).fill(binning)[0]
    assert np.all(templates.background >= np.sqrt(9.999 * templates.background_variance))
    assert templates.background.sum() == pytest.approx(background.weights.sum())
    assert all(part.bins.min() >= 0 for part in templates.backgrounds)
    if not spread:
        tail = sum(part.bins.sum() for part in templates.backgrounds if "7+ jets" in part.factors)
        assert tail == pytest.approx(background.weights[background.summary["n_jets"] >= 7].sum())


def test_a_learned_axis_has_the_first_claim_on_the_background():
    edges = np.array([900, 1600])
    events = sample("signal", 500), sample("background", 200)
    bins = [each.described() for each in choose_binning(*events, edges).bins]
    assert bins[0] == {"score": [0, 1], "axis": [1600, None]}
    assert bins[1]["axis"][1] == 1600
    assert bins[1]["score"][0] > 0


def test_too_little_background_is_refused():
    with pytest.raises(
        FitError, match=r"have 9 effective .* needs 10; .* about 1\.2 times as many"
    ):
        choose_binning(sample("signal", 100), sample("background", 9))


def test_the_signal_is_the_sm_sample_plus_the_change_and_stops_at_zero():
    templates = measured(samples(morphing_rate=1)).templates
    model = RateModel.of(templates, ["ctt"])
    assert model.signal_rates(templates, [0]) == pytest.approx(templates.signal)
    assert model.signal_rates(templates, [3]).sum() == pytest.approx(0.2 + 3)
    assert not model.signal_rates(templates, [1]).any()
    assert model.values_with_the_same_rate(templates) == pytest.approx([0, 2])


@pytest.mark.parametrize(("events", "refused"), [(19, True), (200, False)])
def test_a_limit_needs_twenty_effective_morphing_events(events, refused):
    limit = studied(measured(samples(events))).methods["140"]["likelihood"].intervals["ctt"]
    assert limit.effective_events <= events
    assert (limit.intervals is None) == refused == (limit.effective_events < 20)
    if refused:
        factor = re.search(r"\d+ of the 20 .*; simulate about ([\d.]+) times", limit.refusal)[1]
        assert 20 <= float(factor) * limit.effective_events < 22


def test_effective_events_are_those_of_the_bins_that_set_the_limit():
    """Four events make the whole change in a bin without background; 1,000 others do not help."""
    bins = np.repeat([0, 1], [1000, 4])
    matrix = sparse.csr_array(np.eye(2)[bins].T)
    one, events = {"signal": np.ones(1)}, {"signal": WeightedEvents(np.ones((1004, 1)), matrix)}

    def effective(expected):
        templates = models.counting(0, 1).mapped(lambda x: x * np.array(expected))
        return MorphingEvents(templates, events).effective(one, one)

    assert effective([1000.0, 4]) == pytest.approx(1004)
    assert effective([1e10, 1]) == pytest.approx(4, 0.02)


def test_a_lower_cut_on_the_mass_loosens_the_limit_until_it_is_refused():
    study = studied(measured(samples(), fit={"mass_cuts": [601, 1200, 2500, 1e5]}))
    refused, *limits = (cut.intervals["ctt"] for cut in study.mass_cuts["140"].values())
    assert refused.intervals is None
    assert limits[0].ends[0] < limits[1].ends[0] < limits[2].ends[0]
    assert limits[2].ends == study.methods["140"]["likelihood"].intervals["ctt"].ends


def test_the_papers_method_is_its_equations():
    events = samples()
    found = studied(measured(events))
    end = found.methods["140"]["paper"].intervals["ctt"].ends[0]
    total = 0
    for name in paper.OBSERVABLES:
        values = [s.summary[name][s.scores > found.paper_threshold] for s in events]
        edges = [0, *np.quantile(values[0], [0.25, 0.5, 0.75]), 1]
        s, b, m = (
            140 * x.weights[0] * np.histogram(v, edges)[0]
            for x, v in zip(events, values, strict=True)
        )
        total += np.sum((m * (end**2 - 2 * end)) ** 2 / (s + b + (0.5 * (s + b)) ** 2))
    assert total == pytest.approx(3.84, 2e-3)
    lengths = {t: np.ptp(limits.intervals["ctt"].ends) for t, limits in found.paper_scan.items()}
    assert found.paper_threshold == min(lengths, key=lengths.get)


@pytest.mark.parametrize(("bounds", "wanted"), [({}, 0.15), ({"jet_pt_min": 25}, 0.1)])
def test_the_jet_scale_is_symmetric_and_one_sided_where_softer_jets_are_missing(bounds, wanted):
    events = samples()
    shifted = [[dataclasses.replace(s, weights=s.weights * f) for s in events] for f in (1.2, 0.9)]
    filler = Filler(analysis({"filter": bounds}), events, {"jet energy scale": shifted})
    templates = filler.fill(choose_binning(*events[:2]))[0]
    nominal, up, down = sum(part.bins for part in templates.backgrounds)
    assert up / nominal == pytest.approx(1 + wanted)
    assert down / nominal == pytest.approx(1 - wanted)


def test_the_users_template_and_rate_variation():
    events = samples()
    own = {"fakes": {"rates": [0.3, 0.1], "score_edges": [0.5], "uncertainty": 0.3}}
    rates = {"rates": {"mine": {"samples": ["signal", "fakes"], "uncertainty": 0.1}}}
    plain, found = measured(events), measured(events, templates=own, systematics=rates)
    fakes = found.samples[-1]
    assert np.bincount(fakes.scores >= 0.5, fakes.weights) == pytest.approx([0.3, 0.1])
    assert found.templates.background.sum() == pytest.approx(1.4)
    assert found.templates.backgrounds[-1].factors == {
        "luminosity": 1.02,
        "fakes rate": 1.3,
        "mine": 1.1,
    }
    assert found.templates.signals[0].factors["mine"] == 1.1
    assert found.expected[0].strength.significance < plain.expected[0].strength.significance
    with pytest.raises(ConfigError, match=r"templates.x.rates\[1\]: no simulated background"):
        measured(events, templates={"x": {"rates": [1, 1], "score_edges": [0.99999]}})


def test_the_users_counts_give_observed_results():
    events = samples()
    templates = measured(events).templates
    counts = np.round(3000 * (2 * templates.signal + templates.background)).astype(int).tolist()
    found = measured(events, data={"luminosity": 3000, "counts": {"hgnn": counts}})
    assert found.observed.strength.value == pytest.approx(2, 0.02)
    assert found.expected[0].strength.value == 1
    with pytest.raises(
        ConfigError, match=rf"data.counts.hgnn: has 2 counts for {len(counts)} bins"
    ):
        measured(events, data={"luminosity": 3000, "counts": {"hgnn": [1, 2]}})
