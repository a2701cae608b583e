"""The tables of the channels, Ĥ, the scalar and the 2HDM."""

import itertools
from collections.abc import Iterator

from fourtop.output.report.text import (
    TextTable,
    by_columns,
    data_set_label,
    describe_cls,
    number,
    with_error,
)
from fourtop.presets.references import HHAT_RATE, HHAT_STEP
from fourtop.results.records import OBSERVED, ChannelResults, Reach
from fourtop.results.searches import Exclusion, HhatResults, ScalarBenchmark, ScalarPoint
from fourtop.results.whole import Results

_METHODS = {"counting": "s/√(s+b)", "profiled": "Z, profiled"}
_SCALARS = {"HA": "H and A", "H": "H alone", "A": "A alone"}


def _significance(value: float | None, error: float | None) -> str:
    return with_error(number(value), error)


def headline(results: Results, name: str) -> Iterator[TextTable]:
    tagger = results.taggers[name]
    for channel, found in tagger.channels.items():
        yield _channel(name, channel, found, results.signal.label)
    if tagger.hhat:
        yield _hhat(name, tagger.hhat)
    if tagger.scalar:
        yield _benchmark(name, tagger.scalar.benchmark)
        yield _scalar(name, tagger.scalar.points, "coupling", "ξ")
    if tagger.two_higgs:
        yield _two_higgs(name, tagger.two_higgs.exclusions)


def details(results: Results, name: str) -> Iterator[TextTable]:
    tagger = results.taggers[name]
    if tagger.hhat:
        yield _hhat_scan(name, tagger.hhat)
    if tagger.scalar:
        points = tagger.scalar.points
        yield _scalar(name, points, "coupling_without_interference", "ξ, without the interference")
        if all(point.cross_sections for point in points):
            yield _scalar(name, points, "cross_section", "σ × BR, in fb")
        yield _terms(name, points)


def _channel(name: str, channel: str, found: ChannelResults, signal: str) -> TextTable:
    def cells(kind: str, result: Reach) -> dict[str, str]:
        reach = {f"σ for Z = {z}, {kind} [fb]": number(x) for z, x in result.reach.items()}
        return {
            f"Z, {kind}": _significance(result.significance, result.significance_error),
            **reach,
        }

    at = next(iter(found.counting))
    columns = {
        f"{float(size):.0%} syst.": {"s": number(count.signal), "b": number(count.background)}
        | cells("counted", count)
        | cells("profiled", count.profiled)
        for size, count in found.counting[at].items()
    }
    columns["Full model"] = cells("profiled", found.likelihood[at])
    caption = (
        f"{signal} in {channel} with {name}, at {at} fb⁻¹; its AUC is {found.auc:.3f} ± "
        f"{found.auc_error:.3f}. Counting is at the best cut, with that uncertainty on the "
        "background. The profiled values beside it have that one, and the simulation's statistics."
    )
    return by_columns(f"channel_{name}_{channel}", caption, channel, columns)


def _hhat(name: str, found: HhatResults) -> TextTable:
    rows = [["AUC against the SM", f"{found.auc:.3f} ± {found.auc_error:.3f}"]]
    for key, limit in found.limits.items():
        rows.append([f"95% limit, {data_set_label(key)}", describe_cls(limit, key)])
    if found.p_value is not None:
        rows.append(["Goodness of fit, p", f"{found.p_value:.2g}"])
    if rate := found.rate:
        for power, (term, published) in enumerate(
            zip(("linear", "quadratic"), HHAT_RATE, strict=True), 1
        ):
            value, error = (x * HHAT_STEP**power / rate["standard"][0] for x in rate[term])
            label = f"σ/σ(SM) at Ĥ = {HHAT_STEP}, {term} term"
            rows.append([label, f"{value:.3f} ± {error:.3f} (Englert et al., 14 TeV: {published})"])
    caption = f"Ĥ with {name}. Limits are by CLs, with the band of 68% of SM experiments."
    return TextTable(f"hhat_{name}", caption, ["Ĥ", ""], rows)


