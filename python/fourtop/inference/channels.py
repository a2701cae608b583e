"""The signal in each channel alone: by counting, and by the likelihood."""

import functools
from dataclasses import replace

from fourtop.config import Analysis
from fourtop.inference.asymptotics import discovery_error, discovery_significance, rising_to
from fourtop.inference.counting import Count, WorkingPoints
from fourtop.inference.likelihood import Likelihood
from fourtop.inference.measurement import Measurement
from fourtop.inference.rate_model import RateModel
from fourtop.inference.scored import pooled
from fourtop.inference.templates import Component, Templates
from fourtop.results.records import ChannelResults, CountedReach, Reach, number_key

_STRENGTHS = 1e-3, 1e4  # between which a reach is looked for


def by_channel(
    analysis: Analysis, measured: Measurement, cross_section: float | None
) -> dict[str, ChannelResults]:
    """`cross_section` is the signal's. The likelihood of each has the control regions too."""
    fit, binning = analysis.fit, measured.binning
    controls = [row for name in analysis.selection.control_regions for row in binning.rows(name)]

    def reach(strengths: list[float | None]) -> dict[str, float | None]:
        return {
            number_key(wanted): strength and cross_section and strength * cross_section
            for wanted, strength in zip(fit.reach_significances, strengths, strict=True)
        }

    def profiled(templates: Templates, luminosity: float) -> Reach:
        likelihood = Likelihood(templates, RateModel.of_strength(templates), luminosity)
        significance = functools.cache(functools.partial(discovery_significance, likelihood))
        return Reach(
            significance=significance(1),
            significance_error=discovery_error(likelihood),
            reach=reach([rising_to(significance, z, *_STRENGTHS) for z in fit.reach_significances]),
        )

    def counted(count: Count, templates: Templates, luminosity: float) -> CountedReach:
        return CountedReach(
            signal=count.signal,
            background=count.background,
            significance=count.significance,
            significance_error=count.error,
            reach=reach(list(map(count.strength_for, fit.reach_significances))),
            profiled=profiled(_with_only(templates, count.uncertainty), luminosity),
        )

    found = {}
    for index, name in enumerate(analysis.channels):
        signal, background, simulated = (
            pooled(measured.samples, *roles).in_channel(index)
            for roles in (["signal"], ["background", "template"], ["background"])
        )
        points = WorkingPoints(signal, simulated, fit.effective_background_min)
        rates = points.passing(signal), points.passing(background)
        alone, whole = (measured.templates.take(binning.rows(name) + x) for x in ([], controls))
        assert measured.events.scores
        found[name] = ChannelResults(
            **measured.events.scores.training["channels"][name],
            counting={
                number_key(at): {
                    number_key(size): counted(points.best(*rates, at, size), alone, at)
                    for size in fit.counting_uncertainties
                }
                for at in analysis.luminosities
            },
            likelihood={number_key(at): profiled(whole, at) for at in analysis.luminosities},
        )
    return found


def _with_only(templates: Templates, uncertainty: float) -> Templates:
    """One nuisance, on the whole background, beside those of the simulation's statistics."""
    signals = [replace(part, bins=part.bins[:1], factors={}) for part in templates.signals]
    bins, factors = templates.background[None], {"background": 1 + uncertainty}
    replicas = [_with_only(replica, uncertainty) for replica in templates.replicas]
    backgrounds = [Component("", "", bins, templates.background_variance, factors)]
    return Templates(signals, backgrounds, replicas=replicas)
