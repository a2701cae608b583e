"""How long a piece of work has taken, and how long the rest will."""

import datetime
import threading
import time
from collections import deque
from collections.abc import Callable


def as_clock(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))


class Pace:
    """The rate is that of the latter half of the time so far.

    So a slow start, or a resumed training's leap over its finished epochs, soon stops counting,
    while reports that come in bursts are still averaged.
    """

    def __init__(self, earlier: float = 0, clock: Callable[[], float] = time.monotonic) -> None:
        """`earlier` has the seconds that went into this work before now."""
        self._clock, self._start = clock, clock() - earlier
        self._reports = deque([(0.0, 0.0)])  # Each has the seconds and the share.
        self._lock = threading.Lock()

    @property
    def elapsed(self) -> float:
        return self._clock() - self._start

    @property
    def share(self) -> float:
        return self._reports[-1][1]

    def report(self, share: float) -> None:
        with self._lock:
            if share > self.share:
                now = self.elapsed
                self._reports.append((now, share))
                while len(self._reports) > 2 and self._reports[1][0] <= now / 2:
                    self._reports.popleft()

    def left(self) -> float | None:
        """In seconds. None before the first report, and once the work is overdue."""
        with self._lock:
            (then, before), (last, share) = self._reports[0], self._reports[-1]
        if share == before:
            return None
        end = last + (1 - share) * (last - then) / (share - before)
        left = end - self.elapsed
        return left if left > 0 else None

    def times(self) -> str:
        left = self.left()
        rest = "time left unknown" if left is None else f"{as_clock(left)} left"
        return f"{as_clock(self.elapsed)} so far, {rest}"
