"""Runs an analysis: whole, by stages, or as a grid search."""

import functools
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from fourtop.api.arguments import (
    AnalysisSource,
    AnyPath,
    Tables,
    as_choice,
    as_path,
    count_threads,
    read_analysis,
)
from fourtop.config import Analysis
from fourtop.config.analysis_file import AnalysisFile
from fourtop.errors import ConfigError, system_faults
from fourtop.pipeline.networks import torchrun_rank
from fourtop.pipeline.outside import scores_path
from fourtop.pipeline.stages import STAGES, Pipeline
from fourtop.pipeline.variants import load_variant, other_variants
from fourtop.results.trials import Trial
from fourtop.runtime.apart import call_apart
from fourtop.storage.layout import LOG, NOMINAL

if TYPE_CHECKING:
    from fourtop.api.event_arrays import EventArrays
    from fourtop.api.finished_run import RunResults


@system_faults()
def run(
    analysis: AnalysisSource,
    out: AnyPath = "out",
    *,
    changes: Tables | None = None,
    plots: bool = True,
    threads: int | None = None,
    cluster: str | None = None,
    in_process: bool = False,
) -> "RunResults":
    """Runs an analysis into the folder `out`, redoing only what has changed, and gives its results.

    `analysis` is the path of an analysis file, or a dict of the same shape, whose paths start from
    the working directory. `changes` is laid over it table by table, and None removes a key.
    Without `plots` it stops after the fit. `threads` is all cores by default, and `cluster` is the
    address of a Dask scheduler, or "local".

    The work is done in a new process, which leaves the caller's ROOT and torch as they are.
    `in_process` does it in this one, as a debugger needs; a script must then guard its main part.

    >>> results = fourtop.run("analysis.toml", out="out")
    >>> list(results.taggers), results.luminosity
    (['hgnn'], 140.0)
    """
    from fourtop.api.finished_run import load

    stages = STAGES if plots else STAGES[:-1]
    request = _Request.of("run", read_analysis(analysis, changes), out, changes, threads, cluster)
    _run_stages(request, stages, in_process)
    return load(out)


@system_faults()
def run_stage(
    stage: str,
    analysis: AnalysisSource,
    out: AnyPath = "out",
    *,
    changes: Tables | None = None,
    threads: int | None = None,
    cluster: str | None = None,
    in_process: bool = False,
) -> None:
    """Runs one stage: "simulate", "select", "train", "fit" or "plot".

    The earlier ones must have been run with the same settings. The rest is as for `run`.

    >>> fourtop.run_stage("select", "analysis.toml", out="only-selected")
    >>> len(list(Path("only-selected/events").glob("*.root")))
    5
    """
    as_choice("stage", stage, STAGES)
    file = read_analysis(analysis, changes, is_whole=stage != "simulate")
    if stage != "simulate" or file.plan.to_simulate:
        _run_stages(_Request.of(stage, file, out, changes, threads, cluster), [stage], in_process)


@system_faults()
def search(
    analysis: AnalysisSource,
    out: AnyPath = "out",
    *,
    changes: Tables | None = None,
    threads: int | None = None,
    in_process: bool = False,
) -> dict[str, list[Trial]]:
    """Tries each tagger on the grid of the table `search`, and gives its trials, the best first.

    It resumes if it was stopped. The arguments are as for `run`.

    >>> grid = {"depth": [1], "width": [16], "learning_rate": [1e-6, 3e-3]}
    >>> best, _ = fourtop.search("analysis.toml", changes={"search": grid})["hgnn"]
    >>> best.point
    {'depth': 1, 'width': 16, 'learning_rate': 0.003}
    """
    request = _Request.of("search", read_analysis(analysis, changes), out, changes, threads)
    return request.call(_search, in_process)


@system_faults()
def events_to_score(
    tagger: str,
    analysis: AnalysisSource,
    out: AnyPath = "out",
    *,
    changes: Tables | None = None,
    threads: int | None = None,
    in_process: bool = False,
) -> Iterator[tuple[Path, list["EventArrays"]]]:
    """Selects the events, and gives each file that a tagger's `scores` need, with its events.

    There is a file for the nominal events, one for each side of each variation of the objects, and
    one for the data. The events are those of the signal regions, sample by sample. The other
    arguments are as for `run`.

    >>> mine = {"tuning": {"mine": {"scores": "mine.npz"}}}
    >>> for path, samples in fourtop.events_to_score("mine", "analysis.toml", changes=mine):
    ...     print(path.name, len(samples))
    mine.npz 5
    mine.jets-up.npz 5
    mine.jets-down.npz 5
    """
    import numpy as np

    from fourtop.api.event_arrays import EventArrays

    file, folder = read_analysis(analysis, changes), as_path("out", out)
    if not file.plan.tuning_of(tagger).scores:
        raise ConfigError(f"{file.path}: tuning.{tagger}: name the file of its `scores`")
    whole = _Request.of("events_to_score", file, folder, changes, threads).call(_select, in_process)

    def arrays_of(variant: str) -> list[EventArrays]:
        return [
            EventArrays._of(whole, each, whole.luminosities[0], np.full(len(each.events), np.nan))
            for each in load_variant(whole, folder, variant, has_control=False)
        ]

    variants = NOMINAL, *other_variants(whole)
    return ((scores_path(whole, tagger, variant), arrays_of(variant)) for variant in variants)


@dataclass(frozen=True)
class _Request:
    """What a command or a function was asked to do. It goes to the process that does it."""

    name: str
    file: AnalysisFile
    out: Path
    changes: str
    threads: int
    cluster: str | None

    @classmethod
    def of(
        cls,
        name: str,
        file: AnalysisFile,
        out: AnyPath,
        changes: Tables | None,
        threads: int | None,
        cluster: str | None = None,
    ) -> Self:
        changed = f", with changes={changes!r}" if changes else ""
        return cls(name, file, as_path("out", out), changed, count_threads(threads), cluster)

    def call[Result](self, work: Callable[[Self], Result], in_process: bool) -> Result:
        if in_process:
            return work(self)
        return call_apart(functools.partial(work, self), self.out / LOG)

    def pipeline(self, stages: Sequence[str]) -> Pipeline:
        words = ["fourtop", self.name, self.file.path, "--out", self.out, "--threads", self.threads]
        words += ["--cluster", self.cluster] if self.cluster else []
        command = f"{shlex.join(map(str, words))}{self.changes}, in {Path.cwd()}"
        return Pipeline(self.file, self.out, stages, self.threads, self.cluster, command)


def _select(request: _Request) -> Analysis:
    return request.pipeline(["simulate", "select"]).analysis()


def _run_stages(request: _Request, stages: Sequence[str], in_process: bool) -> None:
    if torchrun_rank() is not None and request.name != "train":
        raise ConfigError(
            f"torchrun is for `fourtop train`; run `fourtop {request.name}` by itself"
        )
    request.call(functools.partial(_work, stages), in_process)


def _work(stages: Sequence[str], request: _Request) -> None:
    if torchrun_rank() is None:
        request.pipeline(stages).run()
        return
    from fourtop.pipeline.spread import join_ranks, leave_ranks

    if torchrun_rank():
        join_ranks(None, request.threads)
    else:
        request.pipeline(stages).run()
    leave_ranks()


def _search(request: _Request) -> dict[str, list[Trial]]:
    found = request.pipeline(["simulate", "select"]).search()
    return {
        tagger: sorted(
            (Trial(each["point"], each["loss"], each["auc"], each["parameters"]) for each in own),
            key=lambda trial: trial.loss,
        )
        for tagger, own in found.items()
    }
