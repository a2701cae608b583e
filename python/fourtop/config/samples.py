"""The tables [samples.NAME] and [simulation]."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, PlainValidator, Tag, model_validator

from fourtop.config.input import Input
from fourtop.config.selection import Thresholds
from fourtop.config.values import CrossSection, Distinct, Files, Positive, Table
from fourtop.presets import processes, values
from fourtop.presets.weights import default_points
from fourtop.theory.coefficients import PARAMETERS, Parameter
from fourtop.theory.scalar import LIGHTEST

CardValue = Annotated[values.CardValue, PlainValidator(values.checked_value)]
Parameters = Annotated[dict[str, float], AfterValidator(values.checked_parameters)]
Collection = Literal["Jet", "Electron", "Muon", "MissingET"]
Mass = Annotated[float, Field(ge=LIGHTEST, le=10_000)]

HYPOTHESES = ("hhat", "scalar")
"""The roles whose samples each stand for one model of new physics."""


class AnySample(Table):
    role: Literal["signal", "background", "morphing", "hhat", "scalar"]
    weights: Annotated[list[dict[Parameter, float]], Field(max_length=2000)] = []
    scales_like_tth: bool | None = None

    @model_validator(mode="after")
    def _keys_suit_the_role(self) -> Self:
        own = PARAMETERS.get(self.role, ())
        if own and not self.weights:
            raise ValueError(
                f"a {self.role} sample needs `weights`, the point of each of its weights"
            )
        if self.weights and not own:
            raise ValueError('`weights` belongs to a sample with role = "morphing"')
        for name in (name for point in self.weights for name in point if name not in own):
            role = next(role for role, names in PARAMETERS.items() if name in names)
            raise ValueError(f'{name}, in `weights`, belongs to a sample with role = "{role}"')
        if self.role != "background" and self.scales_like_tth:
            raise ValueError("`scales_like_tth` belongs to a background")
        return self


class WeightHeader(Table):
    """What `weights_from` says of the generator's weights, besides their points and scales."""

    ids: list[str]
    groups: list[str]
    labels: list[str]
    unchanged: list[int]  # those that equal the nominal weight
    notes: list[str]


class Sample(AnySample):
    files: Annotated[Files, Field(min_length=1)]
    input: Input | None = None
    cross_section: CrossSection
    k_factor: Positive = 1.0
    filter_efficiency: Annotated[float, Field(gt=0, le=1)] = 1.0
    sum_of_weights: Positive | None = None
    filter: Thresholds | None = None
    scale_weights: list[Annotated[list[Positive], Field(min_length=2, max_length=2)]] = []
    weights_from: str | Annotated[list[str], Field(min_length=1, max_length=3)] | None = None
    weight_header: WeightHeader | None = None
    generated_at: dict[str, float] | None = None
    weight_places: list[Annotated[int, Field(ge=-1)]] | None = None
    first_weight: Annotated[int, Field(ge=0)] | None = None

    sparse_keys = ("weight_header",)

    @model_validator(mode="after")
    def _each_weight_has_a_place(self) -> Self:
        count, places = len(self.weights) + len(self.scale_weights), self.weight_places
        if places is not None and sorted(p for p in places if p >= 0) != list(range(count)):
            raise ValueError(f"`weight_places` must have each of 0 to {count - 1} once")
        for key in ("generated_at", "weight_header"):
            if getattr(self, key) is not None and not self.weights_from:
                raise ValueError(f"`{key}` belongs with `weights_from`")
        return self

    @property
    def filter_bounds(self) -> dict[str, float]:
        return self.filter.model_dump(exclude_unset=True, exclude_none=True) if self.filter else {}


class SimulatedSample(AnySample):
    process: Annotated[str | list[str], PlainValidator(processes.checked)]
    events: Annotated[int, Field(ge=1, le=100_000_000)]
    k_factor: Positive | None = None
    extra_jets: Annotated[int, Field(ge=0, le=3)] = 0
    matching_scale: Annotated[float, Field(ge=15, le=500)] = 45.0
    decays: Literal["same-sign", "inclusive"] | None = None
    model: Annotated[str, Field(min_length=1)] | None = None
    restriction: Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$")] | None = None
    parameters: Parameters = {}
    masses: Annotated[Distinct[Mass], Field(min_length=1, max_length=20)] | None = None
    run_card: Annotated[dict[str, CardValue], AfterValidator(values.checked_run_card)] = {}

    @model_validator(mode="before")
    @classmethod
    def _with_default_points(cls, table: Any) -> Any:
        if not isinstance(table, dict) or table.get("role") not in list(PARAMETERS):
            return table
        if "masses" in table and "weights" in table:
            raise ValueError("`masses` chooses the `weights`; give only one of them")
        masses = table.get("masses")
        # Their own check comes later, and has the better message.
        are_numbers = isinstance(masses, list) and all(isinstance(m, int | float) for m in masses)
        return {"weights": default_points(table["role"], masses if are_numbers else None)} | table

    @model_validator(mode="after")
    def _keys_suit_the_process(self) -> Self:
        process = processes.find(self.process)
        if self.extra_jets and not process.can_match:
            raise ValueError(
                "`extra_jets` is for ttW, ttZ and ttH; to match another process, "
                "give a line for each number of jets"
            )
        if self.weights and process.name not in ("tttt", None):
            raise ValueError(f'a {self.role} sample is one of four tops: process = "tttt"')
        if self.masses and self.role != "scalar":
            raise ValueError('`masses` belongs to a sample with role = "scalar"')
        return self

    @property
    def is_steered(self) -> bool:
        """Whether every event gets two leptons of one sign."""
        by_default = processes.find(self.process).has_same_sign_leptons
        return self.decays == "same-sign" if self.decays else by_default


class Simulation(Table):
    energy: Annotated[float, Field(le=200_000), AfterValidator(values.checked_energy)] = 13_000.0
    detector: Annotated[str, Field(min_length=1)] = "cms"
    branches: dict[Collection, Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$")]] = {}
    parameters: Parameters = {}
    pythia: Annotated[dict[str, CardValue], AfterValidator(values.checked_pythia)] = {}
    seed: Annotated[int, Field(ge=0)] = 0
    chunk_events: Annotated[int, Field(ge=10, le=100_000)] = 2000
    madgraph: str | None = None


SAMPLE_KINDS: dict[str, type[AnySample]] = {"[files]": Sample, "[process]": SimulatedSample}


def _kind_of_sample(table: object) -> str:
    names_process = isinstance(table, dict) and (
        "process" in table or ("events" in table and "files" not in table)
    )
    return "[process]" if names_process or isinstance(table, SimulatedSample) else "[files]"


EitherSample = Annotated[
    Annotated[Sample, Tag("[files]")] | Annotated[SimulatedSample, Tag("[process]")],
    Discriminator(_kind_of_sample),
]
