"""The scores file: one score for each selected event. Needs neither ROOT nor torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import uproot
from numpy.typing import NDArray

from fourtop.storage import formats

ROW = np.dtype([("key", np.uint64), ("score", np.float64), ("fold", np.int32)])


@dataclass(frozen=True)
class Scores:
    samples: dict[str, NDArray[np.void]]  # rows of ROW, sorted by key
    thresholds: list[float]  # for each fold, from its validation events
    training: dict[str, Any]  # what results.json says of the tagger

    def save(self, path: Path) -> None:
        metadata = {
            "samples": list(self.samples),
            "thresholds": self.thresholds,
            "training": self.training,
        }
        rows = np.concatenate(list(self.samples.values()))
        sizes = [len(part) for part in self.samples.values()]
        columns = {name: rows[name] for name in ROW.names or ()}
        columns["sample"] = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        with path.open("w+b") as stream, uproot.recreate(stream) as file:
            file["metadata"] = formats.dumps("scores", metadata)
            file.mktree("Scores", {name: c.dtype for name, c in columns.items()}).extend(columns)

    @classmethod
    def load(cls, path: Path) -> Self:
        with path.open("rb") as stream, uproot.open(stream) as file:
            metadata = formats.loads("scores", str(file.get("metadata")), path)
            columns = file["Scores"].arrays(library="np")
        owners = columns.pop("sample")
        rows = rows_of(**columns)
        samples = {name: rows[owners == i] for i, name in enumerate(metadata["samples"])}
        return cls(samples, metadata["thresholds"], metadata["training"])


def rows_of(
    key: NDArray[np.uint64], score: NDArray[np.float64], fold: NDArray[np.integer]
) -> NDArray[np.void]:
    return np.asarray(np.rec.fromarrays([key, score, fold], dtype=ROW), dtype=ROW)
