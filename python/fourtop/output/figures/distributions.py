"""The objects of histograms.root that come from events, and not from a fit."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourtop import _core
from fourtop.config import Analysis
from fourtop.hypotheses.measurement import Measurement
from fourtop.inference.scored import pooled
from fourtop.output.figures.roc import Roc
from fourtop.output.root_objects import filled, graph, histogram
from fourtop.selection.samples import SelectedSample
from fourtop.theory.coefficients import PARAMETERS, Point, coefficients_in
from fourtop.theory.morphing import Morphing
from fourtop.training.scores import Scores

Floats = NDArray[np.float64]
Objects = Iterator[tuple[str, Any]]

_SCORE_EDGES = np.linspace(0, 1, 21)
_OBSERVABLE_EDGES = {
    "jet1_pt": np.linspace(0, 1000, 11),
    "lepton1_pt": np.linspace(0, 500, 11),
    "lepton_share": np.linspace(0, 0.5, 11),
    "jet_lepton_distance": np.linspace(0, 5, 11),
}
_BENCHMARKS: list[Point] = [{"ctt": 2}, {"cQt1": 3}, {"ctHRe": -15}]
_NODE_KINDS = "b jet", "light jet", "electron", "muon", "MET"
_PT_SHARE, _ETA, _PHI, _KIND = 0, 1, 2, slice(5, 10)


def of_scores(tagger: str, measured: Measurement, luminosity: float) -> Objects:
    training = measured.scores.training
    both = [pooled(measured.samples, role) for role in ("signal", "background")]
    if not training.get("channels"):
        yield f"roc/{tagger}", Roc(*both).graph(training)
    for index, (name, auc) in enumerate(training.get("channels", {}).items()):
        yield (
            f"roc_panels/channels/{name}/{tagger}",
            Roc(*(s.in_channel(index) for s in both)).graph(auc),
        )
    for sample in measured.samples:
        if sample.role not in PARAMETERS:
            role = "signal" if sample.role == "signal" else "background"
            counts = filled(sample.name, sample.scores, luminosity * sample.weights, _SCORE_EDGES)
            yield f"scores/{tagger}/{role}/{sample.name}", counts
    for events, shapes in training["score_shapes"].items():
        for role, (shares, errors) in shapes.items():
            edges = np.linspace(0, 1, len(shares) + 1)
            yield f"overtraining/{tagger}/{events}/{role}", histogram(role, shares, errors, edges)


def of_observables(tagger: str, measured: Measurement) -> Objects:
    """Shapes of the events that the paper's method takes."""
    threshold = 0.5 if measured.paper_threshold is None else measured.paper_threshold
    yield f"observables/{tagger}/threshold", f"{threshold:g}"
    signal = pooled(measured.samples, "signal")
    curves = {"signal/SM four tops": (signal, signal.weights)}
    curves |= {
        f"background/{s.name}": (s, s.weights) for s in measured.samples if s.role == "background"
    }
    for sample in (sample for sample in measured.samples if sample.role == "morphing"):
        morphing = Morphing(measured.templates.points)
        for point in (
            point for point in _BENCHMARKS if morphing.determines(coefficients_in(point))
        ):
            ((coefficient, value),) = point.items()
            weights = sample.point_weights @ morphing.mixture(point)
            curves[f"benchmark/{coefficient} = {value}"] = sample, weights
    for label, (sample, weights) in curves.items():
        tagged = weights * (sample.scores > threshold)
        for name, edges in _OBSERVABLE_EDGES.items() if tagged.sum() > 0 else ():
            shape = filled(name, sample.summary[name], tagged / tagged.sum(), edges)
            yield f"observables/{tagger}/{name}/{label}", shape


def event_display(analysis: Analysis, samples: list[SelectedSample], scores: Scores) -> Objects:
    """The paper's hypergraph of a signal event of median score, in η and φ."""
    sample = max((s for s in samples if s.role == "signal"), key=lambda s: len(s.events))
    scored = scores.samples[sample.name]["score"]
    row = np.argsort(scored)[[np.isfinite(scored).sum() // 2]]
    radii = analysis.hypergraph.pair_radius, analysis.hypergraph.triplet_radius
    *_, nodes, _, sizes, members = _core.build_hypergraphs(
        sample.events.take(row), analysis.selection.selection(), *radii, False, 1
    )
    yield "event/score", f"{scored[row[0]]:.2f}"
    for index, node in enumerate(nodes):
        title = f"{node[_PT_SHARE] * sample.summary['ht'][row[0]]:.0f}"
        kind = _NODE_KINDS[node[_KIND].argmax()]
        yield f"event/nodes/{kind}/{index}", graph(node[[_ETA]], node[[_PHI]], title)
    for index, edge in enumerate(np.split(members, np.cumsum(sizes))[:-1]):
        has_met = len(nodes) - 1 in edge
        kind = "leptonic top" if has_met else "hadronic top" if len(edge) == 3 else "pair"
        yield f"event/edges/{kind}/{index}", graph(nodes[edge, _ETA], nodes[edge, _PHI])
