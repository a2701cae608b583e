"""Tables for the terminal."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from fourtop import formats
from fourtop.selection.cutflow import CutFlow


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def _table(label: str, headers: Iterable[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column(label, overflow="fold")
    for header in headers:
        table.add_column(header, justify="right", overflow="fold")
    return table


def print_cutflow(flow: CutFlow) -> None:
    table = _table("Cut", ["Events", "Sum of weights"])
    table.add_row("all events", f"{flow.events:,}", f"{flow.sum_of_weights:.6g}")
    for row in flow.rows:
        style = "bold" if row is flow.regions[row.region] else None
        counts = f"{row.events:,}", f"{row.sum_of_weights:.6g}"
        table.add_row(f"{row.region}: {row.cut}", *counts, style=style)
    _console().print(table)


def print_results(path: Path) -> None:
    results = formats.loads("results", path.read_text(), path)
    console = _console()
    console.print("", _yields(results))
    for name, tagger in results["taggers"].items():
        auc = f"{tagger['auc']:.3f} ± {tagger['auc_error']:.3f}"
        console.print(f"\n{name}: AUC {auc}, {tagger['parameters']:,} parameters\n")
        console.print(_tagger(tagger))
    console.print("", *results["notes"], f"Results: {path}", sep="\n", soft_wrap=True)


def _yields(results: dict[str, Any]) -> Table:
    samples = results["samples"]
    regions = next(iter(samples.values()))["yields"]
    table = _table(f"Events at {results['settings']['luminosities'][0]:g} fb⁻¹", [*regions, "All"])
    for name, sample in samples.items():
        total = f"{results['yields'][name]:.1f} ± {sample['yield_error']:.1f}"
        table.add_row(
            f"{name} ({sample['role']})", *(f"{n:.1f}" for n in sample["yields"].values()), total
        )
    return table


def _tagger(tagger: dict[str, Any]) -> Table:
    table = _table("Expected", (f"{at} fb⁻¹" for at in tagger["significance"]))
    table.add_row("Z, profiled", *(f"{z:.2f}" for z in tagger["significance"].values()))
    for label, key in (("s/√(s+b), no syst.", "s_over_sqrt_s_plus_b"), ("Z, no syst.", "asimov")):
        values = (counting[key] for counting in tagger["counting"].values())
        table.add_row(label, *("undefined" if z is None else f"{z:.2f}" for z in values))
    for name in next(iter(tagger["limits"].values())):
        cells = (
            describe_limit(limits[name], tagger["effective_morphing_events"][at][name])
            for at, limits in tagger["limits"].items()
        )
        table.add_row(f"{name}, 95% [TeV⁻²]", *cells)
    return table


def describe_limit(intervals: list[list[float | None]] | None, effective_events: float) -> str:
    if intervals is None:
        return f"refused: {math.floor(effective_events)} effective morphing events"
    if intervals == [[None, None]]:
        return "no limit"
    ends = (["no limit" if end is None else f"{end:#.3g}" for end in pair] for pair in intervals)
    return "\n".join(f"[{low}, {high}]" for low, high in ends)
