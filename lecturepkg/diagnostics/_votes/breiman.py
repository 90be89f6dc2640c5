"""Strength, correlation and the chain of inequalities that ends in Breiman's bound."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pandas as pd

from ..._base.display import TableDisplay
from ..._base.parameters import check_flag
from ..._base.types import Labels, Table
from .._readers.reading import Reading, open_model
from .._readers.voting import VOTERS, Members
from .._readers.wrappers import FittedModel
from .out_of_bag import check_coverage, left_out_rows
from .training_rows import require_held_out
from .vote_table import Tally, encode_votes, stack_votes, tally

_FORMULAS = {
    "strength": "s = E M",
    "correlation": "rho = Var M / (E sd)^2",
    "error": "P(M <= 0)",
    "cantelli": "Var M / (Var M + s^2)",
    "chebyshev": "Var M / s^2",
    "jensen": "rho E(sd^2) / s^2",
    "bound": "rho (1 - s^2) / s^2",
}


@dataclass(frozen=True, repr=False)
class BreimanBound(TableDisplay):
    r"""The chain ``error <= cantelli <= chebyshev <= jensen <= bound``, and what it is made of.

    A row's runner-up is the wrong class with the most votes, the first in class order on a tie. A
    member's raw margin :math:`m` is 1 if it votes for the true class, -1 if for the runner-up, and
    otherwise 0. The margin :math:`M` is the mean of :math:`m` over members, and
    :math:`\operatorname{sd}` is one member's standard deviation of :math:`m` over rows, with
    divisor :math:`n`. Derived in :doc:`/book/03_breimans_theorem`.

    The four bounds are ``inf`` unless the strength is positive. On a full table of votes the chain
    holds up to rounding. Out of bag its links are estimates, and may be slightly out of order.

    Attributes
    ----------
    strength : float
        :math:`s = \mathbb{E} M`, from -1 to 1.
    correlation : float
        :math:`\bar\rho = \operatorname{Var} M / (\mathbb{E} \operatorname{sd})^2`: the mean
        correlation of raw margins over all ordered pairs of members, self-pairs included, weighted
        by their standard deviations. It is 0 if no member's raw margin varies.
    error : float
        :math:`\mathbb{P}(M \le 0)`, so a tied vote counts as an error.
    cantelli : float
        :math:`\operatorname{Var} M / (\operatorname{Var} M + s^2)`.
    chebyshev : float
        :math:`\operatorname{Var} M / s^2`.
    jensen : float
        :math:`\bar\rho \, \mathbb{E}(\operatorname{sd}^2) / s^2`.
    bound : float
        :math:`\bar\rho (1 - s^2) / s^2`, which is Breiman's. It can exceed 1.
    margin_variance : float
        :math:`\operatorname{Var} M`.
    n_members, n_rows : int
        How many members voted, and on how many rows.
    oob : bool
        Whether the votes were out of bag.
    coverage : float
        The fraction of the given rows that had a vote. It is below 1 only out of bag.

    Examples
    --------
    >>> from lecturepkg.diagnostics import breiman_bound_from_votes
    >>> breiman_bound_from_votes([[1, 1, 1, 0], [1, 1, 0, 0], [1, 1, 1, 1]], y=[1, 1, 1, 1])
    BreimanBound
                 value                 formula
    strength       0.5                 s = E M
    correlation 0.7898  rho = Var M / (E sd)^2
    error         0.25               P(M <= 0)
    cantelli      0.55   Var M / (Var M + s^2)
    chebyshev    1.222             Var M / s^2
    jensen       1.843       rho E(sd^2) / s^2
    bound        2.369     rho (1 - s^2) / s^2
    3 members on 4 rows. A bound of 1 or more says nothing about the error.
    """

    strength: float
    correlation: float
    error: float
    cantelli: float
    chebyshev: float
    jensen: float
    bound: float
    margin_variance: float
    n_members: int
    n_rows: int
    oob: bool = False
    coverage: float = 1.0

    def summary(self) -> pd.DataFrame:
        """Strength, correlation and the chain, with the columns ``value`` and ``formula``."""
        values = {name: getattr(self, name) for name in _FORMULAS}
        return pd.DataFrame({"value": values, "formula": _FORMULAS})

    def _remark(self) -> str:
        members = f"{self.n_members:,} member{'s' * (self.n_members != 1)}"
        remarks = [f"{members} on {self.n_rows:,} row{'s' * (self.n_rows != 1)}."]
        if self.oob:
            remarks.append("Out-of-bag estimates: the chain holds only approximately.")
        if self.coverage < 1:
            given = round(self.n_rows / self.coverage)
            remarks.append(f"The other {given - self.n_rows:,} of {given:,} rows had no vote.")
        if self.strength <= 0:
            remarks.append("The strength is not positive, so the theorem gives no bound.")
        elif self.bound >= 1:
            remarks.append("A bound of 1 or more says nothing about the error.")
        return " ".join(remarks)


def breiman_bound(model: FittedModel, X: Table, y: Labels, *, oob: bool = False) -> BreimanBound:
    r"""A voting ensemble's strength :math:`s`, its correlation :math:`\bar\rho`, and the bound

    .. math:: \mathbb{P}(M \le 0) \le \bar\rho \, \frac{1 - s^2}{s^2} \qquad (s > 0).

    Each member casts one vote, for the class that it predicts. A forest with soft votes averages
    probabilities instead, so where leaves are impure its own error can differ from ``error``.
    Time and memory are linear in members times rows. The bound explains an error and does not
    certify one: it is usually several times too large. Derived in
    :doc:`/book/03_breimans_theorem`.

    Parameters
    ----------
    model : fitted classifier
        A ``BaggingClassifier`` or ``RandomForestClassifier``, this package's or scikit-learn's,
        or scikit-learn's ``ExtraTreesClassifier``; a ``Pipeline`` that ends in one; or a fitted
        search for the best of them. There may be any number of classes.
    X : table of shape (n, p)
        Rows that the model has not seen; or with ``oob=True`` the training rows, in their order.
    y : labels of shape (n,)
        Their true classes. All rows count equally, whatever weights the fit had.
    oob : bool
        Judge each row by the members that left it out, and each member by the rows that it left
        out. Rows that every member drew are skipped, with a warning. With fewer than several
        hundred members, Monte Carlo variance inflates the correlation and the bound.

    Returns
    -------
    BreimanBound

    Raises
    ------
    ValueError
        If the rows cannot judge the model, as training rows cannot without ``oob=True``.
        :doc:`/book/reference/models` lists the conditions.

    Examples
    --------
    >>> from lecturepkg.bagging import RandomForestClassifier
    >>> from lecturepkg.datasets import load_ionosphere
    >>> from lecturepkg.diagnostics import breiman_bound
    >>> X, y = load_ionosphere()
    >>> forest = RandomForestClassifier(random_state=0).fit(X, y)
    >>> result = breiman_bound(forest, X, y, oob=True)
    >>> round(result.strength, 1), result.error < result.cantelli < result.bound
    (0.7, True)
    """
    return breiman_bound_of(open_model(model, X), y, oob)


def breiman_bound_of(reading: Reading, y: Labels, oob: bool) -> BreimanBound:
    """:func:`breiman_bound`, of a model that is open."""
    oob = check_flag("oob", oob)
    reader = require_equal_votes(reading)
    truth = reading.truth(y)
    n_classes = len(reader.classes)
    table = stack_votes(reader.votes(reading.rows), len(reader.members), n_classes)
    if oob:
        left_out = left_out_rows(reading, truth)
        check_coverage(reader, left_out)
        table[~left_out] = n_classes
    else:
        require_held_out(reading, truth)
    return breiman_chain(tally(table, truth, n_classes), oob=oob)


def breiman_bound_from_votes(votes: Table, y: Labels) -> BreimanBound:
    r"""The chain up to :math:`\bar\rho (1 - s^2) / s^2`, for any table of equal votes.

    This is :func:`breiman_bound` for members of any origin. Derived in
    :doc:`/book/03_breimans_theorem`.

    Parameters
    ----------
    votes : labels of shape (B, n)
        ``votes[b][i]`` is the class that member ``b`` predicts for row ``i``. None may be missing.
    y : labels of shape (n,)
        The true classes. The classes are all labels in ``votes`` or ``y``, in sorted order.

    Returns
    -------
    BreimanBound

    Examples
    --------
    Each member is wrong on a different row, so the vote is never wrong.

    >>> from lecturepkg.diagnostics import breiman_bound_from_votes
    >>> votes = [["b", "a", "a"], ["a", "b", "a"], ["a", "a", "b"]]
    >>> result = breiman_bound_from_votes(votes, ["a", "a", "a"])
    >>> round(result.strength, 3), result.correlation, result.bound
    (0.333, 0.0, 0.0)
    """
    return breiman_chain(tally(*encode_votes(votes, y)), oob=False)


def require_equal_votes(reading: Reading) -> Members:
    """The reader of bagging or a forest of classifiers, or else a refusal."""
    if isinstance(reading.trees, Members):
        return reading.trees
    raise TypeError(
        f"Cannot read equal votes from a model of type {type(reading.inner).__name__}. Supported "
        f"are {VOTERS}, also in a Pipeline or a fitted search. For any other ensemble, "
        "pass its members' predictions to breiman_bound_from_votes."
    )


def breiman_chain(counts: Tally, *, oob: bool) -> BreimanBound:
    """The strength s, the correlation rho, and each link of the proof of :prf:ref:`thm-breiman`.

    ``chebyshev`` is :prf:ref:`thm-breiman-lemma`, and ``cantelli`` is its sharper form
    (:prf:ref:`thm-breiman-cantelli`). By :prf:ref:`thm-breiman-covariance`, rho comes from the
    margin's variance, so no table of pairs is needed.
    """
    covered, active = counts.voters > 0, counts.cast > 0
    lead, voters = counts.lead[covered], counts.voters[covered]
    right, runner_up, cast = counts.right[active], counts.runner_up[active], counts.cast[active]

    s = _exact_mean(lead, voters)
    variance = float(np.mean((lead / voters - s) ** 2))
    # Var m = p1 + p2 - (p1 - p2)^2 for the rates of right and runner-up votes. In counts,
    # rounding cannot make it negative.
    sd = np.sqrt(cast * (right + runner_up) - (right - runner_up) ** 2) / cast
    if variance > 0 and not sd.any():
        raise ValueError(
            "The members left out too few rows to estimate a correlation. Use held-out rows."
        )
    rho = variance / float(sd.mean()) ** 2 if variance > 0 else 0.0
    if not oob:
        # On a full table only rounding can take it above 1.
        rho = min(rho, 1.0)

    cantelli = chebyshev = jensen = bound = math.inf
    if s > 0:
        cantelli = variance / (variance + s**2)
        chebyshev = variance / s**2
        jensen = rho * float(np.mean(sd**2)) / s**2
        bound = rho * (1 - s**2) / s**2
    return BreimanBound(
        strength=s,
        correlation=rho,
        error=float(np.mean(lead <= 0)),
        cantelli=cantelli,
        chebyshev=chebyshev,
        jensen=jensen,
        bound=bound,
        margin_variance=variance,
        n_members=len(cast),
        n_rows=len(lead),
        oob=oob,
        coverage=float(covered.mean()),
    )


def _exact_mean(lead: np.ndarray, voters: np.ndarray) -> float:
    """The mean of ``lead / voters``, rounded once, so that a strength of 0 is never 1e-17."""
    totals = np.bincount(voters, weights=lead)
    exact = sum(Fraction(int(totals[size]), int(size)) for size in np.flatnonzero(totals))
    return float(exact / len(lead))
