"""The presets as a user would have written them."""

import json
from collections.abc import Mapping

from fourtop import _core
from fourtop.config.plan import Plan
from fourtop.config.selection import Cuts, Thresholds
from fourtop.presets import coefficients
from fourtop.presets.selections import preset_of


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {_value(each)}" for key, each in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return f"{value:g}" if isinstance(value, float) else json.dumps(value)


def _table(name: str, keys: Mapping[str, object]) -> str:
    return f"[{name}]\n" + "".join(f"{key} = {_value(value)}\n" for key, value in keys.items())


def preset_text(name: str) -> str:
    """Of "coefficients", or of a selection."""
    if name == "coefficients":
        return coefficients.FILE.read_text(encoding="utf-8")
    cuts = Cuts.model_validate(name)
    # TOML has no way to leave a cut out, so an isolation that is as in the file is a large one.
    keys = {key: getattr(cuts, key) for key in Thresholds.model_fields if not preset_of(key)}
    keys |= {key: 1e9 for key in keys if keys[key] is None and getattr(Cuts(), key) is not None}
    keys["exclusive_object_cuts"] = _core.Cuts.preset(name).exclusive_object_cuts
    tables = [
        _table("selection", {"name": "none"} | {k: v for k, v in keys.items() if v is not None})
    ]
    for region, own in cuts.all_regions.items():
        tables.append(_table(f"selection.regions.{region}", own.model_dump(exclude_defaults=True)))
    if Plan(samples={}, selection=cuts).channels:
        tables.append(_table("split", {"by_region": True}))
    return "\n".join(tables)
