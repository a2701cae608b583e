"""The versions of what a run stores. A change of layout or meaning needs a new one."""

import json
from pathlib import Path
from typing import Any, Literal

from fourtop.errors import DataError

Kind = Literal["events", "model", "scores", "results", "histograms"]
VERSIONS: dict[Kind, int] = {"events": 1, "model": 1, "scores": 1, "results": 1, "histograms": 1}


def dumps(kind: Kind, content: dict[str, Any], indent: int | None = None) -> str:
    header = {"format": f"fourtop {kind}", "format_version": VERSIONS[kind]}
    return json.dumps(header | content, indent=indent, allow_nan=False)


def loads(kind: Kind, text: str, path: Path) -> dict[str, Any]:
    try:
        content = json.loads(text)
    except json.JSONDecodeError:
        content = None
    if not isinstance(content, dict) or content.get("format") != f"fourtop {kind}":
        raise DataError(f"{path}: not a fourtop {kind} file")
    if content.get("format_version") != VERSIONS[kind]:
        raise DataError(
            f"{path}: has {kind} format {content.get('format_version')}, and this fourtop reads "
            f"{VERSIONS[kind]}; upgrade fourtop"
        )
    return content
