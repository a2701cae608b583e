"""Samples whose files contradict their normalisation are refused before any training."""

import numpy as np
import pytest

from fourtop.errors import FourtopError
from support import delphes, nanoaod, physics, studies
from support.runs import results_of

pytestmark = pytest.mark.starts_programs

SIZE = 600


def events(seed, weight=1.0, change=lambda row: row):
    found = delphes.random_events(SIZE, seed, jets=8)
    return [
        {name: list(map(change, rows)) for name, rows in event.items()}
        | {"Event": [{"Weight": weight}]}
        for event in found
    ]


@pytest.fixture
def run(tmp_path):
    """Of a good signal and a good background, and of a ttW with these events and keys."""

    def start(own, keys="", cross_section=350, signal=None, name="ttW"):
        for file, content in (("s", signal or events(1)), ("b", events(2)), (name, own)):
            delphes.write(tmp_path / f"{file}.root", content)
        text = 'taggers = ["bdt"]\n' + studies.table("s", "signal", cross_section=10)
        text += studies.table("b", "background", cross_section=100)
        studies.run(tmp_path, text + studies.table(name, "background", keys, cross_section))

    return start


def untagged(row):
    return row | {"BTag": 0}


def in_mev(row):
    return {key: 1000 * x if key in ("PT", "Mass", "MET") else x for key, x in row.items()}


@pytest.mark.parametrize(
    ("own", "keys", "message"),
    [
        ({}, "sum_of_weights = 35", "ttW.sum_of_weights: is 35, and the files alone hold 600"),
        ({"weight": 1 / 80_000}, "sum_of_weights = 6000", "ttW.sum_of_weights: .* another unit"),
        ({"weight": 0}, "sum_of_weights = 6000", "ttW.files: their weights sum to 0"),
        ({"weight": -1}, "sum_of_weights = 6000", "ttW.files: their weights sum to -600"),
        ({"weight": -1}, "", "samples.ttW: the weights sum to -600"),
        ({"change": untagged}, "", "ttW: none of its 600 events .* no jet .* has the b tag"),
        ({"change": in_mev}, "", r"ttW.root, entry \d+: .*MeV"),
    ],
)
def test_a_sample_that_cannot_be_what_it_says(run, tmp_path, own, keys, message):
    with pytest.raises(FourtopError, match=message):
        run(events(3, **own), keys)
    assert not (tmp_path / "out/models").exists()


def test_files_of_two_normalisations(run, tmp_path):
    delphes.write(tmp_path / "more.root", events(4, 1 / 80_000))
    with pytest.raises(FourtopError, match=r"more.root: its events weigh .* of .*ttW.root 1,"):
        run(events(3), 'files = ["ttW.root", "more.root"]')


def test_one_heavy_signal_event(run):
    signal = events(1)
    entry = next(index for index, event in enumerate(signal) if physics.cms_region(event))
    signal[entry]["Event"] = [{"Weight": 2000}]
    with pytest.raises(FourtopError, match=rf"samples.s: one event \(.*s.root, entry {entry}\)"):
        run(events(3), signal=signal)


def test_a_bare_cross_section_in_picobarns(run, tmp_path):
    with pytest.raises(FourtopError, match=r'ttW.cross_section: .* write "0.35 pb"'):
        run(events(3), cross_section=0.35)
    text = studies.table("ttW", "background", cross_section='"0.35 fb"')
    assert studies.selected(tmp_path, text)["ttW"].fb_per_weight == pytest.approx(0.35 / SIZE)


def test_a_minor_sample_without_a_selected_event_gets_a_bound(run, tmp_path):
    run([event | {"Electron": [], "Muon": []} for event in events(3)], cross_section=2, name="rare")
    bound = 3 * 2 * 140 / SIZE
    assert any(f"fewer than {bound:.2g} at 140" in n for n in results_of(tmp_path / "out")["notes"])


def test_nanoaod_must_show_what_a_skim_has_removed(tmp_path):
    own = nanoaod.as_delphes(events(3))
    nanoaod.write(tmp_path / "x.root", own, more={"genWeight": np.ones(SIZE, "f4")})
    with pytest.raises(FourtopError, match=r"samples.x: .* lacks Runs.genEventSumw"):
        studies.selected(tmp_path, studies.NANOAOD + studies.table("x", "background"))
    text = studies.NANOAOD + studies.table("x", "background", "sum_of_weights = 6000")
    assert studies.selected(tmp_path, text)["x"].weights == pytest.approx(1 / 6000)
