"""Epochs of one network on a GPU, with each step replayed as a CUDA graph."""

import copy
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fourtop.nn import HGNN, Hypergraphs
from fourtop.nn.cuda.batches import DeviceBatch, DeviceGraphs
from fourtop.nn.cuda.self_check import require_agreement
from fourtop.nn.fused import FusedHGNN, flatten
from fourtop.training.trainer import Examples, new_adamw

_CHECKED_EVENTS = 8
_SCORING_BATCH = 16_384
_WARM_UP_STEPS = 3


class DeviceTrainer:
    """Does what `Trainer` does, on the same batches. Only a plan for each step leaves the host.

    With `dtype=torch.bfloat16` the rows are in that type, and the parameters stay in float32.
    """

    def __init__(
        self,
        model: HGNN,
        examples: Examples[Hypergraphs],
        batch_size: int,
        weight_decay: float,
        clip: float,
        device: str = "cuda",
        dtype: torch.dtype = torch.float32,
    ) -> None:
        self._source, self._batch_size, self._clip, self._dtype = model, batch_size, clip, dtype
        self._rate = torch.zeros((), device=device)
        self._device = self._rate.device  # with its index
        self._total = torch.zeros_like(self._rate, dtype=torch.float64)
        self.model = copy.deepcopy(model).to(self._device)
        self._parameters = list(self.model.parameters())
        self._graphs = DeviceGraphs(examples.inputs, self._device)
        # Event -1 fills up the last batch: it has no weight, and does not count.
        targets = np.stack([examples.labels, examples.weights, np.ones_like(examples.labels)])
        self._targets = torch.tensor(np.pad(targets, ((0, 0), (0, 1))), device=self._device)
        self._step: tuple[DeviceBatch, Callable[[], None]] | None = None
        self._check_against_the_cpu(examples)
        self.optimiser = new_adamw(self._parameters, weight_decay, self._rate)

    def epoch(
        self, events: NDArray[np.int64], learning_rate: float, rng: np.random.Generator
    ) -> float:
        plans, needed = self._graphs.plan(rng.permutation(events), self._batch_size)
        on_gpu = self._device.type == "cuda"
        with torch.random.fork_rng([self._device] if on_gpu else []):
            self.model.train()
            if self._step is None or not self._step[0].holds(needed):
                batch = DeviceBatch(self._graphs, self._batch_size, needed)
                batch.plan.copy_(plans[0])
                self._step = batch, self._capture(batch) if on_gpu else lambda: self._update(batch)
            batch, step = self._step
            source = (
                torch.cuda.default_generators[self._device.index]
                if on_gpu
                else torch.default_generator
            )
            source.manual_seed(int(rng.integers(2**63)))
            self._rate.fill_(learning_rate)
            self._total.zero_()
            for plan in plans:
                batch.plan.copy_(plan)
                step()
            return float(self._total) / len(events)

    @torch.no_grad()
    def logits(self, events: NDArray[np.int64]) -> NDArray[np.floating]:
        size = min(_SCORING_BATCH, len(events))
        plans, needed = self._graphs.plan(events, size)
        batch, parts = DeviceBatch(self._graphs, size, needed), []
        self.model.eval()
        for plan in plans:
            batch.plan.copy_(plan)
            parts.append(self._logits(self.model, batch, self._dtype))
        return torch.cat(parts)[: len(events)].cpu().numpy()

    def write_back(self) -> None:
        self._source.load_state_dict(self.model.state_dict())

    def forward(self, model: HGNN, batch: DeviceBatch) -> Tensor:
        nodes = model.encode(batch.nodes, batch.edges, batch.incidence)
        logits: Tensor = model.head(batch.pool(nodes))
        return logits.squeeze(1)

    def _logits(self, model: HGNN, batch: DeviceBatch, dtype: torch.dtype) -> Tensor:
        batch.cut()
        mixed = dtype == torch.bfloat16
        with torch.autocast(self._device.type, torch.bfloat16, mixed, cache_enabled=False):
            logits = self.forward(model, batch)
        return logits.float() if mixed else logits

    def _losses(self, model: HGNN, batch: DeviceBatch, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        """The mean over the batch, and the sum."""
        logits = self._logits(model, batch, dtype)
        labels, weights, counted = self._targets[:, batch.events].to(logits.dtype)
        total = torch.nn.functional.binary_cross_entropy_with_logits(
            logits, labels, weights, reduction="sum"
        )
        return total / counted.sum(), total.detach()

    def _backward(self, batch: DeviceBatch) -> Tensor:
        self.model.zero_grad()
        mean, total = self._losses(self.model, batch, self._dtype)
        mean.backward()
        torch.nn.utils.clip_grad_norm_(self._parameters, self._clip)
        return total

    def _update(self, batch: DeviceBatch) -> None:
        self._total += self._backward(batch)
        self.optimiser.step()

    def _capture(self, batch: DeviceBatch) -> Callable[[], None]:
        """Warms up on a side stream, as torch asks, but with no update of the parameters."""
        with torch.cuda.device(self._device):
            side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                for _ in range(_WARM_UP_STEPS):
                    self._backward(batch)
            torch.cuda.current_stream().wait_stream(side)
            self.model.zero_grad()
            with torch.cuda.graph(graph, stream=side):
                self._update(batch)
        return graph.replay

    def _check_against_the_cpu(self, examples: Examples[Hypergraphs]) -> None:
        """Gradients are compared in float64, where rounding moves no maximum to another node."""
        events = np.arange(min(_CHECKED_EVENTS, len(examples.inputs)))
        exact = copy.deepcopy(self.model).double().eval()
        exact.dropout = 0
        wanted = FusedHGNN(exact)
        loss = wanted.backward(examples.inputs, events, examples.labels, examples.weights, 0)
        plans, needed = self._graphs.plan(events, len(events) + 1)
        batch = DeviceBatch(self._graphs, len(events) + 1, needed)
        batch.plan.copy_(plans[0])
        mean, _ = self._losses(exact, batch, torch.float64)
        gradient = flatten(torch.autograd.grad(mean, list(exact.parameters())))
        require_agreement([gradient], [wanted.gradient], torch.float64)
        mean, _ = self._losses(self.model.eval(), batch, self._dtype)
        require_agreement([mean.detach()], [torch.tensor(loss)], self._dtype)
