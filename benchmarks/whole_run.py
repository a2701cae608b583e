"""Every stage's time and memory, on smeared copies of the bundled events.

    python -m benchmarks.whole_run FOLDER [--inputs N] [--settings "TOML"]

The copies are not independent events, so the run's physics means nothing.
"""

import argparse
import dataclasses
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

from benchmarks.inputs import EXAMPLE
from fourtop.config import analysis_file
from fourtop.selection.event_loop import count_events

_FILE_ENTRIES, _SELECTED_SHARE = 250_000, 0.1
_SMEARED = {"PT": 0.02, "MET": 0.02, "Eta": 0.002, "Phi": 0.002}


@dataclasses.dataclass(frozen=True)
class _Source:
    """One bundled sample. Most copies lose their b tags, and so fail the selection."""

    collections: dict[str, Any]
    kept_share: float

    def write(self, path: Path, entries: int, rng: np.random.Generator) -> None:
        rows = rng.integers(len(self.collections["Event"]), size=entries)
        copies = {}
        for name, collection in self.collections.items():
            counts, flat = ak.num(collection[rows]), ak.flatten(collection[rows])
            leaves = {leaf: ak.to_numpy(flat[leaf]) for leaf in flat.fields}
            for leaf in leaves.keys() & _SMEARED:
                leaves[leaf] = leaves[leaf] * rng.normal(1, _SMEARED[leaf], len(flat)).astype("f4")
            if name == "Jet":
                leaves["BTag"] = leaves["BTag"] * np.repeat(
                    rng.random(entries) < self.kept_share, counts
                )
            copies[name] = ak.unflatten(ak.zip(leaves), counts)
        with uproot.recreate(path.with_suffix(".part")) as file:
            tree = file.mktree(
                "Delphes",
                {name: copy.type.content for name, copy in copies.items()},
                counter_name=lambda name: f"{name}_size",
                field_name=lambda name, leaf: f"{name}.{leaf}",
            )
            for start in range(0, entries, 10_000):
                tree.extend({name: copy[start : start + 10_000] for name, copy in copies.items()})
        path.with_suffix(".part").replace(path)


def write_inputs(folder: Path, inputs: int) -> None:
    """Files that are there already are kept."""
    file = analysis_file.load(EXAMPLE / "analysis.toml")
    for index, name in enumerate(file.plan.samples):
        flow = count_events(file.files(name), file.plan.selection.selection())
        leaves = uproot.open({EXAMPLE / f"{name}.root": "Delphes"}).arrays(
            filter_name="*.*", how=dict
        )
        grouped: dict[str, dict[str, Any]] = {}
        for key, values in leaves.items():
            collection, leaf = key.rpartition("/")[2].split(".")
            grouped.setdefault(collection, {})[leaf] = values
        selected = sum(row.events for row in flow.regions.values()) / flow.events
        source = _Source(
            {key: ak.zip(own) for key, own in grouped.items()}, _SELECTED_SHARE / selected
        )
        entries = inputs // len(file.plan.samples)
        for start in range(0, entries, _FILE_ENTRIES):
            if not (path := folder / f"{name}-{start}.root").exists():
                source.write(
                    path, min(_FILE_ENTRIES, entries - start), np.random.default_rng([index, start])
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--inputs", type=int, default=10_000_000)
    parser.add_argument("--settings", default="[network]\nmembers = 1\n[training]\nepochs = 2\n")
    parser.add_argument("--only-write", action="store_true")
    arguments = parser.parse_args()
    folder = arguments.folder
    if arguments.only_write:
        folder.mkdir(parents=True, exist_ok=True)
        write_inputs(folder, arguments.inputs)
        return
    # Apart, since a child's peak memory starts at its parent's.
    subprocess.run(
        [sys.executable, "-m", "benchmarks.whole_run", *sys.argv[1:], "--only-write"], check=True
    )
    text = re.sub(r"(?m)^sum_of_weights.*\n", "", (EXAMPLE / "analysis.toml").read_text())
    (folder / "analysis.toml").write_text(text.replace('.root"', '-*.root"') + arguments.settings)
    for stage in ("select", "train", "fit", "plot"):
        start, command = (
            time.perf_counter(),
            [sys.executable, "-m", "fourtop", stage, "analysis.toml"],
        )
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=sys.stderr).pid, 0)
        if status:
            sys.exit(f"{stage} failed")
        print(
            f"{stage:8}{time.perf_counter() - start:7.0f} s{usage.ru_maxrss / 1024:8.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
