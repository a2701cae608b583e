import json

import awkward as ak
import numpy as np
import pytest
import uproot

from fourtop import analysis_file
from fourtop.simulation.recipe import make_recipe


@pytest.fixture
def recipe(tmp_path):
    """The recipe of a sample `x` with these keys."""

    def make(keys, name="x"):
        path = tmp_path / "analysis.toml"
        role = "" if "role" in keys else 'role = "background"\n'
        path.write_text(f"[samples.{name}]\n{role}events = 100\n{keys}")
        return make_recipe(analysis_file.load(path, only_simulating=True), name)

    return make


class Simulated:
    def __init__(self, folder):
        self.folder = folder
        self.record = json.loads((folder / "sample.json").read_text())
        trees = [uproot.open({folder / name: "Delphes"}) for name in self.record["files"]]
        self.leaves = ak.concatenate([tree.arrays(filter_name="*.*") for tree in trees])
        keys = "cross_section", "filter_efficiency"
        scale = np.prod([self.record[key] for key in keys]) / self.record["sum_of_weights"]
        self.fb = scale * ak.to_numpy(self.leaves["Event.Weight"][:, 0]).astype(float)
        self.fb_at = scale * ak.to_numpy(self.leaves["Weight.Weight"]).astype(float)
        fields = "PID", "Status", "M1", "Px", "Py", "Pz", "E"
        self.particles = ak.zip({field: self.leaves[f"Particle.{field}"] for field in fields})


@pytest.fixture(scope="session")
def simulate(tmp_path_factory, fourtop):
    """Runs `fourtop simulate` on this text, and gives the samples by name."""

    def run(text, folder=None):
        folder = folder or tmp_path_factory.mktemp("simulate")
        (folder / "analysis.toml").write_text(text)
        fourtop("simulate", folder / "analysis.toml", "--out", folder / "out")
        return {path.name: Simulated(path) for path in (folder / "out" / "samples").iterdir()}

    return run


@pytest.fixture
def read_sample():
    return Simulated
