"""Edits MadGraph's run card, and writes those of the shower."""

import re
from collections.abc import Mapping

from fourtop.presets.model import SCALE_FACTORS
from fourtop.presets.values import CardValue
from fourtop.simulation.densities import DensitySet
from fourtop.simulation.recipe import SampleRecipe, ShowerRecipe
from fourtop.theory.param_card import ParamCard

MATCHING_MARGIN = 1.5
"""Of Pythia's matching scale over MadGraph's cut, as MadGraph advises."""
DENSITY_GRID = "densities.dat"


def _run_card_line(key: str) -> re.Pattern[str]:
    return re.compile(rf"^([^#!\n=]*)=\s*{re.escape(key)}\b.*\n", re.IGNORECASE | re.MULTILINE)


def run_card_value(card: str, key: str) -> str | None:
    found = _run_card_line(key).search(card)
    return found[1].strip() if found else None


def edit_run_card(card: str, values: Mapping[str, CardValue]) -> str:
    """New values go at the end, since MadGraph hides the lines that it thinks unneeded."""
    for key, value in values.items():
        card = f"{_run_card_line(key).sub('', card).rstrip()}\n {value} = {key}\n"
    return card


def matching_settings(scale: float, matching: Mapping[str, float] | None) -> dict[str, CardValue]:
    if not matching:
        return {}
    return {
        "JetMatching:merge": True,
        "JetMatching:setMad": False,
        "JetMatching:scheme": 1,
        "JetMatching:qCut": scale,
        "JetMatching:nJetMax": matching["jets"],
        "JetMatching:nQmatch": matching["flavours"],
        "JetMatching:coneRadius": 1.0,
        "JetMatching:etaJetMax": 1000.0,
        "Beams:setProductionScalesFromLHEF": True,
    }


def pythia_card(shower: ShowerRecipe, seed: int, for_the_events: Mapping[str, CardValue]) -> str:
    """The user's settings come after those that the hard events need."""
    settings: dict[str, CardValue] = {"Next:numberCount": 0, "Init:showChangedParticleData": False}
    settings |= {f"Next:numberShow{what}": 0 for what in ("LHA", "Info", "Process", "Event")}
    settings |= {**for_the_events, **shower.pythia}
    settings |= {"Beams:frameType": 4, "Beams:LHEF": "events.lhe", "Check:epTolErr": 0.01}
    settings |= {"Random:setSeed": True, "Random:seed": seed}
    settings |= {"Fourtop:steering": shower.steering, "Fourtop:weighted": shower.is_weighted}
    settings |= {"Fourtop:extraBottomFactor": shower.extra_bottom_factor}
    return "".join(f"{key} = {value}\n" for key, value in settings.items())


def renaming_card(branches: Mapping[str, str]) -> str:
    """Tcl that gives these branches of the card our names, in place of any that had them."""
    lines = ["set renamed {}", "foreach {array name class} $TreeWriter::Branch {"]
    for ours, theirs in branches.items():
        lines.append(f'  if {{$name == "{theirs}"}} {{lappend renamed $array {ours} $class}}')
    is_free = " && ".join(["1", *(f'$name != "{ours}"' for ours in branches)])
    lines += [f"  if {{{is_free}}} {{lappend renamed $array $name $class}}", "}"]
    return "\n".join([*lines, "set TreeWriter::Branch $renamed", ""])


def weights_card(recipe: SampleRecipe, parameters: ParamCard, densities: DensitySet | None) -> str:
    """In the format of cpp/simulation/reweighter.hpp."""
    names = recipe.hard.varied
    points = [{str(name): value for name, value in point.items()} for point in recipe.shower.points]
    rows: list[list[object]] = [
        ["names", *map(parameters.key, names)],
        ["generated", *(parameters[name] for name in names)],
        *(["point", *(point.get(name, 0) for name in names)] for point in points),
        *(["scales", *factors] for factors in SCALE_FACTORS),
    ]
    if densities:
        rows.append(["densities", DENSITY_GRID, densities.alpha_s, densities.loops])
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)
