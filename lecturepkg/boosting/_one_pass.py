"""A round's new scores, their loss and the next Newton problem, in one pass over the rows.

For the two default losses, these kernels compute what ``value``, ``gradient`` and ``hessian`` give
through ``newton_problem``, with one exponential for all three. Arrays have a row for each column of
the score. Each kernel does the blocks of rows from ``start`` to ``stop``, and writes each block's
part of the mean loss, so that the sum does not depend on how threads share the blocks.
"""

import numpy as np

from .._runtime.arithmetic import exp_of_negative
from .._runtime.compiling import compiled, compiled_in_place, inlined

BLOCK_ROWS = 256
# A floor that keeps residual / hessian finite. It cancels in the product of target and weight.
LEAST_HESSIAN = 1e-100


@compiled_in_place
def squared_loss(
    start: int,
    stop: int,
    y: np.ndarray,
    old: np.ndarray,
    eta: float,
    f: np.ndarray,
    w: np.ndarray,
    shares: np.ndarray,
    F: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    losses: np.ndarray,
) -> None:
    """L = (y - F)^2 / 2. The target is the residual, and the weights are the rows' own."""
    for block in range(start, stop):
        total = 0.0
        for i in range(block * BLOCK_ROWS, min(len(w), (block + 1) * BLOCK_ROWS)):
            row = np.uint64(i)
            score = old[0, row] + eta * f[0, row]
            r = y[0, row] - score
            F[0, row] = score
            targets[0, row] = r
            total += shares[row] * r * r
        losses[block] = total / 2


@compiled_in_place
def log_loss(
    start: int,
    stop: int,
    y: np.ndarray,
    old: np.ndarray,
    eta: float,
    f: np.ndarray,
    w: np.ndarray,
    shares: np.ndarray,
    F: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    losses: np.ndarray,
) -> None:
    """With m = y F and e = exp(-|m|), L = log(1 + e) - min(m, 0) and c = e / (1 + e)^2."""
    for block in range(start, stop):
        rows = slice(block * BLOCK_ROWS, (block + 1) * BLOCK_ROWS)
        label, score, target, weight = y[0, rows], F[0, rows], targets[0, rows], weights[0, rows]
        own_weight, share = w[rows], shares[rows]
        _move(old[0, rows], eta, f[0, rows], score)
        # Until the last loop, ``weight`` holds e.
        for i in range(len(score)):
            weight[i] = exp_of_negative(-abs(score[i]))
        # Rows of equal weight share one logarithm, that of the product of their 1 + e. The product
        # is kept less 1, so that small terms keep their digits.
        total = product = 0.0
        for i in range(len(score)):
            total -= share[i] * min(label[i] * score[i], 0.0)
            if share[i] == share[0]:
                product = product * (1 + weight[i]) + weight[i]
            else:
                total += share[i] * np.log1p(weight[i])
        losses[block] = total + share[0] * np.log1p(product)
        for i in range(len(score)):
            e = weight[i]
            likelier = 1 / (1 + e)
            c = max(e * likelier * likelier, LEAST_HESSIAN)
            of_wrong_class = likelier if label[i] * score[i] < 0 else e * likelier
            target[i] = label[i] * of_wrong_class / c
            weight[i] = own_weight[i] * c


@compiled
def multiclass_log_loss(
    start: int,
    stop: int,
    y: np.ndarray,
    old: np.ndarray,
    eta: float,
    f: np.ndarray,
    w: np.ndarray,
    shares: np.ndarray,
    F: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    losses: np.ndarray,
) -> None:
    """With p the softmax of F, L = -log p_y, r = y - p and c = p (1 - p)."""
    largest, normaliser, of_truth = np.empty((3, BLOCK_ROWS))
    for block in range(start, stop):
        rows = slice(block * BLOCK_ROWS, (block + 1) * BLOCK_ROWS)
        own_weight, share = w[rows], shares[rows]
        largest[:] = -np.inf
        normaliser[:] = of_truth[:] = 0.0
        for k in range(len(F)):
            score = F[k, rows]
            _move(old[k, rows], eta, f[k, rows], score)
            for i in range(len(score)):
                largest[i] = max(largest[i], score[i])
        # Until the last loop, ``targets`` holds exp(F - largest).
        for k in range(len(F)):
            score, label, target = F[k, rows], y[k, rows], targets[k, rows]
            for i in range(len(score)):
                target[i] = exp_of_negative(score[i] - largest[i])
            for i in range(len(score)):
                normaliser[i] += target[i]
                of_truth[i] += label[i] * (score[i] - largest[i])
        losses[block] = 0.0
        for i in range(len(share)):
            losses[block] += share[i] * (np.log(normaliser[i]) - of_truth[i])
        for k in range(len(F)):
            label, target, weight = y[k, rows], targets[k, rows], weights[k, rows]
            for i in range(len(label)):
                p = target[i] / normaliser[i]
                c = max(p * (1 - p), LEAST_HESSIAN)
                target[i] = (label[i] - p) / c
                weight[i] = own_weight[i] * c


@inlined
def _move(old: np.ndarray, eta: float, f: np.ndarray, F: np.ndarray) -> None:
    for i in range(len(F)):
        F[i] = old[i] + eta * f[i]
