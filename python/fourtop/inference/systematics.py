"""The uncertainties that change events' weights: tagging, scales, tails and the user's own."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Analysis, Fit
from fourtop.config.responses import varied_by
from fourtop.errors import DataError
from fourtop.selection.samples import SelectedSample
from fourtop.selection.variations import TaggedJets, tagging_efficiencies

Floats = NDArray[np.float64]
Ratios = dict[str, Floats]
"""By nuisance: two rows, up and down, of each event's varied weight over its own."""

_SCALES = {
    "renormalisation scale": ([2.0, 1.0], [0.5, 1.0]),
    "factorisation scale": ([1.0, 2.0], [1.0, 0.5]),
}
_BOTH_SCALES = {"scales": ([2.0, 2.0], [0.5, 0.5])}


class Tail(NamedTuple):
    """The background events with many of some object, whose rate is poorly known."""

    name: str
    quantity: str
    least: int
    uncertainty: float

    def holds(self, summary: NDArray[np.void]) -> NDArray[np.bool]:
        return summary[self.quantity] >= self.least


def tails(fit: Fit) -> list[Tail]:
    return [
        Tail(
            f"{fit.many_b_jets}+ b jets", "n_b_jets", fit.many_b_jets, fit.many_b_jets_uncertainty
        ),
        Tail(f"{fit.many_jets}+ jets", "n_jets", fit.many_jets, fit.many_jets_uncertainty),
    ]


def extrapolations(fit: Fit, summary: NDArray[np.void], scores: Floats) -> Ratios:
    """For each tail, a factor that grows from 1 at a score of 0 to its whole size at 1."""
    factor, signs = 1 + fit.extrapolation_uncertainty, np.array([[1], [-1]])
    return {
        f"{tail.name}, extrapolation": factor ** (signs * scores * tail.holds(summary))
        for tail in tails(fit)
        if factor > 1
    }


def weight_variations(analysis: Analysis, samples: list[SelectedSample]) -> dict[str, Ratios]:
    """By sample."""
    settings = analysis.systematics
    jets = [TaggedJets.of(s.events, s.jet_flavours, analysis.selection) for s in samples]
    efficiencies = tagging_efficiencies(jets, [sample.weights for sample in samples])
    tagging = {"b tagging": (True, settings.b_tagging), "mistagging": (False, settings.mistagging)}
    found = {}
    for sample, own in zip(samples, jets, strict=True):
        found[sample.name] = {
            name: np.array([own.ratios(efficiencies, of_b, sign * size) for sign in (1, -1)])
            for name, (of_b, size) in tagging.items()
            if size
        } | dict(_from_stored_weights(analysis, sample))
    return found


def scale_variations(factors: list[list[float]]) -> dict[str, tuple[int, int]]:
    """Where the list has each scale up and down; or else both together."""
    for candidates in (_SCALES, _BOTH_SCALES):
        if found := {
            name: (factors.index(up), factors.index(down))
            for name, (up, down) in candidates.items()
            if up in factors and down in factors
        }:
            return found
    return {}


def _from_stored_weights(
    analysis: Analysis, sample: SelectedSample
) -> Iterator[tuple[str, Floats]]:
    listed = analysis.samples[sample.name]
    if analysis.systematics.scales:
        process = varied_by(analysis, sample.name)[0]
        process = process if analysis.samples[process].role == "background" else "signal"
        for name, places in scale_variations(listed.scale_weights).items():
            ratios = sample.scale_ratios[list(places)]
            # A leading-order band would count the rate's uncertainty a second time.
            yield f"{process} {name}", _shape_only(ratios, sample)
    for name, variation in analysis.systematics.weights.items():
        if sample.name in variation.samples:
            up = sample.weight_ratios[variation.up]
            down = 2 - up if variation.down is None else sample.weight_ratios[variation.down]
            ratios = np.array([up, down])
            yield name, _shape_only(ratios, sample) if variation.shape_only else ratios


def _shape_only(ratios: Floats, sample: SelectedSample) -> Floats:
    if not sample.weights.sum():
        return np.ones_like(ratios)
    changes = ratios @ sample.weights / sample.weights.sum()
    if np.any(changes <= 0):
        raise DataError(f"samples.{sample.name}: one of its varied weights does not sum to a rate")
    return np.asarray(ratios / changes[:, None])
