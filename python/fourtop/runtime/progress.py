"""Progress bars, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

Report = Callable[[float], None]
"""Takes the share of the work that is done, from 0 to 1."""

_WIDTH = 20


def ignore(_share: float) -> None:
    """The report for callers who want none."""


def part(report: Report, index: int, count: int) -> Report:
    """The report for one of `count` equal parts of the work."""
    return lambda share: report((index + share) / count)


@contextmanager
def bar(label: str, transient: bool = False) -> Iterator[Report]:
    console = Console(stderr=True)
    name = TextColumn("{task.description}", markup=False)
    columns = name, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    hidden = transient and not console.is_terminal
    with Progress(*columns, console=console, transient=transient, disable=hidden) as progress:
        task = progress.add_task(label.ljust(_WIDTH), total=1)
        yield lambda share: progress.update(task, completed=min(share, 0.999))
        progress.update(task, completed=1)


def note(text: str) -> None:
    Console(stderr=True).print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)


def skipped(label: str) -> None:
    note(f"{label:{_WIDTH}} up to date")
