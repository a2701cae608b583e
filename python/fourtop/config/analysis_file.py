"""Reads an analysis file, or settings made in code, and says where and how they are wrong."""

import difflib
import os
import re
import tomllib
import typing
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from fourtop.config import (
    SAMPLE_KINDS,
    Analysis,
    Plan,
    Sample,
    SimulatedSample,
    Simulation,
    SuppliedSample,
)
from fourtop.config.consistency import (
    cross_sections_in_picobarns,
    inconsistencies,
    missing_roles,
    unknown_names,
)
from fourtop.config.weight_points import fill_named_weights, with_chosen_points
from fourtop.errors import ConfigError, DataError, FourtopError
from fourtop.hypotheses.constraints import Constraints, read_constraints
from fourtop.storage.inputs import Source, beside, check_files, expand, is_unexpanded

DATA_SAMPLE = "(data)"  # no sample can have this name
IN_CODE = Path("settings")  # stands for the file, so that paths start from the working directory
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
    plan: Plan

    @property
    def _listed(self) -> dict[str, Sample]:
        return {name: s for name, s in self.plan.samples.items() if isinstance(s, Sample)}

    def beside(self, name: str) -> Path:
        """Relative names start from the analysis file's folder."""
        return beside(self.path.parent, name)

    def sources(self, names: Iterable[str]) -> list[Source]:
        """In one order, however they were listed."""
        return sorted(expand(names, self.path.parent), key=str)

    def sources_here(self, sample: str, names: list[str]) -> list[Source]:
        """For a later stage, which may run where a sample's files are not: then there may be none.

        Raises ConfigError if only some of them are here, as after a typing mistake.
        """
        found = expand(names, self.path.parent, may_be_absent=True)
        if any(isinstance(source, Path) and source.exists() for source in found):
            self._check(sample, names)
        is_whole = not any(isinstance(source, Path) and is_unexpanded(source) for source in found)
        return sorted(found, key=str) if is_whole else []

    def files(self, sample: str) -> list[Source]:
        return self.sources(self._listed[sample].files)

    def check_inputs(self) -> None:
        for name, sample in self._listed.items():
            self._check(name, sample.files)
        self._check(DATA_SAMPLE, self.plan.data_files)

    def _check(self, sample: str, names: list[str]) -> None:
        try:
            check_files(self.sources(names))
        except FourtopError as error:
            place = "data" if sample == DATA_SAMPLE else f"samples.{sample}"
            raise ConfigError(f"{self.path}: {place}.files: {error}") from None

    @property
    def constraints_path(self) -> Path | None:
        settings = self.plan.two_higgs
        return self.beside(settings.constraints) if settings and settings.constraints else None

    def constraints(self) -> Constraints | None:
        settings, path = self.plan.two_higgs, self.constraints_path
        try:
            return read_constraints(path, settings) if path and settings else None
        except DataError as error:
            raise ConfigError(f"{self.path}: two_higgs.constraints: {error}") from None

    def analysis(self, simulated: Mapping[str, Sample] = {}) -> Analysis:
        """With the samples that were to be simulated."""
        known = self._listed | dict(simulated)
        samples = {name: known[name] for name in self.plan.samples}
        settings: dict[str, Any] = dict(self.plan, samples=samples)
        analysis = Analysis(**settings)
        generated = (n for n in simulated if isinstance(self.plan.samples[n], SimulatedSample))
        return analysis.with_processes({n: self.plan.process_of(n) for n in generated})


def load(path: Path, is_whole: bool = True) -> AnalysisFile:
    """Checks everything but the input files, which only the first stages need.

    One that is not whole may lack a signal, a background, or all samples.
    """
    return of_tables(path, read_tables(path), is_whole)


