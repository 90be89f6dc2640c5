"""A slider over precomputed pictures, which needs no kernel and no network."""

import base64
import html
import io
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from .._base.parameters import check_integer
from .._base.storing import Storable
from ._layered_svg import LayeredSvg
from ._style import STYLE
from ._summary import summarise

# An inline handler needs no ids, so a page can hold the same slider twice.
_ON_INPUT = (
    "const box=this.closest('.lecturepkg-slider'),at=this.value,"
    "text=JSON.parse(this.dataset.labels)[at];"
    "box.querySelectorAll('[data-states]').forEach(g=>"
    "g.style.display=g.dataset.states.split(' ').includes(at)?'':'none');"
    "box.querySelector('output').textContent=text;this.setAttribute('aria-valuetext',text)"
)
# A notebook takes the arrow keys for moving between cells, unless they stop here.
_ON_KEY = "if(/^(Arrow|Home|End|Page)/.test(event.key))event.stopPropagation()"
_ON_LOAD = "this.parentNode.outerHTML=this.dataset.live"
_POSTER_DPI = 100

Value = TypeVar("Value")


class _Printer(Protocol):
    """IPython's writer of plain text."""

    def text(self, text: str) -> None: ...


@dataclass(frozen=True)
class Slider(Storable):
    """What :func:`slider` returns. A notebook displays it; :meth:`save` writes a web page.

    Where scripts are removed, as in an untrusted notebook or on GitHub, it shows as a picture of
    the starting stop. Where there is only text, it shows as ``summary``.

    Attributes
    ----------
    label : str
        What the slider sets.
    n_states : int
        The number of stops.
    html : str
        The working slider.
    summary : str
        A line for each stop, with the mean and standard deviation of what each panel draws.
    """

    label: str
    n_states: int
    html: str = field(repr=False)
    summary: str = field(default="", repr=False)
    _poster: str = field(default="", repr=False)

    def _repr_html_(self) -> str:
        return self._poster or self.html

    def _repr_pretty_(self, printer: _Printer, cycle: bool) -> None:
        printer.text(f"{self!r}\n{self.summary}".rstrip())

    def save(self, path: str | Path) -> None:
        """Write a page that works on its own."""
        head = f'<!doctype html><meta charset="utf-8"><title>{html.escape(self.label)}</title>'
        Path(path).write_text(head + self.html, encoding="utf-8")


def slider(
    draw: Callable[[Any, Value], object],
    values: Iterable[Value],
    *,
    label: str,
    alt: str,
    caption: str = "",
    start: int = 0,
    panels: int = 1,
    figsize: tuple[float, float] | None = None,
) -> Slider:
    """Draw one picture for each value, and let the reader slide between them.

    The pictures become one inline SVG in which whatever they share is stored once. Fix the axis
    limits in ``draw``, so that only the data move.

    Parameters
    ----------
    draw : callable
        ``draw(ax, value)`` draws one state on fresh matplotlib axes.
    values : iterable
        The slider's stops.
    label : str
        What the slider sets.
    alt : str
        A description for readers who cannot see the picture.
    caption : str
        Text under the slider.
    start : int
        The position in ``values`` that is shown first.
    panels : int
        With more than one, ``draw`` receives an array of axes, side by side.
    figsize : (float, float), optional
        Width and height in inches.

    Examples
    --------
    >>> from lecturepkg import plots
    >>> def draw(ax, power):
    ...     ax.plot([0, 0.5, 1], [0, 0.5**power, 1])
    ...
    >>> plots.slider(draw, [1, 2, 3], label="power", alt="A curve that bends as the power grows")
    Slider(label='power', n_states=3)
    """
    stops = list(values)
    if not stops:
        raise ValueError("values is empty: a slider needs at least one stop.")
    check_integer("start", start, 0, len(stops) - 1)
    check_integer("panels", panels)

    def figure_at(value: Value) -> Figure:
        figure = Figure(figsize=figsize)
        draw(figure.subplots(1, panels), value)
        return figure

    picture = LayeredSvg()
    summaries = []
    with plt.style.context(STYLE):
        # One layout serves every state, or the axes would jump as the slider moves.
        model = figure_at(stops[start])
        model.draw_without_rendering()
        for state, value in enumerate(stops):
            figure = model if state == start else figure_at(value)
            figure.set_layout_engine("none")
            for ax, placed in zip(figure.axes, model.axes, strict=False):
                ax.set_position(placed.get_position(original=True))
            picture.add(figure)
            summaries.append(summarise(figure))
        png = io.BytesIO()
        model.savefig(png, format="png", dpi=_POSTER_DPI)

    texts = [f"{value:.4g}" if isinstance(value, float) else str(value) for value in stops]
    live = _page(picture.markup(start, alt), label, texts, start, caption)
    summary = "\n".join(f"{text}: {line}" for text, line in zip(texts, summaries, strict=True))
    note = f"{caption} Shown for {label} = {texts[start]}; run the cell to get the slider."
    return Slider(label, len(stops), live, summary, _poster(png.getvalue(), live, alt, note))


def _poster(png: bytes, live: str, alt: str, note: str) -> str:
    """A static picture, whose ``onload`` replaces it by the slider where scripts may run."""
    # Single quotes spare the markup's many double ones from being escaped.
    stowed = html.escape(live, quote=False).replace("'", "&#39;")
    return (
        '<div style="max-width:46em;margin:auto">'
        f'<img src="data:image/png;base64,{base64.b64encode(png).decode()}" '
        f'alt="{html.escape(alt)}" data-live=\'{stowed}\' onload="{_ON_LOAD}">'
        f'<p style="text-align:center">{html.escape(note.strip())}</p></div>'
    )


def _page(svg: str, label: str, texts: list[str], start: int, caption: str) -> str:
    shown = html.escape(texts[start])
    return (
        f'<div class="lecturepkg-slider" style="max-width:46em;margin:auto">\n{svg}\n'
        '<label style="display:flex;gap:0.8em;align-items:center;margin:0.5em 0">'
        f"<span>{html.escape(label)}</span>"
        f'<input type="range" min="0" max="{len(texts) - 1}" value="{start}" autocomplete="off" '
        f'style="flex:1;min-width:4em" aria-valuetext="{shown}" '
        f'data-labels="{html.escape(json.dumps(texts))}" oninput="{_ON_INPUT}" '
        f'data-lm-suppress-shortcuts="true" onkeydown="{_ON_KEY}">'
        f'<output style="min-width:{max(map(len, texts))}ch">{shown}</output></label>\n'
        f'<p style="text-align:center">{html.escape(caption)}</p></div>'
    )
