"""Makes the user's Les Houches or HepMC files ready for chunks."""

import json
import math
import re
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fourtop.errors import ConfigError, DataError
from fourtop.presets.values import CardValue
from fourtop.runtime import progress
from fourtop.simulation import les_houches
from fourtop.simulation.gridpack import INTEGRAL, Integral
from fourtop.simulation.recipe import SuppliedRecipe
from fourtop.simulation.shower_settings import jet_flavours, settings_for
from fourtop.storage.inputs import expand

PARTS = "parts.json"
_SAME_RATE = 0.2  # Runs of one process agree far better, and other processes seldom do.
_SAME_ENERGY = 1e-3
_HEPMC_VERSIONS = {b"HepMC::IO_GenEvent-START": 2, b"HepMC::Asciiv3-START": 3}
_HEPMC_HEAD_BYTES = 1_000_000
_NOMINAL_NAMES = "0", "weight", "default", "nominal"
_LHE_EVENT_BYTES, _HEPMC_EVENT_BYTES, _PACKING = 2500, 250_000, 4  # typically


@dataclass(frozen=True)
class EventPart:
    """The user's events for one chunk."""

    path: str  # from the sample's folder
    events: int  # of a HepMC file, only a guess
    hepmc_version: int | None = None
    pythia: dict[str, CardValue] = field(default_factory=dict)


def load_parts(folder: Path) -> list[EventPart]:
    return [EventPart(**each) for each in json.loads((folder / PARTS).read_text())]


def files_of(recipe: SuppliedRecipe) -> list[Path]:
    """In one order, however they were listed."""
    names = recipe.sample.lhe or recipe.sample.hepmc
    try:
        found = sorted(map(Path, expand(names, recipe.analysis_path.parent)))
    except DataError as error:
        raise ConfigError(f"{recipe.files_place}: {error}") from None
    for index, path in enumerate(found):
        if not path.is_file():
            raise ConfigError(f"{recipe.files_place}: {path}: no such file on this machine")
        if any(path.samefile(other) for other in found[:index]):
            raise ConfigError(f"{recipe.files_place}: {path}: listed twice; list each file once")
    return found


def hepmc_part(recipe: SuppliedRecipe, path: Path) -> EventPart:
    """Such files are too large to copy, so each is one chunk."""
    try:
        with les_houches.open_events(path) as stream:
            head = stream.read(_HEPMC_HEAD_BYTES)
    except (OSError, EOFError, zlib.error) as error:
        raise ConfigError(f"{recipe.files_place}: {path}: cannot be read: {error}") from None
    version = next((number for mark, number in _HEPMC_VERSIONS.items() if mark in head), None)
    if not version:
        advice = "use `lhe`" if b"<LesHouchesEvents" in head else "it must be text, or .gz"
        raise ConfigError(f"{recipe.files_place}: {path}: not a HepMC 2 or 3 file; {advice}")
    if version == 2 and recipe.sample.nominal_weight is None:
        _require_nominal_first(f"{recipe.files_place}: {path}", head)
    return EventPart(str(path.absolute()), guess_events(path, _HEPMC_EVENT_BYTES), version)


def _require_nominal_first(place: str, head: bytes) -> None:
    """HepMC 2 sorts the weights by name, so the first may be a variation."""
    line = re.search(r"(?m)^N \d+ (.*)", head.decode("latin-1"))
    names = re.findall(r'"([^"]*)"', line[1]) if line else []
    if len(names) > 1 and names[0].lower() not in _NOMINAL_NAMES:
        likely = (
            f"{i} is {n:.60}" for i, n in enumerate(names) if n.lower().startswith(_NOMINAL_NAMES)
        )
        raise ConfigError(
            f"{place}: the first of its {len(names)} weights, {names[0]:.60}, may be a variation; "
            f"give the nominal one's number as `nominal_weight` ({', '.join(likely) or 'from 0'})"
        )


def guess_events(path: Path, event_bytes: int = _LHE_EVENT_BYTES) -> int:
    packing = _PACKING if path.suffix.lower() == ".gz" else 1
    return path.stat().st_size * packing // event_bytes + 1


def split_les_houches(
    recipe: SuppliedRecipe, paths: list[Path], size: int, target: Path, report: progress.Report
) -> None:
    """Writes the parts, PARTS and INTEGRAL into `target`."""
    names: list[str] = []

    def part_path() -> Path:
        names.append(f"{len(names):05}.lhe.gz")
        return target / names[-1]

    files, parts = [], list[EventPart]()
    for path in paths:
        try:
            files.append(found := les_houches.split(path, size, jet_flavours, part_path))
            pythia = _pythia_settings(recipe, path, found)
        except DataError as error:
            raise ConfigError(f"{recipe.files_place}: {error}") from None
        for name, events in zip(names[len(parts) :], found.parts, strict=True):
            parts.append(EventPart(f"{target.name}/{name}", events, None, pythia))
        report(len(files) / len(paths))

    rates = [file.cross_section for file in files]
    require_one_process(recipe, rates)
    shares = [file.events / sum(each.events for each in files) for file in files]
    integral = Integral(
        math.sumprod(shares, rates),
        math.hypot(*(share * file.stated_error for share, file in zip(shares, files, strict=True))),
        {"jets": 1} if parts[0].pythia.get("JetMatching:merge") else None,
        None,
    )
    (target / INTEGRAL).write_text(json.dumps(asdict(integral)))
    (target / PARTS).write_text(json.dumps(list(map(asdict, parts))))


def _pythia_settings(
    recipe: SuppliedRecipe, path: Path, file: les_houches.LesHouchesFile
) -> dict[str, CardValue]:
    if not math.isclose(file.energy, recipe.energy, rel_tol=_SAME_ENERGY):
        raise DataError(
            f"{path}: its events are at {file.energy:g} GeV, and simulation.energy is "
            f"{recipe.energy:g}; make them agree"
        )
    try:
        settings = settings_for(file, recipe.sample.matching_scale)
    except DataError as error:
        raise DataError(f"{path}: {error}") from None
    # Generators normalise their weights in several ways, so each file's get a mean size of 1.
    return settings | {"Fourtop:weightUnit": file.sum_of_sizes / file.events}


def require_one_process(recipe: SuppliedRecipe, cross_sections: list[float]) -> None:
    least, most = min(cross_sections), max(cross_sections)
    if most > (1 + _SAME_RATE) * least and not recipe.sample.cross_section:
        raise ConfigError(
            f"{recipe.files_place}: the files have cross sections from {least:.4g} to {most:.4g} "
            "fb; give each process a sample of its own or, if they are one, its `cross_section`"
        )
