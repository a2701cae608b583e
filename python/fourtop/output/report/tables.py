"""results.json as tables of text, for the terminal, the page and LaTeX."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fourtop.storage import layout

Json = dict[str, Any]
Intervals = list[list[float | None]] | None

METHODS = {
    "likelihood": "Likelihood",
    "wilks": "Wilks' thresholds",
    "profiled": "Others profiled",
    "linear": "Linear only",
    "four_tops_alone": "Four tops alone",
    "paper": "Paper's χ²",
}
_ERRORS = "Errors are those of the simulation's statistics."
ERROR_ROW = "  simulation error"
_COUPLINGS = {"a_t": "a_t", "b_t": "b_t", "kappa_t": "κ_t", "f_CP": "f_CP"}


@dataclass(frozen=True)
class Table:
    name: str  # of its file
    caption: str
    header: list[str]
    rows: list[list[str]]  # a cell may have several lines


def describe_limit(intervals: Intervals, refusal: str | None = None) -> str:
    if intervals is None:
        return f"refused: {refusal}" if refusal else "refused"
    if intervals == [[None, None]]:
        return "no limit"
    ends = (["no limit" if end is None else digits(end) for end in pair] for pair in intervals)
    return "\n".join(f"[{low}, {high}]" for low, high in ends) or "none allowed"


def digits(value: float) -> str:
    return f"{value:#.3g}".removesuffix(".") if abs(value) >= 0.01 else f"{value + 0:.3f}"


def with_error(value: str, error: float | None) -> str:
    """To the same decimal place as the value."""
    return f"{value} ± {error:.{len(value.partition('.')[2])}f}" if error else value


def _significance(found: Json, at: str) -> str:
    value, error = found["significance"][at], found["significance_errors"].get(at)
    return "refused" if value is None else with_error(f"{value:.2f}", error)


def _with_errors(label: str, text: str, errors: Intervals) -> dict[str, str]:
    """A row for the limit, and one for the errors of its ends."""
    if not any(error for pair in errors or () for error in pair):
        return {label: text}
    ends = (
        ", ".join("" if e is None else f"{e:#.2g}".removesuffix(".") for e in pair)
        for pair in errors or ()
    )
    return {label: text, f"{label}{ERROR_ROW}": "\n".join(f"± {pair.strip(', ')}" for pair in ends)}


def _limits(found: Json, at: str, unit: str = "") -> dict[str, str]:
    errors = found["limit_errors"].get(at, {})
    rows: dict[str, str] = {}
    for name, ends in found["limits"][at].items():
        text = describe_limit(ends, found["refusals"][at].get(name))
        rows |= _with_errors(name + unit, text, errors.get(name))
    return rows


def _couplings(found: Json, at: str) -> dict[str, str]:
    errors = found["yukawa_errors"].get(at, {})
    rows: dict[str, str] = {}
    for name, ends in found["yukawa"].get(at, {}).items():
        rows |= _with_errors(_COUPLINGS[name], describe_limit(ends), errors.get(name))
    return rows


def by_columns(name: str, caption: str, corner: str, columns: dict[str, dict[str, str]]) -> Table:
    labels = dict.fromkeys(label for column in columns.values() for label in column)
    rows = [
        [shown, *(column.get(key, "") for column in columns.values())]
        for label in labels
        for key, shown in ((label, label), (label + ERROR_ROW, ERROR_ROW))
        if key in labels and not label.endswith(ERROR_ROW)
    ]
    return Table(name, caption, [corner, *columns], rows)


def _first_luminosity(results: Json) -> str:
    return f"{results['settings']['luminosities'][0]:g} fb⁻¹"


def yields(results: Json) -> Table:
    regions = next(iter(results["samples"].values()))["yields"]
    rows = [
        [
            f"{name} ({sample['role']})",
            *(f"{events:.1f}" for events in sample["yields"].values()),
            f"{results['yields'][name]:.1f} ± {sample['yield_error']:.1f}",
        ]
        for name, sample in results["samples"].items()
    ]
    for name, own in results["templates"].items():
        counts = (*own["yields"].values(), results["yields"][name])
        rows.append([f"{name} (template)", *(f"{events:.1f}" for events in counts)])
    caption = (
        "Expected events, with the simulation's error. A sample with weights stands at the point "
        "where it was generated."
    )
    return Table(
        "yields", caption, [f"Events at {_first_luminosity(results)}", *regions, "All"], rows
    )


def cutflow(results: Json) -> Table:
    columns = {
        name: {
            f"{row['region']}: {row['cut']}": f"{row['yield']:,.1f} ({row['events']:,})"
            for row in sample["cutflow"]
        }
        for name, sample in results["samples"].items()
    }
    caption = (
        f"Expected events at {_first_luminosity(results)} after each cut, and raw ones. Of a "
        "filtered sample, the early rows count only what its files hold."
    )
    return by_columns("cutflow", caption, "Cut", columns)


def comparison(results: Json, run: Path) -> Table:
    taggers, columns = results["taggers"], {}
    best = max(taggers, key=lambda name: taggers[name]["auc"])
    for name, tagger in taggers.items():
        at, times = next(iter(tagger["significance"])), run / layout.times_file(name)
        column = {"AUC": f"{tagger['auc']:.3f} ± {tagger['auc_error']:.3f}"}
        if best in tagger["auc_differences"]:
            column[f"AUC less {best}'s"] = "{:+.3f} ± {:.3f}".format(
                *tagger["auc_differences"][best]
            )
        elif len(taggers) > 1:
            column[f"AUC less {best}'s"] = ""
        if tagger["training_auc"]:
            column["AUC in training"] = f"{tagger['training_auc']:.3f}"
        column |= {"Z": _significance(tagger, at), **_limits(tagger, at)}
        column["Parameters"] = f"{tagger['parameters']:,}"
        if times.exists():
            column["Training [s]"] = f"{json.loads(times.read_text())['seconds']:,.0f}"
        columns[name] = column
    caption = (
        f"Expected at {_first_luminosity(results)}; limits at 95% CL, in TeV⁻². The error of a "
        "difference is from resampling the same events for both taggers."
    )
    return by_columns("taggers", caption, "Tagger", columns)


def headline(name: str, tagger: Json) -> Iterator[Table]:
    """The expected results, and any observed ones."""
    for kind, found in (("Expected", tagger), ("Observed", tagger["observed"])):
        if found:
            columns = {f"{at} fb⁻¹": _headline_column(found, at) for at in found["significance"]}
            caption = f"{kind} with {name}. Limits are on one coefficient at a time. " + _ERRORS
            yield by_columns(f"{kind.lower()}_{name}", caption, kind, columns)


def _headline_column(found: Json, at: str) -> dict[str, str]:
    column = {}
    if fit := found["goodness_of_fit"].get(at):
        column["Events"] = f"{fit['events']:,.0f}"
        column["Expected by the SM"] = f"{fit['expected']:,.1f}"
        deviance = f"{fit['deviance']:.1f} / {fit['degrees_of_freedom']}"
        column["Goodness of fit"] = f"{deviance}, p = {fit['p_value']:.2g}"
    column["Z, profiled"] = _significance(found, at)
    for label, key in (("s/√(s+b), no syst.", "s_over_sqrt_s_plus_b"), ("Z, no syst.", "asimov")):
        if "counting" in found:
            value, error = (found["counting"][at].get(name) for name in (key, f"{key}_error"))
            column[label] = "undefined" if value is None else with_error(f"{value:.2f}", error)
    if strength := found["signal_strength"].get(at):
        value, (low, high) = strength["value"], strength["interval"]
        above = "no limit" if high is None else f"{high - value:.2f}"
        column["μ, 68%"] = f"{value:.2f} +{above} -{value - low:.2f}"
    return column | _limits(found, at, ", 95% [TeV⁻²]")


def details(name: str, tagger: Json) -> Iterator[Table]:
    for kind, found in (("expected", tagger), ("observed", tagger["observed"])):
        for at in found["fit"] if found else ():
            where, stem = f"{kind} with {name} at {at} fb⁻¹", f"{kind}_{name}_{at}"
            if found["limits"][at]:
                yield _methods(f"methods_{stem}", where, found, at, tagger["paper_threshold"])
            if found["mass_cuts"]:
                columns = {f"{m} GeV": _limits(cut, at) for m, cut in found["mass_cuts"].items()}
                caption = f"95% limits if the operators act only below a mass, {where}."
                yield by_columns(
                    f"mass_{stem}", caption, "TeV⁻²", columns | {"No cut": _limits(found, at)}
                )
            if bands := found["bands"].get(at):
                yield _bands(f"bands_{stem}", where, bands)
            if at == next(iter(found["fit"])):
                yield _nuisances(f"nuisances_{stem}", where, found["fit"][at])
    if tagger["coverage"]:
        yield _coverage(name, tagger)
    yield _bins(name, tagger["bins"])


def _methods(name: str, where: str, found: Json, at: str, threshold: float | None) -> Table:
    columns = {
        METHODS[method]: _limits(content, at) | _couplings(content, at)
        for method, content in ({"likelihood": found} | found["methods"]).items()
    }
    caption = f"95% limits by each method, {where}. Coefficients are in TeV⁻²."
    if "wilks" in found["methods"]:
        caption += " Toys set the thresholds, except for Wilks' and Others profiled. " + _ERRORS
    if "paper" in found["methods"]:
        caption += (
            f" The paper's χ², on scores above {threshold:g}, counts each event ten times, and is "
            "for comparison only."
        )
    return by_columns(name, caption, "", columns)


def _nuisances(name: str, where: str, fit: Json) -> Table:
    rows = [
        [
            row["name"],
            f"{row['pull']:z.2f} ± {row['error']:.2f}",
            *(f"{x:+z.3f}" for x in row["impact"]),
        ]
        for row in fit["nuisances"]
    ]
    rows.append(
        ["simulation statistics", "", *(f"{sign}{fit['simulation_impact']:.3f}" for sign in "±∓")]
    )
    caption = f"Nuisances in the fit of μ, {where}, and its change when each moves by its error."
    return Table(name, caption, ["Nuisance", "Pull", "Δμ, up", "Δμ, down"], rows)


def _bands(name: str, where: str, bands: Json) -> Table:
    rows = [
        [coefficient, *(describe_limit([list(pair)]) for pair in zip(*ends.values(), strict=True))]
        for coefficient, ends in bands.items()
    ]
    caption = (
        f"The outermost ends of the 95% limits in SM experiments, {where}. Each end is tighter "
        "than these in 2%, 16%, 50%, 84% and 98% of them."
    )
    return Table(name, caption, ["TeV⁻²", "-2σ", "-1σ", "Median", "+1σ", "+2σ"], rows)


def _coverage(name: str, tagger: Json) -> Table:
    sets = {"": tagger} | {f", {METHODS[m].lower()}": x for m, x in tagger["methods"].items()}
    sets |= {f", below {mass} GeV": found for mass, found in tagger["mass_cuts"].items()}
    rows = [
        [
            f"{_COUPLINGS.get(parameter, parameter)} = {digits(point['value'])}{method}",
            *(f"{point[key]:.1%} ± {point['error']:.1%}" for key in ("share", "wilks_share")),
        ]
        for method, found in sets.items()
        for parameter, points in found["coverage"].items()
        for point in points
    ]
    caption = f"The share of toys whose 95% set has the true value, at {name}'s first luminosity."
    header = ["True value", "Coverage", "With Wilks' threshold"]
    return Table(f"coverage_{name}", caption, header, rows)


def _bins(name: str, bins: list[Json]) -> Table:
    def extent(low: float, high: float | None) -> str:
        return f"above {low:.4g}" if high is None else f"{low:.4g} to {high:.4g}"

    axis = "ht" if "ht" in bins[0] else "axis"
    rows = [
        [
            ", ".join([str(index), *([row["channel"]] if "channel" in row else [])]),
            extent(*row["score"]),
            extent(*row[axis]),
            f"{row['signal']:.2f}",
            f"{row['background']:.2f} ± {row['background_error']:.2f}",
        ]
        for index, row in enumerate(bins)
    ]
    header = [
        "Bin",
        "Score",
        "H_T [GeV]" if axis == "ht" else "Learned axis",
        "Signal",
        "Background",
    ]
    return Table(
        f"bins_{name}", f"The bins of {name} before the fit, at the first luminosity.", header, rows
    )
