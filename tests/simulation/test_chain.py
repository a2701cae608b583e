"""Small runs through MadGraph, Pythia and Delphes."""

import json
import shutil
import subprocess
import sys
import threading
import time

import awkward as ak
import numpy as np
import pytest

from fourtop.config import Cuts, Sample
from fourtop.selection.event_loop import write_events
from fourtop.selection.weight_names import Wanted, name_weights
from fourtop.simulation.chunk import generate_hard_events
from fourtop.simulation.programs import Generators, workshop
from support import studies

pytestmark = pytest.mark.generators

TTW = """\
[simulation]
chunk_events = 200
[samples.ttW]
role = "background"
process = "ttW"
sampling = "plain"
events = 300
"""
# Of W → eν, μν and τν, and of a leptonic τ decay, from the Particle Data Group.
W_TO_LIGHT_LEPTON = 0.1086 * (2 + 0.352)
# It lingers over the library that two of MadGraph's makefiles build, so that a race always shows.
LOGGING_ARCHIVER = """\
#!/bin/sh
echo "begin $(realpath -m "$2")" >> "$0.log"
case $2 in *gammaUPC*) sleep 4;; esac
ar "$@" && echo "end $(realpath -m "$2")" >> "$0.log"
"""


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, simulate, cache):
    folder = tmp_path_factory.mktemp("chain") / "l'été 50%"
    folder.mkdir()
    archiver = folder.parent / "ar"
    archiver.write_text(LOGGING_ARCHIVER)
    archiver.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AR", str(archiver))
        patch.setenv("XDG_CACHE_HOME", str(folder.parent / "empty"))
        made = simulate(TTW, folder)["ttW"]
    shutil.copytree(folder.parent / "empty", cache, dirs_exist_ok=True)
    return folder, made


@pytest.fixture
def copy(first_run, tmp_path):
    return shutil.copytree(first_run[0], tmp_path / "copy")


def trees(folder):
    return {path.name: path.read_bytes() for path in folder.glob("out/samples/*/*.root")}


