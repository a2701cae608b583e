"""Runs the ROOT macros on a run's folder."""

from pathlib import Path

from fourtop import progress
from fourtop.pyroot import ROOT
from fourtop.selection.inputs import name_for_root

MACROS = Path(__file__).parents[1] / "macros"


def draw(run: Path, target: Path, report: progress.Report = progress.ignore) -> None:
    ROOT.gROOT.SetBatch(True)
    macros = sorted(MACROS.glob("*.C"))
    for index, macro in enumerate(macros):
        ROOT.gInterpreter.Declare(f'#include "{macro}"')
        # The folders go in as arguments, never as text for the interpreter.
        getattr(ROOT, macro.stem)(name_for_root(run), name_for_root(target))
        report((index + 1) / len(macros))
