"""What the selection leaves of a chunk, by which a sample's size can be asked for."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fourtop import _core
from fourtop.config import Cuts
from fourtop.selection.events_file import EventsFile


@dataclass(frozen=True)
class SelectedSums:
    """Of the events in the signal regions, and their weights."""

    events: int = 0
    weights: float = 0
    squares: float = 0

    @classmethod
    def of_tree(cls, tree: Path, cuts: Cuts) -> "SelectedSums":
        from fourtop.selection.event_loop import write_events

        with tempfile.TemporaryDirectory(prefix="fourtop-") as scratch:
            write_events([tree], cuts, Path(scratch, "events.root"))
            file = EventsFile(Path(scratch, "events.root"))
            is_selected = _core.summarise(file.events(), cuts.selection())["signal_region"] >= 0
            weights = file.column("weight")[is_selected].astype(np.float64)
        return cls(len(weights), float(weights.sum()), float(weights @ weights))

    def __add__(self, other: "SelectedSums") -> "SelectedSums":
        return SelectedSums(
            self.events + other.events, self.weights + other.weights, self.squares + other.squares
        )

    @property
    def effective(self) -> float:
        return self.weights**2 / self.squares if self.weights > 0 else 0
