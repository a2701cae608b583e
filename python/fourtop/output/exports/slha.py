"""A point of the 2HDM scan as an SLHA file, with the blocks that 2HDMC uses."""

import math

from fourtop.theory.scalar import TOP_MASS, VEV
from fourtop.theory.two_higgs import TAU_MASS, Z_MASS, AlignedPoint

_HIGGS_MASS = 125.0
_CODES = {"H": 35, "A": 36}
_PRODUCTS = {"tt": 6, "bb": 5, "tautau": 15}


def _block(name: str, *entries: tuple[object, float, str]) -> list[str]:
    def number(value: float) -> str:
        return str(value) if isinstance(value, int) else f"{value:.8e}"

    return [f"BLOCK {name}", *(f"{k:>6} {number(v):>16}  # {note}" for k, v, note in entries)]


def slha(point: AlignedPoint) -> str:
    beta, mass = math.atan(point.tan_beta), float(point.mass)
    lines = [
        "# Type II 2HDM in the alignment limit, from fourtop. Widths are at leading order.",
        *_block("MODSEL", (0, 10, "2HDM")),
        *_block(
            "SMINPUTS",
            (2, 1 / (math.sqrt(2) * VEV**2), "G_F"),
            (4, Z_MASS, "m_Z"),
            (6, TOP_MASS, "m_t"),
            (7, TAU_MASS, "m_tau"),
        ),
        *_block(
            "MINPAR",
            (3, float(point.tan_beta), "tan(beta)"),
            (16, 0.0, "lambda_6"),
            (17, 0.0, "lambda_7"),
            (
                18,
                mass**2 * math.sin(beta) * math.cos(beta),
                "m_12^2; four tops do not depend on it",
            ),
            (20, 1.0, "sin(beta - alpha)"),
            (24, 2, "Yukawa type"),
        ),
        *_block("MASS", (25, _HIGGS_MASS, "h"), (35, mass, "H"), (36, mass, "A"), (37, mass, "H+")),
        *_block("ALPHA", ("", beta - math.pi / 2, "alpha")),
    ]
    for scalar, code in _CODES.items():
        lines.append(f"DECAY {code} {point.width(scalar):.8e}  # {scalar}")
        lines += [
            f"  {ratio:.8e}  2 {_PRODUCTS[key]:>3} {-_PRODUCTS[key]:>3}  # {key}"
            for key, ratio in point.branching_ratios(scalar).items()
        ]
    return "\n".join(lines) + "\n"
