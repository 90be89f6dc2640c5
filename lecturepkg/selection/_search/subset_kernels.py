"""Residual sums of squares of many subsets, from the Gram matrix alone.

``gram`` is the correlation matrix of the p variables and, last, the target. A result is the share
of the target's variance that a subset leaves. A variable that is a combination of earlier ones in
its subset is passed over.
"""

import numpy as np

from ..._runtime.compiling import compiled

# Less of its variance than this, given the earlier variables, makes a variable redundant.
COLLINEAR = 1e-10


@compiled
def unexplained_by(gram: np.ndarray, subsets: np.ndarray) -> np.ndarray:
    """For each row of a boolean table, by a Cholesky factorisation that ends with the target."""
    p = subsets.shape[1]
    shares, variables = np.empty(len(subsets)), np.empty(p + 1, np.int64)
    work = np.empty(0)
    for s in range(len(subsets)):
        k = 0
        for j in range(p):
            if subsets[s, j]:
                variables[k] = j
                k += 1
        variables[k] = p
        if len(work) < (k + 1) ** 2:
            work = np.empty((k + 1) ** 2)
        shares[s] = _last_pivot(gram, variables, k + 1, work)
    return shares


@compiled
def _last_pivot(gram: np.ndarray, variables: np.ndarray, size: int, work: np.ndarray) -> float:
    for a in range(size):
        # Row a of the upper triangle, from its diagonal on, less what earlier rows explain.
        row, source = work[a * size + a : (a + 1) * size], gram[variables[a]]
        for b in range(size - a):
            row[b] = source[variables[a + b]]
        for c in range(a):
            earlier = work[c * size + a : (c + 1) * size]
            weight = earlier[0]
            for b in range(size - a):
                row[b] -= weight * earlier[b]
        if a < size - 1:
            scale = 1 / np.sqrt(row[0]) if row[0] > COLLINEAR else 0.0
            for b in range(size - a):
                row[b] *= scale
    return work[size * size - 1]


@compiled
def triangular_factor(gram: np.ndarray, variables: np.ndarray) -> np.ndarray:
    """The upper Cholesky factor for these variables, with a row of zeros for each redundant one.

    The last variable is the target, and its diagonal entry is the share left unexplained.
    """
    size = len(variables)
    work = np.zeros(size * size)
    _last_pivot(gram, variables, size, work)
    return work.reshape(size, size)


@compiled
def unexplained_by_all(gram: np.ndarray) -> np.ndarray:
    """For all 2^p subsets; bit j of the position says whether variable j is in.

    The subsets are visited depth first. Each takes one elimination step from its parent, on the
    variables after its last, and most have few of those.
    """
    p = len(gram) - 1
    shares = np.empty(1 << p)
    partial, last = np.empty((p + 1, p + 1, p + 1)), np.empty(p, np.int64)
    for a in range(p + 1):
        for b in range(p + 1):
            partial[0, a, b] = gram[a, b]
    shares[0] = gram[p, p]
    depth, subset, j = 0, 0, 0
    while j < p or depth > 0:
        if j == p:
            depth -= 1
            subset -= 1 << last[depth]
            j = last[depth] + 1
            continue
        parent, child = partial[depth], partial[depth + 1]
        inverse = 1 / parent[j, j] if parent[j, j] > COLLINEAR else 0.0
        for a in range(j + 1, p + 1):
            weight = parent[j, a] * inverse
            for b in range(a, p + 1):
                child[a, b] = parent[a, b] - weight * parent[j, b]
        subset += 1 << j
        shares[subset] = child[p, p]
        last[depth] = j
        depth += 1
        j += 1
    return shares


@compiled
def with_groups_flipped(subset: np.ndarray, pool: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """A copy of ``subset`` per row of ``uniforms``, with a random group of ``pool`` flipped."""
    count, size = uniforms.shape
    subsets, pool = np.empty((count, len(subset)), np.bool_), pool.copy()
    for s in range(count):
        for j in range(len(subset)):
            subsets[s, j] = subset[j]
        for a in range(size):
            b = a + int(uniforms[s, a] * (len(pool) - a))
            pool[a], pool[b] = pool[b], pool[a]
            subsets[s, pool[a]] = not subset[pool[a]]
    return subsets
