"""Numbers as ROOT objects, and those in a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourtop.errors import DataError
from fourtop.runtime.pyroot import ROOT
from fourtop.storage.inputs import name_for_root


def histogram(
    title: str, contents: ArrayLike, errors: ArrayLike | None = None, edges: ArrayLike | None = None
) -> Any:
    """In no directory. By default the bins are numbered from 0, and have no errors."""
    contents = np.asarray(contents, float)
    edges = np.arange(len(contents) + 1.0) if edges is None else np.asarray(edges, float)
    with ROOT.TDirectory.TContext(ROOT.nullptr):
        made = ROOT.TH1D(title, title, len(contents), edges)
    made.SetContent(np.pad(contents, 1))
    made.SetError(np.pad(np.zeros_like(contents) if errors is None else np.asarray(errors), 1))
    return made


def filled(title: str, values: ArrayLike, weights: ArrayLike, edges: ArrayLike) -> Any:
    """The first and the last bin also have what lies beyond them."""
    edges, weights = np.asarray(edges), np.asarray(weights)
    values = np.clip(values, edges[0], edges[-1])
    sums, squares = (np.histogram(values, edges, weights=weights**power)[0] for power in (1, 2))
    return histogram(title, sums, np.sqrt(squares), edges)


def histogram_2d(title: str, contents: ArrayLike, x_edges: ArrayLike, y_edges: ArrayLike) -> Any:
    """In no directory. The first index is x."""
    x, y = np.array(x_edges, float), np.array(y_edges, float)
    with ROOT.TDirectory.TContext(ROOT.nullptr):
        made = ROOT.TH2D(title, title, len(x) - 1, x, len(y) - 1, y)
    made.SetContent(np.pad(np.asarray(contents, float).T, 1).ravel())
    return made


def graph(x: ArrayLike, y: ArrayLike, title: str = "") -> Any:
    x, y = np.array(x, float), np.array(y, float)
    made = ROOT.TGraph(len(x), x, y) if len(x) else ROOT.TGraph()
    made.SetTitle(title)
    return made


def write_objects(path: Path, objects: Mapping[str, Any]) -> None:
    """A name may have folders in it. A string is stored as a TObjString."""
    with ROOT.TDirectory.TContext(), ROOT.TFile.Open(name_for_root(path), "RECREATE") as file:
        for place, content in objects.items():
            folder, _, name = place.rpartition("/")
            if folder and not file.GetDirectory(folder):
                file.mkdir(folder, "", True)
            stored = ROOT.TObjString(content) if isinstance(content, str) else content
            file.GetDirectory(folder).WriteTObject(stored, name)
        file.Close()
        if file.TestBit(ROOT.TFile.kWriteError):
            raise DataError(f"{path}: cannot be written; is the disk full?")
