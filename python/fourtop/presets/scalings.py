"""The rates that follow a known formula, as a sample's `scaling` would give them."""

from fourtop.presets.coefficients import YUKAWA_SHIFT
from fourtop.schema import Table
from fourtop.theory.polynomials import Scaling

_CP_ODD_RATE = 0.44
TTH: Scaling = {
    "ctHRe": -2 * YUKAWA_SHIFT,
    "ctHRe^2": YUKAWA_SHIFT**2,
    "ctHIm^2": _CP_ODD_RATE * YUKAWA_SHIFT**2,
    "Hhat": -2.0,
    "Hhat^2": 1.0,
    "ctHRe*Hhat": 2 * YUKAWA_SHIFT,
}
"""(a_t − Ĥ)² + 0.44 b_t²."""


class PresetScaling(Table):
    """The key of a sample that chooses one of them."""

    scales_like_tth: bool | None = None

    def preset_scaling(self, name: str) -> Scaling:
        """Of a sample with this name."""
        is_chosen = name.lower() == "tth" if self.scales_like_tth is None else self.scales_like_tth
        return TTH if is_chosen else {}
