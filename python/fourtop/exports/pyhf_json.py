"""A pyhf workspace, at one point of the coefficients."""

from collections.abc import Iterator
from typing import Any

from fourtop.exports.channel import CHANNEL, STRENGTH, Channel, Entry
from fourtop.theory.coefficients import Point

_STRENGTH_MAX = 100


def workspace(channel: Channel, point: Point) -> dict[str, Any]:
    samples = [
        {"name": entry.name, "data": entry.counts.tolist(), "modifiers": list(_modifiers(entry))}
        for entry in channel.entries(point)
    ]
    parameters = [{"name": STRENGTH, "inits": [1], "bounds": [[0, _STRENGTH_MAX]]}]
    return {
        "version": "1.0.0",
        "channels": [{"name": CHANNEL, "samples": samples}],
        "observations": [{"name": CHANNEL, "data": channel.data.tolist()}],
        "measurements": [{"name": CHANNEL, "config": {"poi": STRENGTH, "parameters": parameters}}],
    }


def _modifiers(entry: Entry) -> Iterator[dict[str, Any]]:
    if entry.errors is None:
        yield {"name": STRENGTH, "type": "normfactor", "data": None}
    else:
        yield {"name": "simulation", "type": "staterror", "data": entry.errors.tolist()}
    for name, factor in entry.factors.items():
        yield {"name": name, "type": "normsys", "data": {"hi": factor, "lo": 1 / factor}}
    for name, (up, down) in entry.shapes.items():
        data = {"hi_data": up.tolist(), "lo_data": down.tolist()}
        yield {"name": name, "type": "histosys", "data": data}
