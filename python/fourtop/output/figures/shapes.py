"""The shapes of the selected events, before any tagger, for histograms.root."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fourtop.config import Analysis
from fourtop.hypotheses.search import ALL_REGIONS
from fourtop.output.root_objects import filled, histogram_2d
from fourtop.selection.observables import evaluate
from fourtop.selection.samples import SelectedSample

_BUILT_IN = {
    "ht": ("H_{T} [GeV]", np.linspace(0, 2000, 21)),
    "total_mass": ("Mass of all objects [GeV]", np.linspace(0, 4000, 21)),
    "n_jets": ("Jets", np.arange(0.5, 14)),
    "n_b_jets": ("b jets", np.arange(0.5, 6)),
    "met": ("MET [GeV]", np.linspace(0, 500, 21)),
    "lepton1_pt": ("p_{T} of the leading lepton [GeV]", np.linspace(0, 400, 21)),
}
_SHAPE_EVENTS_MIN = 30
_PLANE = "ht", "total_mass"


def shapes(analysis: Analysis, samples: list[SelectedSample]) -> Iterator[tuple[str, Any]]:
    """In each channel and control region. The user's observables are in expected events too."""
    expected = [sample for sample in samples if sample.is_expected]
    own_values = {
        (sample.name, name): evaluate(name, observable, sample.events, analysis.selection)
        for sample in expected
        for name, observable in analysis.observables.items()
        if len(sample.events)
    }
    cuts = analysis.selection
    parts = {name: [name] for name in analysis.channels} or {ALL_REGIONS: cuts.signal_regions}
    for channel, names in (parts | {name: [name] for name in cuts.control_regions}).items():
        regions = list(map(cuts.region_names.index, names))
        weights = {s.name: s.weights * np.isin(s.summary["region"], regions) for s in expected}
        for sample in (sample for sample in expected if weights[sample.name].sum() > 0):
            shares = weights[sample.name] / weights[sample.name].sum()
            has_shape = np.count_nonzero(shares) >= _SHAPE_EVENTS_MIN
            for name, (title, edges) in _BUILT_IN.items() if has_shape else ():
                place = f"shapes/{channel}/{name}/{sample.role}/{sample.name}"
                yield place, filled(title, sample.summary[name], shares, edges)
            for name, observable in analysis.observables.items():
                title, values = (
                    (observable.title or name).replace(";", ","),
                    own_values[sample.name, name],
                )
                edges = np.linspace(observable.range[0], observable.range[1], observable.bins + 1)
                if has_shape:
                    place = f"shapes/{channel}/own {name}/{sample.role}/{sample.name}"
                    yield place, filled(title, values, shares, edges)
                counts = analysis.luminosities[0] * weights[sample.name]
                yield f"own/{channel}/{name}/{sample.name}", filled(title, values, counts, edges)
        for role in ("signal", "background") if channel not in cuts.control_regions else ():
            own = [sample for sample in expected if sample.role == role]
            titles, axes = zip(*(_BUILT_IN[name] for name in _PLANE), strict=True)
            x, y = (
                np.concatenate([sample.summary[name] for sample in own]).clip(max=edges[-1])
                for name, edges in zip(_PLANE, axes, strict=True)
            )
            shares = np.concatenate([weights[sample.name] for sample in own])
            contents = np.histogram2d(x, y, axes, weights=shares / shares.sum())[0]
            yield (
                f"planes/{channel}/{role}",
                histogram_2d(";".join([role, *titles]), contents, *axes),
            )
