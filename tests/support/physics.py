"""The selections and the hypergraph, written out literally, one event at a time."""

import itertools
import math
from typing import NamedTuple

import numpy as np

KINDS = ["b", "light", "electron", "muon", "met"]


class Thing(NamedTuple):
    kind: str
    pt: float
    eta: float
    phi: float
    mass: float = 0.0
    charge: int = 0

    @property
    def momentum(self):
        p = self.pt * np.array([math.cos(self.phi), math.sin(self.phi), math.sinh(self.eta)])
        return np.array([math.sqrt(p @ p + self.mass**2), *p])


def mass(things):
    energy, *p = sum(thing.momentum for thing in things)
    return math.sqrt(max(0, energy**2 - np.dot(p, p)))


def delta_phi(a, b):
    return abs(math.remainder(a.phi - b.phi, math.tau))


def delta_r(a, b):
    return math.hypot(a.eta - b.eta, delta_phi(a, b))


def met_of(event):
    return Thing("met", event["MissingET"][0]["MET"], 0, event["MissingET"][0]["Phi"])


def all_leptons(event):
    for kind in ("Electron", "Muon"):
        for x in event[kind]:
            yield (
                Thing(kind.lower(), x["PT"], x["Eta"], x["Phi"], 0, x["Charge"]),
                x["IsolationVar"],
            )


def cms_objects(event, bit=0, scale=1.0):
    jets = [
        Thing(
            "b" if j["BTag"] >> bit & 1 else "light", scale * j["PT"], j["Eta"], j["Phi"], j["Mass"]
        )
        for j in event["Jet"]
        if scale * j["PT"] >= 25 and abs(j["Eta"]) <= 2.5
    ]
    leptons = [
        x
        for x, isolation in all_leptons(event)
        if x.pt >= 10
        and abs(x.eta) <= 2.5
        and isolation <= (0.12 if x.kind == "electron" else 0.25)
    ]
    return jets, leptons


def cms_region(event, bit=0, scale=1.0):
    jets, leptons = cms_objects(event, bit, scale)
    nj, nb, ht = len(jets), sum(j.kind == "b" for j in jets), sum(j.pt for j in jets)
    charge = sum(x.charge for x in leptons)
    on_z = any(
        a.kind == b.kind and a.charge != b.charge and abs(mass([a, b]) - 91.19) < 15
        for a, b in itertools.combinations(leptons, 2)
    )
    if len(leptons) == 2 and charge and nj >= 4 and nb >= 2 and ht > 280 and (nj >= 6 or nb >= 3):
        return "SR2l"
    if len(leptons) == 3 and nj >= 3 and nb >= 2 and ht > 200 and not on_z:
        return "SR3l"
    if len(leptons) == 4 and charge == 0 and nj >= 2 and nb >= 1 and not on_z:
        return "SR4l"
    return None


def bsm_region(event, bit=0):
    leptons = [x for x, _ in all_leptons(event) if x.pt > 10 and abs(x.eta) < 2.5]
    jets = [j for j in event["Jet"] if j["PT"] > 20 and abs(j["Eta"]) < 4.5]
    nb = sum(j["BTag"] >> bit & 1 and abs(j["Eta"]) < 2.5 for j in jets)
    met = met_of(event)
    if met.pt < 20 or nb < 2 or any(delta_phi(Thing("", 0, 0, j["Phi"]), met) <= 0.2 for j in jets):
        return None
    if len(leptons) == 2 and leptons[0].charge == leptons[1].charge and len(jets) > nb:
        return "2SSDL"
    return "3L" if len(leptons) >= 3 else None


def hypergraph(event):
    """In the shape that `describe` gives."""
    jets, leptons = cms_objects(event)
    met, ht = met_of(event), sum(j.pt for j in jets)
    bs, lights = ([j for j in jets if j.kind == kind] for kind in ("b", "light"))
    edges = [pair for pair in itertools.combinations(jets + leptons, 2) if delta_r(*pair) < 1.5]
    for b in bs:
        near = [j for j in lights if delta_r(b, j) < 2.5]
        edges += [(b, *pair) for pair in itertools.combinations(near, 2)]
    edges += [(x, met, *sorted(bs, key=lambda b: delta_r(x, b))[:2]) for x in leptons]

    def node_features(x):
        energy, _, _, pz = x.momentum if x is not met else (0, 0, 0, 0)
        rapidity = math.atanh(pz / energy) if energy else 0
        kind = [x.kind == k for k in KINDS]
        return [x.pt / ht, x.eta, x.phi, energy / ht, rapidity, *kind, x.charge, x.kind == "b"]

    def edge_features(members):
        seen = [x for x in members if x is not met]
        spread = np.mean([delta_r(*pair) for pair in itertools.combinations(seen, 2)])
        pt_sum, eta = sum(x.pt for x in members), np.mean([x.eta for x in seen])
        return [len(members), mass(members), pt_sum, eta, spread]

    nodes = [*jets, *leptons, met]
    members = [[nodes.index(x) for x in edge] for edge in edges]
    return describe([node_features(x) for x in nodes], members, [edge_features(e) for e in edges])


def describe(node_features, members, edge_features):
    """The three in an order that does not depend on the given one."""
    nodes = np.array(node_features, dtype=float)
    order = np.argsort(nodes[:, 2])
    rank = np.argsort(order)
    edges = [tuple(sorted(rank[list(edge)].tolist())) for edge in members]
    by_members = sorted(range(len(edges)), key=edges.__getitem__)
    return nodes[order], sorted(edges), np.array(edge_features, dtype=float)[by_members]


def describe_built(graphs, index):
    batch = graphs.batch(np.array([index]))
    nodes, edges = batch.hyperedge_index.numpy()
    members = [nodes[edges == edge] for edge in range(len(batch.edges))]
    return describe(batch.nodes.numpy(), members, batch.edges.numpy())


def assert_same_hypergraph(ours, theirs):
    np.testing.assert_allclose(ours[0], theirs[0], rtol=2e-6, atol=1e-7)
    assert ours[1] == theirs[1]
    np.testing.assert_allclose(ours[2], theirs[2], rtol=2e-6, atol=1e-7)
