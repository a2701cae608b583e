"""The tables of the BSM paper's studies, from one tagger's part of results.json."""

import itertools
from collections.abc import Iterator

from fourtop.output.report.tables import Json, Table, by_columns, digits, with_error
from fourtop.presets.references import HHAT_RATE, HHAT_STEP

_METHODS = {"counting": "s/√(s+b)", "profiled": "Z, profiled"}
_SCALARS = {"HA": "H and A", "H": "H alone", "A": "A alone"}


def _number(value: float | None, absent: str = "none") -> str:
    if value is None:
        return absent
    return f"{value:,.0f}" if abs(value) >= 1000 else digits(value)


def _significance(value: float | None, error: float | None) -> str:
    return with_error(_number(value), error)


def _label(data_set: str) -> str:
    return "Observed" if data_set == "observed" else f"{data_set} fb⁻¹"


def _limit(levels: Json | None, data_set: str, is_lower: bool = False) -> str:
    """The median with its error from the simulation and its 68% band, after any observed one."""
    if levels is None:
        return "refused"
    _, first, median, second, _ = levels["expected"]
    ends, absent = ((second, first), "none") if is_lower else ((first, second), "no limit")
    expected = _number(median, absent)
    if median is not None:
        expected = with_error(expected, levels.get("error"))
        expected += " [{}, {}]".format(*(_number(end, absent) for end in ends))
    if data_set != "observed":
        return expected
    return f"{_number(levels['observed'], absent)}, expected {expected}"


def headline(name: str, tagger: Json) -> Iterator[Table]:
    for channel, found in tagger["channels"].items():
        yield _channel(name, channel, found)
    if tagger["hhat"]:
        yield _hhat(name, tagger["hhat"])
    if tagger["scalar"]:
        yield _benchmark(name, tagger["scalar"]["benchmark"])
        yield _scalar(name, tagger["scalar"]["points"], "coupling", "ξ")
    if tagger["two_higgs"]:
        yield _two_higgs(name, tagger["two_higgs"]["exclusions"])


def details(name: str, tagger: Json) -> Iterator[Table]:
    if tagger["hhat"]:
        yield _hhat_scan(name, tagger["hhat"])
    if tagger["scalar"]:
        points = tagger["scalar"]["points"]
        yield _scalar(name, points, "coupling_without_interference", "ξ, without the interference")
        if all(point["cross_sections"] for point in points):
            yield _scalar(name, points, "cross_section", "σ × BR, in fb")
        yield _terms(name, points)


def _channel(name: str, channel: str, found: Json) -> Table:
    def cells(kind: str, result: Json) -> dict[str, str]:
        reach = {f"σ for Z = {z}, {kind} [fb]": _number(x) for z, x in result["reach"].items()}
        return {
            f"Z, {kind}": _significance(result["significance"], result.get("significance_error")),
            **reach,
        }

    at = next(iter(found["counting"]))
    columns = {
        f"{float(size):.0%} syst.": {
            "s": _number(count["signal"]),
            "b": _number(count["background"]),
        }
        | cells("counted", count)
        | cells("profiled", count["profiled"])
        for size, count in found["counting"][at].items()
    }
    columns["Full model"] = cells("profiled", found["likelihood"][at])
    caption = (
        f"SM four tops in {channel} with {name}, at {at} fb⁻¹; its AUC is {found['auc']:.3f} ± "
        f"{found['auc_error']:.3f}. Counting is at the best cut, with that uncertainty on the "
        "background. The profiled values beside it have that one, and the simulation's statistics."
    )
    return by_columns(f"channel_{name}_{channel}", caption, channel, columns)


def _hhat(name: str, found: Json) -> Table:
    rows = [["AUC against the SM", f"{found['auc']:.3f} ± {found['auc_error']:.3f}"]]
    rows += [[f"95% limit, {_label(key)}", _limit(x, key)] for key, x in found["limits"].items()]
    if found.get("p_value") is not None:
        rows.append(["Goodness of fit, p", f"{found['p_value']:.2g}"])
    if rate := found["rate"]:
        for power, (term, published) in enumerate(
            zip(("linear", "quadratic"), HHAT_RATE, strict=True), 1
        ):
            value, error = (x * HHAT_STEP**power / rate["standard"][0] for x in rate[term])
            label = f"σ/σ(SM) at Ĥ = {HHAT_STEP}, {term} term"
            rows.append([label, f"{value:.3f} ± {error:.3f} (Englert et al., 14 TeV: {published})"])
    caption = f"Ĥ with {name}. Limits are by CLs, with the band of 68% of SM experiments."
    return Table(f"hhat_{name}", caption, ["Ĥ", ""], rows)


