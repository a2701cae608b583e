"""The command line, over the functions of `fourtop`. Heavy imports wait until they are needed."""

import enum
import functools
import json
import math
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

import fourtop
from fourtop.errors import ConfigError, FourtopError, system_faults
from fourtop.runtime.interrupts import interruptible
from fourtop.theory.coefficients import Point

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


class SelectionName(enum.StrEnum):
    CMS = "cms"
    BSM = "bsm"


class PresetName(enum.StrEnum):
    CMS = "cms"
    BSM = "bsm"
    COEFFICIENTS = "coefficients"


def _add_stage_command(name: str, summary: str) -> None:
    @app.command(name, help=summary)
    def command(
        analysis: AnalysisPath,
        out: Folder = Path("out"),
        threads: Threads = None,
        cluster: Scheduler = None,
    ) -> None:
        from fourtop.api.arguments import as_path
        from fourtop.output.report import terminal
        from fourtop.storage import layout

        analysis, out = as_path("analysis", analysis), as_path("out", out)
        work = fourtop.run if name == "run" else functools.partial(fourtop.run_stage, name)
        work(analysis, out, threads=threads, cluster=cluster, in_process=True)
        if name == "simulate":
            _print_simulated(analysis, out)
        if name in ("run", "fit"):
            terminal.print_results(out / layout.RESULTS)


def _print_simulated(analysis: Path, out: Path) -> None:
    from fourtop.config import analysis_file
    from fourtop.output.report import terminal

    if names := analysis_file.load(analysis, is_whole=False).plan.to_simulate:
        terminal.print_samples([out / "samples" / name / "sample.json" for name in names])
    else:
        print(f"{analysis}: no sample names a `process`; nothing to simulate", file=sys.stderr)


_add_stage_command("run", "Run the whole analysis, redoing only what has changed.")
_add_stage_command("simulate", "Generate the samples that name a process, as Delphes trees.")
_add_stage_command("select", "Read the Delphes trees and write the events files.")
_add_stage_command("train", "Train the taggers and score every event.")
_add_stage_command("fit", "Fit the likelihood and write results.json.")
_add_stage_command("plot", "Draw the plots and write report.html.")


@app.command()
def plan(analysis: AnalysisPath, out: Folder = Path("out"), threads: Threads = None) -> None:
    """Say which steps a run would do, and estimate their time, disk and selected events."""
    print(fourtop.plan(analysis, out, threads=threads))


@app.command()
def search(analysis: AnalysisPath, out: Folder = Path("out"), threads: Threads = None) -> None:
    """Try each tagger on a grid of depths, widths and learning rates. It resumes if stopped."""
    from fourtop.output.report import terminal

    for tagger, trials in fourtop.search(analysis, out, threads=threads, in_process=True).items():
        terminal.print_search(tagger, trials)


@app.command()
def score(
    model: Model,
    files: Files,
    out: Annotated[Path, typer.Option(help="A new ROOT file.")] = Path("scores.root"),
    function: Annotated[
        str | None, typer.Option("--model", help="file.py:function, for a network of your own.")
    ] = None,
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
    done = fourtop.score(
        model,
        files,
        out,
        model=function,
        unseen=unseen,
        mass=mass,
        settings=settings,
        tree=tree,
        threads=threads,
    )
    print(f"Wrote {out}: {done.selected:,} of {done.read:,} events are in a signal region.")
    if unscored := done.selected - done.scored:
        print(
            f"{unscored:,} have NaN, since this holdout model may have trained on them. "
            "If these files are new to it, pass --unseen."
        )


@app.command()
def export(
    model: Model,
    out: Annotated[Path | None, typer.Option(help="A new file.", show_default="MODEL.onnx")] = None,
) -> None:
    """Write a trained H-GNN as an ONNX graph."""
    print(f"Wrote {fourtop.export(model, out)}.")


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
    """Export a likelihood for RooFit, pyhf, Combine and SMEFiT, at any point and luminosity."""
    point = _point(at or [])
    fourtop.workspace(likelihood, out, at=point, luminosity=luminosity, observed=observed)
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
            min=0, max=1, help="NanoAOD's least Jet_btagDeepFlavB.", show_default="2018's medium"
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
    flow = fourtop.cutflow(
        files,
        selection=selection and selection.value,
        btag_bit=btag_bit,
        btag_score=btag_score,
        settings=settings,
        tree=tree,
        threads=threads,
    )
    print(json.dumps(flow.to_json()) if as_json else flow)


@app.command()
def init(folder: Annotated[Path, typer.Argument(help="Where to put it.")]) -> None:
    """Copy the bundled analysis, with its events, to edit and run."""
    print(f"Wrote {fourtop.init(folder)} and its samples.")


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
        with interruptible(), system_faults():
            app(prog_name="fourtop")
    except FourtopError as error:
        sys.exit("\n".join(f"error: {line}" for line in str(error).splitlines()))
