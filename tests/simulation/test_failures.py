"""Generators that go wrong, played by shell scripts."""

import os
import signal
import subprocess
import sys
import time

import pytest

from fourtop.simulation.programs import lines_that_matter
from support.runs import hear_ctrl_c

ANALYSIS = """\
[samples.ttH]
role = "background"
process = "ttH"
events = 10
[simulation]
madgraph = "mg"
"""


@pytest.fixture
def madgraph(tmp_path):
    """Gives the arguments of a run whose MadGraph is this script."""

    def install(script, more=""):
        for folder in ("bin", "models/sm"):
            (tmp_path / "mg" / folder).mkdir(parents=True)
        (tmp_path / "mg/VERSION").write_text("version = 3.5.7\n")
        (tmp_path / "mg/models/sm/restrict_default.dat").touch()
        (tmp_path / "mg/bin/mg5_aMC").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "mg/bin/mg5_aMC").chmod(0o755)
        (tmp_path / "analysis.toml").write_text(ANALYSIS + more)
        return "simulate", tmp_path / "analysis.toml", "--out", tmp_path / "out"

    return install


@pytest.mark.parametrize(
    ("ending", "summary"),
    [
        ("exit 0", "MadGraph ended without making madevent"),
        ("exit 3", "MadGraph failed with status 3"),
        ("kill -9 $$", "MadGraph died: Killed"),
    ],
)
def test_a_failure_quotes_the_log_and_keeps_it(madgraph, fourtop, tmp_path, ending, summary):
    script = f"seq 100; echo 'InvalidCmd : No particle x in model'; seq 200 300; {ending}"
    done = fourtop(*madgraph(script), fails=True)
    assert f"analysis.toml: samples.ttH: {summary}" in done.stderr
    assert "No particle x in model" in done.stderr
    assert len(done.stderr.splitlines()) < 10
    assert [p.name for p in (tmp_path / "out/samples/ttH").iterdir()] == ["failed.log"]
    assert (tmp_path / "out/samples/ttH/failed.log").read_text().endswith("300\n")


def test_a_log_without_a_named_fault_gives_its_end():
    assert lines_that_matter("\n".join(map(str, range(100))))[-2:] == ["98", "99"]


@pytest.mark.parametrize(
    ("more", "message"),
    [('detector = "atlas.tcl"', "simulation.detector: "), ("", "simulation.madgraph: ")],
)
def test_a_missing_file_stops_the_run_before_any_work(madgraph, fourtop, tmp_path, more, message):
    arguments = madgraph(f"touch {tmp_path}/started", more)
    if not more:
        (tmp_path / "mg/VERSION").unlink()
    assert message in fourtop(*arguments, fails=True).stderr
    assert not (tmp_path / "started").exists()


def test_a_later_stage_asks_for_the_simulation(madgraph, fourtop):
    _, *arguments = madgraph("", '[samples.s]\nrole = "signal"\nprocess = "tttt"\nevents = 1')
    assert "run `fourtop simulate` first" in fourtop("select", *arguments, fails=True).stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process_and_no_scratch_folder(madgraph, tmp_path, stop):
    pid_file, scratch = tmp_path / "pid", tmp_path / "scratch"
    scratch.mkdir()
    arguments = madgraph(
        f"sleep 600 & echo $! > {pid_file}.new; mv {pid_file}.new {pid_file}; wait"
    )
    run = subprocess.Popen(
        [sys.executable, "-m", "fourtop", *arguments],
        env=os.environ | {"TMPDIR": str(scratch)},
        preexec_fn=hear_ctrl_c,
    )
    while not pid_file.exists() and run.poll() is None:
        time.sleep(0.05)
    run.send_signal(stop)
    assert run.wait(60) != 0
    state = subprocess.run(["cat", f"/proc/{int(pid_file.read_text())}/stat"], capture_output=True)
    assert state.returncode or state.stdout.split()[2] == b"Z"
    assert list(scratch.iterdir()) == []
