"""The table [systematics], and those under it."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from fourtop import _core
from fourtop.schema import Distinct, Eta, Luminosity, Name, NonNegative, Share, Table

JET_SCALE = "jet energy scale"
# The events files keep what a change of this size moves into a region.
_Size = Annotated[float, Field(ge=0, le=0.25)]
_Floor = Annotated[float, Field(ge=0, le=1)]


class RateVariation(Table):
    samples: Annotated[Distinct[str], Field(min_length=1)]
    uncertainty: Annotated[float, Field(gt=-1, lt=2)]


class WeightVariation(Table):
    samples: Annotated[Distinct[str], Field(min_length=1)]
    up: Annotated[int, Field(ge=0)]
    down: Annotated[int, Field(ge=0)] | None = None
    shape_only: bool = False


class ObjectVariation(Table):
    of: Literal["jets", "electrons", "muons", "leptons"]
    scale: _Size = 0
    smearing: _Size = 0
    eta_min: NonNegative = 0
    eta_max: Eta | None = None

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        if bool(self.scale) == bool(self.smearing):
            raise ValueError("give either `scale` or `smearing`, above 0")
        if self.eta_max and self.eta_max <= self.eta_min:
            raise ValueError("`eta_max` is not above `eta_min`, so no object would move")
        return self

    @property
    def size(self) -> float:
        return self.scale or self.smearing

    def compiled(self, sign: int) -> _core.Variation:
        return _core.Variation(
            moves_jets=self.of == "jets",
            moves_electrons=self.of in ("electrons", "leptons"),
            moves_muons=self.of in ("muons", "leptons"),
            size=sign * self.size,
            is_smearing=bool(self.smearing),
            eta_min=self.eta_min,
            eta_max=self.eta_max or math.inf,
        )


class Projection(Table):
    from_luminosity: Luminosity
    floor: _Floor = 0.5
    floors: dict[str, _Floor] = {}

    def share(self, nuisance: str, luminosity: float) -> float:
        """What is left of an uncertainty there."""
        floor = self.floors.get(nuisance, self.floor)
        return min(max(math.sqrt(self.from_luminosity / luminosity), floor), 1)


class Systematics(Table):
    jet_energy_scale: _Size = 0.03
    b_tagging: Share = 0.03
    mistagging: Share = 0.1
    scales: bool = True
    rates: Annotated[dict[Name, RateVariation], Field(max_length=200)] = {}
    weights: Annotated[dict[Name, WeightVariation], Field(max_length=200)] = {}
    objects: Annotated[dict[Name, ObjectVariation], Field(max_length=20)] = {}
    projection: Projection | None = None

    sparse_keys = ("objects", "projection")

    @property
    def all_objects(self) -> dict[str, ObjectVariation]:
        """By nuisance, with the one that `jet_energy_scale` is short for."""
        if not self.jet_energy_scale:
            return self.objects
        jets = ObjectVariation(of="jets", scale=self.jet_energy_scale)
        return {JET_SCALE: jets} | self.objects
