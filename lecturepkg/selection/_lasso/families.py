"""The losses of the curved lasso paths, each a negative log-likelihood b(eta) - y . eta.

The scores ``eta``, the target and the mean all have shape (K, n). K is the number of classes in
the multinomial family, and 1 in the others. The mean is b', and its derivative is b''.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit

# A fitted mean at the edge of its range would leave Newton's equations singular.
_LEAST_VARIANCE = 1e-12
# Above this a trial step is hopeless, and its exponential would overflow.
_LARGEST_SCORE = 500.0


class Family(ABC):
    """A loss, and the target on which it is measured."""

    y: np.ndarray

    @abstractmethod
    def constant_scores(self) -> np.ndarray:
        """The best fit without variables, shape (K,)."""

    @abstractmethod
    def cumulant(self, eta: np.ndarray) -> np.ndarray:
        """b(eta), for each row."""

    @abstractmethod
    def mean(self, eta: np.ndarray) -> np.ndarray:
        """The fitted mean of the target."""

    @abstractmethod
    def rates(self, mean: np.ndarray, columns: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """How the mean changes with each of m coefficients, shape (m, K, n).

        Coefficient a multiplies ``columns[a]`` in the score of class ``classes[a]``.
        """

    def size(self, change: np.ndarray) -> float:
        """How far a change of the scores moves the row that it moves most."""
        return float(np.abs(change).max())

    def loss(self, eta: np.ndarray) -> float:
        """The negative log-likelihood, up to a constant."""
        return float(self.cumulant(eta).sum() - (self.y * eta).sum())


class Binomial(Family):
    """Two classes, coded 0 and 1. The score is the log-odds."""

    def __init__(self, y: np.ndarray) -> None:
        self.y = y[None].astype(np.float64)

    def constant_scores(self) -> np.ndarray:
        return logit(self.y.mean(axis=1))

    def cumulant(self, eta: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, eta)

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return expit(eta)

    def rates(self, mean: np.ndarray, columns: np.ndarray, classes: np.ndarray) -> np.ndarray:
        return columns[:, None] * np.maximum(mean * (1 - mean), _LEAST_VARIANCE)


class Poisson(Family):
    """Counts. The score is the logarithm of the mean."""

    def __init__(self, y: np.ndarray) -> None:
        # Scaling y scales the penalties, and leaves the order of entry as it is.
        scaled = y[None] / y.max()
        self.y = scaled / scaled.mean()

    def constant_scores(self) -> np.ndarray:
        return np.log(self.y.mean(axis=1))

    def cumulant(self, eta: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(eta, _LARGEST_SCORE))

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return self.cumulant(eta)

    def rates(self, mean: np.ndarray, columns: np.ndarray, classes: np.ndarray) -> np.ndarray:
        return columns[:, None] * np.maximum(mean, _LEAST_VARIANCE)


class Multinomial(Family):
    """Any classes. Each has its own penalised coefficients, so that none is the reference."""

    def __init__(self, y: np.ndarray) -> None:
        self.y = (y == np.unique(y)[:, None]).astype(np.float64)

    def constant_scores(self) -> np.ndarray:
        counts = self.y.sum(axis=1)
        return np.log(counts / counts[0])

    def cumulant(self, eta: np.ndarray) -> np.ndarray:
        return np.logaddexp.reduce(eta, axis=0)

    def mean(self, eta: np.ndarray) -> np.ndarray:
        odds = np.maximum(np.exp(eta - eta.max(axis=0)), _LEAST_VARIANCE)
        return odds / odds.sum(axis=0)

    def rates(self, mean: np.ndarray, columns: np.ndarray, classes: np.ndarray) -> np.ndarray:
        # The derivative of p_k in the score of class c is p_c (1[k = c] - p_k).
        own = columns * mean[classes]
        rates = -own[:, None] * mean
        rates[np.arange(len(classes)), classes] += own
        return rates

    def size(self, change: np.ndarray) -> float:
        # Only the differences between a row's scores matter.
        return float(np.ptp(change, axis=0).max())


FAMILIES: dict[str, Callable[[np.ndarray], Family]] = {
    "binomial": Binomial,
    "poisson": Poisson,
    "multinomial": Multinomial,
}
