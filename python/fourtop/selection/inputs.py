"""Checks on input files that need no ROOT."""

import difflib
import hashlib
import zlib
from collections.abc import Iterable
from pathlib import Path

from fourtop.errors import DataError

_HEAD_BYTES = 4096
_GZIP = b"\x1f\x8b"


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


def check_delphes_files(paths: Iterable[Path]) -> list[str]:
    """Returns their names for ROOT. Refuses files that are absent, listed twice, or not ROOT's."""
    names = []
    seen: dict[tuple[int, int], Path] = {}
    for path in paths:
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
        return "is a folder; list the files in it"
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
        return "a Les Houches file, not a Delphes one; shower it and simulate it (DelphesPythia8)"
    if b"HepMC::" in head:
        return "a HepMC file, not a Delphes one; simulate it (DelphesHepMC2 or DelphesHepMC3)"
    return "not a ROOT file" if head else "the file is empty"
