"""likelihoods/TAGGER.json: all that is needed to export a tagger's likelihood again."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from fourtop.inference.templates import Process, Templates
from fourtop.storage import formats
from fourtop.theory.coefficients import Coefficient


@dataclass(frozen=True)
class StoredLikelihood:
    templates: Templates
    groups: list[tuple[Coefficient, ...]]  # of coefficients that can vary together
    luminosity: float  # the analysis's first
    observed: tuple[float, list[float]] | None  # the data's luminosity and counts

    def save(self, path: Path) -> None:
        content = asdict(replace(self, templates=replace(self.templates, replicas=())))
        del content["templates"]["replicas"]
        path.write_text(formats.dumps("likelihood", content))

    @classmethod
    def load(cls, path: Path) -> Self:
        content = formats.loads("likelihood", path.read_text(), path)
        stored = content["templates"]
        templates = Templates(
            _process(stored["signal"]),
            list(map(_process, stored["backgrounds"])),
            stored["shapes"],
            stored["points"],
            np.array(stored["at_points"]),
            stored["change_factors"],
            None if stored["change_errors"] is None else np.array(stored["change_errors"]),
        )
        groups = list(map(tuple, content["groups"]))
        return cls(templates, groups, content["luminosity"], content["observed"])


def _process(stored: dict[str, Any]) -> Process:
    return Process(**stored | {key: np.array(stored[key]) for key in ("bins", "variance")})
