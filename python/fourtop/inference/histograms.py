"""Writes histograms.root, which is all that the plotting macros read."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourtop import formats
from fourtop.errors import DataError
from fourtop.inference.measurement import Measurement, luminosity_key
from fourtop.inference.scored import ScoredSample
from fourtop.pyroot import ROOT
from fourtop.selection.inputs import name_for_root
from fourtop.training.metrics import Ranking

_SCORE_BINS = 20
_ROC_POINTS = 500


def write_histograms(path: Path, luminosity: float, taggers: dict[str, Measurement]) -> None:
    objects = {"metadata": ROOT.TObjString(formats.dumps("histograms", {}))}
    objects["luminosity"] = ROOT.TObjString(luminosity_key(luminosity))
    for tagger, measured in taggers.items():
        labelled = [sample for sample in measured.samples if sample.role != "morphing"]
        training = measured.scores.training
        title = f"AUC {training['auc']:.3f} #pm {training['auc_error']:.3f}"
        objects[f"roc/{tagger}"] = _graph(title, *_roc(labelled))
        for sample in labelled:
            objects[f"scores/{tagger}/{sample.role}/{sample.name}"] = _scores(sample, luminosity)
        for at, outcome in measured.outcomes.items():
            for coefficient, limit in outcome.limits.items():
                curve = limit.curve if limit.intervals is not None else ([], [])
                objects[f"scan/{tagger}/{coefficient}/{luminosity_key(at)}"] = _graph("", *curve)

    with ROOT.TDirectory.TContext(), ROOT.TFile.Open(name_for_root(path), "RECREATE") as file:
        for place, content in objects.items():
            folder, _, name = place.rpartition("/")
            if folder and not file.GetDirectory(folder):
                file.mkdir(folder, "", True)
            file.GetDirectory(folder).WriteTObject(content, name)
        file.Close()
        if file.TestBit(ROOT.TFile.kWriteError):
            raise DataError(f"{path}: cannot be written; is the disk full?")


def _graph(title: str, x: ArrayLike, y: ArrayLike) -> Any:
    graph = ROOT.TGraph()
    graph.SetTitle(title)
    for point in zip(np.asarray(x), np.asarray(y), strict=True):
        graph.AddPoint(*point)
    return graph


def _roc(samples: list[ScoredSample]) -> tuple[ArrayLike, ArrayLike]:
    is_signal = np.concatenate([np.full(len(s.scores), s.role == "signal") for s in samples])
    ranking = Ranking(np.concatenate([sample.scores for sample in samples]), is_signal)
    signal, background = ranking.roc(np.concatenate([sample.weights for sample in samples]))
    kept = np.unique(np.linspace(0, len(signal) - 1, _ROC_POINTS).round().astype(int))
    return background[kept], signal[kept]


def _scores(sample: ScoredSample, luminosity: float) -> Any:
    with ROOT.TDirectory.TContext(ROOT.nullptr):
        histogram = ROOT.TH1D(sample.name, sample.name, _SCORE_BINS, 0, 1)
    histogram.Sumw2()
    if len(sample.scores):
        below_overflow = np.minimum(sample.scores, 1 - 1e-9)
        histogram.FillN(len(below_overflow), below_overflow, luminosity * sample.weights)
    return histogram
