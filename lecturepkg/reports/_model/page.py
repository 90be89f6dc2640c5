"""A report as HTML.

Jupyter strips style sheets, scripts and inline SVG from a notebook that is not trusted. So the page
has none: its styles are attributes, and its figures are images in data URLs.
"""

import base64
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import jinja2
import numpy as np
import pandas as pd

from ... import plots
from ..._base.display import printable, quoted, short_names, value_as_text
from .findings import Findings
from .measures import mean_absolute_values

# In inches: narrow enough to be read on a phone, and for two to stand abreast elsewhere.
_WIDTH = 4.4
_PIXELS_PER_INCH = 100
_MOST_FEATURES = 12
_MOST_CLASSES = 30
_LEADING = 3
_SHAPES = 4
_STEPS = 6
_LONGEST_NAME = 80


class Picture(NamedTuple):
    address: str
    alt: str
    width: int


def render(report: Findings, *, standalone: bool) -> str:
    """A whole document, or the part that a notebook shows."""
    by_class = report.by_class
    if by_class is not None and len(by_class) > _MOST_CLASSES:
        by_class = by_class.sort_values("error", ascending=False, kind="stable")[:_MOST_CLASSES]
    shares = report.shares
    if shares is not None:
        shares = shares.sort_values("share", ascending=False, kind="stable", key=abs)
        shares = shares[:_MOST_FEATURES].sort_values("share", ascending=False, kind="stable")
    return _template().render(
        report=report,
        standalone=standalone,
        by_class=by_class,
        shares=shares,
        leading=None if shares is None else _leading(shares),
        coverage=None if report.coverage is None else _coverage_lines(report.coverage),
        pictures=_pictures(report),
    )


def _leading(shares: pd.DataFrame) -> pd.Series:
    """The largest shares, of those that stand two standard errors above 0."""
    return shares["share"][shares["share"] > 2 * shares["std_error"]].iloc[:_LEADING]


def _coverage_lines(coverage: pd.DataFrame) -> pd.DataFrame:
    if "size" in coverage:
        if len(coverage) > _MOST_CLASSES:
            return coverage.nsmallest(_MOST_CLASSES, "coverage")
        return coverage
    return coverage.set_axis([f"to {value_as_text(end)}" for end in coverage["highest"]])


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["text"] = printable
    environment.filters["value"] = value_as_text
    environment.filters["names"] = partial(short_names, fits=lambda t: len(t) <= _LONGEST_NAME)
    return environment.get_template("report.html")


def _picture(
    alt: str, height: float, plot: Callable[..., object], *what: object, **how: object
) -> Picture:
    svg = plots.as_svg(lambda ax: plot(*what, ax=ax, **how), _WIDTH, height)
    address = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    return Picture(address, printable(alt), round(_WIDTH * _PIXELS_PER_INCH))


def _height(n_rows: int) -> float:
    return 1.2 + 0.2 * max(n_rows, 5)


def _pictures(report: Findings) -> dict[str, Any]:
    drawn: dict[str, Any] = {}
    if report.margins is not None:
        alt = "The proportion of rows at or below each margin."
        drawn["margins"] = _picture(alt, 2.8, _margins, report.margins)
    if report.calibration is not None:
        alt = "Mean outcomes against mean predictions, beside the diagonal."
        drawn["calibration"] = _picture(alt, 3.2, plots.reliability_diagram, report.calibration)
    if report.shares is not None and report.shares["share"].notna().all():
        height = _height(min(len(report.shares), _MOST_FEATURES))
        alt = "The largest shares with their intervals, as in the table."
        drawn["shares"] = _picture(alt, height, _shares, report.shares)
    if report.breiman is not None:
        alt = "The error and the four bounds on it, as bars."
        drawn["breiman"] = _picture(alt, 2.2, plots.breiman_chain, report.breiman)
    if report.certificate is not None:
        alt = "The measured error and the upper limits on the true error, as bars."
        drawn["certificate"] = _picture(alt, 2.2, plots.certificate_bars, report.certificate)
    if report.intervals is not None:
        alt = "The rows' intervals, in the order of their predictions."
        drawn["intervals"] = _picture(alt, 2.8, plots.interval_coverage, report.intervals)
    if report.error_curve is not None:
        alt = "The error against the number of members."
        drawn["size"] = _picture(alt, 2.6, plots.error_curve, report.error_curve)
    if (explanation := report.explanation) is None:
        return drawn

    names = explanation.features.columns
    use = mean_absolute_values(explanation)
    # A group of several columns has no value to be drawn against.
    leading = [
        int(j)
        for j in np.argsort(-use, kind="stable")[:_MOST_FEATURES]
        if use[j] and explanation.features.iloc[:, j].notna().any()
    ]
    alt = "The Shapley values of the leading features, a dot for each row."
    height = _height(min(len(names), _MOST_FEATURES))
    drawn["overview"] = _picture(alt, height, plots.explanation_overview, explanation)
    drawn["shapes"] = [
        _picture(
            f"The Shapley values of {quoted([names[j]])} against its value.",
            3.0,
            plots.feature_dependence,
            explanation,
            names[j],
            top=10,
        )
        for j in leading[:_SHAPES]
    ]
    alt = "The steps from the base to this row's score, a feature at a time."
    worst = report.worst["position"].to_numpy()
    if report.explained_rows is not None:
        worst = np.searchsorted(report.explained_rows, worst)
    drawn["worst"] = [
        _picture(alt, _height(_STEPS + 1), plots.row_explanation, explanation, row, top=_STEPS)
        for row in worst
    ]
    return drawn


def _margins(margins: np.ndarray, ax: plots.Axes) -> None:
    plots.margin_distribution(margins, ax=ax)
    # A boosted model's margins fill only a little of their range.
    reach = 1.1 * np.abs(margins).max() or 1
    ax.set_xlim(-reach, reach)


def _shares(shares: pd.DataFrame, ax: plots.Axes) -> None:
    plots.share_intervals(shares, top=_MOST_FEATURES, ax=ax)
    ax.set_xlabel("share, ± 2 standard errors")
