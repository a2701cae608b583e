"""Faults that the user can mend. The command line prints them without a traceback."""

import math
from collections.abc import Iterator
from contextlib import contextmanager


class FourtopError(Exception):
    """The base of every fault that the user can mend.

    >>> try:
    ...     fourtop.load("nowhere")
    ... except fourtop.FourtopError as error:
    ...     print(error)
    nowhere: has no results.json; give the `out` folder of a run that has finished its fit
    """


class ConfigError(FourtopError):
    """The analysis file, or an argument, is wrong."""


class DataError(FourtopError):
    """A file is damaged or of the wrong kind, or its events cannot serve."""


class GeneratorError(FourtopError):
    """MadGraph, Pythia or Delphes is absent, has failed, or has made no events."""


class MorphingError(FourtopError):
    """The weight points cannot give the rate that was asked for."""


class FitError(FourtopError):
    """The likelihood cannot be built or minimised."""


class FolderError(FourtopError):
    """The output folder is in use, holds someone else's file, or lacks an earlier stage."""


class DeviceError(FourtopError):
    """The GPU is absent, cannot be used by this build, or disagrees with the CPU."""


class ClusterError(FourtopError):
    """The Dask cluster cannot be reached or runs other code, or a worker process has died."""


class MachineError(FourtopError):
    """The system has refused a file or more memory, or has ended the process of a run."""


class OtherRootError(FourtopError):
    """This installation was built for another version of ROOT."""


class MissingRootError(FourtopError):
    """A stage needs ROOT, and this installation has none."""

    def __init__(self, work: str, cause: ImportError | str) -> None:
        super().__init__(
            f"{work} needs ROOT ({cause}). Run `make env` in fourtop's source folder, "
            "or install fourtop again where ROOT is set up."
        )


def times_as_many(have: float, needed: float) -> str:
    """The factor that would make too few events enough, rounded up to two digits."""
    step = 10.0 ** (math.floor(math.log10(needed / have)) - 1)
    return f"about {step * math.ceil(needed / have / step - 1e-9):,.10g} times as many"


def add_events(have: float, needed: float) -> str:
    """The advice that ends a message about too few events. None at all give no factor."""
    if have <= 0:
        return "raise `events` or add files"
    return f"raise `events` or add files, for {times_as_many(have, needed)}"


@contextmanager
def system_faults() -> Iterator[None]:
    """Raises what the system refuses as a MachineError."""
    try:
        yield
    except MemoryError:
        raise MachineError(
            "out of memory; training takes about 8 GB for a million selected events. "
            "Finished stages are kept, and can be copied to a larger machine"
        ) from None
    except OSError as error:
        raise MachineError(
            f"{error.filename}: {error.strerror}" if error.filename else str(error)
        ) from error
