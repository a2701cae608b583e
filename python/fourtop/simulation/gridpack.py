"""Integrates a process once, and packs what every chunk needs to generate and decay its events."""

import json
import re
import shutil
import tarfile
from dataclasses import asdict, dataclass
from pathlib import Path

from fourtop.errors import ConfigError
from fourtop.presets import processes
from fourtop.presets.model import COUPLINGS, INPUTS
from fourtop.presets.values import CardValue
from fourtop.runtime import progress
from fourtop.simulation.cards import MATCHING_MARGIN, edit_run_card, run_card_value
from fourtop.simulation.densities import DensitySet
from fourtop.simulation.matrix_elements import build_matrix_elements
from fourtop.simulation.model import couplings_in_use, install_model
from fourtop.simulation.programs import FORTRAN_FLAGS, Generators, Workshop
from fourtop.simulation.recipe import HardRecipe, SampleRecipe, unmatched
from fourtop.simulation.user_model import placeholders
from fourtop.theory.param_card import ParamCard

PACK, INTEGRAL = "gridpack.tar.gz", "integral.json"
CARDS = ("process.mg5", "run_card.dat", "param_card.dat")
INTEGRATION_SEED = 1
"""The same for all, so that one integration serves any sample with its settings."""

# A rough survey misses large weights: it gives four tops a cross section that is 3% too low.
_SURVEYS = {
    "fine": "--accuracy=0.02 --points=4000 --iterations=6",
    "rough": "--accuracy=0.05 --points=1000 --iterations=5",
    "sparse": "--accuracy=0.2 --points=300 --iterations=3",
}
_FB_PER_PB = 1000
_TOP_VETO = Path(__file__).parent / "data" / "top_veto.f"
_UNKNOWN_KEY = re.compile(r'unexpected entry in run_card: "(\w+)"')


@dataclass(frozen=True)
class Integral:
    """Cross sections are in fb."""

    cross_section: float
    error: float
    matching: dict[str, float] | None
    unmatched: list[float] | None  # the same two without extra jets

    @classmethod
    def load(cls, path: Path) -> "Integral":
        return cls(**json.loads(path.read_text()))


def densities_of(recipe: SampleRecipe) -> DensitySet | None:
    name = recipe.hard.pdf
    return DensitySet.find(name, f"{recipe.analysis_path}: simulation.pdf") if name else None


def build_gridpack(
    recipe: SampleRecipe,
    generators: Generators,
    shop: Workshop,
    threads: int,
    target: Path,
    report: progress.Report,
) -> None:
    """Writes PACK, INTEGRAL and CARDS into `target`."""
    install_model(recipe, generators.madgraph, shop.folder / "ufo")
    without_jets = unmatched(recipe.hard)
    script = _script(recipe.hard, without_jets)
    if densities := densities_of(recipe):
        shop.environment.update(densities.environment)
    (shop.folder / "process.mg5").write_text(script)
    made = ["generate/bin/madevent", "standalone/SubProcesses/all_matrix.f"]
    shop.run("MadGraph", [generators.madgraph / "bin" / "mg5_aMC", "process.mg5"], made)
    report(0.1)

    cards = shop.folder / "generate" / "Cards"
    parameters = _parameters(recipe, ParamCard((cards / "param_card.dat").read_text()))
    build_matrix_elements(shop, parameters, threads)
    report(0.2)
    total = _integrate(recipe, recipe.hard, shop, "generate", parameters, threads)
    report(0.9)
    lowest_order = None
    if without_jets:
        lowest_order = list(
            _integrate(recipe, without_jets, shop, "unmatched", parameters, threads)
        )

    integral = Integral(*total, _matching(shop.folder / "generate"), lowest_order)
    (target / INTEGRAL).write_text(json.dumps(asdict(integral)))
    for card in (shop.folder / CARDS[0], *(cards / name for name in CARDS[1:])):
        shutil.copyfile(card, target / card.name)
    with tarfile.open(target / PACK, "w:gz", compresslevel=1) as pack:
        pack.add(shop.folder / "generate" / "grid_gridpack.tar.gz", "madevent.tar.gz")
        pack.add(shop.folder / "matrix", "matrix")


def _generate(lines: list[str]) -> list[str]:
    definitions = [line for line in lines if line.startswith("define ")]
    first, *others = (line for line in lines if line not in definitions)
    return [*definitions, f"generate {first}", *(f"add process {line}" for line in others)]


