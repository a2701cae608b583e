"""A trained H-GNN gives torch's scores in `fourtop score`, in an RDataFrame and in ONNX."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
import uproot

from fourtop.config import Analysis, Cuts
from fourtop.errors import DataError, FolderError
from fourtop.pipeline.applying import export_onnx, score_files
from fourtop.selection.event_loop import write_events
from fourtop.selection.events_file import EventsFile
from fourtop.taggers.cross_fit import train_tagger
from fourtop.training import folds
from fourtop.training.bundle import Bundle
from support import delphes, physics

EVENTS = delphes.random_events(1500, seed=11, jets=7) + delphes.random_events(30, seed=12, jets=30)
SELECTED = np.flatnonzero([physics.cms_region(event) is not None for event in EVENTS])
CASES = {
    "hgnn": ("hgnn", {"network": {"width": 32, "depth": 2, "members": 2}}),
    "paper": ("hgnn-paper", {"hypergraph": {"pair_radius": 0.6}}),
    "holdout": ("hgnn", {"split": {"method": "holdout", "test_share": 0.3}}),
}
OLD_MODEL = Path(__file__).parents[1] / "stored" / "v1" / "model.safetensors"
DEFINE = """
import json, sys
sys.modules["torch"] = None
from fourtop.errors import DataError
from fourtop.rdataframe import ROOT, define_score
ROOT.EnableImplicitMT(2)
source, *models = sys.argv[1:]
frame, outcomes = ROOT.RDataFrame("Delphes", source).Define("met", "MissingET.MET[0]"), {}
for i, model in enumerate(models):
    try:
        frame, outcomes[model] = define_score(frame, f"s{i}", model), f"s{i}"
    except DataError as error:
        outcomes[model] = str(error)
columns = frame.AsNumpy(["met", *(n for n in outcomes.values() if frame.HasColumn(n))])
columns = {name: column[columns["met"].argsort()].tolist() for name, column in columns.items()}
print(json.dumps({model: columns.get(name, name) for model, name in outcomes.items()}))
"""


@pytest.fixture(scope="module")
def folder(toy, tmp_path_factory):
    """A model of each case, and events that none has seen."""
    folder = tmp_path_factory.mktemp("elsewhere")
    for name, (tagger, tables) in (CASES | {"bdt": ("bdt", {"split": {"folds": 2}})}).items():
        analysis = Analysis(**toy[0] | tables | {"tuning": {"bdt": {"epochs": 3}}})
        train_tagger(analysis, tagger, toy[1], 1)[0].save(folder / name)
    write_events([delphes.write(folder / "new.root", EVENTS, basket=100)], Cuts(), folder / "e")
    return folder


@pytest.fixture(scope="module")
def events(folder):
    """The selected ones, in the order of their file."""
    stored = EventsFile(folder / "e")
    entries = stored.column("entry").tolist()
    return stored.events().take(np.array([entries.index(entry) for entry in SELECTED]))


@torch.no_grad()
def torch_scores(path, events):
    bundle = Bundle.load(path)
    batch = bundle.design.inputs(events).batch(np.arange(len(events)))
    fold = folds.fold_of(events.keys, bundle.design.split)
    scores = np.full(len(events), np.nan)
    for index in set(fold) - {folds.UNSCORED}:
        logits = torch.stack([model(*batch) for model in bundle.members(index)]).mean(0)
        scores[fold == index] = logits.sigmoid().numpy()[fold == index]
    assert np.nanstd(scores) > 0.01
    return scores


def test_score_writes_the_selected_events_and_overwrites_nothing(folder, events, fourtop, tmp_path):
    arguments = "score", folder / "hgnn", folder / "new.root", "--out", tmp_path / "scores.root"
    assert f"{len(SELECTED)} of 1,530 events" in fourtop(*arguments).stdout
    with uproot.open(tmp_path / "scores.root") as file:
        rows = file["Scores"].arrays(library="np")
    assert rows["entry"].tolist() == SELECTED.tolist()
    np.testing.assert_allclose(rows["score"], torch_scores(folder / "hgnn", events), atol=1e-5)
    with pytest.raises(FolderError, match="exists already"):
        score_files(folder / "hgnn", [folder / "new.root"], tmp_path / "scores.root", False, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["scores.root"]


@pytest.mark.parametrize("model", ["hgnn", "bdt"])
def test_a_file_with_no_selected_event_gets_no_rows(folder, tmp_path, model):
    source = delphes.write(tmp_path / "in.root", [delphes.event()])
    assert score_files(folder / model, [source], tmp_path / "out.root", False, 1) == (1, 0, 0)


def test_a_holdout_scores_all_events_only_if_they_are_said_to_be_new(folder, tmp_path):
    some, every = (
        score_files(folder / "holdout", [folder / "new.root"], tmp_path / str(unseen), unseen, 1)[2]
        for unseen in (False, True)
    )
    assert 0 < some < every / 2 < every == len(SELECTED)


@pytest.fixture(scope="module")
def defined(folder):
    """By the model's name: the column, in order of MET, or the error."""
    (folder / "cut").write_bytes((folder / "hgnn").read_bytes()[:-40])
    models = [*CASES, "bdt", "cut", "absent", "new.root", str(OLD_MODEL)]
    command = [sys.executable, "-c", DEFINE, "new.root", *models]
    return json.loads(
        subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout
    )


@pytest.mark.parametrize("case", [*CASES, OLD_MODEL], ids=[*CASES, "format 1"])
def test_a_define_on_two_threads_without_torch(folder, events, defined, case):
    wanted = np.full(len(EVENTS), np.nan)
    wanted[SELECTED] = torch_scores(folder / case, events)
    order = np.argsort([event["MissingET"][0]["MET"] for event in EVENTS])
    np.testing.assert_allclose(defined[str(case)], wanted[order], atol=1e-5)


def test_a_define_refuses_other_files(defined):
    for name, cause in [
        ("bdt", "is a bdt model"),
        ("cut", "not a whole fourtop model"),
        ("absent", "cannot be opened"),
        ("new.root", "not a fourtop model"),
    ]:
        assert f"{name}: {cause}" in defined[name]


@pytest.mark.parametrize("case", CASES)
def test_onnx_for_a_batch_and_for_single_events(folder, events, case, tmp_path):
    export_onnx(folder / case, tmp_path / "model.onnx")
    onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    design, wanted = Bundle.load(folder / case).design, torch_scores(folder / case, events)
    graphs, fold = design.inputs(events), folds.fold_of(events.keys, design.split)
    for rows in [np.arange(len(events)), *np.arange(0, len(events), 9)[:, None]]:
        batch = graphs.batch(rows)._asdict()
        inputs = {name: tensor.numpy() for name, tensor in batch.items() if name != "n_events"}
        (scores,) = session.run(None, inputs | {"fold": fold[rows]})
        np.testing.assert_allclose(scores, wanted[rows], atol=1e-5)


def test_only_an_hgnn_is_exported(folder):
    with pytest.raises(DataError, match="is a bdt model"):
        export_onnx(folder / "bdt", folder / "bdt.onnx")