def test_no_two_jobs_write_one_library_at_once(first_run):
    steps = [line.split() for line in (first_run[0].parent / "ar.log").read_text().splitlines()]
    assert any("gammaUPC" in library for _, library in steps)
    by_library = [step for step, _ in sorted(steps, key=lambda line: line[1])]
    assert by_library == ["begin", "end"] * (len(steps) // 2)


def test_the_record_normalises_the_sample_and_says_how_it_was_made(first_run):
    ttw = first_run[1]
    record = ttw.record
    assert record["cross_section"] == pytest.approx(350, 0.05)
    assert record["k_factor"] == 1.5
    assert record["filter_efficiency"] == pytest.approx(W_TO_LIGHT_LEPTON**2, 0.03)
    assert record["events"] == len(ttw.fb) == 300
    assert ttw.fb.sum() == pytest.approx(record["cross_section"] * record["filter_efficiency"])
    assert len(set(record["seeds"])) == 2
    assert record["versions"]["madgraph"] == "3.5.7"
    assert all((ttw.folder / name).is_file() for name in record["cards"])
    assert "9.1190000000e+01 # MZ" in (ttw.folder / "madgraph/param_card.dat").read_text()


def test_the_trees_are_slim_and_have_tops_leptons_and_scale_weights(first_run):
    ttw = first_run[1]
    assert sum(map(len, trees(first_run[0]).values())) < 1000 * len(ttw.fb)
    assert ak.all(ak.sum(abs(ttw.particles.PID) == 6, axis=1) == 2)
    charges = ak.concatenate([ttw.leaves["Electron.Charge"], ttw.leaves["Muon.Charge"]], axis=1)
    assert 0.13 < ak.mean(abs(ak.sum(charges, axis=1)) == 2) < 0.35  # unsteered, 0.015
    # The leading-order band of ttW is about +24% and −18%.
    variations = dict(zip(map(tuple, ttw.record["scale_weights"]), ttw.fb_at.sum(0), strict=True))
    assert variations[0.5, 0.5] / ttw.fb.sum() == pytest.approx(1.27, abs=0.06)
    assert variations[2, 2] / ttw.fb.sum() == pytest.approx(0.80, abs=0.04)


def test_more_events_add_chunks_and_a_killed_run_resumes_to_the_same(copy, simulate, tmp_path):
    before, more = trees(copy), TTW.replace("300", "900").replace('sampling = "plain"', "")
    twin = shutil.copytree(copy, tmp_path / "twin")
    (copy / "analysis.toml").write_text(more)
    arguments = "simulate", copy / "analysis.toml", "--out", copy / "out", "--threads", "1"
    run = subprocess.Popen([sys.executable, "-m", "fourtop", *arguments])
    while not (copy / "out/stamps/chunk-ttW-2.json").exists() and run.poll() is None:
        time.sleep(0.05)
    time.sleep(1)
    run.terminate()
    assert run.wait() != 0
    interrupted = trees(copy)
    assert len(interrupted) == 3

    resumed, unbroken = (simulate(more, folder)["ttW"] for folder in (copy, twin))
    assert before.items() < interrupted.items() < trees(copy).items()
    assert [chunk["events"] for chunk in resumed.record["chunks"]] == [200, 100, 200, 200, 200]
    assert resumed.record == unbroken.record
    assert resumed.leaves.to_list() == unbroken.leaves.to_list()
    missing = ak.to_numpy(resumed.leaves["MissingET.MET"])
    assert len(np.unique(missing)) > len(missing) - 5 > 450

    assert simulate(more.replace("900", "300"), copy)["ttW"].record["events"] == 300
    assert len(trees(copy)) == 5


def test_flat_tagging_has_no_mistags_and_redoes_only_the_chunks(copy, simulate):
    pack = (copy / "out/samples/ttW/madgraph/gridpack.tar.gz").read_bytes()
    flat = TTW.replace("300", "200").replace("[simulation]", '[simulation]\ndetector = "flat-btag"')
    jets = simulate(flat, copy)["ttW"].leaves
    is_b = (jets["Jet.Flavor"] == 5) & (abs(jets["Jet.Eta"]) < 2.5)
    assert ak.sum(jets["Jet.BTag"][~is_b]) == 0
    assert ak.mean(jets["Jet.BTag"][is_b]) == pytest.approx(0.7, abs=0.08)
    assert (copy / "out/samples/ttW/madgraph/gridpack.tar.gz").read_bytes() == pack
    assert list(trees(copy)) == ["chunk00000.root"]


def test_a_users_card_with_the_cards_that_it_reads(copy, simulate, fourtop):
    shutil.copy(Generators.find(None, "").stock_cards / "delphes_card_ATLAS.tcl", copy / "a.tcl")
    (copy / "my card.tcl").write_text("source a.tcl\nset FastJetFinder::JetPTMin 50\n")
    text = TTW.replace("300", "50").replace(
        "[simulation]", '[simulation]\ndetector = "my card.tcl"'
    )
    assert ak.min(simulate(text, copy)["ttW"].leaves["Jet.PT"]) >= 50
    (copy / "a.tcl").write_text("modul X {}")
    done = fourtop("simulate", copy / "analysis.toml", "--out", copy / "out", fails=True)
    assert 'invalid command name "modul"' in done.stderr


def test_a_card_without_a_muon_branch_stops_the_run_at_once_and_can_be_renamed(
    copy, simulate, fourtop, tmp_path
):
    """Most of Delphes' CMS_PhaseII cards have MuonLoose and MuonTight."""
    stock = (Generators.find(None, "").stock_cards / "delphes_card_CMS.tcl").read_text()
    (copy / "a.tcl").write_text(stock.replace("muons Muon Muon", "muons MuonTight Muon"))
    text = TTW.replace("300", "50").replace("[simulation]", '[simulation]\ndetector = "a.tcl"')
    (copy / "analysis.toml").write_text(text)
    done = fourtop("simulate", copy / "analysis.toml", "--out", tmp_path / "new", fails=True)
    assert 'simulation.branches = { Muon = "MuonTight" }' in done.stderr
    assert "integrate" not in done.stderr
    renamed = text.replace("[simulation]", '[simulation]\nbranches = { Muon = "MuonTight" }')
    assert ak.count(simulate(renamed, copy)["ttW"].leaves["Muon.PT"]) > 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (('"ttW"', '"p p > t t~ x"'), "No particle x in model"),
        (("events = 300", "events = 300\nparameters = { MTop = 1 }"), "the nearest are MT"),
        (("events = 300", "events = 300\nrun_card = { pjt = 1 }"), "has no setting pjt"),
        (("chunk_events = 200", 'pythia = { "Parton:MPI" = false }'), "Parton:MPI"),
    ],
)
def test_what_a_generator_refuses_is_reported(copy, fourtop, change, message):
    before = trees(copy)
    (copy / "analysis.toml").write_text(TTW.replace(*change))
    done = fourtop("simulate", copy / "analysis.toml", "--out", copy / "out", fails=True)
    assert message in done.stderr
    assert trees(copy) == before


def test_a_users_model_and_energy(simulate, tmp_path):
    shutil.copytree(Generators.find(None, "").madgraph / "models/sm", tmp_path / "my sm")
    keys = 'events = 50\nmodel = "my sm"\nrestriction = "no_b_mass"'
    text = TTW.replace("events = 300", keys).replace("chunk_events = 200", "energy = 14000")
    assert 1.1 < simulate(text, tmp_path)["ttW"].record["cross_section"] / 350 < 1.22


