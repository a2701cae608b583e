import pytest

from fourtop.config import analysis_file
from fourtop.simulation.recipe import make_recipe
from support.simulated import Simulated


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """The tests share their integrations with each other, and not with the user's runs."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder))
        yield folder


@pytest.fixture
def recipe(tmp_path):
    """The recipe of a sample `x` with these keys."""

    def make(keys, name="x"):
        path = tmp_path / "analysis.toml"
        role = "" if "role" in keys else 'role = "background"\n'
        events = "" if keys.startswith(("lhe", "hepmc", "events")) else "events = 100\n"
        path.write_text(f"[samples.{name}]\n{role}{events}{keys}")
        return make_recipe(analysis_file.load(path, is_whole=False), name)

    return make


@pytest.fixture(scope="session")
def simulate(tmp_path_factory, fourtop):
    """Runs `fourtop simulate` on this text, and gives the samples by name."""

    def run(text, folder=None):
        folder = folder or tmp_path_factory.mktemp("simulate")
        (folder / "analysis.toml").write_text(text)
        fourtop("simulate", folder / "analysis.toml", "--out", folder / "out")
        return {path.name: Simulated(path) for path in (folder / "out" / "samples").iterdir()}

    return run
