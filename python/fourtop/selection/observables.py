"""The user's own observables: ROOT expressions of the columns that cpp/dataframe defines."""

import os
import re
import tempfile
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Cuts, Observable
from fourtop.errors import ConfigError
from fourtop.selection.checked_expressions import with_checked_indices
from fourtop.selection.dataframe_library import library
from fourtop.selection.events import Events

_STDERR = 2


def _naming_faults(name: str, action: Callable[[], Any]) -> Any:
    """Keeps the compiler's first complaint, and drops its listing of RDataFrame's wrapper."""
    with tempfile.TemporaryFile("w+", errors="replace") as printed:
        usual = os.dup(_STDERR)
        os.dup2(printed.fileno(), _STDERR)
        try:
            return action()
        except Exception as error:  # PyROOT has no one class for C++'s
            printed.seek(0)
            causes = re.findall(
                r"(?:error|out_of_range|runtime_error): (.+)", f"{printed.read()}\n{error}"
            )
            cause = causes[0] if causes else str(error).strip()
            raise ConfigError(f"observables.{name}.expression: {cause:.300}") from None
        finally:
            os.dup2(usual, _STDERR)
            os.close(usual)


def define_observable(frame: Any, column: str, name: str, observable: Observable) -> Any:
    checked = with_checked_indices(observable.expression)
    return _naming_faults(name, lambda: frame.Define(column, f"static_cast<double>({checked})"))


def _frame(events: Events, cuts: Cuts) -> Any:
    arrays = events.jets, events.jet_offsets, events.leptons, events.lepton_offsets, events.met
    compiled = library().cuts_from_json(cuts.model_dump_json())
    return library().frame_of_table([array.ctypes.data for array in arrays], len(events), compiled)


def check_expressions(observables: Mapping[str, Observable], cuts: Cuts) -> None:
    none = Events.none()
    for name, observable in observables.items():
        define_observable(_frame(none, cuts), "value", name, observable)


def evaluate(name: str, observable: Observable, events: Events, cuts: Cuts) -> NDArray[np.float64]:
    frame = define_observable(_frame(events, cuts), "value", name, observable)
    found = _naming_faults(name, lambda: frame.AsNumpy(["rdfentry_", "value"]))
    values: NDArray[np.float64] = found["value"][np.argsort(found["rdfentry_"])]
    if not np.isfinite(values).all():
        raise ConfigError(f"observables.{name}.expression: is not finite for some selected events")
    return values
