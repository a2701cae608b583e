"""The recipe for one network: a cosine schedule with early stopping."""

import math

import numpy as np
import torch
from numpy.typing import NDArray

from fourtop import progress
from fourtop.config import Training
from fourtop.errors import DataError, DeviceError
from fourtop.nn import HGNN
from fourtop.training.device_trainer import DeviceTrainer
from fourtop.training.trainer import Examples, Trainer


def fit(
    model: HGNN,
    examples: Examples,
    training: NDArray[np.int64],
    validation: NDArray[np.int64],
    recipe: Training,
    rng: np.random.Generator,
    report: progress.Report,
) -> list[float]:
    """Leaves the model at its best epoch, and returns the validation loss of each."""
    if recipe.device == "cuda" and not torch.cuda.is_available():
        raise DeviceError('training.device: this torch sees no GPU; set it to "cpu"')
    kind = DeviceTrainer if recipe.device == "cuda" else Trainer
    trainer = kind(model, examples, recipe.batch_size, recipe.weight_decay, recipe.gradient_clip)
    losses: list[float] = []
    for epoch in range(recipe.epochs):
        cosine = 0.5 * (1 + math.cos(math.pi * epoch / recipe.epochs))
        trainer.epoch(training, recipe.learning_rate * cosine, rng)
        losses.append(examples.loss(validation, trainer.logits(validation)))
        if not math.isfinite(losses[-1]):
            raise DataError("training.learning_rate: the loss diverged; lower it")
        best = int(np.argmin(losses))
        if best == epoch:
            trainer.write_back()
        elif epoch - best >= recipe.patience:
            break
        report((epoch + 1) / recipe.epochs)
    return losses
