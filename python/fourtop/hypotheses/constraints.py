"""The user's table of 2HDM points that other searches allow or exclude."""

import csv
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fourtop.config import TwoHiggs
from fourtop.errors import DataError

_HIGGSBOUNDS_HEADER = "#cols:"
_UNPHYSICAL = "-1"  # HiggsBounds' third result
_ALLOWED = dict.fromkeys(["1", "1.0", "true", "yes", "allowed"], True)
_ALLOWED |= dict.fromkeys(["0", "0.0", "false", "no", "excluded"], False)
_BYTES_MAX = 200_000_000


@dataclass(frozen=True)
class Constraints:
    """Each point is a mass and tan β."""

    allowed: list[tuple[float, float]]
    excluded: list[tuple[float, float]]


def read_constraints(path: Path, settings: TwoHiggs) -> Constraints:
    """From HiggsBounds' results file, or any table with a line of names above it."""
    rows, found = _rows(path), Constraints([], [])
    _, header = next(rows, (0, []))
    columns = []
    for key in ("mass_column", "tan_beta_column", "allowed_column"):
        name = getattr(settings, key)
        matches = [i for i, given in enumerate(header) if given.lower() == name.lower()]
        if len(matches) != 1:
            raise DataError(
                f"{path}: {len(matches) or 'no'} columns are named {name}; set two_higgs.{key} to "
                f"one of the first line's: {', '.join(header):.200}"
            )
        columns += matches
    for number, cells in rows:
        place = f"{path}, line {number}"
        if len(cells) != len(header):
            raise DataError(f"{place}: has {len(cells)} cells under {len(header)} names")
        mass, tan_beta, verdict = (cells[column] for column in columns)
        if verdict == _UNPHYSICAL:
            continue
        if verdict.lower() not in _ALLOWED:
            raise DataError(f"{place}: {header[columns[2]]} is {verdict!r:.40}; write 1 or 0")
        points = found.allowed if _ALLOWED[verdict.lower()] else found.excluded
        points.append((_positive(mass, place), _positive(tan_beta, place)))
    if not found.allowed and not found.excluded:
        raise DataError(f"{path}: has no points")
    return found


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """With their line numbers."""
    if not path.is_file():
        raise DataError(f"{path}: no such file")
    if path.stat().st_size > _BYTES_MAX:
        raise DataError(f"{path}: is over {_BYTES_MAX // 10**6} MB; keep fewer points or columns")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise DataError(f"{path}: not UTF-8 text; save it as CSV, in UTF-8") from None
    separator = None
    for number, line in enumerate(text.splitlines(), start=1):
        line = line.strip(" ").removeprefix(_HIGGSBOUNDS_HEADER)
        # Among the points, #N/A is a spreadsheet's failed cell.
        is_comment = line.startswith("#") and not (separator and line[1:2].isalpha())
        if is_comment or not line.strip(" \t,;"):
            continue
        separator = separator or next((mark for mark in ";,\t" if mark in line), " ")
        try:
            cells = next(csv.reader([line.lstrip(" ")], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise DataError(f"{path}, line {number}: {error}") from None
        yield number, [cell.strip() for cell in cells]


def _positive(cell: str, place: str) -> float:
    try:
        if 0 < float(cell) < math.inf:
            return float(cell)
    except ValueError:
        pass
    raise DataError(f"{place}: {cell!r:.40} is not a positive number, written as in 1.5")
