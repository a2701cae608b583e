"""Ĥ: its tagger, its significance, the luminosity for 3σ, and its limit."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fourtop.config import Analysis
from fourtop.hypotheses.measurement import Tagged, number_key
from fourtop.hypotheses.search import Change, Json, Search, Study
from fourtop.inference.asymptotics import Levels, rising_to, upper_limits
from fourtop.inference.scored import pooled
from fourtop.output.figures.roc import Roc
from fourtop.output.root_objects import graph
from fourtop.selection.samples import Inclusive
from fourtop.theory.oblique import ObliqueMorphing, tth_scale

_EVIDENCE = 3.0
_LUMINOSITIES = 1e-2, 1e5  # between which the evidence is looked for
_SCAN = np.arange(1, 16) / 10  # of the benchmark
_LARGEST = 1.0  # the top's Yukawa coupling has gone


def study_hhat(analysis: Analysis, tagged: Tagged, inclusive: Inclusive | None) -> Study:
    settings, morphing = analysis.hhat, ObliqueMorphing(analysis.points("hhat"))
    events = pooled(tagged.samples, "hhat")
    events = replace(events, scores=events.axis).where(events.summary["ht"] > settings.ht_min)
    new, standard = (
        replace(events, weights=events.point_weights @ (morphing.standard + morphing.change(value)))
        for value in (settings.benchmark, 0)
    )
    growth = new.weights.sum() / standard.weights.sum()
    search = Search(
        analysis, tagged, "hhat", morphing.quadratic, lambda x: growth * x - 1, settings.ht_min
    )

    def change(value: float) -> Change:
        return Change(morphing.change(value), tth_scale(value))

    def limit(data_set: str) -> Levels:
        return upper_limits(lambda x: search.cls(change(x), data_set), settings.benchmark, _LARGEST)

    values = (settings.benchmark * _SCAN).round(12).tolist()
    changes, roc = list(map(change, values)), Roc(new, standard)
    is_sound = search.is_sound(morphing.quadratic)
    limits = {key: limit(key) for key in search.data_sets if is_sound and search.gives_limits(key)}
    scans = {
        number_key(at): [search.significances(each, at) for each in changes]
        for at in analysis.luminosities
    }
    results = roc.auc(analysis.seed) | {
        "rate": inclusive and _rate(morphing, inclusive),
        "values": values,
        **{
            key: {
                at: {method: [row[key][method] for row in rows] for method in rows[0][key]}
                for at, rows in scans.items()
            }
            for key in ("significance", "significance_errors")
        },
        "luminosity_for_evidence": _luminosities(search, changes),
        "limits": dict.fromkeys(search.data_sets)
        | {
            key: found._asdict() | {"error": search.limit_error(change, found.expected[2], key)}
            for key, found in limits.items()
        },
        "p_value": search.p_value,
        "effective_events": search.effective_events(morphing.quadratic),
    }
    exports = {
        f"hhat/{key}.json": search.workspace(change(value), key)
        for key, found in limits.items()
        if (value := found.observed or found.expected[2])
    }
    place = f"roc_panels/hhat/H_{{T}} > {settings.ht_min:g} GeV/#hat{{H}} = {settings.benchmark:g}"
    return Study(
        results, {place: roc.graph(results), **dict(_graphs(tagged.tagger, results))}, exports
    )


def _rate(morphing: ObliqueMorphing, inclusive: Inclusive) -> Json:
    """Each term's cross section and its error."""
    terms = {name: getattr(morphing, name) for name in ("standard", "linear", "quadratic")}
    return {name: inclusive.cross_section(term) for name, term in terms.items()}


def _luminosities(search: Search, changes: list[Change]) -> Json:
    counted = [search.count(change, 1).significance for change in changes]
    return {
        "counting": [z and (_EVIDENCE / z) ** 2 for z in counted],
        "profiled": [
            rising_to(functools.partial(search.significance, change), _EVIDENCE, *_LUMINOSITIES)
            for change in changes
        ],
    }


def _graphs(tagger: str, results: Json) -> Iterator[tuple[str, Any]]:
    def curve(heights: list[float | None]) -> Any:
        known = [(x, y) for x, y in zip(results["values"], heights, strict=True) if y is not None]
        return graph(*np.reshape(known, (-1, 2)).T)

    for at, methods in results["significance"].items():
        for method, heights in methods.items():
            yield f"hhat/{tagger}/significance/{method}/{at}", curve(heights)
    for method, heights in results["luminosity_for_evidence"].items():
        yield f"hhat/{tagger}/luminosity/{method}", curve(heights)
