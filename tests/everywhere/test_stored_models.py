"""What each release pickled keeps opening, and gives the numbers that it gave then.

``stored/cases.py`` says what is stored, and stores that of the present version.
"""

import dataclasses
import gzip
import importlib
import inspect
import pickle
import pkgutil
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.exceptions import InconsistentVersionWarning

import lecturepkg
from lecturepkg import bagging, boosting, diagnostics, markets
from lecturepkg._base import storing
from lecturepkg._base.display import TableDisplay
from lecturepkg._base.storing import Estimator, Storable
from tests.everywhere.catalogue import ESTIMATORS, data_for, output
from tests.everywhere.stored import cases

FOLDER = Path(__file__).with_name("stored")
RELEASES = sorted(FOLDER.glob("*-cases.pickle.gz"))


def load(path):
    pytest.importorskip("pandas", "3", "It cannot open the tables that pandas 3 pickled.")
    # Some members are scikit-learn's, which warns of its own version.
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        return pickle.loads(gzip.decompress(path.read_bytes()))


@pytest.fixture(scope="module")
def stored():
    releases = [load(path) for path in RELEASES]
    joined = {kind: [case for each in releases for case in each[kind]] for kind in releases[0]}
    return joined | {"latest": [model for model, *_ in releases[-1]["estimators"]]}


def assert_same(found, expected, case):
    if np.asarray(expected).dtype.kind == "f":
        assert_allclose(found, expected, rtol=1e-9, atol=1e-12, err_msg=case)
    else:
        assert_array_equal(found, expected, err_msg=case)


def assert_answers(model, form, expected):
    found = cases.answers(model, *cases.rows(model, form))
    for name in expected:
        assert_same(found[name], expected[name], f"{name} of {model!r} on {form}")


@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimators_answer_as_they_did_and_refit(stored, name):
    estimators = [case for case in stored["estimators"] if type(case[0]).__name__ == name]
    assert estimators
    for model, form, expected, attributes in estimators:
        assert name in repr(model)
        assert attributes <= cases.fitted_attributes(model)
        assert_answers(model, form, expected)
        # Storing it again must not make it pass for a model of this version.
        again = pickle.loads(pickle.dumps(model))
        assert_answers(again, form, expected)
        if model in stored["latest"]:
            continue
        # A new fit leaves nothing of an older release's way of reading.
        X, y = cases.rows(model, "frame" if form == "numeric categories" else form)
        with warnings.catch_warnings(action="ignore"):
            fresh = output(clone(model).fit(X, y), X)
            assert_same(output(again.fit(X, y), X), fresh, f"{model!r} refitted on {form}")


def test_unfitted_estimators_fit(stored):
    for model in stored["unfitted"]:
        assert type(model).__name__ in model._repr_html_()
        X, y = cases.rows(model, "frame")
        with warnings.catch_warnings(action="ignore"):
            fresh = output(clone(model).fit(X, y), X)
            assert_same(output(model.fit(X, y), X), fresh, repr(model))


def test_results_show_what_they_showed(stored):
    for result, summary in stored["results"]:
        assert_frame_equal(result.summary().loc[summary.index, summary.columns], summary)
        assert type(result).__name__ in repr(result)
        assert "<table" in result._repr_html_()
        assert repr(dataclasses.replace(result)) == repr(result)


def test_losses_utilities_and_stumps_compute_what_they_did(stored):
    for formula, expected in stored["formulas"]:
        assert_same(cases.numbers(formula), expected, repr(formula))
        assert_same(cases.numbers(clone(formula, safe=False)), expected, repr(formula))


def test_the_first_store_of_estimators():
    for name, (fitted, expected) in load(FOLDER / "0.1.0.pickle.gz").items():
        assert_same(output(fitted, data_for(name)[0]), expected, name)


def test_every_public_class_with_state_can_gain_attributes():
    kinds = (Estimator, TableDisplay, boosting.Loss, markets.Utility)
    assert all(issubclass(kind, Storable) for kind in (*kinds, diagnostics.StumpList))
    for module in pkgutil.iter_modules(lecturepkg.__path__, "lecturepkg."):
        package = importlib.import_module(module.name)
        for name in getattr(package, "__all__", []):
            if inspect.isclass(kind := getattr(package, name)) and hasattr(kind, "get_params"):
                assert issubclass(kind, Estimator), name


@pytest.fixture
def changing_classes():
    storing._defaults.cache_clear()
    yield
    storing._defaults.cache_clear()


def with_parameter(constructor):
    """The constructor as a later release might have it."""

    def longer(self, *args, added=(1, 2), **kwargs):
        constructor(self, *args, **kwargs)
        self.added = added

    signature = inspect.signature(constructor)
    added = inspect.Parameter("added", inspect.Parameter.KEYWORD_ONLY, default=(1, 2))
    longer.__signature__ = signature.replace(parameters=[*signature.parameters.values(), added])
    return longer


@pytest.mark.usefixtures("changing_classes")
def test_an_added_parameter_gets_its_default(monkeypatch):
    kinds = [type(estimator) for estimator in ESTIMATORS.values() if estimator.get_params()]
    kinds += [boosting.QuantileLoss, markets.IsoelasticUtility, diagnostics.StumpList]
    for kind, constructor in [(kind, kind.__init__) for kind in kinds]:
        monkeypatch.setattr(kind, "__init__", with_parameter(constructor))
    release = load(RELEASES[0])
    for model, form, expected, _ in release["estimators"]:
        if form == "frame":
            assert "added" not in repr(model)
            assert clone(model).get_params()["added"] == (1, 2)
            assert_answers(model, form, expected)
    formulas = [formula for formula, _ in release["formulas"] if type(formula) in kinds]
    assert [formula.added for formula in formulas] == [(1, 2)] * 3


@pytest.mark.usefixtures("changing_classes")
def test_a_class_may_name_another_value_than_the_default(monkeypatch):
    forest = bagging.RandomForestRegressor
    monkeypatch.setattr(forest, "__init__", with_parameter(forest.__init__))
    monkeypatch.setattr(forest, "_if_stored_without", {"added": [], "max_depth": 99})
    first, second, *_ = (m for m, *_ in load(RELEASES[0])["estimators"] if type(m) is forest)
    assert first.added == []
    assert first.added is not second.added
    assert first.max_depth is None


@dataclasses.dataclass(frozen=True)
class Result(Storable):
    old: int
    plain: int = 2
    made: list = dataclasses.field(default_factory=list)


def test_a_frozen_result_gains_fields():
    result = Result(1, 5, [5])
    del vars(result)["plain"], vars(result)["made"]
    opened = Result.__new__(Result)
    opened.__setstate__(vars(result))
    assert opened == Result(1)
