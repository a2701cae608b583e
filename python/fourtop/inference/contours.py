"""The region of a plane in which a deviance stays below the thresholds for two parameters."""

from collections.abc import Callable

import contourpy
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import RectBivariateSpline

from fourtop.errors import FitError
from fourtop.theory.coefficients import REACH

Floats = NDArray[np.float64]

PLANE_THRESHOLDS = {68: 2.30, 95: 5.99}

_OUTSIDE = 8.0  # the box grows until the deviance on all its sides passes this
_GRIDS = 41, 81, 161, 321
_REFINEMENT = 3
_TOLERANCE = 0.02  # of the deviance on a line, relative to its threshold
_CHECKED = 40


class TooThinError(FitError):
    """Two coefficients act so alike that only a line of their plane is allowed."""


class Contour:
    """`deviance` takes rows of (x, y). The box, [[x_low, x_high], [y_low, y_high]], is a guess.

    Lines come from a spline through a grid, which is refined until fits on them bear it out. One
    that meets the reach of a scan is open there.
    """

    def __init__(
        self, deviance: Callable[[Floats], Floats], box: Floats, reach: ArrayLike = REACH
    ) -> None:
        self.box = _enclose(deviance, box, np.broadcast_to(np.asarray(reach, float), 2))
        for size in _GRIDS:
            x, y = (np.linspace(low, high, size) for low, high in self.box)
            values = deviance(np.stack(np.meshgrid(x, y, indexing="ij"), -1).reshape(-1, 2))
            spline = RectBivariateSpline(x, y, np.log1p(values / _OUTSIDE).reshape(size, -1))
            x, y = (np.linspace(low, high, _REFINEMENT * size) for low, high in self.box)
            fine = _OUTSIDE * np.expm1(spline(x, y))
            tracer = contourpy.contour_generator(x, y, fine.T, line_type="Separate")
            self.lines: dict[int, list[Floats]] = {
                level: list(map(np.asarray, tracer.lines(threshold)))
                for level, threshold in PLANE_THRESHOLDS.items()
            }
            self.area = float(np.mean(fine < PLANE_THRESHOLDS[95]) * np.prod(np.diff(self.box)))
            if fine.min() < 1 and all(self._holds(deviance, level) for level in self.lines):
                return
        raise TooThinError("a contour is too thin to trace")

    def some_vertices(self, level: int) -> Floats:
        vertices = np.concatenate([np.empty((0, 2)), *self.lines[level]])
        return vertices[:: 1 + len(vertices) // _CHECKED]

    def _holds(self, deviance: Callable[[Floats], Floats], level: int) -> bool:
        ratios = deviance(self.some_vertices(level)) / PLANE_THRESHOLDS[level]
        return bool(np.all(np.abs(ratios - 1) < _TOLERANCE))


def _enclose(deviance: Callable[[Floats], Floats], box: Floats, reach: Floats) -> Floats:
    box, has_grown = box.clip(-reach[:, None], reach[:, None]), True
    while has_grown:
        has_grown = False
        for axis, end in np.ndindex(2, 2):
            side = np.linspace(box[:, 0], box[:, 1], _GRIDS[1])
            side[:, axis] = box[axis, end]
            if abs(box[axis, end]) < reach[axis] and deviance(side).min() < _OUTSIDE:
                step = 0.15 * (box[axis, end] - box[axis, 1 - end])
                box[axis, end], has_grown = (
                    np.clip(box[axis, end] + step, -reach[axis], reach[axis]),
                    True,
                )
    return box
