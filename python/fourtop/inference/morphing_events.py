"""How well the events of a sample with weights know its rate in each bin."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourtop.inference.templates import relative_errors

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class MorphingEvents:
    """A mixture has a factor for each of the sample's points."""

    weights: Floats  # a row for each event, and a column for each point
    matrix: Any  # sparse, with a row for each bin
    expected: Floats  # the SM's rate in each bin

    def _sums(self, mixture: Floats) -> tuple[Floats, Floats]:
        weights = self.weights @ mixture
        return self.matrix @ weights, self.matrix @ weights**2

    def errors(self, mixtures: Sequence[Floats]) -> Floats:
        """Each bin's relative error, for whichever of these it is largest; at most 1."""
        found = np.zeros(len(self.expected))
        for sums, squares in map(self._sums, mixtures):
            sizes = np.maximum(np.abs(sums), np.sqrt(squares))
            found = np.maximum(found, relative_errors(squares, sizes))
        return found

    def effective(self, mixture: Floats, change: Floats) -> float:
        """(Σw)² / Σw², in the bins that set a limit on this change from the SM.

        Each bin counts by the change over the SM's rate there, as it does in the likelihood ratio.
        A bin that interference lowers tells as much as one that it raises.
        """
        shift = np.abs(self.matrix @ (self.weights @ change))
        importance = np.divide(shift, self.expected, out=0 * shift, where=self.expected > 0)
        importance = importance if importance.any() else np.ones_like(importance)
        sums, squares = self._sums(mixture)
        variance = importance**2 @ squares
        return float((importance @ np.abs(sums)) ** 2 / variance) if variance > 0 else 0.0
