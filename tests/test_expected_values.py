"""Against a separate implementation, on the full samples. Skipped where they are absent."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

import fourtop.example
from fourtop import _core
from fourtop.config import Cuts, analysis_file
from fourtop.errors import DataError
from fourtop.inference.strength import fit_strength
from fourtop.inference.templates import Component, Templates
from fourtop.nn import Hypergraphs
from fourtop.selection.event_loop import count_events, write_events
from fourtop.selection.events_file import EventsFile
from fourtop.selection.samples import load_samples
from support import physics
from support import templates as models


def counts(path, threads):
    flows = [
        count_events([path], s, threads) for s in (Cuts().selection(), Cuts(name="bsm").selection())
    ]
    regions = {name: row.events for flow in flows for name, row in flow.regions.items()}
    return {"events": flows[0].events, "regions": regions}


def select(path, folder, threads):
    file = analysis_file.load(path)
    paths = {name: folder / f"{name}.root" for name in file.analysis().samples}
    for name, target in paths.items():
        write_events(file.files(name), Cuts(), target, threads)
    return file.analysis(), paths, {s.name: s for s in load_samples(file.analysis(), paths)}


@pytest.fixture(scope="module", params=[1, 2])
def threads(request):
    return request.param


@pytest.fixture(scope="module")
def selected(shared, threads, tmp_path_factory):
    return select(shared / "samples/analysis.toml", tmp_path_factory.mktemp("events"), threads)


def test_counts(shared, expected, threads):
    for name, wanted in expected["counts"].items():
        assert counts(shared / "samples" / name, threads) == wanted


def test_yields_and_hyperedges(selected, expected, threads):
    torch.set_num_threads(threads)
    for name, sample in selected[2].items():
        assert 140 * sample.weights.sum() == pytest.approx(expected["yields_140"][name], 1e-6)
        assert len(Hypergraphs.build(sample.events).edge_sizes) == expected["hyperedges"][name]


def test_listed_events(selected, expected, threads):
    torch.set_num_threads(threads)
    file, selection = EventsFile(selected[1]["tttt"]), Cuts().selection()
    graphs, summary = Hypergraphs.build(file.events()), _core.summarise(file.events(), selection)
    for event in expected["events"]:
        row = file.column("entry").tolist().index(event["entry"])
        assert Cuts().region_names[summary["region"][row]] == event["region"]
        wanted = physics.describe(
            [node["features"] for node in event["nodes"]],
            [edge["nodes"] for edge in event["edges"]],
            [edge["features"] for edge in event["edges"]],
        )
        physics.assert_same_hypergraph(physics.describe_built(graphs, row), wanted)


def test_morphing_predicts_the_two_spare_points(selected):
    points, weights = selected[0].samples["tttt_eft"].weights, selected[2]["tttt_eft"].point_weights
    for spare in (-2, -1):
        predicted = weights[:, :-2] @ models.morphing(points[:-2]).mixture(points[spare])
        assert predicted.sum() == pytest.approx(weights[:, spare].sum(), 1e-3)


def test_the_fit(expected):
    check = expected["fit_check"]
    signal, linear, quadratic = (
        np.array(check[k]) for k in ("signal", "ctt_linear", "ctt_quadratic")
    )
    variances = [np.array(check["background_variance"])] + [0 * signal] * 100
    parts = []
    for part, variance in zip(check["backgrounds"], variances, strict=False):
        tails = {tail: 1.5 for tail in ("three_b", "seven_jets") if part[tail]}
        factors = {"luminosity": 1.02, part["sample"]: 1.5} | tails
        parts.append(Component("", part["sample"], np.array([part["bins"]]), variance, factors))
    standard = Component(
        "", "signal", signal[None], 0 * signal, {"luminosity": 1.02, "signal": 1.2}
    )
    at_points = np.array([[signal + c * linear + c * c * quadratic] for c in (0, 1, -1)])
    templates = models.responding(
        Templates([standard], parts), [{"ctt": c} for c in (0, 1, -1)], at_points, standard.factors
    )
    significance = fit_strength(templates, 140, None).significance
    assert significance == pytest.approx(check["significance_140"], 1e-3)
    limit = models.wilks_limit(models.likelihood(templates, ["ctt"]))
    assert limit.ends == pytest.approx(check["limits_140"]["ctt"], 1e-3)


def test_the_bundled_events_lose_nothing(selected, tmp_path, threads):
    bundled = select(Path(fourtop.example.__path__[0]) / "analysis.toml", tmp_path, threads)[2]
    for name, sample in selected[2].items():
        np.testing.assert_equal(vars(bundled[name].events), vars(sample.events))
        np.testing.assert_equal(bundled[name].weights, sample.weights)
        np.testing.assert_equal(bundled[name].point_weights, sample.point_weights)


def test_awkward_files(shared, threads, capfd):
    inputs = shared / "inputs"
    for name, wanted in json.loads((inputs / "expected.json").read_text()).items():
        assert counts(inputs / name, threads) == wanted
    signed = count_events([inputs / "signed_weights.root"], Cuts().selection(), threads)
    passing = sum(row.sum_of_weights for row in signed.regions.values())
    assert passing / signed.sum_of_weights == pytest.approx(7 / 30)
    bit_one = count_events([inputs / "three_btag_bits.root"], Cuts(btag_bit=1).selection(), threads)
    assert [row.events for row in bit_one.regions.values()] == [20, 11, 1]
    for name, message in [("truncated", "damaged or unfinished"), ("no_jets", "lacks Jet.PT")]:
        with pytest.raises(DataError, match=f"{name}.root: .*{message}"):
            counts(inputs / f"{name}.root", threads)
    assert capfd.readouterr() == ("", "")


def test_an_unslimmed_file_gives_the_four_top_mass(shared, tmp_path):
    write_events([shared / "inputs/stock_cms.root"], Cuts(), tmp_path / "events.root")
    masses = EventsFile(tmp_path / "events.root").column("four_top_mass")
    assert len(masses) > 0
    assert np.all((masses > 4 * 160) & (masses < 13_000))
