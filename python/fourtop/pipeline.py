"""The stages of an analysis, what each depends on, and the files between them.

A stage's code is imported only when it has work to do, so training needs no ROOT and fitting
needs no torch.
"""

import functools
import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fourtop import formats, layout, progress
from fourtop.analysis_file import AnalysisFile
from fourtop.config import Analysis, Tagger
from fourtop.errors import FolderError
from fourtop.layout import AXIS, DATA, JET_SHIFTS, NOMINAL
from fourtop.run_folder import RunFolder, Step
from fourtop.selection.inputs import fingerprint, name_for_root
from fourtop.selection.samples import SelectedSample, load_data, load_samples
from fourtop.simulation.programs import Generators
from fourtop.simulation.recipe import make_recipe
from fourtop.simulation.record import read_record
from fourtop.simulation.stage import record_step, simulate
from fourtop.theory.coefficients import CONTACT
from fourtop.training.recipes import recipe_for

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

        def work(output: str, paths: list[Path], staging: Path, report: progress.Report) -> None:
            from fourtop.selection.event_loop import write_events

            write_events(paths, analysis.selection, staging / output, self._threads, report)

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
            step = Step("select", name, [analysis.selection.model_dump(), files], inputs, [output])
            made |= self._do(step, functools.partial(work, output, paths))
        return made

    def _training_settings(self, tagger: Tagger, **changes: float) -> list[object]:
        analysis = self._analysis
        normalisation = {"role", "cross_section", "k_factor", "filter_efficiency", "sum_of_weights"}
        return [
            analysis.model_dump(include={"seed", "hypergraph", "split"}),
            recipe_for(analysis, tagger).model_dump() | changes,
            {
                name: None
                if sample.role == "morphing"
                else sample.model_dump(include=normalisation)
                for name, sample in sorted(analysis.samples.items())
            },
        ]

    def _train(self, inputs: dict[str, str]) -> dict[str, str]:
        analysis = self._analysis
        due: dict[Tagger | None, list[object]] = {
            tagger: self._training_settings(tagger) for tagger in analysis.taggers
        }
        if analysis.learns_axis:
            morphing = analysis.samples[analysis.named("morphing")[0]].model_dump(exclude={"files"})
            contact = [name for name in analysis.coefficients if name in CONTACT]
            due[None] = [*self._training_settings("hgnn"), morphing, contact]
        made: dict[str, str] = {}
        for tagger, settings in due.items():
            name = tagger or AXIS
            outputs = [layout.model_file(name), layout.scores_file(name), layout.times_file(name)]
            step = Step("train", name, settings, _simulated(inputs), outputs)
            made |= self._do(step, functools.partial(self._train_one, step, tagger))
            if self._variants:
                scored = [layout.scores_file(name, variant) for variant in self._variants]
                scale, model = analysis.systematics.jet_energy_scale, made[outputs[0]]
                step = Step("train", f"{name}, apply", [scale, scored], [inputs, model], scored)
                made |= self._do(step, functools.partial(self._apply, name))
        return made

    def _train_one(
        self, step: Step, tagger: Tagger | None, staging: Path, report: progress.Report
    ) -> None:
        """Without a tagger, the fit's axis."""
        from fourtop.training.axis import train_axis
        from fourtop.training.checkpoints import Checkpoint
        from fourtop.training.cross_fit import train_tagger

        analysis, (model_path, scores_path, times_path) = self._analysis, step.outputs
        with self._folder.resumable(step) as checkpoints:
            rest = self._samples(NOMINAL), self._threads, Checkpoint(checkpoints), report
            bundle, scores, seconds = (
                train_tagger(analysis, tagger, *rest) if tagger else train_axis(analysis, *rest)
            )
            bundle.save(staging / model_path)
            scores.save(staging / scores_path)
            times = {"seconds": round(seconds, 1), "threads": self._threads}
            (staging / times_path).write_text(json.dumps(times))

    def _apply(self, name: str, staging: Path, report: progress.Report) -> None:
        import torch

        from fourtop.training.bundle import Bundle
        from fourtop.training.cross_fit import score_samples
        from fourtop.training.scores import Scores

        torch.set_num_threads(self._threads)
        bundle = Bundle.load(self._folder.path / layout.model_file(name))
        thresholds = Scores.load(self._folder.path / layout.scores_file(name)).thresholds
        for index, variant in enumerate(self._variants):
            scores = Scores(score_samples(bundle, self._samples(variant)), thresholds, {})
            scores.save(staging / layout.scores_file(name, variant))
            report((index + 1) / len(self._variants))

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
                    settings = self._training_settings(tagger, **point)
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
        def work(staging: Path, report: progress.Report) -> None:
            from fourtop.fit_stage import fit
            from fourtop.training.scores import Scores

            def scores_of(name: str, variant: str) -> Scores:
                return Scores.load(self._folder.path / layout.scores_file(name, variant))

            samples = {name: self._samples(name) for name in (NOMINAL, *self._variants)}
            fit(self._analysis, samples, scores_of, staging, self._threads, report)

        outputs = [layout.RESULTS, layout.CONTOURS, layout.HISTOGRAMS]
        return self._do(Step("fit", "", self._analysis.settings(), inputs, outputs), work)

    def _plot(self, inputs: dict[str, str]) -> dict[str, str]:
        def work(staging: Path, report: progress.Report) -> None:
            from fourtop.report.page import write_report

            write_report(self._folder.path, staging, report)

        return self._do(Step("plot", "", None, inputs, [layout.PAGE]), work)
