import copy

import numpy as np
import pytest

from fourtop.config import Analysis, Cuts, ObjectVariation
from fourtop.errors import DataError
from fourtop.hypotheses.smeft.paper import OBSERVABLES
from fourtop.inference.systematics import weight_variations
from fourtop.selection.event_loop import write_events
from fourtop.selection.samples import load_samples
from fourtop.selection.variations import (
    TaggedJets,
    needs_removed_events,
    tagging_efficiencies,
    varied,
)
from support import delphes, physics

EVENTS = delphes.random_events(1500, seed=3, jets=8)


def jets_times(scale):
    size = ObjectVariation(of="jets", scale=abs(scale - 1))
    return size.compiled(1 if scale > 1 else -1)


def load(folder, events, variation=None, keys=(), collections=delphes.COLLECTIONS, **tables):
    folder.mkdir(exist_ok=True)
    write_events([delphes.write(folder / "in.root", events, collections)], Cuts(), folder / "e")
    sample = {"role": "background", "files": ["x"], "cross_section": 1, "sum_of_weights": 1}
    analysis = Analysis(samples={"x": sample | dict(keys)}, **tables)
    return analysis, load_samples(analysis, {"x": folder / "e"}, variation)[0]


@pytest.mark.parametrize("scale", [0.97, 1.25])
def test_scaled_jets_move_events_between_regions_and_met_takes_the_recoil(tmp_path, scale):
    def met(event):
        jets = [jet for jet in event["Jet"] if jet["PT"] >= 20]
        recoil = (scale - 1) * sum(jet["PT"] * np.exp(1j * jet["Phi"]) for jet in jets)
        return abs(
            event["MissingET"][0]["MET"] * np.exp(1j * event["MissingET"][0]["Phi"]) - recoil
        )

    wanted = [event for event in EVENTS if physics.cms_region(event, scale=scale)]
    sample, nominal = load(tmp_path, EVENTS, jets_times(scale))[1], load(tmp_path, EVENTS)[1]
    assert len(sample.events) == len(wanted) != len(nominal.events)
    assert np.sort(sample.summary["met"]) == pytest.approx(sorted(map(met, wanted)), 1e-4)
    keys = sorted([set(sample.events.keys), set(nominal.events.keys)], key=len)
    assert keys[0] < keys[1]


def test_the_papers_observables(tmp_path):
    def observables(event):
        jets, leptons = (sorted(x, key=lambda t: -t.pt) for x in physics.cms_objects(event))
        (j1, j2, *_), (l1, l2, *_) = jets, leptons
        total, distance = sum(x.pt for x in jets + leptons), physics.delta_r
        share, met = sum(x.pt for x in leptons) / total, physics.met_of(event).pt
        return (
            j1.pt,
            j2.pt,
            l1.pt,
            l2.pt,
            total,
            share,
            met,
            distance(j1, j2),
            distance(l1, l2),
            distance(j1, l1),
        )

    summary = load(tmp_path, EVENTS)[1].summary
    wanted = sorted(observables(event) for event in EVENTS if physics.cms_region(event))
    np.testing.assert_allclose(sorted(summary[list(OBSERVABLES)].tolist()), wanted, 1e-5)


def with_tags(count, b_efficiency, mistag_rate, seed):
    """Same-sign events with three true b jets and three light ones."""
    rng, leptons = np.random.default_rng(seed), [delphes.lepton()]
    chances = {5: b_efficiency, 0: mistag_rate}
    return [
        delphes.event(
            [
                delphes.jet(rng.uniform(72, 119), btag=int(rng.random() < chances[flavour]))
                | {"Flavor": flavour}
                for flavour in (5, 5, 5, 0, 0, 0)
            ],
            leptons,
            leptons,
        )
        for _ in range(count)
    ]


def at_least_two_tags(b_efficiency, mistag_rate):
    chances = [1.0]
    for p in [b_efficiency] * 3 + [mistag_rate] * 3:
        chances = np.convolve(chances, [1 - p, p])
    return chances[2:].sum()


def test_tagging_efficiencies_follow_the_weights_of_events_with_too_many_tags(tmp_path):
    _, sample = load(tmp_path, with_tags(4000, 0.7, 0.1, 0))
    jets = TaggedJets.of(sample.events, sample.jet_flavours, Cuts())
    weights = np.ones(jets.n_events)
    np.multiply.at(
        weights, jets.owners[jets.is_b], np.where(jets.is_tagged, 5 / 7, 5 / 3)[jets.is_b]
    )
    assert np.trim_zeros(tagging_efficiencies([jets], [weights]))[2] == pytest.approx(0.5, abs=0.04)


def test_tagging_weights_give_the_yield_of_another_efficiency(tmp_path):
    sizes = {"b_tagging": 0.1, "mistagging": 0.3}
    analysis, sample = load(tmp_path, with_tags(12_000, 0.5, 0.1, 0), systematics=sizes)
    jets = TaggedJets.of(sample.events, sample.jet_flavours, Cuts())
    # Counting all jets of the selected events would give 0.69.
    assert np.trim_zeros(tagging_efficiencies([jets], [sample.weights]))[[0, 2]] == pytest.approx(
        [0.1, 0.5], abs=0.015
    )
    ratios, nominal = weight_variations(analysis, [sample])["x"], at_least_two_tags(0.5, 0.1)
    for name, others in [
        ("b tagging", [(0.55, 0.1), (0.45, 0.1)]),
        ("mistagging", [(0.5, 0.13), (0.5, 0.07)]),
    ]:
        wanted = [at_least_two_tags(*other) / nominal for other in others]
        assert ratios[name].mean(axis=1) == pytest.approx(wanted, abs=0.01)


