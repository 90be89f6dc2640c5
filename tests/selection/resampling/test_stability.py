import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.feature_selection import SelectKBest, chi2, f_classif, f_regression
from sklearn.linear_model import Lasso, LogisticRegression, OrthogonalMatchingPursuit
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from lecturepkg.datasets import make_decoy, make_sparse_linear
from lecturepkg.selection import StabilitySelection, false_selection_bound
from lecturepkg.selection._resampling.halves import draw_half
from lecturepkg.selection._resampling.targets import Units

FIVE = ["x1", "x2", "x3", "x4", "x5"]


@pytest.fixture(scope="module")
def data():
    return make_sparse_linear(100, n_features=20, random_state=0)


@given(st.integers(0, 10**6), st.lists(st.integers(2, 9), min_size=1, max_size=3))
def test_a_pair_is_two_disjoint_stratified_halves(seed, counts):
    strata = np.random.default_rng(seed).permutation(np.repeat(range(len(counts)), counts))
    (one, weights), (other, others) = (
        draw_half((seed, side), Units(strata), 5, 0.4) for side in (0, 1)
    )
    assert not set(one) & set(other)
    for rows in (one, other):
        assert np.bincount(strata[rows]).tolist() == [count // 2 for count in counts]
    assert ((weights >= 0.4) & (weights <= 1) & (weights != others)).all()


@pytest.mark.parametrize("complementary", [True, False])
def test_rows_of_the_table_come_in_complementary_pairs(complementary):
    # Column 0 varies only on the half that holds row 0.
    X, y = np.eye(20, 2) * [1, 0], np.arange(20.0)
    selector = StabilitySelection(q=1, threshold=1, complementary=complementary, random_state=0)
    per_pair = selector.fit(X, y).members_[:, 0].reshape(50, 2).sum(axis=1)
    assert set(per_pair) == ({1} if complementary else {0, 1, 2})


def test_each_half_selects_q_variables(data):
    assert (StabilitySelection(q=1).fit(*data).members_.sum(axis=1) == 1).all()
    with pytest.warns(UserWarning, match="bound of 36.1 false selections says nothing"):
        assert (StabilitySelection(q=19).fit(*data).members_.sum(axis=1) == 19).all()


def test_the_path_holds_the_scores_of_every_smaller_q(data):
    path = StabilitySelection(q=6, random_state=0).fit(*data).stability_path_
    for q in (1, 3, 6):
        assert_allclose(path[q - 1], StabilitySelection(q=q, random_state=0).fit(*data).scores_)


def test_a_frequency_at_the_threshold_is_selected(data):
    scores = StabilitySelection(q=3, random_state=0).fit(*data).scores_
    selector = StabilitySelection(q=3, threshold=np.nextafter(scores.max(), 1), random_state=0)
    assert selector.fit(*data).support_[scores.argmax()]


def test_an_empty_selection_is_a_result():
    X, y = make_sparse_linear(224, n_features=6248, coefficients=[0], random_state=0)
    selector = StabilitySelection(n_pairs=10, random_state=0).fit(X, y)
    assert (selector.q_, round(selector.false_bound_, 3)) == (55, 0.968)
    assert not selector.get_support().any()
    assert selector.scores_.sum() == pytest.approx(55)
    with pytest.warns(UserWarning, match="No features were selected"):
        assert selector.transform(X).shape == (224, 0)


@pytest.mark.parametrize("assumption", ["none", "unimodal", "r-concave"])
def test_threshold_is_solved_from_max_false(assumption):
    X, y = make_sparse_linear(200, random_state=0)
    selector = StabilitySelection(q=10, threshold=None, assumption=assumption, random_state=0)
    selector.fit(X, y)
    # The solved thresholds are below 0.75, where the r-concave bound gives way to the unimodal one.
    assumption = assumption.replace("r-concave", "unimodal")
    bound = false_selection_bound(200, 10, selector.threshold_, assumption=assumption)
    assert 0.9 < selector.false_bound_ == bound <= 1
    assert_array_equal(selector.support_, selector.scores_ >= selector.threshold_)


@pytest.mark.parametrize(("coefficients", "classes"), [([1] * 3, False), ([0], True)])
def test_mean_false_selections_stay_under_the_bounds(coefficients, classes):
    p, q, pairs, scores = 60, 6, 10, []
    for seed in range(10 if classes else 40):
        X, y = make_sparse_linear(60, n_features=p, coefficients=coefficients, random_state=seed)
        selector = StabilitySelection(q=q, n_pairs=pairs, random_state=seed)
        scores.append(selector.fit(X, y > 0 if classes else y).scores_[sum(coefficients) :])
    for threshold in (0.6, 0.75, 0.9):
        false = (np.array(scores) >= threshold).sum(axis=1)
        assert false.mean() <= false_selection_bound(p, q, threshold)
        # The sharper bounds leave little room, so they get three Monte Carlo standard errors.
        for assumption in ("unimodal", "r-concave"):
            bound = false_selection_bound(p, q, threshold, n_pairs=pairs, assumption=assumption)
            assert false.mean() <= bound + 3 * false.std(ddof=1) / np.sqrt(len(false))


def test_random_weights_expose_a_decoy():
    X, y = make_decoy(400, n_features=50, random_state=0)
    plain, weak = (StabilitySelection(weakness=w, random_state=0).fit(X, y) for w in (1, 0.2))
    assert plain.scores_[2] > 0.95
    assert weak.scores_[2] < plain.scores_[2] - 0.15
    assert weak.scores_[:2].min() > weak.scores_[2]


def test_rare_class_with_constant_and_nearly_constant_columns():
    rng = np.random.default_rng(0)
    y = pd.Series(["rare"] * 4 + ["common"] * 36)
    signal = 5.0 * (y == "rare") + rng.normal(size=40)
    X = pd.DataFrame({"constant": 0.1, "signal": signal, "one": np.eye(40)[9]})
    pipeline = make_pipeline(StabilitySelection(random_state=0), LogisticRegression()).fit(X, y)
    assert pipeline[:-1].get_feature_names_out().tolist() == ["signal"]
    assert pipeline[0].scores_.tolist() == [0, 1, 0]


def test_any_two_labels_give_the_same_logistic_selection(data):
    X, high = data[0], data[1] > 1
    codings = [high, high + 0.5, high.map({True: "a", False: "b"}), high.astype("category")]
    fits = [StabilitySelection(q=6, n_pairs=4, random_state=0).fit(X, y) for y in codings]
    assert {fit.family_ for fit in fits} == {"binomial"}
    for fit in fits[1:]:
        assert_array_equal(fit.members_, fits[0].members_)
    assert set(fits[2].summary().index[:3]) <= set(FIVE)
    assert StabilitySelection(family="gaussian").fit(X, high).family_ == "gaussian"


@pytest.mark.parametrize("classes", [False, True])
def test_identical_columns_are_one_cluster(data, classes):
    X, y = data[0].assign(copy=7 - 3 * data[0].x1), data[1] > 0 if classes else data[1]
    with_copy = StabilitySelection(q=6, n_pairs=5, random_state=0).fit(X, y)
    without = StabilitySelection(q=6, n_pairs=5, random_state=0).fit(data[0], y)
    assert with_copy.clusters_["x1 (+1)"] == ["x1", "copy"]
    assert_array_equal(with_copy.cluster_scores_, without.scores_)
    assert with_copy.false_bound_ == without.false_bound_


def test_copies_join_a_named_cluster_and_are_found_in_a_sparse_table(data):
    X, y = data[0].assign(copy=-data[0].x1), data[1]
    selector = StabilitySelection(q=4, n_pairs=2, clusters={"named": ["x7", "copy"]})
    assert selector.fit(X, y).clusters_["named"] == ["x1", "x7", "copy"]
    with pytest.raises(ValueError, match=r"'x1', 'copy' are identical.*'one', 'other'"):
        selector.set_params(clusters={"one": ["x1"], "other": ["copy", "x2"]}).fit(X, y)
    own = StabilitySelection(SelectKBest(f_regression, k=3), standardize=False, n_pairs=2)
    assert own.fit(sparse.csr_array(X), y).clusters_["x0 (+1)"] == ["x0", "x20"]


def test_copied_rows_need_groups_and_coarse_rows_do_not(data):
    rows = np.repeat(np.arange(100), 3)
    X, y = (each.to_numpy()[rows] for each in data)
    selector = StabilitySelection(n_pairs=2)
    with pytest.raises(ValueError, match=r"repeat another row.*groups"):
        selector.fit(X, y)
    selector.fit(X, y, groups=rows)
    coarse = np.random.default_rng(0).integers(2, size=(300, 6))
    selector.fit(coarse[:, 1:], coarse[:, 0])


@pytest.mark.parametrize("assumption", ["none", "unimodal", "r-concave"])
def test_pure_noise_keeps_to_the_bound_at_a_solved_threshold(assumption):
    rng = np.random.default_rng(0)
    selector = StabilitySelection(
        q=4, threshold=None, max_false=0.5, assumption=assumption, n_pairs=25, random_state=rng
    )
    samples = ((rng.normal(size=(30, 300)), rng.normal(size=30)) for _ in range(15))
    false = np.array([selector.fit(*sample).support_.sum() for sample in samples])
    assert selector.threshold_ > 0.5
    assert false.mean() <= selector.false_bound_ + 3 * np.sqrt(selector.false_bound_ / 15)


@pytest.mark.parametrize(
    "estimator",
    [
        Lasso(alpha=0.4),
        SelectKBest(f_regression, k=7),
        make_pipeline(StandardScaler(), OrthogonalMatchingPursuit(n_nonzero_coefs=6)),
        GridSearchCV(Lasso(), {"alpha": [0.4, 0.5]}, cv=2),
    ],
)
def test_other_base_selectors(estimator):
    X, y = make_sparse_linear(400, n_features=80, random_state=0)
    selector = StabilitySelection(estimator, n_pairs=4, random_state=0).fit(X * 1e-4, y)
    assert selector.get_feature_names_out().tolist() == FIVE
    assert selector.q_ == selector.members_.sum() / 8
    assert selector.false_bound_ == pytest.approx(selector.q_**2 / 40)
    assert not hasattr(estimator, "n_features_in_")


def test_a_base_selector_takes_more_classes():
    X, y = load_iris(return_X_y=True)
    y = np.array(["a", "b", "c"])[y]
    selector = StabilitySelection(SelectKBest(chi2, k=1), standardize=False, n_pairs=3).fit(X, y)
    assert (selector.family_, selector.scores_.tolist()) == ("multinomial", [0, 0, 1, 0])


def test_a_base_that_selects_nothing_has_a_bound_of_zero(data):
    selector = StabilitySelection(Lasso(alpha=100), threshold=None, n_pairs=2).fit(*data)
    assert (selector.q_, selector.false_bound_, selector.support_.any()) == (0, 0, False)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"threshold": 0.5}, ValueError, r"threshold must be a number in \(0.5, 1\]"),
        ({"q": 20}, ValueError, r"q must be an integer in 1..19"),
        ({"q": 2.5}, TypeError, "q must be an integer"),
        ({"threshold": None}, ValueError, "both None"),
        ({"weakness": 0}, ValueError, "weakness"),
        ({"n_pairs": 0}, ValueError, "n_pairs"),
        ({"n_pairs": 500_001}, ValueError, "1,000,002 members exceed the limit"),
        ({"threshold": 0.3, "assumption": "r-concave"}, ValueError, r"in \(0.52, 1\]"),
        ({"family": "gamma"}, ValueError, "family"),
        ({"complementary": False, "assumption": "unimodal"}, ValueError, "complementary=True"),
        ({"estimator": "lasso"}, TypeError, "estimator must be"),
        ({"estimator": DecisionTreeRegressor()}, TypeError, "SelectFromModel"),
        ({"estimator": make_pipeline(PolynomialFeatures(), Lasso())}, ValueError, "231 columns"),
    ],
)
def test_bad_settings_name_the_cause(data, settings, error, message):
    with pytest.raises(error, match=message):
        StabilitySelection(**settings).fit(*data)


def test_a_class_of_one_row_is_named(data):
    with pytest.raises(ValueError, match="Class 'odd' of y has one row"):
        StabilitySelection(SelectKBest(f_classif)).fit(data[0], ["odd"] + ["usual"] * 99)
