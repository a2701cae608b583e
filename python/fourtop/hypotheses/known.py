"""The hypotheses that there are, and all that one tagger finds with them."""

from dataclasses import dataclass
from typing import Any

from fourtop.config import Plan
from fourtop.hypotheses.hhat import HhatStudy, Oblique
from fourtop.hypotheses.interface import Evidence, Hypothesis
from fourtop.hypotheses.scalar import ScalarStudy, TopPhilicScalar
from fourtop.hypotheses.smeft.study import Smeft, SmeftStudy
from fourtop.hypotheses.two_higgs import TwoHiggsDoublets
from fourtop.inference.measurement import Measurement
from fourtop.results.searches import TwoHiggsResults
from fourtop.runtime import progress

_KNOWN: dict[str, Hypothesis[Any]] = {
    "smeft": Smeft(),
    "hhat": Oblique(),
    "scalar": TopPhilicScalar(),
    "two_higgs": TwoHiggsDoublets(),
}


@dataclass(frozen=True)
class Findings:
    """A study is None unless its hypothesis applies to the analysis."""

    evidence: Evidence
    smeft: SmeftStudy | None = None
    hhat: HhatStudy | None = None
    scalar: ScalarStudy | None = None
    two_higgs: TwoHiggsResults | None = None

    @property
    def measurement(self) -> Measurement:
        return self.evidence.measurement


def hypotheses_of(plan: Plan) -> dict[str, Hypothesis[Any]]:
    return {name: each for name, each in _KNOWN.items() if each.applies_to(plan)}


def study_all(evidence: Evidence, report: progress.Report = progress.ignore) -> Findings:
    hypotheses = hypotheses_of(evidence.analysis)
    studies = {
        name: hypothesis.study(evidence, progress.part(report, index, len(hypotheses)))
        for index, (name, hypothesis) in enumerate(hypotheses.items())
    }
    evidence.searches.clear()  # Each holds all events once more.
    return Findings(evidence, **studies)
