"""Imports follow the data flow, and what is said twice for packaging agrees."""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import yaml

SOURCE = Path(__file__).parents[1]
PACKAGE = SOURCE / "python" / "fourtop"
# A part may import only those of earlier rows.
ORDER = [
    "errors interrupts layout progress ragged code_versions _core _root",
    "theory formats pyroot root_build run_folder",
    "catalogue",
    "config cluster",
    "constraints selection",
    "nn root_objects consistency",
    "training analysis_file",
    "inference simulation rdataframe applying",
    "exports figures",
    "new_physics",
    "results report",
    "fit_stage",
    "pipeline",
    "cli",
    "__main__ __init__",
]
RANKS = {name: rank for rank, row in enumerate(ORDER) for name in row.split()}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "fourtop":
            yield from node.module.split(".")[1:2] or [alias.name for alias in node.names]


def test_imports_point_up_the_data_flow():
    backward = {
        f"{path.relative_to(PACKAGE)} imports {other}"
        for path in PACKAGE.rglob("*.py")
        for part in [path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
        for other in imported_parts(path)
        if other != part and RANKS[other] >= RANKS[part]
    }
    assert sorted(backward) == []


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "fourtop", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imported
    assert not re.search(r"\| +(numpy|torch|ROOT|pydantic)$", imported, re.MULTILINE)


def test_the_recipe_and_the_citation_follow_pyproject():
    project = tomllib.loads((SOURCE / "pyproject.toml").read_text())["project"]
    recipe, citation = (
        yaml.safe_load((SOURCE / name).read_text())
        for name in ("conda/recipe.yaml", "CITATION.cff")
    )
    assert recipe["package"]["version"] == citation["version"] == project["version"]
    listed = {re.sub(r"^py-|^py(?=torch)| ", "", line) for line in recipe["requirements"]["run"]}
    assert set(project["dependencies"]) <= listed
