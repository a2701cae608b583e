"""The contents of results.json and contours.json. docs/outputs.md describes them."""

import math
import platform
from collections.abc import Callable, Mapping
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np

from fourtop.config import Analysis
from fourtop.inference.channels import by_channel
from fourtop.inference.contours import Region
from fourtop.inference.limits import Limit, Limits
from fourtop.inference.measurement import Measurement, Outcome, number_key
from fourtop.inference.notes import notes, omissions
from fourtop.inference.strength import Strength
from fourtop.inference.yukawa import coupling_intervals
from fourtop.new_physics.search import Study
from fourtop.new_physics.studies import STUDIES
from fourtop.pyroot import ROOT
from fourtop.run_folder import code_version
from fourtop.selection.samples import SelectedSample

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
    return {
        "yields": {sample.name: float(luminosity * sample.weights.sum()) for sample in listed},
        "taggers": {
            name: _tagger(measured, luminosity)
            | {"auc_differences": _auc_differences(name, taggers)}
            | {"channels": by_channel(analysis, measured)}
            | dict.fromkeys(STUDIES)
            | {key: study.results for key, study in studies[name].items()}
            for name, measured in taggers.items()
        },
        "samples": {sample.name: _sample(sample, luminosity) for sample in listed},
        "notes": list(notes(analysis, samples)),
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
        "coverage": {
            name: list(map(asdict, found)) for name, found in measured.expected[0].coverage.items()
        },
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
    return {
        "significance": {at: strength.significance for at, strength in strengths.items()},
        "signal_strength": {
            at: {"value": strength.value, "interval": strength.interval}
            for at, strength in strengths.items()
        },
        **_limits(methods.pop("likelihood", dict.fromkeys(strengths, Limits({})))),
        "methods": {method: _limits(found) for method, found in methods.items()},
        "mass_cuts": {number_key(mass): _limits(found) for mass, found in cuts.items()},
        "fit": {at: _fit(strength) for at, strength in strengths.items()},
    }


def _limits(by_luminosity: dict[str, Limits]) -> Json:
    def each(pick: Callable[[Limit], object]) -> Json:
        return {
            at: {name: pick(limit) for name, limit in limits.intervals.items()}
            for at, limits in by_luminosity.items()
        }

    return {
        "limits": each(lambda limit: limit.at(95)),
        "limits_68": each(lambda limit: limit.at(68)),
        "effective_morphing_events": each(lambda limit: limit.effective_events),
        "yukawa": {at: coupling_intervals(limits, 95) for at, limits in by_luminosity.items()},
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
