"""Events of delphes.py in CMS's NanoAOD, with all that it has and Delphes has not."""

import awkward as ak
import numpy as np
import uproot

SCORES = [0.05, 0.3, 0.7]
INPUT = {"format": "nanoaod", "btag_scores": SCORES}
_KINEMATICS = {"pt": "PT", "eta": "Eta", "phi": "Phi"}


def as_delphes(events):
    """A score cannot have a tight tag without the looser ones. No jet is on a lepton."""

    def is_clear(jet, leptons):
        gaps = [
            (x["Eta"] - jet["Eta"], np.angle(np.exp(1j * (x["Phi"] - jet["Phi"])))) for x in leptons
        ]
        return all(np.hypot(*gap) > 0.41 for gap in gaps)

    return [
        event
        | {
            "Jet": [
                jet | {"BTag": [0, 1, 3, 7][jet["BTag"] % 4]}
                for jet in event["Jet"]
                if is_clear(jet, event["Electron"] + event["Muon"])
            ]
        }
        for event in events
    ]


def _jets(event):
    real = [
        {new: jet[old] for new, old in (_KINEMATICS | {"mass": "Mass"}).items()}
        | {"btagDeepFlavB": [0.01, 0.1, 0.5, 0.9][jet["BTag"].bit_length()], "jetId": 6}
        | {"hadronFlavour": jet["Flavor"]}
        for jet in event["Jet"]
    ]
    fake = {"pt": 200, "eta": 0, "phi": 0, "mass": 1, "btagDeepFlavB": 1, "hadronFlavour": 4}
    leptons = [x for x in event["Electron"] + event["Muon"] if x["IsolationVar"] < 0.1]
    copies = [
        fake | {"eta": x["Eta"] + 0.1, "phi": x["Phi"], "jetId": 6}
        for x in leptons
        if x["PT"] > 10 and abs(x["Eta"]) < 2.5
    ]
    return [*copies, *real[:1], fake | {"jetId": 0}, *real[1:]]


def _leptons(leptons, isolation, identity, good, bad):
    names = _KINEMATICS | {"charge": "Charge", isolation: "IsolationVar"}
    real = [{new: x[old] for new, old in names.items()} | {identity: good} for x in leptons]
    return [dict.fromkeys(names, 0) | {"pt": 80, "charge": 1, identity: bad}, *real]


def write(path, events, generated_weight=None, more=(), change=lambda branches: None):
    """Without a generated weight, they are data. `more` and `change` add and alter branches."""
    kinds = {
        "charge": "i4",
        "cutBased": "u1",
        "mediumId": "?",
        "jetId": "u1",
        "hadronFlavour": "u1",
    }

    def collection(rows):
        flat = [row for own in rows for row in own]
        leaves = {k: np.array([row[k] for row in flat], kinds.get(k, "f4")) for k in flat[0]}
        return ak.unflatten(ak.zip(leaves), list(map(len, rows)))

    def column(name, leaf):
        return np.array([event[name][0][leaf] for event in events], "f4")

    branches = {
        "Jet": collection(list(map(_jets, events))),
        "Electron": collection(
            [_leptons(e["Electron"], "pfRelIso03_all", "cutBased", 4, 2) for e in events]
        ),
        "Muon": collection(
            [_leptons(e["Muon"], "pfRelIso04_all", "mediumId", True, False) for e in events]
        ),
        "MET_pt": column("MissingET", "MET"),
        "MET_phi": column("MissingET", "Phi"),
    }
    with uproot.recreate(path) as file:
        if generated_weight:
            ratios = [[w["Weight"] / e["Event"][0]["Weight"] for w in e["Weight"]] for e in events]
            branches["genWeight"] = column("Event", "Weight")
            branches["LHEReweightingWeight"] = ak.values_astype(ak.Array(ratios), "f4")
            sums = np.full(2, generated_weight / 2)
            file.mktree("Runs", {"genEventSumw": "f8"}).extend({"genEventSumw": sums})
        branches.update(more)
        change(branches)
        file.mktree("Events", {name: ak.Array(b).type.content for name, b in branches.items()})
        file["Events"].extend(branches)
    return path
