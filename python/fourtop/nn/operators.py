"""Registers the convolution with torch, so that autograd, autocast and torch.compile know it."""

from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from fourtop.nn import cpu
from fourtop.nn.cuda import conv as cuda
from fourtop.nn.cuda.self_check import check_once
from fourtop.nn.operands import Operands, check_index, packed_size

_OPERANDS = (
    "Tensor nodes, Tensor edges, Tensor incidence, Tensor node_weight, Tensor edge_weight, "
    "Tensor attention, Tensor update_weight, Tensor norm_scale, Tensor norm_shift, Tensor? seed, "
    "float dropout"
)
_library = torch.library.Library("fourtop", "DEF")
_library.define("incidence(Tensor hyperedge_index, SymInt n_nodes, SymInt n_edges) -> Tensor")
_library.define(f"convolve({_OPERANDS}) -> (Tensor, Tensor, Tensor, Tensor)")
_library.define(
    "convolve_backward(Tensor rows, Tensor scalars, Tensor nodes_out, Tensor? edges_out, "
    f"{_OPERANDS}) -> Tensor[]"
)

incidence = torch.ops.fourtop.incidence.default
_backward = torch.ops.fourtop.convolve_backward.default
convolve = torch.ops.fourtop.convolve.default
"""Returns the nodes, the edges, and two tensors that only the backward pass reads."""

BACKENDS: dict[str, ModuleType] = {"cpu": cpu, "cuda": cuda}


def _backend(tensor: Tensor) -> Any:
    return BACKENDS["cuda" if tensor.is_cuda else "cpu"]


def _incidence(hyperedge_index: Tensor, n_nodes: int, n_edges: int) -> Tensor:
    check_index(hyperedge_index, n_nodes, n_edges)
    packed: Tensor = _backend(hyperedge_index).incidence(hyperedge_index, n_nodes, n_edges)
    return packed


def _convolve(*arguments: Any) -> tuple[Tensor, ...]:
    given = Operands(*arguments)
    given.check()
    backend = _backend(given.nodes)
    if backend is cuda:
        check_once(given.nodes)
    return tuple(backend.forward(given))


def _convolve_backward(
    rows: Tensor, scalars: Tensor, nodes_out: Tensor, edges_out: Tensor | None, *arguments: Any
) -> list[Tensor]:
    given = Operands(*arguments)
    given.check()
    saved = rows.contiguous(), scalars.contiguous()
    return list(_backend(rows).backward(given, *saved, nodes_out, edges_out))


def _fake_incidence(hyperedge_index: Tensor, n_nodes: int, n_edges: int) -> Tensor:
    size = packed_size(n_nodes, n_edges, hyperedge_index.shape[1])
    return hyperedge_index.new_empty(size, dtype=torch.int32)


def _fake_convolve(*arguments: Any) -> tuple[Tensor, ...]:
    given = Operands(*arguments)
    nodes, edges = (x.new_empty(x.shape) for x in (given.nodes, given.edges))
    return nodes, edges, *_backend(nodes).new_saved(given)


def _fake_convolve_backward(*arguments: Any) -> list[Tensor]:
    return [x.new_empty(x.shape) for x in Operands(*arguments[4:]).differentiable]


class _Convolve(torch.autograd.Function):
    """In place of `register_autograd`, whose search for defaults takes a tenth of a pass."""

    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> tuple[Tensor, ...]:
        with torch._C._AutoDispatchBelowAutograd():
            outputs: tuple[Tensor, ...] = convolve(*arguments)
        *tensors, ctx.dropout = arguments
        ctx.save_for_backward(*outputs[2:], *tensors)
        ctx.mark_non_differentiable(*outputs[2:])
        ctx.set_materialize_grads(False)
        return outputs

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
        rows, scalars, *tensors = ctx.saved_tensors
        nodes_out = torch.zeros_like(tensors[0]) if gradients[0] is None else gradients[0]
        nodes, edges, *weights = _backward(
            rows, scalars, nodes_out, gradients[1], *tensors, ctx.dropout
        )
        return nodes, edges, None, *weights, None, None


for _name, _real, _fake in (
    ("incidence", _incidence, _fake_incidence),
    ("convolve", _convolve, _fake_convolve),
    ("convolve_backward", _convolve_backward, _fake_convolve_backward),
):
    _library.impl(_name, _real, "CPU")
    _library.impl(_name, _real, "CUDA")
    torch.library.register_fake(f"fourtop::{_name}", _fake, lib=_library)
_library.impl("convolve", _Convolve.apply, "Autograd")
