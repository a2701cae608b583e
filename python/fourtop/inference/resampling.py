"""Errors from the simulation's statistics, by resampling its events in the same bins."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from fourtop.inference.scored import ScoredSample

Floats = NDArray[np.float64]

REPLICAS = 100
GROUPS = 211  # a prime, so that an event's group says nothing of its fold


class Bins(Protocol):
    def matrix(self, sample: ScoredSample) -> Any:
        """Sparse, with a row for each bin and a 1 for each event in it."""


@dataclass(frozen=True)
class Grouped:
    """Each bin once for each group of events, so that a replica needs no pass over the events.

    Groups go by the key, so an event is in the same one when its objects are varied.
    """

    bins: Bins

    def matrix(self, sample: ScoredSample) -> Any:
        plain = self.bins.matrix(sample).tocoo()
        groups = (sample.keys[plain.col] % np.uint64(GROUPS)).astype(np.int64)
        places = plain.row.astype(np.int64) * GROUPS + groups, plain.col
        return sparse.csc_array((plain.data, places), (plain.shape[0] * GROUPS, plain.shape[1]))


def group_weights(seed: int) -> Floats:
    """A column for each replica. Those of the Bayesian bootstrap leave no bin empty."""
    return np.random.default_rng([seed, GROUPS]).exponential(size=(GROUPS, REPLICAS))


def spread(values: ArrayLike) -> Floats:
    """Half the width of the central 68% along the first axis; NaN marks a failed fit."""
    low, high = np.nanquantile(np.asarray(values), [0.1587, 0.8413], axis=0)
    return np.asarray((high - low) / 2)
