"""How Pythia must shower a Les Houches file, which follows from the generator that wrote it."""

from fourtop.errors import DataError
from fourtop.presets.values import CardValue
from fourtop.simulation.cards import MATCHING_MARGIN, matching_settings, run_card_value
from fourtop.simulation.les_houches import LesHouchesFile

# The counterterms of MC@NLO assume this shower. The values are those of MadGraph 3.5's own script.
_BOTH_SHOWERS: dict[str, CardValue] = {
    "pTmaxMatch": 1,
    "pTmaxFudge": 1.0,
    "alphaSvalue": 0.118,
    "alphaSorder": 1,
    "alphaEMorder": 0,
    "alphaSuseCMW": False,
}
_MC_AT_NLO: dict[str, CardValue] = {
    **{f"{kind}Shower:{k}": v for kind in ("Time", "Space") for k, v in _BOTH_SHOWERS.items()},
    "TimeShower:dampenBeamRecoil": False,
    "TimeShower:globalRecoil": True,
    "TimeShower:nMaxGlobalRecoil": 1,
    "TimeShower:globalRecoilMode": 2,
    "TimeShower:nMaxGlobalBranch": 1,
    "TimeShower:nPartonsInBorn": -1,
    "TimeShower:limitPTmaxGlobal": True,
    "TimeShower:weightGluonToQuark": 1,
    "TimeShower:MEextended": False,
    "TimeShower:MEafterFirst": False,
    "SpaceShower:rapidityOrder": False,
    "SpaceShower:MEcorrections": False,
}
# The shower starts at the kinematic limit, and an emission harder than POWHEG's own is vetoed.
_POWHEG: dict[str, CardValue] = {
    "SpaceShower:pTmaxMatch": 2,
    "TimeShower:pTmaxMatch": 2,
    "POWHEG:veto": 1,
    "POWHEG:vetoCount": 100,
    "POWHEG:pTdef": 1,
}
_ADVICE = "shower it yourself, and give `hepmc`"


def _value(header: str, key: str) -> str:
    return (run_card_value(header, key) or "").strip("'\"").upper()


def _number(header: str, key: str) -> float:
    try:
        return float(_value(header, key).replace("D", "E") or 0)
    except ValueError:
        raise DataError(f"its run card has no number for {key}") from None


def jet_flavours(header: str) -> int:
    return int(_number(header, "maxjetflavor")) or 4


def settings_for(file: LesHouchesFile, matching_scale: float | None) -> dict[str, CardValue]:
    """Raises DataError with the cause, for a file that we cannot shower rightly."""
    header = file.header
    shower, merging = _value(header, "parton_shower"), _number(header, "ickkw")
    is_matched = merging == 1 and not shower
    if matching_scale and not is_matched:
        raise DataError("was not made for MLM matching; remove `matching_scale`")
    if shower and shower != "PYTHIA8":
        raise DataError(f"its NLO events were made for {shower:.20}, not PYTHIA8; {_ADVICE}")
    if merging and not is_matched:
        raise DataError(f"needs the merging of ickkw = {merging:g}, such as FxFx; {_ADVICE}")
    if _number(header, "ktdurham") > 0 or _number(header, "ptlund") > 0:
        raise DataError(f"needs CKKW-L merging; {_ADVICE}")
    if shower:
        return _MC_AT_NLO
    if not is_matched:
        return _POWHEG if "POWHEG" in header else {}
    cut = _number(header, "xqcut")
    scale = matching_scale or MATCHING_MARGIN * cut
    if scale < cut or not cut:
        raise DataError(f"has xqcut = {cut:g}, which must be from above 0 to `matching_scale`")
    jets = file.most_partons - file.fewest_partons or file.most_partons
    return matching_settings(scale, {"jets": int(jets), "flavours": jet_flavours(header)})
