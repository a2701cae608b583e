"""The tables of the yields, the signal and the coefficients."""

import json
from collections.abc import Iterator
from pathlib import Path

from fourtop.output import units
from fourtop.output.report.text import (
    ERROR_ROW,
    TextTable,
    by_columns,
    data_set_label,
    describe_cls,
    describe_limit,
    digits,
    number,
    with_error,
)
from fourtop.results.records import Bands, Interval, Intervals, LimitSet, StrengthFit
from fourtop.results.whole import Measured, Results, TaggerResults
from fourtop.storage import layout

METHODS = {
    "likelihood": "Likelihood",
    "wilks": "Wilks' thresholds",
    "profiled": "Others profiled",
    "linear": "Linear only",
    "four_tops_alone": "Signal alone",
    "paper": "Paper's χ²",
}
_ERRORS = "Errors are those of the simulation's statistics."
_COUPLINGS = {"kappa_t": "κ_t"}
_QUANTITIES = {"score": "Score", "ht": "H_T [GeV]", "axis": "Learned axis"}
_QUANTITIES |= {"n_jets": "Jets", "n_b_jets": "b jets", "n_leptons": "Leptons", "charge": "Charge"}
_COUNTS = "n_jets", "n_b_jets", "n_leptons", "charge"


def _significance(found: Measured, at: str) -> str:
    value, error = found.significance[at], found.significance_errors.get(at)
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


def _with_unit(results: Results, coefficient: str, about: str = "") -> str:
    unit = units.as_text(results.coefficients[coefficient].unit)
    return f"{coefficient}{about} [{unit}]" if unit else coefficient + about


def _limits(results: Results, found: LimitSet, at: str, about: str = "") -> dict[str, str]:
    errors, rows = found.limit_errors.get(at, {}), {}
    for name, ends in found.limits[at].items():
        text = describe_limit(ends, found.refusals[at].get(name))
        rows.update(_with_errors(_with_unit(results, name, about), text, errors.get(name)))
    return rows


def _couplings(found: LimitSet, at: str) -> dict[str, str]:
    errors, rows = found.yukawa_errors.get(at, {}), {}
    for name, ends in found.yukawa.get(at, {}).items():
        rows.update(
            _with_errors(_COUPLINGS.get(name, name), describe_limit(ends), errors.get(name))
        )
    return rows


def yields(results: Results) -> TextTable:
    controls = results.control_regions
    regions = [name for name in next(iter(results.samples.values())).yields if name not in controls]

    def row(label: str, own: dict[str, float], total: str) -> list[str]:
        return [
            label,
            *(f"{own[n]:.1f}" for n in regions),
            total,
            *(f"{own[n]:.1f}" for n in controls),
        ]

    rows = [
        row(f"{s.label} ({s.role})", s.yields, f"{results.yields[name]:.1f} ± {s.yield_error:.1f}")
        for name, s in results.samples.items()
    ]
    for name, own in results.templates.items():
        rows.append(row(f"{name} (template)", own.yields, f"{results.yields[name]:.1f}"))
    caption = (
        "Expected events, with the simulation's error in all signal regions. Signals and "
        "backgrounds stand at the SM point, and any other sample where it was generated."
    )
    header = [*regions, "All", *(f"{name} (control)" for name in controls)]
    return TextTable("yields", caption, [f"Events at {results.luminosity:g} fb⁻¹", *header], rows)


def cutflow(results: Results) -> TextTable:
    columns = {
        name if sample.label == name else f"{sample.label} ({name})": {
            f"{row.region}: {row.cut}": f"{row.yield_:,.1f} ({row.events:,})"
            for row in sample.cutflow
        }
        for name, sample in results.samples.items()
    }
    caption = (
        f"Expected events at {results.luminosity:g} fb⁻¹ after each cut, and raw ones, of each "
        "sample as it was generated. If it was filtered, the early rows count what is left."
    )
    return by_columns("cutflow", caption, "Cut", columns)


