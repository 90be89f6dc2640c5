"""Tree Shapley values by quadrature: one walk over a tree serves all its leaves.

On the path to a leaf of value v, let z_j be the share of the training weight that follows the
splits on feature j, and let o_j be 1 if the row follows them all, else 0. With
a_j(t) = z_j (1 - t) + o_j t, the leaf adds to the Shapley value phi_j

    v (o_j - z_j) * (the integral over [0, 1] of the product of a_k(t) over all k other than j).

With d features on the path the integrand has degree d - 1, so ceil(d / 2) Gauss-Legendre points
give the integral exactly. The product has no negative factor, so depth costs no digits.

Going down, the walk carries P(t), the product of all a_k. Coming up, it carries G(t), the sum of
v P(t) over the leaves below. An edge that splits on j adds to phi_j the integral of

    G [(o - z) / a - (o' - z') / a'],

where the primes mark j's values before that edge: z' = o' = 1 at its first use. Along a path these
terms telescope, which leaves each leaf with (o - z) / a at its own last values. Only o depends on
the row, so every inner loop runs over a block of rows without a branch.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.compiling import compiled, inlined, subroutine
from ...trees.engine import row_goes_left


class Forest(NamedTuple):
    """The nodes of all trees, in one numbering."""

    roots: np.ndarray  # by tree
    first_output: np.ndarray  # by tree: the score to which the first column of ``value`` adds
    left: np.ndarray  # -1 at a leaf
    right: np.ndarray
    column: np.ndarray  # what the split tests
    player: np.ndarray  # what gets the credit for it
    threshold: np.ndarray
    missing_left: np.ndarray
    category_starts: np.ndarray
    left_categories: np.ndarray
    cover: np.ndarray
    value: np.ndarray  # (nodes, width)


class Walk(NamedTuple):
    """All about the walk that does not depend on the row. An edge is known by its lower node."""

    steps: np.ndarray  # a node on the way down, and ~node on the way up
    first_step: np.ndarray  # by tree, and then the end
    n_points: np.ndarray  # by tree
    parent: np.ndarray
    depth: np.ndarray
    earlier: np.ndarray  # the last edge above on the same feature, or else the root
    share: np.ndarray  # of the parent's training weight
    z: np.ndarray


@compiled
def plan_walk(forest: Forest, base: np.ndarray) -> Walk:
    """Lay out the walk, and add to ``base`` the trees' mean over the training weight."""
    n_nodes = len(forest.left)
    n_trees = len(forest.roots)
    walk = Walk(
        np.empty(2 * n_nodes, np.int64),
        np.zeros(n_trees + 1, np.int64),
        np.ones(n_trees, np.int64),
        np.zeros(n_nodes, np.int64),
        np.zeros(n_nodes, np.int64),
        np.zeros(n_nodes, np.int64),
        np.ones(n_nodes),
        np.ones(n_nodes),
    )
    reach = np.ones(n_nodes)
    n_distinct = np.zeros(n_nodes, np.int64)
    pending = np.empty(2 * n_nodes + 1, np.int64)
    n_steps = 0
    for b in range(n_trees):
        root = forest.roots[b]
        pending[0] = root
        n_pending = 1
        while n_pending:
            n_pending -= 1
            node = pending[n_pending]
            if node != ~root:
                walk.steps[n_steps] = node
                n_steps += 1
            if node < 0:
                continue
            pending[n_pending] = ~node
            n_pending += 1
            if forest.left[node] < 0:
                walk.n_points[b] = max(walk.n_points[b], (n_distinct[node] + 1) // 2)
                for k in range(forest.value.shape[1]):
                    base[forest.first_output[b] + k] += reach[node] * forest.value[node, k]
                continue
            earlier = node
            while earlier != root and forest.player[walk.parent[earlier]] != forest.player[node]:
                earlier = walk.parent[earlier]
            weight = forest.cover[forest.left[node]] + forest.cover[forest.right[node]]
            for child in (forest.right[node], forest.left[node]):
                # Below a node that no training row reached, neither side is the likelier.
                share = forest.cover[child] / weight if weight > 0 else 0.5
                walk.parent[child] = node
                walk.depth[child] = walk.depth[node] + 1
                walk.earlier[child] = earlier
                walk.share[child] = share
                walk.z[child] = walk.z[earlier] * share
                reach[child] = reach[node] * share
                n_distinct[child] = n_distinct[node] + (earlier == root)
                pending[n_pending] = child
                n_pending += 1
        walk.first_step[b + 1] = n_steps
    return walk


@compiled
def fill_values(
    start: int,
    stop: int,
    X: np.ndarray,
    forest: Forest,
    walk: Walk,
    rules: np.ndarray,
    n_levels: int,
    block: int,
    values: np.ndarray,
) -> None:
    """Write ``values[start:stop]``, of shape (rows, players, outputs), a block of rows at a time.

    ``rules[Q]`` holds the points t and the weights of the Q-point rule on [0, 1].
    """
    block = min(block, stop - start)
    width = forest.value.shape[1]
    _, n_players, n_outputs = values.shape
    # Each of these has an entry for every level of the path that the walk is on.
    is_left = np.empty((n_levels, block), np.bool_)
    o = np.ones((n_levels, block))
    P = np.ones((n_levels, rules.shape[2], block))
    G = np.empty((n_levels, width, rules.shape[2], block))
    # In a forest most subtrees hold few of the classes, and the others' G is skipped.
    in_use = np.empty((n_levels, width), np.bool_)
    x = np.empty((X.shape[1], block))
    phi = np.empty((n_outputs, n_players, block))
    for first in range(start, stop, block):
        n = min(block, stop - first)
        for i in range(n):
            for j in range(X.shape[1]):
                x[j, i] = X[first + i, j]
        phi.fill(0.0)
        for b in range(len(forest.roots)):
            _walk_tree(b, n, x, forest, walk, rules, is_left, o, P, G, in_use, phi)
        for i in range(n):
            for j in range(n_players):
                for k in range(n_outputs):
                    values[first + i, j, k] = phi[k, j, i]


@subroutine
def _walk_tree(
    b: int,
    n: int,
    x: np.ndarray,
    forest: Forest,
    walk: Walk,
    rules: np.ndarray,
    is_left: np.ndarray,
    o: np.ndarray,
    P: np.ndarray,
    G: np.ndarray,
    in_use: np.ndarray,
    phi: np.ndarray,
) -> None:
    """Add tree b's Shapley values (:prf:ref:`thm-own-shapley`) to ``phi``, for n rows of the block.

    The formula is at the top of this file.
    """
    n_points = walk.n_points[b]
    t = rules[n_points, 0, :n_points]
    w = rules[n_points, 1, :n_points]
    width = forest.value.shape[1]
    for step in range(walk.first_step[b], walk.first_step[b + 1]):
        going_down = walk.steps[step] >= 0
        node = walk.steps[step] if going_down else ~walk.steps[step]
        level = walk.depth[node]
        parent = walk.parent[node]
        is_leaf = forest.left[node] < 0
        o_before = o[walk.depth[walk.earlier[node]]]
        if going_down:
            if level > 0:
                _follow(n, is_left[level - 1], forest.left[parent] == node, o_before, o[level])
                _go_down(n, node, walk, t, o_before, o[level], P[level - 1], P[level])
            if not is_leaf:
                _split_rows(n, node, forest, x[forest.column[node]], is_left[level])
                for k in range(width):
                    in_use[level, k] = False
            continue
        for k in range(width):
            # A leaf's G is v P, which need not be stored.
            below = P[level] if is_leaf else G[level, k]
            v = forest.value[node, k] if is_leaf else 1.0 * in_use[level, k]
            if v == 0:
                continue
            above = G[level - 1, k]
            if not in_use[level - 1, k]:
                in_use[level - 1, k] = True
                for q in range(n_points):
                    for i in range(n):
                        above[q, i] = 0.0
            phi_j = phi[forest.first_output[b] + k, forest.player[parent]]
            _come_up(n, node, walk, t, w, o_before, o[level], v, below, above, phi_j)


@inlined
def _split_rows(n: int, node: int, forest: Forest, x: np.ndarray, is_left: np.ndarray) -> None:
    at = np.uint64(node)
    starts = forest.category_starts
    for i in range(n):
        is_left[i] = row_goes_left(
            x[i], at, forest.threshold, forest.missing_left, starts, forest.left_categories
        )


@inlined
def _follow(n: int, is_left: np.ndarray, side: bool, o_before: np.ndarray, o: np.ndarray) -> None:
    for i in range(n):
        o[i] = o_before[i] * (is_left[i] == side)


@inlined
def _go_down(
    n: int,
    node: int,
    walk: Walk,
    t: np.ndarray,
    o_before: np.ndarray,
    o: np.ndarray,
    above: np.ndarray,
    below: np.ndarray,
) -> None:
    """Multiply P by a / a'. A row stays on the path, leaves it here, or has left it before."""
    z = walk.z[node]
    z_before = walk.z[walk.earlier[node]]
    has_left = walk.share[node]
    for q in range(len(t)):
        a_before = z_before * (1 - t[q]) + t[q]
        stays = (z * (1 - t[q]) + t[q]) / a_before
        leaves = z * (1 - t[q]) / a_before
        for i in range(n):
            off_path = leaves if o_before[i] > 0 else has_left
            below[q, i] = above[q, i] * (stays if o[i] > 0 else off_path)


@inlined
def _come_up(
    n: int,
    node: int,
    walk: Walk,
    t: np.ndarray,
    w: np.ndarray,
    o_before: np.ndarray,
    o: np.ndarray,
    v: float,
    below: np.ndarray,
    above: np.ndarray,
    phi_j: np.ndarray,
) -> None:
    """Add the edge's integral to phi_j, and its G, which is ``v * below``, to the parent's."""
    z = walk.z[node]
    z_before = walk.z[walk.earlier[node]]
    for q in range(len(t)):
        before = (1 - z_before) / (z_before * (1 - t[q]) + t[q])
        stays = w[q] * ((1 - z) / (z * (1 - t[q]) + t[q]) - before)
        # With o = 0 the z cancels, so a branch of no weight divides nothing by 0. For a row that
        # had left the path before, the two terms are equal.
        leaves = w[q] * (-1 / (1 - t[q]) - before)
        for i in range(n):
            g = v * below[q, i]
            off_path = leaves * o_before[i]
            phi_j[i] += g * (stays if o[i] > 0 else off_path)
            above[q, i] += g


@compiled
def count_rows_in_leaves(X: np.ndarray, forest: Forest, counts: np.ndarray) -> None:
    """Add to each leaf's count the rows of X that end in it."""
    starts = forest.category_starts
    for root in forest.roots:
        for i in range(len(X)):
            node = root
            while forest.left[node] >= 0:
                x = X[i, forest.column[node]]
                at = np.uint64(node)
                is_left = row_goes_left(
                    x, at, forest.threshold, forest.missing_left, starts, forest.left_categories
                )
                node = forest.left[node] if is_left else forest.right[node]
            counts[node] += 1
