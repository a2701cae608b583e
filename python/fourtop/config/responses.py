"""How each process of an analysis depends on the coefficients: by weights, or by a formula."""

from dataclasses import replace

from fourtop.config.plan import Plan
from fourtop.hypotheses import weights
from fourtop.theory.coefficients import moved_by
from fourtop.theory.morphing import Morphing, Weighting
from fourtop.theory.polynomials import Scaling, powers_in


def varied_by(plan: Plan, name: str) -> list[str]:
    """The samples that stand for the SM rate of the process whose weights this sample has.

    By default those are the signals that no other sample speaks for.
    """
    sample = plan.samples[name]
    if sample.is_expected or sample.varies:
        return [sample.varies or name]
    others = (n for n in plan.weighted if plan.samples[n].is_expected or plan.samples[n].varies)
    taken = {varied_by(plan, other)[0] for other in others if sample.role == "morphing"}
    return [signal for signal in plan.named("signal") if signal not in taken]


def morphing_of(plan: Plan, name: str) -> Morphing:
    """Of one of `plan.weighted`."""
    sample = plan.samples[name]
    own = plan.coefficients_in(name, moved_by(sample.weights))
    # A coupling whose coefficient stays at zero cannot change its sign along with the others.
    every = map(plan.coefficient, plan.known_coefficients)
    held = {c.group for c in every if c.mirror and c.name not in {each.name for each in own}}
    return Morphing(
        sample.weights, [replace(c, mirror=None) if c.group in held else c for c in own]
    )


def weighting_of(plan: Plan, name: str) -> Weighting | None:
    """Of any sample; None if it has no weights."""
    sample = plan.samples[name]
    if sample.role in weights.PARAMETERS:
        return weights.weighting(sample.role, sample.weights)
    return morphing_of(plan, name) if sample.weights else None


def moved_in(plan: Plan, name: str) -> list[str]:
    """The coefficients in which weights give the change of a signal or a background."""
    sources = (plan.samples[n] for n in plan.weighted if name in varied_by(plan, n))
    return moved_by(point for sample in sources for point in sample.weights)


def scaling_of(plan: Plan, name: str) -> Scaling:
    """A preset gives way to weights, in the coefficients that those move."""
    sample, moved = plan.samples[name], moved_in(plan, name)
    if sample.scaling is not None or not sample.is_expected:
        return sample.scaling or {}
    preset = sample.preset_scaling(name).items()
    return {term: factor for term, factor in preset if powers_in(term).keys().isdisjoint(moved)}
