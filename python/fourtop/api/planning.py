"""What a run would do and cost."""

from collections.abc import Iterator
from dataclasses import dataclass

from fourtop.api.arguments import (
    AnalysisSource,
    AnyPath,
    Tables,
    as_path,
    count_threads,
    read_analysis,
)
from fourtop.errors import system_faults
from fourtop.output.report.display import Block, Shown
from fourtop.output.report.text import TextTable
from fourtop.pipeline.dry_run import DryRun, PlannedStep

_TIME_UNITS = ((3600, "h"), (60, "min"), (1, "s"))
_DISK_UNITS = ((1000, "GB"), (1, "MB"))


@dataclass(frozen=True, repr=False)
class RunPlan(Shown):
    """The `steps` of a run in their order, each a `PlannedStep`. It prints as the command does.

    >>> [step.label for step in fourtop.plan("analysis.toml", out="new").steps][-2:]
    ['fit', 'plot']
    """

    steps: list[PlannedStep]
    threads: int
    notes: list[str]

    @property
    def due(self) -> list[str]:
        """The labels of the steps that would run.

        >>> fourtop.plan("analysis.toml", changes={"luminosities": [450]}).due
        ['fit', 'plot']
        """
        return [step.label for step in self.steps if step.is_due]

    @property
    def seconds(self) -> float:
        """The time of all the steps that have an estimate.

        >>> fourtop.plan("analysis.toml", out="new").seconds > 0
        True
        """
        return sum(step.seconds or 0 for step in self.steps)

    @property
    def megabytes(self) -> float:
        """The size of what they would write.

        >>> fourtop.plan("analysis.toml", out="new").megabytes > 1
        True
        """
        return sum(step.megabytes or 0 for step in self.steps)

    def _blocks(self) -> Iterator[Block]:
        header = ["Step", "State", "Time", "Disk", "Selected events"]
        yield from (TextTable("plan", "", header, list(map(_row, self.steps))), "")
        if not self.due:
            yield "Everything is up to date."
            return
        threads = f"{self.threads} thread{'s' * (self.threads > 1)}"
        yield (
            f"{len(self.due)} of {len(self.steps)} steps would run, take "
            f"{_rough(self.seconds, _TIME_UNITS, 'about ')} on {threads}, and write "
            f"{_rough(self.megabytes, _DISK_UNITS, 'about ')}."
        )
        if any(None in (step.seconds, step.megabytes) for step in self.steps):
            yield "That leaves out what is marked ?, which cannot be estimated."
        yield from self.notes


def _row(step: PlannedStep) -> list[str]:
    selected = "" if step.selected is None else f"{step.selected:,}"
    if not step.is_due:
        return [step.label, "up to date", "", "", selected]
    costs = _rough(step.seconds, _TIME_UNITS), _rough(step.megabytes, _DISK_UNITS)
    return [step.label, f"due: {step.detail}" if step.detail else "due", *costs, selected]


def _rough(value: float | None, units: tuple[tuple[int, str], ...], lead: str = "") -> str:
    """Two digits, in the largest unit that it reaches."""
    if value is None:
        return "?"
    for size, name in units:
        if value >= size:
            return f"{lead}{float(f'{value / size:.2g}'):,g} {name}"
    return f"under 1 {units[-1][1]}"


@system_faults()
def plan(
    analysis: AnalysisSource,
    out: AnyPath = "out",
    *,
    changes: Tables | None = None,
    threads: int | None = None,
) -> RunPlan:
    """Says which steps `run` would do with these arguments, and estimates what they would cost.

    It changes nothing in `out`, which need not exist, and may be in use by a run.

    >>> fourtop.plan("analysis.toml", out="new").due[:2]
    ['select tttt', 'select ttW']
    """
    count = count_threads(threads)
    dry_run = DryRun(read_analysis(analysis, changes), as_path("out", out), count)
    dry_run.run()
    return RunPlan(dry_run.steps, count, dry_run.notes)
