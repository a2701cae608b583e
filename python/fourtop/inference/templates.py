"""The expected rate of each process in each bin, in fb."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Fit
from fourtop.inference.binning import Binning
from fourtop.inference.scored import ScoredSample, pooled

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Background:
    """The events of one sample that share their nuisance parameters."""

    sample: str
    many_b_jets: bool
    many_jets: bool
    bins: Floats


@dataclass(frozen=True)
class Templates:
    signal: Floats
    backgrounds: list[Background]
    background_variance: Floats

    @property
    def background(self) -> Floats:
        return np.asarray(np.sum([part.bins for part in self.backgrounds], axis=0))


def fill_templates(samples: list[ScoredSample], binning: Binning, settings: Fit) -> Templates:
    parts = []
    for sample in samples:
        if sample.role != "background":
            continue
        many_b_jets = sample.summary["n_b_jets"] >= settings.many_b_jets
        many_jets = sample.summary["n_jets"] >= settings.many_jets
        for b_tail, jet_tail in itertools.product((False, True), repeat=2):
            chosen = (many_b_jets == b_tail) & (many_jets == jet_tail)
            if chosen.any():
                bins = binning.sum(sample, sample.weights * chosen)
                parts.append(Background(sample.name, b_tail, jet_tail, bins))
    signal, background = pooled(samples, "signal"), pooled(samples, "background")
    return Templates(
        np.maximum(binning.sum(signal, signal.weights), 0),
        parts,
        binning.sum(background, background.weights**2),
    )
