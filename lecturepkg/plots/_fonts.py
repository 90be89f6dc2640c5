"""Measuring text in any script, whether or not matplotlib's font has its characters."""

from matplotlib.font_manager import FontProperties, findfont, get_font


def measurable(text: str, font: FontProperties) -> str:
    """The text with an em dash, which is as wide as most ideographs, for what the font lacks.

    matplotlib warns when it measures a character that it cannot draw. That is no fault in a
    name that is only being shortened, or in an SVG file whose text the browser will draw.
    """
    if text.isascii():
        return text
    face = get_font(findfont(font))
    return "".join(each if face.get_char_index(ord(each)) else "\N{EM DASH}" for each in text)
