"""SM four tops in each channel alone: by counting, and by the likelihood."""

import functools
from dataclasses import replace
from typing import Any

from fourtop.config import Analysis
from fourtop.hypotheses.measurement import Measurement, number_key
from fourtop.inference.asymptotics import discovery_error, discovery_significance, rising_to
from fourtop.inference.binning import ChannelBinning
from fourtop.inference.counting import Count, WorkingPoints
from fourtop.inference.likelihood import Likelihood
from fourtop.inference.scored import pooled
from fourtop.inference.signal_model import SignalModel
from fourtop.inference.templates import Process, Templates

Json = dict[str, Any]

_STRENGTHS = 1e-3, 1e4  # between which a reach is looked for


def by_channel(analysis: Analysis, measured: Measurement) -> Json:
    """Their part of results.json."""
    if not isinstance(measured.binning, ChannelBinning):
        return {}
    found = {}
    for index, name in enumerate(measured.binning.channels):
        signal, background, simulated = (
            pooled(measured.samples, *roles).in_channel(index)
            for roles in (["signal"], ["background", "template"], ["background"])
        )
        points = WorkingPoints(signal, simulated, analysis.fit.effective_background_min)
        rates = points.passing(signal), points.passing(background)
        templates = measured.templates.take(measured.binning.rows(index))
        found[name] = measured.scores.training["channels"][name] | {
            "counting": {
                number_key(at): {
                    number_key(size): _counted(analysis, points.best(*rates, at, size))
                    | {"profiled": _profiled(analysis, _with_only(templates, size), at)}
                    for size in analysis.fit.counting_uncertainties
                }
                for at in analysis.luminosities
            },
            "likelihood": {
                number_key(at): _profiled(analysis, templates, at) for at in analysis.luminosities
            },
        }
    return found


def _with_only(templates: Templates, uncertainty: float) -> Templates:
    """One nuisance, on the whole background, beside those of the simulation's statistics."""
    signal = replace(templates.signal, bins=templates.signal.bins[:1], factors={})
    bins, factors = templates.background[None], {"background": 1 + uncertainty}
    replicas = [_with_only(replica, uncertainty) for replica in templates.replicas]
    backgrounds = [Process("", "", bins, templates.background_variance, factors)]
    return Templates(signal, backgrounds, replicas=replicas)


def _reach(analysis: Analysis, strengths: list[float | None]) -> dict[str, float | None]:
    """The four-top cross section, in fb, that gives each significance."""
    signals = [analysis.samples[name] for name in analysis.named("signal")]
    standard = sum(sample.cross_section * sample.k_factor for sample in signals)
    return {
        number_key(wanted): strength and strength * standard
        for wanted, strength in zip(analysis.fit.reach_significances, strengths, strict=True)
    }


def _counted(analysis: Analysis, count: Count) -> Json:
    return {
        "signal": count.signal,
        "background": count.background,
        "significance": count.significance,
        "significance_error": count.error,
        "reach": _reach(analysis, list(map(count.strength_for, analysis.fit.reach_significances))),
    }


def _profiled(analysis: Analysis, templates: Templates, luminosity: float) -> Json:
    likelihood = Likelihood(templates, SignalModel.of_strength(templates), luminosity)
    significance = functools.cache(functools.partial(discovery_significance, likelihood))
    strengths = [rising_to(significance, z, *_STRENGTHS) for z in analysis.fit.reach_significances]
    return {
        "significance": significance(1),
        "significance_error": discovery_error(likelihood),
        "reach": _reach(analysis, strengths),
    }
