"""The tables [selection.regions.NAME]."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from fourtop import _core
from fourtop.schema import Count, NonNegative, NonZeroCount, Positive, Table

BinnedQuantity = Literal[
    "n_jets", "n_b_jets", "n_leptons", "charge", "ht", "met", "total_mass", "jet1_pt", "lepton1_pt"
]
_BINS_MAX = 100
_MANY_LEPTONS = 4  # No filter tells more leptons from this many.


def _as_cut(text: str) -> str:
    _core.check_cut(text := " ".join(text.split()))
    return text


def _as_edges(edges: list[float]) -> list[float]:
    if len(edges) < 2 or edges != sorted(set(edges)):
        raise ValueError("needs the lower edge of each bin: two or more, rising")
    return edges


Expression = Annotated[str, AfterValidator(_as_cut)]


class Bounds(Table):
    """A tagger needs a jet, since features are divided by H_T."""

    leptons_min: Count = 0
    leptons_max: Count | None = None
    charge_min: Count = 0
    charge_max: Count | None = None
    jets_min: NonZeroCount = 1
    jets_max: Count | None = None
    b_jets_min: Count = 0
    b_jets_max: Count | None = None
    light_jets_min: Count = 0
    light_jets_max: Count | None = None
    ht_min: NonNegative = 0
    ht_max: Positive | None = None
    met_min: NonNegative = 0
    met_max: Positive | None = None
    z_distance_min: NonNegative = 0
    z_distance_max: Positive | None = None
    ht_above: NonNegative | None = None
    loose_leptons_min: Count = 0
    loose_leptons_max: Count | None = None
    loose_z_distance_min: NonNegative = 0
    loose_z_distance_max: Positive | None = None

    sparse_keys: ClassVar[tuple[str, ...]] = (
        *("ht_above", "loose_leptons_min", "loose_leptons_max"),
        *("loose_z_distance_min", "loose_z_distance_max"),
    )

    @model_validator(mode="after")
    def _ranges_are_not_empty(self) -> Self:
        for key, high in self.bounds.items():
            if key.endswith("_max") and high < self.least(key.removesuffix("_max")):
                raise ValueError(f"`{key}` is below `{key[:-2]}in`, so no event can pass")
        return self

    @property
    def bounds(self) -> dict[str, float]:
        """Those that cut."""
        return self.model_dump(include=set(Bounds.model_fields), exclude_defaults=True)

    def least(self, quantity: str) -> float:
        return float(max(self.bounds.get(f"{quantity}_{end}", 0) for end in ("min", "above")))


class Region(Bounds):
    role: Literal["signal", "control"] = "signal"
    any_of: Annotated[list[Bounds], Field(max_length=20)] = []
    cut: Expression | None = None
    bins: dict[BinnedQuantity, Annotated[list[float], AfterValidator(_as_edges)]] = {}

    sparse_keys = (*Bounds.sparse_keys, "role", "any_of", "cut", "bins")

    @model_validator(mode="after")
    def _bins_are_few(self) -> Self:
        if self.n_bins > _BINS_MAX:
            raise ValueError(f"`bins` gives over {_BINS_MAX} bins; take fewer edges")
        return self

    @property
    def n_bins(self) -> int:
        return math.prod(map(len, self.bins.values()))

    @classmethod
    def of(cls, bounds: Mapping[str, Any]) -> Self:
        """From the compiled code, whose counts are floats."""
        either = [{k: v for k, v in each.items() if v} for each in bounds.get("any_of", [])]
        return cls.model_validate({**bounds, "any_of": either}, strict=False)

    def compiled(self, name: str) -> _core.RegionCuts:
        either = [each.bounds for each in self.any_of]
        return _core.RegionCuts(name, self.bounds, either, self.cut or "", self.role == "control")

    def lack_in(self, kept: Sequence["Region"]) -> str | None:
        """A bound of the `kept` regions that some event of this one can fail, if there is one.

        They must differ in their number of leptons, and have only lower bounds on the rest.
        """
        most = _MANY_LEPTONS if self.leptons_max is None else min(self.leptons_max, _MANY_LEPTONS)
        fewest = max(self.leptons_min, self.charge_min, 2 * bool(self.z_distance_max))
        for count in range(min(fewest, _MANY_LEPTONS), most + 1):
            other = next((region for region in kept if region.leptons_min == count), None)
            if other is None:
                return f"leptons_min = {min(region.leptons_min for region in kept)}"
            for alternative in self.any_of or [self]:
                if lack := self._lack(alternative, other):
                    return lack
                if all(lacks := [self._lack(alternative, each) for each in other.any_of]) and lacks:
                    return " or ".join(map(str, lacks))
        return None

    def _lack(self, alternative: Bounds, other: Bounds) -> str | None:
        def least(quantity: str) -> float:
            own = max(self.least(quantity), alternative.least(quantity))
            return max(own, least("b_jets") + least("light_jets")) if quantity == "jets" else own

        for key, bound in other.bounds.items():
            quantity = key.rpartition("_")[0]
            if quantity != "leptons" and least(quantity) < bound:
                return f"{quantity}_min = {bound:g}"
        return None
