"""Weighted measures of a tagger. Weights may be negative, which scikit-learn's AUC refuses."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]

_BOOTSTRAP_REPLICAS = 200
_SHAPE_BINS = 20


def score_shapes(
    scores: Floats, is_signal: NDArray[np.bool], weights: Floats
) -> dict[str, list[list[float]]]:
    """For each class: its share in each of equal bins of score, and the errors of those."""
    shapes = {}
    for role, members in (("signal", is_signal), ("background", ~is_signal)):
        shares = weights[members] / weights[members].sum()
        sums, squares = (
            np.histogram(scores[members], _SHAPE_BINS, (0, 1), weights=shares**power)[0]
            for power in (1, 2)
        )
        shapes[role] = [sums.tolist(), np.sqrt(squares).tolist()]
    return shapes


class Ranking:
    """Events grouped by equal score, from the highest down."""

    def __init__(self, scores: Floats, is_signal: NDArray[np.bool]) -> None:
        negated, ranks = np.unique(-scores, return_inverse=True)
        self.scores = -negated
        self._cells = ranks + len(negated) * ~is_signal

    def passing(self, weights: Floats) -> Floats:
        """Two rows: the signal and the background that pass a cut at each of `self.scores`."""
        sums = np.bincount(self._cells, weights, minlength=2 * len(self.scores))
        return sums.reshape(2, -1).cumsum(axis=1)

    def roc(self, weights: Floats) -> Floats:
        """Two rows: the signal and the background efficiency, from (0, 0) to (1, 1)."""
        passing = np.pad(self.passing(weights), ((0, 0), (1, 0)))
        return passing / passing[:, -1:]

    def auc(self, weights: Floats) -> float:
        return float(np.trapezoid(*self.roc(weights)))

    def auc_replicas(self, weights: Floats, rng: np.random.Generator) -> list[float]:
        """Over Poisson resamples of the events. One seed gives all taggers the same resamples."""
        draws = (rng.poisson(size=len(weights)) for _ in range(_BOOTSTRAP_REPLICAS))
        return [self.auc(weights * draw) for draw in draws]

    def best_threshold(self, weights: Floats, effective_background_min: float) -> float:
        """The cut, score ≥ threshold, with the largest s/√(s+b) among the well-populated ones."""
        signal, background = self.passing(weights)
        variance = self.passing(weights**2)[1]
        usable = (signal > 0) & (background > np.sqrt(effective_background_min * variance))
        if not usable.any():
            return 0.0
        merit = signal[usable] / np.sqrt(signal[usable] + background[usable])
        return float(self.scores[usable][np.argmax(merit)])
