"""Runs the ROOT macros on a run's folder."""

from collections.abc import Iterable
from pathlib import Path

from fourtop import progress
from fourtop.selection.inputs import name_for_root

MACROS = Path(__file__).parents[1] / "macros"
_NAMES = "roc", "scores", "scan"


def file_names(taggers: Iterable[str], with_scans: bool) -> list[str]:
    """What the macros write."""
    kinds = ["scores", "scan"] if with_scans else ["scores"]
    stems = ["roc", *(f"{kind}_{tagger}" for kind in kinds for tagger in taggers)]
    return [f"{stem}.{suffix}" for stem in stems for suffix in ("pdf", "png")]


def draw(run: Path, target: Path, report: progress.Report = progress.ignore) -> None:
    from fourtop.pyroot import ROOT

    ROOT.gROOT.SetBatch(True)
    for i, name in enumerate(_NAMES):
        ROOT.gInterpreter.Declare(f'#include "{MACROS / name}.C"')
        # The folders go in as arguments, never as text for the interpreter.
        getattr(ROOT, name)(name_for_root(run), name_for_root(target))
        report((i + 1) / len(_NAMES))
