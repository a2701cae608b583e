"""The output folder: atomic writes, and the stamps that say what need not be done again."""

import errno
import functools
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fourtop.errors import FolderError


@dataclass(frozen=True)
class Step:
    """A piece of work whose outputs follow from its settings, its inputs and the code."""

    stage: str
    subject: str
    settings: object
    inputs: object | None  # None where they are not on this machine
    outputs: list[str]  # at least: whatever else it makes is kept too
    code: str | None = None  # the version of what does the work, if not that of all the code

    @property
    def label(self) -> str:
        return f"{self.stage} {self.subject}".strip()


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def code_version(*subpackages: str) -> str:
    """A digest of the installed code, which also tells two builds of one release apart."""
    folders = [Path(__file__).parent / name for name in subpackages or [""]]
    files = sorted(file for folder in folders for file in folder.rglob("*"))
    code = {".py", ".so", ".C", ".h", ".html", ".tcl", ".mk", ".f", ""}
    return _digest([file_digest(f) for f in files if f.suffix in code and f.is_file()])


@contextmanager
def new_output(target: Path) -> Iterator[Path]:
    """Gives a draft, in a scratch folder beside the target, and puts it in place once whole."""
    if os.path.lexists(target):
        raise FolderError(f"{target}: exists already; move it away, or choose another --out")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".fourtop-") as scratch:
        yield Path(scratch, "draft")
        Path(scratch, "draft").rename(target)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._staging = path / ".fourtop" / "staging"

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._staging.parent.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self._staging.parent / "lock", blocking=False):
                shutil.rmtree(self._staging, ignore_errors=True)
                yield
        except Timeout:
            raise FolderError(
                f"{self.path}: another run is using this folder; wait, or choose another --out"
            ) from None
        except OSError as error:
            # A failed write, unlike a failed open, does not know its file.
            if error.filename or error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise FolderError(
                f"{self.path}: {error.strerror}, there or in {tempfile.gettempdir()}; "
                "make room and run again, which keeps what is finished"
            ) from None

    def is_done(self, step: Step, by_any_version: bool = False) -> bool:
        stamp = self._read_stamp(step)
        return (
            stamp.get("settings") == _digest(step.settings)
            and (step.inputs is None or stamp["inputs"] == _digest(step.inputs))
            and (by_any_version or stamp["code"] == (step.code or code_version()))
            and all(
                (self.path / name).is_file()
                and file_digest(self.path / name) == stamp["outputs"].get(name)
                for name in {*step.outputs, *stamp["outputs"]}
            )
        )

    def output_digests(self, step: Step) -> dict[str, str]:
        """What stands for a finished step among the inputs of a later one."""
        return dict(self._read_stamp(step)["outputs"])

    def input_digest(self, step: Step) -> str:
        return str(self._read_stamp(step)["inputs"])

    @contextmanager
    def producing(self, step: Step) -> Iterator[Path]:
        """Gives a folder to write the outputs in, and moves them into place once all are whole."""
        owned = self._read_stamp(step).get("outputs", {})
        staging = self._staging / self._stamp_path(step).stem
        stamp = [] if owned else [str(self._stamp_path(step).relative_to(self.path))]
        self._refuse_foreign([*step.outputs, *stamp], owned)
        for name in step.outputs:
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            yield staging
            self._commit(step, staging, owned)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def checkpoints(self, step: Step) -> Path:
        """A folder that only the same step, done the same way, gets again."""
        home = self._staging.parent / "checkpoints" / self._stamp_path(step).stem
        folder = home / _digest([step.settings, step.inputs, code_version()])
        for outdated in set(home.glob("*")) - {folder}:
            shutil.rmtree(outdated)
        return folder

    @contextmanager
    def resumable(self, step: Step) -> Iterator[Path]:
        """Gives `checkpoints`, which are kept until the step succeeds."""
        folder = self.checkpoints(step)
        yield folder
        shutil.rmtree(folder.parent, ignore_errors=True)

    def discard(self, step: Step) -> None:
        self._remove_unaltered(self._read_stamp(step).get("outputs", {}))
        self._stamp_path(step).unlink(missing_ok=True)

    def _refuse_foreign(self, names: Iterable[str], owned: dict[str, str]) -> None:
        for name in names:
            if name not in owned and (self.path / name).exists():
                raise FolderError(
                    f"{self.path / name}: no stamp says that fourtop wrote this file, so it "
                    "stays; move it away, or choose another --out"
                )

    def _commit(self, step: Step, staging: Path, owned: dict[str, str]) -> None:
        made = (path.relative_to(staging) for path in sorted(staging.rglob("*")) if path.is_file())
        digests = {
            name: file_digest(staging / name)
            for name in dict.fromkeys([*step.outputs, *map(str, made)])
        }
        self._refuse_foreign(digests, owned)
        # If the run dies among the moves, the files are still ours and the step is not done.
        self._write_stamp(step, staging, {"outputs": owned | digests})
        for name in digests:
            _move(staging / name, self.path / name)
        self._remove_unaltered({name: owned[name] for name in owned.keys() - digests.keys()})
        recipe = {"settings": _digest(step.settings), "inputs": _digest(step.inputs)}
        code = step.code or code_version()
        self._write_stamp(step, staging, recipe | {"code": code, "outputs": digests})

    def _remove_unaltered(self, digests: dict[str, str]) -> None:
        for name, digest in digests.items():
            if (self.path / name).is_file() and file_digest(self.path / name) == digest:
                (self.path / name).unlink()

    def _stamp_path(self, step: Step) -> Path:
        return self.path / "stamps" / f"{step.label.replace(' ', '-')}.json"

    def _read_stamp(self, step: Step) -> dict[str, Any]:
        try:
            return dict(json.loads(self._stamp_path(step).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}

    def _write_stamp(self, step: Step, staging: Path, stamp: dict[str, Any]) -> None:
        draft = staging / "stamp.json"
        draft.write_text(json.dumps(stamp, indent=1))
        _move(draft, self._stamp_path(step))


def _move(source: Path, target: Path) -> None:
    with source.open("rb") as file:
        os.fsync(file.fileno())
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
