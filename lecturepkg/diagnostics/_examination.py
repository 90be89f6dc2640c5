"""A model read and scored once on some rows, from which every diagnostic follows."""

from typing import Any

import numpy as np
import pandas as pd

from .._base.parameters import check_choice, check_flag
from .._base.types import Labels, Table, Targets, Vector, Weights
from ._guarantees.certificate import Certificate
from ._guarantees.certifying import MemberWeights, Request, certificate_of_model, require_classifier
from ._guarantees.halves import intervals_by_halves, sets_by_halves
from ._guarantees.intervals import error_radius
from ._guarantees.vote_limits import Method
from ._margins.margin import margins_of
from ._margins.shares import shares_of_parts
from ._readers.checks import require_margins, require_two_class_model
from ._readers.feature_groups import FeatureGroups
from ._readers.reading import Reading, open_model
from ._readers.wrappers import FittedModel
from ._shapley.explain import explanation_of
from ._shapley.explanation import Explanation
from ._shapley.parts import Parts
from ._votes.breiman import BreimanBound, breiman_bound_of, require_equal_votes
from ._votes.error_curve import error_curve, require_stages
from ._votes.training_rows import has_seen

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
        self._start(open_model(model, X), n_jobs)

    def _start(self, reading: Reading, n_jobs: int | None) -> None:
        self._reading = reading
        self._parts = Parts(reading, n_jobs)
        self._n_jobs = n_jobs
        # An unfitted model and wrong columns are refused now, and not at some later use.
        _ = reading.classes, reading.n_rows

    def __getstate__(self) -> dict[str, object]:
        # All else follows from these, and every release has stored the first two.
        reading = self._reading
        settings = {"_n_jobs": self._n_jobs, "_as_number": reading.as_number}
        return {"_model": reading.model, "_X": reading.X, **settings}

    def __setstate__(self, state: dict[str, Any]) -> None:
        reading = open_model(state["_model"], state["_X"])
        reading = reading.for_numbers() if state.get("_as_number") else reading
        self._start(reading, state.get("_n_jobs"))

    @property
    def classes(self) -> np.ndarray | None:
        """The labels, or ``None`` for regression."""
        return self._reading.classes

    @property
    def score(self) -> np.ndarray:
        """The model's output, as in :class:`Explanation`: shape (n,), or (n, K) for K classes."""
        return self._reading.score

    @property
    def n_features(self) -> int:
        """How many features the model has, after a pipeline's steps."""
        return len(self._reading.groups(None).names)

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
        """What the model's own ``predict`` gives."""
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
        """Whether these rows include training rows, or ``None`` if the model cannot tell.

        This package's models answer from their record. Another library's can show only that these
        are all its training rows. With ``y``, a row counts only if its target matches too.
        """
        if y is None:
            return has_seen(self._reading, None)
        reading = self._reading.for_target(y)
        return has_seen(reading, reading.truth(y))

    def for_target(self, y: Vector) -> "Examination":
        """The examination of a regressor, if ``y`` shows that a booster of chances is one.

        Under an objective such as ``reg:logistic`` the classes 0 and 1 are only assumed.
        """
        reading = self._reading.for_target(y)
        return self if reading is self._reading else self._of(reading)

    def on(self, X: Table) -> "Examination":
        """The examination of the same model on other rows. The model is not read again."""
        return self._of(self._reading.on(X))

    def _of(self, reading: Reading) -> "Examination":
        other = Examination.__new__(Examination)
        other._start(reading, self._n_jobs)
        return other

    def margins(self, y: Labels) -> np.ndarray:
        """See :func:`margins`."""
        return margins_of(self._reading, y)

    def breiman_bound(self, y: Labels, *, oob: bool = False) -> BreimanBound:
        """See :func:`breiman_bound`."""
        return breiman_bound_of(self._reading, y, oob)

    def certify(
        self,
        y: Labels,
        *,
        oob: bool = False,
        delta: float = 0.05,
        weights: MemberWeights = None,
        fixed_weights: bool = False,
        method: Method = "tighter",
        sample_weight: Weights = None,
    ) -> Certificate:
        """See :func:`certify`. The members of a vote are asked again, one by one."""
        request = Request(delta, weights, fixed_weights, method)
        return certificate_of_model(self._reading, y, request, oob=oob, sample_weight=sample_weight)

    def error_by_size(self, y: Vector, *, oob: bool = False) -> pd.Series:
        """See :func:`error_by_size`. The members are asked again, one by one."""
        return error_curve(self._reading, y, oob)

    def error_radius(self, y: Targets, *, alpha: float = 0.1) -> float:
        """How far a new row's target may be from its prediction, if these rows are held out.

        It is half the width of :func:`prediction_intervals` with ``oob=False``, unless the target
        is transformed: this radius is always in the units of y.
        """
        return error_radius(self._reading, y, alpha)

    def intervals_by_halves(self, y: Targets, *, alpha: float = 0.1) -> pd.DataFrame:
        """Adaptive :func:`prediction_intervals` for these rows, by which to measure their coverage.

        The rows must be held out. Each random half of them is calibrated on the other half.
        """
        return intervals_by_halves(self._reading, y, alpha)

    def sets_by_halves(self, y: Labels, *, alpha: float = 0.1) -> pd.DataFrame:
        """:func:`prediction_sets` for these rows, each half of them calibrated on the other."""
        return sets_by_halves(self._reading, y, alpha)

    def explain(self, *, feature_groups: FeatureGroups = None, unused: bool = True) -> Explanation:
        """See :func:`explain`. With ``unused=False`` it leaves out features that no tree tests."""
        return explanation_of(self._parts, feature_groups, unused=check_flag("unused", unused))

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
        Any that :doc:`/book/reference/models` lists. Any other with ``predict`` has predictions
        and guarantees, and ``why_not`` says what it lacks.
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
