"""The parts of a report that need Shapley values, which are found for a sample of many rows.

A forest's trees grow with its training rows, so explaining every row would take quadratic time.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ...diagnostics import Examination, Explanation, FeatureGroups
from .measures import effective_rows
from .sections import Sections

# A sample has this many effective rows, and this many in its smallest class, on average.
_SAMPLED_ROWS = 3000
_SAMPLED_IN_A_CLASS = 200
_MANY_FEATURES = 1000


class Sample(NamedTuple):
    """A random sample of the rows, joined by the worst rows, which the page also explains."""

    rows: np.ndarray  # ascending positions
    weights: np.ndarray  # 0 for a worst row that was not drawn, since it would bias the shares
    size: int  # how many were drawn

    @classmethod
    def of(cls, weights: np.ndarray, classes: np.ndarray | None, worst: pd.Series) -> Self | None:
        """``None`` if all the rows are needed. ``classes`` holds each row's position among them."""
        share = _SAMPLED_ROWS / effective_rows(weights)
        if classes is not None:
            smallest = min(effective_rows(weights[classes == k]) for k in np.unique(classes))
            share = max(share, _SAMPLED_IN_A_CLASS / smallest)
        size = round(share * len(weights))
        if size >= len(weights):
            return None
        drawn = np.random.default_rng(0).permutation(len(weights)) < size
        rows = np.union1d(np.flatnonzero(drawn), worst)
        return cls(rows, (weights * drawn)[rows], size)


def explanation_and_shares(
    sections: Sections,
    seen: Examination,
    y: np.ndarray,
    weights: np.ndarray,
    groups: FeatureGroups,
    notes: list[str],
) -> tuple[Explanation | None, pd.DataFrame | None]:
    """Both by the same features: the groups, or else a pipeline's inputs where that is possible."""
    explanation = None
    if why := seen.why_not("explain"):
        sections.skipped["Shapes, and the worst rows' explanations"] = why
    elif groups is None and (explanation := _by_inputs(seen, notes)) is not None:
        groups = "inputs"
    else:
        explanation = _explain(seen, groups)
    shares = sections.attempt(
        "Shares",
        "margin_shares",
        lambda: seen.margin_shares(y, sample_weight=weights, feature_groups=groups, offset=False),
    )
    return explanation, shares


def _explain(seen: Examination, groups: FeatureGroups) -> Explanation:
    """Of a very wide table, only the features that the model uses are kept."""
    return seen.explain(feature_groups=groups, unused=seen.n_features <= _MANY_FEATURES)


def _by_inputs(seen: Examination, notes: list[str]) -> Explanation | None:
    """The values under a pipeline's input columns; or ``None``, with the reason added to notes."""
    try:
        explanation = _explain(seen, "inputs")
    except ValueError as untraced:
        why = str(untraced)
    else:
        # A feature that mixes several inputs has no value of its own to show.
        if explanation.features.notna().any(axis=None):
            return explanation
        why = "Each of them mixes several inputs."
    notes.append(f"The features are the outputs of the pipeline's steps. {why}")
    return None
