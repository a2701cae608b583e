"""The tables that say how taggers are built and trained."""

from typing import Annotated, Literal

from pydantic import Field

from fourtop import _core
from fourtop.schema import Distinct, NonNegative, Positive, Table


class Hypergraph(Table):
    pair_radius: NonNegative = _core.PAIR_RADIUS
    triplet_radius: NonNegative = _core.TRIPLET_RADIUS


class Split(Table):
    method: Literal["cross-fit", "holdout"] = "cross-fit"
    folds: Annotated[int, Field(ge=2, le=100)] = 5
    validation_share: Annotated[float, Field(gt=0, lt=0.5)] = 0.15
    test_share: Annotated[float, Field(gt=0, le=0.5)] = 0.15
    by_region: bool | None = None


Width = Annotated[int, Field(ge=8, le=512)]
Depth = Annotated[int, Field(ge=1, le=16)]


class Network(Table):
    """Here and in `Training`, None leaves each tagger its own default."""

    width: Width | None = None
    depth: Depth | None = None
    dropout: Annotated[float, Field(ge=0, lt=1)] | None = None
    members: Annotated[int, Field(ge=1, le=100)] | None = None


class Training(Table):
    epochs: Annotated[int, Field(ge=1, le=100_000)] | None = None
    batch_size: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    learning_rate: Positive | None = None
    weight_decay: NonNegative | None = None
    gradient_clip: Positive | None = None
    device: Literal["cpu", "cuda"] | None = None
    patience: Annotated[int, Field(ge=1)] | None = None


class Tuning(Network, Training):
    """For one tagger."""


class GridSearch(Table):
    depth: Annotated[Distinct[Depth], Field(min_length=1)] | None = None
    width: Annotated[Distinct[Width], Field(min_length=1)] | None = None
    learning_rate: Annotated[Distinct[Positive], Field(min_length=1)] | None = None
