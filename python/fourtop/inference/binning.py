"""Disjoint bins in the score and a second axis, by a rule that never looks at a limit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fourtop.config import Fit
from fourtop.errors import FitError
from fourtop.inference.scored import ScoredSample

Floats = NDArray[np.float64]


def membership(bins: NDArray[np.int64], count: int, counted: NDArray[np.bool]) -> Any:
    """A sparse matrix that sums the weights of the counted events into their bins."""
    columns = counted.astype(float), bins, np.arange(len(bins) + 1)
    return sparse.csc_array(columns, shape=(count, len(bins)))


@dataclass(frozen=True)
class Binning:
    """A grid of cells, and the bin that each belongs to. A cell holds its lower edges."""

    score_edges: Floats  # the inner ones only, rising
    axis_edges: Floats
    bins: NDArray[np.int64]  # indexed [score cell, axis cell]
    axis_name: str = "ht"

    def __len__(self) -> int:
        return int(self.bins.max()) + 1

    def matrix(self, sample: ScoredSample) -> Any:
        rows = np.digitize(sample.scores, self.score_edges)
        columns = np.digitize(sample.axis, self.axis_edges)
        return membership(self.bins[rows, columns], len(self), np.ones(len(rows), bool))

    def sum(self, sample: ScoredSample, weights: Floats) -> Floats:
        """The sum of `weights`, one for each event of the sample, in each bin."""
        return np.asarray(self.matrix(sample) @ weights)

    def ranges(self, index: int) -> dict[str, Any]:
        """The extent of one bin; None stands for no upper edge."""
        rows, columns = np.nonzero(self.bins == index)
        scores: list[float | None] = [0.0, *self.score_edges.tolist(), 1.0]
        axis: list[float | None] = [0.0, *self.axis_edges.tolist(), None]
        return {
            "score": [scores[rows.min()], scores[rows.max() + 1]],
            self.axis_name: [axis[columns.min()], axis[columns.max() + 1]],
        }


@dataclass(frozen=True)
class ChannelBinning:
    """The bins of each region in turn."""

    channels: dict[str, Binning]

    @classmethod
    def of(cls, names: Sequence[str], choose: Callable[[int], Binning]) -> "ChannelBinning":
        channels = {}
        for index, name in enumerate(names):
            try:
                channels[name] = choose(index)
            except FitError as error:
                raise FitError(f"{error} in {name}") from None
        return cls(channels)

    def __len__(self) -> int:
        return sum(map(len, self.channels.values()))

    @property
    def axis_name(self) -> str:
        return next(iter(self.channels.values())).axis_name

    def rows(self, channel: int) -> slice:
        return slice(*np.cumsum([0, *map(len, self.channels.values())])[channel : channel + 2])

    def matrix(self, sample: ScoredSample) -> Any:
        blocks = [
            binning.matrix(sample).multiply(sample.summary["region"] == index)
            for index, binning in enumerate(self.channels.values())
        ]
        return sparse.vstack(blocks, format="csc")

    def ranges(self, index: int) -> dict[str, Any]:
        name, own = [(n, i) for n, each in self.channels.items() for i in range(len(each))][index]
        return self.channels[name].ranges(own) | {"channel": name}


def equal_shares(values: Floats, weights: Floats, count: int) -> Floats:
    """The inner edges of `count` ranges of the values that have equal weight."""
    order = np.argsort(values, kind="stable")
    below = np.maximum.accumulate(np.cumsum(weights[order]))  # weights may be negative
    crossings = np.searchsorted(below, np.arange(1, count) / count * weights.sum())
    return np.unique(values[order][crossings])


def choose_binning(
    signal: ScoredSample,
    background: ScoredSample,
    settings: Fit,
    learned_edges: Floats | None = None,
) -> Binning:
    """Slices of equal signal, cut in the second axis, then merged until each has enough background.

    With H_T, the score has the first claim on the background events; a learned axis has it itself.
    """
    score_edges = equal_shares(signal.scores, signal.weights, settings.score_bins)
    axis_edges = np.sort(settings.ht_edges) if learned_edges is None else learned_edges
    shape = len(score_edges) + 1, len(axis_edges) + 1
    cells = Binning(score_edges, axis_edges, np.arange(np.prod(shape)).reshape(shape))
    sums = np.stack([cells.sum(background, background.weights**power) for power in (1, 2)], axis=-1)
    sums = sums.reshape(*shape, 2)
    needed = settings.effective_background_min
    if not _is_enough(sums.sum(axis=(0, 1)), needed):
        raise FitError(
            f"fit.effective_background_min: the backgrounds have fewer than {needed:g} effective "
            "events; add events"
        )
    if learned_edges is None:
        return Binning(score_edges, axis_edges, _number_bins(sums, needed))
    return Binning(score_edges, axis_edges, _number_bins(sums.swapaxes(0, 1), needed).T, "axis")


def choose_bins(
    signal: ScoredSample,
    background: ScoredSample,
    settings: Fit,
    channels: Sequence[str],
    learned_edges: Floats | None = None,
) -> Binning | ChannelBinning:
    """For each channel, if there are any."""

    def choose(channel: int | None) -> Binning:
        own = signal.in_channel(channel)
        if own.weights.sum() <= 0:
            raise FitError("samples: no signal is left to make bins of; add events")
        return choose_binning(own, background.in_channel(channel), settings, learned_edges)

    return ChannelBinning.of(channels, choose) if channels else choose(None)


def _number_bins(sums: Floats, needed: float) -> NDArray[np.int64]:
    """Merges the rows, and then the cells within each."""
    bins = np.empty(sums.shape[:2], dtype=np.int64)
    count = 0
    for rows in _merge(sums.sum(axis=1), needed):
        for columns in _merge(sums[rows].sum(axis=0), needed):
            bins[rows, columns] = count
            count += 1
    return bins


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
