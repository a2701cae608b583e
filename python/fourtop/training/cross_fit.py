"""Trains models for each fold, and scores every event with those that never saw it."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from fourtop import progress
from fourtop.config import Analysis, Tagger
from fourtop.selection.samples import SelectedSample
from fourtop.training import folds
from fourtop.training.bundle import Bundle, Design
from fourtop.training.checkpoints import Checkpoint, History
from fourtop.training.labels import Labelled
from fourtop.training.loop import Task
from fourtop.training.metrics import Ranking, score_shapes
from fourtop.training.recipes import Recipe, recipe_for
from fourtop.training.scores import Scores, rows_of
from fourtop.training.trainer import Examples

NO_CHECKPOINT = Checkpoint(None)
_THRESHOLD_BACKGROUND_MIN = 10  # effective validation events above a threshold


def fit_members(
    design: Design, examples: Examples[Any], task: Task
) -> tuple[list[nn.Module], list[History]]:
    """They differ in their seeds alone."""
    models, histories = [], []
    for member in range(design.network.members):
        seed = (*task.seed, member)
        report = progress.part(task.report, member, design.network.members)
        own = replace(task, seed=seed, checkpoint=task.checkpoint.part(member), report=report)
        model = design.new_model(int(np.random.default_rng(seed).integers(2**63)))
        histories.append(design.family.fit(model, examples, own))
        models.append(model.eval())
    return models, histories


def fit_folds(
    design: Design,
    recipe: Recipe,
    examples: Examples[Any],
    keys: NDArray[np.uint64],
    seed: int,
    checkpoint: Checkpoint,
    report: progress.Report,
) -> tuple[Bundle, list[History]]:
    models, histories = [], []
    n_folds = folds.count_models(design.split)
    for fold in range(n_folds):
        rows = folds.training_and_validation(keys, design.split, fold)
        share = progress.part(report, fold, n_folds)
        task = Task(*rows, recipe, (seed, fold), checkpoint.part(fold), share)
        members, own_histories = fit_members(design, examples, task)
        models += members
        histories += own_histories
    return Bundle(design, models), histories


def score_samples(bundle: Bundle, samples: list[SelectedSample]) -> dict[str, NDArray[np.void]]:
    scores = {}
    for sample in samples:
        keys, is_unseen = sample.events.keys, sample.role == "data"
        fold = folds.fold_of(keys, bundle.design.split, is_unseen)
        scores[sample.name] = rows_of(keys, bundle.score(sample.events, is_unseen), fold)
    return scores


def train_tagger(
    analysis: Analysis,
    tagger: Tagger,
    samples: list[SelectedSample],
    threads: int,
    checkpoint: Checkpoint = NO_CHECKPOINT,
    report: progress.Report = progress.ignore,
) -> tuple[Bundle, Scores, float]:
    """Also gives the seconds that the epochs took, over all runs that had a part in them."""
    torch.set_num_threads(threads)
    recipe = recipe_for(analysis, tagger)
    design = Design.of(analysis, tagger, recipe.shape)
    data = Labelled.of(samples, design.split)
    examples = Examples(design.inputs(data.events), *data.targets())
    keys = data.events.keys
    bundle, histories = fit_folds(design, recipe, examples, keys, analysis.seed, checkpoint, report)

    thresholds = []
    for fold in range(folds.count_models(design.split)):
        _, rows = folds.training_and_validation(keys, design.split, fold)
        scores = design.scores(bundle.members(fold), examples.inputs, rows)
        ranking = Ranking(scores, data.is_signal[rows])
        thresholds.append(ranking.best_threshold(data.weights[rows], _THRESHOLD_BACKGROUND_MIN))

    by_sample = score_samples(bundle, samples)
    scores = np.concatenate([by_sample[sample.name]["score"] for sample in data.samples])
    tested = np.flatnonzero(~np.isnan(scores))
    trained, _ = folds.training_and_validation(keys, design.split, 0)
    on_training = design.scores(bundle.members(0), examples.inputs, trained)
    ranking, weights = Ranking(scores[tested], data.is_signal[tested]), data.weights[tested]
    replicas = ranking.auc_replicas(weights, np.random.default_rng(analysis.seed))
    summary = {
        "auc": ranking.auc(weights),
        "auc_error": float(np.std(replicas, ddof=1)),
        "auc_replicas": replicas,
        "training_auc": Ranking(on_training, data.is_signal[trained]).auc(data.weights[trained]),
        "score_shapes": {
            "training": score_shapes(on_training, data.is_signal[trained], data.weights[trained]),
            "test": score_shapes(scores[tested], data.is_signal[tested], weights),
        },
        "parameters": sum(map(design.family.count_parameters, bundle.members(0))),
        "recipe": recipe.model_dump(),
        "validation_losses": [history.losses for history in histories],
        "torch": str(torch.__version__),
    }
    seconds = sum(history.seconds for history in histories)
    return bundle, Scores(by_sample, thresholds, summary), seconds
