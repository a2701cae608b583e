"""What an analysis file may hold. docs/analysis-file.md explains each key."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    PlainValidator,
    Tag,
    model_validator,
)

from fourtop import _core
from fourtop.simulation import processes, values
from fourtop.simulation.weights import morphing_points
from fourtop.theory.coefficients import CONTACT, Coefficient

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
CardValue = Annotated[values.CardValue, PlainValidator(values.checked_value)]
Parameters = Annotated[dict[str, float], AfterValidator(values.checked_parameters)]
Tagger = Literal["hgnn", "hgnn-paper", "part", "spanet", "edgeconv", "bdt"]

_CUTS = _core.Cuts()


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class Cuts(Table):
    jet_pt_min: Positive = _CUTS.jet_pt_min
    jet_eta_max: Eta = _CUTS.jet_eta_max
    btag_bit: Annotated[int, Field(ge=0, le=31)] = _CUTS.btag_bit
    lepton_pt_min: Positive = _CUTS.lepton_pt_min
    lepton_eta_max: Eta = _CUTS.lepton_eta_max
    electron_isolation_max: NonNegative = _CUTS.electron_isolation_max
    muon_isolation_max: NonNegative = _CUTS.muon_isolation_max
    z_mass: Positive = _CUTS.z_mass
    z_distance_min: NonNegative = _CUTS.z_distance_min
    sr2l_jets_min: NonZeroCount = _CUTS.sr2l_jets_min
    sr2l_b_jets_min: Count = _CUTS.sr2l_b_jets_min
    sr2l_ht_min: NonNegative = _CUTS.sr2l_ht_min
    sr2l_either_jets_min: Count = _CUTS.sr2l_either_jets_min
    sr2l_either_b_jets_min: Count = _CUTS.sr2l_either_b_jets_min
    sr3l_jets_min: NonZeroCount = _CUTS.sr3l_jets_min
    sr3l_b_jets_min: Count = _CUTS.sr3l_b_jets_min
    sr3l_ht_min: NonNegative = _CUTS.sr3l_ht_min
    sr4l_jets_min: NonZeroCount = _CUTS.sr4l_jets_min
    sr4l_b_jets_min: Count = _CUTS.sr4l_b_jets_min

    def compiled(self) -> _core.Cuts:
        cuts = _core.Cuts()
        for name, value in self:
            setattr(cuts, name, value)
        return cuts

    def selection(self) -> _core.Selection:
        return _core.Selection.cms(self.compiled())

    def looser_than(self, bounds: dict[str, float]) -> list[str]:
        """The cuts that let through events which `bounds` would stop."""

        def is_looser(name: str, value: float, bound: float) -> bool:
            if name.endswith("_min"):
                return value < bound
            return value > bound if name.endswith("_max") else value != bound

        return [n for n, bound in bounds.items() if is_looser(n, getattr(self, n), bound)]


class AnySample(Table):
    role: Literal["signal", "background", "morphing"]
    weights: Annotated[list[dict[Coefficient, float]], Field(max_length=2000)] = []
    scales_like_tth: bool | None = None

    @model_validator(mode="after")
    def _keys_suit_the_role(self) -> Self:
        if self.role == "morphing" and not self.weights:
            raise ValueError("a morphing sample needs `weights`, the point of each of its weights")
        if self.role != "morphing" and self.weights:
            raise ValueError('`weights` belongs to a sample with role = "morphing"')
        if self.role != "background" and self.scales_like_tth:
            raise ValueError("`scales_like_tth` belongs to a background")
        return self


class Sample(AnySample):
    files: Annotated[list[str], Field(min_length=1)]
    cross_section: Positive
    k_factor: Positive = 1.0
    filter_efficiency: Annotated[float, Field(gt=0, le=1)] = 1.0
    sum_of_weights: Positive | None = None
    filter: Cuts | None = None
    scale_weights: list[Annotated[list[Positive], Field(min_length=2, max_length=2)]] = []

    @property
    def filter_bounds(self) -> dict[str, float]:
        return self.filter.model_dump(exclude_unset=True) if self.filter else {}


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
    run_card: Annotated[dict[str, CardValue], AfterValidator(values.checked_run_card)] = {}

    @model_validator(mode="before")
    @classmethod
    def _with_default_points(cls, table: Any) -> Any:
        is_morphing = isinstance(table, dict) and table.get("role") == "morphing"
        return {"weights": morphing_points()} | table if is_morphing else table

    @model_validator(mode="after")
    def _keys_suit_the_process(self) -> Self:
        process = processes.find(self.process)
        if self.extra_jets and not process.can_match:
            raise ValueError(
                "`extra_jets` is for ttW, ttZ and ttH; to match another process, "
                "give a line for each number of jets"
            )
        if self.role == "morphing" and process.name not in ("tttt", None):
            raise ValueError('a morphing sample is one of four tops: process = "tttt"')
        return self


class Simulation(Table):
    energy: Annotated[float, Field(le=200_000), AfterValidator(values.checked_energy)] = 13_000.0
    detector: Annotated[str, Field(min_length=1)] = "cms"
    parameters: Parameters = {}
    pythia: Annotated[dict[str, CardValue], AfterValidator(values.checked_pythia)] = {}
    seed: Annotated[int, Field(ge=0)] = 0
    chunk_events: Annotated[int, Field(ge=10, le=100_000)] = 2000
    madgraph: str | None = None


class Hypergraph(Table):
    pair_radius: NonNegative = _core.PAIR_RADIUS
    triplet_radius: NonNegative = _core.TRIPLET_RADIUS


class Split(Table):
    method: Literal["cross-fit", "holdout"] = "cross-fit"
    folds: Annotated[int, Field(ge=2, le=100)] = 5
    validation_share: Annotated[float, Field(gt=0, lt=0.5)] = 0.15
    test_share: Annotated[float, Field(gt=0, le=0.5)] = 0.15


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


class Search(Table):
    depth: Annotated[Distinct[Depth], Field(min_length=1)] | None = None
    width: Annotated[Distinct[Width], Field(min_length=1)] | None = None
    learning_rate: Annotated[Distinct[Positive], Field(min_length=1)] | None = None


class Fit(Table):
    coefficients: Distinct[Coefficient] | None = None
    second_axis: Literal["ht", "learned"] | None = None
    axis_bins: Annotated[int, Field(ge=1, le=20)] = 3
    score_bins: Annotated[int, Field(ge=1, le=20)] = 5
    ht_edges: Annotated[Distinct[Positive], Field(max_length=9)] = [1000.0, 1500.0]
    effective_background_min: Positive = 10.0
    effective_morphing_min: NonNegative = 20.0
    background_uncertainty: Uncertainty = 0.5
    signal_uncertainty: Uncertainty = 0.2
    luminosity_uncertainty: Uncertainty = 0.02
    many_b_jets: Count = 3
    many_b_jets_uncertainty: Uncertainty = 0.5
    many_jets: Count = 7
    many_jets_uncertainty: Uncertainty = 0.5
    thresholds: Literal["wilks", "toys"] = "toys"
    toys: Annotated[int, Field(ge=0, le=1_000_000)] = 2000
    mass_cuts: Annotated[Distinct[Positive], Field(max_length=20)] = [1.5e3, 2e3, 2.5e3, 3e3, 4e3]
    paper_thresholds: Annotated[Distinct[Share], Field(max_length=20)] = [0.2, 0.3, 0.4, 0.5, 0.6]
    paper_uncertainty: Uncertainty = 0.5

    @model_validator(mode="after")
    def _enough_toys(self) -> Self:
        if self.thresholds == "toys" and self.toys < 200:
            raise ValueError(
                'a 95% threshold needs at least 200 `toys`; or set thresholds = "wilks"'
            )
        return self


class RateVariation(Table):
    samples: Annotated[Distinct[str], Field(min_length=1)]
    uncertainty: Annotated[float, Field(gt=-1, lt=2)]


class WeightVariation(Table):
    samples: Annotated[Distinct[str], Field(min_length=1)]
    up: Annotated[int, Field(ge=0)]
    down: Annotated[int, Field(ge=0)] | None = None
    shape_only: bool = False


class Systematics(Table):
    jet_energy_scale: Annotated[float, Field(ge=0, le=0.25)] = 0.03
    b_tagging: Share = 0.03
    mistagging: Share = 0.1
    scales: bool = True
    rates: Annotated[dict[Name, RateVariation], Field(max_length=200)] = {}
    weights: Annotated[dict[Name, WeightVariation], Field(max_length=200)] = {}


class Template(Table):
    rates: Annotated[list[NonNegative], Field(min_length=1, max_length=100)]
    score_edges: list[Share] = []
    like: Distinct[str] = []
    uncertainty: Uncertainty = 0.5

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
    files: list[str] = []
    blind: bool = True
    counts: dict[Tagger, list[Annotated[int, Field(ge=0)]]] = {}

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.files) == bool(self.counts):
            raise ValueError("give either `files` or `counts`")
        if self.counts and self.blind and "blind" in self.model_fields_set:
            raise ValueError("`counts` cannot be blind; remove them, or `blind`")
        return self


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


class Plan(Table):
    """An analysis as its file has it: some samples may be yet to simulate."""

    samples: Mapping[Name, EitherSample]
    luminosities: Annotated[Distinct[Luminosity], Field(min_length=1, max_length=20)] = [140.0]
    taggers: Annotated[Distinct[Tagger], Field(min_length=1)] = ["hgnn"]
    seed: Annotated[int, Field(ge=0)] = 0
    simulation: Simulation = Simulation()
    selection: Cuts = Cuts()
    hypergraph: Hypergraph = Hypergraph()
    network: Network = Network()
    split: Split = Split()
    training: Training = Training()
    tuning: dict[Tagger, Tuning] = {}
    search: Search = Search()
    fit: Fit = Fit()
    systematics: Systematics = Systematics()
    templates: dict[Name, Template] = {}
    data: Data | None = None

    def named(self, role: str) -> list[str]:
        return [name for name, sample in self.samples.items() if sample.role == role]

    @property
    def coefficients(self) -> list[Coefficient]:
        """Those to scan: by default, each that a weight point moves."""
        if self.fit.coefficients is not None:
            return self.fit.coefficients
        points = [point for sample in self.samples.values() for point in sample.weights]
        return list(dict.fromkeys(name for point in points for name in point if point[name]))

    @property
    def learns_axis(self) -> bool:
        """By default, whenever there is a contact coefficient to learn it from."""
        has_contact = any(name in CONTACT for name in self.coefficients)
        return self.fit.second_axis != "ht" and has_contact

    @property
    def tth_samples(self) -> list[str]:
        """The backgrounds whose rate follows the top Yukawa coupling."""
        chosen = {name: self.samples[name].scales_like_tth for name in self.named("background")}
        return [n for n, on in chosen.items() if (n.lower() == "tth" if on is None else on)]

    @property
    def data_files(self) -> list[str]:
        """None while the analysis is blind."""
        return self.data.files if self.data and not self.data.blind else []

    @property
    def to_simulate(self) -> dict[str, SimulatedSample]:
        return {n: s for n, s in self.samples.items() if isinstance(s, SimulatedSample)}


class Analysis(Plan):
    """Every sample has its files and its normalisation."""

    samples: dict[Name, Sample]

    def settings(self) -> dict[str, object]:
        """Every setting, defaults included, in the shape of an analysis file."""
        settings = self.model_dump(exclude_none=True)
        for name, sample in self.samples.items():
            settings["samples"][name]["filter"] = sample.filter_bounds
        if self.data and self.data.counts:
            settings["data"]["blind"] = False
        return settings
