"""Puts a UFO model where MadGraph can read it: our own, or a copy of the user's."""

import math
import shutil
from pathlib import Path

from fourtop.errors import ConfigError
from fourtop.presets.model import COUPLINGS, EXTENSION, SCALAR_ID
from fourtop.simulation.recipe import SampleRecipe, model_files


def install_model(recipe: SampleRecipe, madgraph: Path, target: Path) -> None:
    if recipe.hard.model is None:
        _extend_standard_model(recipe, madgraph / "models" / "sm", target)
        return
    for file in model_files(recipe):
        copy = target / file.relative_to(recipe.hard.model)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def couplings_in_use(recipe: SampleRecipe) -> set[str]:
    names = {name.lower() for name, value in recipe.hard.parameters.items() if value}
    names |= {name.lower() for name in recipe.hard.varied}
    return {name for name in COUPLINGS if name.lower() in names}


def _extend_standard_model(recipe: SampleRecipe, standard: Path, target: Path) -> None:
    target.mkdir()
    for file in standard.glob("*.py"):
        if file.name not in ("decays.py", "build_restrict.py"):
            shutil.copyfile(file, target / file.name)
    shutil.copyfile(EXTENSION, target / "extension.py")
    with (target / "__init__.py").open("a") as package:
        package.write("\nimport extension\n\ngauge = [0]  # its Goldstone vertices are the SM's\n")

    name = f"restrict_{recipe.hard.restriction}.dat"
    if not (standard / name).is_file():
        raise ConfigError(f"{recipe.place}.restriction: MadGraph's {standard} has no {name}")
    (target / name).write_text(
        _restriction((standard / name).read_text(), couplings_in_use(recipe))
    )


def _restriction(standard: str, used: set[str]) -> str:
    """MadGraph drops the vertices of a parameter that is 0 here, and merges equal parameters."""
    block = "".join(
        f"  {code} {math.log(code + 2) if name in used else 0} # {name}\n"
        for code, name in enumerate(COUPLINGS, start=1)
    )
    with_mass = standard.replace("Block MASS", f"Block MASS\n  {SCALAR_ID} 600 # MS\n#", 1)
    return f"{with_mass}\nDECAY {SCALAR_ID} 60 # WS\nBlock FOURTOP\n{block}"
