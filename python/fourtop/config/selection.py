"""The tables [selection] and [observables.NAME], and a sample's `filter`."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from fourtop import _core
from fourtop.config.regions import Expression, Region
from fourtop.presets.selections import CmsParameters, PresetChoice, kept_regions, preset_of
from fourtop.schema import Count, Distinct, Eta, Name, NonNegative, Positive, Table

_DEFAULTS = _core.Cuts()
# Each of these cuts takes objects from the files as the other does.
_LIKE = {"b_jet_pt_min": "jet_pt_min"} | {
    f"loose_{key}": key
    for key in ("lepton_pt_min", "lepton_eta_max", "electron_isolation_max", "muon_isolation_max")
}


class ObjectCuts(Table):
    jet_pt_min: Positive = _DEFAULTS.jet_pt_min
    jet_eta_max: Eta = _DEFAULTS.jet_eta_max
    btag_bit: Annotated[int, Field(ge=0, le=31)] = _DEFAULTS.btag_bit
    lepton_pt_min: Positive = _DEFAULTS.lepton_pt_min
    lepton_eta_max: Eta = _DEFAULTS.lepton_eta_max
    electron_isolation_max: NonNegative | None = _DEFAULTS.electron_isolation_max
    muon_isolation_max: NonNegative | None = _DEFAULTS.muon_isolation_max
    z_mass: Positive = _DEFAULTS.z_mass


class Thresholds(CmsParameters, ObjectCuts):
    b_jet_eta_max: Eta | None = _DEFAULTS.b_jet_eta_max
    pair_mass_min: NonNegative = _DEFAULTS.pair_mass_min
    met_min: NonNegative = _DEFAULTS.met_min
    met_delta_phi_min: Annotated[float, Field(ge=0, lt=math.pi)] = _DEFAULTS.met_delta_phi_min


class Cuts(PresetChoice, Thresholds):
    lepton_pt_by_rank: Annotated[list[NonNegative], Field(max_length=20)] = []
    regions: Annotated[dict[Name, Region], Field(max_length=50)] = {}
    only: Distinct[str] = []
    cut: Expression | None = None
    b_jet_pt_min: Positive | None = None
    loose_lepton_pt_min: Positive | None = None
    loose_lepton_eta_max: Eta | None = None
    loose_electron_isolation_max: NonNegative | None = None
    loose_muon_isolation_max: NonNegative | None = None
    loose_leptons_max: Count | None = None
    exclusive_object_cuts: bool | None = None

    sparse_keys = ("cut", *_LIKE, "loose_leptons_max", "exclusive_object_cuts")

    @model_validator(mode="before")
    @classmethod
    def _with_the_presets_defaults(cls, table: Any) -> Any:
        table = {"name": table} if isinstance(table, str) else table
        try:
            preset = _core.Cuts.preset(table["name"])
        except (KeyError, TypeError, ValueError):
            return table  # The validation has the better message.
        own = {key: getattr(preset, key) for key in Thresholds.model_fields}
        return {
            key: value for key, value in own.items() if value != getattr(_DEFAULTS, key)
        } | table

    @model_validator(mode="after")
    def _keys_suit_each_other(self) -> Self:
        if self.lepton_pt_by_rank != sorted(self.lepton_pt_by_rank, reverse=True):
            raise ValueError("`lepton_pt_by_rank` starts with the hardest lepton, and cannot rise")
        built_in = [region.name for region in _core.Cuts.preset(self.name).all_regions()]
        if taken := [name for name in self.regions if name in built_in]:
            raise ValueError(
                f"{self.name} has a region {taken[0]}; give yours another name, or edit what "
                f"`fourtop preset {self.name}` prints"
            )
        known = [*built_in, *self.regions]
        if unknown := [name for name in self.only if name not in known]:
            raise ValueError(
                f"`only` lists {unknown[0]!r:.60}, which is none of {', '.join(known)}"
            )
        if not self.signal_regions:
            raise ValueError("there is no signal region; add one as [selection.regions.NAME]")
        keys = [*self.model_dump(), *(key for own in self.regions.values() for key in own.bounds)]
        asks = [key for key in keys if key.startswith("loose_") and key not in _LIKE]
        if asks and not any(key.startswith("loose_") and key in _LIKE for key in keys):
            raise ValueError(
                f"`{asks[0]}` finds no loose lepton; define them, as with `loose_lepton_pt_min`"
            )
        return self

    def compiled(self) -> _core.Cuts:
        cuts = _core.Cuts.preset(self.name)
        for key, value in self.model_dump(exclude={"regions"}).items():
            setattr(cuts, key, value)
        cuts.regions = [region.compiled(name) for name, region in self.regions.items()]
        return cuts

    def selection(self) -> _core.Selection:
        return _core.Selection(self.compiled())

    def without_bins(self) -> Self:
        """All that decides which events are selected."""
        regions = {name: own.model_copy(update={"bins": {}}) for name, own in self.regions.items()}
        return self.model_copy(update={"regions": regions})

    @property
    def all_regions(self) -> dict[str, Region]:
        """The preset's and the user's, in the order of their numbers."""
        presets = _regions_of(self.compiled())
        return {name: self.regions.get(name, region) for name, region in presets.items()}

    @property
    def region_names(self) -> list[str]:
        return [region.name for region in self.compiled().all_regions()]

    @property
    def control_regions(self) -> list[str]:
        own = [name for name, region in self.regions.items() if region.role == "control"]
        return [name for name in self.region_names if name in own]

    @property
    def signal_regions(self) -> list[str]:
        return [name for name in self.region_names if name not in self.control_regions]

    def looser_than(self, bounds: Mapping[str, float]) -> dict[str, str]:
        """Each cut and region that asks for events which a filter has removed, and that bound."""
        return dict(looser_cuts(self.compiled(), bounds))


def _regions_of(cuts: _core.Cuts) -> dict[str, Region]:
    return {r.name: Region.of({**r.bounds, "any_of": r.any_of}) for r in cuts.all_regions()}


def looser_cuts(cuts: _core.Cuts, bounds: Mapping[str, float]) -> Iterator[tuple[str, str]]:
    """As `Cuts.looser_than`. A cut of None takes the objects as the file has them."""
    for key, like in ({key: key for key in bounds if not preset_of(key)} | _LIKE).items():
        value, bound = getattr(cuts, key), bounds.get(like)
        if value is None or bound is None or value == bound:
            continue
        if not key.endswith("_min" if value > bound else "_max"):
            yield key, f"{like} = {bound:g}"
    kept = list(map(Region.of, kept_regions(bounds)))
    for name, region in _regions_of(cuts).items() if kept else ():
        if lack := region.lack_in(kept):
            yield f"regions.{name}", lack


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
