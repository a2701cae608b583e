"""What an analysis file may hold. docs/analysis-file.md explains each key."""

from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from fourtop import _core
from fourtop.theory.coefficients import Coefficient

_Item = TypeVar("_Item")


def _without_repeats(values: list[_Item]) -> list[_Item]:
    for i, value in enumerate(values):
        if value in values[:i]:
            raise ValueError(f"{value!r} is listed twice; remove one")
    return values


def _as_file_name(name: str) -> str:
    if not (name[:1].isalnum() and all(c.isalnum() or c in "_+-." for c in name)) or len(name) > 60:
        raise ValueError(
            "a sample's name becomes a file name: start it with a letter or digit, "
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
Tagger = Literal["hgnn", "hgnn-paper"]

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


class Sample(Table):
    role: Literal["signal", "background", "morphing"]
    files: Annotated[list[str], Field(min_length=1)]
    cross_section: Positive
    k_factor: Positive = 1.0
    filter_efficiency: Annotated[float, Field(gt=0, le=1)] = 1.0
    sum_of_weights: Positive | None = None
    filter: Cuts | None = None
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

    @property
    def filter_bounds(self) -> dict[str, float]:
        return self.filter.model_dump(exclude_unset=True) if self.filter else {}


class Hypergraph(Table):
    pair_radius: NonNegative = _core.PAIR_RADIUS
    triplet_radius: NonNegative = _core.TRIPLET_RADIUS


class Network(Table):
    width: Annotated[int, Field(ge=16, le=512, multiple_of=_core.ROW_ALIGNMENT)] = 64
    depth: Annotated[int, Field(ge=1, le=16)] = 3
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1


class Split(Table):
    method: Literal["cross-fit", "holdout"] = "cross-fit"
    folds: Annotated[int, Field(ge=2, le=100)] = 5
    validation_share: Annotated[float, Field(gt=0, lt=0.5)] = 0.15
    test_share: Annotated[float, Field(gt=0, le=0.5)] = 0.15


class Training(Table):
    epochs: Annotated[int, Field(ge=1, le=100_000)] = 50
    batch_size: Annotated[int, Field(ge=1, le=1_000_000)] = 256
    learning_rate: Positive = 3e-4
    weight_decay: NonNegative = 1e-4
    gradient_clip: Positive = 1.0
    device: Literal["cpu", "cuda"] = "cpu"
    patience: Annotated[int, Field(ge=1)] = 5


class Fit(Table):
    coefficients: Distinct[Coefficient] | None = None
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


class Analysis(Table):
    samples: dict[Annotated[str, AfterValidator(_as_file_name)], Sample]
    luminosities: Annotated[Distinct[Luminosity], Field(min_length=1, max_length=20)] = [140.0]
    taggers: Annotated[Distinct[Tagger], Field(min_length=1)] = ["hgnn"]
    seed: Annotated[int, Field(ge=0)] = 0
    selection: Cuts = Cuts()
    hypergraph: Hypergraph = Hypergraph()
    network: Network = Network()
    split: Split = Split()
    training: Training = Training()
    fit: Fit = Fit()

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
    def tth_samples(self) -> list[str]:
        """The backgrounds whose rate follows the top Yukawa coupling."""
        chosen = {name: self.samples[name].scales_like_tth for name in self.named("background")}
        return [n for n, on in chosen.items() if (n.lower() == "tth" if on is None else on)]

    def settings(self) -> dict[str, object]:
        """Every setting, defaults included, in the shape of an analysis file."""
        settings = self.model_dump(exclude_none=True)
        for name, sample in self.samples.items():
            settings["samples"][name]["filter"] = sample.filter_bounds
        return settings
