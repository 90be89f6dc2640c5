"""The rules by which log players' wealth moves, as the book writes them.

``w`` holds the B players' wealth. ``L`` holds their likelihoods: the probability that each gave to
the outcome that occurred, with a row for each event if there are several.
"""

import numpy as np


def bayes_rule(w: np.ndarray, L: np.ndarray) -> np.ndarray:
    """The fractions of wealth after an event: prior times likelihood, over their total.

    That total is the outcome's price. See :prf:ref:`thm-market-bayes`.
    """
    return w * L / np.sum(w * L, axis=-1, keepdims=True)


def em_round(w: np.ndarray, L: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The fractions of wealth after a batch round: the weighted mean of the rows' posteriors.

    This is the EM step for the weights of a mixture. See :prf:ref:`thm-market-em`.
    """
    return weights @ bayes_rule(w, L) / weights.sum()


def fixed_share(w: np.ndarray, alpha: float) -> np.ndarray:
    """Tax everybody's wealth at the rate alpha, and pay it back equally.

    See :prf:ref:`thm-stack-share`.
    """
    return (1 - alpha) * w + alpha * w.mean()


def regret(L: np.ndarray, log_p: np.ndarray) -> np.ndarray:
    """An event's term in the regret against each player, log(L / p), at the outcome's price p.

    By Bayes' rule it is also the log of the growth of wealth. See :prf:ref:`thm-stack-regret`.
    """
    return np.log(L) - log_p
