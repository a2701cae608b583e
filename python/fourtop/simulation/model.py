"""Puts a UFO model where MadGraph can read it: our own, or a copy of the user's."""

import math
import shutil
from pathlib import Path

from fourtop import presets
from fourtop.errors import ConfigError
from fourtop.simulation.recipe import Recipe, model_files

# In the order of their codes in data/extension.py.
COUPLINGS = ("ctt", "cQQ1", "cQt1", "cQt8", "ctHRe", "ctHIm", "Hhat", "xiEven", "xiOdd", "xiA")
SCALAR_ID = 9000035
EXTENSION = Path(presets.__file__).with_name("ufo_extension.py")


def install_model(recipe: Recipe, madgraph: Path, target: Path) -> None:
    if recipe.hard.model is None:
        _extend_standard_model(recipe, madgraph / "models" / "sm", target)
        return
    for file in model_files(recipe):
        copy = target / file.relative_to(recipe.hard.model)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def couplings_in_use(recipe: Recipe) -> set[str]:
    names = {name.lower() for name, value in recipe.hard.parameters.items() if value}
    return {name for name in COUPLINGS if name.lower() in names or name in recipe.hard.varied}


def _extend_standard_model(recipe: Recipe, standard: Path, target: Path) -> None:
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