def _hhat_scan(name: str, found: Json) -> Table:
    errors = found.get("significance_errors", {})
    curves = {
        f"{_METHODS[method]}, {at} fb⁻¹": [
            _significance(*pair)
            for pair in itertools.zip_longest(values, errors.get(at, {}).get(method, ()))
        ]
        for at, methods in found["significance"].items()
        for method, values in methods.items()
    }
    for method, needed in found["luminosity_for_evidence"].items():
        curves[f"fb⁻¹ for 3σ, {method}"] = list(map(_number, needed))
    rows = [[f"{x:g}", *y] for x, *y in zip(found["values"], *curves.values(), strict=True)]
    caption = f"The significance of Ĥ with {name}. Counting has no systematic uncertainty."
    return Table(f"hhat_scan_{name}", caption, ["Ĥ", *curves], rows)


def _benchmark(name: str, rows: list[Json]) -> Table:
    at = max(rows[0]["significance"], key=float)
    columns: dict[str, dict[str, str]] = {}
    for row in rows:
        for method, value in row["significance"][at].items():
            column = columns.setdefault(f"{row['channel']}, {method}", {})
            error = row.get("significance_errors", {}).get(at, {}).get(method)
            column[f"{row['mass']:g}"] = _significance(value, error)
    caption = (
        f"The significance of the CP-even benchmark with {name}, at {at} fb⁻¹. Counting is "
        "s/√(s+b) at the best cut, with no systematic uncertainty."
    )
    return by_columns(f"scalar_benchmark_{name}", caption, f"Z, {at} fb⁻¹; M [GeV]", columns)


def _place(point: Json) -> str:
    return f"{point['parity']}, {100 * point['width']:g}%, {point['mass']:g}"


def _ordered(points: list[Json]) -> list[Json]:
    return sorted(points, key=lambda point: (point["parity"], point["width"], point["mass"]))


def _scalar(name: str, points: list[Json], quantity: str, symbol: str) -> Table:
    def cell(point: Json, key: str) -> str:
        if not (found := point["limits"][key]):
            return _limit(None, key)
        coupling = found["coupling" if quantity == "cross_section" else quantity]
        quoted = coupling["observed"] if key == "observed" else coupling["expected"][2]
        mark = " *" if (quoted or 0) > point["largest_coupling"] else ""
        return _limit(found[quantity], key) + mark

    keys = list(points[0]["limits"])
    rows = [[_place(point), *(cell(point, key) for key in keys)] for point in _ordered(points)]
    caption = (
        f"95% CLs limits on {symbol}, with {name}, and the band of 68% of SM experiments. A star "
        "marks one whose width to tops exceeds the total, so that it excludes nothing physical."
    )
    header = [f"Limit on {symbol}; CP, Γ/M, M [GeV]", *map(_label, keys)]
    return Table(f"scalar_{quantity}_{name}", caption, header, rows)


def _terms(name: str, points: list[Json]) -> Table:
    columns = {
        f"{term.capitalize()} [fb]": {
            _place(point): "{:.3f} ± {:.3f}".format(*point["cross_sections"][term])
            for point in _ordered(points)
        }
        for term in points[0]["cross_sections"] or ()
    }
    for label, key in (("Largest ξ", "largest_coupling"), ("Effective events", "effective_events")):
        columns[label] = {_place(point): _number(point[key]) for point in _ordered(points)}
    caption = "The two terms of the four-top cross section at ξ = 1, with the K-factor."
    return by_columns(f"scalar_terms_{name}", caption, "CP, Γ/M, M [GeV]", columns)


def _two_higgs(name: str, exclusions: list[Json]) -> Table:
    keys = list(exclusions[0]["excluded_below"])
    rows = [
        [
            f"{_SCALARS[row['scalars']]}, {row['mass']:g}",
            "{:g} to {:g}".format(*row["tested"]) if row["tested"] else "none",
            *(_limit(row["excluded_below"][key], key, is_lower=True) for key in keys),
        ]
        for row in exclusions
    ]
    caption = (
        f"The type II 2HDM with {name}: tan β is excluded at 95% CL from the lowest value tested "
        "up to these, with the band of 68% of SM experiments. The scan stops where the sample "
        "lacks the width or the events, and a limit at its end may lie beyond."
    )
    header = ["Excluded tan β; M [GeV]", "Tested", *map(_label, keys)]
    return Table(f"two_higgs_{name}", caption, header, rows)
