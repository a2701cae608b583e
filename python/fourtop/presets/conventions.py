"""How each SMEFT model names and normalises the operators of our coefficients."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from fourtop.theory.coefficients import COEFFICIENTS, Coefficient, Parameter
from fourtop.theory.param_card import ParamCard

TEV = 1000.0

_SMEFTSIM_BLOCKS = "SMEFT", "SMEFTCPV", "SMEFTFV"
_TOP_GROUP_BLOCKS = "DIM6", "DIM62F", "DIM64F", "DIM64F2L", "DIM64F4L", "FCNC"
_OUR_BLOCK = "FOURTOP"
# MadGraph may write names in lower case, and U35's operator of light quarks is cqq1 too.
_THIRD_GENERATION_CQQ1 = "SMEFT_44"


@dataclass(frozen=True)
class Convention:
    """Names are the model's, in lower case."""

    model: str
    coefficients: Mapping[str, tuple[Coefficient, float]]  # ours, and the factor that gives it
    cutoff: str | None  # the name of Λ

    def convert(self, values: Mapping[str, float]) -> dict[Parameter, float]:
        """To C/Λ² in TeV⁻², with our operators."""
        scale = (TEV / (values.get(self.cutoff or "") or TEV)) ** 2
        return {
            ours: values[name] * factor * scale
            for name, (ours, factor) in self.coefficients.items()
            if values.get(name)
        }


_SAME = {name.lower(): (name, 1.0) for name in COEFFICIENTS}
OURS = Convention("fourtop's model", _SAME, None)
SMEFTSIM = Convention("SMEFTsim", _SAME, "lambdasmeft")
# Both follow the LHC Top Working Group (arXiv:1802.07237), whose O_QQ has a factor ½.
TOP_GROUP = Convention(
    "SMEFT@NLO or dim6top",
    {
        "ctt1": ("ctt", 1.0),
        "cqq1": ("cQQ1", 0.5),
        "cqt1": ("cQt1", 1.0),
        "cqt8": ("cQt8", 1.0),
        "ctp": ("ctHRe", 1.0),
    },
    "lambda",
)


def convention_of(card: ParamCard) -> Convention | None:
    """By the card's blocks. None for a model that we do not know."""
    blocks = {card.block(name) for name in card}
    if _OUR_BLOCK in blocks:
        return OURS
    if not blocks.isdisjoint(_TOP_GROUP_BLOCKS):
        return TOP_GROUP
    if blocks.isdisjoint(_SMEFTSIM_BLOCKS):
        return None
    if "cqq1" not in card or card.key("cqq1") == _THIRD_GENERATION_CQQ1:
        return SMEFTSIM
    if card.spelling("cqq1") == "cQQ1":
        return SMEFTSIM
    return Convention("SMEFTsim without a separate third generation", {}, SMEFTSIM.cutoff)


def convention_by_names(names: Collection[str]) -> Convention | None:
    """Without a card. None if no name belongs to one convention alone, or names of both do."""
    own = {each.model: {*each.coefficients, each.cutoff} for each in (SMEFTSIM, TOP_GROUP)}
    telling = set(names) - (own[SMEFTSIM.model] & own[TOP_GROUP.model])
    found = [each for each in (SMEFTSIM, TOP_GROUP) if telling & own[each.model]]
    return found[0] if len(found) == 1 else None


def operators_in(card: ParamCard) -> set[str]:
    """The parameters that are zero in the SM, in the models that we know."""
    blocks = *_SMEFTSIM_BLOCKS, *_TOP_GROUP_BLOCKS, _OUR_BLOCK
    return {name for name in card if card.block(name) in blocks and name != TOP_GROUP.cutoff}
