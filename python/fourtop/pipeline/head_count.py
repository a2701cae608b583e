"""How many events a sample has and how many are selected, found without selecting it."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fourtop.config import Cuts, Input
from fourtop.selection.cutflow import CutFlow
from fourtop.selection.events_file import EventsFile
from fourtop.storage.inputs import Source

_FILES, _ENTRIES = 8, 40_000  # of a sample, at most, in a quick look


class HeadCount(NamedTuple):
    """`selected` are those in a signal region."""

    entries: float
    selected: float | None


def stored_count(events_file: Path, cuts: Cuts) -> HeadCount:
    flow = EventsFile(events_file).cutflow
    return HeadCount(flow.events, _selected(flow, cuts))


def quick_count(sources: Sequence[Source], cuts: Cuts, input: Input) -> HeadCount:
    """Scales up from the first entries of a few files, taken evenly from the list."""
    from fourtop.selection.event_loop import inspect

    # Only now, since that module loads ROOT's libraries or says why it cannot.
    from fourtop import _root  # isort: skip

    input.require_bit(cuts.btag_bit)
    opened = sources[:: math.ceil(len(sources) / _FILES)]
    entries = selected = 0.0
    for tree in (tree for tree in inspect(opened, input) if tree.entries):
        first = [(tree.name, 0, 0, min(tree.entries, _ENTRIES // len(opened)), tree.nominal)]
        flow = CutFlow.of([_root.count(first, input.compiled(), cuts.selection(), 1, _root.Job())])
        entries += tree.entries
        selected += _selected(flow, cuts) * tree.entries / flow.events
    paths = [source for source in sources if isinstance(source, Path)]
    sizes: dict[Source, int] = {path: path.stat().st_size for path in paths}
    if len(paths) < len(sources):
        sizes = dict.fromkeys(sources, 1)  # An address does not tell its size.
    factor = sum(sizes.values()) / sum(sizes[source] for source in opened)
    return HeadCount(factor * entries, factor * selected)


def _selected(flow: CutFlow, cuts: Cuts) -> int:
    return sum(flow.regions[name].events for name in cuts.signal_regions)