def _script(hard: HardRecipe, without_jets: HardRecipe | None) -> str:
    restriction = "" if hard.restriction == "default" else f"-{hard.restriction}"
    lines = [
        "set auto_update 0 --no_save",
        "set auto_convert_model True --no_save",
        f"import model ./ufo{restriction}",
        *processes.DEFINITIONS,
        *_generate(hard.lines),
        "output madevent generate -nojpeg",
        "output standalone standalone --prefix=int -nojpeg",
    ]
    if without_jets:
        lines += [*_generate(without_jets.lines), "output madevent unmatched -nojpeg"]
    return "\n".join(lines) + "\n"


def _parameters(recipe: SampleRecipe, card: ParamCard) -> ParamCard:
    given = recipe.hard.parameters
    defaults = {name: value for name, value in INPUTS.items() if name in card}
    defaults |= {name: 0 for name in placeholders(recipe) if name in card}
    if "ymt" in card:
        defaults["ymt"] = {name.lower(): given[name] for name in given}.get("mt", INPUTS["MT"])
    defaults |= {name: 0 for name in recipe.hard.varied}
    is_ours = recipe.hard.model is None
    unused = {name.lower() for name in set(COUPLINGS) - couplings_in_use(recipe) if is_ours}
    for name, value in [*defaults.items(), *given.items()]:
        if name in card:
            card[name] = value
        elif name.lower() not in unused:
            key = "weights" if name in recipe.hard.varied else "parameters"
            raise ConfigError(
                f"{recipe.place}.{key}: the model, as restricted, has no parameter {name}; "
                f"the nearest are {', '.join(card.similar(name))}"
            )
    if is_ours:
        card.add_decay("WS", (6, -6))
    return card


def _matching(output: Path) -> dict[str, float] | None:
    """MadGraph turns matching on when the lines differ in their number of jets."""
    card = (output / "Cards" / "run_card.dat").read_text()
    if run_card_value(card, "ickkw") != "1":
        return None
    facts = (output / "SubProcesses" / "proc_characteristics").read_text()
    jets = re.findall(r"max_n_matched_jets = (\d+)", facts)[0]
    return {"jets": int(jets), "flavours": int(run_card_value(card, "maxjetflavor") or 4)}


def _prevent_library_race(output: Path) -> None:
    """Both makefiles write libgammaUPC.a, and one removes it, so parallel jobs can damage it."""
    for name in ("Source/makefile", "Source/PDF/makefile"):
        with (output / name).open("a") as makefile:
            makefile.write("\n.NOTPARALLEL:\n")


def _integrate(
    recipe: SampleRecipe,
    hard: HardRecipe,
    shop: Workshop,
    name: str,
    parameters: ParamCard,
    threads: int,
) -> tuple[float, float]:
    output = shop.folder / name
    values: dict[str, CardValue] = {"global_flag": FORTRAN_FLAGS}
    if _matching(output):
        cut = hard.matching_scale / MATCHING_MARGIN
        values |= {"xqcut": cut, "ptj": cut}
    values |= hard.run_card
    if densities := densities_of(recipe):
        values |= {"pdlabel": "lhapdf", "lhaid": densities.index}
    values |= {"ebeam1": hard.energy / 2, "ebeam2": hard.energy / 2, "iseed": INTEGRATION_SEED}
    values |= {"gridpack": True, "use_syst": False, "event_norm": "average"}
    run_card = output / "Cards" / "run_card.dat"
    run_card.write_text(edit_run_card(run_card.read_text(), values))
    (output / "Cards" / "param_card.dat").write_text(parameters.text())
    if hard.vetoes_tops:
        hooks = output / "SubProcesses" / "dummy_fct.f"
        stock = hooks.read_text().replace("dummy_cuts", "stock_cuts")
        hooks.write_text(stock + _TOP_VETO.read_text())
    _prevent_library_race(output)

    # Setting the mode builds the pool of workers, so their number comes first.
    options = ["automatic_html_opening False", f"nb_core {threads}", "run_mode 2"]
    commands = [f"set {option} --no_save" for option in options]
    commands += [f"survey grid {_SURVEYS[recipe.process.survey]} --gridpack=.true."]
    commands += ["combine_events", "store_events", "create_gridpack"]
    (shop.folder / "integrate.txt").write_text("\n".join(commands) + "\n")

    def refuse_unknown_keys() -> None:
        if unknown := _UNKNOWN_KEY.search(shop.log.read_text(errors="replace")):
            raise ConfigError(f"{recipe.place}.run_card: MadGraph has no setting {unknown[1]}")

    command = [f"{name}/bin/madevent", "integrate.txt"]
    printed = shop.run("MadGraph", command, [f"{name}/grid_gridpack.tar.gz"], refuse_unknown_keys)
    total, error = map(float, (output / "SubProcesses" / "results.dat").read_text().split()[:2])
    if not total > 0:
        raise shop.failure("MadGraph found no cross section; check the cuts and couplings", printed)
    return _FB_PER_PB * total, _FB_PER_PB * error
