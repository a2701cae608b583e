"""Chooses the bins, by a rule that never looks at a limit."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Cuts, Fit, Region
from fourtop.errors import FitError, add_events
from fourtop.inference.bins import AXIS, SCORE, Bin, Binning, Floats, ranges_between, values_of
from fourtop.inference.scored import ScoredSample
from fourtop.inference.systematics import tails

Edges = Mapping[str, Sequence[float] | Floats]
"""The inner ones of each quantity, rising."""


def equal_shares(values: Floats, weights: Floats, count: int) -> Floats:
    """The inner edges of `count` ranges of the values that have equal weight."""
    order = np.argsort(values, kind="stable")
    below = np.maximum.accumulate(np.cumsum(weights[order]))  # weights may be negative
    crossings = np.searchsorted(below, np.arange(1, count) / count * weights.sum())
    return np.unique(values[order][crossings])


def score_bins(
    signal: ScoredSample,
    background: ScoredSample,
    settings: Fit,
    learned_edges: Floats | None = None,
) -> list[Bin]:
    """Slices of equal signal, cut in the second axis, then merged until each has enough background.

    With H_T, the score has the first claim on the background events; a learned axis has it itself.
    The lowest bin comes last, and may be split by the tails in the numbers of jets and b jets.
    """
    needed = settings.effective_background_min
    sums = np.array([np.sum(background.weights**n) for n in (1, 2)])
    if not _is_enough(sums, needed):
        effective = sums[0] ** 2 / sums[1] if sums[0] > 0 else 0
        raise FitError(
            f"fit.effective_background_min: the backgrounds have {effective:.3g} effective events, "
            f"and a bin needs {needed:g}; {add_events(effective, needed)}"
        )
    scores = {SCORE: equal_shares(signal.scores, signal.weights, settings.score_bins)}
    whole = Bin({SCORE: ranges_between([])[0]})
    if learned_edges is None:
        bins = list(_merged(whole, {**scores, "ht": sorted(settings.ht_edges)}, background, needed))
    else:
        bins = list(_merged(whole, {AXIS: learned_edges, **scores}, background, needed))
    if settings.split_lowest_bin:
        edges = {tail.quantity: [tail.least] for tail in tails(settings)}
        lowest = background.where(Binning(bins[-1:]).matrix(background).data > 0)
        if len(parts := list(_merged(bins[-1], edges, lowest, needed))) > 1:
            bins[-1:] = parts
    return bins


def region_bins(name: str, region: Region) -> list[Bin]:
    """The user's own. The first bin of each quantity also holds what lies below its edge."""
    grid = itertools.product(*(ranges_between(edges[1:]) for edges in region.bins.values()))
    return [Bin(dict(zip(region.bins, ranges, strict=True)), name) for ranges in grid]


def by_region(cuts: Cuts, names: Sequence[str]) -> list[Bin]:
    regions = cuts.all_regions
    return [each for name in names for each in region_bins(name, regions[name])]


def choose_bins(
    signal: ScoredSample,
    background: ScoredSample,
    settings: Fit,
    cuts: Cuts,
    channels: Sequence[str] = (),
    learned_edges: Floats | None = None,
) -> Binning:
    """For each channel, if there are any; and then those of the control regions."""
    bins: list[Bin] = []
    for index, name in enumerate(channels) if channels else [(None, None)]:
        own = signal.in_channel(index)
        try:
            if own.weights.sum() <= 0:
                raise FitError(
                    f"samples: the {len(own.weights)} selected signal events have no rate to make "
                    "bins of, and need one above zero; raise `events` or add files"
                )
            found = score_bins(own, background.in_channel(index), settings, learned_edges)
        except FitError as error:
            raise FitError(f"{error} in {name}" if name else str(error)) from None
        bins += (Bin(each.ranges, name) for each in found)
    return Binning(bins + by_region(cuts, cuts.control_regions), cuts.region_names)


def _merged(whole: Bin, edges: Edges, background: ScoredSample, needed: float) -> Iterator[Bin]:
    """From the top down: merges the ranges of the first quantity, then those of the next within."""
    if not edges:
        yield whole
        return
    (quantity, own), *others = edges.items()
    cells, ranges = np.digitize(values_of(background, quantity), own), ranges_between(own)
    sums = np.transpose([np.bincount(cells, background.weights**n, len(ranges)) for n in (1, 2)])
    for group in _groups(sums, needed):
        part = whole.narrowed(**{quantity: (ranges[group.start][0], ranges[group.stop - 1][1])})
        within = background.where((cells >= group.start) & (cells < group.stop))
        yield from _merged(part, dict(others), within, needed)


def _is_enough(sums: Floats, needed: float) -> bool:
    total, squares = sums
    # The margin lets exactly `needed` events of equal weight pass, whatever the rounding.
    return bool(total > 0 and total**2 >= needed * squares * (1 - 1e-9))


def _groups(sums: NDArray[np.float64], needed: float) -> list[slice]:
    """Groups neighbours from the sparse upper end. What is left over joins the last group."""
    ends = [len(sums)]
    for start in range(len(sums) - 1, 0, -1):
        group, rest = sums[start : ends[-1]].sum(axis=0), sums[:start].sum(axis=0)
        if _is_enough(group, needed) and _is_enough(rest, needed):
            ends.append(start)
    return [slice(start, end) for start, end in zip([*ends[1:], 0], ends, strict=True)]
