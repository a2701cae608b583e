"""The `fit` stage: measures with each tagger, and writes the results in every form."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path

from fourtop.config import WITHOUT_TAGGER, Analysis
from fourtop.hypotheses.constraints import Constraints
from fourtop.hypotheses.interface import Evidence
from fourtop.hypotheses.known import Findings, study_all
from fourtop.hypotheses.smeft.axis import learned_edges
from fourtop.inference.measurement import measure
from fourtop.inference.scored import ScoredEvents, ScoredSample, join
from fourtop.inference.systematics import weight_variations
from fourtop.output.exports.files import export_findings
from fourtop.output.exports.hepdata import write_submission
from fourtop.output.figures.histograms import plot_objects
from fourtop.output.root_objects import write_objects
from fourtop.pipeline.variants import shifted_variants
from fourtop.results.collecting import collect_contours, collect_results
from fourtop.runtime import progress
from fourtop.selection.samples import SelectedSample
from fourtop.storage.layout import AXIS, CONTOURS, DATA, HISTOGRAMS, NOMINAL, RESULTS
from fourtop.training.scores import Scores


def fit(
    analysis: Analysis,
    samples: Mapping[str, list[SelectedSample]],
    scores_of: Callable[[str, str], Scores],
    constraints: Constraints | None,
    target: Path,
    threads: int,
    report: progress.Report,
) -> None:
    """`samples` has each variant of the events; `scores_of` takes a model's name and a variant."""
    ratios = weight_variations(analysis, samples[NOMINAL])

    def scored_by(tagger: str, axis: str | None) -> ScoredEvents:
        scores = {variant: scores_of(tagger, variant) for variant in samples if analysis.taggers}

        def joined(variant: str) -> list[ScoredSample]:
            second, own = (
                scores_of(axis, variant) if axis else None,
                ratios if variant == NOMINAL else {},
            )
            return [
                join(sample, scores.get(variant), second, analysis.split, own.get(sample.name, {}))
                for sample in samples[variant]
            ]

        varied = {
            n: (joined(up), joined(down)) for n, (up, down) in shifted_variants(analysis).items()
        }
        data = joined(DATA)[0] if DATA in samples else None
        return ScoredEvents(tagger, scores.get(NOMINAL), joined(NOMINAL), varied, data)

    findings: dict[str, Findings] = {}
    names: list[str] = [*analysis.taggers] or [WITHOUT_TAGGER]
    for index, tagger in enumerate(names):
        events = scored_by(tagger, AXIS if analysis.learns_axis else None)
        measured = measure(analysis, events, learned_edges(analysis, events.samples))
        with_axis = functools.partial(scored_by, tagger)
        evidence = Evidence(analysis, samples[NOMINAL], measured, with_axis, threads)
        findings[tagger] = study_all(evidence, progress.part(report, index, len(names)))
        export_findings(tagger, findings[tagger], target)

    results, contours = collect_results(analysis, findings), collect_contours(findings)
    results.save(target / RESULTS)
    contours.save(target / CONTOURS)
    write_submission(results, contours, target / "exports" / "hepdata")
    write_objects(target / HISTOGRAMS, dict(plot_objects(analysis, findings, constraints)))
