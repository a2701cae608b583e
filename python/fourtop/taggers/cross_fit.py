"""Trains models for each fold, and scores every event with those that never saw it."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from fourtop.config import Analysis
from fourtop.config.features import leaves_of
from fourtop.config.recipes import Recipe, recipe_for
from fourtop.runtime import progress
from fourtop.selection.events import Events
from fourtop.selection.samples import SelectedSample
from fourtop.storage.code_versions import epochs_version
from fourtop.taggers.scoring import Scorer, score_samples
from fourtop.training.bundle import Bundle, Design
from fourtop.training.checkpoints import Checkpoint, History
from fourtop.training.folds import Folds, count_models
from fourtop.training.labels import Labelled
from fourtop.training.loop import Task
from fourtop.training.performance import best_thresholds, performance
from fourtop.training.scores import Scores
from fourtop.training.trainer import Examples

NO_CHECKPOINT = Checkpoint(None)
_WITNESSES = 4


@dataclass(frozen=True)
class Problem:
    """What a model learns from. Each member of each fold is a training of its own."""

    design: Design
    recipe: Recipe
    examples: Examples[Any]
    folds: Folds
    seed: int
    identity: str  # checkpoints go by this, and so outlast any change that leaves it alone
    witnesses: Events

    @classmethod
    def of(
        cls,
        design: Design,
        recipe: Recipe,
        seed: int,
        events: Events,
        targets: tuple[NDArray[np.float32], NDArray[np.float32]],
        masses: NDArray[np.float64] | None = None,
    ) -> Self:
        examples = Examples(design.inputs(events, masses), *targets)
        events = replace(events, leaves={n: events.leaves[n] for n in leaves_of(design.features)})
        code = epochs_version(), design.source and design.source.digest
        settings = design.model_dump_json(), recipe.model_dump_json(), seed, code
        digest = hashlib.sha256(repr(settings).encode())
        for array in (*vars(events).values(), *events.leaves.values(), *targets, masses):
            digest.update(array.tobytes() if isinstance(array, np.ndarray) else b"")
        rest = seed, digest.hexdigest(), events.take(np.arange(_WITNESSES))
        return cls(design, recipe, examples, design.folds(events), *rest)

    def task(self, fold: int, checkpoint: Checkpoint, report: progress.Report) -> Task[Recipe]:
        rows = self.folds.training_and_validation(fold)
        own = checkpoint.part(self.identity).part(fold)
        return Task(*rows, self.recipe, (self.seed, fold), own, report)

    def solve(
        self, checkpoint: Checkpoint, report: progress.Report
    ) -> tuple[Bundle, list[History]]:
        models, histories, design = [], [], self.design
        for fold in range(design.n_folds):
            task = self.task(fold, checkpoint, progress.part(report, fold, design.n_folds))
            members, own_histories = fit_members(design, self.examples, task)
            models += members
            histories += own_histories
        checkpoint.discard_other_parts(self.identity)
        return Bundle(design, models, self.witnesses), histories


def fit_member(
    design: Design, examples: Examples[Any], task: Task[Recipe], member: int
) -> tuple[nn.Module, History]:
    """The members of a fold differ in their seeds alone. The task's report is this member's."""
    seed = (*task.seed, member)
    own = replace(task, seed=seed, checkpoint=task.checkpoint.part(member))
    model = design.new_model(int(np.random.default_rng(seed).integers(2**63)))
    history = design.family.fit(model, examples, own)
    return model.eval(), history


def fit_members(
    design: Design, examples: Examples[Any], task: Task[Recipe]
) -> tuple[list[nn.Module], list[History]]:
    count = design.network.members
    fitted = [
        fit_member(design, examples, replace(task, report=progress.part(task.report, i, count)), i)
        for i in range(count)
    ]
    return [model for model, _ in fitted], [history for _, history in fitted]


def tagger_design(analysis: Analysis, tagger: str) -> tuple[Design, Recipe]:
    recipe = recipe_for(analysis, tagger)
    return Design.of(analysis, tagger, recipe.shape, bool(analysis.channels)), recipe


def tagger_problem(analysis: Analysis, tagger: str, data: Labelled) -> Problem:
    return Problem.of(*tagger_design(analysis, tagger), analysis.seed, data.events, data.targets())


def train_tagger(
    analysis: Analysis,
    tagger: str,
    samples: list[SelectedSample],
    threads: int,
    checkpoint: Checkpoint = NO_CHECKPOINT,
    report: progress.Report = progress.ignore,
    score: Scorer = score_samples,
) -> tuple[Bundle, Scores, float]:
    """Also gives the seconds that the epochs took, over all runs that had a part in them."""
    torch.set_num_threads(threads)
    data = Labelled.of(samples, analysis.split, analysis.channels)
    problem = tagger_problem(analysis, tagger, data)
    bundle, histories = problem.solve(checkpoint, report)
    design, recipe = problem.design, problem.recipe

    def scores_of(fold: int, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        return design.scores(bundle.members(fold), problem.examples.inputs, rows)

    thresholds = best_thresholds(data, problem.folds, design.n_folds, scores_of)
    on_training = np.full(len(data.events), np.nan)
    for fold in range(0, design.n_folds, count_models(design.split)):
        trained, _ = problem.folds.training_and_validation(fold)
        on_training[trained] = scores_of(fold, trained)

    by_sample = score(bundle, samples, None)
    scores = np.concatenate([by_sample[sample.name]["score"] for sample in data.samples])
    summary = {
        **performance(data, scores, on_training, design.channels, analysis.seed),
        "parameters": sum(map(design.family.count_parameters, bundle.members(0))),
        "recipe": recipe.model_dump(),
        "validation_losses": [history.losses for history in histories],
        "torch": str(torch.__version__),
    }
    seconds = sum(history.seconds for history in histories)
    return bundle, Scores(by_sample, thresholds, summary), seconds
