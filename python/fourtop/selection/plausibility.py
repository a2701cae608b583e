"""Refuses samples whose files contradict their normalisation, or cannot give a rate."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Analysis
from fourtop.config.responses import varied_by, weighting_of
from fourtop.errors import add_events
from fourtop.presets.processes import MAIN_PROCESSES
from fourtop.selection.features import feature_columns
from fourtop.selection.samples import SelectedSample

_ROUNDING = 0.01  # of a sum of weights that was typed
_SKIM_SHARE_MIN = 1e-5
_TELLING_EVENTS = 100
_OUTLIER_RATIO, _OUTLIER_SHARE = 100, 0.05
_RATE_RATIO_MAX = 20  # no order or choice of scale explains more
_USUAL_OBJECTS = 0.5  # in each event of one sample; no physics leaves another with none
_EVENTS_AT_95 = 3.0  # the Poisson limit from seeing none


def faults(analysis: Analysis, samples: list[SelectedSample]) -> Iterator[str]:
    """Each starts with its key."""
    for sample in samples:
        own = _wrong_sum(analysis, sample) or _no_rate(analysis, sample, samples)
        # Our own weights are right, however rare a heavy one is, and the errors allow for it.
        if not (own or analysis.was_generated(sample.name)):
            own = _outlier(sample, samples)
        if fault := own or _other_rate(analysis, sample, samples):
            yield f"samples.{sample.name}{fault}"
    yield from _empty_features(analysis, samples)
    for role in ("signal", "background"):
        weights = np.concatenate([s.weights for s in samples if s.role == role])
        needed = analysis.fit.effective_background_min
        if len(weights) > needed and weights.sum() ** 2 < needed * (weights @ weights):
            effective = weights.sum() ** 2 / (weights @ weights)
            yield (
                f"samples: the selected {role} has fewer than {needed:g} effective events, only "
                f"{effective:.2g}, since a few weigh far more than the rest; "
                f"{add_events(effective, needed)}"
            )


def _empty_features(analysis: Analysis, samples: list[SelectedSample]) -> Iterator[str]:
    """A bit or a leaf that one detector card leaves at 0 would show a tagger the sample."""
    features = {name: each for name, each in analysis.features.items() if not each.event}
    filled: dict[
        str, NDArray[np.float64]
    ] = {}  # for each feature, the objects in an event that have it
    for sample in (each for each in samples if features and len(each.events) >= _TELLING_EVENTS):
        columns = feature_columns(sample.events, analysis.selection, features)
        filled[sample.name] = np.count_nonzero(columns, axis=0) / len(sample.events)
    for index, name in enumerate(features):
        counts = {sample: own[index] for sample, own in filled.items()}
        empty = [sample for sample, count in counts.items() if count == 0]
        if empty and len(empty) == len(counts):
            yield f"features.{name}: is 0 for every object; does the detector fill it?"
        elif empty and max(counts.values()) > _USUAL_OBJECTS:
            yield (
                f"features.{name}: is 0 for every object of {', '.join(empty)}, and not in "
                f"{max(counts, key=counts.__getitem__)}; all samples need the same detector"
            )


def upper_bound(sample: SelectedSample) -> float:
    """In fb and at 95% CL, on a sample of which no event is selected."""
    flow = sample.cutflow
    return _EVENTS_AT_95 * sample.fb_per_weight * flow.sum_of_weights / flow.events


def standard_rates(
    analysis: Analysis, weighted: SelectedSample, samples: list[SelectedSample]
) -> tuple[float, float, float]:
    """In fb: a sample with weights at its SM point, its process, and the error between them."""
    weighting, names = weighting_of(analysis, weighted.name), varied_by(analysis, weighted.name)
    assert weighting
    morphed = weighted.point_weights @ weighting.standard
    own = np.concatenate([other.weights for other in samples if other.name in names])
    return float(morphed.sum()), float(own.sum()), math.sqrt(morphed @ morphed + own @ own)


def _wrong_sum(analysis: Analysis, sample: SelectedSample) -> str | None:
    stated, held = analysis.samples[sample.name].sum_of_weights, sample.cutflow.sum_of_weights
    if held <= 0:
        return f".files: their weights sum to {held:.6g}, which is no rate; are they 0 or negated?"
    # A skim that drops negative weights can raise the sum, within its statistical error.
    has_both_signs = np.any(sample.weights < 0)
    noise = 5 * math.sqrt(sample.cutflow.events) * sample.usual_weight if has_both_signs else 0
    if stated and held > (1 + _ROUNDING) * stated + noise:
        return (
            f".sum_of_weights: is {stated:.6g}, and the files alone hold {held:.6g}; give the sum "
            "of these files' weights before any skim, or remove the key"
        )
    if stated and held < _SKIM_SHARE_MIN * stated:
        return (
            f".sum_of_weights: is {stated:.6g}, and the files hold only {held:.3g}; are their "
            "weights in another unit? If a skim kept so little, remove the key, and multiply "
            "`filter_efficiency` by the share that it kept"
        )
    return None


def _no_rate(
    analysis: Analysis, sample: SelectedSample, samples: list[SelectedSample]
) -> str | None:
    if len(sample.events):
        if sample.weights.sum() > 0:
            return None
        return (
            f": the weights of its {len(sample.events)} selected events sum to zero or less, which "
            "is no rate; add events, or remove the sample"
        )
    flow, process = sample.cutflow, analysis.process_of(sample.name)
    lack = f": none of its {flow.events:,} events is selected"
    if flow.events >= _TELLING_EVENTS and not sample.has_tags:
        bit = analysis.selection.btag_bit
        return f"{lack}, and no jet in its files has the b tag of selection.btag_bit = {bit}"
    others = sum(other.weights.sum() for other in samples if other.role == "background")
    is_main = process and process.name in MAIN_PROCESSES and flow.events >= 10 * _TELLING_EVENTS
    if sample.role != "background" or is_main or 0 < others < upper_bound(sample):
        last = next(row for row in flow.rows if not row.events)
        return (
            f"{lack} (in {last.region}, none passes `{last.cut}`), and it is too large to leave "
            "out; check its files, add events, or remove the sample"
        )
    return None


def _outlier(sample: SelectedSample, samples: list[SelectedSample]) -> str | None:
    sizes = np.abs(sample.weights)
    if len(sizes) < 2:
        return None
    of_the_role = sum(np.abs(other.weights).sum() for other in samples if other.role == sample.role)
    rest = (sizes.sum() - sizes.max()) / (len(sizes) - 1)
    if sizes.max() <= max(_OUTLIER_RATIO * rest, _OUTLIER_SHARE * of_the_role):
        return None
    return (
        f": one event ({sample.heaviest_origin()}) has {sizes.max() / of_the_role:.0%} of the "
        f"selected {sample.role}, which leaves too few effective events; is its weight right?"
    )


def _other_rate(
    analysis: Analysis, sample: SelectedSample, samples: list[SelectedSample]
) -> str | None:
    if sample.is_expected:
        return None
    morphed, signal, _ = standard_rates(analysis, sample, samples)
    if signal <= 0 or 1 / _RATE_RATIO_MAX < morphed / signal < _RATE_RATIO_MAX:
        return None
    return (
        f": at its SM point it has {morphed / signal:.3g} times the yield of "
        f"{' and '.join(varied_by(analysis, sample.name))}; check `varies`, the "
        "units of both cross sections, and which of its weights is which"
    )
