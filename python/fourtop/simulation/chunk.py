"""Takes one chunk of events through the generators."""

import gzip
import json
import re
import tarfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from fourtop.errors import ConfigError, GeneratorError
from fourtop.presets.detectors import detector_cards, with_sourced_cards
from fourtop.runtime import progress
from fourtop.simulation import cards
from fourtop.simulation.gridpack import INTEGRAL, PACK, Integral, densities_of
from fourtop.simulation.programs import SHOWER, Cancel, Generators, Workshop, workshop
from fourtop.simulation.recipe import AnyRecipe, SampleRecipe, TreeRecipe
from fourtop.simulation.supplied import EventPart
from fourtop.theory.param_card import ParamCard

FAILED_LOG = "failed.log"
_MADGRAPH_SHARE = 0.2
# It runs a command on a file's text, packed or not. Both are arguments, so no name is read as code.
_UNPACKED_INTO = 'gzip --decompress --stdout --force -- "$1" | "${@:2}"'


@dataclass(frozen=True)
class Chunk:
    """`signs` are sums of the hard events' weights, which have a mean size of 1.

    Under weighted sampling, the last two of them are estimates, and only their ratio is used.
    """

    events: int  # asked for
    seed: int
    hard_events: float
    hard_signs: float
    showered_signs: float  # without events that can never pass the filter
    stored_events: float
    stored_signs: float  # nor those that matching has vetoed
    sum_of_weights: float
    cross_section: float = 0  # in fb, if a HepMC file has stated it
    is_weighted: bool = False
    seconds: float = field(default=0, compare=False)

    @classmethod
    def load(cls, path: Path) -> "Chunk":
        return cls(**json.loads(path.read_text()))


@dataclass(frozen=True)
class ChunkOrder:
    """All that a chunk is made from. Without a `part` of the user's events, MadGraph makes them."""

    recipe: AnyRecipe
    generators: Generators
    home: Path  # the sample's folder
    events: int
    seed: int
    part: EventPart | None = None

    def fill(
        self, cancel: Cancel, report: progress.Report = progress.ignore
    ) -> tuple[bytes, Chunk]:
        """The ROOT file, and its counts."""
        with workshop(self.recipe.place, self.home / FAILED_LOG, cancel) as shop:
            chunk = self._simulate(shop, report)
            return (shop.folder / "events.root").read_bytes(), chunk

    def pythia_card(self) -> str:
        if isinstance(self.recipe, SampleRecipe):
            matching = Integral.load(self.home / "madgraph" / INTEGRAL).matching
            needed = cards.matching_settings(self.recipe.hard.matching_scale, matching)
            needed["Fourtop:mayDrop"] = self.recipe.process.has_cheap_events
        else:
            needed = {"Fourtop:matrixElements": False, **(self.part.pythia if self.part else {})}
        return cards.pythia_card(self.recipe.shower, self.seed, needed)

    def _simulate(self, shop: Workshop, report: progress.Report) -> Chunk:
        start = time.monotonic()
        command = [*self._prepare(shop), *_detector_cards(self.recipe, self.generators, shop)]
        share_before = 0 if self.part else _MADGRAPH_SHARE

        def poll() -> None:
            with suppress(FileNotFoundError, ValueError):
                showered = int((shop.folder / "progress").read_text()) / self.events
                report(share_before + (1 - share_before) * min(showered, 1))

        printed = shop.run("Pythia or Delphes", command, ["counts.txt", "events.root"], poll)
        lines = (line.split() for line in (shop.folder / "counts.txt").read_text().splitlines())
        chunk = Chunk(
            self.events,
            self.seed,
            **{name: float(value) for name, value in lines},
            is_weighted=self.recipe.shower.is_weighted,
            seconds=time.monotonic() - start,
        )
        if chunk.hard_events == 0:
            raise shop.failure("no event could be read", printed)
        return chunk

    def _prepare(self, shop: Workshop) -> list[str | Path]:
        """Fills the workshop, and gives the start of the command that makes the tree."""
        folder, part = shop.folder, self.part
        if part and part.hepmc_version:
            options = "--hepmc", str(part.hepmc_version), str(self.seed)
            return [
                "bash",
                "-o",
                "pipefail",
                "-c",
                _UNPACKED_INTO,
                "-",
                part.path,
                SHOWER,
                *options,
            ]
        if part:
            (folder / "events.lhe").write_bytes(
                gzip.decompress((self.home / part.path).read_bytes())
            )
        elif isinstance(self.recipe, SampleRecipe):
            if densities := densities_of(self.recipe):
                shop.environment.update(densities.environment)
                (folder / cards.DENSITY_GRID).symlink_to(densities.grid)
            generate_hard_events(shop, self.home / "madgraph", self.events, self.seed)
            parameters = ParamCard((folder / "matrix" / "param_card.dat").read_text())
            weights = cards.weights_card(self.recipe, parameters, densities)
            (folder / "weights.txt").write_text(weights)
        (folder / "pythia.cmnd").write_text(self.pythia_card())
        return [SHOWER]


def _detector_cards(recipe: TreeRecipe, generators: Generators, shop: Workshop) -> list[Path]:
    *own, slimming = detector_cards(recipe.shower.detector, generators.stock_cards)
    renaming = shop.folder / "branches.tcl"
    renaming.write_text(cards.renaming_card(recipe.shower.branches))
    return [*own, renaming, slimming]


def check_detector(recipe: TreeRecipe, generators: Generators, shop: Workshop) -> None:
    """Sets Delphes up as a chunk would, so that a card's fault shows before the integration."""
    paths = _detector_cards(recipe, generators, shop)
    try:
        shop.run("Delphes", [SHOWER, "--check", *paths], ["events.root"])
    except GeneratorError as error:
        if pile_up := re.search(r"can't open pile-up file (.*)", str(error)):
            raise ConfigError(
                f"{recipe.analysis_path}: simulation.detector: {paths[0]} adds pile-up from "
                f"{pile_up[1]}, which is not there; take one without, such as CMS_PhaseII_0PU.tcl, "
                "or make it with Delphes' hepmc2pileup and give its whole path as PileUpFile"
            ) from None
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
