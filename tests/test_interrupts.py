"""Ctrl-C, or a batch system's signal, at the moments when Python does not simply pass it on."""

import signal
import subprocess
import sys

import pytest

from support.runs import hear_ctrl_c

COMMANDS = """
import signal, sys, time
from fourtop import cli
from fourtop.config import Input
from fourtop.errors import ConfigError

stop = signal.Signals[sys.argv.pop()]

class StopsWhenSearched:
    def __iter__(self):
        signal.raise_signal(stop)

class StopsWhenFreed:
    def __del__(self):
        signal.raise_signal(stop)

@cli.app.command()
def serialiser():
    Input.sparse_keys = StopsWhenSearched()
    Input().model_dump()

@cli.app.command()
def blamed():
    try:
        signal.raise_signal(stop)
    except BaseException:
        pass
    raise ConfigError("the user's expression is wrong")

@cli.app.command()
def finaliser():
    StopsWhenFreed()
    time.sleep(20)

cli.main()
"""


def run(command, stop, preexec_fn=hear_ctrl_c):
    arguments = [sys.executable, "-c", COMMANDS, command, stop]
    done = subprocess.run(arguments, capture_output=True, text=True, preexec_fn=preexec_fn)
    return done.returncode, done.stderr


@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize("command", ["serialiser", "blamed", "finaliser"])
def test_a_run_stops_quietly_wherever_the_signal_finds_it(command, stop):
    assert run(command, stop) == (130, "")


def test_a_background_job_still_ignores_ctrl_c():
    ending = run("blamed", "SIGINT", lambda: signal.signal(signal.SIGINT, signal.SIG_IGN))
    assert ending == (1, "error: the user's expression is wrong\n")
