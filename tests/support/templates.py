"""Small binned models, and their likelihood written out literally."""

from dataclasses import replace

import numpy as np
from scipy import optimize

from fourtop.config import CoefficientSettings
from fourtop.inference.likelihood import Likelihood
from fourtop.inference.limits import LimitFinder, Profile
from fourtop.inference.rate_model import RateModel
from fourtop.inference.templates import Component, Response, Templates
from fourtop.presets.coefficients import USUAL, usual_points
from fourtop.presets.scalings import TTH
from fourtop.theory.coefficients import moved_by
from fourtop.theory.morphing import Morphing

CONTACT = USUAL[:4]
TRUSTING = LimitFinder(lambda point: 1e6, 20)
SHAPES = ["jet energy scale", "odd one"]


def morphing(points):
    """In the presets that these points move."""
    return Morphing(points, [CoefficientSettings().coefficient(n) for n in moved_by(points)])


def responding(templates, points, at_points, factors=()):
    """With weights for the signal."""
    response = Response("signal", np.array(at_points), dict(factors), morphing(points))
    return replace(templates, responses=[response], coefficients=response.morphing.coefficients)


def yukawa(point):
    return 1 - 0.061 * point.get("ctHRe", 0), -0.061 * point.get("ctHIm", 0)


def rate(amplitudes, point):
    """The square of A₀ + a²A₁ + abA₂ + b²A₃ + Σ cᵢAᵢ, summed over a few helicities."""
    a, b = yukawa(point)
    couplings = [1, a * a, a * b, b * b, *(point.get(name, 0) for name in CONTACT)]
    return ((amplitudes @ couplings) ** 2).sum(axis=-1)


def random_amplitudes(seed, n_bins=6):
    sizes = [0.05, 0.02, 0.002, 0.015, 0.04, 0.04, 0.02, 0.01]
    return np.random.default_rng(seed).normal(0, sizes, (n_bins, 12, 8))


def random_templates(seed, size=1.0, n_bins=6):
    """Every uncertainty is `size` times its usual one."""
    rng, amplitudes = np.random.default_rng(seed), random_amplitudes(seed, n_bins)

    def shapes():
        jets, others = rng.normal(0, 0.06 * size, (2, n_bins))
        return 1 + np.array([0 * jets, jets, others, -jets, -0.4 * others])

    def factors(**sizes):
        return {name: 1 + size * value for name, value in ({"luminosity": 0.02} | sizes).items()}

    backgrounds = []
    for name in ("ttW", "ttH"):
        for tail in ({}, {"tail": 0.5}):
            bins = rng.exponential(0.02, n_bins) * np.geomspace(0.3, 10, n_bins)
            variance, own = (0.2 * size * bins) ** 2, factors(**{name: 0.5}, **tail)
            label = ", ".join([name, *tail])
            scaling = TTH if name == "ttH" else {}
            backgrounds.append(Component(label, name, bins * shapes(), variance, own, scaling))
    points, varied = usual_points(), shapes()
    at_points = np.array([rate(amplitudes, point) * varied for point in points])
    variance, errors = (0.1 * size * at_points[0, 0]) ** 2, np.full(n_bins, 0.15 * size)
    signal = Component("signal", "signal", at_points[0], variance, factors(signal=0.2))
    templates = Templates([signal], backgrounds, SHAPES, change_errors=errors)
    return responding(templates, points, at_points, factors(eft=0.3))


def counting(s, b, variance=0.0, **factors):
    """One bin."""
    signal, background = (np.array([[value]], float) for value in (s, b))
    return Templates(
        [Component("signal", "signal", signal, np.zeros(1), {})],
        [Component("b", "b", background, np.array([variance], float), factors)],
    )


def likelihood(templates, names, luminosity=140, counts=None):
    model = RateModel.of(templates, names) if names else RateModel.of_strength(templates)
    return Likelihood(templates, model, luminosity, counts)


def wilks_limit(statistic, index=0):
    return TRUSTING.limit(Profile(statistic, index))


def literal_deviance(templates, luminosity, signal, tth, counts):
    """`signal` is the nominal one. Minimised by SciPy over every nuisance, the bins' too."""
    names, (standard,), (response,) = templates.nuisances, templates.signals, templates.responses
    errors = np.array(
        [
            np.sqrt(standard.variance) / standard.bins[0],
            templates.change_errors,
            np.sqrt(templates.background_variance) / templates.background,
        ]
    )

    def events(process, theta):
        nominal, bins = process.bins[0], process.bins[0].copy()
        for name, up, down in zip(SHAPES, process.bins[1:3], process.bins[3:], strict=True):
            t, high, low = theta[name], up - nominal, nominal - down
            inner = t * ((high + low) / 2 + t * (high - low) / 16 * (15 - 10 * t**2 + 3 * t**4))
            bins += t * high if t > 1 else t * low if t < -1 else inner
        return luminosity * bins * np.prod([k ** theta[n] for n, k in process.factors.items()])

    def deviance(pulls):
        theta = dict(zip(names, pulls, strict=False))
        b = sum(events(p, theta) * (tth if p.sample == "ttH" else 1) for p in templates.backgrounds)
        change = templates.change(response, standard.bins * (signal / standard.bins[0] - 1))
        parts = np.array([events(standard, theta), events(change, theta), b])
        mean = np.sum((1 + errors * pulls[len(names) :].reshape(3, -1)) * parts, axis=0).clip(1e-9)
        return (
            2 * np.sum(mean - counts + counts * np.log(np.maximum(counts, 1e-9) / mean))
            + pulls @ pulls
        )

    size = len(names) + errors.size
    return optimize.minimize(deviance, np.zeros(size), bounds=[(-4.5, 4.5)] * size, tol=1e-12).fun
