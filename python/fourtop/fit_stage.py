"""The `fit` stage: measures with each tagger, and writes the results in every form."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from fourtop import formats, progress
from fourtop.config import Analysis, Tagger
from fourtop.exports.channel import Channel
from fourtop.exports.files import write_exports
from fourtop.exports.hepdata import write_submission
from fourtop.exports.stored import StoredLikelihood
from fourtop.inference import results
from fourtop.inference.histograms import plot_objects
from fourtop.inference.likelihood import Likelihood
from fourtop.inference.limits import groups
from fourtop.inference.measurement import Measurement, Outcome, Tagged, measure
from fourtop.inference.scored import join
from fourtop.inference.signal_model import SignalModel
from fourtop.inference.systematics import weight_variations
from fourtop.layout import AXIS, CONTOURS, DATA, HISTOGRAMS, JET_SHIFTS, NOMINAL, RESULTS
from fourtop.root_objects import write_objects
from fourtop.selection.samples import SelectedSample
from fourtop.theory.morphing import Morphing
from fourtop.training.scores import Scores


def fit(
    analysis: Analysis,
    samples: Mapping[str, list[SelectedSample]],
    scores_of: Callable[[str, str], Scores],
    target: Path,
    threads: int,
    report: progress.Report,
) -> None:
    """`samples` has each variant of the events; `scores_of` takes a model's name and a variant."""
    ratios = weight_variations(analysis, samples[NOMINAL])
    axes = {variant: scores_of(AXIS, variant) for variant in samples if analysis.learns_axis}

    def tagged_by(tagger: Tagger) -> Tagged:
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
    for index, tagger in enumerate(analysis.taggers):
        share = progress.part(report, index, len(analysis.taggers))
        measured[tagger] = measure(analysis, tagged_by(tagger), threads, share)
        _export(analysis, tagger, measured[tagger], target)

    texts = {
        RESULTS: formats.dumps("results", results.results(analysis, samples[NOMINAL], measured), 1),
        CONTOURS: formats.dumps("contours", {"taggers": results.contours(measured)}),
    }
    for name, text in texts.items():
        (target / name).write_text(text + "\n")
    found, contours = map(json.loads, texts.values())
    write_submission(found, contours["taggers"], target / "exports" / "hepdata")
    write_objects(target / HISTOGRAMS, dict(plot_objects(analysis, samples[NOMINAL], measured)))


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

    next(iter(workspaces.values())).confirm(likelihood(SignalModel.of_strength(templates)), [0])
    for group, workspace in workspaces.items():
        for name in group:
            ends = outcome.methods["likelihood"].intervals[name].ends
            workspace.confirm(likelihood(SignalModel.of(templates, [name])), ends)
