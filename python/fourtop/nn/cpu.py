"""The CPU back end of the convolution: it lays out the buffers, and C++ does the rest."""

import torch
from torch import Tensor

from fourtop import _core
from fourtop.nn.operands import SAVED_ROWS, Operands, packed_size

_ROW_NAMES = "values", "messages", "gelu_slopes", "normed"
_VECTOR_NAMES = "edge_query", "node_query", "norm_scale", "norm_shift"


def incidence(hyperedge_index: Tensor, n_nodes: int, n_edges: int) -> Tensor:
    size = packed_size(n_nodes, n_edges, hyperedge_index.shape[1])
    packed = hyperedge_index.new_empty(size, dtype=torch.int32)
    _core.pack_incidence(hyperedge_index.numpy(), n_nodes, n_edges, packed.numpy())
    return packed


def new_saved_rows(given: Operands) -> Tensor:
    n_nodes, width = given.nodes.shape
    return given.nodes.new_empty(SAVED_ROWS, n_nodes, _stride(width), dtype=given.sum_dtype)


def _stride(width: int) -> int:
    return (width + _core.ROW_ALIGNMENT - 1) // _core.ROW_ALIGNMENT * _core.ROW_ALIGNMENT


class _Pass:
    """The operands as the kernels want them: one type, contiguous, rows padded with zeros."""

    def __init__(self, given: Operands, rows: Tensor, scalars: Tensor, forward: bool) -> None:
        self.dtype = given.sum_dtype
        self.width = width = given.nodes.shape[1]
        self.padding = _stride(width) - width
        self.edge_weight = given.edge_weight.to(self.dtype)
        self.edge_attention, node_query = given.attention.to(self.dtype).split_with_sizes(
            [width] * 2
        )
        vectors = (
            self.edge_attention @ self.edge_weight,
            node_query,
            given.norm_scale,
            given.norm_shift,
        )
        self.buffers: dict[str, Tensor | None] = {
            "incidence": given.incidence.contiguous(),
            "nodes": self.pad(given.nodes),
            "edges": self.pad(given.edges),
            "node_weight": self.pad(given.node_weight.t() if forward else given.node_weight, 2),
            "update_weight": self.pad(
                given.update_weight.t() if forward else given.update_weight, 2
            ),
            **dict(zip(_VECTOR_NAMES, map(self.pad, vectors), strict=True)),
            **dict(zip(_ROW_NAMES, rows.unbind(), strict=True)),
            **given.split_scalars(scalars),
        }
        seed = 0 if given.seed is None else int(given.seed) % 2**32
        self.call = _core.ConvCall(
            *given.sizes,
            width,
            _stride(width),
            self.dtype == torch.float64,
            given.dropout,
            seed,
            torch.get_num_threads(),
        )

    def pad(self, tensor: Tensor, axes: int = 1) -> Tensor:
        if self.padding:
            tensor = torch.nn.functional.pad(tensor, (0, self.padding) * axes)
        return tensor.to(self.dtype).contiguous()

    def empty(self, *rows: int) -> Tensor:
        return self.edge_weight.new_empty(*rows, self.width + self.padding)

    def crop(self, tensor: Tensor, like: Tensor) -> Tensor:
        if self.padding:
            tensor = tensor[tuple(map(slice, like.shape))]
        return tensor.to(like.dtype).contiguous()


def forward(given: Operands) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    rows, scalars = new_saved_rows(given), given.new_scalars()
    work = _Pass(given, rows, scalars, forward=True)
    n_nodes, n_edges, _ = given.sizes
    nodes, edges = work.empty(n_nodes), work.empty(n_edges)
    _core.conv_forward(work.call, work.buffers | {"nodes_out": nodes, "edges_out": edges})
    return work.crop(nodes, given.nodes), work.crop(edges, given.edges), rows, scalars


def backward(
    given: Operands, rows: Tensor, scalars: Tensor, nodes_out: Tensor, edges_out: Tensor | None
) -> list[Tensor]:
    work = _Pass(given, rows, scalars, forward=False)
    n_nodes, n_edges, n_slots = given.sizes
    width, stride = work.width, rows.shape[2]
    made = {
        "nodes": work.empty(n_nodes),
        "edges": work.empty(n_edges),
        "messages": work.empty(n_nodes),
        "slot_scores": scalars.new_empty(n_slots),
        "edge_scores": scalars.new_empty(n_edges),
        "node_weight": work.empty(stride),
        "update_weight": work.empty(stride),
        **{name: work.empty() for name in _VECTOR_NAMES},
    }
    incoming = {
        "nodes_out": work.pad(nodes_out),
        "edges_out": None if edges_out is None else work.pad(edges_out),
    }
    unused = {"nodes_out": None, "edges_out": None}
    _core.conv_backward(work.call, {**work.buffers, **unused}, {**made, **incoming})
    query = made["edge_query"][:width]
    gradients = (
        made["nodes"],
        made["edges"],
        made["node_weight"].t(),
        torch.outer(work.edge_attention, query),
        torch.cat([work.edge_weight @ query, made["node_query"][:width]]),
        made["update_weight"].t(),
        made["norm_scale"],
        made["norm_shift"],
    )
    return [work.crop(*pair) for pair in zip(gradients, given.differentiable, strict=True)]
