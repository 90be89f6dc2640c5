"""Reading a boosted score as probabilities, and as the predicted class."""

import numpy as np
from scipy.special import softmax


def labels_of(scores: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The class of largest score, or the first of them on a tie. One score is the second's lead."""
    return classes[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]


def probabilities_of(scores: np.ndarray) -> np.ndarray:
    """From log-odds of shape (n,), or from a score for each class, shape (n, K)."""
    weights = np.column_stack([np.zeros_like(scores), scores]) if scores.ndim == 1 else scores
    probabilities = softmax(weights, axis=1)
    # Scores that differ only in the last digits can get equal probabilities. Raise the winner's by
    # the least amount, so that the likeliest class is always the predicted one.
    rows = np.arange(len(weights))
    winner = weights.argmax(axis=1)
    lost = probabilities.argmax(axis=1) != winner
    probabilities[rows[lost], winner[lost]] = np.nextafter(probabilities[lost].max(axis=1), 1)
    return probabilities
