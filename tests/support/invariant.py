"""The hypergraph of the tagger `hgnn`, written out from docs/taggers.md."""

import itertools
import math
from math import log1p

import numpy as np

from support.physics import KINDS, cms_objects, delta_phi, delta_r, mass, met_of

LETTERS = {"b": "b", "light": "j", "electron": "l", "muon": "l"}


def likeness(things, pole, resolution):
    return 1 / (1 + ((mass(things) - pole) / resolution) ** 2)


def node_features(jets, leptons, met):
    charge = sum(x.charge for x in leptons)
    for x in [*jets, *leptons, met]:
        others = [j for j in jets if j is not x and x is not met]
        yield {
            x.kind: 1,
            "ln_pt": log1p(x.pt),
            "abs_eta": abs(x.eta),
            "ln_mass": log1p(x.mass),
            "charge": -x.charge if charge < 0 else x.charge,
            "cos_to_met": math.cos(x.phi - met.phi),
            "nearest_jet": min([4, *(delta_r(x, j) for j in others)]),
            f"{x.kind}_ln_pt": log1p(x.pt) - 4,
            f"{x.kind}_ln_mass": log1p(x.mass) - 2.3,
        }


def with_steps(features):
    mass, distance = features["ln_mass"], features["distance"]
    steps = {f"mass_step{i}": math.tanh(4 * (mass - 3 - i / 2)) for i in range(7)}
    steps |= {f"distance_step{i}": math.tanh(4 * (distance - 0.5 - i / 2)) for i in range(4)}
    return features | steps | {"ln_distance": math.log(distance + 0.1)}


def edge_features(members, met):
    a, b, *rest = members
    seen = [x for x in members if x is not met]
    distances = [delta_r(*pair) for pair in itertools.combinations(seen, 2)]
    features = {
        "ln_mass": log1p(mass(members)),
        "ln_pt": log1p(math.hypot(*sum(x.momentum for x in members)[1:3])),
        "ln_scalar_pt": log1p(sum(x.pt for x in members)),
        "distance": np.mean(distances) if distances else delta_phi(a, b),
        "ln_softest": log1p(min(x.pt for x in members)),
        "ln_hardest": log1p(max(x.pt for x in members)),
        "most_forward": max(abs(x.eta) for x in members),
        "cos_phi": 0 if rest else math.cos(a.phi - b.phi),
    }
    if rest and met in members:
        return features | {"leptonic_top": 1}
    if rest:
        w = likeness(members[1:], 80.4, 12)
        return features | {
            "hadronic_top": 1,
            "like_w": w,
            "like_top": w * likeness(members, 173, 25),
        }
    if b is met:
        transverse = math.sqrt(2 * a.pt * b.pt * (1 - math.cos(a.phi - b.phi)))
        return features | {"l_met": 1, "ln_mass": log1p(transverse)}
    kind = "".join(sorted((LETTERS[x.kind] for x in members), key="lbj".index))
    opposite = a.charge * b.charge < 0
    return features | {
        kind: 1,
        "eta_gap": abs(a.eta - b.eta),
        "like_w": likeness(members, 80.4, 12) * (kind in ("jj", "bj")),
        "like_top": (kind == "lb") * (1 - math.tanh((mass(members) - 153) / 20)) / 2,
        "like_z": likeness(members, 91.19, 25) * (opposite and a.kind == b.kind),
        "opposite_charges": opposite,
    }


def hypergraph(event):
    """The nodes' features in their order, and the edges' by their sets of nodes."""
    jets, leptons = cms_objects(event)
    jets, met = sorted(jets, key=lambda j: KINDS.index(j.kind)), met_of(event)
    bs, things = [j for j in jets if j.kind == "b"], [*jets, *leptons, met]
    edges = [*itertools.combinations(things[:-1], 2), *((x, met) for x in leptons)]
    for b in bs:
        near = [j for j in jets if j.kind == "light" and delta_r(b, j) < 2.5]
        pairs = [pair for pair in itertools.combinations(near, 2) if abs(mass(pair) - 80.4) < 25]
        edges += [(b, *pair) for pair in pairs if abs(mass([b, *pair]) - 173) < 50]
    edges += [(x, met, *sorted(bs, key=lambda b: delta_r(x, b))[:2]) for x in leptons]
    by_members = {frozenset(map(things.index, e)): with_steps(edge_features(e, met)) for e in edges}
    return list(node_features(jets, leptons, met)), by_members
