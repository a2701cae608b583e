"""The tables [samples.NAME] and [simulation]."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    PlainValidator,
    Tag,
    model_validator,
)

from fourtop.config.coefficients import Power, Term
from fourtop.config.input import Input
from fourtop.config.selection import Thresholds
from fourtop.hypotheses.weights import PARAMETERS
from fourtop.presets import processes, values
from fourtop.presets.scalings import PresetScaling
from fourtop.schema import (
    FREE,
    CrossSection,
    Distinct,
    Files,
    Label,
    Positive,
    Table,
    UncertaintyOrFree,
)
from fourtop.theory.scalar import LIGHTEST

CardValue = Annotated[values.CardValue, PlainValidator(values.checked_value)]
Parameters = Annotated[dict[str, float], AfterValidator(values.checked_parameters)]
Collection = Literal["Jet", "Electron", "Muon", "MissingET"]
Mass = Annotated[float, Field(ge=LIGHTEST, le=10_000)]

HYPOTHESES = tuple(PARAMETERS)
"""The roles whose samples each stand for one model of new physics."""
EVENTS_MAX = 100_000_000


class _Role(Table):
    role: Literal["signal", "background", "morphing", "hhat", "scalar"]
    weights: Annotated[list[dict[str, float]], Field(max_length=2000)] = []


class AnySample(PresetScaling, _Role):
    label: Label | None = None
    uncertainty: UncertaintyOrFree | None = None
    varies: str | None = None
    coefficients: Distinct[str] | None = None
    powers: dict[str, Power] = {}
    mirrored: bool | None = None
    scaling: Annotated[dict[Term, float], Field(max_length=2000)] | None = None

    sparse_keys: ClassVar[tuple[str, ...]] = (
        *("label", "uncertainty", "varies", "coefficients"),
        *("powers", "mirrored", "scaling"),
    )

    @model_validator(mode="after")
    def _keys_suit_the_role(self) -> Self:
        if self.is_expected and self.varies is not None:
            raise ValueError('`varies` belongs to a sample with role = "morphing"')
        for key in ("uncertainty", "scaling", *PresetScaling.model_fields):
            if not self.is_expected and getattr(self, key):
                raise ValueError(f"`{key}` belongs to a signal or a background")
        if self.role == "signal" and self.uncertainty == FREE:
            raise ValueError("the strength floats a signal's rate already; give a number")
        if self.scaling is not None and self.preset_scaling(""):
            raise ValueError(
                "has a `scaling` and asks for a preset one; remove one of the two keys"
            )
        if self.role in HYPOTHESES and self.coefficients is not None:
            raise ValueError(f"a {self.role} sample has its own parameters; remove `coefficients`")
        return self

    @property
    def is_expected(self) -> bool:
        """Whether it is a part of what the SM expects."""
        return self.role in ("signal", "background")

    @property
    def needs_every_event(self) -> bool:
        """Whether cross sections at other points are needed, and so the rejected events too."""
        return self.role in HYPOTHESES or (self.role == "signal" and bool(self.weights))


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

    sparse_keys = (*AnySample.sparse_keys, "weight_header")

    @model_validator(mode="after")
    def _each_weight_has_a_place(self) -> Self:
        if not (self.is_expected or self.weights):
            raise ValueError(
                f"a {self.role} sample needs `weights`, the point of each of its weights"
            )
        if self.coefficients is not None and not self.weights_from:
            raise ValueError("`coefficients` belongs with `weights_from` or a `process`")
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


class EventGoal(Table):
    effective: Annotated[int, Field(ge=1, le=EVENTS_MAX)]


def _as_number_of_events(value: object) -> int | EventGoal:
    if isinstance(value, EventGoal):
        return value
    number = value.get("effective") if isinstance(value, dict) and len(value) == 1 else value
    if type(number) is not int or not 1 <= number <= EVENTS_MAX:
        raise ValueError(
            f"must be a whole number from 1 to {EVENTS_MAX:_}, without quotes, or a table such as "
            f"{{ effective = 500 }}, not {value!r:.60}"
        )
    return EventGoal(effective=number) if isinstance(value, dict) else number


class SampleToSimulate(AnySample):
    """One whose trees fourtop makes."""

    k_factor: Positive | None = None
    decays: Literal["same-sign", "inclusive"] | None = None
    sampling: Literal["weighted", "plain"] | None = None

    @property
    def usual_steering(self) -> processes.Steering:
        return "same-sign"

    @property
    def steering(self) -> processes.Steering:
        return self.decays or self.usual_steering

    @property
    def is_steered(self) -> bool:
        """Whether it has only the events that can show two leptons of one sign."""
        return self.steering != "inclusive"


class SuppliedSample(SampleToSimulate):
    """From the user's Les Houches or HepMC files."""

    lhe: Files = []
    hepmc: Files = []
    cross_section: CrossSection | None = None
    nominal_weight: Annotated[int, Field(ge=0)] | None = None
    matching_scale: Annotated[float, Field(ge=15, le=500)] | None = None

    @model_validator(mode="after")
    def _keys_suit_the_files(self) -> Self:
        if bool(self.lhe) == bool(self.hepmc):
            raise ValueError("name files in either `lhe` or `hepmc`")
        if not self.is_expected or self.weights or self.coefficients:
            raise ValueError(
                "a sample from `lhe` or `hepmc` is a signal or a background without `weights`; "
                "to keep your generator's weights, give Delphes `files` and `weights_from`"
            )
        if self.lhe and self.nominal_weight is not None:
            raise ValueError("`nominal_weight` belongs with `hepmc`")
        for key in ("decays", "sampling", "matching_scale") if self.hepmc else ():
            if getattr(self, key) is not None:
                raise ValueError(f"HepMC events are showered already; remove `{key}`")
        return self

    @property
    def usual_steering(self) -> processes.Steering:
        return "inclusive" if self.hepmc else "same-sign"


