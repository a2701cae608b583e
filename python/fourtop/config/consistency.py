"""What can be wrong between the tables of an analysis file. Each fault starts with its key."""

import difflib
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fourtop.config import HYPOTHESES, Plan, Sample, SimulatedSample
from fourtop.config.responses import moved_in, varied_by, weighting_of
from fourtop.config.tagger_faults import tagger_faults
from fourtop.errors import ConfigError, MorphingError
from fourtop.hypotheses.scalar_morphing import ScalarMorphing
from fourtop.hypotheses.weights import PARAMETERS
from fourtop.presets.detectors import CALIBRATED, TIGHT_ISOLATION_BELOW, TIGHT_PT_MIN, complete_for
from fourtop.presets.processes import find, named_like
from fourtop.presets.selections import SAME_SIGN_BOUNDS
from fourtop.selection.variations import needs_removed_events
from fourtop.theory.morphing import Morphing
from fourtop.theory.polynomials import names_in, powers_in

_BUILT_IN_NUISANCES = "luminosity", "mistagging"  # the others' names have a space
_TIMES_TOO_SMALL = 200


def missing_roles(plan: Plan) -> Iterator[str]:
    for role in ("signal", "background"):
        if not plan.named(role):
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


def unknown_names(plan: Plan) -> Iterator[str]:
    """Of coefficients and samples. The other checks count on there being none."""
    lists: dict[str, Iterable[str]] = {
        "fit.coefficients": plan.fit.coefficients or [],
        "fit.planes": itertools.chain(*plan.fit.planes or []),
    }
    for name, sample in plan.samples.items():
        place, in_points = f"samples.{name}", dict.fromkeys(itertools.chain(*sample.weights))
        if own := PARAMETERS.get(sample.role):
            for key in (key for key in in_points if key not in own):
                yield f"{place}.weights: {key} is none of {', '.join(own)}, which this role has"
        else:
            lists[f"{place}.weights"] = in_points
        lists[f"{place}.coefficients"] = sample.coefficients or []
        lists[f"{place}.powers"] = sample.powers
        lists[f"{place}.scaling"] = names_in(sample.scaling or {})
        allowed = plan.named("signal") + plan.named("background") * (sample.role == "morphing")
        if sample.varies is not None and sample.varies not in allowed:
            yield f"{place}.varies: {sample.varies!r:.60} is none of {', '.join(allowed)}"
    known = plan.known_coefficients
    for place, names in lists.items():
        for name in (name for name in dict.fromkeys(names) if name not in known):
            roles = [f'a sample with role = "{r}"' for r, own in PARAMETERS.items() if name in own]
            lower = {each.lower(): each for each in known}
            close = [lower[x] for x in difflib.get_close_matches(name.lower(), lower, n=1)]
            advice = f"it belongs to {roles[0]}" if roles else close and f"did you mean {close[0]}?"
            yield (
                f"{place}: no coefficient is named {name:.60}; {advice or 'check the name'} "
                f"(one of your own needs a table [coefficients.{name:.60}])"
            )


def inconsistencies(plan: Plan) -> Iterator[str]:
    yield from _unfit_cuts(plan)
    yield from _unfit_simulation(plan)
    yield from tagger_faults(plan)
    yield from _unfit_variations(plan)
    yield from _unfit_responses(plan)
    yield from _unfit_scans(plan)
    yield from _unfit_for_the_taggers(plan)
    yield from _unfit_control_rates(plan)
    for table, role in (("hhat", "hhat"), ("scalar", "scalar"), ("two_higgs", "scalar")):
        if table in plan.model_fields_set and not plan.named(role):
            yield f'{table}: this needs a sample with role = "{role}"'