def test_a_matched_sample_has_the_same_total_and_more_jets(simulate, first_run):
    matched = simulate(TTW.replace("300", "600\nextra_jets = 1"))["ttW"]
    plain = first_run[1]
    assert matched.fb.sum() == pytest.approx(plain.fb.sum(), 0.03)
    assert matched.record["k_factor"] == 1.5
    assert 0.4 < matched.record["matching"]["efficiency"] < 0.9
    assert matched.record["matching"]["cross_section"] > 1.2 * matched.record["cross_section"]
    hard_jets = [ak.mean(ak.sum(s.leaves["Jet.PT"] > 50, axis=1)) for s in (matched, plain)]
    assert hard_jets[0] > hard_jets[1]


OWN_COUPLING = """\
[coefficients.shift]
parameter = "ymt"
offset = 173
factor = 173
changes_shape = false
[samples.ttH]
role = "signal"
process = "p p > t t~ h"
model = "sm"
events = 500
k_factor = 2
coefficients = ["shift"]
"""


def test_a_users_coupling_has_weights_and_later_stages_need_only_the_record(
    copy, simulate, fourtop
):
    tth = simulate(TTW + OWN_COUPLING, copy)["ttH"]
    wanted = [(1 + point.get("shift", 0)) ** 2 for point in tth.record["weights"]]
    assert len(wanted) == 5
    assert tth.fb_at.sum(axis=0)[:5] / tth.fb.sum() == pytest.approx(wanted, abs=1e-3)
    assert tth.record["cross_section"] == pytest.approx(400, 0.05)
    assert tth.record["k_factor"] == 2
    arguments = copy / "analysis.toml", "--out", copy / "out"
    fourtop("select", *arguments)
    for name in tth.record["files"]:
        (tth.folder / name).unlink()
    assert fourtop("select", *arguments).stderr.count("up to date") == 2
    assert json.loads((tth.folder / "sample.json").read_text()) == tth.record


def test_chunks_on_a_cluster_are_those_of_a_local_run(first_run, copy, simulate):
    for path in copy.glob("out/samples/ttW/*.root"):
        path.unlink()
    again = simulate(TTW + '[cluster]\nscheduler = "local"\n', copy)["ttW"]
    assert again.record == first_run[1].record
    assert again.leaves.to_list() == first_run[1].leaves.to_list()


def test_weights_keep_their_names_through_the_stock_delphes(first_run, tmp_path):
    """Sorting would change the points' order, and Pythia moves the scales in front of them."""
    ratios = {"zero": ("set ctt 0", 1), "plus": ("set ctt 1", 3), "minus": ("set ctt -1", 5)}
    ratios |= {"1002": ("MUR=2.0 MUF=1.0", 0.8), "1003": ("MUR=0.5 MUF=1.0", 1.3)}
    with workshop("", tmp_path / "log", threading.Event()) as shop:
        generate_hard_events(shop, first_run[1].folder / "madgraph", 150, 1)
        text = (shop.folder / "events.lhe").read_text()
        text = text.replace("</slha>", "Block smeft\n 48 0.0 # ctt\n</slha>")
        own = float(text.partition("<event>")[2].split()[2])
        named = (f"<weight id='{n}'>{line}\n</weight>\n" for n, (line, _) in ratios.items())
        group = f"<weightgroup name='mg_reweighting'>\n{''.join(named)}</weightgroup>"
        values = "".join(f"<wgt id='{n}'> {own * x} </wgt>\n" for n, (_, x) in ratios.items())
        text = text.replace("</header>", f"<initrwgt>\n{group}\n</initrwgt>\n</header>")
        (tmp_path / "e.lhe").write_text(
            text.replace("</event>", f"<rwgt>\n{values}</rwgt>\n</event>")
        )
        settings = (
            f"Beams:frameType = 4\nBeams:LHEF = {tmp_path}/e.lhe\nMain:numberOfEvents = 150\n"
        )
        (shop.folder / "p.cmnd").write_text(
            settings + "JetMatching:merge = off\nJetMatching:setMad = off\n"
        )
        card = Generators.find(None, "").stock_cards / "delphes_card_CMS.tcl"
        shop.run("Delphes", ["DelphesPythia8", card, "p.cmnd", tmp_path / "in.root"], [])
    keys = name_weights([tmp_path / "e.lhe"], Wanted(["ctt"]), None) | {"weights_from": "e.lhe"}
    listed, cuts = (
        Sample(role="morphing", files="x", cross_section=1, **keys),
        Cuts(regions={"any": {}}),
    )
    write_events([tmp_path / "in.root"], cuts, tmp_path / "events.root")
    sample = studies.loaded(listed, tmp_path / "events.root", cuts)
    assert listed.weights == [{}, {"ctt": 1}, {"ctt": -1}]
    assert sample.point_weights.sum(axis=0) / sample.weights.sum() == pytest.approx([1, 3, 5], 1e-5)
    assert sample.scale_ratios[:, 0] == pytest.approx([0.8, 1.3], 1e-5)
