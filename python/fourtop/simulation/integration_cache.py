"""Keeps integrations in the user's cache, so that each is made once for all output folders."""

import hashlib
import json
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path


def cached_integration(made_from: object) -> Path:
    """The folder for one that is made from this. It exists only once it is whole."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser())
    key = hashlib.sha256(json.dumps(made_from, sort_keys=True).encode()).hexdigest()
    return home / "fourtop" / "integrations" / key


def keep_integration(made: Path, cached: Path) -> None:
    """A cache that is full or read-only, or that another run has just filled, stops no run."""
    with suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.TemporaryDirectory(dir=cached.parent, prefix=".") as scratch:
            shutil.copytree(made, Path(scratch, "draft")).rename(cached)
