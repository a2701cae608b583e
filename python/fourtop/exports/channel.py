"""The likelihood in events, under names that any program takes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fourtop.inference.signal_model import SignalModel
from fourtop.inference.templates import Process, Templates, relative_errors
from fourtop.theory.coefficients import COEFFICIENTS, Point, coefficients_in, tth_scale
from fourtop.theory.polynomials import monomials

Floats = NDArray[np.float64]

CHANNEL, STRENGTH = "fourtop", "mu"
SIGNAL, CHANGE = "signal", "eft"
_OURS = [CHANNEL, STRENGTH, *COEFFICIENTS, "data_obs", "[lL]umi", "simulation", "new_physics"]
_OURS += [SIGNAL, CHANGE, r"(eft|weight)_\d+", r"(signal|change)_statistics_\d+", "ttH_scale"]
_RESERVED = re.compile("|".join([*_OURS, "eft_destructive", "minus_one"]))


def identifiers(names: Iterable[str]) -> dict[str, str]:
    """ASCII, and still distinct."""
    found: dict[str, str] = {}
    for name in names:
        plain = re.sub(r"\W+", "_", name.replace("+ ", " or more "), flags=re.ASCII).strip("_")
        plain = plain if plain[:1].isalpha() else f"n{plain}"
        while _RESERVED.fullmatch(plain) or plain in found.values():
            plain += "_"
        found[name] = plain
    return found


@dataclass(frozen=True)
class Entry:
    """One process."""

    name: str
    counts: Floats
    errors: Floats  # from the simulation's statistics; those of a signal have the counts' sign
    factors: dict[str, float]
    shapes: dict[str, tuple[Floats, Floats]]
    follows_tth: bool
    statistics: str | None  # names a signal's nuisances of each bin; the backgrounds share theirs
    has_errors: bool = True  # also where they vanish, so that every point has the same nuisances

    def shapes_and_statistics(self) -> dict[str, tuple[Floats, Floats]]:
        """A signal's statistics become a shape for each bin, as that may also be negative."""
        return self.shapes | {
            f"{self.statistics}_statistics_{index}": (self.counts + step, self.counts - step)
            for index, step in enumerate(np.diag(self.errors))
            if self.statistics and self.has_errors
        }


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
        terms = model.signal(self.templates)
        bins = np.tensordot(monomials(model.exponents, list(point.values())), terms, 1)
        return np.where(bins[0] > 0, bins, 0) if clip else bins

    def signals(self, point: Point) -> list[Entry]:
        """The SM's, and its change at the point, if that has nuisances of its own."""
        templates, bins = self.templates, self.signal(point)
        if templates.change_factors is None:
            return [self.standard(bins)]
        return [self.standard(), self.change(CHANGE, bins - templates.signal.bins)]

    def standard(self, bins: Floats | None = None) -> Entry:
        signal = self.templates.signal
        errors = relative_errors(signal.variance, signal.bins[0])
        signal = signal if bins is None else replace(signal, bins=bins)
        entry = self.entry(SIGNAL, signal, errors * signal.bins[0], "signal")
        return replace(entry, has_errors=bool(errors.any()))

    def change(self, name: str, bins: Floats) -> Entry:
        process = self.templates.change(bins)
        entry = self.entry(name, process, np.sqrt(process.variance) * np.sign(bins[0]), "change")
        return replace(entry, has_errors=self.templates.change_errors is not None)

    def backgrounds(self, point: Point) -> Iterator[Entry]:
        """A bin's relative error is the SM's at every point, as in the fit."""
        templates = self.templates
        parts = [
            replace(part, bins=part.bins * (tth_scale(point) if part.follows_tth else 1))
            for part in templates.backgrounds
        ]
        growth = replace(templates, backgrounds=parts).background / templates.background
        for part, name in zip(parts, identifiers(p.name for p in parts).values(), strict=True):
            yield self.entry(name, part, growth * np.sqrt(part.variance), None)

    def entry(self, name: str, process: Process, errors: Floats, statistics: str | None) -> Entry:
        """`errors` are in fb."""
        names, scale = identifiers(self.templates.nuisances), self.luminosity
        return Entry(
            name,
            scale * process.bins[0],
            scale * errors,
            {names[nuisance]: factor for nuisance, factor in process.factors.items()},
            {
                names[n]: (scale * up, scale * down)
                for n, up, down in self.templates.shapes_of(process)
            },
            process.follows_tth,
            statistics,
        )
