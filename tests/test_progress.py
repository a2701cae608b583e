"""The time left, the lines that show a run to be alive, and its log."""

import functools
import re
import signal
import time
from importlib.metadata import version
from pathlib import Path

import pytest

import fourtop
from fourtop.config import analysis_file
from fourtop.errors import DataError, MachineError
from fourtop.pipeline import spread
from fourtop.pipeline.networks import model_plans
from fourtop.runtime import progress
from fourtop.runtime.apart import call_apart
from fourtop.runtime.pace import Pace
from fourtop.runtime.run_log import logged


def paced(reports, now, earlier=0):
    clock = [0.0]
    pace = Pace(earlier, lambda: clock[0])
    for clock[0], share in reports:
        pace.report(share)
    clock[0] = now
    return pace


def test_the_time_left_counts_down_between_reports_and_is_never_made_up():
    assert paced([], 10).times() == "0:00:10 so far, time left unknown"
    assert paced([(20, 0.25)], 30).times() == "0:00:30 so far, 0:00:50 left"
    assert paced([(20, 0.25)], 81).left() is None


def test_a_resumed_training_is_timed_by_its_new_epochs():
    epochs = [(2, 0.8), *((2 + 10 * n, 0.8 + n / 100) for n in range(1, 6))]
    assert paced(epochs, 52).left() == pytest.approx(150)


def test_reports_that_come_in_bursts_are_averaged():
    first_wave = [(60 + n / 100, n / 500) for n in range(1, 101)]
    assert paced(first_wave, 61).left() == pytest.approx(240, rel=0.05)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(progress, "_SILENCE_SECONDS", 0.01)
    monkeypatch.setattr(progress, "_REDRAW_SECONDS", 0.005)
    monkeypatch.setenv("TTY_COMPATIBLE", "0")


def wait_for(pattern, capsys):
    printed, deadline = "", time.monotonic() + 20
    while not re.search(pattern, printed := printed + capsys.readouterr().err):
        assert time.monotonic() < deadline, printed
        time.sleep(0.005)


@pytest.mark.parametrize("transient", [False, True])
@pytest.mark.parametrize("where", ["file", "notebook", "terminal"])
def test_silent_work_still_shows_its_share_and_time(
    impatient, monkeypatch, capsys, where, transient
):
    monkeypatch.setattr(progress, "in_notebook", where == "notebook")
    if where == "terminal":
        monkeypatch.setenv("TTY_COMPATIBLE", "1")
        monkeypatch.setenv("TERM", "xterm")
    drawn = {"file": r"(?m)^fit +", "notebook": r"\rfit +", "terminal": r"fit +\S*━\S* +"}[where]
    with progress.bar("fit", transient, earlier=600) as report:
        report(0.25)
        wait_for(rf"{drawn}25% 0:10:\d\d so far, 0:(29|30):\d\d left", capsys)
    if where != "terminal":
        assert ("100% in 0:10:" in capsys.readouterr().err) != transient


def test_a_run_gives_signs_of_life_between_its_steps_and_logs_them(impatient, capsys, tmp_path):
    with logged(tmp_path / "log", "command"):
        wait_for(r"between steps, 0:00:\d\d into the run", capsys)
        with progress.bar("fit"):
            wait_for(r"fit +0% .* time left unknown", capsys)
            progress.note("a remark")
    assert re.search(r"(?s)between.*unknown.*a remark.*100% in", (tmp_path / "log").read_text())


def test_models_that_train_together_share_the_bar_and_the_time_by_their_work(quick_run):
    analysis = analysis_file.load(quick_run / "analysis.toml").analysis()
    analysis = analysis.model_copy(update={"taggers": ["hgnn", "part"]})
    due = [(network, Path()) for network in model_plans(analysis)[:2]]
    work = spread.Work(analysis, Path(), due, dict.fromkeys(analysis.samples, 1000))
    jobs = work.jobs()
    only_the_small = [float(job.network == 0) for job in jobs]
    assert sum(only_the_small) == len(jobs) / 2
    assert 0 < spread._share_done(work.efforts(), only_the_small) < 0.1
    busy = {job: 1 + 2 * job.network for job in jobs}
    assert work.share_out(100, busy) == pytest.approx({"hgnn": 25, "part": 75})


def test_the_log_grows_by_each_run_and_has_its_error(quick):
    folder, _ = quick
    log = folder / "out/fourtop.log"
    first = log.read_text()
    command = "started: fourtop run .*analysis.toml --out .* --threads "
    assert re.match(rf"\d{{4}}-\d\d-\d\d \d\d:\d\d:\d\d\S*  {command}", first)
    assert f"fourtop {version('fourtop')}," in first
    assert re.search(r"train hgnn +100% in 0:\d\d:\d\d\n(?s:.*)finished in 0:\d\d:\d\d\n$", first)
    with pytest.raises(fourtop.FourtopError) as refused:
        fourtop.run_stage("fit", folder / "analysis.toml", folder / "out", changes={"seed": 1})
    assert log.read_text().startswith(first)
    added = log.read_text().removeprefix(first)
    assert re.search(r"started: fourtop fit .*, with changes=\{'seed': 1\}", added)
    assert added.endswith(f"  error: {refused.value}\n")


@pytest.mark.parametrize(
    ("fault", "end"),
    [
        (KeyboardInterrupt(), "interrupted\n"),
        (ZeroDivisionError("bug"), "ZeroDivisionError: bug\n"),
    ],
)
def test_the_log_says_how_a_run_ended(tmp_path, fault, end):
    with pytest.raises(type(fault)), logged(tmp_path / "log", "command"):
        raise fault
    progress.note("after the run")
    assert (tmp_path / "log").read_text().endswith(end)


@pytest.mark.starts_programs
def test_the_caller_logs_that_the_run_was_killed(tmp_path):
    (tmp_path / "log").touch()
    with pytest.raises(MachineError):
        call_apart(functools.partial(signal.raise_signal, signal.SIGKILL), tmp_path / "log")
    assert "error: the run's process was killed" in (tmp_path / "log").read_text()


def test_a_log_on_a_full_disk_hides_no_error(capsys):
    with pytest.raises(DataError), logged(Path("/dev/full"), "command"):
        raise DataError("the real one")
    assert capsys.readouterr().err == ""
