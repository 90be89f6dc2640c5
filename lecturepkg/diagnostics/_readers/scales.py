"""The scales on which a model's output is a sum, and the way from each to a prediction."""

import numpy as np
from scipy.special import softmax

LOG_ODDS = "log-odds"
HALF_LOG_ODDS = "half log-odds"
WEIGHTED_VOTE = "weighted vote"
MEAN_VOTE = "mean vote"
PROBABILITY = "probability"
PREDICTION = "prediction"
LOG_PREDICTION = "log of the prediction"
RAW_SCORE = "raw score"


def signed(scale: str, output: np.ndarray) -> np.ndarray:
    """A two-class output moved so that 0 is the boundary between the classes."""
    return 2 * output - 1 if scale == PROBABILITY and output.ndim == 1 else output


def probabilities_on(scale: str, output: np.ndarray) -> np.ndarray | None:
    """Each class's probability, of shape (n, K), if the scale implies one."""
    if scale in (MEAN_VOTE, PROBABILITY):
        H = signed(scale, output)
        return np.column_stack([1 - H, 1 + H]) / 2 if H.ndim == 1 else H
    if scale in (LOG_ODDS, HALF_LOG_ODDS):
        F = output if scale == LOG_ODDS else 2 * output
        return softmax(np.column_stack([np.zeros_like(F), F]) if F.ndim == 1 else F, axis=1)
    return None


def best_class(H: np.ndarray) -> np.ndarray:
    """The position of the class that a score favours. With one score, 0 is the boundary."""
    return (H > 0).astype(np.intp) if H.ndim == 1 else H.argmax(axis=1)
