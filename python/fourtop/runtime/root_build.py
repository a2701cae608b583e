"""Makes sure that the code which links ROOT meets the ROOT that it was built for."""

import ctypes
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

from fourtop.errors import MissingRootError, OtherRootError

_BUILT_FOR = Path(__file__).parents[1] / "root_version.txt"


@functools.cache
def load_root_libraries(work: str) -> None:
    """Those of this environment. Ours would take the ones that they were built against, and two
    ROOTs in one process crash."""
    if not _BUILT_FOR.exists():
        raise MissingRootError(work, "this fourtop was built without it")
    folders = f"{Path(sys.base_prefix, 'bin')}{os.pathsep}{os.environ.get('PATH', '')}"
    if not (program := shutil.which("root-config", path=folders)):
        raise MissingRootError(work, "root-config is not on the PATH")
    version, libraries = (
        subprocess.run([program, option], capture_output=True, text=True).stdout.strip()
        for option in ("--version", "--libdir")
    )
    built = _BUILT_FOR.read_text()
    if version.replace("/", ".").split(".")[:2] != built.split(".")[:2]:
        raise OtherRootError(
            f"this fourtop was built for ROOT {built}, and {program} is of ROOT {version}; "
            "install fourtop again, from its source, where that ROOT is set up"
        )
    ctypes.CDLL(f"{libraries}/libROOTDataFrame.so")
