"""Cuts that users write: expressions, thresholds of their own, and the presets as printed."""

import itertools
import re
import tomllib

import pytest
from pydantic import ValidationError

from fourtop.config import Cuts
from fourtop.config.printing import preset_text
from fourtop.errors import DataError
from fourtop.rdataframe import ROOT, define_objects
from fourtop.selection.event_loop import count_events
from support import delphes, physics

EVENTS = delphes.random_events(3000, seed=4)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return delphes.write(tmp_path_factory.mktemp("cuts") / "random.root", EVENTS)


def passing(path, region=(), **keys):
    cuts = Cuts(name="none", regions={"x": dict(region)}, **keys)
    return count_events([path], cuts.selection()).regions["x"].events


@pytest.mark.parametrize("name", ["cms", "bsm"])
def test_a_printed_preset_selects_what_the_preset_does(path, name):
    printed = Cuts(**tomllib.loads(preset_text(name))["selection"])
    assert printed.name == "none"
    assert count_events([path], printed.selection()) == count_events(
        [path], Cuts(name=name).selection()
    )


@pytest.mark.starts_programs
def test_an_expression_means_what_it_does_in_rdataframe(path):
    frame = define_objects(ROOT.RDataFrame("Delphes", str(path))).Filter("n_jets >= 1")
    texts = [
        "Sum(jet_pt > 50 && abs(jet_eta) < 1.5) >= 2 || !(met_pt < 2 * 40 + 1e1)",
        "n_leptons >= 2 and lepton_pt[1] - 5 - 5 > ht / 4 / 5",
        "n_b_jets > 0 ? Max(jet_pt[jet_is_b]) > Mean(jet_pt) : not (n_jets != 1)",
        "lepton_pt.at(2, 0) > 20 && Any(lepton_flavour == 11) && All(-lepton_eta < 2)",
        "jet_pt.size() > 1 && DeltaR(jet_eta[0], jet_eta[1], jet_phi[0], jet_phi[1]) > 2",
        "Min(abs(DeltaPhi(jet_phi, met_phi))) > 0.4 && sqrt(pow(met_pt, 2) + ht) > exp(4)",
        "InvariantMass(jet_pt, jet_eta, jet_phi, jet_mass) > 0.7 * total_mass",
    ]
    # ROOT finds this function without its namespace only for lists.
    in_root = [text.replace("DeltaR", "ROOT::VecOps::DeltaR") for text in texts]
    for text, count in zip(texts, [frame.Filter(text).Count() for text in in_root], strict=True):
        assert (
            100 < passing(path, {"cut": text}) == passing(path, cut=text) == count.GetValue() < 2800
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lepton_pT[0] > 20", "lepton_pT"),
        ("20 < ht < 100", "&&"),
        ("jet_pt > 50", "Any"),
        ('gSystem->Exec("ls")', "gSystem"),
        ("ht > ", "end"),
        ("(" * 3000 + "ht > 1" + ")" * 3000, "characters"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_no_cut_is_refused_before_any_event_is_read(text, message):
    with pytest.raises(ValidationError, match="Value error, [^\\[]*" + re.escape(message)):
        Cuts(cut=text)


def test_an_object_that_an_event_lacks_is_an_error_unless_the_region_has_it(path):
    with pytest.raises(DataError, match=r"lepton_pt\[1\]"):
        passing(path, {"cut": "lepton_pt[1] > 20"})
    assert passing(path, {"leptons_min": 2, "cut": "lepton_pt[1] > 20"}) > 100


@pytest.mark.parametrize("threshold", [25, 60])
def test_b_jets_have_their_own_threshold(path, threshold):
    def literal(event):
        jets = [jet for jet in event["Jet"] if abs(jet["Eta"]) <= 2.5]
        hard = [jet["PT"] for jet in jets if jet["PT"] >= 40]
        n_b = sum(jet["BTag"] & 1 and jet["PT"] >= threshold for jet in jets)
        return n_b >= 2 and 1 <= len(hard) <= 4 and sum(hard) <= 350

    region = {"b_jets_min": 2, "jets_max": 4, "ht_max": 350}
    found = passing(path, region, jet_pt_min=40, b_jet_pt_min=threshold)
    assert found == sum(map(literal, EVENTS)) > 100


def test_loose_leptons_veto_by_their_number_or_by_a_z(path):
    def literal(event):
        jets, tight = physics.cms_objects(event)
        every = [
            x
            for x, isolation in physics.all_leptons(event)
            if x.pt >= 7
            and abs(x.eta) <= 2.5
            and isolation <= (0.4 if x.kind == "electron" else 0.25)
        ]
        on_z = any(
            a.kind == b.kind and a.charge != b.charge and abs(physics.mass([a, b]) - 91.19) < 15
            for a, b in itertools.combinations(every, 2)
        )
        is_pair = bool(jets) and len(tight) == 2
        return is_pair and len(every) == 2, is_pair and not on_z, is_pair

    loose = {"loose_lepton_pt_min": 7, "loose_electron_isolation_max": 0.4}
    pair, wanted = (
        {"leptons_min": 2, "leptons_max": 2},
        list(map(sum, zip(*map(literal, EVENTS), strict=True))),
    )
    assert passing(path, pair, loose_leptons_max=0, **loose) == wanted[0] < wanted[2]
    assert passing(path, pair | {"loose_z_distance_min": 15}, **loose) == wanted[1] < wanted[2]
    assert wanted[1] < passing(path, pair | {"z_distance_min": 15}, **loose)