def comparison(results: Results, run: Path, has_limits: bool = True) -> TextTable:
    taggers, columns = results.taggers, {}
    best = max(taggers, key=lambda name: taggers[name].auc or 0)
    for name, tagger in taggers.items():
        at, times = next(iter(tagger.significance)), run / layout.times_file(name)
        column = {} if tagger.auc is None else {"AUC": f"{tagger.auc:.3f} ± {tagger.auc_error:.3f}"}
        if len(taggers) > 1:
            difference = tagger.auc_differences.get(best)
            column[f"AUC less {best}'s"] = (
                "{:+.3f} ± {:.3f}".format(*difference) if difference else ""
            )
        if tagger.training_auc:
            column["AUC in training"] = f"{tagger.training_auc:.3f}"
        column |= {"Z": _significance(tagger, at)} | (
            _limits(results, tagger, at) if has_limits else {}
        )
        if tagger.parameters is not None:
            column["Parameters"] = f"{tagger.parameters:,}"
        if times.exists():
            column["Training [s]"] = f"{json.loads(times.read_text())['seconds']:,.0f}"
        columns[name] = column
    caption = (
        f"Expected for {results.signal.label} at {results.luminosity:g} fb⁻¹; limits at 95% CL."
    )
    if len(taggers) > 1:
        caption += " The error of a difference is from resampling the same events for both taggers."
    return by_columns("taggers", caption, "Tagger", columns)


def headline(results: Results, name: str) -> Iterator[TextTable]:
    """The expected results, and any observed ones."""
    for kind, found in results.taggers[name].by_kind.items():
        columns = {f"{at} fb⁻¹": _headline_column(results, found, at) for at in found.significance}
        caption = (
            f"{kind.capitalize()} for {results.signal.label}, with {name}. Limits are on one "
            f"coefficient at a time. {_ERRORS}"
        )
        yield by_columns(
            f"{kind}_{name}", caption, f"{kind.capitalize()}, {results.signal.label}", columns
        )


def _headline_column(results: Results, found: Measured, at: str) -> dict[str, str]:
    column = {}
    if fit := found.goodness_of_fit.get(at):
        column["Events"] = f"{fit.events:,.0f}"
        column["Expected by the SM"] = f"{fit.expected:,.1f}"
        deviance = f"{fit.deviance:.1f} / {fit.degrees_of_freedom}"
        column["Goodness of fit"] = f"{deviance}, p = {fit.p_value:.2g}"
    column["Z, profiled"] = _significance(found, at)
    if isinstance(found, TaggerResults):
        count = found.counting[at]
        for label, value, error in (
            ("s/√(s+b), no syst.", count.s_over_sqrt_s_plus_b, count.s_over_sqrt_s_plus_b_error),
            ("Z, no syst.", count.asimov, count.asimov_error),
        ):
            column[label] = "undefined" if value is None else with_error(f"{value:.2f}", error)
    if strength := found.signal_strength.get(at):
        low, high = strength.interval
        above = "no limit" if high is None else f"{high - strength.value:.2f}"
        column["μ, 68%"] = f"{strength.value:.2f} +{above} -{strength.value - low:.2f}"
    for label, limits in (("μ", found.upper_limit), ("σ [fb]", found.cross_section_limit)):
        if limit := limits.get(at):
            text = with_error(number(limit.median, "no limit"), limit.error)
            column[f"95% limit on {label}"] = number(limit.observed, "no limit") if fit else text
    for sample, factor in found.fit[at].normalisations.items() if at in found.fit else ():
        column[f"Factor on {results.label(sample)}"] = f"{factor.value:.2f} ± {factor.error:.2f}"
    return column | _limits(results, found, at, ", 95%")


def details(results: Results, name: str) -> Iterator[TextTable]:
    tagger = results.taggers[name]
    if tagger.upper_limit:
        yield _upper_limits(name, tagger, results.signal.label)
    for kind, found in tagger.by_kind.items():
        for at, fit in found.fit.items():
            where, stem = f"{kind} with {name} at {at} fb⁻¹", f"{kind}_{name}_{at}"
            if found.limits[at]:
                columns = {
                    METHODS[method]: _limits(results, content, at) | _couplings(content, at)
                    for method, content in found.by_method.items()
                }
                caption = _about_methods(where, found, tagger.paper_threshold)
                yield by_columns(f"methods_{stem}", caption, "", columns)
            if found.mass_cuts:
                cuts = {f"{mass} GeV": cut for mass, cut in found.mass_cuts.items()} | {
                    "No cut": found
                }
                columns = {label: _limits(results, cut, at) for label, cut in cuts.items()}
                caption = f"95% limits if the operators act only below a mass, {where}."
                yield by_columns(f"mass_{stem}", caption, "", columns)
            if bands := found.bands.get(at):
                named = {_with_unit(results, key): own for key, own in bands.items()}
                yield _bands(f"bands_{stem}", where, named)
            if at == next(iter(found.fit)):
                yield _nuisances(f"nuisances_{stem}", where, fit)
    if tagger.coverage:
        yield _coverage(name, tagger)
    yield _bins(name, tagger, results.signal.label)


