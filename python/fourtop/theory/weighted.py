"""The morphing that goes with each role of a sample that has `weights`."""

from fourtop.theory.morphing import Morphing
from fourtop.theory.oblique import ObliqueMorphing
from fourtop.theory.scalar import ScalarMorphing

MORPHINGS: dict[str, type[Morphing | ObliqueMorphing | ScalarMorphing]] = {
    "morphing": Morphing,
    "hhat": ObliqueMorphing,
    "scalar": ScalarMorphing,
}
