"""Our UFO model, as MadGraph compiles it, against the Feynman rules."""

import ctypes
import threading

import numpy as np
import pytest

from fourtop.presets.model import COUPLINGS
from fourtop.simulation.model import install_model
from fourtop.simulation.programs import Generators, workshop
from fourtop.theory.param_card import ParamCard
from support import two_top_scattering

pytestmark = pytest.mark.generators

SCRIPT = """\
import model ./ufo
generate t t > t t QED<=2 / a z
output standalone sa --prefix=int
"""
LINK = "cd sa/SubProcesses && gfortran -shared -fPIC -w -ffixed-line-length-132 -o matrix.so \
all_matrix.f P*/matrix.f ../lib/libdhelas.a ../lib/libmodel.a"
INPUTS = {"MT": 173, "ymt": 173, "MH": 125, "Gf": 1.1664e-5, "aS": 0.1, "MS": 500}
SIZES = dict(zip(COUPLINGS, [5, 5, 5, 10, 20, 20, 0.3, 2, 2, 2, 10], strict=True))


def scattering(random):
    energy = random.uniform(200, 1500)
    directions = np.array([[0, 0, 1], random.normal(size=3)])
    momenta = np.sqrt(energy**2 - 173**2) * directions / np.linalg.norm(directions, axis=1)[:, None]
    return np.array([[energy, *(sign * p)] for p in momenta for sign in (1, -1)])


def test_every_coupling_has_its_size_and_sign(recipe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the Fortran writes a log there
    ones = ", ".join(f"{name} = 1" for name in [*COUPLINGS, "MS", "WS"])
    madgraph = Generators.find(None, "").madgraph
    with workshop("", tmp_path / "log", threading.Event()) as shop:
        install_model(
            recipe(f'process = "tttt"\nparameters = {{ {ones} }}'), madgraph, shop.folder / "ufo"
        )
        (shop.folder / "script").write_text(SCRIPT)
        shop.run("MadGraph", [madgraph / "bin/mg5_aMC", "script"], ["sa"])
        shop.run("gfortran", ["sh", "-c", LINK], [])
        library = ctypes.CDLL(shop.folder / "sa/SubProcesses/matrix.so")
        path = shop.folder / "sa/Cards/param_card.dat"
        card, random = ParamCard(path.read_text()), np.random.default_rng(0)

        for names in [[], *([name] for name in SIZES), *[list(SIZES)] * 10]:
            values = {name: random.uniform(-1, 1) * SIZES[name] * (name in names) for name in SIZES}
            for name, value in (INPUTS | values | {"WH": 0, "WS": 0}).items():
                card[name] = value
            path.write_text(card.text())
            library.initialise_(bytes(path).ljust(512), ctypes.c_size_t(512))
            momenta, result = scattering(random), ctypes.c_double()
            library.m0_smatrix_(momenta.ctypes, ctypes.byref(result))
            expected = two_top_scattering.squared_amplitude(momenta, INPUTS | values)
            assert result.value == pytest.approx(expected, 1e-8), values
