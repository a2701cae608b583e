"""Limits on the coefficients by every method, on each data set."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fourtop.config import Analysis, Plan
from fourtop.config.responses import morphing_of
from fourtop.hypotheses.interface import Evidence, Hypothesis, Learning
from fourtop.hypotheses.smeft import axis, paper, yukawa
from fourtop.hypotheses.smeft.experiment import Experiment, asked_planes, determined_planes
from fourtop.inference.limits import LimitFinder, Limits, groups
from fourtop.presets.coefficients import BENCHMARKS, YUKAWA
from fourtop.runtime import progress
from fourtop.selection.samples import SelectedSample
from fourtop.storage.layout import AXIS
from fourtop.theory.coefficients import Point

_AXIS_MEMBERS_MAX = 2  # the fit only asks which of a few ranges an event is in
_NO_CHANGE = 1e-5  # of an event's weight, which is stored in single precision


@dataclass(frozen=True)
class SmeftStudy:
    """`methods` and `mass_cuts` go first by the data set: a luminosity, or OBSERVED."""

    methods: dict[str, dict[str, Limits]]
    mass_cuts: dict[str, dict[float, Limits]]
    paper_scan: dict[float, Limits]
    paper_threshold: float | None
    benchmarks: list[Point]  # that are worth drawing


class Smeft(Hypothesis[SmeftStudy]):
    def applies_to(self, plan: Plan) -> bool:
        return bool(plan.scanned)

    def learning(self, analysis: Analysis) -> Learning | None:
        if not analysis.learns_axis:
            return None
        return Learning(
            AXIS, analysis.weighted, analysis.shaping, axis.densities, (), _AXIS_MEMBERS_MAX
        )

    def study(self, evidence: Evidence, report: progress.Report = progress.ignore) -> SmeftStudy:
        analysis, measured = evidence.analysis, evidence.measurement
        planes = determined_planes(analysis, measured.templates)
        methods = paper.at_each_threshold(measured.filler)
        scan = {threshold: each.scan(planes) for threshold, each in methods.items()}
        threshold = min(scan, key=lambda value: paper.extent(scan[value]), default=None)
        study = SmeftStudy({}, {}, scan, threshold, _benchmarks(analysis))

        filled = {math.inf: (measured.templates, measured.morphing_events)}
        for mass in sorted(analysis.fit.mass_cuts) if _knows_the_masses(evidence) else ():
            filled[mass] = replace(measured.filler, mass_max=mass).fill(measured.binning)

        for index, outcome in enumerate(measured.outcomes):
            at, counts = outcome.luminosity, outcome.counts
            whole, *cut = (
                Experiment(
                    analysis,
                    templates,
                    LimitFinder(events.effective_at, analysis.fit.effective_morphing_min),
                    at,
                    counts,
                    evidence.threads,
                    measures_coverage=index == 0,
                    events=events,
                )
                for templates, events in filled.values()
            )
            found = whole.methods()
            if threshold is not None and scan[threshold].intervals and counts is None:
                found["paper"] = methods[threshold].limits(at, planes)
            key = outcome.data_set
            study.methods[key] = {name: yukawa.with_couplings(each) for name, each in found.items()}
            study.mass_cuts[key] = {
                mass: yukawa.with_couplings(each.each_alone())
                for mass, each in zip(list(filled)[1:], cut, strict=True)
            }
            report((index + 1) / len(measured.outcomes))
        return study

    def notes(self, analysis: Analysis, samples: list[SelectedSample]) -> Iterator[str]:
        if YUKAWA[0] in analysis.scanned and all(map(analysis.is_mirrored, analysis.weighted)):
            yield (
                "Rates do not measure the sign of the Yukawa coupling, so ctHRe is mirrored about "
                "16.4."
            )
        for sample in (sample for sample in samples if sample.name in analysis.weighted):
            if idle := list(_idle_coefficients(analysis, sample)):
                yield (
                    f"{sample.name}: its weights do not change with {', '.join(idle)}. If they "
                    "should, its process lines leave out those diagrams, or `step` is too small."
                )

    def omissions(self, evidence: Evidence) -> Iterator[str]:
        analysis, templates = evidence.analysis, evidence.measurement.templates
        acting: dict[str, list[str]] = {}
        for name in analysis.scanned:
            changed = " and ".join(map(analysis.label, templates.changed_by(name)))
            acting.setdefault(changed, []).append(name)
        lists = (f"{changed} with {', '.join(names)}" for changed, names in acting.items())
        yield f"These change, and nothing else does: {'; '.join(lists)}."
        yield "A linear limit is open where the rate of some process would first become negative."
        if not _knows_the_masses(evidence):
            yield "There are no cuts on the mass, which need four generated tops in all weights."
        if len(together := groups(templates, analysis.scanned)) > 1:
            sets = "; ".join(", ".join(group) for group in together)
            yield f"Not all coefficients can vary together. Profiled limits free these: {sets}."
        asked, drawn = asked_planes(analysis), determined_planes(analysis, templates)
        if lacking := [" with ".join(pair) for pair in asked if pair not in drawn]:
            yield f"The weights' points give no contour of {'; '.join(lacking)}."
        if analysis.fit.planes is None and not asked and len(analysis.scanned) > 2:
            yield "There are no contours. `planes` under [fit] chooses the pairs."


def _knows_the_masses(evidence: Evidence) -> bool:
    weighted = [s for s in evidence.selected if s.name in evidence.analysis.weighted]
    return bool(weighted) and all(np.isfinite(s.four_top_mass).all() for s in weighted)


def _benchmarks(analysis: Analysis) -> list[Point]:
    """The paper's, and then any other coefficient at twice its step."""
    known = [point for point in BENCHMARKS if point.keys() <= set(analysis.scanned)]
    others = (name for name in analysis.scanned if not any(name in point for point in known))
    return [*known, *({name: 2 * analysis.coefficient(name).step} for name in others)][:3]


def _idle_coefficients(analysis: Analysis, sample: SelectedSample) -> Iterator[str]:
    morphing = morphing_of(analysis, sample.name)
    size = np.abs(sample.point_weights @ morphing.standard).sum()
    for name in (name for name in analysis.scanned if name in morphing.coefficients):
        change = morphing.mixture({name: morphing.coefficients[name].step}) - morphing.standard
        if np.abs(sample.point_weights @ change).sum() < _NO_CHANGE * size:
            yield name
