"""A short run of the bundled analysis, and what it printed and wrote."""

import json
import signal

QUICK = """
[network]
members = 1
[training]
epochs = 2
[fit]
coefficients = ["ctt"]
toys = 200
paper_thresholds = [0.5]
"""
APPLYING = ["train hgnn, apply", "train axis, apply"]
FROM_TRAINING = ["train hgnn", APPLYING[0], "train axis", APPLYING[1], "fit", "plot"]


def hear_ctrl_c():
    """A `preexec_fn`: a shell's background job inherits an order to ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def results_of(out):
    return json.loads((out / "results.json").read_text())


def redone(done):
    return redone_in(done.stderr.splitlines())


def redone_in(lines):
    """The steps that have finished. A slow one has other lines before its last."""
    return [line.partition("100% in")[0].strip() for line in lines if "100% in" in line]


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
