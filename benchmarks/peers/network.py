"""The H-GNN's equations in PyTorch, on the parameters of one of our modules.

Every peer has our algebra: W_e folded into a vector, and W_v and U applied once for each node.
"""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from fourtop.nn import HGNN, Batch, HypergraphConv


class Inputs(NamedTuple):
    nodes: Tensor
    edges: Tensor
    structure: tuple[Tensor, ...]


def _scores(layer: HypergraphConv, values: Tensor, edges: Tensor) -> tuple[Tensor, Tensor]:
    of_edges, of_nodes = layer.attention.chunk(2)
    return edges @ (of_edges @ layer.edge_weight), values @ of_nodes


def _slot_logits(
    layer: HypergraphConv, values: Tensor, edges: Tensor, members: Tensor, owners: Tensor
) -> Tensor:
    of_edges, of_nodes = _scores(layer, values, edges)
    return F.leaky_relu(of_edges.index_select(0, owners) + of_nodes.index_select(0, members), 0.2)


def _update(layer: HypergraphConv, nodes: Tensor, messages: Tensor) -> Tensor:
    change = F.dropout(
        F.gelu(F.linear(messages, layer.update_weight)), layer.dropout, layer.training
    )
    return F.layer_norm(nodes + change, [layer.width], layer.norm_scale, layer.norm_shift)


