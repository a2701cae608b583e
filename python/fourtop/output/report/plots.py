"""Runs the ROOT macros on a run's folder."""

from pathlib import Path

from fourtop.errors import DataError
from fourtop.runtime import progress
from fourtop.runtime.pyroot import ROOT
from fourtop.storage.inputs import name_for_root

MACROS = Path(__file__).parents[2] / "macros"
_ENDINGS = {".pdf": b"%%EOF", ".png": b"IEND"}


def draw(run: Path, target: Path, report: progress.Report = progress.ignore) -> None:
    ROOT.gROOT.SetBatch(True)
    macros = sorted(MACROS.glob("*.C"))
    for index, macro in enumerate(macros):
        ROOT.gInterpreter.Declare(f'#include "{macro}"')
        # The folders go in as arguments, never as text for the interpreter.
        getattr(ROOT, macro.stem)(name_for_root(run), name_for_root(target))
        report((index + 1) / len(macros))
    # ROOT does not say when it could write only a part of a picture.
    for path in target.glob("*.p[dn][fg]"):
        pair = (path.with_suffix(suffix) for suffix in _ENDINGS)
        if not all(p.exists() and _ENDINGS[p.suffix] in p.read_bytes()[-16:] for p in pair):
            raise DataError(
                f"{path.stem}: the plot cannot be written in {target}; is the disk full?"
            )
