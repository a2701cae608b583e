"""The `fit` stage: measures with each tagger, and writes the results in every form."""

import functools
import json
from collections.abc import Callable, Mapping
from pathlib import Path

from fourtop.config import Analysis, Tagger
from fourtop.hypotheses.constraints import Constraints
from fourtop.hypotheses.measurement import Measurement, Outcome, Tagged, measure
from fourtop.hypotheses.search import Study
from fourtop.hypotheses.studies import common_objects, run_studies
from fourtop.inference.likelihood import Likelihood
from fourtop.inference.limits import groups
from fourtop.inference.scored import join
from fourtop.inference.signal_model import SignalModel
from fourtop.inference.systematics import weight_variations
from fourtop.output.exports.channel import Channel
from fourtop.output.exports.files import write_exports
from fourtop.output.exports.hepdata import write_submission
from fourtop.output.exports.stored import StoredLikelihood
from fourtop.output.figures.histograms import plot_objects
from fourtop.output.root_objects import write_objects
from fourtop.results import collecting as results
from fourtop.runtime import progress
from fourtop.selection.samples import SelectedSample
from fourtop.storage import formats
from fourtop.storage.layout import AXIS, CONTOURS, DATA, HISTOGRAMS, JET_SHIFTS, NOMINAL, RESULTS
from fourtop.theory.morphing import Morphing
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

    def tagged_by(tagger: Tagger, axis: str | None) -> Tagged:
        axes = {variant: scores_of(axis, variant) for variant in samples if axis}
        scores = {variant: scores_of(tagger, variant) for variant in samples}
        joined = {
            variant: [
                join(
                    s,
                    scores[variant],
                    axes.get(variant),
                    analysis.split,
                    ratios[s.name] if variant == NOMINAL else {},
                )
                for s in samples[variant]
            ]
            for variant in samples
        }
        up, down = map(joined.get, JET_SHIFTS)
        shifted = (up, down) if up and down else None
        data = joined[DATA][0] if DATA in joined else None
        return Tagged(tagger, scores[NOMINAL], joined[NOMINAL], shifted, data)

    measured: dict[str, Measurement] = {}
    studies: dict[str, dict[str, Study]] = {}
    for index, tagger in enumerate(analysis.taggers):
        share, steps = (
            progress.part(report, index, len(analysis.taggers)),
            1 + bool(analysis.hypotheses),
        )
        tagged = tagged_by(tagger, AXIS if analysis.learns_axis else None)
        measured[tagger] = measure(analysis, tagged, threads, progress.part(share, 0, steps))
        _export(analysis, tagger, measured[tagger], target)
        along, later = functools.partial(tagged_by, tagger), progress.part(share, 1, steps)
        studies[tagger] = run_studies(analysis, samples[NOMINAL], tagger, along, later)
        for name, text in (file for s in studies[tagger].values() for file in s.exports.items()):
            path = target / "exports" / tagger / name
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)

    content = results.results(analysis, samples[NOMINAL], measured, studies)
    texts = {
        RESULTS: formats.dumps("results", content, 1),
        CONTOURS: formats.dumps("contours", {"taggers": results.contours(measured)}),
    }
    for name, text in texts.items():
        (target / name).write_text(text + "\n")
    found, contours = map(json.loads, texts.values())
    write_submission(found, contours["taggers"], target / "exports" / "hepdata")
    objects = dict(plot_objects(analysis, samples[NOMINAL], measured))
    objects.update(common_objects(analysis, samples[NOMINAL], constraints))
    for study in (study for own in studies.values() for study in own.values()):
        objects |= study.objects
    write_objects(target / HISTOGRAMS, objects)


def _export(analysis: Analysis, tagger: str, measured: Measurement, target: Path) -> None:
    templates, observed = measured.templates, measured.observed
    together = groups(Morphing(templates.points), analysis.coefficients) if templates.points else []
    data = (observed.luminosity, observed.strength.counts.tolist()) if observed else None
    stored = StoredLikelihood(templates, together, analysis.luminosities[0], data)
    (target / "likelihoods").mkdir(exist_ok=True)
    stored.save(target / "likelihoods" / f"{tagger}.json")
    for kind, outcome in (("expected", measured.expected[0]), ("observed", observed)):
        if outcome:
            _write_and_confirm(
                stored, outcome, outcome is observed, target / "exports" / tagger / kind
            )


def _write_and_confirm(
    stored: StoredLikelihood, outcome: Outcome, is_observed: bool, folder: Path
) -> None:
    """RooFit repeats the significance and the ends of the 95% intervals, on the exported model."""
    templates, counts = stored.templates, outcome.strength.counts
    workspaces = write_exports(stored, Channel(templates, outcome.luminosity, counts), {}, folder)

    def likelihood(model: SignalModel) -> Likelihood:
        return Likelihood(templates, model, outcome.luminosity, counts if is_observed else None)

    if outcome.strength.fits:
        next(iter(workspaces.values())).confirm(likelihood(SignalModel.of_strength(templates)), [0])
    for group, workspace in workspaces.items():
        for name in group:
            ends = outcome.methods["likelihood"].intervals[name].ends
            workspace.confirm(likelihood(SignalModel.of(templates, [name])), ends)
