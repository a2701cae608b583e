"""Everything that decides a simulated sample's events, with the defaults filled in."""

import difflib
import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from fourtop.config import SimulatedSample
from fourtop.config.analysis_file import AnalysisFile
from fourtop.errors import ConfigError
from fourtop.presets import processes, weights
from fourtop.presets.detectors import OWN_DETECTORS
from fourtop.presets.processes import Process
from fourtop.presets.values import CardValue

# The input scheme of the H-GNN paper, its Eq. 10.
INPUTS = {
    "MZ": 91.19,
    "aEWM1": 132.5,
    "Gf": 1.1664e-5,
    "MH": 125,
    "MT": 173,
    "aS": 0.13,
}

# Half the sum of transverse masses. MadGraph's own scale for four tops knows nothing of the
# scalar's mass, and puts the resonance a quarter above the published cross sections.
_BY_ROLE = {"scalar": {"dynamical_scale_choice": 3}}

_SEEDS = 899_999_963  # a prime below the largest seed of MadGraph and of Pythia
_SEED_STRIDE = 556_230_569


@dataclass(frozen=True)
class HardRecipe:
    """What MadGraph integrates."""

    lines: list[str]
    unmatched_lines: list[str] | None  # whose cross section a matched sample takes
    model: Path | None  # None for our own
    restriction: str
    parameters: dict[str, float]
    varied: list[str]
    energy: float
    matching_scale: float
    run_card: dict[str, CardValue]
    vetoes_tops: bool
    seed: int


@dataclass(frozen=True)
class ShowerRecipe:
    """What happens to each of MadGraph's events."""

    same_sign: bool
    points: list[weights.Values]
    pythia: dict[str, CardValue]
    detector: str | Path
    branches: dict[str, str]  # the card's, by our name


@dataclass(frozen=True)
class Recipe:
    name: str
    analysis_path: Path
    sample: SimulatedSample
    process: Process
    hard: HardRecipe
    shower: ShowerRecipe

    @property
    def place(self) -> str:
        """How a message about this sample starts."""
        return f"{self.analysis_path}: samples.{self.name}"

    def seed(self, chunk: int) -> int:
        """Different for every chunk, and for the integration."""
        return 1 + (self.hard.seed + (chunk + 1) * _SEED_STRIDE) % _SEEDS


def make_recipe(file: AnalysisFile, name: str) -> Recipe:
    """The files that it names need not be on this machine."""
    sample, common = file.plan.to_simulate[name], file.plan.simulation
    process = processes.find(sample.process)
    varied = list(dict.fromkeys(key for point in sample.weights for key in point))
    layers = weights.generation_point(sample.role, sample.weights), common.parameters
    # MadGraph ignores the case of a name.
    by_name = {k.lower(): (str(k), v) for x in (*layers, sample.parameters) for k, v in x.items()}
    identity = hashlib.sha256(f"{common.seed} {name}".encode()).digest()
    hard = HardRecipe(
        lines=process.with_jets(sample.extra_jets),
        unmatched_lines=list(process.lines) if sample.extra_jets else None,
        model=file.beside(sample.model) if sample.model else None,
        restriction=sample.restriction or process.restriction,
        parameters=dict(by_name.values()),
        varied=list(varied),
        energy=common.energy,
        matching_scale=sample.matching_scale,
        run_card={**process.run_card, **_BY_ROLE.get(sample.role, {}), **sample.run_card},
        vetoes_tops=process.vetoes_tops,
        seed=1 + int.from_bytes(identity[:8]) % _SEEDS,
    )
    detector = (
        common.detector
        if common.detector in OWN_DETECTORS
        else file.beside(common.detector).absolute()
    )
    shower = ShowerRecipe(
        sample.is_steered,
        sample.weights,
        common.pythia,
        detector,
        {str(ours): theirs for ours, theirs in common.branches.items()},
    )
    return Recipe(name, file.path, sample, process, hard, shower)


def unmatched(hard: HardRecipe) -> HardRecipe | None:
    if hard.unmatched_lines is None:
        return None
    return replace(hard, lines=hard.unmatched_lines, unmatched_lines=None)


def model_files(recipe: Recipe) -> list[Path]:
    """Those of the user's UFO model. Its cached pickles are left behind."""
    folder = recipe.hard.model
    if folder is None:
        return []
    if not (folder / "particles.py").is_file():
        raise ConfigError(
            f"{recipe.place}.model: {folder} is no UFO folder; it has no particles.py"
        )
    cards = sorted(card.stem.removeprefix("restrict_") for card in folder.glob("restrict_*.dat"))
    if recipe.hard.restriction not in [*cards, "default", "full"]:
        close = difflib.get_close_matches(recipe.hard.restriction, cards, n=5, cutoff=0)
        raise ConfigError(
            f"{recipe.place}.restriction: {folder} has no restrict_{recipe.hard.restriction}.dat; "
            f"choose one such as {', '.join([*close, 'full'])}"
        )
    kinds = {".py", ".dat", ".f", ".inc"}
    return sorted(path for path in folder.rglob("*") if path.suffix in kinds and path.is_file())
