"""Objects to nodes, edges and features: awkward for the combinatorics, NumPy for the arithmetic."""

import itertools
from typing import Any

import awkward as ak
import numpy as np

from fourtop.nn import Hypergraphs
from fourtop.selection.events import Events
from fourtop.selection.ragged import offsets_of

_B, _LIGHT, _ELECTRON, _MUON, _MET = range(5)


class _Nodes:
    def __init__(self, events: Events) -> None:
        numbers = np.arange(len(events))
        jets, leptons = events.jets, events.leptons
        good_jets = (jets["pt"] >= 25) & (np.abs(jets["eta"]) <= 2.5)
        good_leptons = (leptons["pt"] >= 10) & (np.abs(leptons["eta"]) <= 2.5)
        good_leptons &= leptons["isolation"] <= np.where(leptons["flavour"] == 11, 0.12, 0.25)
        jets, leptons = jets.compress(good_jets), leptons.compress(good_leptons)
        of_jets = numbers.repeat(np.diff(events.jet_offsets))[good_jets]
        of_leptons = numbers.repeat(np.diff(events.lepton_offsets))[good_leptons]
        owners = np.concatenate([of_jets, of_leptons, numbers])
        order = np.argsort(owners, kind="stable")

        def column(*parts: Any) -> Any:
            sizes = len(jets), len(leptons), len(events)
            return np.concatenate(list(map(np.broadcast_to, parts, sizes)))[order]

        self.n_events, self.event = len(events), owners[order]
        self.ht = np.bincount(of_jets, jets["pt"], len(events))[self.event]
        self.pt = column(jets["pt"], leptons["pt"], events.met["pt"]).astype(float)
        self.eta = column(jets["eta"], leptons["eta"], 0).astype(float)
        self.phi = column(jets["phi"], leptons["phi"], events.met["phi"]).astype(float)
        self.charge = column(0, leptons["charge"], 0)
        flavours = np.where(leptons["flavour"] == 11, _ELECTRON, _MUON)
        self.kind = column(np.where(jets["btag"] & 1, _B, _LIGHT), flavours, _MET)
        pz = self.pt * np.sinh(self.eta)
        energy = np.sqrt(self.pt**2 + pz**2 + column(jets["mass"], 0, 0).astype(float) ** 2)
        self.momentum = energy, self.pt * np.cos(self.phi), self.pt * np.sin(self.phi), pz

    def by_event(self, chosen: Any) -> Any:
        counts = np.bincount(self.event[chosen], minlength=self.n_events)
        return ak.unflatten(np.flatnonzero(chosen), counts)

    def distance(self, a: Any, b: Any) -> Any:
        phi = np.abs(self.phi[a] - self.phi[b])
        return np.sqrt((self.eta[a] - self.eta[b]) ** 2 + np.minimum(phi, 2 * np.pi - phi) ** 2)

    def features(self) -> Any:
        energy, pz = self.momentum[0], self.momentum[3]
        rows = np.zeros((len(self.pt), 12), np.float32)
        scaled = self.pt / self.ht, self.eta, self.phi, energy / self.ht * (self.kind != _MET)
        for index, values in enumerate((*scaled, np.arctanh(pz / energy))):
            rows[:, index] = values
        rows[np.arange(len(rows)), 5 + self.kind] = 1
        rows[:, 10], rows[:, 11] = self.charge, self.kind == _B
        return rows

    def edge_features(self, members: list[Any], with_met: bool) -> Any:
        visible = members[:-1] if with_met else members
        energy, px, py, pz = (sum(part[m] for m in members) for part in self.momentum)
        distances = [self.distance(a, b) for a, b in itertools.combinations(visible, 2)]
        rows = np.empty((len(members[0]), 5), np.float32)
        rows[:, 0] = len(members)
        rows[:, 1] = np.sqrt(np.maximum(energy**2 - px**2 - py**2 - pz**2, 0))
        rows[:, 2] = sum(self.pt[m] for m in members)
        rows[:, 3] = sum(self.eta[m] for m in visible) / len(visible)
        rows[:, 4] = sum(distances) / len(distances)
        return rows


def _flat(pairs: Any) -> list[Any]:
    return [ak.to_numpy(ak.flatten(side)) for side in ak.unzip(pairs)]


def _edges(nodes: _Nodes) -> list[tuple[list[Any], bool]]:
    """For each kind of edge, a column for each member, and whether the last one is MET."""
    a, b = _flat(ak.combinations(nodes.by_event(nodes.kind != _MET), 2))
    close = nodes.distance(a, b) < 1.5
    pairs = [a[close], b[close]]

    b_jets = nodes.by_event(nodes.kind == _B)
    a, b = _flat(ak.cartesian([b_jets, nodes.by_event(nodes.kind == _LIGHT)]))
    close = nodes.distance(a, b) < 2.5
    counts = np.bincount(a[close], minlength=len(nodes.pt))
    lights = _flat(ak.combinations(ak.unflatten(b[close], counts), 2))
    triplets = [np.arange(len(counts)).repeat(counts * (counts - 1) // 2), *lights]

    a, b = _flat(ak.cartesian([nodes.by_event(np.isin(nodes.kind, (_ELECTRON, _MUON))), b_jets]))
    b = b[np.argsort(a * 16 + nodes.distance(a, b), kind="stable")]
    first = np.flatnonzero(np.diff(a, prepend=-1))
    has_two = np.diff(first, append=len(a)) > 1
    met = np.flatnonzero(nodes.kind == _MET)[nodes.event[a]]
    two, one = first[has_two], first[~has_two]
    return [
        (pairs, False),
        (triplets, False),
        ([a[two], b[two], b[two + 1], met[two]], True),
        ([a[one], b[one], met[one]], True),
    ]


def build(events: Events) -> Hypergraphs:
    nodes = _Nodes(events)
    kinds = _edges(nodes)
    padded = np.concatenate(
        [np.stack([*m, *[np.full_like(m[0], -1)] * (4 - len(m))], axis=1) for m, _ in kinds]
    )
    order = np.argsort(nodes.event[padded[:, 0]], kind="stable")
    padded = padded.take(order, axis=0)
    features = np.concatenate([nodes.edge_features(*kind) for kind in kinds]).take(order, axis=0)
    owners, sizes = nodes.event[padded[:, 0]], features[:, 0].astype(np.int32)
    node_offsets = offsets_of(np.bincount(nodes.event))
    edge_offsets = offsets_of(np.bincount(owners, minlength=len(events)))
    members = (padded - node_offsets[owners, None])[padded >= 0].astype(np.int32)
    member_offsets = offsets_of(sizes)[edge_offsets]
    return Hypergraphs(
        node_offsets, edge_offsets, member_offsets, nodes.features(), features, sizes, members
    )
