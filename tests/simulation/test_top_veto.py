"""The veto of WWWbb and WWZbb, on a process that is quick to integrate."""

from dataclasses import replace

import numpy as np
import pytest

from fourtop.config import analysis_file
from fourtop.pipeline.stages import Pipeline
from fourtop.presets.processes import PROCESSES
from support.simulated import Simulated

pytestmark = pytest.mark.generators

SAMPLE = '[samples.x]\nrole = "background"\nprocess = "WWWbb"\nevents = 200\ndecays = "inclusive"\n'
TOP_MASS, WINDOW = 173, 15 * 1.49


def test_no_event_has_an_on_shell_top(monkeypatch, tmp_path):
    quick = replace(PROCESSES["wwwbb"], lines=("u u~ > w+ b t~ $ t",))
    monkeypatch.setitem(PROCESSES, "wwwbb", quick)
    (tmp_path / "analysis.toml").write_text(SAMPLE)
    file = analysis_file.load(tmp_path / "analysis.toml", is_whole=False)
    Pipeline(file, tmp_path / "out", ["simulate"], 2).run()

    particles = Simulated(tmp_path / "out/samples/x").particles
    w, b = (particles[pid == particles.PID][:, 0] for pid in (24, 5))
    energy, *momentum = ((w[field] + b[field]).to_numpy() for field in ("E", "Px", "Py", "Pz"))
    distances = abs(np.sqrt(energy**2 - np.sum(np.square(momentum), axis=0)) - TOP_MASS)
    assert 0.99 * WINDOW < distances.min() < 1.2 * WINDOW
