"""Loads cpp/dataframe into PyROOT."""

import functools
from pathlib import Path
from typing import Any

from fourtop.runtime.pyroot import ROOT
from fourtop.runtime.root_build import load_root_libraries

_PACKAGE = Path(__file__).parents[1]


@functools.cache
def library() -> Any:
    """The C++ namespace fourtop."""
    load_root_libraries("an RDataFrame")
    ROOT.gSystem.Load(str(_PACKAGE / "libfourtop_dataframe.so"))
    ROOT.gInterpreter.AddIncludePath(str(_PACKAGE / "include"))
    ROOT.gInterpreter.Declare("#include <fourtop/dataframe.hpp>")
    return ROOT.fourtop
