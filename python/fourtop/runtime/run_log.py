"""The log that every run adds to: its command, its steps and notes, and how it ended."""

import logging
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from fourtop.errors import FourtopError
from fourtop.runtime.pace import Pace, as_clock
from fourtop.runtime.progress import heartbeat, log


class _LogFile(logging.FileHandler):
    """A full disk is for the work to report, in its own words."""

    def handleError(self, record: logging.LogRecord) -> None:
        pass

    def close(self) -> None:
        with suppress(OSError):
            super().close()


@contextmanager
def _appending(path: Path) -> Iterator[None]:
    file = _LogFile(path, encoding="utf-8", errors="backslashreplace")
    file.setFormatter(logging.Formatter("%(asctime)s  %(message)s", "%Y-%m-%d %H:%M:%S%z"))
    log.addHandler(file)
    try:
        yield
    finally:
        log.removeHandler(file)
        file.close()


@contextmanager
def logged(path: Path, command: str) -> Iterator[None]:
    """It also gives a sign of life between the steps, where no bar does."""
    pace = Pace()
    with _appending(path):
        machine = f"process {os.getpid()} on {platform.node()}"
        log.info("started: %s", command)
        log.info(
            "fourtop %s, Python %s, %s", version("fourtop"), platform.python_version(), machine
        )
        try:
            with heartbeat(lambda: f"between steps, {as_clock(pace.elapsed)} into the run"):
                yield
        except BaseException as error:
            _log_end(error)
            raise
        log.info("finished in %s", as_clock(pace.elapsed))


def log_death(path: Path, error: FourtopError) -> None:
    """For a run whose process could not say so itself. It starts no log."""
    if path.is_file():
        with suppress(OSError), _appending(path):
            _log_end(error)


def _log_end(error: BaseException) -> None:
    if isinstance(error, KeyboardInterrupt):
        log.info("interrupted")
    elif isinstance(error, FourtopError | OSError):
        log.error("error: %s", error)
    else:
        log.error("error: %r", error, exc_info=error)
