"""Calls a function in a new Python process, so that it and its caller share no state.

ROOT's styles and interpreter and torch's threads, seed and default type are all global. Besides,
the processes that train would each run the caller's script again, unless it guards its main part.
"""

import codecs
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO

from fourtop import errors
from fourtop.runtime import progress
from fourtop.runtime.interrupts import interruptible
from fourtop.runtime.run_log import log_death

# Only the caller hears Ctrl-C. The path is the caller's, so that this is the same fourtop.
_START = """
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
folder, *sys.path[:] = sys.argv[1:]
from fourtop.runtime.apart import serve
serve(folder)
"""
_CALL, _ANSWER = "call", "answer"


def call_apart[Result](function: Callable[[], Result], log: Path) -> Result:
    """Both the function and its result are pickled. What it prints goes to standard error.

    `log` is the one that the function keeps, and cannot end if its process dies.
    """
    with tempfile.TemporaryDirectory(prefix="fourtop-") as folder:
        Path(folder, _CALL).write_bytes(pickle.dumps((function, progress.in_notebook)))
        is_terminal = sys.stderr is sys.__stderr__ and os.isatty(2)
        with subprocess.Popen(
            [sys.executable, "-P", "-u", "-c", _START, folder, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=2 if is_terminal else subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
        ) as child:
            try:
                _follow(child)
            except BaseException:
                assert child.stdin
                child.stdin.close()  # It then stops, and gives up the folder's lock.
                _follow(child)
                raise
        if not Path(folder, _ANSWER).exists():
            death = errors.MachineError(_explain_end(child.returncode))
            log_death(log, death)
            raise death
        fault, answer = pickle.loads(Path(folder, _ANSWER).read_bytes())
    if fault:
        # Not by the constructor, which may take the parts of its message.
        raise errors.FourtopError.__new__(fault, answer)
    result: Result = answer
    return result


def _follow(child: "subprocess.Popen[bytes]") -> None:
    """Until it ends. A notebook shows only what is written to `sys.stderr`."""
    output: IO[bytes] | None = child.stdout
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    while output and (chunk := output.read(4096)):
        print(decoder.decode(chunk), end="", file=sys.stderr, flush=True)
    child.wait()


def _explain_end(status: int) -> str:
    if status == -signal.SIGKILL:
        return "the run's process was killed, perhaps for memory; finished stages are kept"
    return (
        f"the run's process has ended with status {status}, after what it printed above; finished "
        "stages are kept, and in_process=True lets a debugger see the cause"
    )


def serve(folder: str) -> None:
    """The main function of that process."""

    def stop_with_the_caller() -> None:
        os.read(0, 1)  # It returns when the caller closes its end, or dies.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    with interruptible():
        threading.Thread(target=stop_with_the_caller, daemon=True).start()
        function, progress.in_notebook = pickle.loads(Path(folder, _CALL).read_bytes())
        answer: tuple[type[errors.FourtopError] | None, object]
        try:
            with errors.system_faults():
                answer = None, function()
        except errors.FourtopError as error:
            answer = type(error), str(error)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Path(folder, _ANSWER).write_bytes(pickle.dumps(answer))
