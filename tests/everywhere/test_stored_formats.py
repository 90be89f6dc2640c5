"""Old pickles find their classes in a fresh interpreter, and later formats are refused."""

import copy
import gzip
import pickle
import pkgutil
import subprocess
import sys
from pathlib import Path

import joblib
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, clone

import lecturepkg
from lecturepkg import boosting, diagnostics, trees
from lecturepkg._base import storing
from lecturepkg._base.moved import MOVED
from tests.everywhere.stored import other_kinds
from tests.everywhere.test_stored_models import FOLDER, assert_same

pytest.importorskip("pandas", "3", "It cannot open the tables that pandas 3 pickled.")
OTHER_KINDS = {
    f"{name} of {path.name.partition('-')[0]}": (name, *stored)
    for path in sorted(FOLDER.glob("*-other-kinds.pickle.gz"))
    for name, stored in pickle.loads(gzip.decompress(path.read_bytes())).items()
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("case", OTHER_KINDS)
def test_other_kinds_answer_as_they_did(case):
    name, pickled, expected = OTHER_KINDS[case]
    _, ask = other_kinds.KINDS[name]
    opened = pickle.loads(pickled)
    for each in (opened, copy.deepcopy(opened), pickle.loads(pickle.dumps(opened))):
        for found, wanted in zip(ask(each), expected, strict=True):
            assert_same(found, wanted, case)
    if isinstance(opened, BaseEstimator):
        assert repr(clone(opened)) == repr(opened)


def test_old_pickles_open_in_an_interpreter_that_has_imported_nothing():
    # The first is opened before anything of the package is imported, so it must have moved.
    first = OTHER_KINDS["report on a forest of 0.2.0"][1]
    code = """
import gzip, pathlib, pickle, sys
print(pickle.loads(sys.stdin.buffer.read()).title)
for path in pathlib.Path(sys.argv[1]).glob("*.pickle.gz"):
    stored = pickle.loads(gzip.decompress(path.read_bytes()))
    if "other-kinds" in path.name:
        [pickle.loads(pickled) for pickled, _ in stored.values()]
"""
    command = [sys.executable, "-c", code, FOLDER]
    printed = subprocess.check_output(command, input=first, cwd=FOLDER.parents[2])
    assert printed.split() == [b"RandomForestClassifier"]


def test_each_old_path_leads_to_something_and_hides_no_module():
    for old, new in MOVED.items():
        module, _, name = old.rpartition(".")
        found = getattr(sys.modules[f"lecturepkg.{module}"], name)
        assert found is pkgutil.resolve_name(f"lecturepkg.{new}")
        path = Path(lecturepkg.__file__).parent.joinpath(*module.split("."))
        assert not path.with_suffix(".py").exists() and not (path / "__init__.py").exists()


@pytest.mark.parametrize(
    "made", [trees.TreeRegressor(), boosting.HuberLoss(), diagnostics.Stump(0, 1.0, -1, 1)]
)
def test_a_later_format_is_refused_by_name(made, monkeypatch, tmp_path):
    with monkeypatch.context() as later:
        later.setattr(storing, "FORMAT", (0, 10, 0))
        pickled = pickle.dumps(made, protocol=2)
        joblib.dump(made, tmp_path / "later.joblib")
    refusal = f"{type(made).__name__} was stored in the format of lecturepkg 0.10.0"
    with pytest.raises(pickle.UnpicklingError, match=refusal):
        joblib.load(tmp_path / "later.joblib")
    # By then the class may be in a module that this release does not have.
    moved = pickled.replace(type(made).__module__.encode(), b"lecturepkg.elsewhere")
    assert moved != pickled
    with pytest.raises(pickle.UnpicklingError, match=refusal):
        pickle.loads(moved)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_the_stamp_leaves_an_object_as_it_was(protocol):
    X = [[0.0], [1.0], [2.0]]
    model = trees.TreeRegressor().fit(X, [3, 4, 5])
    opened = pickle.loads(pickle.dumps(model, protocol))
    assert vars(opened).keys() == vars(model).keys()
    assert_array_equal(opened.predict(X), [3, 4, 5])
