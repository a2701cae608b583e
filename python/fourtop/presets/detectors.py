"""Delphes cards: ours, which change its stock CMS card, or the user's."""

import re
from pathlib import Path

_CARDS = Path(__file__).parent / "detector_cards"
OWN_DETECTORS = {"cms": ["cms.tcl"], "flat-btag": ["cms.tcl", "flat-btag.tcl"]}

_OWN_OBJECT_CUTS = {
    "jet_pt_min": 18.0,
    "jet_eta_max": 12.0,
    "btag_bit": 0,
    "lepton_pt_min": 10.0,
    "lepton_eta_max": 2.5,
    "electron_isolation_max": 0.12,
    "muon_isolation_max": 0.25,
}
_SOURCED_CARD = re.compile(r"^\s*source\s+\"?([^\s\"]+)", re.MULTILINE)


def complete_for(detector: str | Path) -> dict[str, float]:
    """The loosest cuts for which the card keeps every object, where we know them."""
    return _OWN_OBJECT_CUTS if detector in OWN_DETECTORS else {}


def detector_cards(detector: str | Path, stock_cards: Path) -> list[Path]:
    """In the order in which Delphes reads them."""
    if isinstance(detector, Path):
        return [detector.absolute(), _CARDS / "slim.tcl"]
    own = [_CARDS / name for name in (*OWN_DETECTORS[detector], "slim.tcl")]
    return [stock_cards / "delphes_card_CMS.tcl", *own]


def with_sourced_cards(card: Path) -> list[Path]:
    """Delphes looks for all of them beside the first."""
    files = [card]
    for file in files:
        names = _SOURCED_CARD.findall(file.read_text(errors="replace"))
        files += [path for name in names if (path := card.parent / name) not in files]
    return files
