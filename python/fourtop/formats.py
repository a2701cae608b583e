"""The versions of what a run stores. A change of layout or meaning needs a new one."""

import json
from pathlib import Path
from typing import Any, Literal, get_args

from fourtop.errors import DataError

Kind = Literal[
    "sample",
    "events",
    "model",
    "scores",
    "scored files",
    "search",
    "results",
    "contours",
    "likelihood",
    "polynomials",
    "histograms",
]
VERSIONS: dict[Kind, int] = dict.fromkeys(get_args(Kind), 1) | {
    "events": 2,
    "model": 2,
    "results": 2,
}


def _add_no_generated_sum(content: dict[str, Any]) -> None:
    content["generated_sum_of_weights"] = None


def _name_the_tagger(content: dict[str, Any]) -> None:
    content.get("design", {})["tagger"] = "hgnn-paper"


def _add_empty_measurements(content: dict[str, Any]) -> None:
    content["omissions"] = []
    for tagger in content["taggers"].values():
        tagger |= {key: {} for key in ("signal_strength", "yukawa", "methods", "mass_cuts", "fit")}
        tagger |= {key: {} for key in ("coverage", "paper_scan", "auc_differences", "channels")}
        tagger |= dict.fromkeys(["observed", "paper_threshold", "training_auc"])
        tagger |= dict.fromkeys(["hhat", "scalar", "two_higgs"])


# Each brings a content from its version to the next.
_MIGRATIONS = {
    ("events", 1): _add_no_generated_sum,
    ("model", 1): _name_the_tagger,
    ("results", 1): _add_empty_measurements,
}


def dumps(kind: Kind, content: dict[str, Any], indent: int | None = None) -> str:
    header = {"format": f"fourtop {kind}", "format_version": VERSIONS[kind]}
    return json.dumps(
        header | content, indent=indent, allow_nan=False, default=lambda array: array.tolist()
    )


def loads(kind: Kind, text: str, path: Path) -> dict[str, Any]:
    try:
        content = json.loads(text)
    except json.JSONDecodeError:
        content = None
    if not isinstance(content, dict) or content.get("format") != f"fourtop {kind}":
        raise DataError(f"{path}: not a fourtop {kind} file")
    for (of_kind, version), migrate in _MIGRATIONS.items():
        if (of_kind, version) == (kind, content.get("format_version")):
            migrate(content)
            content["format_version"] += 1
    if content.get("format_version") != VERSIONS[kind]:
        raise DataError(
            f"{path}: has {kind} format {content.get('format_version')}, and this fourtop reads "
            f"{VERSIONS[kind]}; upgrade fourtop"
        )
    return content
