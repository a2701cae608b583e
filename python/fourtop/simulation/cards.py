"""Edits MadGraph's cards, and writes those of the shower."""

import difflib
import re
from collections.abc import Mapping

from fourtop.simulation.recipe import Recipe
from fourtop.simulation.values import CardValue
from fourtop.simulation.weights import SCALE_FACTORS

_BLOCK = re.compile(r"block\s+(\w+)", re.IGNORECASE)
# A dependent value has its formula after a colon.
_PARAMETER = re.compile(
    r"(?P<head>\s*(?P<width>DECAY)?(?P<code>(?:\s*\d+\s)+)\s*)(?P<value>\S+)"
    r"(?P<tail>\s*#\s*(?P<name>\w+)(?:\s[^:]*)?)",
    re.IGNORECASE,
)


class ParamCard:
    """Its parameters go by the names in its comments, in any case."""

    def __init__(self, text: str) -> None:
        self._lines = text.splitlines()
        self._entries: dict[str, tuple[int, str, re.Match[str]]] = {}
        block = ""
        for number, line in enumerate(self._lines):
            if header := _BLOCK.match(line):
                block = header[1].upper()
            elif block != "QNUMBERS" and (entry := _PARAMETER.fullmatch(line)):
                key = "_".join(["DECAY" if entry["width"] else block, *entry["code"].split()])
                self._entries[entry["name"].lower()] = number, key, entry
        self._values = {name: float(e["value"]) for name, (_, _, e) in self._entries.items()}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._entries

    def __getitem__(self, name: str) -> float:
        return self._values[name.lower()]

    def __setitem__(self, name: str, value: float) -> None:
        number, _, entry = self._entries[name.lower()]
        self._lines[number] = f"{entry['head']}{value:.10e}{entry['tail']}"
        self._values[name.lower()] = value

    def key(self, name: str) -> str:
        """BLOCK_code, by which the compiled matrix elements know it."""
        return self._entries[name.lower()][1]

    def similar(self, name: str) -> list[str]:
        close = difflib.get_close_matches(name.lower(), self._entries, n=3, cutoff=0.3)
        return [self._entries[match][2]["name"] for match in close]

    def add_decay(self, width: str, products: tuple[int, ...]) -> None:
        """Gives the particle with this width one decay channel."""
        channel = f"  1.0 {len(products)} {' '.join(map(str, products))}"
        self._lines[self._entries[width.lower()][0]] += f"\n{channel}"

    def text(self) -> str:
        return "\n".join(self._lines) + "\n"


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


def pythia_card(recipe: Recipe, seed: int, matching: Mapping[str, float] | None) -> str:
    settings: dict[str, CardValue] = {"Next:numberCount": 0, "Init:showChangedParticleData": False}
    settings |= {f"Next:numberShow{what}": 0 for what in ("LHA", "Info", "Process", "Event")}
    if matching:
        settings |= {
            "JetMatching:merge": True,
            "JetMatching:setMad": False,
            "JetMatching:scheme": 1,
            "JetMatching:qCut": recipe.hard.matching_scale,
            "JetMatching:nJetMax": matching["jets"],
            "JetMatching:nQmatch": matching["flavours"],
            "JetMatching:coneRadius": 1.0,
            "JetMatching:etaJetMax": 1000.0,
            "Beams:setProductionScalesFromLHEF": True,
        }
    settings |= recipe.shower.pythia
    settings |= {"Beams:frameType": 4, "Beams:LHEF": "events.lhe", "Check:epTolErr": 0.01}
    settings |= {"Random:setSeed": True, "Random:seed": seed}
    settings |= {"Fourtop:sameSign": recipe.shower.same_sign}
    return "".join(f"{key} = {value}\n" for key, value in settings.items())


def weights_card(recipe: Recipe, parameters: ParamCard) -> str:
    """In the format of cpp/simulation/reweighter.hpp."""
    names = recipe.hard.varied
    points = [{str(name): value for name, value in point.items()} for point in recipe.shower.points]
    rows: list[list[object]] = [
        ["names", *map(parameters.key, names)],
        ["generated", *(parameters[name] for name in names)],
        *(["point", *(point.get(name, 0) for name in names)] for point in points),
        *(["scales", *factors] for factors in SCALE_FACTORS),
    ]
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)
