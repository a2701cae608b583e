import pytest

from fourtop.config import Analysis, Cuts
from fourtop.selection.event_loop import write_events
from fourtop.selection.samples import load_samples
from support import delphes


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """Settings for a quick training, and samples that differ in their number of jets."""
    folder = tmp_path_factory.mktemp("toy")
    samples, paths = {}, {}
    for seed, (role, jets) in enumerate([("signal", 10), ("background", 6)]):
        source = delphes.write(folder / f"{role}.root", delphes.random_events(3000, seed, jets))
        paths[role] = folder / f"{role}-events.root"
        write_events([source], Cuts(), paths[role])
        samples[role] = {"role": role, "files": [source.name], "cross_section": 1.0}
    settings = {
        "samples": samples,
        "network": {"width": 16, "depth": 1, "members": 1},
        "training": {"epochs": 6, "batch_size": 32, "learning_rate": 3e-3},
    }
    return settings, load_samples(Analysis(**settings), paths)
