"""Samples from the user's files, parton densities and detector cards."""

import gzip
import re
import shutil
import sys
import threading
from pathlib import Path

import awkward as ak
import numpy as np
import pytest

from fourtop.simulation.chunk import generate_hard_events
from fourtop.simulation.programs import workshop
from support.les_houches import hepmc_text, les_houches_text

pytestmark = pytest.mark.generators

SAMPLE = '[samples.x]\nrole = "background"\n'
TTW = SAMPLE + 'process = "ttW"\nevents = 20\n'
PDF_SET = "NNPDF31_lo_as_0130"
PDF_INFO = """\
SetIndex: 315200
Format: lhagrid1
DataVersion: 1
NumMembers: 1
Flavors: [-5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 21]
OrderQCD: 0
NumFlavors: 5
XMin: 1e-9
XMax: 1
QMin: 1.65
QMax: 1e5
AlphaS_MZ: 0.130
AlphaS_OrderQCD: 0
AlphaS_Type: ipol
"""
SCALES = np.geomspace(1.5, 1e5, 30)
ONE_LOOP_COUPLINGS = 0.130 / (1 + 0.130 * 23 / (6 * np.pi) * np.log(SCALES / 91.1876))


@pytest.fixture(scope="module")
def ttw(simulate):
    return simulate(TTW)["x"]


@pytest.fixture(scope="module")
def ttw_events(ttw, tmp_path_factory):
    with workshop("", tmp_path_factory.mktemp("log") / "log", threading.Event()) as shop:
        generate_hard_events(shop, ttw.folder / "madgraph", 200, 3)
        return (shop.folder / "events.lhe").read_text()


def test_negative_weights_keep_their_sign_and_the_total_its_cross_section(
    simulate, ttw_events, tmp_path
):
    head, *events = ttw_events.split("<event>")
    for index in range(0, len(events), 4):
        events[index] = re.sub(r"^(\s*\d+\s+\d+\s+)\+?", r"\1-", events[index], count=1)
    head = re.sub(r"(?s)(<init>\n.*?\n).*</init>", r"\g<1>0.5 0.01 0.5 1\n</init>", head)
    head = head.replace("</MGRunCard>", "PYTHIA8 = parton_shower\n</MGRunCard>")
    (tmp_path / "l'été.lhe.gz").write_bytes(gzip.compress("<event>".join([head, *events]).encode()))
    keys = 'lhe = "*.lhe.gz"\nsampling = "plain"\n[simulation]\nchunk_events = 100'
    made = simulate(SAMPLE + keys, tmp_path)["x"]
    assert np.array_equal(made.fb < 0, np.arange(200) % 4 == 0)
    # Both W of one sign give an electron or a muon, perhaps through a τ.
    assert made.fb.sum() == pytest.approx(500 * (0.1086 * 2.352) ** 2, 0.03)
    assert "globalRecoil = True" in (made.folder / "pythia.cmnd").read_text()


def test_powheg_events_are_sampled_too(simulate, ttw_events, tmp_path):
    (tmp_path / "a.lhe").write_text(ttw_events.replace("<header>", "<header>\nPOWHEG-BOX", 1))
    record = simulate(SAMPLE + 'lhe = "a.lhe"\ncross_section = "0.6 pb"', tmp_path)["x"].record
    assert (record["sampling"], record["cross_section"]) == ("weighted", 600)
    assert record["events"] == 200  # The user's events are too dear to drop.


@pytest.mark.parametrize("version", [2, 3])
def test_hepmc_events_keep_their_weights_and_cross_section(simulate, fourtop, tmp_path, version):
    weights, name = [2, 2, -1] * 20, "$(a) 'b.hepmc.gz"
    (tmp_path / name).write_bytes(gzip.compress(hepmc_text(version, weights, 0.25).encode()))
    made = simulate(f'{SAMPLE}hepmc = "{name}"', tmp_path)["x"]
    assert made.fb == pytest.approx(250 * np.array(weights) / sum(weights))
    assert ak.count(made.leaves["Muon.PT"]) > 45
    assert ak.mean(made.leaves["Muon.PT"]) == pytest.approx(50, 0.02)

    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-500])
    done = fourtop("simulate", tmp_path / "analysis.toml", "--out", tmp_path / "out", fails=True)
    assert "samples.x" in done.stderr


def test_a_named_pdf_set_is_used_and_recorded(simulate, fourtop, ttw, tmp_path, monkeypatch):
    text = f'{TTW}[simulation]\npdf = "{PDF_SET}"'
    (tmp_path / "analysis.toml").write_text(text)
    done = fourtop("simulate", tmp_path / "analysis.toml", "--out", tmp_path / "out", fails=True)
    assert f"simulation.pdf: no set {PDF_SET}" in done.stderr

    (folder := tmp_path / "sets" / PDF_SET).mkdir(parents=True)
    shutil.copy(Path(sys.prefix, "share/Pythia8/pdfdata", f"{PDF_SET}_0000.dat"), folder)
    running = f"AlphaS_Qs: {SCALES.tolist()}\nAlphaS_Vals: {ONE_LOOP_COUPLINGS.tolist()}\n"
    (folder / f"{PDF_SET}.info").write_text(PDF_INFO + running)
    monkeypatch.setenv("LHAPDF_DATA_PATH", str(folder.parent))
    record = simulate(text, tmp_path)["x"].record
    assert (record["pdf"], ttw.record["pdf"]) == (PDF_SET, "NNPDF23_lo_as_0130_qed")
    # The integrations have one seed, so only the densities can move the cross section.
    assert 0.005 < abs(record["cross_section"] / ttw.record["cross_section"] - 1) < 0.3


@pytest.mark.parametrize(
    ("card", "branches"),
    [
        ("delphes_card_HLLHC.tcl", ""),
        ("CMS_PhaseII_0PU.tcl", 'Muon = "MuonTight"'),
    ],
)
def test_delphes_own_cards_for_future_colliders(simulate, tmp_path, card, branches):
    (tmp_path / "a.lhe").write_text(les_houches_text([1] * 20))
    keys = f'lhe = "a.lhe"\ndecays = "inclusive"\n[simulation]\ndetector = "{card}"\n'
    muons = simulate(f"{SAMPLE}{keys}branches = {{ {branches} }}", tmp_path)["x"].leaves["Muon.PT"]
    assert ak.count(muons[muons > 20]) > 10


def test_a_card_that_lacks_its_pile_up_file_is_refused_before_the_integration(fourtop, tmp_path):
    text = TTW + '[simulation]\ndetector = "CMS_PhaseII_200PU_v04.tcl"\nenergy = 14000'
    (tmp_path / "a.toml").write_text(text)
    done = fourtop("simulate", tmp_path / "a.toml", "--out", tmp_path / "out", fails=True)
    assert re.search(r"simulation.detector: .* pile-up", done.stderr)
    assert "integrate" not in done.stderr
