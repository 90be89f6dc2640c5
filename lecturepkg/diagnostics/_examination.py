"""A model read and scored once on some rows, from which every diagnostic follows."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._base.parameters import check_choice, check_flag, check_n_jobs, check_real
from .._tables import as_targets, as_vector, check_aligned, positions_of_labels
from ._guarantees.certificate import Certificate
from ._guarantees.certifying import certificate_of_model, require_classifier
from ._guarantees.conformal import conformal_radius, no_intervals_for_classes, warn_if_short
from ._margins.margin import held_to_protocol, margins_of_scores, require_margins, true_classes
from ._margins.shares import coded_classes, shares_and_errors, widening
from ._readers import read_bare
from ._readers.additive import Additive
from ._readers.checks import normalised_weights, require_two_class_model, require_variation
from ._readers.feature_groups import FeatureGroups, Groups, group_columns
from ._readers.scales import LOG_PREDICTION, PREDICTION, RAW_SCORE, signed
from ._readers.voting import Members
from ._readers.wrappers import unwrap
from ._shapley.explanation import Explanation
from ._shapley.parts import Parts
from ._votes.breiman import BreimanBound, bound_of_members, no_equal_votes
from ._votes.error_curve import curve_of_model, require_stages
from ._votes.out_of_bag import require_held_out
from ._votes.training_rows import fills_the_leaves

_DIAGNOSTICS = (
    "margins",
    "explain",
    "margin_shares",
    "decompose_margins",
    "breiman_bound",
    "certify",
    "error_by_size",
)


class Examination:
    """What :func:`examine` returns. Its methods are the diagnostics, without ``model`` and ``X``.

    It holds the model and the rows themselves, so change neither while it is in use.

    Attributes
    ----------
    classes : ndarray or None
        The labels; ``None`` for regression.
    score : ndarray of shape (n,), or (n, K) for K classes
        The model's output, as in :class:`Explanation`.
    scale : str
        The units of the score.
    note : str
        How a wrapper's prediction differs from the score, if it does.
    """

    def __init__(self, model: Any, X: Any, *, n_jobs: int | None = None) -> None:
        n_jobs = check_n_jobs(n_jobs)
        self._model = model
        self._X = X
        self._wrapping, self._last = unwrap(model)
        self._reader = read_bare(self._last)
        self._inputs = self._wrapping.transform(X)
        self._scores = np.asarray(self._reader.scores(self._inputs), dtype=np.float64)
        self._trees = self._reader if isinstance(self._reader, Additive) else None

        self.classes = None if self._reader.classes is None else np.asarray(self._reader.classes)
        self.score = self._scores
        self._own_scale = RAW_SCORE
        notes = self._wrapping.notes
        if self._trees:
            self.score = self._trees.output(self._inputs, self._scores)
            self._own_scale = self._trees.scale
            notes = [*notes, self._trees.note]
        elif self._scores.shape[1:] == (2,):
            self.score = self._scores[:, 1] - self._scores[:, 0]
        self.scale = self._own_scale
        if self._wrapping.target_steps:
            self.scale += " of the transformed target"
        self.note = " ".join(notes).strip()
        self._parts = Parts(self._reader, self._inputs, self._scores, self.score, n_jobs)

    @cached_property
    def prediction(self) -> np.ndarray:
        """What the model predicts. It is asked again only if the score does not tell."""
        if not self.note:
            if self.classes is not None:
                H = signed(self._own_scale, self.score)
                return self.classes[(H > 0).astype(np.intp) if H.ndim == 1 else H.argmax(axis=1)]
            if self.scale in (PREDICTION, LOG_PREDICTION):
                return np.exp(self.score) if self.scale == LOG_PREDICTION else self.score
        return np.ravel(self._model.predict(self._X))

    @cached_property
    def probability(self) -> np.ndarray | None:
        """Each class's probability or share of the vote, shape (n, K); or else ``None``."""
        if self._wrapping.is_calibrated:
            return self._model.predict_proba(self._X)
        if self.classes is None or not self._trees:
            return None
        return self._trees.probabilities(self._inputs, self.score)

    def why_not(self, diagnostic: str) -> str | None:
        """Why the function of this name would refuse the model, or ``None`` if it takes it."""
        check_choice("diagnostic", diagnostic, _DIAGNOSTICS)
        try:
            if diagnostic == "margins":
                require_margins(self._reader)
            elif diagnostic == "decompose_margins":
                require_two_class_model(self._reader)
                self._reader.stumps()
            elif diagnostic == "breiman_bound":
                self._members()
            elif diagnostic == "certify":
                require_classifier(self._reader)
            elif diagnostic == "error_by_size":
                require_stages(self._reader)
            else:
                self._parts.require()
        except (TypeError, ValueError) as refusal:
            return str(refusal)
        return None

    def on_training_rows(self) -> bool | None:
        """Whether the leaves show that these are the training rows; ``None`` without trees.

        ``False`` is no proof: a part of the training rows passes for new ones, and so may all of
        them if the trees are shallow and the fit weighted or sampled its rows.
        """
        return fills_the_leaves(self._trees, self._rows) if self._trees else None

    def margins(self, y: Any) -> np.ndarray:
        """See :func:`margins`."""
        require_margins(self._reader)
        scores = held_to_protocol(self._reader, self._scores)
        truth = true_classes(self._reader, self._X, y, len(scores))
        return margins_of_scores(self._reader, scores, truth)

    def breiman_bound(self, y: Any, *, oob: bool = False) -> BreimanBound:
        """See :func:`breiman_bound`."""
        oob = check_flag("oob", oob)
        members = self._members()
        truth = true_classes(self._reader, self._X, y, len(self.score))
        return bound_of_members(members, self._wrapping, self._rows, truth, oob=oob)

    def certify(
        self, y: Any, *, oob: bool = False, delta: float = 0.05, weights: Any = None
    ) -> Certificate:
        """See :func:`certify`. The members of a vote are asked again, one by one."""
        require_classifier(self._reader)
        return certificate_of_model(
            self._reader,
            self._wrapping,
            self._rows,
            true_classes(self._reader, self._X, y, len(self.score)),
            lambda: self.prediction,
            oob=oob,
            delta=delta,
            weights=weights,
        )

    def error_by_size(self, y: Any, *, oob: bool = False) -> pd.Series:
        """See :func:`error_by_size`. The members are asked again, one by one."""
        check_aligned(self._X, y=y)
        return curve_of_model(self._reader, self._wrapping, self._rows, y, oob=oob)

    def error_radius(self, y: Any, *, alpha: float = 0.1) -> float:
        """How far a new row's target may be from its prediction, if these rows are held out.

        It is half the width of :func:`prediction_intervals` with ``oob=False``.
        """
        alpha = check_real("alpha", alpha, 0, 1, "()")
        check_aligned(self._X, y=y)
        if self.classes is not None:
            raise no_intervals_for_classes()
        y = as_targets(y, len(self.score))
        require_held_out(self._reader, self._wrapping, self._rows, y)
        warn_if_short(len(y), len(y), alpha)
        return conformal_radius(np.abs(y - self.prediction), alpha)

    def explain(self, *, feature_groups: FeatureGroups = None) -> Explanation:
        """See :func:`explain`."""
        self._parts.require()
        groups = self._groups(feature_groups)
        values, base = self._parts.values_and_base
        values = groups.add_up(values)
        # The score is the sum in float64, even if the library's own is in float32.
        score = base + values.sum(axis=1)
        base = base if base.ndim == 1 else base[0]
        one_score = values.shape[2] == 1
        return Explanation(
            values=values[:, :, 0] if one_score else values,
            base=float(base[0]) if one_score else base,
            score=score[:, 0] if one_score else score,
            features=self._parts.shown(self._X, groups),
            classes=self.classes,
            scale=self.scale,
            note=self.note,
        )

    def margin_shares(
        self,
        y: Any,
        *,
        sample_weight: Any = None,
        feature_groups: FeatureGroups = None,
        offset: bool = True,
    ) -> pd.DataFrame:
        """See :func:`margin_shares`."""
        offset = check_flag("offset", offset)
        self._parts.require()
        groups = self._groups(feature_groups)
        names = groups.names_and_offset if offset else groups.names
        check_aligned(self._X, y=y, sample_weight=sample_weight)
        w = normalised_weights(sample_weight, len(self.score))
        is_number = self._is_a_number(y)
        if is_number:
            truth = np.zeros(len(w), dtype=np.intp)
            target = self._wrapping.transform_target(as_targets(y, len(w)))
            as_targets(target, len(w), "The transformed y")
            require_variation(target, w, "value")
        else:
            require_margins(self._reader)
            truth = positions_of_labels(y, self._reader.classes, len(w))
            require_variation(truth, w, "class")

        phi, H, size = self._parts.signed()
        if is_number:
            Y = (target - w @ target)[:, None]
            Y /= np.abs(Y[w > 0]).max()
        else:
            Y = coded_classes(truth, len(self._reader.classes), H.shape[1])
        if is_number or not offset:
            # Then mean(Y H) is a covariance, and nothing is left for the offset.
            Y = Y - w @ Y
            H = H - w @ H
        leverage = widening(truth, w, None if is_number else self.classes)
        table = shares_and_errors(groups.add_up(phi), H, Y, w, leverage, size)
        if is_number:
            table.iloc[-1] = 0.0 if table["share"].notna().all() else np.nan
        table = table.iloc[: len(names)].set_axis(names)
        table.attrs = {"scale": self.scale, "note": self.note}
        return table

    def _is_a_number(self, y: Any) -> bool:
        if self._trees and self._trees.classes_are_assumed:
            values = as_vector(y, len(self.score))
            return values.dtype.kind in "iuf" and not np.isin(values, [0, 1]).all()
        return self.classes is None

    def _members(self) -> Members:
        if not isinstance(self._reader, Members):
            raise no_equal_votes(self._last)
        return self._reader

    @cached_property
    def _rows(self) -> Any:
        return self._reader.checked(self._inputs) if self._trees else self._inputs

    def _groups(self, feature_groups: FeatureGroups) -> Groups:
        if isinstance(feature_groups, str) and feature_groups == "inputs":
            return self._input_groups
        return group_columns(self._names, feature_groups, self._wrapping, self._X)

    @cached_property
    def _input_groups(self) -> Groups:
        # Tracing the inputs runs the pipeline's steps again, on some of the rows.
        return group_columns(self._names, "inputs", self._wrapping, self._X)

    @cached_property
    def _names(self) -> list[Hashable]:
        return self._wrapping.names(self._parts.names)


def examine(model: Any, X: Any, *, n_jobs: int | None = None) -> Examination:
    """Read a model and score it once, for several diagnostics on the same rows.

    A pipeline's steps run once, and the Shapley values are computed when first needed and kept.

    Parameters
    ----------
    model : fitted model
        Any that :doc:`/book/reference/models` lists.
    X : table of shape (n, p)
        Rows with the columns that the model was fitted on.
    n_jobs : int, optional
        Threads for the Shapley values. The result does not depend on it.

    Returns
    -------
    Examination

    Examples
    --------
    >>> from lecturepkg.bagging import RandomForestClassifier
    >>> from lecturepkg.datasets import load_glass
    >>> from lecturepkg.diagnostics import examine
    >>> X, y = load_glass()
    >>> forest = RandomForestClassifier(n_estimators=20, random_state=0).fit(X[::2], y[::2])
    >>> rows = examine(forest, X[1::2])
    >>> rows.why_not("margin_shares"), rows.on_training_rows()
    (None, False)
    >>> rows.explain().values.shape, rows.margins(y[1::2]).shape
    ((107, 9, 6), (107,))
    """
    return Examination(model, X, n_jobs=n_jobs)
