"""fourtop, installed away from its source, in an environment over this one's libraries."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.runs import QUICK, results_of

pytestmark = pytest.mark.installs

SOURCE = Path(__file__).parents[1]
PIP = "-m", "pip", "--quiet"
ALONE = "--no-deps", "--no-build-isolation", "-Ccmake.define.FOURTOP_CUDA=OFF"
# With the settings of `make env`, its objects serve for each source that arrives unchanged.
ALONE += "-Cbuild-dir=build/cmake", "-Ccmake.define.FOURTOP_WERROR=ON"
ALONE += (f"-Ccmake.define.FOURTOP_CCACHE={SOURCE / 'build/ccache'}",)


def install(folder, *arguments):
    """Returns a function that runs the new `fourtop`, and the package's folder."""
    subprocess.run(
        [sys.executable, "-m", "venv", "--system-site-packages", folder / "env"], check=True
    )
    python = folder / "env/bin/python"
    subprocess.run([python, *PIP, "install", "--ignore-installed", *ALONE, *arguments], check=True)

    def fourtop(*arguments, fails=False):
        command = [folder / "env/bin/fourtop", *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert (done.returncode != 0) == fails, done.stderr
        assert "Traceback" not in done.stderr
        return done

    (package,) = folder.glob("env/lib/*/site-packages/fourtop")
    assert str(package) in fourtop("env").stdout
    fourtop("init", ".")
    with (folder / "analysis.toml").open("a") as file:
        file.write(QUICK)
    return fourtop, package


def test_a_wheel_built_from_the_sdist(tmp_path, quick_run):
    build = f"from scikit_build_core.build import build_sdist; build_sdist({str(tmp_path)!r})"
    subprocess.run([sys.executable, "-c", build], cwd=SOURCE, check=True)
    (sdist,) = tmp_path.glob("*.tar.gz")
    assert sdist.stat().st_size < 10e6
    subprocess.run([sys.executable, *PIP, "wheel", *ALONE, "-w", tmp_path, sdist], check=True)
    fourtop, package = install(tmp_path, *tmp_path.glob("*.whl"))
    fourtop("run", "analysis.toml")
    assert results_of(tmp_path / "out")["taggers"] == results_of(quick_run / "out")["taggers"]

    (package / "root_version.txt").write_text("6.30.04")
    assert "built for ROOT 6.30.04" in fourtop("cutflow", "ttH.root", fails=True).stderr


@pytest.mark.skipif(not (SOURCE / ".git").exists(), reason="needs a clone")
def test_from_a_git_address_without_root(tmp_path, quick_run):
    no_root = "-Ccmake.define.CMAKE_DISABLE_FIND_PACKAGE_ROOT=ON"
    fourtop, _ = install(tmp_path, no_root, f"git+file://{SOURCE}")
    assert (
        "needs ROOT (this fourtop was built without"
        in fourtop("run", "analysis.toml", fails=True).stderr
    )
    for name in ("events", "stamps"):
        shutil.copytree(quick_run / "out" / name, tmp_path / "out" / name, dirs_exist_ok=True)
    for path in tmp_path.glob("*.root"):
        path.unlink()
    fourtop("train", "analysis.toml")
    assert json.loads((tmp_path / "out/times/hgnn.json").read_text())["seconds"] > 0
