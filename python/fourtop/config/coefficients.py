"""The tables [coefficients.NAME]."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from fourtop.presets import coefficients as presets
from fourtop.presets.conventions import ModelParameter
from fourtop.schema import Label, Positive, Table
from fourtop.theory.coefficients import REACH, Coefficient

_NAME = r"[A-Za-z][A-Za-z0-9_]{0,39}"
_FACTOR = rf"\s*{_NAME}\s*(\^\s*[1-8]\s*)?"
_IN_THE_MODEL = {"parameter", "factor", "offset"}


def _as_name(name: str) -> str:
    if not re.fullmatch(_NAME, name):
        raise ValueError("start the name with a letter, and use at most 40 of A-Z, a-z, 0-9 and _")
    return name


def _as_term(term: str) -> str:
    if not re.fullmatch(rf"{_FACTOR}(\*{_FACTOR})*", term):
        raise ValueError('a term is written as "a", "a^2" or "a*b"; the constant is always 1')
    return term


def _as_size(value: float) -> float:
    if not 1e-6 <= abs(value) <= 1e6:
        raise ValueError(f"its size must lie between 1e-6 and 1e6, not {value:g}")
    return value


CoefficientName = Annotated[str, AfterValidator(_as_name)]
Term = Annotated[str, AfterValidator(_as_term)]
Power = Annotated[int, Field(ge=1, le=8)]
_Size = Annotated[float, AfterValidator(_as_size)]


class CoefficientSettings(Table):
    """None leaves a preset's value, or else the default of `Coefficient`."""

    power: Power | None = None
    label: Label | None = None
    unit: Annotated[str, Field(max_length=40)] | None = None
    step: _Size | None = None
    reach: Positive | None = None
    changes_shape: bool | None = None
    mirror: float | None = None
    group: CoefficientName | None = None
    parameter: CoefficientName | None = None
    factor: _Size | None = None
    offset: float | None = None

    @model_validator(mode="after")
    def _reach_exceeds_the_step(self) -> Self:
        if self.reach and self.reach < abs(self.step or 0):
            raise ValueError("`reach` is below `step`, so a scan could find no limit")
        return self

    def coefficient(self, name: str) -> Coefficient:
        own = self.model_dump(exclude_none=True, exclude=_IN_THE_MODEL)
        keys = presets.TABLES.get(name, {}) | own
        return Coefficient(
            name, **{"label": name, "reach": REACH * abs(keys.get("step", 1))} | keys
        )

    def in_the_model(self, name: str) -> ModelParameter | None:
        """None for a preset that is left to the model's convention."""
        if name in presets.TABLES and not self.model_dump(exclude_none=True, include=_IN_THE_MODEL):
            return None
        return ModelParameter(self.parameter or name, self.factor or 1, self.offset or 0)
