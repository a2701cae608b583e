"""A HEPData submission, from results.json and contours.json."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

Json = dict[str, Any]

_UNIT = "TEV**-2"


def write_submission(results: Json, contours: Json, folder: Path) -> None:
    folder.mkdir(parents=True)
    documents: list[Json] = [{"comment": " ".join(["Made with fourtop.", *results["notes"]])}]
    for name, description, independent, dependent in _tables(results, contours):
        file = f"table{len(documents)}.yaml"
        table = {"independent_variables": independent, "dependent_variables": dependent}
        (folder / file).write_text(
            yaml.dump(table, Dumper=yaml.CSafeDumper, default_flow_style=None)
        )
        keywords = [{"name": "reactions", "values": ["P P --> TOP TOPBAR TOP TOPBAR"]}]
        documents.append(
            {"name": name, "description": description, "keywords": keywords, "data_file": file}
        )
    (folder / "submission.yaml").write_text(yaml.safe_dump_all(documents, sort_keys=False))


def _variable(
    name: str,
    values: Iterable[Any],
    unit: str = "",
    errors: Iterable[float] = (),
    **qualifiers: Any,
) -> Json:
    rows = [{"value": "-" if value is None else value} for value in values]
    for row, error in zip(rows, errors, strict=False):
        if error:
            row["errors"] = [{"symerror": error, "label": "simulation"}]
    variable = {"header": {"name": name} | ({"units": unit} if unit else {}), "values": rows}
    listed = [{"name": key, "value": value} for key, value in qualifiers.items()]
    return variable | ({"qualifiers": listed} if listed else {})


def _tables(results: Json, contours: Json) -> Iterator[tuple[str, str, list[Json], list[Json]]]:
    first = f"{results['settings']['luminosities'][0]:g} fb^-1"
    errors = [sample["yield_error"] for sample in results["samples"].values()]
    yield (
        "Yields",
        "Expected events in all signal regions.",
        [_variable("Sample", results["yields"])],
        [_variable("Events", results["yields"].values(), errors=errors, Luminosity=first)],
    )
    for name, tagger in results["taggers"].items():
        bins = {key: [row[key] for row in tagger["bins"]] for key in tagger["bins"][0]}
        ranges = [
            _variable(
                key,
                (
                    f"{low:.4g} to {'any' if high is None else f'{high:.4g}'}"
                    for low, high in bins[key]
                ),
            )
            for key in list(bins)[:2]
        ]
        ranges += [_variable("Channel", bins["channel"])] if "channel" in bins else []
        yield (
            f"Bins, {name}",
            "Expected SM events in the bins of the likelihood, before the fit.",
            ranges,
            [
                _variable("Signal", bins["signal"], Luminosity=first),
                _variable(
                    "Background", bins["background"], "", bins["background_error"], Luminosity=first
                ),
            ],
        )
        for kind, found in (("Expected", tagger), ("Observed", tagger["observed"])):
            if found:
                yield from _measured(kind, name, found, contours[name][kind.lower()])


def _measured(
    kind: str, tagger: str, found: Json, contours: Json
) -> Iterator[tuple[str, str, list[Json], list[Json]]]:
    refused: Json = {"value": None, "interval": [None, None]}
    strengths = [strength or refused for strength in found["signal_strength"].values()]
    yield (
        f"{kind} SM signal, {tagger}",
        f"{kind} significance of SM four tops, and their strength with its 68% CL interval.",
        [_variable("Luminosity", map(float, found["significance"]), "fb^-1")],
        [
            _variable(
                "Significance",
                found["significance"].values(),
                errors=found["significance_errors"].values(),
            ),
            _variable("Strength", (strength["value"] for strength in strengths)),
            _variable("Lower end", (strength["interval"][0] for strength in strengths)),
            _variable("Upper end", (strength["interval"][1] for strength in strengths)),
        ],
    )
    rows = [
        (method, float(luminosity), coefficient, *ends, *errors)
        for method, content in ({"likelihood": found} | found["methods"]).items()
        for luminosity, limits in content["limits"].items()
        for coefficient, intervals in limits.items()
        for ends, errors in zip(
            intervals or [], content["limit_errors"][luminosity][coefficient] or [], strict=True
        )
    ]
    if rows:
        methods, luminosities, names, lows, highs, low_errors, high_errors = zip(*rows, strict=True)
        yield (
            f"{kind} limits, {tagger}",
            f"{kind} 95% CL intervals of C/Lambda^2: a row for each island, a dash for no limit.",
            [
                _variable("Method", methods),
                _variable("Luminosity", luminosities, "fb^-1"),
                _variable("Coefficient", names),
            ],
            [
                _variable("Lower end", lows, _UNIT, low_errors),
                _variable("Upper end", highs, _UNIT, high_errors),
            ],
        )
    rows = [
        (float(luminosity), coefficient, sigmas, *ends)
        for luminosity, bands in found["bands"].items()
        for coefficient, band in bands.items()
        for sigmas, *ends in zip(range(-2, 3), band["lower"], band["upper"], strict=True)
    ]
    if rows:
        luminosities, names, levels, lows, highs = zip(*rows, strict=True)
        yield (
            f"Bands of the limits, {tagger}",
            "Quantiles of the outermost ends of the 95% CL intervals, in SM experiments.",
            [
                _variable("Luminosity", luminosities, "fb^-1"),
                _variable("Coefficient", names),
                _variable("Standard deviations", levels),
            ],
            [_variable("Lower end", lows, _UNIT), _variable("Upper end", highs, _UNIT)],
        )
    for luminosity, planes in contours.get("likelihood", {}).items():
        for plane, levels in planes.items():
            rows = [
                (int(level), index, *vertex)
                for level, lines in (levels or {}).items()
                for index, line in enumerate(lines)
                for vertex in line
            ]
            if rows:
                (x, y), (percent, indices, xs, ys) = plane.split(","), zip(*rows, strict=True)
                yield (
                    f"{kind} {x} and {y}, {luminosity} fb^-1, {tagger}",
                    f"{kind} contours, with the other coefficients at zero.",
                    [
                        _variable("CL", percent, "%"),
                        _variable("Line", indices),
                        _variable(x, xs, _UNIT),
                    ],
                    [_variable(y, ys, _UNIT)],
                )
