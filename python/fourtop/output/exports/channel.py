"""The likelihood in events, under names that any program takes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fourtop.inference.templates import Component, Response, Templates, relative_errors
from fourtop.theory.coefficients import Point
from fourtop.theory.polynomials import scale_at

Floats = NDArray[np.float64]
CHANNEL, STRENGTH = "fourtop", "mu"
_OURS = [CHANNEL, STRENGTH, "data_obs", "[lL]umi", "simulation", "new_physics", "minus_one", "x"]
_OURS += [r"(weight|scaling)_\d+", "(signal|change)_statistics", r".*_(change_\d+|destructive)"]
_RESERVED = re.compile("|".join(_OURS))


def identifiers(names: Iterable[str]) -> dict[str, str]:
    """ASCII, and still distinct."""
    found: dict[str, str] = {}
    for name in dict.fromkeys(names):
        plain = re.sub(r"\W+", "_", name.replace("+ ", " or more "), flags=re.ASCII).strip("_")
        plain = plain if plain[:1].isalpha() else f"n{plain}"
        while _RESERVED.fullmatch(plain) or plain in found.values():
            plain += "_"
        found[name] = plain
    return found


@dataclass(frozen=True)
class Statistics:
    """A factor on each bin of the signals, with a Gaussian constraint about 1."""

    name: str
    widths: Floats

    @classmethod
    def of(cls, name: str, relative_errors: Floats) -> "Statistics":
        """A bin without an error is empty, so that any width does there, and 0 would not."""
        widths = np.where(relative_errors > 0, relative_errors, 1)
        return cls(f"{name}_statistics", widths if relative_errors.any() else np.empty(0))


@dataclass(frozen=True)
class Entry:
    """One sample of an exported model."""

    name: str
    counts: Floats
    errors: Floats  # from the simulation's statistics
    factors: dict[str, float]
    free: list[str]  # the normalisations that float it
    shapes: dict[str, tuple[Floats, Floats]]
    statistics: Statistics | None  # a signal's own; the backgrounds share one nuisance in each bin
    is_change: bool = False  # from the SM, which may be negative


class Channel:
    def __init__(self, templates: Templates, luminosity: float, data: Floats) -> None:
        self.templates, self.luminosity, self.data = (
            templates.projected(luminosity),
            luminosity,
            data,
        )
        self.parameters = identifiers([*templates.coefficients, *templates.nuisances])
        changes = (templates.change(each, each.at_points[0]) for each in templates.responses)
        self._names = identifiers(part.name for part in (*templates.components, *changes))

    def entries(self, point: Point) -> list[Entry]:
        """Each signal and background at the point, and then each change that weights give."""
        templates = self.templates
        parts = [replace(p, bins=p.bins * scale_at(p.scaling, point)) for p in templates.components]
        changes = [
            templates.change(
                r, np.tensordot(r.morphing.mixture(point) - r.morphing.standard, r.at_points, 1)
            )
            for r in templates.responses
            if r.morphing
        ]
        signal = np.sum(
            [p.bins for p in (*parts, *changes) if templates.is_signal(p.sample)], axis=0
        )
        for index in [i for i, p in enumerate(changes) if templates.is_signal(p.sample)][:1]:
            stopped = changes[index].bins - np.where(signal[0] < 0, signal, 0)
            changes[index] = replace(changes[index], bins=stopped)
        return self.together([*map(self.entry, parts), *map(self.change_entry, changes)])

    def together(self, entries: list[Entry]) -> list[Entry]:
        """With errors that keep the SM's relative one in each bin, as the fit does.

        Other programs divide them by the sum of all that the backgrounds' nuisance scales.
        """
        total = np.sum([entry.counts for entry in entries if not entry.statistics], axis=0)
        growth = np.abs(total) / (self.luminosity * self.templates.background)
        return [e if e.statistics else replace(e, errors=growth * e.errors) for e in entries]

    def entry(self, part: Component) -> Entry:
        templates, statistics, errors = self.templates, None, np.sqrt(part.variance)
        if templates.is_signal(part.sample):
            relative = relative_errors(templates.signal_variance, templates.signal)
            statistics = Statistics.of("signal", relative)
        scale, names, free = self.luminosity, self.parameters, templates.free.values()
        return Entry(
            self._names[part.name],
            scale * part.bins[0],
            scale * errors,
            {names[name]: factor for name, factor in part.factors.items() if name not in free},
            [names[name] for name in part.factors if name in free],
            {names[n]: (scale * up, scale * down) for n, up, down in templates.shapes_of(part)},
            statistics,
        )

    def change_entry(self, change: Component) -> Entry:
        entry, errors = replace(self.entry(change), is_change=True), self.templates.change_errors
        if not entry.statistics:
            return entry
        statistics = Statistics.of("change", np.empty(0) if errors is None else errors)
        return replace(entry, statistics=statistics)

    def rate_entry(self, response: Response, mixture: Floats) -> Entry:
        """What these factors on its points give, with the uncertainties of its change."""
        bins = np.tensordot(mixture, response.at_points, 1)
        return self.change_entry(self.templates.change(response, bins))