def _unfit_cuts(plan: Plan) -> Iterator[str]:
    for name, sample in plan.samples.items():
        if isinstance(sample, Sample):
            causes = {f"samples.{name}.filter": sample.filter_bounds}
            try:
                (sample.input or plan.input).require_bit(plan.selection.btag_bit)
            except ConfigError as error:
                yield f"{error} for samples.{name}"
        else:
            steered = SAME_SIGN_BOUNDS if sample.is_steered else {}
            causes = {
                f"the detector card of samples.{name}": complete_for(plan.simulation.detector),
                f'samples.{name}.decays = "same-sign"': steered,
            }
        for cause, bounds in causes.items():
            for cut, bound in plan.selection.looser_than(bounds).items():
                yield (
                    f"selection.{cut}: asks for events that {cause} has removed ({bound}); "
                    "tighten it"
                )
            # A scale can do with one side, and a smearing cannot.
            for key, variation in plan.systematics.objects.items():
                if variation.smearing and needs_removed_events(plan.selection, variation, bounds):
                    yield (
                        f"systematics.objects.{key}: would move in events that {cause} has "
                        "removed; tighten the cuts, or lower `smearing`"
                    )


def _unfit_simulation(plan: Plan) -> Iterator[str]:
    is_calibrated, cuts = plan.simulation.detector == CALIBRATED, plan.selection
    for name, sample in plan.to_simulate.items():
        is_forced = isinstance(sample, SimulatedSample) and find(sample.process).is_forced
        if is_forced and not is_calibrated:
            yield f'samples.{name}.process: its rate needs simulation.detector = "{CALIBRATED}"'
        if sample.sampling == "weighted" and sample.needs_every_event:
            yield f"samples.{name}.sampling: its cross sections need every event; remove the key"
    if not (is_calibrated and plan.to_simulate):
        return
    for key in ("electron_isolation_max", "muon_isolation_max"):
        if (getattr(cuts, key) or TIGHT_ISOLATION_BELOW) >= TIGHT_ISOLATION_BELOW:
            yield (
                f"selection.{key}: the {CALIBRATED} detector stores loose leptons too, from "
                f"{TIGHT_ISOLATION_BELOW:g} on; give 0.25 for the tight ones, and use loose_{key}"
            )
    if cuts.lepton_pt_min < TIGHT_PT_MIN:
        yield (
            f"selection.lepton_pt_min: the tight leptons of the {CALIBRATED} detector start at "
            f"{TIGHT_PT_MIN:g} GeV; use loose_lepton_pt_min for softer ones"
        )


def _unfit_responses(plan: Plan) -> Iterator[str]:
    for role in HYPOTHESES:
        if len(names := plan.named(role)) > 1:
            yield f"samples: {' and '.join(names)} are both {role} samples; keep one"
    for first, second in itertools.combinations(plan.weighted, 2):
        if both := set(varied_by(plan, first)) & set(varied_by(plan, second)):
            yield (
                f"samples: {first} and {second} both have weights for {min(both)}; keep one, or "
                "name the process of each as `varies`"
            )
    for name, sample in plan.samples.items():
        if sample.weights and plan.named("signal") and not varied_by(plan, name):
            yield f"samples.{name}: every signal has other weights; name its process as `varies`"
        for key, power in sample.powers.items():
            if power > plan.coefficient(key).power:
                yield f"samples.{name}.powers.{key}: exceeds its `power` in [coefficients.{key}]"
        for term in sample.scaling or {}:
            powers = powers_in(term)
            if sum(n / plan.coefficient(key).power for key, n in powers.items()) > 1 + 1e-9:
                yield f"samples.{name}.scaling: {term} exceeds its coefficients' `power`"
            if both := powers.keys() & set(moved_in(plan, name)):
                yield f"samples.{name}.scaling: weights give its change with {min(both)} already"
        try:
            _require_points(plan, name)
        except MorphingError as error:
            key = "weights_from" if getattr(sample, "weights_from", None) else "weights"
            yield f"samples.{name}.{key}: {error}"


def _require_points(plan: Plan, name: str) -> None:
    weighting = weighting_of(plan, name)
    if isinstance(weighting, Morphing):
        weighting.mixture({})
        for coefficient in plan.scanned:
            weighting.require_scan(coefficient)
    if isinstance(weighting, ScalarMorphing):
        widths = *plan.scalar.widths, plan.scalar.benchmark_width
        for mass, width in itertools.product(weighting.masses, widths):
            weighting.terms("even", mass, width)


