"""Ends a command quietly on Ctrl-C or a batch system's signal, wherever that finds it."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_INTERRUPTED = 128 + signal.SIGINT
_RETRY_SECONDS = 0.05


def _repeat_if_lost(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops what is raised in a finaliser, so the signal must come again after it."""
    if not issubclass(lost.exc_type, KeyboardInterrupt):
        sys.__unraisablehook__(lost)
        return
    again = threading.main_thread().ident, signal.SIGTERM
    timer = threading.Timer(_RETRY_SECONDS, signal.pthread_kill, again)
    timer.daemon = True
    timer.start()


@contextmanager
def interruptible() -> Iterator[None]:
    """Both signals unwind the stack, which stops the generators and clears scratch folders."""
    was_interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal was_interrupted
        was_interrupted = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    # A shell's background job is told to ignore Ctrl-C.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = _repeat_if_lost
    try:
        yield
    finally:
        # Libraries such as pydantic turn the interrupt into an error of their own.
        if was_interrupted:
            sys.exit(_INTERRUPTED)
