"""Backgrounds that the user has estimated: simulated events, reweighted to the user's rates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fourtop.config import Analysis, Cuts, Template
from fourtop.errors import ConfigError
from fourtop.inference.binning import by_region
from fourtop.inference.bins import SCORE, Bin, Binning, ranges_between
from fourtop.inference.scored import ScoredSample, concatenated


@dataclass(frozen=True)
class _GivenRate:
    key: str  # in the template's table
    place: Bin
    rate: float


def with_estimates(analysis: Analysis, samples: list[ScoredSample]) -> list[ScoredSample]:
    """The samples, followed by one for each of the user's templates."""
    return samples + [
        _estimate(name, template, samples, analysis.selection)
        for name, template in analysis.templates.items()
    ]


def _estimate(
    name: str, template: Template, samples: list[ScoredSample], cuts: Cuts
) -> ScoredSample:
    alike = (s for s in samples if not template.like or s.name in template.like)
    events = concatenated([sample.nominal() for sample in alike if sample.role == "background"])
    given = list(_given_rates(template, cuts))
    matrix = Binning([each.place for each in given], cuts.region_names).matrix(events)
    wanted, simulated = np.array([each.rate for each in given]), matrix @ events.weights
    for empty in (given[index] for index in np.flatnonzero((wanted > 0) & (simulated <= 0))):
        raise ConfigError(
            f"templates.{name}.{empty.key}: no simulated background is in {empty.place.label()}, "
            "so nothing gives the rest of its shape; take a wider range, or other samples as `like`"
        )
    factors = matrix.T @ np.divide(wanted, simulated, out=0 * simulated, where=simulated > 0)
    return replace(events, name=name, role="template", weights=events.weights * factors)


def _given_rates(template: Template, cuts: Cuts) -> Iterator[_GivenRate]:
    for index, scores in enumerate(ranges_between(template.score_edges)):
        yield _GivenRate(f"rates[{index}]", Bin({SCORE: scores}), template.rates[index])
    for region in cuts.control_regions:
        rates = template.control_rates[region]
        places = by_region(cuts, [region]) if len(rates) > 1 else [Bin({}, region)]
        for index, (place, rate) in enumerate(zip(places, rates, strict=True)):
            yield _GivenRate(f"control_rates.{region}[{index}]", place, rate)
