"""What fourtop adds to MadGraph's `sm` UFO model. It runs inside a copy of that model's folder.

Coefficients are C/Λ² in TeV⁻², with SMEFTsim's names and signs. With y = m_t/v:

    L = ctt (t̄γt)_R² + cQQ1 (Q̄γQ)² + cQt1 (Q̄γQ)(t̄γt)_R + cQt8 (Q̄γTQ)(t̄γTt)_R
        + cQQ8 (Q̄γTQ)²
        − y t̄ (a + i b γ₅) t h               a = 1 − 0.061 ctHRe,  b = −0.061 ctHIm
        + Ĥ y t̄t h + Ĥ y² (t̄t)² / (2 m_h²)
        − y t̄ (xiEven + i xiOdd γ₅) t S
        − y t̄ (i xiA γ₅) t A                 A has the mass and the width of S

The Ĥ terms are the propagator 1/(p² − m_h²) − Ĥ/m_h² and the top coupling 1 − Ĥ, after the part
that cancels against the HVV vertex has gone. They and the contact terms have order NP = 1, and
no diagram may have more. Contact terms also count as QED = 2, like a boson's exchange.
"""

import itertools

import particles
import vertices
from object_library import Coupling, CouplingOrder, Lorentz, Parameter, Particle, Vertex

YUKAWA = "(yt/cmath.sqrt(2))"
TOP, BOTTOM = (particles.t__tilde__, particles.t), (particles.b__tilde__, particles.b)
SCALAR_ID = 9000035
_serial = itertools.count(1)


def external(name: str, value: float, block: str, code: int) -> Parameter:
    return Parameter(name, "external", "real", value, name, lhablock=block, lhacode=[code])


def coupling(value: str, **order: int) -> Coupling:
    return Coupling(f"GC_FT{next(_serial)}", f"complex(0,1)*({value})", order)


def add_yukawa(scalar: Particle, even: str, odd: str, **order: int) -> None:
    """The term −y t̄ (even + i odd γ₅) t φ."""
    couplings = {
        (0, 0): coupling(f"-{YUKAWA}*({even})", **order),
        (0, 1): coupling(f"-{YUKAWA}*complex(0,1)*({odd})", **order),
    }
    name = f"V_FT{next(_serial)}"
    Vertex(name, [*TOP, scalar], ["Identity(1,2)"], [SCALAR, PSEUDOSCALAR], couplings)


def current(kind: str, out: int, into: int, dummy: int) -> str:
    """A left- or right-handed vector current, or the scalar one, from leg `into` to leg `out`."""
    if kind == "S":
        return f"Identity({out},{into})"
    return f"Gamma(-1,{out},{dummy})*Proj{'M' if kind == 'L' else 'P'}({dummy},{into})"


def add_contact_vertex(first: tuple[Particle, ...], second: tuple[Particle, ...]) -> None:
    """Each operator's currents, on the two quark lines in every way that their flavours allow."""
    flavours = {"L": (TOP, BOTTOM), "R": (TOP,), "S": (TOP,)}
    # Identical quarks can also pair off crosswise. MadGraph supplies the sign of that exchange.
    pairings = [(2, 4), (4, 2)] if first == second else [(2, 4)]
    terms: dict[tuple[str, str], list[str]] = {}
    for strength, currents, is_octet in OPERATORS:
        for (a, b), (i, j) in itertools.product((currents, currents[::-1]), pairings):
            if first in flavours[a] and second in flavours[b]:
                singlet = f"Identity(1,{i})*Identity(3,{j})"
                colour = f"T(-1,{i},1)*T(-1,{j},3)" if is_octet else singlet
                structure = f"{current(a, i, 1, -2)}*{current(b, j, 3, -3)}"
                terms.setdefault((colour, structure), []).append(strength)
    colours, structures = (list(dict.fromkeys(column)) for column in zip(*terms, strict=True))
    couplings = {
        (colours.index(colour), structures.index(structure)): coupling("+".join(sum_), NP=1, QED=2)
        for (colour, structure), sum_ in terms.items()
    }
    lorentz = [Lorentz(f"FFFF{next(_serial)}", [2, 2, 2, 2], text) for text in structures]
    Vertex(f"V_FT{next(_serial)}", [*first, *second], colours, lorentz, couplings)


CouplingOrder("NP", expansion_order=1, hierarchy=1)
for _code, _name in enumerate(
    ["ctt", "cQQ1", "cQt1", "cQt8", "ctHRe", "ctHIm", "Hhat", "xiEven", "xiOdd", "xiA", "cQQ8"],
    start=1,
):
    external(_name, 0.0, "FOURTOP", _code)
_mass, _width = external("MS", 600.0, "MASS", SCALAR_ID), external("WS", 60.0, "DECAY", SCALAR_ID)
S, A = (
    Particle(
        code, name, name, 1, 1, _mass, _width, name, name, 0, GhostNumber=0, LeptonNumber=0, Y=0
    )
    for code, name in enumerate(["s0", "a0"], start=SCALAR_ID)
)

SCALAR = Lorentz("FFS11", [2, 2, 1], "ProjP(2,1) + ProjM(2,1)")
PSEUDOSCALAR = Lorentz("FFS12", [2, 2, 1], "ProjP(2,1) - ProjM(2,1)")
vertices.all_vertices[:] = [v for v in vertices.all_vertices if v.particles != [*TOP, particles.H]]
add_yukawa(particles.H, "1-0.061*ctHRe", "-0.061*ctHIm", QED=1)
add_yukawa(particles.H, "-Hhat", "0", QED=1, NP=1)
add_yukawa(S, "xiEven", "xiOdd", QED=1)
add_yukawa(A, "0", "xiA", QED=1)

OPERATORS = [
    ("ctt/1000000.", "RR", False),
    ("cQQ1/1000000.", "LL", False),
    ("cQQ8/1000000.", "LL", True),
    ("cQt1/1000000.", "LR", False),
    ("cQt8/1000000.", "LR", True),
    (f"Hhat*{YUKAWA}**2/(2*MH**2)", "SS", False),
]
for _pair in itertools.combinations_with_replacement([TOP, BOTTOM], 2):
    add_contact_vertex(*_pair)
