"""What an analysis file may hold. docs/analysis-file.md explains each key."""

from fourtop.config.fit import Data, Fit, RateVariation, Systematics, Template, WeightVariation
from fourtop.config.hypotheses import Hhat, Scalar, TwoHiggs
from fourtop.config.input import DELPHES, Input
from fourtop.config.plan import Analysis, Cluster, Plan
from fourtop.config.samples import (
    HYPOTHESES,
    SAMPLE_KINDS,
    Sample,
    SimulatedSample,
    Simulation,
    WeightHeader,
)
from fourtop.config.selection import SAME_SIGN_BOUNDS, Cuts, Observable, Region, Thresholds
from fourtop.config.training import Hypergraph, Network, Search, Split, Training, Tuning
from fourtop.config.values import Table, Tagger

__all__ = [
    "DELPHES",
    "HYPOTHESES",
    "SAME_SIGN_BOUNDS",
    "SAMPLE_KINDS",
    "Analysis",
    "Cluster",
    "Cuts",
    "Data",
    "Fit",
    "Hhat",
    "Hypergraph",
    "Input",
    "Network",
    "Observable",
    "Plan",
    "RateVariation",
    "Region",
    "Sample",
    "Scalar",
    "Search",
    "SimulatedSample",
    "Simulation",
    "Split",
    "Systematics",
    "Table",
    "Tagger",
    "Template",
    "Thresholds",
    "Training",
    "Tuning",
    "TwoHiggs",
    "WeightHeader",
    "WeightVariation",
]
