"""What each feature does to the whole distribution of margins, and not only to its mean."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..._base.display import TableDisplay
from ..._base.parameters import check_integer
from ..._base.types import Labels, Table, Weights
from .._readers.feature_groups import FeatureGroups
from .._readers.stump_list import named_position
from .._readers.wrappers import FittedModel
from .decomposition import decompose_margins
from .means import ZERO_MARGIN

_MOST_BANDS = 1000


@dataclass(frozen=True, repr=False, eq=False)
class MarginEffects(TableDisplay):
    """What :func:`margin_effects` returns. It displays a summary of each feature.

    Attributes
    ----------
    margin : ndarray of shape (n,)
        The model's margins.
    without : DataFrame of shape (n, p)
        The margins when each feature in turn is silenced: its score is replaced by its mean.
    by_band : DataFrame of shape (n_bands, p + 1)
        Each feature's mean centred contribution, then the offset's, in quantile groups of the rows
        (deciles, by default). Each column sorts the rows by their margins *without* its own
        contribution, from the lowest (group 1) to the highest. So the groups differ by column.
    row_weight : ndarray of shape (n,)
        The weight of each row in a mean. These add up to 1.
    """

    margin: np.ndarray
    without: pd.DataFrame
    by_band: pd.DataFrame
    row_weight: np.ndarray

    def summary(self) -> pd.DataFrame:
        """Each feature's contribution, and the error that silencing it adds, largest mean first.

        ``mean`` is over all rows, and ``lowest`` and ``highest`` over the first and last
        groups of ``by_band``.
        ``added_error`` is the rise in the fraction of margins at or below 0, with a ``std_error``.
        """
        w = self.row_weight
        added = _is_wrong(self.without.to_numpy()) - _is_wrong(self.margin)[:, None]
        added_error = w @ added
        bands = self.by_band.iloc[:, :-1]
        columns = {
            "mean": bands.mean(),
            "lowest": bands.iloc[0],
            "highest": bands.iloc[-1],
            "added_error": added_error,
            "std_error": np.sqrt(w**2 @ (added - added_error) ** 2),
        }
        return pd.DataFrame(columns).sort_values("mean", ascending=False, kind="stable")

    def silenced(self, feature: Hashable) -> np.ndarray:
        """One column of ``without``, by the feature's name or position."""
        return self.without.iloc[:, named_position(feature, self.without.columns)].to_numpy()

    def _remark(self) -> str:
        error = self.row_weight @ _is_wrong(self.margin)
        return f"Error {error:.4g} on {len(self.margin)} rows, in {len(self.by_band)} groups."


def margin_effects(
    model: FittedModel,
    X: Table,
    y: Labels,
    *,
    n_bands: int = 10,
    sample_weight: Weights = None,
    feature_groups: FeatureGroups = None,
) -> MarginEffects:
    r"""Each feature's effect on the distribution of margins of a two-class model of stumps.

    .. math:: C_f = \frac{y \, (H_f - \bar H_f)}{A}, \qquad M_{-f} = M - C_f .

    :math:`C_f` is the centred contribution, and :math:`M_{-f}` the margin of the same model with
    the feature silenced. Nothing is refitted. The area between the distribution functions of
    :math:`M_{-f}` and :math:`M` is the mean of :math:`C_f` (:prf:ref:`thm-feature-area`).

    The means of :math:`C_f` in the deciles of :math:`M_{-f}` say whether the feature helps where
    the rest of the model is in doubt, or where it is sure already. Deciles of :math:`M` could not
    say that, because a large :math:`C_f` lifts its own row into a high one. Noise has means near 0
    in every decile and can still cause mistakes, which ``added_error`` counts.

    Parameters
    ----------
    model : fitted classifier
        Any model of stumps that :func:`decompose_margins` accepts.
    X : table of shape (n, p)
        Rows that the model has not seen, of both classes. A DataFrame's index is kept.
    y : labels of shape (n,)
        Their true classes.
    n_bands : int
        The number of quantile groups, at most 1,000: 10 gives deciles. Rows that lie across a
        boundary, with all those of the same silenced margin, count partly on each side.
    sample_weight : array of shape (n,), optional
        Weights for the means, the quantiles and the errors.
    feature_groups : dict or "inputs", optional
        Columns to silence and report together, as in :func:`decompose_margins`.

    Returns
    -------
    MarginEffects

    Examples
    --------
    >>> from lecturepkg.diagnostics import Stump, margin_effects
    >>> model = [Stump(0, 0.5, -1, 1), Stump(1, 0.5, -3, 3)]
    >>> X = [[1, 1], [1, 0], [0, 1], [0, 0]]
    >>> effects = margin_effects(model, X, [1, 1, -1, -1], n_bands=2)
    >>> effects.margin.tolist(), effects.silenced("x1").tolist()
    ([1.0, -0.5, -0.5, 1.0], [0.25, 0.25, 0.25, 0.25])
    >>> effects.summary().loc["x1"].to_dict()
    {'mean': 0.0, 'lowest': 0.0, 'highest': 0.0, 'added_error': -0.5, 'std_error': 0.25}
    """
    check_integer("n_bands", n_bands, 1, _MOST_BANDS)
    parts = decompose_margins(
        model, X, y, center=True, sample_weight=sample_weight, feature_groups=feature_groups
    )
    M = parts.margin
    C = parts.contribution
    # The mean of a score is no larger than its vote, so only rounding can leave [-1, 1].
    without = (M[:, None] - C.iloc[:, :-1]).clip(-1, 1)
    means = [band_means(C_f, M - C_f, parts.row_weight, n_bands) for C_f in C.to_numpy().T]
    by_band = pd.DataFrame(
        np.column_stack(means),
        index=pd.RangeIndex(1, n_bands + 1, name="band"),
        columns=C.columns,
    )
    return MarginEffects(margin=M, without=without, by_band=by_band, row_weight=parts.row_weight)


def band_means(C_f: np.ndarray, M: np.ndarray, w: np.ndarray, n_bands: int) -> np.ndarray:
    """The mean of C_f in groups of equal weight, from the lowest M to the highest."""
    order = np.argsort(M, kind="stable")
    order = order[w[order] > 0]
    # Running totals are read only after the last of equal margins, so their order has no effect.
    ends = np.append(np.diff(M[order]) > ZERO_MARGIN, True)
    weight_so_far = np.append(0, np.cumsum(w[order])[ends])
    total_so_far = np.append(0, np.cumsum(w[order] * C_f[order])[ends])
    edges = np.linspace(0, 1, n_bands + 1)
    return n_bands * np.diff(np.interp(edges, weight_so_far, total_so_far))


def _is_wrong(margin: np.ndarray) -> np.ndarray:
    """1.0 for a mistake or a tie, as in the height of the margins' distribution at 0."""
    return (margin < ZERO_MARGIN).astype(float)
