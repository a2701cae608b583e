"""ROC curves, with their AUC."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourtop.inference.scored import ScoredSample
from fourtop.results.records import Auc
from fourtop.training.metrics import Ranking

_POINTS = 500
_REPLICAS = 200


@dataclass(frozen=True)
class RocCurve:
    signal: NDArray[np.floating]  # the efficiencies
    background: NDArray[np.floating]
    area: Auc


class Roc:
    """The two samples may be the same events, with other weights."""

    def __init__(self, signal: ScoredSample, background: ScoredSample) -> None:
        both = signal, background
        is_signal = np.repeat([True, False], [len(sample.scores) for sample in both])
        self._ranking = Ranking(np.concatenate([sample.scores for sample in both]), is_signal)
        self._weights = np.concatenate([sample.weights for sample in both])
        self._keys = np.concatenate([sample.keys for sample in both])

    def auc(self, seed: int) -> Auc:
        """Its error is from Poisson resamples, in which an event keeps its two weights together."""
        distinct, owners = np.unique(self._keys, return_inverse=True)
        rng = np.random.default_rng(seed)
        draws: Any = (rng.poisson(size=len(distinct))[owners] for _ in range(_REPLICAS))
        replicas = [self._ranking.auc(self._weights * draw) for draw in draws]
        return Auc(auc=self._ranking.auc(self._weights), auc_error=np.std(replicas, ddof=1))

    def curve(self, area: Auc) -> RocCurve:
        signal, background = self._ranking.roc(self._weights)
        kept = np.unique(np.linspace(0, len(signal) - 1, _POINTS).round().astype(int))
        return RocCurve(signal[kept], background[kept], area)
