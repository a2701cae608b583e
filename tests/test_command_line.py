"""The bundled analysis, as a user runs it."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
import uproot
from sklearn.metrics import roc_auc_score

from fourtop.output.exports import pyhf_json
from fourtop.output.exports.channel import Channel
from fourtop.output.exports.stored import StoredLikelihood
from fourtop.output.report.plots import MACROS
from support import pyhf_fits
from support.runs import redone, results_of

SAMPLES = ["tttt", "ttW", "ttZ", "ttH", "tttt_eft"]
APPLYING = ["train hgnn, apply", "train axis, apply"]
FROM_TRAINING = ["train hgnn", APPLYING[0], "train axis", APPLYING[1], "fit", "plot"]


@pytest.fixture(scope="module")
def example(tmp_path_factory, fourtop):
    folder = tmp_path_factory.mktemp("cli") / 'l\'été "50%" [1]'
    fourtop("init", folder)
    done = fourtop("run", folder / "analysis.toml", "--out", folder / "out")
    return folder, done


def test_the_example_gives_sound_results(example):
    folder, done = example
    results = results_of(folder / "out")
    tagger = results["taggers"]["hgnn"]
    assert list(results["yields"]) == SAMPLES
    assert tagger["auc"] > 0.866  # a separate implementation's BDT
    assert 2 < tagger["significance"]["140"] < tagger["significance"]["1000"]
    assert tagger["significance"]["140"] < tagger["counting"]["140"]["asimov"]
    assert sum(b["signal"] for b in tagger["bins"]) == pytest.approx(results["yields"]["tttt"])
    for name in ("ctt", "cQQ1", "cQt1", "cQt8"):
        (wide,), (narrow,) = tagger["limits"]["140"][name], tagger["limits_68"]["140"][name]
        (later,) = tagger["limits"]["3000"][name]
        assert wide[0] < narrow[0] < 0 < narrow[1] < wide[1]
        assert wide[0] < later[0] < 0 < later[1] < wide[1]
    for method, noise in [(tagger["methods"]["wilks"], 1e-3), (tagger, 0.02)]:
        ends = np.ravel(method["limits"]["3000"]["ctHRe"])
        assert len(ends) == 4
        assert ends + ends[::-1] == pytest.approx(2 / 0.061, noise)
    widths = [
        np.ptp(m["limits"]["140"]["ctt"])
        for m in tagger["methods"].values()
        if "ctt" in m["limits"]["140"]
    ]
    wilks, profiled, linear, paper = widths
    assert paper < wilks < profiled < linear
    assert min(point["share"] for points in tagger["coverage"].values() for point in points) > 0.92
    assert f"AUC {tagger['auc']:.3f}" in done.stdout
    assert "Non-prompt and charge-flip" in done.stdout
    assert redone(done) == [*(f"select {name}" for name in SAMPLES), *FROM_TRAINING]


def test_the_examples_limits_have_their_values(example):
    """Those of the README. Another processor trains other networks, which moves them by 5%."""
    tagger = results_of(example[0] / "out")["taggers"]["hgnn"]
    wanted = {"ctt": [-1.14, 1.32], "cQQ1": [-1.12, 1.33], "cQt1": [-2.21, 1.88]}
    wanted |= {"cQt8": [-3.88, 4.45], "ctHRe": [-10.2, 43.0], "ctHIm": [-17.6, 17.4]}
    for name, ends in wanted.items():
        intervals = tagger["limits"]["140"][name]
        assert [intervals[0][0], intervals[-1][1]] == pytest.approx(ends, 0.1)
    assert tagger["significance"]["140"] == pytest.approx(3.49, abs=0.3)
    assert tagger["significance_errors"]["140"] == pytest.approx(0.3, 0.3)
    assert "times the events would give 90% of that" in " ".join(example[1].stdout.split())


def test_the_stored_scores_give_the_reported_auc(example):
    out = example[0] / "out"
    results = results_of(out)
    with (out / "scores/hgnn.root").open("rb") as stream, uproot.open(stream) as file:
        names, rows = json.loads(file["metadata"])["samples"], file["Scores"].arrays(library="np")
    owners = np.take(names, rows["sample"])
    weights = np.take(
        [results["yields"][n] for n in names] / np.bincount(rows["sample"]), rows["sample"]
    )
    used = owners != "tttt_eft"
    auc = roc_auc_score(owners[used] == "tttt", rows["score"][used], sample_weight=weights[used])
    assert results["taggers"]["hgnn"]["auc"] == pytest.approx(auc, 1e-6)


def test_the_bundled_events_stay_small_and_init_overwrites_nothing(example, fourtop):
    folder = example[0]
    assert sum(path.stat().st_size for path in folder.glob("*.root")) < 8e6
    assert "exists already" in fourtop("init", folder, fails=True).stderr


def test_cutflow_prints_one_object_and_no_noise(example, fourtop):
    done = fourtop("cutflow", example[0] / "tttt.root", "--json", "--selection", "bsm")
    assert list(json.loads(done.stdout)["regions"]) == ["2SSDL", "3L"]
    assert done.stderr == ""
    assert "SR3l: |m(ll) - mZ| >= 15 GeV" in fourtop("cutflow", example[0] / "tttt.root").stdout


def test_every_figure_is_drawn_and_each_macro_runs_alone(example, tmp_path):
    drawn = {path.name: path.read_bytes() for path in example[0].glob("out/plots/*")}
    own = "bins contours correlations impacts limits luminosities observables overtraining scan"
    stems = [f"{name}_hgnn" for name in [*own.split(), "scores", "thresholds", "yukawa"]]
    stems += ["event", "limits_summary", "roc", "tagger_contours", "tagger_scores"]
    stems += ["planes_all", "shapes_all"]
    assert set(drawn) == {f"{stem}.{suffix}" for stem in stems for suffix in ("pdf", "png")}
    assert drawn["roc.pdf"].startswith(b"%PDF")
    shutil.copy(example[0] / "out/histograms.root", tmp_path)
    for macro in MACROS.glob("*.C"):
        command = ["root", "-l", "-b", "-q", f'{macro}(".")']
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert done.stderr == ""
    assert {path.name for path in tmp_path.glob("plots/*")} == set(drawn)
    assert (tmp_path / "plots/scan_hgnn.png").read_bytes() == drawn["scan_hgnn.png"]


def test_pyhf_repeats_the_examples_significance_and_its_limits(example):
    out = example[0] / "out"
    tagger = results_of(out)["taggers"]["hgnn"]
    workspace = json.loads((out / "exports/hgnn/expected/pyhf.json").read_text())
    best = pyhf_fits.twice_nll(workspace, None)
    significance = (pyhf_fits.twice_nll(workspace, 0) - best) ** 0.5
    assert significance == pytest.approx(tagger["significance"]["140"], 2e-3)
    templates = StoredLikelihood.load(out / "likelihoods/hgnn.json").templates
    channel = Channel(templates, 140, templates.asimov(140))
    for name, intervals in tagger["methods"]["wilks"]["limits"]["140"].items():
        at_the_end = pyhf_json.workspace(channel, {name: intervals[0][0]})
        assert pyhf_fits.twice_nll(at_the_end, 1) - best == pytest.approx(3.84, 2e-3)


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
    done = run("run", change=("[data]", "[data]\nblind = false"))
    assert redone(done) == ["select (data)", *APPLYING, "fit", "plot"]
    tagger = results_of(folder / "out")["taggers"]["hgnn"]
    assert tagger["limits"] == expected
    assert sum(tagger["observed"]["fit"]["393"]["counts"]) == 876
    assert tagger["observed"]["signal_strength"]["393"]["value"] < 0.3
    assert "Observed" in done.stdout
    assert (folder / "out/exports/hgnn/observed/pyhf.json").exists()


def test_a_second_run_redoes_only_what_changed(quick):
    folder, run = quick
    before = results_of(folder / "out")
    assert redone(run("run")) == []
    assert redone(run("run", change=("140, 1000, 3000", "280"))) == ["fit", "plot"]
    assert results_of(folder / "out")["yields"]["ttW"] == pytest.approx(2 * before["yields"]["ttW"])
    os.utime(folder / "ttZ.root")
    assert redone(run("run")) == ["select ttZ"]
    assert redone(run("train", change=("350.5", "400"))) == FROM_TRAINING[:-2]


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
        trials = (line for line in search.stderr if line.startswith("search"))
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
    run("run", change=(text[text.index("[samples.tttt_eft]") :], "[training]\nepochs = 2"))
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
    pages = sorted((Path(__file__).parents[1] / "docs").glob("*.md"))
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
