"""The processes that a sample can name, as MadGraph's process lines."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations_with_replacement
from typing import Any, Literal

from fourtop.presets.values import CardValue

_FOUR_TOPS_NLO = 12.0  # fb, at 13 TeV
_FOUR_TOPS_LO = 9.56
_TOP_PAIRS_NNLO, _TOP_PAIRS_LO = 831_760.0, 505_000.0
K_FACTOR_ENERGY = 13_000

DEFINITIONS = (
    "define lep+ = e+ mu+ ta+",
    "define lep- = e- mu- ta-",
    "define top = t t~",
    "define w = w+ w-",
)
_LINE = re.compile(r"[\w+\-~ ><=^,()/$@|{}]+", re.ASCII)
ANY_REACTION = "P P --> X"
OF_HYPOTHESES = "tttt"
USUAL_BACKGROUNDS = "tttt", "ttW", "ttZ", "ttH", "ttVV", "tZ", "tWZ", "tH", "ttt", "VV"
"""Of the regions with two leptons of one sign, unless one of them is the signal."""
_FIVE_FLAVOURS = "no_b_mass"

# MadGraph's own cuts would remove events that the selection accepts. The one on the mass of a
# lepton pair has to stay, because of the photon's pole.
_LOOSE_LEPTONS = {"ptl": 0, "etal": -1, "drll": 0, "drjl": 0, "mmll": 10}
_ANY_JET = {"ptj": 0, "etaj": -1}
_SOFT_B = {"ptb": 10}
# Apart, since MadGraph cannot cut on the masses of same-flavour pairs in a group of mixed flavours.
_FOUR_LEPTONS = [
    f"{a}+ {a}- {b}+ {b}- / h" for a, b in combinations_with_replacement(["e", "mu", "ta"], 2)
]
Steering = Literal["inclusive", "same-sign", "fake", "flip"]
"""As in cpp/simulation/lepton_filter.hpp."""


@dataclass(frozen=True)
class TypicalCost:
    """On one core of an AMD EPYC. The share is of hard events, in the regions of `cms`."""

    integration_seconds: float = 200
    event_seconds: float = 0.02
    selected_share: float | None = None


_COSTS = {
    "tttt": TypicalCost(400, 0.035, 0.37),
    "ttW": TypicalCost(45, 0.015, 0.07),
    "ttZ": TypicalCost(200, 0.025, 0.07),
    "ttH": TypicalCost(70, 0.016, 0.11),
    "nonprompt": TypicalCost(80, 0.02),
    "flips": TypicalCost(80, 0.012),
    "WWWbb": TypicalCost(800, 1),
    "WWZbb": TypicalCost(2400, 1),
}
_INTEGRATION_GROWTH = 5  # with each extra jet


@dataclass(frozen=True)
class Process:
    name: str | None  # None for the user's own lines
    lines: tuple[str, ...]
    k_factor: float = 1.0
    run_card: Mapping[str, CardValue] = field(default_factory=dict)
    restriction: str = "default"
    can_match: bool = False
    steering: Steering = "same-sign"  # by default
    has_cheap_events: bool = False  # beside their shower, so that dropping some of them pays
    has_extra_bottoms: bool = False  # more than the shower gives it, as measured
    vetoes_tops: bool = False  # of a W and a b among the final particles
    survey: Literal["fine", "rough", "sparse"] = "rough"  # of the integration
    nlo_cross_section: float | None = None  # at 13 TeV, to which the SM's sample is normalised
    is_mirrored: bool = False  # Its rate is the same when the top's Yukawa coupling changes sign.
    reaction: str = ANY_REACTION  # in HEPData's words
    cross_section: float = 0  # roughly, in fb; 0 where it is not needed

    @property
    def k_factor_origin(self) -> str:
        if self.nlo_cross_section:
            return f"{self.nlo_cross_section:g} fb at higher orders, over our leading order"
        return "the NLO value that the H-GNN paper uses"

    @property
    def is_forced(self) -> bool:
        """Whether it is a mistake of the detector's, which every event is made to have."""
        return self.steering in ("fake", "flip")

    def typical_cost(self, extra_jets: int, knows_share: bool) -> TypicalCost:
        cost = _COSTS.get(str(self.name), TypicalCost())
        return replace(
            cost,
            integration_seconds=cost.integration_seconds * _INTEGRATION_GROWTH**extra_jets,
            selected_share=cost.selected_share if knows_share else None,
        )

    def with_jets(self, count: int, has_every_order: bool = False) -> list[str]:
        """The lines with up to `count` more partons.

        MadGraph keeps only the leading order unless it is told of another, and new couplings
        seldom enter there. The user's own lines stay as they are.
        """
        is_open = has_every_order and self.name and not any("QED" in line for line in self.lines)
        cut = [re.split(r"(?= /)", line, maxsplit=1) for line in self.lines]
        return [
            "".join([particles, " j" * n, *rest, " QED<=99" if is_open else ""])
            for n in range(count + 1)
            for particles, *rest in cut
        ]


