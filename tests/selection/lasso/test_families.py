"""The curved lasso paths, against scikit-learn and a general optimiser, and how y is read."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax
from sklearn.linear_model import Lasso, LogisticRegression

from lecturepkg.selection import StabilitySelection
from lecturepkg.selection._lasso.adjusted import Adjusted
from lecturepkg.selection._lasso.curved_path import curved_entry_ranks
from lecturepkg.selection._lasso.families import FAMILIES
from tests.releases import needs
from tests.selection.lasso.test_paths import in_order, unit_columns

N, P, Q = 90, 10, 6


def problem(seed, family, n_classes):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N, P)) + 0.7 * rng.normal(size=(N, 1))
    X = np.exp(X / 2) if seed % 2 else X
    scores = 5 * unit_columns(X)[:, :5] @ rng.normal(size=(5, n_classes))
    if family == "poisson":
        return X, rng.poisson(2 * np.exp(scores[:, 0] / 2)).astype(float)
    return X, (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)


def assert_same_order(ranks, nonzero_at, first):
    """Each of a falling grid of penalties must have let in a beginning of our order."""
    order = in_order(ranks)
    assert len(order) == Q
    entered = set()
    sizes = set()
    for penalty in first * 0.93 ** np.arange(1, 100):
        entered |= set(np.flatnonzero(nonzero_at(penalty)))
        assert set(order[: len(entered)]) <= entered
        sizes.add(len(entered))
        if len(entered) >= Q:
            break
    assert len(sizes) > 3


@pytest.mark.parametrize(("seed", "n_classes"), [(0, 2), (1, 3), (2, 4)])
@needs("scikit-learn", "1.8", "l1_ratio does not choose the penalty")
def test_classes_enter_as_in_scikit_learns_penalised_fits(seed, n_classes):
    family = "binomial" if n_classes == 2 else "multinomial"
    X, y = problem(seed, family, n_classes)
    Z = unit_columns(X) * N**0.5
    peer = LogisticRegression(l1_ratio=1, solver="saga", tol=1e-6, max_iter=5000, random_state=0)

    def nonzero_at(penalty):
        # Dividing the inputs by a number multiplies the penalty by it.
        return peer.fit(Z / penalty, y).coef_.any(axis=0)

    ranks = curved_entry_ranks(Adjusted(X, np.arange(N)), FAMILIES[family](y), Q)
    assert_same_order(ranks, nonzero_at, abs(Z.T @ np.eye(n_classes)[y]).max())


def test_counts_enter_as_in_scikit_learns_reweighted_lasso():
    X, y = problem(3, "poisson", 1)
    Z = unit_columns(X)

    def nonzero_at(penalty):
        eta = np.full(N, np.log(y.mean()))
        for _ in range(5):
            mean = np.exp(eta)
            peer = Lasso(penalty / mean.sum(), tol=1e-8).fit(Z, eta + y / mean - 1, mean)
            eta = Z @ peer.coef_ + peer.intercept_
        return peer.coef_

    ranks = curved_entry_ranks(Adjusted(X, np.arange(N)), FAMILIES["poisson"](y), Q)
    assert_same_order(ranks, nonzero_at, abs(Z.T @ y).max())


@pytest.mark.parametrize(("family", "K"), [("binomial", 1), ("poisson", 1), ("multinomial", 3)])
def test_kept_columns_are_unpenalised(family, K):
    X, y = problem(5, family, max(K, 2))
    Z = unit_columns(X)
    Y = np.eye(K)[y] if K > 1 else y[:, None]
    cumulant, mean = {
        "binomial": (lambda eta: np.logaddexp(0, eta), expit),
        "poisson": (np.exp, np.exp),
        "multinomial": (lambda eta: logsumexp(eta, axis=1), lambda eta: softmax(eta, axis=1)),
    }[family]
    # The intercept, two kept columns, and the other coefficients' positive and negative parts.
    design = np.column_stack([np.full(N, N**-0.5), Z, -Z[:, 2:]])
    penalised = np.repeat(np.arange(design.shape[1]) > 2, K)
    bounds = [(0 if each else None, None) for each in penalised]
    theta = np.zeros(len(penalised))

    def objective(theta, costs):
        eta = design @ theta.reshape(-1, K)
        value = cumulant(eta).sum() - (Y * eta).sum() + costs @ theta
        return value, (design.T @ (mean(eta) - Y)).ravel() + costs

    def nonzero_at(penalty):
        options = {"jac": True, "bounds": bounds, "options": {"ftol": 1e-14, "gtol": 1e-9}}
        theta[:] = minimize(objective, theta, (penalty * penalised,), **options).x
        return np.r_[0, 0, theta[3 * K :].reshape(2, -1, K).sum(axis=(0, 2)) > 1e-6]

    sample = Adjusted(X, np.arange(N), np.arange(P) >= 2, X[:, :2])
    ranks = curved_entry_ranks(sample, FAMILIES[family](y), Q)
    assert_same_order(ranks, nonzero_at, abs(Z.T @ Y).max())


@given(
    st.integers(0, 10**6),
    st.integers(4, 20),
    st.booleans(),
    st.sampled_from([("binomial", 2), ("multinomial", 3), ("multinomial", 4), ("poisson", 3)]),
    st.integers(0, 1),
)
def test_a_path_survives_separable_rows_and_ties(seed, n, binary, kind, n_kept):
    X = np.random.default_rng(seed).normal(size=(n, 12))
    X = (X > 0.5).astype(float) if binary else X
    family = FAMILIES[kind[0]](np.arange(n) % kind[1])
    sample = Adjusted(X, np.arange(n), np.arange(12) >= n_kept, X[:, :n_kept])
    ranks = curved_entry_ranks(sample, family, 6)
    assert sorted(ranks[ranks > 0]) == list(range(1, ranks.max() + 1))
    assert ranks.max() <= 6 and not ranks[:n_kept].any()
    if not n_kept:
        correlations = abs(family.y @ unit_columns(X)).max(axis=0)
        assert_allclose(correlations[ranks == 1], correlations.max())


@pytest.fixture(scope="module")
def markers():
    """Column 0 marks the middle class, and column 1 the last."""
    y = np.arange(120) % 3
    X = np.random.default_rng(0).normal(size=(120, 20))
    X[:, :2] += 3 * (y[:, None] == [1, 2])
    return X, y


def test_the_coding_of_classes_does_not_matter(markers):
    X, y = markers
    selector = StabilitySelection(q=3, n_pairs=2, family="multinomial", random_state=0)
    members = selector.fit(X, y).members_
    assert members[:, :2].all()
    for codes in permutations([-1, 0.5, 7]):
        assert_array_equal(selector.fit(X, np.array(codes)[y]).members_, members)
    for labels in (np.array(["c", "a", "b"])[y], pd.Categorical(2 - y)):
        assert_array_equal(selector.set_params(family="auto").fit(X, labels).members_, members)
        assert selector.family_ == "multinomial"


def test_whole_values_that_may_be_classes_need_a_family(markers):
    X, y = markers
    for codes in (y, 10.0 * y + 100, 1 + np.arange(120) % 40):
        with pytest.raises(ValueError, match=r"values, all whole.*family='multinomial'"):
            StabilitySelection(n_pairs=1).fit(X, codes)
    assert StabilitySelection(n_pairs=1, family="gaussian").fit(X, y).family_ == "gaussian"
    assert StabilitySelection(n_pairs=1).fit(X, np.round(50 * X[:, 0])).family_ == "gaussian"


def test_counts_in_any_unit_and_halves_of_zeros(markers):
    X = markers[0]
    y = np.random.default_rng(0).poisson(np.exp(X[:, 5] - X[:, 9]))
    selector = StabilitySelection(q=2, n_pairs=3, family="poisson", random_state=0)
    members = selector.fit(X, y).members_
    assert selector.get_support(indices=True).tolist() == [5, 9]
    assert_array_equal(selector.fit(X, y * 1e200).members_, members)
    assert selector.fit(X, np.arange(120) == 0).members_.any(axis=1).sum() == 3


@pytest.mark.parametrize(
    ("family", "recode", "message"),
    [
        ("poisson", lambda y: y - 1, "0 or more; its least is -1"),
        ("binomial", lambda y: y, "3 classes .* family='multinomial'"),
        ("multinomial", lambda y: np.arange(120) / 7, "has one row"),
    ],
)
def test_a_target_that_does_not_suit_its_family(markers, family, recode, message):
    with pytest.raises(ValueError, match=message):
        StabilitySelection(family=family).fit(markers[0], recode(markers[1]))
