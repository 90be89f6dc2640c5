"""The margin of boosted stumps, decomposed by feature."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..._base.display import TableDisplay
from ..._base.parameters import check_flag
from ..._base.types import Labels, Table, Weights
from .._readers.checks import check_scores, check_sum, require_margins, require_two_class_model
from .._readers.feature_groups import FeatureGroups
from .._readers.reading import open_model
from .._readers.rows import index_of
from .._readers.step_table import feature_scores
from .._readers.wrappers import FittedModel
from .margin import margin
from .means import ZERO_MARGIN, move_means_to_offset, normalised_weights, shares_of


@dataclass(frozen=True, repr=False, eq=False)
class MarginDecomposition(TableDisplay):
    r"""What :func:`decompose_margins` returns.

    Each table has a row for each instance and a column for each feature, then ``"(offset)"``.

    Attributes
    ----------
    margin : ndarray of shape (n,)
        :math:`y H(x) / A`.
    feature_scores : DataFrame
        :math:`H_f(x)`. Each row adds up to :math:`H(x)`.
    weight : Series
        :math:`\gamma_f`, the feature's part of :math:`A`. The weights add up to 1.
    share : Series
        The feature's part of the mean margin. The shares add up to 1, but one can be negative or
        above 1. They are NaN if the mean margin is 0.
    total_weight : float
        :math:`A`.
    sign : ndarray of shape (n,)
        :math:`y`, coded -1 and +1.
    row_weight : ndarray of shape (n,)
        The weight of each row in a mean. These add up to 1.
    """

    margin: np.ndarray
    feature_scores: pd.DataFrame
    weight: pd.Series
    share: pd.Series
    total_weight: float
    sign: np.ndarray
    row_weight: np.ndarray

    @cached_property
    def contribution(self) -> pd.DataFrame:
        """Weight times conditional margin. Each row adds up to its margin."""
        return self.feature_scores.mul(self.sign / self.total_weight, axis=0) + 0.0

    @cached_property
    def conditional(self) -> pd.DataFrame:
        """The margin of each feature's stumps on their own; NaN for a feature of weight 0."""
        return self.contribution / self.weight.where(self.weight > 0)

    @cached_property
    def fraction(self) -> pd.DataFrame:
        """Contribution over margin; NaN in a row whose margin is 0."""
        divisor = np.where(np.abs(self.margin) < ZERO_MARGIN, np.nan, self.margin)
        return self.contribution.div(divisor, axis=0)

    def summary(self) -> pd.DataFrame:
        """Each feature's weight, mean conditional margin and share, largest share first."""
        means = np.einsum("i,ij->j", self.row_weight, self.conditional.to_numpy())
        table = pd.DataFrame(
            {"weight": self.weight, "mean_conditional": means, "share": self.share}
        )
        return table.sort_values("share", ascending=False, kind="stable")

    def _remark(self) -> str:
        return f"Mean margin {self.row_weight @ self.margin:.4g} on {len(self.margin)} rows."


def decompose_margins(
    model: FittedModel,
    X: Table,
    y: Labels,
    *,
    center: bool = False,
    sample_weight: Weights = None,
    feature_groups: FeatureGroups = None,
) -> MarginDecomposition:
    r"""Split each margin of a two-class model of stumps among the features.

    .. math:: M(x, y) = \sum_f \gamma_f M_f(x, y), \qquad
        \text{share}_f = \frac{\sum_i y_i H_f(x_i)}{\sum_i y_i H(x_i)}.

    Each stump is written as :math:`c + \alpha s(x)` with :math:`s = \pm 1`. :math:`H_f` collects
    the terms :math:`\alpha s(x)` of feature :math:`f`, and one more "feature", ``"(offset)"``,
    collects the constants and the starting score. The total weight :math:`A` is the sum of every
    :math:`|\alpha|` and :math:`|c|`. The parts are checked against the model's own score.

    Use rows that the model has not seen: on its training rows, noise earns credit too. Derived in
    :doc:`/book/05_feature_margins`.

    Parameters
    ----------
    model : fitted classifier
        Any model of stumps that :func:`read` accepts.
    X : table of shape (n, p)
        Rows with the columns that the model was fitted on. A DataFrame's index is kept.
    y : labels of shape (n,)
        Their true classes.
    center : bool
        Move the mean of each :math:`H_f` over these rows to the offset, so that no feature takes
        credit for the base rate. Weights and margins stay; conditional margins may leave [-1, 1].
    sample_weight : array of shape (n,), optional
        Weights for the means over rows.
    feature_groups : dict or "inputs", optional
        ``{name: columns}`` to report together, by name, or by position if no column has an
        integer as its name. ``"inputs"`` reports a pipeline's features under its input columns.

    Returns
    -------
    MarginDecomposition

    Examples
    --------
    >>> from lecturepkg.diagnostics import Stump, decompose_margins
    >>> model = [Stump(0, 0.5, -3, 3), Stump(1, 0.5, -1, 1)]
    >>> decompose_margins(model, [[1, 0], [0, 0], [1, 0], [1, 0]], [1, -1, 1, 1]).share.to_dict()
    {'x0': 1.2, 'x1': -0.2, '(offset)': 0.0}
    """
    check_flag("center", center)
    reading = open_model(model, X)
    reader = reading.reader
    require_two_class_model(reader)
    stumps = reader.stumps()
    groups = reading.groups(feature_groups)
    names = groups.names_and_offset
    truth = reading.truth(y, sample_weight)
    row_weight = normalised_weights(sample_weight, len(truth))

    require_margins(reader)
    scores = check_scores(reader, reading.margin_scores)
    parts, weights = feature_scores(stumps, reading.features, groups.place, len(groups.names))
    check_sum(parts.sum(axis=1), scores, reader, reader.total_weight)
    if not np.isclose(weights.sum(), reader.total_weight, rtol=1e-9, atol=0):
        raise RuntimeError(
            f"The stumps weigh {weights.sum():.9g}, but total_weight is {reader.total_weight:.9g}."
        )
    # The margin comes from the parts, which are in float64 even if the model's own score is not.
    M = margin(parts.sum(axis=1), truth, reader.total_weight)
    sign = 2.0 * truth - 1
    if center:
        move_means_to_offset(parts, sign, row_weight)

    mean_contributions = np.einsum("i,ij->j", row_weight * sign, parts) / reader.total_weight
    return MarginDecomposition(
        margin=M,
        feature_scores=pd.DataFrame(parts, index=index_of(X), columns=names, copy=False),
        weight=pd.Series(weights / reader.total_weight, index=names, name="weight"),
        share=pd.Series(shares_of(mean_contributions), index=names, name="share"),
        total_weight=reader.total_weight,
        sign=sign,
        row_weight=row_weight,
    )
