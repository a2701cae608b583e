"""The likelihood in events, under names that any program takes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fourtop.inference.signal_model import SignalModel
from fourtop.inference.templates import Process, Templates
from fourtop.theory.coefficients import COEFFICIENTS, Point, coefficients_in, tth_scale
from fourtop.theory.polynomials import monomials

Floats = NDArray[np.float64]

CHANNEL, STRENGTH = "fourtop", "mu"
_RESERVED = {CHANNEL, STRENGTH, *COEFFICIENTS, "data_obs", "lumi", "Lumi", "simulation"}


def identifiers(names: Iterable[str]) -> dict[str, str]:
    """ASCII, and still distinct."""
    found: dict[str, str] = {}
    for name in names:
        plain = re.sub(r"\W+", "_", name.replace("+ ", " or more "), flags=re.ASCII).strip("_")
        plain = plain if plain[:1].isalpha() else f"n{plain}"
        while plain in _RESERVED or plain in found.values():
            plain += "_"
        found[name] = plain
    return found


@dataclass(frozen=True)
class Entry:
    """One process."""

    name: str
    counts: Floats
    errors: Floats | None  # None for a signal
    factors: dict[str, float]
    shapes: dict[str, tuple[Floats, Floats]]
    follows_tth: bool


@dataclass(frozen=True)
class Channel:
    templates: Templates
    luminosity: float
    data: Floats

    def signal(self, point: Point, clip: bool = True) -> Floats:
        """Its `Process.bins` at the point."""
        if not point:
            return self.templates.signal.bins
        model = SignalModel.of(self.templates, coefficients_in(point))
        bins = np.tensordot(monomials(model.exponents, list(point.values())), model.signal, 1)
        return np.where(bins[0] > 0, bins, 0) if clip else bins

    def entries(self, point: Point) -> Iterator[Entry]:
        """The signal first. A bin's relative error is the SM's at every point, as in the fit."""
        templates = self.templates
        yield self.entry("signal", replace(templates.signal, bins=self.signal(point)), None)
        parts = [
            replace(part, bins=part.bins * (tth_scale(point) if part.follows_tth else 1))
            for part in templates.backgrounds
        ]
        growth = replace(templates, backgrounds=parts).background / templates.background
        names = identifiers(["signal", *(f"{part.name} " for part in parts)])
        for part, name in zip(parts, list(names.values())[1:], strict=True):
            yield self.entry(name, part, self.luminosity * growth * np.sqrt(part.variance))

    def entry(self, name: str, process: Process, errors: Floats | None) -> Entry:
        names, scale = identifiers(self.templates.nuisances), self.luminosity
        return Entry(
            name,
            scale * process.bins[0],
            errors,
            {names[nuisance]: factor for nuisance, factor in process.factors.items()},
            {
                names[n]: (scale * up, scale * down)
                for n, up, down in self.templates.shapes_of(process)
            },
            process.follows_tth,
        )
