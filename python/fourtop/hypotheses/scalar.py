"""A top-philic scalar: its significance at a benchmark, and limits at each mass and width."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fourtop.config import Analysis
from fourtop.hypotheses.curves import bands
from fourtop.hypotheses.measurement import Tagged, number_key
from fourtop.hypotheses.search import OBSERVED, Change, Json, Search, Study
from fourtop.inference.asymptotics import Levels, upper_limits
from fourtop.output.figures.roc import Roc
from fourtop.output.root_objects import graph, histogram
from fourtop.runtime import progress
from fourtop.selection.samples import Inclusive
from fourtop.theory.scalar import PARITIES, Parity, ScalarMorphing, Terms, largest_coupling

_LARGEST = 10.0  # ξ m_t/v is then 7, beyond any perturbation theory
_NO_LIMIT = 1e6  # off every plot
_PAIR_MASS_RANGE = np.linspace(0.6, 1.4, 26)  # of the scalar's


def search_at(analysis: Analysis, morphing: ScalarMorphing, mass: float, tagged: Tagged) -> Search:
    width = analysis.scalar.benchmark_width
    shape = sum(morphing.terms(parity, mass, width).resonance for parity in PARITIES)
    return Search(analysis, tagged, "scalar", np.asarray(shape))


def study_scalar(
    analysis: Analysis,
    morphing: ScalarMorphing,
    tagger: str,
    searches: Mapping[float, Search],
    inclusive: Inclusive | None,
    report: progress.Report = progress.ignore,
) -> Study:
    study, settings = Study({"benchmark": [], "points": []}), analysis.scalar
    for index, (mass, search) in enumerate(searches.items()):
        _add_benchmark(study, analysis, morphing, tagger, mass, search)
        for parity, width in itertools.product(PARITIES, sorted(settings.widths)):
            terms = morphing.terms(parity, mass, width)
            point = _point(search, terms, parity, mass, width, inclusive)
            study.results["points"].append(point)
            for key, found in point["limits"].items() if width == settings.benchmark_width else ():
                if found and (
                    limit := found["coupling"]["observed"] or found["coupling"]["expected"][2]
                ):
                    name = f"scalar/{parity}-{number_key(mass)}-{key}.json"
                    study.exports[name] = search.workspace(Change(terms.at(limit)), key)
        report((index + 1) / len(searches))
    study.objects.update(_graphs(tagger, study.results["points"]))
    return study


def _add_benchmark(
    study: Study,
    analysis: Analysis,
    morphing: ScalarMorphing,
    tagger: str,
    mass: float,
    search: Search,
) -> None:
    """The paper's Table 3 and Fig. 7, which are for a CP-even scalar."""
    terms = morphing.terms("even", mass, analysis.scalar.benchmark_width)
    change = Change(terms.at(analysis.scalar.benchmark_coupling))
    resonance = replace(search.weighted, weights=search.weighted.point_weights @ terms.resonance)
    for name, channel in search.channels():
        roc = Roc(resonance.in_channel(channel), search.standard.in_channel(channel))
        row = {"mass": mass, "channel": name} | roc.auc(analysis.seed)
        found = {
            number_key(at): search.significances(change, at, channel)
            for at in analysis.luminosities
        }
        significances = {
            key: {at: own[key] for at, own in found.items()}
            for key in ("significance", "significance_errors")
        }
        study.results["benchmark"].append(row | significances)
        if channel is not None or not analysis.channels:
            study.objects[f"roc_panels/scalar_{tagger}/{name}/{mass:g} GeV"] = roc.graph(row)


def _limit(search: Search, terms: Terms, data_set: str) -> tuple[Levels, float | None]:
    """On the coupling, with its error. If the two terms cancel, the search starts there."""
    interference, resonance = map(search.rate, terms)
    start = math.sqrt(search.four_top_rate / resonance)
    start = -interference / resonance if interference < 0 else start

    def change(value: float) -> Change:
        return Change(terms.at(value))

    found = upper_limits(lambda x: search.cls(change(x), data_set), math.sqrt(start), _LARGEST)
    return found, search.limit_error(change, found.expected[2], data_set)


