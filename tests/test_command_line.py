"""Commands and changes of settings, on a short run of the bundled analysis."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import uproot

from fourtop import plan
from support import delphes, nanoaod
from support.runs import APPLYING, FROM_TRAINING, QUICK, redone, results_of


def test_a_workspace_at_any_point_and_luminosity(quick, fourtop):
    folder, _ = quick
    arguments = "workspace", folder / "out/likelihoods/hgnn.json", "--out", folder / "w", "--at"
    assert "has no such coefficient; it has ctt" in fourtop(*arguments, "cTT=1", fails=True).stderr
    mixed = fourtop(*arguments, "ctt=1", "--at", "ctHRe=2", fails=True)
    assert "do not determine ctt with ctHRe" in mixed.stderr
    fourtop(*arguments, "ctHRe=16.393", "--luminosity", 280, without=["torch"])
    samples = json.loads((folder / "w/pyhf.json").read_text())["channels"][0]["samples"]
    totals = [sum(sum(s["data"]) for s in samples if name in s["name"]) for name in ("ttW", "ttH")]
    assert totals == pytest.approx([2 * results_of(folder / "out")["yields"]["ttW"], 0], abs=1e-3)


def test_data_stay_blind_until_asked_for_and_then_train_nothing(quick):
    folder, run = quick
    expected = results_of(folder / "out")["taggers"]["hgnn"]["limits"]
    # 876 events of ttH, against 312 of all the SM at 140 fb⁻¹.
    data = '[data]\nluminosity = 393\nfiles = ["ttH.root"]\n[training]'
    assert "The data are blind" in run("run", change=("[training]", data)).stdout
    assert results_of(folder / "out")["taggers"]["hgnn"]["observed"] is None
    assert not (folder / "out/events/observed").exists()
    due = plan(folder / "analysis.toml", folder / "out", changes={"data": {"blind": False}}).due
    done = run("run", change=("[data]", "[data]\nblind = false"))
    assert due == redone(done) == ["select (data)", *APPLYING, "fit", "plot"]
    tagger = results_of(folder / "out")["taggers"]["hgnn"]
    assert tagger["limits"] == expected
    assert sum(tagger["observed"]["fit"]["393"]["counts"]) == 876
    assert tagger["observed"]["signal_strength"]["393"]["value"] < 0.3
    assert "Observed" in done.stdout
    assert (folder / "out/exports/hgnn/observed/pyhf.json").exists()


def test_a_second_run_redoes_only_what_changed(quick):
    folder, run = quick
    before = results_of(folder / "out")

    def planned(**changes):
        return plan(folder / "analysis.toml", folder / "out", changes=changes).due

    assert planned() == redone(run("run")) == []
    due = planned(luminosities=[280])
    assert due == redone(run("run", change=("140, 1000, 3000", "280"))) == ["fit", "plot"]
    assert results_of(folder / "out")["yields"]["ttW"] == pytest.approx(2 * before["yields"]["ttW"])
    os.utime(folder / "ttZ.root")
    assert redone(run("run")) == ["select ttZ"]
    assert planned(samples={"ttW": {"cross_section": 400}}) == FROM_TRAINING
    assert redone(run("train", change=("350.5", "400"))) == FROM_TRAINING[:-2]
    assert planned() == FROM_TRAINING[-2:]


def test_a_list_that_has_changed_is_not_up_to_date(quick):
    folder, run = quick
    (folder / "list.txt").write_text("ttZ.root\n")
    run("select", change=('"ttZ.root"', '"list.txt"'))
    shutil.copy(folder / "ttW.root", folder / "more.root")
    (folder / "list.txt").write_text("ttZ.root\nmore.root\nmistyped.root\n")
    assert "mistyped.root: no such file" in run("fit", fails=True).stderr


def test_stages_run_alone_on_one_thread_and_give_the_same_numbers(quick, quick_run):
    folder, run = quick
    shutil.rmtree(folder / "out")
    assert "run `fourtop select` first" in run("train", fails=True).stderr
    assert "needs ROOT" in run("select", without=["fourtop._root"], fails=True).stderr
    run("select", "--threads", 1, without=["torch"])
    for path in folder.glob("*.root"):
        path.unlink()
    run("train", "--threads", 1, without=["ROOT", "fourtop._root"])
    run("fit", without=["torch"])
    run("plot", without=["torch"])
    assert results_of(folder / "out") == results_of(quick_run / "out")
    stale = run("fit", change=("epochs = 2", "epochs = 3"), fails=True)
    assert "out of date; run `fourtop train` first" in stale.stderr


def test_a_killed_search_resumes(quick):
    folder, run = quick
    with (folder / "analysis.toml").open("a") as file:
        file.write("[search]\ndepth = [1, 2]\nwidth = [16]\nlearning_rate = [1e-6, 3e-3]\n")
    command = [sys.executable, "-m", "fourtop", "search", "analysis.toml"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as search:
        trials = (line for line in search.stderr if "100% in" in line and "search" in line)
        next(trials), next(trials)  # a trial is stored just after its line
        search.kill()
    done = run("search")
    assert 0 < len(redone(done)) < 4
    advice = tomllib.loads(done.stdout.partition("analysis file:")[2])
    assert advice["tuning"]["hgnn"]["learning_rate"] == 3e-3


def test_the_holdout_split_scales_its_test_events_up(quick):
    folder, run = quick
    run("train", change=("[training]", '[split]\nmethod = "holdout"\n[training]'))
    run("fit")
    results = results_of(folder / "out")
    signal = sum(b["signal"] for b in results["taggers"]["hgnn"]["bins"])
    assert signal == pytest.approx(results["yields"]["tttt"], 0.12)


def test_without_a_morphing_sample_there_is_still_a_significance(quick):
    folder, run = quick
    text = (folder / "analysis.toml").read_text()
    without_limits = QUICK.replace('coefficients = ["ctt"]', "")
    run("run", change=(text[text.index("[samples.tttt_eft]") :], without_limits))
    tagger = results_of(folder / "out")["taggers"]["hgnn"]
    assert tagger["limits"]["140"] == {}
    assert tagger["significance"]["140"] > 0.5
    assert not list(Path(folder / "out/plots").glob("scan*"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            ("  { ctHRe = -6, ctHIm = 7 },\n", ""),
            "has 31 entries, but samples.tttt_eft.weights lists 30",
        ),
        (
            ("{ ctt = 1 },\n  { ctt = -1 }", "{ ctt = -1 },\n  { ctt = 1 }"),
            "do not lie on one polynomial",
        ),
        (('"ttW.root"', '"ttZ.root"'), "selected events in common"),
    ],
)
def test_samples_that_contradict_their_settings_leave_the_results_alone(quick, change, message):
    folder, run = quick
    before = results_of(folder / "out")
    assert message in run("run", change=change, fails=True).stderr
    assert results_of(folder / "out") == before


def test_a_doubtful_normalisation_or_cut_is_pointed_out(quick):
    _, run = quick
    run("select", change=("[training]", "[selection]\nsr3l_jets_min = 2\n[training]"))
    run("train", change=("28.81", "288.1"))
    printed = run("fit").stdout
    assert "times the yield of tttt" in printed
    assert "complete for your regions.SR3l" in printed


def test_the_python_in_the_docs_runs(quick, fourtop):
    fourtop("export", quick[0] / "out/models/hgnn.safetensors")
    (quick[0] / "jobs").mkdir()
    events = delphes.random_events(50, seed=0)
    for jet in (jet for event in events for jet in event["Jet"]):
        jet["NCharged"] = 3
    collections = delphes.COLLECTIONS | {"Jet": delphes.COLLECTIONS["Jet"] | {"NCharged": "i4"}}
    for name in ("delphes.root", "jobs/1.root"):
        delphes.write(quick[0] / name, events, collections)
    nanoaod.write(quick[0] / "nano.root", events)
    (quick[0] / "nano.txt").write_text("nano.root")
    # tests/readers has the pages that run analyses.
    pages = (Path(__file__).parents[1] / "docs").glob("*.md")
    pages = sorted(page for page in pages if page.stem not in ("api", "own-tagger"))
    snippets = [
        s for page in pages for s in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
    ]
    assert len(snippets) >= 3
    subprocess.run([sys.executable, "-c", "\n".join(snippets)], cwd=quick[0], check=True)


def test_the_users_cuts_region_and_observable_reach_the_report(quick):
    folder, run = quick
    tables = """[selection]
lepton_pt_by_rank = [25, 20]
[selection.regions.onZ]
leptons_min = 3
b_jets_min = 2
z_distance_max = 15
[observables.second]
expression = "lepton_pt[1]"
range = [0, 100]
bins = 5
[training]"""
    done = run("run", change=("[training]", tables.replace("_pt[1]", "_pT[1]")), fails=True)
    assert done.stderr.count("\n") == 1
    assert "analysis.toml: observables.second.expression: use of undeclared" in done.stderr
    run("run", change=("_pT[1]", "_pt[1]"))
    results = results_of(folder / "out")
    assert (
        results["samples"]["ttZ"]["yields"]["onZ"] > 5 * results["samples"]["ttW"]["yields"]["onZ"]
    )
    with uproot.open(folder / "out/histograms.root") as file:
        counts = file["own/all regions/second/ttZ"].values()
    assert counts[0] == 0
    assert counts.sum() == pytest.approx(results["yields"]["ttZ"])
