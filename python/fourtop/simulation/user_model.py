"""The parameters of the user's UFO model, read from its files without running them."""

import re
from collections import defaultdict

from fourtop.errors import ConfigError
from fourtop.presets import conventions
from fourtop.simulation.recipe import Recipe
from fourtop.theory.coefficients import COEFFICIENTS
from fourtop.theory.param_card import ParamCard

_FIELD = re.compile(r"""\b(name|value|lhablock|lhacode)\s*=\s*['"\[]?\s*([\w.+\-, ]*\w\.?)""")
_STANDARD_BLOCKS = "MASS", "DECAY", "YUKAWA", "SMINPUTS", "CKMBLOCK", "WOLFENSTEIN"


def _defaults(recipe: Recipe) -> ParamCard:
    """Of the external parameters in parameters.py."""
    path = recipe.hard.model and recipe.hard.model / "parameters.py"
    text = path.read_text(errors="replace") if path and path.is_file() else ""
    lines = []
    for definition in re.sub(r"(?m)^\s*#.*", "", text).split("Parameter(")[1:]:
        fields = {key: value.split(",") for key, value in _FIELD.findall(definition)[::-1]}
        if {"name", "value", "lhablock", "lhacode"} <= fields.keys():
            name, value, block = (fields[key][0] for key in ("name", "value", "lhablock"))
            lines += [f"Block {block}", f" {' '.join(fields['lhacode'])} {value} # {name}"]
    return ParamCard("\n".join(lines))


def _restriction(recipe: Recipe) -> ParamCard:
    path = recipe.hard.model and recipe.hard.model / f"restrict_{recipe.hard.restriction}.dat"
    return ParamCard(path.read_text(errors="replace") if path and path.is_file() else "")


def placeholders(recipe: Recipe) -> list[str]:
    """The couplings that are on only so that MadGraph keeps their vertices, and so must be zeroed.

    They are the operators of the SMEFT models that we know, and any other parameter that is zero
    in the model itself. Raises ConfigError if the restriction does not let one be set.
    """
    defaults, restriction = _defaults(recipe), _restriction(recipe)
    given = {name.lower() for name in (*recipe.hard.parameters, *recipe.hard.varied)}
    operators, found = conventions.operators_in(defaults), []
    alike: dict[tuple[str, float], list[str]] = defaultdict(list)
    for name in defaults:
        block = defaults.block(name)
        is_coupling = name in operators or (defaults[name] == 0 and block not in _STANDARD_BLOCKS)
        if is_coupling and (value := (restriction if name in restriction else defaults)[name]):
            found += [name] * (name not in given)
            alike[block, abs(value)] += [name] * (name in restriction)
    # MadGraph fixes a parameter that the restriction has at 1, and ties equal ones together.
    for (_, value), names in alike.items():
        if names and (value == 1 or (names[1:] and given.intersection(names))):
            raise ConfigError(
                f"{recipe.place}.restriction: its card has {', '.join(names[:5])} at {value:g}, so "
                "MadGraph would not let each be set; give each a value of its own, other than 1"
            )
    return found


def require_our_convention(recipe: Recipe) -> None:
    """The sample's points are set by name, so the model must mean by each name what we do."""
    defaults, restriction = _defaults(recipe), _restriction(recipe)
    convention = conventions.convention_of(defaults)
    given = {name.lower(): value for name, value in recipe.hard.parameters.items()}
    for name in (name for name in COEFFICIENTS if name in recipe.hard.varied):
        if convention is None:
            is_ours = name not in defaults or defaults.spelling(name) == name
        else:
            cutoff = convention.cutoff or ""
            card = restriction if cutoff in restriction else defaults
            values = {cutoff: card[cutoff]} if cutoff in card else {}
            is_ours = convention.convert(values | given | {name.lower(): 1}).get(name) == 1
        if not is_ours:
            model = convention.model if convention else "the model"
            raise ConfigError(
                f"{recipe.place}.weights: {model} does not have {name} as SMEFTsim's top models do "
                "at Λ = 1 TeV; use one of those or ours, or make the events yourself and give "
                "`weights_from`, which converts them"
            )
