"""The variants of the events: nominal, with their objects varied, and the data."""

from pathlib import Path

from fourtop.config import Analysis
from fourtop.selection.samples import SelectedSample, load_data, load_samples
from fourtop.storage import layout

_SIGNS = 1, -1


def shifted_variants(analysis: Analysis) -> dict[str, list[str]]:
    """Up and down, for each variation of objects."""
    systematics = analysis.systematics
    return {
        name: [layout.shifted(name if name in systematics.objects else None, s) for s in _SIGNS]
        for name in systematics.all_objects
    }


def other_variants(analysis: Analysis) -> list[str]:
    """All but the nominal one."""
    shifted = [variant for pair in shifted_variants(analysis).values() for variant in pair]
    return shifted + [layout.DATA] * bool(analysis.data_files)


def load_variant(
    analysis: Analysis, run: Path, variant: str, has_control: bool
) -> list[SelectedSample]:
    """Taggers never see the events of the control regions."""
    if variant == layout.DATA:
        return [load_data(analysis, run / layout.DATA_EVENTS, has_control)]
    variations = {
        side: analysis.systematics.all_objects[name].compiled(sign)
        for name, pair in shifted_variants(analysis).items()
        for side, sign in zip(pair, _SIGNS, strict=True)
    }
    paths = {name: run / layout.events_file(name) for name in analysis.samples}
    return load_samples(analysis, paths, variations.get(variant), has_control)
