"""What a back end of the convolution is given."""

from typing import NamedTuple

import torch
from torch import Tensor

SAVED_ROWS = 4  # values, messages, GELU slopes and normed rows
_MAX_INDEX = 2**31 - 1
_DTYPES = torch.float32, torch.float64, torch.bfloat16, torch.float16


def packed_size(n_nodes: int, n_edges: int, n_slots: int) -> int:
    """The length of an incidence; cpp/conv/incidence.hpp has its layout."""
    return n_nodes + n_edges + 2 + 3 * n_slots


def check_index(hyperedge_index: Tensor, n_nodes: int, n_edges: int) -> None:
    if hyperedge_index.ndim != 2 or hyperedge_index.shape[0] != 2:
        raise ValueError(f"hyperedge_index must be (2, n), not {tuple(hyperedge_index.shape)}")
    if hyperedge_index.dtype not in (torch.int32, torch.int64):
        raise TypeError(f"hyperedge_index must be int64 or int32, not {hyperedge_index.dtype}")
    if packed_size(n_nodes, n_edges, hyperedge_index.shape[1]) > _MAX_INDEX:
        raise ValueError("nodes + edges + 3 × memberships must stay below 2³¹")


class Operands(NamedTuple):
    """The arguments of the operator `fourtop::convolve`."""

    nodes: Tensor
    edges: Tensor
    incidence: Tensor
    node_weight: Tensor
    edge_weight: Tensor
    attention: Tensor
    update_weight: Tensor
    norm_scale: Tensor
    norm_shift: Tensor
    seed: Tensor | None
    dropout: float

    @property
    def differentiable(self) -> tuple[Tensor, ...]:
        return self.nodes, self.edges, *self[3:9]

    @property
    def sizes(self) -> tuple[int, int, int]:
        """The numbers of nodes, edges and memberships."""
        n_nodes, n_edges = self.nodes.shape[0], self.edges.shape[0]
        return n_nodes, n_edges, (self.incidence.shape[0] - packed_size(n_nodes, n_edges, 0)) // 3

    @property
    def sum_dtype(self) -> torch.dtype:
        """The type that sums are taken in."""
        return torch.float64 if self.nodes.dtype == torch.float64 else torch.float32

    def check(self) -> None:
        """The kernels get bare addresses, so every size is checked here."""
        d, device = self.norm_scale.numel(), self.nodes.device
        n_nodes, n_edges, n_slots = self.sizes
        packed = packed_size(n_nodes, n_edges, max(n_slots, 0))
        shapes = (n_nodes, d), (n_edges, d), (packed,), (d, d), (d, d), (2 * d,), (d, d), (d,), (d,)
        for name, tensor, shape in zip(self._fields, self[:9], shapes, strict=False):
            if tensor.shape != shape:
                raise ValueError(f"{name} must have shape {shape}, not {tuple(tensor.shape)}")
            if tensor.device != device:
                raise ValueError(f"{name} is on {tensor.device}, but nodes on {device}")
        if self.nodes.dtype not in _DTYPES or self.edges.dtype != self.nodes.dtype:
            raise TypeError(
                f"nodes ({self.nodes.dtype}) and edges ({self.edges.dtype}) must share a float type"
            )
        if self.incidence.dtype != torch.int32 or self.incidence.shape[0] > _MAX_INDEX:
            raise TypeError("incidence must come from fourtop::incidence")
        if not 0 <= self.dropout < 1 or (self.dropout and self.seed is None):
            raise ValueError("dropout must be in [0, 1), and come with a seed")
