"""What an analysis file may hold. docs/analysis-file.md explains each key."""

from fourtop.config.coefficients import CoefficientSettings
from fourtop.config.features import Feature
from fourtop.config.fit import Data, Fit, Template
from fourtop.config.hypotheses import Hhat, Scalar, TwoHiggs
from fourtop.config.input import DELPHES, Input
from fourtop.config.plan import WITHOUT_TAGGER, Analysis, ClusterSettings, Plan
from fourtop.config.regions import Region
from fourtop.config.samples import (
    HYPOTHESES,
    SAMPLE_KINDS,
    EventGoal,
    Sample,
    SampleToSimulate,
    SimulatedSample,
    Simulation,
    SuppliedSample,
    WeightHeader,
)
from fourtop.config.selection import Cuts, Observable, Thresholds
from fourtop.config.systematics import (
    ObjectVariation,
    Projection,
    RateVariation,
    Systematics,
    WeightVariation,
)
from fourtop.config.training import GridSearch, Hypergraph, Network, Split, Training, Tuning
from fourtop.schema import Table

__all__ = [
    "DELPHES",
    "HYPOTHESES",
    "SAMPLE_KINDS",
    "WITHOUT_TAGGER",
    "Analysis",
    "ClusterSettings",
    "CoefficientSettings",
    "Cuts",
    "Data",
    "EventGoal",
    "Feature",
    "Fit",
    "GridSearch",
    "Hhat",
    "Hypergraph",
    "Input",
    "Network",
    "ObjectVariation",
    "Observable",
    "Plan",
    "Projection",
    "RateVariation",
    "Region",
    "Sample",
    "SampleToSimulate",
    "Scalar",
    "SimulatedSample",
    "Simulation",
    "Split",
    "SuppliedSample",
    "Systematics",
    "Table",
    "Template",
    "Thresholds",
    "Training",
    "Tuning",
    "TwoHiggs",
    "WeightHeader",
    "WeightVariation",
]
