"""Everything that decides a simulated sample's events, with the defaults filled in."""

import difflib
import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from fourtop.config import CoefficientSettings, Cuts, Plan, SimulatedSample, SuppliedSample
from fourtop.config.analysis_file import AnalysisFile
from fourtop.errors import ConfigError
from fourtop.hypotheses import weights
from fourtop.presets import processes
from fourtop.presets.conventions import ModelParameter
from fourtop.presets.detectors import CALIBRATED, EXTRA_BOTTOM_FACTOR, OWN_DETECTORS
from fourtop.presets.processes import Process, Steering
from fourtop.presets.values import CardValue
from fourtop.theory.morphing import choose_generation_point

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
    seed: int  # from which those of the chunks follow
    pdf: str | None


@dataclass(frozen=True)
class ShowerRecipe:
    """What happens to each hard event."""

    steering: Steering
    points: list[weights.Values]
    pythia: dict[str, CardValue]
    detector: str | Path
    branches: dict[str, str]  # the card's, by our name
    extra_bottom_factor: float
    is_weighted: bool


@dataclass(frozen=True)
class TreeRecipe:
    """What all samples have whose trees we make, wherever their hard events are from."""

    name: str
    analysis_path: Path
    shower: ShowerRecipe
    first_seed: int
    cuts: Cuts  # They decide no event, but perhaps how many are made.

    @property
    def place(self) -> str:
        """How a message about this sample starts."""
        return f"{self.analysis_path}: samples.{self.name}"

    def seed(self, chunk: int) -> int:
        """Different for every chunk."""
        return 1 + (self.first_seed + (chunk + 1) * _SEED_STRIDE) % _SEEDS


@dataclass(frozen=True)
class SuppliedRecipe(TreeRecipe):
    sample: SuppliedSample
    energy: float

    @property
    def files_place(self) -> str:
        return f"{self.place}.{'lhe' if self.sample.lhe else 'hepmc'}"

    def hard_settings(self) -> dict[str, object]:
        keys = {"lhe", "hepmc", "matching_scale"}
        return self.sample.model_dump(include=keys) | {
            "energy": self.energy,
            "seed": self.first_seed,
        }


@dataclass(frozen=True)
class SampleRecipe(TreeRecipe):
    sample: SimulatedSample
    process: Process
    hard: HardRecipe
    by_convention: tuple[str, ...] = ()  # the varied coefficients that the model may name otherwise

    def hard_settings(self) -> dict[str, object]:
        return _for_stamps(self.hard, pdf=None)

    def in_terms_of(self, parameters: Mapping[str, ModelParameter]) -> "SampleRecipe":
        """With the model's parameters in place of these coefficients."""

        def renamed(point: Mapping[str, float]) -> weights.Values:
            found = {each.name: each.offset for each in parameters.values() if each.offset}
            for name, value in point.items():
                each = parameters.get(name, ModelParameter(name))
                found[each.name] = each.value_at(value) if each != ModelParameter(name) else value
            return found

        varied = [parameters.get(name, ModelParameter(name)).name for name in self.hard.varied]
        return replace(
            self,
            hard=replace(self.hard, parameters=renamed(self.hard.parameters), varied=varied),
            shower=replace(self.shower, points=list(map(renamed, self.shower.points))),
        )


AnyRecipe = SampleRecipe | SuppliedRecipe


def _for_stamps(recipe: HardRecipe | ShowerRecipe, **sparse: object) -> dict[str, object]:
    """Files go by their names here, and by their contents among a step's inputs.

    A `sparse` key is left out at this value, so that it changes no stamp of a run without it.
    """
    return {
        key: value.name if isinstance(value, Path) else value
        for key, value in asdict(recipe).items()
        if key not in sparse or value != sparse[key]
    }


def shower_settings(shower: ShowerRecipe) -> dict[str, object]:
    """For stamps."""
    is_steered = shower.steering != "inclusive"
    usual = "same-sign" if is_steered else "inclusive"
    sparse = {"steering": usual, "branches": {}, "extra_bottom_factor": 1, "is_weighted": False}
    return {"same_sign": is_steered} | _for_stamps(shower, **sparse)


def _generation_point(plan: Plan, name: str, varied: list[str]) -> weights.Values:
    sample = plan.samples[name]
    if sample.role in weights.PARAMETERS:
        return weights.generation_point(sample.role, sample.weights)
    names = (each for each in plan.known_coefficients if each in varied)
    return choose_generation_point(plan.coefficients_in(name, names))


def _shower_recipe(file: AnalysisFile, name: str) -> ShowerRecipe:
    sample, common = file.plan.to_simulate[name], file.plan.simulation
    is_own = common.detector in OWN_DETECTORS
    process = file.plan.process_of(name) if isinstance(sample, SimulatedSample) else None
    has_extra_bottoms = common.detector == CALIBRATED and process and process.has_extra_bottoms
    is_showered = all(
        common.pythia.get(f"{level}Level:all", True) for level in ("Parton", "Hadron")
    )
    gains = sample.is_steered and is_showered and not sample.needs_every_event
    return ShowerRecipe(
        sample.steering,
        sample.weights,
        common.pythia,
        common.detector if is_own else file.beside(common.detector).absolute(),
        {str(ours): theirs for ours, theirs in common.branches.items()},
        EXTRA_BOTTOM_FACTOR if has_extra_bottoms else 1,
        sample.sampling == "weighted" if sample.sampling else gains,
    )


def make_recipe(file: AnalysisFile, name: str) -> AnyRecipe:
    """The files that it names need not be on this machine."""
    sample, common = file.plan.to_simulate[name], file.plan.simulation
    identity = hashlib.sha256(f"{common.seed} {name}".encode()).digest()
    seed = 1 + int.from_bytes(identity[:8]) % _SEEDS
    shared = name, file.path, _shower_recipe(file, name), seed, file.plan.selection
    if isinstance(sample, SuppliedSample):
        return SuppliedRecipe(*shared, sample, common.energy)
    assert isinstance(sample, SimulatedSample)
    process = processes.find(sample.process)
    varied = list(dict.fromkeys(key for point in sample.weights for key in point))
    layers = _generation_point(file.plan, name, varied), common.parameters
    # MadGraph ignores the case of a name.
    by_name = {k.lower(): (str(k), v) for x in (*layers, sample.parameters) for k, v in x.items()}
    hard = HardRecipe(
        lines=process.with_jets(sample.extra_jets, bool(varied)),
        unmatched_lines=process.with_jets(0, bool(varied)) if sample.extra_jets else None,
        model=file.beside(sample.model) if sample.model else None,
        restriction=sample.restriction or process.restriction,
        parameters=dict(by_name.values()),
        varied=list(varied),
        energy=common.energy,
        matching_scale=sample.matching_scale,
        run_card={**process.run_card, **weights.RUN_CARDS.get(sample.role, {}), **sample.run_card},
        vetoes_tops=process.vetoes_tops,
        seed=seed,
        pdf=common.pdf,
    )
    declared = {
        each: file.plan.coefficients.get(each, CoefficientSettings()).in_the_model(each)
        for each in varied
    }
    by_convention = tuple(each for each, parameter in declared.items() if not parameter)
    recipe = SampleRecipe(*shared, sample, process, hard, by_convention)
    return recipe.in_terms_of({each: found for each, found in declared.items() if found})


def unmatched(hard: HardRecipe) -> HardRecipe | None:
    if hard.unmatched_lines is None:
        return None
    return replace(hard, lines=hard.unmatched_lines, unmatched_lines=None)


def model_files(recipe: SampleRecipe) -> list[Path]:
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
