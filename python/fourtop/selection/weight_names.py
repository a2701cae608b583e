"""What each of a generator's weights is: a point in our coefficients, a scale, or neither."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from fourtop.errors import DataError
from fourtop.presets import conventions
from fourtop.presets.conventions import Convention, ModelParameter
from fourtop.selection.weight_files import NamedWeight, WeightFiles, read_weight_files
from fourtop.theory.param_card import ParamCard, fortran_float

Values = dict[str, float]

_ZERO = 1e-8  # scripts write 1e-50 or so, since MadGraph may drop a parameter that is exactly zero
_FACTOR = r"\b(?:{})\s*=\s*([\d.]+(?:[ed][+-]?\d+)?)"
_SCALES = [re.compile(_FACTOR.format(n), re.IGNORECASE) for n in ("mur|renscfact", "muf|facscfact")]
_OTHER_VARIATION = re.compile(r"dyn_scale|alpsfact", re.IGNORECASE)
_SCALE_CHOICE = re.compile(r"\b(?:dyn|pdf|lhapdf1?)\s*=\s*(-?\d+)", re.IGNORECASE)
_ADVICE = "which a table [coefficients.NAME] would take"
_LIKE_A_COEFFICIENT = re.compile(r"c(?!abi|km)")


@dataclass(frozen=True)
class Wanted:
    """The parameters in which a sample takes its points."""

    presets: Sequence[str] = ()  # coefficients that the model's convention converts
    own: Mapping[str, ModelParameter] = field(default_factory=dict)
    is_required: bool = True  # Otherwise the sample does without points that cannot be read.

    @classmethod
    def by_name(cls, names: Sequence[str]) -> Self:
        return cls(own={name: ModelParameter(name) for name in names})

    @property
    def names(self) -> list[str]:
        return [*self.presets, *self.own]


def name_weights(
    paths: Sequence[Path], wanted: Wanted, generated_at: Mapping[str, float] | None
) -> dict[str, object]:
    """The sample's `weights`, `scale_weights`, `weight_places` and `weight_header`."""
    files = read_weight_files(paths)
    weights, generated = files.weights, _generated(paths[0], files, generated_at, wanted)
    scales, central = _scales(weights)
    points: dict[int, Values] = {}
    try:
        if wanted.names:
            points, notes = _points(paths[0], files, generated, wanted)
    except DataError:
        if wanted.is_required:
            raise
    if not points:
        notes = list(_without_points(files, generated))
    if count := sum(
        weight.changes is None and index not in (*scales, *central)
        for index, weight in enumerate(weights)
    ):
        notes.append(f"{count} weights are unused: those of PDFs, and other variations")

    is_known = files.card is not None or generated_at is not None or files.has_header
    unchanged = [
        index
        for index, weight in enumerate(weights)
        if is_known and weight.changes is not None and not weight.fault
        if _values(generated, weight) == generated
    ]
    places = {index: place for place, index in enumerate([*points, *scales])}
    return {
        "weights": list(points.values()),
        "scale_weights": list(scales.values()),
        "weight_places": [places.get(index, -1) for index in range(len(weights))],
        "weight_header": {
            "ids": [weight.id for weight in weights],
            "groups": [weight.group for weight in weights],
            "labels": list(map(_label, weights)),
            "unchanged": sorted([*central, *unchanged]),
            "notes": notes,
        },
    }


def _without_points(files: WeightFiles, generated: Values) -> Iterator[str]:
    if on := sorted(name for name in _operators(files.card, generated) if generated[name]):
        yield f"it was generated with {_some(on)} not zero, and is taken as the SM"
    elif count := sum(weight.changes is not None for weight in files.weights):
        yield f"{count} weights at other parameters are unused; its key `coefficients` takes them"


def _label(weight: NamedWeight) -> str:
    """As MG5aMC_PY8_interface names it in a HepMC file."""
    if weight.attributes:
        return "".join(f"{key}={value}_" for key, value in sorted(weight.attributes.items()))
    return "".join(f"{word.upper()}_" for word in weight.text.split(" ")[4:-1])


def _scales(weights: list[NamedWeight]) -> tuple[dict[int, list[float]], list[int]]:
    """The factors on μ_R and μ_F by entry, and the entry, if any, that has both at 1."""
    found: dict[int, list[float]] = {}
    choices = {}
    for index, weight in enumerate(weights):
        text = " ".join([*(f"{k}={v}" for k, v in weight.attributes.items()), weight.text])
        factors = [pattern.search(text) for pattern in _SCALES]
        if all(factors) and not _OTHER_VARIATION.search(text):
            found[index] = [fortran_float(f[1]) for f in factors if f]
            choices[index] = _SCALE_CHOICE.findall(text)[:1]
    # The first variation has the PDF and the dynamical scale with which the events were made.
    usual = next((choices[index] for index in found if found[index] != [1, 1]), None)
    distinct: dict[int, list[float]] = {}
    for index, pair in found.items():
        if choices[index] == usual and pair not in distinct.values():
            distinct[index] = pair
    central = [index for index, pair in distinct.items() if pair == [1, 1]]
    return {index: pair for index, pair in distinct.items() if index not in central}, central


def _rounded(values: Mapping[str, float]) -> Values:
    return {name.lower(): value * (abs(value) > _ZERO) for name, value in values.items()}


