import dataclasses
import pickle
import re

import numpy as np
import pytest
import safetensors.torch
import torch

from fourtop.config import Analysis, Split
from fourtop.errors import DataError
from fourtop.taggers.cross_fit import train_tagger
from fourtop.training import folds
from fourtop.training.bundle import Bundle
from fourtop.training.labels import are_too_few, loss_weights, too_few_for_folds
from fourtop.training.scores import Scores

KEYS = np.random.default_rng(0).integers(2**64, size=50_000, dtype=np.uint64)


def train(toy, samples=None, threads=2, **changes):
    return train_tagger(Analysis(**toy[0] | changes), "hgnn", samples or toy[1], threads)[:2]


@pytest.fixture(scope="module")
def trained(toy):
    return train(toy)


@pytest.mark.parametrize(
    ("split", "shares"),
    [(Split(), [0.68, 0.12, 0.2]), (Split(method="holdout"), [0.7, 0.15, 0.15])],
)
def test_the_three_sets_of_a_fold_share_no_event(split, shares):
    for fold in range(folds.count_models(split)):
        test = np.flatnonzero(folds.fold_of(KEYS, split) == fold)
        sets = [*folds.training_and_validation(KEYS, split, fold), test]
        assert np.array_equal(np.sort(np.concatenate(sets)), np.arange(len(KEYS)))
        assert [len(rows) / len(KEYS) for rows in sets] == pytest.approx(shares, abs=0.01)


def test_it_learns_despite_negative_weights(toy, trained):
    assert all((sample.weights < 0).any() for sample in toy[1])
    assert trained[1].training["auc"] > 0.65


def test_a_model_is_blind_to_the_events_that_it_scores(toy, trained):
    def altered(sample):
        jets, owners = sample.events.jets.copy(), sample.events.keys % 5 == 0
        jets["phi"][owners.repeat(np.diff(sample.events.jet_offsets))] *= 0.5
        return dataclasses.replace(sample, events=dataclasses.replace(sample.events, jets=jets))

    bundle, scores = train(toy, [altered(sample) for sample in toy[1]])
    unchanged = [
        all(map(torch.equal, a.state_dict().values(), b.state_dict().values()))
        for a, b in zip(bundle.models, trained[0].models, strict=True)
    ]
    assert unchanged == [True, False, False, False, False]
    assert scores.thresholds[0] == trained[1].thresholds[0]


def test_each_event_is_scored_by_the_model_of_its_key(toy, trained):
    bundle, scores = trained
    events = toy[1][0].events
    batch = bundle.design.inputs(events).batch(np.arange(len(events)))
    by_model = np.array([model(*batch).sigmoid().detach().numpy() for model in bundle.models])
    wanted = by_model[events.keys % 5, np.arange(len(events))]
    np.testing.assert_allclose(scores.samples[toy[1][0].name]["score"], wanted, atol=1e-5)


def test_the_seed_alone_decides(toy, trained):
    np.testing.assert_equal(train(toy, threads=1)[1].samples, trained[1].samples)
    assert train(toy, seed=1)[1].training["auc"] != trained[1].training["auc"]


def test_training_stops_early_and_keeps_the_best_epoch(toy):
    recipe = {"epochs": 200, "batch_size": 32, "learning_rate": 1e-2, "patience": 3}
    bundle, scores = train(toy, training=recipe, split={"method": "holdout"})
    (losses,) = scores.training["validation_losses"]
    assert len(losses) == np.argmin(losses) + 4
    samples = toy[1]
    is_signal = np.concatenate([np.full(len(s.events), s.role == "signal") for s in samples])
    events = type(samples[0].events).concatenate([sample.events for sample in samples])
    _, rows = folds.training_and_validation(events.keys, bundle.design.split, 0)
    logits = bundle.models[0](*bundle.design.inputs(events).batch(rows)).detach().numpy()
    each = np.logaddexp(0, logits) - is_signal[rows] * logits
    kept = np.average(each, weights=loss_weights(samples, is_signal, 0 * is_signal)[rows])
    assert kept == pytest.approx(min(losses), 1e-5)


def test_classes_are_balanced_and_backgrounds_keep_their_shares(toy):
    parts = [[1.0, 1.0], [3.0, 3.0], [4.0, -2.0]]
    samples = [dataclasses.replace(toy[1][0], weights=np.array(weights)) for weights in parts]
    weights = loss_weights(samples, np.arange(6) < 2, np.zeros(6))
    assert weights.tolist() == pytest.approx([1.5, 1.5, 1.125, 1.125, 0.5, 0.25])


def test_too_few_events_get_a_message(toy):
    with pytest.raises(DataError, match=r"samples.signal: \d+ selected signal events are too few"):
        train(toy, split={"folds": 100})


@pytest.mark.parametrize("split", [Split(), Split(folds=20), Split(method="holdout")])
def test_the_events_that_the_message_asks_for_are_enough_and_not_far_more(split):
    pattern = r"about ([\d,]+) in all; raise `events` .* about ([\d.]+) times as many"
    needed, factor = re.search(pattern, too_few_for_folds(40, split)).groups()
    assert int(needed) <= 40 * float(factor) < 1.1 * int(needed)
    draws = np.random.default_rng(0).integers(2**64, size=(40, int(needed)), dtype=np.uint64)
    assert sum(are_too_few(keys, split) for keys in draws) <= 8
    assert sum(are_too_few(keys[::2], split) for keys in draws) >= 20


def test_stored_models_and_scores_come_back_whole(toy, trained, tmp_path):
    bundle, scores = trained
    bundle.save(tmp_path / "model")
    scores.save(tmp_path / "scores.root")
    np.testing.assert_equal(vars(Scores.load(tmp_path / "scores.root")), vars(scores))
    sample = toy[1][1]
    again = Bundle.load(tmp_path / "model").score(sample.events)
    assert np.array_equal(again, scores.samples[sample.name]["score"])


def test_other_files_are_not_loaded_as_models(trained, tmp_path):
    path = tmp_path / "model"
    trained[0].save(path)
    whole = path.read_bytes()
    newer = whole.replace(rb"\"format_version\": 3", rb"\"format_version\": 9")
    for content, message in [
        (pickle.dumps({"a": 1}), "not a whole fourtop model"),
        (whole[:-10], "not a whole fourtop model"),
        (safetensors.torch.save({"a": torch.ones(1)}), "not a fourtop model file"),
        (newer, "model format 9"),
    ]:
        path.write_bytes(content)
        with pytest.raises(DataError, match=message):
            Bundle.load(path)
