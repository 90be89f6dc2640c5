import dataclasses

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.datasets import load_breast_cancer as load_diagnostic
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from lecturepkg.boosting import AdaBoostClassifier
from lecturepkg.datasets import load_breast_cancer, load_glass
from lecturepkg.diagnostics import Reader, Stump, StumpList, decompose_margins, margins, read
from lecturepkg.diagnostics._readers.nodes import float32_threshold
from lecturepkg.trees import StumpClassifier


@pytest.fixture(scope="module")
def cancer():
    X, y = load_breast_cancer()
    return AdaBoostClassifier(n_estimators=80).fit(X, y), X, y


def test_the_worked_example():
    stumps = [Stump(0, 0, -1, 1), Stump(0, 2, -2, 2), Stump(1, 0, -1, 1)]
    with pytest.warns(RuntimeWarning, match=r"mean margin is 0.*undefined"):
        parts = decompose_margins(stumps, [[1, 1, 1]], [1])
    assert list(parts.weight.index) == ["x0", "x1", "x2", "(offset)"]
    assert_allclose(parts.weight, [3 / 4, 1 / 4, 0, 0])
    assert_allclose(parts.conditional.iloc[0], [-1 / 3, 1, np.nan, np.nan])
    assert_allclose(parts.contribution.iloc[0], [-1 / 4, 1 / 4, 0, 0])
    assert parts.margin.tolist() == [0]
    assert parts.share.isna().all() and parts.fraction.isna().all(axis=None)


leaf = st.integers(-50, 50).map(lambda k: k / 7)
any_stump = st.builds(
    Stump, st.integers(0, 2), st.sampled_from([-1, 0, 0.5, 1, np.inf]), leaf, leaf, st.booleans()
)


@given(st.lists(any_stump, min_size=1, max_size=25), leaf, st.integers(0, 10**6), st.booleans())
@pytest.mark.filterwarnings("ignore:The mean margin")
def test_every_quantity_against_a_loop_over_stumps(stumps, start, seed, center):
    rng = np.random.default_rng(seed)
    X = rng.choice([-1, 0, 0.5, 1, 2, np.nan], size=(12, 3))
    y, w = rng.choice([-1, 1], 12), rng.exponential(size=12)
    H, size = np.zeros((12, 4)), np.zeros(4)
    H[:, 3], size[3] = start, abs(start)
    for s in stumps:
        c, alpha = (s.left + s.right) / 2, (s.right - s.left) / 2
        for i, x in enumerate(X[:, s.feature]):
            left = s.missing_left if np.isnan(x) else x <= s.threshold
            H[i, s.feature] += -alpha if left else alpha
        H[:, 3] += c
        size[s.feature] += abs(alpha)
        size[3] += abs(c)
    assume(len(set(y)) == 2)
    assume(abs(w @ (y * H.sum(axis=1))) > 1e-3)
    if center:
        means = np.average(H[:, :3], axis=0, weights=w)
        H += [*-means, means.sum()]

    model = [*stumps, Stump.constant(start)]
    parts = decompose_margins(model, X, y, center=center, sample_weight=w)
    assert_allclose(parts.feature_scores, H, atol=1e-12)
    assert_allclose(parts.weight, size / size.sum(), atol=1e-12)
    assert_allclose(parts.margin, margins(model, X, y), atol=1e-12)
    assert_allclose(parts.margin, y * H.sum(axis=1) / size.sum(), atol=1e-12)
    assert_allclose(parts.share, (w * y) @ H / (w @ (y * H.sum(axis=1))), rtol=1e-8, atol=1e-9)
    used = size > 0
    assert_allclose(parts.conditional.loc[:, used], (y * H.T).T[:, used] / size[used], atol=1e-11)
    assert_allclose(parts.contribution.sum(axis=1), parts.margin, atol=1e-12)
    defined = np.abs(parts.margin) > 1e-6
    assert_allclose(parts.fraction[defined].sum(axis=1), 1)


@pytest.mark.parametrize(
    "model",
    [
        AdaBoostClassifier(n_estimators=80),
        AdaBoostClassifier(StumpClassifier(), n_estimators=20),
        AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), random_state=0),
        ensemble.AdaBoostClassifier(n_estimators=40, random_state=0),
    ],
)
def test_the_theorem_on_fitted_models(model):
    X, y = load_diagnostic(return_X_y=True, as_frame=True)
    y = y.map({0: "malignant", 1: "benign"})
    model.fit(X[::2], y[::2])
    parts = decompose_margins(model, X, y)
    margin = margins(model, X, y)
    assert_allclose((parts.conditional * parts.weight).sum(axis=1), margin, atol=1e-12, rtol=0)
    assert_array_equal(margin > 0, model.predict(X) == y)
    rows = X if hasattr(model.estimators_[0], "feature_names_in_") else X.to_numpy()
    members = zip(model.estimators_, model.estimator_weights_, strict=True)
    splitting = [(m, a) for m, a in members if len(set(m.predict(rows))) == 2]
    gamma = sum(a * m.feature_importances_ for m, a in splitting) / model.estimator_weights_.sum()
    assert_allclose(parts.weight.drop("(offset)"), gamma, atol=1e-12)
    assert list(parts.share.index) == [*X.columns, "(offset)"]


