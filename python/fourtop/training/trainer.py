"""Epochs of one network: batches, clipping and AdamW. Needs only torch and NumPy."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from fourtop.nn import HGNN, Hypergraphs
from fourtop.nn.fused import FusedHGNN


@dataclass(frozen=True)
class Examples:
    """The hypergraphs, with a label (1 for signal) and a loss weight for each."""

    graphs: Hypergraphs
    labels: NDArray[np.float32]
    weights: NDArray[np.float32]

    def loss(self, events: NDArray[np.int64], logits: NDArray[np.floating]) -> float:
        """The weighted mean of the binary cross-entropy; NaN if the network has diverged."""
        with np.errstate(invalid="ignore"):
            losses = np.logaddexp(0, logits, dtype=np.float64) - self.labels[events] * logits
        return float(np.average(losses, weights=self.weights[events]))


class Trainer:
    def __init__(
        self, model: HGNN, examples: Examples, batch_size: int, weight_decay: float, clip: float
    ) -> None:
        self._network = FusedHGNN(model)
        self._examples = examples
        self._batch_size = batch_size
        self._clip = clip
        self._optimiser = torch.optim.AdamW(
            [self._network.parameters], weight_decay=weight_decay, fused=True
        )

    def epoch(
        self, events: NDArray[np.int64], learning_rate: float, rng: np.random.Generator
    ) -> float:
        """One pass over `events` in a random order. Returns their mean loss."""
        data, parameters = self._examples, self._network.parameters
        self._optimiser.param_groups[0]["lr"] = learning_rate
        order = rng.permutation(events)
        total = 0.0
        for start in range(0, len(order), self._batch_size):
            batch = order[start : start + self._batch_size]
            seed = int(rng.integers(2**32))
            total += len(batch) * self._network.backward(
                data.graphs, batch, data.labels, data.weights, seed
            )
            torch.nn.utils.clip_grad_norm_(parameters, self._clip)
            self._optimiser.step()
        return total / len(order)

    def logits(self, events: NDArray[np.int64]) -> NDArray[np.floating]:
        return self._network.logits(self._examples.graphs, events)

    def write_back(self) -> None:
        """Copies the parameters, as they now are, into the model."""
        self._network.write_back()
