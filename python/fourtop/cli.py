"""The command line. Heavy imports wait until a command needs them."""

import enum
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from fourtop.errors import FolderError, FourtopError

app = typer.Typer(
    help="From Delphes trees to four-top SMEFT limits.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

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
    def command(
        analysis: Annotated[Path, typer.Argument(help="The analysis file, in TOML.")],
        out: Annotated[Path, typer.Option(help="The folder for all outputs.")] = Path("out"),
        threads: Threads = None,
    ) -> None:
        from fourtop import analysis_file, pipeline
        from fourtop.report import tables

        file = analysis_file.load(analysis)
        stages = pipeline.STAGES if name == "run" else [name]
        pipeline.Pipeline(file, out, stages, _count_threads(threads)).run()
        if "fit" in stages:
            tables.print_results(out / pipeline.RESULTS)


_add_stage_command("run", "Run the whole analysis, redoing only what has changed.")
_add_stage_command("select", "Read the Delphes trees and write the events files.")
_add_stage_command("train", "Train the taggers and score every event.")
_add_stage_command("fit", "Fit the likelihood and write results.json.")
_add_stage_command("plot", "Draw the plots.")


@app.command()
def cutflow(
    files: Annotated[list[Path], typer.Argument(help="Delphes files, counted together.")],
    selection: Annotated[SelectionName, typer.Option(help="The regions.")] = SelectionName.CMS,
    btag_bit: Annotated[int, typer.Option(min=0, max=31, help="The bit of Jet.BTag.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    threads: Threads = None,
) -> None:
    """Count the events that pass each cut. Needs no analysis file."""
    from fourtop import _core, progress
    from fourtop.config import Cuts
    from fourtop.report import tables
    from fourtop.selection.event_loop import count_events

    if selection is SelectionName.CMS:
        regions = Cuts(btag_bit=btag_bit).selection()
    else:
        regions = _core.Selection.bsm(btag_bit)
    with progress.bar("cutflow", transient=True) as report:
        flow = count_events(files, regions, _count_threads(threads), report)
    if as_json:
        print(json.dumps(flow.to_json()))
    else:
        tables.print_cutflow(flow)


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
    try:
        app(prog_name="fourtop")
    except FourtopError as error:
        sys.exit("\n".join(f"error: {line}" for line in str(error).splitlines()))
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
