"""Bounds on the expected number of false selections, and the settings that meet them."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import pandas as pd

from ..._base.display import TableDisplay
from ..._base.limits import Limit
from ..._base.messages import warn
from ..._base.parameters import check_choice, check_integer, check_real
from .r_concave import ROUNDING, largest_tail

R_CONCAVE_PAIRS = Limit(10_000, "pairs in the r-concave bound", "Fifty is usual.")

ASSUMPTIONS = ("none", "unimodal", "r-concave")
# At a lower threshold, or with more pairs, pure noise can exceed the r-concave bound.
_R_CONCAVE_THRESHOLD = 0.75
_PAIRS_CREDITED = 50


def basic_bound(p: int, q: float, tau: float) -> float:
    """The bound of Meinshausen and Bühlmann on false selections (:prf:ref:`thm-stab-bound`)."""
    return q**2 / ((2 * tau - 1) * p)


def unimodal_bound(p: int, q: float, tau: float, B: int) -> float:
    """Shah and Samworth's bound for B pairs, if the selection frequencies have a unimodal law."""
    if tau <= 3 / 4:
        return q**2 / p / (2 * (2 * tau - 1 - 1 / (2 * B)))
    return q**2 / p * 4 * (1 - tau + 1 / (2 * B)) / (1 + 1 / B)


def r_concave_bound(p: int, q: float, tau: float, B: int) -> float:
    """Their bound for r-concave laws: the lesser of those from the B pairs and the 2B halves."""
    t = math.ceil(2 * B * tau - ROUNDING)
    return p * min(largest_tail((q / p) ** 2, t - B, B, 2), largest_tail(q / p, t, 2 * B, 4))


@dataclass(frozen=True, repr=False)
class StabilityParameters(TableDisplay):
    """What :func:`stability_parameters` returns.

    Attributes
    ----------
    q : int or float
        Variables selected on each half. A fraction is a mean.
    threshold : float
        The least selection frequency that is kept.
    max_false : float
        The bound that these two attain.
    p, n_pairs, assumption
        As given.
    """

    q: float
    threshold: float
    max_false: float
    p: int
    n_pairs: int
    assumption: str

    def summary(self) -> pd.DataFrame:
        """One row, labelled by the assumption."""
        row = {name: getattr(self, name) for name in ("p", "q", "threshold", "max_false")}
        return pd.DataFrame(row, pd.Index([self.assumption], name="assumption"))


def false_selection_bound(
    p: int, q: float, threshold: float, *, n_pairs: int = 50, assumption: str = "none"
) -> float:
    r"""Bound stability selection's expected false selections: :math:`q^2 / ((2\tau - 1) p)`.

    The bound counts the variables that one half selects with probability at most :math:`q / p`.
    These include all noise variables if they are exchangeable and the selector is no worse than
    guessing. Proved in :doc:`/book/08_resampling_ensembles`.

    Parameters
    ----------
    p : int
        Number of variables.
    q : float
        The mean number selected on one half, below ``p``.
    threshold : float
        :math:`\tau`, at most 1. It must exceed 1/2, unless the assumption is ``"r-concave"``.
    n_pairs : int
        :math:`B`, the number of complementary pairs.
    assumption : {"none", "unimodal", "r-concave"}
        About the law of a noise variable's selection frequency. The last two give the sharper
        bounds of Shah and Samworth. ``"unimodal"`` replaces :math:`1 / (2\tau - 1)` by
        :math:`1 / (2 (2\tau - 1 - 1/(2B)))` up to :math:`\tau = 3/4` and by
        :math:`4 (1 - \tau + 1/(2B)) / (1 + 1/B)` above. It gains nothing when
        :math:`q > p / \sqrt{3}`, where the basic bound is returned. ``"r-concave"`` gives the
        published formula for any settings. Pure noise breaks that assumption at low thresholds, so
        choose settings with :func:`stability_parameters`, which allows for it.

    Examples
    --------
    >>> from lecturepkg.selection import false_selection_bound
    >>> false_selection_bound(1000, 20, 0.75)
    0.8
    >>> round(false_selection_bound(1000, 20, 0.75, assumption="r-concave"), 3)
    0.097
    """
    if q is None or threshold is None:
        raise TypeError(
            "q and threshold must both be numbers; stability_parameters solves for one."
        )
    bound = ErrorBound(check_integer("p", p, 2), n_pairs, assumption)
    return bound.solve(q, threshold, None).max_false


def stability_parameters(
    p: int,
    *,
    q: float | None = None,
    threshold: float | None = None,
    max_false: float | None = None,
    n_pairs: int = 50,
    assumption: str = "none",
) -> StabilityParameters:
    """Take two of ``q``, ``threshold`` and ``max_false``, and find the third.

    They are tied by :func:`false_selection_bound`, which describes the other arguments. A solved
    ``q`` is the largest integer that keeps the bound within ``max_false``. A solved threshold is
    the smallest that does: any number for ``assumption="none"``, and otherwise a multiple of
    ``1 / (2 * n_pairs)``. See :doc:`/book/08_resampling_ensembles`.

    Even on pure noise, the selection frequencies are not r-concave: a column that is lucky in the
    whole sample is selected on many of its halves. So ``assumption="r-concave"`` uses that bound
    only where it still holds there. Below a threshold of 0.75 it uses the unimodal bound, and it
    takes no credit for more than 50 pairs. :class:`StabilitySelection` does the same.

    Returns
    -------
    StabilityParameters
        All three, with ``max_false`` the bound attained.

    Examples
    --------
    >>> from lecturepkg.selection import stability_parameters
    >>> solved = stability_parameters(6248, threshold=0.75, max_false=1)
    >>> solved.q, round(solved.max_false, 3)
    (55, 0.968)
    """
    if (given := sum(value is not None for value in (q, threshold, max_false))) != 2:
        raise ValueError(f"Give exactly two of q, threshold and max_false; got {given}.")
    bound = CautiousBound(check_integer("p", p, 2), n_pairs, assumption)
    return bound.solve(q, threshold, max_false)


