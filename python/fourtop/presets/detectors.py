"""Delphes cards: ours, which change its stock CMS card, or the user's."""

import re
from pathlib import Path

_CARDS = Path(__file__).parent / "detector_cards"
CALIBRATED = "run2"
OWN_DETECTORS = {
    "cms": ["cms.tcl"],
    "flat-btag": ["cms.tcl", "flat-btag.tcl"],
    CALIBRATED: ["cms.tcl", "run2.tcl"],
}
EXTRA_BOTTOM_FACTOR = 1.7
"""By which the calibrated detector scales the events with two extra b quarks, as CMS does."""
TIGHT_ISOLATION_BELOW, TIGHT_PT_MIN = 0.3, 10.0
"""The calibrated detector stores loose leptons too. These cuts leave the tight ones."""

_OWN_OBJECT_CUTS = {
    "jet_pt_min": 18.0,
    "jet_eta_max": 12.0,
    "btag_bit": 0,
    "lepton_pt_min": 10.0,
    "lepton_eta_max": 2.5,
    "electron_isolation_max": 0.12,
    "muon_isolation_max": 0.25,
}
_CALIBRATED_CUTS = {key: value for key, value in _OWN_OBJECT_CUTS.items() if key != "btag_bit"} | {
    "lepton_pt_min": 5.0,
    "electron_isolation_max": 0.4,
    "muon_isolation_max": 0.4,
}
_SOURCED_CARD = re.compile(r"^\s*source\s+\"?([^\s\"]+)", re.MULTILINE)


def complete_for(detector: str | Path) -> dict[str, float]:
    """The loosest cuts for which the card keeps every object, where we know them."""
    if detector == CALIBRATED:
        return _CALIBRATED_CUTS
    return _OWN_OBJECT_CUTS if detector in OWN_DETECTORS else {}


def detector_cards(detector: str | Path, stock_cards: Path) -> list[Path]:
    """In the order in which Delphes reads them. One that is not there may be among Delphes' own."""
    if isinstance(detector, Path):
        stock = (card for card in stock_cards.rglob("*.tcl") if card.name == detector.name)
        found = detector if detector.exists() else next(stock, detector)
        return [found.absolute(), _CARDS / "slim.tcl"]
    own = [_CARDS / name for name in (*OWN_DETECTORS[detector], "slim.tcl")]
    return [stock_cards / "delphes_card_CMS.tcl", *own]


def with_sourced_cards(card: Path) -> list[Path]:
    """Delphes looks for all of them beside the first."""
    files = [card]
    for file in files:
        names = _SOURCED_CARD.findall(file.read_text(errors="replace"))
        files += [path for name in names if (path := card.parent / name) not in files]
    return files
