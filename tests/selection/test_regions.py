import collections
import itertools
import math

import pytest

from fourtop.config import Cuts
from fourtop.selection.event_loop import count_events
from support import delphes, physics
from support.delphes import event, jet, lepton

CMS = Cuts().selection()


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    events = delphes.random_events(6000, seed=1)
    return events, delphes.write(tmp_path_factory.mktemp("regions") / "random.root", events)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("selection", "literal"),
    [
        (CMS, physics.cms_region),
        (Cuts(btag_bit=1).selection(), lambda e: physics.cms_region(e, bit=1)),
        (Cuts(name="bsm").selection(), physics.bsm_region),
    ],
)
def test_regions_match_a_literal_selection(sample, selection, literal, threads):
    events, path = sample
    weights = collections.defaultdict(list)
    for e in events:
        weights[literal(e)].append(e["Event"][0]["Weight"])
    flow = count_events([path], selection, threads)
    assert flow.events == len(events)
    assert flow.sum_of_weights == pytest.approx(
        math.fsum(e["Event"][0]["Weight"] for e in events), 1e-14
    )
    for name, row in flow.regions.items():
        assert row.events == len(weights[name]) > 20
        assert row.sum_of_weights == pytest.approx(math.fsum(weights[name]), 1e-14)


def test_sums_do_not_depend_on_files_or_threads(sample, tmp_path):
    events, path = sample
    parts = [events[4000:], [], events[:17], events[17:4000]]
    paths = [
        delphes.write(tmp_path / f"{i}.root", part, basket=333) for i, part in enumerate(parts)
    ]
    assert count_events(paths, CMS, 2) == count_events([path], CMS, 1)


def test_each_row_of_the_cut_flow_counts_the_cuts_so_far(sample):
    events, path = sample
    pairs = [(j, x) for j, x in map(physics.cms_objects, events) if len(x) == 2]
    same_sign = [jets for jets, (a, b) in pairs if a.charge == b.charge]
    wanted = [len(pairs), len(same_sign), sum(len(jets) >= 4 for jets in same_sign)]
    assert [row.events for row in count_events([path], CMS).rows[:3]] == wanted


def six_jets(last):
    return [jet(60, btag=1), jet(60, btag=1), jet(60), jet(60), jet(60), last]


PAIR = [lepton(), lepton(phi=2)]


@pytest.mark.parametrize(
    ("candidate", "selected"),
    [
        (event(six_jets(jet(25, 2.5)), PAIR), 1),
        (event(six_jets(jet(24.999)), PAIR), 0),
        (event(six_jets(jet(30, -2.501)), PAIR), 0),
        (event(six_jets(jet()), [lepton(10, -2.5)], [lepton(isolation=0.25)]), 1),
        (event(six_jets(jet()), [lepton(isolation=0.13)], [lepton()]), 0),
        (event([jet(70, btag=1)] * 4, PAIR), 0),
        (event([jet(70.01, btag=1)] * 4, PAIR), 1),
    ],
)
def test_values_on_a_cut(tmp_path, candidate, selected):
    flow = count_events([delphes.write(tmp_path / "one.root", [candidate])], CMS)
    assert flow.regions["SR2l"].events == selected


def test_cuts_by_rank_a_low_mass_veto_and_the_users_regions(sample):
    events, path = sample

    def literal(event):
        jets, leptons = physics.cms_objects(event)
        pts = sorted((x.pt for x in leptons), reverse=True)
        pairs = [(a, b) for a, b in itertools.combinations(leptons, 2) if a.kind == b.kind]
        if any(pt < least for pt, least in zip(pts, [45, 20], strict=False)):
            return None
        if any(physics.mass(pair) < 30 for pair in pairs):
            return None
        if physics.cms_region(event) == "SR3l":
            return "SR3l"
        on_z = any(
            a.charge != b.charge and abs(physics.mass([a, b]) - 91.19) <= 10 for a, b in pairs
        )
        if on_z and 1 <= len(jets) <= 5 and physics.met_of(event).pt >= 30:
            return "onZ"
        ht, light = sum(j.pt for j in jets), sum(j.kind == "light" for j in jets)
        is_charged = abs(sum(x.charge for x in leptons)) >= 1
        return "rest" if is_charged and light >= 2 and 200 <= ht <= 400 else None

    cuts = Cuts(
        lepton_pt_by_rank=[45, 20],
        pair_mass_min=30,
        only=["SR3l", "onZ", "rest"],
        regions={
            "onZ": {"z_distance_max": 10, "jets_max": 5, "met_min": 30},
            "rest": {"charge_min": 1, "light_jets_min": 2, "ht_min": 200, "ht_max": 400},
        },
    )
    counts, wanted = count_events([path], cuts.selection()).regions, list(map(literal, events))
    assert list(counts) == cuts.only
    for name, row in counts.items():
        assert row.events == wanted.count(name) > 50
