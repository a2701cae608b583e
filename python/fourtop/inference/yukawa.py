"""Limits on ctHRe and ctHIm, as limits on the top's Yukawa coupling."""

import numpy as np
from numpy.typing import NDArray

from fourtop.inference.contours import Region
from fourtop.inference.intervals import THRESHOLDS, Interval
from fourtop.inference.limits import Limits
from fourtop.theory.coefficients import YUKAWA, YUKAWA_SHIFT, yukawa

Floats = NDArray[np.float64]

_SIZES, _ANGLES = 401, 181


def coupling_intervals(limits: Limits, level: int) -> dict[str, list[Interval] | None]:
    """a_t with b_t = 0, b_t with a_t = 1, and each of κ_t and f_CP with the other profiled."""
    found: dict[str, list[Interval] | None] = {}
    for index, (coupling, name) in enumerate(zip(("a_t", "b_t"), YUKAWA, strict=True)):
        if name in limits.intervals:
            intervals = limits.intervals[name].at(level)
            found[coupling] = (
                intervals
                and [(_coupling(high, index), _coupling(low, index)) for low, high in intervals][
                    ::-1
                ]
            )
    if YUKAWA in limits.regions:
        region = limits.regions[YUKAWA]
        found |= _polar(region, THRESHOLDS[level]) if region else {"kappa_t": None, "f_CP": None}
    return found


def _coupling(value: float | None, index: int) -> float | None:
    return None if value is None else yukawa({YUKAWA[index]: value})[index]


def _polar(region: Region, threshold: float) -> dict[str, list[Interval] | None]:
    """κ_t² = a_t² + b_t², and f_CP = sign(b_t / a_t) b_t² / κ_t²."""
    real, imaginary = region.box * YUKAWA_SHIFT
    sizes = np.linspace(0, np.hypot(np.abs(1 - real).max(), np.abs(imaginary).max()), _SIZES)
    angles = np.linspace(-np.pi / 2, np.pi / 2, _ANGLES)  # the other half plane mirrors this one
    even, odd = np.outer(sizes, np.cos(angles)), np.outer(sizes, np.sin(angles))
    deviance = region.deviance((1 - even) / YUKAWA_SHIFT, -odd / YUKAWA_SHIFT)
    by_size = _below(sizes, deviance.min(axis=1), threshold)
    shares = np.sin(angles) * np.abs(np.sin(angles))
    return {"kappa_t": by_size, "f_CP": _below(shares, deviance.min(axis=0), threshold)}


def _below(values: Floats, deviances: Floats, threshold: float) -> list[Interval]:
    """An end is open where the deviance is unknown beyond it."""
    inside = deviances < threshold
    ends: list[float | None] = [float(values[0])] if inside[0] else []
    for i in np.flatnonzero(np.diff(inside)):
        before, after = deviances[i : i + 2] - threshold
        is_known = np.isfinite(before + after)
        step = values[i + 1] - values[i]
        ends.append(float(values[i] + step * before / (before - after)) if is_known else None)
    ends += [float(values[-1])] if inside[-1] else []
    return list(zip(ends[::2], ends[1::2], strict=True))
