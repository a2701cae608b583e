"""What one tagger measures: significances and intervals at each luminosity."""

import math
from dataclasses import dataclass

from fourtop import progress
from fourtop.config import Analysis
from fourtop.inference.binning import Binning, choose_binning
from fourtop.inference.intervals import THRESHOLDS, Interval, Scan
from fourtop.inference.likelihood import Likelihood
from fourtop.inference.scored import ScoredSample, join, pooled
from fourtop.inference.signal_model import SignalModel
from fourtop.inference.templates import Templates, fill_templates
from fourtop.selection.samples import SelectedSample
from fourtop.theory.coefficients import Coefficient, tth_scale
from fourtop.training.scores import Scores


@dataclass(frozen=True)
class Limit:
    curve: tuple[list[float], list[float]]
    intervals: dict[int, list[Interval]] | None  # by level in percent; None if refused
    effective_events: float


@dataclass(frozen=True)
class Outcome:
    """The results at one luminosity."""

    significance: float
    counting: dict[str, float | None]
    limits: dict[Coefficient, Limit]


@dataclass(frozen=True)
class Measurement:
    scores: Scores
    samples: list[ScoredSample]
    binning: Binning
    templates: Templates
    outcomes: dict[float, Outcome]


def luminosity_key(luminosity: float) -> str:
    return str(float(luminosity)).removesuffix(".0")


def measure(
    analysis: Analysis,
    selected: list[SelectedSample],
    scores: Scores,
    report: progress.Report = progress.ignore,
) -> Measurement:
    samples = [join(sample, scores, analysis.split) for sample in selected]
    signal, background = pooled(samples, "signal"), pooled(samples, "background")
    binning = choose_binning(signal, background, analysis.fit)
    templates = fill_templates(samples, binning, analysis.fit)
    models = [
        SignalModel(templates.signal, sample, analysis.samples[sample.name].weights, binning)
        for sample in samples
        if sample.role == "morphing"
    ]
    passing = [float(s.weights[s.above_threshold].sum()) for s in (signal, background)]

    outcomes = {}
    for i, luminosity in enumerate(analysis.luminosities):
        likelihood = Likelihood(templates, luminosity, analysis.fit, analysis.tth_samples)
        limits = {}
        for j, name in enumerate(analysis.coefficients):
            limits[name] = find_limit(
                likelihood, models[0], name, analysis.fit.effective_morphing_min
            )
            report((i + (j + 1) / len(analysis.coefficients)) / len(analysis.luminosities))
        counting = count_significances(*(luminosity * rate for rate in passing))
        outcomes[luminosity] = Outcome(likelihood.significance(), counting, limits)
    return Measurement(scores, samples, binning, templates, outcomes)


def find_limit(
    likelihood: Likelihood, model: SignalModel, name: Coefficient, effective_events_min: float
) -> Limit:
    def deviance(value: float) -> float:
        return likelihood.deviance(model.rates({name: value}), tth_scale({name: value}))

    scan = Scan(deviance, model.mimics(name))
    intervals = {level: scan.intervals(threshold) for level, threshold in THRESHOLDS.items()}
    ends = [
        end for found in intervals.values() for pair in found for end in pair if end is not None
    ]
    effective = min(model.effective_events({name: end}) for end in ends or [0.0])
    return Limit(scan.curve(), intervals if effective >= effective_events_min else None, effective)


def count_significances(s: float, b: float) -> dict[str, float | None]:
    """s/√(s+b) and √(2((s+b) ln(1+s/b) − s)), which know of no systematic uncertainty."""
    defined = s > 0 and b > 0
    return {
        "signal": s,
        "background": b,
        "s_over_sqrt_s_plus_b": s / math.sqrt(s + b) if defined else None,
        "asimov": math.sqrt(max(0, 2 * ((s + b) * math.log1p(s / b) - s))) if defined else None,
    }
