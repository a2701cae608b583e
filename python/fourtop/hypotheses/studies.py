"""Runs the studies that an analysis has samples for."""

from collections.abc import Callable, Iterator
from typing import Any

from fourtop.config import Analysis
from fourtop.hypotheses.constraints import Constraints
from fourtop.hypotheses.hhat import study_hhat
from fourtop.hypotheses.measurement import Tagged
from fourtop.hypotheses.scalar import search_at, study_scalar, top_pair_masses
from fourtop.hypotheses.search import Study
from fourtop.hypotheses.two_higgs import constraint_points, study_two_higgs
from fourtop.runtime import progress
from fourtop.selection.samples import SelectedSample
from fourtop.storage.layout import at_mass
from fourtop.theory.scalar import ScalarMorphing

STUDIES = "hhat", "scalar", "two_higgs"


def run_studies(
    analysis: Analysis,
    samples: list[SelectedSample],
    tagger: str,
    along: Callable[[str], Tagged],
    report: progress.Report = progress.ignore,
) -> dict[str, Study]:
    """`along` gives the tagger's events with the scores of this name as their axis."""
    inclusive, found = {sample.role: sample.inclusive for sample in samples}, {}
    if "hhat" in inclusive:
        found["hhat"] = study_hhat(analysis, along("hhat"), inclusive["hhat"])
    if "scalar" in inclusive:
        morphing = ScalarMorphing(analysis.points("scalar"))
        searches = {
            mass: search_at(analysis, morphing, mass, along(at_mass("scalar", mass)))
            for mass in morphing.masses
        }
        rest = morphing, tagger, searches
        found["scalar"] = study_scalar(analysis, *rest, inclusive["scalar"], report)
        if analysis.two_higgs:
            found["two_higgs"] = study_two_higgs(analysis.two_higgs, *rest)
    return found


def common_objects(
    analysis: Analysis, samples: list[SelectedSample], constraints: Constraints | None
) -> Iterator[tuple[str, Any]]:
    """Those of histograms.root that no tagger changes."""
    for sample in samples:
        if sample.role == "scalar" and sample.inclusive:
            morphing = ScalarMorphing(analysis.points("scalar"))
            yield from top_pair_masses(analysis, morphing, sample.inclusive)
    if constraints:
        yield from constraint_points(constraints)
