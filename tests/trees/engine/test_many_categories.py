"""In a node with very many categories, those that cannot be judged stay together."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lecturepkg.boosting import GradientBoostingRegressor
from lecturepkg.trees import TreeRegressor


def table(codes):
    return pd.DataFrame({"shop": pd.Categorical(codes)})


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("blanks", [False, True])
def test_the_split_is_the_best_division_that_keeps_the_thin_ones_together(sign, blanks):
    rng = np.random.default_rng(0)
    # Eight shops of 400 rows, and 300 of two rows.
    codes = np.repeat(np.arange(308), [400] * 8 + [2] * 300)
    effects = np.append(sign * np.array([-0.1, 0, 0.05, 0.1, 0.2, 0.5, 0.55, 0.6]), np.zeros(300))
    y = effects[codes] + rng.normal(size=len(codes))
    X = table(np.where(codes == 7, np.nan, codes) if blanks else codes)
    found = TreeRegressor(max_depth=1).fit(X, y).predict(X)

    def fit_of(division):
        left = np.isin(codes, np.flatnonzero(division >> np.arange(8) & 1))
        return np.where(left, y[left].mean(), y[~left].mean())

    best = min(map(fit_of, range(1, 2**8)), key=lambda fit: np.sum((y - fit) ** 2))
    assert_allclose(found, best)


def test_small_categories_with_large_effects_are_learned():
    rng = np.random.default_rng(0)
    effects = rng.normal(size=400)
    codes = np.repeat(np.arange(400), 4)
    y = effects[codes] + 0.3 * rng.normal(size=1600)
    model = GradientBoostingRegressor().fit(table(codes), y)
    # A category is pooled once what is left of its effect is less than its mean's error, so the
    # squared error is at most about three times that of the means themselves.
    assert np.mean((model.predict(table(np.arange(400))) - effects) ** 2) < 3 * 0.3**2 / 4


def test_one_large_effect_is_found_among_thousands_of_none():
    rng = np.random.default_rng(0)
    codes = np.append(np.repeat(np.arange(1, 3000), 3), np.zeros(60, int))
    y = (codes == 0) + rng.normal(size=len(codes))
    found = TreeRegressor(max_depth=1).fit(table(codes), y).predict(table(np.arange(3000)))
    assert np.flatnonzero(found > 0.5).tolist() == [0]
