"""A datacard for CMS Combine, with its shapes file, at one point of the coefficients."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from fourtop.output.exports.channel import CHANGE, CHANNEL, Channel, Entry
from fourtop.output.root_objects import histogram, write_objects
from fourtop.theory.coefficients import Point

CARD, SHAPES = "datacard.txt", "shapes.root"
_DESTRUCTIVE = f"{CHANGE}_destructive"
_FLOOR = 1e-9  # Combine refuses a template whose sum is not positive


def _positive_parts(signals: list[Entry]) -> Iterator[Entry]:
    """Combine takes no negative template, so interference that lowers a bin is subtracted."""
    standard, *changes = signals
    yield standard
    for entry in changes:
        for name, sign in ((CHANGE, 1), (_DESTRUCTIVE, -1)):
            if (factors := sign * (sign * entry.counts > 0)).any():
                shapes = {
                    n: (factors * up, factors * down) for n, (up, down) in entry.shapes.items()
                }
                counts, errors = factors * entry.counts, abs(factors) * entry.errors
                yield replace(entry, name=name, counts=counts, errors=errors, shapes=shapes)


def write_datacard(channel: Channel, point: Point, folder: Path) -> None:
    channel = replace(channel, templates=channel.templates.without_negative_bins())
    signals = list(_positive_parts(channel.signals(point)))
    entries = [*signals, *channel.backgrounds(point)]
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
    if any(entry.name == _DESTRUCTIVE for entry in signals):
        lines.append(f"minus_one rateParam {CHANNEL} {_DESTRUCTIVE} -1 [-2,0]")
        lines.append("nuisance edit freeze minus_one")
    (folder / CARD).write_text("\n".join(lines) + "\n")