def test_without_true_flavours_every_tag_counts_as_a_b_jet(tmp_path):
    collections = copy.deepcopy(delphes.COLLECTIONS)
    del collections["Jet"]["Flavor"]
    analysis, sample = load(tmp_path, EVENTS, collections=collections)
    ratios = weight_variations(analysis, [sample])["x"]
    assert ratios["b tagging"][0] == pytest.approx(1.03 ** sample.summary["n_b_jets"])
    assert np.all(ratios["mistagging"] == 1)


def test_scale_weights_change_the_shape_alone_and_the_users_the_rate_too(tmp_path):
    def with_weights(event):
        weight, met = event["Event"][0]["Weight"], event["MissingET"][0]["MET"]
        return event | {"Weight": [{"Weight": weight * r} for r in (2 + met / 100, 0.5, 1.2)]}

    events, keys = list(map(with_weights, EVENTS)), {"scale_weights": [[0.5, 0.5], [2, 2]]}
    own = {"weights": {"mine": {"samples": ["x"], "up": 2}}}
    analysis, sample = load(tmp_path, events, keys=keys, systematics=own)
    ratios = weight_variations(analysis, [sample])["x"]
    up, down = ratios["x scales"]
    assert up == pytest.approx(1)
    assert down @ sample.weights == pytest.approx(sample.weights.sum())
    assert np.corrcoef(down, sample.summary["met"])[0, 1] == pytest.approx(1)
    assert ratios["mine"].mean(axis=1) == pytest.approx([1.2, 0.8])
    own["weights"]["mine"]["down"] = 3
    with pytest.raises(
        DataError, match=r"has 3 entries, but systematics.weights.mine needs entry 3"
    ):
        load(tmp_path, events, systematics=own)


@pytest.mark.parametrize("scale", [0.9, 1.1])
@pytest.mark.parametrize(
    "table", [{"name": "bsm"}, {"only": ["x"], "regions": {"x": {"jets_max": 6, "met_min": 60}}}]
)
def test_the_events_file_has_all_that_a_jet_scale_moves_in(tmp_path, table, scale):
    cuts, source = Cuts(**table), delphes.write(tmp_path / "in.root", EVENTS)
    sample = {"role": "background", "files": ["x"], "cross_section": 1}
    analysis, keys = Analysis(samples={"x": sample}, selection=cuts), []
    for keeps_all, variation in [
        (True, jets_times(scale)),
        (False, jets_times(scale)),
        (False, None),
    ]:
        write_events([source], cuts, tmp_path / "e", keeps_all=keeps_all)
        keys.append(set(load_samples(analysis, {"x": tmp_path / "e"}, variation)[0].events.keys))
    assert keys[0] == keys[1]
    assert keys[1] - keys[2]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_lepton_scale_moves_its_flavour_in_its_range_and_no_event_is_missed(tmp_path, sign):
    variation, moved = ObjectVariation(of="muons", scale=0.2, eta_min=0.5), copy.deepcopy(EVENTS)
    for muon in (muon for event in moved for muon in event["Muon"] if abs(muon["Eta"]) >= 0.5):
        muon["PT"] *= 1 + sign * 0.2
    analysis, nominal = load(tmp_path, EVENTS)
    write_events([tmp_path / "in.root"], Cuts(), tmp_path / "e", variations=[variation])
    (sample,) = load_samples(analysis, {"x": tmp_path / "e"}, variation.compiled(sign))
    wanted = [max(x.pt for x in physics.cms_objects(e)[1]) for e in moved if physics.cms_region(e)]
    assert np.sort(sample.summary["lepton1_pt"]) == pytest.approx(sorted(wanted), 1e-6)
    assert set(sample.events.keys) - set(nominal.events.keys)


def test_a_smearing_has_its_width_no_bias_and_two_opposite_sides(tmp_path):
    events, smearing = load(tmp_path, EVENTS)[1].events, ObjectVariation(of="jets", smearing=0.1)
    up, down = (
        varied(events, smearing.compiled(s)).jets["pt"] / events.jets["pt"] for s in (1, -1)
    )
    assert (up.mean(), up.std()) == pytest.approx((1, 0.1), abs=0.005)
    assert up + down == pytest.approx(2, 1e-6)


@pytest.mark.parametrize(("ht_min", "wanted"), [(300, True), (320, False)])
def test_a_filter_on_the_ht_of_a_users_region_leaves_the_jet_scale_one_side(ht_min, wanted):
    region = {"leptons_min": 2, "leptons_max": 2, "charge_min": 2, "ht_min": ht_min}
    cuts, scale = Cuts(name="none", regions={"x": region}), ObjectVariation(of="jets", scale=0.03)
    assert needs_removed_events(cuts, scale, {"sr2l_ht_min": 299}) == wanted


def test_the_four_top_mass_is_that_of_all_objects_and_met(tmp_path):
    wanted = [
        physics.mass([*jets, *leptons, physics.met_of(event)])
        for event in EVENTS
        if physics.cms_region(event)
        for jets, leptons in [physics.cms_objects(event)]
    ]
    assert np.sort(load(tmp_path, EVENTS)[1].summary["total_mass"]) == pytest.approx(sorted(wanted))
