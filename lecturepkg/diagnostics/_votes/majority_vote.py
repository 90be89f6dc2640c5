"""The error of a majority vote whose members err independently."""

import numpy as np

from ..._base.messages import listed
from ..._base.types import Vector
from ..._tables import as_targets


def majority_vote_error(error_rates: Vector) -> float:
    r"""The chance that a vote between two classes is wrong, if its members err independently.

    With :math:`S` the number of wrong votes among :math:`B`, this is

    .. math:: \mathbb{P}(S > B/2) + \tfrac12 \mathbb{P}(S = B/2),

    so a tie counts half. The law of :math:`S` is computed exactly, and a tiny answer keeps its
    digits down to about 1e-290. Members that were fitted to the same problem rarely err
    independently: measure those with :func:`breiman_bound`. Derived in
    :doc:`/book/01_majority_votes`.

    Parameters
    ----------
    error_rates : sequence of shape (B,)
        Each member's chance of being wrong, from 0 to 1.

    Returns
    -------
    float

    Examples
    --------
    >>> from lecturepkg.diagnostics import majority_vote_error
    >>> round(majority_vote_error([0.3, 0.3, 0.3]), 3)
    0.216
    >>> round(majority_vote_error([0.05, 0.4, 0.4]), 3)
    0.184
    """
    shape = np.asarray(error_rates).shape
    if len(shape) != 1 or shape == (0,):
        raise ValueError(
            "error_rates must hold one rate for each member, such as [0.3] * 11; "
            f"got shape {shape}."
        )
    rates = as_targets(error_rates, None, "error_rates")
    if (outside := (rates < 0) | (rates > 1)).any():
        raise ValueError(
            f"error_rates must lie between 0 and 1; got {listed(rates[outside])} at position "
            f"{listed(np.flatnonzero(outside))}. Divide percentages by 100."
        )
    fewest, chances = _law_of_mistakes(rates)
    excess = 2 * (fewest + np.arange(len(chances))) - len(rates)
    return float((chances * np.heaviside(excess, 0.5)).sum() / chances.sum())


def _law_of_mistakes(rates: np.ndarray) -> tuple[int, np.ndarray]:
    """The fewest mistakes whose chance is not negligible, and the chances from that count on."""
    if len(rates) == 1:
        return 0, np.array([1 - rates[0], rates[0]])
    (fewest_a, a), (fewest_b, b) = map(_law_of_mistakes, np.array_split(rates, 2))
    # A Fourier transform would bury small tails in rounding error. Dropping the counts whose
    # chances underflow keeps the direct sum fast instead.
    chances = np.convolve(a, b)
    kept = np.flatnonzero(chances >= np.finfo(np.float64).tiny)
    return fewest_a + fewest_b + int(kept[0]), chances[kept[0] : kept[-1] + 1]
