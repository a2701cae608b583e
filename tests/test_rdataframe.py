"""Our columns in the user's own RDataFrame."""

import json
import subprocess
import sys

import awkward as ak
import numpy as np
import pytest

from fourtop.config import Cuts, Input, Observable
from fourtop.errors import ConfigError, DataError
from fourtop.rdataframe import ROOT, define_all, define_hyperedges, define_objects
from fourtop.selection.event_loop import write_events
from fourtop.selection.events_file import EventsFile
from fourtop.selection.observables import evaluate
from support import delphes, nanoaod, physics

EVENTS = nanoaod.as_delphes(
    delphes.random_events(300, seed=8, jets=7) + delphes.random_events(6, seed=9, jets=80)
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return str(delphes.write(tmp_path_factory.mktemp("frame") / "in.root", EVENTS))


@pytest.mark.parametrize("format_", ["delphes", "nanoaod"])
def test_objects_regions_and_hyperedges_are_the_literal_ones(path, tmp_path, format_):
    if format_ == "delphes":
        frame = define_objects(ROOT.RDataFrame("Delphes", path), prefix="ft_")
    else:
        frame = ROOT.RDataFrame("Events", str(nanoaod.write(tmp_path / "nano.root", EVENTS)))
        frame = define_objects(frame, input=Input(**nanoaod.INPUT), prefix="ft_")
    names = "region_name", "jet_pt", "jet_is_b", "lepton_pt", "ht", "edge_mass", "edge_members"
    found = define_hyperedges(frame, prefix="ft_").AsNumpy([f"ft_{name}" for name in names])
    rows = zip(*(found[f"ft_{name}"] for name in names), strict=True)
    for event, (region, pts, tags, lepton_pts, ht, masses, members) in zip(
        EVENTS, rows, strict=True
    ):
        jets, leptons = (sorted(x, key=lambda t: -t.pt) for x in physics.cms_objects(event))
        assert region == (physics.cms_region(event) or "")
        assert list(zip(pts, tags, strict=True)) == [(j.pt, j.kind == "b") for j in jets]
        assert list(lepton_pts) == [x.pt for x in leptons]
        assert ht == pytest.approx(sum(pts))
        if region and len(jets) < 70:
            _, edges, features = physics.hypergraph(event)
            assert sorted(masses) == pytest.approx(sorted(features[:, 1]), 1e-5)
            assert len(members) == sum(map(len, edges))
    assert max(map(len, found["ft_jet_pt"])) >= 60


def test_an_analysis_files_cuts_and_observables(path, tmp_path):
    observable = '[observables.last_b]\nexpression = "Min(jet_pt[jet_is_b])"\nrange = [0, 1]'
    (tmp_path / "a.toml").write_text(f'selection = "bsm"\n{observable}')
    frame = define_all(ROOT.RDataFrame("Delphes", path), tmp_path / "a.toml")
    found = frame.Filter('region_name == "3L"').AsNumpy(["last_b"])["last_b"]
    assert found.tolist() == [
        min(j["PT"] for j in e["Jet"] if j["BTag"] & 1 and j["PT"] > 20 and abs(j["Eta"]) < 2.5)
        for e in EVENTS
        if physics.bsm_region(e) == "3L"
    ]
    assert not any(str(name).startswith("rdf") for name in frame.GetColumnNames())


def test_faults_name_their_cause(path):
    frame = ROOT.RDataFrame("Delphes", path)
    with pytest.raises(DataError, match=r"no column Fat.PT, for Jet.PT"):
        define_objects(frame, input=Input(columns={"Jet": "Fat"}))
    with pytest.raises(DataError, match="call define_objects first"):
        define_hyperedges(frame)
    with pytest.raises(DataError, match="give these a prefix"):
        define_objects(define_objects(frame))


def test_files_whose_columns_differ_in_type_are_refused(tmp_path):
    def widened(branches):
        jets = branches["Jet"]
        branches["Jet"] = ak.with_field(jets, ak.values_astype(jets.jetId, "i4"), "jetId")

    old = nanoaod.write(tmp_path / "old.root", EVENTS[:20], change=widened)
    new = nanoaod.write(tmp_path / "new.root", EVENTS[:20])
    frame = ROOT.RDataFrame("Events", [str(old), str(new)])
    total = define_objects(frame, input=Input(**nanoaod.INPUT)).Sum("n_jets")
    with pytest.raises(Exception, match=r"new.root: Jet_jetId is UChar_t, and Int_t in"):
        total.GetValue()


def test_an_observable_of_stored_events_and_its_faults(path, tmp_path):
    write_events([path], Cuts(), tmp_path / "e")
    stored = EventsFile(tmp_path / "e")

    def values(expression):
        return evaluate(
            "x", Observable(expression=expression, range=[0, 1]), stored.events(), Cuts()
        )

    leptons = [physics.cms_objects(EVENTS[entry])[1] for entry in stored.column("entry")]
    assert values("lepton_pt[1]").tolist() == [sorted(x.pt for x in own)[-2] for own in leptons]
    for expression, cause in [
        ("lepton_pT[0]", "undeclared identifier 'lepton_pT'"),
        ("lepton_pt[2]", "out-of-bounds"),
        ("lepton_pt[1+1]", "out-of-bounds"),
        ("jet_pt[n_jets]", "out-of-bounds"),
        ("log(-ht)", "not finite"),
        ("jet_pt", "RVec<float>' to 'double"),
    ]:
        with pytest.raises(ConfigError, match=f"^observables.x.expression: .*{cause}"):
            values(expression)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import torch", ""),
        (
            "from fourtop.runtime.pyroot import ROOT; ROOT.gSystem.Load('libDelphes')",
            "import torch",
        ),
    ],
)
def test_beside_torch_and_libdelphes(before, after):
    script = f"""
{before}
import fourtop, json
from fourtop.rdataframe import ROOT, define_all
{after}
ROOT.EnableImplicitMT(2)
frame = define_all(ROOT.RDataFrame("Delphes", fourtop.__path__[0] + "/example/ttH.root"))
count = frame.Filter("region >= 0").Count().GetValue()
from fourtop.nn import HypergraphConv
nodes, _ = HypergraphConv(16)(torch.ones(2, 16), torch.ones(1, 16), torch.tensor([[0, 1], [0, 0]]))
print(json.dumps([count, nodes.tolist()]))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    count, nodes = json.loads(done.stdout)
    assert count == 876  # a separate implementation's
    assert np.isfinite(nodes).all()
