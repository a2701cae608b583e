"""The parameters of the user's UFO model, read from its files without running them."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from fourtop.errors import ConfigError
from fourtop.presets import conventions
from fourtop.simulation.recipe import SampleRecipe
from fourtop.theory.param_card import ParamCard

_FIELD = re.compile(r"""\b(name|value|lhablock|lhacode)\s*=\s*['"\[]?\s*([\w.+\-, ]*\w\.?)""")
_STANDARD_BLOCKS = "MASS", "DECAY", "YUKAWA", "SMINPUTS", "CKMBLOCK", "WOLFENSTEIN"


def _defaults(recipe: SampleRecipe) -> ParamCard:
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


def _restriction(recipe: SampleRecipe) -> ParamCard:
    path = recipe.hard.model and recipe.hard.model / f"restrict_{recipe.hard.restriction}.dat"
    return ParamCard(path.read_text(errors="replace") if path and path.is_file() else "")


def placeholders(recipe: SampleRecipe) -> list[str]:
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


def for_its_model(recipe: SampleRecipe, madgraph: Path) -> SampleRecipe:
    """With the model's folder found, and our coefficients in its own convention."""
    if not (folder := recipe.hard.model):
        return recipe
    if not folder.exists() and (stock := madgraph / "models" / str(recipe.sample.model)).is_dir():
        recipe = replace(recipe, hard=replace(recipe.hard, model=stock))

    defaults, restriction = _defaults(recipe), _restriction(recipe)
    values = {name: card[name] for card in (defaults, restriction) for name in card}
    values |= {name.lower(): value for name, value in recipe.hard.parameters.items()}
    convention = conventions.convention_of(defaults)
    known = convention.parameters(values) if convention else {}
    for name in (name for name in recipe.by_convention if name not in known):
        if convention or (name in defaults and defaults.spelling(name) != name):
            raise ConfigError(
                f"{recipe.place}: {convention.model if convention else 'the model'} does not have "
                f"{name} as SMEFTsim's top models do; say what it is there with `parameter` and "
                f"`factor` in [coefficients.{name}], or choose other `coefficients`"
            )
    return recipe.in_terms_of({n: known[n] for n in recipe.by_convention if n in known})