def _upper_limits(name: str, found: Measured, signal: str) -> TextTable:
    rows = [
        [
            data_set_label(key),
            describe_cls(limit, key),
            describe_cls(found.cross_section_limit[key], key),
        ]
        for key, limit in found.upper_limit.items()
    ]
    caption = (
        f"95% CLs upper limits on {signal}, with {name}. The expected ones, and their band of 68%, "
        "are for a world without it. That on σ has no uncertainty of the predicted rate."
    )
    return TextTable(f"upper_limits_{name}", caption, [signal, "μ", "σ [fb]"], rows)


def _about_methods(where: str, found: Measured, threshold: float | None) -> str:
    caption = f"95% limits by each method, {where}."
    if "wilks" in found.methods:
        caption += " Toys set the thresholds, except for Wilks' and Others profiled. " + _ERRORS
    if "paper" in found.methods:
        caption += (
            f" The paper's χ², on scores above {threshold:g}, counts each event ten times, and is "
            "for comparison only."
        )
    return caption


def _nuisances(name: str, where: str, fit: StrengthFit) -> TextTable:
    rows = [
        [row.name, f"{row.pull:z.2f} ± {row.error:.2f}", *(f"{x:+z.3f}" for x in row.impact)]
        for row in fit.nuisances
    ]
    rows.append(["simulation statistics", "", *(f"{s}{fit.simulation_impact:.3f}" for s in "±∓")])
    caption = f"Nuisances in the fit of μ, {where}, and its change when each moves by its error."
    if fit.normalisations:
        caption += " A free rate has the logarithm of its factor in place of a pull."
    return TextTable(name, caption, ["Nuisance", "Pull", "Δμ, up", "Δμ, down"], rows)


def _bands(name: str, where: str, bands: dict[str, Bands]) -> TextTable:
    rows = [
        [label, *(describe_limit([pair]) for pair in zip(ends.lower, ends.upper, strict=True))]
        for label, ends in bands.items()
    ]
    caption = (
        f"The outermost ends of the 95% limits in SM experiments, {where}. Each end is tighter "
        "than these in 2%, 16%, 50%, 84% and 98% of them."
    )
    return TextTable(name, caption, ["", "-2σ", "-1σ", "Median", "+1σ", "+2σ"], rows)


def _coverage(name: str, tagger: TaggerResults) -> TextTable:
    sets = {"": tagger} | {f", {METHODS[m].lower()}": x for m, x in tagger.methods.items()}
    sets |= {f", below {mass} GeV": found for mass, found in tagger.mass_cuts.items()}
    rows = [
        [
            f"{_COUPLINGS.get(parameter, parameter)} = {digits(point.value)}{method}",
            *(f"{share:.1%} ± {point.error:.1%}" for share in (point.share, point.wilks_share)),
        ]
        for method, found in sets.items()
        for parameter, points in found.coverage.items()
        for point in points
    ]
    caption = f"The share of toys whose 95% set has the true value, at {name}'s first luminosity."
    header = ["True value", "Coverage", "With Wilks' threshold"]
    return TextTable(f"coverage_{name}", caption, header, rows)


def _extent(quantity: str, ends: Interval | None) -> str:
    low, high = ends or (None, None)
    if high is None:
        return f"from {low:.4g}" if low or (low == 0 and quantity == "charge") else ""
    if quantity in _COUNTS and low is not None and high == int(high):
        return f"{low:g}" if high == low + 1 else f"{low:g} to {high - 1:g}"
    return f"below {high:.4g}" if low is None else f"{low:.4g} to {high:.4g}"


def _bins(name: str, tagger: TaggerResults, signal: str) -> TextTable:
    quantities = dict.fromkeys(quantity for row in tagger.bins for quantity in row.ranges)
    rows = [
        [
            ", ".join(filter(None, [str(index), row.region])),
            *(_extent(quantity, row.ranges.get(quantity)) for quantity in quantities),
            f"{row.signal:.2f}",
            f"{row.background:.2f} ± {row.background_error:.2f}",
        ]
        for index, row in enumerate(tagger.bins)
    ]
    header = [
        "Bin",
        *(_QUANTITIES.get(key, f"{key} [GeV]") for key in quantities),
        signal,
        "Background",
    ]
    caption = f"The bins of {name} before the fit, at the first luminosity."
    return TextTable(f"bins_{name}", caption, header, rows)
