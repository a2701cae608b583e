"""A run that is killed, interrupted or short of disk still ends with the same numbers."""

import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest

from support.runs import hear_ctrl_c, redone, results_of

pytestmark = pytest.mark.operation

RUN = [sys.executable, "-m", "fourtop", "run", "analysis.toml"]
# By the file or folder that shows each at work.
STEPS = {
    "select ttZ": ".fourtop/staging/select-ttZ/events/ttZ.root",
    "train hgnn": ".fourtop/checkpoints/train-hgnn/*/1",
    "fit": ".fourtop/staging/fit/exports",
    "plot": ".fourtop/staging/plot/plots/*.png",
}
OUTPUTS = ["events/ttZ.root", "models/hgnn.safetensors", "results.json", "report.html"]
OTHERS = ["notes.txt", "plots/mine.png", "events/old.root", "stamps/mine.json"]


@pytest.fixture
def folder(quick):
    """With no run yet, and someone's files in its place."""
    out = quick[0] / "out"
    shutil.rmtree(out)
    for name in OTHERS:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text("mine")
    yield quick[0]
    assert [(out / name).read_text() for name in OTHERS] == ["mine"] * len(OTHERS)


def start_until(folder, pattern):
    run = subprocess.Popen(
        RUN,
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=hear_ctrl_c,
    )
    while not any((folder / "out").glob(pattern)):
        assert run.poll() is None, run.stderr.read()
        time.sleep(0.001)
    return run


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["killed", "Ctrl-C"])
def test_a_run_stopped_in_each_stage(folder, quick, quick_run, how):
    finished = {}
    for pattern, output in zip(STEPS.values(), OUTPUTS, strict=True):
        run = start_until(folder, pattern)
        run.send_signal(how)
        assert "Traceback" not in run.communicate()[1]
        # Python ends by the signal itself if that came within an `exec`, as when a class is made.
        assert run.returncode in (-how, 130)
        assert not (folder / "out" / output).exists()
        stamps = {path: path.read_bytes() for path in folder.glob("out/stamps/*")}
        assert stamps.items() > finished.items()
        finished = stamps
    assert redone(quick[1]("run")) == ["plot"]
    assert results_of(folder / "out") == results_of(quick_run / "out")


def test_a_second_run_in_the_folder_is_refused_and_harms_nothing(folder, quick, quick_run):
    with start_until(folder, STEPS["train hgnn"]) as first:
        first.send_signal(signal.SIGSTOP)
        refused = quick[1]("run", fails=True)
        first.send_signal(signal.SIGCONT)
        first.communicate()
    assert "another run is using this folder" in refused.stderr
    assert results_of(folder / "out") == results_of(quick_run / "out")


def test_writes_that_fail_in_each_stage(folder, quick, quick_run):
    """A limit on a file's size cuts a write short, as a full disk does."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    for step, output in zip(STEPS, OUTPUTS, strict=True):
        command = [*RUN[:3], step.split()[0], RUN[-1]]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, preexec_fn=limit)
        assert done.returncode == 1
        assert done.stderr.splitlines()[-1].startswith("error: ")
        assert "Traceback" not in done.stderr
        assert not (folder / "out" / output).exists()
        quick[1](step.split()[0])
    assert results_of(folder / "out") == results_of(quick_run / "out")
