"""Writes out what earlier formats left unsaid, since it was always one of the presets."""

from typing import Any

from fourtop.presets import coefficients, processes, scalings


def name_the_signal(content: dict[str, Any]) -> None:
    """It was always the process of the hypotheses, and the coefficients were always presets."""
    signals = [name for name, own in content["samples"].items() if own["role"] == "signal"]
    reaction = processes.find(processes.OF_HYPOTHESES).reaction
    content["signal"] = {"label": " + ".join(signals), "reaction": reaction, "cross_section": None}
    scanned = (n for t in content["taggers"].values() for own in t["limits"].values() for n in own)
    content["coefficients"] = {name: coefficients.TABLES[name] for name in scanned}
    content["control_regions"] = []
    for name, sample in content["samples"].items():
        sample["label"] = name


def give_each_process_its_polynomial(content: dict[str, Any]) -> None:
    """Only the one signal had weights, and only the preset scaled a background."""
    templates = content["templates"]
    signal, points = templates.pop("signal"), templates.pop("points")
    while any(part["sample"] == signal["sample"] for part in templates["backgrounds"]):
        signal["name"] = signal["sample"] = signal["sample"] + "_"
    for part in (signal, *templates["backgrounds"]):
        part["scaling"] = scalings.TTH if part.pop("follows_tth") else {}
    moved = [name for name in coefficients.USUAL if any(point.get(name) for point in points)]
    response = {
        "sample": signal["sample"],
        "at_points": templates.pop("at_points"),
        "factors": templates.pop("change_factors") or signal["factors"],
        "points": points,
        "coefficients": [{"name": name, **coefficients.TABLES[name]} for name in moved],
    }
    # A coupling whose coefficient stays at zero cannot change its sign along with the others.
    for each in response["coefficients"] if coefficients.YUKAWA[0] not in moved else ():
        each["mirror"] = None
    templates |= {"signals": [signal], "responses": [response] * bool(points)}
    templates |= {"coefficients": response["coefficients"], "free": {}, "projection": None}
