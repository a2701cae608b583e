"""sample.json: a simulated sample's normalisation and origin. docs/simulation.md describes it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from fourtop.config import Input, Sample, SampleToSimulate, SuppliedSample
from fourtop.config.samples import AnySample
from fourtop.errors import GeneratorError
from fourtop.presets.detectors import complete_for
from fourtop.presets.model import SCALE_FACTORS
from fourtop.presets.processes import K_FACTOR_ENERGY
from fourtop.presets.selections import SAME_SIGN_BOUNDS
from fourtop.simulation.chunk import Chunk
from fourtop.simulation.densities import BUILT_IN
from fourtop.simulation.gridpack import Integral
from fourtop.simulation.recipe import AnyRecipe, SampleRecipe, SuppliedRecipe
from fourtop.storage import formats

_PDF_KEYS = "pdlabel", "lhaid"


def write_record(
    path: Path,
    recipe: AnyRecipe,
    integral: Integral,
    chunks: dict[str, Chunk],
    cards: list[str],
    versions: dict[str, str],
) -> None:
    """`chunks` has the name of each tree; it and `cards` start from the record's folder."""
    content = _normalisation(recipe, integral, list(chunks.values()))
    samplings = {"weighted" if chunk.is_weighted else "plain" for chunk in chunks.values()}
    content |= {
        "weights": recipe.sample.weights,
        "files": list(chunks),
        "events": round(sum(chunk.stored_events for chunk in chunks.values())),
        **_origin(recipe, content["cross_section"]),
        "decays": "same-sign" if recipe.sample.is_steered else "inclusive",
        "sampling": " and ".join(sorted(samplings)),
        "filter": complete_for(recipe.shower.detector),
        "seeds": [chunk.seed for chunk in chunks.values()],
        # A record is the same however long its chunks took.
        "chunks": [{k: v for k, v in asdict(c).items() if k != "seconds"} for c in chunks.values()],
        "cards": cards,
        "versions": versions,
    }
    if recipe.sample.k_factor is not None:
        content["k_factor"] = recipe.sample.k_factor
    path.write_text(formats.dumps("sample", content, indent=1) + "\n")


def _normalisation(recipe: AnyRecipe, integral: Integral, chunks: list[Chunk]) -> dict[str, Any]:
    def total(name: str) -> float:
        return float(sum(getattr(chunk, name) for chunk in chunks))

    if total("showered_signs") == 0:
        raise GeneratorError(
            f"{recipe.place}: no event of this process can give two prompt leptons of one sign; "
            'set decays = "inclusive"'
        )
    if min(total("sum_of_weights"), total("hard_signs"), total("stored_signs")) <= 0:
        raise GeneratorError(
            f"{recipe.place}: of {total('hard_events'):,.0f} hard events, "
            f"{total('stored_events'):,.0f} are left, which give no rate; ask for more"
        )
    survival = total("stored_signs") / total("showered_signs")
    generated = [integral.cross_section, integral.error]
    matched = [survival * value for value in generated] if integral.matching else None
    cross_section, error = integral.unmatched or matched or generated
    # With weighted sampling this is an estimate. Only its product with the cross section counts.
    efficiency = total("sum_of_weights") / (survival * total("hard_signs"))
    # Only the selection can tell which of a HepMC file's weights is the nominal one.
    is_hepmc = isinstance(recipe, SuppliedRecipe) and recipe.sample.hepmc
    return {
        "cross_section": cross_section * max(efficiency, 1),
        "cross_section_error": error,
        "filter_efficiency": min(efficiency, 1),
        "sum_of_weights": None if is_hepmc else total("sum_of_weights"),
        "matching": matched and {"efficiency": survival, "cross_section": matched[0]},
    }


def _origin(recipe: AnyRecipe, cross_section: float) -> dict[str, Any]:
    if isinstance(recipe, SuppliedRecipe):
        files = recipe.sample.model_dump(include={"lhe", "hepmc"}, exclude_defaults=True)
        return {"k_factor": 1.0, "scale_weights": [], "energy": recipe.energy, **files}
    hard = recipe.hard
    own_choice = [f"{key} = {hard.run_card[key]}" for key in _PDF_KEYS if key in hard.run_card]
    return {
        "k_factor": _default_k_factor(recipe, cross_section),
        "scale_weights": SCALE_FACTORS,
        "process": hard.lines,
        "model": recipe.sample.model or "fourtop",
        "energy": hard.energy,
        "parameters": hard.parameters,
        "pdf": hard.pdf or ", ".join(own_choice) or BUILT_IN,
    }


def _default_k_factor(recipe: SampleRecipe, cross_section: float) -> float:
    """An SM sample gets the NLO total, where we have it. Its variants keep the ratio to that."""
    hard = recipe.hard
    is_standard = (
        not (hard.parameters or hard.varied or hard.model) and hard.energy == K_FACTOR_ENERGY
    )
    if recipe.process.nlo_cross_section and is_standard and not hard.run_card:
        return recipe.process.nlo_cross_section / cross_section
    return recipe.process.k_factor


def read_record(path: Path, asked: SampleToSimulate) -> Sample:
    """The sample as if an analysis file beside the record listed its trees."""
    record: dict[str, Any] = formats.loads("sample", path.read_text(), path)
    keys = "cross_section", "k_factor", "filter_efficiency", "sum_of_weights"
    nominal = asked.nominal_weight if isinstance(asked, SuppliedSample) else None
    regions = SAME_SIGN_BOUNDS if record["decays"] == "same-sign" else {}
    return Sample.model_validate(
        {key: record[key] for key in (*keys, "scale_weights")}
        | {key: getattr(asked, key) for key in AnySample.model_fields if key != "coefficients"}
        | {
            "files": record["files"],
            "input": Input(nominal_weight=nominal),
            "filter": regions | record["filter"],
        }
    )
