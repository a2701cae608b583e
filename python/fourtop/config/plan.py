"""A whole analysis file."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, PrivateAttr

from fourtop.config.coefficients import CoefficientName, CoefficientSettings
from fourtop.config.features import Feature, leaves_of
from fourtop.config.fit import Data, Fit, Template
from fourtop.config.hypotheses import Hhat, Scalar, TwoHiggs
from fourtop.config.input import Input
from fourtop.config.samples import (
    HYPOTHESES,
    EitherSample,
    Sample,
    SampleToSimulate,
    SimulatedSample,
    Simulation,
)
from fourtop.config.selection import Cuts, Observable
from fourtop.config.systematics import Systematics
from fourtop.config.training import GridSearch, Hypergraph, Network, Split, Training, Tuning
from fourtop.presets import coefficients as presets
from fourtop.presets import processes
from fourtop.presets.selections import SPLIT_BY_REGION
from fourtop.schema import Distinct, Luminosity, Name, Table
from fourtop.theory.coefficients import Coefficient, Point, moved_by
from fourtop.theory.polynomials import names_in

WITHOUT_TAGGER = "cuts"
"""The name under which the results of an analysis without a tagger stand."""


class ClusterSettings(Table):
    scheduler: Annotated[str, Field(min_length=1)] | None = None
    training_processes: Annotated[int, Field(ge=1, le=1024)] | None = None


class Plan(Table):
    """An analysis as its file has it: some samples may be yet to simulate."""

    samples: Mapping[Name, EitherSample]
    luminosities: Annotated[Distinct[Luminosity], Field(min_length=1, max_length=20)] = [140.0]
    taggers: Annotated[Distinct[Name], Field(max_length=30)] = ["hgnn"]
    seed: Annotated[int, Field(ge=0)] = 0
    coefficients: Annotated[dict[CoefficientName, CoefficientSettings], Field(max_length=100)] = {}
    simulation: Simulation = Simulation()
    cluster: ClusterSettings = ClusterSettings()
    input: Input = Input()
    selection: Cuts = Cuts()
    observables: Annotated[dict[Name, Observable], Field(max_length=30)] = {}
    features: Annotated[dict[Name, Feature], Field(max_length=100)] = {}
    hypergraph: Hypergraph = Hypergraph()
    network: Network = Network()
    split: Split = Split()
    training: Training = Training()
    tuning: dict[Name, Tuning] = {}
    search: GridSearch = GridSearch()
    fit: Fit = Fit()
    systematics: Systematics = Systematics()
    templates: dict[Name, Template] = {}
    data: Data | None = None
    hhat: Hhat = Hhat()
    scalar: Scalar = Scalar()
    two_higgs: TwoHiggs | None = None

    sparse_keys = ("coefficients", "features")

    def named(self, role: str) -> list[str]:
        return [name for name, sample in self.samples.items() if sample.role == role]

    def points(self, role: str) -> list[Point]:
        """Of the weights of the role's sample, if there is one."""
        return [point for name in self.named(role) for point in self.samples[name].weights]

    def label(self, name: str) -> str:
        """Of a sample or a template."""
        return (self.samples[name].label if name in self.samples else None) or name

    @property
    def signal_label(self) -> str:
        return " + ".join(dict.fromkeys(map(self.label, self.named("signal"))))

    def process_of(self, name: str) -> processes.Process | None:
        """The preset that a sample or a template is, as far as its keys or its name show."""
        sample = self.samples.get(name)
        if isinstance(sample, SimulatedSample) and processes.find(sample.process).name:
            return processes.find(sample.process)
        return processes.named_like(name)

    @property
    def weighted(self) -> list[str]:
        """The samples with weights at points of the coefficients, in order of name."""
        samples = self.samples.items()
        return sorted(name for name, own in samples if own.weights and own.role not in HYPOTHESES)

    @property
    def known_coefficients(self) -> list[str]:
        return list(dict.fromkeys([*presets.TABLES, *self.coefficients]))

    def coefficient(self, name: str) -> Coefficient:
        return self.coefficients.get(name, CoefficientSettings()).coefficient(name)

    def coefficients_in(self, sample: str, names: Iterable[str]) -> list[Coefficient]:
        """With the powers and the mirrors that they have in this sample's rate."""
        own = self.samples[sample]
        is_mirrored = self.is_mirrored(sample)
        return [
            replace(
                each,
                power=own.powers.get(each.name, each.power),
                mirror=each.mirror if is_mirrored else None,
            )
            for each in map(self.coefficient, names)
        ]

    def is_mirrored(self, name: str) -> bool:
        """By default, a process that we know says so. Of any other, only a signal is."""
        sample = self.samples[name]
        if sample.mirrored is not None:
            return sample.mirrored
        varied = sample.varies or name
        process = self.process_of(name) or self.process_of(varied)
        return process.is_mirrored if process else self.samples[varied].role != "background"

    @property
    def moved_coefficients(self) -> list[str]:
        """Each that a weight point moves, or that a `scaling` of the user's has."""
        moved = moved_by(point for name in self.weighted for point in self.samples[name].weights)
        given = (names_in(sample.scaling or {}) for _, sample in sorted(self.samples.items()))
        return list(dict.fromkeys([*moved, *(name for names in given for name in names)]))

    @property
    def scanned(self) -> list[str]:
        return self.moved_coefficients if self.fit.coefficients is None else self.fit.coefficients

    @property
    def shaping(self) -> list[str]:
        """The scanned coefficients whose highest term is a rate with a shape of its own."""
        moved = moved_by(point for name in self.weighted for point in self.samples[name].weights)
        scanned = (self.coefficient(name) for name in self.scanned if name in moved)
        return [each.name for each in scanned if each.changes_shape and each.power % 2 == 0]

    @property
    def learns_axis(self) -> bool:
        """By default, whenever there is a coefficient to learn it from."""
        return self.fit.second_axis != "ht" and bool(self.taggers and self.shaping)

    def tuning_of(self, tagger: str) -> Tuning:
        return self.tuning.get(tagger, Tuning())

    def features_of(self, tagger: str) -> dict[str, Feature]:
        """Those of the user's that it reads: by default, all."""
        chosen = self.tuning_of(tagger).features
        return self.features if chosen is None else {name: self.features[name] for name in chosen}

    def input_of(self, own: Input | None) -> Input:
        """For files with this `input` of their own, or none. It reads what the features need."""
        return (own or self.input).reading(leaves_of(self.features))

    @property
    def hypotheses(self) -> list[str]:
        return [role for role in HYPOTHESES if self.named(role)]

    @property
    def channels(self) -> list[str]:
        """The signal regions, if each has taggers and bins of its own."""
        is_split = self.split.by_region
        is_split = self.selection.name in SPLIT_BY_REGION if is_split is None else is_split
        return self.selection.signal_regions if is_split and self.taggers else []

    @property
    def data_files(self) -> list[str]:
        """None while the analysis is blind."""
        return self.data.files if self.data and not self.data.blind else []

    @property
    def to_simulate(self) -> dict[str, SampleToSimulate]:
        return {n: s for n, s in self.samples.items() if isinstance(s, SampleToSimulate)}


