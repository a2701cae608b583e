"""The tables [hhat], [scalar] and [two_higgs]."""

from typing import Annotated

from pydantic import Field

from fourtop.schema import Distinct, NonNegative, Positive, Table

RelativeWidth = Annotated[float, Field(gt=0, le=1)]
TanBeta = Annotated[float, Field(ge=0.1, le=60)]


class Hhat(Table):
    ht_min: NonNegative = 900.0
    benchmark: Annotated[float, Field(gt=0, le=1)] = 0.1


class Scalar(Table):
    widths: Annotated[Distinct[RelativeWidth], Field(min_length=1, max_length=6)] = [0.05, 0.1, 0.2]
    benchmark_width: RelativeWidth = 0.1
    benchmark_coupling: Annotated[Positive, Field(le=10)] = 1.0


class TwoHiggs(Table):
    tan_beta: Annotated[Distinct[TanBeta], Field(min_length=2, max_length=200)] = [
        *(round(0.1 * tenths, 1) for tenths in range(4, 21)),
        *(2.25, 2.5, 2.75, 3.0, 3.5, 4.0, 5.0),
    ]
    constraints: Annotated[str, Field(min_length=1)] | None = None
    mass_column: str = "mass"
    tan_beta_column: str = "tan_beta"
    allowed_column: str = "allowed"
