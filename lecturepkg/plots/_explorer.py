"""The book's five figures to explore. Their scripts and still pictures are in ``explorers``."""

import base64
import html
import json
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from .._base.parameters import check_choice
from .._base.storing import Storable

# What each figure's still picture shows.
DESCRIPTIONS = {
    "vote_grid": (
        "The votes of three trees on five rows, beside four bars. They rise from the vote's error "
        "of 0.2 to Breiman's bound of 0.79."
    ),
    "weak_learner": (
        "Ten points of equal weight, and a stump that cuts them at 7.5. It misses the first two, "
        "whose weights will grow to a quarter each."
    ),
    "feature_margins": (
        "Four stumps make a step function for each of two words. Two rectangles, of areas 0.2 and "
        "0.4, add up to an e-mail's margin of 0.6."
    ),
    "auctioneer": (
        "Two players' demands for sun fall as its price rises. Their total is 0.8 at the price of "
        "0.5, and crosses zero at 0.7."
    ),
    "maximin_hull": (
        "Three groups' effects make a triangle. The pooled effect is its centre, and harms the "
        "first group. The maximin effect is its point nearest the origin, and helps all three."
    ),
}
FOLDER = files("lecturepkg.plots") / "explorers"


@dataclass(frozen=True)
class Explorer(Storable):
    """What :func:`explore` returns. A notebook displays it; :meth:`save` writes a web page.

    Attributes
    ----------
    name : str
        Which figure it is.
    """

    name: str

    def _repr_html_(self) -> str:
        """A still picture, in an element that the script turns into the live figure."""
        tag = f"explore-{self.name.replace('_', '-')}"
        picture = base64.b64encode((FOLDER / f"{self.name}.png").read_bytes()).decode()
        style, base, figure = (
            (FOLDER / name).read_text(encoding="utf-8")
            for name in ("base.css", "base.js", f"{self.name}.js")
        )
        return (
            f'<div class="lecturepkg-explorer"><{tag} data-lm-suppress-shortcuts="true">'
            f'<img src="data:image/png;base64,{picture}" width="720" style="max-width:100%" '
            f'alt="{html.escape(DESCRIPTIONS[self.name])}"></{tag}>\n'
            # The braces keep the script's names from those of any other on the page.
            f'<script>"use strict"; {{\nconst STYLE = {json.dumps(style)};\n{base}\n{figure}}}'
            "</script></div>"
        )

    def save(self, path: str | Path) -> None:
        """Write a page that works on its own."""
        head = (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f'<meta name="color-scheme" content="light dark"><title>{self.name}</title>'
        )
        Path(path).write_text(head + self._repr_html_(), encoding="utf-8")


def explore(name: str) -> Explorer:
    """One of the book's figures that a reader can move, by pointer, touch or keyboard.

    It needs no kernel and no network. Where scripts do not run, as on paper, on GitHub or in a
    notebook that is not trusted, it shows as a still picture.

    Parameters
    ----------
    name : str
        ``"vote_grid"`` (:doc:`/book/03_breimans_theorem`), ``"weak_learner"``
        (:doc:`/book/04_adaboost`), ``"feature_margins"`` (:doc:`/book/05_feature_margins`),
        ``"auctioneer"`` (:doc:`/book/09_markets`) or ``"maximin_hull"`` (:doc:`/book/10_magging`).

    Examples
    --------
    >>> from lecturepkg import plots
    >>> plots.explore("auctioneer")
    Explorer(name='auctioneer')
    """
    return Explorer(check_choice("name", name, tuple(DESCRIPTIONS)))
