import dataclasses

import numpy as np
import pytest
import torch

from fourtop.config import Cuts
from fourtop.errors import DataError
from fourtop.nn import Hypergraphs, columns
from fourtop.selection.event_loop import write_events
from fourtop.selection.events_file import EventsFile
from support import delphes, invariant, physics


def selected(folder, events):
    events = [e for e in events if physics.cms_region(e)]
    write_events([delphes.write(folder / "in.root", events)], Cuts(), folder / "events.root")
    return events, EventsFile(folder / "events.root").events()


@pytest.mark.parametrize(("count", "jets"), [(3000, 5), (15, 60)])
def test_edges_and_features_match_a_literal_enumeration(tmp_path, count, jets):
    events, table = selected(tmp_path, delphes.random_events(count, seed=4, jets=jets))
    graphs = Hypergraphs.build(table)
    assert len(graphs) == len(events) > 0
    for index, event in enumerate(events):
        physics.assert_same_hypergraph(
            physics.describe_built(graphs, index), physics.hypergraph(event)
        )


def test_invariant_features_match_their_definitions(tmp_path):
    events, table = selected(tmp_path, delphes.random_events(600, seed=7))
    graphs = Hypergraphs.build(table, invariant=True)
    for index, event in enumerate(events):
        nodes, edges = invariant.hypergraph(event)
        batch = graphs.batch(np.array([index]))
        wanted = [[node.get(name, 0) for name in columns.NODE] for node in nodes]
        np.testing.assert_allclose(batch.nodes, wanted, rtol=1e-5, atol=1e-5)
        members, owners = batch.hyperedge_index.numpy()
        assert len(batch.edges) == len(edges)
        for edge, features in enumerate(batch.edges):
            wanted = edges[frozenset(members[owners == edge].tolist())]
            wanted = [wanted.get(name, 0) for name in columns.EDGE]
            np.testing.assert_allclose(features, wanted, rtol=1e-4, atol=1e-4)


def test_threads_change_nothing(tmp_path):
    _, table = selected(tmp_path, delphes.random_events(500, seed=5))
    table = table.take(np.arange(5000) % len(table))
    built = []
    for threads in (1, 3):
        torch.set_num_threads(threads)
        built.append(dataclasses.asdict(Hypergraphs.build(table)))
    np.testing.assert_equal(*built)


def test_an_event_past_the_limit_is_refused(tmp_path):
    jets = [delphes.jet(30 + i, btag=i % 2) for i in range(249)]
    _, table = selected(tmp_path, [delphes.event(jets, [delphes.lepton()], [delphes.lepton()])])
    with pytest.raises(DataError, match="more than 250 selected jets and leptons"):
        Hypergraphs.build(table)


def test_offsets_past_the_objects_are_refused(tmp_path):
    _, table = selected(tmp_path, delphes.random_events(100, seed=6))
    with pytest.raises(ValueError, match="offsets"):
        Hypergraphs.build(dataclasses.replace(table, jets=table.jets[:-1]))
