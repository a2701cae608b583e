"""From Delphes trees to four-top SMEFT limits, with a hypergraph neural network.

`run` does an analysis and `load` opens a finished one. docs/api.md is the manual.
"""

import importlib
from typing import TYPE_CHECKING

from fourtop.errors import FourtopError

if TYPE_CHECKING:
    from fourtop.api.event_arrays import EventArrays
    from fourtop.api.files import ScoredFiles, cutflow, export, init, score, workspace
    from fourtop.api.finished_run import RunResults, load
    from fourtop.api.limit_table import LimitTable
    from fourtop.api.planning import RunPlan, plan
    from fourtop.api.profile_likelihood import ProfileLikelihood
    from fourtop.api.running import events_to_score, run, run_stage, search
    from fourtop.pipeline.dry_run import PlannedStep
    from fourtop.results.trials import Trial

__all__ = [
    "EventArrays",
    "FourtopError",
    "LimitTable",
    "PlannedStep",
    "ProfileLikelihood",
    "RunPlan",
    "RunResults",
    "ScoredFiles",
    "Trial",
    "cutflow",
    "events_to_score",
    "export",
    "init",
    "load",
    "plan",
    "run",
    "run_stage",
    "score",
    "search",
    "workspace",
]

# A name is imported at its first use, so that `import fourtop` does not wait for NumPy.
_MODULES = {
    "api.event_arrays": ["EventArrays"],
    "api.files": ["ScoredFiles", "cutflow", "export", "init", "score", "workspace"],
    "api.finished_run": ["RunResults", "load"],
    "api.limit_table": ["LimitTable"],
    "api.planning": ["RunPlan", "plan"],
    "api.profile_likelihood": ["ProfileLikelihood"],
    "api.running": ["events_to_score", "run", "run_stage", "search"],
    "pipeline.dry_run": ["PlannedStep"],
    "results.trials": ["Trial"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "rdataframe":
            return importlib.import_module("fourtop.rdataframe")
        for module, names in _MODULES.items():
            if name in names:
                return getattr(importlib.import_module(f"fourtop.{module}"), name)
        raise AttributeError(f"module 'fourtop' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "rdataframe"]
