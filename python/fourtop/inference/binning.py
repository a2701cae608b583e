"""Disjoint bins in score and H_T, by a rule that never looks at a limit."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Fit
from fourtop.errors import FitError
from fourtop.inference.scored import ScoredSample

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Binning:
    """A grid of cells, and the bin that each belongs to. A cell holds its lower edges."""

    score_edges: Floats  # the inner ones only, rising
    ht_edges: Floats
    bins: NDArray[np.int64]  # indexed [score cell, H_T cell]

    def __len__(self) -> int:
        return int(self.bins.max()) + 1

    def sum(self, sample: ScoredSample, weights: Floats) -> Floats:
        """The sum of `weights`, one for each event of the sample, in each bin."""
        rows = np.digitize(sample.scores, self.score_edges)
        columns = np.digitize(sample.summary["ht"], self.ht_edges)
        return np.bincount(self.bins[rows, columns], weights, len(self)).astype(np.float64)

    def ranges(self, index: int) -> dict[str, list[float | None]]:
        """The extent of one bin; None stands for no upper edge."""
        rows, columns = np.nonzero(self.bins == index)
        scores: list[float | None] = [0.0, *self.score_edges.tolist(), 1.0]
        hts: list[float | None] = [0.0, *self.ht_edges.tolist(), None]
        return {
            "score": [scores[rows.min()], scores[rows.max() + 1]],
            "ht": [hts[columns.min()], hts[columns.max() + 1]],
        }


def choose_binning(signal: ScoredSample, background: ScoredSample, settings: Fit) -> Binning:
    """Slices of equal signal, cut in H_T, then merged until each has enough background events."""
    order = np.argsort(signal.scores, kind="stable")
    below = np.maximum.accumulate(np.cumsum(signal.weights[order]))  # weights may be negative
    shares = np.arange(1, settings.score_bins) / settings.score_bins
    crossings = np.searchsorted(below, shares * signal.weights.sum())
    score_edges = np.unique(signal.scores[order][crossings])
    ht_edges = np.sort(settings.ht_edges)

    shape = len(score_edges) + 1, len(ht_edges) + 1
    cells = Binning(score_edges, ht_edges, np.arange(np.prod(shape)).reshape(shape))
    sums = np.stack([cells.sum(background, background.weights**power) for power in (1, 2)], axis=-1)
    sums = sums.reshape(*shape, 2)
    needed = settings.effective_background_min
    if not _is_enough(sums.sum(axis=(0, 1)), needed):
        raise FitError(
            f"fit.effective_background_min: the backgrounds have fewer than {needed:g} effective "
            "events in all; add events"
        )
    bins = np.empty(shape, dtype=np.int64)
    count = 0
    for rows in _merge(sums.sum(axis=1), needed):
        for columns in _merge(sums[rows].sum(axis=0), needed):
            bins[rows, columns] = count
            count += 1
    return Binning(score_edges, ht_edges, bins)


def _is_enough(sums: Floats, needed: float) -> bool:
    total, squares = sums
    # The margin lets exactly `needed` events of equal weight pass, whatever the rounding.
    return bool(total > 0 and total**2 >= needed * squares * (1 - 1e-9))


def _merge(sums: Floats, needed: float) -> list[slice]:
    """Groups neighbours from the sparse upper end. What is left over joins the last group."""
    ends = [len(sums)]
    for start in range(len(sums) - 1, 0, -1):
        group, rest = sums[start : ends[-1]].sum(axis=0), sums[:start].sum(axis=0)
        if _is_enough(group, needed) and _is_enough(rest, needed):
            ends.append(start)
    return [slice(start, end) for start, end in zip([*ends[1:], 0], ends, strict=True)]
