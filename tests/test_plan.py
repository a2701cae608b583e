"""`fourtop plan`. test_command_line.py compares it with the runs after a change of settings."""

import re
import shutil
from types import SimpleNamespace

import pytest
import uproot
from filelock import FileLock

from fourtop import plan
from fourtop.pipeline import head_count
from fourtop.pipeline.stages import Pipeline
from fourtop.selection.events_file import EventsFile
from support.runs import FROM_TRAINING, files_in, redone_in


def by_label(planned):
    return {step.label: step for step in planned.steps}


def test_before_a_run_it_lists_what_the_run_then_does(quick_run, tmp_path):
    out = quick_run / "out"
    planned = plan(quick_run / "analysis.toml", tmp_path / "new")
    assert not (tmp_path / "new").exists()
    logged = (line.split("  ", 1)[1] for line in (out / "fourtop.log").read_text().splitlines())
    assert planned.due == redone_in(logged)
    assert planned.due[-6:] == FROM_TRAINING
    selected = len(EventsFile(out / "events/ttW.root").selected())
    assert by_label(planned)["select ttW"].selected == selected
    written = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    assert planned.megabytes == pytest.approx(written / 1e6, rel=0.4)


def test_after_a_run_nothing_is_due_and_it_needs_no_lock_root_or_torch(quick):
    folder, run = quick
    same = plan(folder / "analysis.toml", folder / "out")
    assert (same.due, same.seconds) == ([], 0)
    assert "Everything is up to date." in str(same)
    with FileLock(folder / "out/.fourtop/lock"):
        before = files_in(folder / "out")
        done = run("plan", without=["torch", "ROOT", "fourtop._root"], change=("140,", "139,"))
        assert files_in(folder / "out") == before
    assert re.search(r"select tttt +up to date +4,063", done.stdout)
    assert re.search(r"2 of 11 steps would run, take about [\d.]+ (s|min)", done.stdout)


def test_a_step_after_a_due_one_is_due(quick):
    folder, _ = quick
    (folder / "out/events/ttZ.root").unlink()
    assert plan(folder / "analysis.toml", folder / "out").due == ["select ttZ", *FROM_TRAINING]


def test_the_time_follows_the_work_and_the_threads(quick_run):
    def seconds(threads, **training):
        changes = {"training": training}
        planned = plan(
            quick_run / "analysis.toml", quick_run / "out", changes=changes, threads=threads
        )
        return by_label(planned)["train hgnn"].seconds

    assert seconds(1, epochs=2000) == pytest.approx(2 * seconds(1, epochs=1000), rel=0.01)
    assert seconds(4, epochs=4000) == pytest.approx(seconds(1, epochs=1000), rel=0.01)
    assert seconds(1, device="cuda") is None


def test_a_quick_look_scales_up_to_all_entries_of_all_files(quick_run, tmp_path, monkeypatch):
    monkeypatch.setattr(head_count, "_FILES", 2)
    monkeypatch.setattr(head_count, "_ENTRIES", 2000)
    assert uproot.open(quick_run / "tttt.root")["Delphes"].num_entries > 3000
    files = [shutil.copy(quick_run / "tttt.root", tmp_path / f"{i}.root") for i in range(5)]
    changes = {"samples": {"tttt": {"files": files}}}
    planned = plan(quick_run / "analysis.toml", quick_run / "out", changes=changes)
    assert by_label(planned)["select tttt"].selected == pytest.approx(5 * 4063, rel=0.1)


@pytest.mark.parametrize("selected", [50_000.0, None])
def test_a_sample_that_is_yet_to_simulate(quick_run, monkeypatch, selected):
    forecast = SimpleNamespace(
        sample="ttVV",
        integrates=True,
        events=400_000,
        core_seconds=14_400.0,
        megabytes=2500.0,
        selected=selected,
        is_measured=False,
        is_due=True,
    )
    monkeypatch.setattr(Pipeline, "_simulation_forecasts", lambda _: [forecast])
    changes = {"samples": {"ttVV": {"role": "background", "process": "ttVV", "events": 400_000}}}
    planned = plan(quick_run / "analysis.toml", quick_run / "out", changes=changes, threads=2)
    assert planned.due == ["simulate ttVV", "select ttVV", *FROM_TRAINING]
    assert (planned.steps[0].seconds, planned.steps[0].megabytes) == (7200, 2500)
    assert planned.steps[0].detail == "integration and 400,000 events"
    assert by_label(planned)["select ttVV"].selected == selected
    assert (by_label(planned)["train hgnn"].seconds is None) == (selected is None)
    assert ("marked ?" in str(planned)) == (selected is None)
    assert re.search(r" 2 h +2.5 GB(?s:.*)simulating ttVV are typical", str(planned))
