"""What a reader must know before quoting the numbers."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from fourtop.config import Analysis, Thresholds
from fourtop.config.responses import varied_by
from fourtop.hypotheses.interface import Evidence
from fourtop.hypotheses.known import Findings, hypotheses_of
from fourtop.inference.measurement import Measurement
from fourtop.inference.systematics import scale_variations
from fourtop.presets.processes import K_FACTOR_ENERGY, MISTAKES, USUAL_BACKGROUNDS
from fourtop.selection.plausibility import standard_rates, upper_bound
from fourtop.selection.samples import SelectedSample
from fourtop.selection.variations import UNKNOWN_FLAVOUR

_LOOSE_NORMALISATION = 1.0  # The error of a free one, relative to its value.


def lacking_backgrounds(analysis: Analysis, known: Iterable[str] = USUAL_BACKGROUNDS) -> list[str]:
    """Those that are known, and that no sample or template is, or is named after."""
    names = [*analysis.named("signal"), *analysis.named("background"), *analysis.templates]
    present = {process.name for process in filter(None, map(analysis.process_of, names))}
    return [name for name in known if name not in present]


def notes(
    analysis: Analysis, samples: list[SelectedSample], taggers: Mapping[str, Findings]
) -> Iterator[str]:
    own = f"; from your templates, {', '.join(analysis.templates)}" if analysis.templates else ""
    lacking = ", ".join(lacking_backgrounds(analysis))
    mistakes = " and ".join(MISTAKES[name] for name in lacking_backgrounds(analysis, MISTAKES))
    yield (
        f"Backgrounds: {', '.join(analysis.named('background'))}{own}."
        + f" None is named {lacking}." * bool(lacking)
        + f" {mistakes.capitalize()} leptons are not simulated." * bool(mistakes)
    )
    yield from _of_k_factors(analysis)
    if analysis.data and analysis.data.files and analysis.data.blind:
        yield "The data are blind, and were not read. For observed results, set data.blind = false."
    for sample in samples:
        yield from _of_sample(analysis, sample, samples)
    for hypothesis in hypotheses_of(analysis).values():
        yield from hypothesis.notes(analysis, samples)
    for name, findings in taggers.items():
        if analysis.tuning_of(name).scores:
            yield (
                f"{name}: its scores were made elsewhere. If their model was trained on the events "
                "that it scored, its AUC and its limits are too good, and fourtop cannot tell."
            )
        yield from _of_fit(analysis, name, findings.measurement)


def _of_k_factors(analysis: Analysis) -> Iterator[str]:
    energy = analysis.simulation.energy
    for name, sample in analysis.samples.items() if energy != K_FACTOR_ENERGY else ():
        process = analysis.process_of(name) if analysis.was_generated(name) else None
        if process and sample.k_factor == process.k_factor != 1:
            yield (
                f"{name} is simulated at {energy / 1000:g} TeV, but its K-factor of "
                f"{sample.k_factor:.3g} is for {K_FACTOR_ENERGY / 1000:g} TeV: "
                f"{process.k_factor_origin}. For another, set its `k_factor`."
            )


def _of_sample(
    analysis: Analysis, selected: SelectedSample, samples: list[SelectedSample]
) -> Iterator[str]:
    name, sample, luminosity = (
        selected.name,
        analysis.samples[selected.name],
        analysis.luminosities[0],
    )
    yield from (f"{name}: {note}." for note in selected.notes)
    if not len(selected.events):
        yield (
            f"{name}: no event is selected, so the fit leaves it out. At 95% CL it has fewer than "
            f"{luminosity * upper_bound(selected):.2g} at {luminosity:g} fb⁻¹."
        )
    defaults = {k: v for k, v in Thresholds() if v is not None and k not in sample.filter_bounds}
    if sample.filter_efficiency < 1 and (loosened := analysis.selection.looser_than(defaults)):
        yield (
            f"{name} was filtered, and its `filter` does not say whether it is complete for your "
            f"{', '.join(loosened)}. If it is not, its yield is too low."
        )
    if not sample.is_expected and (analysis.scanned or name not in analysis.weighted):
        morphed, own, error = standard_rates(analysis, selected, samples)
        # A scalar's sample has a higher scale, and so a lower SM rate.
        tolerance = 0.4 if sample.role == "scalar" else 0.1
        if own > 0 and abs(morphed - own) > max(4 * error, tolerance * own):
            yield (
                f"At its SM point, {name} has {morphed / own:.3g} times the yield of "
                f"{' and '.join(varied_by(analysis, name))}. Check its normalisation: the limits "
                "depend on it."
            )


def _of_fit(analysis: Analysis, name: str, measured: Measurement) -> Iterator[str]:
    places = [
        f"at {outcome.luminosity:g} fb⁻¹ Z would be {short.significance_without:.1f} without "
        f"them, and {short.events_factor:,} times the events would give 90% of that"
        for outcome in measured.expected
        if (short := outcome.shortage) and short.events_factor
    ]
    if places:
        lead = f"With {name}, the simulation's statistics are the largest uncertainty"
        yield f"{lead}: {'; '.join(places)}."

    templates, needed = measured.templates, analysis.fit.effective_background_min
    is_sparse = templates.background**2 < needed * templates.background_variance * (1 - 1e-6)
    if sparse := [measured.binning.bins[index].label() for index in np.flatnonzero(is_sparse)]:
        yield f"These bins have under {needed:g} effective background events: {'; '.join(sparse)}."
    for sample, factor in measured.expected[0].strength.fit.normalisations.items():
        if factor.error > _LOOSE_NORMALISATION * factor.value:
            yield f"With {name}, no bin fixes the free rate of {sample}; give it a control region."
    if measured.observed and not measured.observed.strength.fits:
        found = measured.observed.strength.goodness
        yield (
            f"With {name}, the SM with any rate of {analysis.signal_label} does not fit the data, "
            f"which have {found.events:,.0f} events where it expects {found.expected:,.1f} (p = "
            f"{found.p_value:.1g}). A model that does not fit gives no result. Check "
            "data.luminosity, the data and the cross sections."
        )


def omissions(evidence: Evidence) -> Iterator[str]:
    """What this analysis leaves out."""
    analysis, objects = evidence.analysis, evidence.analysis.systematics.objects.values()
    has = {
        "jet resolution": any(each.of == "jets" and each.smearing for each in objects),
        "lepton scales": any(each.of != "jets" and each.scale for each in objects),
    }
    lacking = ", ".join(["lepton efficiencies", *(name for name in has if not has[name])])
    yield (
        f"There are no uncertainties of {lacking}, pile-up, PDFs or the parton shower, unless your "
        "own variations have them."
    )
    unvaried = [n for n, s in analysis.samples.items() if not scale_variations(s.scale_weights)]
    if unvaried and analysis.systematics.scales:
        yield f"Without scale weights, no scale changes the shape of {', '.join(unvaried)}."
    if unknown := [s.name for s in evidence.selected if np.any(s.jet_flavours == UNKNOWN_FLAVOUR)]:
        yield f"Without Jet.Flavor, every tagged jet of {', '.join(unknown)} varies as a b jet."
    for hypothesis in hypotheses_of(analysis).values():
        yield from hypothesis.omissions(evidence)
