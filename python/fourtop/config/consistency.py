"""What can be wrong between the tables of an analysis file. Each fault starts with its key."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from fourtop.config import SAME_SIGN_BOUNDS, Plan, Sample, Tagger
from fourtop.config.recipes import WIDTH_STEPS
from fourtop.errors import ConfigError, MorphingError
from fourtop.presets.detectors import complete_for
from fourtop.presets.processes import named_like
from fourtop.theory.morphing import Morphing
from fourtop.theory.scalar import ScalarMorphing
from fourtop.theory.weighted import MORPHINGS

_BUILT_IN_NUISANCES = "luminosity", "mistagging"  # the others' names have a space
_TIMES_TOO_SMALL = 200


def missing_roles(analysis: Plan) -> Iterator[str]:
    for role in ("signal", "background"):
        if not analysis.named(role):
            yield f'samples: add a sample with role = "{role}"'


def cross_sections_in_picobarns(samples: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    """Of the tables as they were typed. One with a unit is taken at its word."""
    for name, table in samples.items():
        process, typed = named_like(name), table.get("cross_section", "")
        is_bare = isinstance(typed, int | float)
        if process and is_bare and process.cross_section > _TIMES_TOO_SMALL * typed:
            yield (
                f"samples.{name}.cross_section: a bare number is in fb, and {process.name} has "
                f'about {process.cross_section:g}; write "{typed:g} pb", or "{typed:g} fb" if '
                "you mean that"
            )


def inconsistencies(analysis: Plan) -> Iterator[str]:
    yield from _unfit_cuts(analysis)
    yield from _unfit_widths(analysis)
    yield from _unfit_variations(analysis)
    if analysis.fit.second_axis == "learned" and not analysis.learns_axis:
        yield "fit.second_axis: learning it needs a morphing sample and a contact coefficient"
    for role in MORPHINGS:
        yield from _unfit_weights(analysis, role)
    if analysis.coefficients and not analysis.named("morphing"):
        yield 'fit.coefficients: limits need a sample with role = "morphing"'
    for table, role in (("hhat", "hhat"), ("scalar", "scalar"), ("two_higgs", "scalar")):
        if table in analysis.model_fields_set and not analysis.named(role):
            yield f'{table}: this needs a sample with role = "{role}"'


def _unfit_cuts(analysis: Plan) -> Iterator[str]:
    for name, sample in analysis.samples.items():
        if isinstance(sample, Sample):
            causes = {f"samples.{name}.filter": sample.filter_bounds}
            try:
                (sample.input or analysis.input).require_bit(analysis.selection.btag_bit)
            except ConfigError as error:
                yield f"{error} for samples.{name}"
        else:
            causes = {
                f"the detector card of samples.{name}": complete_for(analysis.simulation.detector),
                f'samples.{name}.decays = "same-sign"': SAME_SIGN_BOUNDS
                if sample.is_steered
                else {},
            }
        for cause, bounds in causes.items():
            for cut in analysis.selection.looser_than(bounds):
                if cut in bounds:
                    yield (
                        f"selection.{cut}: {getattr(analysis.selection, cut):g} asks for events "
                        f"that {cause} ({bounds[cut]:g}) has removed; tighten the cut"
                    )
                else:
                    yield f"selection.{cut}: asks for events that {cause} has removed; tighten it"


def _unfit_weights(analysis: Plan, role: str) -> Iterator[str]:
    names = analysis.named(role)
    if len(names) > 1:
        yield f"samples: {' and '.join(names)} are both {role} samples; keep one"
    elif names:
        try:
            morphing = MORPHINGS[role](analysis.points(role))
            if isinstance(morphing, Morphing):
                for coefficient in analysis.coefficients:
                    morphing.require_scan(coefficient)
            if isinstance(morphing, ScalarMorphing):
                widths = *analysis.scalar.widths, analysis.scalar.benchmark_width
                for mass, width in itertools.product(morphing.masses, widths):
                    morphing.terms("even", mass, width)
        except MorphingError as error:
            yield f"samples.{names[0]}.weights: {error}"


def _unfit_widths(analysis: Plan) -> Iterator[str]:
    given: list[tuple[str, Tagger, int | None]] = [("network", "hgnn", analysis.network.width)]
    given += [(f"tuning.{name}", name, table.width) for name, table in analysis.tuning.items()]
    given += [("search", name, w) for name in analysis.taggers for w in analysis.search.width or []]
    for place, tagger, width in given:
        if width and width % (step := WIDTH_STEPS.get(tagger, 1)):
            yield f"{place}.width: must be a multiple of {step} for {tagger}, not {width}"


def _unfit_variations(analysis: Plan) -> Iterator[str]:
    rates, weights = analysis.systematics.rates, analysis.systematics.weights
    signals, backgrounds = analysis.named("signal"), analysis.named("background")
    morphing = [name for name, sample in analysis.samples.items() if sample.weights]
    given = [
        (
            f"systematics.rates.{name}.samples",
            rate.samples,
            [*analysis.samples, *analysis.templates],
        )
        for name, rate in rates.items()
    ]
    for place, listed, _ in given:
        if set(listed) & {*signals, *morphing} and not set(signals) <= set(listed):
            yield f"{place}: a rate moves the whole signal or none of it; list {', '.join(signals)}"
    for name, weight in weights.items():
        given.append((f"systematics.weights.{name}.samples", weight.samples, [*analysis.samples]))
    given += [(f"templates.{n}.like", t.like, backgrounds) for n, t in analysis.templates.items()]
    for place, listed, known in given:
        for unknown in (name for name in listed if name not in known):
            yield f"{place}: {unknown!r:.60} is none of {', '.join(known)}"

    for kind, names, taken in [
        ("systematics.rates", list(rates), _BUILT_IN_NUISANCES),
        ("systematics.weights", list(weights), [*_BUILT_IN_NUISANCES, *rates]),
        ("templates", list(analysis.templates), [*analysis.samples, "signal"]),
    ]:
        yield from (
            f"{kind}.{name}: that name is taken; choose another" for name in names if name in taken
        )
    for tagger in analysis.data.counts if analysis.data else []:
        if tagger not in analysis.taggers:
            yield f"data.counts.{tagger}: `taggers` does not list it"
