"""The contents of histograms.root, which is all that the plotting macros read."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fourtop.config import Analysis
from fourtop.hypotheses.measurement import Measurement, Outcome, number_key
from fourtop.inference.contours import Region
from fourtop.inference.intervals import Interval, threshold_at
from fourtop.inference.limits import Limits
from fourtop.inference.strength import Strength
from fourtop.output.figures import distributions
from fourtop.output.figures.shapes import shapes
from fourtop.output.root_objects import graph, histogram, histogram_2d
from fourtop.presets import references
from fourtop.results.notes import lacking_backgrounds
from fourtop.selection.samples import SelectedSample
from fourtop.storage import formats

Objects = Iterator[tuple[str, Any]]


def plot_objects(
    analysis: Analysis, samples: list[SelectedSample], taggers: Mapping[str, Measurement]
) -> Objects:
    yield "metadata", formats.dumps("histograms", {})
    yield "luminosity", number_key(analysis.luminosities[0])
    yield "atlas", references.ATLAS_LABEL
    yield (
        "lacking",
        ", ".join(
            [*lacking_backgrounds(analysis), *["non-prompt leptons"] * (not analysis.templates)]
        ),
    )
    yield "thresholds", analysis.fit.thresholds
    if analysis.data:
        yield "data_luminosity", number_key(analysis.data.luminosity)
    yield from distributions.event_display(analysis, samples, next(iter(taggers.values())).scores)
    yield from shapes(analysis, samples)
    for tagger, measured in taggers.items():
        yield from distributions.of_scores(tagger, measured, analysis.luminosities[0])
        yield from distributions.of_observables(tagger, measured)
        outcomes = {number_key(outcome.luminosity): outcome for outcome in measured.expected}
        outcomes |= {"observed": measured.observed} if measured.observed else {}
        for key, outcome in outcomes.items():
            yield from _scans_and_contours(tagger, key, outcome)
        for threshold, limits in measured.paper_scan.items():
            for pair, region in limits.regions.items():
                yield from _lines(f"threshold/{tagger}/{','.join(pair)}/{threshold:g}", region)
        first = measured.expected[0]
        for method, limits in first.methods.items():
            yield from _bars(f"limits/{tagger}/{method}", limits)
        if first.methods:
            yield from _bars(f"limits/summary/{tagger}", first.methods["likelihood"])
            yield from _bands(f"bands/summary/{tagger}", first.methods["likelihood"])
        if measured.observed and first.methods:
            yield from _bars(f"limits/{tagger}/observed", measured.observed.methods["likelihood"])
        for mass, limits in first.mass_cuts.items():
            yield from _bars(f"mass_cut/{tagger}/{number_key(mass)}", limits)
        yield from _fit(f"fit/{tagger}", measured)
    for name, ends in references.ATLAS_EXPECTED.items():
        if name in analysis.coefficients and analysis.simulation.energy == references.ATLAS_ENERGY:
            yield f"limits/summary/ATLAS/{name}", _bar([ends])


def _scans_and_contours(tagger: str, key: str, outcome: Outcome) -> Objects:
    for method, limits in outcome.methods.items():
        if method == "wilks":
            continue  # its curves are the default's
        place = f"scan/{tagger}" if method == "likelihood" else f"other_scans/{tagger}/{method}"
        for name, limit in limits.intervals.items():
            yield f"{place}/{name}/{key}", graph(*(limit.curve if limit.intervals else ([], [])))
            for level, threshold in limit.thresholds.items() if limit.intervals else ():
                heights = [threshold_at(threshold, value) for value in limit.curve[0]]
                yield f"levels/{place}/{name}/{key}/{level}", graph(limit.curve[0], heights)
        for pair, region in limits.regions.items():
            yield from _lines(f"contour/{tagger}/{method}/{','.join(pair)}/{key}", region)


def _lines(place: str, region: Region | None) -> Objects:
    for level, lines in region.lines.items() if region else ():
        for index, line in enumerate(lines):
            yield f"{place}/{level}/{index}", graph(*line.T)


def _bar(intervals: Sequence[Interval]) -> Any:
    """A point for each interval, at (low, high). An open end is infinite."""
    ends = np.array(intervals, float).reshape(-1, 2)
    lows, highs = np.where(np.isnan(ends), [-np.inf, np.inf], ends).T
    return graph(lows, highs)


def _bars(place: str, limits: Limits) -> Objects:
    for name, limit in limits.intervals.items():
        if limit.intervals:
            yield f"{place}/{name}", _bar(limit.intervals[95])


def _bands(place: str, limits: Limits) -> Objects:
    """A point for each of −2σ to +2σ."""
    for name, limit in limits.intervals.items():
        if limit.bands:
            yield f"{place}/{name}", _bar(list(zip(*limit.bands, strict=True)))


def _fit(place: str, measured: Measurement) -> Objects:
    outcome = measured.observed or measured.expected[0]
    strength, binning = outcome.strength, measured.binning
    data = "Data" if measured.observed else "Asimov data"
    yield f"{place}/luminosity", number_key(outcome.luminosity)
    yield f"{place}/data", histogram(data, strength.counts, np.sqrt(strength.counts))
    for name, counts in strength.fitted.items():
        yield f"{place}/processes/{name}", histogram(name, counts)
    total = histogram(binning.axis_name, sum(strength.fitted.values()), strength.fitted_errors)
    digits = 0 if binning.axis_name == "ht" else 2
    for index in range(len(binning)):
        (score, _), (second, _), *channel = binning.ranges(index).values()
        label = " ".join([*channel, f"{score:.2f}, {second:.{digits}f}"])
        total.GetXaxis().SetBinLabel(index + 1, label)
    yield f"{place}/total", total
    if strength.nuisances:
        yield from _nuisances(place, strength)


def _nuisances(place: str, strength: Strength) -> Objects:
    names, pulls, errors, impacts = zip(
        *(vars(n).values() for n in strength.nuisances), strict=True
    )
    yield f"{place}/impact_up", histogram("up", [up for up, _ in impacts])
    yield f"{place}/impact_down", histogram("down", [down for _, down in impacts])
    pulled, size = histogram("pulls", pulls, errors), len(names) + 1
    matrix = histogram_2d("correlations", strength.correlations[::-1].T, *[range(size + 1)] * 2)
    for index, name in enumerate(["#mu", *names]):
        matrix.GetXaxis().SetBinLabel(index + 1, name)
        matrix.GetYaxis().SetBinLabel(size - index, name)
        if index:
            pulled.GetXaxis().SetBinLabel(index, name)
    yield f"{place}/pulls", pulled
    yield f"{place}/correlations", matrix
