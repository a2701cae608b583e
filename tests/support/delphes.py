"""Random events, and files with Delphes' branch names that hold them."""

import math

import awkward as ak
import numpy as np
import uproot

LEPTON = {"PT": "f4", "Eta": "f4", "Phi": "f4", "Charge": "i4", "IsolationVar": "f4"}
COLLECTIONS = {
    "Event": {"Weight": "f4"},
    "Weight": {"Weight": "f4"},
    "Jet": {"PT": "f4", "Eta": "f4", "Phi": "f4", "Mass": "f4", "BTag": "u4", "Flavor": "u4"},
    "Electron": LEPTON,
    "Muon": LEPTON,
    "MissingET": {"MET": "f4", "Phi": "f4"},
}
PARTICLE = {"PID": "i4", "Status": "i4", "Px": "f4", "Py": "f4", "Pz": "f4", "E": "f4"}


def single(value):
    return float(np.float32(value))


def jet(pt=100.0, eta=0.0, phi=0.0, btag=0, mass=5.0):
    kinematics = {"PT": pt, "Eta": eta, "Phi": phi, "Mass": mass}
    return {k: single(v) for k, v in kinematics.items()} | {"BTag": btag, "Flavor": 5 * (btag & 1)}


def lepton(pt=50.0, eta=0.0, phi=0.0, charge=1, isolation=0.0):
    values = {"PT": pt, "Eta": eta, "Phi": phi, "IsolationVar": isolation}
    return {k: single(v) for k, v in values.items()} | {"Charge": charge}


def event(jets=(), electrons=(), muons=(), met=(50.0, 1.0), weight=1.0, weights=()):
    return {
        "Event": [{"Weight": single(weight)}],
        "Weight": [{"Weight": w} for w in weights],
        "Jet": list(jets),
        "Electron": list(electrons),
        "Muon": list(muons),
        "MissingET": [{"MET": single(met[0]), "Phi": single(met[1])}],
    }


def random_events(count, seed, jets=6.0):
    """Near every cut, with weights of both signs and three b-tag bits."""
    rng = np.random.default_rng(seed)

    def direction(spread):
        return rng.normal(0, spread), rng.uniform(-math.pi, math.pi)

    def leptons():
        return [
            lepton(
                6 + rng.exponential(45),
                *direction(1.2),
                int(rng.choice([-1, 1])),
                rng.exponential(0.05),
            )
            for _ in range(rng.integers(0, 4))
        ]

    return [
        event(
            [
                jet(
                    15 + rng.exponential(55),
                    *direction(1.5),
                    int(rng.integers(8)),
                    rng.uniform(0, 15),
                )
                for _ in range(rng.poisson(jets))
            ],
            leptons(),
            leptons(),
            (rng.exponential(70), direction(0)[1]),
            rng.normal(1, 0.7),
        )
        for _ in range(count)
    ]


def write(path, events, collections=COLLECTIONS, basket=500, tree="Delphes", **options):
    def column(name, part):
        leaves = {
            leaf: np.array([row[leaf] for e in part for row in e[name]], dtype)
            for leaf, dtype in collections[name].items()
        }
        return ak.unflatten(ak.zip(leaves), np.array([len(e[name]) for e in part], np.int64))

    with path.open("w+b") as stream, uproot.recreate(stream, **options) as file:
        writer = file.mktree(
            tree,
            {name: column(name, []).type.content for name in collections},
            counter_name=lambda name: f"{name}_size",
            field_name=lambda name, leaf: f"{name}.{leaf}",
        )
        for start in range(0, len(events), basket):
            writer.extend({n: column(n, events[start : start + basket]) for n in collections})
    return path
