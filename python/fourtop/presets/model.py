"""Our UFO model, which is MadGraph's `sm` with ufo_extension.py, and the inputs of every model."""

from pathlib import Path

EXTENSION = Path(__file__).with_name("ufo_extension.py")
# In the order of their codes there.
COUPLINGS = (
    *("ctt", "cQQ1", "cQt1", "cQt8", "ctHRe", "ctHIm"),
    *("Hhat", "xiEven", "xiOdd", "xiA", "cQQ8"),
)
SCALAR_ID = 9000035
# The input scheme of the H-GNN paper, its Eq. 10.
INPUTS = {"MZ": 91.19, "aEWM1": 132.5, "Gf": 1.1664e-5, "MH": 125, "MT": 173, "aS": 0.13}
SCALE_FACTORS = [[0.5, 0.5], [0.5, 1.0], [1.0, 0.5], [1.0, 2.0], [2.0, 1.0], [2.0, 2.0]]
"""Of the renormalisation and the factorisation scale, for the weights of every simulated sample."""
