"""Reads what a generator says of its weights: Les Houches headers, and MadGraph's cards."""

import gzip
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from fourtop.errors import DataError
from fourtop.theory.param_card import ParamCard, fortran_float

_HEADER_BYTES_MAX = 20_000_000
_TAG = re.compile(r"<weightgroup\b([^>]*)>|<weight\s([^>]*?)(?:/>|>(.*?)</weight>)", re.DOTALL)
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_PARAMETER_CARD = re.compile(r"^\s*block\s+\w+", re.IGNORECASE | re.MULTILINE)
# Constraints on the SM's own orders leave every term in the coefficients.
_SQUARED_ORDER = re.compile(r"\b(?!QCD|QED)\w+\^2\s*[<=>]+\s*-?\d+", re.IGNORECASE)


@dataclass(frozen=True)
class NamedWeight:
    id: str
    place: str  # for messages
    group: str = ""
    attributes: dict[str, str] = field(default_factory=dict)  # other than the id
    text: str = ""
    changes: dict[str, float] | None = None  # of parameters, in lower case; None if it is no point
    fault: str | None = None  # why it is not the whole rate at that point


@dataclass(frozen=True)
class WeightFiles:
    weights: list[NamedWeight]  # in the order of the Les Houches events
    card: ParamCard | None  # as generated
    has_header: bool


def read_weight_files(paths: Sequence[Path]) -> WeightFiles:
    """Any of a Les Houches file, a reweight card and a parameter card, told by their contents."""
    texts: dict[str, tuple[Path, str]] = {}
    for path in paths:
        if not (text := _head(path)).strip():
            raise DataError(f"{path}: the file is empty")
        kind = "Les Houches file" if "<LesHouchesEvents" in text else "reweight card"
        if kind == "reweight card" and _PARAMETER_CARD.search(text):
            kind = "parameter card"
        if kind in texts:
            raise DataError(f"{path}: is a {kind}, and so is {texts[kind][0]}; give one")
        texts[kind] = path, text
    header, launches = texts.get("Les Houches file"), texts.get("reweight card")
    slha = texts["parameter card"][1] if "parameter card" in texts else ""
    slha = _section(header[1], "slha") if header and not slha else slha
    card = ParamCard(slha) if _PARAMETER_CARD.search(slha) else None

    weights = _from_header(*header, card) if header else []
    if launches:
        weights = _joined(weights, _from_card(*launches, card))
    if not weights:
        lack = "its header names no weights" if header else "is a parameter card"
        raise DataError(f"{paths[0]}: {lack}; give the file that was reweighted, or its card")
    return WeightFiles(weights, card, header is not None)


def _head(path: Path) -> str:
    if not path.is_file():
        raise DataError(f"{path}: no such file")
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            head = file.read(_HEADER_BYTES_MAX)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise DataError(f"{path}: is not a whole gzip file") from None
    return head.partition(b"</event>")[0].decode("utf-8-sig", errors="replace")


def _section(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def _attributes(text: str) -> dict[str, str]:
    return {key: double or single for key, double, single in _ATTRIBUTE.findall(text)}


def _from_header(path: Path, text: str, card: ParamCard | None) -> list[NamedWeight]:
    processes = re.findall(r"(?m)^\s*(?:generate|add process) .*", _section(text, "MG5ProcCard"))
    weights, group = [], ""
    for tag in _TAG.finditer(_section(text, "initrwgt")):
        if tag[1] is not None:
            group = _attributes(tag[1]).get("name", "")
            continue
        attributes, content = _attributes(tag[2]), tag[3] or ""
        name = attributes.pop("id", "")
        weight = NamedWeight(name, f"{path}, weight {name!r}", group, attributes, content)
        lines = [line.strip() for line in content.splitlines() if line.strip()]
        commands = [line for line in lines if line.startswith("change ")]
        sets = [line for line in lines if line.startswith("set ")]
        # MadGraph lists what differs from the generated card, and so nothing for that point.
        if not attributes and len(commands) + len(sets) == len(lines):
            changes = dict(pair for line in sets for pair in _assignments(weight.place, line, card))
            weight = replace(weight, changes=changes, fault=_partial_rate(commands or processes))
        weights.append(weight)
    order = re.findall(r"""<wgt\s+id\s*=\s*["']([^"']*)""", _section(text, "rwgt"))
    by_id = {weight.id: weight for weight in weights}
    return [by_id[name] for name in order] if sorted(order) == sorted(by_id) else weights


def _from_card(path: Path, text: str, card: ParamCard | None) -> list[NamedWeight]:
    weights: list[NamedWeight] = []
    commands: list[str] = []
    numbered, fault = 0, None
    for number, whole in enumerate(text.splitlines(), start=1):
        line, place = whole.partition("#")[0].strip(), f"{path}, line {number}"
        command, *_ = [*line.split(), ""]
        if command == "launch":
            given = re.search(r"--rwgt_name=(\S+)", line)
            numbered += not given
            name = given[1] if given else str(numbered)
            name = f"rwgt_{name}" if name.isdigit() else name
            fault = fault or _partial_rate(commands)
            weights.append(NamedWeight(name, place, "mg_reweighting", changes={}, fault=fault))
        elif command == "set" and weights and (changes := weights[-1].changes) is not None:
            changes.update(_assignments(place, line, card))
        elif command == "change":
            commands.append(line)
            if weights and line.split()[1:2] == ["process"]:
                fault = f"is of another process than the weights before it ({line:.80})"
        elif command not in ("", "done"):
            raise DataError(
                f"{place}: {whole.strip()!r:.60} is no `launch` or `set` of a reweight card; "
                "give the Les Houches file"
            )
    if not weights:
        raise DataError(
            f"{path}: is neither a Les Houches file nor a reweight card with a `launch`"
        )
    return weights


def _joined(header: list[NamedWeight], launches: list[NamedWeight]) -> list[NamedWeight]:
    """The card says what each weight sets, and the header where it stands among the others."""
    if not header:
        return launches
    known = {weight.id: weight for weight in header}
    for launch in launches:
        if launch.id not in known:
            raise DataError(f"{launch.place}: the Les Houches file has no weight {launch.id!r:.60}")
        known[launch.id] = replace(known[launch.id], changes=launch.changes, fault=launch.fault)
    return list(known.values())


def _partial_rate(commands: list[str]) -> str | None:
    for line in commands:
        if line.split()[:2] == ["change", "model"]:
            return f"is of another model than the events ({line:.80})"
        if order := _SQUARED_ORDER.search(line):
            return f"is only a part of the squared amplitude ({order[0]}), and not the rate"
    return None


def _assignments(place: str, line: str, card: ParamCard | None) -> list[tuple[str, float]]:
    words = line.partition("#")[0].replace("=", " ").split()[1:]
    try:
        *key, text = (word for word in words if word != "param_card")
        value = fortran_float(text)
    except ValueError:
        key = []
    if not key:
        raise DataError(
            f"{place}: {line!r:.60} does not give a name and a number; "
            "the Les Houches file has both for every weight"
        )
    if len(key) == 1:
        return [(key[0].lower(), value)]
    if card is None:
        raise DataError(
            f"{place}: {line!r:.60} names a block and an index, which only the model's "
            'parameter card explains; add it, as in ["reweight_card.dat", "param_card.dat"]'
        )
    if key[1:] == ["all"]:
        return [(name, value) for name in card if card.block(name) == key[0].upper()]
    code = "_".join(key).upper().replace("WIDTH_", "DECAY_")
    return [(card.names().get(code, " ".join(key)), value)]
