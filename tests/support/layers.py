"""Random inputs for a layer, and all that it makes of them."""

import torch

from fourtop.nn import HypergraphConv
from support import equations


def problem(device, width, n_nodes=23, n_edges=17, n_slots=60, dtype=torch.float64, dropout=0.0):
    """Unsorted pairs with repeats. The last node and the last edge are in none."""
    layer = equations.randomise(HypergraphConv(width, dropout)).to(device, dtype)
    index = torch.stack([torch.randint(max(n - 1, 1), (n_slots,)) for n in (n_nodes, n_edges)])
    nodes, edges = (
        torch.randn(n, width).to(device, dtype).requires_grad_() for n in (n_nodes, n_edges)
    )
    return layer, nodes, edges, index.to(device)


def outputs_and_gradients(function, layer, nodes, edges, index):
    outputs = function(nodes, edges, index)
    generator = torch.Generator().manual_seed(1)
    loss = sum((x * torch.randn(x.shape, generator=generator).to(x)).sum() for x in outputs)
    inputs = [nodes, edges, *layer.parameters()]
    return [*outputs, *torch.autograd.grad(loss, inputs, materialize_grads=True)]
