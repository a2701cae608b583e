"""Weighted sampling against plain sampling, and samples that ask for effective events."""

import json
import re

import awkward as ak
import numpy as np
import pytest

from support.simulated import Simulated

pytestmark = pytest.mark.generators

TTW = '[samples.{}]\nrole = "background"\nprocess = "ttW"\n{}\n'


@pytest.fixture(scope="module")
def samples(simulate):
    plain = TTW.format("plain", 'events = 2000\nsampling = "plain"')
    return simulate(plain + TTW.format("weighted", "events = 3000"))


def quantities(simulated):
    """Each is 0 for the events that its cut rejects."""
    leaves = simulated.leaves
    is_jet = (leaves["Jet.PT"] > 25) & (abs(leaves["Jet.Eta"]) < 2.5)
    jets, tags, ht = (
        ak.to_numpy(ak.sum(values[is_jet], axis=1))
        for values in (is_jet, leaves["Jet.BTag"] & 1, leaves["Jet.PT"])
    )
    leptons = ak.to_numpy(ak.num(leaves["Electron.PT"]) + ak.num(leaves["Muon.PT"]))
    has_pair = leptons >= 2
    return {
        "all": np.ones(len(jets)),
        "pair": has_pair,
        "a lepton is lost": leptons == 1,
        "no tag": tags == 0,
        "two tags": has_pair & (tags >= 2),
        "six jets": jets >= 6,
        "jets": has_pair * jets,
        "tags": has_pair * tags,
        "ht": has_pair * ht,
    }


def pulls(samples, weights):
    """Both samples have independent hard events, of which those that were dropped count as 0."""
    found, plain = {}, quantities(samples["plain"])
    for name, values in quantities(samples["weighted"]).items():
        ours, theirs = weights * values, samples["plain"].fb * plain[name]
        variance = ours @ ours - ours.sum() ** 2 / 3000 + len(theirs) * theirs.var()
        found[name] = (ours.sum() - theirs.sum()) / np.sqrt(variance + 1e-4 * theirs.sum() ** 2)
    return found


def test_weighted_events_give_the_plain_yields_and_shapes(samples):
    weights = samples["weighted"].fb
    assert pulls(samples, weights) == pytest.approx(
        dict.fromkeys(quantities(samples["plain"]), 0), abs=3.5
    )
    # The comparison can tell: the same events with equal weights fail it.
    unweighted = pulls(samples, np.full(len(weights), weights.mean()))
    assert min(unweighted[name] for name in ("pair", "two tags", "six jets", "tags")) > 6


def test_they_give_more_effective_events_with_many_jets_and_tags(samples):
    effective = {}
    for name, hard_events in (("plain", 2000), ("weighted", 3000)):
        found = quantities(samples[name])
        weights = samples[name].fb[(found["jets"] + 2 * found["tags"] >= 10) & found["two tags"]]
        effective[name] = weights.sum() ** 2 / (weights @ weights) / hard_events
    assert effective["weighted"] > 1.5 * effective["plain"]


def test_no_hard_event_is_stored_twice(samples):
    tops = samples["weighted"].particles
    momenta = ak.to_numpy(ak.firsts(tops.Pz[tops.PID == 6]))
    assert len(np.unique(momenta)) > 0.999 * len(momenta)


def test_a_sample_grows_until_it_has_its_effective_events(fourtop, simulate, tmp_path):
    text = TTW.format("x", "events = { effective = 20 }") + "[simulation]\nchunk_events = 250\n"
    text += "[selection]\nsr2l_either_jets_min = 5\n"
    made = simulate(text, tmp_path)["x"]
    found = quantities(made)
    leaves = made.leaves
    charge = ak.to_numpy(ak.sum(leaves["Electron.Charge"], 1) + ak.sum(leaves["Muon.Charge"], 1))
    leptons = ak.to_numpy(ak.num(leaves["Electron.PT"]) + ak.num(leaves["Muon.PT"]))
    jets, tags, ht = found["jets"], found["tags"], found["ht"]
    pair = (abs(charge) == 2) & (jets >= 4) & (ht > 280) & ((jets >= 5) | (tags >= 3))
    weights = made.fb * (tags >= 2) * (pair | ((leptons == 3) & (jets >= 3) & (ht > 200)))
    last = round(made.record["chunks"][-1]["stored_events"])
    whole, shorter = (w.sum() ** 2 / (w @ w) for w in (weights, weights[:-last]))
    assert whole > 0.9 * 20  # This count leaves out the Z veto.
    assert shorter < 1.1 * 20

    arguments = tmp_path / "analysis.toml", "--out", tmp_path / "out"
    assert "up to date" in fourtop("simulate", *arguments).stderr


def test_plain_chunks_are_kept_unless_weighted_ones_are_asked_for(fourtop, simulate, tmp_path):
    simulate(TTW.format("x", 'events = 50\nsampling = "plain"'), tmp_path)
    tree = (tmp_path / "out/samples/x/chunk00000.root").read_bytes()
    text = TTW.format("x", "events = 120") + TTW.format("s", "events = 10").replace(
        "background", "signal"
    )
    (tmp_path / "analysis.toml").write_text(text)
    arguments = tmp_path / "analysis.toml", "--out", tmp_path / "out"
    assert re.search(r"simulate x +due: 70 events", fourtop("plan", *arguments).stdout)
    assert "integrate s: reused" in fourtop("simulate", *arguments).stderr
    assert Simulated(tmp_path / "out/samples/x").record["sampling"] == "plain and weighted"
    assert (tmp_path / "out/samples/x/chunk00000.root").read_bytes() == tree

    simulate(TTW.format("x", 'events = 50\nsampling = "weighted"'), tmp_path)
    assert (
        json.loads((tmp_path / "out/samples/x/sample.json").read_text())["sampling"] == "weighted"
    )
