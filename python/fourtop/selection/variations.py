"""Events with their objects varied, and their weights under other tagging efficiencies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fourtop import _core
from fourtop.config import Cuts, ObjectVariation
from fourtop.config.selection import looser_cuts
from fourtop.selection.events import Events

Floats = NDArray[np.float64]

UNKNOWN_FLAVOUR = -1
_B, _CHARM = 5, 4
_PT_EDGES = [40.0, 70.0, 120.0, 250.0]
_CELLS = 3 * (len(_PT_EDGES) + 1)


def _owners(events: Events) -> NDArray[np.int64]:
    return np.repeat(np.arange(len(events)), np.diff(events.jet_offsets))


def varied(events: Events, variation: _core.Variation) -> Events:
    """MET takes the recoil of every stored object. The keys stay, and with them the folds."""
    jets, leptons, met = _core.vary(events, variation)
    return replace(events, jets=jets, leptons=leptons, met=met)


def needs_removed_events(
    cuts: Cuts, variation: ObjectVariation, bounds: Mapping[str, float]
) -> bool:
    """Whether harder objects would move in events that a filter with these bounds has removed."""
    share = 1 / (1 + variation.size)
    if variation.of == "jets":
        return any(looser_cuts(cuts.compiled().loosened(share), bounds))
    softest = min(cuts.lepton_pt_min, cuts.loose_lepton_pt_min or np.inf)
    return softest * share < bounds.get("lepton_pt_min", 0)


@dataclass(frozen=True)
class TaggedJets:
    """The jets that pass the cuts and can have a tag, of events in a region."""

    n_events: int
    owners: NDArray[np.int64]
    is_tagged: NDArray[np.bool]
    is_b: NDArray[np.bool]  # without the true flavour, the tag stands for it
    cells: NDArray[np.int64]  # of flavour and pT; −1 without the true flavour
    is_probe: NDArray[np.bool]

    @classmethod
    def of(cls, events: Events, flavours: NDArray[np.int32], cuts: Cuts) -> "TaggedJets":
        jets, bit = events.jets, np.uint32(1 << cuts.btag_bit)
        pt, eta = jets["pt"].astype(np.float64), jets["eta"].astype(np.float64)
        eta_max = min(cuts.jet_eta_max, cuts.b_jet_eta_max or np.inf)
        rows = np.flatnonzero(
            (pt >= (cuts.b_jet_pt_min or cuts.jet_pt_min)) & (np.abs(eta) <= eta_max)
        )
        owners, flavours = _owners(events)[rows], flavours[rows]
        is_tagged = jets["btag"][rows] & bit > 0

        # The regions ask for tags, so a jet is a fair probe only if the event can spare its tag.
        # A control region may forbid tags, so it gives no probe.
        fewer = jets.copy()
        fewer["btag"][rows[is_tagged][np.unique(owners[is_tagged], return_index=True)[1]]] &= ~bit
        can_spare, is_fair = (
            _core.summarise(each, cuts.selection())["signal_region"] >= 0
            for each in (replace(events, jets=fewer), events)
        )
        is_known = flavours != UNKNOWN_FLAVOUR
        cells = 3 * np.digitize(pt[rows], _PT_EDGES) + (flavours == _CHARM) + 2 * (flavours == _B)
        return cls(
            len(events),
            owners,
            is_tagged,
            np.where(is_known, flavours == _B, is_tagged),
            np.where(is_known, cells, -1),
            is_known & is_fair[owners] & (~is_tagged | can_spare[owners]),
        )

    def ratios(self, efficiencies: Floats, of_b_jets: bool, change: float) -> Floats:
        """Each event's weight over its own, if that flavour's efficiency changes by this share."""
        efficiency = np.append(efficiencies, 0)[self.cells]
        with np.errstate(divide="ignore", invalid="ignore"):
            scale = np.minimum(1 + change, 1 / efficiency)
            untagged = np.nan_to_num((1 - scale * efficiency) / (1 - efficiency), nan=1, posinf=1)
        factors = np.where(self.is_b == of_b_jets, np.where(self.is_tagged, scale, untagged), 1)
        ratios = np.ones(self.n_events)
        np.multiply.at(ratios, self.owners, factors)
        return ratios


def tagging_efficiencies(samples: Sequence[TaggedJets], weights: Sequence[Floats]) -> Floats:
    """For each cell, measured on the samples together. Each counts by its effective events.

    The events' weights matter, since weighted sampling stores too many tags.
    """
    tagged, probes = np.zeros(_CELLS), np.zeros(_CELLS)
    for jets, sizes in zip(samples, map(np.abs, weights), strict=True):
        counts = (sizes * sizes.sum() / (sizes @ sizes or 1))[jets.owners] * jets.is_probe
        tagged += np.bincount(jets.cells.clip(0), counts * jets.is_tagged, _CELLS)
        probes += np.bincount(jets.cells.clip(0), counts, _CELLS)
    return tagged / np.where(probes > 0, probes, 1)
