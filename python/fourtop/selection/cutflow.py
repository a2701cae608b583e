"""Raw and weighted counts after each cut."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

Tallies = list[tuple[str, str, int, list[int]]]
"""A region, a cut, its events, and their weights as the counters of cpp/selection/exact_sum.hpp."""

_UNIT = 2**150  # of the first counter, inverted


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

    @classmethod
    def of(cls, parts: Sequence[Tallies]) -> Self:
        """Rounds once, so it does not matter how the events were shared out."""
        rows = []
        for same in zip(*parts, strict=True):
            regions, cuts, events, counters = zip(*same, strict=True)
            total = sum(count << power for own in counters for power, count in enumerate(own))
            rows.append(Row(regions[0], cuts[0], sum(events), total / _UNIT))
        return cls(rows[0].events, rows[0].sum_of_weights, rows[1:])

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
