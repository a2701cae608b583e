"""The recipe for one network: a cosine schedule with early stopping."""

import math

import numpy as np
from numpy.typing import NDArray

from fourtop import progress
from fourtop.config import Training
from fourtop.errors import DataError
from fourtop.training.trainer import Trainer


def fit(
    trainer: Trainer,
    training: NDArray[np.int64],
    validation: NDArray[np.int64],
    recipe: Training,
    rng: np.random.Generator,
    report: progress.Report,
) -> list[float]:
    """Leaves the model at its best epoch, and returns the validation loss of each."""
    losses: list[float] = []
    for epoch in range(recipe.epochs):
        cosine = 0.5 * (1 + math.cos(math.pi * epoch / recipe.epochs))
        trainer.epoch(training, recipe.learning_rate * cosine, rng)
        losses.append(trainer.validation_loss(validation))
        if not math.isfinite(losses[-1]):
            raise DataError("training.learning_rate: the loss diverged; lower it")
        best = int(np.argmin(losses))
        if best == epoch:
            trainer.network.write_back()
        elif epoch - best >= recipe.patience:
            break
        report((epoch + 1) / recipe.epochs)
    return losses
