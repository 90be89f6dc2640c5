"""The book's look, and what every plot shares."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.container import BarContainer
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from .._base.display import short_names
from ._fonts import measurable

STYLE = Path(__file__).with_name("book.mplstyle")

BLUE = "#0072B2"
RED = "#D55E00"
GREEN = "#009E73"
PINK = "#CC79A7"
ORANGE = "#E69F00"
SKY = "#56B4E9"
INK = "#333333"
GREY = "#999999"

# The least width allowed to a name, in multiples of the font size, however small the axes are.
_LEAST_EMS = 9

# The key under which a user passes one of several results, and which then labels it.
Name = TypeVar("Name", bound=Hashable)


def use_style() -> None:
    """Give all later figures the book's size, type and colour-blind-safe colours.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> from lecturepkg import plots
    >>> with plt.rc_context():
    ...     plots.use_style()
    ...     plt.rcParams["axes.spines.top"]
    False
    """
    plt.style.use(STYLE)


def axes_or_new(ax: Axes | None, *, height: float | None = None) -> Axes:
    """The caller's axes, or those of a new figure, ``height`` inches tall if given."""
    if ax is not None:
        return ax
    width, usual_height = plt.rcParams["figure.figsize"]
    return plt.subplots(figsize=(width, height or usual_height), layout="constrained")[1]


def plain(
    ax: Axes, names: Iterable[object], room: float = 0.55, *, upright: bool = False
) -> list[str]:
    """Users' names as text that takes at most ``room`` of the axes' width, or height if upright."""
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    inches = (box.height if upright else box.width) / ax.figure.dpi
    font = FontProperties()
    points = max(72 * room * inches, _LEAST_EMS * font.get_size_in_points())

    def fits(text: str) -> bool:
        width, _, _ = text_to_path.get_text_width_height_descent(
            measurable(text, font), font, False
        )
        return width <= points

    # matplotlib reads text between dollar signs as TeX.
    return [text.replace("$", r"\$") for text in short_names(names, fits)]


def as_dates(seconds: np.ndarray) -> np.ndarray:
    """Seconds since 1970, which is how a model reads dates, as dates for an axis."""
    return np.round(1e6 * seconds).astype(np.int64).astype("datetime64[us]")


def legend(
    ax: Axes,
    artists: Sequence[Artist | BarContainer],
    labels: Iterable[object],
    room: float = 0.55,
    **options: Any,
) -> None:
    """A legend of users' labels, which matplotlib would drop if they began with an underscore."""
    drawn = ax.legend(artists, ["?"] * len(artists), **options)
    for text, label in zip(drawn.get_texts(), plain(ax, labels, room), strict=True):
        text.set_text(label)


def named_rows(ax: Axes | None, names: Collection[object], room: float = 0.55) -> Axes:
    """Axes with a row for each name, from the top down, and a line at 0."""
    ax = axes_or_new(ax, height=1 + 0.24 * max(len(names), 4))
    ax.set_yticks(range(len(names)), plain(ax, names, room))
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    ax.axvline(0, color=INK, linewidth=0.8)
    return ax
