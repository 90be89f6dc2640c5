"""A fitted member's predictions, checked and lined up with the ensemble's classes."""

import numpy as np
import pandas as pd

from .._base.types import (
    Model,
    ProbabilityModel,
    Table,
)
from .._tables import as_targets, count_rows, positions_of_labels
from ._fitting import blaming


def member_numbers(member: Model, X: Table, *, name: str) -> np.ndarray:
    """A regressor's predictions: one finite float64 a row."""
    return as_targets(_predictions(member, X, name), count_rows(X), f"The prediction of {name}")


def member_votes(member: Model, X: Table, classes: np.ndarray, *, name: str) -> np.ndarray:
    """A classifier's predictions, as positions in ``classes``."""
    labels = _predictions(member, X, name)
    return positions_of_labels(labels, classes, count_rows(X), f"The prediction of {name}")


def _predictions(member: Model, X: Table, name: str) -> np.ndarray:
    with blaming(f"{name} ({type(member).__name__}) was predicting"):
        predictions = np.ravel(member.predict(X))
    if n_missing := np.count_nonzero(pd.isna(predictions)):
        raise ValueError(
            f"The prediction of {name} contains NaN: {type(member).__name__} predicts NaN for "
            f"{n_missing:,} of {len(predictions):,} rows. Choose a member that can predict them."
        )
    return predictions


def member_probabilities(
    member: ProbabilityModel, X: Table, classes: np.ndarray, *, name: str
) -> np.ndarray:
    """``predict_proba`` with a column for each of ``classes``; 0 for one it has never seen.

    They keep the member's precision, which tells how nearly they can add up to 1.
    """
    columns = positions_of_labels(member.classes_, classes, None, f"classes_ of {name}")
    with blaming(f"{name} ({type(member).__name__}) was predicting"):
        own = np.asarray(member.predict_proba(X))
    n_rows = count_rows(X)
    if own.shape != (n_rows, len(columns)):
        raise ValueError(
            f"predict_proba of {name} returned shape {own.shape} for {n_rows} rows and "
            f"{len(columns)} classes."
        )
    probabilities = np.zeros((n_rows, len(classes)), own.dtype if own.dtype.kind == "f" else float)
    probabilities[:, columns] = own
    return probabilities
