"""H-GNNs that learn where new physics adds to the rate, from the events' weights.

Each learns n / (n + d), for two densities n and d. A weighted event is in both, so its label lies
between 0 and 1; that leaves far less noise than two samples with hard labels would.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Analysis
from fourtop.config.recipes import Recipe, recipe_for
from fourtop.errors import DataError
from fourtop.selection.events import Events
from fourtop.selection.samples import SelectedSample
from fourtop.storage.layout import AXIS
from fourtop.taggers.cross_fit import Problem
from fourtop.theory.contact_terms import quadratic_shares
from fourtop.theory.morphing import Morphing
from fourtop.theory.oblique import ObliqueMorphing
from fourtop.theory.scalar import PARITIES, ScalarMorphing
from fourtop.training.bundle import Design
from fourtop.training.labels import Labelled, are_too_few, by_size, require_enough

Floats = NDArray[np.float64]

_AXIS_MEMBERS_MAX = 2  # the fit only asks which of a few ranges an event is in


@dataclass(frozen=True)
class _Densities:
    events: Events
    new: Floats
    standard: Floats
    masses: Floats | None = None


def _shares(weights: Floats) -> Floats:
    sizes = by_size(weights)
    return sizes / float(sizes.sum())


def _weighted(analysis: Analysis, samples: list[SelectedSample], role: str) -> SelectedSample:
    sample = next(sample for sample in samples if sample.role == role)
    require_enough([sample], analysis.split)
    return sample


def _contact(analysis: Analysis, samples: list[SelectedSample]) -> _Densities:
    """The terms in c², against all that the SM expects."""
    standard = Labelled.of(samples, analysis.split)
    sample = _weighted(analysis, samples, "morphing")
    morphing = Morphing(analysis.points("morphing"))
    # SM four tops are in both samples, so each gives half of them.
    halves = np.where(standard.is_signal, 0.5, 1)
    others = halves * np.concatenate([by_size(other.weights) for other in standard.samples])
    expected = np.concatenate([by_size(sample.point_weights @ morphing.mixture({})) / 2, others])
    contact = by_size(quadratic_shares(sample.point_weights, morphing, analysis.coefficients))
    events = Events.concatenate([sample.events, standard.events])
    return _Densities(events, np.pad(contact, (0, len(others))), expected / expected.sum())


def _hhat(analysis: Analysis, samples: list[SelectedSample]) -> _Densities:
    """Four tops at the benchmark against the SM's, above the cut on H_T."""
    sample, morphing = (
        _weighted(analysis, samples, "hhat"),
        ObliqueMorphing(analysis.points("hhat")),
    )
    rows = np.flatnonzero(sample.summary["ht"] > analysis.hhat.ht_min)
    if are_too_few(sample.events.keys[rows], analysis.split):
        raise DataError(
            f"hhat.ht_min: the {len(rows)} selected events of samples.{sample.name} above it are "
            "too few for the folds; lower it, or add events"
        )
    weights, change = sample.point_weights[rows], morphing.change(analysis.hhat.benchmark)
    new, standard = (_shares(weights @ (morphing.standard + term)) for term in (change, 0))
    return _Densities(sample.events.take(rows), new, standard)


def _scalar(analysis: Analysis, samples: list[SelectedSample]) -> _Densities:
    """The resonance, of both parities, against SM four tops; each event at one mass."""
    sample = _weighted(analysis, samples, "scalar")
    morphing, width = ScalarMorphing(analysis.points("scalar")), analysis.scalar.benchmark_width
    signals = [other for other in samples if other.role == "signal"]
    others = _shares(np.concatenate([other.weights for other in signals]))
    standard = np.concatenate([_shares(sample.point_weights @ morphing.standard), others]) / 2
    new = np.zeros((len(standard), len(morphing.masses)))
    for column, mass in zip(new.T, morphing.masses, strict=True):
        for parity in PARITIES:
            term = morphing.terms(parity, mass, width).resonance
            column[: len(sample.events)] += _shares(sample.point_weights @ term) / len(PARITIES)

    # A mass is drawn by the event's weight there, and then stands for its weight at all of them.
    both = new + standard[:, None]
    draws = np.random.default_rng(analysis.seed).random(len(both)) * both.sum(axis=1)
    drawn = np.arange(len(both)), (both.cumsum(axis=1)[:, :-1] < draws[:, None]).sum(axis=1)
    gain = np.divide(both.mean(axis=1), both[drawn], out=np.zeros(len(both)), where=both[drawn] > 0)
    events = Events.concatenate([sample.events, *(other.events for other in signals)])
    return _Densities(
        events, gain * new[drawn], gain * standard, np.take(morphing.masses, drawn[1])
    )


_DENSITIES = {AXIS: _contact, "hhat": _hhat, "scalar": _scalar}


def ratio_design(analysis: Analysis, name: str) -> tuple[Design, Recipe]:
    """Of the fit's axis, or a hypothesis's tagger: the recipe of `hgnn`, for all regions."""
    recipe = recipe_for(analysis, "hgnn")
    if name == AXIS:
        recipe = recipe.model_copy(update={"members": min(recipe.members, _AXIS_MEMBERS_MAX)})
    design = Design.of(analysis, "hgnn", recipe.shape)
    return design.model_copy(update={"reads_mass": name == "scalar"}), recipe


def ratio_problem(analysis: Analysis, name: str, samples: list[SelectedSample]) -> Problem:
    (design, recipe), densities = ratio_design(analysis, name), _DENSITIES[name](analysis, samples)
    both = densities.new + densities.standard
    labels = np.divide(densities.new, both, out=np.zeros_like(both), where=both > 0)
    targets = labels.astype(np.float32), (both / both.mean()).astype(np.float32)
    return Problem.of(design, recipe, analysis.seed, densities.events, targets, densities.masses)
