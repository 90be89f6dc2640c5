"""Putting a report together from one pass of the model over the rows."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..._base.display import quoted
from ..._base.messages import collected_warnings
from ..._base.types import Table, Vector, Weights
from ..._tables import as_pandas, as_targets, as_weights, check_aligned, positions_of_labels
from ...diagnostics import Examination, Explanation, FeatureGroups, FittedModel, examine
from .._table.screening import small_class_warning
from .._table.suspects import explained_alone, leak_warning, looks_like_id
from .measures import calibration, class_errors, effective_rows, mean_absolute_values, number_errors
from .promises import promises
from .report import Report

Result = TypeVar("Result")

_WORST_ROWS = 3
_TRIED_FOR_LEAKS = 10
_NO_VOTES = "It is for classifiers whose members cast equal votes, as in a forest."
_NO_BETTER = (
    "By no measure is the model better than a constant on these rows. Its shares and shapes say "
    "what it does, but little about the target."
)
_TRAINING_ROWS = (
    "These look like the training rows. A model flatters itself on them: errors are too small, "
    "and noise earns a share. Use rows that it has not seen."
)


def model_report(
    model: FittedModel,
    X: Table,
    y: Vector,
    *,
    sample_weight: Weights = None,
    feature_groups: FeatureGroups = None,
    n_jobs: int | None = None,
) -> Report:
    """One page on how good a fitted tree ensemble is, what it relies on, and where it fails.

    The page has the error beside a constant's, the margins, calibration, the features' shares with
    intervals, the leading features' shapes, the worst rows explained, Breiman's chain, what can be
    guaranteed of new rows, and the error against the number of members. It warns of training rows,
    a likely leak, an ID, small classes and a model that is no better than the constant. A section
    that does not apply is named, with the reason. The model is scored once and never refitted.
    Explained in :doc:`/book/11_your_own_model`.

    Parameters
    ----------
    model : fitted classifier or regressor
        See :doc:`/book/reference/models`.
    X : table of shape (n, p)
        Rows that the model has not seen, as it takes them.
    y : array of shape (n,)
        Their true classes or values.
    sample_weight : array of shape (n,), optional
        Weights for the errors, the calibration and the shares.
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
    seen = examine(model, X, n_jobs=n_jobs)
    n_rows = len(seen.score)
    weights = as_weights(sample_weight, n_rows)
    classes = seen.classes
    truth = as_targets(y, n_rows) if classes is None else positions_of_labels(y, classes, n_rows)
    labels = truth if classes is None else classes[truth]

    sections = _Sections(seen)
    margins = sections.attempt("Margins", "margins", lambda: seen.margins(labels))
    if classes is None:
        sections.skipped["Margins"] = "They need classes, and the model predicts a number."
    judged = _judged(seen, truth, weights, margins, X)
    if judged["calibration"] is None:
        sections.skipped["Calibration"] = "The model gives no probabilities."
    notes = [seen.note] if seen.note else []
    if seen.probability is not None and "log loss" not in judged["errors"].index:
        notes.append("The log loss is infinite: some row's true class got a probability of 0.")

    explanation = None
    if why := seen.why_not("explain"):
        sections.skipped["Shapes, and the worst rows' explanations"] = why
    elif feature_groups is None and (explanation := _by_inputs(seen, notes)) is not None:
        feature_groups = "inputs"
    else:
        explanation = seen.explain(feature_groups=feature_groups)
    shares = sections.attempt(
        "Shares",
        "margin_shares",
        lambda: seen.margin_shares(
            labels, sample_weight=weights, feature_groups=feature_groups, offset=False
        ),
    )
    others = list(sections.warnings)
    breiman = sections.attempt(
        "Breiman's chain", "breiman_bound", lambda: seen.breiman_bound(labels)
    )
    training = bool(seen.on_training_rows(labels))

    if seen.why_not("breiman_bound"):
        sections.skipped["Breiman's chain"] = _NO_VOTES

    # On the training rows Breiman's chain warns of them, which the page does in its own words.
    if not training:
        others = sections.warnings
    promised, skipped = promises(seen, labels, training=training, weighted=bool(np.ptp(weights)))
    found = [_TRAINING_ROWS] if training else []
    if (judged["errors"]["model"] >= judged["errors"]["constant"]).all():
        found.append(_NO_BETTER)
    found += _about_columns(X, explanation, truth, classes=classes is not None)
    if classes is not None:
        sizes = [effective_rows(weights[(truth == k) & (weights > 0)]) for k in range(len(classes))]
        rows = "effective rows" if np.ptp(weights) else "rows"
        found += filter(None, [small_class_warning(pd.Series(sizes, classes).round(), rows)])
    found += others
    return Report(
        title=type(model).__name__,
        n_rows=n_rows,
        weighted=bool(np.ptp(weights)),
        margins=margins,
        shares=shares,
        explanation=explanation,
        breiman=breiman,
        warnings=tuple(dict.fromkeys(found)),
        notes=tuple(notes),
        skipped=sections.skipped | skipped,
        **promised,
        **judged,
    )


