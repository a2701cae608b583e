"""One layer, forward and backward, on prepared batches."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmarks import harness
from benchmarks.harness import OURS, Contender
from benchmarks.peers.network import Inputs, Peer
from fourtop.nn import Batch, HypergraphConv, Hypergraphs, Incidence

BATCH, WIDTH = 256, 64
_BATCHES, _REPEATS = 8, 8

Pass = Callable[[], list[Tensor]]
"""Gives the new nodes and edges, and the gradients of the old ones and of the parameters."""


def _random_batch(graphs: Hypergraphs, events: Any, device: str) -> tuple[Batch, Batch]:
    """Inputs, and the gradients that come back to the outputs."""
    shape = graphs.batch(events)
    index, owners = shape.hyperedge_index.to(device), shape.batch.to(device)

    def draw() -> Batch:
        nodes, edges = (torch.randn(len(x), WIDTH, device=device) for x in shape[:2])
        return Batch(nodes, edges, index, owners, shape.n_events)

    return draw(), draw()


def _pass(layer: HypergraphConv, forward: Any, leaves: Any, incoming: Any) -> Pass:
    leaves = [leaf.detach().requires_grad_() for leaf in leaves[:2]]
    wanted = [*leaves, *layer.parameters()]

    def run() -> list[Tensor]:
        outputs = forward(*leaves)[:2]
        return [*outputs, *torch.autograd.grad(outputs, wanted, incoming[:2])]

    return run


def _ours(layer: HypergraphConv, batch: Batch, incoming: Batch) -> Pass:
    incidence = Incidence.of(batch.hyperedge_index, len(batch.nodes), len(batch.edges))
    return _pass(layer, lambda *leaves: layer(*leaves, incidence), batch, incoming)


def _theirs(peer: Peer, layer: HypergraphConv, batch: Batch, incoming: Batch) -> Pass:
    given = peer.style.prepare(batch)

    def forward(nodes: Tensor, edges: Tensor) -> Inputs:
        return peer.convolve(layer, Inputs(nodes, edges, given.structure))

    return _pass(layer, forward, given, peer.style.prepare(incoming))


def _check(peer: Peer, batch: Batch, theirs: list[Tensor], ours: list[Tensor]) -> None:
    structure = peer.style.prepare(batch).structure
    for start in (0, 2):
        theirs[start : start + 2] = peer.style.flatten(
            Inputs(theirs[start], theirs[start + 1], structure)
        )
    for a, b in zip(theirs, ours, strict=True):
        torch.testing.assert_close(a, b, rtol=0, atol=2e-5 * b.abs().max().item())


def _repeat(passes: list[Pass]) -> None:
    for one in passes * _REPEATS:
        one()


def run(graphs: Hypergraphs, peers: dict[str, Peer], rounds: int, device: str) -> dict[str, Any]:
    layer = HypergraphConv(WIDTH).to(device)
    order = np.random.default_rng(0).permutation(len(graphs))
    batches = [
        _random_batch(graphs, rows, device) for rows in order[: BATCH * _BATCHES].reshape(-1, BATCH)
    ]
    passes = {OURS: [_ours(layer, *pair) for pair in batches]}
    for name, peer in peers.items():
        passes[name] = [_theirs(peer, layer, *pair) for pair in batches]
        _check(peer, batches[0][0], passes[name][0](), passes[OURS][0]())
    events = BATCH * _BATCHES * _REPEATS
    result = harness.compare(
        {
            name: Contender(functools.partial(_repeat, each), events)
            for name, each in passes.items()
        },
        rounds,
    )
    if device == "cpu":
        result["allocated_mb"] = {
            name: harness.allocated_megabytes(each[0]) for name, each in passes.items()
        }

    def one_graph(count: int) -> Pass:
        return _ours(layer, *_random_batch(graphs, np.arange(count) % len(graphs), device))

    # Large enough that neither size fits in the cache.
    return result | {"tenfold": harness.growth(one_graph, 10_000)}
