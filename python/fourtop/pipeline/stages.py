"""The stages of an analysis, what each depends on, and the files between them.

A stage's code is imported only when it has work to do, so training needs no ROOT and fitting
needs no torch.
"""

import functools
import itertools
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fourtop.config import Analysis, Input, Sample
from fourtop.config.analysis_file import DATA_SAMPLE, AnalysisFile
from fourtop.config.fit import other_bins
from fourtop.config.model_source import ModelSource
from fourtop.config.responses import weighting_of
from fourtop.errors import ConfigError, DataError, FolderError
from fourtop.pipeline.networks import (
    ModelPlan,
    model_plans,
    source_of,
    torchrun_rank,
    trained_taggers,
    training_settings,
)
from fourtop.pipeline.outside import check_own_taggers, join_scores, joining_step
from fourtop.pipeline.variants import load_variant, other_variants
from fourtop.results.whole import Results
from fourtop.runtime import progress
from fourtop.runtime.cluster import Cluster, connect
from fourtop.runtime.run_log import logged
from fourtop.selection import plausibility
from fourtop.selection.events_file import have_the_same_events
from fourtop.selection.samples import SelectedSample
from fourtop.selection.weight_layout import WeightTable, decide, hidden_nominal
from fourtop.simulation.forecast import Forecast
from fourtop.simulation.programs import Generators
from fourtop.simulation.recipe import make_recipe
from fourtop.simulation.record import read_record
from fourtop.simulation.sample_work import record_step
from fourtop.simulation.stage import forecast, simulate
from fourtop.storage import formats, layout
from fourtop.storage.code_versions import file_digest
from fourtop.storage.inputs import Source, fingerprint, name_for_root
from fourtop.storage.layout import NOMINAL
from fourtop.storage.run_folder import RunFolder, Step

if TYPE_CHECKING:
    from fourtop.taggers.scoring import Scorer

STAGES = ("simulate", "select", "train", "fit", "plot")

Work = Callable[[Path, progress.Report], None]


def _simulated(events: dict[str, str]) -> dict[str, str]:
    """Without the data, so that unblinding trains nothing again."""
    return {name: digest for name, digest in events.items() if name != layout.DATA_EVENTS}


def _with_code(step: Step, source: ModelSource | None) -> Step:
    """An edit to the user's network trains it again."""
    return replace(step, known={"network": source and source.digest})


