"""The steps of gradient boosting: three ways to turn pseudo-residuals into the next term.

Each returns a term for every column of the score, and one step length for them all.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from .._base.parameters import check_choice
from .._runtime.threads import ThreadTeam
from ..trees.engine import with_leaves
from ._function_classes import AnyRegressor, Batch, Term, Trees
from ._loss import Loss, newton_damping
from ._one_pass import LEAST_HESSIAN
from ._scores import WORK_PER_SCORE

Step: TypeAlias = Callable[[Any, Loss, Batch, ThreadTeam], tuple[list[Term], float]]


def line_step(
    functions: Trees | AnyRegressor, loss: Loss, batch: Batch, team: ThreadTeam
) -> tuple[list[Term], float]:
    """Fit the residuals, then search for one step length: :prf:ref:`thm-gb-descent`."""
    terms = functions.fit(pseudo_residuals(loss, batch, team), batch)
    f = stacked(terms)[batch.rows]
    return terms, loss.best_step(batch.y, batch.score, f, batch.weights)


def leaf_step(trees: Trees, loss: Loss, batch: Batch, team: ThreadTeam) -> tuple[list[Term], float]:
    """Fit the residuals, keep the tree's splits, and let each leaf take its own step."""
    residuals = pseudo_residuals(loss, batch, team)
    leaf_values = loss._leaf_rule(
        batch.y, batch.score, batch.weights, residuals, trees.least_curvature
    )

    def make_term(k: int) -> Term:
        tree = trees.grow(k, residuals[k], batch.weights, batch)
        values = leaf_values(trees.leaves(tree, batch), tree.node_count, k)
        W = tree.weighted_n_node_samples
        return trees.term(with_leaves(tree, values * (W / (W + trees.l2)), W), batch)

    return trees.for_each_score(make_term, batch), 1.0


def newton_step(
    trees: Trees, loss: Loss, batch: Batch, team: ThreadTeam
) -> tuple[list[Term], float]:
    """Fit residual / hessian, weighted by the hessian: :prf:ref:`thm-gb-newton`."""
    targets, weights = batch.newton or newton_problem(loss, batch, team)
    row_weights = batch.weights

    def make_term(k: int) -> Term:
        tree = trees.grow(k, targets[k], weights[k], batch)
        # Splits respect the floor on the Hessian, but a tree that is only a root may lie below it.
        floored = np.minimum((tree.weighted_n_node_samples + trees.l2) / trees.least_curvature, 1)
        if trees.has_unit_weights:
            W = tree.n_node_samples
        else:
            W = np.bincount(trees.leaves(tree, batch), row_weights, tree.node_count)
        values = newton_damping(batch.score) * floored * tree.value
        return trees.term(with_leaves(tree, values, W), batch)

    return trees.for_each_score(make_term, batch), 1.0


def pseudo_residuals(loss: Loss, batch: Batch, team: ThreadTeam) -> np.ndarray:
    """Minus the gradient of the loss, with a row for each column of the score."""
    return -derivative(loss.gradient, batch, team)


def newton_problem(loss: Loss, batch: Batch, team: ThreadTeam) -> tuple[np.ndarray, np.ndarray]:
    """The targets r / c and the weights c of :prf:ref:`thm-gb-newton`, times the rows' own."""
    r = pseudo_residuals(loss, batch, team)
    c = derivative(loss.hessian, batch, team)
    if c.min() < 0:
        raise ValueError(
            f"Newton steps need a convex loss, but the hessian of {type(loss).__name__} "
            "is negative on some rows. Use step='leaf' or 'line'."
        )
    c = np.maximum(c, LEAST_HESSIAN)
    return r / c, batch.weights * c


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
    return np.ascontiguousarray(parts[0] if len(parts) == 1 else np.hstack(parts))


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
