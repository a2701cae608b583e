"""Sets weighted sampling beside plain sampling, in the regions and under other cuts.

Usage: python scripts/compare_sampling.py OUT

Prints each quantity's ratio, weighted over plain, with its error. It takes 20 core minutes.
"""

import os
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fourtop.config import analysis_file
from fourtop.pipeline.stages import Pipeline
from fourtop.pipeline.variants import load_variant
from fourtop.selection.samples import SelectedSample
from fourtop.storage.layout import NOMINAL

PROCESSES = {"tttt": (0, 2000), "ttW": (1, 12_000), "ttH": (0, 10_000)}  # extra jets and events
ANALYSIS = """\
taggers = []
[selection.regions.pair]
charge_min = 2
[selection.regions.three]
leptons_min = 3
"""
SAMPLE = """\
[samples.{process}_{sampling}]
role = "{role}"
process = "{process}"
sampling = "{sampling}"
extra_jets = {jets}
events = {events}
"""
PRESET_REGIONS = 3


def cuts(summary: NDArray[np.void]) -> dict[str, NDArray[np.bool]]:
    """The sampling aims at the first two, and away from the next two."""
    jets, tags, is_selected = (
        summary["n_jets"],
        summary["n_b_jets"],
        summary["region"] < PRESET_REGIONS,
    )
    return {
        "the regions": is_selected,
        "their tail": is_selected & (jets + 2 * tags >= 12),
        "at most one tag": tags <= 1,
        "at most three jets": jets <= 3,
        "MET > 150 GeV": summary["met"] > 150,
    }


def measured(sample: SelectedSample, cut: str) -> NDArray[np.float64]:
    """The yield and the means of H_T, N_j and N_b, each with its relative error."""
    chosen = cuts(sample.summary)[cut]
    weights, rows = sample.weights[chosen], []
    rows.append([weights.sum(), np.linalg.norm(weights) / weights.sum()])
    for name in ("ht", "n_jets", "n_b_jets"):
        values = sample.summary[name][chosen]
        mean = np.average(values, weights=weights)
        rows.append([mean, np.linalg.norm(weights * (values - mean)) / (weights @ values)])
    return np.array(rows)


def main(out: Path) -> None:
    tables = (
        SAMPLE.format(process=name, sampling=kind, role=role, jets=jets, events=events)
        for (name, (jets, events)), role in zip(
            PROCESSES.items(), ["signal", "background", "background"], strict=True
        )
        for kind in ("weighted", "plain")
    )
    out.mkdir(parents=True, exist_ok=True)
    (out / "analysis.toml").write_text(ANALYSIS + "".join(tables))
    file, threads = analysis_file.load(out / "analysis.toml"), len(os.sched_getaffinity(0))
    analysis = Pipeline(file, out, ["simulate", "select"], threads).analysis()
    samples = {sample.name: sample for sample in load_variant(analysis, out, NOMINAL, True)}
    print("| Process | Cut | Yield | H_T | N_j | N_b |")
    pulls = []
    for name in PROCESSES:
        ours, plain = samples[f"{name}_weighted"], samples[f"{name}_plain"]
        for cut in cuts(ours.summary):
            first, second = measured(ours, cut), measured(plain, cut)
            ratios, errors = first[:, 0] / second[:, 0], np.hypot(first[:, 1], second[:, 1])
            pulls += list(np.log(ratios) / errors)
            cells = (f"{r:.2f} ± {r * e:.2f}" for r, e in zip(ratios, errors, strict=True))
            print(f"| `{name}` | {cut} | {' | '.join(cells)} |")
    spread, largest = np.sqrt(np.mean(np.square(pulls))), np.abs(pulls).max()
    print(f"{len(pulls)} pulls: RMS {spread:.2f}, largest {largest:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
