"""Putting a report together from one examination of the model on the rows."""

from typing import Any

import numpy as np
import pandas as pd

from ..._base.display import quoted
from ..._base.types import Table, Vector, Weights
from ..._tables import (
    as_given,
    as_pandas,
    as_targets,
    as_weights,
    check_aligned,
    count_rows,
    positions_of_labels,
    take_rows,
)
from ...diagnostics import Examination, FeatureGroups, FittedModel, examine
from .._table.screening import small_class_warning
from .columns import about_columns
from .features import Sample, explanation_and_shares
from .measures import area_under_curve, calibration, class_errors, effective_rows, number_errors
from .promises import promises
from .report import Report
from .sections import Sections

_WORST_ROWS = 3
_NO_BETTER = (
    "By no measure is the model better than a constant on these rows. Its shares and shapes say "
    "what it does, but little about the target."
)
# For each answer of Examination.on_training_rows.
_ABOUT_THE_ROWS = {
    True: "These are, or include, the model's training rows. The page says how well it fits them, "
    "and not how well it predicts: errors are smaller than on new rows, and noise earns a share.",
    None: "This model keeps no record of its training rows, so it cannot tell whether it has seen "
    "these. The figures below hold for new rows only if it has not.",
    False: None,
}


def model_report(
    model: FittedModel,
    X: Table,
    y: Vector,
    *,
    sample_weight: Weights = None,
    feature_groups: FeatureGroups = None,
    n_jobs: int | None = None,
) -> Report:
    """One page on how good a fitted model is, what it relies on, and where it fails.

    The page opens with the target, the error beside a constant's, and the leading features. Then
    come the features' shares and shapes; what can be guaranteed of new rows, with the coverage of
    intervals or sets; calibration, margins, the worst rows explained, Breiman's chain, and the
    error against the number of members. It warns of training rows, or that the model cannot tell
    them; of a likely leak, an ID and small classes; and of a model that is no better than the
    constant. A section that does not apply is named, with the reason. The model is never refitted.

    Of more than 3,000 rows, the shares and shapes use a random sample of that many, or of more if a
    class is rare or the weights are uneven. Explained in :doc:`/book/11_your_own_model`.

    Parameters
    ----------
    model : fitted classifier or regressor
        Anything with ``predict``. The sections on features and members need one of those in
        :doc:`/book/reference/models`.
    X : table of shape (n, p)
        Rows that the model has not seen, as it takes them.
    y : array of shape (n,)
        Their true classes or values. The page takes the name of the target from a Series.
    sample_weight : array of shape (n,), optional
        Weights for the errors, the AUC, the calibration and the shares. A row of weight 0 is left
        out of the whole report.
    feature_groups : dict, optional
        ``{name: columns}`` to report together. Otherwise a pipeline is reported by its inputs,
        where its steps allow that.
    n_jobs : int, optional
        Threads for the Shapley values.

    Returns
    -------
    Report
        It displays in a notebook, and :meth:`Report.save` writes it as one offline HTML file.

    Examples
    --------
    >>> from lecturepkg.bagging import RandomForestClassifier
    >>> from lecturepkg.datasets import load_breast_cancer
    >>> from lecturepkg.reports import model_report
    >>> X, y = load_breast_cancer()
    >>> model = RandomForestClassifier(n_estimators=20, random_state=0).fit(X[::2], y[::2])
    >>> report = model_report(model, X[1::2], y[1::2])
    >>> error = report.errors.loc["error rate"]
    >>> bool(error["model"] < 0.1 < error["constant"]), report.warnings
    (True, ())
    """
    check_aligned(X, y=y, sample_weight=sample_weight)
    index = X.index if isinstance(X, pd.DataFrame | pd.Series) else pd.RangeIndex(count_rows(X))
    weights = as_weights(sample_weight, len(index))
    target = _name_of(y)
    if not weights.all():
        counted = np.flatnonzero(weights)
        X, y = take_rows(as_given(X), counted), take_rows(y, counted)
        index, weights = index[counted], weights[counted]
    weighted = bool(np.ptp(weights))

    seen = examine(model, X, n_jobs=n_jobs).for_target(y)
    classes = seen.classes
    n_rows = len(index)
    truth = as_targets(y, n_rows) if classes is None else positions_of_labels(y, classes, n_rows)
    labels = truth if classes is None else classes[truth]
    training = seen.on_training_rows(labels)

    sections = Sections(seen)
    margins = sections.attempt("Margins", "margins", lambda: seen.margins(labels))
    if classes is None:
        sections.skipped["Margins"] = "They need classes, and the model predicts a number."
    judged = _judged(seen, truth, weights, margins, index)
    if judged["calibration"] is None:
        sections.skipped["Calibration"] = "The model gives no probabilities."
    notes = [seen.note] if seen.note else []
    if seen.probability is not None and "log loss" not in judged["errors"].index:
        notes.append("The log loss is infinite: some row's true class got a probability of 0.")

    sample = Sample.of(weights, None if classes is None else truth, judged["worst"]["position"])
    part = seen
    if sample is not None and not seen.why_not("explain"):
        part = seen.on(take_rows(as_given(X), sample.rows))
        notes.append(f"The shares and shapes are those of a random {sample.size:,} of the rows.")
        explained, explained_weights = sample.rows, sample.weights
    else:
        explained, explained_weights = np.arange(n_rows), weights
    explanation, shares = explanation_and_shares(
        sections, part, labels[explained], explained_weights, feature_groups, notes
    )

    columns = about_columns(X, truth, explanation, explained, classes=classes is not None)
    no_guarantee = _why_no_guarantee(weighted, columns.repeated_ids)
    promised = promises(sections, labels, index, training=bool(training), no_guarantee=no_guarantee)
    no_better = (judged["errors"]["model"] >= judged["errors"]["constant"]).all()
    warnings = [
        _ABOUT_THE_ROWS[training],
        _NO_BETTER if no_better else None,
        *columns.warnings,
        None if classes is None else _about_small_classes(classes, truth, weights),
        *sections.warnings,
    ]
    return Report(
        title=type(model).__name__,
        target=target,
        positive_class=classes.tolist()[1] if classes is not None and len(classes) == 2 else None,
        n_rows=n_rows,
        weighted=weighted,
        margins=margins,
        shares=shares,
        explanation=explanation,
        explained_rows=None if part is seen else explained,
        warnings=tuple(dict.fromkeys(filter(None, warnings))),
        notes=tuple(notes),
        skipped=sections.skipped,
        **promised,
        **judged,
    )


