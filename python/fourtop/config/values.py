"""The kinds of value that the tables of an analysis file share."""

from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

_Item = TypeVar("_Item")


def _without_repeats(values: list[_Item]) -> list[_Item]:
    for i, value in enumerate(values):
        if value in values[:i]:
            raise ValueError(f"{value!r} is listed twice; remove one")
    return values


def _as_file_name(name: str) -> str:
    if not (name[:1].isalnum() and all(c.isalnum() or c in "_+-." for c in name)) or len(name) > 60:
        raise ValueError(
            "a name becomes a file name: start it with a letter or digit, "
            "and use at most 60 letters, digits and _+-."
        )
    return name


Distinct = Annotated[list[_Item], AfterValidator(_without_repeats)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Luminosity = Annotated[float, Field(gt=0, le=100_000)]
Eta = Annotated[float, Field(gt=0, le=12)]
Count = Annotated[int, Field(ge=0, le=1000)]
NonZeroCount = Annotated[int, Field(ge=1, le=1000)]
Uncertainty = Annotated[float, Field(ge=0, lt=2)]
Share = Annotated[float, Field(ge=0, lt=1)]
Name = Annotated[str, AfterValidator(_as_file_name)]
Tagger = Literal["hgnn", "hgnn-paper", "part", "spanet", "edgeconv", "bdt"]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)
