"""Finding the columns that are IDs, and those that leak the outcome."""

import re
from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..._base.display import quoted
from ..._tables import ORDERED, as_floats, kind_of
from ...trees import TreeClassifier, TreeRegressor

_NAMED_AS_ID = re.compile(
    r"(?i:(^|[\W_])(id|uuid|key)$|^id[\W_]|^(index|unnamed: 0)$"
    r"|^(account|client|customer|participant|patient|subject|user)([\W_]?(no|nr|number))?$)"
    r"|[a-z]I[dD]$"
)
# With fewer rows than this, distinct values are no evidence of an ID.
_FEW_ROWS = 20
# Rows drawn from K categories are 95% distinct only if K is about ten times their number. With at
# least this many rows, that is more categories than an ordinary column has.
_ROWS_TO_JUDGE_TEXT = 50
# If a measurement would have this many pairs of equal values on average, it has none with a chance
# of about exp(-10).
_DECISIVE_PAIRS = 10
_MOST_ROWS = 10_000
# The shares of the target's variance from which a column, or an ID, is called a likely leak.
_LEAK = 0.9
_LEAK_IN_AN_ID = 0.2


def looks_like_id(column: pd.Series) -> bool:
    """Whether there is strong evidence that a column names the rows, and measures nothing.

    Text that holds numbers or dates must first have been converted by ``read_column``.
    """
    values = column.dropna()
    if len(values) < _FEW_ROWS or not _can_name(values):
        return False
    n = values.nunique()
    if _NAMED_AS_ID.search(str(column.name)):
        return n > max(_FEW_ROWS - 1, len(values) / 2)
    if kind_of(values) != "number":
        return len(values) >= _ROWS_TO_JUDGE_TEXT and n >= 0.95 * len(values)
    # As with birthdays: n measurements among r whole numbers have at least n^2 / 2r equal pairs
    # on average. If many are expected and next to none is found, the numbers were handed out.
    expected_pairs = n**2 / (2 * (np.ptp(as_floats(values, "number")) + 1))
    repeats = len(values) - n
    return bool(repeats <= 0.01 * len(values) and expected_pairs > _DECISIVE_PAIRS * (1 + repeats))


def looks_like_repeated_id(column: pd.Series) -> bool:
    """Whether a column seems to name customers, patients or the like, who have several rows."""
    values = column.dropna()
    if not _FEW_ROWS <= values.nunique() <= 0.9 * len(values) or not _can_name(values):
        return False
    if _NAMED_AS_ID.search(str(column.name)):
        return True
    # Serial numbers behind one prefix, such as C017 and C018.
    prefixes = pd.Series(values.unique()).astype(str).str.extract("^([A-Za-z]+[-_ ]?)[0-9]+$")[0]
    return bool(prefixes.notna().all() and prefixes.nunique() == 1)


def _can_name(values: pd.Series) -> bool:
    """Whether the values are text, categories or whole numbers."""
    if (kind := kind_of(values)) != "number":
        return kind in ("text", "category")
    numbers = as_floats(values, kind)
    return bool(np.isfinite(numbers).all() and not (numbers % 1).any())


def repeated_id_warning(column: pd.Series) -> str:
    """What a repeated ID means for rows that are split at random."""
    return (
        f"{quoted([column.name])} looks like an ID, and its {column.nunique():,} values fill "
        f"{column.count():,} rows. A random split puts the same ones on both sides, so it says "
        "nothing of how a model does on new ones."
    )


def explained_alone(column: pd.Series, y: np.ndarray, *, classes: bool) -> float:
    """The share of y's variance that a small tree on one column explains, on held-out rows.

    Classes are given by position, and their variance is that of their indicators, added up.
    """
    rows = np.random.default_rng(0).permutation(len(y))[:_MOST_ROWS]
    column = column.iloc[rows]
    y = y[rows]
    if len(y) < _FEW_ROWS or np.ptp(y) == 0:
        return 0.0
    target = y[:, None] == np.unique(y) if classes else y[:, None]
    if (kind := kind_of(column)) in ORDERED:
        x = np.nan_to_num(as_floats(column, kind), nan=np.nan)[:, None]
        # The larger tree follows a curve, and the smaller does not overfit a few rows.
        sizes = target.shape[1] + np.array([2, 14])
        learners = [partial(_by_tree, x, target, classes, leaves) for leaves in sizes]
    else:
        codes = pd.factorize(column.astype(str), use_na_sentinel=False)[0]
        learners = [partial(_by_category, codes, target)]
    first = np.arange(len(y)) < len(y) / 2
    errors = [
        sum(np.sum((target[~fit] - learn(fit)) ** 2) for fit in (first, ~first))
        for learn in learners
    ]
    return max(0.0, 1 - min(errors) / np.sum((target - target.mean(axis=0)) ** 2))


def _by_tree(
    x: np.ndarray, target: np.ndarray, classes: bool, leaves: int, fit: np.ndarray
) -> np.ndarray:
    """Predictions for the rows outside ``fit``."""
    size: dict[str, Any] = {"max_leaf_nodes": leaves, "min_samples_leaf": 3, "max_bins": None}
    if not classes:
        return TreeRegressor(**size).fit(x[fit], target[fit, 0]).predict(x[~fit])[:, None]
    tree = TreeClassifier(**size).fit(x[fit], target[fit].argmax(axis=1))
    predicted = np.zeros(target[~fit].shape)
    predicted[:, tree.classes_] = tree.predict_proba(x[~fit])
    return predicted


def _by_category(codes: np.ndarray, target: np.ndarray, fit: np.ndarray) -> np.ndarray:
    """The mean of each category, drawn towards the overall mean by one imagined row."""
    totals = np.tile(target[fit].mean(axis=0), (codes.max() + 1, 1))
    np.add.at(totals, codes[fit], target[fit])
    counts = 1 + np.bincount(codes[fit], minlength=len(totals))
    return (totals / counts[:, None])[codes[~fit]]


def leak_warning(name: Hashable, explained: float, *, is_id: bool) -> str | None:
    """A sentence about a column that explains too much on its own, or ``None``."""
    if explained < (_LEAK_IN_AN_ID if is_id else _LEAK):
        return None
    found = (
        f"A likely leak: {quoted([name])} alone explains {explained:.0%} of the target's variance."
    )
    if is_id:
        return f"{found} Were the rows sorted by outcome before they were numbered?"
    return f"{found} Is it known before the outcome is? If not, drop it."
