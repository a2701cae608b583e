"""A pyhf workspace, at one point of the coefficients or of a hypothesis."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fourtop.output.exports.channel import CHANNEL, STRENGTH, Channel, Entry, Floats
from fourtop.theory.coefficients import Point

_STRENGTH_MAX, _GAMMA_MAX = 100, 10


def workspace(channel: Channel, point: Point) -> dict[str, Any]:
    return _workspace(channel, channel.signals(point), list(channel.backgrounds(point)))


def search_workspace(channel: Channel, change: Floats, tth: float) -> dict[str, Any]:
    """The strength scales this change of the four tops' `Process.bins`, and that of ttH."""
    backgrounds, changes = list(channel.backgrounds({})), []
    for part, entry in zip(channel.templates.backgrounds, backgrounds, strict=True):
        if part.follows_tth and tth != 1:
            changed = replace(part, bins=part.bins * (tth - 1))
            changes.append(channel.entry(f"{entry.name}__change", changed, 0 * entry.counts, None))
    # pyhf divides the errors by the sum of all that has some, the changes included.
    growth = 1 + sum(entry.counts for entry in changes) / sum(e.counts for e in backgrounds)
    grown = [replace(entry, errors=growth * entry.errors) for entry in backgrounds]
    scaled = [channel.change("new_physics", change), *changes]
    return _workspace(channel, scaled, [channel.standard(), *grown])


def _workspace(channel: Channel, scaled: list[Entry], others: list[Entry]) -> dict[str, Any]:
    strength = [{"name": STRENGTH, "type": "normfactor", "data": None}]
    samples = [
        {"name": entry.name, "data": entry.counts.tolist(), "modifiers": [*own, *_modifiers(entry)]}
        for entries, own in ((scaled, strength), (others, []))
        for entry in entries
    ]
    interest: dict[str, Any] = {"name": STRENGTH, "inits": [1], "bounds": [[0, _STRENGTH_MAX]]}
    parameters = [interest]
    # pyhf would work these out from the counts, and drop those of a bin that is not positive.
    for own in (entry.statistics for entry in (*scaled, *others)):
        if own and own.widths.size:
            bounds = [[-_GAMMA_MAX, _GAMMA_MAX]] * len(own.widths)
            parameters.append(
                {"name": own.name, "sigmas": own.widths.tolist(), "bounds": bounds, "fixed": False}
            )
    return {
        "version": "1.0.0",
        "channels": [{"name": CHANNEL, "samples": samples}],
        "observations": [{"name": CHANNEL, "data": channel.data.tolist()}],
        "measurements": [{"name": CHANNEL, "config": {"poi": STRENGTH, "parameters": parameters}}],
    }


def _modifiers(entry: Entry) -> Iterator[dict[str, Any]]:
    if not entry.statistics or entry.statistics.widths.size:
        name = entry.statistics.name if entry.statistics else "simulation"
        yield {"name": name, "type": "staterror", "data": entry.errors.tolist()}
    for name, factor in entry.factors.items():
        yield {"name": name, "type": "normsys", "data": {"hi": factor, "lo": 1 / factor}}
    for name, (up, down) in entry.shapes.items():
        data = {"hi_data": up.tolist(), "lo_data": down.tolist()}
        yield {"name": name, "type": "histosys", "data": data}
