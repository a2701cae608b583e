"""The contents of results.json and contours.json. docs/outputs.md describes them."""

import math
import platform
from collections.abc import Callable, Mapping
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np

from fourtop.config import Analysis
from fourtop.hypotheses.channels import by_channel
from fourtop.hypotheses.measurement import Measurement, Outcome, number_key
from fourtop.hypotheses.search import Study
from fourtop.hypotheses.smeft.yukawa import linear_coupling
from fourtop.hypotheses.studies import STUDIES
from fourtop.inference.contours import Region
from fourtop.inference.limits import Limit, Limits
from fourtop.inference.strength import Strength
from fourtop.results.notes import fit_notes, notes, omissions
from fourtop.runtime.pyroot import ROOT
from fourtop.selection.samples import SelectedSample
from fourtop.storage import formats
from fourtop.storage.code_versions import code_version
from fourtop.theory.coefficients import YUKAWA

Json = dict[str, Any]

_VERTICES = 120  # of one line, at most


def results(
    analysis: Analysis,
    samples: list[SelectedSample],
    taggers: Mapping[str, Measurement],
    studies: Mapping[str, Mapping[str, Study]],
) -> Json:
    luminosity = analysis.luminosities[0]
    listed = sorted(samples, key=lambda sample: list(analysis.samples).index(sample.name))
    estimates = [s for s in next(iter(taggers.values())).samples if s.role == "template"]
    regions = analysis.selection.region_names
    return {
        "yields": {s.name: float(luminosity * s.weights.sum()) for s in listed}
        | {s.name: float(luminosity * s.weights.sum()) for s in estimates},
        "taggers": {
            name: _tagger(measured, luminosity)
            | {"auc_differences": _auc_differences(name, taggers)}
            | {"channels": by_channel(analysis, measured)}
            | dict.fromkeys(STUDIES)
            | {key: study.results for key, study in studies[name].items()}
            for name, measured in taggers.items()
        },
        "samples": {sample.name: _sample(sample, luminosity) for sample in listed},
        "templates": {
            s.name: {
                "yields": {
                    name: luminosity * s.in_channel(i).weights.sum()
                    for i, name in enumerate(regions)
                }
            }
            for s in estimates
        },
        "notes": [*notes(analysis, listed), *fit_notes(taggers)],
        "omissions": list(omissions(analysis, listed)),
        "settings": analysis.settings(),
        "versions": {
            "fourtop": version("fourtop"),
            "code": code_version(),
            "python": platform.python_version(),
            "root": str(ROOT.gROOT.GetVersion()),
            "torch": next(iter(taggers.values())).scores.training["torch"],
            **{package: version(package) for package in ("numpy", "scipy", "uproot")},
        },
    }


def contours(taggers: Mapping[str, Measurement]) -> Json:
    def of_outcomes(outcomes: list[Outcome]) -> Json:
        return {
            method: {
                at: {
                    ",".join(pair): region and _lines(region)
                    for pair, region in limits.regions.items()
                }
                for at, limits in by_luminosity.items()
            }
            for method, by_luminosity in _transposed(outcomes, lambda o: o.methods).items()
            if any(limits.regions for limits in by_luminosity.values())
        }

    return {
        name: {
            "expected": of_outcomes(measured.expected),
            "observed": measured.observed and of_outcomes([measured.observed]),
        }
        for name, measured in taggers.items()
    }


def _lines(region: Region) -> Json:
    return {
        str(level): [
            line[np.linspace(0, len(line) - 1, min(len(line), _VERTICES), dtype=int)].round(5)
            for line in lines
        ]
        for level, lines in region.lines.items()
    }


def _sample(sample: SelectedSample, luminosity: float) -> Json:
    scale = luminosity * sample.fb_per_weight
    content = sample.cutflow.to_json()
    for row in content["cutflow"]:
        row["yield"] = scale * row["sum_of_weights"]
    return {
        "role": sample.role,
        "yield_error": luminosity * float(np.linalg.norm(sample.weights)),
        "yields": {name: scale * total for name, total in content["weighted_regions"].items()},
        **content,
    }


def _tagger(measured: Measurement, luminosity: float) -> Json:
    training, templates = measured.scores.training, measured.templates
    return {
        **{key: training[key] for key in ("auc", "auc_error", "training_auc", "parameters")},
        **_outcomes(measured.expected),
        "observed": measured.observed and _outcomes([measured.observed]),
        "counting": {number_key(o.luminosity): o.counting for o in measured.expected},
        "thresholds": measured.scores.thresholds,
        "simulation_statistics": {
            number_key(o.luminosity): asdict(o.shortage) for o in measured.expected if o.shortage
        },
        "bins_id": formats.bins_id(map(measured.binning.ranges, range(len(measured.binning)))),
        "paper_threshold": measured.paper_threshold,
        "paper_scan": {
            number_key(threshold): _limits({number_key(luminosity): limits})["limits"]
            for threshold, limits in measured.paper_scan.items()
        },
        "bins": [
            measured.binning.ranges(i)
            | {
                "signal": luminosity * templates.signal.bins[0, i],
                "background": luminosity * templates.background[i],
                "background_error": luminosity * math.sqrt(templates.background_variance[i]),
            }
            for i in range(len(measured.binning))
        ],
        **{key: training[key] for key in ("recipe", "validation_losses")},
    }


