"""The CPU back end of the convolution: it lays out the buffers, and C++ does the rest."""

from collections.abc import Sequence

import torch
from torch import Tensor

from fourtop import _core
from fourtop.nn.operands import SAVED_ROWS, Operands, packed_size

# How many last axes of each differentiable operand run over the width; 0 stands for the two halves
# of the attention vector.
_WIDTH_AXES = 1, 1, 2, 2, 0, 2, 1, 1


def incidence(hyperedge_index: Tensor, n_nodes: int, n_edges: int) -> Tensor:
    size = packed_size(n_nodes, n_edges, hyperedge_index.shape[1])
    packed = hyperedge_index.new_empty(size, dtype=torch.int32)
    _core.pack_incidence(hyperedge_index.numpy(), n_nodes, n_edges, packed.numpy())
    return packed


def new_saved(given: Operands) -> tuple[Tensor, Tensor]:
    n_nodes, width = given.nodes.shape
    rows = given.nodes.new_empty(SAVED_ROWS, n_nodes, stride(width), dtype=given.sum_dtype)
    return rows, rows.new_empty(n_nodes + sum(given.sizes))


def stride(width: int) -> int:
    return (width + _core.ROW_ALIGNMENT - 1) // _core.ROW_ALIGNMENT * _core.ROW_ALIGNMENT


def _pad(tensor: Tensor, axes: int, by: int) -> Tensor:
    if not axes:
        return _pad(tensor.reshape(2, -1), 1, by).flatten()
    return torch.nn.functional.pad(tensor, (0, by) * axes)


def _prepare(given: Operands, tensors: Sequence[Tensor]) -> list[Tensor]:
    """As the kernels want them: of one type, contiguous, and with rows padded by zeros."""
    width, dtype = given.nodes.shape[1], given.sum_dtype
    if padding := stride(width) - width:
        tensors = [_pad(x, axes, padding) for x, axes in zip(tensors, _WIDTH_AXES, strict=False)]
    return [(x if x.dtype == dtype else x.to(dtype)).contiguous() for x in tensors]


def _restore(given: Operands, tensors: list[Tensor]) -> list[Tensor]:
    width = given.nodes.shape[1]
    if padding := stride(width) - width:
        tensors = [_pad(x, axes, -padding) for x, axes in zip(tensors, _WIDTH_AXES, strict=False)]
    pairs = zip(tensors, given.differentiable, strict=False)
    return [x if x.dtype == like.dtype else x.to(like.dtype) for x, like in pairs]


def _call(given: Operands) -> _core.ConvCall:
    width, seed = given.nodes.shape[1], 0 if given.seed is None else int(given.seed) % 2**32
    threads = torch.get_num_threads()
    return _core.ConvCall(*given.sizes, width, stride(width), given.dropout, seed, threads)


def forward(given: Operands) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    inputs = _prepare(given, given.differentiable)
    outputs = [torch.empty_like(x) for x in inputs[:2]]
    rows, scalars = new_saved(given)
    kernel = _core.conv_forward64 if rows.dtype == torch.float64 else _core.conv_forward32
    kernel(_call(given), inputs, (given.incidence.contiguous(), rows, scalars), outputs)
    nodes, edges = _restore(given, outputs)
    return nodes, edges, rows, scalars


def backward(
    given: Operands, rows: Tensor, scalars: Tensor, nodes_out: Tensor, edges_out: Tensor | None
) -> list[Tensor]:
    inputs = _prepare(given, given.differentiable)
    incoming = _prepare(given, [nodes_out] if edges_out is None else [nodes_out, edges_out])
    gradients = [torch.empty_like(x) for x in inputs]
    scratch = rows.new_empty(_core.conv_scratch_size(*given.sizes, rows.shape[2]))
    state = given.incidence.contiguous(), rows, scalars, scratch
    kernel = _core.conv_backward64 if rows.dtype == torch.float64 else _core.conv_backward32
    kernel(_call(given), inputs, state, [*incoming, None], gradients)
    return _restore(given, gradients)