class _Sections:
    """Runs the diagnostics, and keeps for the page whatever they refuse or warn of."""

    def __init__(self, seen: Examination) -> None:
        self.seen = seen
        self.skipped: dict[str, str] = {}
        self.warnings: list[str] = []

    def attempt(
        self, section: str, diagnostic: str, compute: Callable[[], Result]
    ) -> Result | None:
        if why := self.seen.why_not(diagnostic):
            self.skipped[section] = why
            return None
        with collected_warnings() as remarks:
            try:
                result = compute()
            except ValueError as unsuitable_rows:
                self.skipped[section] = str(unsuitable_rows)
                return None
        self.warnings += remarks
        return result


def _by_inputs(seen: Examination, notes: list[str]) -> Explanation | None:
    """The values under a pipeline's input columns; or ``None``, with the reason added to notes."""
    try:
        explanation = seen.explain(feature_groups="inputs")
    except ValueError as untraced:
        why = str(untraced)
    else:
        # A feature that mixes several inputs has no value of its own to show.
        if explanation.features.notna().any(axis=None):
            return explanation
        why = "Each of them mixes several inputs."
    notes.append(f"The features are the outputs of the pipeline's steps. {why}")
    return None


def _judged(
    seen: Examination, truth: np.ndarray, weights: np.ndarray, margins: np.ndarray | None, X: Table
) -> dict[str, Any]:
    """The parts that need only the predictions, on the rows of positive weight."""
    used = np.flatnonzero(weights)
    w = weights[used] / weights.max()
    w /= w.sum()
    y = truth[used]
    by_class = None
    reliability = None
    if seen.classes is None:
        predicted = np.asarray(seen.prediction, dtype=float)[used]
        errors = number_errors(y, predicted, w)
        reliability = calibration(predicted, y, w)
        merit = -np.abs(y - predicted)
    else:
        n_classes = len(seen.classes)
        predicted = positions_of_labels(seen.prediction, seen.classes, None)[used]
        probability = None if seen.probability is None else seen.probability[used].astype(float)
        errors = class_errors(y, predicted, probability, w)
        wrong = pd.Series(np.bincount(y, w * (predicted != y), n_classes))
        rates = wrong / np.bincount(y, w, n_classes)
        by_class = pd.DataFrame({"rows": np.bincount(y, minlength=n_classes), "error": rates})
        by_class.index = pd.Index(seen.classes, name="class")
        merit = predicted == y if margins is None else margins[used]
        if probability is not None:
            named = np.ones_like(y) if n_classes == 2 else probability.argmax(axis=1)
            reliability = calibration(probability[np.arange(len(y)), named], y == named, w)
            merit = probability[np.arange(len(y)), y]

    rows = used[np.argsort(merit, kind="stable")[:_WORST_ROWS]]
    worst = {
        "position": rows,
        "truth": truth[rows] if seen.classes is None else seen.classes[truth[rows]],
        "prediction": np.asarray(seen.prediction)[rows],
    }
    index = X.index[rows] if isinstance(X, pd.DataFrame | pd.Series) else rows
    return {
        "errors": errors,
        "by_class": by_class,
        "calibration": reliability,
        "worst": pd.DataFrame(worst, index),
    }


def _about_columns(
    X: Table, explanation: Explanation | None, truth: np.ndarray, *, classes: bool
) -> list[str]:
    """Warnings of IDs among all columns, and of leaks among those that the model leans on most."""
    if explanation is not None:
        frame = explanation.features
        use = mean_absolute_values(explanation)
    elif isinstance(frame := as_pandas(X), pd.DataFrame):
        use = np.ones(frame.shape[1])
    else:
        return []
    leading = np.argsort(-use, kind="stable")[: None if explanation is None else _TRIED_FOR_LEAKS]
    found = []
    for j, (name, column) in enumerate(frame.items()):
        if is_id := looks_like_id(column):
            advice = "Refit without it." if use[j] else "The model makes no use of it."
            found.append(
                f"{quoted([name])} looks like an ID, which says nothing of a new row. {advice}"
            )
        if use[j] and (is_id or j in leading):
            explained = explained_alone(column, truth, classes=classes)
            found += filter(None, [leak_warning(name, explained, is_id=is_id)])
    return found
