"""How good predictions are: their errors beside a constant's, and their calibration.

Every ``w`` holds row weights that add up to 1, and classes are given by position.
"""

import numpy as np
import pandas as pd

from ...diagnostics import Explanation

Z_95 = 1.96
_MOST_BINS = 10
_LEAST_IN_A_BIN = 20


def class_errors(
    truth: np.ndarray, predicted: np.ndarray, probability: np.ndarray | None, w: np.ndarray
) -> pd.DataFrame:
    """Error rate, Brier score and log loss, beside those of predicting the classes' frequencies."""
    frequency = np.bincount(truth, w)
    lines = {"error rate": _line(predicted != truth, truth != frequency.argmax(), w)}
    if probability is not None:
        given = probability[np.arange(len(truth)), truth]
        # The squared distance from the true class's indicator. By custom two classes count once.
        once = 0.5 if probability.shape[1] == 2 else 1
        brier = once * (np.sum(probability**2, axis=1) - 2 * given + 1)
        constant = once * (np.sum(frequency**2) - 2 * frequency[truth] + 1)
        lines["Brier score"] = _line(brier, constant, w)
        if given.min() > 0:
            lines["log loss"] = _line(-np.log(given), -np.log(frequency[truth]), w)
    return pd.DataFrame(lines).T


def area_under_curve(
    truth: np.ndarray, probability: np.ndarray, w: np.ndarray
) -> tuple[float, float] | tuple[None, None]:
    """The AUC and DeLong's standard error. Of over two classes, the mean of each against the rest.

    The AUC is the chance that a row of the class gets a higher probability of it than a row of
    another class does. A tie counts as a half.
    """
    present = np.unique(truth)
    if len(present) < 2:
        return None, None
    areas = []
    influence = np.zeros(len(truth))
    for k in [1] if probability.shape[1] == 2 else present:
        positive = np.where(truth == k, w, 0) / w[truth == k].sum()
        negative = np.where(truth != k, w, 0) / w[truth != k].sum()
        _, level = np.unique(probability[:, k], return_inverse=True)
        beats = _weight_below(level, negative)
        is_beaten = 1 - _weight_below(level, positive)
        area = positive @ beats
        influence += positive * (beats - area) + negative * (is_beaten - area)
        areas.append(area)
    return float(np.mean(areas)), float(np.linalg.norm(influence) / len(areas))


def _weight_below(level: np.ndarray, w: np.ndarray) -> np.ndarray:
    """For each row, the weight of the rows at lower levels, and half of that at its own."""
    at_level = np.bincount(level, w)
    return (np.cumsum(at_level) - at_level / 2)[level]


def number_errors(y: np.ndarray, predicted: np.ndarray, w: np.ndarray) -> pd.DataFrame:
    """Squared and absolute errors, beside those of predicting the mean and the median."""
    squared = _line((y - predicted) ** 2, (y - w @ y) ** 2, w)
    root = {name: np.sqrt(value) for name, value in squared.items()}
    # The delta method: the slope of the square root is 1 / (2 root).
    root["std_error"] = squared["std_error"] / (2 * root["model"] or 1)
    median = np.quantile(y, 0.5, weights=w, method="inverted_cdf")
    absolute = _line(np.abs(y - predicted), np.abs(y - median), w)
    return pd.DataFrame({"root mean squared error": root, "mean absolute error": absolute}).T


def _line(model: np.ndarray, constant: np.ndarray, w: np.ndarray) -> dict[str, float]:
    return {"model": w @ model, "std_error": _std_error(model, w), "constant": w @ constant}


def _std_error(values: np.ndarray, w: np.ndarray) -> float:
    """The standard error of a weighted mean, in which each row is one observation."""
    return float(np.linalg.norm(w * (values - w @ values)))


def effective_rows(w: np.ndarray) -> float:
    """The effective sample size: how many equal rows would give a mean of the same variance."""
    return float(w.sum() ** 2 / np.sum(w**2)) if len(w) else 0.0


def mean_absolute_values(explanation: Explanation) -> np.ndarray:
    """How much the model uses each feature: its mean absolute Shapley value, over all classes."""
    sizes = np.abs(explanation.values).mean(axis=0)
    return sizes.reshape(len(sizes), -1).sum(axis=1)


def equal_bins(values: np.ndarray, n_bins: int) -> np.ndarray:
    """Each value's bin, from 0, among bins of equally many. Ties share a bin."""
    middle_rank = pd.Series(values).rank().to_numpy() - 0.5
    return (middle_rank * n_bins / len(values)).astype(int)


def calibration(predicted: np.ndarray, observed: np.ndarray, w: np.ndarray) -> pd.DataFrame:
    """Mean outcomes, with 95% intervals, in bins of equally many rows. Ties share a bin."""
    n_bins = np.clip(len(w) // _LEAST_IN_A_BIN, 1, _MOST_BINS)
    bins = equal_bins(predicted, n_bins)
    lines = []
    for rows in (bins == b for b in np.unique(bins)):
        v = w[rows] / w[rows].sum()
        mean = v @ observed[rows]
        if observed.dtype == bool:
            low, high = _wilson(min(mean, 1.0), effective_rows(v))
        else:
            low, high = mean + Z_95 * _std_error(observed[rows], v) * np.array([-1, 1])
        lines.append((rows.sum(), v @ predicted[rows], mean, low, high))
    return pd.DataFrame(lines, columns=["rows", "predicted", "observed", "low", "high"])


def _wilson(rate: float, n: float) -> tuple[float, float]:
    """Wilson's 95% interval for a proportion, which keeps a width at 0 and at 1."""
    k = Z_95**2 / n
    half = np.sqrt(k * rate * (1 - rate) + k**2 / 4)
    return (rate + k / 2 - half) / (1 + k), (rate + k / 2 + half) / (1 + k)
