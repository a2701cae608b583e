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
_OURS += [SIGNAL, CHANGE, r"(eft|weight)_\d+", "(signal|change)_statistics", "ttH_scale"]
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
class Statistics:
    """A factor on each bin of a signal, with a Gaussian constraint about 1."""

    name: str
    widths: Floats

    @classmethod
    def of(cls, name: str, relative_errors: Floats) -> "Statistics":
        """A bin without an error is empty, so that any width does there, and 0 would not."""
        widths = np.where(relative_errors > 0, relative_errors, 1)
        return cls(f"{name}_statistics", widths if relative_errors.any() else np.empty(0))


@dataclass(frozen=True)
class Entry:
    """One process."""

    name: str
    counts: Floats
    errors: Floats  # from the simulation's statistics
    factors: dict[str, float]
    shapes: dict[str, tuple[Floats, Floats]]
    follows_tth: bool
    statistics: Statistics | None  # a signal's own; the backgrounds share one nuisance in each bin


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
        return self.entry(SIGNAL, signal, errors * signal.bins[0], Statistics.of("signal", errors))

    def change(self, name: str, bins: Floats) -> Entry:
        process, errors = self.templates.change(bins), self.templates.change_errors
        statistics = Statistics.of("change", np.empty(0) if errors is None else errors)
        return self.entry(name, process, np.sqrt(process.variance), statistics)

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

    def entry(
        self, name: str, process: Process, errors: Floats, statistics: Statistics | None
    ) -> Entry:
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
