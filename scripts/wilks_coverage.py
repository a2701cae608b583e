"""Measures how often the 95% contours and profiled limits, which have Wilks' thresholds, cover.

python scripts/wilks_coverage.py out/likelihoods/hgnn.json
"""

import itertools
import sys
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fourtop.inference import toys
from fourtop.inference.likelihood import Likelihood
from fourtop.inference.limits import LimitFinder, Profile
from fourtop.inference.rate_model import RateModel
from fourtop.output.exports.stored import StoredLikelihood

TOYS, STARTS = 2000, 8
FINDER = LimitFinder(lambda point: np.inf, 0)
stored = StoredLikelihood.load(Path(sys.argv[1]))
rng = np.random.default_rng(0)


def likelihood_of(*names: str) -> Likelihood:
    model = RateModel.of(stored.templates, names)
    return Likelihood(stored.templates, model, stored.luminosity, threads=2)


def covered(
    likelihood: Likelihood, truth: ArrayLike, is_tested: NDArray[np.bool], threshold: float
) -> str:
    point = likelihood.at_nominal(truth)
    data = toys.draw(likelihood, point, 1, TOYS, rng)
    starts = np.vstack([point, likelihood.spread_starts(STARTS)])

    def lowest(free: NDArray[np.bool]) -> NDArray[np.float64]:
        tiled = (np.tile(np.where(free, start, point), (TOYS, 1)) for start in starts)
        return np.asarray(np.nanmin([likelihood.attempt(x, free, data)[0] for x in tiled], axis=0))

    excess = lowest(likelihood.free(~is_tested)) - lowest(likelihood.free(True))
    return f"{np.mean(excess <= threshold):.1%}"


print("At the SM, and then on the edge")
for pair in (pair for group in stored.groups for pair in itertools.combinations(group, 2)):
    plane = likelihood_of(*pair)
    contour = FINDER.contour(plane, {n: FINDER.limit(Profile(likelihood_of(n))) for n in pair})
    assert contour
    line = contour.lines[95][0]
    truths = [np.zeros(2), *line[:: len(line) // 3][:3]]
    print("contour", *pair, *(covered(plane, x, np.ones(2, bool), 5.99) for x in truths))
for group in stored.groups:
    together = likelihood_of(*group)
    for index, name in enumerate(group):
        profile, is_tested = Profile(together, index), np.arange(len(group)) == index
        truths = [np.zeros(len(group)), *map(profile.interests, FINDER.limit(profile).ends)]
        print("profiled", name, *(covered(together, x, is_tested, 3.84) for x in truths))
