"""A model read and scored once on some rows, from which every diagnostic follows."""

from typing import Any

import numpy as np
import pandas as pd

from .._base.parameters import check_choice
from .._base.types import Labels, Table, Targets, Vector, Weights
from ._guarantees.certificate import Certificate
from ._guarantees.certifying import MemberWeights, certificate_of_model, require_classifier
from ._guarantees.intervals import error_radius
from ._margins.margin import margins_of
from ._margins.shares import shares_of_parts
from ._readers.checks import require_margins, require_two_class_model
from ._readers.feature_groups import FeatureGroups
from ._readers.reading import open_model
from ._readers.wrappers import FittedModel
from ._shapley.explain import explanation_of
from ._shapley.explanation import Explanation
from ._shapley.parts import Parts
from ._votes.breiman import BreimanBound, breiman_bound_of, require_equal_votes
from ._votes.error_curve import error_curve, require_stages
from ._votes.training_rows import are_the_training_rows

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
    """

    def __init__(self, model: FittedModel, X: Table, *, n_jobs: int | None = None) -> None:
        self._reading = open_model(model, X)
        self._parts = Parts(self._reading, n_jobs)
        self._n_jobs = n_jobs
        # Rows that the model cannot score are refused now, and not at some later use.
        _ = self._reading.score

    def __getstate__(self) -> dict[str, Any]:
        # All else follows from these, and every release has stored the first two.
        return {"_model": self._reading.model, "_X": self._reading.X, "_n_jobs": self._n_jobs}

    def __setstate__(self, state: dict[str, Any]) -> None:
        fresh = Examination(state["_model"], state["_X"], n_jobs=state.get("_n_jobs"))
        vars(self).update(vars(fresh))

    @property
    def classes(self) -> np.ndarray | None:
        """The labels, or ``None`` for regression."""
        return self._reading.classes

    @property
    def score(self) -> np.ndarray:
        """The model's output, as in :class:`Explanation`: shape (n,), or (n, K) for K classes."""
        return self._reading.score

    @property
    def scale(self) -> str:
        """The units of the score."""
        return self._reading.scale

    @property
    def note(self) -> str:
        """How a wrapper's prediction differs from the score, if it does."""
        return self._reading.note

    @property
    def prediction(self) -> np.ndarray:
        """What the model predicts."""
        return self._reading.prediction

    @property
    def probability(self) -> np.ndarray | None:
        """Each class's probability or share of the vote, shape (n, K); or else ``None``."""
        return self._reading.probability

    def why_not(self, diagnostic: str) -> str | None:
        """Why the function of this name would refuse the model, or ``None`` if it takes it."""
        check_choice("diagnostic", diagnostic, _DIAGNOSTICS)
        reading = self._reading
        try:
            if diagnostic == "margins":
                require_margins(reading.reader)
            elif diagnostic == "decompose_margins":
                require_two_class_model(reading.reader)
                reading.reader.stumps()
            elif diagnostic == "breiman_bound":
                require_equal_votes(reading)
            elif diagnostic == "certify":
                require_classifier(reading)
            elif diagnostic == "error_by_size":
                require_stages(reading)
            else:
                self._parts.require()
        except (TypeError, ValueError) as refusal:
            return str(refusal)
        return None

    def on_training_rows(self, y: Vector | None = None) -> bool | None:
        """Whether the model shows that these are its training rows; ``None`` without trees.

        ``False`` is no proof: a part of the training rows passes for new ones, and so may all of
        them if the trees are shallow and the fit weighted or sampled its rows.
        """
        reading = self._reading
        return are_the_training_rows(reading, None if y is None else reading.truth(y))

    def margins(self, y: Labels) -> np.ndarray:
        """See :func:`margins`."""
        return margins_of(self._reading, y)

    def breiman_bound(self, y: Labels, *, oob: bool = False) -> BreimanBound:
        """See :func:`breiman_bound`."""
        return breiman_bound_of(self._reading, y, oob)

    def certify(
        self, y: Labels, *, oob: bool = False, delta: float = 0.05, weights: MemberWeights = None
    ) -> Certificate:
        """See :func:`certify`. The members of a vote are asked again, one by one."""
        return certificate_of_model(self._reading, y, oob=oob, delta=delta, weights=weights)

    def error_by_size(self, y: Vector, *, oob: bool = False) -> pd.Series:
        """See :func:`error_by_size`. The members are asked again, one by one."""
        return error_curve(self._reading, y, oob)

    def error_radius(self, y: Targets, *, alpha: float = 0.1) -> float:
        """How far a new row's target may be from its prediction, if these rows are held out.

        It is half the width of :func:`prediction_intervals` with ``oob=False``.
        """
        return error_radius(self._reading, y, alpha)

    def explain(self, *, feature_groups: FeatureGroups = None) -> Explanation:
        """See :func:`explain`."""
        return explanation_of(self._parts, feature_groups)

    def margin_shares(
        self,
        y: Vector,
        *,
        sample_weight: Weights = None,
        feature_groups: FeatureGroups = None,
        offset: bool = True,
    ) -> pd.DataFrame:
        """See :func:`margin_shares`."""
        return shares_of_parts(self._parts, y, sample_weight, feature_groups, offset)


def examine(model: FittedModel, X: Table, *, n_jobs: int | None = None) -> Examination:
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
