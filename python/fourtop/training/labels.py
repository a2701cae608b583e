"""The events that a tagger learns from, with their labels and weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Split
from fourtop.errors import DataError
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

    @classmethod
    def of(cls, samples: list[SelectedSample], split: Split) -> Self:
        """Raises DataError if they are too few for the folds."""
        for role in ("signal", "background"):
            require_enough([sample for sample in samples if sample.role == role], split)
        labelled = [sample for sample in samples if sample.role != "morphing"]
        return cls(
            labelled,
            Events.concatenate([sample.events for sample in labelled]),
            np.concatenate([sample.weights for sample in labelled]),
            np.concatenate([np.full(len(s.events), s.role == "signal") for s in labelled]),
        )

    def targets(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The labels, and the weights in the loss."""
        return self.is_signal.astype(np.float32), loss_weights(self.samples, self.is_signal)


def loss_weights(samples: list[SelectedSample], is_signal: NDArray[np.bool]) -> NDArray[np.float32]:
    """Balanced classes with a mean weight of 1, in which each sample keeps its share."""
    weights = np.concatenate([by_size(sample.weights) for sample in samples])
    for members in (is_signal, ~is_signal):
        weights[members] *= 0.5 * len(weights) / weights[members].sum()
    return weights.astype(np.float32)


def by_size(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Positive, with the same sum: a negative weight would let the loss fall without end."""
    sizes = np.abs(weights)
    return sizes * (abs(weights.sum()) / sizes.sum()) if sizes.any() else sizes


def require_enough(samples: list[SelectedSample], split: Split) -> None:
    """The samples have one role."""
    names = ", ".join(f"samples.{sample.name}" for sample in samples)
    keys = np.concatenate([sample.events.keys for sample in samples])
    for fold in range(folds.count_models(split)):
        sizes = map(len, folds.training_and_validation(keys, split, fold))
        if min(*sizes, np.sum(folds.fold_of(keys, split) == fold)) < _MIN_EVENTS_OF_CLASS:
            raise DataError(
                f"{names}: {len(keys)} selected {samples[0].role} events are too few for the "
                f"folds, whose training, validation and test sets need {_MIN_EVENTS_OF_CLASS} "
                "each; add events"
            )
    if sum(sample.weights.sum() for sample in samples) <= 0:
        raise DataError(f"{names}: the weights of the selected events do not sum to a rate")
