"""The objects of histograms.root for Ĥ, the scalar and the 2HDM."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fourtop.config import Analysis
from fourtop.hypotheses.constraints import Constraints
from fourtop.hypotheses.hhat import HhatStudy
from fourtop.hypotheses.known import Findings
from fourtop.hypotheses.scalar import ScalarStudy
from fourtop.hypotheses.scalar_morphing import ScalarMorphing
from fourtop.output.figures.distributions import roc_graph
from fourtop.output.root_objects import graph, histogram
from fourtop.results.records import OBSERVED, Levels
from fourtop.results.searches import TwoHiggsResults
from fourtop.selection.samples import Inclusive, SelectedSample
from fourtop.theory.scalar import PARITIES

Objects = Iterator[tuple[str, Any]]
_LEVELS = "minus2", "minus1", "median", "plus1", "plus2"
_ABOVE, _BELOW = 1e6, 1e-6  # These stand for no limit, off every plot.
_PAIR_MASS_RANGE = np.linspace(0.6, 1.4, 26)  # of the scalar's


def of_searches(tagger: str, findings: Findings) -> Objects:
    if findings.hhat:
        yield from _hhat(tagger, findings.evidence.analysis, findings.hhat)
    if findings.scalar:
        yield from _scalar(tagger, findings.scalar)
    if findings.two_higgs:
        yield from _two_higgs(tagger, findings.two_higgs)


def common_objects(
    analysis: Analysis, samples: list[SelectedSample], constraints: Constraints | None
) -> Objects:
    """Those that no tagger changes."""
    for sample in samples:
        if sample.role == "scalar" and sample.inclusive:
            yield from _top_pair_masses(analysis, sample.inclusive)
    for name, points in vars(constraints).items() if constraints else ():
        if points:
            yield f"constraints/{name}", graph(*np.transpose(points))


def _bands(
    place: str, by_mass: Mapping[float, Levels | None], no_limit: float, has_data: bool
) -> Objects:
    """A limit that was refused is left out."""
    known = {mass: found for mass, found in by_mass.items() if found}
    curves = {name: [x.expected[i] for x in known.values()] for i, name in enumerate(_LEVELS)}
    curves |= {OBSERVED: [found.observed for found in known.values()]} if has_data else {}
    for name, values in curves.items():
        yield f"{place}/{name}", graph(list(known), [no_limit if v is None else v for v in values])


def _hhat(tagger: str, analysis: Analysis, study: HhatStudy) -> Objects:
    def curve(heights: list[float | None]) -> Any:
        pairs = zip(study.results.values, heights, strict=True)
        return graph(*np.reshape([(x, y) for x, y in pairs if y is not None], (-1, 2)).T)

    cut, benchmark = analysis.hhat.ht_min, analysis.hhat.benchmark
    yield f"roc_panels/hhat/H_{{T}} > {cut:g} GeV/#hat{{H}} = {benchmark:g}", roc_graph(study.roc)
    for at, methods in study.results.significance.items():
        for method, heights in methods.items():
            yield f"hhat/{tagger}/significance/{method}/{at}", curve(heights)
    for method, heights in study.results.luminosity_for_evidence.items():
        yield f"hhat/{tagger}/luminosity/{method}", curve(heights)


def _scalar(tagger: str, study: ScalarStudy) -> Objects:
    for (channel, mass), roc in study.rocs.items():
        yield f"roc_panels/scalar_{tagger}/{channel}/{mass:g} GeV", roc_graph(roc)
    points = study.results.points
    for parity, width in dict.fromkeys((point.parity, point.width) for point in points):
        own = {p.mass: p for p in points if (p.parity, p.width) == (parity, width)}
        largest = np.array([point.largest_coupling for point in own.values()])
        quantities = {"coupling": {"largest": largest}}
        if rates := [p.cross_sections["resonance"][0] for p in own.values() if p.cross_sections]:
            quantities["cross_section"] = {"largest": largest**4 * rates, "theory": np.array(rates)}
        for key, (quantity, curves) in itertools.product(points[0].limits, quantities.items()):
            place = f"scalar/{tagger}/{key}/{quantity}/CP-{parity}, #Gamma = {width:g} M_{{S}}"
            found = {mass: limits for mass, point in own.items() if (limits := point.limits[key])}
            chosen = {mass: getattr(limits, quantity) for mass, limits in found.items()}
            yield from _bands(place, chosen, _ABOVE, key == OBSERVED)
            for name, heights in curves.items():
                yield f"{place}/{name}", graph(list(own), heights)
            if quantity == "coupling":
                alone = {mass: x.coupling_without_interference for mass, x in found.items()}
                yield f"{place}/alone", dict(_bands("", alone, _ABOVE, False))["/median"]


def _top_pair_masses(analysis: Analysis, inclusive: Inclusive) -> Objects:
    """The paper's Fig. 6: each term at ξ = 1, in the generated mass nearest the scalar's."""
    morphing, pairs = ScalarMorphing(analysis.points("scalar")), inclusive.top_pair_masses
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


def _two_higgs(tagger: str, results: TwoHiggsResults) -> Objects:
    for scalars in dict.fromkeys(row.scalars for row in results.exclusions):
        own = [row for row in results.exclusions if row.scalars == scalars]
        for key in own[0].excluded_below:
            by_mass = {row.mass: row.excluded_below[key] for row in own}
            place = f"two_higgs/{tagger}/{key}/{scalars}"
            yield from _bands(place, by_mass, _BELOW, key == OBSERVED)
            lowest = [(row.mass, row.tested[0]) for row in own if row.tested]
            yield f"{place}/lowest", graph(*np.reshape(lowest, (-1, 2)).T)
