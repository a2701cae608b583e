"""Random scored events, and what the fit makes of them."""

import numpy as np

from fourtop.config import Analysis
from fourtop.hypotheses.interface import Evidence
from fourtop.hypotheses.smeft import paper
from fourtop.hypotheses.smeft.study import Smeft
from fourtop.inference.measurement import measure
from fourtop.inference.scored import ScoredEvents, ScoredSample

POINTS = [{}, {"ctt": 1}, {"ctt": -1}]


def analysis(background=(), **tables):
    keys = {"signal": {}, "background": dict(background), "morphing": {"weights": POINTS}}
    samples = {r: {"role": r, "files": ["x"], "cross_section": 1} | own for r, own in keys.items()}
    fit = {"second_axis": "ht", "thresholds": "wilks", "toys": 0} | tables.pop("fit", {})
    return Analysis(samples=samples, fit=fit, **tables)


def sample(role, count, seed=0, spread=0.0, rate=1.0):
    rng = np.random.default_rng(seed)
    scores = rng.beta(*((1, 2) if role == "background" else (2, 1)), count)
    ht = 300 + rng.exponential(500, count)
    columns = [ht, rng.integers(2, 5, count), rng.integers(4, 9, count)]
    columns += [*rng.random((len(paper.OBSERVABLES), count)), *np.zeros((2, count), int)]
    names = ["ht", "n_b_jets", "n_jets", *paper.OBSERVABLES, "region", "signal_region"]
    summary = np.rec.fromarrays(columns, names=names)
    weights = rng.normal(1, spread, count) * rate / count
    # The rate goes as 1 - 2c + c², and vanishes at c = 1.
    at_points = np.outer(weights, [1, 0, 4])
    columns = scores, ht, scores > 0.5, summary, weights, at_points, 2 * ht
    return ScoredSample(role, role, *columns, np.arange(count, dtype=np.uint64))


def samples(morphing_events=2000, morphing_rate=0.2):
    morphing = sample("morphing", morphing_events, seed=1, rate=morphing_rate)
    return [sample("signal", 1000, rate=0.2), sample("background", 3000), morphing]


def measured(events, **tables):
    return measure(analysis(**tables), ScoredEvents("hgnn", None, events))


def studied(measurement):
    """The limits on the coefficients."""
    return Smeft().study(
        Evidence(measurement.filler.analysis, measurement.samples, measurement, None)
    )
