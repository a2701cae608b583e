"""Faults that the user can mend. The command line prints them without a traceback."""


class FourtopError(Exception):
    """The base of every error below."""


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


class OtherRootError(FourtopError):
    """This installation was built for another version of ROOT."""


class MissingRootError(FourtopError):
    """A stage needs ROOT, and this installation has none."""

    def __init__(self, work: str, cause: ImportError | str) -> None:
        super().__init__(
            f"{work} needs ROOT ({cause}). Run `make env` in fourtop's source folder, "
            "or install fourtop again where ROOT is set up."
        )
