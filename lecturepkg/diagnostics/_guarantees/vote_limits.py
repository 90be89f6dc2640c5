"""A vote's first-order or tandem certificate: the union bound, PAC-Bayes, or the tighter one."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from .._votes.poll import PAIRED_MEMBERS, Count
from .vote_bounds import (
    divergence_from_equal,
    first_order_bound,
    tandem_bound,
    union_bound,
    union_limits,
)
from .vote_weights import least_pac_bayes_weights, least_union_weights

Method: TypeAlias = Literal["tighter", "union", "pac_bayes"]
METHODS = ("tighter", "union", "pac_bayes")


@dataclass(frozen=True)
class VoteLimit:
    """One certificate as a function of the weights, from the mistakes in ``count``."""

    count: Count
    is_tandem: bool
    soft: bool
    method: Method
    delta: float

    @cached_property
    def methods(self) -> tuple[str, ...]:
        if self.method != "tighter":
            return (self.method,)
        # On held-out rows PAC-Bayes needs no table of pairs, so it takes any number of members.
        if self.is_tandem and len(self.count.losses) > PAIRED_MEMBERS.most:
            return ("pac_bayes",)
        return ("union", "pac_bayes")

    @property
    def level(self) -> float:
        """The smaller of two limits fails if either does, so each gets half of delta."""
        return self.delta / len(self.methods)

    @property
    def sizes(self) -> np.ndarray:
        return self.count.overlaps if self.is_tandem else self.count.sizes

    @property
    def fewest_rows(self) -> int:
        return int(self.sizes.min())

    @property
    def risks(self) -> np.ndarray:
        return self.count.tandem_risks if self.is_tandem else self.count.risks

    @cached_property
    def U(self) -> np.ndarray:
        return union_limits(self.risks, self.sizes, self.level, soft=self.soft)

    def risk(self, w: np.ndarray) -> float:
        """The Gibbs risk g, or the tandem risk t, of :prf:ref:`thm-guarantees-markov`."""
        if self.is_tandem and "union" not in self.methods:
            return float(w @ self.count.tandem_risks_with(w))
        return float(w @ self.risks @ w if self.is_tandem else w @ self.risks)

    def at(self, w: np.ndarray) -> float:
        """The certificate for these weights. It is NaN if some member or pair has no rows."""
        if not self.fewest_rows:
            return math.nan
        limits = []
        if "union" in self.methods:
            limits.append(union_bound(self.U, w))
        if "pac_bayes" in self.methods:
            bound = tandem_bound if self.is_tandem else first_order_bound
            KL = divergence_from_equal(w)
            limits.append(bound(self.risk(w), KL, self.fewest_rows, self.level))
        return min(limits)

    def least_weights(self) -> np.ndarray:
        """The weights that minimise the PAC-Bayes limit, unless only the union bound is wanted.

        The union bound's own minimum is often lower, but it keeps few members, and can make the
        vote worse. PAC-Bayes pays for uneven weights, and so keeps more.
        """
        if self.method == "union":
            return least_union_weights(self.U)
        return least_pac_bayes_weights(self.risks, self.fewest_rows, self.delta)