def _hhat_scan(name: str, found: HhatResults) -> TextTable:
    errors = found.significance_errors
    curves = {
        f"{_METHODS[method]}, {at} fb⁻¹": [
            _significance(*pair)
            for pair in itertools.zip_longest(values, errors.get(at, {}).get(method, ()))
        ]
        for at, methods in found.significance.items()
        for method, values in methods.items()
    }
    for method, needed in found.luminosity_for_evidence.items():
        curves[f"fb⁻¹ for 3σ, {method}"] = list(map(number, needed))
    rows = [[f"{x:g}", *y] for x, *y in zip(found.values, *curves.values(), strict=True)]
    caption = f"The significance of Ĥ with {name}. Counting has no systematic uncertainty."
    return TextTable(f"hhat_scan_{name}", caption, ["Ĥ", *curves], rows)


def _benchmark(name: str, rows: list[ScalarBenchmark]) -> TextTable:
    at = max(rows[0].significance, key=float)
    columns: dict[str, dict[str, str]] = {}
    for row in rows:
        for method, value in row.significance[at].items():
            column = columns.setdefault(f"{row.channel}, {method}", {})
            error = row.significance_errors.get(at, {}).get(method)
            column[f"{row.mass:g}"] = _significance(value, error)
    caption = (
        f"The significance of the CP-even benchmark with {name}, at {at} fb⁻¹. Counting is "
        "s/√(s+b) at the best cut, with no systematic uncertainty."
    )
    return by_columns(f"scalar_benchmark_{name}", caption, f"Z, {at} fb⁻¹; M [GeV]", columns)


def _by_place(points: list[ScalarPoint]) -> dict[str, ScalarPoint]:
    ordered = sorted(points, key=lambda point: (point.parity, point.width, point.mass))
    return {f"{p.parity}, {100 * p.width:g}%, {p.mass:g}": p for p in ordered}


def _scalar(name: str, points: list[ScalarPoint], quantity: str, symbol: str) -> TextTable:
    def cell(point: ScalarPoint, key: str) -> str:
        if not (found := point.limits[key]):
            return describe_cls(None, key)
        coupling = getattr(found, "coupling" if quantity == "cross_section" else quantity)
        quoted = coupling.observed if key == OBSERVED else coupling.median
        mark = " *" if (quoted or 0) > point.largest_coupling else ""
        return describe_cls(getattr(found, quantity), key) + mark

    keys = list(points[0].limits)
    rows = [
        [place, *(cell(point, key) for key in keys)] for place, point in _by_place(points).items()
    ]
    caption = (
        f"95% CLs limits on {symbol}, with {name}, and the band of 68% of SM experiments. A star "
        "marks one whose width to tops exceeds the total, so that it excludes nothing physical."
    )
    header = [f"Limit on {symbol}; CP, Γ/M, M [GeV]", *map(data_set_label, keys)]
    return TextTable(f"scalar_{quantity}_{name}", caption, header, rows)


def _terms(name: str, points: list[ScalarPoint]) -> TextTable:
    columns: dict[str, dict[str, str]] = {}
    for place, point in _by_place(points).items():
        rates = (point.cross_sections or {}).items()
        cells = {f"{term.capitalize()} [fb]": "{:.3f} ± {:.3f}".format(*x) for term, x in rates}
        cells["Largest ξ"] = number(point.largest_coupling)
        cells["Effective events"] = number(point.effective_events)
        for label, cell in cells.items():
            columns.setdefault(label, {})[place] = cell
    caption = "The two terms of the four-top cross section at ξ = 1, with the K-factor."
    return by_columns(f"scalar_terms_{name}", caption, "CP, Γ/M, M [GeV]", columns)


def _two_higgs(name: str, exclusions: list[Exclusion]) -> TextTable:
    keys = list(exclusions[0].excluded_below)
    rows = [
        [
            f"{_SCALARS[row.scalars]}, {row.mass:g}",
            "{:g} to {:g}".format(*row.tested) if row.tested else "none",
            *(describe_cls(row.excluded_below[key], key, is_lower=True) for key in keys),
        ]
        for row in exclusions
    ]
    caption = (
        f"The type II 2HDM with {name}: tan β is excluded at 95% CL from the lowest value tested "
        "up to these, with the band of 68% of SM experiments. The scan stops where the sample "
        "lacks the width or the events, and a limit at its end may lie beyond."
    )
    header = ["Excluded tan β; M [GeV]", "Tested", *map(data_set_label, keys)]
    return TextTable(f"two_higgs_{name}", caption, header, rows)
