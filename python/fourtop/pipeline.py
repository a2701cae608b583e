"""The stages of an analysis, what each depends on, and the files between them.

A stage's code is imported only when it has work to do, so training needs no ROOT and fitting
needs no torch.
"""

import functools
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fourtop import formats, layout, progress
from fourtop.analysis_file import AnalysisFile
from fourtop.config import HYPOTHESES, Analysis
from fourtop.errors import FolderError
from fourtop.layout import DATA, JET_SHIFTS, NOMINAL
from fourtop.run_folder import RunFolder, Step, file_digest
from fourtop.selection.inputs import fingerprint, name_for_root
from fourtop.selection.samples import SelectedSample, load_data, load_samples
from fourtop.simulation.programs import Generators
from fourtop.simulation.recipe import make_recipe
from fourtop.simulation.record import read_record
from fourtop.simulation.stage import record_step, simulate
from fourtop.training.networks import Network, networks, training_settings

STAGES = ("simulate", "select", "train", "fit", "plot")

Work = Callable[[Path, progress.Report], None]


def _simulated(events: dict[str, str]) -> dict[str, str]:
    """Without the data, so that unblinding trains nothing again."""
    return {name: digest for name, digest in events.items() if name != layout.DATA_EVENTS}


class Pipeline:
    """Runs `stages`. Earlier ones must have been run already, with the same settings."""

    def __init__(self, file: AnalysisFile, out: Path, stages: Collection[str], threads: int):
        self._file = file
        self._folder = RunFolder(out)
        self._stages = stages
        self._threads = threads
        self._recipes = {name: make_recipe(file, name) for name in file.plan.to_simulate}
        self._samples = functools.cache(self._load)

    def run(self) -> None:
        with self._prepared():
            pass

    @contextmanager
    def _prepared(self) -> Iterator[dict[str, str]]:
        """Runs the stages, and holds the folder's lock. Gives the digests of their outputs."""
        name_for_root(self._folder.path)
        if "select" in self._stages:
            self._file.check_inputs()
        if "fit" in self._stages:
            self._file.constraints()  # a fault in the table should not wait for the training
        last = max(map(STAGES.index, self._stages))
        with self._folder.locked():
            self._simulate()
            made: dict[str, str] = {}
            for stage in (self._select, self._train, self._fit, self._plot)[:last]:
                made |= stage(dict(sorted(made.items())))
            yield dict(sorted(made.items()))

    def _require(self, step: Step) -> None:
        if not self._folder.is_done(step, by_any_version=True):
            raise FolderError(
                f"{self._folder.path / step.outputs[0]}: missing or out of date; "
                f"run `fourtop {step.stage}` first, or `fourtop run`"
            )

    def _do(self, step: Step, work: Work) -> dict[str, str]:
        if step.stage not in self._stages:
            self._require(step)
        elif self._folder.is_done(step):
            progress.skipped(step.label)
        else:
            with self._folder.producing(step) as staging, progress.bar(step.label) as report:
                work(staging, report)
        return self._folder.output_digests(step)

    @functools.cached_property
    def _analysis(self) -> Analysis:
        simulated = {
            name: read_record(self._record_path(name), sample)
            for name, sample in self._file.plan.to_simulate.items()
        }
        return self._file.analysis(simulated)

    def _record_path(self, sample: str) -> Path:
        return self._folder.path / record_step(self._recipes[sample]).outputs[0]

    @property
    def _variants(self) -> list[str]:
        """The events that models score besides the nominal ones."""
        shifts = list(JET_SHIFTS) if self._analysis.systematics.jet_energy_scale else []
        return shifts + [DATA] * bool(self._analysis.data_files)

    def _load(self, variant: str) -> list[SelectedSample]:
        analysis, home = self._analysis, self._folder.path
        if variant == DATA:
            return [load_data(analysis, home / layout.DATA_EVENTS)]
        paths = {name: home / layout.events_file(name) for name in analysis.samples}
        scale = 1 + JET_SHIFTS.get(variant, 0) * analysis.systematics.jet_energy_scale
        return load_samples(analysis, paths, scale)

    def _simulate(self) -> None:
        recipes, settings = list(self._recipes.values()), self._file.plan.simulation
        if "simulate" not in self._stages:
            for recipe in recipes:
                self._require(record_step(recipe))
        elif recipes:
            madgraph = self._file.beside(settings.madgraph) if settings.madgraph else None
            generators = Generators.find(madgraph, f"{self._file.path}: simulation.madgraph")
            simulate(recipes, generators, self._folder, settings.chunk_events, self._threads)

    def _select(self, _inputs: dict[str, str]) -> dict[str, str]:
        analysis = self._analysis

        def work(
            output: str, paths: list[Path], whole: bool, staging: Path, report: progress.Report
        ) -> None:
            from fourtop.selection.event_loop import write_events

            write_events(paths, analysis.selection, staging / output, self._threads, report, whole)

        due = {name: (s.files, layout.events_file(name)) for name, s in analysis.samples.items()}
        if analysis.data_files:
            due["(data)"] = analysis.data_files, layout.DATA_EVENTS
        made: dict[str, str] = {}
        for name, (files, output) in due.items():
            inputs: object
            if name in self._recipes:
                paths = [self._record_path(name).with_name(tree) for tree in files]
                inputs = self._folder.input_digest(record_step(self._recipes[name]))
            else:
                paths = list(map(self._file.beside, files))
                inputs = list(map(fingerprint, paths)) if all(p.exists() for p in paths) else None
            # A hypothesis's cross sections and generated masses need the rejected events too.
            whole = name in analysis.samples and analysis.samples[name].role in HYPOTHESES
            settings = [analysis.selection.model_dump(), files, whole]
            step = Step("select", name, settings, inputs, [output])
            made |= self._do(step, functools.partial(work, output, paths, whole))
        return made

    def _train(self, inputs: dict[str, str]) -> dict[str, str]:
        made: dict[str, str] = {}
        for network in networks(self._analysis):
            name, model = network.name, layout.model_file(network.name)
            outputs = [model, *map(layout.scores_file, network.scores), layout.times_file(name)]
            step = Step("train", name, network.settings, _simulated(inputs), outputs)
            made |= self._do(step, functools.partial(self._train_one, step, network))
            if self._variants:
                scored = [layout.scores_file(n, v) for n in network.scores for v in self._variants]
                settings = [self._analysis.systematics.jet_energy_scale, scored]
                step = Step("train", f"{name}, apply", settings, [inputs, made[model]], scored)
                made |= self._do(step, functools.partial(self._apply, network))
        return made

    def _train_one(
        self, step: Step, network: Network, staging: Path, report: progress.Report
    ) -> None:
        from fourtop.training.stage import train

        with self._folder.resumable(step) as checkpoints:
            samples = self._samples(NOMINAL)
            train(self._analysis, network, samples, self._threads, checkpoints, staging, report)

    def _apply(self, network: Network, staging: Path, report: progress.Report) -> None:
        from fourtop.training.stage import apply

        run = self._folder.path
        apply(network, self._variants, self._samples, self._threads, run, staging, report)

    def search(self) -> dict[str, list[dict[str, Any]]]:
        """Each tagger's trials. The stages, which end with `select`, run first."""
        from fourtop.training.checkpoints import Checkpoint
        from fourtop.training.search import Trials, grid

        found: dict[str, list[dict[str, Any]]] = {}
        with self._prepared() as inputs:
            for tagger in self._analysis.taggers:
                trials = Trials(self._analysis, tagger, self._samples(NOMINAL), self._threads)
                for point in grid(self._analysis, tagger):
                    name = "-".join(map(str, [tagger, *point.values()]))
                    settings = training_settings(self._analysis, tagger, **point)
                    step = Step(
                        "search", name, settings, _simulated(inputs), [f"search/{name}.json"]
                    )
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
            from fourtop.fit_stage import fit
            from fourtop.training.scores import Scores

            def scores_of(name: str, variant: str) -> Scores:
                return Scores.load(self._folder.path / layout.scores_file(name, variant))

            samples = {name: self._samples(name) for name in (NOMINAL, *self._variants)}
            fit(self._analysis, samples, scores_of, constraints, staging, self._threads, report)

        outputs = [layout.RESULTS, layout.CONTOURS, layout.HISTOGRAMS]
        table = self._file.constraints_path
        # Where only the plots are drawn, the table need not be.
        used = None if table and not table.exists() else [inputs, table and file_digest(table)]
        return self._do(Step("fit", "", self._analysis.settings(), used, outputs), work)

    def _plot(self, inputs: dict[str, str]) -> dict[str, str]:
        def work(staging: Path, report: progress.Report) -> None:
            from fourtop.report.page import write_report

            write_report(self._folder.path, staging, report)

        return self._do(Step("plot", "", None, inputs, [layout.PAGE]), work)
