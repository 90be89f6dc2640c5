"""Stability selection with kept columns, clusters, groups, and a selector's own kind of data."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.pipeline import make_pipeline

from lecturepkg.datasets import make_sparse_linear
from lecturepkg.selection import StabilitySelection, false_selection_bound
from lecturepkg.selection._resampling import clusters as _clusters

CSSR = json.loads((Path(__file__).parent / "reference/cluster_stability.json").read_text())


def select(**settings):
    return StabilitySelection(**{"n_pairs": 5, "random_state": 0} | settings)


def scripted(choose):
    """A selector whose support is ``choose(X, y, groups)``."""

    class Scripted(BaseEstimator):
        def fit(self, X, y, groups=None):
            self.coef_ = np.array(choose(X, y, groups))
            return self

    return Scripted()


@pytest.fixture(scope="module")
def study():
    """y depends on age, batch and x1. Two columns only stand in for the first two."""
    X, y = make_sparse_linear(120, n_features=24, coefficients=[1], noise=0.5, random_state=0)
    X["age"] = 50 + 10 * X.pop("x24")
    X["batch"] = list("abc") * 40
    X["grey"] = X.age + 3 * X.pop("x23")
    X["drift"] = (X.batch == "b") + X.pop("x22") / 10
    X["months"] = 12 * X.age
    return X, y + X.age / 5 + 5 * (X.batch == "b")


@pytest.mark.parametrize(
    ("settings", "recode"),
    [
        ({"q": 2}, lambda y: y),
        ({"q": 1, "family": "poisson"}, lambda y: np.exp(y / 5).round()),
        ({"estimator": SelectKBest(f_regression, k=2)}, lambda y: y),
    ],
)
def test_a_column_that_stands_in_for_a_kept_one_is_not_selected(study, settings, recode):
    X, y = study[0], recode(study[1])
    unadjusted = select(**settings).fit(X.drop(columns=["age", "batch"]), y)
    assert unadjusted.summary().index[0] in ("grey", "drift", "months")
    fit = select(**settings, keep=["age", "batch"]).fit(X, y)
    assert fit.get_feature_names_out().tolist() == ["x1", "age", "batch"]
    assert fit.summary().score["months"] == 0
    assert fit.false_bound_ == false_selection_bound(24, fit.q_, 0.75)
    pd.testing.assert_frame_equal(fit.transform(X), X[["x1", "age", "batch"]])


def test_every_library_and_every_way_to_name_columns(study):
    X, y = study
    wanted = select(keep=["age", "batch"], clusters={"c": ["x2", "x3"]}).fit(X, y).members_
    columns = X.to_dict("list")
    for table in (pl.DataFrame(columns), pa.table(columns), X.astype({"batch": "category"})):
        fit = select(keep=X.columns.isin(["age", "batch"]), clusters={"c": (1, 2)}).fit(table, y)
        assert_array_equal(fit.members_, wanted)
    array = np.column_stack([X.assign(batch=X.batch == "a").astype(float), X.batch == "b"])
    fit = select(keep=[21, 22, "x26"], clusters={"c": [1, 2]}).fit(array, y)
    assert_array_equal(fit.members_[:, :-1], wanted)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_nothing_is_selected_once_the_kept_columns_explain_everything(study, family):
    X = study[0]
    fit = select(keep="batch", family=family, n_pairs=2).fit(X, 1.0 * (X.batch == "b"))
    assert fit.scores_.sum() == 1


def test_cluster_scores_are_those_of_cssr():
    rows = iter(CSSR["selections"])
    selector = select(n_pairs=25, threshold=CSSR["cutoff"], clusters={"c": CSSR["clusters"][0]})
    selector.set_params(estimator=scripted(lambda *_: next(rows)))
    selector.fit(*make_sparse_linear(10, n_features=25, random_state=0))
    assert_allclose(selector.cluster_scores_, CSSR["cluster_probabilities"])
    assert selector.get_support(indices=True).tolist() == CSSR["selected_features"]
    assert selector.q_ == pytest.approx(sum(CSSR["cluster_probabilities"]))


@given(st.integers(0, 10**6), st.sampled_from([0.3, 0.6, 0.9]), st.sampled_from([1, 70, 10**6]))
def test_clusters_by_correlation_are_those_of_single_linkage(seed, level, block):
    X = np.random.default_rng(seed).normal(size=(8, 20))
    distances = squareform(1 - abs(np.corrcoef(X.T)), checks=False)
    peer = fcluster(linkage(distances, "single"), 1 - level, "distance")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_clusters, "_BLOCK", block)
        found = _clusters.join_correlated(X, level)
    assert_array_equal(found, (peer == peer[:, None]).argmax(axis=1))


@pytest.mark.parametrize("classes", [False, True])
def test_near_copies_pool_their_votes_and_take_one_place(classes):
    X, y = make_sparse_linear(200, n_features=30, coefficients=[3, 2], random_state=0)
    y = y > 0 if classes else y
    noise = np.random.default_rng(1).normal(size=(200, 6)) / 20
    X[list("abcdef")] = X[["x1"]].to_numpy() * [1, -1, 1, -1, 1, -1] + noise
    fit = select(q=3, clusters=0.9).fit(X, y)
    assert fit.clusters_["x1 (+6)"] == ["x1", *"abcdef"] and len(fit.clusters_) == 30
    assert fit.cluster_scores_[["x1 (+6)", "x2"]].tolist() == [1, 1]
    assert fit.cluster_scores_.sum() == pytest.approx(3) and fit.scores_.sum() > 3
    assert set(fit.get_feature_names_out()) >= {"x1", "x2", *"abcdef"}
    assert fit.false_bound_ == pytest.approx(9 / 15)
    assert_array_equal(fit.stability_path_[1], select(q=2, clusters=0.9).fit(X, y).scores_)
    assert select(q=1).fit(X, y).scores_.max() < 0.75


def test_the_summary_gives_the_bound_at_each_score(study):
    fit = select(q=4, keep=["age", "batch"], clusters={"pair": ["x1", "x9"]}).fit(*study)
    table = fit.set_params(n_pairs=1, assumption="unimodal").summary()
    assert table.index[:4].tolist() == ["age", "batch", "x1", "x9"]
    assert table.cluster[2:4].tolist() == ["pair"] * 2 and table.selected[:4].all()
    assert table[["cluster", "bound"]][:2].isna().all(axis=None)
    scores = table.cluster_score[2:]
    assert scores.is_monotonic_decreasing and scores.between(0.51, 0.99).any()
    wanted = [16 / 23 / (2 * score - 1) if score > 0.5 else np.inf for score in scores]
    assert_allclose(table.bound[2:], wanted)


@pytest.mark.parametrize("labels", ["none", "by subject", "by visit"])
def test_a_subjects_rows_stay_in_one_half(labels):
    rng = np.random.default_rng(0)
    subject = rng.permutation(np.repeat(np.arange(12), rng.integers(1, 5, 12)))
    targets = {"none": rng.normal(size=len(subject)), "by subject": subject < 4}
    y = targets.get(labels, np.arange(len(subject)) % 2)
    seen = []

    def choose(X, y, groups):
        assert len(set(zip(X[:, 0], groups, strict=True))) == len(set(groups))
        seen.append(X[:, 0])
        return [1, 0, 0, 0]

    selector = select(estimator=scripted(choose), standardize=False)
    selector.fit(np.power.outer(subject, [1, 2, 3, 4]), y, [f"s{-s}" for s in subject])
    for one, other in zip(seen[::2], seen[1::2], strict=True):
        assert len(set(one)) == len(set(other)) == 6
        assert sorted([*one, *other]) == sorted(subject)
        assert labels != "by subject" or len(set(one[one < 4])) == 2


def test_groups_are_routed_through_a_pipeline(study):
    X, y = study[0].drop(columns="batch"), study[1]
    groups = np.arange(120) // 4
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(select().set_fit_request(groups=True), LinearRegression())
        pipeline.fit(X, y, groups=groups)
    assert_array_equal(pipeline[0].members_, select().fit(X, y, groups).members_)


def test_the_bound_holds_with_keep_clusters_and_groups_and_fails_without():
    """Forty subjects have five visits. All of 60 pairs of twins are noise, given age."""
    subject = np.repeat(np.arange(40), 5)
    whole = select(q=5, keep=[0], clusters=0.98, n_pairs=8)
    false = {"all": [], "no keep": [], "no groups": []}
    for seed in range(12):
        rng = np.random.default_rng(seed)
        traits = rng.normal(size=(40, 62))
        traits[:, 1:4] += 2 * traits[:, :1]
        values = traits[subject]
        X = np.column_stack([values[:, :61], values[:, 1:61] + rng.normal(size=(200, 60)) / 30])
        y = 2 * values[:, 0] + values[:, 61]
        fits = {"all": clone(whole).fit(X, y, subject), "no groups": clone(whole).fit(X, y)}
        fits["no keep"] = clone(whole).set_params(keep=None).fit(X[:, 1:], y, subject)
        for name, fit in fits.items():
            false[name].append((fit.cluster_scores_ >= 0.75).sum() - fit.false_bound_)
    excess = pd.DataFrame(false)
    assert excess["all"].mean() < 3 * excess["all"].sem()
    assert (excess.mean() > 3 * excess.sem())[["no keep", "no groups"]].all()


def test_the_selector_judges_missing_values(study):
    X, y = study[0].copy(), study[1]
    X.loc[::7, ["x1", "grey"]] = np.nan
    imputing = make_pipeline(SimpleImputer(), SelectKBest(f_regression, k=1))
    fit = select(estimator=imputing, keep=["age", "batch"], n_pairs=2).fit(X, y)
    assert fit.get_feature_names_out().tolist() == ["x1", "age", "batch"]
    with pytest.raises(ValueError, match="NaN in column 'x1', 'grey'"):
        select(keep="batch").fit(X, y)
    with pytest.raises(ValueError, match="NaN in column 'grey'"):
        select(estimator=imputing, keep=["grey", "batch"]).fit(X, y)

    def choose(half, *_):
        assert_allclose([half.mean(), half.std(ddof=0)], [[0] * 5, [1] * 5], atol=1e-12)
        return half.isna().any()

    numbers = X.iloc[:, :5]
    fit = select(estimator=scripted(choose), clusters=0.9).fit(numbers, y)
    assert_array_equal(fit.transform(numbers), X[["x1"]])
    with pytest.raises(ValueError, match="Lasso does not accept missing"):
        select(estimator=Lasso()).fit(numbers, y)


def test_the_selector_judges_its_target_text_and_sparse_input(study):
    X, y = study
    survival = np.rec.fromarrays([X.x1 > 0, X.x1], names="event,time")
    for target in (survival, pd.DataFrame(survival)):
        same = scripted(lambda X, y, _: X.eq(np.asarray(y["time"]), axis=0).all())
        fit = select(estimator=same, standardize=False, n_pairs=1).fit(X, target)
        assert fit.family_ is None and fit.transform(X).equals(X[["x1"]])
    with pytest.raises(ValueError, match="119 values for 120 rows"):
        fit.fit(X, survival[1:])
    matrix = sparse.csr_array(X[["x2", "age", "x3", "x4"]])
    fit = select(estimator=Lasso(5), standardize=False, n_pairs=1).fit(matrix, y)
    assert_array_equal(fit.transform(matrix).toarray(), X[["age"]])


@pytest.mark.parametrize(
    ("settings", "groups", "message"),
    [
        ({"keep": ["height"]}, None, "keep has 'height', which is no column"),
        ({"keep": range(9)}, None, "keep needs 9 coefficients"),
        ({"clusters": {"a": [0, 1], "b": [1, 2]}}, None, r"'x2' is in both clusters\['a'\] and"),
        ({"keep": "x1", "clusters": {"a": [0, 1]}}, None, "'x1' is in both keep and"),
        ({"clusters": {"a": []}}, None, "has no columns"),
        ({"clusters": {"x5": [0, 1]}}, None, "name 'x5', which is also that of a column"),
        ({"clusters": 1.5}, None, "It is a correlation, or else a dict"),
        ({"clusters": 0.01}, None, "there are 1 after keep and clusters"),
        ({}, [0] * 20, "groups has only one value"),
        ({}, [0, 1, 2, np.nan] * 5, "groups contains NaN"),
        ({}, range(19), "groups has 19 values"),
        ({}, np.arange(20) // 4, "Class True of y occurs in one of the groups"),
    ],
)
def test_bad_settings_name_the_cause(study, settings, groups, message):
    with pytest.raises(ValueError, match=message):
        select(**settings).fit(study[0].iloc[:20, :12], np.arange(20) < 4, groups)
