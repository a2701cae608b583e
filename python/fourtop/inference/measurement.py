"""What one tagger measures: expected at each luminosity, and observed if there are data."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from fourtop import progress
from fourtop.config import Analysis, Tagger
from fourtop.errors import ConfigError
from fourtop.inference import paper
from fourtop.inference.binning import Binning, ChannelBinning, choose_bins, equal_shares
from fourtop.inference.counting import count_significances
from fourtop.inference.experiment import Experiment, determined_planes
from fourtop.inference.limits import Finder, Limits
from fourtop.inference.scored import ScoredSample, from_template, pooled
from fourtop.inference.signal_model import EffectiveEvents
from fourtop.inference.strength import Strength, fit_strength
from fourtop.inference.templates import Shifted, Templates, fill_templates
from fourtop.inference.toys import Coverage
from fourtop.theory.coefficients import Coefficient
from fourtop.theory.contact_terms import quadratic_shares
from fourtop.theory.morphing import Morphing
from fourtop.training.scores import Scores

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Tagged:
    """All events, as one tagger sees them."""

    tagger: Tagger
    scores: Scores
    samples: list[ScoredSample]
    shifted: Shifted | None = None
    data: ScoredSample | None = None

    def with_estimates(self, analysis: Analysis) -> list[ScoredSample]:
        """The samples, and the user's own backgrounds."""
        estimates = (from_template(*named, self.samples) for named in analysis.templates.items())
        return [*self.samples, *estimates]


@dataclass(frozen=True)
class Outcome:
    """The results on one data set."""

    luminosity: float
    strength: Strength
    counting: dict[str, float | None]
    methods: dict[str, Limits] = field(default_factory=dict)
    mass_cuts: dict[float, Limits] = field(default_factory=dict)
    coverage: dict[Coefficient, list[Coverage]] = field(default_factory=dict)


@dataclass(frozen=True)
class Measurement:
    scores: Scores
    samples: list[ScoredSample]
    binning: Binning | ChannelBinning
    templates: Templates
    expected: list[Outcome]
    observed: Outcome | None
    paper_scan: dict[float, Limits]
    paper_threshold: float | None


def number_key(value: float) -> str:
    return str(float(value)).removesuffix(".0")


def measure(
    analysis: Analysis, tagged: Tagged, threads: int = 1, report: progress.Report = progress.ignore
) -> Measurement:
    fit, samples = analysis.fit, tagged.with_estimates(analysis)
    both = pooled(samples, "signal"), pooled(samples, "background")
    binning = choose_bins(*both, fit, analysis.channels, _edges(analysis, samples))
    templates = fill_templates(analysis, samples, binning, tagged.shifted)
    data_sets: list[tuple[float, Floats | None]] = [(at, None) for at in analysis.luminosities]
    data_sets += _observed(analysis, tagged, binning)
    passing = [
        float(events.weights[events.above_threshold].sum())
        for events in (pooled(samples, "signal"), pooled(samples, "background", "template"))
    ]
    outcomes = [
        Outcome(
            at,
            fit_strength(templates, at, counts),
            count_significances(*(at * rate for rate in passing)),
        )
        for at, counts in data_sets
    ]

    scan, threshold = {}, None
    if analysis.coefficients:
        planes = determined_planes(analysis)
        scan = paper.scan_thresholds(analysis, samples, planes)
        threshold = min(scan, key=lambda value: paper.extent(scan[value]), default=None)
        by_paper = None if threshold is None else paper.PaperMethod.at(analysis, samples, threshold)
        by_mass = {math.inf: templates} | {
            mass: fill_templates(analysis, samples, binning, tagged.shifted, mass)
            for mass in sorted(fit.mass_cuts)
            if np.isfinite(pooled(samples, "morphing").four_top_mass).all()
        }
        finders = {mass: _finder(analysis, samples, templates, mass) for mass in by_mass}
        for index, (at, counts) in enumerate(data_sets):
            whole, *cut = (
                Experiment(analysis, by_mass[mass], finders[mass], at, counts, threads)
                for mass in by_mass
            )
            methods = whole.methods()
            if by_paper and counts is None:
                methods["paper"] = by_paper.limits(at, planes)
            below = [Limits(experiment.each_alone()) for experiment in cut]
            coverage = {
                name: whole.coverage(name, limit)
                for name, limit in methods["likelihood"].intervals.items()
                if index == 0 and fit.toys and limit.intervals
            }
            mass_cuts = dict(zip(list(by_mass)[1:], below, strict=True))
            outcomes[index] = replace(
                outcomes[index], methods=methods, mass_cuts=mass_cuts, coverage=coverage
            )
            report((index + 1) / len(data_sets))
    observed = outcomes.pop() if len(outcomes) > len(analysis.luminosities) else None
    return Measurement(
        tagged.scores, samples, binning, templates, outcomes, observed, scan, threshold
    )


def _edges(analysis: Analysis, samples: list[ScoredSample]) -> Floats | None:
    """Of a learned axis: each range holds an equal share of the contact operators' c² terms."""
    if not analysis.learns_axis:
        return None
    sample = next(sample for sample in samples if sample.role == "morphing")
    morphing = Morphing(analysis.samples[sample.name].weights)
    shares = quadratic_shares(sample.point_weights, morphing, analysis.coefficients)
    return equal_shares(sample.axis, shares, analysis.fit.axis_bins)


def _finder(
    analysis: Analysis, samples: list[ScoredSample], templates: Templates, mass_max: float
) -> Finder:
    morphing = pooled(samples, "morphing")
    weights = morphing.point_weights[~(morphing.four_top_mass > mass_max)]
    return Finder(EffectiveEvents(templates.points, weights), analysis.fit.effective_morphing_min)


def _observed(
    analysis: Analysis, tagged: Tagged, binning: Binning | ChannelBinning
) -> list[tuple[float, Floats]]:
    data = analysis.data
    if data and tagged.data:
        return [(data.luminosity, binning.matrix(tagged.data) @ tagged.data.weights)]
    if not data or tagged.tagger not in data.counts:
        return []
    counts = data.counts[tagged.tagger]
    if len(counts) != len(binning):
        raise ConfigError(
            f"data.counts.{tagged.tagger}: has {len(counts)} counts for {len(binning)} bins; "
            "a run without [data] lists the bins in results.json"
        )
    return [(data.luminosity, np.array(counts, float))]
