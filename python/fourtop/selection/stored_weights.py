"""The entries of Weight.Weight that a sample's settings name, from its events file."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Sample
from fourtop.errors import DataError, MorphingError
from fourtop.selection.events_file import EventsFile
from fourtop.selection.weight_layout import Layout, WeightTable, decide
from fourtop.theory.morphing import Weighting

Floats = NDArray[np.float64]
Rows = NDArray[np.int64]

_DECIDING_EVENTS = 1000


class StoredWeights:
    def __init__(
        self,
        name: str,
        sample: Sample,
        file: EventsFile,
        own: Mapping[int, str],
        weighting: Weighting | None,
    ) -> None:
        """`own` has the entries that the user's variations read, and the key that says so."""
        self._name, self._sample, self._file, self._weighting = name, sample, file, weighting
        self._nominal = file.column("weight").astype(np.float64)
        self._layout = Layout(None, (0,) * len(sample.weights), (0,) * len(sample.scale_weights))
        self._values = np.zeros((len(self._nominal), 1 + max(own, default=0)), np.float32)
        if len(self._nominal) and (own or sample.weights or sample.scale_weights):
            self._values = file.weights()
            self._layout = self._decide(own)

    def _decide(self, own: Mapping[int, str]) -> Layout:
        metadata = self._file.metadata
        rows, nominal = np.argsort(self._file.column("key"))[:_DECIDING_EVENTS], metadata["nominal"]
        entries = self._values[rows].astype(np.float64)
        first = self._nominal[rows] if nominal is None else entries[:, 0]
        branches, is_nanoaod = metadata["weight_branches"], metadata["is_nanoaod"]
        table = WeightTable(self._file.origin(rows[0]), first, entries, branches, is_nanoaod)
        layout = decide(self._name, self._sample, self._weighting, table, own, nominal)
        if not np.allclose(table.nominal(layout.nominal), self._nominal[rows], rtol=1e-3, atol=0):
            raise DataError(
                f"{table.origin}: the nominal weight of samples.{self._name} is entry "
                f"{layout.nominal} of Weight.Weight, and its events were selected with another; "
                "run `fourtop select`"
            )
        return layout

    def _at(self, rows: Rows, entries: Sequence[int]) -> Floats:
        values = self._values[rows[:, None], np.array(entries, np.int64)].astype(np.float64)
        for row, column in np.argwhere(~np.isfinite(values))[:1]:
            raise DataError(
                f"{self._file.origin(rows[row])}: entry {entries[column]} of Weight.Weight is not "
                f"finite, and samples.{self._name} uses it"
            )
        return values

    def points(self, rows: Rows) -> Floats:
        """A column for each."""
        sample, weights = self._sample, self._at(rows, self._layout.points)
        try:
            if self._weighting:
                self._weighting.check(weights)
        except MorphingError as error:
            key = "weights_from" if sample.weights_from else "weights"
            raise MorphingError(f"samples.{self._name}.{key}: {error}") from None
        return weights

    def ratios(self, rows: Rows, entries: Sequence[int]) -> Floats:
        """To the nominal weight; a row for each entry."""
        varied, nominal = self._at(rows, entries).T, self._nominal[rows]
        return np.divide(varied, nominal, out=np.ones_like(varied), where=nominal != 0)

    def scale_ratios(self, rows: Rows) -> Floats:
        """They are 1 for a scale that the generator has and the file has not."""
        scales = self._layout.scales
        ratios = np.ones((len(scales), len(rows)))
        known = [index for index, entry in enumerate(scales) if entry is not None]
        ratios[known] = self.ratios(rows, [entry for entry in scales if entry is not None])
        return ratios

    @property
    def lacks_scales(self) -> bool:
        return None in self._layout.scales
