"""Studies that no preset knows, on toy events: other coefficients, signals and regions."""

import json
import shutil

import numpy as np
import pytest
import uproot
from sklearn.metrics import roc_auc_score

from fourtop.config import CoefficientSettings
from fourtop.errors import FourtopError
from fourtop.output.exports import pyhf_json
from fourtop.output.exports.channel import Channel
from fourtop.output.exports.files import export_again
from fourtop.output.exports.stored import StoredLikelihood
from fourtop.theory.morphing import choose_points
from fourtop.training.scores import Scores
from support import delphes, new_physics, physics, pyhf_fits, studies
from support import templates as models
from support.runs import results_of

POINTS = [{}, {"g": 1}, {"g": -1}, {"g": 3}]
WEIGHTS = f"weights = {new_physics.as_toml(POINTS)}\n"
# Each has its role, its jets, its cross section, and the growth of its amplitude with g.
SAMPLES = {
    "stops": ("signal", 9, 1.0, 0.5),
    "gluinos": ("signal", 8, 0.5, -0.3),
    "vees": ("background", 5, 10, 0.05),
    "zeds": ("background", 4, 10, 0),
}
KEYS = {
    "stops": WEIGHTS + 'label = "top squarks"',
    "gluinos": WEIGHTS + "uncertainty = 0.4",
    "vees": WEIGHTS + 'uncertainty = "free"',
    "zeds": 'uncertainty = "free"\nscaling = { g = 0.02, "g^2" = 0.01 }',
}
ANALYSIS = (
    'taggers = []\n[coefficients.g]\nlabel = "g_{X}"\n'
    + "".join(studies.table(name, own[0], KEYS[name], own[2]) for name, own in SAMPLES.items())
    + '[selection]\nonly = ["SR2l", "SR3l", "CR"]\n'
    + '[selection.regions.CR]\nrole = "control"\nleptons_min = 2\njets_max = 5\n'
    + 'cut = "met_pt > 10"\nbins = { n_jets = [1, 3, 5] }\n'
    + "[network]\nmembers = 1\nwidth = 16\ndepth = 1\n[training]\nepochs = 3\nbatch_size = 32\n"
    + "[split]\nfolds = 2\nvalidation_share = 0.25\n[fit]\ntoys = 200\nmass_cuts = []\n"
)
WITH_TAGGER = "taggers = []", ""
WITHOUT_SCANS = "[fit]", "[fit]\ncoefficients = []"


def rate(event, growth, g):
    return (1 + growth * g * sum(jet["PT"] for jet in event["Jet"]) / 600) ** 2


def region(event):
    jets, leptons = physics.cms_objects(event)
    if (found := physics.cms_region(event)) in ("SR2l", "SR3l"):
        return found
    if len(leptons) >= 2 and 1 <= len(jets) <= 5 and physics.met_of(event).pt > 10:
        return f"CR{(len(jets) - 1) // 2}"
    return None


@pytest.fixture(scope="module")
def first(tmp_path_factory, fourtop):
    """The folder, the results, and for each sample a function from g to its events in each bin."""
    folder, yields = tmp_path_factory.mktemp("own"), {}
    for seed, (name, (_, jets, size, growth)) in enumerate(SAMPLES.items()):
        events = new_physics.events(1500 if jets > 6 else 4000, seed, jets)
        for event in events:
            event["Weight"] = [{"Weight": rate(event, growth, p.get("g", 0))} for p in POINTS]
        delphes.write(folder / f"{name}.root", events, new_physics.COLLECTIONS)
        bins = np.equal.outer(
            ["SR2l", "SR3l", "CR0", "CR1", "CR2"], [str(region(e)) for e in events]
        )
        shares = 140 * size / len(events) * bins
        yields[name] = lambda g, x=shares, own=events, a=growth: x @ [rate(e, a, g) for e in own]
    (folder / "a.toml").write_text(ANALYSIS)
    fourtop("run", folder / "a.toml", "--out", folder / "out", without=["torch"])
    return folder, results_of(folder / "out"), yields


