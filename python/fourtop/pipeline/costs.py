"""The time and disk that a step takes, from rates measured on the bundled analysis.

docs/commands.md says how far off they are. Seconds are of one core of an AMD EPYC.
"""

from collections.abc import Mapping
from typing import NamedTuple

from fourtop.config import Analysis, Sample
from fourtop.config.recipes import DEFAULTS, OWN, Recipe, TaggerKind, kind_of, recipe_for
from fourtop.config.training import Split
from fourtop.hypotheses.smeft.experiment import asked_planes
from fourtop.pipeline.networks import ModelPlan
from fourtop.training.folds import count_models, scored_share, training_share


class Cost(NamedTuple):
    """None where nothing tells."""

    seconds: float | None
    megabytes: float | None


UNKNOWN = Cost(None, None)


class _Rates(NamedTuple):
    """With the tagger's default recipe and the default split."""

    training: float  # seconds for each selected event, with any early stopping
    megabytes: float  # of one member of one fold


_RATES: dict[TaggerKind, _Rates] = {
    "hgnn": _Rates(0.014, 0.052),
    "hgnn-paper": _Rates(0.008, 0.22),
    "part": _Rates(0.14, 8.1),
    "spanet": _Rates(0.07, 2.0),
    "edgeconv": _Rates(0.1, 0.024),
    "bdt": _Rates(0.005, 1.2),
    OWN: _Rates(0.05, 0.2),  # Only to weigh it against others in a progress bar.
}
_SCORINGS_IN_A_TRAINING = 100  # A default training costs as much as scoring all events so often.
_SCORE_MEGABYTES = 2e-5  # for each event


def selecting(entries: float, selected: float, sample: Sample, threads: int) -> Cost:
    stored, weights = entries if sample.needs_every_event else selected, len(sample.weights)
    seconds = 0.1 + (1.1e-6 * entries + 15e-6 * stored) / threads
    return Cost(seconds, 1e-6 * stored * (220 + 5 * weights))


def _recipe(analysis: Analysis, network: ModelPlan) -> tuple[TaggerKind, Recipe]:
    if isinstance(network.task, str):
        return kind_of(analysis, network.task), recipe_for(analysis, network.task)
    return kind_of(analysis, "hgnn"), network.task.recipe(analysis)


def _size(kind: TaggerKind, recipe: Recipe) -> float:
    """Of one member, against the default. A forest has no width."""
    own, default = recipe.shape, DEFAULTS[kind].shape
    return own.depth / default.depth * (own.width or 1) / (default.width or 1)


def _scoring_effort(kind: TaggerKind, recipe: Recipe) -> float:
    """For each event, in seconds of training with the default epochs and split."""
    return _RATES[kind].training * _size(kind, recipe) * recipe.members / DEFAULTS[kind].members


def training_effort(analysis: Analysis, network: ModelPlan, selected: Mapping[str, float]) -> float:
    """In seconds of one core. `selected` has the events of each sample."""
    kind, recipe = _recipe(analysis, network)
    weighted = [] if isinstance(network.task, str) else network.task.weighted
    events = sum(
        count
        for name, count in selected.items()
        if analysis.samples[name].is_expected or name in weighted
    )
    folds = training_share(analysis.split) / training_share(Split())
    return events * folds * _scoring_effort(kind, recipe) * recipe.epochs / DEFAULTS[kind].epochs


def scoring(
    analysis: Analysis, network: ModelPlan, n_sets: int, events: float, threads: int
) -> Cost:
    """Of `n_sets` sets of scores, each of all events."""
    kind, recipe = _recipe(analysis, network)
    scored = n_sets * events * scored_share(analysis.split)
    effort = scored * _scoring_effort(kind, recipe) / _SCORINGS_IN_A_TRAINING
    seconds = None if kind == OWN else 0.3 + effort / threads
    return Cost(seconds, n_sets * events * _SCORE_MEGABYTES)


def training(
    analysis: Analysis, network: ModelPlan, selected: Mapping[str, float], threads: int
) -> Cost:
    kind, recipe = _recipe(analysis, network)
    scores = scoring(analysis, network, len(network.scores), sum(selected.values()), threads)
    if scores.seconds is None or scores.megabytes is None:
        return UNKNOWN
    channels = len(analysis.channels) if isinstance(network.task, str) else 1
    members = recipe.members * count_models(analysis.split) * max(channels, 1)
    seconds = 2 + scores.seconds + training_effort(analysis, network, selected) / threads
    megabytes = scores.megabytes + members * _RATES[kind].megabytes * _size(kind, recipe)
    return Cost(seconds if recipe.device == "cpu" else None, megabytes)


def joining(events: float) -> Cost:
    return Cost(0.3, events * _SCORE_MEGABYTES)


def fitting(analysis: Analysis, events: float, threads: int) -> Cost:
    """Only the toys are taken to gain from threads. A search for new physics has no rate here."""
    taggers, coefficients = max(len(analysis.taggers), 1), len(analysis.scanned)
    toys = analysis.fit.toys if analysis.fit.thresholds == "toys" else 0
    limits = coefficients * (1.5 + 1.4e-3 * toys / threads) + 2.9 * len(asked_planes(analysis))
    data_sets = len(analysis.luminosities) + bool(
        analysis.data_files or (analysis.data and analysis.data.counts)
    )
    seconds = taggers * (1.5 + 5e-5 * events + data_sets * limits)
    megabytes = taggers * (0.8 + 0.45 * coefficients)
    return Cost(None if analysis.hypotheses else seconds, megabytes)


def plotting(analysis: Analysis) -> Cost:
    taggers = max(len(analysis.taggers), 1)
    return Cost(7 + taggers, 1.5 + 0.7 * taggers)
