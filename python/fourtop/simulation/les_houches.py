"""Reads the user's Les Houches files, and cuts them into the parts from which chunks are made."""

import gzip
import itertools
import math
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from fourtop.errors import DataError

_FB_PER_PB = 1000
_PROTON, _GLUON = 2212, 21
_LONGEST_HEADER = 100_000_000
_BLOCK = 1 << 20
_EVENT = re.compile(r"<event(?=[\s>])[^>]*>(.*?)</event>", re.DOTALL)
_INIT = re.compile(r"<init(?:\s[^>]*)?>(.*?)</init>", re.DOTALL)
_OTHER_WEIGHTS = re.compile(r"<(initrwgt|rwgt|weights|mgrwt)\b.*?</\1>\s*", re.DOTALL)
_ANY_WEIGHT = "-4"  # With the other values of IDWTUP, Pythia may reject events by their weights.


@dataclass
class LesHouchesFile:
    """What one pass over a file has found."""

    header: str
    energy: float
    stated_cross_section: float  # in fb; POWHEG may leave it negative
    stated_error: float
    parts: list[int]  # the number of events in each
    sum_of_weights: float = 0
    sum_of_sizes: float = 0
    most_partons: int = 0
    fewest_partons: float = math.inf

    @property
    def events(self) -> int:
        return sum(self.parts)

    @property
    def cross_section(self) -> float:
        """By the Les Houches accord, the mean weight is the cross section too."""
        if self.stated_cross_section > 0:
            return self.stated_cross_section
        return _FB_PER_PB * self.sum_of_weights / self.events


def open_events(path: Path) -> BinaryIO:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # type: ignore[return-value]


def split(
    path: Path, size: int, jet_flavours: Callable[[str], int], part_path: Callable[[], Path]
) -> LesHouchesFile:
    """Writes parts of `size` events, each to the next `part_path`. Raises DataError.

    `jet_flavours` gives the heaviest quark that counts as a jet, from the header.
    """
    try:
        with open_events(path) as stream:
            blocks = (block.decode("latin-1") for block in iter(lambda: stream.read(_BLOCK), b""))
            found, head, rest = _read_head(blocks)
            events = _events(rest, blocks)
            heaviest = jet_flavours(found.header)
            for batch in itertools.batched(events, size):
                for event in batch:
                    _count(found, event[1], heaviest)
                found.parts.append(len(batch))
                body = "".join(f"{_OTHER_WEIGHTS.sub('', event[0])}\n" for event in batch)
                text = f"{head}\n{body}</LesHouchesEvents>\n".replace("\r\n", "\n")
                part_path().write_bytes(gzip.compress(text.encode("latin-1"), 1, mtime=0))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise DataError(f"{path}: cannot be unpacked: {error}") from None
    except (ValueError, IndexError):
        raise DataError(f"{path}: an event or <init> has other than numbers in it") from None
    except DataError as error:
        raise DataError(f"{path}: {error}") from None
    if not found.events:
        raise DataError(f"{path}: has no events")
    if not found.sum_of_weights > 0:
        raise DataError(f"{path}: its weights sum to {found.sum_of_weights:g}, which is no rate")
    return found


def _numbers(line: str) -> list[float]:
    """Fortran may write an exponent with D."""
    return [float(word) for word in line.upper().replace("D", "E").split()]


def _read_head(blocks: Iterator[str]) -> tuple[LesHouchesFile, str, str]:
    """Also gives the head for each part, and the text that was read beyond it."""
    text = next(blocks, "")
    if "<LesHouchesEvents" not in text[:4096]:
        raise DataError("not a Les Houches file" + "; use `hepmc`" * ("HepMC::" in text[:4096]))
    while not (init := _INIT.search(text)):
        if len(text) > _LONGEST_HEADER or not (block := next(blocks, "")):
            raise DataError("has no <init> block")
        text += block
    beams, *lines = init[1].strip().splitlines()
    values = _numbers(beams)
    if values[:2] != [_PROTON, _PROTON]:
        raise DataError("its beams are not both protons")
    processes = [_numbers(line) for line in lines[: int(values[9])]]
    found = LesHouchesFile(
        text[: init.start()],
        2 * math.sqrt(values[2] * values[3]),
        _FB_PER_PB * sum(process[0] for process in processes),
        _FB_PER_PB * math.hypot(*(max(process[1], 0) for process in processes)),
        [],
    )
    words = beams.split()
    beams = " ".join([*words[:8], _ANY_WEIGHT, words[9]])
    header = _OTHER_WEIGHTS.sub("", found.header[found.header.index("<LesHouchesEvents") :])
    return found, "\n".join([f"{header}<init>", beams, *lines, "</init>"]), text[init.end() :]


def _events(text: str, blocks: Iterator[str]) -> Iterator[re.Match[str]]:
    for block in itertools.chain([""], blocks):
        text += block
        if "<eventgroup" in text:
            raise DataError("has the event groups of a fixed-order run, which cannot be showered")
        end = 0
        for event in _EVENT.finditer(text):
            yield event
            end = event.end()
        text = text[end:]
        if len(text) > _LONGEST_HEADER:
            break
    if "</LesHouchesEvents>" not in text or re.search(r"<event[\s>]", text):
        raise DataError("is cut short, or damaged; it does not end with </LesHouchesEvents>")


def _count(found: LesHouchesFile, event: str, heaviest: int) -> None:
    first, *lines = event.strip().splitlines()
    size, _, weight, *_ = _numbers(first)
    if not math.isfinite(weight) or len(lines) < size:
        raise ValueError
    found.sum_of_weights += weight
    found.sum_of_sizes += abs(weight)
    particles = (map(int, line.split(maxsplit=3)[:3]) for line in lines[: int(size)])
    partons = sum(
        status == 1 and mother <= 2 and (abs(kind) <= heaviest or kind == _GLUON)
        for kind, status, mother in particles
    )
    found.most_partons = max(found.most_partons, partons)
    found.fewest_partons = min(found.fewest_partons, partons)
