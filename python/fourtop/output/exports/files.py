"""Writes a likelihood in every format."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from fourtop.errors import ConfigError, DataError, MorphingError
from fourtop.inference.signal_model import SignalModel
from fourtop.output.exports import combine, pyhf_json
from fourtop.output.exports.channel import Channel
from fourtop.output.exports.roofit import Workspace
from fourtop.output.exports.stored import StoredLikelihood
from fourtop.storage import formats
from fourtop.storage.run_folder import new_output
from fourtop.theory.coefficients import CONTACT, YUKAWA, Coefficient, Point, coefficients_in
from fourtop.theory.morphing import Morphing

Group = tuple[Coefficient, ...]


def write_exports(
    stored: StoredLikelihood, channel: Channel, point: Point, folder: Path
) -> dict[Group, Workspace]:
    folder.mkdir(parents=True)
    (folder / "pyhf.json").write_text(json.dumps(pyhf_json.workspace(channel, point), indent=1))
    combine.write_datacard(channel, point, folder)
    polynomials = {_label(group): _polynomial(channel, group) for group in stored.groups}
    content = {"luminosity": channel.luminosity, "groups": polynomials}
    (folder / "polynomials.json").write_text(formats.dumps("polynomials", content, indent=1))
    workspaces = {group: Workspace(channel, group) for group in stored.groups or [()]}
    for group, workspace in workspaces.items():
        workspace.write(
            folder / f"workspace-{_label(group)}" if stored.groups[1:] else folder / "workspace"
        )
    return workspaces


def export_again(
    path: Path, target: Path, point: Point, luminosity: float | None, observed: bool
) -> None:
    if not path.is_file():
        raise DataError(f"{path}: no such file; a run keeps its likelihoods in likelihoods/")
    stored = StoredLikelihood.load(path)
    templates = stored.templates
    if point and not (
        templates.points and Morphing(templates.points).determines(coefficients_in(point))
    ):
        raise MorphingError(f"{path}: its weights do not determine {' with '.join(point)}")
    if not observed:
        luminosity = luminosity or stored.luminosity
        channel = Channel(templates, luminosity, templates.asimov(luminosity))
    elif stored.observed is None or luminosity:
        raise ConfigError(f"{path}: --observed needs a run with data, and takes their luminosity")
    else:
        channel = Channel(templates, stored.observed[0], np.array(stored.observed[1]))
    with new_output(target) as draft:
        write_exports(stored, channel, point, draft)


def _label(group: Group) -> str:
    if len(group) == 1:
        return group[0]
    return (
        "contact"
        if set(group) <= set(CONTACT)
        else "yukawa"
        if set(group) <= set(YUKAWA)
        else "all"
    )


def _polynomial(channel: Channel, group: Group) -> dict[str, Any]:
    model = SignalModel.of(channel.templates, group)
    terms = [
        {
            "powers": {name: power for name, power in zip(group, row, strict=True) if power},
            "signal": channel.luminosity * bins[0],
            "tth_scale": round(tth, 14),
        }
        for row, bins, tth in zip(
            model.exponents.tolist(), model.signal(channel.templates), model.tth, strict=True
        )
    ]
    return {"coefficients": group, "terms": terms}
