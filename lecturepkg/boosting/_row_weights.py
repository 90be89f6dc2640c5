"""AdaBoost's weights on the training rows."""

import math

import numpy as np

from .._runtime.compiling import compiled

# While the logarithms of the weights span less than this, none can underflow.
_SAFE_SPREAD = 500.0


class RowWeights:
    """Weights that sum to 1.

    Their logarithms are kept too, so a row whose weight has underflowed to 0 can regain it.
    """

    def __init__(self, weights: np.ndarray) -> None:
        self._logs = np.log(weights)
        self._from_logs()

    def share(self, rows: np.ndarray) -> float:
        """The weight of the rows in a mask."""
        return _masked_sum(self.values, rows)

    def boost(self, rows: np.ndarray, share: float, *, log_factor: float) -> None:
        """Multiply the rows in a mask, whose weight is ``share``, and normalise again."""
        self._spread += log_factor
        if self._spread > _SAFE_SPREAD:
            self._logs += log_factor * rows
            self._from_logs()
            return
        factor = math.exp(log_factor)
        total = self.values.sum() + (factor - 1) * share
        _multiply(self.values, self._logs, rows, factor / total, 1 / total, log_factor)

    def _from_logs(self) -> None:
        self._logs -= self._logs.max()
        self._spread = -self._logs.min()
        self.values = _normalised_exp(self._logs)


@compiled
def _normalised_exp(logs: np.ndarray) -> np.ndarray:
    # Compiled in order to use the C library's exp. The last digit of NumPy's exp depends on the
    # processor, and that digit can change the splits of a deep tree.
    values = np.exp(logs)
    return values / values.sum()


@compiled
def _masked_sum(values: np.ndarray, rows: np.ndarray) -> float:
    # Many partial sums are faster and more accurate than one, and the same on every processor.
    partial = np.zeros(256)
    for start in range(0, len(values), len(partial)):
        some = values[start : start + len(partial)]
        chosen = rows[start : start + len(partial)]
        for i in range(len(some)):
            partial[i] += some[i] * chosen[i]
    return partial.sum()


@compiled
def _multiply(
    values: np.ndarray,
    logs: np.ndarray,
    rows: np.ndarray,
    inside: float,
    outside: float,
    log_factor: float,
) -> None:
    for i in range(len(values)):
        values[i] *= inside if rows[i] else outside
        logs[i] += log_factor * rows[i]
