"""Upper limits on a vote's true error that hold with a stated probability."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..._base.display import TableDisplay

_MEANINGS = {
    "error": "measured: the vote is wrong or tied",
    "gibbs": "measured: one member is wrong",
    "tandem_risk": "measured: two members are wrong",
    "held_out": "certificate: binomial limit",
    "first_order": "certificate: 2 x limit on gibbs",
    "tandem": "certificate: 4 x limit on tandem_risk",
}
_CERTIFICATES = ("held_out", "first_order", "tandem")


@dataclass(frozen=True, repr=False, eq=False)
class Certificate(TableDisplay):
    r"""What :func:`certify` returns: three upper limits on the true error, and their ingredients.

    Each limit, taken alone, holds with probability at least ``1 - delta`` over the draw of the
    rows. To quote the least of them, divide ``delta`` by their number. One whose conditions are
    known to fail is NaN, and ``notes`` says why. :math:`W` is the weight of the members that are
    wrong on a row. Derived in :doc:`/book/12_guarantees`.

    Attributes
    ----------
    error : float
        The share of the rows on which the model's ``predict`` is wrong. A vote that no model casts
        (out of bag, with other weights, or from a table) counts a tie as wrong.
    gibbs : float
        :math:`g = \mathbb{E} W`, the members' mean error.
    tandem_risk : float
        :math:`t = \mathbb{E} W^2`, the chance that two members drawn by weight are both wrong.
    c_bound : float
        :math:`(t - g^2) / (t - g + 1/4)`, or ``inf`` unless :math:`g < 1/2`. It is an estimate,
        and no certificate.
    held_out : float
        Clopper and Pearson's limit. It needs held-out rows, and weights not tuned on them.
    first_order, tandem : float
        Twice an upper limit on :math:`g`, and four times one on :math:`t`. They hold for all
        weights at once, and can exceed 1.
    weights : ndarray of shape (B,)
        The members' weights :math:`w`, which add up to 1. It is this vote that is certified.
    divergence : float
        :math:`\mathrm{KL} = \sum_b w_b \log(B w_b)`.
    baseline : float
        The error, on these rows, of always naming their commonest class.
    delta : float
        The chance that a limit is wrong.
    n_rows : int
        The number of rows given.
    fewest_rows, fewest_shared_rows : int
        The fewest rows on which a member was judged, and a pair of members.
    oob : bool
        Whether the votes were out of bag.
    notes : tuple of str
        Why a limit is missing, and anything else that qualifies the result.
    ties_are_wrong : bool
        Whether ``error`` counts every tie as wrong, and is not that of a model's ``predict``.
    method : str
        How ``first_order`` and ``tandem`` were found, as in :func:`certify`.

    Examples
    --------
    >>> from lecturepkg.diagnostics import certify_from_votes
    >>> result = certify_from_votes([[0, 1] * 50] * 3, y=[0, 1] * 50)
    >>> result.error, round(result.held_out, 3), result.vacuous
    (0.0, 0.03, ())
    """

    error: float
    gibbs: float
    tandem_risk: float
    c_bound: float
    held_out: float
    first_order: float
    tandem: float
    weights: np.ndarray
    divergence: float
    baseline: float
    delta: float
    n_rows: int
    fewest_rows: int
    fewest_shared_rows: int
    oob: bool = False
    notes: tuple[str, ...] = ()
    ties_are_wrong: bool = True
    # The default is for certificates that were stored when there was no other method.
    method: str = "pac_bayes"

    @property
    def limits(self) -> dict[str, float]:
        """The certificates that could be given, by name."""
        values = {name: getattr(self, name) for name in _CERTIFICATES}
        return {name: value for name, value in values.items() if not math.isnan(value)}

    @property
    def vacuous(self) -> tuple[str, ...]:
        """The names of the certificates that are 1 or more, and so say nothing."""
        return tuple(name for name, value in self.limits.items() if value >= 1)

    def summary(self) -> pd.DataFrame:
        """Three measurements and three certificates, with the columns ``value`` and ``meaning``."""
        values = {name: getattr(self, name) for name in _MEANINGS}
        meanings = dict(_MEANINGS)
        if not self.ties_are_wrong:
            meanings["error"] = "measured: the prediction is wrong"
        return pd.DataFrame({"value": values, "meaning": meanings})

    def _remark(self) -> str:
        rows = f"{self.n_rows:,} {'training' if self.oob else 'held-out'} row"
        remarks = [f"{rows}{'s' * (self.n_rows != 1)}{', out of bag' * self.oob}."]
        if self.limits:
            remarks.append(f"Each certificate fails with probability at most {self.delta:g}.")
        if self.vacuous:
            remarks.append(f"Vacuous, at 1 or more: {', '.join(self.vacuous)}.")
        if weak := [name for name, value in self.limits.items() if self.baseline <= value < 1]:
            remarks.append(
                f"No better than always naming the commonest class ({self.baseline:.3g}): "
                f"{', '.join(weak)}."
            )
        return " ".join([*remarks, *self.notes])
