"""Progress bars and notes, on standard error and in the run's log."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from fourtop.runtime.pace import Pace, as_clock

Report = Callable[[float], None]
"""Takes the share of the work that is done, from 0 to 1."""

_WIDTH, _BAR_WIDTH = 20, 16
_REDRAW_SECONDS = 0.5
_SILENCE_SECONDS = 45  # It leaves room for a busy machine within the minute that we promise.

in_notebook = "ipykernel" in sys.modules
"""A notebook can draw a line again, but takes no other command of a terminal."""

log = logging.getLogger("fourtop")
log.setLevel(logging.INFO)
log.addHandler(logging.NullHandler())
log.propagate = False  # A caller's own handlers would show each line a second time.

_last_line = time.monotonic()
_heartbeats: list[object] = []  # Only the last, which knows the most, speaks.


def ignore(_share: float) -> None:
    """The report for callers who want none."""


def part(report: Report, index: int, count: int) -> Report:
    """The report for one of `count` equal parts of the work."""
    return between(report, index / count, (index + 1) / count)


def between(report: Report, start: float, end: float) -> Report:
    """The report for the part of the work between these two shares."""
    return lambda share: report(start + share * (end - start))


def note(text: str) -> None:
    _record(text)
    _console().print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)


def skipped(label: str) -> None:
    note(f"{label:{_WIDTH}} up to date")


def _record(text: str) -> None:
    global _last_line
    _last_line = time.monotonic()
    log.info(text)


def _console() -> Console:
    return Console(stderr=True, force_jupyter=False)


@dataclass
class _Status:
    label: str
    pace: Pace
    is_finished: bool = False

    @property
    def share(self) -> float:
        return 1 if self.is_finished else min(self.pace.share, 0.999)

    def numbers(self) -> str:
        times = f"in {as_clock(self.pace.elapsed)}" if self.is_finished else self.pace.times()
        return f"{int(100 * self.share):3}% {times}"

    def line(self) -> str:
        return f"{self.label:{_WIDTH}} {self.numbers()}"

    def __rich__(self) -> Table:
        row, drawn = Table.grid(padding=(0, 1)), ProgressBar(1, self.share, _BAR_WIDTH)
        row.add_row(Text(self.label.ljust(_WIDTH)), drawn, Text(self.numbers()))
        return row


@contextmanager
def bar(label: str, transient: bool = False, earlier: float = 0) -> Iterator[Report]:
    """A transient one leaves no line behind. `earlier` has the seconds that the work has had."""
    status, console = _Status(label, Pace(earlier)), _console()
    drawing: AbstractContextManager[object] | None = None
    if in_notebook:
        drawing = _redrawn_line(status, transient)
    elif console.is_interactive:
        drawing = Live(status, console=console, transient=transient)
    tell = _record if drawing else note
    with drawing or nullcontext(), heartbeat(status.line, tell):
        yield status.pace.report
        status.is_finished = not transient  # Another thread may draw it once more.
    if not transient:
        tell(status.line())


@contextmanager
def _redrawn_line(status: _Status, transient: bool) -> Iterator[None]:
    width = 0

    def draw() -> None:
        nonlocal width
        line = status.line().ljust(width)
        width = len(line)
        print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        with _repeating(draw):
            yield
        if not transient:
            draw()
    finally:
        if width:
            print(f"\r{' ' * width}\r" if transient else "\n", end="", file=sys.stderr)


@contextmanager
def heartbeat(line: Callable[[], str], tell: Callable[[str], None] = note) -> Iterator[None]:
    """Tells the line whenever there has been none for a while, whatever the work is doing."""
    global _last_line

    def beat() -> None:
        if _heartbeats[-1] is beat and time.monotonic() - _last_line > _SILENCE_SECONDS:
            tell(line())

    if not _heartbeats:
        _last_line = time.monotonic()
    _heartbeats.append(beat)
    try:
        with _repeating(beat):
            yield
    finally:
        _heartbeats.remove(beat)


@contextmanager
def _repeating(action: Callable[[], None]) -> Iterator[None]:
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(_REDRAW_SECONDS):
            action()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