@pytest.fixture
def again(first, tmp_path):
    """Runs a changed analysis in a copy of the first run, and gives its one tagger's results."""
    shutil.copytree(first[0], tmp_path, dirs_exist_ok=True)

    def run(more="", *changes):
        text = ANALYSIS
        for change in changes:
            text = text.replace(*change)
        studies.run(tmp_path, text + more)
        (found,) = results_of(tmp_path / "out")["taggers"].values()
        return found

    return run


def test_the_regions_are_the_bins_and_each_process_has_its_own_polynomial(first):
    folder, results, yields = first
    assert [row["channel"] for row in results["taggers"]["cuts"]["bins"]] == [
        "SR2l",
        "SR3l",
        *["CR"] * 3,
    ]
    path = folder / "out/exports/cuts/expected/polynomials.json"
    terms = json.loads(path.read_text())["groups"]["g"]["terms"]
    for name, at in yields.items():
        found = sum(
            2.5 ** term["powers"].get("g", 0) * np.array(term["events"][name]) for term in terms
        )
        assert found == pytest.approx(at(2.5) * (1.1125 if name == "zeds" else 1), 1e-4)


@pytest.mark.parametrize("changes", [[], [WITH_TAGGER]], ids=["cuts", "hgnn"])
def test_pyhf_agrees_with_free_rates_and_a_background_that_responds(again, tmp_path, changes):
    found = again("", *changes)
    (stored,) = tmp_path.glob(f"out/likelihoods/{'hgnn' if changes else 'cuts'}.json")

    def workspace(g):
        export_again(stored, tmp_path / str(g), {"g": g}, None, observed=False)
        return json.loads((tmp_path / f"{g}/pyhf.json").read_text())

    standard = workspace(0)
    modifiers = (m for sample in standard["channels"][0]["samples"] for m in sample["modifiers"])
    assert {m["name"] for m in modifiers if m["type"] == "normfactor"} == {
        "mu",
        "vees_rate",
        "zeds_rate",
    }
    best = pyhf_fits.twice_nll(standard, 1)
    significance = (pyhf_fits.twice_nll(standard, 0) - best) ** 0.5
    assert significance == pytest.approx(found["significance"]["140"], 0.01)
    ends = np.ravel(found["methods"]["wilks"]["limits"]["140"]["g"])
    assert [pyhf_fits.twice_nll(workspace(g), 1) - best for g in ends] == pytest.approx(
        [3.84] * 2, 0.01
    )
    assert "zeds_rate rateParam" in (tmp_path / "0/datacard.txt").read_text()


def test_the_signals_keep_their_names_everywhere(first):
    out, results = first[0] / "out", first[1]
    assert results["signal"]["label"] == "top squarks + gluinos"
    assert results["signal"]["cross_section"] == pytest.approx(1.5)
    for name in ("report.html", "tables/yields.tex", "exports/hepdata/submission.yaml"):
        assert "top squarks" in (out / name).read_text()
    with uproot.open(out / "histograms.root") as file:
        texts = [str(getattr(file[key], "all_members", {}).get("fTitle")) for key in file]
    written = [p for p in out.rglob("*") if p.suffix in (".tex", ".txt", ".yaml")]
    texts += [path.read_text().replace("None is named tttt", "") for path in written]
    assert not [
        text for text in texts if any(word in text for word in ("four top", "tttt", "TOP", "ctt"))
    ]
    assert {"bins_cuts.png", "scan_cuts.png"} <= {path.name for path in out.glob("plots/*")}


def test_a_preset_under_another_name_gives_the_same_limits(first, again):
    renames = [('{"g" =', "{ctt ="), ('g = 0.02, "g^2"', 'ctt = 0.02, "ctt^2"'), ("s.g]", "s.ctt]")]
    preset, own = again("", *renames), first[1]["taggers"]["cuts"]
    assert preset["limits"]["140"] == {"ctt": own["limits"]["140"]["g"]}
    assert preset["bands"]["140"]["ctt"] == own["bands"]["140"]["g"]


