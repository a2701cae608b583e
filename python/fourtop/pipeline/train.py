"""The `train` stage's two steps: training one model, and scoring other events with it."""

import json
import statistics
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from fourtop.config import Analysis
from fourtop.pipeline.networks import ModelPlan
from fourtop.runtime import progress
from fourtop.selection.samples import SelectedSample
from fourtop.storage import layout
from fourtop.taggers.attention import used_edges
from fourtop.taggers.cross_fit import train_tagger
from fourtop.taggers.importance import affordable_events, shuffle_importance
from fourtop.taggers.ratios import ratio_problem
from fourtop.taggers.scoring import Scorer
from fourtop.training.bundle import Bundle
from fourtop.training.checkpoints import Checkpoint
from fourtop.training.displayed import DisplayedEvent
from fourtop.training.labels import Labelled
from fourtop.training.scores import Scores

EPOCHS_SHARE = 0.9
"""Of the time of a model's step. The rest goes to scoring, and to what the model has learned."""


def train(
    analysis: Analysis,
    network: ModelPlan,
    samples: list[SelectedSample],
    threads: int,
    score: Scorer,
    checkpoints: Path,
    target: Path,
    report: progress.Report,
) -> None:
    torch.set_num_threads(threads)
    checkpoint = Checkpoint(checkpoints)
    epochs, rest = (
        progress.between(report, *ends) for ends in [(0, EPOCHS_SHARE), (EPOCHS_SHARE, 1)]
    )
    if isinstance(network.task, str):
        bundle, scores, seconds = train_tagger(
            analysis, network.task, samples, threads, checkpoint, epochs, score
        )
        learned = _what_it_learned(analysis, bundle, samples, scores, rest)
        scores = replace(scores, training=scores.training | learned)
        scores.save(target / layout.scores_file(network.name))
    else:
        bundle, histories = ratio_problem(analysis, network.task, samples).solve(checkpoint, epochs)
        seconds = sum(history.seconds for history in histories)
        summary = {"validation_losses": [history.losses for history in histories]}
        for count, (name, mass) in enumerate(network.scores.items(), start=1):
            scores = Scores(score(bundle, samples, mass), [], summary)
            scores.save(target / layout.scores_file(name))
            rest(count / len(network.scores))
    bundle.save(target / layout.model_file(network.name))
    times = {"seconds": round(seconds, 1), "threads": threads}
    (target / layout.times_file(network.name)).write_text(json.dumps(times))


def _what_it_learned(
    analysis: Analysis,
    bundle: Bundle,
    samples: list[SelectedSample],
    scores: Scores,
    report: progress.Report,
) -> dict[str, object]:
    """It needs torch, so the later stages get it with the scores."""
    data = Labelled.of(samples, analysis.split, analysis.channels)
    epochs = statistics.fmean(map(len, scores.training["validation_losses"]))
    count = affordable_events(bundle, data, epochs)
    edges = used_edges(bundle, DisplayedEvent.of(samples, scores))
    return {
        "importance": shuffle_importance(bundle, data, count, analysis.seed, report).model_dump(),
        "used_edges": edges and edges.model_dump(),
    }


def apply(
    network: ModelPlan,
    variants: list[str],
    samples_of: Callable[[str], list[SelectedSample]],
    threads: int,
    score: Scorer,
    run: Path,
    target: Path,
    report: progress.Report,
) -> None:
    torch.set_num_threads(threads)
    bundle = Bundle.load(run / layout.model_file(network.name), network.source)
    for index, variant in enumerate(variants):
        for name, mass in network.scores.items():
            thresholds = Scores.load(run / layout.scores_file(name)).thresholds
            scores = Scores(score(bundle, samples_of(variant), mass), thresholds, {})
            scores.save(target / layout.scores_file(name, variant))
        report((index + 1) / len(variants))
