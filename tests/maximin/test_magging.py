import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import (
    Lasso,
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
    Ridge,
)
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.neighbors import RadiusNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from lecturepkg.maximin import MaggingRegressor, maximin_effect, minimax_regret


def sites(n=240, p=3, n_groups=4, seed=0):
    """Groups of unequal size whose inputs and targets differ in level as well as in slope."""
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.arange(n) % (n_groups + 1) % n_groups)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1)) + rng.normal(size=(n_groups, p))[groups]
    betas = rng.normal(size=(n_groups, p)) + 3 * np.eye(p)[0]
    return X, np.sum(X * betas[groups], axis=1) + groups + rng.normal(size=n), groups


def centred(values, groups):
    return values - pd.DataFrame(values).groupby(groups).transform("mean").to_numpy()


# The checks' tiny random data sets rightly draw both warnings.
@pytest.mark.filterwarnings("ignore:The groups share no effect", "ignore:Least squares cannot")
@parametrize_with_checks(
    [
        MaggingRegressor(grouping="blocks", n_groups=2),
        MaggingRegressor(Ridge(), criterion="regret", grouping="subsamples", n_groups=2),
        MaggingRegressor(DecisionTreeRegressor(), grouping="blocks", n_groups=2),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n", [240, 12_000])
@pytest.mark.parametrize("estimator", [None, LinearRegression()])
def test_fit_follows_the_definition(n, estimator):
    X, y, groups = sites(n)
    model = MaggingRegressor(estimator).fit(X, y, groups)
    members = [LinearRegression().fit(X[groups == b], y[groups == b]) for b in range(4)]
    covariance = centred(X, groups).T @ centred(X, groups) / n
    expected = maximin_effect([member.coef_ for member in members], covariance)
    assert_allclose(model.covariance_, covariance)
    assert_allclose(model.coef_, expected.effect)
    assert_allclose(model.weights_, expected.weights, atol=1e-10)
    assert_allclose(model.explained_variance_, expected.explained_variance)
    assert_allclose(model.predict(X), y.mean() + (X - X.mean(axis=0)) @ expected.effect)
    assert_allclose(model.estimators_[2].predict(X), members[2].predict(X))
    assert model.gap_ < 1e-14


@pytest.mark.parametrize("criterion", ["maximin", "regret"])
@pytest.mark.parametrize("estimator", [None, make_pipeline(LinearRegression())])
def test_summary_follows_the_definitions(criterion, estimator):
    X, y, groups = sites()
    model = MaggingRegressor(estimator, criterion=criterion).fit(X, y, groups)
    slopes = [LinearRegression().fit(X[groups == b], y[groups == b]).coef_ for b in range(4)]
    inputs = centred(X, groups)
    solve = minimax_regret if criterion == "regret" else maximin_effect
    expected = solve(slopes, np.cov(inputs.T, bias=True))
    predictions = y.mean() + (X - X.mean(axis=0)) @ expected.effect
    assert_allclose(model.predict(X), predictions)
    table = model.summary()
    assert table["size"].tolist() == [96, 48, 48, 48]
    assert_allclose(table["weight"], expected.weights, atol=1e-10)
    assert_allclose(table["explained_variance"], expected.explained_variance)
    assert_allclose(
        table["regret"], np.var(inputs @ (slopes - expected.effect).T, axis=0), atol=1e-9
    )
    assert_allclose(table["mean_residual"], pd.Series(y - predictions).groupby(groups).mean())


def test_fitted_values_give_the_linear_answer():
    X, y, groups = sites(45_000)
    linear = MaggingRegressor().fit(X, y, groups)
    hidden = MaggingRegressor(make_pipeline(StandardScaler(), LinearRegression())).fit(X, y, groups)
    assert not hasattr(hidden, "coef_")
    assert_allclose(hidden.predict(X), linear.predict(X), atol=1e-9)
    assert_allclose(hidden.explained_variance_, linear.explained_variance_)


@pytest.mark.parametrize("estimator", [DecisionTreeRegressor(max_depth=3), PoissonRegressor()])
def test_other_members_minimise_the_norm_of_the_fitted_values(estimator):
    X, y, groups = sites()
    y = y - y.min()
    model = MaggingRegressor(estimator, random_state=0).fit(X, y, groups)
    fitted = np.column_stack([member.predict(X) for member in model.estimators_])
    products = centred(fitted, groups).T @ centred(fitted, groups) @ model.weights_
    assert products.min() == pytest.approx(model.weights_ @ products)
    assert not hasattr(model, "coef_")
    assert_allclose(model.predict(X), (fitted - fitted.mean(axis=0)) @ model.weights_ + y.mean())


def test_lasso_members_find_the_shared_effect_in_wide_data():
    rng = np.random.default_rng(0)
    X, groups = rng.normal(size=(300, 600)), np.arange(300) % 2
    y = 3 * X[:, 0] + np.where(groups, 4, -2) * X[:, 1] + 0.1 * rng.normal(size=300)
    model = MaggingRegressor(Lasso(alpha=0.1)).fit(X, y, groups)
    assert_allclose(model.coef_, 3 * np.eye(600)[0], atol=0.5)
    expected = maximin_effect(model.group_coef_, np.cov(centred(X, groups).T))
    assert_allclose(model.weights_, expected.weights)
    assert model.predict(X).mean() == pytest.approx(y.mean())


def test_sparse_input_gives_the_dense_answer():
    X, y, groups = sites()
    model = MaggingRegressor(Lasso(alpha=0.01, tol=1e-12))
    dense = model.fit(X, y, groups).predict(X)
    assert_allclose(model.fit(sparse.csc_array(X), y, groups).predict(sparse.csr_matrix(X)), dense)
    with pytest.raises(TypeError, match="sparse"):
        MaggingRegressor().fit(sparse.csr_array(X), y, groups)


def test_a_member_may_encode_text():
    X, y, groups = sites()
    frame = pd.DataFrame({"x": X[:, 0], "sign": np.where(X[:, 1] > 0, "up", "down")})
    encode = make_column_transformer(
        (OneHotEncoder(drop="first"), ["sign"]), ("passthrough", ["x"])
    )
    model = MaggingRegressor(make_pipeline(encode, LinearRegression())).fit(frame, y, groups)
    dummies = pd.get_dummies(frame, drop_first=True)
    assert_allclose(
        model.predict(frame), MaggingRegressor().fit(dummies, y, groups).predict(dummies)
    )
    with pytest.raises(ValueError, match="'sign'"):
        MaggingRegressor().fit(frame, y, groups)


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_units_shifts_row_order_and_labels_do_not_matter(seed):
    X, y, groups = sites(seed=seed % 3)
    rng = np.random.default_rng(seed)
    units, order = 10.0 ** rng.integers(-100, 100, 3), rng.permutation(len(y))
    moved, labels = (X + 1e6) * units, rng.permutation(list("abcd"))[groups]
    model = MaggingRegressor().fit(moved[order], y[order], labels[order])
    assert_allclose(
        model.predict(moved), MaggingRegressor().fit(X, y, groups).predict(X), atol=1e-6
    )


def test_error_shrinks_as_the_groups_grow():
    betas, rng, errors = np.array([[1.0, 0], [0, 2], [3, 3]]), np.random.default_rng(0), []
    for n in [300, 30_000]:
        X, groups = rng.normal(size=(20, n, 2)), np.arange(n) % 3
        y = np.sum(X * betas[groups], axis=2) + rng.normal(size=(20, n))
        fits = [MaggingRegressor().fit(*data, groups).coef_ for data in zip(X, y, strict=True)]
        errors.append(np.sqrt(np.mean((np.array(fits) - [0.8, 0.4]) ** 2)))
    assert errors[1] < errors[0] / 5


@pytest.mark.parametrize(
    ("options", "sizes"), [({"n_groups": 4}, [26, 26, 26, 25]), ({"group_size": 30}, [35, 34, 34])]
)
def test_blocks_are_consecutive_rows(options, sizes):
    X, y, _ = sites(103)
    model = MaggingRegressor(grouping="blocks", **options).fit(X, y)
    labelled = MaggingRegressor().fit(X, y, np.repeat(np.arange(len(sizes)), sizes))
    assert_array_equal(model.predict(X), labelled.predict(X))


@pytest.mark.parametrize(("size", "expected"), [(None, 48), (200, 200)])
def test_subsamples_are_drawn_without_replacement_and_centred_once(size, expected):
    X, y, _ = sites()
    model = MaggingRegressor(grouping="subsamples", n_groups=5, group_size=size, random_state=0)
    samples = model.fit(X, y).estimators_samples_
    assert [len(set(rows)) for rows in samples] == [expected] * 5
    assert len({tuple(rows) for rows in samples}) == 5
    slopes = [LinearRegression().fit(X[rows], y[rows]).coef_ for rows in samples]
    assert_allclose(model.coef_, maximin_effect(slopes, np.cov(X.T)).effect)


def test_one_group_or_full_subsamples_reproduce_pooling():
    X, y, _ = sites()
    pooled = LinearRegression().fit(X, y).predict(X)
    assert_allclose(MaggingRegressor().fit(X, y, np.zeros(240)).predict(X), pooled)
    whole = MaggingRegressor(grouping="subsamples", group_size=240).fit(X, y)
    assert_allclose(whole.predict(X), pooled)


def test_opposite_groups_warn_and_predict_the_mean():
    X = np.tile([[1.0, 0], [-1, 0], [0, 1], [0, -1]], (2, 1))
    groups = np.repeat([1, -1], 4)
    with pytest.warns(UserWarning, match="share no effect") as caught:
        model = MaggingRegressor().fit(X, 7 + groups * X[:, 0], groups)
    assert caught[0].filename == __file__
    assert_array_equal(model.coef_, 0)
    assert_array_equal(model.predict(X), 7)


@pytest.mark.parametrize("estimator", [None, LinearRegression()])
@pytest.mark.parametrize("fault", ["3 rows for 3 slopes", "'b' is constant", "collinear"])
def test_an_undetermined_group_is_named(estimator, fault):
    X, y, groups = sites()
    labels = np.where(groups == 1, "west", "east")
    if "rows" in fault:
        labels[np.flatnonzero(groups == 1)[3:]] = "east"
    else:
        X[groups == 1, 1] = 0.1 if "constant" in fault else 2 * X[groups == 1, 0]
    frame = pd.DataFrame(X, columns=list("abc"))
    MaggingRegressor(Ridge()).fit(frame, y, labels)
    message = f"group 'west'.*{fault}.*penalised"
    if estimator is None:
        with pytest.raises(ValueError, match=message):
            MaggingRegressor().fit(frame, y, labels)
        return
    with pytest.warns(UserWarning, match=message) as caught:
        model = MaggingRegressor(estimator).fit(frame, y, labels)
    assert caught[0].filename == __file__
    west = labels == "west"
    best = LinearRegression().fit(X[west], y[west]).predict(X[west])
    assert_allclose(model.estimators_[1].predict(frame[west]), best)


def test_slopes_that_no_group_determines_change_no_prediction():
    X, y, groups = sites()
    padded = np.column_stack([X, groups, X[:, 0] - X[:, 1]])
    with pytest.warns(UserWarning, match="shortest solution"):
        model = MaggingRegressor().fit(padded, y, groups)
    assert_allclose(model.predict(padded), MaggingRegressor().fit(X, y, groups).predict(X))


def test_groups_of_one_row_warn_twice():
    with pytest.warns(UserWarning, match="1 rows"), pytest.warns(UserWarning, match="no effect"):
        model = MaggingRegressor().fit([[1.0], [2.0]], [3.0, 5.0], ["a", "b"])
    assert_array_equal(model.predict([[9.0]]), 4)


def test_missing_groups_explain_metadata_routing():
    X, y, groups = sites()
    with pytest.raises(ValueError, match="enable_metadata_routing=True"):
        cross_val_score(MaggingRegressor(), X, y, groups=groups, cv=GroupKFold(4))


def test_groups_are_routed_through_pipelines_and_searches():
    X, y, groups = sites()
    expected = [
        MaggingRegressor().fit(X[train], y[train], groups[train]).score(X[test], y[test])
        for train, test in GroupKFold(4).split(X, y, groups)
    ]
    pipeline = make_pipeline(StandardScaler(), MaggingRegressor())
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_val_score(pipeline, X, y, cv=GroupKFold(4), params={"groups": groups})
        grid = {"maggingregressor__estimator": [None, Ridge()]}
        search = GridSearchCV(pipeline, grid, cv=GroupKFold(4)).fit(X, y, groups=groups)
    assert_allclose(scores, expected)
    assert search.cv_results_["mean_test_score"][0] == pytest.approx(np.mean(expected))


def test_unused_groups_are_reported():
    X, y, groups = sites()
    with pytest.warns(UserWarning, match="groups is ignored"):
        MaggingRegressor(grouping="blocks", n_groups=2).fit(X, y, groups)


@pytest.mark.parametrize(
    "names",
    [
        pd.Categorical(list("dcba"), categories=list("zdcba")),
        pd.array(list("abcd"), dtype="string[pyarrow]"),
        pd.array([1, 5, 7, 9], dtype="Int64"),
        pd.date_range("2020-01-01", periods=4),
        pd.period_range("2020-01", periods=4, freq="M"),
        pd.array([1, 2, "a", "b"], dtype=object),
    ],
)
def test_labels_of_any_type(names):
    X, y, groups = sites()
    model = MaggingRegressor().fit(X, y, pd.Series(names[groups]))
    assert pd.Index(model.groups_).tolist() == list(names)
    assert_array_equal(model.weights_, MaggingRegressor().fit(X, y, groups).weights_)


@pytest.mark.parametrize("estimator", [None, Ridge()])
@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        lambda X: X.astype(np.float32),
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: pd.DataFrame(X, columns=list("abc")).astype("Float64"),
        lambda X: pd.DataFrame(X).astype("double[pyarrow]"),
        np.ndarray.tolist,
    ],
)
def test_containers_and_read_only_arrays(estimator, convert):
    X, y, groups = sites()
    for array in (X, y, groups):
        array.flags.writeable = False
    expected = MaggingRegressor(estimator).fit(X, y, groups).predict(X)
    model = MaggingRegressor(estimator).fit(convert(X), y, groups)
    assert_allclose(model.predict(convert(X)), expected, atol=1e-4)
    assert hasattr(model, "coef_")
    assert not hasattr(estimator, "coef_")