class Scatter:
    """Flat arrays, with index_select and index_add."""

    def prepare(self, batch: Batch) -> Inputs:
        members, owners = batch.hyperedge_index
        sizes = torch.bincount(owners, minlength=len(batch.edges)).clamp(min=1)
        counts = torch.bincount(batch.batch, minlength=batch.n_events)
        structure = members, owners, 1 / sizes[:, None], batch.batch, counts[:, None]
        return Inputs(batch.nodes, batch.edges, structure)

    def flatten(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        return inputs.nodes, inputs.edges

    def convolve(self, layer: HypergraphConv, inputs: Inputs) -> Inputs:
        nodes, edges, (members, owners, shares, *_) = inputs
        values = F.linear(nodes, layer.node_weight)
        logits = _slot_logits(layer, values, edges, members, owners)
        zeros = logits.new_zeros(edges.shape[0])
        largest = zeros.scatter_reduce(0, owners, logits.detach(), "amax", include_self=False)
        odds = (logits - largest.index_select(0, owners)).exp()
        alpha = odds / zeros.index_add(0, owners, odds).index_select(0, owners)
        edges = edges.index_add(0, owners, alpha[:, None] * values.index_select(0, members))
        sent = (edges * shares).index_select(0, owners)
        messages = torch.zeros_like(nodes).index_add_(0, members, sent)
        return Inputs(_update(layer, nodes, messages), edges, inputs.structure)

    def pool(self, inputs: Inputs) -> Tensor:
        nodes, _, (*_, events, counts) = inputs
        zeros = nodes.new_zeros(len(counts), nodes.shape[1])
        index = events[:, None].expand_as(nodes)
        largest = zeros.scatter_reduce(0, index, nodes, "amax", include_self=False)
        return torch.cat([zeros.index_add(0, events, nodes) / counts, largest], dim=1)


class Geometric(Scatter):
    """PyTorch Geometric's softmax, scatter and pooling."""

    def __init__(self) -> None:
        import torch_geometric

        self._library: Any = torch_geometric

    def convolve(self, layer: HypergraphConv, inputs: Inputs) -> Inputs:
        nodes, edges, (members, owners, shares, *_) = inputs
        utils = self._library.utils
        values = F.linear(nodes, layer.node_weight)
        logits = _slot_logits(layer, values, edges, members, owners)
        alpha = utils.softmax(logits, owners, num_nodes=len(edges))
        heard = alpha[:, None] * values.index_select(0, members)
        edges = edges + utils.scatter(heard, owners, dim_size=len(edges))
        sent = (edges * shares).index_select(0, owners)
        messages = utils.scatter(sent, members, dim_size=len(nodes))
        return Inputs(_update(layer, nodes, messages), edges, inputs.structure)

    def pool(self, inputs: Inputs) -> Tensor:
        nodes, _, (*_, events, counts) = inputs
        pools = self._library.nn.global_mean_pool, self._library.nn.global_max_pool
        return torch.cat([pool(nodes, events, len(counts)) for pool in pools], dim=1)


class Dense:
    """Events padded to the largest of their batch, with a mask and batched products."""

    def prepare(self, batch: Batch) -> Inputs:
        members, owners = batch.hyperedge_index
        edge_events = batch.batch.new_zeros(len(batch.edges)).scatter_(
            0, owners, batch.batch[members]
        )

        def pad(rows: Tensor, events: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            counts = torch.bincount(events, minlength=batch.n_events)
            places = (
                torch.arange(len(rows), device=rows.device) - (counts.cumsum(0) - counts)[events]
            )
            padded = rows.new_zeros(batch.n_events, int(counts.max()), rows.shape[1])
            padded[events, places] = rows
            return (
                padded,
                places,
                torch.arange(padded.shape[1], device=rows.device) < counts[:, None],
            )

        nodes, node_places, real_nodes = pad(batch.nodes, batch.batch)
        edges, edge_places, real_edges = pad(batch.edges, edge_events)
        incidence = nodes.new_zeros(batch.n_events, edges.shape[1], nodes.shape[1])
        incidence[edge_events[owners], edge_places[owners], node_places[members]] = 1
        shares = (incidence / incidence.sum(2, keepdim=True).clamp(min=1)).mT.contiguous()
        return Inputs(nodes, edges, (1e9 * (incidence - 1), shares, real_nodes, real_edges))

    def flatten(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        return inputs.nodes[inputs.structure[2]], inputs.edges[inputs.structure[3]]

    def convolve(self, layer: HypergraphConv, inputs: Inputs) -> Inputs:
        nodes, edges, (mask, shares, *_) = inputs
        values = F.linear(nodes, layer.node_weight)
        of_edges, of_nodes = _scores(layer, values, edges)
        alpha = (F.leaky_relu(of_edges[:, :, None] + of_nodes[:, None], 0.2) + mask).softmax(2)
        edges = torch.baddbmm(edges, alpha, values)
        return Inputs(_update(layer, nodes, shares @ edges), edges, inputs.structure)

    def pool(self, inputs: Inputs) -> Tensor:
        nodes, real = inputs.nodes, inputs.structure[2][:, :, None]
        largest = nodes.masked_fill(~real, -torch.inf).amax(1)
        return torch.cat([(nodes * real).sum(1) / real.sum(1), largest], dim=1)


class Peer:
    """One way of writing the network, eager or compiled."""

    def __init__(self, style: Scatter | Dense, compiled: bool = False) -> None:
        self.style = style
        self.convolve: Callable[[HypergraphConv, Inputs], Inputs] = style.convolve
        self.logits: Callable[[HGNN, Inputs], Tensor] = self._logits
        if compiled:
            self.convolve = torch.compile(self.convolve, dynamic=True, fullgraph=True)
            self.logits = torch.compile(self.logits, dynamic=True, fullgraph=True)

    def _logits(self, model: HGNN, inputs: Inputs) -> Tensor:
        nodes = model.node_embedding(model.node_inputs(inputs.nodes))
        edges = model.edge_embedding(model.edge_inputs(inputs.edges))
        inputs = Inputs(nodes, edges, inputs.structure)
        for layer in model.layers:
            assert isinstance(layer, HypergraphConv)
            inputs = self.style.convolve(layer, inputs)
        logits: Tensor = model.head(self.style.pool(inputs))
        return logits[:, 0]


class PeerTrainer:
    """A plain training loop on a copy of the model."""

    def __init__(self, peer: Peer, model: HGNN, rate: float, decay: float, clip: float) -> None:
        self.model = copy.deepcopy(model).train()
        self._peer, self._clip = peer, clip
        self._parameters = list(self.model.parameters())
        self._optimiser = torch.optim.AdamW(self._parameters, rate, weight_decay=decay, fused=True)

    def step(self, inputs: Inputs, labels: Tensor, weights: Tensor) -> Tensor:
        self._optimiser.zero_grad()
        loss = F.binary_cross_entropy_with_logits(
            self._peer.logits(self.model, inputs), labels, weights
        )
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._parameters, self._clip, foreach=True)
        self._optimiser.step()
        return loss.detach()


def torch_peers() -> dict[str, Peer]:
    return {
        "scatter": Peer(Scatter()),
        "dense": Peer(Dense()),
        "scatter, compiled": Peer(Scatter(), compiled=True),
        "dense, compiled": Peer(Dense(), compiled=True),
    }


def cpu_peers() -> dict[str, Peer]:
    return torch_peers() | {"PyTorch Geometric": Peer(Geometric())}
