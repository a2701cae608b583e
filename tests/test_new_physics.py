"""Every study of the BSM paper in one run, on toy events whose amplitudes are known."""

import json
import subprocess
import sys

import numpy as np
import pytest
import uproot
from sklearn.metrics import roc_auc_score

from fourtop.training.scores import Scores
from support import delphes, new_physics, physics, pyhf_fits

MORE = """
[fit]
effective_morphing_min = 10
[hhat]
ht_min = 300
[scalar]
widths = [0.07, 0.1]
[two_higgs]
tan_beta = [0.2, 0.5, 1, 2]
constraints = "other searches.csv"
[data]
luminosity = 20
files = ["data.root"]
blind = false
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory, fourtop):
    folder = tmp_path_factory.mktemp("new physics")
    delphes.write(folder / "data.root", new_physics.events(430, 11, 5))
    (folder / "other searches.csv").write_text("mass,tan_beta,allowed\n600,1,1\n700,2,0\n")
    path, events = new_physics.write_analysis(folder, MORE)
    done = fourtop("run", path, "--out", folder / "out")
    assert all("%" in line for line in done.stderr.splitlines())
    results = json.loads((folder / "out/results.json").read_text())
    return folder / "out", results["taggers"]["hgnn"], events


def test_each_channel_has_its_own_models_bins_and_auc(run):
    out, tagger, events = run
    scores = Scores.load(out / "scores/hgnn.root").samples
    for index, (name, found) in enumerate(tagger["channels"].items()):
        own = [scores[s]["score"][scores[s]["fold"] // 2 == index] for s in ("tttt", "ttH")]
        counts = [[physics.bsm_region(e) for e in events[s]].count(name) for s in ("tttt", "ttH")]
        assert list(map(len, own)) == counts
        auc = roc_auc_score(np.repeat([1, 0], counts), np.concatenate(own))
        assert found["auc"] == pytest.approx(auc)
        in_bins = sum(row["signal"] for row in tagger["bins"] if row["channel"] == name)
        assert in_bins == pytest.approx(140 * counts[0] / len(events["tttt"]))
        profiled = [count["profiled"] for count in found["counting"]["140"].values()]
        significances = [each["significance"] for each in profiled]
        assert significances == sorted(significances, reverse=True)
        assert found["likelihood"]["140"]["significance"] < tagger["significance"]["140"]


def test_the_reach_is_the_cross_section_that_pyhf_finds_significant(run):
    out, tagger, _ = run
    workspace = json.loads((out / "exports/hgnn/expected/pyhf.json").read_text())
    kept = [row["channel"] == "3L" for row in tagger["bins"]]

    def only_3l(value):
        if isinstance(value, dict):
            return {key: only_3l(item) for key, item in value.items()}
        if isinstance(value, list) and len(value) == len(kept) and not isinstance(value[0], dict):
            return np.array(value)[kept].tolist()
        return list(map(only_3l, value)) if isinstance(value, list) else value

    workspace = only_3l(workspace)
    strength = tagger["channels"]["3L"]["likelihood"]["140"]["reach"]["3"]  # the SM's is 1 fb
    signal, data = workspace["channels"][0]["samples"][0]["data"], workspace["observations"][0]
    data["data"] = (data["data"] + (strength - 1) * np.array(signal)).tolist()
    deviance = pyhf_fits.twice_nll(workspace, 0) - pyhf_fits.twice_nll(workspace, None)
    assert deviance == pytest.approx(9, 0.01)


@pytest.mark.parametrize("name", ["hhat/140", "scalar/odd-500-3000", "scalar/even-800-observed"])
def test_pyhf_has_its_limit_within_two_per_cent_of_ours(run, name):
    workspace = json.loads((run[0] / f"exports/hgnn/{name}.json").read_text())
    below, above = (pyhf_fits.cls(workspace, strength)[1] for strength in (0.98, 1.02))
    assert below > 0.05 > above


def test_the_terms_cross_sections_are_those_of_the_amplitudes(run):
    out, tagger, events = run
    masses = np.array([2 * event["Particle"][0]["E"] for event in events["heavy"]])

    def added(coupling):
        point = {"MS": 500, "WS": 50, "xiA": coupling}
        return new_physics.squared(point, masses, 0) - new_physics.squared({}, masses, 0)

    (point,) = (
        p
        for p in tagger["scalar"]["points"]
        if (p["parity"], p["mass"], p["width"]) == ("odd", 500, 0.1)
    )
    resonance = added(2**0.5) / 2 - added(1)
    assert point["cross_sections"]["resonance"][0] == pytest.approx(resonance.mean(), 1e-4)
    assert point["cross_sections"]["interference"][0] == pytest.approx(
        (added(1) - resonance).mean(), 1e-3
    )
    limits = point["limits"]["140"]
    coupling = limits["coupling"]["expected"]
    assert coupling == sorted(coupling)
    assert limits["cross_section"]["expected"][2] == pytest.approx(
        coupling[2] ** 4 * resonance.mean(), 1e-4
    )
    assert limits["coupling_without_interference"]["expected"][2] > coupling[2]
    with (out / "histograms.root").open("rb") as stream, uproot.open(stream) as file:
        heights, edges = file["top_pairs/odd/500/10/resonance"].to_numpy()
    wanted = np.histogram(masses, edges, weights=resonance / len(masses))[0]
    np.testing.assert_allclose(heights * np.diff(edges), wanted, atol=1e-4 * wanted.max())


def test_hhat_grows_more_significant_and_its_tagger_has_learned(run):
    found = run[1]["hhat"]
    profiled, needed = found["significance"]["140"]["profiled"], found["luminosity_for_evidence"]
    assert profiled == sorted(profiled)
    assert [z > 3 for z in profiled] == [(x or np.inf) < 140 for x in needed["profiled"]]
    counted = np.array(found["significance"]["3000"]["counting"])
    assert needed["counting"] == pytest.approx(3000 * (3 / counted) ** 2)
    assert found["auc"] > 0.5 + 5 * found["auc_error"]


def test_the_2hdm_is_excluded_where_its_points_are(run):
    out, tagger, _ = run
    found = tagger["two_higgs"]
    both = next(row for row in found["exclusions"] if (row["scalars"], row["mass"]) == ("HA", 500))
    edge = both["excluded_below"]["observed"]["observed"]
    assert both["tested"][0] == 0.5 < edge
    for point in (p for p in found["points"] if p["mass"] == 500 and p["cls"]["observed"]):
        assert (point["cls"]["observed"]["observed"] < 0.05) == (point["tan_beta"] <= edge)
    assert len(list(out.glob("exports/hgnn/two_higgs/*.slha"))) == len(found["points"]) == 8


def test_every_figure_is_on_the_page(run):
    drawn = {path.stem for path in run[0].glob("plots/*.png")}
    wanted = "shapes_3L planes_2SSDL roc_channels roc_hhat hhat_hgnn top_pairs_even roc_scalar_hgnn"
    wanted += " scalar_coupling_hgnn_3000 scalar_cross_section_hgnn_observed two_higgs_hgnn"
    assert set(wanted.split()) <= drawn
    page = (run[0] / "report.html").read_text()
    assert {name for name in drawn if f'<figure id="{name}"' not in page} == set()


def test_the_scalars_tagger_scores_other_files_at_a_mass(run, fourtop):
    out = run[0]
    arguments = (
        "score",
        out / "models/scalar.safetensors",
        out / "../tttt.root",
        "--out",
        out / "../s",
    )
    assert "needs --mass" in fourtop(*arguments, fails=True).stderr
    fourtop(*arguments, "--mass", 800)
    with (out / "../s").open("rb") as stream, uproot.open(stream) as file:
        rows = file["Scores"].arrays(library="np")
    light, heavy = (
        Scores.load(out / f"scores/scalar-{m}.root").samples["tttt"] for m in (500, 800)
    )
    np.testing.assert_allclose(rows["score"][rows["key"].argsort()], heavy["score"], atol=1e-6)
    assert np.abs(light["score"] - heavy["score"]).max() > 0.02


def test_a_define_sends_each_event_to_its_channels_models(run):
    script = """
from fourtop.rdataframe import ROOT, define_score
frame = define_score(ROOT.RDataFrame("Delphes", "../tttt.root"), "s", "models/hgnn.safetensors")
print(sorted(frame.Filter("s >= 0").AsNumpy(["s"])["s"].tolist()))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=run[0], capture_output=True, check=True
    )
    stored = Scores.load(run[0] / "scores/hgnn.root").samples["tttt"]["score"]
    np.testing.assert_allclose(json.loads(done.stdout), np.sort(stored), atol=1e-5)
