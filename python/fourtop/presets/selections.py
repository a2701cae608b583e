"""The keys of [selection] that set numbers in the regions of cpp/event/presets.cpp."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import model_validator

from fourtop import _core
from fourtop.schema import Count, NonNegative, NonZeroCount, Table

_CMS = _core.Cuts.preset("cms")
PresetName = Literal["cms", "bsm", "none"]
SPLIT_BY_REGION = ("bsm",)


class CmsParameters(Table):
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


class PresetChoice(Table):
    name: PresetName = "cms"
    bsm_b_jets_min: NonZeroCount = _CMS.bsm_b_jets_min
    bsm_light_jets_min: Count = _CMS.bsm_light_jets_min

    @model_validator(mode="after")
    def _keys_suit_the_name(self) -> Self:
        for key, value in self:
            owner = preset_of(key)
            if owner not in (None, self.name) and value != getattr(_CMS, key):
                raise ValueError(f'`{key}` is a cut of name = "{owner}"; remove it')
        return self


def preset_of(key: str) -> PresetName | None:
    """The selection that alone has this key, if one does."""
    return "cms" if key in CmsParameters.model_fields else "bsm" if key.startswith("bsm_") else None


SAME_SIGN_BOUNDS: dict[str, float] = {
    key: int(key.endswith("l_jets_min")) for key in CmsParameters.model_fields
}
"""The `filter` of a sample that has lost no event with two leptons of one sign."""


def kept_regions(bounds: Mapping[str, float]) -> list[dict[str, Any]]:
    """The regions whose events a sample with this `filter` still has; none if it names no region.

    They are those of `cms`, without the cuts that the filter does not give.
    """
    given = {key: value for key, value in bounds.items() if key in SAME_SIGN_BOUNDS}
    cuts = _core.Cuts()
    for key, value in (SAME_SIGN_BOUNDS | given).items():
        setattr(cuts, key, value)
    regions = [{**region.bounds, "any_of": region.any_of} for region in cuts.all_regions()]
    regions[-1] |= {"leptons_max": None, "charge_max": None}
    return regions if given else []
