"""Files of each released format, from a run on random events, must keep opening."""

from pathlib import Path

import numpy as np
import pytest

from fourtop.report import plots, tables
from fourtop.selection.events_file import EventsFile
from fourtop.training.bundle import Bundle
from fourtop.training.scores import Scores

pytestmark = pytest.mark.parametrize(
    "folder", sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda p: p.name
)


def test_a_stored_model_gives_stored_events_their_stored_scores(folder):
    events = EventsFile(folder / "events.root").events()
    events = events.take(np.argsort(events.keys))
    rows = Scores.load(folder / "scores.root").samples["signal"]
    assert np.array_equal(events.keys, rows["key"])
    np.testing.assert_allclose(
        Bundle.load(folder / "model.safetensors").score(events), rows["score"], atol=1e-5
    )


def test_stored_results_print_and_plot(folder, tmp_path, capsys):
    tables.print_results(folder / "results.json")
    assert "Z, profiled" in capsys.readouterr().out
    plots.draw(folder, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == set(plots.file_names(["hgnn"], False))
