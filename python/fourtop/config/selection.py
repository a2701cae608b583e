"""The tables [selection] and [observables.NAME], and a sample's `filter`."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from fourtop import _core
from fourtop.config.values import (
    Count,
    Distinct,
    Eta,
    Name,
    NonNegative,
    NonZeroCount,
    Positive,
    Table,
)

_CMS = _core.Cuts.preset("cms")
_OWN_KEYS = {"cms": ("sr", "z_distance"), "bsm": ("bsm",)}  # how they start


class Thresholds(Table):
    jet_pt_min: Positive = _CMS.jet_pt_min
    jet_eta_max: Eta = _CMS.jet_eta_max
    btag_bit: Annotated[int, Field(ge=0, le=31)] = _CMS.btag_bit
    lepton_pt_min: Positive = _CMS.lepton_pt_min
    lepton_eta_max: Eta = _CMS.lepton_eta_max
    electron_isolation_max: NonNegative | None = _CMS.electron_isolation_max
    muon_isolation_max: NonNegative | None = _CMS.muon_isolation_max
    z_mass: Positive = _CMS.z_mass
    z_distance_min: NonNegative = _CMS.z_distance_min
    sr2l_jets_min: NonZeroCount = _CMS.sr2l_jets_min
    sr2l_b_jets_min: Count = _CMS.sr2l_b_jets_min
    sr2l_ht_min: NonNegative = _CMS.sr2l_ht_min
    sr2l_either_jets_min: Count = _CMS.sr2l_either_jets_min
    sr2l_either_b_jets_min: Count = _CMS.sr2l_either_b_jets_min
    sr3l_jets_min: NonZeroCount = _CMS.sr3l_jets_min
    sr3l_b_jets_min: Count = _CMS.sr3l_b_jets_min
    sr3l_ht_min: NonNegative = _CMS.sr3l_ht_min
    sr4l_jets_min: NonZeroCount = _CMS.sr4l_jets_min
    sr4l_b_jets_min: Count = _CMS.sr4l_b_jets_min
    b_jet_eta_max: Eta | None = _CMS.b_jet_eta_max
    pair_mass_min: NonNegative = _CMS.pair_mass_min
    met_min: NonNegative = _CMS.met_min
    met_delta_phi_min: Annotated[float, Field(ge=0, lt=math.pi)] = _CMS.met_delta_phi_min


class Region(Table):
    """One of the user's own. A tagger needs a jet, since features are divided by H_T."""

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

    @model_validator(mode="after")
    def _ranges_are_not_empty(self) -> Self:
        for key, high in self:
            low = key.replace("_max", "_min")
            if high is not None and high < getattr(self, low):
                raise ValueError(f"`{key}` is below `{low}`, so no event can pass")
        return self

    @property
    def has_same_sign_pair(self) -> bool:
        return self.leptons_min >= 3 or self.charge_min >= 2

    def as_cms(self) -> dict[str, float]:
        """The cuts that it makes, under the names of each `cms` region with as many leptons."""
        most = math.inf if self.leptons_max is None else self.leptons_max
        jets = max(self.jets_min, self.b_jets_min + self.light_jets_min)
        own = {"jets_min": jets, "b_jets_min": self.b_jets_min, "ht_min": self.ht_min}
        own |= {"either_jets_min": jets, "either_b_jets_min": self.b_jets_min}
        counts = [n for n in (2, 3, 4) if min(self.leptons_min, 4) <= n <= most]
        cuts = {f"sr{n}l_{key}": value for n in counts for key, value in own.items()}
        return cuts | ({"z_distance_min": self.z_distance_min} if most > 2 else {})