def _point(
    search: Search,
    terms: Terms,
    parity: Parity,
    mass: float,
    width: float,
    inclusive: Inclusive | None,
) -> Json:
    rates = inclusive and {n: inclusive.cross_section(term) for n, term in terms._asdict().items()}

    def limits(data_set: str) -> Json:
        coupling, error = _limit(search, terms, data_set)
        alone, other = _limit(search, Terms(0 * terms.interference, terms.resonance), data_set)
        cross_section = None
        if rates:
            rate, median = rates["resonance"][0], coupling.expected[2] or 0
            cross_section = coupling.each(lambda x: x**4 * rate)._asdict()
            cross_section["error"] = error and 4 * median**3 * rate * error
        return {
            "coupling": coupling._asdict() | {"error": error},
            "cross_section": cross_section,
            "coupling_without_interference": alone._asdict() | {"error": other},
        }

    is_sound = search.is_sound(terms.resonance) and search.rate(terms.resonance) > 0
    return {
        "parity": parity,
        "mass": mass,
        "width": width,
        "largest_coupling": largest_coupling(parity, mass, width),
        "cross_sections": rates,
        "effective_events": search.effective_events(terms.resonance),
        "p_value": search.p_value,
        "limits": {
            key: limits(key) if is_sound and search.gives_limits(key) else None
            for key in search.data_sets
        },
    }


def _graphs(tagger: str, points: list[Json]) -> Iterator[tuple[str, Any]]:
    for parity, width in dict.fromkeys((point["parity"], point["width"]) for point in points):
        own = {p["mass"]: p for p in points if (p["parity"], p["width"]) == (parity, width)}
        largest = np.array([point["largest_coupling"] for point in own.values()])
        quantities = {"coupling": {"largest": largest}}
        if all(point["cross_sections"] for point in own.values()):
            theory = np.array([p["cross_sections"]["resonance"][0] for p in own.values()])
            quantities["cross_section"] = {"largest": largest**4 * theory, "theory": theory}
        for key, (quantity, curves) in itertools.product(points[0]["limits"], quantities.items()):
            place = f"scalar/{tagger}/{key}/{quantity}/CP-{parity}, #Gamma = {width:g} M_{{S}}"
            found = {mass: point["limits"][key] for mass, point in own.items()}
            stored = {mass: limits and limits[quantity] for mass, limits in found.items()}
            yield from bands(place, stored, _NO_LIMIT, key == OBSERVED)
            for name, heights in curves.items():
                yield f"{place}/{name}", graph(list(own), heights)
            if quantity == "coupling":
                alone = {m: x and x["coupling_without_interference"] for m, x in found.items()}
                yield f"{place}/alone", dict(bands("", alone, _NO_LIMIT, False))["/median"]


def top_pair_masses(
    analysis: Analysis, morphing: ScalarMorphing, inclusive: Inclusive
) -> Iterator[tuple[str, Any]]:
    """The paper's Fig. 6: each term at ξ = 1, in the generated mass nearest the scalar's."""
    pairs = inclusive.top_pair_masses
    for mass in morphing.masses if np.isfinite(pairs).all() else ():
        nearest = pairs[np.arange(len(pairs)), np.abs(pairs - mass).argmin(axis=1)]
        edges = mass * _PAIR_MASS_RANGE
        for parity, width in itertools.product(PARITIES, sorted(analysis.scalar.widths)):
            for name, term in morphing.terms(parity, mass, width)._asdict().items():
                weights = inclusive.point_weights @ term / (edges[1] - edges[0])
                sums, squares = (
                    np.histogram(nearest, edges, weights=weights**n)[0] for n in (1, 2)
                )
                place = f"top_pairs/{parity}/{mass:g}/{100 * width:g}/{name}"
                yield place, histogram(name, sums, np.sqrt(squares), edges)
