"""A plot as an image for a page, whatever the user's backend and style."""

import io
import threading
from collections.abc import Callable
from typing import Any, Literal

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from ._fonts import measurable
from ._style import STYLE

# The browser sets the text, so it finds a font for any script. The salt fixes the elements' ids.
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "lecturepkg", "font.size": 9}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_POINTS_PER_INCH = 72
# Of the parts that are drawn as pixels, such as a cloud of dots.
_DPI = 150
# matplotlib's settings belong to the whole process, so threads must take turns to change them.
_SETTINGS_LOCK = threading.Lock()


class _Renderer(RendererSVG):
    """Lays out text without warning of characters that matplotlib's own font lacks."""

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: bool | Literal["TeX"]
    ) -> tuple[float, float, float]:
        return super().get_text_width_height_descent(measurable(s, prop), prop, ismath)


class _Canvas(FigureCanvasSVG):
    """Writes its figure with ``_Renderer``, which the figure's layout then uses too."""

    def __init__(self, figure: Figure) -> None:
        super().__init__(figure)
        self._svg = io.StringIO()
        vectors = _Renderer(*figure.bbox.size, self._svg, image_dpi=_DPI, metadata=_NO_METADATA)
        width, height = figure.get_size_inches()
        # It passes every call on to a renderer, without being declared as one.
        self._renderer: Any = MixedModeRenderer(figure, width, height, _DPI, vectors)

    def get_renderer(self) -> MixedModeRenderer:
        return self._renderer

    def as_svg(self) -> bytes:
        self.figure.draw(self._renderer)
        self._renderer.finalize()
        return self._svg.getvalue().encode()


def as_svg(draw: Callable[[Axes], object], width: float, height: float) -> bytes:
    """What ``draw`` puts on new axes, as an SVG file of that size in inches."""
    with _SETTINGS_LOCK, matplotlib.style.context(["default", STYLE, _SETTINGS]):
        # A figure that pyplot does not know is never shown, and needs no closing.
        figure = Figure(figsize=(width, height), dpi=_POINTS_PER_INCH, layout="constrained")
        canvas = _Canvas(figure)
        draw(figure.subplots())
        return canvas.as_svg()