def read_tables(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: not UTF-8 text; an analysis file is TOML, in UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        advice = (
            "; write / between folders" if re.search(r"Unescaped|hex value", str(error)) else ""
        )
        raise ConfigError(f"{path}: not valid TOML: {error}{advice}") from None


def changed(tables: Mapping[str, Any], changes: Mapping[str, Any] | BaseModel) -> dict[str, Any]:
    """A copy, in TOML's types, with the changes laid over it table by table. None removes a key."""
    found = {key: _plain(value) for key, value in tables.items()}
    for key, value in _items(changes):
        if value is None:
            found.pop(key, None)
        elif isinstance(value, Mapping | BaseModel):
            below = found.get(key)
            if key == "selection" and isinstance(below, str):
                below = {"name": below}  # which it is short for
            found[key] = changed(below if isinstance(below, dict) else {}, value)
        else:
            found[key] = _plain(value)
    return found


def _items(table: Mapping[str, Any] | BaseModel) -> Iterable[tuple[str, Any]]:
    return (table.model_dump(exclude_unset=True) if isinstance(table, BaseModel) else table).items()


def _plain(value: object) -> object:
    if isinstance(value, Mapping | BaseModel):
        return changed({}, value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return list(map(_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def of_tables(path: Path, tables: dict[str, Any], is_whole: bool = True) -> AnalysisFile:
    """As `load`, for what a file at this path would hold. It fills in the samples' weights."""
    fill_named_weights(path, tables)
    plan = checked(path, tables if is_whole else {"samples": {}} | tables, is_whole)
    if is_whole:
        _refuse(path, list(cross_sections_in_picobarns(tables["samples"])))
    return AnalysisFile(path, plan)


def checked(place: object, tables: Mapping[str, Any], is_whole: bool = True) -> Plan:
    """Raises ConfigError, with a line for each fault that starts with the place."""
    try:
        plan = Plan.model_validate(tables)
        if not (faults := [*(missing_roles(plan) if is_whole else []), *unknown_names(plan)]):
            plan = with_chosen_points(plan)
            faults = list(inconsistencies(plan))
    except ConfigError as error:
        faults = [str(error)]
    except ValidationError as error:
        # A misspelt key also counts as a missing one: put the cause first.
        details = sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
        faults = list(map(_describe, details))
    _refuse(place, faults)
    return plan


def _refuse(place: object, faults: list[str]) -> None:
    if faults:
        raise ConfigError("\n".join(f"{place}: {fault}" for fault in faults[:_MAX_FAULTS_SHOWN]))


def _place(location: Iterable[int | str]) -> str:
    steps = (step for step in location if step not in ("[key]", *SAMPLE_KINDS))
    parts = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    return "".join(parts).lstrip(".")


def _describe(detail: ErrorDetails) -> str:
    return f"{_place(detail['loc'])}: {_explain(detail)}".removeprefix(": ")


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
    table: type[BaseModel] = Plan
    if parents[:1] == ["samples"]:
        table, parents = SAMPLE_KINDS[parents[2]], parents[3:]
    steps = iter(parents)
    for step in steps:
        annotation = table.model_fields[step].annotation
        if typing.get_origin(annotation) in (dict, list):
            next(steps)  # the user's name for an entry, or its number
        table = next(t for t in (annotation, *typing.get_args(annotation)) if _is_table(t))
    if table is SuppliedSample and key in ("files", "process"):
        return "a sample has one of `files`, `process`, `lhe` and `hepmc`; remove the others"
    if table is SuppliedSample and key == "events":
        return "all events of the files are taken; remove it"
    if table is SimulatedSample and key == "files":
        return "a sample has either `files` or a `process`; remove one"
    if table is SimulatedSample and key in Sample.model_fields:
        return "the simulation finds this itself; remove it (`k_factor` scales the sample)"
    if table is Sample and key in SimulatedSample.model_fields:
        return "belongs to a sample that has a `process` in place of `files`"
    if table is SimulatedSample and key in Simulation.model_fields:
        return "unknown key here; move it to the table [simulation]"
    if close := difflib.get_close_matches(key, table.model_fields, n=1):
        return f"unknown key; did you mean `{close[0]}`?"
    if key in Plan.model_fields:
        return "unknown key here; move it above the first [table] of the file"
    return f"unknown key; the keys here are {', '.join(table.model_fields)}"


def _is_table(annotation: object) -> typing.TypeGuard[type[BaseModel]]:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)
