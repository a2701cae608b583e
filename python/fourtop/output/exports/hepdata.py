"""A HEPData submission, from the results and the contours."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from fourtop.output import units
from fourtop.results.records import OBSERVED, ClsLimit, Interval
from fourtop.results.whole import Contours, Measured, Planes, Results, TaggerResults

Variable = dict[str, Any]


class _DataTable(NamedTuple):
    name: str
    description: str
    independent: list[Variable]
    dependent: list[Variable]


def write_submission(results: Results, contours: Contours, folder: Path) -> None:
    folder.mkdir(parents=True)
    documents: list[dict[str, Any]] = [
        {"comment": " ".join(["Made with fourtop.", *results.notes])}
    ]
    for name, description, independent, dependent in _tables(results, contours):
        file = f"table{len(documents)}.yaml"
        table = {"independent_variables": independent, "dependent_variables": dependent}
        (folder / file).write_text(
            yaml.dump(table, Dumper=yaml.CSafeDumper, default_flow_style=None)
        )
        keywords = [{"name": "reactions", "values": [results.signal.reaction]}]
        documents.append(
            {"name": name, "description": description, "keywords": keywords, "data_file": file}
        )
    (folder / "submission.yaml").write_text(yaml.safe_dump_all(documents, sort_keys=False))


def _variable(
    name: str,
    values: Iterable[Any],
    unit: str = "",
    errors: Iterable[float | None] = (),
    **qualifiers: Any,
) -> Variable:
    rows: list[dict[str, Any]] = [{"value": "-" if value is None else value} for value in values]
    for row, error in zip(rows, errors, strict=False):
        if error:
            row["errors"] = [{"symerror": error, "label": "simulation"}]
    variable = {"header": {"name": name} | ({"units": unit} if unit else {}), "values": rows}
    listed = [{"name": key, "value": value} for key, value in qualifiers.items()]
    return variable | ({"qualifiers": listed} if listed else {})


def _tables(results: Results, contours: Contours) -> Iterator[_DataTable]:
    first = f"{results.luminosity:g} fb^-1"
    errors = [sample.yield_error for sample in results.samples.values()]
    yield _DataTable(
        "Yields",
        "Expected events in all signal regions.",
        [_variable("Sample", map(results.label, results.yields))],
        [_variable("Events", results.yields.values(), errors=errors, Luminosity=first)],
    )
    for name, tagger in results.taggers.items():
        yield _bins(name, tagger, results.signal.label, first)
        for kind, found in tagger.by_kind.items():
            planes = getattr(contours.taggers[name], kind)
            yield _strength(kind.capitalize(), name, found, results.signal.label)
            yield from _limits(kind.capitalize(), name, found, results)
            yield from _contours(kind.capitalize(), name, planes, results)
        yield _upper_limits(name, tagger, results.signal.label)


def _bins(name: str, tagger: TaggerResults, signal: str, luminosity: str) -> _DataTable:
    def extent(ends: Interval | None) -> str:
        return (
            " to ".join("any" if end is None else f"{end:.4g}" for end in ends) if ends else "any"
        )

    bins = tagger.bins
    quantities = dict.fromkeys(quantity for row in bins for quantity in row.ranges)
    ranges = [_variable(key, (extent(row.ranges.get(key)) for row in bins)) for key in quantities]
    if any(row.region for row in bins):
        ranges.append(_variable("Channel", (row.region or "signal regions" for row in bins)))
    errors = [row.background_error for row in bins]
    return _DataTable(
        f"Bins, {name}",
        "Expected SM events in the bins of the likelihood, before the fit.",
        ranges,
        [
            _variable(signal, (row.signal for row in bins), Luminosity=luminosity),
            _variable(
                "Background", (row.background for row in bins), "", errors, Luminosity=luminosity
            ),
        ],
    )


def _strength(kind: str, tagger: str, found: Measured, signal: str) -> _DataTable:
    strengths = list(found.signal_strength.values())
    return _DataTable(
        f"{kind} signal, {tagger}",
        f"{kind} significance of {signal}, and its strength with the 68% CL interval.",
        [_variable("Luminosity", map(float, found.significance), "fb^-1")],
        [
            _variable(
                "Significance",
                found.significance.values(),
                errors=found.significance_errors.values(),
            ),
            _variable("Strength", (each and each.value for each in strengths)),
            _variable("Lower end", (each and each.interval[0] for each in strengths)),
            _variable("Upper end", (each and each.interval[1] for each in strengths)),
        ],
    )


def _upper_limits(tagger: str, found: Measured, signal: str) -> _DataTable:
    levels = [*(f"expected, {sigmas:+d} sigma" for sigmas in range(-2, 3)), OBSERVED]
    rows = [(key, i) for key in found.upper_limit for i in range(len(levels) - (key != OBSERVED))]

    def column(limits: dict[str, ClsLimit | None]) -> list[float | None]:
        return [own.every[index] if (own := limits[key]) else None for key, index in rows]

    return _DataTable(
        f"Upper limits, {tagger}",
        f"95% CLs upper limits on {signal}. The expected ones are for a world without it.",
        [
            _variable("Data set", (key if key == OBSERVED else f"{key} fb^-1" for key, _ in rows)),
            _variable("Limit", (levels[index] for _, index in rows)),
        ],
        [
            _variable("Strength", column(found.upper_limit)),
            _variable("Cross section", column(found.cross_section_limit), "fb"),
        ],
    )


def _unit(results: Results, *names: str) -> str:
    """The one that they share, if they do."""
    found = {results.coefficients[name].unit for name in names}
    return units.for_hepdata(found.pop()) if len(found) == 1 else ""


def _limits(kind: str, tagger: str, found: Measured, results: Results) -> Iterator[_DataTable]:
    unit = _unit(results, *results.coefficients)

    def named(name: str) -> str:
        own = _unit(results, name)
        return f"{name} [{own}]" if own and not unit else name

    rows: list[tuple[Any, ...]] = [
        (method, float(luminosity), named(coefficient), *ends, *errors)
        for method, content in found.by_method.items()
        for luminosity, limits in content.limits.items()
        for coefficient, intervals in limits.items()
        for ends, errors in zip(
            intervals or [], content.limit_errors[luminosity][coefficient] or [], strict=True
        )
    ]
    if rows:
        methods, luminosities, names, lows, highs, low_errors, high_errors = zip(*rows, strict=True)
        yield _DataTable(
            f"{kind} limits, {tagger}",
            f"{kind} 95% CL intervals: a row for each island, a dash for no limit.",
            [
                _variable("Method", methods),
                _variable("Luminosity", luminosities, "fb^-1"),
                _variable("Coefficient", names),
            ],
            [
                _variable("Lower end", lows, unit, low_errors),
                _variable("Upper end", highs, unit, high_errors),
            ],
        )
    rows = [
        (float(luminosity), named(coefficient), sigmas, *ends)
        for luminosity, bands in found.bands.items()
        for coefficient, band in bands.items()
        for sigmas, *ends in zip(range(-2, 3), band.lower, band.upper, strict=True)
    ]
    if rows:
        luminosities, names, levels, lows, highs = zip(*rows, strict=True)
        yield _DataTable(
            f"Bands of the limits, {tagger}",
            "Quantiles of the outermost ends of the 95% CL intervals, in SM experiments.",
            [
                _variable("Luminosity", luminosities, "fb^-1"),
                _variable("Coefficient", names),
                _variable("Standard deviations", levels),
            ],
            [_variable("Lower end", lows, unit), _variable("Upper end", highs, unit)],
        )


def _contours(kind: str, tagger: str, contours: Planes, results: Results) -> Iterator[_DataTable]:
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
                # HEPData takes names of up to 64 characters, and long ones must stay distinct.
                name = f"{kind} {x} and {y}, {luminosity} fb^-1, {tagger}"
                short = f"{kind} plane {list(planes).index(plane)}, {luminosity} fb^-1, {tagger}"
                yield _DataTable(
                    name if len(name) <= 64 else short,
                    f"{kind} contours, with the other coefficients at zero.",
                    [
                        _variable("CL", percent, "%"),
                        _variable("Line", indices),
                        _variable(x, xs, _unit(results, x)),
                    ],
                    [_variable(y, ys, _unit(results, y))],
                )
