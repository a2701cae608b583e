"""The fit's learned axis: where the coefficients' highest terms add to the rate."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Analysis
from fourtop.config.responses import morphing_of, varied_by
from fourtop.errors import DataError
from fourtop.inference.binning import equal_shares
from fourtop.inference.scored import ScoredSample
from fourtop.selection.events import Events
from fourtop.selection.samples import SelectedSample
from fourtop.training.labels import Densities, Labelled, by_size, require_enough

Floats = NDArray[np.float64]
_ROUNDING = 1e-4  # A smaller term, at the coefficient's step, is the weights' own noise.


def leading_shares(analysis: Analysis, weighted: Sequence[SelectedSample | ScoredSample]) -> Floats:
    """Each event's share of a coefficient's highest term, averaged over those that have a shape."""
    pairs = [(sample.point_weights, morphing_of(analysis, sample.name)) for sample in weighted]
    standard, shares = sum(np.sum(weights @ own.standard) for weights, own in pairs), []
    for each in map(analysis.coefficient, analysis.shaping):
        term = np.concatenate([weights @ own.leading_term(each.name) for weights, own in pairs])
        if term.sum() * each.step**each.power > _ROUNDING * standard:
            shares.append(term / term.sum())
    if not shares:
        raise DataError(
            "fit.second_axis: no weights grow with the highest power of "
            f"{', '.join(analysis.shaping)}, so there is no axis to learn; check the process's "
            'diagrams and each `step`, or set it to "ht"'
        )
    return np.asarray(np.mean(shares, axis=0))


def densities(analysis: Analysis, samples: list[SelectedSample]) -> Densities:
    """Those terms, against all that the SM expects."""
    standard = Labelled.of(samples, analysis.split)
    weighted = [sample for sample in samples if sample.name in analysis.weighted]
    require_enough(weighted, analysis.split)
    # A process with weights comes twice, so each of its two samples gives half of it.
    twice = {name for sample in weighted for name in varied_by(analysis, sample.name)}
    at_the_sm = [s.point_weights @ morphing_of(analysis, s.name).standard / 2 for s in weighted]
    others = [s.weights / (1 + (s.name in twice)) for s in standard.samples]
    expected = np.concatenate(list(map(by_size, [*at_the_sm, *others])))
    new = np.pad(by_size(leading_shares(analysis, weighted)), (0, len(standard.events)))
    events = Events.concatenate([*(sample.events for sample in weighted), standard.events])
    return Densities(events, new, expected / expected.sum())


def learned_edges(analysis: Analysis, samples: list[ScoredSample]) -> Floats | None:
    """Each range holds an equal share of those terms. None if the second axis is H_T."""
    if not analysis.learns_axis:
        return None
    weighted = [sample.in_channel() for sample in samples if sample.name in analysis.weighted]
    values = np.concatenate([sample.axis for sample in weighted])
    return equal_shares(values, leading_shares(analysis, weighted), analysis.fit.axis_bins)
