"""The same awkward inputs for everything: each gives the clean result or names the cause."""

import copy
import re
import warnings
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.utils import get_tags

from lecturepkg import diagnostics, markets, maximin, selection
from tests.everywhere.catalogue import ESTIMATORS, data, make, result


@cache
def model(name, named):
    # Other rows than those that it is asked about.
    X, y = data(classes=True, seed=1)
    return make(name).fit(X if named else X.to_numpy(), y)


def diagnostic(function, name, read):
    return lambda X, y: read(function(model(name, hasattr(X, "columns")), X, y))


def comparison(X, y):
    return maximin.compare_by_group(X, y, np.arange(X.shape[0]) % 3)


DIAGNOSTICS = {
    "margins": diagnostic(diagnostics.margins, "RandomForestClassifier", np.asarray),
    "decompose_margins": diagnostic(
        diagnostics.decompose_margins, "AdaBoostClassifier", lambda parts: parts.contribution
    ),
    "margin_shares": diagnostic(
        diagnostics.margin_shares, "GradientBoostingClassifier", np.asarray
    ),
    "breiman_bound": diagnostic(
        diagnostics.breiman_bound, "BaggingClassifier", lambda r: [r.strength, r.correlation]
    ),
}
SUBJECTS = {
    **{name: partial(result, name) for name in ESTIMATORS},
    **DIAGNOSTICS,
    "all_subsets": lambda X, y: selection.all_subsets(X, y)["score"],
    "stepwise": lambda X, y: selection.stepwise(X, y)["score"],
    "score_subsets": lambda X, y: selection.score_subsets(X, y, np.eye(X.shape[1], dtype=bool)),
    "compare_by_group": comparison,
}
every_subject = pytest.mark.parametrize("name", SUBJECTS)


def classifies(name):
    return name in DIAGNOSTICS or (name in ESTIMATORS and is_classifier(ESTIMATORS[name]))


def run(name, X, y):
    return np.asarray(SUBJECTS[name](X, y), dtype=float)


@cache
def clean(name):
    return run(name, *data(classifies(name)))


def read_only(values):
    array = np.array(values)
    array.flags.writeable = False
    return array


def strided(values):
    return np.repeat(np.asarray(values), 2, axis=0)[::2]


SAME_DATA = {
    "array": lambda X, y: (np.ascontiguousarray(X), y.to_numpy()),
    "fortran": lambda X, y: (np.asfortranarray(X), y.tolist()),
    "strided": lambda X, y: (strided(strided(X.T).T), strided(y)),
    "read-only": lambda X, y: (read_only(X), read_only(y)),
    "float32": lambda X, y: (X.to_numpy(np.float32), y.to_numpy(np.float32)),
    "int8": lambda X, y: (X.to_numpy(np.int8), y.to_numpy(np.int8)),
    "nullable": lambda X, y: (X.astype("Int64"), y.astype("Int64")),
    "arrow": lambda X, y: (X.astype("double[pyarrow]"), y.astype("int64[pyarrow]")),
    "boolean": lambda X, y: (X.astype({"flag": bool}), y),
    "nullable boolean": lambda X, y: (X.astype({"flag": "boolean"}), y),
    "ordered numbers": lambda X, y: (X.assign(age=pd.Categorical(X["age"], ordered=True)), y),
    "objects": lambda X, y: (X.astype(object), y.astype(object)),
    "another index": lambda X, y: (X.set_axis(X.index[::-1]), y.set_axis([7] * len(y))),
}


@every_subject
@pytest.mark.parametrize("form", SAME_DATA)
def test_another_form_of_the_same_data_gives_the_same_result_and_is_not_changed(name, form):
    X, y = SAME_DATA[form](*data(classifies(name)))
    before = copy.deepcopy((X, y))
    assert_allclose(run(name, X, y), clean(name), rtol=1e-9, atol=1e-12)
    assert pd.DataFrame(X).equals(pd.DataFrame(before[0]))
    assert pd.Series(y).equals(pd.Series(before[1]))


FUNCTIONS = [name for name in SUBJECTS if name not in ESTIMATORS]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_reads_every_library_and_refuses_a_shuffled_index(name):
    X, y = data(classifies(name))
    assert_allclose(run(name, pl.from_pandas(X), pl.from_pandas(y)), clean(name), rtol=1e-9)
    assert_allclose(run(name, pa.table(X), pa.chunked_array([y])), clean(name), rtol=1e-9)
    with pytest.raises(ValueError, match=r"different orders.*y\.loc\[X\.index\].*y\.to_numpy"):
        run(name, X, y.set_axis(y.index[::-1]))


