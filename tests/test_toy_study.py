"""Whole runs on toy events, in which an operator hardens the leptons and leaves the jets alone."""

import copy
import shutil

import numpy as np
import pytest
import uproot

from fourtop.errors import ConfigError
from fourtop.output.exports.stored import StoredLikelihood
from fourtop.output.report import terminal
from support import delphes, new_physics, physics, studies
from support.runs import results_of

ANALYSIS = (
    "luminosities = [140]\n"
    + studies.table("tttt", "signal")
    + studies.table("others", "background", cross_section=10)
    + studies.table("eft", "morphing", "weights = [{}, { ctt = 1 }, { ctt = -1 }]")
    + "[network]\nmembers = 1\nwidth = 16\ndepth = 1\n[training]\nepochs = 8\nbatch_size = 32\n"
    + "[split]\nfolds = 2\nvalidation_share = 0.25\n"
    + "[systematics]\njet_energy_scale = 0.05\n"
    + '[fit]\ncoefficients = ["ctt"]\ntoys = 200\nmass_cuts = []\n'
)


def operator_events():
    made = new_physics.events(2500, 2, 9)
    for event in made:
        hardest = max((x["PT"] for x in event["Electron"] + event["Muon"]), default=0)
        amplitude = min(hardest / 130, 1.5) ** 3
        event["Weight"] = [{"Weight": 1 + 0.1 * c + (amplitude * c) ** 2} for c in (0, 1, -1)]
    return made


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    events = {"tttt": new_physics.events(2500, 0, 9), "others": new_physics.events(8000, 1, 5)}
    for name, own in (events | {"eft": operator_events()}).items():
        delphes.write(folder / f"{name}.root", own, new_physics.COLLECTIONS)
    studies.run(folder, ANALYSIS)
    return folder, results_of(folder / "out")["taggers"]["hgnn"], events


@pytest.fixture
def again(first, tmp_path):
    """Runs a changed analysis in a copy of the first run, and gives the tagger's results."""
    shutil.copytree(first[0], tmp_path, dirs_exist_ok=True)

    def run(more="", change=("", "")):
        studies.run(tmp_path, ANALYSIS.replace(*change) + more)
        return results_of(tmp_path / "out")["taggers"]["hgnn"]

    return run


def test_the_learned_axis_beats_ht_which_cannot_see_this_operator(first, again):
    by_ht = again("ht_edges = [450, 650]\n")
    assert {edge for row in by_ht["bins"] for edge in row["ht"]} == {0, 450, 650, None}
    learned, plain = (np.ptp(tagger["limits"]["140"]["ctt"]) for tagger in (first[1], by_ht))
    assert learned < 0.8 * plain


def test_the_jet_scale_reaches_the_templates_and_the_results(first, again):
    folder, tagger, events = first

    def selected(factor):
        scaled = copy.deepcopy(events["others"])
        for jet in (jet for event in scaled for jet in event["Jet"]):
            jet["PT"] *= factor
        return sum(bool(physics.cms_region(event)) for event in scaled)

    templates = StoredLikelihood.load(folder / "out/likelihoods/hgnn.json").templates
    parts = [row for part in templates.backgrounds for row in templates.shapes_of(part)]
    shift = sum((up - down).sum() for name, up, down in parts if name == "jet energy scale")
    wanted = (selected(1.05) - selected(0.95)) / selected(1)
    assert shift / templates.background.sum() == pytest.approx(wanted, 0.05)
    without = again(change=("jet_energy_scale = 0.05", "jet_energy_scale = 0"))
    assert tagger["significance"]["140"] < 0.995 * without["significance"]["140"]


def test_the_eft_terms_and_the_signals_statistics_loosen_the_limit(first, again):
    def found(tagger):
        return np.ptp(tagger["methods"]["wilks"]["limits"]["140"]["ctt"]), tagger["significance"]

    usual, exact = found(first[1]), found(again("eft_uncertainty = 0\n"))
    assert exact[0] < 0.99 * usual[0]
    assert exact[1] == pytest.approx(usual[1])
    assert found(again("signal_statistics = false\n"))[0] < 0.995 * usual[0]


def test_limits_have_bands_about_them_and_figures_have_their_thresholds(first):
    folder, tagger, _ = first
    ((_, end),), bands = tagger["limits"]["140"]["ctt"], tagger["bands"]["140"]["ctt"]["upper"]
    assert bands == sorted(bands)
    assert bands[1] < end < bands[3]
    with uproot.open(folder / "out/histograms.root") as file:
        scan = file["scan/hgnn/ctt/140"].values()
        line = file["levels/scan/hgnn/ctt/140/95"].values()
    assert np.interp(end, *scan) == pytest.approx(np.interp(end, *line), 0.02)
    assert np.ptp(line[1]) > 0.3


def test_atlas_is_drawn_only_at_its_energy(first, again, tmp_path):
    again("[simulation]\nenergy = 14000\n")
    for folder, wanted in ((first[0], True), (tmp_path, False)):
        with uproot.open(folder / "out/histograms.root") as file:
            assert ("limits/summary/ATLAS/ctt" in file) == wanted
            assert "ttZ" in file["lacking"]


def test_counts_belong_to_the_bins_of_one_training(first, again):
    counts = [round(row["signal"] + row["background"]) for row in first[1]["bins"]]
    data = f"[data]\nluminosity = 140\ncounts = {{ hgnn = {counts} }}\n"
    assert again(data)["observed"]["signal_strength"]["140"]["value"] == pytest.approx(1, abs=0.1)
    named = data + f'bins = {{ hgnn = "{first[1]["bins_id"]}" }}\n'
    for table in (data, named):
        with pytest.raises(ConfigError, match="may be the counts of other bins"):
            again(table, ("luminosities", "seed = 5\nluminosities"))


@pytest.mark.parametrize("share", [0, 0.03])
def test_data_that_the_model_does_not_fit_give_no_result(first, again, tmp_path, capsys, share):
    expected = np.array([row["signal"] + row["background"] for row in first[1]["bins"]])
    counts = (share * expected).round().astype(int).tolist()
    found = again(f"[data]\nluminosity = 140\ncounts = {{ hgnn = {counts} }}\n")["observed"]
    goodness = found["goodness_of_fit"]["140"]
    assert (goodness["events"], goodness["expected"]) == pytest.approx((sum(counts), sum(expected)))
    assert goodness["p_value"] < 1e-3
    assert found["limits"]["140"]["ctt"] is None is found["significance"]["140"]
    terminal.print_results(tmp_path / "out/results.json")
    assert "does not fit the data" in " ".join(capsys.readouterr().out.split())


def test_a_template_has_a_row_and_one_event_in_a_bin_is_allowed(again, tmp_path, capsys):
    again("effective_background_min = 1\n[templates.fakes]\nrates = [0.1]\nuncertainty = 0.3\n")
    terminal.print_results(tmp_path / "out/results.json")
    (row,) = (x for x in capsys.readouterr().out.splitlines() if x.startswith("fakes"))
    assert "14.0" in row
