"""Reads an analysis file, and says where and how it is wrong."""

import difflib
import os
import tomllib
import typing
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from fourtop.config import Analysis
from fourtop.errors import ConfigError, FourtopError, MorphingError
from fourtop.selection.inputs import check_delphes_files
from fourtop.theory.morphing import Morphing

_MAX_FAULTS_SHOWN = 8
_EXPECTED = {
    "float_type": "a number, without quotes or a unit",
    "int_type": "a whole number, without quotes",
    "bool_type": "true or false",
    "string_type": "text in quotes",
    "list_type": "a list in square brackets",
    "dict_type": "a table",
    "model_type": "a table",
}


@dataclass(frozen=True)
class AnalysisFile:
    path: Path
    analysis: Analysis

    def files(self, sample: str) -> list[Path]:
        """A sample's files. Relative names start from the analysis file's folder."""
        names = self.analysis.samples[sample].files
        # Path.expanduser would raise for an unknown user; this gives a file that is not found.
        return [self.path.parent / os.path.expanduser(name) for name in names]  # noqa: PTH111

    def check_inputs(self) -> None:
        for sample in self.analysis.samples:
            try:
                check_delphes_files(self.files(sample))
            except FourtopError as error:
                raise ConfigError(f"{self.path}: samples.{sample}.files: {error}") from None


def load(path: Path) -> AnalysisFile:
    """Checks everything but the input files, which only the selection needs."""
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: not UTF-8 text; an analysis file is TOML, in UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path}: not valid TOML: {error}") from None
    try:
        analysis = Analysis.model_validate(tables)
        faults = list(_inconsistencies(analysis))
    except ValidationError as error:
        # A misspelt key also counts as a missing one: put the cause first.
        details = sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
        faults = [f"{_place(detail['loc'])}: {_explain(detail)}" for detail in details]
    if faults:
        raise ConfigError("\n".join(f"{path}: {fault}" for fault in faults[:_MAX_FAULTS_SHOWN]))
    return AnalysisFile(path, analysis)


def _inconsistencies(analysis: Analysis) -> Iterator[str]:
    for role in ("signal", "background"):
        if not analysis.named(role):
            yield f'samples: add a sample with role = "{role}"'
    for name, sample in analysis.samples.items():
        bounds = sample.filter_bounds
        for cut in analysis.selection.looser_than(bounds):
            yield (
                f"selection.{cut}: {getattr(analysis.selection, cut):g} asks for events that "
                f"samples.{name}.filter ({bounds[cut]:g}) has removed; tighten the cut"
            )
    morphing = analysis.named("morphing")
    if len(morphing) > 1:
        yield f"samples: {' and '.join(morphing)} are both morphing samples; keep one"
    elif morphing:
        try:
            polynomial = Morphing(analysis.samples[morphing[0]].weights)
            for coefficient in analysis.coefficients:
                polynomial.require_scan(coefficient)
        except MorphingError as error:
            yield f"samples.{morphing[0]}.weights: {error}"
    elif analysis.coefficients:
        yield 'fit.coefficients: limits need a sample with role = "morphing"'


def _place(location: Iterable[int | str]) -> str:
    parts = (f"[{p}]" if isinstance(p, int) else f".{p}" for p in location if p != "[key]")
    return "".join(parts).lstrip(".")


def _explain(detail: ErrorDetails) -> str:
    kind, given = detail["type"], detail["input"]
    if kind == "extra_forbidden":
        return _explain_unknown_key(detail["loc"])
    if kind == "missing":
        return "this key is required; add it"
    if kind == "value_error":
        return str(detail["ctx"]["error"])
    if kind in _EXPECTED:
        return f"must be {_EXPECTED[kind]}, not {given!r:.60}"
    return f"{detail['msg'].removeprefix('Input ')}, not {given!r:.60}"


def _explain_unknown_key(location: tuple[int | str, ...]) -> str:
    *parents, key = map(str, location)
    table: type[BaseModel] = Analysis
    steps = iter(parents)
    for step in steps:
        annotation = table.model_fields[step].annotation
        table = next(t for t in (annotation, *typing.get_args(annotation)) if _is_table(t))
        if step == "samples":
            next(steps)
    if close := difflib.get_close_matches(key, table.model_fields, n=1):
        return f"unknown key; did you mean `{close[0]}`?"
    if key in Analysis.model_fields:
        return "unknown key here; move it above the first [table] of the file"
    return f"unknown key; the keys here are {', '.join(table.model_fields)}"


def _is_table(annotation: object) -> typing.TypeGuard[type[BaseModel]]:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)
