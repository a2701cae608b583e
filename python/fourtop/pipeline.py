"""The stages of an analysis, what each depends on, and the files between them.

A stage's code is imported only when it has work to do, so training needs no ROOT and fitting
needs no torch.
"""

import functools
from collections.abc import Callable, Collection
from pathlib import Path

from fourtop import progress
from fourtop.analysis_file import AnalysisFile
from fourtop.errors import FolderError
from fourtop.run_folder import RunFolder, Step
from fourtop.selection.inputs import fingerprint, name_for_root
from fourtop.selection.samples import SelectedSample, load_samples

STAGES = ("select", "train", "fit", "plot")
RESULTS, HISTOGRAMS = "results.json", "histograms.root"

Work = Callable[[Path, progress.Report], None]


def events_file(sample: str) -> str:
    return f"events/{sample}.root"


def model_file(tagger: str) -> str:
    return f"models/{tagger}.safetensors"


def scores_file(tagger: str) -> str:
    return f"scores/{tagger}.root"


class Pipeline:
    """Runs `stages`. Earlier ones must have been run already, with the same settings."""

    def __init__(self, file: AnalysisFile, out: Path, stages: Collection[str], threads: int):
        self._file = file
        self._analysis = file.analysis
        self._folder = RunFolder(out)
        self._stages = stages
        self._threads = threads

    def run(self) -> None:
        name_for_root(self._folder.path)
        if "select" in self._stages:
            self._file.check_inputs()
        last = max(map(STAGES.index, self._stages))
        with self._folder.locked():
            made: dict[str, str] = {}
            for stage in (self._select, self._train, self._fit, self._plot)[: last + 1]:
                made |= stage(dict(sorted(made.items())))

    def _do(self, step: Step, work: Work) -> dict[str, str]:
        if step.stage not in self._stages:
            if not self._folder.is_done(step, by_any_version=True):
                raise FolderError(
                    f"{self._folder.path / step.outputs[0]}: missing or out of date; "
                    f"run `fourtop {step.stage}` first, or `fourtop run`"
                )
        elif self._folder.is_done(step):
            progress.skipped(step.label)
        else:
            with self._folder.producing(step) as staging, progress.bar(step.label) as report:
                work(staging, report)
        return self._folder.output_digests(step)

    @functools.cached_property
    def _samples(self) -> list[SelectedSample]:
        paths = {name: self._folder.path / events_file(name) for name in self._analysis.samples}
        return load_samples(self._analysis, paths)

    def _select(self, _inputs: dict[str, str]) -> dict[str, str]:
        cuts = self._analysis.selection

        def work(name: str, staging: Path, report: progress.Report) -> None:
            from fourtop.selection.event_loop import write_events

            paths = self._file.files(name)
            write_events(paths, cuts, staging / events_file(name), self._threads, report)

        made: dict[str, str] = {}
        for name, sample in self._analysis.samples.items():
            paths = self._file.files(name)
            inputs = list(map(fingerprint, paths)) if all(p.exists() for p in paths) else None
            step = Step(
                "select", name, [cuts.model_dump(), sample.files], inputs, [events_file(name)]
            )
            made |= self._do(step, functools.partial(work, name))
        return made

    def _train(self, inputs: dict[str, str]) -> dict[str, str]:
        analysis = self._analysis

        def work(tagger: str, staging: Path, report: progress.Report) -> None:
            from fourtop.training.cross_fit import train_tagger

            bundle, scores = train_tagger(analysis, self._samples, self._threads, report)
            bundle.save(staging / model_file(tagger))
            scores.save(staging / scores_file(tagger))

        normalisation = {"role", "cross_section", "k_factor", "filter_efficiency", "sum_of_weights"}
        settings = [
            analysis.model_dump(include={"seed", "hypergraph", "network", "split", "training"}),
            {
                name: None
                if sample.role == "morphing"
                else sample.model_dump(include=normalisation)
                for name, sample in sorted(analysis.samples.items())
            },
        ]
        made: dict[str, str] = {}
        for tagger in analysis.taggers:
            step = Step(
                "train", tagger, settings, inputs, [model_file(tagger), scores_file(tagger)]
            )
            made |= self._do(step, functools.partial(work, tagger))
        return made

    def _fit(self, inputs: dict[str, str]) -> dict[str, str]:
        def work(staging: Path, report: progress.Report) -> None:
            from fourtop.inference.histograms import write_histograms
            from fourtop.inference.measurement import Measurement, measure
            from fourtop.inference.results import write_results
            from fourtop.training.scores import Scores

            analysis, taggers = self._analysis, self._analysis.taggers
            measurements: dict[str, Measurement] = {}
            for i, tagger in enumerate(taggers):
                scores = Scores.load(self._folder.path / scores_file(tagger))
                share = progress.part(report, i, len(taggers))
                measurements[tagger] = measure(analysis, self._samples, scores, share)
            write_results(staging / RESULTS, analysis, self._samples, measurements)
            write_histograms(staging / HISTOGRAMS, analysis.luminosities[0], measurements)

        step = Step("fit", "", self._analysis.settings(), inputs, [RESULTS, HISTOGRAMS])
        return self._do(step, work)

    def _plot(self, inputs: dict[str, str]) -> dict[str, str]:
        from fourtop.report import plots

        def work(staging: Path, report: progress.Report) -> None:
            plots.draw(self._folder.path, staging / "plots", report)

        names = plots.file_names(self._analysis.taggers, bool(self._analysis.coefficients))
        step = Step("plot", "", None, inputs[HISTOGRAMS], [f"plots/{name}" for name in names])
        return self._do(step, work)
