"""The tables that say what is fitted, in which bins, and to which data."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from fourtop.config.input import Input
from fourtop.schema import (
    Count,
    Distinct,
    Files,
    Luminosity,
    NonNegative,
    Positive,
    Share,
    Table,
    Uncertainty,
    UncertaintyOrFree,
)


def _as_list(value: object) -> object:
    return [value] if isinstance(value, int | float) else value


Plane = Annotated[Distinct[str], Field(min_length=2, max_length=2)]
Counts = Annotated[list[Annotated[int, Field(ge=0, le=10**12)]], BeforeValidator(_as_list)]
Rates = Annotated[list[NonNegative], Field(min_length=1), BeforeValidator(_as_list)]
Sigmas = Annotated[float, Field(gt=0, le=10)]


class Fit(Table):
    coefficients: Distinct[str] | None = None
    planes: Annotated[Distinct[Plane], Field(max_length=45)] | None = None
    second_axis: Literal["ht", "learned"] | None = None
    axis_bins: Annotated[int, Field(ge=1, le=20)] = 3
    score_bins: Annotated[int, Field(ge=1, le=20)] = 10
    split_lowest_bin: bool = True
    hypothesis_bins: Annotated[int, Field(ge=1, le=50)] = 10
    ht_edges: Annotated[Distinct[Positive], Field(max_length=9)] = [1000.0, 1500.0]
    effective_background_min: Positive = 10.0
    effective_morphing_min: NonNegative = 20.0
    background_uncertainty: Uncertainty = 0.5
    signal_uncertainty: Uncertainty = 0.2
    eft_uncertainty: Uncertainty = 0.3
    signal_statistics: bool = True
    luminosity_uncertainty: Uncertainty = 0.02
    many_b_jets: Count = 3
    many_b_jets_uncertainty: Uncertainty = 0.5
    many_jets: Count = 7
    many_jets_uncertainty: Uncertainty = 0.5
    extrapolation_uncertainty: Uncertainty = 0.2
    thresholds: Literal["wilks", "toys"] = "toys"
    toys: Annotated[int, Field(ge=0, le=1_000_000)] = 2000
    mass_cuts: Annotated[Distinct[Positive], Field(max_length=20)] = [1.5e3, 2e3, 2.5e3, 3e3, 4e3]
    paper_thresholds: Annotated[Distinct[Share], Field(max_length=20)] = [0.2, 0.3, 0.4, 0.5, 0.6]
    paper_uncertainty: Uncertainty = 0.5
    counting_uncertainties: Annotated[Distinct[Uncertainty], Field(max_length=10)] = [0, 0.2, 0.5]
    reach_significances: Annotated[Distinct[Sigmas], Field(max_length=10)] = [2, 3, 5]

    @model_validator(mode="before")
    @classmethod
    def _with_the_axis_of_its_edges(cls, table: object) -> object:
        """Whoever gives edges in H_T means them to be used."""
        if isinstance(table, dict) and "ht_edges" in table:
            return {"second_axis": "ht"} | table
        return table

    @model_validator(mode="after")
    def _keys_suit_the_axis(self) -> Self:
        for axis, key in (("learned", "ht_edges"), ("ht", "axis_bins")):
            if self.second_axis == axis and getattr(self, key) != Fit.model_fields[key].default:
                raise ValueError(f'`{key}` has no use with second_axis = "{axis}"; remove one')
        return self

    @model_validator(mode="after")
    def _enough_toys(self) -> Self:
        if self.thresholds == "toys" and self.toys < 200:
            raise ValueError(
                'a 95% threshold needs at least 200 `toys`; or set thresholds = "wilks"'
            )
        return self


class Template(Table):
    rates: Annotated[list[NonNegative], Field(min_length=1, max_length=100)]
    score_edges: list[Share] = []
    control_rates: dict[str, Rates] = {}
    like: Distinct[str] = []
    uncertainty: UncertaintyOrFree = 0.5

    sparse_keys = ("control_rates",)

    @model_validator(mode="after")
    def _edges_part_the_rates(self) -> Self:
        edges = self.score_edges
        if len(edges) != len(self.rates) - 1 or edges != sorted(set(edges)):
            raise ValueError(
                f"`score_edges` needs {len(self.rates) - 1} rising values, one between each two "
                "`rates`; leave out 0 and 1"
            )
        return self


class Data(Table):
    luminosity: Luminosity
    files: Files = []
    input: Input | None = None
    blind: bool = True
    counts: dict[str, Counts] = {}  # by tagger; without one, by region
    bins: dict[str, str] = {}

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.files) == bool(self.counts):
            raise ValueError("give either `files` or `counts`")
        if self.counts and self.blind and "blind" in self.model_fields_set:
            raise ValueError("`counts` cannot be blind; remove them, or `blind`")
        if unused := self.bins.keys() - self.counts.keys():
            raise ValueError(f"`bins` belongs with `counts`, which has none for {min(unused)}")
        return self


def other_bins(tagger: str) -> str:
    return (
        f"data.counts.{tagger}: these may be the counts of other bins, since every training has "
        "its own. Run without [data], count in the `bins` of results.json, and give its "
        f'`bins_id` as `bins = {{ {tagger} = "…" }}` under [data]'
    )
