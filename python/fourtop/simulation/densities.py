"""Finds a set of parton densities that LHAPDF has installed."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from fourtop.errors import ConfigError
from fourtop.simulation.programs import search_path

BUILT_IN = "NNPDF23_lo_as_0130_qed"
"""MadGraph and Pythia each have their own copy of it."""


@dataclass(frozen=True)
class DensitySet:
    grid: Path  # of its central member
    info: Path
    index: int
    alpha_s: float  # at the Z mass
    loops: int  # with which that runs

    @property
    def environment(self) -> dict[str, str]:
        """What lets MadGraph's programs find the set."""
        return {"LHAPDF_DATA_PATH": str(self.grid.parents[1])}

    @classmethod
    def find(cls, name: str, place: str) -> "DensitySet":
        """`place` is where the analysis file names it."""
        if not (config := shutil.which("lhapdf-config", path=search_path())):
            raise ConfigError(f"{place}: this needs LHAPDF, and lhapdf-config is not on the PATH")
        own = subprocess.run([config, "--datadir"], capture_output=True, text=True).stdout.strip()
        listed = f"{os.environ.get('LHAPDF_DATA_PATH', '')}:{own}"
        folders = [Path(each).absolute() for each in dict.fromkeys(listed.split(":")) if each]
        grids = (folder / name / f"{name}_0000.dat" for folder in folders)
        if not (grid := next(filter(Path.is_file, grids), None)):
            raise ConfigError(
                f"{place}: no set {name} in {' or '.join(map(str, folders))}; unpack it there from "
                "lhapdf.hepforge.org, or name its parent folder in LHAPDF_DATA_PATH"
            )
        info = grid.with_name(f"{name}.info")
        text = info.read_text(errors="replace") if info.is_file() else ""

        def number(key: str) -> float:
            if not (found := re.search(rf"(?m)^{key}: *(\d*\.?\d+(?:[eE][+-]?\d+)?)", text)):
                raise ConfigError(f"{place}: {info} gives no {key}")
            return float(found[1])

        # LHAPDF counts orders from 0, and Pythia runs the coupling with up to three loops.
        loops = min(int(number("AlphaS_OrderQCD")) + 1, 3)
        return cls(grid, info, int(number("SetIndex")), number("AlphaS_MZ"), loops)
