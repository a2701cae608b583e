"""What the user may put in the generators' cards. The checks raise ValueError with the cause."""

import math
import re

CardValue = bool | int | float | str

# Every chunk, and the normalisation, rely on fourtop's own values for these.
_OWN_RUN_CARD = {
    "ebeam1": "simulation.energy",
    "ebeam2": "simulation.energy",
    "iseed": "simulation.seed",
    "nevents": "the sample's `events`",
    "xqcut": "the sample's `matching_scale`",
    **dict.fromkeys(
        ["gridpack", "use_syst", "event_norm", "bias_module", "lpp1", "lpp2", "python_seed"]
    ),
}
_OWN_PYTHIA = ("beams:", "random:", "fourtop:", "main:", "processlevel:", "check:abortifveto")
# Nothing here can end a line, start a comment, or mean anything to make or a shell.
_TEXT = re.compile(r"[\w .,:+\-/{}\[\]]{1,200}", re.ASCII)


def checked_value(value: object) -> CardValue:
    is_number = isinstance(value, int | float) and math.isfinite(value)
    is_text = isinstance(value, str) and _TEXT.fullmatch(value)
    if isinstance(value, CardValue) and (is_number or is_text):
        return value
    raise ValueError(
        "must be a number, true, false, or text of letters, digits and .,:+-_/{}[], "
        f"not {value!r:.60}"
    )


def checked_run_card(values: dict[str, CardValue]) -> dict[str, CardValue]:
    for key in values:
        if not re.fullmatch(r"\w+", key, re.ASCII):
            raise ValueError(f"{key!r:.60} is no name in MadGraph's run card")
        if key.lower() in _OWN_RUN_CARD:
            other = _OWN_RUN_CARD[key.lower()]
            raise ValueError(
                f"fourtop sets {key} itself; " + (f"use {other}" if other else "remove it")
            )
    return {key.lower(): value for key, value in values.items()}


def checked_pythia(values: dict[str, CardValue]) -> dict[str, CardValue]:
    for key in values:
        if key.lstrip("-")[:1].isdigit():
            raise ValueError(
                f"{key!r:.60} changes a particle, and the normalisation would not follow; "
                "force a decay in the process line"
            )
        if not re.fullmatch(r"\w+:\w+", key, re.ASCII):
            raise ValueError(f'{key!r:.60} is no Pythia setting, such as "PartonLevel:MPI"')
        if key.lower().startswith(_OWN_PYTHIA):
            raise ValueError(f"fourtop sets {key} itself; remove it")
    return values


def checked_energy(energy: float) -> float:
    if energy < 1000:
        raise ValueError(f"is in GeV, and at least 1000: 13 TeV is 13000, not {energy:g}")
    return energy


def checked_parameters(values: dict[str, float]) -> dict[str, float]:
    names = [name.lower() for name in values]
    couples_scalar = any(
        values[name] for name in values if name.lower() in ("xieven", "xiodd", "xia")
    )
    if couples_scalar and not {"ms", "ws"} <= set(names):
        raise ValueError("beside the scalar's couplings, give its mass MS and its width WS")
    for name in values:
        if names.count(name.lower()) > 1:
            raise ValueError(f"{name} is given twice; MadGraph ignores the case of a name")
    return values
