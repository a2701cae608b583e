"""The entries of Weight.Weight that a sample's settings name."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Sample
from fourtop.errors import DataError, MorphingError
from fourtop.ragged import offsets_of
from fourtop.selection.events_file import EventsFile
from fourtop.theory.weighted import MORPHINGS

Floats = NDArray[np.float64]
Rows = NDArray[np.int64]


class StoredWeights:
    def __init__(self, name: str, sample: Sample, file: EventsFile, own: Mapping[int, str]) -> None:
        """`own` has the entries that the user's variations read, and the key that says so."""
        self._name, self._sample, self._file = name, sample, file
        self._counts, self._nominal = file.column("n_weights"), file.column("weight")
        is_used = own or sample.weights or sample.scale_weights
        self._values = file.column("weights") if is_used else np.empty(0)
        self._starts = offsets_of(self._counts)[:-1]
        listed = len(sample.weights) + len(sample.scale_weights)
        places = list(range(listed)) if sample.weight_places is None else sample.weight_places
        first = self._first_named(len(places), max(own, default=-1) + 1) if listed else 0
        self._entries = first + np.argsort(places)[places.count(-1) :].astype(np.int64)
        for entry, key in own.items():
            self._require(self._counts > entry, f"{key} needs entry {entry}, counted from 0")

    def _require(self, holds: NDArray[np.bool], fault: str) -> None:
        if len(wrong := np.flatnonzero(~holds)):
            raise DataError(
                f"{self._file.origin(wrong[0])}: Weight.Weight has {self._counts[wrong[0]]} "
                f"entries, but {fault}"
            )

    def _first_named(self, named: int, n_varied: int) -> int:
        sample, counts, place = self._sample, self._counts, f"samples.{self._name}"
        if (first := sample.first_weight) is not None:
            fault = f"{place} names {named} from its `first_weight`, which is {first}"
            self._require(counts >= first + named, fault)
            return first
        if sample.weights_from:
            # Pythia puts the event's own weight before those of the Les Houches file.
            if np.all(counts == named + 1) and np.allclose(
                self._values[self._starts], self._nominal, rtol=1e-4, atol=0
            ):
                return 1
            fault = f"{place}.weights_from names {named}; say where they start, with `first_weight`"
            self._require(counts == named, fault)
        elif sample.weights and n_varied <= named:
            # Entries beyond the listed ones are a mistake, unless the user's variations name some.
            scales = len(sample.scale_weights)
            more = f" and `scale_weights` {scales} more" if scales else ""
            fault = f"{place}.weights lists {len(sample.weights)} points{more}"
            self._require(counts == named, f"{fault}; list one for each entry")
        else:
            key = "scale_weights" if sample.scale_weights else "weights"
            self._require(counts >= named, f"{place}.{key} needs entry {named - 1}, counted from 0")
        return 0

    def _at(self, rows: Rows, entries: Rows) -> Floats:
        return np.asarray(self._values[self._starts[rows, None] + entries], np.float64)

    def points(self, rows: Rows) -> Floats:
        """A column for each."""
        sample = self._sample
        weights = self._at(rows, self._entries[: len(sample.weights)])
        try:
            if sample.weights:
                MORPHINGS[sample.role](sample.weights).check(weights)
        except MorphingError as error:
            key = "weights_from" if sample.weights_from else "weights"
            raise MorphingError(f"samples.{self._name}.{key}: {error}") from None
        return weights

    def ratios(self, rows: Rows, entries: Rows) -> Floats:
        """To Event.Weight; a row for each entry."""
        varied, nominal = self._at(rows, entries).T, self._nominal[rows].astype(np.float64)
        return np.divide(varied, nominal, out=np.ones_like(varied), where=nominal != 0)

    def scale_ratios(self, rows: Rows) -> Floats:
        return self.ratios(rows, self._entries[len(self._sample.weights) :])
