"""The output folder: atomic writes, and the stamps that say what need not be done again."""

import functools
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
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
    outputs: list[str]

    @property
    def label(self) -> str:
        return f"{self.stage} {self.subject}".strip()


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def code_version() -> str:
    """A digest of the installed code, which also tells two builds of one release apart."""
    files = sorted(Path(__file__).parent.rglob("*"))
    return _digest([_file_digest(f) for f in files if f.suffix in {".py", ".so", ".C", ".h"}])


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._staging = path / ".fourtop" / "staging"

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._staging.parent.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self._staging.parent / "lock", blocking=False):
                yield
        except Timeout:
            raise FolderError(
                f"{self.path}: another run is using this folder; wait, or choose another --out"
            ) from None

    def is_done(self, step: Step, by_any_version: bool = False) -> bool:
        stamp = self._read_stamp(step)
        return (
            stamp.get("settings") == _digest(step.settings)
            and (step.inputs is None or stamp["inputs"] == _digest(step.inputs))
            and (by_any_version or stamp["code"] == code_version())
            and all(
                (self.path / name).is_file()
                and _file_digest(self.path / name) == stamp["outputs"].get(name)
                for name in step.outputs
            )
        )

    def output_digests(self, step: Step) -> dict[str, str]:
        """What stands for a finished step among the inputs of a later one."""
        return dict(self._read_stamp(step)["outputs"])

    @contextmanager
    def producing(self, step: Step) -> Iterator[Path]:
        """Gives a folder to write the outputs in, and moves them into place once all are whole."""
        owned = self._read_stamp(step).get("outputs", {})
        shutil.rmtree(self._staging, ignore_errors=True)
        for name in step.outputs:
            if name not in owned and (self.path / name).exists():
                raise FolderError(
                    f"{self.path / name}: no stamp says that fourtop wrote this file, so it "
                    "stays; move it away, or choose another --out"
                )
            (self._staging / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            yield self._staging
            self._commit(step, owned)
        finally:
            shutil.rmtree(self._staging, ignore_errors=True)

    def _commit(self, step: Step, owned: dict[str, str]) -> None:
        digests = {name: _file_digest(self._staging / name) for name in step.outputs}
        # If the run dies among the moves, the files are still ours and the step is not done.
        self._write_stamp(step, {"outputs": owned | digests})
        for name in step.outputs:
            _move(self._staging / name, self.path / name)
        for name in owned.keys() - digests.keys():
            outdated = self.path / name
            if outdated.is_file() and _file_digest(outdated) == owned[name]:
                outdated.unlink()
        recipe = {"settings": _digest(step.settings), "inputs": _digest(step.inputs)}
        self._write_stamp(step, recipe | {"code": code_version(), "outputs": digests})

    def _stamp_path(self, step: Step) -> Path:
        return self.path / "stamps" / f"{step.label.replace(' ', '-')}.json"

    def _read_stamp(self, step: Step) -> dict[str, Any]:
        try:
            return dict(json.loads(self._stamp_path(step).read_bytes()))
        except (FileNotFoundError, ValueError):
            return {}

    def _write_stamp(self, step: Step, stamp: dict[str, Any]) -> None:
        draft = self._staging / "stamp.json"
        draft.write_text(json.dumps(stamp, indent=1))
        _move(draft, self._stamp_path(step))


def _move(source: Path, target: Path) -> None:
    with source.open("rb") as file:
        os.fsync(file.fileno())
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