class SimulatedSample(SampleToSimulate):
    process: Annotated[str | list[str], PlainValidator(processes.checked)]
    events: Annotated[int | EventGoal, PlainValidator(_as_number_of_events)]
    extra_jets: Annotated[int, Field(ge=0, le=3)] = 0
    matching_scale: Annotated[float, Field(ge=15, le=500)] = 45.0
    model: Annotated[str, Field(min_length=1)] | None = None
    restriction: Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$")] | None = None
    parameters: Parameters = {}
    masses: Annotated[Distinct[Mass], Field(min_length=1, max_length=20)] | None = None
    run_card: Annotated[dict[str, CardValue], AfterValidator(values.checked_run_card)] = {}

    @model_validator(mode="after")
    def _keys_suit_the_process(self) -> Self:
        process = processes.find(self.process)
        if self.extra_jets and not process.can_match:
            raise ValueError(
                f"`extra_jets` is for {', '.join(processes.MATCHED)}; to match another process, "
                "give a line for each number of jets"
            )
        if process.is_forced and self.decays:
            raise ValueError(f"{process.name} chooses its own decays; remove `decays`")
        if self.role in HYPOTHESES and process.name not in (processes.OF_HYPOTHESES, None):
            raise ValueError(f'a {self.role} sample has process = "{processes.OF_HYPOTHESES}"')
        for key in ("masses", "coefficients"):
            if self.weights and getattr(self, key) is not None:
                raise ValueError(f"`{key}` chooses the `weights`; give only one of them")
        if self.coefficients == [] and not self.is_expected:
            raise ValueError("a morphing sample needs one of the `coefficients` at least")
        if self.masses and self.role != "scalar":
            raise ValueError('`masses` belongs to a sample with role = "scalar"')
        return self

    @property
    def usual_steering(self) -> processes.Steering:
        return processes.find(self.process).steering


class Simulation(Table):
    energy: Annotated[float, Field(le=200_000), AfterValidator(values.checked_energy)] = 13_000.0
    detector: Annotated[str, Field(min_length=1)] = "cms"
    branches: dict[Collection, Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$")]] = {}
    parameters: Parameters = {}
    pythia: Annotated[dict[str, CardValue], AfterValidator(values.checked_pythia)] = {}
    seed: Annotated[int, Field(ge=0)] = 0
    chunk_events: Annotated[int, Field(ge=10, le=100_000)] = 2000
    madgraph: str | None = None
    pdf: Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.+-]*$")] | None = None

    sparse_keys = ("pdf",)


SAMPLE_KINDS: dict[str, type[AnySample]] = {
    "[files]": Sample,
    "[process]": SimulatedSample,
    "[supplied]": SuppliedSample,
}


def _kind_of_sample(table: object) -> str:
    if isinstance(table, SuppliedSample) or (
        isinstance(table, dict) and table.keys() & {"lhe", "hepmc"}
    ):
        return "[supplied]"
    names_process = isinstance(table, dict) and (
        "process" in table or ("events" in table and "files" not in table)
    )
    return "[process]" if names_process or isinstance(table, SimulatedSample) else "[files]"


EitherSample = Annotated[
    Annotated[Sample, Tag("[files]")]
    | Annotated[SimulatedSample, Tag("[process]")]
    | Annotated[SuppliedSample, Tag("[supplied]")],
    Discriminator(_kind_of_sample),
]
