"""What the pipeline asks of a model of new physics. It neither draws nor writes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from fourtop.config import Analysis, Plan
from fourtop.config.recipes import Recipe, recipe_for
from fourtop.hypotheses.search import Search
from fourtop.inference.measurement import Measurement
from fourtop.inference.scored import ScoredEvents
from fourtop.runtime import progress
from fourtop.selection.samples import SelectedSample
from fourtop.training.labels import Densities


@dataclass(frozen=True)
class Learning:
    """A network that learns where the hypothesis adds to the rate."""

    name: str  # among the models and the scores
    weighted: list[str]  # the samples whose weights it learns from
    settings: object  # whatever else it depends on
    densities: Callable[[Analysis, list[SelectedSample]], Densities]
    masses: tuple[float, ...] = ()  # at which it scores the events, if it reads one
    members_max: int | None = None

    def recipe(self, plan: Plan) -> Recipe:
        """That of `hgnn`, but for its members."""
        recipe = recipe_for(plan, "hgnn")
        members = min(recipe.members, self.members_max or recipe.members)
        return recipe.model_copy(update={"members": members})


@dataclass(frozen=True)
class Evidence:
    """What one tagger has found."""

    analysis: Analysis
    selected: list[SelectedSample]
    measurement: Measurement
    with_axis: Callable[[str], ScoredEvents]  # its events, with the scores of this name beside
    threads: int = 1
    searches: dict[str, Search] = field(default_factory=dict)  # Hypotheses can share them.


class Hypothesis[Study](ABC):
    """`Study` is the type of what it finds."""

    @abstractmethod
    def applies_to(self, plan: Plan) -> bool: ...

    def learning(self, analysis: Analysis) -> Learning | None:
        return None

    @abstractmethod
    def study(self, evidence: Evidence, report: progress.Report = progress.ignore) -> Study: ...

    def notes(self, analysis: Analysis, samples: list[SelectedSample]) -> Iterator[str]:
        """What a reader must know before quoting its numbers."""
        return iter(())

    def omissions(self, evidence: Evidence) -> Iterator[str]:
        """What it leaves out."""
        return iter(())
