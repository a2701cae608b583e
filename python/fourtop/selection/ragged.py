"""Rows of different lengths, held as one flat array and the offsets of the rows in it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def offsets_of(counts: ArrayLike) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def take_rows(
    offsets: NDArray[np.int64], rows: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where the elements of `rows` lie in the flat array, and the offsets of the result."""
    starts = offsets[:-1][rows]
    counts = offsets[1:][rows] - starts
    taken = offsets_of(counts)
    return np.repeat(starts - taken[:-1], counts) + np.arange(taken[-1]), taken