def _transposed(
    outcomes: list[Outcome], pick: Callable[[Outcome], Mapping[Any, Limits]]
) -> dict[Any, dict[str, Limits]]:
    return {
        key: {number_key(outcome.luminosity): pick(outcome)[key] for outcome in outcomes}
        for key in pick(outcomes[0])
    }


def _outcomes(outcomes: list[Outcome]) -> Json:
    strengths = {number_key(outcome.luminosity): outcome.strength for outcome in outcomes}
    methods, cuts = (
        _transposed(outcomes, pick) for pick in (lambda o: o.methods, lambda o: o.mass_cuts)
    )

    def each(pick: Callable[[Strength], object]) -> Json:
        return {at: pick(strength) if strength.fits else None for at, strength in strengths.items()}

    return {
        "significance": each(lambda strength: strength.significance),
        "significance_errors": each(lambda strength: strength.significance_error),
        "signal_strength": each(lambda own: {"value": own.value, "interval": own.interval}),
        "goodness_of_fit": {
            number_key(o.luminosity): asdict(o.strength.goodness)
            for o in outcomes
            if not o.shortage
        },
        **_limits(methods.pop("likelihood", dict.fromkeys(strengths, Limits({})))),
        "methods": {method: _limits(found) for method, found in methods.items()},
        "mass_cuts": {number_key(mass): _limits(found) for mass, found in cuts.items()},
        "fit": {at: _fit(strength) for at, strength in strengths.items()},
    }


def _couplings(limits: Limits) -> dict[str, Limit]:
    return {
        coupling: linear_coupling(limits.intervals[name], index)
        for index, (coupling, name) in enumerate(zip(("a_t", "b_t"), YUKAWA, strict=True))
        if name in limits.intervals
    } | limits.polar


def _end_errors(limit: Limit) -> list[list[float | None]] | None:
    """In the shape of its 95% intervals."""
    intervals = limit.at(95)
    return intervals and [
        [None if x is None else limit.errors.get(x) for x in pair] for pair in intervals
    ]  # type: ignore[return-value]


def _limits(by_luminosity: dict[str, Limits]) -> Json:
    coefficients = {at: limits.intervals for at, limits in by_luminosity.items()}
    couplings = {at: _couplings(limits) for at, limits in by_luminosity.items()}

    def each(
        pick: Callable[[Limit], object], found: Mapping[str, Mapping[Any, Limit]] = coefficients
    ) -> Json:
        return {at: {name: pick(limit) for name, limit in own.items()} for at, own in found.items()}

    def given(pick: Callable[[Limit], object]) -> Json:
        return {at: {name: x for name, x in own.items() if x} for at, own in each(pick).items()}

    first = next(iter(by_luminosity.values()))
    covered = [*first.intervals.items(), *first.polar.items()]
    return {
        "limits": each(lambda limit: limit.at(95)),
        "limit_errors": each(_end_errors),
        "limits_68": each(lambda limit: limit.at(68)),
        "bands": given(lambda limit: limit.bands and limit.bands._asdict()),
        "refusals": given(lambda limit: limit.refusal),
        "effective_morphing_events": each(lambda limit: limit.effective_events),
        "yukawa": each(lambda limit: limit.at(95), couplings),
        "yukawa_errors": each(_end_errors, couplings),
        "coverage": {n: list(map(asdict, x.coverage)) for n, x in covered if x.coverage},
    }


def _fit(strength: Strength) -> Json:
    return {
        "nuisances": list(map(asdict, strength.nuisances)),
        "simulation_impact": strength.simulation_impact,
        "correlations": strength.correlations.round(4),
        "counts": strength.counts,
        "fitted": strength.fitted,
        "fitted_errors": strength.fitted_errors,
    }


def _auc_differences(name: str, taggers: Mapping[str, Measurement]) -> dict[str, list[float]]:
    """This tagger's AUC less each other's, with the error from resamples that they share."""
    own = taggers[name].scores.training
    others = {other: taggers[other].scores.training for other in taggers if other != name}
    return {
        other: [
            own["auc"] - training["auc"],
            float(np.subtract(own["auc_replicas"], training["auc_replicas"]).std(ddof=1)),
        ]
        for other, training in others.items()
    }
