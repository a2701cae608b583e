import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from filelock import FileLock

from fourtop import _core
from fourtop.nn import operators
from support.runs import QUICK

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(autouse=True)
def _seeded():
    threads = torch.get_num_threads()
    torch.manual_seed(0)
    yield
    torch.set_num_threads(threads)


WARPS = ["warps on the host", "cuda"]


def _use_back_end(request, monkeypatch):
    """Yields the device on which tensors meet that back end."""
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    if request.param == "warps on the host":
        monkeypatch.setitem(operators.BACKENDS, "cpu", operators.BACKENDS["cuda"])
    if request.param not in WARPS:
        _core.use_instruction_set(request.param)
    yield "cuda" if request.param == "cuda" else "cpu"
    _core.use_instruction_set(_core.instruction_sets()[0])


instruction_set = pytest.fixture(
    _use_back_end, params=_core.instruction_sets(), name="instruction_set"
)
warps = pytest.fixture(_use_back_end, params=WARPS, name="warps")
back_end = pytest.fixture(_use_back_end, params=_core.instruction_sets() + WARPS, name="back_end")
native = pytest.fixture(_use_back_end, params=[_core.instruction_sets()[0], "cuda"], name="native")


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "samples" / "expected.json").exists():
        pytest.skip("needs the full samples in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def expected(shared):
    return json.loads((shared / "samples" / "expected.json").read_text())


# None in sys.modules would block an import too, but SciPy takes that for an imported torch.
START = """
import sys

class Missing:
    def find_spec(name, *_):
        if name in {}:
            raise ModuleNotFoundError(f"No module named {{name!r}}", name=name)

sys.meta_path.insert(0, Missing)
import fourtop.__main__
"""


@pytest.fixture(scope="session")
def fourtop():
    """Runs the command line. `without` names modules that must not be importable."""

    def run(*arguments, fails=False, without=()):
        command = [sys.executable, "-c", START.format(list(without)), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=2400)
        assert (done.returncode != 0) == fails, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def quick_run(tmp_path_factory, fourtop):
    """Suites that get the same new folder in SHARED_TEST_RUNS make this run only once."""
    folder = Path(os.environ.get("SHARED_TEST_RUNS") or tmp_path_factory.mktemp("runs")) / "quick"
    with FileLock(folder.with_suffix(".lock")):
        if not (finished := folder.with_suffix(".finished")).exists():
            shutil.rmtree(folder, ignore_errors=True)
            fourtop("init", folder)
            with (folder / "analysis.toml").open("a") as file:
                file.write(QUICK)
            fourtop("run", folder / "analysis.toml", "--out", folder / "out", "--threads", 2)
            finished.touch()
    return shutil.copytree(folder, tmp_path_factory.mktemp("quick"), dirs_exist_ok=True)


@pytest.fixture
def quick(quick_run, tmp_path, fourtop):
    """A copy of a finished short run, and a function that runs a command in it."""
    folder = shutil.copytree(quick_run, tmp_path / "copy")

    def run(command, *more, change=("", ""), **options):
        path = folder / "analysis.toml"
        path.write_text(path.read_text().replace(*change))
        return fourtop(command, path, "--out", folder / "out", *more, **options)

    return folder, run
