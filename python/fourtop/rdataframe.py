"""A trained H-GNN in your own RDataFrame. Needs ROOT, and no torch."""

import functools
from pathlib import Path
from typing import Any

from fourtop.errors import DataError
from fourtop.pyroot import ROOT

_PACKAGE = Path(__file__).parent
HEADER = _PACKAGE / "include" / "fourtop" / "tagger.hpp"
LIBRARY = _PACKAGE / "libfourtop_tagger.so"


@functools.cache
def _compiled() -> Any:
    ROOT.gSystem.Load(str(LIBRARY))
    ROOT.gInterpreter.Declare(f'#include "{HEADER}"')
    return ROOT.fourtop


def define_score(frame: Any, name: str, model: Path | str) -> Any:
    """The frame, over Delphes trees, with the score as a column; NaN outside the regions."""
    try:
        return _compiled().define_score(ROOT.RDF.AsRNode(frame), name, str(model))
    except ROOT.std.runtime_error as error:
        raise DataError(str(error.what())) from None
