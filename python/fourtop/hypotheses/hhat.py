"""Ĥ, the oblique correction to the Higgs propagator: its tagger, its significance and its limit."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fourtop.config import Analysis, Plan
from fourtop.errors import DataError
from fourtop.hypotheses.interface import Evidence, Hypothesis, Learning
from fourtop.hypotheses.search import Change, Search, TestedChange, without_observed_limits
from fourtop.hypotheses.weights import HHAT, hhat_morphing
from fourtop.inference.asymptotics import rising_to, upper_limits
from fourtop.inference.roc import Roc, RocCurve
from fourtop.inference.scored import by_name
from fourtop.results.records import ClsLimit, number_key
from fourtop.results.searches import HhatResults
from fourtop.runtime import progress
from fourtop.selection.samples import SelectedSample
from fourtop.theory.polynomials import Basis
from fourtop.training.labels import (
    Densities,
    are_too_few,
    require_enough,
    shares,
    too_few_for_folds,
)

_ROLE = "hhat"
_EVIDENCE = 3.0
_LUMINOSITIES = 1e-2, 1e5  # between which the evidence is looked for
_SCAN = np.arange(1, 16) / 10  # of the benchmark
_LARGEST = 1.0  # the top's Yukawa coupling has gone


@dataclass(frozen=True)
class HhatStudy:
    results: HhatResults
    roc: RocCurve
    at_limits: dict[str, TestedChange]  # by data set


class Oblique(Hypothesis[HhatStudy]):
    def applies_to(self, plan: Plan) -> bool:
        return bool(plan.named(_ROLE))

    def learning(self, analysis: Analysis) -> Learning:
        return Learning(_ROLE, analysis.named(_ROLE), analysis.hhat.model_dump(), _densities)

    def study(self, evidence: Evidence, report: progress.Report = progress.ignore) -> HhatStudy:
        analysis, scored = evidence.analysis, evidence.with_axis(_ROLE)
        settings, morphing = analysis.hhat, hhat_morphing(analysis.points(_ROLE))
        (name,) = analysis.named(_ROLE)
        terms = dict(
            zip(("standard", "linear", "quadratic"), morphing.terms(Basis([HHAT])), strict=True)
        )
        events = by_name(scored.samples, name).in_channel()
        events = replace(events, scores=events.axis).where(events.summary["ht"] > settings.ht_min)
        new, standard = (
            replace(events, weights=events.point_weights @ morphing.mixture({HHAT.name: value}))
            for value in (settings.benchmark, 0)
        )
        growth, shape = new.weights.sum() / standard.weights.sum(), terms["quadratic"]
        search = Search(analysis, scored, name, shape, lambda x: growth * x - 1, settings.ht_min)

        def change(value: float) -> Change:
            return Change(value * terms["linear"] + value**2 * shape, {HHAT.name: value})

        def limit(data_set: str) -> ClsLimit | None:
            if not (search.is_sound(shape) and search.gives_limits(data_set)):
                return None
            found = upper_limits(
                lambda x: search.cls(change(x), data_set), settings.benchmark, _LARGEST
            )
            return search.with_error(found, change, data_set)

        values = (settings.benchmark * _SCAN).round(12).tolist()
        changes, roc = list(map(change, values)), Roc(new, standard)
        scans = {
            number_key(at): [search.significances(each, at) for each in changes]
            for at in analysis.luminosities
        }
        inclusive, area = (
            next(s.inclusive for s in evidence.selected if s.name == name),
            roc.auc(analysis.seed),
        )
        results = HhatResults(
            **dict(area),
            rate={key: inclusive.cross_section(term) for key, term in terms.items()}
            if inclusive
            else None,
            values=values,
            significance={at: _by_method([x.values for x in rows]) for at, rows in scans.items()},
            significance_errors={
                at: _by_method([x.errors for x in rows]) for at, rows in scans.items()
            },
            luminosity_for_evidence=_luminosities(search, changes),
            limits={key: limit(key) for key in search.data_sets},
            p_value=search.p_value,
            effective_events=search.effective_events(shape),
        )
        at_limits = {
            key: search.tested(change(value), key)
            for key, found in results.limits.items()
            if found and (value := found.observed or found.median)
        }
        return HhatStudy(results, roc.curve(area), at_limits)

    def notes(self, analysis: Analysis, samples: list[SelectedSample]) -> Iterator[str]:
        return without_observed_limits(analysis, "Ĥ")

    def omissions(self, evidence: Evidence) -> Iterator[str]:
        yield "Ĥ changes four tops and the ttH rate, and nothing else."


def _densities(analysis: Analysis, samples: list[SelectedSample]) -> Densities:
    """Four tops at the benchmark against the SM's, above the cut on H_T."""
    sample, morphing = (
        next(s for s in samples if s.role == _ROLE),
        hhat_morphing(analysis.points(_ROLE)),
    )
    require_enough([sample], analysis.split)
    rows = np.flatnonzero(sample.summary["ht"] > analysis.hhat.ht_min)
    if are_too_few(sample.events.keys[rows], analysis.split):
        raise DataError(
            f"hhat.ht_min: the {len(rows)} selected events of samples.{sample.name} above it are "
            f"{too_few_for_folds(len(rows), analysis.split)}, or lower the cut"
        )
    new, standard = (
        shares(sample.point_weights[rows] @ morphing.mixture({HHAT.name: value}))
        for value in (analysis.hhat.benchmark, 0)
    )
    return Densities(sample.events.take(rows), new, standard)


def _by_method(rows: list[dict[str, float | None]]) -> dict[str, list[float | None]]:
    return {method: [row[method] for row in rows] for method in rows[0]}


def _luminosities(search: Search, changes: list[Change]) -> dict[str, list[float | None]]:
    counted = [search.count(change, 1).significance for change in changes]
    return {
        "counting": [z and (_EVIDENCE / z) ** 2 for z in counted],
        "profiled": [
            rising_to(functools.partial(search.significance, change), _EVIDENCE, *_LUMINOSITIES)
            for change in changes
        ],
    }
