"""A short run of the bundled analysis, and what it printed and wrote."""

import json
import signal

QUICK = (
    '\n[network]\nmembers = 1\n[training]\nepochs = 2\n[fit]\ncoefficients = ["ctt"]\ntoys = 200\n'
)


def hear_ctrl_c():
    """A `preexec_fn`: a shell's background job inherits an order to ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def results_of(out):
    return json.loads((out / "results.json").read_text())


def redone(done):
    return [line[:20].strip() for line in done.stderr.splitlines() if "up to date" not in line]
