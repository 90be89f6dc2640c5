"""A second drawing of each figure of several panels, with the panels one above another.

A phone has no room for panels side by side. ``scripts.execute`` has each chapter's kernel call
:func:`draw_each_figure_twice`, and the site offers the second drawing to narrow screens.
"""

import math
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
from IPython import get_ipython
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend

FOLDER = Path(__file__).parents[1] / "_build" / "stacked"
_INCHES_ON_A_PHONE = 4.2
# Panels narrower than this fit two to a row.
_SMALL_PANEL = 2.0


def stack(figure: Figure) -> bool:
    """Move the panels into one or two columns. Says whether there were any to move."""
    panels = [ax for ax in figure.axes if ax.get_subplotspec() and ax.get_label() != "<colorbar>"]
    grids = {ax.get_gridspec() for ax in panels}
    if len(grids) != 1:
        return False
    (grid,) = grids
    width, height = figure.get_size_inches()
    n_columns = 2 if width / grid.ncols < _SMALL_PANEL else 1
    if n_columns >= grid.ncols:
        return False

    # Twin axes have the same place, and move together.
    places = sorted({ax.get_subplotspec().num1 for ax in panels})
    n_rows = math.ceil(len(places) / n_columns)
    stacked = figure.add_gridspec(n_rows, n_columns)
    for ax in panels:
        _label_alone(ax)
        ax.set_subplotspec(stacked[places.index(ax.get_subplotspec().num1)])
    for legend in figure.legends:
        _in_two_columns(figure, legend)
    if title := figure.get_suptitle():
        figure.suptitle(textwrap.fill(title, 45))
    figure.set_size_inches(_INCHES_ON_A_PHONE, n_rows * height / grid.nrows)
    return True


def _label_alone(ax: Axes) -> None:
    """A panel that borrowed the labels of its neighbour's vertical axis now needs its own."""
    sharing = ax.get_shared_y_axes().get_siblings(ax)
    if len(sharing) > 1 and ax.axison:
        ax.tick_params(labelleft=True)
        ax.set_ylabel(ax.get_ylabel() or max((other.get_ylabel() for other in sharing), key=len))


def _in_two_columns(figure: Figure, legend: Legend) -> None:
    labels = [text.get_text() for text in legend.get_texts()]
    title = legend.get_title().get_text()
    legend.remove()
    figure.legend(legend.legend_handles, labels, title=title, loc="outside lower center", ncols=2)


def draw_each_figure_twice(names: dict[int, str]) -> None:
    """From now on, ``plt.show`` also saves the stacked drawing. ``names`` is by execution count."""
    show = plt.show

    def show_and_stack() -> None:
        figure = plt.gcf()
        show()
        name = names.get(get_ipython().execution_count - 1)
        if name and stack(figure):
            FOLDER.mkdir(parents=True, exist_ok=True)
            figure.savefig(FOLDER / f"{name}.png", dpi=150, bbox_inches="tight")

    plt.show = show_and_stack
