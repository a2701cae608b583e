"""Compiles MadGraph's standalone matrix elements, for the decays and weights in cpp/simulation."""

import re
import shutil
from pathlib import Path

from fourtop.errors import GeneratorError
from fourtop.simulation.programs import DATA, Workshop
from fourtop.theory.param_card import ParamCard


def build_matrix_elements(shop: Workshop, parameters: ParamCard, threads: int) -> None:
    """From the workshop's folder `standalone` to its folder `matrix`."""
    source, target = shop.folder / "standalone", shop.folder / "matrix"
    helas = (source / "Source" / "DHELAS" / "aloha_functions.f").read_text(errors="replace")
    if "double complex fi(6)" not in helas:
        raise GeneratorError(
            f"{shop.place}: this MadGraph lays out its wavefunctions in a way that fourtop does "
            "not know; use version 3.5"
        )
    command = ["make", f"-j{threads}", "-C", "standalone", "-f", "matrix.mk", "matrix.so"]
    shutil.copyfile(DATA / "matrix.mk", source / "matrix.mk")
    shop.run("Compiling the matrix elements", command, ["standalone/matrix.so"])
    target.mkdir()
    shutil.move(source / "matrix.so", target)
    shutil.copy(source / "Cards" / "ident_card.dat", target)
    (target / "param_card.dat").write_text(parameters.text())
    (target / "subprocesses.txt").write_text(_subprocess_table(source / "SubProcesses"))


def _subprocess_table(folder: Path) -> str:
    """A line for each: its symbols' prefix, its number of helicities, its @ number and its legs."""
    helicities = {}
    for file in folder.glob("P*/matrix.f"):
        code = file.read_text()
        helicities[re.findall(r"(M\d+_)MATRIX", code)[0]] = re.findall(r"NCOMB=(\d+)", code)[0]

    code = re.sub(r"\n {5}\$", "", (folder / "all_matrix.f").read_text())
    prefixes, numbers, legs = (
        re.findall(r"-?\w+", re.findall(rf"DATA {name} */([^/]*)/", code)[0])
        for name in ("PREF", "PIDS", "PDGS")
    )
    # PDGS is a Fortran matrix, with zeros after the legs of a shorter subprocess.
    rows = (
        [prefix.lower(), helicities[prefix], numbers[i], *legs[i :: len(prefixes)]]
        for i, prefix in enumerate(prefixes)
    )
    return "".join(" ".join([*r[:3], *(leg for leg in r[3:] if leg != "0")]) + "\n" for r in rows)
