"""Which entry of Weight.Weight is which, for each way in which files are made."""

import awkward as ak
import numpy as np
import pytest
import uproot

from fourtop.errors import DataError
from support import delphes, nanoaod, studies

SCALES = {"1": (0.5, 0.5), "2": (0.5, 1), "3": (2, 1), "10": (2, 2)}
POINTS = {"rwgt_1": 0, "zz": 1, "Aa": -1}


def header(scales, points, scales_first=True):
    groups = [
        '<weightgroup name="Central scale variation">\n'
        + "".join(
            f'<weight id="{name}" MUR="{r:.1f}" MUF="{f:.1f}" PDF="247000"> </weight>\n'
            for name, (r, f) in scales.items()
        ),
        "<weightgroup name='mg_reweighting'>\n"
        + "".join(
            f"<weight id='{name}'>set param_card smeft 48 {c} # orig: 0\n</weight>\n"
            for name, c in points.items()
        ),
    ]
    text = "</weightgroup>\n".join([*groups[:: 1 if scales_first else -1], ""])
    card = "<slha>\nBlock smeft\n 48 0.0 # ctt\n</slha>"
    return f"<LesHouchesEvents>\n{card}\n<initrwgt>\n{text}</initrwgt>\n"


def load(folder, order, keys, role="morphing", scales=SCALES):
    """`order` has each entry's id, with a / in front where it is over the number of events.

    Every variation differs from event to event. Event.Weight is the first entry, as in Delphes.
    """
    rng, events = np.random.default_rng(0), delphes.random_events(100, seed=1, jets=8)
    ratios = {"own": np.ones(100), "rwgt_1": np.ones(100)}
    for index, name in enumerate([*scales, "zz", "Aa"]):
        ratios[name] = (1.2 + 0.3 * index) * rng.uniform(0.95, 1.05, 100)
    rows = np.array([ratios[n.lstrip("/")] / (100 if "/" in n else 1) for n in order.split()]).T
    events = [
        e | {"Event": [{"Weight": row[0]}], "Weight": [{"Weight": w} for w in row]}
        for e, row in zip(events, 0.25 * rows, strict=True)
    ]
    delphes.write(folder / "x.root", events)
    sample = studies.selected(folder, studies.table("x", role, keys))["x"]
    assert sample.weights == pytest.approx(1 / 100)
    return sample, {name: pytest.approx(values.mean(), 0.02) for name, values in ratios.items()}


# With such ids, DelphesPythia8 and MG5aMC_PY8_interface with HepMC 2.06.09 write these orders.
@pytest.mark.parametrize(
    "order",
    [
        "own 1 2 3 10 rwgt_1 zz Aa",
        "/Aa /rwgt_1 /zz 1 10 2 3 Aa rwgt_1 zz /1 /2 /3 /10 own /own",
        "1 10 2 3 Aa rwgt_1 zz own",
    ],
    ids=["DelphesPythia8", "MadGraph's own run", "Pythia through HepMC 2"],
)
def test_the_nominal_weight_the_points_and_the_scales_are_found(tmp_path, order):
    (tmp_path / "e.lhe").write_text(header(SCALES, POINTS))
    sample, wanted = load(tmp_path, order, 'weights_from = "e.lhe"')
    assert list(100 * sample.point_weights.mean(axis=0)) == [wanted[name] for name in POINTS]
    assert list(sample.scale_ratios.mean(axis=1)) == [wanted[name] for name in SCALES]
    assert any("HepMC 2 has sorted" in note for note in sample.notes) == (order[:3] != "own")


def test_pythia_moves_the_ids_from_1001_to_the_front(tmp_path):
    scales = {"1002": (2, 1), "1003": (0.5, 1), "1004": (1, 2), "1005": (1, 0.5)}
    (tmp_path / "e.lhe").write_text(header(scales, POINTS, scales_first=False))
    order = "own 1002 1003 1004 1005 rwgt_1 zz Aa"
    sample, wanted = load(tmp_path, order, 'weights_from = "e.lhe"', scales=scales)
    assert list(100 * sample.point_weights.mean(axis=0)) == [wanted[name] for name in POINTS]
    assert list(sample.scale_ratios.mean(axis=1)) == [wanted[name] for name in scales]


def test_a_variation_in_event_weight_is_seen_without_any_setting(tmp_path):
    sample, _ = load(tmp_path, "1 10 2 3 own", "", "background")
    assert "entry 4 of Weight.Weight is taken as the nominal" in sample.notes[0]
    with pytest.raises(DataError, match=r"sum_of_weights: .* Event.Weight is a variation"):
        load(tmp_path, "1 10 2 3 own", "sum_of_weights = 30", "background")


LISTED = "scale_weights = [[0.5, 0.5], [0.5, 1], [2, 1], [2, 2]]\n"


def test_listed_scales_start_after_the_events_own_weight(tmp_path):
    sample, wanted = load(tmp_path, "own 1 2 3 10", LISTED, "background")
    assert list(sample.scale_ratios.mean(axis=1)) == [wanted[name] for name in SCALES]


def test_a_count_that_does_not_match_needs_a_first_weight(tmp_path):
    with pytest.raises(DataError, match=r"has 6 entries, but samples.x.scale_weights lists 4"):
        load(tmp_path, "own zz 1 2 3 10", LISTED, "background")
    sample, wanted = load(tmp_path, "own zz 1 2 3 10", LISTED + "first_weight = 2", "background")
    assert list(sample.scale_ratios.mean(axis=1)) == [wanted[name] for name in SCALES]


def test_nanoaods_scales_stand_behind_its_reweighting(tmp_path):
    events = [
        e | {"Weight": [{"Weight": e["Event"][0]["Weight"] * x} for x in (3, 5)]}
        for e in nanoaod.as_delphes(delphes.random_events(100, seed=1, jets=8))
    ]
    scales = np.linspace(1.3, 0.7, 9)
    more = {"LHEScaleWeight": ak.from_regular(np.tile(scales, (100, 1)).astype("f4"))}
    nanoaod.write(tmp_path / "x.root", events, 100, more)
    with uproot.open(tmp_path / "x.root") as file:
        assert file["Events/LHEReweightingWeight"].array()[0].tolist() == pytest.approx([3, 5])
    pairs = [[r, f] for r in (0.5, 1, 2) for f in (0.5, 1, 2)]
    text = studies.NANOAOD + 'more_weights = ["LHEScaleWeight"]\n'
    text += studies.table("x", "background", f"scale_weights = {pairs}")
    assert studies.selected(tmp_path, text)["x"].scale_ratios[:, 0] == pytest.approx(scales)