def _pp(*final_states: str) -> tuple[str, ...]:
    return tuple(f"p p > {final_state}" for final_state in final_states)


_TOPS_AND_BOSON: dict[str, Any] = dict.fromkeys(
    ["can_match", "has_cheap_events", "has_extra_bottoms"], True
)
# `/ h` leaves H → ττ to the samples that have a Higgs boson, and `$ t t~` on-shell tops to theirs.
_MAIN = [
    Process(
        "tttt",
        _pp("t t~ t t~ QED<=2"),
        _FOUR_TOPS_NLO / _FOUR_TOPS_LO,
        nlo_cross_section=_FOUR_TOPS_NLO,
        is_mirrored=True,
    ),
    Process("ttW", _pp("t t~ w"), 1.5, **_TOPS_AND_BOSON),
    Process(
        "ttZ",
        _pp("t t~ lep+ lep- / h"),
        1.4,
        _LOOSE_LEPTONS,
        **_TOPS_AND_BOSON,
    ),
    Process("ttH", _pp("t t~ h"), 1.28, **_TOPS_AND_BOSON),
]
_MINOR = [
    Process("ttgamma", _pp("t t~ a"), run_card={"pta": 10}, steering="inclusive"),
    Process("ttVV", _pp("t t~ w+ w-", "t t~ w z", "t t~ z z")),
    Process("tZ", _pp("top lep+ lep- j / h"), 1, _LOOSE_LEPTONS | _ANY_JET, _FIVE_FLAVOURS),
    Process("tH", _pp("top h j", "top h w"), 1, _ANY_JET, _FIVE_FLAVOURS),
    Process("tWZ", _pp("top w lep+ lep- / h"), 1, _LOOSE_LEPTONS, _FIVE_FLAVOURS),
    Process("VV", _pp("w lep+ lep- / h", *_FOUR_LEPTONS), 1, _LOOSE_LEPTONS),
    Process("VVV", _pp("w+ w- w", "w+ w- z", "w z z", "z z z")),
    Process("ttt", _pp("t t~ top j", "t t~ top w"), 1, _ANY_JET, _FIVE_FLAVOURS),
    Process("WWWbb", _pp("w+ w- w b b~ $ t t~"), run_card=_SOFT_B, vetoes_tops=True),
    Process("ZWbb", _pp("w lep+ lep- b b~ / h $ t t~"), run_card=_LOOSE_LEPTONS | _SOFT_B),
    # It has hundreds of channels: even the rough survey takes hours.
    Process("WWZbb", _pp("w+ w- z b b~ $ t t~"), 1, _SOFT_B, vetoes_tops=True, survey="sparse"),
]
NON_PROMPT = "nonprompt"
MISTAKES = {NON_PROMPT: "non-prompt", "flips": "charge-flip"}
"""The processes that stand for the detector's mistakes, and what their leptons are called."""
_TOP_PAIRS = Process(
    None,
    _pp("t t~"),
    _TOP_PAIRS_NNLO / _TOP_PAIRS_LO,
    can_match=True,
    has_cheap_events=True,
    nlo_cross_section=_TOP_PAIRS_NNLO,
)
_MINOR += [
    replace(_TOP_PAIRS, name=NON_PROMPT, steering="fake"),
    replace(_TOP_PAIRS, name="flips", steering="flip"),
]
# In fb at 13 TeV, from docs/simulation.md. This ttZ has every decay, as users' samples may.
_CROSS_SECTIONS = {"tttt": _FOUR_TOPS_LO, "ttW": 350, "ttZ": 590, "ttH": 400, "ttgamma": 2080}
_CROSS_SECTIONS |= {"ttVV": 12, "tZ": 88, "tH": 74, "tWZ": 14, "VV": 3540, "VVV": 220, "ttt": 1.7}
_FINAL_STATES = {"tttt": "TOP TOPBAR TOP TOPBAR", "ttt": "TOP TOPBAR TOP X", "ttW": "TOP TOPBAR W"}
_FINAL_STATES |= {"ttZ": "TOP TOPBAR Z0", "ttH": "TOP TOPBAR HIGGS"}
_NAMED = [
    replace(
        process,
        cross_section=_CROSS_SECTIONS.get(str(process.name), 0),
        reaction=f"P P --> {_FINAL_STATES.get(str(process.name), 'X')}",
    )
    for process in (*(replace(main, survey="fine") for main in _MAIN), *_MINOR)
]
MAIN_PROCESSES = [str(process.name) for process in _MAIN]
MATCHED = [str(process.name) for process in _NAMED if process.can_match]
PROCESSES = {str(process.name).lower(): process for process in _NAMED}