def test_a_control_region_is_neither_trained_on_nor_in_the_auc(first, again, tmp_path):
    with_control, yields = again("", WITH_TAGGER, WITHOUT_SCANS), first[2]
    scores = Scores.load(tmp_path / "out/scores/hgnn.root").samples
    sizes = [len(scores[name]) for name in SAMPLES]
    weights = np.repeat([yields[name](0)[:2].sum() for name in SAMPLES] / np.array(sizes), sizes)
    every = np.concatenate([scores[name]["score"] for name in SAMPLES])
    auc = roc_auc_score(np.repeat([1, 1, 0, 0], sizes), every, sample_weight=weights)
    assert with_control["auc"] == pytest.approx(auc, 1e-6)
    control = [row["background"] for row in with_control["bins"] if row.get("channel") == "CR"]
    assert control == pytest.approx((yields["vees"](0) + yields["zeds"](0))[2:], 1e-6)
    without = again("", WITH_TAGGER, WITHOUT_SCANS, (', "CR"]', "]"))
    assert without["auc"] == with_control["auc"]
    factors = (each["fit"]["140"]["normalisations"]["vees"] for each in (with_control, without))
    assert next(factors)["error"] < 0.7 * next(factors)["error"]


def test_counts_by_region_give_back_the_factors_that_made_them(first, again):
    factors = {"stops": 1, "gluinos": 1, "vees": 1.4, "zeds": 0.8}
    counts = (
        sum(200 * factors[name] * at(0) for name, at in first[2].items())
        .round()
        .astype(int)
        .tolist()
    )
    data = "[data]\nluminosity = 28_000\n[data.counts]\n"
    data += f"SR2l = {counts[0]}\nSR3l = {counts[1]}\nCR = {counts[2:]}"
    found = again(data, WITHOUT_SCANS)
    fitted = found["observed"]["fit"]["28000"]["normalisations"]
    assert [fitted[name]["value"] for name in ("vees", "zeds")] == pytest.approx([1.4, 0.8], 0.01)
    limit = found["upper_limit"]["observed"]
    assert limit["observed"] > limit["expected"][2]  # The data have the signal, and those lack it.
    with pytest.raises(
        FourtopError, match=r"data.counts.CR: has 4 counts, and the region has 3 bins"
    ):
        again(data.replace("CR = [", "CR = [1, "))


FAKES = '[templates.fakes]\nrates = [0.05]\nlike = ["zeds"]\nuncertainty = 0\n'


@pytest.mark.parametrize("given", [0.6, [0.1, 0, 0.5]], ids=["whole", "by bin"])
def test_a_template_in_a_control_region_is_not_taken_for_a_free_background(first, again, given):
    """Were the template absent there, `vees` and `zeds` would grow to fill its place."""
    luminosity, like = 28_000, first[2]["zeds"](0)
    control = given if isinstance(given, list) else given * like[2:] / like[2:].sum()
    fakes = np.r_[0.05 * like[:2] / like[:2].sum(), control]
    simulated = sum(at(0) for at in first[2].values()) / 140
    counts = np.round(luminosity * (simulated + fakes)).astype(int).tolist()
    data = f"[data]\nluminosity = {luminosity}\n[data.counts]\n"
    data += f"SR2l = {counts[0]}\nSR3l = {counts[1]}\nCR = {counts[2:]}"
    found = again(f"{FAKES}control_rates = {{ CR = {given} }}\n{data}", WITHOUT_SCANS)
    fit = found["observed"]["fit"]["28000"]
    assert fit["fitted"]["fakes"] == pytest.approx(luminosity * fakes, 1e-3)
    assert [fit["normalisations"][n]["value"] for n in ("vees", "zeds")] == pytest.approx(
        [1, 1], 0.01
    )


@pytest.mark.parametrize(
    ("rates", "message"),
    [
        ("", ": give its rate in CR, in fb, or 0 where it is absent"),
        ("CR = [1, 2]", ".CR: has 2 rates, and the region has 3 bins"),
        ("CR = 0, SR2l = 1", r": 'SR2l' is not a control region \(CR\)"),
    ],
)
def test_a_template_needs_its_rate_in_each_control_region(again, rates, message):
    with pytest.raises(FourtopError, match=f"templates.fakes.control_rates{message}"):
        again(f"{FAKES}control_rates = {{ {rates} }}")


