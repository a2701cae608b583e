"""Each order in which programs leave a Les Houches file's weights in Weight.Weight.

These follow Pythia's Weights.cc, MG5aMC_PY8_interface.cc, and HepMC 2 up to 2.06.09, which
MadGraph installs and which sorts weights by name. Delphes takes a HepMC file's first weight for
Event.Weight, whichever that is.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fourtop.config import WeightHeader

NOMINAL, UNUSED = -1, -2

_Named = list[tuple[str, int]]
"""Weights by name, each with its index in the header or with NOMINAL."""

# Pythia takes the ids from 1001 on for MadGraph's nine scale variations, whatever they are.
_PYTHIA_NAMES = {
    str(1001 + index): f"MUR{r}_MUF{f}"
    for index, (r, f) in enumerate(itertools.product(("1.0", "2.0", "0.5"), repeat=2))
}
_NANOAOD_SCALES = [list(pair) for pair in itertools.product((0.5, 1.0, 2.0), repeat=2)]


@dataclass(frozen=True)
class Order:
    made_by: str
    meanings: list[int]  # of each entry: an index in the header, NOMINAL or UNUSED
    copies: tuple[tuple[int, int], ...] = ()  # pairs of entries that differ by one common factor

    @property
    def nominal(self) -> int | None:
        """None where Event.Weight alone has it."""
        return self.meanings.index(NOMINAL) if NOMINAL in self.meanings else None


def _of_pythia(header: WeightHeader) -> _Named:
    """Those named after both scales come first, and those named after just one are lost."""
    names = [f"AUX_{_PYTHIA_NAMES.get(name, name)}" for name in header.ids]
    return [("Weight", NOMINAL)] + [
        (name, index)
        for wanted in (2, 0)
        for index, name in enumerate(names)
        if ("MUR" in name) + ("MUF" in name) == wanted
    ]


def _of_madgraph(header: WeightHeader, names_by_id: bool) -> _Named:
    """Its interface to Pythia writes its own copy of every weight, over the number of events."""
    labels = [
        f"id={name}_" if names_by_id and group == "mg_reweighting" else label
        for name, group, label in zip(header.ids, header.groups, header.labels, strict=True)
    ]
    indices = sorted(range(len(labels)), key=lambda i: (header.groups[i], header.ids[i]))
    return [("Weight_MERGING=", NOMINAL), *((f"{labels[i]}MERGING=", i) for i in indices)]


def _order(made_by: str, used: _Named, repeated: _Named, is_sorted: bool) -> Order:
    entries = [(name, meaning, False) for name, meaning in repeated]
    entries += [(name, meaning, True) for name, meaning in used]
    if is_sorted:
        entries.sort(key=lambda entry: entry[0])
    places = {meaning: i for i, (_, meaning, is_used) in enumerate(entries) if is_used}
    copies = tuple(
        (places[meaning], i)
        for i, (_, meaning, is_used) in enumerate(entries)
        if not is_used and meaning in places
    )
    return Order(
        made_by, [meaning if is_used else UNUSED for _, meaning, is_used in entries], copies
    )


def delphes_orders(header: WeightHeader) -> Iterator[Order]:
    pythia = _of_pythia(header)
    yield Order("the Les Houches file's order", list(range(len(header.ids))))
    yield _order("DelphesPythia8 or HepMC 3", pythia, [], False)
    yield _order("Pythia through HepMC 2", pythia, [], True)
    yield _order("MadGraph's shower at NLO", pythia, [("0", UNUSED)], True)
    for names_by_id, is_sorted in itertools.product((False, True), repeat=2):
        own = _of_madgraph(header, names_by_id)
        yield _order("MadGraph's own run", pythia, own, is_sorted)
        if is_sorted:
            yield _order("MadGraph's own run with Pythia 8.2", own, [], True)


def orders_from(first: int, header: WeightHeader, count: int, is_sorted: bool) -> Iterator[Order]:
    """Where the header names only a run of the `count` entries, which starts at `first`."""
    named = sorted(_of_pythia(header)[1:]) if is_sorted else _of_pythia(header)[1:]
    runs = {"Pythia's order": [index for _, index in named]}
    if not is_sorted:
        runs["the Les Houches file's order"] = list(range(len(header.ids)))
    for made_by, run in runs.items():
        yield Order(made_by, [UNUSED] * first + run + [UNUSED] * (count - first - len(run)))


def nanoaod_order(
    header: WeightHeader, scales: dict[int, list[float]], branches: Sequence[tuple[str, int]]
) -> Order:
    """It has a branch for each kind of weight. `scales` has the factors, by index in the header."""
    reweighted = [i for i, group in enumerate(header.groups) if group in ("mg_reweighting", "")]
    by_factors = {tuple(pair): index for index, pair in scales.items()}
    meanings: list[int] = []
    for name, count in branches:
        if name == "LHEScaleWeight" and count in (8, 9):
            pairs = (pair for pair in _NANOAOD_SCALES if count == 9 or pair != [1, 1])
            meanings += [by_factors.get(tuple(pair), UNUSED) for pair in pairs]
        elif name == "LHEReweightingWeight":
            meanings += [index for index in reweighted if index not in scales]
        else:
            meanings += [UNUSED] * count
    return Order("NanoAOD", meanings)