def named_like(sample: str) -> Process | None:
    """The process that a sample's name starts with, as ttW_jets does."""
    return PROCESSES.get(re.split(r"[_.+-]", sample.lower())[0])


def checked(process: object) -> str | list[str]:
    """The value of the key `process`."""
    if not isinstance(process, str | list) or not all(isinstance(line, str) for line in process):
        raise ValueError('must be a name such as "ttH", or MadGraph lines in quotes')
    find(process)
    return process


def find(process: str | list[str]) -> Process:
    """A process by its name, or from the user's lines. Raises ValueError with the cause."""
    if isinstance(process, str) and ">" not in process:
        wanted = process.strip().lower().replace("γ", "gamma")
        if wanted in PROCESSES:
            return PROCESSES[wanted]
        close = difflib.get_close_matches(wanted, PROCESSES, n=1, cutoff=0.75)
        advice = f"Did you mean {PROCESSES[close[0]].name}? " if close else ""
        names = ", ".join(str(known.name) for known in _NAMED)
        raise ValueError(
            f"no process is named {process!r:.60}. {advice}The names are {names}. "
            'Or give MadGraph lines, such as "p p > t t~ z"'
        )
    given = process.splitlines() if isinstance(process, str) else process
    lines = tuple(_checked_line(line) for line in given if line.strip())
    if all(line.startswith("define ") for line in lines):
        raise ValueError('needs a process line, such as "p p > t t~ z"')
    return Process(None, lines, survey="fine")


def _checked_line(line: str) -> str:
    """The line without its command. Nothing that passes can start another one."""
    line = re.sub("^(generate|add process) ", "", " ".join(line.split()))
    if "[" in line:
        raise ValueError(f"{line!r:.80} asks for loops; fourtop generates at leading order")
    if "^2" in line:
        raise ValueError(
            f"{line!r:.80} keeps a part of the squared amplitude, which is no rate to decay by; "
            "use a morphing sample to separate the terms"
        )
    if not _LINE.fullmatch(line) or not (line.startswith("define ") or ">" in line):
        raise ValueError(f"{line!r:.80} is neither a MadGraph process nor a `define` line")
    return line