def test_a_lepton_scale_is_a_nuisance_that_shrinks_in_a_projection(first, again, tmp_path):
    tables = '[systematics.objects.muons]\nof = "muons"\nscale = 0.2\n'

    def change(luminosity):
        target = tmp_path / str(luminosity)
        export_again(tmp_path / "out/likelihoods/cuts.json", target, {}, luminosity, False)
        samples = json.loads((target / "pyhf.json").read_text())["channels"][0]["samples"]
        (sample,) = (each for each in samples if each["name"] == "stops")
        found = {m["name"]: m["data"] for m in sample["modifiers"]}
        rate = found["signal_rate"]["hi"] - 1
        return np.abs(np.divide(found["muons"]["hi_data"], sample["data"]) - 1).max(), rate

    tables += "[systematics.projection]\nfrom_luminosity = 140\nfloor = 0.2\n"
    again(tables + 'floors = { "signal rate" = 0.5 }', WITHOUT_SCANS)
    today, later = change(140), change(16 * 140)
    assert today[0] > 0.005
    assert np.divide(later, today) == pytest.approx([0.25, 0.5])


def test_twenty_coefficients(tmp_path):
    names, rng = [f"c{index}" for index in range(20)], np.random.default_rng(0)
    points = choose_points([CoefficientSettings().coefficient(name) for name in names])
    assert len(points) == 231 + 2
    values = np.array([[1, *(point.get(name, 0) for name in names)] for point in points])
    events = new_physics.events(600, 0, 9)
    amplitudes = rng.normal(0, [1, *np.linspace(0.2, 1, 20)], (len(events), 3, 21))
    for event, own in zip(events, amplitudes, strict=True):
        weights = 1 + ((own @ values.T) ** 2).sum(axis=0)
        event["Weight"] = [{"Weight": weight} for weight in weights / weights[0]]
    delphes.write(tmp_path / "x.root", events)
    delphes.write(tmp_path / "b.root", new_physics.events(1500, 1, 6))
    text = "taggers = []\n" + "".join(f"[coefficients.{name}]\n" for name in names)
    text += studies.table("x", "signal", f"weights = {new_physics.as_toml(points)}")
    text += studies.table("b", "background") + '[selection]\nonly = ["SR2l", "SR3l"]\n'
    text += '[fit]\ncoefficients = ["c0", "c3", "c19"]\nplanes = [["c3", "c19"]]\ntoys = 200\n'
    studies.run(tmp_path, text)
    limits = results_of(tmp_path / "out")["taggers"]["cuts"]["limits"]["140"]
    assert np.ptp(limits["c0"]) / np.ptp(limits["c19"]) == pytest.approx(5, 0.25)
    contours = json.loads((tmp_path / "out/contours.json").read_text())
    assert list(contours["taggers"]["cuts"]["expected"]["likelihood"]["140"]) == ["c3,c19"]

    templates = StoredLikelihood.load(tmp_path / "out/likelihoods/cuts.json").templates
    likelihood, point = models.likelihood(templates, names), rng.normal(0, 0.5, 20)
    wanted = [
        (1 + np.sum((a @ [1, *point]) ** 2)) / (1 + a[:, 0] @ a[:, 0]) / len(events)
        for event, a in zip(events, amplitudes, strict=True)
        if physics.cms_region(event) in ("SR2l", "SR3l")
    ]
    assert likelihood.model.signal_rates(templates, point).sum() == pytest.approx(sum(wanted), 1e-4)
    channel = Channel(templates, 140, templates.asimov(140))
    standard, there = (
        pyhf_fits.twice_nll(pyhf_json.workspace(channel, likelihood.model.point(x)), 1)
        for x in (0 * point, point)
    )
    assert likelihood.deviance([point])[0] == pytest.approx(there - standard, 0.01)
