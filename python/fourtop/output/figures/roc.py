"""ROC curves as graphs, with their AUC."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourtop.inference.scored import ScoredSample
from fourtop.output.root_objects import graph
from fourtop.training.metrics import Ranking

_POINTS = 500
_REPLICAS = 200


class Roc:
    """The two samples may be the same events, with other weights."""

    def __init__(self, signal: ScoredSample, background: ScoredSample) -> None:
        both = signal, background
        is_signal = np.repeat([True, False], [len(sample.scores) for sample in both])
        self._ranking = Ranking(np.concatenate([sample.scores for sample in both]), is_signal)
        self._weights = np.concatenate([sample.weights for sample in both])
        self._keys = np.concatenate([sample.keys for sample in both])

    def auc(self, seed: int) -> dict[str, float]:
        """Its error is from Poisson resamples, in which an event keeps its two weights together."""
        distinct, owners = np.unique(self._keys, return_inverse=True)
        rng = np.random.default_rng(seed)
        draws: Any = (rng.poisson(size=len(distinct))[owners] for _ in range(_REPLICAS))
        replicas = [self._ranking.auc(self._weights * draw) for draw in draws]
        return {
            "auc": self._ranking.auc(self._weights),
            "auc_error": float(np.std(replicas, ddof=1)),
        }

    def graph(self, auc: dict[str, Any]) -> Any:
        signal, background = self._ranking.roc(self._weights)
        kept: NDArray[np.int64] = np.unique(
            np.linspace(0, len(signal) - 1, _POINTS).round().astype(int)
        )
        title = f"AUC {auc['auc']:.3f} #pm {auc['auc_error']:.3f}"
        return graph(background[kept], signal[kept], title)
