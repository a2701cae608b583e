"""What one tagger measures of the signal: expected at each luminosity, and on any data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Analysis
from fourtop.config.fit import other_bins
from fourtop.errors import ConfigError, FitError
from fourtop.inference.binning import by_region, choose_bins
from fourtop.inference.bins import Binning
from fourtop.inference.counting import count_significances
from fourtop.inference.estimates import with_estimates
from fourtop.inference.filling import Filler, require_known_floors
from fourtop.inference.morphing_events import MorphingEvents
from fourtop.inference.scored import ScoredEvents, ScoredSample, pooled
from fourtop.inference.strength import Strength, fit_strength, shortage, upper_limit
from fourtop.inference.systematics import extrapolations
from fourtop.inference.templates import Templates
from fourtop.results.records import OBSERVED, ClsLimit, Counting, Shortage, number_key
from fourtop.storage.migrations import bins_id

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Outcome:
    """The results on one data set."""

    luminosity: float
    counts: Floats | None  # None for Asimov data
    strength: Strength
    counting: Counting
    shortage: Shortage | None  # None on data
    # Both are on the strength, and None where the model does not fit the data.
    upper_limit: ClsLimit | None
    upper_limit_without_theory: ClsLimit | None

    @property
    def data_set(self) -> str:
        return number_key(self.luminosity) if self.counts is None else OBSERVED


@dataclass(frozen=True)
class Filled:
    """One tagger's bins with all their rates, before any fit."""

    events: ScoredEvents
    filler: Filler
    binning: Binning
    templates: Templates
    morphing_events: MorphingEvents

    @property
    def samples(self) -> list[ScoredSample]:
        return self.filler.samples

    def data(self) -> tuple[float, Floats] | None:
        """Their luminosity and their counts, if there are any."""
        return next(_data(self.filler.analysis, self.events, self.binning), None)


@dataclass(frozen=True)
class Measurement(Filled):
    expected: list[Outcome]
    observed: Outcome | None

    @property
    def outcomes(self) -> list[Outcome]:
        return [*self.expected, *filter(None, [self.observed])]


def with_extrapolation(analysis: Analysis, samples: list[ScoredSample]) -> list[ScoredSample]:
    """For a fit in which bins of low score, or control regions, constrain the tails."""
    return [
        replace(s, ratios=s.ratios | extrapolations(analysis.fit, s.summary, s.scores))
        if s.role == "background"
        else s
        for s in samples
    ]


def fill_bins(analysis: Analysis, events: ScoredEvents, learned_edges: Floats | None) -> Filled:
    fit, cuts, samples = analysis.fit, analysis.selection, with_estimates(analysis, events.samples)
    signal, simulated = pooled(samples, "signal"), pooled(samples, "background")
    if analysis.taggers:
        binning = choose_bins(signal, simulated, fit, cuts, analysis.channels, learned_edges)
    else:
        binning = Binning(by_region(cuts, cuts.region_names), cuts.region_names)
    if cuts.control_regions or (analysis.taggers and fit.split_lowest_bin):
        samples = with_extrapolation(analysis, samples)
    filler = Filler(analysis, samples, events.varied, analysis.weighted)
    templates, morphing_events = filler.fill(binning)
    require_known_floors(templates)
    _require_background(binning, templates)
    return Filled(events, filler, binning, templates, morphing_events)


def measure(
    analysis: Analysis, events: ScoredEvents, learned_edges: Floats | None = None
) -> Measurement:
    filled = fill_bins(analysis, events, learned_edges)
    templates, data = filled.templates, filled.data()

    def outcome(luminosity: float, counts: Floats | None) -> Outcome:
        strength = fit_strength(templates, luminosity, counts)
        limits = (
            upper_limit(each, luminosity, counts) if strength.fits else None
            for each in (templates, templates.without_signal_rates())
        )
        short = shortage(templates, luminosity) if counts is None else None
        counting = _counting(analysis, filled.samples, luminosity)
        return Outcome(luminosity, counts, strength, counting, short, *limits)

    expected = [outcome(luminosity, None) for luminosity in analysis.luminosities]
    return Measurement(**vars(filled), expected=expected, observed=data and outcome(*data))


def _require_background(binning: Binning, templates: Templates) -> None:
    """The user's own bins are never merged. One without background would be infinitely telling."""
    for index in np.flatnonzero(templates.background <= 0):
        region = binning.bins[index].region
        place = f"selection.regions.{region}" if region else "samples"
        raise FitError(
            f"{place}: no simulated background is left in {binning.bins[index].label()}, which "
            "needs one event at least; take wider `bins`, leave the region out with `only`, raise "
            "`events` or add files"
        )


def _counting(analysis: Analysis, samples: list[ScoredSample], luminosity: float) -> Counting:
    """Above each fold's threshold. Channels stay apart, or one's background would drown all."""
    are_apart = bool(analysis.channels) or not analysis.taggers

    def sums(power: int, *roles: str) -> Floats:
        events = pooled(samples, *roles)
        weights = (luminosity * events.weights * events.above_threshold) ** power
        count = len(analysis.selection.signal_regions) if are_apart else 1
        return np.asarray(
            np.bincount(events.summary["signal_region"] * are_apart, weights, count), float
        )

    variances = sums(2, "signal"), sums(2, "background")
    return count_significances(sums(1, "signal"), sums(1, "background", "template"), variances)


def _data(
    analysis: Analysis, events: ScoredEvents, binning: Binning
) -> Iterator[tuple[float, Floats]]:
    if not (data := analysis.data):
        return
    if events.data:
        yield data.luminosity, binning.sum(events.data, events.data.weights)
    elif data.counts and not analysis.taggers:
        yield (
            data.luminosity,
            np.concatenate([data.counts[n] for n in binning.regions], dtype=float),
        )
    elif (counts := data.counts.get(events.tagger)) is not None:
        present = bins_id(each.described() for each in binning.bins)
        if data.bins.get(events.tagger, present) != present:
            raise ConfigError(other_bins(events.tagger))
        if len(counts) != len(binning):
            raise ConfigError(
                f"data.counts.{events.tagger}: has {len(counts)} counts for {len(binning)} bins; "
                "a run without [data] lists the bins in results.json"
            )
        yield data.luminosity, np.array(counts, float)
