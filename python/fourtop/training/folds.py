"""Which model an event trains, validates or is scored by. Its key and its channel decide."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Split

UNSCORED = -1


def count_models(split: Split) -> int:
    return split.folds if split.method == "cross-fit" else 1


def scored_share(split: Split) -> float:
    """The share of all events that gets a score."""
    return 1.0 if split.method == "cross-fit" else split.test_share


def training_share(split: Split) -> float:
    """How many of a channel's models an event trains, on average."""
    if split.method == "cross-fit":
        return (split.folds - 1) * (1 - split.validation_share)
    return 1 - split.test_share - split.validation_share


def smallest_share(split: Split) -> float:
    """Of all events, in the smallest of a model's training, validation and test sets."""
    if split.method == "cross-fit":
        return min(1 / split.folds, (1 - 1 / split.folds) * split.validation_share)
    return min(split.test_share, split.validation_share, training_share(split))


def _uniform(keys: NDArray[np.uint64]) -> NDArray[np.float64]:
    """From the high bits, which say nothing of the remainder that picks the fold."""
    return (keys >> np.uint64(32)).astype(np.float64) / 2**32


def fold_of(keys: NDArray[np.uint64], split: Split, unseen: bool = False) -> NDArray[np.int64]:
    """The model that scores each event, and never sees it before; or UNSCORED.

    A holdout's model can score all events that are `unseen`.
    """
    if split.method == "cross-fit":
        return (keys % np.uint64(split.folds)).astype(np.int64)
    return np.where(unseen | (_uniform(keys) >= 1 - split.test_share), 0, UNSCORED)


def training_and_validation(
    keys: NDArray[np.uint64], split: Split, fold: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The rows that one model learns from, and those that stop it and set its threshold."""
    seen = fold_of(keys, split) != fold
    validating = _uniform(keys) < split.validation_share
    return np.flatnonzero(seen & ~validating), np.flatnonzero(seen & validating)


@dataclass(frozen=True)
class Folds:
    """Of events in channels that each have their own models, numbered channel by channel."""

    keys: NDArray[np.uint64]
    split: Split
    channels: NDArray[np.int32]  # of each event; −1 for none

    def scoring(self, unseen: bool = False) -> NDArray[np.int64]:
        """As `fold_of`."""
        own = fold_of(self.keys, self.split, unseen)
        is_scored = (own != UNSCORED) & (self.channels >= 0)
        return np.where(is_scored, own + count_models(self.split) * self.channels, UNSCORED)

    def training_and_validation(self, fold: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        channel, own = divmod(fold, count_models(self.split))
        training, validation = (
            rows[self.channels[rows] == channel]
            for rows in training_and_validation(self.keys, self.split, own)
        )
        return training, validation
