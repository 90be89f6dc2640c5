"""Pictures of the package's results. Each function takes ``ax=None`` and returns the axes.

A module draws the results of one subject: ``_votes`` (chapter 3), ``_margins`` and ``_effects``
(4 and 5), ``_selection`` (7 and 8), ``_markets`` and ``_market_history`` (9 and 13), ``_maximin``
(10), ``_explanation`` and ``_calibration`` (11), and ``_guarantees`` (12 and 14). All take their
colours and their handling of users' names from ``_style``. ``_slider`` joins several pictures into
one that the reader can move, ``_explorer`` shows the figures whose scripts are in ``explorers``,
and ``_image`` makes the pictures of a report.
"""

from ._calibration import reliability_diagram
from ._effects import contribution_by_band, margin_shift
from ._explanation import explanation_overview, feature_dependence, row_explanation
from ._explorer import Explorer, explore
from ._guarantees import certificate_bars, error_curve, interval_coverage, set_coverage
from ._image import Axes as Axes
from ._image import as_svg as as_svg
from ._margins import (
    feature_shape,
    instance_margin,
    margin_distribution,
    share_intervals,
    weight_against_share,
)
from ._market_history import price_history, regret_history, wealth_history, weight_history
from ._markets import market_simplex, simplex_coordinates
from ._maximin import explained_variance_by_group, maximin_hull, regret_ball
from ._selection import (
    cluster_scores,
    criterion_by_size,
    false_selection_curve,
    selection_scores,
    stability_path,
)
from ._slider import Slider, slider
from ._style import BLUE, GREEN, GREY, INK, ORANGE, PINK, RED, SKY, use_style
from ._votes import breiman_chain, strength_correlation

# Axes and as_svg are for the reports, and not for users.
__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "INK",
    "ORANGE",
    "PINK",
    "RED",
    "SKY",
    "Explorer",
    "Slider",
    "breiman_chain",
    "certificate_bars",
    "cluster_scores",
    "contribution_by_band",
    "criterion_by_size",
    "error_curve",
    "explained_variance_by_group",
    "explanation_overview",
    "explore",
    "false_selection_curve",
    "feature_dependence",
    "feature_shape",
    "instance_margin",
    "interval_coverage",
    "margin_distribution",
    "margin_shift",
    "market_simplex",
    "maximin_hull",
    "price_history",
    "regret_ball",
    "regret_history",
    "reliability_diagram",
    "row_explanation",
    "selection_scores",
    "set_coverage",
    "share_intervals",
    "simplex_coordinates",
    "slider",
    "stability_path",
    "strength_correlation",
    "use_style",
    "wealth_history",
    "weight_against_share",
    "weight_history",
]