def test_a_stump_that_votes_alike_on_both_sides_goes_to_the_offset():
    X, y = load_diagnostic(return_X_y=True)
    model = ensemble.AdaBoostClassifier(n_estimators=200, random_state=0).fit(X, y)
    constant = np.array([len(set(tree.predict(X))) == 1 for tree in model.estimators_])
    expected = model.estimator_weights_[constant].sum() / model.estimator_weights_.sum()
    assert constant.any()
    assert decompose_margins(model, X, y).weight["(offset)"] == pytest.approx(expected)


def test_scikit_learn_after_an_early_stop():
    X, y = [[0], [1], [2], [3]], [0, 0, 1, 1]
    model = ensemble.AdaBoostClassifier().fit(X, y)
    assert decompose_margins(model, X, y).margin.tolist() == [1, 1, 1, 1]


def test_rows_next_to_a_threshold_follow_scikit_learns_float32():
    model = ensemble.AdaBoostClassifier().fit([[0.1], [0.3]], [0, 1])
    X = 0.2 + np.arange(-300, 300)[:, None] * 1e-10
    assert set(model.predict(X)) == {0, 1}
    assert (decompose_margins(model, X, model.predict(X)).margin == 1).all()


@given(st.floats(-1e38, 1e38))
def test_float32_threshold_is_the_last_value_that_goes_left(threshold):
    edge = float32_threshold(threshold)
    assert float(np.float32(edge)) <= threshold < float(np.float32(np.nextafter(edge, np.inf)))


def test_centring_removes_credit_for_the_base_rate():
    X, y = np.zeros((10, 1)), [1] * 9 + [-1]
    stumps = [Stump(0, 5, 1, -1)]
    assert decompose_margins(stumps, X, y).share.tolist() == [1, 0]
    assert_allclose(decompose_margins(stumps, X, y, center=True).share, [0, 1], atol=1e-15)


def test_weights_repeat_rows(cancer):
    model, X, y = cancer
    counts = np.arange(len(y)) % 3
    rows = np.repeat(np.arange(len(y)), counts)
    weighted = decompose_margins(model, X, y, center=True, sample_weight=counts)
    repeated = decompose_margins(model, X.iloc[rows], y.iloc[rows], center=True)
    pd.testing.assert_frame_equal(weighted.summary(), repeated.summary())
    assert repeated.fraction.index.equals(X.index[rows])


def test_groups_add_up_their_columns(cancer):
    model, X, y = cancer
    each = decompose_margins(model, X, y)
    grouped = decompose_margins(model, X, y, feature_groups={"cell": ["Cell.shape", 1]})
    assert list(grouped.share.index[:3]) == ["Cl.thickness", "cell", "Marg.adhesion"]
    for field in ("weight", "share"):
        expected = getattr(each, field)[["Cell.size", "Cell.shape"]].sum()
        assert getattr(grouped, field)["cell"] == pytest.approx(expected)
    assert_allclose((grouped.conditional * grouped.weight).sum(axis=1), each.margin, atol=1e-12)


def test_integer_names_are_names():
    X = pd.DataFrame([[0, 0, 0], [1, 1, 1]], columns=[1, 2, 3])
    stumps = [Stump(j, 0.5, -alpha, alpha) for j, alpha in enumerate([1, 2, 7])]
    parts = decompose_margins(stumps, X, [-1, 1], feature_groups={"g": [1, 2]})
    assert parts.weight.to_dict() == pytest.approx({"g": 0.3, 3: 0.7, "(offset)": 0})


def test_rows_in_another_order_than_their_labels_are_refused(cancer):
    model, X, y = cancer
    with pytest.raises(ValueError, match="different orders"):
        margins(model, X[::-1], y)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ({"a": ["nope"]}, "nope"),
        ({"a": [99]}, "no column 99"),
        ({"a": []}, "empty"),
        ({"a": "Mitoses"}, "list of columns"),
        ({"a": [0], "b": [0]}, "Cl.thickness.*'a' and 'b'"),
        ({"Mitoses": [0]}, "Mitoses.*two things"),
        ({"(offset)": [0]}, "offset.*two things"),
        (["Mitoses"], "must map"),
    ],
)
def test_bad_groups_are_named(cancer, groups, message):
    with pytest.raises((TypeError, ValueError), match=message):
        decompose_margins(*cancer, feature_groups=groups)