class ErrorBound:
    """One of the three bounds, as a function of q and the threshold."""

    def __init__(self, p: int, n_pairs: int, assumption: str) -> None:
        self.p = p
        self.n_pairs = check_integer("n_pairs", n_pairs)
        self.assumption = check_choice("assumption", assumption, ASSUMPTIONS)
        if assumption == "r-concave":
            R_CONCAVE_PAIRS.check(self.n_pairs, "n_pairs")

    def at(self, q: float, threshold: float) -> float:
        """The bound, or infinity at a threshold for which there is none."""
        if threshold <= self._floor(q):
            return math.inf
        if q == 0:
            return 0.0
        if self.assumption == "r-concave":
            return r_concave_bound(self.p, q, threshold, self.n_pairs)
        if self._unimodal_applies(q):
            return unimodal_bound(self.p, q, threshold, self.n_pairs)
        return basic_bound(self.p, q, threshold)

    def solve(
        self, q: float | None, threshold: float | None, max_false: float | None
    ) -> StabilityParameters:
        """Fill in whichever of the three is ``None``."""
        if q is None:
            q = self.largest_q(self.check_threshold(threshold), _checked(max_false))
        check_real("q", q, 0, self.p, "()")
        if threshold is None:
            threshold = self.least_threshold(q, _checked(max_false))
        threshold = self.check_threshold(threshold, q)
        bound = self.at(q, threshold)
        return StabilityParameters(q, threshold, bound, self.p, self.n_pairs, self.assumption)

    def check_threshold(self, threshold: float | None, q: float = 0) -> float:
        """Require a threshold at which the bound holds for this q."""
        if (floor := self._floor(q)) >= 1:
            raise ValueError(
                f"assumption='unimodal' needs n_pairs of 2 or more; got {self.n_pairs}."
            )
        try:
            return check_real("threshold", threshold, floor, 1, "(]")
        except ValueError as error:
            raise ValueError(
                f"{error} The bound for assumption={self.assumption!r} holds only in that range."
            ) from None

    def largest_q(self, threshold: float, max_false: float) -> int:
        allowed = _allowance(max_false)
        most = int(self.p / math.sqrt(3)) if self.assumption == "unimodal" else self.p - 1
        q = bisect_left(range(1, most + 1), True, key=lambda q: self.at(q, threshold) > allowed)
        if q == 0:
            raise ValueError(
                f"max_false={max_false} cannot be met with {self.p} variables: even q=1 gives a "
                f"bound of {self.at(1, threshold):.3g}. Raise max_false or threshold."
            )
        return q

    def least_threshold(self, q: float, max_false: float) -> float:
        allowed, halves = _allowance(max_false), 2 * self.n_pairs
        if (least := self.at(q, 1.0)) > allowed:
            raise ValueError(
                f"max_false={max_false} cannot be met with q={q:g} of {self.p} variables: even "
                f"threshold=1 gives a bound of {least:.3g}. Raise max_false or select fewer."
            )
        if self.assumption == "none":
            return min(1.0, max((1 + q**2 / (self.p * max_false)) / 2, math.nextafter(0.5, 1)))
        counts = range(halves + 1)
        return bisect_left(counts, True, key=lambda t: self.at(q, t / halves) <= allowed) / halves

    def warn_if_vacuous(self, q: float, threshold: float) -> None:
        """Warn of a bound that is true, but says nothing."""
        # The frequencies sum to at most q, so no more than q / threshold can pass in any case.
        most = min(self.p, q / threshold)
        if (bound := self.at(q, threshold)) >= most > 0:
            warn(
                f"The bound of {bound:.3g} false selections says nothing, since at most "
                f"{int(most)} variables can be selected. Lower q (now {q:g}) or raise threshold.",
            )

    def _unimodal_applies(self, q: float) -> bool:
        # With a larger mean, a unimodal law can have its mode in the tail.
        return self.assumption == "unimodal" and 3 * q**2 <= self.p**2

    def _floor(self, q: float) -> float:
        """The bound holds for thresholds above this."""
        if not self._unimodal_applies(q):
            return 0.0 if self.assumption == "r-concave" else 0.5
        B, square = self.n_pairs, (q / self.p) ** 2
        return 0.5 + max(min(square, 1 / (2 * B) + 3 * square / 4, 1 / 4), 1 / B - ROUNDING)


class CautiousBound(ErrorBound):
    """The same, but the r-concave bound is used only where it holds on pure noise."""

    def at(self, q: float, threshold: float) -> float:
        if self.assumption != "r-concave":
            return super().at(q, threshold)
        if threshold < _R_CONCAVE_THRESHOLD:
            # An r-concave law is unimodal.
            return self._unimodal.at(q, threshold)
        bound = super().at(q, threshold)
        if bound > 0 and self.n_pairs > _PAIRS_CREDITED:
            return max(bound, r_concave_bound(self.p, q, threshold, _PAIRS_CREDITED))
        return bound

    @property
    def _unimodal(self) -> ErrorBound:
        return ErrorBound(self.p, self.n_pairs, "unimodal")

    def _floor(self, q: float) -> float:
        if self.assumption != "r-concave":
            return super()._floor(q)
        return min(self._unimodal._floor(q), _R_CONCAVE_THRESHOLD - ROUNDING)


def _allowance(max_false: float) -> float:
    return _checked(max_false) * (1 + 1e-12)


def _checked(max_false: float | None) -> float:
    return check_real("max_false", max_false, 0, ends="(]")
