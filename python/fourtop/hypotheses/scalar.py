"""A top-philic scalar: its significance at a benchmark, and limits at each mass and width."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fourtop.config import Analysis, Plan
from fourtop.hypotheses.interface import Evidence, Hypothesis, Learning
from fourtop.hypotheses.scalar_morphing import ScalarMorphing, Terms
from fourtop.hypotheses.search import Change, Search, TestedChange, without_observed_limits
from fourtop.inference.asymptotics import upper_limits
from fourtop.inference.roc import Roc, RocCurve
from fourtop.results.records import ClsLimit, number_key
from fourtop.results.searches import ScalarBenchmark, ScalarLimits, ScalarPoint, ScalarResults
from fourtop.runtime import progress
from fourtop.selection.events import Events
from fourtop.selection.samples import Inclusive, SelectedSample
from fourtop.storage.layout import at_mass
from fourtop.theory.scalar import PARITIES, Parity, largest_coupling
from fourtop.training.labels import Densities, require_enough, shares

ROLE = "scalar"
_LARGEST = 10.0  # ξ m_t/v is then 7, beyond any perturbation theory


@dataclass(frozen=True)
class ScalarStudy:
    results: ScalarResults
    rocs: dict[tuple[str, float], RocCurve]  # by channel and mass
    at_limits: dict[tuple[Parity, float, str], TestedChange]  # by parity, mass and data set


class TopPhilicScalar(Hypothesis[ScalarStudy]):
    def applies_to(self, plan: Plan) -> bool:
        return bool(plan.named(ROLE))

    def learning(self, analysis: Analysis) -> Learning:
        masses, width = (
            ScalarMorphing(analysis.points(ROLE)).masses,
            analysis.scalar.benchmark_width,
        )
        return Learning(ROLE, analysis.named(ROLE), width, _densities, tuple(masses))

    def study(self, evidence: Evidence, report: progress.Report = progress.ignore) -> ScalarStudy:
        analysis, settings = evidence.analysis, evidence.analysis.scalar
        morphing = ScalarMorphing(analysis.points(ROLE))
        inclusive = next(sample.inclusive for sample in evidence.selected if sample.role == ROLE)
        study = ScalarStudy(ScalarResults(benchmark=[], points=[]), {}, {})
        for index, mass in enumerate(morphing.masses):
            search = search_at(evidence, morphing, mass)
            _add_benchmark(study, analysis, morphing, mass, search)
            for parity, width in itertools.product(PARITIES, sorted(settings.widths)):
                terms = morphing.terms(parity, mass, width)
                point = _point(search, terms, (parity, mass, width), inclusive)
                study.results.points.append(point)
                for key, found in point.limits.items() if width == settings.benchmark_width else ():
                    if found and (limit := found.coupling.observed or found.coupling.median):
                        study.at_limits[parity, mass, key] = search.tested(
                            Change(terms.at(limit)), key
                        )
            report((index + 1) / len(morphing.masses))
        return study

    def notes(self, analysis: Analysis, samples: list[SelectedSample]) -> Iterator[str]:
        return without_observed_limits(analysis, "the scalar")

    def omissions(self, evidence: Evidence) -> Iterator[str]:
        yield (
            "The scalar changes only four tops: there is no tWS or tqS production, no gg → S → tt, "
            "and no charged Higgs boson. Its K-factor and its uncertainty are the SM four tops'."
        )


def _densities(analysis: Analysis, samples: list[SelectedSample]) -> Densities:
    """The resonance, of both parities, against the SM signal; each event at one mass."""
    sample = next(sample for sample in samples if sample.role == ROLE)
    require_enough([sample], analysis.split)
    morphing, width = ScalarMorphing(analysis.points(ROLE)), analysis.scalar.benchmark_width
    signals = [other for other in samples if other.role == "signal"]
    others = shares(np.concatenate([other.weights for other in signals]))
    standard = np.concatenate([shares(sample.point_weights @ morphing.standard), others]) / 2
    new = np.zeros((len(standard), len(morphing.masses)))
    for column, mass in zip(new.T, morphing.masses, strict=True):
        for parity in PARITIES:
            term = morphing.terms(parity, mass, width).resonance
            column[: len(sample.events)] += shares(sample.point_weights @ term) / len(PARITIES)

    # A mass is drawn by the event's weight there, and then stands for its weight at all of them.
    both = new + standard[:, None]
    draws = np.random.default_rng(analysis.seed).random(len(both)) * both.sum(axis=1)
    drawn = np.arange(len(both)), (both.cumsum(axis=1)[:, :-1] < draws[:, None]).sum(axis=1)
    gain = np.divide(both.mean(axis=1), both[drawn], out=np.zeros(len(both)), where=both[drawn] > 0)
    events = Events.concatenate([sample.events, *(other.events for other in signals)])
    return Densities(events, gain * new[drawn], gain * standard, np.take(morphing.masses, drawn[1]))


def search_at(evidence: Evidence, morphing: ScalarMorphing, mass: float) -> Search:
    analysis, scores = evidence.analysis, at_mass(ROLE, mass)
    if scores not in evidence.searches:
        width, (name,) = analysis.scalar.benchmark_width, analysis.named(ROLE)
        shape = np.sum(
            [morphing.terms(parity, mass, width).resonance for parity in PARITIES], axis=0
        )
        evidence.searches[scores] = Search(analysis, evidence.with_axis(scores), name, shape)
    return evidence.searches[scores]


def _add_benchmark(
    study: ScalarStudy, analysis: Analysis, morphing: ScalarMorphing, mass: float, search: Search
) -> None:
    """The paper's Table 3 and Fig. 7, which are for a CP-even scalar."""
    terms = morphing.terms("even", mass, analysis.scalar.benchmark_width)
    change = Change(terms.at(analysis.scalar.benchmark_coupling))
    resonance = replace(search.weighted, weights=search.weighted.point_weights @ terms.resonance)
    for name, channel in search.channels():
        roc = Roc(resonance.in_channel(channel), search.standard.in_channel(channel))
        area = roc.auc(analysis.seed)
        found = {
            number_key(at): search.significances(change, at, channel)
            for at in analysis.luminosities
        }
        study.results.benchmark.append(
            ScalarBenchmark(
                **dict(area),
                mass=mass,
                channel=name,
                significance={at: own.values for at, own in found.items()},
                significance_errors={at: own.errors for at, own in found.items()},
            )
        )
        if channel is not None or not analysis.channels:
            study.rocs[name, mass] = roc.curve(area)


