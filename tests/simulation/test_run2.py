"""The Run 2 detector, and the processes that stand for its mistakes."""

import re

import awkward as ak
import numpy as np
import pytest

from fourtop.presets.detectors import detector_cards

pytestmark = pytest.mark.generators

ANALYSIS = """\
[simulation]
detector = "run2"
[samples.ttW]
role = "background"
process = "ttW"
events = 800
sampling = "plain"
[samples.flips]
role = "background"
process = "flips"
events = 300
sampling = "plain"
[samples.nonprompt]
role = "background"
process = "nonprompt"
events = 200
"""


@pytest.fixture(scope="module")
def samples(simulate):
    return simulate(ANALYSIS)


def tight(simulated, kind):
    fields = "PT", "Eta", "Phi", "Charge", "IsolationVar"
    leptons = ak.zip({field: simulated.leaves[f"{kind}.{field}"] for field in fields})
    return leptons[leptons.IsolationVar < 0.3]


def test_the_working_points_are_nested_and_have_their_efficiencies(samples):
    leaves = samples["ttW"].leaves
    central = abs(leaves["Jet.Eta"]) < 2.5
    tags, flavours = (
        ak.to_numpy(ak.flatten(leaves[f"Jet.{k}"][central])) for k in ("BTag", "Flavor")
    )
    assert set(tags) == {0, 0b010, 0b011, 0b111}
    pt = ak.to_numpy(ak.flatten(leaves["Jet.PT"][central]))
    medium = {  # from Delphes' CMS card
        5: 0.85 * np.tanh(0.0025 * pt) * 25 / (1 + 0.063 * pt),
        4: 0.25 * np.tanh(0.018 * pt) / (1 + 0.0013 * pt),
    }
    for flavour, factors in [(5, [1, 3.7, 0.42]), (4, [1, 5.7, 0.16])]:
        jets = flavours == flavour
        odds = np.outer(factors, medium[flavour][jets] / (1 - medium[flavour][jets]))
        wanted = np.mean(odds / (1 + odds), axis=1)
        shares = [np.mean(tags[jets] >> bit & 1) for bit in range(3)]
        assert shares == pytest.approx(wanted, abs=2 / np.sqrt(jets.sum()))


def test_one_cut_tells_tight_leptons_from_loose_ones(samples):
    for kind, largest in (("Electron", 0.12), ("Muon", 0.16)):
        values = ak.to_numpy(ak.flatten(samples["ttW"].leaves[f"{kind}.IsolationVar"]))
        assert not np.any((values > largest) & (values < 0.299))
        assert values.max() <= 0.4
        assert 0.4 < np.mean(values <= largest) < 0.95


def test_events_with_extra_b_quarks_weigh_more(samples):
    ratios = samples["ttW"].fb / samples["ttW"].fb.min()
    assert set(ratios.round(3)) == {1, 1.7}
    b_jets = ak.to_numpy(ak.sum(samples["ttW"].leaves["Jet.Flavor"] == 5, axis=1))
    assert b_jets[ratios > 1.5].mean() > b_jets.mean() + 0.3


def test_a_flip_weighs_the_chance_that_any_electron_flips(samples):
    flips, electrons = samples["flips"], tight(samples["flips"], "Electron")
    card = detector_cards("run2", flips.folder)[-2].read_text()
    rate = float(re.search(r"set FlipRate (\S+)", card)[1])
    pt = np.minimum(np.maximum(electrons.PT, 20), 200)
    chances = rate * 3e-5 * (5e-3 / 3e-5) ** (np.log10(pt / 20) / 4 + 0.3 * abs(electrons.Eta))
    steering = ak.to_numpy(flips.leaves["Event.Weight"][:, 0] / ak.sum(chances, axis=1))
    assert steering == pytest.approx((0.1086 * 2.352) ** 2, 0.04)
    charges = ak.concatenate([electrons.Charge, tight(flips, "Muon").Charge], axis=1)
    assert ak.mean(abs(ak.sum(charges[ak.num(charges) == 2], axis=1)) == 2) > 0.97


def test_every_event_of_nonprompt_has_a_tight_lepton_that_no_w_has_made(samples):
    fakes = samples["nonprompt"]
    leptons = ak.concatenate([tight(fakes, "Electron"), tight(fakes, "Muon")], axis=1)
    prompt = fakes.particles[(abs(fakes.particles.PID) > 10) & (abs(fakes.particles.PID) < 16)]
    prompt = prompt[prompt.PID % 2 == 1]
    seen, made = ak.unzip(ak.cartesian([leptons, prompt], nested=True))
    turn = np.arccos(np.cos(seen.Phi - np.arctan2(made.Py, made.Px)))
    distance = np.hypot(turn, seen.Eta - np.arcsinh(made.Pz / np.hypot(made.Px, made.Py)))
    assert len(leptons) > 25
    assert ak.mean(ak.any(ak.min(distance, axis=2) > 0.02, axis=1)) == 1
    assert fakes.record["cross_section"] * fakes.record["k_factor"] == pytest.approx(831_760)
    assert 1e-4 < fakes.record["filter_efficiency"] < 2e-3
