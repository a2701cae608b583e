"""A datacard for CMS Combine, with its shapes file, at one point of the coefficients."""

from pathlib import Path

import numpy as np

from fourtop.exports.channel import CHANNEL, Channel
from fourtop.root_objects import histogram, write_objects
from fourtop.theory.coefficients import Point

CARD, SHAPES = "datacard.txt", "shapes.root"
_FLOOR = 1e-9  # Combine refuses a template whose sum is not positive


def write_datacard(channel: Channel, point: Point, folder: Path) -> None:
    entries = list(channel.entries(point))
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
        ["process", "", *map(str, range(len(entries)))],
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
    where = ", ".join(f"{name} = {value:g}" for name, value in point.items()) or "the SM point"
    lines = [
        f"# Four tops at {where}, {channel.luminosity:g}/fb. Written by fourtop.",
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
    (folder / CARD).write_text("\n".join(lines) + "\n")