class Analysis(Plan):
    """Every sample has its files and its normalisation."""

    samples: dict[Name, Sample]

    _processes: Mapping[str, processes.Process | None] = PrivateAttr({})
    _folder: Path = PrivateAttr(Path())

    @property
    def folder(self) -> Path:
        """Where its relative names start. It is no setting, so that a study can move."""
        return self._folder

    def in_folder(self, folder: Path) -> Self:
        copy = self.model_copy()
        copy._folder = folder.absolute()
        return copy

    def with_processes(self, simulated: Mapping[str, processes.Process | None]) -> Self:
        """Of the samples that were simulated, whose keys no longer show them."""
        copy = self.model_copy()
        copy._processes = simulated
        return copy

    def process_of(self, name: str) -> processes.Process | None:
        return self._processes.get(name) or super().process_of(name)

    def was_generated(self, name: str) -> bool:
        """Whether fourtop has made the sample from a `process`."""
        return name in self._processes

    def with_bins(self, earlier: Mapping[str, str]) -> Self:
        """Counts that name no bins are taken to be those of the `earlier` ones."""
        if not (self.data and self.taggers):
            return self
        bins = {tagger: earlier.get(tagger, "") for tagger in self.data.counts} | self.data.bins
        return self.model_copy(update={"data": self.data.model_copy(update={"bins": bins})})

    def settings(self) -> dict[str, object]:
        """Every setting that a result can depend on, in the shape of an analysis file."""
        settings = self.model_dump(exclude_none=True, exclude={"cluster"})
        for name, sample in self.samples.items():
            settings["samples"][name]["filter"] = sample.filter_bounds
        if self.fit.second_axis is None:
            del settings["fit"]["ht_edges"]  # given, it would choose the axis
        if self.data and self.data.counts:
            settings["data"]["blind"] = False
        return settings
