"""What the trees of a sample show before any event loop, and whether they belong together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fourtop.errors import DataError
from fourtop.selection.weight_layout import WeightTable

FindNominal = Callable[[WeightTable], int | None]

_WEIGHT_RATIO_MAX = 100  # MadGraph's two normalisations differ by the number of events


@dataclass(frozen=True)
class Tree:
    name: str
    entries: int
    generated_weight: float | None  # before any skim, where the file has it
    identity: str
    has_jet_id: bool
    weight_branches: list[tuple[str, int]]
    nominal: int | None  # the entry of Weight.Weight that takes the place of Event.Weight
    usual_weight: float  # the median size of that, in the first entries

    @property
    def n_weights(self) -> int:
        return sum(count for _, count in self.weight_branches)


def usual_weight(table: WeightTable, nominal: int | None) -> float:
    if nominal is not None and nominal >= table.count and len(table.own):
        raise DataError(
            f"{table.origin}: Weight.Weight has {table.count} entries, but `nominal_weight` is "
            f"entry {nominal}, counted from 0"
        )
    sizes = np.abs(table.nominal(nominal)) if len(table.own) else table.own
    return float(np.median(sizes[sizes > 0])) if sizes.any() else 0.0


def require_alike(trees: Sequence[Tree]) -> None:
    """Of one sample."""
    filled = [tree for tree in trees if tree.entries]
    for tree in filled:
        if tree.n_weights != filled[0].n_weights:
            raise DataError(
                f"{tree.name}, entry 0: has {tree.n_weights} weights, and {filled[0].name} has "
                f"{filled[0].n_weights}; the files of one sample must have the same ones"
            )
        if tree.nominal != filled[0].nominal:
            raise DataError(
                f"{tree.name}: its nominal weight does not seem to stand where that of "
                f"{filled[0].name} does; make them two samples, or give `nominal_weight` in `input`"
            )
    skimmed = {tree.generated_weight is None: tree.name for tree in filled}
    if len(skimmed) > 1:
        raise DataError(f"{skimmed[True]}: lacks the Runs.genEventSumw that {skimmed[False]} has")
    weighed = sorted((tree for tree in filled if tree.usual_weight), key=lambda t: t.usual_weight)
    if weighed and weighed[-1].usual_weight > _WEIGHT_RATIO_MAX * weighed[0].usual_weight:
        light, heavy = weighed[0], weighed[-1]
        raise DataError(
            f"{light.name}: its events weigh about {light.usual_weight:.3g}, and those of "
            f"{heavy.name} {heavy.usual_weight:.3g}, so only that one would count. Were they made "
            "with different `event_norm`? Make them two samples, which share the cross section"
        )