@pytest.mark.parametrize("name", [name for name in ESTIMATORS if classifies(name)])
@pytest.mark.parametrize("dtype", [str, object, "category", "string[pyarrow]", bool, "boolean"])
def test_labels_of_any_type_come_back_as_they_were(name, dtype):
    X, y = data(classes=True)
    labels = np.array([False, True] if "bool" in str(dtype) else ["no", "yes"])
    fitted = make(name).fit(X, pd.Series(labels[y]).astype(dtype))
    assert fitted.predict(X).tolist() == labels[make(name).fit(X, y).predict(X)].tolist()


def with_value(values, value):
    changed = values.astype(float if np.isreal(value) else object)
    changed.iloc[3] = value
    return changed


WORDS = ["low", "high"] * 40
BAD_DATA = {
    "text": (lambda X, y: (X.assign(age=WORDS), y), "'age'|'low'"),
    "text categories": (lambda X, y: (X.assign(age=pd.Categorical(WORDS)), y), "'age'|'low'"),
    "infinity": (lambda X, y: (X.assign(age=with_value(X["age"], np.inf)), y), "infinity"),
    "missing target": (lambda X, y: (X, with_value(y, np.nan)), "y contains NaN"),
    "infinite target": (lambda X, y: (X, with_value(y, np.inf)), "y .*inf"),
    "no rows": (lambda X, y: (X[:0], y[:0]), "0 sample|one row"),
    "no columns": (lambda X, y: (X.to_numpy()[:, :0], y), "0 feature"),
    "short target": (lambda X, y: (X, y[:-1]), "79.*80"),
    "two targets": (lambda X, y: (X, np.column_stack([y, y])), "1d array"),
    "three dimensions": (lambda X, y: (X.to_numpy()[:, :, None], y), "dim 3"),
}


@every_subject
@pytest.mark.parametrize("fault", BAD_DATA)
def test_bad_data_is_refused_with_the_cause(name, fault):
    if fault.startswith("text") and hasattr(ESTIMATORS.get(name), "categorical_features"):
        pytest.skip("Trees split on text.")
    spoil, cause = BAD_DATA[fault]
    with pytest.raises(ValueError, match=cause):
        run(name, *spoil(*data(classifies(name))))


@every_subject
def test_declared_categories_are_never_taken_for_quantities(name):
    X, y = data(classifies(name))
    declared = X.astype({"age": "category"})
    if name in DIAGNOSTICS:
        # These models were fitted to numbers, and keep that reading.
        assert_allclose(run(name, declared, y), clean(name))
    elif hasattr(ESTIMATORS.get(name), "categorical_features"):
        as_text = X.assign(age=X["age"].map("group {:02.0f}".format))
        assert_allclose(run(name, declared, y), run(name, as_text, y))
    elif not hasattr(ESTIMATORS.get(name), "estimators"):
        with pytest.raises(ValueError, match="'age' of X is declared to hold categories"):
            run(name, declared, y)


@every_subject
@pytest.mark.parametrize("dtype", [float, "Float64", "double[pyarrow]"])
def test_missing_inputs_are_routed_or_named(name, dtype):
    X, y = data(classifies(name))
    X["age"] = with_value(X["age"], np.nan)
    if name in DIAGNOSTICS or (name in ESTIMATORS and get_tags(make(name)).input_tags.allow_nan):
        routed = run(name, X.astype(dtype), y)
        assert np.isfinite(routed).all()
        assert_allclose(routed, run(name, X.to_numpy(), y))
    else:
        with pytest.raises(ValueError, match="NaN in column 'age'"):
            run(name, X.astype(dtype), y)


@every_subject
def test_a_sparse_matrix_is_read_or_named(name):
    X, y = data(classifies(name))
    try:
        found = run(name, sparse.csr_array(X), y)
    except TypeError as error:
        assert "sparse" in str(error) and "toarray" in str(error)
    else:
        assert_allclose(found, clean(name), rtol=1e-9, atol=1e-12)


LITTLE_DATA = {
    "one row": (lambda X, y: (X[:1], y[:1]), "1 sample|one class|rows|one row|one label"),
    "one column": (lambda X, y: (X[["dose"]], y), "n_features=1|feature names|max_features"),
    "one value of y": (lambda X, y: (X, 0 * y + 1), "one class|constant"),
    "constant columns": (lambda X, y: (0 * X, y), "constant|guessing"),
}


