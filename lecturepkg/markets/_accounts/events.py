"""Beliefs about a sequence of events, read and checked a block at a time."""

import numpy as np

from ..._base.messages import listed
from .._inputs import Names, normalised, sum_tolerance


class Events:
    """Beliefs (T, B, K), or chances (T, B) of outcome 1. NaN marks a player who sits out."""

    def __init__(self, beliefs: np.ndarray, labels: Names, players: Names) -> None:
        self._beliefs = beliefs
        self._labels = labels
        self._players = players
        self.shape = (len(beliefs), len(players), beliefs.shape[2] if beliefs.ndim == 3 else 2)

    def read(self, block: slice) -> np.ndarray:
        """A copy of shape (events, K, B). Sums over outcomes are quick with the players last."""
        given = self._beliefs[block]
        f = np.empty((len(given), self.shape[2], self.shape[1]))
        if given.ndim == 2:
            f[:, 1] = given
            np.subtract(1.0, f[:, 1], out=f[:, 0])
        else:
            f[...] = given.transpose(0, 2, 1)
        # Comparisons with NaN are false, and fmin passes over it.
        if np.fmin.reduce(f, axis=None) < 0:
            raise self._fault(block.start, np.fmin.reduce(f, axis=1) < 0)
        if given.ndim == 3:
            with np.errstate(over="ignore"):
                totals = np.einsum("tkb->tb", f)
            valid = np.abs(totals - 1) <= sum_tolerance(given)
            if not valid.all():
                valid |= np.isnan(f).all(axis=1)
            if not valid.all():
                raise self._fault(block.start, ~valid)
            f /= totals[:, None]
        return f

    def name(self, t: int) -> str:
        """The words for event t in a message, with the user's label for it."""
        label = self._labels[t]
        return f"event {listed([label]) if isinstance(label, str) else label}"

    def nobody_can_bet(self, t: int) -> ValueError:
        """The error for an event that has no prices."""
        if np.isnan(self._beliefs[t]).all():
            return ValueError(
                f"There are no players in {self.name(t)}: all its beliefs are NaN. Drop it, or add "
                "a player who always gives a forecast."
            )
        return ValueError(
            f"The players in {self.name(t)} have no wealth to bet, so it has no prices. Smooth the "
            "beliefs so that nobody is ruined, or set tax > 0."
        )

    def _fault(self, first: int, faulty: np.ndarray) -> ValueError:
        t, b = np.argwhere(faulty)[0].tolist()
        given = self._beliefs[first + t, b]
        where = f"player {listed([self._players[b]])} in {self.name(first + t)}"
        if given.ndim == 0:
            return ValueError(f"The belief of {where} is {given:g}. A chance lies in [0, 1].")
        return ValueError(
            f"The beliefs of {where} {normalised(given[None])[2]}. They must be non-negative and "
            "sum to 1, or all be NaN for a player who sits out."
        )
