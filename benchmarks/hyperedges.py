"""Objects to edges and features."""

import functools
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from benchmarks import harness, inputs
from benchmarks.harness import OURS, Contender
from benchmarks.peers import hyperedges as peer
from fourtop.nn import Hypergraphs
from fourtop.selection.events import Events

_EVENTS = 200_000
_CHUNK = 10_000  # small enough for the cache, large enough to hide Python


def _by_event(graphs: Hypergraphs) -> Any:
    """Sums for each event that depend on every feature and membership, but not on their order."""
    batch = graphs.batch(np.arange(len(graphs)))
    members, owners = batch.hyperedge_index.numpy()
    paired = graphs.node_features[members, :5] * graphs.edge_features[owners]
    parts = (
        (graphs.node_features, graphs.node_offsets),
        (graphs.edge_features, graphs.edge_offsets),
        (paired, graphs.member_offsets),
    )
    return np.hstack([np.add.reduceat(np.abs(x), at[:-1], dtype=float) for x, at in parts])


def run(source: Events, threads: int, rounds: int) -> dict[str, Any]:
    np.testing.assert_allclose(
        _by_event(peer.build(source)), _by_event(Hypergraphs.build(source)), 1e-5
    )
    events = inputs.repeated(source, _EVENTS)
    chunks = [events.take(rows) for rows in np.arange(_EVENTS).reshape(-1, _CHUNK)]

    def ours(count: int) -> Any:
        return functools.partial(Hypergraphs.build, inputs.repeated(source, count))

    with ThreadPoolExecutor(threads) as pool:
        contenders = {
            OURS: Contender(ours(_EVENTS), _EVENTS),
            "awkward and NumPy": Contender(lambda: list(pool.map(peer.build, chunks)), _EVENTS),
        }
        return harness.compare(contenders, rounds) | {"tenfold": harness.growth(ours, 100_000)}
