"""Tables for the terminal."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from fourtop.output.report import searches, tables
from fourtop.output.report.text import TextTable
from fourtop.results.whole import Results
from fourtop.selection.cutflow import CutFlow
from fourtop.storage import formats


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


def print_samples(records: Iterable[Path]) -> None:
    table = _table("Sample", ["Events", "Cross section [fb]", "K-factor", "Filter efficiency"])
    for path in records:
        record = formats.loads("sample", path.read_text(), path)
        table.add_row(
            str(path.parent),
            f"{record['events']:,}",
            f"{record['cross_section']:.4g} ± {record['cross_section_error']:.2g}",
            f"{record['k_factor']:.4g}",
            f"{record['filter_efficiency']:.4g}",
        )
    _console().print("", table)


def print_results(path: Path) -> None:
    results, console = Results.load(path), _console()
    console.print("", _filled(tables.yields(results)))
    for name, tagger in results.taggers.items():
        if tagger.auc is not None:
            auc = f"{tagger.auc:.3f} ± {tagger.auc_error:.3f}"
            console.print(f"\n{name}: AUC {auc}, {tagger.parameters:,} parameters")
        for table in (*tables.headline(results, name), *searches.headline(results, name)):
            console.print("", _filled(table))
    if len(results.taggers) > 1:
        # Turned to a row for each tagger, and so without the limits, which stand above.
        table = tables.comparison(results, path.parent, has_limits=False)
        header, *rows = map(list, zip(table.header, *table.rows, strict=True))
        console.print("", _filled(replace(table, header=header, rows=rows)))
    console.print("", *results.notes, f"Results: {path}", sep="\n", soft_wrap=True)


def _filled(content: TextTable) -> Table:
    table = _table(content.header[0], content.header[1:])
    for row in content.rows:
        table.add_row(*row)
    return table


def print_search(tagger: str, trials: list[dict[str, Any]]) -> None:
    ranked = sorted(trials, key=lambda trial: trial["loss"])
    table = _table(tagger, [*ranked[0]["point"], "Parameters", "Validation loss", "AUC"])
    for rank, trial in enumerate(ranked, start=1):
        numbers = f"{trial['parameters']:,}", f"{trial['loss']:.4f}", f"{trial['auc']:.4f}"
        table.add_row(str(rank), *map(str, trial["point"].values()), *numbers)
    keys = (f"{key} = {value}" for key, value in ranked[0]["point"].items())
    advice = "\nTo use the best, add to the analysis file:\n", f"[tuning.{tagger}]", *keys
    _console().print("", table, *advice, sep="\n")
