"""A pyhf workspace, at one point of the coefficients or of a hypothesis."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fourtop.hypotheses.search import TestedChange
from fourtop.output.exports.channel import CHANNEL, STRENGTH, Channel, Entry
from fourtop.theory.coefficients import Point

_FACTOR_MAX, _GAMMA_MAX = 100, 10


def workspace(channel: Channel, point: Point) -> dict[str, Any]:
    """The strength scales the signals, with their changes."""
    entries = channel.entries(point)
    signals = [entry for entry in entries if entry.statistics]
    return _workspace(channel, signals, [entry for entry in entries if not entry.statistics])


def search_workspace(tested: TestedChange) -> dict[str, Any]:
    """The strength scales every change from the SM."""
    channel, model = Channel(tested.templates, tested.luminosity, tested.counts), tested.model
    (response,), parts = channel.templates.responses, channel.templates.components
    change = channel.rate_entry(response, model.mixtures[response.sample][1])
    changes = [replace(change, name="new_physics")]
    for part in parts:
        if slope := model.scaling_of(part.sample)[1]:
            entry = channel.entry(replace(part, bins=slope * part.bins, variance=0 * part.variance))
            changes.append(replace(entry, name=f"{entry.name}__change"))
    entries = channel.together([*changes, *map(channel.entry, parts)])
    return _workspace(channel, entries[: len(changes)], entries[len(changes) :])


def _workspace(channel: Channel, scaled: list[Entry], others: list[Entry]) -> dict[str, Any]:
    strength = [{"name": STRENGTH, "type": "normfactor", "data": None}]
    samples = [
        {"name": entry.name, "data": entry.counts.tolist(), "modifiers": [*own, *_modifiers(entry)]}
        for entries, own in ((scaled, strength), (others, []))
        for entry in entries
    ]
    entries = *scaled, *others
    factors = dict.fromkeys([STRENGTH, *(name for entry in entries for name in entry.free)])
    parameters: list[dict[str, Any]] = [
        {"name": name, "inits": [1], "bounds": [[0, _FACTOR_MAX]]} for name in factors
    ]
    # pyhf would work these out from the counts, and drop those of a bin that is not positive.
    for name, widths in {
        e.statistics.name: e.statistics.widths for e in entries if e.statistics
    }.items():
        if widths.size:
            bounds = [[-_GAMMA_MAX, _GAMMA_MAX]] * len(widths)
            parameters.append(
                {"name": name, "sigmas": widths.tolist(), "bounds": bounds, "fixed": False}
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
    for name in entry.free:
        yield {"name": name, "type": "normfactor", "data": None}
    for name, factor in entry.factors.items():
        yield {"name": name, "type": "normsys", "data": {"hi": factor, "lo": 1 / factor}}
    for name, (up, down) in entry.shapes.items():
        data = {"hi_data": up.tolist(), "lo_data": down.tolist()}
        yield {"name": name, "type": "histosys", "data": data}
