"""The four-top exclusion of the type II 2HDM, in its mass and tan β."""

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from scipy import optimize

from fourtop.config import TwoHiggs
from fourtop.hypotheses.constraints import Constraints
from fourtop.hypotheses.curves import bands
from fourtop.hypotheses.measurement import number_key
from fourtop.hypotheses.search import OBSERVED, Change, Json, Search, Study
from fourtop.inference.asymptotics import ALPHA, Levels
from fourtop.output.exports.slha import slha
from fourtop.output.root_objects import graph
from fourtop.theory.scalar import ScalarMorphing
from fourtop.theory.two_higgs import SCALARS, AlignedPoint

_SETS = "HA", "H", "A"
_NO_LIMIT = 1e-6  # below every plot


def study_two_higgs(
    settings: TwoHiggs, morphing: ScalarMorphing, tagger: str, searches: Mapping[float, Search]
) -> Study:
    grid, data_sets = sorted(settings.tan_beta), next(iter(searches.values())).data_sets

    @functools.cache
    def change(mass: float, scalars: str, tan_beta: float) -> Change | None:
        mixture = AlignedPoint(mass, tan_beta).change(morphing, scalars)
        return Change(mixture) if mixture is not None and searches[mass].is_sound(mixture) else None

    @functools.cache
    def cls(mass: float, scalars: str, data_set: str, tan_beta: float) -> Levels | None:
        found, search = change(mass, scalars, tan_beta), searches[mass]
        return search.cls(found, data_set) if found and search.gives_limits(data_set) else None

    def excluded(mass: float, scalars: str, data_set: str) -> Json:
        found = _excluded_below(functools.partial(cls, mass, scalars, data_set), grid)
        at = functools.partial(change, mass, scalars)
        # An edge on the grid is where the points that can be tested end, and has no error.
        crossing = None if found.expected[2] in grid else found.expected[2]
        return found._asdict() | {"error": searches[mass].limit_error(at, crossing, data_set)}

    def described(point: AlignedPoint) -> Json:
        found = {key: cls(point.mass, "HA", key, point.tan_beta) for key in data_sets}
        return {
            "mass": point.mass,
            "tan_beta": point.tan_beta,
            "couplings": {name: point.coupling(name) for name in SCALARS},
            "widths": {name: point.width(name) for name in SCALARS},
            "branching_ratios": {name: point.branching_ratios(name) for name in SCALARS},
            "cls": {key: levels and levels._asdict() for key, levels in found.items()},
        }

    points = [AlignedPoint(mass, tan_beta) for mass in searches for tan_beta in grid]
    exclusions: list[Json] = []
    for scalars in _SETS:
        for mass in searches:
            tested = [value for value in grid if change(mass, scalars, value)]
            usable = [key for key in data_sets if tested and searches[mass].gives_limits(key)]
            exclusions.append(
                {
                    "scalars": scalars,
                    "mass": mass,
                    "tested": [tested[0], tested[-1]] if tested else None,
                    "excluded_below": dict.fromkeys(data_sets)
                    | {key: excluded(mass, scalars, key) for key in usable},
                }
            )
    exports = {
        f"two_higgs/m{number_key(p.mass)}-tanb{number_key(p.tan_beta)}.slha": slha(p)
        for p in points
    }
    results = {"exclusions": exclusions, "points": list(map(described, points))}
    return Study(results, dict(_graphs(tagger, exclusions)), exports)


def _excluded_below(test: Callable[[float], Levels | None], grid: list[float]) -> Levels:
    """From the lowest tan β that can be tested, up to the first that is allowed or cannot be."""

    def edge(index: int) -> float | None:
        def excess(tan_beta: float) -> float | None:
            found = test(tan_beta)
            level = found and [*found.expected, found.observed][index]
            return None if level is None else level - ALPHA

        last = None
        for value in grid:
            if (here := excess(value)) is None and last is None:
                continue
            if here is not None and here < 0:
                last = value
            elif here is None or last is None:
                break
            else:
                return float(optimize.brentq(lambda x: excess(x) or 0, last, value, rtol=1e-3))
        return last

    *expected, observed = map(edge, range(6))
    return Levels(expected, observed)


def _graphs(tagger: str, exclusions: list[Json]) -> Iterator[tuple[str, Any]]:
    for scalars in _SETS:
        own = [row for row in exclusions if row["scalars"] == scalars]
        for key in own[0]["excluded_below"]:
            by_mass = {row["mass"]: row["excluded_below"][key] for row in own}
            place = f"two_higgs/{tagger}/{key}/{scalars}"
            yield from bands(place, by_mass, _NO_LIMIT, key == OBSERVED)
            lowest = [(row["mass"], row["tested"][0]) for row in own if row["tested"]]
            yield f"{place}/lowest", graph(*np.reshape(lowest, (-1, 2)).T)


def constraint_points(constraints: Constraints) -> Iterator[tuple[str, Any]]:
    for name, points in vars(constraints).items():
        if points:
            yield f"constraints/{name}", graph(*np.transpose(points))
