"""Cut and count: the events above a score, and their significance."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourtop.inference.binning import equal_shares
from fourtop.inference.scored import ScoredSample

Floats = NDArray[np.float64]

_GROUPS, _THRESHOLDS = 5, 100


def count_significances(s: float, b: float) -> dict[str, float | None]:
    """s/√(s+b) and √(2((s+b) ln(1+s/b) − s)), which know of no systematic uncertainty."""
    defined = s > 0 and b > 0
    return {
        "signal": s,
        "background": b,
        "s_over_sqrt_s_plus_b": s / math.sqrt(s + b) if defined else None,
        "asimov": math.sqrt(max(0, 2 * ((s + b) * math.log1p(s / b) - s))) if defined else None,
    }


@dataclass(frozen=True)
class Count:
    signal: float
    background: float
    uncertainty: float  # of the background, relative

    @property
    def _noise(self) -> float:
        return self.background + (self.uncertainty * self.background) ** 2

    @property
    def significance(self) -> float | None:
        """s / √(s + b + ε²b²)."""
        is_defined = self.signal > 0 and self.background > 0
        return self.signal / math.sqrt(self.signal + self._noise) if is_defined else None

    def strength_for(self, significance: float) -> float | None:
        """The factor on the signal that gives it."""
        if self.significance is None:
            return None
        root = math.sqrt(significance**2 + 4 * self._noise)
        return significance * (significance + root) / (2 * self.signal)


class WorkingPoints:
    """Cuts on the score. Events fall into five groups by their key, and each group's cut is chosen
    on the other four, so that no fluctuation of the reported events can pick it."""

    def __init__(
        self, signal: ScoredSample, background: ScoredSample, effective_background_min: float
    ) -> None:
        """The cuts tried remove equal steps of `signal`, and leave enough of `background`."""
        self._thresholds = equal_shares(signal.scores, signal.weights, _THRESHOLDS)
        sums, squares = (_others(self.passing(background, background.weights**n)) for n in (1, 2))
        self._usable = (sums > 0) & (sums**2 >= effective_background_min * squares)

    def passing(self, sample: ScoredSample, weights: Floats | None = None) -> Floats:
        """A row for each group, and a column for each cut; the first is no cut."""
        count = len(self._thresholds) + 1
        groups = (sample.keys % np.uint64(_GROUPS)).astype(np.int64)
        cells = groups * count + np.digitize(sample.scores, self._thresholds)
        sums = np.bincount(cells, sample.weights if weights is None else weights, _GROUPS * count)
        return sums.reshape(_GROUPS, count)[:, ::-1].cumsum(axis=1)[:, ::-1]

    def best(
        self, signal: Floats, background: Floats, luminosity: float, uncertainty: float = 0
    ) -> Count:
        """Of rates from `passing`."""
        s, b = (luminosity * _others(x) * _GROUPS / (_GROUPS - 1) for x in (signal, background))
        variance = np.maximum(s + b + (uncertainty * b) ** 2, np.finfo(float).tiny)
        cuts = np.where(self._usable, s / np.sqrt(variance), -np.inf).argmax(axis=1)
        own = (luminosity * float(x[range(_GROUPS), cuts].sum()) for x in (signal, background))
        return Count(next(own), next(own), uncertainty)


def _others(by_group: Floats) -> Floats:
    return np.asarray(by_group.sum(axis=0) - by_group)