@every_subject
@pytest.mark.parametrize("case", LITTLE_DATA)
def test_too_little_data_gives_finite_numbers_or_the_cause(name, case):
    shrink, cause = LITTLE_DATA[case]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            found = run(name, *shrink(*data(classifies(name))))
        except ValueError as error:
            assert re.search(cause, str(error)), error
        else:
            assert np.isfinite(found).all()
    # The package may explain itself, but NumPy must have nothing to say.
    assert not [w for w in caught if "encountered in" in str(w.message)]


PARAMETERS = [(name, key) for name, e in ESTIMATORS.items() for key in e.get_params(deep=False)]


@pytest.mark.parametrize(("name", "parameter"), PARAMETERS)
def test_a_parameter_out_of_range_is_named_and_nothing_is_fitted(name, parameter):
    for value in ("nonsense", -1.5, np.nan):
        estimator = make(name)
        setattr(estimator, parameter, value)
        with pytest.raises((TypeError, ValueError), match=parameter):
            estimator.fit(*data(classifies(name)))
        assert not [key for key in vars(estimator) if key.endswith("_")]


OPTIONS = [
    (diagnostics.decompose_margins, "AdaBoostClassifier"),
    (diagnostics.margin_shares, "GradientBoostingClassifier"),
    (diagnostics.breiman_bound, "BaggingClassifier"),
    (selection.all_subsets, None),
    (selection.stepwise, None),
    (maximin.compare_by_group, None),
]


@pytest.mark.parametrize(("function", "name"), OPTIONS)
def test_a_functions_option_out_of_range_is_named(function, name):
    X, y = data(classes=bool(name))
    arguments = (model(name, True), X, y) if name else (X, y)
    if function is maximin.compare_by_group:
        arguments += (np.arange(len(y)) % 3,)
    assert function.__kwdefaults__
    for option, value in product(function.__kwdefaults__, ("nonsense", -1.5, np.nan)):
        with pytest.raises((TypeError, ValueError), match=option):
            function(*arguments, **{option: value})


TABLE = np.array([[0.25, 0.75], [0.5, 0.5], [0.125, 0.875]])
OF_A_TABLE = {
    "beliefs": lambda table: (
        markets.equilibrium(table, utility=markets.IsoelasticUtility(2)).prices
    ),
    "coefficients": lambda table: maximin.maximin_effect(table).effect,
    "beta": lambda table: maximin.explained_variance(table, [1, 1], np.eye(2)),
    "error_rates": lambda table: diagnostics.majority_vote_error(pd.DataFrame(table)[0]),
    "votes": lambda table: diagnostics.breiman_bound_from_votes(table * 8, [2, 4]).correlation,
}


@pytest.mark.parametrize("argument", OF_A_TABLE)
def test_functions_of_a_table(argument):
    function, frame = OF_A_TABLE[argument], pd.DataFrame(TABLE)
    forms = [np.asfortranarray(TABLE), strided(TABLE), read_only(TABLE), TABLE.astype(np.float32)]
    for same in [*forms, frame, frame.astype("Float64"), frame.astype("double[pyarrow]")]:
        assert_allclose(function(same), function(TABLE), rtol=1e-9)
    spoilt = [np.where(TABLE == 0.5, value, TABLE) for value in (np.nan, np.inf)]
    for bad in (*spoilt, TABLE[:0]):
        with pytest.raises(ValueError, match=f"{argument}|0 sample"):
            function(bad)


def test_learning_wealth_from_tables():
    beliefs, outcomes = np.stack([TABLE, TABLE[::-1], TABLE]), np.array([1, 0, 1])
    learn = partial(markets.learn_wealth, update="online")
    for form in (np.asfortranarray, strided, read_only, np.ndarray.tolist):
        assert_allclose(learn(form(beliefs), form(outcomes)), learn(beliefs, outcomes), rtol=1e-9)
    for bad in (np.where(beliefs == 0.5, np.nan, beliefs), beliefs[:0], -beliefs):
        with pytest.raises(ValueError, match="beliefs"):
            learn(bad, outcomes)
    for bad in (outcomes[:-1], outcomes + 1, [1, np.nan, 0]):
        with pytest.raises(ValueError, match="outcomes"):
            learn(beliefs, bad)
