"""Writes results.json. docs/outputs.md describes it."""

import math
import platform
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from fourtop import formats
from fourtop.config import Analysis, Cuts
from fourtop.inference.intervals import Interval
from fourtop.inference.measurement import Limit, Measurement, luminosity_key
from fourtop.pyroot import ROOT
from fourtop.run_folder import code_version
from fourtop.selection.samples import SelectedSample
from fourtop.theory.morphing import Morphing


def write_results(
    path: Path, analysis: Analysis, samples: list[SelectedSample], taggers: dict[str, Measurement]
) -> None:
    luminosity = analysis.luminosities[0]
    listed = sorted(samples, key=lambda sample: list(analysis.samples).index(sample.name))
    content = {
        "yields": {sample.name: luminosity * sample.weights.sum() for sample in listed},
        "taggers": {name: _tagger(measured, luminosity) for name, measured in taggers.items()},
        "samples": {sample.name: _sample(sample, luminosity) for sample in listed},
        "notes": list(_notes(analysis, samples)),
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
    path.write_text(formats.dumps("results", content, indent=1) + "\n")


def _sample(sample: SelectedSample, luminosity: float) -> dict[str, Any]:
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


def _tagger(measured: Measurement, luminosity: float) -> dict[str, Any]:
    outcomes = {luminosity_key(at): outcome for at, outcome in measured.outcomes.items()}

    def of_limits(pick: Callable[[Limit], object]) -> dict[str, dict[str, object]]:
        return {
            at: {name: pick(limit) for name, limit in outcome.limits.items()}
            for at, outcome in outcomes.items()
        }

    def intervals(level: int) -> Callable[[Limit], list[Interval] | None]:
        return lambda limit: None if limit.intervals is None else limit.intervals[level]

    training, templates = measured.scores.training, measured.templates
    return {
        **{key: training[key] for key in ("auc", "auc_error", "parameters")},
        "significance": {at: outcome.significance for at, outcome in outcomes.items()},
        "limits": of_limits(intervals(95)),
        "limits_68": of_limits(intervals(68)),
        "effective_morphing_events": of_limits(lambda limit: limit.effective_events),
        "counting": {at: outcome.counting for at, outcome in outcomes.items()},
        "thresholds": measured.scores.thresholds,
        "bins": [
            measured.binning.ranges(i)
            | {
                "signal": luminosity * templates.signal[i],
                "background": luminosity * templates.background[i],
                "background_error": luminosity * math.sqrt(templates.background_variance[i]),
            }
            for i in range(len(measured.binning))
        ],
        "validation_losses": training["validation_losses"],
    }


def _notes(analysis: Analysis, samples: list[SelectedSample]) -> Iterator[str]:
    """What a reader must know before quoting the numbers."""
    yield (
        f"Backgrounds: {', '.join(analysis.named('background'))}. "
        "Non-prompt and charge-flip leptons are not simulated."
    )
    if {"ctHRe", "ctHIm"} & set(analysis.coefficients):
        scaled = " and ".join(["four tops", *analysis.tth_samples])
        yield (
            f"The ctH limits come from {scaled}. Rates do not measure the sign of "
            "the Yukawa coupling, so ctHRe is mirrored about 16.4."
        )
    for name, sample in analysis.samples.items():
        defaults = {cut: value for cut, value in Cuts() if cut not in sample.filter_bounds}
        if sample.filter_efficiency < 1 and (loosened := analysis.selection.looser_than(defaults)):
            yield (
                f"{name} was filtered, and its `filter` does not say whether it is complete for "
                f"your {', '.join(loosened)}. If it is not, its yield is too low."
            )
    if analysis.coefficients:
        yield from _morphing_mismatch(analysis, samples)


def _morphing_mismatch(analysis: Analysis, samples: list[SelectedSample]) -> Iterator[str]:
    sample = next(sample for sample in samples if sample.role == "morphing")
    morphed = sample.point_weights @ Morphing(analysis.samples[sample.name].weights).mixture({})
    signal = np.concatenate([other.weights for other in samples if other.role == "signal"])
    error = math.sqrt(morphed @ morphed + signal @ signal)
    if abs(morphed.sum() - signal.sum()) > max(4 * error, 0.1 * signal.sum()):
        yield (
            f"At its SM point, {sample.name} has {morphed.sum() / signal.sum():.3g} times the "
            "signal's yield. Check its normalisation: the limits depend on it."
        )
