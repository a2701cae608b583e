"""The command line. Heavy imports wait until a command needs them."""

import enum
import json
import math
import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fourtop.errors import ConfigError, FolderError, FourtopError
from fourtop.runtime.interrupts import interruptible
from fourtop.theory.coefficients import Point

if TYPE_CHECKING:
    from fourtop.config import Plan

app = typer.Typer(
    help="From Delphes trees to four-top SMEFT limits.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

AnalysisPath = Annotated[Path, typer.Argument(help="The analysis file, in TOML.")]
Folder = Annotated[Path, typer.Option(help="The folder for all outputs.")]
Model = Annotated[Path, typer.Argument(help="A file from a run's models/.")]
Files = Annotated[
    list[str],
    typer.Argument(help="ROOT files, patterns, .txt lists of them, or root:// addresses."),
]
Settings = Annotated[
    Path | None,
    typer.Option(help="An analysis file whose table `input` says how to read the trees."),
]
Tree = Annotated[str | None, typer.Option(help="Its name.", show_default="Delphes")]
Scheduler = Annotated[
    str | None, typer.Option("--cluster", help='The address of a Dask scheduler, or "local".')
]
Threads = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Threads to use.", show_default="all cores")
]


_DEEPJET_MEDIUM = 0.2783  # of CMS, for the 2018 legacy data


class SelectionName(enum.StrEnum):
    CMS = "cms"
    BSM = "bsm"


class PresetName(enum.StrEnum):
    CMS = "cms"
    BSM = "bsm"
    COEFFICIENTS = "coefficients"


def _count_threads(asked: int | None) -> int:
    return asked or len(os.sched_getaffinity(0))


def _plan(settings: Path | None, tree: str | None) -> "Plan":
    from fourtop.config import Plan, analysis_file

    plan = analysis_file.load(settings, is_whole=False).plan if settings else Plan(samples={})
    format_ = plan.input.model_copy(update={"tree": tree or plan.input.tree})
    return plan.model_copy(update={"input": format_})


def _add_stage_command(name: str, summary: str) -> None:
    @app.command(name, help=summary)
    def command(
        analysis: AnalysisPath,
        out: Folder = Path("out"),
        threads: Threads = None,
        cluster: Scheduler = None,
    ) -> None:
        from fourtop.config import analysis_file
        from fourtop.output.report import terminal
        from fourtop.pipeline import stages as pipeline
        from fourtop.pipeline.networks import torchrun_rank
        from fourtop.storage import layout

        if torchrun_rank() is not None and name != "train":
            raise ConfigError(f"torchrun is for `fourtop train`; run `fourtop {name}` by itself")
        if torchrun_rank():
            from fourtop.pipeline.spread import join_ranks, leave_ranks

            join_ranks(None, _count_threads(threads))
            leave_ranks()
            return
        file = analysis_file.load(analysis, is_whole=name != "simulate")
        if name == "simulate" and not file.plan.to_simulate:
            print(f"{analysis}: no sample names a `process`; nothing to simulate", file=sys.stderr)
            return
        stages = pipeline.STAGES if name == "run" else [name]
        pipeline.Pipeline(file, out, stages, _count_threads(threads), cluster).run()
        if torchrun_rank() == 0:
            from fourtop.pipeline.spread import leave_ranks

            leave_ranks()
        if name == "simulate":
            terminal.print_samples(
                [out / "samples" / n / "sample.json" for n in file.plan.to_simulate]
            )
        if "fit" in stages:
            terminal.print_results(out / layout.RESULTS)


_add_stage_command("run", "Run the whole analysis, redoing only what has changed.")
_add_stage_command("simulate", "Generate the samples that name a process, as Delphes trees.")
_add_stage_command("select", "Read the Delphes trees and write the events files.")
_add_stage_command("train", "Train the taggers and score every event.")
_add_stage_command("fit", "Fit the likelihood and write results.json.")
_add_stage_command("plot", "Draw the plots and write report.html.")


@app.command()
def search(analysis: AnalysisPath, out: Folder = Path("out"), threads: Threads = None) -> None:
    """Try each tagger on a grid of depths, widths and learning rates. It resumes if stopped."""
    from fourtop.config import analysis_file
    from fourtop.output.report import terminal
    from fourtop.pipeline import stages as pipeline

    file, stages = analysis_file.load(analysis), ["simulate", "select"]
    found = pipeline.Pipeline(file, out, stages, _count_threads(threads)).search()
    for tagger, trials in found.items():
        terminal.print_search(tagger, trials)


@app.command()
def score(
    model: Model,
    files: Files,
    out: Annotated[Path, typer.Option(help="A new ROOT file.")] = Path("scores.root"),
    unseen: Annotated[
        bool, typer.Option("--unseen", help="The model was not trained on these events.")
    ] = False,
    mass: Annotated[
        float | None, typer.Option(min=1, max=1e5, help="In GeV, for the scalar's tagger.")
    ] = None,
    settings: Settings = None,
    tree: Tree = None,
    threads: Threads = None,
) -> None:
    """Score the events of Delphes files that are in the model's signal regions."""
    from fourtop.pipeline.applying import score_files
    from fourtop.storage.inputs import expand

    rest = _count_threads(threads), mass, _plan(settings, tree).input
    read, selected, scored = score_files(model, expand(files, Path()), out, unseen, *rest)
    print(f"Wrote {out}: {selected:,} of {read:,} events are in a signal region.")
    if scored < selected:
        print(
            f"{selected - scored:,} have NaN, since this holdout model may have trained on them. "
            "If these files are new to it, pass --unseen."
        )


