"""An HGNN run whole in C++, from the flat hypergraphs to the gradient of the loss."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fourtop import _core
from fourtop.nn.hgnn import HGNN
from fourtop.nn.hypergraphs import Hypergraphs


def flatten(tensors: Iterable[Tensor]) -> Tensor:
    """A model's parameters, or their gradients, in the layout of cpp/network/parameters.hpp."""
    return torch.cat([tensor.detach().t().flatten() for tensor in tensors])


class FusedHGNN:
    """A copy of a model's parameters as one vector, which any torch optimiser can update.

    It computes what `HGNN` does, on the CPU and on torch's number of threads. The width must be a
    multiple of 16.
    """

    def __init__(self, model: HGNN) -> None:
        self._model = model
        self.parameters = flatten(model.parameters()).cpu()
        self.gradient = torch.zeros_like(self.parameters)
        self._values, self._gradient = self.parameters.numpy(), self.gradient.numpy()
        self._standardisation = torch.cat(list(model.buffers())).cpu().numpy()
        kind = _core.Network64 if self.parameters.dtype == torch.float64 else _core.Network32
        self._network: _core._Network[Any] = kind(*model.shape)

    def logits(self, graphs: Hypergraphs, events: NDArray[np.int64]) -> NDArray[np.floating]:
        """Without dropout. An event's logit does not depend on the others."""
        return self._network.logits(
            self._values, self._standardisation, graphs.compiled, events, torch.get_num_threads()
        )

    def backward(
        self,
        graphs: Hypergraphs,
        events: NDArray[np.int64],
        labels: NDArray[np.float32],
        weights: NDArray[np.float32],
        seed: int,
    ) -> float:
        """Returns the mean of weight × binary cross-entropy, and sets `parameters.grad`.

        `labels` and `weights` have an entry for every event of `graphs`. `seed` picks the dropout.
        """
        self.parameters.grad = self.gradient
        return self._network.loss(
            self._values,
            self._standardisation,
            graphs.compiled,
            events,
            labels,
            weights,
            self._model.dropout,
            seed,
            self._gradient,
            torch.get_num_threads(),
        )

    @torch.no_grad()
    def write_back(self) -> None:
        """Copies the parameters into the model that they came from."""
        targets = [parameter.t() for parameter in self._model.parameters()]
        pieces = self.parameters.split([target.numel() for target in targets])
        for target, piece in zip(targets, pieces, strict=True):
            target.copy_(piece.view(target.shape))
