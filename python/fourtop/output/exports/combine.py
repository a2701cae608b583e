"""A datacard for CMS Combine, with its shapes file, at one point of the coefficients."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from fourtop.output.exports.channel import CHANNEL, Channel, Entry
from fourtop.output.root_objects import histogram, write_objects
from fourtop.theory.coefficients import Point, describe

CARD, SHAPES = "datacard.txt", "shapes.root"
_DESTRUCTIVE = "_destructive"
_FLOOR = 1e-9  # Combine refuses a template whose sum is not positive


def _positive_parts(entries: list[Entry]) -> Iterator[Entry]:
    """Combine takes no negative template, so interference that lowers a bin is subtracted."""
    yield from (entry for entry in entries if not entry.is_change)
    for entry in (entry for entry in entries if entry.is_change):
        for name, sign in ((entry.name, 1), (entry.name + _DESTRUCTIVE, -1)):
            if (factors := sign * (sign * entry.counts > 0)).any():
                shapes = {
                    n: (factors * up, factors * down) for n, (up, down) in entry.shapes.items()
                }
                counts, errors = factors * entry.counts, abs(factors) * entry.errors
                yield replace(entry, name=name, counts=counts, errors=errors, shapes=shapes)


def write_datacard(channel: Channel, point: Point, folder: Path) -> None:
    channel = Channel(channel.templates.without_negative_bins(), channel.luminosity, channel.data)
    parts = list(_positive_parts(channel.entries(point)))
    signals = [entry for entry in parts if entry.statistics]
    entries = [*signals, *(entry for entry in parts if not entry.statistics)]
    shapes = {"data_obs": histogram("data_obs", channel.data, np.sqrt(channel.data))}
    for entry in entries:
        shapes[entry.name] = histogram(entry.name, entry.counts.clip(_FLOOR), entry.errors)
        for nuisance, pair in entry.shapes.items():
            for side, counts in zip(("Up", "Down"), pair, strict=True):
                name = f"{entry.name}__{nuisance}{side}"
                shapes[name] = histogram(name, counts.clip(_FLOOR))
    write_objects(folder / SHAPES, shapes)

    rows = [
        ["bin", "", *[CHANNEL] * len(entries)],
        ["process", "", *(entry.name for entry in entries)],
        ["process", "", *(str(i - len(signals) + 1) for i in range(len(entries)))],
        ["rate", "", *["-1"] * len(entries)],
    ]
    for name in dict.fromkeys(name for entry in entries for name in entry.factors):
        rows.append(
            [
                name,
                "lnN",
                *(f"{e.factors[name]:.10g}" if name in e.factors else "-" for e in entries),
            ]
        )
    for name in dict.fromkeys(name for entry in entries for name in entry.shapes):
        rows.append([name, "shape", *("1" if name in entry.shapes else "-" for entry in entries)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    names = " + ".join(entry.name for entry in signals if not entry.is_change)
    lines = [
        f"# {names} at {describe(point)}, {channel.luminosity:g}/fb. Written by fourtop.",
        "imax 1",
        f"jmax {len(entries) - 1}",
        "kmax *",
        f"shapes * {CHANNEL} {SHAPES} $PROCESS $PROCESS__$SYSTEMATIC",
        "-" * 20,
        f"bin {CHANNEL}",
        "observation -1",
        "-" * 20,
        *table[:4],
        "-" * 20,
        *table[4:],
        f"{CHANNEL} autoMCStats 0",
    ]
    for entry in entries:
        lines += (f"{name} rateParam {CHANNEL} {entry.name} 1 [0,100]" for name in entry.free)
    if lowering := [entry.name for entry in entries if entry.name.endswith(_DESTRUCTIVE)]:
        lines += (f"minus_one rateParam {CHANNEL} {name} -1 [-2,0]" for name in lowering)
        lines.append("nuisance edit freeze minus_one")
    (folder / CARD).write_text("\n".join(lines) + "\n")
