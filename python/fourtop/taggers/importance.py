"""What a tagger's AUC loses when a group of its features is shuffled."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fourtop.results.records import AucLoss, Importance
from fourtop.runtime import progress
from fourtop.taggers.shuffling import Shuffled, Shuffler, logits_if_any
from fourtop.training.bundle import Bundle
from fourtop.training.labels import Labelled
from fourtop.training.metrics import Ranking

Floats = NDArray[np.float64]

_EVENTS_MIN, _EVENTS_MAX = 500, 20_000
_EVENTS_OF_FOLD_MIN = 100
# A step of training costs about three and a half passes forward, so this is a twelfth of its time.
_PASSES_FOR_A_STEP = 0.28


def affordable_events(bundle: Bundle, data: Labelled, epochs: float) -> int:
    """The events to shuffle for a small share of the training's cost. `epochs` is their mean."""
    design, one = bundle.design, data.events.take(np.arange(1))
    folds = design.folds(data.events)
    steps = epochs * sum(len(folds.training_and_validation(f)[0]) for f in range(design.n_folds))
    shuffler = Shuffler(design, one, np.ones(1), np.random.default_rng(0))
    passes = 1 + sum(1 for _ in shuffler.shuffles(design.inputs(one)))
    return int(np.clip(steps * _PASSES_FOR_A_STEP / passes, _EVENTS_MIN, _EVENTS_MAX))


def shuffle_importance(
    bundle: Bundle, data: Labelled, count: int, seed: int, report: progress.Report = progress.ignore
) -> Importance:
    """Shuffles about `count` events within their folds, and scores them as the fit does."""
    design, sizes = bundle.design, data.targets()[1].astype(float)
    folds = design.folds(data.events).scoring()
    quota = max(count // design.n_folds, _EVENTS_OF_FOLD_MIN)
    logits: dict[Shuffled, list[Floats]] = defaultdict(list)
    chosen = []
    for fold in range(design.n_folds):
        rng, members = np.random.default_rng([seed, fold]), bundle.members(fold)
        rows, factors = _sample(sizes * (folds == fold), quota, rng)
        events, unknown = data.events.take(rows), np.full(len(rows), np.nan)
        inputs = design.inputs(events)
        chosen.append((rows, factors, design.logits(members, inputs, np.arange(len(rows)))))
        for what, new in Shuffler(design, events, sizes[rows] * factors, rng).shuffles(inputs):
            logits[what].append(unknown if new is None else logits_if_any(design, members, new))
        report((fold + 1) / design.n_folds)

    rows, factors, unshuffled = map(np.concatenate, zip(*chosen, strict=True))
    shares = np.bincount(data.channels, data.weights * data.is_signal).astype(float)
    area = _Area(data.is_signal[rows], data.weights[rows] * factors, data.channels[rows], shares)
    before = area.placements(unshuffled)
    losses = []
    for what, parts in logits.items():
        scores, loss, error = np.concatenate(parts), None, None
        if np.isfinite(scores).all():
            loss, error = area.mean(before - area.placements(scores))
        losses.append(AucLoss(**what._asdict(), loss=loss, error=error))
    losses.sort(key=lambda each: -(each.loss or 0))
    return Importance(events=len(rows), auc=area.mean(before)[0], losses=losses)


def _sample(
    sizes: Floats, count: int, rng: np.random.Generator
) -> tuple[NDArray[np.int64], Floats]:
    """Up to `count` rows, the heavy ones first, and the factors that keep their sums unbiased.

    This is priority sampling: a row's priority is its size over a uniform number.
    """
    rows = np.flatnonzero(sizes)
    priorities = sizes[rows] / (1 - rng.random(len(rows)))
    threshold = np.sort(priorities)[-count - 1] if len(rows) > count else 0
    rows = rows[priorities > threshold]
    return rows, np.maximum(threshold / sizes[rows], 1)


class _Area:
    """The weighted AUC as a mean over events. Channels count by their `shares` of the signal."""

    def __init__(
        self,
        is_signal: NDArray[np.bool],
        weights: Floats,
        channels: NDArray[np.int32],
        shares: Floats,
    ) -> None:
        self._is_signal, self._weights, self._channels = is_signal, weights, channels
        self._shares = shares / shares.sum()

    def _each_channel(self) -> Iterator[tuple[float, NDArray[np.bool]]]:
        return ((share, self._channels == index) for index, share in enumerate(self._shares))

    def placements(self, scores: Floats) -> Floats:
        """For each event, the share of the other class that it is rightly ranked against."""
        found = np.empty(len(scores))
        for _, within in self._each_channel():
            ranking = Ranking(scores[within], self._is_signal[within])
            roc = ranking.roc(self._weights[within])
            ranks = np.searchsorted(-ranking.scores, -scores[within])
            signal_above, background_above = (roc[:, ranks] + roc[:, ranks + 1]) / 2
            found[within] = np.where(self._is_signal[within], 1 - background_above, signal_above)
        return found

    def mean(self, placements: Floats) -> tuple[float, float]:
        """The AUC, or a difference of two, and its error. Either class gives the same mean."""
        value = variance = 0.0
        for share, within in self._each_channel():
            for members in (within & self._is_signal, within & ~self._is_signal):
                own, weights = placements[members], self._weights[members]
                mean = np.average(own, weights=weights)
                value += share * mean / 2
                variance += np.square(share * weights / weights.sum() * (own - mean)).sum()
        return float(value), float(np.sqrt(variance))
