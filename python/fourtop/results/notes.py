"""What a reader must know before quoting the numbers."""

from collections.abc import Iterator, Mapping

import numpy as np

from fourtop.config import Analysis, Thresholds
from fourtop.hypotheses.measurement import Measurement
from fourtop.hypotheses.smeft.experiment import determined_planes
from fourtop.inference.limits import planes
from fourtop.inference.systematics import scale_variations
from fourtop.presets.processes import named_like
from fourtop.selection.plausibility import standard_rates, upper_bound
from fourtop.selection.samples import SelectedSample
from fourtop.selection.variations import UNKNOWN_FLAVOUR
from fourtop.theory.coefficients import YUKAWA
from fourtop.theory.morphing import Morphing

_KNOWN_BACKGROUNDS = "ttW", "ttZ", "ttH", "ttVV", "tZ", "tWZ", "tH", "ttt", "VV"


def lacking_backgrounds(analysis: Analysis) -> list[str]:
    """Those that are known, and that no sample or template is named after."""
    named = filter(None, map(named_like, [*analysis.samples, *analysis.templates]))
    present = {process.name for process in named}
    return [name for name in _KNOWN_BACKGROUNDS if name not in present]


def notes(analysis: Analysis, samples: list[SelectedSample]) -> Iterator[str]:
    own = f"; from your templates, {', '.join(analysis.templates)}" if analysis.templates else ""
    lacking = ", ".join(lacking_backgrounds(analysis))
    yield (
        f"Backgrounds: {', '.join(analysis.named('background'))}{own}. "
        + f"None is named {lacking}. " * bool(lacking)
        + "Non-prompt and charge-flip leptons are not simulated."
    )
    luminosity = analysis.luminosities[0]
    for selected in samples:
        yield from (f"{selected.name}: {note}." for note in selected.notes)
        if not len(selected.events):
            yield (
                f"{selected.name}: no event is selected, so the fit leaves it out. At 95% CL it "
                f"has fewer than {luminosity * upper_bound(selected):.2g} at {luminosity:g} fb⁻¹."
            )
    if analysis.data and analysis.data.files and analysis.data.blind:
        yield "The data are blind, and were not read. For observed results, set data.blind = false."
    if set(YUKAWA) & set(analysis.coefficients):
        scaled = " and ".join(["four tops", *analysis.tth_samples])
        yield (
            f"The ctH limits come from {scaled}. Rates do not measure the sign of "
            "the Yukawa coupling, so ctHRe is mirrored about 16.4."
        )
    for name, sample in analysis.samples.items():
        defaults = {
            cut: value
            for cut, value in Thresholds()
            if value is not None and cut not in sample.filter_bounds
        }
        if sample.filter_efficiency < 1 and (loosened := analysis.selection.looser_than(defaults)):
            yield (
                f"{name} was filtered, and its `filter` does not say whether it is complete for "
                f"your {', '.join(loosened)}. If it is not, its yield is too low."
            )
    used = analysis.hypotheses + ["morphing"] * bool(analysis.coefficients)
    for weighted in (sample for sample in samples if sample.role in used):
        yield from _morphing_mismatch(analysis, weighted, samples)
    if analysis.hypotheses and analysis.data and analysis.data.counts:
        yield "Limits on Ĥ and the scalar are only expected ones: their bins need data.files."


def fit_notes(taggers: Mapping[str, Measurement]) -> Iterator[str]:
    for name, measured in taggers.items():
        places = [
            f"at {outcome.luminosity:g} fb⁻¹ Z would be {short.significance_without:.1f} without "
            f"them, and {short.events_factor:,} times the events would give 90% of that"
            for outcome in measured.expected
            if (short := outcome.shortage) and short.events_factor
        ]
        if places:
            lead = f"With {name}, the simulation's statistics are the largest uncertainty"
            yield f"{lead}: {'; '.join(places)}."
        if measured.observed and not measured.observed.strength.fits:
            found = measured.observed.strength.goodness
            yield (
                f"With {name}, the SM with any four-top rate does not fit the data, which have "
                f"{found.events:,.0f} events where it expects {found.expected:,.1f} (p = "
                f"{found.p_value:.1g}). A model that does not fit gives no result. Check "
                "data.luminosity, the data and the cross sections."
            )


def omissions(analysis: Analysis, samples: list[SelectedSample]) -> Iterator[str]:
    """What this analysis leaves out."""
    yield (
        "There are no uncertainties of lepton efficiencies, jet resolution, pile-up, PDFs or the "
        "parton shower, unless your own variations have them."
    )
    unvaried = [n for n, s in analysis.samples.items() if not scale_variations(s.scale_weights)]
    if unvaried and analysis.systematics.scales:
        yield f"Without scale weights, no scale changes the shape of {', '.join(unvaried)}."
    if unknown := [s.name for s in samples if np.any(s.jet_flavours == UNKNOWN_FLAVOUR)]:
        yield f"Without Jet.Flavor, every tagged jet of {', '.join(unknown)} varies as a b jet."
    if analysis.named("hhat"):
        yield "Ĥ changes four tops and the ttH rate, and nothing else."
    if analysis.named("scalar"):
        yield (
            "The scalar changes only four tops: there is no tWS or tqS production, no gg → S → tt, "
            "and no charged Higgs boson. Its K-factor and its uncertainty are the SM four tops'."
        )
    if not analysis.coefficients:
        return
    morphing = next(sample for sample in samples if sample.role == "morphing")
    yield "The operators change four tops and, for the Yukawa ones, the ttH rate; nothing else."
    yield "A linear limit is open where the rate of four tops or ttH would first become negative."
    if not np.isfinite(morphing.four_top_mass).all():
        yield f"{morphing.name} lacks the generated tops, so there are no cuts on their mass."
    if not Morphing(analysis.samples[morphing.name].weights).determines(analysis.coefficients):
        yield (
            f"The points of {morphing.name} do not let all coefficients vary together. Profiled "
            "limits free only the others of the same kind, contact or Yukawa, where they can."
        )
    determined = determined_planes(analysis)
    if lacking := [" with ".join(p) for p in planes(analysis.coefficients) if p not in determined]:
        yield f"Its points give no contour of {'; '.join(lacking)}."


def _morphing_mismatch(
    analysis: Analysis, sample: SelectedSample, samples: list[SelectedSample]
) -> Iterator[str]:
    morphed, signal, error = standard_rates(analysis, sample, samples)
    # A scalar's sample has a higher scale, and so a lower SM rate.
    tolerance = 0.4 if sample.role == "scalar" else 0.1
    if abs(morphed - signal) > max(4 * error, tolerance * signal):
        yield (
            f"At its SM point, {sample.name} has {morphed / signal:.3g} times the "
            "signal's yield. Check its normalisation: the limits depend on it."
        )