def _limit(search: Search, terms: Terms, data_set: str) -> ClsLimit:
    """On the coupling. If the two terms cancel, the search starts there."""
    interference, resonance = map(search.rate, terms)
    start = math.sqrt(search.signal_rate / resonance)
    start = -interference / resonance if interference < 0 else start

    def change(value: float) -> Change:
        return Change(terms.at(value))

    found = upper_limits(lambda x: search.cls(change(x), data_set), math.sqrt(start), _LARGEST)
    return search.with_error(found, change, data_set)


def _point(
    search: Search, terms: Terms, place: tuple[Parity, float, float], inclusive: Inclusive | None
) -> ScalarPoint:
    """`place` is the parity, the mass and the width."""
    rates = (
        {n: inclusive.cross_section(x) for n, x in terms._asdict().items()} if inclusive else None
    )

    def limits(data_set: str) -> ScalarLimits:
        coupling, cross_section = _limit(search, terms, data_set), None
        if rates:
            rate, median = rates["resonance"][0], coupling.median or 0
            cross_section = coupling.mapped(lambda x: x**4 * rate, 4 * median**3 * rate)
        alone = _limit(search, Terms(0 * terms.interference, terms.resonance), data_set)
        return ScalarLimits(
            coupling=coupling, cross_section=cross_section, coupling_without_interference=alone
        )

    is_sound = search.is_sound(terms.resonance) and search.rate(terms.resonance) > 0
    return ScalarPoint(
        parity=place[0],
        mass=place[1],
        width=place[2],
        largest_coupling=largest_coupling(*place),
        cross_sections=rates,
        effective_events=search.effective_events(terms.resonance),
        p_value=search.p_value,
        limits={
            key: limits(key) if is_sound and search.gives_limits(key) else None
            for key in search.data_sets
        },
    )
