"""A coefficient's unit, which is typed as "TeV^-2", in the notation of each output."""

import re

_POWER = re.compile(r"\^\{?(-?\d+)\}?")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def as_text(unit: str) -> str:
    return _POWER.sub(lambda power: power[1].translate(_RAISED), unit)


def for_root(unit: str) -> str:
    return _POWER.sub(lambda power: "^{" + power[1].replace("-", "#minus") + "}", unit)


def for_hepdata(unit: str) -> str:
    return _POWER.sub(r"**\1", unit)