class Cuts(Thresholds):
    name: Literal["cms", "bsm"] = "cms"
    bsm_b_jets_min: NonZeroCount = _CMS.bsm_b_jets_min
    bsm_light_jets_min: Count = _CMS.bsm_light_jets_min
    lepton_pt_by_rank: Annotated[list[NonNegative], Field(max_length=20)] = []
    regions: Annotated[dict[Name, Region], Field(max_length=50)] = {}
    only: Distinct[str] = []

    @model_validator(mode="before")
    @classmethod
    def _with_the_presets_defaults(cls, table: Any) -> Any:
        table = {"name": table} if isinstance(table, str) else table
        if not isinstance(table, dict) or table.get("name") != "bsm":
            return table
        preset = _core.Cuts.preset("bsm")
        return {key: getattr(preset, key) for key in Thresholds.model_fields} | table

    @model_validator(mode="after")
    def _keys_suit_the_name(self) -> Self:
        other = "bsm" if self.name == "cms" else "cms"
        for key, value in self:
            if key.startswith(_OWN_KEYS[other]) and value != getattr(_CMS, key):
                raise ValueError(f'`{key}` is a cut of name = "{other}"; remove it')
        if self.lepton_pt_by_rank != sorted(self.lepton_pt_by_rank, reverse=True):
            raise ValueError("`lepton_pt_by_rank` starts with the hardest lepton, and cannot rise")
        built_in = _core.Selection(_core.Cuts.preset(self.name)).regions
        if taken := [name for name in self.regions if name in built_in]:
            raise ValueError(f"{self.name} has a region {taken[0]}; give yours another name")
        known = [*built_in, *self.regions]
        if unknown := [name for name in self.only if name not in known]:
            raise ValueError(
                f"`only` lists {unknown[0]!r:.60}, which is none of {', '.join(known)}"
            )
        return self

    def compiled(self) -> _core.Cuts:
        cuts = _core.Cuts()
        for key, value in self.model_dump(exclude={"regions"}).items():
            setattr(cuts, key, value)
        cuts.regions = [(n, r.model_dump(exclude_none=True)) for n, r in self.regions.items()]
        return cuts

    def selection(self) -> _core.Selection:
        return _core.Selection(self.compiled())

    @property
    def region_names(self) -> list[str]:
        return self.selection().regions

    def looser_than(self, bounds: Mapping[str, float]) -> list[str]:
        """The cuts and regions that let through events which `bounds` would stop.

        Bounds on the `cms` regions also say that every event has two leptons of one sign.
        """
        of_regions = {k: v for k, v in bounds.items() if k.startswith(_OWN_KEYS["cms"])}
        own = {k: v for k, v in bounds.items() if self.name == "cms" or k not in of_regions}
        return [*_looser(dict(self), own)] + [
            f"regions.{name}"
            for name, region in self._other_regions().items()
            if of_regions
            and (not region.has_same_sign_pair or any(_looser(region.as_cms(), of_regions)))
        ]

    def _other_regions(self) -> dict[str, Region]:
        b_jets, light_jets = self.bsm_b_jets_min, self.bsm_light_jets_min
        bsm = {
            "2SSDL": Region(
                leptons_max=2, charge_min=2, b_jets_min=b_jets, light_jets_min=light_jets
            ),
            "3L": Region(leptons_min=3, b_jets_min=b_jets),
        }
        known = (bsm if self.name == "bsm" else {}) | self.regions
        return {name: known[name] for name in self.region_names if name in known}


def _looser(cuts: Mapping[str, float | None], bounds: Mapping[str, float]) -> Iterator[str]:
    """A cut of None takes the objects as the file has them."""
    for key, bound in bounds.items():
        if (value := cuts.get(key)) is None:
            continue
        if value != bound and not key.endswith("_min" if value > bound else "_max"):
            yield key


class Observable(Table):
    expression: Annotated[str, Field(min_length=1, max_length=2000)]
    range: Annotated[list[float], Field(min_length=2, max_length=2)]
    bins: Annotated[int, Field(ge=1, le=1000)] = 20
    title: str | None = None

    @model_validator(mode="after")
    def _range_rises(self) -> Self:
        if self.range[0] >= self.range[1]:
            raise ValueError("`range` goes from the lower end to the upper")
        return self


SAME_SIGN_BOUNDS: dict[str, float] = {
    key: int(key.endswith("l_jets_min"))
    for key in Thresholds.model_fields
    if key.startswith(_OWN_KEYS["cms"])
}
"""Of a sample that has lost no event with two leptons of one sign."""