def test_a_seed_gives_one_result_however_the_members_run(capsys):
    X, y, _ = sites()

    def predictions(**options):
        member = ExtraTreeRegressor(max_depth=3)
        model = MaggingRegressor(member, grouping="subsamples", n_groups=4, random_state=1)
        return pickle.loads(pickle.dumps(model.set_params(**options).fit(X, y))).predict(X)

    serial = predictions(verbose=True)
    assert "4/4" in capsys.readouterr().err
    assert_array_equal(predictions(n_jobs=2), serial)
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(lambda _: predictions(), range(4))), [serial] * 4)
    assert not np.allclose(predictions(random_state=2), serial)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"criterion": "mean"}, ValueError, "criterion must be"),
        ({"grouping": "rows"}, ValueError, "grouping must be"),
        ({"n_groups": 0}, ValueError, "n_groups must be"),
        ({"n_groups": 241}, ValueError, "n_groups=241 exceeds"),
        ({"group_size": 0.5}, TypeError, "group_size must be"),
        ({"grouping": "subsamples", "group_size": 241}, ValueError, "group_size=241 exceeds"),
        ({"estimator": LogisticRegression()}, TypeError, "estimator must be"),
        ({"estimator": Ridge}, TypeError, "estimator must be"),
        ({"estimator": "ridge"}, TypeError, "estimator must be"),
        ({"estimator": PoissonRegressor()}, ValueError, r"fitting group \d+ .* to 12 rows"),
        ({"n_jobs": 0}, ValueError, "n_jobs must be"),
    ],
)
def test_bad_parameters_are_named_and_leave_no_fit(options, error, message):
    X, y, _ = sites()
    model = MaggingRegressor(grouping="blocks").set_params(**options)
    with pytest.raises(error, match=message):
        model.fit(X, y)
    assert not hasattr(model, "n_features_in_")


@pytest.mark.parametrize(
    ("groups", "error", "message"),
    [
        ([0, 1], ValueError, "groups has 2 values for 240 rows"),
        (["a"] * 239 + [None], ValueError, "groups contains NaN.*239"),
        (np.zeros((240, 2)), ValueError, "groups should be a 1d array"),
        ("site", TypeError, r"X\['site'\]"),
    ],
)
def test_bad_groups_are_named(groups, error, message):
    X, y, _ = sites()
    with pytest.raises(error, match=message):
        MaggingRegressor().fit(X, y, groups)


@pytest.mark.filterwarnings("ignore:One or more samples have no neighbors")
def test_a_member_that_predicts_nan_is_refused():
    with pytest.raises(ValueError, match="prediction of group 1 contains NaN"):
        MaggingRegressor(RadiusNeighborsRegressor(0.01)).fit(*sites())
