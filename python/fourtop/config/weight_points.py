"""Fills in the `weights` of samples: from the generator's files, or by choosing the points."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from fourtop.config.coefficients import CoefficientSettings
from fourtop.config.plan import Plan
from fourtop.config.samples import SimulatedSample
from fourtop.errors import ConfigError, DataError, MorphingError
from fourtop.hypotheses.weights import PARAMETERS, default_points
from fourtop.presets import coefficients as presets
from fourtop.selection.weight_names import Wanted, name_weights
from fourtop.storage.inputs import beside
from fourtop.theory.morphing import choose_points

_POINTS_MAX = 2000


def _typed(kind: Any, value: object, fallback: Any = None) -> Any:
    try:
        return TypeAdapter(kind).validate_python(value, strict=True)
    except ValidationError:
        return fallback


def fill_named_weights(path: Path, tables: dict[str, Any]) -> None:
    """Fills in what each `weights_from` says. Keys of the wrong type are left to the validation."""
    declared = _typed(dict[str, CoefficientSettings], tables.get("coefficients", {}))
    if declared is None or not _typed(dict[str, dict[str, Any]], tables.get("samples")):
        return
    for name, table in tables["samples"].items():
        given = table.get("weights_from")
        if not (names := _typed(list[str], [given] if isinstance(given, str) else given)):
            continue
        place = f"{path}: samples.{name}"
        if given := table.keys() & {"weights", "scale_weights", "weight_places", "process"}:
            raise ConfigError(f"{place}: has both `weights_from` and `{min(given)}`; remove one")
        if (generated := _typed(dict[str, float] | None, table.get("generated_at"), ...)) is ...:
            raise ConfigError(f"{place}.generated_at: must be a table of numbers")
        wanted = _wanted(name, tables["samples"], declared)
        try:
            table |= name_weights([beside(path.parent, n) for n in names], wanted, generated)
        except DataError as error:
            raise ConfigError(f"{place}.weights_from: {error}") from None


def _wanted(
    name: str, samples: Mapping[str, Mapping[str, Any]], declared: Mapping[str, CoefficientSettings]
) -> Wanted:
    role, listed = samples[name].get("role"), _typed(list[str], samples[name].get("coefficients"))
    if str(role) in PARAMETERS:
        return Wanted.by_name(PARAMETERS[str(role)])
    is_required = role == "morphing" or listed is not None
    default = name if role == "signal" else None
    varied = [s.get("varies", default) for s in samples.values() if s.get("role") == "morphing"]
    if listed is None:
        listed = [*presets.TABLES, *declared] if is_required or name not in varied else []
    own = {n: found for n in listed if n in declared and (found := declared[n].in_the_model(n))}
    return Wanted([n for n in dict.fromkeys(listed) if n not in own], own, is_required)


def with_chosen_points(plan: Plan) -> Plan:
    """Raises ConfigError, starting with the key, if a sample would need too many."""
    samples = dict(plan.samples)
    for name, sample in plan.samples.items():
        if not isinstance(sample, SimulatedSample):
            continue
        try:
            points = sample.weights or _chosen_points(plan, name, sample)
        except MorphingError as error:
            raise ConfigError(f"samples.{name}.coefficients: {error}") from None
        if len(points) > _POINTS_MAX:
            raise ConfigError(
                f"samples.{name}.coefficients: they need {len(points):,} weights, and an event "
                f"can have {_POINTS_MAX:,}; take fewer"
            )
        samples[name] = sample.model_copy(update={"weights": points})
    return plan.model_copy(update={"samples": samples})


def _chosen_points(plan: Plan, name: str, sample: SimulatedSample) -> list[dict[str, float]]:
    if sample.role in PARAMETERS:
        return default_points(sample.role, sample.masses)
    names = sample.coefficients or []
    if sample.coefficients is None and sample.role == "morphing":
        own = [each for each in plan.coefficients if each not in presets.TABLES]
        names = list(dict.fromkeys([*(own or presets.USUAL), *(plan.fit.coefficients or [])]))
    coefficients = plan.coefficients_in(name, names)
    usual = [CoefficientSettings().coefficient(each) for each in presets.USUAL]
    if [(c.name, c.power, c.mirror) for c in coefficients] == [
        (c.name, c.power, c.mirror) for c in usual
    ]:
        return presets.usual_points()
    return choose_points(coefficients) if names else []
