"""Which model an event trains, validates or is scored by. Its key alone decides."""

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Split

UNSCORED = -1


def count_models(split: Split) -> int:
    return split.folds if split.method == "cross-fit" else 1


def scored_share(split: Split) -> float:
    """The share of all events that gets a score."""
    return 1.0 if split.method == "cross-fit" else split.test_share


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
