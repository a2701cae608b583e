"""How well the events of the samples with weights know their rates in each bin."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourtop.inference.resampling import Bins
from fourtop.inference.scored import ScoredSample
from fourtop.inference.templates import Templates, relative_errors
from fourtop.theory.coefficients import Point

Floats = NDArray[np.float64]
Mixtures = Mapping[str, Floats]
"""By the sample that a response changes: a factor for each of its points."""


@dataclass(frozen=True)
class WeightedEvents:
    weights: Floats  # a row for each event, and a column for each point
    matrix: Any  # sparse, with a row for each bin

    def sums(self, mixture: Floats) -> Floats:
        """Two rows: of the weights, and of their squares."""
        weights = self.weights @ mixture
        return np.array([self.matrix @ weights, self.matrix @ weights**2])


@dataclass(frozen=True)
class MorphingEvents:
    templates: Templates
    events: Mapping[str, WeightedEvents]  # by the sample that each response changes

    @classmethod
    def of(
        cls, templates: Templates, weighted: Sequence[ScoredSample], binning: Bins
    ) -> "MorphingEvents":
        """`weighted` has the sample of each response."""
        events = [
            WeightedEvents(sample.point_weights, binning.matrix(sample)) for sample in weighted
        ]
        return cls(
            templates, {r.sample: e for r, e in zip(templates.responses, events, strict=True)}
        )

    def errors(self, terms: Iterable[Mixtures]) -> Floats:
        """Each bin's relative error in the signals, for whichever term it is largest; at most 1."""
        found = np.zeros(len(self.templates.signal))
        for term in terms:
            own = (name for name in term if self.templates.is_signal(name))
            sums, squares = sum(
                (self.events[n].sums(term[n]) for n in own), np.zeros((2, len(found)))
            )
            sizes = np.maximum(np.abs(sums), np.sqrt(squares))
            found = np.maximum(found, relative_errors(squares, sizes))
        return found

    def effective(self, mixtures: Mixtures, changes: Mixtures) -> float:
        """(Σw)² / Σw², in the bins that set a limit on these changes from the SM.

        Each bin counts by the change over the SM's rate there, as it does in the likelihood ratio.
        A bin that interference lowers tells as much as one that it raises. Each sample counts by
        its share of the change.
        """
        expected = self.templates.asimov(1)
        shifts = np.abs([self.events[name].sums(changes[name])[0] for name in mixtures])
        importance = np.divide(shifts.sum(0), expected, out=0 * expected, where=expected > 0)
        if not importance.any():
            importance, shifts = np.ones_like(importance), np.ones_like(shifts)
        variance = 0.0
        for name, share in zip(
            mixtures, shifts @ importance / np.sum(shifts @ importance), strict=True
        ):
            sums, squares = self.events[name].sums(mixtures[name])
            if share and not (total := importance @ np.abs(sums)):
                return 0.0
            variance += share and share**2 * (importance**2 @ squares) / total**2
        return float(1 / variance)

    def effective_at(self, point: Point) -> float:
        """Infinite if only formulas give the change there."""
        own = {
            r.sample: r.morphing
            for r in self.templates.responses
            if r.morphing and point.keys() & r.morphing.coefficients.keys()
        }
        mixtures = {name: morphing.mixture(point) for name, morphing in own.items()}
        changes = {name: mixtures[name] - morphing.standard for name, morphing in own.items()}
        return self.effective(mixtures, changes) if own else np.inf
