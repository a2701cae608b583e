"""What one tagger measures: expected at each luminosity, and observed if there are data."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Analysis, Tagger
from fourtop.config.fit import other_bins
from fourtop.errors import ConfigError
from fourtop.hypotheses.smeft import paper
from fourtop.hypotheses.smeft.experiment import Experiment, determined_planes
from fourtop.inference.binning import Binning, ChannelBinning, choose_bins, equal_shares
from fourtop.inference.counting import count_significances
from fourtop.inference.filling import Shifted, fill_templates, morphing_events
from fourtop.inference.limits import Finder, Limits
from fourtop.inference.scored import ScoredSample, from_template, pooled
from fourtop.inference.strength import Shortage, Strength, fit_strength, shortage
from fourtop.inference.templates import Templates
from fourtop.runtime import progress
from fourtop.storage.formats import bins_id
from fourtop.theory.coefficients import Point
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
    shortage: Shortage | None  # None on data
    methods: dict[str, Limits] = field(default_factory=dict)
    mass_cuts: dict[float, Limits] = field(default_factory=dict)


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
    with_estimates = pooled(samples, "background", "template")
    outcomes = [
        Outcome(
            at,
            fit_strength(templates, at, counts),
            _counting(analysis, *both, with_estimates, at),
            shortage(templates, at) if counts is None else None,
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
        experiments = {
            mass: _experiment(analysis, samples, binning, own, mass, threads)
            for mass, own in by_mass.items()
        }
        for index, (at, counts) in enumerate(data_sets):
            whole, *cut = (
                replace(each, luminosity=at, counts=counts, measures_coverage=index == 0)
                for each in experiments.values()
            )
            methods = whole.methods()
            if by_paper and counts is None:
                methods["paper"] = by_paper.limits(at, planes)
            below = dict(zip(list(by_mass)[1:], map(Experiment.each_alone, cut), strict=True))
            outcomes[index] = replace(outcomes[index], methods=methods, mass_cuts=below)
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


def _counting(
    analysis: Analysis,
    signal: ScoredSample,
    simulated: ScoredSample,
    background: ScoredSample,
    luminosity: float,
) -> dict[str, float | None]:
    """Above each fold's threshold. Channels stay apart, or one's background would drown all."""

    def sums(power: int, events: ScoredSample) -> Floats:
        channels = (
            events.summary["region"] if analysis.channels else np.zeros(len(events.keys), int)
        )
        weights = (luminosity * events.weights * events.above_threshold) ** power
        return np.asarray(np.bincount(channels, weights, len(analysis.channels)), float)

    variances = sums(2, signal), sums(2, simulated)
    return count_significances(sums(1, signal), sums(1, background), variances)


def _experiment(
    analysis: Analysis,
    samples: list[ScoredSample],
    binning: Binning | ChannelBinning,
    templates: Templates,
    mass_max: float,
    threads: int,
) -> Experiment:
    """On Asimov data, at the first luminosity."""
    events = morphing_events(samples, binning, templates, mass_max)
    morphing = Morphing(templates.points)

    def effective(point: Point) -> float:
        mixture = morphing.mixture(point)
        return events.effective(mixture, mixture - morphing.standard)

    finder, luminosity = (
        Finder(effective, analysis.fit.effective_morphing_min),
        analysis.luminosities[0],
    )
    return Experiment(
        analysis,
        templates,
        finder,
        luminosity,
        None,
        threads,
        errors_of=lambda x: events.errors([x]),
    )


def _observed(
    analysis: Analysis, tagged: Tagged, binning: Binning | ChannelBinning
) -> list[tuple[float, Floats]]:
    data = analysis.data
    if data and tagged.data:
        return [(data.luminosity, binning.matrix(tagged.data) @ tagged.data.weights)]
    if not data or tagged.tagger not in data.counts:
        return []
    counts, present = data.counts[tagged.tagger], bins_id(map(binning.ranges, range(len(binning))))
    if data.bins.get(tagged.tagger, present) != present:
        raise ConfigError(other_bins(tagged.tagger))
    if len(counts) != len(binning):
        raise ConfigError(
            f"data.counts.{tagged.tagger}: has {len(counts)} counts for {len(binning)} bins; "
            "a run without [data] lists the bins in results.json"
        )
    return [(data.luminosity, np.array(counts, float))]
