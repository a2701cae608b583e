"""The whole H-GNN on the CPU: a training epoch, and inference."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from benchmarks import harness, inputs
from benchmarks.conv import BATCH
from benchmarks.harness import OURS, Contender
from benchmarks.peers.network import Peer, PeerTrainer
from fourtop.nn import HGNN, Hypergraphs
from fourtop.nn.fused import FusedHGNN
from fourtop.selection.events import Events
from fourtop.training.trainer import Examples, Trainer

RATE, DECAY, CLIP = 3e-4, 1e-4, 1.0
_TRAINED, _SCORED = 48 * BATCH, 128 * BATCH


def examples_of(source: Events, count: int) -> Examples[Hypergraphs]:
    graphs = Hypergraphs.build(inputs.repeated(source, count))
    sizes = np.diff(graphs.node_offsets)
    weights = np.linspace(0.5, 1.5, count, dtype=np.float32)
    return Examples(graphs, (sizes > np.median(sizes)).astype(np.float32), weights)


def new_model(graphs: Hypergraphs, dropout: float = 0.1) -> HGNN:
    model = HGNN(dropout=dropout)
    model.node_inputs.adapt(torch.from_numpy(graphs.node_features))
    model.edge_inputs.adapt(torch.from_numpy(graphs.edge_features))
    return model


def matrix_flops(model: HGNN, graphs: Hypergraphs) -> float:
    """Of the matrix products in an average forward pass. Training takes three times as many."""
    node_inputs, edge_inputs, d, depth = model.shape
    nodes, edges = (
        len(rows) / len(graphs) for rows in (graphs.node_features, graphs.edge_features)
    )
    return 2 * d * (nodes * (node_inputs + d + 2 * depth * d) + edges * (edge_inputs + d) + 2 * d)


def matrix_peak() -> float:
    """FLOP/s of a large float32 product, by the faster of torch's two libraries."""
    a = torch.randn(2048, 2048)
    blocked = a.to_mkldnn()
    products = (lambda: a @ a, lambda: torch.nn.functional.linear(blocked, blocked))
    return 2 * len(a) ** 3 / min(harness.seconds(run) for run in products for _ in range(10))


def our_epoch(model: HGNN, data: Examples[Hypergraphs]) -> float:
    trainer = Trainer(copy.deepcopy(model), data, BATCH, DECAY, CLIP)
    return trainer.epoch(np.arange(len(data.inputs)), RATE, np.random.default_rng(0))


def _their_epoch(peer: Peer, model: HGNN, data: Examples[Hypergraphs]) -> float:
    trainer = PeerTrainer(peer, model, RATE, DECAY, CLIP)
    losses = []
    for rows in np.random.default_rng(0).permutation(len(data.inputs)).reshape(-1, BATCH):
        targets = (torch.from_numpy(column[rows]) for column in (data.labels, data.weights))
        losses.append(trainer.step(peer.style.prepare(data.inputs.batch(rows)), *targets))
    return float(torch.stack(losses).mean())


def train(source: Events, peers: dict[str, Peer], rounds: int) -> dict[str, Any]:
    data, few = examples_of(source, _TRAINED), examples_of(source, 16 * BATCH)
    model, steady = new_model(data.inputs), new_model(data.inputs, dropout=0)
    contenders = {OURS: Contender(functools.partial(our_epoch, model, data), _TRAINED)}
    for name, peer in peers.items():
        np.testing.assert_allclose(_their_epoch(peer, steady, few), our_epoch(steady, few), 1e-4)
        contenders[name] = Contender(functools.partial(_their_epoch, peer, model, data), _TRAINED)
    result, peak = harness.compare(contenders, rounds), matrix_peak()

    def from_objects(count: int) -> Callable[[], float]:
        return lambda: our_epoch(model, examples_of(source, count))

    return result | {
        "matrix_peak_gflops": peak / 1e9,
        "share_of_peak": 3 * matrix_flops(model, data.inputs) * result["ours"] / peak,
        "tenfold": harness.growth(from_objects, 40_000),
    }


def _our_logits(model: HGNN, graphs: Hypergraphs) -> Any:
    return FusedHGNN(model).logits(graphs, np.arange(len(graphs)))


@torch.inference_mode()
def _their_logits(peer: Peer, model: HGNN, graphs: Hypergraphs) -> Any:
    logits = np.empty(len(graphs), np.float32)
    # Inference may batch events of like size, which spares the dense peers most of their padding.
    for rows in np.argsort(np.diff(graphs.edge_offsets)).reshape(-1, BATCH):
        logits[rows] = peer.logits(model, peer.style.prepare(graphs.batch(rows))).numpy()
    return logits


def score(source: Events, peers: dict[str, Peer], rounds: int) -> dict[str, Any]:
    graphs = examples_of(source, _SCORED).inputs
    model = new_model(graphs).eval()
    contenders = {OURS: Contender(functools.partial(_our_logits, model, graphs), _SCORED)}
    wanted = _our_logits(model, graphs)
    for name, peer in peers.items():
        np.testing.assert_allclose(_their_logits(peer, model, graphs), wanted, atol=1e-5)
        contenders[name] = Contender(functools.partial(_their_logits, peer, model, graphs), _SCORED)

    def from_objects(count: int) -> Callable[[], Any]:
        return lambda: _our_logits(model, examples_of(source, count).inputs)

    return harness.compare(contenders, rounds) | {"tenfold": harness.growth(from_objects, 100_000)}
