"""A simulated sample, read back with uproot."""

import json

import awkward as ak
import numpy as np
import uproot


class Simulated:
    def __init__(self, folder):
        self.folder = folder
        self.record = json.loads((folder / "sample.json").read_text())
        trees = [uproot.open({folder / name: "Delphes"}) for name in self.record["files"]]
        self.leaves = ak.concatenate([tree.arrays(filter_name="*.*") for tree in trees])
        keys = "cross_section", "filter_efficiency"
        weights = ak.to_numpy(self.leaves["Event.Weight"][:, 0]).astype(float)
        total = self.record["sum_of_weights"] or weights.sum()
        scale = np.prod([self.record[key] for key in keys]) / total
        self.fb = scale * weights
        self.fb_at = scale * ak.to_numpy(self.leaves["Weight.Weight"]).astype(float)
        fields = "PID", "Status", "M1", "Px", "Py", "Pz", "E"
        self.particles = ak.zip({field: self.leaves[f"Particle.{field}"] for field in fields})
