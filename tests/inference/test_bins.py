import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourtop.config import Fit
from fourtop.errors import FitError
from fourtop.inference.binning import choose_binning
from fourtop.inference.likelihood import Likelihood
from fourtop.inference.measurement import find_limit
from fourtop.inference.scored import ScoredSample
from fourtop.inference.signal_model import SignalModel
from fourtop.inference.templates import fill_templates

POINTS = [{}, {"ctt": 1}, {"ctt": -1}]


def sample(role, count, seed=0, spread=0.0, rate=1.0):
    rng = np.random.default_rng(seed)
    scores = rng.beta(*((1, 2) if role == "background" else (2, 1)), count)
    columns = (
        300 + rng.exponential(500, count),
        rng.integers(2, 5, count),
        rng.integers(4, 9, count),
    )
    summary = np.rec.fromarrays(columns, names="ht,n_b_jets,n_jets")
    weights = rng.normal(1, spread, count) * rate / count
    # The rate goes as 1 - 2c + c², and vanishes at c = 1.
    return ScoredSample(
        role, role, scores, scores > 0.5, summary, weights, np.outer(weights, [1, 0, 4])
    )


def test_with_plenty_of_background_there_are_fifteen_bins_of_equal_slices():
    signal = sample("signal", 5000)
    binning = choose_binning(signal, sample("background", 100_000), Fit())
    slices = binning.sum(signal, signal.weights).reshape(5, 3).sum(axis=1)
    assert slices == pytest.approx(0.2, abs=1e-3)
    assert binning.ranges(1)["ht"] == [1000, 1500]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(60, 3000), st.integers(0, 1000), st.sampled_from([0, 1]))
def test_every_bin_has_ten_effective_background_events(count, seed, spread):
    signal, background = (
        sample("signal", 500, seed, spread),
        sample("background", count, seed, spread),
    )
    binning = choose_binning(signal, background, Fit())
    templates = fill_templates([signal, background], binning, Fit())
    assert np.all(templates.background >= np.sqrt(9.999 * templates.background_variance))
    assert templates.background.sum() == pytest.approx(background.weights.sum())
    tail = sum(part.bins.sum() for part in templates.backgrounds if part.many_jets)
    assert tail == pytest.approx(background.weights[background.summary["n_jets"] >= 7].sum())


def test_too_little_background_is_refused():
    with pytest.raises(FitError, match="fewer than 10 effective"):
        choose_binning(sample("signal", 100), sample("background", 9), Fit())


def fitted(morphing_events, morphing_rate):
    samples = [sample("signal", 1000, rate=0.2), sample("background", 3000)]
    binning = choose_binning(*samples, Fit())
    templates = fill_templates(samples, binning, Fit())
    morphing = sample("morphing", morphing_events, seed=1, rate=morphing_rate)
    return templates, SignalModel(templates.signal, morphing, POINTS, binning)


def test_the_signal_is_the_sm_sample_plus_the_change_and_stops_at_zero():
    templates, model = fitted(2000, morphing_rate=1)
    assert model.rates({}) == pytest.approx(templates.signal)
    assert model.rates({"ctt": 3}).sum() == pytest.approx(0.2 + 3)
    assert model.rates({"ctt": 1}).tolist() == [0] * len(templates.signal)
    assert model.mimics("ctt") == pytest.approx([0, 2])


@pytest.mark.parametrize(("events", "refused"), [(19, True), (21, False)])
def test_a_limit_needs_twenty_effective_morphing_events(events, refused):
    templates, model = fitted(events, morphing_rate=0.2)
    limit = find_limit(Likelihood(templates, 140, Fit()), model, "ctt", 20)
    assert limit.effective_events == pytest.approx(events)
    assert (limit.intervals is None) == refused