@app.command()
def export(
    model: Model,
    out: Annotated[Path | None, typer.Option(help="A new file.", show_default="MODEL.onnx")] = None,
) -> None:
    """Write a trained H-GNN as an ONNX graph."""
    from fourtop.pipeline.applying import export_onnx

    out = out or model.with_suffix(".onnx")
    export_onnx(model, out)
    print(f"Wrote {out}.")


@app.command()
def workspace(
    likelihood: Annotated[Path, typer.Argument(help="A file from a run's likelihoods/.")],
    out: Annotated[Path, typer.Option(help="A new folder.")] = Path("workspace"),
    at: Annotated[list[str] | None, typer.Option(help="COEFFICIENT=VALUE; once for each.")] = None,
    luminosity: Annotated[
        float | None, typer.Option(help="In fb⁻¹.", show_default="the run's first")
    ] = None,
    observed: Annotated[bool, typer.Option("--observed", help="With the run's data.")] = False,
) -> None:
    """Export a likelihood for RooFit, pyhf and Combine, at any coefficients and luminosity."""
    from fourtop.output.exports.files import export_again

    if luminosity is not None and not 0 < luminosity <= 100_000:
        raise ConfigError(f"--luminosity: must be above 0 and at most 100000, not {luminosity:g}")
    export_again(likelihood, out, _point(at or []), luminosity, observed)
    print(f"Wrote {out}.")


def _point(assignments: list[str]) -> Point:
    point: dict[str, float] = {}
    for assignment in assignments:
        name, _, value = (part.strip() for part in assignment.partition("="))
        if name in point:
            raise ConfigError(f"--at {assignment}: name each coefficient once")
        try:
            point[name] = float(value)
        except ValueError:
            point[name] = math.nan
        if not math.isfinite(point[name]):
            raise ConfigError(f"--at {assignment}: needs a number, as in {name}=1.5")
    return point


@app.command()
def cutflow(
    files: Files,
    selection: Annotated[SelectionName | None, typer.Option(show_default="cms")] = None,
    btag_bit: Annotated[
        int | None, typer.Option(min=0, max=31, help="The bit of Jet.BTag.", show_default="0")
    ] = None,
    btag_score: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            help="NanoAOD's least Jet_btagDeepFlavB.",
            show_default=str(_DEEPJET_MEDIUM),
        ),
    ] = None,
    settings: Annotated[
        Path | None, typer.Option(help="An analysis file, for its tables `input` and `selection`.")
    ] = None,
    tree: Tree = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    threads: Threads = None,
) -> None:
    """Count the events of all the files that pass each cut. Needs no analysis file."""
    from fourtop.config import Cuts, Input
    from fourtop.output.report import terminal
    from fourtop.runtime import progress
    from fourtop.selection.event_loop import count_events, is_nanoaod
    from fourtop.storage.inputs import expand

    plan, sources = _plan(settings, tree), expand(files, Path())
    format_ = plan.input
    if btag_score is not None and settings:
        raise ConfigError("--btag-score: with --settings, give `btag_scores` under [input] there")
    if btag_score is not None or (not settings and not tree and is_nanoaod(sources[0])):
        score = _DEEPJET_MEDIUM if btag_score is None else btag_score
        format_ = Input(format="nanoaod", tree=tree, btag_scores=[score])
        if btag_score is None:
            progress.note(f"NanoAOD: a b jet has DeepJet ≥ {score}, as in 2018; see --btag-score.")
    cuts = Cuts(name=selection.value) if selection else plan.selection
    cuts = cuts if btag_bit is None else cuts.model_copy(update={"btag_bit": btag_bit})
    format_.require_bit(cuts.btag_bit)
    with progress.bar("cutflow", transient=True) as report:
        rest = cuts.selection(), _count_threads(threads), report, format_
        flow = count_events(sources, *rest)
    if as_json:
        print(json.dumps(flow.to_json()))
    else:
        terminal.print_cutflow(flow)


@app.command()
def init(folder: Annotated[Path, typer.Argument(help="Where to put it.")]) -> None:
    """Copy the bundled analysis, with its events, to edit and run."""
    sources = sorted((Path(__file__).parent / "example").iterdir())
    for source in sources:
        if (folder / source.name).exists():
            raise FolderError(f"{folder / source.name}: exists already; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for source in sources:
        shutil.copy2(source, folder)
    print(f"Wrote {folder / 'analysis.toml'} and its samples.")


@app.command()
def preset(
    name: Annotated[PresetName, typer.Argument(help="A selection, or the coefficients.")],
) -> None:
    """Print a preset as tables of an analysis file, to copy and edit."""
    from fourtop.config.printing import preset_text

    print(preset_text(name.value), end="")


@app.command()
def env() -> None:
    """Print what ROOT macros and CMake need to find fourtop: eval "$(fourtop env)"."""
    home = Path(__file__).parent
    folders = {
        "ROOT_INCLUDE_PATH": home / "include",
        "LD_LIBRARY_PATH": home,
        "CMAKE_PREFIX_PATH": home,
    }
    for name, folder in folders.items():
        print(f'export {name}={shlex.quote(str(folder))}"${{{name}:+:${name}}}"')


def main() -> None:
    try:
        with interruptible():
            app(prog_name="fourtop")
    except FourtopError as error:
        sys.exit("\n".join(f"error: {line}" for line in str(error).splitlines()))
    except MemoryError:
        sys.exit(
            "error: out of memory; training takes about 8 GB for a million selected events. "
            "Finished stages are kept, and can be copied to a larger machine"
        )
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
