"""The contents of histograms.root, which is all that the plotting macros read."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fourtop.config import Analysis
from fourtop.hypotheses.constraints import Constraints
from fourtop.hypotheses.known import Findings
from fourtop.hypotheses.smeft.study import SmeftStudy
from fourtop.inference.bins import AXIS, SCORE, Bin
from fourtop.inference.contours import Contour
from fourtop.inference.intervals import threshold_at
from fourtop.inference.limits import Limits
from fourtop.inference.measurement import Measurement
from fourtop.output import units
from fourtop.output.figures import distributions, learned, searches
from fourtop.output.figures.shapes import shapes
from fourtop.output.root_objects import graph, histogram, histogram_2d
from fourtop.presets import references
from fourtop.presets.processes import NON_PROMPT
from fourtop.results.notes import lacking_backgrounds
from fourtop.results.records import OBSERVED, Interval, StrengthFit, number_key
from fourtop.storage import formats

Objects = Iterator[tuple[str, Any]]
_SYMBOLS = {SCORE: "s", AXIS: "a", "ht": "H_{T}", "n_jets": "N_{j}", "n_b_jets": "N_{b}"}
_SYMBOLS |= {"n_leptons": "N_{l}", "charge": "Q", "met": "MET", "total_mass": "M"}
_SYMBOLS |= {"jet1_pt": "p_{T}^{j}", "lepton1_pt": "p_{T}^{l}"}


def plot_objects(
    analysis: Analysis, taggers: Mapping[str, Findings], constraints: Constraints | None
) -> Objects:
    first = next(iter(taggers.values()))
    samples = first.evidence.selected
    yield from _texts(analysis)
    scored = {n: scores for n, own in taggers.items() if (scores := own.measurement.events.scores)}
    yield from learned.of_taggers(analysis, samples, scored)
    yield from shapes(analysis, samples)
    yield from searches.common_objects(analysis, samples, constraints)
    for tagger, findings in taggers.items():
        yield from distributions.of_scores(tagger, findings.measurement, analysis.luminosities[0])
        yield from distributions.of_observables(tagger, findings)
        if findings.smeft:
            yield from _coefficients(tagger, findings.smeft)
        yield from _fit(f"fit/{tagger}", findings.measurement)
        yield from searches.of_searches(tagger, findings)
    for name, ends in references.ATLAS_EXPECTED.items():
        if name in analysis.scanned and analysis.simulation.energy == references.ATLAS_ENERGY:
            yield f"limits/summary/ATLAS/{name}", _bar([ends])


def _texts(analysis: Analysis) -> Objects:
    lacks_fakes = not analysis.templates and bool(lacking_backgrounds(analysis, [NON_PROMPT]))
    lacking = [*lacking_backgrounds(analysis), *["non-prompt leptons"] * lacks_fakes]
    yield "metadata", formats.dumps("histograms", {})
    yield "luminosity", number_key(analysis.luminosities[0])
    yield "atlas", references.ATLAS_LABEL
    yield "lacking", ", ".join(lacking)
    yield "thresholds", analysis.fit.thresholds
    if analysis.data:
        yield "data_luminosity", number_key(analysis.data.luminosity)
    # ROOT would take a semicolon for the start of an axis's title.
    yield "signal", analysis.signal_label.replace(";", ",")
    for name in analysis.samples:
        yield f"labels/samples/{name}", analysis.label(name).replace(";", ",")
    for each in map(analysis.coefficient, analysis.scanned):
        yield f"labels/coefficients/{each.name}", each.label.replace(";", ",")
        yield f"labels/units/{each.name}", units.for_root(each.unit).replace(";", ",")


def _coefficients(tagger: str, study: SmeftStudy) -> Objects:
    for key, methods in study.methods.items():
        yield from _scans_and_contours(tagger, key, methods)
    for threshold, limits in study.paper_scan.items():
        for pair, contour in limits.contours.items():
            yield from _lines(f"threshold/{tagger}/{','.join(pair)}/{threshold:g}", contour)
    first = next(iter(study.methods))
    for method, limits in study.methods[first].items():
        yield from _bars(f"limits/{tagger}/{method}", limits)
    yield from _bars(f"limits/summary/{tagger}", study.methods[first]["likelihood"])
    yield from _bands(f"bands/summary/{tagger}", study.methods[first]["likelihood"])
    if OBSERVED in study.methods:
        yield from _bars(f"limits/{tagger}/observed", study.methods[OBSERVED]["likelihood"])
    for mass, limits in study.mass_cuts[first].items():
        yield from _bars(f"mass_cut/{tagger}/{number_key(mass)}", limits)


def _scans_and_contours(tagger: str, key: str, methods: Mapping[str, Limits]) -> Objects:
    for method, limits in methods.items():
        if method == "wilks":
            continue  # its curves are the default's
        place = f"scan/{tagger}" if method == "likelihood" else f"other_scans/{tagger}/{method}"
        for name, limit in limits.intervals.items():
            yield f"{place}/{name}/{key}", graph(*(limit.curve if limit.intervals else ([], [])))
            for level, threshold in limit.thresholds.items() if limit.intervals else ():
                heights = [threshold_at(threshold, value) for value in limit.curve[0]]
                yield f"levels/{place}/{name}/{key}/{level}", graph(limit.curve[0], heights)
        for pair, contour in limits.contours.items():
            yield from _lines(f"contour/{tagger}/{method}/{','.join(pair)}/{key}", contour)


def _lines(place: str, contour: Contour | None) -> Objects:
    for level, lines in contour.lines.items() if contour else ():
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
            yield (
                f"{place}/{name}",
                _bar(list(zip(limit.bands.lower, limit.bands.upper, strict=True))),
            )


def _bin_label(each: Bin) -> str:
    """A range shows its lower edge, or else its upper one. The bins before it show the rest."""
    parts = [each.region] if each.region else []
    for quantity, (low, high) in each.ranges.items():
        relation, edge = ("#geq", low) if np.isfinite(low) else ("<", high)
        if np.isfinite(edge):
            parts.append(f"{_SYMBOLS[quantity]}{relation}{edge:.{3 if abs(edge) < 10 else 5}g}")
    return " ".join(parts) or "all"


def _fit(place: str, measured: Measurement) -> Objects:
    outcome = measured.observed or measured.expected[0]
    fit, bins = outcome.strength.fit, measured.binning.bins
    data = "Data" if measured.observed else "Asimov data"
    yield f"{place}/luminosity", number_key(outcome.luminosity)
    yield f"{place}/data", histogram(data, fit.counts, np.sqrt(fit.counts))
    for name, counts in fit.fitted.items():
        yield f"{place}/processes/{name}", histogram(name, counts)
    meanings = {SCORE: "s: the score", AXIS: "a: the learned axis"}
    used = [text for key, text in meanings.items() if any(key in each.ranges for each in bins)]
    yield f"{place}/title", f"Bin ({', '.join(used)})" if used else "Bin"
    total = histogram("total", np.sum(list(fit.fitted.values()), axis=0), fit.fitted_errors)
    for index, each in enumerate(bins):
        total.GetXaxis().SetBinLabel(index + 1, _bin_label(each))
    yield f"{place}/total", total
    if fit.nuisances:
        yield from _nuisances(place, fit)


def _nuisances(place: str, fit: StrengthFit) -> Objects:
    nuisances, size = fit.nuisances, len(fit.nuisances) + 1
    yield f"{place}/impact_up", histogram("up", [each.impact[0] for each in nuisances])
    yield f"{place}/impact_down", histogram("down", [each.impact[1] for each in nuisances])
    pulled = histogram(
        "pulls", [each.pull for each in nuisances], [each.error for each in nuisances]
    )
    matrix = histogram_2d(
        "correlations", np.transpose(fit.correlations[::-1]), *[range(size + 1)] * 2
    )
    for index, name in enumerate(["#mu", *(each.name for each in nuisances)]):
        matrix.GetXaxis().SetBinLabel(index + 1, name)
        matrix.GetYaxis().SetBinLabel(size - index, name)
        if index:
            pulled.GetXaxis().SetBinLabel(index, name)
    yield f"{place}/pulls", pulled
    yield f"{place}/correlations", matrix
