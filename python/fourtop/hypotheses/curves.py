"""Limits against mass, as graphs."""

from collections.abc import Iterator, Mapping
from typing import Any

from fourtop.output.root_objects import graph

_LEVELS = "minus2", "minus1", "median", "plus1", "plus2"


def bands(
    place: str, by_mass: Mapping[float, dict[str, Any] | None], no_limit: float, has_data: bool
) -> Iterator[tuple[str, Any]]:
    """Of stored `Levels`. A limit that was refused is left out."""
    known = {mass: found for mass, found in by_mass.items() if found}
    curves = {name: [x["expected"][i] for x in known.values()] for i, name in enumerate(_LEVELS)}
    curves |= {"observed": [found["observed"] for found in known.values()]} if has_data else {}
    for name, values in curves.items():
        yield f"{place}/{name}", graph(list(known), [no_limit if v is None else v for v in values])
