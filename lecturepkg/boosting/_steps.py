"""The steps of gradient boosting: three ways to turn pseudo-residuals into the next term.

Each takes the residuals with a row for every column of the score, and returns a term for each, and
one step length for them all.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from .._base.parameters import check_choice
from .._runtime.compiling import compiled, read_only
from .._runtime.threads import ThreadTeam
from ..trees.engine import with_leaves
from ._function_classes import AnyRegressor, Batch, Term, Trees
from ._loss import Loss, newton_damping
from ._scores import WORK_PER_SCORE

Step: TypeAlias = Callable[[Any, Loss, np.ndarray, Batch], tuple[list[Term], float]]

# A floor that keeps residual / hessian finite. It cancels in the product of target and weight.
_LEAST_HESSIAN = 1e-100


def line_step(
    functions: Trees | AnyRegressor, loss: Loss, residuals: np.ndarray, batch: Batch
) -> tuple[list[Term], float]:
    """Fit the residuals, then search for one step length: :prf:ref:`thm-gb-descent`."""
    terms = functions.fit(residuals, batch)
    f = stacked(terms)[batch.rows]
    return terms, loss.best_step(batch.y, batch.score, f, batch.weights)


def leaf_step(
    trees: Trees, loss: Loss, residuals: np.ndarray, batch: Batch
) -> tuple[list[Term], float]:
    """Fit the residuals, keep the tree's splits, and let each leaf take its own step."""
    leaf_values = loss._leaf_rule(
        batch.y, batch.score, batch.weights, residuals, trees.least_curvature
    )

    def make_term(k: int) -> Term:
        tree, leaves = trees.grow(k, residuals[k], batch.weights, batch)
        values = leaf_values(_in_batch(leaves, batch), tree.node_count, k)
        W = tree.weighted_n_node_samples
        return trees.term(with_leaves(tree, values * (W / (W + trees.l2)), W), leaves)

    return trees.for_each_score(make_term, batch), 1.0


def newton_step(
    trees: Trees, loss: Loss, residuals: np.ndarray, batch: Batch
) -> tuple[list[Term], float]:
    """Fit residual / hessian, weighted by the hessian: :prf:ref:`thm-gb-newton`."""
    hessians = derivative(loss.hessian, batch, trees.team)
    if hessians.min() < 0:
        raise ValueError(
            f"Newton steps need a convex loss, but the hessian of {type(loss).__name__} "
            "is negative on some rows. Use step='leaf' or 'line'."
        )
    row_weights = read_only(batch.weights)
    unit_weights = batch.copies is None and (row_weights == 1).all()

    def make_term(k: int) -> Term:
        targets, weights = _newton_problem(residuals[k], hessians[k], row_weights)
        tree, leaves = trees.grow(k, targets, weights, batch)
        # Splits respect the floor on curvature, but a tree that is only a root may lie below it.
        floored = np.minimum((tree.weighted_n_node_samples + trees.l2) / trees.least_curvature, 1)
        if unit_weights:
            W = tree.n_node_samples
        else:
            W = np.bincount(_in_batch(leaves, batch), row_weights, tree.node_count)
        values = newton_damping(batch.score) * floored * tree.value
        return trees.term(with_leaves(tree, values, W), leaves)

    return trees.for_each_score(make_term, batch), 1.0


@compiled
def _newton_problem(
    residuals: np.ndarray, hessians: np.ndarray, row_weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The targets r / c and the weights c of :prf:ref:`thm-gb-newton`, times the rows' own."""
    targets = np.empty(len(residuals))
    weights = np.empty(len(residuals))
    for i in range(len(residuals)):
        c = max(hessians[i], _LEAST_HESSIAN)
        targets[i] = residuals[i] / c
        weights[i] = row_weights[i] * c
    return targets, weights


def _in_batch(leaves: np.ndarray, batch: Batch) -> np.ndarray:
    return leaves if len(leaves) == len(batch.rows) else leaves[batch.rows]


def stacked(terms: list[Term]) -> np.ndarray:
    """The terms' outputs, in the shape of the score."""
    return terms[0].outputs if len(terms) == 1 else np.stack([term.outputs for term in terms]).T


def derivative(
    method: Callable[[np.ndarray, np.ndarray], np.ndarray], batch: Batch, team: ThreadTeam
) -> np.ndarray:
    """A loss's gradient or hessian, checked, with a row for each column of the score."""
    name = getattr(method, "__qualname__", "The loss's derivative")

    def of_rows(start: int, stop: int) -> np.ndarray:
        score = batch.score[start:stop]
        values = np.asarray(method(batch.y[start:stop], score), dtype=np.float64)
        if values.shape != score.shape:
            raise ValueError(
                f"{name} must return the shape of the score, {score.shape}; got {values.shape}."
            )
        if not np.isfinite(values).all():
            raise ValueError(f"{name} returned NaN or infinity. Check it, or lower learning_rate.")
        return values.reshape(len(values), -1).T

    parts = team.split(of_rows, len(batch.rows), work=WORK_PER_SCORE * batch.score.size)
    return read_only(parts[0] if len(parts) == 1 else np.hstack(parts))


_STEPS: dict[str, Step] = {"line": line_step, "leaf": leaf_step, "newton": newton_step}


def choose_step(name: str, loss: Loss, y: np.ndarray, *, built_in_trees: bool) -> Step:
    """The step of this name, if it makes sense with the other two choices."""
    no_curvature = _why_no_curvature(loss, y)
    if check_choice("step", name, ("auto", *_STEPS)) == "auto":
        name = "line" if not built_in_trees else "leaf" if no_curvature else "newton"
    if name != "line" and not built_in_trees:
        raise ValueError(
            f"step={name!r} sets the value of each leaf, so it needs the built-in trees. "
            "Use estimator=None, or step='line'."
        )
    if name == "newton" and no_curvature:
        raise ValueError(
            f"step='newton' divides by the second derivative, but {no_curvature}. "
            "Use step='leaf' or 'line'."
        )
    return _STEPS[name]


def _why_no_curvature(loss: Loss, y: np.ndarray) -> str | None:
    try:
        loss.hessian(y, np.zeros_like(y))
    except NotImplementedError as reason:
        return str(reason) or "the loss has none"
    return None
