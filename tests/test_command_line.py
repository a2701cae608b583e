"""The bundled analysis, as a user runs it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import uproot
from sklearn.metrics import roc_auc_score

from fourtop.report.plots import MACROS

SAMPLES = ["tttt", "ttW", "ttZ", "ttH", "tttt_eft"]
QUICK = '\n[training]\nepochs = 2\n[fit]\ncoefficients = ["ctt"]\n'


def results_of(out):
    return json.loads((out / "results.json").read_text())


def redone(done):
    return [line[:20].strip() for line in done.stderr.splitlines() if "up to date" not in line]


@pytest.fixture(scope="module")
def example(tmp_path_factory, fourtop):
    folder = tmp_path_factory.mktemp("cli") / 'l\'été "50%" [1]'
    fourtop("init", folder)
    done = fourtop("run", folder / "analysis.toml", "--out", folder / "out")
    return folder, done


@pytest.fixture(scope="module")
def quick_run(tmp_path_factory, fourtop):
    folder = tmp_path_factory.mktemp("quick")
    fourtop("init", folder)
    with (folder / "analysis.toml").open("a") as file:
        file.write(QUICK)
    fourtop("run", folder / "analysis.toml", "--out", folder / "out", "--threads", 2)
    return folder


@pytest.fixture
def quick(quick_run, tmp_path, fourtop):
    """A copy of a finished short run, and a function that runs a command in it."""
    folder = shutil.copytree(quick_run, tmp_path / "copy")

    def run(command, *more, change=("", ""), **options):
        path = folder / "analysis.toml"
        path.write_text(path.read_text().replace(*change))
        return fourtop(command, path, "--out", folder / "out", *more, **options)

    return folder, run


def test_the_example_gives_sound_results(example):
    folder, done = example
    results = results_of(folder / "out")
    tagger = results["taggers"]["hgnn"]
    assert list(results["yields"]) == SAMPLES
    assert tagger["parameters"] == 55_489
    assert tagger["auc"] > 0.848 - 0.005  # the plain PyTorch network, less its error
    assert 2 < tagger["significance"]["140"] < tagger["significance"]["1000"]
    assert tagger["significance"]["140"] < tagger["counting"]["140"]["asimov"]
    assert sum(b["signal"] for b in tagger["bins"]) == pytest.approx(results["yields"]["tttt"])
    for name in ("ctt", "cQQ1", "cQt1", "cQt8"):
        (wide,), (narrow,) = tagger["limits"]["140"][name], tagger["limits_68"]["140"][name]
        (later,) = tagger["limits"]["3000"][name]
        assert wide[0] < narrow[0] < 0 < narrow[1] < wide[1]
        assert wide[0] < later[0] < 0 < later[1] < wide[1]
    ends = np.ravel(tagger["limits"]["3000"]["ctHRe"])
    assert len(ends) == 4
    assert ends + ends[::-1] == pytest.approx(2 / 0.061, 1e-3)
    assert f"AUC {tagger['auc']:.3f}" in done.stdout
    assert "Non-prompt and charge-flip" in done.stdout
    assert redone(done) == [*(f"select {name}" for name in SAMPLES), "train hgnn", "fit", "plot"]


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
    assert "SR3l: Z veto" in fourtop("cutflow", example[0] / "tttt.root").stdout


@pytest.mark.parametrize(
    ("macro", "plot"), [("roc", "roc"), ("scores", "scores_hgnn"), ("scan", "scan_hgnn")]
)
def test_a_macro_runs_alone(quick, macro, plot):
    folder, _ = quick
    made = folder / "out" / "plots" / f"{plot}.png"
    drawn_by_the_run = made.read_bytes()
    shutil.rmtree(made.parent)
    command = ["root", "-l", "-b", "-q", f'{MACROS / macro}.C("out")']
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    assert made.read_bytes() == drawn_by_the_run
    assert made.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_a_second_run_redoes_only_what_changed(quick):
    folder, run = quick
    before = results_of(folder / "out")
    assert redone(run("run")) == []
    assert redone(run("run", change=("140, 1000, 3000", "280"))) == ["fit", "plot"]
    assert results_of(folder / "out")["yields"]["ttW"] == pytest.approx(2 * before["yields"]["ttW"])
    assert redone(run("run", change=("350.5", "400"))) == ["train hgnn", "fit", "plot"]
    os.utime(folder / "ttZ.root")
    assert redone(run("run"))[:2] == ["select ttZ", "train hgnn"]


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


def test_the_holdout_split_scales_its_test_events_up(quick):
    folder, run = quick
    run("run", change=("[training]", '[split]\nmethod = "holdout"\n[training]'))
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
    assert "times the signal's yield" in run("fit", change=("28.81", "288.1")).stdout
    looser = ("[training]", "[selection]\nsr3l_jets_min = 2\n[training]")
    assert "complete for your sr3l_jets_min" in run("run", change=looser).stdout


def test_the_python_in_the_docs_runs(quick):
    pages = sorted((Path(__file__).parents[1] / "docs").glob("*.md"))
    snippets = [
        s for page in pages for s in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
    ]
    assert len(snippets) >= 3
    subprocess.run([sys.executable, "-c", "\n".join(snippets)], cwd=quick[0], check=True)
