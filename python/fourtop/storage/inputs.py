"""Finds input files, and checks what needs no ROOT."""

import difflib
import glob
import hashlib
import os
import re
import zlib
from collections.abc import Iterable
from pathlib import Path

from fourtop.errors import DataError

_HEAD_BYTES = 4096
_ADDRESS = re.compile(r"[a-z]{2,8}://")
_LISTS = ".txt", ".list", ".lst"
_GZIP = b"\x1f\x8b"


Source = Path | str
"""A local file, or an address for ROOT."""


def beside(folder: Path, name: str) -> Path:
    """A name as it was typed, on Windows too. A relative one starts from the folder."""
    # Path.expanduser would raise for an unknown user; this gives a file that is not found.
    return folder / os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111


def expand(
    names: Iterable[str], folder: Path, may_list: bool = True, may_be_absent: bool = False
) -> list[Source]:
    """Follows patterns and lists of files.

    A pattern that matches nothing raises DataError, or is left as it is if it `may_be_absent`.
    """
    found: list[Source] = []
    for name in names:
        path = beside(folder, name)
        if _ADDRESS.match(name):
            found.append(name)
        elif not name.isprintable():
            raise DataError(f"{name!r}: TOML reads a \\ in double quotes as an escape; write /")
        elif path.suffix in _LISTS and may_list and path.is_file():
            found += _listed_in(path, may_be_absent)
        elif path.exists() or not glob.has_magic(name):
            found.append(path)
        elif matches := glob.glob(str(beside(Path(), name)), root_dir=folder, recursive=True):  # noqa: PTH207
            found += [folder / match for match in sorted(matches)]
        elif may_be_absent:
            found.append(path)
        else:
            raise DataError(f"{path}: no file matches this pattern")
    return found


def is_unexpanded(path: Path) -> bool:
    """Whether it is a pattern or a list that stands for files which are elsewhere."""
    return not path.exists() and (path.suffix in _LISTS or glob.has_magic(str(path)))


def _listed_in(path: Path, may_be_absent: bool) -> list[Source]:
    try:
        lines = map(str.strip, path.read_text(encoding="utf-8-sig").splitlines())
    except UnicodeDecodeError:
        raise DataError(f"{path}: a list of files must be UTF-8 text") from None
    if names := [line for line in lines if line and not line.startswith("#")]:
        return expand(names, path.parent, False, may_be_absent)
    raise DataError(f"{path}: lists no file")


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def fingerprint(path: Path) -> tuple[int, int, str]:
    """Tells a changed file without reading it all: a ROOT file's head holds its UUID."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, hashlib.sha256(_head(path)).hexdigest()


def name_for_root(path: Path) -> str:
    """The name to give ROOT: absolute, or it could take a colon in it for an address."""
    name = str(path.absolute())
    if special := [character for character in "$#?" if character in name]:
        raise DataError(
            f"{name}: ROOT would read the {special[0]} in this path as a command and open "
            "another file; rename it, or link to it from a plainer path"
        )
    return name


def check_files(paths: Iterable[Source]) -> list[str]:
    """Returns their names for ROOT. Refuses files that are absent, listed twice, or not ROOT's."""
    names = []
    seen: dict[tuple[int, int], Path] = {}
    for path in paths:
        if isinstance(path, str):
            names.append(path)  # only opening it can tell
            continue
        if not path.is_file():
            raise DataError(f"{path}: {_explain_absence(path)}")
        names.append(name_for_root(path))
        status = path.stat()
        identity = status.st_dev, status.st_ino
        if identity in seen:
            raise DataError(f"{path}: already listed as {seen[identity]}; list each file once")
        seen[identity] = path
        head = _head(path)
        if not head.startswith(b"root"):
            raise DataError(f"{path}: {_explain_other_format(head)}")
    return names


def _explain_absence(path: Path) -> str:
    if path.is_dir():
        return "is a folder; give a pattern, such as one that ends in /*.root"
    neighbours = [neighbour.name for neighbour in path.parent.glob("*.root")]
    if close := difflib.get_close_matches(path.name, neighbours, n=1, cutoff=0.8):
        return f"no such file; did you mean {close[0]}?"
    return f"no such file in {path.parent.resolve()}; check the path"


def _explain_other_format(head: bytes) -> str:
    if head.startswith(_GZIP):
        try:
            head = zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES)
        except zlib.error:
            return "not a ROOT file"
        if head.startswith(b"root"):
            return "a gzipped ROOT file; run gunzip on it"
    if b"<LesHouchesEvents" in head:
        return "a Les Houches file, not a Delphes one; to simulate it, name it in a sample's `lhe`"
    if b"HepMC::" in head:
        return "a HepMC file, not a Delphes one; to simulate it, name it in a sample's `hepmc`"
    return "not a ROOT file" if head else "the file is empty"