class Pipeline:
    """Runs `stages`. Earlier ones must have been run already, with the same settings.

    `command` is what the log says was asked for.
    """

    def __init__(
        self,
        file: AnalysisFile,
        out: Path,
        stages: Collection[str],
        threads: int,
        scheduler: str | None = None,
        command: str | None = None,
    ) -> None:
        self._file = file
        self._command = command or f"{', '.join(stages)} of {file.path}"
        self._folder = RunFolder(out)
        self._stages = stages
        self._threads = threads
        self._recipes = {name: make_recipe(file, name) for name in file.plan.to_simulate}
        self._samples = functools.cache(self._load)
        self._scheduler = scheduler or file.plan.cluster.scheduler
        self._cluster = functools.cache(self._connect)
        self._open = ExitStack()

    def _connect(self) -> Cluster | None:
        """Only once there is work for it."""
        if not self._scheduler:
            return None
        return self._open.enter_context(connect(self._scheduler, self._threads))

    def run(self) -> None:
        with self._prepared():
            pass

    def analysis(self) -> Analysis:
        """Runs the stages, and gives the analysis with the samples that they have simulated."""
        with self._prepared():
            return self._analysis

    @contextmanager
    def _prepared(self, searches: bool = False) -> Iterator[dict[str, str]]:
        """Runs the stages, and holds the folder's lock. Gives the digests of their outputs."""
        name_for_root(self._folder.path)
        if "select" in self._stages:
            self._file.check_inputs()
        if "train" in self._stages or searches:
            check_own_taggers(self._file)
        if "fit" in self._stages:
            self._check_for_the_fit()
        log = self._folder.path / layout.LOG
        with self._folder.locked(), logged(log, self._command), self._open:
            yield self._walk()

    def _walk(self) -> dict[str, str]:
        """Comes to every step in turn. Gives the digests of their outputs."""
        self._simulate()
        last = max(map(STAGES.index, self._stages))
        made: dict[str, str] = {}
        for stage in (self._select, self._train, self._fit, self._plot)[:last]:
            made |= stage(dict(sorted(made.items())))
        return dict(sorted(made.items()))

    def _check_for_the_fit(self) -> None:
        """So that these faults do not wait for the training."""
        self._file.constraints()
        if observables := self._file.plan.observables:
            from fourtop.selection.observables import check_expressions

            try:
                check_expressions(observables, self._file.plan.selection)
            except ConfigError as error:
                raise ConfigError(f"{self._file.path}: {error}") from None

    def _require(self, step: Step) -> None:
        if not self._folder.is_done(step, by_any_version=True):
            raise FolderError(
                f"{self._folder.path / step.outputs[0]}: missing or out of date; "
                f"run `fourtop {step.stage}` first, or `fourtop run`"
            )

    def _do(self, step: Step, work: Work, earlier: float = 0) -> dict[str, str]:
        """`earlier` has the seconds that went into the step ahead of its turn."""
        if step.stage not in self._stages:
            self._require(step)
        elif self._folder.is_done(step):
            progress.skipped(step.label)
        else:
            bar = progress.bar(step.label, earlier=earlier)
            with self._folder.producing(step) as staging, bar as report:
                work(staging, report)
        return self._folder.output_digests(step)

    @functools.cached_property
    def _analysis(self) -> Analysis:
        simulated = {name: self._as_simulated(name) for name in self._recipes}
        return self._file.analysis(simulated).in_folder(self._file.beside("."))

    def _as_simulated(self, sample: str) -> Sample:
        return read_record(self._record_path(sample), self._file.plan.to_simulate[sample])

    def _record_path(self, sample: str) -> Path:
        return self._folder.path / record_step(self._recipes[sample]).outputs[0]

    def _load(self, variant: str, has_control: bool) -> list[SelectedSample]:
        analysis = self._analysis
        samples = load_variant(analysis, self._folder.path, variant, has_control)
        if (
            variant == NOMINAL
            and has_control
            and (faults := [*plausibility.faults(analysis, samples)])
        ):
            raise DataError("\n".join(f"{self._file.path}: {fault}" for fault in faults))
        return samples

    def _for_taggers(self, variant: str) -> list[SelectedSample]:
        """Without the control regions. The samples are checked first, with them."""
        self._samples(NOMINAL, True)
        return self._samples(variant, not self._analysis.selection.control_regions)

    def _simulate(self) -> None:
        recipes, settings = list(self._recipes.values()), self._file.plan.simulation
        if "simulate" not in self._stages:
            for recipe in recipes:
                self._require(record_step(recipe))
        elif recipes:
            rest = settings.chunk_events, self._threads, self._cluster
            simulate(recipes, self._generators(), self._folder, *rest)

    def _generators(self) -> Generators:
        named = self._file.plan.simulation.madgraph
        madgraph = self._file.beside(named) if named else None
        return Generators.find(madgraph, f"{self._file.path}: simulation.madgraph")

    def _simulation_forecasts(self) -> list[Forecast]:
        if not (recipes := list(self._recipes.values())):
            return []
        chunk_events = self._file.plan.simulation.chunk_events
        return forecast(recipes, self._generators(), self._folder, chunk_events)

    def _select(self, _inputs: dict[str, str]) -> dict[str, str]:
        analysis, data = self._analysis, self._analysis.data
        made: dict[str, str] = {}
        for name, sample in analysis.samples.items():
            made |= self._select_one(name, sample, layout.events_file(name))
        if data and analysis.data_files:
            listed = Sample(role="background", files=data.files, input=data.input, cross_section=1)
            made |= self._select_one(DATA_SAMPLE, listed, layout.DATA_EVENTS)
        return made

    def _select_one(self, name: str, sample: Sample, output: str) -> dict[str, str]:
        analysis = self._analysis
        cuts, format_ = analysis.selection.without_bins(), analysis.input_of(sample.input)
        variations = [each for each in analysis.systematics.objects.values() if each.of != "jets"]
        sources = self._sources(name, sample)
        inputs: object = None
        names = None
        if name in self._recipes:
            inputs = self._folder.input_digest(record_step(self._recipes[name]))
        elif sources:
            inputs = self._fingerprints(sources, format_)
            names = sorted(os.path.basename(source) for source in sources)  # noqa: PTH119

        def find_nominal(table: WeightTable) -> int | None:
            if sample.weight_header is None:
                return hidden_nominal(table)
            return decide(name, sample, weighting_of(analysis, name), table).nominal

        def work(staging: Path, report: progress.Report) -> None:
            from fourtop.selection.event_loop import write_events

            target, cluster = staging / output, self._cluster()
            write_events(
                sources,
                cuts,
                target,
                self._threads,
                report,
                input=format_,
                variations=variations,
                keeps_all=sample.needs_every_event,
                cluster=cluster,
                find_nominal=find_nominal,
            )

        settings = [
            cuts.model_dump(),
            format_.model_dump(),
            sorted(sample.files),
            sample.needs_every_event,
        ]
        settings += (each.model_dump() for each in variations)
        if sample.weight_header:
            settings.append([sample.weight_header.model_dump(), sample.first_weight])
        step = Step("select", name, settings, inputs, [output])
        return self._do(replace(step, known={"names": names}, is_same=have_the_same_events), work)

    def _sources(self, name: str, sample: Sample) -> list[Source]:
        if name in self._recipes:
            return [self._record_path(name).with_name(tree) for tree in sample.files]
        return self._file.sources_here(name, sample.files)

    def _fingerprints(self, sources: list[Source], format_: Input) -> list[object] | None:
        """None if they cannot be had. Only the selection opens an address."""
        paths = [source for source in sources if isinstance(source, Path)]
        addresses = [source for source in sources if isinstance(source, str)]
        if not all(path.exists() for path in paths):
            return None
        if not addresses:
            return list(map(fingerprint, paths))
        if "select" not in self._stages:
            return None
        from fourtop.selection.event_loop import inspect

        return [*map(fingerprint, paths), *(tree.identity for tree in inspect(addresses, format_))]

    def _train(self, inputs: dict[str, str]) -> dict[str, str]:
        analysis, variants = self._analysis, other_variants(self._analysis)
        steps: list[tuple[ModelPlan, Step]] = []
        for network in model_plans(analysis):
            name, scores = network.name, map(layout.scores_file, network.scores)
            outputs = [layout.model_file(name), *scores, layout.times_file(name)]
            step = Step("train", name, network.settings, _simulated(inputs), outputs)
            steps.append((network, _with_code(step, network.source)))
        outside = [name for name in analysis.taggers if analysis.tuning_of(name).scores]
        joining = [joining_step(analysis, name, NOMINAL, _simulated(inputs)) for name in outside]
        if "fit" in self._stages:
            self._require_counted_bins([*joining, *(step for _, step in steps)])
        made: dict[str, str] = {}
        for name, variant in itertools.product(outside, [NOMINAL, *variants]):
            step = joining_step(analysis, name, variant, inputs if variant else _simulated(inputs))
            made |= self._do(step, functools.partial(self._join, name, variant))
        ahead = self._train_ahead(steps) if "train" in self._stages else {}
        for network, step in steps:
            training = functools.partial(self._train_one, step, network, network.name in ahead)
            made |= self._do(step, training, ahead.get(network.name, 0))
            if variants:
                scored = [layout.scores_file(n, v) for n in network.scores for v in variants]
                own = [each.model_dump() for each in analysis.systematics.objects.values()]
                settings = [analysis.systematics.jet_energy_scale, scored, *own]
                used = [inputs, made[step.outputs[0]]]
                applying = Step("train", f"{network.name}, apply", settings, used, scored)
                made |= self._do(applying, functools.partial(self._apply, network))
        return made

    def _require_counted_bins(self, steps: list[Step]) -> None:
        """Before the training, which would replace the models that made those bins."""
        data = self._analysis.data
        if not (data and steps and (unnamed := data.counts.keys() - data.bins.keys())):
            return
        due = {step.subject for step in steps if not self._folder.is_done(step, True)}
        earlier = self._earlier_bins()
        for tagger in unnamed:
            if due & {tagger, layout.AXIS} or tagger not in earlier:
                raise ConfigError(f"{self._file.path}: {other_bins(tagger)}")

    def _earlier_bins(self) -> dict[str, str]:
        """The `bins_id` of each tagger in the folder's results."""
        path = self._folder.path / layout.RESULTS
        try:
            taggers = Results.load(path).taggers
        except (FileNotFoundError, DataError):
            return {}
        return {name: tagger.bins_id for name, tagger in taggers.items()}

    def _train_ahead(self, steps: list[tuple[ModelPlan, Step]]) -> dict[str, float]:
        """Gives the seconds that it spent on each model."""
        due = [
            (network, self._folder.checkpoints(step).absolute())
            for network, step in steps
            if not self._folder.is_done(step)
        ]
        if not due and torchrun_rank() is None:
            return {}
        from fourtop.pipeline import spread

        selected = {sample.name: len(sample.events) for sample in self._for_taggers(NOMINAL)}
        work = spread.Work(self._analysis, self._folder.path.absolute(), due, selected)
        return spread.train_ahead(work, self._threads)

    def _scorer(self, staging: Path) -> "Scorer":
        from fourtop.taggers.scoring import score_on, score_samples

        cluster = self._cluster()
        return functools.partial(score_on, cluster, staging) if cluster else score_samples

    def _train_one(
        self, step: Step, network: ModelPlan, is_ahead: bool, staging: Path, report: progress.Report
    ) -> None:
        from fourtop.pipeline.train import EPOCHS_SHARE, train

        if is_ahead:
            report(EPOCHS_SHARE)
        rest = self._threads, self._scorer(staging), self._folder.checkpoints(step), staging, report
        train(self._analysis, network, self._for_taggers(NOMINAL), *rest)

    def _join(self, tagger: str, variant: str, staging: Path, _report: progress.Report) -> None:
        samples = self._for_taggers(variant)
        join_scores(self._analysis, tagger, variant, samples, self._folder.path, staging)

    def _apply(self, network: ModelPlan, staging: Path, report: progress.Report) -> None:
        from fourtop.pipeline.train import apply

        rest = self._threads, self._scorer(staging), self._folder.path, staging, report
        apply(network, other_variants(self._analysis), self._for_taggers, *rest)

    def search(self) -> dict[str, list[dict[str, Any]]]:
        """Each tagger's trials. The stages, which end with `select`, run first."""
        from fourtop.taggers.grid_search import Trials, grid
        from fourtop.training.checkpoints import Checkpoint

        found: dict[str, list[dict[str, Any]]] = {}
        with self._prepared(searches=True) as inputs:
            for tagger in trained_taggers(self._analysis):
                trials = Trials(self._analysis, tagger, self._for_taggers(NOMINAL), self._threads)
                for point in grid(self._analysis, tagger):
                    name = "-".join(map(str, [tagger, *point.values()]))
                    settings = training_settings(self._analysis, tagger, **point)
                    step = Step(
                        "search", name, settings, _simulated(inputs), [f"search/{name}.json"]
                    )
                    step = _with_code(step, source_of(self._analysis, tagger))
                    path = self._folder.path / step.outputs[0]
                    if not self._folder.is_done(step):
                        with (
                            self._folder.resumable(step) as checkpoints,
                            self._folder.producing(step) as staging,
                            progress.bar(step.label) as report,
                        ):
                            trial = trials.run(point, Checkpoint(checkpoints), report)
                            (staging / step.outputs[0]).write_text(formats.dumps("search", trial))
                    found.setdefault(tagger, []).append(
                        formats.loads("search", path.read_text(), path)
                    )
        return found

    def _fit(self, inputs: dict[str, str]) -> dict[str, str]:
        constraints = self._file.constraints() if "fit" in self._stages else None

        def work(staging: Path, report: progress.Report) -> None:
            from threadpoolctl import threadpool_limits

            from fourtop.pipeline.fit import fit
            from fourtop.training.scores import Scores

            def scores_of(name: str, variant: str) -> Scores:
                return Scores.load(self._folder.path / layout.scores_file(name, variant))

            samples = {
                name: self._samples(name, True)
                for name in (NOMINAL, *other_variants(self._analysis))
            }
            analysis = self._analysis.with_bins(self._earlier_bins())
            with threadpool_limits(1, "blas"):  # or the last bits of its sums follow the threads
                fit(analysis, samples, scores_of, constraints, staging, self._threads, report)

        outputs = [layout.RESULTS, layout.CONTOURS, layout.HISTOGRAMS]
        table = self._file.constraints_path
        # Where only the plots are drawn, the table need not be.
        used = None if table and not table.exists() else [inputs, table and file_digest(table)]
        step = Step("fit", "", self._analysis.settings(), used, outputs, known={"stages": inputs})
        return self._do(step, work)

    def _plot(self, inputs: dict[str, str]) -> dict[str, str]:
        def work(staging: Path, report: progress.Report) -> None:
            from fourtop.output.report.page import write_report

            write_report(self._folder.path, staging, report)

        return self._do(Step("plot", "", None, inputs, [layout.PAGE]), work)
