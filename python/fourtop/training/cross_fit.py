"""Trains a model for each fold, and scores every event with the one that never saw it."""

import numpy as np
import torch
from numpy.typing import NDArray

from fourtop import progress
from fourtop.config import Analysis
from fourtop.errors import DataError
from fourtop.nn import HGNN, Hypergraphs
from fourtop.selection.events import Events
from fourtop.selection.samples import SelectedSample
from fourtop.training import folds, loop
from fourtop.training.bundle import Bundle, Design, scores_of
from fourtop.training.metrics import Ranking
from fourtop.training.scores import Scores, rows_of
from fourtop.training.trainer import Examples

_MIN_EVENTS_OF_CLASS = 10  # in each set of each fold
_THRESHOLD_BACKGROUND_MIN = 10  # effective validation events above a threshold


def train_tagger(
    analysis: Analysis,
    samples: list[SelectedSample],
    threads: int,
    report: progress.Report = progress.ignore,
) -> tuple[Bundle, Scores]:
    torch.set_num_threads(threads)
    design = Design(**{table: getattr(analysis, table) for table in Design.model_fields})
    labelled = [sample for sample in samples if sample.role != "morphing"]
    events = Events.concatenate([sample.events for sample in labelled])
    weights = np.concatenate([sample.weights for sample in labelled])
    is_signal = np.concatenate([np.full(len(s.events), s.role == "signal") for s in labelled])
    _require_enough(analysis, events.keys, is_signal, weights)
    examples = Examples(
        design.hypergraphs(events), is_signal.astype(np.float32), loss_weights(labelled, is_signal)
    )

    models, thresholds, histories = [], [], []
    n_models = folds.count_models(design.split)
    for fold in range(n_models):
        training, validation = folds.training_and_validation(events.keys, design.split, fold)
        rng = np.random.default_rng([analysis.seed, fold])
        model = _new_model(design, examples.graphs, training, rng)
        share = progress.part(report, fold, n_models)
        histories.append(
            loop.fit(model, examples, training, validation, analysis.training, rng, share)
        )
        ranking = Ranking(scores_of(model, examples.graphs, validation), is_signal[validation])
        thresholds.append(ranking.best_threshold(weights[validation], _THRESHOLD_BACKGROUND_MIN))
        models.append(model.eval())

    bundle = Bundle(design, models)
    rows = {
        s.name: rows_of(
            s.events.keys, bundle.score(s.events), folds.fold_of(s.events.keys, design.split)
        )
        for s in samples
    }
    scores = np.concatenate([rows[sample.name]["score"] for sample in labelled])
    scored = ~np.isnan(scores)
    ranking = Ranking(scores[scored], is_signal[scored])
    summary = {
        "auc": ranking.auc(weights[scored]),
        "auc_error": ranking.auc_error(weights[scored], np.random.default_rng(analysis.seed)),
        "parameters": sum(parameter.numel() for parameter in models[0].parameters()),
        "validation_losses": histories,
        "torch": str(torch.__version__),
    }
    return bundle, Scores(rows, thresholds, summary)


def loss_weights(samples: list[SelectedSample], is_signal: NDArray[np.bool]) -> NDArray[np.float32]:
    """Balanced classes with a mean weight of 1, in which each sample keeps its share.

    A negative weight would let the loss fall without end, so each counts by its size.
    """
    weights = np.concatenate([_by_size(sample.weights) for sample in samples])
    for members in (is_signal, ~is_signal):
        weights[members] *= 0.5 * len(weights) / weights[members].sum()
    return weights.astype(np.float32)


def _by_size(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    sizes = np.abs(weights)
    return sizes * (abs(weights.sum()) / sizes.sum()) if sizes.any() else sizes


def _require_enough(
    analysis: Analysis,
    keys: NDArray[np.uint64],
    is_signal: NDArray[np.bool],
    weights: NDArray[np.float64],
) -> None:
    for role, members in (("signal", is_signal), ("background", ~is_signal)):
        names = ", ".join(f"samples.{name}" for name in analysis.named(role))
        own = keys[members]
        for fold in range(folds.count_models(analysis.split)):
            sizes = map(len, folds.training_and_validation(own, analysis.split, fold))
            smallest = min(*sizes, np.sum(folds.fold_of(own, analysis.split) == fold))
            if smallest < _MIN_EVENTS_OF_CLASS:
                raise DataError(
                    f"{names}: {len(own)} selected {role} events are too few for the folds, whose "
                    f"training, validation and test sets need {_MIN_EVENTS_OF_CLASS} each; "
                    "add events"
                )
        if weights[members].sum() <= 0:
            raise DataError(f"{names}: the weights of the selected events do not sum to a rate")


def _new_model(
    design: Design, graphs: Hypergraphs, training: NDArray[np.int64], rng: np.random.Generator
) -> HGNN:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        model = design.new_model()
    trains = np.zeros(len(graphs), dtype=bool)
    trains[training] = True
    for inputs, features, offsets in (
        (model.node_inputs, graphs.node_features, graphs.node_offsets),
        (model.edge_inputs, graphs.edge_features, graphs.edge_offsets),
    ):
        inputs.adapt(torch.from_numpy(features), torch.from_numpy(trains.repeat(np.diff(offsets))))
    return model
