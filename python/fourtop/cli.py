"""The command line. Heavy imports wait until a command needs them."""

import enum
import json
import math
import os
import shutil
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from fourtop.errors import ConfigError, FolderError, FourtopError
from fourtop.theory.coefficients import COEFFICIENTS, Coefficient, Point

app = typer.Typer(
    help="From Delphes trees to four-top SMEFT limits.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

AnalysisPath = Annotated[Path, typer.Argument(help="The analysis file, in TOML.")]
Folder = Annotated[Path, typer.Option(help="The folder for all outputs.")]
Model = Annotated[Path, typer.Argument(help="A file from a run's models/.")]
Threads = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Threads to use.", show_default="all cores")
]


class SelectionName(enum.StrEnum):
    CMS = "cms"
    BSM = "bsm"


def _count_threads(asked: int | None) -> int:
    return asked or len(os.sched_getaffinity(0))


def _add_stage_command(name: str, summary: str) -> None:
    @app.command(name, help=summary)
    def command(analysis: AnalysisPath, out: Folder = Path("out"), threads: Threads = None) -> None:
        from fourtop import analysis_file, layout, pipeline
        from fourtop.report import terminal

        file = analysis_file.load(analysis, only_simulating=name == "simulate")
        if name == "simulate" and not file.plan.to_simulate:
            print(f"{analysis}: no sample names a `process`; nothing to simulate", file=sys.stderr)
            return
        stages = pipeline.STAGES if name == "run" else [name]
        pipeline.Pipeline(file, out, stages, _count_threads(threads)).run()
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
    from fourtop import analysis_file, pipeline
    from fourtop.report import terminal

    file, stages = analysis_file.load(analysis), ["simulate", "select"]
    found = pipeline.Pipeline(file, out, stages, _count_threads(threads)).search()
    for tagger, trials in found.items():
        terminal.print_search(tagger, trials)


@app.command()
def score(
    model: Model,
    files: Annotated[list[Path], typer.Argument(help="Delphes files.")],
    out: Annotated[Path, typer.Option(help="A new ROOT file.")] = Path("scores.root"),
    unseen: Annotated[
        bool, typer.Option("--unseen", help="The model was not trained on these events.")
    ] = False,
    mass: Annotated[
        float | None, typer.Option(min=1, max=1e5, help="In GeV, for the scalar's tagger.")
    ] = None,
    threads: Threads = None,
) -> None:
    """Score the events of Delphes files that are in the model's signal regions."""
    from fourtop.applying import score_files

    read, selected, scored = score_files(model, files, out, unseen, _count_threads(threads), mass)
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
    from fourtop.applying import export_onnx

    out = out or model.with_suffix(".onnx")
    export_onnx(model, out)
    print(f"Wrote {out}.")


@app.command()
def workspace(
    likelihood: Annotated[Path, typer.Argument(help="A file from a run's likelihoods/.")],
    out: Annotated[Path, typer.Option(help="A new folder.")] = Path("workspace"),
    at: Annotated[list[str] | None, typer.Option(help="Such as ctt=1.5; once for each.")] = None,
    luminosity: Annotated[
        float | None, typer.Option(help="In fb⁻¹.", show_default="the run's first")
    ] = None,
    observed: Annotated[bool, typer.Option("--observed", help="With the run's data.")] = False,
) -> None:
    """Export a likelihood for RooFit, pyhf and Combine, at any coefficients and luminosity."""
    from fourtop.exports.files import export_again

    if luminosity is not None and not 0 < luminosity <= 100_000:
        raise ConfigError(f"--luminosity: must be above 0 and at most 100000, not {luminosity:g}")
    export_again(likelihood, out, _point(at or []), luminosity, observed)
    print(f"Wrote {out}.")


def _point(assignments: list[str]) -> Point:
    point: dict[Coefficient, float] = {}
    for assignment in assignments:
        name, _, value = (part.strip() for part in assignment.partition("="))
        coefficient = next((known for known in COEFFICIENTS if known == name), None)
        if coefficient is None or coefficient in point:
            raise ConfigError(f"--at {assignment}: name one of {', '.join(COEFFICIENTS)}, once")
        try:
            point[coefficient] = float(value)
        except ValueError:
            point[coefficient] = math.nan
        if not abs(point[coefficient]) <= 1000:
            raise ConfigError(f"--at {assignment}: needs a number within ±1000, as in {name}=1.5")
    return {name: value for name, value in point.items() if value}


@app.command()
def cutflow(
    files: Annotated[list[Path], typer.Argument(help="Delphes files, counted together.")],
    selection: Annotated[SelectionName, typer.Option(help="The regions.")] = SelectionName.CMS,
    btag_bit: Annotated[int, typer.Option(min=0, max=31, help="The bit of Jet.BTag.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    threads: Threads = None,
) -> None:
    """Count the events that pass each cut. Needs no analysis file."""
    from fourtop import progress
    from fourtop.config import Cuts
    from fourtop.report import terminal
    from fourtop.selection.event_loop import count_events

    regions = Cuts(name=selection.value, btag_bit=btag_bit).selection()
    with progress.bar("cutflow", transient=True) as report:
        flow = count_events(files, regions, _count_threads(threads), report)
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


def main() -> None:
    # A batch system's signal then also stops the generators and clears their scratch folders.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="fourtop")
    except FourtopError as error:
        sys.exit("\n".join(f"error: {line}" for line in str(error).splitlines()))
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
