"""Raw and weighted counts after each cut."""

from dataclasses import asdict, dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Row:
    region: str
    cut: str
    events: int
    sum_of_weights: float  # of Event.Weight


@dataclass(frozen=True)
class CutFlow:
    events: int
    sum_of_weights: float
    rows: list[Row]

    @property
    def regions(self) -> dict[str, Row]:
        """The last row of each region."""
        return {row.region: row for row in self.rows}

    def to_json(self) -> dict[str, Any]:
        return {
            "events": self.events,
            "regions": {name: row.events for name, row in self.regions.items()},
            "sum_of_weights": self.sum_of_weights,
            "weighted_regions": {name: row.sum_of_weights for name, row in self.regions.items()},
            "cutflow": [asdict(row) for row in self.rows],
        }

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        rows = [Row(**row) for row in content["cutflow"]]
        return cls(content["events"], content["sum_of_weights"], rows)
