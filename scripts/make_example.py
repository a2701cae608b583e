"""Makes the bundled analysis by slimming a larger one.

    python scripts/make_example.py SAMPLES/analysis.toml python/fourtop/example

It keeps the leaves that fourtop reads, and the events with two b tags or four leptons: all that
the regions of either selection can take. The sums of weights are those before the slimming, so
the yields do not change.
"""

import argparse
import re
from contextlib import chdir
from pathlib import Path

from fourtop.config import analysis_file
from fourtop.runtime.pyroot import ROOT

LEAVES = {
    "Event": ["Weight"],
    "Weight": ["Weight"],
    "Jet": ["PT", "Eta", "Phi", "Mass", "BTag", "Flavor"],
    "Electron": ["PT", "Eta", "Phi", "Charge", "IsolationVar"],
    "Muon": ["PT", "Eta", "Phi", "Charge", "IsolationVar"],
    "MissingET": ["MET", "Phi"],
}
KEPT = "Sum$(Jet.BTag & 1) >= 2 || Electron_size + Muon_size >= 4"
FILTER = (
    "filter = { jet_pt_min = 20, btag_bit = 0, lepton_pt_min = 10, lepton_eta_max = 2.5, "
    "electron_isolation_max = 0.12, muon_isolation_max = 0.25, "
    "sr2l_b_jets_min = 2, sr3l_b_jets_min = 2, sr4l_b_jets_min = 1 }"
)
HEADER = """\
# Simulated pp collisions at 13 TeV: MadGraph 3.5.7 at leading order, Pythia 8.312, and
# Delphes 3.5.1 with the CMS card and R = 0.4. docs/analysis-file.md lists every key.
#
# The files hold only events near the signal regions; `filter` gives the loosest cuts that they are
# complete for. For files of your own, remove `filter`, `filter_efficiency` and `sum_of_weights`.

"""


def slim(source: Path, target: Path) -> None:
    with ROOT.TFile.Open(str(source.resolve())) as whole:
        tree = whole["Delphes"]
        tree.SetBranchStatus("*", False)
        for collection, leaves in LEAVES.items():
            for name in (f"{collection}_size", *(f"{collection}.{leaf}" for leaf in leaves)):
                tree.SetBranchStatus(name, True)
        # ROOT records the name that it is given, so give it no folder.
        with chdir(target.parent), ROOT.TFile.Open(target.name, "RECREATE", "", 109):
            tree.CopyTree(KEPT).Write("", ROOT.TObject.kOverwrite)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("analysis", type=Path)
    parser.add_argument("target", type=Path)
    arguments = parser.parse_args()
    file = analysis_file.load(arguments.analysis)
    if any(sample.sum_of_weights is None for sample in file.analysis().samples.values()):
        parser.error("every sample needs sum_of_weights, or slimming would change its yield")

    ROOT.gSystem.Load("libDelphes")
    for name in file.analysis().samples:
        for path in map(Path, file.files(name)):
            slim(path, arguments.target / path.name)
    text = re.sub(r"(?m)^(sum_of_weights .*)$", rf"\1\n{FILTER}", file.path.read_text())
    (arguments.target / "analysis.toml").write_text(HEADER + text)


if __name__ == "__main__":
    main()
