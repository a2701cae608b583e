"""Sets the yields of examples/run2-detector.toml beside those of CMS's search for four tops.

Usage: python scripts/compare_run2.py OUT [--blind]

It also says by how much the control regions would move the free factors of run2.tcl. With
--blind it shows no signal region, which is how those factors are set.
"""

import os
import sys
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

from fourtop.config import analysis_file
from fourtop.pipeline.stages import Pipeline
from fourtop.pipeline.variants import load_variant
from fourtop.storage.layout import NOMINAL

EXAMPLE = Path(__file__).parents[1] / "examples" / "run2-detector.toml"
REGIONS = {"CRZ": ["CRZ"], "CRW": ["CRW"], "SR1 to SR14": ["SR2l", "SR3l"]}
# arXiv:1908.06463, as the analysts' repository cmstas/FTAnalysis has them.
CMS = {
    "tttt": (1.05, 4.94, 18.6),
    "ttW": (1.92, 100.3, 17.5),
    "ttZ": (60.8, 28.0, 9.0),
    "ttH": (2.80, 34.9, 13.6),
    "nonprompt": (2.94, 59.1, 12.6),
    "flips": (0.03, 18.7, 1.2),
}
# CMS's cross section of ttW is not known to be ours, and no efficiency should absorb that.
FOR_THE_EFFICIENCY = "tttt", "ttZ", "ttH"
LEPTONS = np.array([3, 2])  # in the two control regions


def our_yields(out: Path) -> dict[str, np.ndarray]:
    """By sample, a row of yields and a row of their errors."""
    file = analysis_file.load(EXAMPLE)
    threads = len(os.sched_getaffinity(0))
    analysis = Pipeline(file, out, ["simulate", "select"], threads).analysis()
    names, found = np.array(list(analysis.selection.all_regions)), {}
    for sample in load_variant(analysis, out, NOMINAL, True):
        weights, region = analysis.luminosities[0] * sample.weights, names[sample.summary["region"]]
        parts = [weights[np.isin(region, each)] for each in REGIONS.values()]
        found[sample.name] = np.array([[*map(np.sum, parts)], [*map(np.linalg.norm, parts)]])
    return found


def print_factors(ours: dict[str, np.ndarray]) -> None:
    def excess(efficiency: float, names: tuple[str, ...]) -> float:
        return sum(ours[name][0, :2] @ efficiency**LEPTONS - sum(CMS[name][:2]) for name in names)

    efficiency = brentq(excess, 0.1, 10, args=(FOR_THE_EFFICIENCY,))
    print(f"\nThe control regions ask for {efficiency:.2f} times the lepton efficiency,")
    for name in ("nonprompt", "flips"):
        rate = sum(CMS[name][:2]) / (ours[name][0, :2] @ efficiency**LEPTONS)
        print(f"  and then for {rate:.2f} times the rate of {name}")


def main(out: Path, is_blind: bool) -> None:
    ours, shown = our_yields(out), list(REGIONS)[: 2 if is_blind else None]
    print("| | " + " | ".join(f"{region} | CMS" for region in shown) + " |")
    for name, published in CMS.items():
        columns = zip(shown, *ours[name], published, strict=False)
        cells = (f"{value:.3g} ± {error:.2g} | {theirs:g}" for _, value, error, theirs in columns)
        print(f"| `{name}` | {' | '.join(cells)} |")
    print_factors(ours)


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--blind" in sys.argv[2:])
