"""What each weight of a sample is, from MadGraph's Les Houches header or its reweight card."""

import gzip
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fourtop.catalogue.param_card import ParamCard
from fourtop.errors import DataError
from fourtop.theory.coefficients import COEFFICIENTS, Parameter

_HEADER_BYTES_MAX = 20_000_000
_WEIGHT = re.compile(r"<weight\s([^>]*)>([^<]*)</weight>")
_SCALE = re.compile(r"\b(mu[rf])\s*=\s*[\"']?\s*([\d.]+(?:e[+-]?\d+)?)", re.IGNORECASE)
_OTHER_VARIATION = re.compile(r"dyn_scale|alpsfact|dyn=\s*[1-9]", re.IGNORECASE)
_SMEFTSIM_SCALE, _TEV = "lambdasmeft", 1000.0
_SMEFT_AT_NLO = "ctt1"  # only that model has this name


@dataclass
class _Weight:
    label: str
    changes: dict[str, float] | None = None  # of parameters, in lower case
    scales: list[float] = field(default_factory=list)


def name_weights(
    path: Path, parameters: Sequence[Parameter], generated_at: Mapping[str, float] | None
) -> dict[str, object]:
    """The sample's `weights`, `scale_weights` and `weight_places`."""
    text = _head(path)
    if "<LesHouchesEvents" in text:
        if generated_at is not None:
            raise DataError(f"{path}: has the generated point itself; remove `generated_at`")
        weights, generated = _from_header(path, text)
    else:
        weights = _from_card(path, text)
        generated = _generated_by_card(path, weights, generated_at)
    if _SMEFT_AT_NLO in generated:
        raise DataError(
            f"{path}: these are SMEFT@NLO's coefficients, whose cQQ1 is twice SMEFTsim's; "
            "list the points as `weights`, in SMEFTsim's convention"
        )
    points = _points(weights, generated, parameters)
    if parameters and not any(points.values()):
        raise DataError(f"{path}: no weight sets any of {', '.join(parameters)}, and nothing else")
    scales: dict[int, list[float]] = {}
    for index, weight in enumerate(weights):
        if weight.scales not in ([], [1, 1], *scales.values()):
            scales[index] = weight.scales
    places = {index: place for place, index in enumerate([*points, *scales])}
    return {
        "weights": list(points.values()),
        "scale_weights": list(scales.values()),
        "weight_places": [places.get(index, -1) for index in range(len(weights))],
    }


def _head(path: Path) -> str:
    if not path.is_file():
        raise DataError(f"{path}: no such file")
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            head = file.read(_HEADER_BYTES_MAX)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise DataError(f"{path}: is not a whole gzip file") from None
    return head.partition(b"<event>")[0].decode("utf-8-sig", errors="replace")


def _from_header(path: Path, text: str) -> tuple[list[_Weight], dict[str, float]]:
    def section(tag: str) -> str:
        return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]

    card = ParamCard(section("slha"))
    names, weights = card.names(), []
    for attributes, content in _WEIGHT.findall(section("initrwgt")):
        weight = _Weight(attributes.strip())
        factors = {key.lower(): float(x) for key, x in _SCALE.findall(f"{attributes} {content}")}
        if len(factors) == 2 and not _OTHER_VARIATION.search(attributes + content):
            weight.scales = [factors["mur"], factors["muf"]]
        # MadGraph lists what differs from the generated card, and so nothing for that point.
        lines = [line for line in content.splitlines() if line.strip()]
        if not factors and all(line.split()[0] == "set" for line in lines):
            weight.changes = dict(_assignment(str(path), line, names) for line in lines)
        weights.append(weight)
    if not weights:
        raise DataError(f"{path}: its header names no weights; give the file that was reweighted")
    return weights, {name: card[name] for name in names.values()}


def _from_card(path: Path, text: str) -> list[_Weight]:
    weights: list[_Weight] = []
    for number, line in enumerate(text.splitlines(), start=1):
        command, *_ = [*line.partition("#")[0].split(), ""]
        if command == "launch":
            weights.append(_Weight(f"the launch of line {number}", {}))
        elif command == "set" and weights and (changes := weights[-1].changes) is not None:
            changes.update([_assignment(f"{path}, line {number}", line, {})])
        elif command not in ("", "change", "done"):
            raise DataError(
                f"{path}, line {number}: {line.strip()!r:.60} is no `launch` or `set` of a "
                "reweight card; give the Les Houches file"
            )
    if not weights:
        raise DataError(
            f"{path}: is neither a Les Houches file nor a reweight card with a `launch`"
        )
    return weights


def _assignment(place: str, line: str, names: Mapping[str, str]) -> tuple[str, float]:
    """`names` has the parameters by block and number."""
    words = [word for word in line.partition("#")[0].split()[1:] if word != "param_card"]
    try:
        *key, value = words
        name = key[0].lower() if len(key) == 1 else names.get("_".join(key).upper())
        if name or names:
            return name or " ".join(key), float(value.lower().replace("d", "e"))
    except (ValueError, IndexError):
        pass
    raise DataError(
        f"{place}: {line.strip()!r:.60} does not give a name and a number; "
        "the Les Houches file has both for every weight"
    )


def _generated_by_card(
    path: Path, weights: list[_Weight], given: Mapping[str, float] | None
) -> dict[str, float]:
    """Each launch starts again from the generated values, which the card does not have."""
    varied = dict.fromkeys((name for weight in weights for name in weight.changes or {}), 0.0)
    for weight in weights if given is None else ():
        if left := [name for name in varied if name not in (weight.changes or {})]:
            raise DataError(
                f"{path}: {weight.label} leaves {left[0]} as it was generated; give those values "
                "as `generated_at` ({} for the SM), or give the Les Houches file"
            )
    return varied | {name.lower(): value for name, value in (given or {}).items()}


def _points(
    weights: list[_Weight], generated: dict[str, float], parameters: Sequence[Parameter]
) -> dict[int, dict[Parameter, float]]:
    """By entry. Those with another operator on, or another mass, are left out."""
    values = {i: generated | w.changes for i, w in enumerate(weights) if w.changes is not None}
    varied = {name for weight in weights for name in weight.changes or {}}
    others = varied - {name.lower() for name in parameters} - {_SMEFTSIM_SCALE}
    # An operator is one that the generation or some weight has at zero.
    usual = {
        name: min(
            (point.get(name) for point in (generated, *values.values())), key=lambda x: x != 0
        )
        for name in others
    }

    def of(point: dict[str, float], name: Parameter) -> float:
        scale = point.get(_SMEFTSIM_SCALE) or _TEV if name in COEFFICIENTS else _TEV
        return point.get(name.lower(), 0) * (_TEV / scale) ** 2

    return {
        index: {name: value for name in parameters if (value := of(point, name))}
        for index, point in values.items()
        if parameters and all(point.get(name) == usual[name] for name in others)
    }
