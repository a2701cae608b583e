"""Goes through a run's steps without doing any, and estimates those that are due."""

from dataclasses import dataclass
from pathlib import Path
from typing import override

from fourtop.config import Sample
from fourtop.config.analysis_file import DATA_SAMPLE, AnalysisFile
from fourtop.config.samples import AnySample
from fourtop.errors import ConfigError
from fourtop.pipeline import costs
from fourtop.pipeline.costs import Cost
from fourtop.pipeline.head_count import HeadCount, quick_count, stored_count
from fourtop.pipeline.networks import ModelPlan, model_plans
from fourtop.pipeline.stages import STAGES, Pipeline, Work
from fourtop.simulation.forecast import Forecast
from fourtop.storage import layout
from fourtop.storage.inputs import name_for_root
from fourtop.storage.run_folder import Step

_TO_COME = "to come"  # It stands for what a due step will make, and so matches no stamp.
_NOTHING = Cost(0, 0)


@dataclass(frozen=True)
class PlannedStep:
    """One step of a run, with what it would still cost. None stands for what cannot be estimated.

    `seconds` are on the clock, with all the threads. `selected` has a sample's events in the signal
    regions, and only the steps that simulate or select one have it.

    >>> step = fourtop.plan("analysis.toml", out="new").steps[0]
    >>> step.label, step.is_due, step.selected
    ('select tttt', True, 4063)
    """

    label: str
    is_due: bool
    seconds: float | None
    megabytes: float | None
    selected: int | None = None
    detail: str = ""


class DryRun(Pipeline):
    """The steps and their stamps are the run's own. It takes no lock, and writes nothing."""

    def __init__(self, file: AnalysisFile, out: Path, threads: int) -> None:
        super().__init__(file, out, STAGES, threads)
        self.steps: list[PlannedStep] = []
        self.notes: list[str] = []
        self._to_simulate: dict[str, Forecast] = {}
        self._selecting: dict[str, Sample] = {}
        self._selected: dict[str, float | None] = {}

    @override
    def run(self) -> None:
        name_for_root(self._folder.path)
        self._file.check_inputs()
        self._walk()

    @override
    def _simulate(self) -> None:
        for each in self._simulation_forecasts():
            if each.is_due:
                self._to_simulate[each.sample] = each
            work = ["integration"] * each.integrates + [f"{each.events:,} events"] * bool(
                each.events
            )
            cost = Cost(each.core_seconds / self._threads, each.megabytes)
            label, detail = f"simulate {each.sample}", " and ".join(work)
            self._add(label, each.is_due, cost, each.selected, detail)
        if typical := [name for name, each in self._to_simulate.items() if not each.is_measured]:
            self.notes.append(
                f"The figures for simulating {', '.join(typical)} are typical ones. Once this "
                "folder has some of their events, they are measured."
            )

    @override
    def _as_simulated(self, sample: str) -> Sample:
        if sample not in self._to_simulate:
            return super()._as_simulated(sample)
        asked = self._file.plan.to_simulate[sample]
        shared = {key: getattr(asked, key) for key in AnySample.model_fields}
        unknown = {"coefficients": None, "files": [_TO_COME], "cross_section": 1}
        return Sample.model_validate(shared | unknown)

    @override
    def _select_one(self, name: str, sample: Sample, output: str) -> dict[str, str]:
        self._selecting[name] = sample
        return super()._select_one(name, sample, output)

    @override
    def _require_counted_bins(self, steps: list[Step]) -> None:
        """Only the run can tell, since a new selection may give the same events."""
        try:
            super()._require_counted_bins(steps)
        except ConfigError as error:
            self.notes.append(f"The run may stop before its training: {error}")

    @override
    def _train_ahead(self, steps: list[tuple[ModelPlan, Step]]) -> dict[str, float]:
        return {}

    @override
    def _do(self, step: Step, work: Work, earlier: float = 0) -> dict[str, str]:
        is_due = not self._folder.is_done(step)
        if step.stage == "select":
            self._add_selection(step, is_due)
        else:
            self._add(step.label, is_due, self._cost(step) if is_due else _NOTHING)
        if is_due:
            return dict.fromkeys(step.outputs, _TO_COME)
        return self._folder.output_digests(step)

    def _add(
        self, label: str, is_due: bool, cost: Cost, selected: float | None = None, detail: str = ""
    ) -> None:
        seconds, megabytes = cost if is_due else _NOTHING
        events = None if selected is None else round(selected)
        self.steps.append(PlannedStep(label, is_due, seconds, megabytes, events, detail))

    def _add_selection(self, step: Step, is_due: bool) -> None:
        entries, selected = self._count(step, is_due)
        cost = costs.UNKNOWN
        if selected is not None:
            sample = self._selecting[step.subject]
            cost = costs.selecting(entries, selected, sample, self._threads)
        if step.subject != DATA_SAMPLE:
            self._selected[step.subject] = selected
        self._add(step.label, is_due, cost, selected)

    def _count(self, step: Step, is_due: bool) -> HeadCount:
        name, cuts = step.subject, self._analysis.selection
        if not is_due:
            return stored_count(self._folder.path / step.outputs[0], cuts)
        if forecast := self._to_simulate.get(name):
            return HeadCount(forecast.events, forecast.selected)
        sample = self._selecting[name]
        return quick_count(self._sources(name, sample), cuts, self._analysis.input_of(sample.input))

    def _cost(self, step: Step) -> Cost:
        analysis, threads = self._analysis, self._threads
        if step.stage == "plot":
            return costs.plotting(analysis)
        selected = {name: count for name, count in self._selected.items() if count is not None}
        events, is_known = sum(selected.values()), len(selected) == len(self._selected)
        if step.stage == "fit":
            return costs.fitting(analysis, events, threads)  # It hardly depends on the events.
        if not is_known:
            return costs.UNKNOWN
        name = step.subject.partition(",")[0]
        network = next((each for each in model_plans(analysis) if each.name == name), None)
        if network is None:
            return costs.joining(events)
        if layout.model_file(name) in step.outputs:
            return costs.training(analysis, network, selected, threads)
        return costs.scoring(analysis, network, len(step.outputs), events, threads)
