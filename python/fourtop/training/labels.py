"""The events that a tagger learns from, with their labels and weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Split
from fourtop.errors import DataError, add_events
from fourtop.selection.events import Events
from fourtop.selection.samples import SelectedSample
from fourtop.training import folds

_MIN_EVENTS_OF_CLASS = 10  # in each set of each fold


@dataclass(frozen=True)
class Labelled:
    """The signal's and the backgrounds' events, sample by sample."""

    samples: list[SelectedSample]
    events: Events
    weights: NDArray[np.float64]
    is_signal: NDArray[np.bool]
    channels: NDArray[np.int32]  # all 0, unless each region has its own models

    @classmethod
    def of(cls, samples: list[SelectedSample], split: Split, channels: Sequence[str] = ()) -> Self:
        """Raises DataError if they are too few for the folds."""
        for role in ("signal", "background"):
            require_enough([sample for sample in samples if sample.role == role], split, channels)
        labelled = [sample for sample in samples if sample.is_expected]
        return cls(
            labelled,
            Events.concatenate([sample.events for sample in labelled]),
            np.concatenate([sample.weights for sample in labelled]),
            np.concatenate([np.full(len(s.events), s.role == "signal") for s in labelled]),
            np.concatenate(
                [sample.summary["signal_region"] * bool(channels) for sample in labelled]
            ),
        )

    def targets(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The labels, and the weights in the loss."""
        weights = loss_weights(self.samples, self.is_signal, self.channels)
        return self.is_signal.astype(np.float32), weights


@dataclass(frozen=True)
class Densities:
    """Each event's share of new physics and of the SM, for a network that learns their ratio."""

    events: Events
    new: NDArray[np.float64]
    standard: NDArray[np.float64]
    masses: NDArray[np.float64] | None = None  # for a network that reads one


def loss_weights(
    samples: list[SelectedSample], is_signal: NDArray[np.bool], channels: NDArray[np.int32]
) -> NDArray[np.float32]:
    """In each channel, balanced classes with a mean weight of 1. Each sample keeps its share."""
    weights = np.concatenate([by_size(sample.weights) for sample in samples])
    for within in (channels == channel for channel in np.unique(channels)):
        for members in (within & is_signal, within & ~is_signal):
            weights[members] *= 0.5 * within.sum() / weights[members].sum()
    return weights.astype(np.float32)


def by_size(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Positive, with the same sum: a negative weight would let the loss fall without end."""
    sizes = np.abs(weights)
    return sizes * (abs(weights.sum()) / sizes.sum()) if sizes.any() else sizes


def shares(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    sizes = by_size(weights)
    return sizes / float(sizes.sum())


def require_enough(
    samples: list[SelectedSample], split: Split, channels: Sequence[str] = ()
) -> None:
    """The samples are taken together."""
    names = ", ".join(f"samples.{sample.name}" for sample in samples)
    keys = np.concatenate([sample.events.keys for sample in samples])
    weights = np.concatenate([sample.weights for sample in samples])
    regions = np.concatenate([sample.summary["signal_region"] for sample in samples])
    parts = {f" of {name}": regions == index for index, name in enumerate(channels)}
    for where, chosen in (parts or {"": regions >= 0}).items():
        if are_too_few(keys[chosen], split):
            raise DataError(
                f"{names}: {chosen.sum()} selected {samples[0].role} events{where} are "
                + too_few_for_folds(chosen.sum(), split)
            )
        if weights[chosen].sum() <= 0:
            raise DataError(
                f"{names}: the weights of the selected events{where} do not sum to a rate"
            )


def too_few_for_folds(count: int, split: Split) -> str:
    """The end of a message. The keys deal the events out at random, so it allows for bad luck."""
    with_margin = _MIN_EVENTS_OF_CLASS + 3 * math.sqrt(_MIN_EVENTS_OF_CLASS)
    needed = 10 * math.ceil(max(with_margin / folds.smallest_share(split), 1.2 * count) / 10)
    return (
        f"too few for the folds, whose training, validation and test sets need "
        f"{_MIN_EVENTS_OF_CLASS} each, or about {needed:,} in all; {add_events(count, needed)}"
    )


def are_too_few(keys: NDArray[np.uint64], split: Split) -> bool:
    for fold in range(folds.count_models(split)):
        sizes = map(len, folds.training_and_validation(keys, split, fold))
        if min(*sizes, np.sum(folds.fold_of(keys, split) == fold)) < _MIN_EVENTS_OF_CLASS:
            return True
    return False
