"""The four-top exclusion of the type II 2HDM, in its mass and tan β."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from fourtop.config import Plan
from fourtop.hypotheses.interface import Evidence, Hypothesis
from fourtop.hypotheses.scalar import ROLE, search_at
from fourtop.hypotheses.scalar_morphing import ScalarMorphing
from fourtop.hypotheses.search import Change
from fourtop.inference.asymptotics import ALPHA
from fourtop.results.records import ClsLimit, Levels
from fourtop.results.searches import Exclusion, TwoHiggsPoint, TwoHiggsResults
from fourtop.runtime import progress
from fourtop.theory.two_higgs import SCALARS, AlignedPoint

_SETS = "HA", "H", "A"


class TwoHiggsDoublets(Hypothesis[TwoHiggsResults]):
    """It takes the scalar's sample, tagger and bins."""

    def applies_to(self, plan: Plan) -> bool:
        return plan.two_higgs is not None

    def study(
        self, evidence: Evidence, report: progress.Report = progress.ignore
    ) -> TwoHiggsResults:
        assert evidence.analysis.two_higgs
        morphing = ScalarMorphing(evidence.analysis.points(ROLE))
        searches = {mass: search_at(evidence, morphing, mass) for mass in morphing.masses}
        grid = sorted(evidence.analysis.two_higgs.tan_beta)

        @functools.cache
        def change(mass: float, scalars: str, tan_beta: float) -> Change | None:
            mixture = change_at(AlignedPoint(mass, tan_beta), morphing, scalars)
            return (
                Change(mixture)
                if mixture is not None and searches[mass].is_sound(mixture)
                else None
            )

        @functools.cache
        def cls(mass: float, scalars: str, data_set: str, tan_beta: float) -> Levels | None:
            found, search = change(mass, scalars, tan_beta), searches[mass]
            return search.cls(found, data_set) if found and search.gives_limits(data_set) else None

        def excluded(mass: float, scalars: str, data_set: str) -> ClsLimit:
            found = _excluded_below(functools.partial(cls, mass, scalars, data_set), grid)
            # An edge on the grid is where the points that can be tested end, and has no error.
            if found.median in grid:
                return ClsLimit(**dict(found))
            return searches[mass].with_error(
                found, functools.partial(change, mass, scalars), data_set
            )

        def exclusion(mass: float, scalars: str) -> Exclusion:
            tested, search = [x for x in grid if change(mass, scalars, x)], searches[mass]
            return Exclusion(
                scalars=scalars,
                mass=mass,
                tested=(tested[0], tested[-1]) if tested else None,
                excluded_below={
                    key: excluded(mass, scalars, key)
                    if tested and search.gives_limits(key)
                    else None
                    for key in search.data_sets
                },
            )

        def described(point: AlignedPoint) -> TwoHiggsPoint:
            keys = searches[point.mass].data_sets
            return TwoHiggsPoint(
                mass=point.mass,
                tan_beta=point.tan_beta,
                couplings={name: point.coupling(name) for name in SCALARS},
                widths={name: point.width(name) for name in SCALARS},
                branching_ratios={name: point.branching_ratios(name) for name in SCALARS},
                cls={key: cls(point.mass, "HA", key, point.tan_beta) for key in keys},
            )

        return TwoHiggsResults(
            exclusions=[exclusion(mass, scalars) for scalars in _SETS for mass in searches],
            points=[described(AlignedPoint(mass, value)) for mass in searches for value in grid],
        )


def change_at(
    point: AlignedPoint, morphing: ScalarMorphing, scalars: str
) -> NDArray[np.float64] | None:
    """Of the four-top rate, by "H", "A" or "HA". None if the points lack so large a width."""
    widths = {scalar: point.width(scalar) / point.mass for scalar in scalars}
    if not all(morphing.covers(point.mass, width) for width in widths.values()):
        return None
    terms = [
        morphing.terms(SCALARS[scalar], point.mass, width).at(point.coupling(scalar))
        for scalar, width in widths.items()
    ]
    if len(scalars) == 2:
        cross = morphing.cross_term(point.mass, sum(widths.values()) / 2)
        terms.append((point.coupling("H") * point.coupling("A")) ** 2 * cross)
    return np.asarray(np.sum(terms, axis=0))


def _excluded_below(test: Callable[[float], Levels | None], grid: list[float]) -> Levels:
    """From the lowest tan β that can be tested, up to the first that is allowed or cannot be."""

    def edge(index: int) -> float | None:
        def excess(tan_beta: float) -> float | None:
            found = test(tan_beta)
            level = found.every[index] if found else None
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
    return Levels(expected=expected, observed=observed)
