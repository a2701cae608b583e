import math

import numpy as np
import pytest

from fourtop.config import Cuts, Sample
from fourtop.selection.event_loop import write_events
from fourtop.selection.events_file import EventsFile
from support import delphes, physics, studies

EVENTS = delphes.random_events(5000, seed=3)


def stored(folder, events, threads=1, **options):
    folder.mkdir(exist_ok=True)
    path = delphes.write(folder / "delphes.root", events, **options)
    write_events([path], Cuts(), folder / "events.root", threads)
    return EventsFile(folder / "events.root")


def test_it_holds_each_event_that_a_jet_energy_scale_could_select(tmp_path):
    file = stored(tmp_path, EVENTS, threads=2)
    reachable = {
        i for i, e in enumerate(EVENTS) for s in (0.9, 1, 1.25) if physics.cms_region(e, scale=s)
    }
    entries = file.column("entry")
    assert sorted(entries) == sorted(reachable)
    jets = [jet for i in entries for jet in EVENTS[i]["Jet"] if jet["PT"] >= 20]
    assert file.column("jet_pt").tolist() == [jet["PT"] for jet in jets]
    assert file.column("jet_flavour").tolist() == [jet["Flavor"] for jet in jets]
    assert np.isnan(file.column("four_top_mass")).all()


def test_keys_follow_the_kinematics_alone(tmp_path):
    first = stored(tmp_path / "a", EVENTS)
    changed = [e | {"Event": [{"Weight": 2.0}], "Jet": e["Jet"][::-1]} for e in EVENTS[::-1]]
    second = stored(tmp_path / "b", changed, threads=2)
    assert dict(zip(first.column("entry"), first.column("key"), strict=True)) == dict(
        zip(len(EVENTS) - 1 - second.column("entry"), second.column("key"), strict=True)
    )


def test_the_key_is_the_one_that_stored_models_were_trained_with(tmp_path):
    jets = [delphes.jet(100 + i, 0.25 * i, -0.5 * i, btag=1) for i in range(4)]
    file = stored(tmp_path, [delphes.event(jets, [delphes.lepton()], [delphes.lepton(phi=2)])])
    assert file.column("key").tolist() == [12859534330942896733]


@pytest.mark.parametrize("sum_of_weights", [None, 12345.0])
def test_weights_follow_the_normalisation(tmp_path, sum_of_weights):
    numbers = {"cross_section": 3.0, "k_factor": 1.5, "filter_efficiency": 0.2}
    settings = Sample(role="signal", files=["x"], sum_of_weights=sum_of_weights, **numbers)
    sample = studies.loaded(settings, stored(tmp_path, EVENTS, 2).path)
    total = sum_of_weights or sum(e["Event"][0]["Weight"] for e in EVENTS)
    selected = [e for e in EVENTS if physics.cms_region(e)]
    wanted = [0.9 * e["Event"][0]["Weight"] / total for e in selected]
    np.testing.assert_allclose(np.sort(sample.weights), sorted(wanted), rtol=1e-12)
    hts = [sum(jet.pt for jet in physics.cms_objects(e)[0]) for e in selected]
    np.testing.assert_allclose(np.sort(sample.summary["ht"]), sorted(hts), rtol=1e-12)
    assert np.all(sample.events.keys[1:] > sample.events.keys[:-1])


def test_four_top_mass_comes_from_the_hard_process(tmp_path):
    def top(status, pid, px):
        return {"PID": pid, "Status": status, "Px": px, "Py": 0, "Pz": 0, "E": math.hypot(px, 173)}

    hard = [top(22, pid, px) for pid in (6, -6) for px in (100, -100)]
    later = [top(62, 6, 500), top(44, -6, 20), top(22, 24, 30)]
    first, second = [e for e in EVENTS if physics.cms_region(e)][:2]
    events = [first | {"Particle": later + hard}, second | {"Particle": later + hard[:2]}]
    file = stored(
        tmp_path, events, collections=delphes.COLLECTIONS | {"Particle": delphes.PARTICLE}
    )
    np.testing.assert_allclose(
        file.column("four_top_mass"), [4 * math.hypot(100, 173), np.nan], 1e-6
    )


def test_a_sample_with_nothing_selected_has_no_yield(tmp_path):
    settings = Sample(role="background", files=["x"], cross_section=1)
    sample = studies.loaded(settings, stored(tmp_path, [delphes.event()]).path)
    assert (len(sample.events), sample.cutflow.events) == (0, 1)