def _values(generated: Values, weight: NamedWeight) -> Values:
    return generated | _rounded(weight.changes or {})


def _generated(
    path: Path, files: WeightFiles, given: Mapping[str, float] | None, wanted: Wanted
) -> Values:
    """Each launch starts again from these values, which a reweight card does not have."""
    if files.card is not None:
        if given is not None:
            raise DataError(f"{path}: has the generated point itself; remove `generated_at`")
        return _rounded({name: files.card[name] for name in files.card})
    varied = dict.fromkeys((name for w in files.weights for name in w.changes or {}), 0.0)
    varied |= {p.name.lower(): p.offset for p in wanted.own.values() if p.name.lower() in varied}
    for weight in files.weights if given is None and not files.has_header else ():
        if left := [name for name in varied if name not in (weight.changes or {})]:
            raise DataError(
                f"{weight.place}: this launch leaves {left[0]} as it was generated; add the "
                "parameter card, or give those values as `generated_at` ({} for the SM)"
            )
    return varied | _rounded(given or {})


def _operators(card: ParamCard | None, generated: Values) -> set[str]:
    if card is None:
        return {name for name in generated if _LIKE_A_COEFFICIENT.match(name)}
    return conventions.operators_in(card)


def _convention(
    path: Path, card: ParamCard | None, points: list[Values], wanted: Wanted
) -> Convention:
    if not wanted.presets:
        found = conventions.UNKNOWN
    elif card is None:
        own = {parameter.name.lower() for parameter in wanted.own.values()}
        names = {name for point in points for name in point} - own
        moved = {name for name in names if any(point.get(name) for point in points)}
        try:
            found = conventions.convention_by_names(names, moved)
        except ValueError as error:
            raise DataError(
                f'{path}: {error}; add the parameter card, as in ["reweight_card.dat", '
                '"param_card.dat"]'
            ) from None
    else:
        found = conventions.convention_of(card) or conventions.UNKNOWN
    if found is conventions.UNKNOWN and not wanted.own:
        raise DataError(
            f"{path}: its model is none of SMEFTsim, SMEFT@NLO, dim6top and fourtop's, so its "
            "convention is unknown; give each of its couplings a table [coefficients.NAME]"
        )
    claimed = {parameter.name.lower() for parameter in wanted.own.values()}
    kept = {
        name: parameter
        for name, parameter in found.at_one_tev.items()
        if name in wanted.presets and parameter.name.lower() not in claimed
    }
    return replace(found, at_one_tev=kept)


def _points(
    path: Path, files: WeightFiles, generated: Values, wanted: Wanted
) -> tuple[dict[int, Values], list[str]]:
    """By entry, and notes on those that are left out: with another operator on, or another mass."""
    weights = {i: weight for i, weight in enumerate(files.weights) if weight.changes is not None}
    for weight in weights.values():
        if weight.fault:
            raise DataError(f"{weight.place}: this weight {weight.fault}")
    if not weights:
        raise DataError(
            f"{path}: its header has only labels for its weights, and no parameters; add the "
            'reweight card, as in ["events.lhe.gz", "reweight_card.dat"]'
        )
    values = {index: _values(generated, weight) for index, weight in weights.items()}
    convention = _convention(path, files.card, [generated, *values.values()], wanted)
    own = convention.names | {parameter.name.lower() for parameter in wanted.own.values()}
    # In a model that we do not know, an operator is what some weight has at zero.
    operators = _operators(files.card, generated)
    operators |= {name for point in values.values() for name in point if point[name] == 0}
    usual = {name: 0 if name in operators else value for name, value in generated.items()}
    others = {
        index: sorted(name for name in point.keys() - own if point[name] != usual.get(name))
        for index, point in values.items()
    }
    points: dict[int, Values] = {}
    for index, point in values.items():
        if not others[index]:
            parameters = {**convention.parameters(point), **wanted.own}.items()
            points[index] = {name: x for name, p in parameters if (x := p.coefficient_at(point))}
    left_out = Counter(name for names in others.values() for name in names)
    if not any(points.values()):
        raise DataError(f"{path}: {_explain_lack(left_out, len(values), wanted.names, convention)}")
    notes = list(_describe(convention, files.card is not None, generated))
    if left_out:
        count = len(values) - len(points)
        notes.append(f"{count} weights are unused, since they move {_some(list(left_out))}")
    return points, notes


def _explain_lack(
    left_out: Counter[str], count: int, parameters: Sequence[str], convention: Convention
) -> str:
    if always := [name for name, times in left_out.items() if times == count]:
        return (
            f"no weight has {_some(always)} at zero, so none is the SM or one of our points; "
            "reweight with every other operator set to 0, or give it a table [coefficients.NAME]"
        )
    lack = f"no weight sets any of {', '.join(parameters)}, and nothing else"
    if not left_out:
        return lack
    return f"{lack}; they move {_some(list(left_out))} in {convention.model}, {_ADVICE}"


def _describe(convention: Convention, has_card: bool, generated: Values) -> Iterator[str]:
    if convention.model == conventions.TOP_GROUP.model:
        yield f"its points are converted from {convention.model}"
    if convention.at_one_tev and not has_card and convention.cutoff not in generated:
        yield "without a parameter card, Λ is taken as 1 TeV and all other operators as zero"


def _some(names: list[str]) -> str:
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if names[4:] else "")
