"""The parts of results.json for Ĥ, the scalar and the 2HDM. Limits go by the data set."""

from pydantic import Field

from fourtop.results.records import Auc, ClsLimit, Levels, Record
from fourtop.theory.scalar import Parity

CrossSections = dict[str, list[float]]
"""Of each term, in fb, with its error."""


class HhatResults(Auc):
    """Significances go by the luminosity and the method, and are lists over `values`."""

    rate: CrossSections | None
    values: list[float]
    significance: dict[str, dict[str, list[float | None]]]
    significance_errors: dict[str, dict[str, list[float | None]]] = Field(default_factory=dict)
    luminosity_for_evidence: dict[str, list[float | None]]
    limits: dict[str, ClsLimit | None]
    p_value: float | None = None
    effective_events: float


class ScalarBenchmark(Auc):
    mass: float
    channel: str
    significance: dict[str, dict[str, float | None]]  # by luminosity and method
    significance_errors: dict[str, dict[str, float | None]] = Field(default_factory=dict)


class ScalarLimits(Record):
    coupling: ClsLimit
    cross_section: ClsLimit | None
    coupling_without_interference: ClsLimit


class ScalarPoint(Record):
    parity: Parity
    mass: float
    width: float
    largest_coupling: float
    cross_sections: CrossSections | None
    effective_events: float
    p_value: float | None = None
    limits: dict[str, ScalarLimits | None]


class ScalarResults(Record):
    benchmark: list[ScalarBenchmark]
    points: list[ScalarPoint]


class Exclusion(Record):
    scalars: str
    mass: float
    tested: tuple[float, float] | None
    excluded_below: dict[str, ClsLimit | None]


class TwoHiggsPoint(Record):
    mass: float
    tan_beta: float
    couplings: dict[str, float]
    widths: dict[str, float]
    branching_ratios: dict[str, dict[str, float]]
    cls: dict[str, Levels | None]


class TwoHiggsResults(Record):
    exclusions: list[Exclusion]
    points: list[TwoHiggsPoint]
