"""Yields in the `cms` regions at 140 fb⁻¹, for samples of which few events pass.

    fourtop simulate examples/minor-backgrounds.toml --out minor
    python scripts/minor_yields.py minor/samples/*

Each event counts by its chance to pass when its b tags are drawn again, as the CMS card draws them.
"""

import argparse
import dataclasses
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fourtop import _core
from fourtop.config import Cuts, Thresholds
from fourtop.selection.event_loop import write_events
from fourtop.selection.events_file import EventsFile
from fourtop.storage import formats

LUMINOSITY = 140
DRAWS = 4000
POISSON_LIMIT = 3.0  # at 95%, for a count of zero


def tagging_chance(pt: NDArray[np.float32], flavour: NDArray[np.int32]) -> NDArray[np.float64]:
    """The module BTagging of delphes_card_CMS.tcl."""
    bottom = 0.85 * np.tanh(0.0025 * pt) * 25 / (1 + 0.063 * pt)
    charm = 0.25 * np.tanh(0.018 * pt) / (1 + 0.0013 * pt)
    return np.select([flavour == 5, flavour == 4], [bottom, charm], 0.01 + 0.000038 * pt)


def show(sample: Path, scratch: Path) -> None:
    record = formats.loads("sample", (sample / "sample.json").read_text(), sample / "sample.json")
    untagged = {name: 0 for name in Thresholds.model_fields if name.endswith("b_jets_min")}
    write_events(
        [sample / name for name in record["files"]], Cuts.model_validate(untagged), scratch
    )
    file, selection = EventsFile(scratch), Cuts().selection()
    events, rng = file.events(), np.random.default_rng(0)
    chances, jets = (
        tagging_chance(events.jets["pt"], file.column("jet_flavour")),
        events.jets.copy(),
    )
    passes = np.zeros(len(events))
    for _ in range(DRAWS):
        jets["btag"] = rng.random(len(jets)) < chances
        passes += _core.summarise(dataclasses.replace(events, jets=jets), selection)["region"] >= 0

    total = LUMINOSITY * record["cross_section"] * record["k_factor"] * record["filter_efficiency"]
    weights = total / record["sum_of_weights"] * file.column("weight")
    averaged = weights * passes / DRAWS
    as_tagged = weights[_core.summarise(events, selection)["region"] >= 0]
    print(
        f"{sample.name:10}{record['cross_section']:9.4g} fb{record['events']:7} events",
        f"{averaged.sum():9.3f} ± {np.linalg.norm(averaged):.3f} from {np.count_nonzero(passes)};",
        f"as tagged, {as_tagged.sum():.3f} from {len(as_tagged)}"
        if len(as_tagged)
        else f"as tagged, below {POISSON_LIMIT * total / record['events']:.3g}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, nargs="+")
    for sample in parser.parse_args().samples:
        with tempfile.TemporaryDirectory() as folder:
            show(sample, Path(folder) / "events.root")


if __name__ == "__main__":
    main()
