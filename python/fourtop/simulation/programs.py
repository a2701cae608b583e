"""Finds the generators and runs them."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from fourtop.errors import GeneratorError

DATA = Path(__file__).parent / "data"
SHOWER = Path(__file__).parent / "fourtop-shower"
# MadGraph's old Fortran needs the first; the second lets complex products be inlined.
FORTRAN_FLAGS = "-std=legacy -fcx-limited-range -O2"

# MadGraph's makefiles drop their own flags if these are set, as conda does.
_UNSET = {
    "FFLAGS",
    "CFLAGS",
    "CXXFLAGS",
    "CPPFLAGS",
    "LDFLAGS",
    "MAKEFLAGS",
    "MFLAGS",
    "LD_PRELOAD",
}
_POLL_SECONDS = 0.2
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_FAULT = re.compile(
    r"error|abort|fatal|critical|invalid|exception|not found|no such|no space|killed|fault\b",
    re.IGNORECASE,
)
_NO_FAULT = re.compile(
    r'^\s*(File "|raise |\||\*)|default|report|debug|not executed', re.IGNORECASE
)
_LINES_SHOWN = 6


def search_path() -> str:
    return f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"


@dataclass(frozen=True)
class Generators:
    madgraph: Path  # its top folder
    stock_cards: Path
    versions: dict[str, str]

    @classmethod
    def find(cls, madgraph: Path | None, place: str) -> "Generators":
        """`place` is where the analysis file can name MadGraph."""
        if not SHOWER.exists():
            raise GeneratorError(
                "simulating needs ROOT, Pythia 8 and Delphes, and this fourtop was built without "
                "them; run `make env` in its source folder, or see docs/simulation.md"
            )
        for tool in ("make", os.environ.get("FC", "gfortran")):
            if not shutil.which(tool, path=search_path()):
                raise GeneratorError(f"MadGraph needs {tool}, which is not on the PATH")
        described = subprocess.run([SHOWER, "--describe"], capture_output=True, text=True)
        if described.returncode:
            raise GeneratorError(f"{described.stderr.strip()}; build fourtop again")
        versions = dict(line.split(" ", 1) for line in described.stdout.splitlines())
        cards = Path(versions.pop("cards"))
        top = _madgraph_folder(madgraph, place)
        version = re.search(r"version *= *(\S+)", (top / "VERSION").read_text())
        return cls(top, cards, {"madgraph": version[1] if version else "unknown"} | versions)


def _madgraph_folder(given: Path | None, place: str) -> Path:
    program = given or shutil.which("mg5_aMC", path=search_path())
    if program is None:
        raise GeneratorError(
            f"{place}: MadGraph's mg5_aMC is not on the PATH; give its folder here, "
            "or run `make generators` in fourtop's source folder"
        )
    path = Path(program).resolve()
    top = path if path.is_dir() else path.parent.parent
    if not ((top / "bin" / "mg5_aMC").is_file() and (top / "VERSION").is_file()):
        raise GeneratorError(f"{place}: {program} is neither MadGraph's folder nor its bin/mg5_aMC")
    return top


class Cancel(Protocol):
    def is_set(self) -> bool: ...


class Cancelled(GeneratorError):
    """Another job has failed, or the user has interrupted."""


@dataclass(frozen=True)
class Workshop:
    """A scratch folder in which generators run, with one log for all of them."""

    folder: Path
    place: str
    kept_log: Path
    cancel: Cancel
    environment: dict[str, str] = field(default_factory=dict)  # besides the user's

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    def run(
        self,
        program: str,
        command: Sequence[str | Path],
        makes: Sequence[str],
        poll: Callable[[], None] = lambda: None,
    ) -> str:
        """Returns what it printed. Generators often exit 0 on failure, so `makes` must exist."""
        environment = {name: value for name, value in os.environ.items() if name not in _UNSET}
        environment |= {"PATH": search_path(), "GLOBAL_FLAG": FORTRAN_FLAGS, "PYTHONHASHSEED": "0"}
        with self.log.open("ab") as log:
            start = log.tell()
            job = subprocess.Popen(
                command,
                cwd=self.folder,
                env=environment
                | self.environment
                | {"TMPDIR": str(self.folder), "OMP_NUM_THREADS": "1"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        try:
            while job.returncode is None:
                if self.cancel.is_set():
                    raise Cancelled
                poll()
                with suppress(subprocess.TimeoutExpired):
                    job.wait(_POLL_SECONDS)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)
            job.wait()
        printed = self.log.read_bytes()[start:].decode(errors="replace")
        if job.returncode < 0:
            raise self.failure(f"{program} died: {signal.strsignal(-job.returncode)}", printed)
        if job.returncode:
            raise self.failure(f"{program} failed with status {job.returncode}", printed)
        if missing := [name for name in makes if not (self.folder / name).exists()]:
            raise self.failure(f"{program} ended without making {Path(missing[0]).name}", printed)
        return printed

    def failure(self, summary: str, printed: str) -> GeneratorError:
        """Also keeps the log, since the folder will go."""
        # MadGraph's Fortran leaves its complaint in a file, and prints only that file's name.
        complaints = b"".join(path.read_bytes() for path in self.folder.glob("*/error"))
        self.kept_log.parent.mkdir(parents=True, exist_ok=True)
        self.kept_log.write_bytes(self.log.read_bytes() + complaints)
        lines = lines_that_matter(printed + complaints.decode(errors="replace"))
        quoted = (f"  {line:.300}" for line in lines)
        return GeneratorError(
            "\n".join([f"{self.place}: {summary}", *quoted, f"The whole log is {self.kept_log}"])
        )


def lines_that_matter(log: str) -> list[str]:
    """The last lines that speak of a fault, each with the next one; or else the log's end."""
    lines = [line.strip() for line in _COLOURS.sub("", log).splitlines() if line.strip()]
    lines = [line for line in lines if not _NO_FAULT.search(line) and "Traceback" not in line]
    faults = [i for i, line in enumerate(lines) if _FAULT.search(line)]
    chosen = [line for i in faults for line in lines[i : i + 2]] or lines
    return list(dict.fromkeys(chosen))[-_LINES_SHOWN:]


@contextmanager
def workshop(place: str, kept_log: Path, cancel: Cancel) -> Iterator[Workshop]:
    """In the temporary folder, since MadGraph's scripts break on a space in their path."""
    with tempfile.TemporaryDirectory(prefix="fourtop-", ignore_cleanup_errors=True) as folder:
        if not re.fullmatch(r"[\w./+-]+", folder, re.ASCII):
            raise GeneratorError(
                f"{folder}: MadGraph cannot work here; set TMPDIR to a plainer path"
            )
        yield Workshop(Path(folder), place, kept_log, cancel)
