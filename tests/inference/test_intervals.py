import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourtop.inference.intervals import Scan
from fourtop.output.report.text import describe_limit


@settings(derandomize=True, deadline=None)
@given(st.floats(-30, 30), st.floats(0.01, 30))
def test_a_quadratic_rate_gives_every_island(mirror, precision):
    scan = Scan(lambda c: (precision * c * (c - mirror)) ** 2, [0, mirror])
    for threshold in (1, 3.84):
        shift = threshold**0.5 / precision
        roots = np.concatenate([np.roots([1, -mirror, side * shift]) for side in (-1, 1)])
        wanted = np.sort(roots[np.isreal(roots)].real).reshape(-1, 2)
        np.testing.assert_allclose(scan.intervals(threshold), wanted, rtol=1e-3, atol=1e-5)


def test_a_narrow_dip_between_grid_points_is_found():
    scan = Scan(lambda c: min(c * c, 3.5 + 4 * abs(c - 7.77) ** 0.5, 50), [0, 10])
    assert scan.intervals(3.84)[1] == pytest.approx((7.77 - 0.085**2, 7.77 + 0.085**2), abs=2e-3)


def test_a_scan_that_does_not_cross_says_no_limit():
    assert Scan(lambda c: 1e-6 * c * c, [0]).intervals(3.84) == [(None, None)]
    ((low, high),) = Scan(lambda c: max(c, 0) ** 2, [0]).intervals(1)
    assert (low, high) == (None, pytest.approx(1, 1e-3))
    assert describe_limit([(None, None)]) == "no limit"
    assert describe_limit([(None, 1.0)]) == "[no limit, 1.00]"
