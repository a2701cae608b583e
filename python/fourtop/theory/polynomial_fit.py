"""A weight that is a sum of known terms, from its values at a few points."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

_RANK_TOLERANCE = 1e-10
_SPAN_TOLERANCE = 1e-7
_MISFIT_MAX = 0.01
_NOISE_MAX = 1e-3  # of each weight


class PolynomialFit:
    """By least squares, once for all events. `terms` has a row for each point."""

    def __init__(self, terms: ArrayLike) -> None:
        design = np.asarray(terms, float)
        largest = np.abs(design).max(axis=0)
        self._scales = np.where(largest > 0, largest, 1)
        self._design = design / self._scales
        self._inverse = np.linalg.pinv(self._design, rcond=_RANK_TOLERANCE)

    def mixture(self, terms: ArrayLike) -> Floats | None:
        """The factors on the points' weights that give these terms; None if the points cannot."""
        wanted = np.asarray(terms) / self._scales
        mixture: Floats = wanted @ self._inverse
        miss = np.abs(mixture @ self._design - wanted).max(axis=-1)
        return None if np.any(miss > _SPAN_TOLERANCE * np.abs(wanted).max(axis=-1)) else mixture

    def misfit(self, weights: Floats) -> int | None:
        """The point that most contradicts the rest, if spare ones do. An event is a row."""
        residuals = np.eye(len(self._design)) - self._design @ self._inverse
        sizes = np.abs(weights).sum(axis=0)
        # The fit bends to a far point. Its residual over the diagonal is how far it lies from the
        # polynomial through the others.
        allowed = (_MISFIT_MAX * np.diag(residuals) + _SPAN_TOLERANCE) * sizes
        allowed += _NOISE_MAX * np.abs(residuals) @ sizes
        excess = np.abs(weights @ residuals).sum(axis=0) - allowed
        return int(np.argmax(excess)) if np.any(excess > 0) else None
