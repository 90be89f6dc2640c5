import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Lasso, LassoCV
from sklearn.preprocessing import scale

from lecturepkg.datasets import make_opposite_signs, make_sparse_linear
from lecturepkg.selection import RandomLasso
from lecturepkg.selection._resampling.bootstraps import (
    Step,
    _draw_columns,
    draw_bootstrap,
    lasso_on_bootstrap,
    out_of_bag_errors,
)


@pytest.fixture(scope="module")
def data():
    return make_sparse_linear(80, n_features=8, coefficients=[2, -1, 0.5], random_state=0)


@pytest.mark.parametrize("adaptive", [False, True])
def test_a_member_is_scikit_learns_lasso_on_its_bootstrap(data, adaptive):
    X, y = np.ascontiguousarray(scale(data[0])), scale(data[1])
    importance = np.linspace(2, 0.5, 8)
    fitted = lasso_on_bootstrap(3, X, y, Step(8, importance, adaptive, 0.04))
    rows = draw_bootstrap(np.random.default_rng(3), 80)[0]
    factors = (importance / 2 if adaptive else 1) / X[rows].std(axis=0)
    lasso = Lasso(0.04, tol=1e-12).fit(X[rows] * factors, y[rows])
    assert_allclose(fitted, np.r_[lasso.coef_ * factors, lasso.intercept_], atol=1e-8)


def test_a_members_own_penalty_is_best_on_the_rows_that_it_left_out(data):
    X, y = np.ascontiguousarray(scale(data[0])), scale(data[1])

    def error(alpha):
        fitted = lasso_on_bootstrap(3, X, y, Step(8, np.ones(8), False, alpha))
        return out_of_bag_errors([fitted], [3], X, y).mean()

    assert error(None) < 1.02 * min(map(error, np.geomspace(0.002, 1, 60)))


def test_columns_are_drawn_in_proportion_to_importance():
    rng, importance = np.random.default_rng(0), np.array([5.0, 0, 3, 2])
    drawn = [_draw_columns(rng, Step(1, importance, False, None))[0] for _ in range(4000)]
    assert_allclose(np.bincount(drawn) / 4000, importance / 10, atol=4 * 0.5 / np.sqrt(4000))
    assert _draw_columns(rng, Step(4, importance, False, None)).tolist() == [0, 2, 3]


def test_coefficients_are_the_table_mean_in_the_datas_units(data):
    X, y = data[0] * np.arange(1, 9) + 5, 10 * data[1] - 3
    model = RandomLasso(q1=4, q2=3, n_bootstraps=30, random_state=0).fit(X, y)
    assert (np.count_nonzero(model.members_, axis=1) <= 3).all()
    assert_allclose(model.coef_ * X.std() / y.std(), model.members_.mean(axis=0))
    assert_allclose(model.scores_, abs(model.members_.mean(axis=0)))
    assert_array_equal(model.support_, model.scores_ > 1 / 80)
    assert model.predict(X).mean() == pytest.approx(y.mean())


def test_step_one_shrinks_by_the_chance_of_being_drawn():
    X, y = make_sparse_linear(500, n_features=4, coefficients=[1], noise=0.01, random_state=0)
    model = RandomLasso(q1=1, q2=1, n_bootstraps=400, random_state=0).fit(X, y)
    assert model.importances_[0] == pytest.approx(1 / 4, abs=4 * np.sqrt(3 / 16 / 400))


def test_every_column_is_drawn_when_every_column_matters():
    X, y = make_sparse_linear(200, n_features=5, noise=0.1, random_state=0)
    model = RandomLasso(n_bootstraps=20, random_state=0).fit(X, y)
    assert model.q2_ == 5
    assert_allclose(model.coef_, 1, atol=0.05)


def test_finds_opposite_signs_that_the_lasso_misses():
    ours = theirs = 0
    for seed in range(5):
        X, y = make_opposite_signs(noise=3, random_state=seed)
        model = RandomLasso(q1=10, q2=10, n_bootstraps=40, random_state=seed).fit(X, y)
        ours += np.sum((model.support_ & (model.coef_ < 0))[[2, 5]])
        theirs += np.sum(LassoCV().fit(X, y).coef_[[2, 5]] < 0)
    assert ours >= theirs + 4


def test_can_select_more_variables_than_there_are_rows():
    rng = np.random.default_rng(0)
    y = rng.normal(size=20)
    X = y[:, None] + 0.1 * rng.normal(size=(20, 40))
    assert RandomLasso(q1=3, q2=3, threshold=0.005, random_state=0).fit(X, y).support_.sum() > 20


def test_a_penalty_that_removes_everything_predicts_the_mean(data):
    model = RandomLasso(alpha=5, n_bootstraps=5).fit(*data)
    assert not model.support_.any()
    assert_allclose(model.predict(data[0]), data[1].mean())


@pytest.mark.parametrize(
    "settings",
    [{"q1": 9}, {"q2": 0}, {"n_bootstraps": 0}, {"alpha": -1}, {"alpha": "cv"}, {"threshold": -1}],
)
def test_bad_settings_name_the_cause(data, settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} must be"):
        RandomLasso(**settings).fit(*data)