def _unfit_scans(plan: Plan) -> Iterator[str]:
    moved, scanned = plan.moved_coefficients, plan.scanned
    for name in (name for name in scanned if name not in moved):
        yield f"fit.coefficients: limits on {name} need a sample with weights that move it"
    for name in dict.fromkeys(itertools.chain(*plan.fit.planes or [])):
        if name not in scanned:
            yield f"fit.planes: {name} is not among the scanned coefficients"
    if plan.fit.second_axis == "learned" and not plan.learns_axis:
        yield "fit.second_axis: learning it needs a tagger, and weights that change a shape"


def _unfit_for_the_taggers(plan: Plan) -> Iterator[str]:
    regions = plan.selection.all_regions
    if plan.taggers:
        for name in (name for name in plan.selection.signal_regions if regions[name].bins):
            yield (
                f"selection.regions.{name}.bins: a tagger bins the signal regions; remove the key, "
                'or set role = "control" or taggers = []'
            )
        for key in plan.data.counts if plan.data else []:
            if key not in plan.taggers:
                advice = "; counts by region need taggers = []" * (key in regions)
                yield f"data.counts.{key}: `taggers` does not list it{advice}"
        return
    for role in plan.hypotheses:
        yield f"samples.{plan.named(role)[0]}: its role needs a tagger; list one in `taggers`"
    for name in (name for name, template in plan.templates.items() if template.score_edges):
        yield f"templates.{name}.score_edges: without a tagger there is no score; give one rate"
    counts = plan.data.counts if plan.data else {}
    for key in (key for key in counts if key not in regions):
        yield f"data.counts.{key}: is none of the regions, {', '.join(regions)}"
    for name, region in regions.items() if counts else ():
        if (given := len(counts.get(name, []))) != region.n_bins:
            yield f"data.counts.{name}: has {given} counts, and the region has {region.n_bins} bins"


def _unfit_control_rates(plan: Plan) -> Iterator[str]:
    """None has a default, since a free background would absorb what a template leaves out."""
    controls = {name: r for name, r in plan.selection.regions.items() if r.role == "control"}
    for name, template in plan.templates.items():
        place, given = f"templates.{name}.control_rates", template.control_rates
        for key, rates in given.items():
            if key not in controls:
                known = ", ".join(controls) or "the analysis has none"
                yield f"{place}: {key!r:.60} is not a control region ({known})"
            elif len(rates) not in (1, count := controls[key].n_bins):
                yield f"{place}.{key}: has {len(rates)} rates, and the region has {count} bins"
        if missing := [key for key in plan.selection.control_regions if key not in given]:
            yield f"{place}: give its rate in {', '.join(missing)}, in fb, or 0 where it is absent"


def _unfit_variations(plan: Plan) -> Iterator[str]:
    systematics = plan.systematics
    rates, weights = systematics.rates, systematics.weights
    processes = [*plan.samples, *plan.templates]
    given = [(f"systematics.rates.{n}.samples", r.samples, processes) for n, r in rates.items()]
    for place, listed, _ in given:
        for name in (n for n in listed if n in plan.samples and plan.samples[n].weights):
            if not set(varied := varied_by(plan, name)) <= set(listed):
                yield f"{place}: a rate moves a process with its weights; list {', '.join(varied)}"
    for name, weight in weights.items():
        given.append((f"systematics.weights.{name}.samples", weight.samples, [*plan.samples]))
    backgrounds = plan.named("background")
    given += [(f"templates.{n}.like", t.like, backgrounds) for n, t in plan.templates.items()]
    for place, listed, known in given:
        for unknown in (name for name in listed if name not in known):
            yield f"{place}: {unknown!r:.60} is none of {', '.join(known)}"
    for kind, names, taken in [
        ("systematics.rates", list(rates), _BUILT_IN_NUISANCES),
        ("systematics.weights", list(weights), [*_BUILT_IN_NUISANCES, *rates]),
        ("systematics.objects", [*systematics.objects], [*_BUILT_IN_NUISANCES, *rates, *weights]),
        ("templates", list(plan.templates), [*plan.samples, "signal"]),
    ]:
        yield from (
            f"{kind}.{name}: that name is taken; choose another" for name in names if name in taken
        )
    projection, data = systematics.projection, plan.data
    if projection and data and data.luminosity > projection.from_luminosity:
        yield "systematics.projection.from_luminosity: data have their own uncertainties; raise it"