@pytest.mark.parametrize("kind", [AdaBoostClassifier, ensemble.AdaBoostClassifier])
class TestRefusals:
    X, y = load_diagnostic(return_X_y=True, as_frame=True)

    def test_deeper_trees(self, kind):
        model = kind(DecisionTreeClassifier(max_depth=2), n_estimators=2).fit(self.X, self.y)
        with pytest.raises(ValueError, match=r"several features.*margin_shares"):
            decompose_margins(model, self.X, self.y)

    def test_other_learners(self, kind):
        X = self.X.iloc[:, :2]
        model = kind(LogisticRegression(), n_estimators=1).fit(X, self.y)
        with pytest.raises(ValueError, match="LogisticRegression"):
            decompose_margins(model, X, self.y)

    @pytest.mark.parametrize("diagnostic", [margins, decompose_margins])
    def test_wrong_data(self, kind, diagnostic):
        with pytest.raises(NotFittedError):
            diagnostic(kind(), self.X, self.y)
        model = kind(n_estimators=2).fit(self.X, self.y)
        with pytest.raises(ValueError, match="label 7, which the model never saw"):
            diagnostic(model, self.X, self.y.replace(0, 7))
        with pytest.raises(ValueError, match=r"'worst fractal dimension' where.*'mean radius'"):
            diagnostic(model, self.X.iloc[:, ::-1], self.y)
        with pytest.raises(ValueError, match="y has 5 values for 569 rows"):
            diagnostic(model, self.X, self.y[:5])

    def test_several_classes_have_margins_but_no_decomposition(self, kind):
        X, y = load_glass()
        X = X.to_numpy()
        model = kind(n_estimators=20).fit(X, y)
        votes = np.array([member.predict(X) for member in model.estimators_])
        alpha = model.estimator_weights_ / model.estimator_weights_.sum()
        share = {k: alpha @ (votes == k) for k in model.classes_}
        expected = [
            share[t][i] - max(share[k][i] for k in share if k != t) for i, t in enumerate(y)
        ]
        assert_allclose(margins(model, X, y), expected, atol=1e-12)
        with pytest.raises(ValueError, match="6 classes"):
            decompose_margins(model, X, y)


def test_an_unsupported_model_gets_the_list_of_supported_ones():
    with pytest.raises(TypeError, match=r"(?s)LogisticRegression.*AdaBoostClassifier.*Reader"):
        margins(LogisticRegression(), [[0]], [0])


class SignReader:
    """A user's own reader, of the model H(x) = 2 sign(x)."""

    classes = np.array(["low", "high"])
    total_weight = 2.0

    def __init__(self, threshold):
        self.threshold = threshold

    def scores(self, X):
        return 2 * np.sign(X)[:, 0]

    def features(self, X):
        return pd.DataFrame(X, columns=["level"])

    def stumps(self):
        return [Stump("level", self.threshold, -2, 2)]


def test_a_users_reader_is_read_and_held_to_its_scores(cancer):
    X, y = [[-1.0], [1.0], [2.0]], ["low", "high", "low"]
    assert isinstance(SignReader(0), Reader) and isinstance(read(cancer[0]), Reader)
    assert decompose_margins(SignReader(0), X, y).margin.tolist() == [1, 1, -1]
    with pytest.raises(RuntimeError, match=r"do not add up.*row 1"):
        decompose_margins(SignReader(1.5), X, y)


def test_a_stump_list_takes_names_and_labels():
    X = pd.DataFrame({"age": [30, 50], "height": [2, 1]})
    model = StumpList([Stump("age", 40, -3, 3), Stump("height", 1.5, -1, 1)], ["young", "old"])
    assert margins(model, X, ["young", "old"]).tolist() == [0.5, 0.5]
    with pytest.warns(RuntimeWarning, match="negative"):
        decompose_margins(model, X, ["old", "young"])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Stump(0, np.nan, -1, 1), "threshold"),
        (lambda: Stump(0, 0, np.inf, 1), "left"),
        (lambda: Stump(None, 0, -1, 1), "constant"),
        (lambda: StumpList([]), "empty"),
        (lambda: StumpList([(0, 0, -1, 1)]), "tuple"),
        (lambda: StumpList([Stump.constant(1)], [1, 1]), "two different"),
        (lambda: margins([Stump.constant(0)], [[0]], [1]), "total weight is 0"),
        (lambda: margins([Stump(3, 0, -1, 1)], [[0]], [1]), "no column 3"),
    ],
)
def test_bad_stumps_are_refused(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()


def test_the_result_is_frozen_and_shows_names_as_text():
    X = pd.DataFrame({"<b>x</b>": [0, 1]})
    parts = decompose_margins([Stump(0, 0.5, -1, 1)], X, [-1, 1])
    assert "&lt;b&gt;x" in parts._repr_html_() and "<b>" not in parts._repr_html_()
    assert "Mean margin 1 on 2 rows" in repr(parts)
    with pytest.raises(dataclasses.FrozenInstanceError):
        parts.margin = None
