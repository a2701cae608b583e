"""The paper's Eqs. 12-17 in plain PyTorch, edge by edge and with none of our algebra."""

import numpy as np
import torch
from torch.nn import functional as F

from fourtop.nn import Hypergraphs
from fourtop.selection.ragged import offsets_of


def convolve(layer, nodes, edges, index, mask=1.0):
    new_edges, messages = [], torch.zeros_like(nodes)
    for number, edge in enumerate(edges):
        members = index[0, index[1] == number].long()
        values = nodes[members] @ layer.node_weight.T
        pairs = torch.cat([(layer.edge_weight @ edge).expand_as(values), values], dim=1)
        alpha = F.leaky_relu(pairs @ layer.attention, 0.2).softmax(0)
        new_edges.append(edge + alpha @ values)
        messages = messages.index_add(
            0, members, new_edges[-1].expand_as(values) / max(len(members), 1)
        )
    update = mask * F.gelu(messages @ layer.update_weight.T)
    new_nodes = F.layer_norm(nodes + update, [layer.width], layer.norm_scale, layer.norm_shift)
    return new_nodes, torch.stack(new_edges) if new_edges else edges


def perceptron(module, x):
    return F.linear(
        F.gelu(F.linear(x, module[0].weight, module[0].bias)), module[3].weight, module[3].bias
    )


def logits(model, batch):
    nodes = perceptron(
        model.node_embedding, (batch.nodes - model.node_inputs.mean) * model.node_inputs.scale
    )
    edges = perceptron(
        model.edge_embedding, (batch.edges - model.edge_inputs.mean) * model.edge_inputs.scale
    )
    for layer in model.layers:
        nodes, edges = convolve(layer, nodes, edges, batch.hyperedge_index)
    events = [nodes[batch.batch == i] for i in range(batch.n_events)]
    pooled = torch.stack([torch.cat([x.mean(0), x.amax(0)]) for x in events])
    return perceptron(model.head, pooled)[:, 0]


def randomise(module, seed=0):
    """Moves every parameter and buffer off its special starting value."""
    generator = torch.Generator().manual_seed(seed)
    with torch.no_grad():
        for tensor in (*module.parameters(), *module.buffers()):
            tensor += 0.1 * torch.randn(tensor.shape, generator=generator).to(tensor)
    return module


def random_hypergraphs(n_events, seed=0, nodes=(1, 14), edges=(0, 25)):
    rng = np.random.default_rng(seed)
    n_nodes, n_edges = rng.integers(*nodes, n_events), rng.integers(*edges, n_events)
    limits = np.repeat(n_nodes, n_edges)
    sizes = np.minimum(rng.integers(2, 5, len(limits)), limits)
    members = [rng.choice(n, size, replace=False) for n, size in zip(limits, sizes, strict=True)]
    return Hypergraphs(
        offsets_of(n_nodes),
        offsets_of(n_edges),
        offsets_of(sizes)[offsets_of(n_edges)],
        rng.normal(size=(n_nodes.sum(), 12)).astype(np.float32),
        rng.normal(size=(n_edges.sum(), 5)).astype(np.float32),
        sizes.astype(np.int32),
        np.concatenate([[], *members]).astype(np.int32),
    )