def _name_of(y: Vector) -> str | None:
    column = as_pandas(y)
    is_table = isinstance(column, pd.DataFrame) and column.shape[1] == 1
    name = column.columns[0] if is_table else getattr(column, "name", None)
    return None if name is None else str(name) or None


def _why_no_guarantee(weighted: bool, repeated_ids: list[object]) -> str | None:
    if weighted:
        return "It is for rows that count equally, and these have weights."
    if repeated_ids:
        return (
            f"It is for independent rows, and several of these share a {quoted(repeated_ids[:1])}. "
            "Pass one row for each, of those that the model has not seen."
        )
    return None


def _about_small_classes(classes: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> str | None:
    sizes = pd.Series([effective_rows(weights[truth == k]) for k in range(len(classes))], classes)
    return small_class_warning(sizes.round(), "effective rows" if np.ptp(weights) else "rows")


def _judged(
    seen: Examination,
    y: np.ndarray,
    weights: np.ndarray,
    margins: np.ndarray | None,
    index: pd.Index,
) -> dict[str, Any]:
    """The parts that need only the predictions. Classes are given by position."""
    w = weights / weights.max()
    w /= w.sum()
    by_class = None
    reliability = None
    auc = None
    auc_std_error = None
    if seen.classes is None:
        predicted = np.asarray(seen.prediction, dtype=float)
        errors = number_errors(y, predicted, w)
        reliability = calibration(predicted, y, w)
        merit = -np.abs(y - predicted)
    else:
        n_classes = len(seen.classes)
        predicted = positions_of_labels(seen.prediction, seen.classes, None)
        probability = None if seen.probability is None else seen.probability.astype(float)
        errors = class_errors(y, predicted, probability, w)
        wrong = pd.Series(np.bincount(y, w * (predicted != y), n_classes))
        rates = wrong / np.bincount(y, w, n_classes)
        by_class = pd.DataFrame({"rows": np.bincount(y, minlength=n_classes), "error": rates})
        by_class.index = pd.Index(seen.classes, name="class")
        merit = predicted == y if margins is None else margins
        if probability is not None:
            named = np.ones_like(y) if n_classes == 2 else probability.argmax(axis=1)
            reliability = calibration(probability[np.arange(len(y)), named], y == named, w)
            merit = probability[np.arange(len(y)), y]
            auc, auc_std_error = area_under_curve(y, probability, w)

    rows = np.argsort(merit, kind="stable")[:_WORST_ROWS]
    worst = {
        "position": rows,
        "truth": y[rows] if seen.classes is None else seen.classes[y[rows]],
        "prediction": np.asarray(seen.prediction)[rows],
    }
    return {
        "errors": errors,
        "by_class": by_class,
        "auc": auc,
        "auc_std_error": auc_std_error,
        "calibration": reliability,
        "worst": pd.DataFrame(worst, index[rows]),
    }
