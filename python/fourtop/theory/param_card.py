"""MadGraph's parameter card."""

import difflib
import re
from collections.abc import Iterator

_BLOCK = re.compile(r"\s*block\s+(\w+)", re.IGNORECASE)
# A dependent value has its formula after a colon.
_PARAMETER = re.compile(
    r"(?P<head>\s*(?P<width>DECAY)?(?P<code>(?:\s*\d+\s)+)\s*)(?P<value>[-+]?[\d.]+(?:[ed][-+]?\d+)?|auto)"
    r"(?P<tail>\s*#\s*(?P<name>\w+)(?:\s[^:]*)?)",
    re.IGNORECASE,
)
_COPY = re.compile(r"(?P<head>\s*(?:DECAY\s+)?\d+\s+)\S+(?P<tail>\s*#\s*\S+ : (?P<name>\w+)\s*)")


def fortran_float(text: str) -> float:
    """Fortran may write the exponent with a d, as in 1d0."""
    return float(text.lower().replace("d", "e"))


def _number(text: str) -> float:
    """A width that MadGraph is yet to compute stands as −1."""
    return -1.0 if text.lower() == "auto" else fortran_float(text)


class ParamCard:
    """Its parameters go by the names in its comments, in any case."""

    def __init__(self, text: str) -> None:
        self._lines = text.splitlines()
        self._entries: dict[str, tuple[int, str, re.Match[str]]] = {}
        block = ""
        for number, line in enumerate(self._lines):
            if header := _BLOCK.match(line):
                block = header[1].upper()
            elif block != "QNUMBERS" and (entry := _PARAMETER.fullmatch(line)):
                key = "_".join(["DECAY" if entry["width"] else block, *entry["code"].split()])
                self._entries[entry["name"].lower()] = number, key, entry
        self._copies = [
            (i, c) for i, line in enumerate(self._lines) if (c := _COPY.fullmatch(line))
        ]
        self._values = {name: _number(e["value"]) for name, (_, _, e) in self._entries.items()}

    def __iter__(self) -> Iterator[str]:
        """The names, in lower case."""
        return iter(self._entries)

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._entries

    def __getitem__(self, name: str) -> float:
        return self._values[name.lower()]

    def __setitem__(self, name: str, value: float) -> None:
        for number, entry in self._lines_of(name):
            self._lines[number] = f"{entry['head']}{value:.10e}{entry['tail']}"
        self._values[name.lower()] = value

    def _lines_of(self, name: str) -> list[tuple[int, re.Match[str]]]:
        """Its own, and those of other particles that share this mass or width."""
        number, _, entry = self._entries[name.lower()]
        shared = [(i, copy) for i, copy in self._copies if copy["name"].lower() == name.lower()]
        return [(number, entry), *shared]

    def key(self, name: str) -> str:
        """BLOCK_code, by which the compiled matrix elements know it."""
        return self._entries[name.lower()][1]

    def block(self, name: str) -> str:
        return re.sub(r"(_\d+)+$", "", self.key(name))

    def spelling(self, name: str) -> str:
        return self._entries[name.lower()][2]["name"]

    def names(self) -> dict[str, str]:
        """In lower case, by their key."""
        return {key: name for name, (_, key, _) in self._entries.items()}

    def similar(self, name: str) -> list[str]:
        close = difflib.get_close_matches(name.lower(), self._entries, n=3, cutoff=0.3)
        return list(map(self.spelling, close))

    def add_decay(self, width: str, products: tuple[int, ...]) -> None:
        """Gives each particle with this width one decay channel."""
        channel = f"  1.0 {len(products)} {' '.join(map(str, products))}"
        for number, _ in self._lines_of(width):
            self._lines[number] += f"\n{channel}"

    def text(self) -> str:
        return "\n".join(self._lines) + "\n"
