"""Plain PyTorch in a CUDA graph. It borrows our batch cutter, which gives it fixed shapes."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor

from benchmarks.peers.network import Inputs, Peer, Scatter
from fourtop.nn import HGNN
from fourtop.nn.cuda.batches import DeviceBatch
from fourtop.training.device_trainer import DeviceTrainer

_SCATTER = Peer(Scatter())


def _logits(
    model: HGNN, nodes: Tensor, edges: Tensor, incidence: Tensor, plan: Tensor, n_slots: int
) -> Tensor:
    n_nodes, n_edges = len(nodes), len(edges)
    edge_starts, members = incidence[: n_edges + 1].long(), incidence[n_edges + 1 :][:n_slots]
    node_starts, (used_nodes, used_edges, used_slots) = plan[1].long(), plan[1:, -1]
    slots = torch.arange(n_slots, device=nodes.device)
    # Unused slots spread over the padding rows, so that their atomics do not queue on one.
    real = slots < used_slots
    owners = torch.searchsorted(edge_starts, slots, right=True) - 1
    owners = torch.where(real, owners, used_edges + slots % (n_edges - used_edges))
    members = torch.where(real, members, used_nodes + slots % (n_nodes - used_nodes))
    events = (
        torch.searchsorted(node_starts, torch.arange(n_nodes, device=nodes.device), right=True) - 1
    )
    counts = torch.nn.functional.pad(node_starts.diff(), (0, 1)).clamp(min=1)
    shares = 1 / edge_starts.diff().clamp(min=1).to(model.node_inputs.mean.dtype)
    structure = members, owners, shares[:, None], events, counts[:, None]
    return _SCATTER.logits(model, Inputs(nodes, edges, structure))[:-1]


class Captured(DeviceTrainer):
    @staticmethod
    def function() -> Callable[..., Tensor]:
        return _logits

    def forward(self, model: HGNN, batch: DeviceBatch) -> Tensor:
        structure = batch.incidence.packed, batch.plan, batch.capacity[2]
        return self.function()(model, batch.nodes, batch.edges, *structure)


class CapturedAndCompiled(Captured):
    @staticmethod
    @functools.cache
    def function() -> Callable[..., Tensor]:
        return torch.compile(_logits, dynamic=False)
