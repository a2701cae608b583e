"""Physics objects of many events, as the compiled code takes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fourtop import _core
from fourtop.selection.ragged import offsets_of, take_rows


@dataclass(frozen=True)
class Events:
    """Event i has the jets from jet_offsets[i] to jet_offsets[i + 1], before any cut."""

    keys: NDArray[np.uint64]
    jets: NDArray[np.void]
    jet_offsets: NDArray[np.int64]
    leptons: NDArray[np.void]
    lepton_offsets: NDArray[np.int64]
    met: NDArray[np.void]

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, rows: NDArray[np.int64]) -> Self:
        jets, jet_offsets = take_rows(self.jet_offsets, rows)
        leptons, lepton_offsets = take_rows(self.lepton_offsets, rows)
        return type(self)(
            self.keys[rows],
            self.jets.take(jets),
            jet_offsets,
            self.leptons.take(leptons),
            lepton_offsets,
            self.met[rows],
        )

    @classmethod
    def none(cls) -> Self:
        jets, leptons, met = (np.empty(0, kind) for kind in (_core.JET, _core.LEPTON, _core.MET))
        offsets = np.zeros(1, np.int64)
        return cls(np.empty(0, np.uint64), jets, offsets, leptons, offsets, met)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.keys for part in parts]),
            np.concatenate([part.jets for part in parts]),
            offsets_of(np.concatenate([np.diff(part.jet_offsets) for part in parts])),
            np.concatenate([part.leptons for part in parts]),
            offsets_of(np.concatenate([np.diff(part.lepton_offsets) for part in parts])),
            np.concatenate([part.met for part in parts]),
        )
