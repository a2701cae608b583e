"""Takes one chunk of events through the three generators."""

import gzip
import json
import re
import tarfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fourtop.errors import ConfigError, GeneratorError
from fourtop.presets.detectors import detector_cards, with_sourced_cards
from fourtop.runtime import progress
from fourtop.simulation import cards
from fourtop.simulation.gridpack import INTEGRAL, PACK, Integral
from fourtop.simulation.programs import SHOWER, Cancel, Generators, Workshop, workshop
from fourtop.simulation.recipe import SampleRecipe
from fourtop.theory.param_card import ParamCard

FAILED_LOG = "failed.log"
_MADGRAPH_SHARE = 0.3


@dataclass(frozen=True)
class Chunk:
    """MadGraph's events weigh ±1; `signs` are sums of that. Steered events weigh less."""

    events: int  # asked for
    seed: int
    hard_events: float
    hard_signs: float
    showered_signs: float  # without events that can never pass the filter
    stored_events: float  # nor those that matching has vetoed
    stored_signs: float
    sum_of_weights: float

    @classmethod
    def load(cls, path: Path) -> "Chunk":
        return cls(**json.loads(path.read_text()))


@dataclass(frozen=True)
class ChunkOrder:
    """All that a chunk is made from."""

    recipe: SampleRecipe
    generators: Generators
    home: Path  # the sample's folder
    events: int
    seed: int

    def fill(
        self, cancel: Cancel, report: progress.Report = progress.ignore
    ) -> tuple[bytes, Chunk]:
        """The ROOT file, and its counts."""
        with workshop(self.recipe.place, self.home / FAILED_LOG, cancel) as shop:
            chunk = _simulate(self, shop, report)
            return (shop.folder / "events.root").read_bytes(), chunk


def _simulate(order: ChunkOrder, shop: Workshop, report: progress.Report) -> Chunk:
    recipe, events, seed, setup = order.recipe, order.events, order.seed, order.home / "madgraph"
    folder = shop.folder
    generate_hard_events(shop, setup, events, seed)
    matching = Integral.load(setup / INTEGRAL).matching
    parameters = ParamCard((folder / "matrix" / "param_card.dat").read_text())
    (folder / "pythia.cmnd").write_text(cards.pythia_card(recipe, seed, matching))
    (folder / "weights.txt").write_text(cards.weights_card(recipe, parameters))

    def poll() -> None:
        with suppress(FileNotFoundError, ValueError):
            showered = int((folder / "progress").read_text()) / events
            report(_MADGRAPH_SHARE + (1 - _MADGRAPH_SHARE) * showered)

    command = [SHOWER, *_detector_cards(recipe, order.generators, shop)]
    printed = shop.run("Pythia or Delphes", command, ["counts.txt", "events.root"], poll)
    lines = (line.split() for line in (folder / "counts.txt").read_text().splitlines())
    numbers = {name: float(value) for name, value in lines}
    chunk = Chunk(events, seed, **numbers)
    if chunk.hard_events == 0:
        raise shop.failure("Pythia found no events in MadGraph's file", printed)
    return chunk


def _detector_cards(recipe: SampleRecipe, generators: Generators, shop: Workshop) -> list[Path]:
    *own, slimming = detector_cards(recipe.shower.detector, generators.stock_cards)
    renaming = shop.folder / "branches.tcl"
    renaming.write_text(cards.renaming_card(recipe.shower.branches))
    return [*own, renaming, slimming]


def check_detector(recipe: SampleRecipe, generators: Generators, shop: Workshop) -> None:
    """Sets Delphes up as a chunk would, so that a card's fault shows before the integration."""
    paths = _detector_cards(recipe, generators, shop)
    try:
        shop.run("Delphes", [SHOWER, "--check", *paths], ["events.root"])
    except GeneratorError as error:
        if not (lack := re.search(r"has no branch named (\w+)", str(error))):
            raise
        text = "".join(path.read_text(errors="replace") for path in with_sourced_cards(paths[0]))
        others = re.findall(rf"(?m)^\s*add Branch \S+ (\w+) {lack[1]}\s*$", text)
        example = f'{{ {lack[1]} = "{others[-1] if others else "…"}" }}'
        raise ConfigError(
            f"{recipe.analysis_path}: simulation.detector: {paths[0]} writes no branch "
            f"{recipe.shower.branches.get(lack[1], lack[1])}, but {', '.join(others) or 'none'} of "
            f"that class; name the one to use, as in simulation.branches = {example}"
        ) from None


def generate_hard_events(shop: Workshop, setup: Path, events: int, seed: int) -> None:
    """Unpacks the gridpack in the workshop, and leaves events.lhe there."""
    for archive in (setup / PACK, shop.folder / "madevent.tar.gz"):
        with tarfile.open(archive) as pack:
            pack.extractall(shop.folder, filter="tar")
    printed = shop.run("MadGraph", ["bash", "run.sh", str(events), str(seed)], ["events.lhe.gz"])
    text = gzip.decompress((shop.folder / "events.lhe.gz").read_bytes())
    if b"</event>" not in text:
        raise shop.failure("MadGraph ended without events", printed)
    (shop.folder / "events.lhe").write_bytes(text)
