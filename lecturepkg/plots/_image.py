"""A plot as an image for a page, whatever the user's backend and style."""

import io
import warnings
from collections.abc import Callable

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._style import STYLE

# The browser sets the text, so it finds a font for any script. The salt fixes the elements' ids.
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "lecturepkg", "font.size": 9}


def as_svg(draw: Callable[[Axes], object], width: float, height: float) -> bytes:
    """What ``draw`` puts on new axes, as an SVG file of that size in inches."""
    picture = io.BytesIO()
    with matplotlib.style.context(["default", STYLE, _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        # A figure that pyplot does not know is never shown, and needs no closing.
        figure = Figure(figsize=(width, height), layout="constrained")
        draw(figure.subplots())
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(picture, format="svg", dpi=150, metadata=metadata)
    return picture.getvalue()
