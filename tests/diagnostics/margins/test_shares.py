import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.ensemble import GradientBoostingClassifier

from lecturepkg import boosting
from lecturepkg.diagnostics import Stump, explain, margin_shares
from lecturepkg.reports import model_report


def sample(n, positives, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4))
    signal = 2 * X[:, 0] + X[:, 1] * X[:, 2] + X[:, 1] + rng.logistic(size=n)
    return X, (signal > np.quantile(signal, 1 - positives)).astype(int)


@cache
def fitted(positives):
    return GradientBoostingClassifier(n_estimators=25, random_state=0).fit(
        *sample(3000, positives, 0)
    )


@pytest.mark.parametrize(("positives", "weighted"), [(0.5, False), (0.03, False), (0.03, True)])
def test_standard_errors_agree_with_a_bootstrap(positives, weighted):
    model, (X, y) = fitted(positives), sample(4000, positives, 1)
    rng, replicates = np.random.default_rng(2), 1000
    weights = rng.uniform(0.2, 3, len(y)) if weighted else np.ones(len(y))
    table = margin_shares(model, X, y, sample_weight=weights)

    phi, sign = explain(model, X).values, 2 * y - 1
    w = weights * rng.multinomial(len(y), np.full(len(y), 1 / len(y)), replicates)
    w /= w.sum(axis=1, keepdims=True)
    covariances = (w * sign) @ phi - (w @ sign)[:, None] * (w @ phi)
    shares = covariances / (w @ (sign * model.decision_function(X)))[:, None]
    shares = np.column_stack([shares, 1 - shares.sum(axis=1)])
    # Four Monte Carlo standard errors of a standard deviation.
    tolerance = 4 / np.sqrt(2 * replicates)
    assert_allclose(table["std_error"][:-1], shares.std(axis=0)[:-1], rtol=tolerance)
    # With balanced classes the offset is a product of two normal errors. Its kurtosis of up to 15
    # widens the Monte Carlo error by sqrt((15 - 1) / (3 - 1)).
    offset_tolerance = tolerance * np.sqrt(7 if positives == 0.5 else 1)
    assert_allclose(table["std_error"].iloc[-1], shares.std(axis=0)[-1], rtol=offset_tolerance)


def test_a_group_has_the_sum_of_the_shares_but_its_own_error():
    model, (X, y) = fitted(0.3), sample(500, 0.3, 1)
    each = margin_shares(model, X, y)
    grouped = margin_shares(model, X, y, feature_groups={"all": [0, "x1", 2, 3]})
    assert list(grouped.index) == ["all", "(offset)"]
    assert grouped.loc["all", "share"] == pytest.approx(each["share"][:-1].sum())
    # The two shares add up to 1, so their errors are equal to first order.
    assert_allclose(grouped["std_error"], each.loc["(offset)", "std_error"], rtol=10 / len(y))


def test_undefined_shares_warn_and_one_class_is_refused():
    stumps = [Stump(0, 0, -1, 1)]
    with pytest.warns(RuntimeWarning, match="undefined"):
        assert margin_shares(stumps, [[1], [1]], [1, -1]).isna().all(axis=None)
    with pytest.raises(ValueError, match="one class"):
        margin_shares(stumps, [[1], [-1], [1]], [1, 1, -1], sample_weight=[1, 1, 0])


class LinearReader:
    """A user's reader of H(x) = x0 - x1, on inputs in [-1, 1]."""

    classes, total_weight = np.array([0, 1]), 2.0

    def __init__(self, slip=0.0):
        self.slip = slip

    def scores(self, X):
        return X[:, 0] - X[:, 1]

    def features(self, X):
        return pd.DataFrame(X, columns=["up", "down"])

    def stumps(self):
        raise ValueError("A linear model has no stumps.")

    def contributions(self, X):
        return np.column_stack([X[:, 0], -X[:, 1], np.full(len(X), self.slip)])


def test_a_users_contributions_are_used_and_checked():
    X, y = np.array([[1, 0.5], [-1, -0.5]]), [1, 0]
    assert_allclose(margin_shares(LinearReader(), X, y)["share"], [2, -1, 0])
    with pytest.raises(RuntimeError, match="do not add up"):
        margin_shares(LinearReader(slip=1e-6), X, y)


@pytest.mark.parametrize("depth", [1, 3])
def test_columns_that_the_model_never_uses_cost_no_memory_and_earn_nothing(depth):
    X, y = sample(1500, 0.4, 0)
    X = np.maximum(X, 0)
    wide = sparse.hstack([sparse.csr_array((1500, 5000)), X, sparse.eye(1500, 5000)], "csr")
    options = {"n_estimators": 5, "max_depth": depth, "min_samples_leaf": 2}
    model = boosting.GradientBoostingClassifier(**options).fit(wide[:500], y[:500])
    narrow = boosting.GradientBoostingClassifier(**options).fit(X[:500], y[:500])
    # This also does the importing and compiling, which are slow while memory is traced.
    model_report(narrow, X[500:], y[500:])
    expected = margin_shares(narrow, X[500:], y[500:])
    tracemalloc.start()
    table = margin_shares(model, wide[500:], y[500:])
    report = model_report(model, wide[500:], y[500:])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * 1000 * 10_000 / 2
    assert_allclose(table.iloc[[5000, 5001, 5002, 5003, -1]], expected, atol=1e-12)
    assert not table[:5000].any(axis=None)
    assert set(report.explanation.features) <= {"x5000", "x5001", "x5002", "x5003"}
