"""sample.json: a simulated sample's normalisation and origin. docs/simulation.md describes it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from fourtop.config import DELPHES, Sample, SimulatedSample
from fourtop.config.samples import AnySample
from fourtop.errors import GeneratorError
from fourtop.presets.detectors import complete_for
from fourtop.presets.model import SCALE_FACTORS
from fourtop.presets.selections import SAME_SIGN_BOUNDS
from fourtop.simulation.chunk import Chunk
from fourtop.simulation.gridpack import Integral
from fourtop.simulation.recipe import SampleRecipe
from fourtop.storage import formats

_NLO_ENERGY = 13_000


def write_record(
    path: Path,
    recipe: SampleRecipe,
    integral: Integral,
    chunks: dict[str, Chunk],
    cards: list[str],
    versions: dict[str, str],
) -> None:
    """`chunks` has the name of each tree; it and `cards` start from the record's folder."""

    def total(name: str) -> float:
        return float(sum(getattr(chunk, name) for chunk in chunks.values()))

    if total("showered_signs") == 0:
        raise GeneratorError(
            f"{recipe.place}: no event of this process can give two prompt leptons of one sign; "
            'set decays = "inclusive"'
        )
    if total("sum_of_weights") <= 0:
        raise GeneratorError(f"{recipe.place}.events: matching has left no events; ask for more")
    survival = total("stored_signs") / total("showered_signs")
    generated = [integral.cross_section, integral.error]
    matched = [survival * value for value in generated] if integral.matching else None
    cross_section, error = integral.unmatched or matched or generated
    content = {
        "cross_section": cross_section,
        "cross_section_error": error,
        "k_factor": _default_k_factor(recipe, cross_section),
        "filter_efficiency": min(total("sum_of_weights") / (survival * total("hard_signs")), 1),
        "sum_of_weights": total("sum_of_weights"),
        "weights": recipe.sample.weights,
        "scale_weights": SCALE_FACTORS,
        "files": list(chunks),
        "events": round(total("stored_events")),
        "matching": matched and {"efficiency": survival, "cross_section": matched[0]},
        "process": recipe.hard.lines,
        "model": recipe.sample.model or "fourtop",
        "energy": recipe.hard.energy,
        "parameters": recipe.hard.parameters,
        "decays": "same-sign" if recipe.shower.same_sign else "inclusive",
        "filter": complete_for(recipe.shower.detector),
        "integration_seed": recipe.hard.seed,
        "seeds": [chunk.seed for chunk in chunks.values()],
        "chunks": [asdict(chunk) for chunk in chunks.values()],
        "cards": cards,
        "versions": versions,
    }
    if recipe.sample.k_factor is not None:
        content["k_factor"] = recipe.sample.k_factor
    path.write_text(formats.dumps("sample", content, indent=1) + "\n")


def _default_k_factor(recipe: SampleRecipe, cross_section: float) -> float:
    """An SM sample gets the NLO total, where we have it. Its variants keep the ratio to that."""
    hard = recipe.hard
    is_standard = not (hard.parameters or hard.varied or hard.model) and hard.energy == _NLO_ENERGY
    if recipe.process.nlo_cross_section and is_standard and not hard.run_card:
        return recipe.process.nlo_cross_section / cross_section
    return recipe.process.k_factor


def read_record(path: Path, asked: SimulatedSample) -> Sample:
    """The sample as if an analysis file beside the record listed its trees."""
    record: dict[str, Any] = formats.loads("sample", path.read_text(), path)
    keys = "cross_section", "k_factor", "filter_efficiency", "sum_of_weights"
    regions = SAME_SIGN_BOUNDS if record["decays"] == "same-sign" else {}
    return Sample.model_validate(
        {key: record[key] for key in (*keys, "scale_weights")}
        | {key: getattr(asked, key) for key in AnySample.model_fields if key != "coefficients"}
        | {
            "files": record["files"],
            "input": DELPHES,
            "filter": regions | record["filter"],
        }
    )
