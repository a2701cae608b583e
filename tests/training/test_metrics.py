import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from fourtop.training.metrics import Ranking


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(0, 10**6), st.integers(0, 3))
def test_auc_matches_scikit_learn_with_ties(seed, digits):
    rng = np.random.default_rng(seed)
    is_signal = np.arange(200) % 3 == 0
    scores, weights = rng.normal(is_signal).round(digits), rng.exponential(size=200)
    wanted = roc_auc_score(is_signal, scores, sample_weight=weights)
    assert Ranking(scores, is_signal).auc(weights) == pytest.approx(wanted, 1e-12)


def test_a_negative_weight_cancels_its_twin():
    scores, is_signal = np.array([0.1, 0.4, 0.35, 0.8, 0.9, 0.9]), np.array([0, 0, 1, 1, 0, 0]) > 0
    assert Ranking(scores, is_signal).auc(np.array([1, 1, 1, 1, 2, -2.0])) == pytest.approx(0.75)


def test_the_error_is_that_of_the_mann_whitney_statistic():
    rng, n = np.random.default_rng(0), 1500
    ranking = Ranking(rng.random(2 * n), np.arange(2 * n) < n)
    wanted = np.sqrt((2 * n + 1) / (12 * n * n))
    assert np.std(ranking.auc_replicas(np.ones(2 * n), rng)) == pytest.approx(wanted, 0.15)


def test_the_threshold_is_the_best_one_with_enough_background():
    rng = np.random.default_rng(1)
    is_signal = np.arange(400) < 200
    scores, weights = rng.normal(3 * is_signal), np.where(is_signal, 0.01, 1)

    def merit(cut):
        s, b = (weights[(scores >= cut) & side].sum() for side in (is_signal, ~is_signal))
        return s / np.sqrt(s + b) if b > 10 else 0

    assert Ranking(scores, is_signal).best_threshold(weights, 10) == max(scores, key=merit)
