"""The rounding that keeps a row's own value out of a model."""

import numpy as np

from biasreport.transforms.privacy import Privacy


def test_a_rounded_range_holds_the_true_one_closely_and_shares_no_end():
    rng = np.random.default_rng(0)
    for _ in range(2000):
        unit = 10.0 ** rng.integers(-30, 30)
        low = round(rng.normal(0, 30), rng.integers(4)) * unit
        high = low + round(rng.uniform(1, 200), rng.integers(4)) * unit
        below, above = Privacy(hides_rows=True).widened(low, high)
        assert below < low and high < above
        assert above - below < 1.3 * (high - low)
