"""A whole analysis file."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import Field

from fourtop.config.fit import Data, Fit, Systematics, Template
from fourtop.config.hypotheses import Hhat, Scalar, TwoHiggs
from fourtop.config.input import Input
from fourtop.config.samples import HYPOTHESES, EitherSample, Sample, SimulatedSample, Simulation
from fourtop.config.selection import Cuts, Observable
from fourtop.config.training import Hypergraph, Network, Search, Split, Training, Tuning
from fourtop.config.values import Distinct, Luminosity, Name, Table, Tagger
from fourtop.theory.coefficients import COEFFICIENTS, CONTACT, Coefficient, Point


class Cluster(Table):
    scheduler: Annotated[str, Field(min_length=1)] | None = None
    training_processes: Annotated[int, Field(ge=1, le=1024)] | None = None


class Plan(Table):
    """An analysis as its file has it: some samples may be yet to simulate."""

    samples: Mapping[Name, EitherSample]
    luminosities: Annotated[Distinct[Luminosity], Field(min_length=1, max_length=20)] = [140.0]
    taggers: Annotated[Distinct[Tagger], Field(min_length=1)] = ["hgnn"]
    seed: Annotated[int, Field(ge=0)] = 0
    simulation: Simulation = Simulation()
    cluster: Cluster = Cluster()
    input: Input = Input()
    selection: Cuts = Cuts()
    observables: Annotated[dict[Name, Observable], Field(max_length=30)] = {}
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
    hhat: Hhat = Hhat()
    scalar: Scalar = Scalar()
    two_higgs: TwoHiggs | None = None

    def named(self, role: str) -> list[str]:
        return [name for name, sample in self.samples.items() if sample.role == role]

    def points(self, role: str) -> list[Point]:
        """Of the weights of the role's sample, if there is one."""
        return [point for name in self.named(role) for point in self.samples[name].weights]

    @property
    def hypotheses(self) -> list[str]:
        return [role for role in HYPOTHESES if self.named(role)]

    @property
    def channels(self) -> list[str]:
        """The regions, if each has taggers and bins of its own."""
        is_split = self.split.by_region
        is_split = self.selection.name == "bsm" if is_split is None else is_split
        return self.selection.region_names if is_split else []

    @property
    def coefficients(self) -> list[Coefficient]:
        """Those to scan: by default, each that a weight point moves."""
        if self.fit.coefficients is not None:
            return self.fit.coefficients
        moved = (name for point in self.points("morphing") for name in point if point[name])
        return [name for name in dict.fromkeys(moved) if name in COEFFICIENTS]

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

    def with_bins(self, earlier: Mapping[str, str]) -> Self:
        """Counts that name no bins are taken to be those of the `earlier` ones."""
        if not self.data:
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
